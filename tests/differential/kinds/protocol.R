# Remedies for the sandwich covariances, glm.nb and rlm.

# Makes a fitter take these further arguments.
forcing <- function(name, arguments, case, finish = identity) {
  case[[name]] <- function(...) {
    call <- as.call(c(getExportedValue("MASS", name), as.list(sys.call())[-1], arguments))
    finish(eval(call, parent.frame()))
  }
}

# R also stops before Huber's scale has settled, if no row is yet downweighted.
with_converged_rlm <- function(case = parent.frame()) forcing("rlm", list(acc = 1e-11, maxit = 2000), case, function(fit) {
  if (is.null(fit$call$scale.est) || any(fit$w < 1)) return(fit)
  expected <- integrate(function(u) pmin(u^2, 1.345^2) * dnorm(u), -Inf, Inf, rel.tol = 1e-10)$value
  gap <- function(times) sum(pmin((fit$wresid / (times * fit$s))^2, 1.345^2)) - (length(fit$w) - fit$rank) * expected
  fit$s <- fit$s * uniroot(gap, c(0.1, 10), tol = 1e-12)$root
  fit
})

# R takes the standard error of theta one step before its last.
with_converged_theta <- function(case = parent.frame()) forcing("glm.nb", list(maxit = 200), case, function(fit) {
  x <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]
  tight <- glm.nb(fit$y ~ 0 + x, epsilon = 1e-15, maxit = 200)
  fit$coefficients[!is.na(coef(fit))] <- coef(tight)
  fit[c("theta", "deviance")] <- tight[c("theta", "deviance")]
  fit$SE.theta <- attr(theta.ml(fit$y, tight$fitted.values, limit = 200, eps = 1e-10), "SE")
  fit
})

# R's sandwich squares the condition number of the model matrix, so it is taken on orthogonal columns. It takes
# small scores for zero, so the residuals and weights are rescaled.
with_orthogonal_columns <- function(case = parent.frame()) {
  case$vcovCL <- function(fit, cluster, ...) {
    x <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]
    turn <- backsolve(qr.R(qr(x, tol = 0)), diag(ncol(x)))
    rownames(turn) <- colnames(x)
    groups <- case$d[sub("[.].*", "", rownames(x)), all.vars(cluster)]
    size <- sd(fit$residuals)
    turned <- lm(I(fit$residuals / size) ~ 0 + I(x %*% turn), weights = if (length(fit$weights)) fit$weights / max(fit$weights))
    size^2 * turn %*% sandwich::vcovCL(turned, groups, ...) %*% t(turn)
  }
}
