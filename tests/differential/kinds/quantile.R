# Remedies for rq.

# Attaching quantreg would mask names that other topics use.
delayedAssign("rq", quantreg::rq)

check_loss <- function(fit, coefficients) {
  rows <- rq_rows(fit)
  residuals <- rows$y - rows$x %*% coefficients
  sum(residuals * (fit$tau - (residuals < 0)))
}

# The model matrix and the response, times the weights.
rq_rows <- function(fit) {
  w <- if (is.null(model.weights(fit$model))) 1 else model.weights(fit$model)
  list(x = w * model.matrix(fit$terms, fit$model), y = w * model.response(fit$model))
}

# quantreg's thresholds are absolute, so it is given orthogonal columns and large residuals.
rescaled_rq <- function(fit) {
  rows <- rq_rows(fit)
  turn <- backsolve(qr.R(qr(rows$x, tol = 0)), diag(ncol(rows$x)))
  size <- mean(abs(qr.resid(qr(rows$x), rows$y))) / 1e3
  list(x = rows$x %*% turn, y = rows$y / size, back = size * turn)
}

with_rescaled_rq <- function(case = parent.frame()) {
  case$summary <- function(fit, ...) {
    rows <- rescaled_rq(fit)
    found <- base::summary(quantreg::rq(y ~ 0 + x, fit$tau, rows[c("x", "y")]), covariance = TRUE, ...)
    list(coefficients = cbind(coef(fit), sqrt(diag(rows$back %*% found$cov %*% t(rows$back)))))
  }
}

# Whether one of the two fits behind the "nid" errors has other solutions, between which slight weights then choose.
has_tied_neighbour <- function(fit, hs) {
  rows <- rescaled_rq(fit)
  h <- quantreg::bandwidth.rq(fit$tau, length(rows$y), hs)
  while (fit$tau - h < 0 || fit$tau + h > 1) h <- h / 2
  tilt <- 1e-6 * sin(seq_along(rows$y)^2)
  solution <- function(tau, w) suppressWarnings(quantreg::rq.fit.br(w * rows$x, w * rows$y, tau))$coefficients
  any(sapply(fit$tau + c(-h, h), function(tau) max(abs(solution(tau, 1 + tilt) - solution(tau, 1 - tilt))) > 1e-3))
}

# R reports the loss without its weights, and stops above the least one beside a column of tiny numbers.
with_least_loss <- function(case = parent.frame()) {
  case$rq <- function(...) {
    fit <- eval(as.call(c(quantreg::rq, as.list(sys.call())[-1])), parent.frame())
    rows <- rescaled_rq(fit)
    fit$rho <- check_loss(fit, rows$back %*% quantreg::rq.fit.br(rows$x, rows$y, fit$tau)$coefficients)
    fit
  }
}
