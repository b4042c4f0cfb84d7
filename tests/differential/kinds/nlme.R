# Remedies for lme and gls. The package goes last in the search path, where it hides nothing.
suppressMessages(library(nlme, pos = length(search())))

# nlme's search stops short, so it runs longer, with three optimizers, and the best fit is kept.
with_converged_nlme <- function(case = parent.frame()) {
  for (name in c("lme", "gls")) case[[name]] <- function(...) {
    call <- sys.call()
    where <- parent.frame()
    call[[1]] <- getExportedValue("nlme", as.character(call[[1]]))
    most <- list(maxIter = 500, msMaxIter = 2000, msMaxEval = 5000, returnObject = TRUE, apVar = FALSE)
    tries <- list(list(), list(opt = "optim", msTol = 1e-15), list(opt = "optim", optimMethod = "Nelder-Mead", msTol = 1e-15))
    fits <- lapply(tries, function(more) {
      call$control <- c(most, more)
      tryCatch(suppressWarnings(eval(call, where)), error = function(error) NULL)
    })
    fits <- Filter(Negate(is.null), fits)
    fits[[which.max(sapply(fits, logLik))]]
  }
}

# aov takes a column for absent from a stratum by an absolute threshold, so the numbers are standardized.
with_standard_strata <- function(case = parent.frame()) {
  for (name in names(Filter(is.numeric, case$d))) if (sd(case$d[[name]], TRUE) > 0) case$d[[name]] <- c(scale(case$d[[name]]))
}
