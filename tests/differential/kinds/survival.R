# Remedies for survival models. The package is not attached, since its data sets would reach other topics.

for (name in c("Surv", "strata", "survfit", "survdiff", "coxph", "cox.zph", "survreg")) {
  local({
    own <- name
    delayedAssign(own, getExportedValue("survival", own), assign.env = globalenv())
  })
}

with_missing_variances <- function(case = parent.frame()) {
  case$vcov <- function(fit) {
    found <- stats::vcov(fit)
    aliased <- which(is.na(coef(fit)))
    found[aliased, ] <- found[, aliased] <- NA
    found
  }
}

# The tests do not depend on the predictors' units.
with_standardized_zph <- function(case = parent.frame()) {
  case$cox.zph <- function(fit) {
    call <- fit$call
    rows <- case$d
    if (!is.null(call$subset)) call$subset <- eval(call$subset, rows, case)
    for (name in all.vars(formula(fit)[[3]])) {
      if (is.double(rows[[name]])) rows[[name]] <- as.vector(scale(rows[[name]]))
    }
    call$data <- rows
    call$x <- TRUE
    survival::cox.zph(eval(call, case))
  }
}

# R stops once the likelihood gains less than 1e-9 of itself.
with_converged_survival <- function(case = parent.frame()) {
  tightened <- function(fitter, control) function(...) {
    call <- match.call()
    call[[1]] <- fitter
    call$control <- control
    eval(call, parent.frame())
  }
  case$coxph <- tightened(quote(survival::coxph), survival::coxph.control(1e-13, 1e-14, 100))
  case$survreg <- tightened(quote(survival::survreg), survival::survreg.control(100, 1e-13))
}
