# Remedies for glm.

# The coefficients of least deviance, by scoring steps from the mean that are halved until they descend.
descent <- function(x, y, weights, offset, family) {
  deviance_at <- function(slopes) {
    eta <- offset + drop(x %*% slopes)
    is_valid <- family$valideta(eta) && family$validmu(family$linkinv(eta))
    if (is_valid) sum(family$dev.resids(y, family$linkinv(eta), weights)) else Inf
  }
  regress <- function(z, w) {
    slopes <- lm.wfit(x, z, w, tol = 1e-11)$coefficients
    ifelse(is.na(slopes), 0, slopes)
  }
  slopes <- regress(rep(family$linkfun(weighted.mean(y, weights)), nrow(x)), weights)
  for (iteration in 1:200) {
    eta <- offset + drop(x %*% slopes)
    mu <- family$linkinv(eta)
    move <- regress((y - mu) / family$mu.eta(eta), weights * family$mu.eta(eta)^2 / family$variance(mu))
    share <- Find(function(share) isTRUE(deviance_at(slopes + share * move) < deviance_at(slopes)), 2^-(0:40))
    if (is.null(share)) break
    slopes <- slopes + share * move
  }
  slopes
}

# Every glm, those inside anova and step too, starts from its least deviance.
from_the_optimum <- function() override("glm.fit", asNamespace("stats"), function(fit) {
  function(x, y, weights = NULL, start = NULL, etastart = NULL, mustart = NULL, offset = NULL, family, ...) {
    if (is.null(weights)) weights <- rep(1, length(y))
    if (NCOL(x)) start <- descent(as.matrix(x), y, weights, if (is.null(offset)) 0 else offset, family)
    fit(x, y, weights, start = start, offset = offset, family = family, ...)
  }
})

# glm's tolerance is so fine that it fits the rounding error of a stored total. A column of zeros is aliased.
with_lms_aliasing <- function() override("glm.fit", asNamespace("stats"), function(fit) function(x, ...) {
  pivoted <- qr(x)
  if (pivoted$rank < NCOL(x)) x[, pivoted$pivot[seq_len(ncol(x)) > pivoted$rank]] <- 0
  fit(x, ...)
})
