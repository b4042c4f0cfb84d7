# Moves the data in the 15th digit, to show which answers are rounding noise.
nudge <- function(way, case = parent.frame()) {
  move <- function(x, column = 0) x * (1 + 2e-15 * sin(way * (seq_along(x) + column)^2))
  real <- which(vapply(case$d, function(x) is.double(x) && !all(x %in% c(0:12, NA)), TRUE))
  case$d[real] <- Map(move, case$d[real], real)
  if (!is.null(case$x)) case$x[] <- move(case$x)
}

# The residual degrees of freedom, not counting the rows that a subset repeats.
distinct_df <- function(fit) {
  used <- if (is.null(weights(fit))) names(fit$residuals) else names(fit$residuals)[na.omit(weights(fit)) > 0]
  length(unique(sub("\\..*", "", used))) - fit$rank
}

is_hard_design <- function(fit) {
  x <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]
  condition <- kappa(scale(x, FALSE), exact = TRUE)
  condition > 1e6 || max(hatvalues(fit)) > 0.9999 || any(abs(1 - fit$fitted.values) < 1e-10)
}
