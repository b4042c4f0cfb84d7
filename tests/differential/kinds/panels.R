# Remedies for fixest, estimatr and ivreg. These packages go last in the search path, where they hide nothing.
for (package in c("fixest", "estimatr", "AER")) {
  suppressMessages(library(package, character.only = TRUE, pos = length(search())))
}
setFixest_notes(FALSE)

# The packages judge collinearity and convergence in the data's own units, and solve normal equations. So they
# get standardized columns, without the aliased twin, and their answers are carried back.
with_standard_columns <- function(case = parent.frame()) {
  for (fitter in c("feols", "fepois", "ivreg", "lm_robust", "iv_robust")) local({
    name <- fitter
    case[[name]] <- function(formula, data, ...) {
      call <- match.call()
      is_fixest <- startsWith(name, "fe")
      if (!is.null(call$subset)) data <- data[eval(call$subset, data), ]
      data <- na.omit(data[intersect(c(all.vars(formula), "w", "firm", "year"), names(data))])
      if (!is.null(call$weights)) {
        data <- data[data$w > 0, ]
        if (name != "fepois") data$w <- data$w / mean(data$w)
      }
      data <- droplevels(data)
      y <- all.vars(formula)[1]
      numbers <- setdiff(all.vars(formula), c(y, "firm", "year"))
      numbers <- numbers[vapply(data[numbers], is.double, TRUE)]
      # The intercept's degrees of freedom under CR2 depend on the centres.
      centres <- vapply(data[numbers], mean, 0) * !identical(call$se_type, "CR2")
      spreads <- vapply(data[numbers], function(x) if (sd(x) > 0) sd(x) else 1, 0)
      data[numbers] <- scale(data[numbers], centres, spreads)
      unit <- if (name == "fepois") 1 else sd(data[[y]])
      data[[y]] <- data[[y]] / unit
      regressors <- eval(first_part(formula[[3]]))
      aliased <- if (is_fixest) NULL else grep("^twin", numbers, value = TRUE)
      for (twin in aliased) formula <- as.formula(gsub(paste0("\\+ `?\\Q", twin, "\\E`?"), "", deparse1(formula), perl = TRUE))
      call[c("formula", "data", "subset")] <- list(formula, quote(data), NULL)
      call <- as.list(call)[names(call) != "subset"]
      call[[1]] <- get(name, globalenv())
      if (is_fixest) names(call)[names(call) == "formula"] <- "fml"
      if (is_fixest) call$fixef.tol <- 1e-11
      if (name == "fepois") call$glm.tol <- 1e-12
      environment(call[[2]]) <- environment()
      fit <- eval(as.call(call))
      if (name == "fepois") {
        # The covariance has the weights from before the last step, so the fit starts again from its end.
        data <- data[obs(fit), ]
        fit <- eval(as.call(c(call, list(etastart = fit$linear.predictors))))
      }
      # `back` turns the coefficients into those of the original columns.
      labels <- names(stats::coef(fit))
      own <- sub("^fit_", "", gsub("`", "", labels))
      back <- diag(unit / ifelse(own %in% numbers, spreads[own], 1), length(own))
      if (!is_fixest) back[1, own %in% numbers] <- -(unit * centres / spreads)[own[own %in% numbers]]
      dimnames(back) <- list(labels, labels)
      fit$back <- back
      fit$labels <- if (is_fixest) labels else colnames(model.matrix(regressors, data))
      fit
    }
  })
  whole <- function(fit, values) setNames(values[fit$labels], fit$labels)
  case$coef <- function(fit) whole(fit, drop(fit$back %*% stats::coef(fit)) |> setNames(rownames(fit$back)))
  case$se <- function(fit, ...) sqrt(diag(fit$back %*% stats::vcov(fit, ...) %*% t(fit$back)))
  case$confint <- function(fit) {
    df <- if (inherits(fit, "ivreg")) Inf else fit$df
    margins <- whole(fit, case$se(fit) * qt(0.975, df))
    cbind(`2.5 %` = case$coef(fit) - margins, `97.5 %` = case$coef(fit) + margins)
  }
}

first_part <- function(right) call("~", if (is.call(right) && identical(right[[1]], quote(`|`))) right[[2]] else right)
