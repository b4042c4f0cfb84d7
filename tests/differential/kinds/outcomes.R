# Remedies for polr, multinom, lda, zeroinfl and hurdle.

# These are not attached, since mgcv has a multinom too.
delayedAssign("multinom", nnet::multinom)
delayedAssign("zeroinfl", pscl::zeroinfl)
delayedAssign("hurdle", pscl::hurdle)

# The rows of a call, with weights of mean one, and orthonormal columns for each right side.
turned_rows <- function(call, sides, env, is_counted = function(y, side) TRUE) {
  call <- match.call(function(formula, data, weights, subset, ...) NULL, call)
  call <- call[c(1, match(c("formula", "data", "weights", "subset"), names(call), 0))]
  call[[1]] <- quote(model.frame)
  call$formula[[3]] <- Reduce(function(a, b) call("+", a, b), sides)
  call$drop.unused.levels <- TRUE
  frame <- eval(call, env)
  y <- model.response(frame)
  w <- if (is.null(model.weights(frame))) rep(1, length(y)) else model.weights(frame)
  parts <- lapply(seq_along(sides), function(side) {
    x <- model.matrix(as.formula(call("~", sides[[side]])), frame)
    share <- w * is_counted(y, side) / sum(w * is_counted(y, side))
    root <- qr(x * sqrt(share))
    kept <- root$pivot[seq_len(root$rank)]
    turn <- matrix(NA_real_, ncol(x), root$rank, dimnames = list(colnames(x), NULL))
    triangle <- qr.R(root)[seq_along(kept), seq_along(kept), drop = FALSE]
    turn[kept, ] <- backsolve(triangle * sign(diag(triangle)), diag(root$rank))
    list(z = x[, kept, drop = FALSE] %*% turn[kept, , drop = FALSE], turn = turn)
  })
  list(y = y, w = w / mean(w), size = mean(w), parts = parts)
}

turned_back <- function(turn, values, covariance, rows, fitted, loglik, df) {
  covariance <- turn %*% covariance %*% t(turn) / rows$size
  likelihood <- structure(loglik * rows$size, df = df, class = "logLik")
  structure(class = "turned", list(
    coefficients = drop(turn %*% values), vcov = covariance, fitted.values = fitted, loglik = likelihood,
    deviance = -2 * loglik * rows$size
  ))
}
vcov.turned <- function(object, ...) object$vcov
logLik.turned <- function(object, ...) object$loglik

side_by_side <- function(turns, names) {
  whole <- as.matrix(Matrix::bdiag(turns))
  rownames(whole) <- names
  whole
}

# With weights, R's zero-inflated negative binomial stops below the maximum under any tolerance.
at_weighted_maximum <- function(fit, x, z, y, w) {
  count <- seq_len(ncol(x)); zero <- ncol(x) + seq_len(ncol(z))
  sure <- function(b) drop(fit$linkinv(z %*% b[zero]))
  mu <- function(b) drop(exp(x %*% b[count]))
  loss <- function(b) -sum(w * log(sure(b) * (y == 0) + (1 - sure(b)) * dnbinom(y, mu = mu(b), size = exp(tail(b, 1)))))
  start <- c(coef(fit), log(fit$theta))
  tight <- list(reltol = 1e-16, maxit = 1000, ndeps = rep(1e-4, length(start)))
  found <- optim(start, loss, method = "BFGS", hessian = TRUE, control = tight)
  fit$coefficients <- list(count = found$par[count], zero = found$par[zero])
  fit$vcov <- solve(found$hessian)[c(count, zero), c(count, zero)]
  fit$loglik <- -found$value
  fit$fitted.values <- (1 - sure(found$par)) * mu(found$par)
  fit
}

