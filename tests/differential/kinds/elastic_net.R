# A glmnet path, with each class's intercept and slopes below those of the last.
stacked_path <- function(fit) unname(do.call(rbind, lapply(c(coef(fit)), as.matrix)))

# Changes the arguments of every fit of glmnet, those of the folds too.
around_glmnet <- function(control, case) {
  for (name in c("glmnet", "cv.glmnet")) local({
    fitter <- get(name, case)
    case[[name]] <- function(...) fitter(..., control = control)
  })
}

# R's multinomial steps can cycle until the passes run out, so these are not endless.
to_convergence <- function(case = parent.frame()) around_glmnet(list(thresh = 1e-14, maxit = 1e6), case)
to_the_last_lambda <- function(case = parent.frame()) around_glmnet(list(fdev = 0, devmax = 1), case)

# Centring changes no probability, and keeps the exponentials of multinomial predictions finite.
with_centred_columns <- function(case = parent.frame()) case$x <- scale(case$x, scale = FALSE)

# Whether any fit inside the expression runs out of passes.
fails_to_converge <- function(expression) {
  failed <- FALSE
  withCallingHandlers(try(expression, silent = TRUE), warning = function(warning) {
    failed <<- failed || grepl("not reached", conditionMessage(warning))
  })
  failed
}
