# Remedies for glmer.

delayedAssign("glmer", lme4::glmer)

# Standardized predictors, which change no fitted value, and tight searches, since lme4's own stop short.
with_converged_glmer <- function(case = parent.frame()) {
  case$glmer <- function(formula, data, family, ...) {
    call <- match.call(lme4::glmer)
    call[[1]] <- quote(lme4::glmer)
    rows <- data
    if (!is.null(call$subset)) call$subset <- eval(call$subset, data, parent.frame())
    for (name in setdiff(all.vars(formula)[-1], c("g", "h", "u"))) {
      if (is.double(rows[[name]]) && sd(rows[[name]], TRUE) > 0) rows[[name]] <- as.vector(scale(rows[[name]]))
    }
    call$data <- rows
    call$control <- lme4::glmerControl("bobyqa", optCtrl = list(rhobeg = 0.02, rhoend = 1e-9), tolPwrss = 1e-13)
    eval(call, parent.frame())
  }
}