# R's own fitters, on orthonormal columns and with a tight tolerance.
with_orthonormal_likelihoods <- function(case = parent.frame()) {
  case$polr <- function(formula, ..., method = "logistic") {
    rows <- turned_rows(sys.call(), list(formula[[3]]), parent.frame())
    turn <- rows$parts[[1]]$turn
    turn <- turn[!is.na(turn[, 1]), , drop = FALSE]
    z <- rows$parts[[1]]$z[, -1, drop = FALSE]
    y <- rows$y; w <- rows$w
    tight <- list(reltol = 1e-16, maxit = 1000, ndeps = rep(1e-5, ncol(z) + nlevels(y) - 1))
    fit <- MASS::polr(y ~ z, weights = w, method = method, Hess = TRUE, control = tight)
    cuts <- length(fit$zeta)
    back <- rbind(
      cbind(turn[-1, -1, drop = FALSE], matrix(0, ncol(z), cuts)),
      cbind(-turn[rep(1, cuts), -1, drop = FALSE], diag(cuts))
    )
    rownames(back) <- c(rownames(turn)[-1], names(fit$zeta))
    rownames(fit$fitted.values) <- names(y)
    found <- turned_back(back, c(coef(fit), fit$zeta), vcov(fit), rows, fitted(fit), -deviance(fit) / 2, fit$edf)
    found$coefficients <- head(found$coefficients, -cuts)
    found
  }
  case$multinom <- function(formula, ...) {
    rows <- turned_rows(sys.call(), list(formula[[3]]), parent.frame())
    turn <- rows$parts[[1]]$turn; z <- rows$parts[[1]]$z; y <- rows$y; w <- rows$w
    fit <- nnet::multinom(y ~ 0 + z, weights = w, trace = FALSE, Hess = TRUE, reltol = 1e-16, maxit = 1000)
    others <- levels(y)[-1]
    back <- side_by_side(rep(list(turn), length(others)), t(outer(others, rownames(turn), paste, sep = ":")))
    rownames(fit$fitted.values) <- names(y)
    found <- turned_back(back, c(t(coef(fit))), vcov(fit), rows, fitted(fit), -deviance(fit) / 2, fit$edf)
    found$coefficients <- coef(fit) %*% t(turn)
    found
  }
  two_parts <- function(name) function(formula, ..., dist = "poisson", link = "logit") {
    right <- formula[[3]]
    sides <- if (is.call(right) && identical(right[[1]], quote(`|`))) as.list(right)[-1] else list(right, right)
    rows <- turned_rows(sys.call(), sides, parent.frame(), function(y, side) name == "zeroinfl" | side == 2 | y > 0)
    x <- rows$parts[[1]]$z; z <- rows$parts[[2]]$z; y <- rows$y; w <- rows$w
    fit <- suppressWarnings(
      getExportedValue("pscl", name)(y ~ 0 + x | 0 + z, weights = w, dist = dist, link = link, reltol = 1e-16)
    )
    if (name == "zeroinfl" && dist == "negbin" && any(w != 1)) fit <- at_weighted_maximum(fit, x, z, y, w)
    turns <- lapply(rows$parts, `[[`, "turn")
    back <- side_by_side(turns, c(paste0("count_", rownames(turns[[1]])), paste0("zero_", rownames(turns[[2]]))))
    means <- setNames(fitted(fit), names(y))
    turned_back(back, coef(fit), vcov(fit), rows, means, fit$loglik, attr(logLik(fit), "df"))
  }
  case$zeroinfl <- two_parts("zeroinfl")
  case$hurdle <- two_parts("hurdle")
}

# The fit is to standardized columns, and is then put back in the data's units.
with_standardized_lda <- function() override("lda.default", asNamespace("MASS"), function(original) {
  function(x, grouping, ...) {
    sizes <- apply(x, 2, sd)
    fit <- original(sweep(x, 2, sizes, "/"), grouping, ...)
    fit$means <- sweep(fit$means, 2, sizes, "*")
    fit$scaling <- fit$scaling / sizes
    fit
  }
})

with_levels_dropped <- function(case = parent.frame()) {
  case$d <- droplevels(case$d)
  case$new <- case$d[rownames(case$new), ]
}
