# Second opinions from R. Each changes the environment of one case, after its data are drawn.

# Moves the data in the 15th digit, to show which answers are rounding noise.
nudge <- function(way, case = parent.frame()) {
  move <- function(x, column = 0) x * (1 + 2e-15 * sin(way * (seq_along(x) + column)^2))
  real <- which(vapply(case$d, function(x) is.double(x) && !all(x %in% c(0:12, NA)), TRUE))
  case$d[real] <- Map(move, case$d[real], real)
  if (!is.null(case$x)) case$x[] <- move(case$x)
}

without_zero_weights <- function(case = parent.frame()) {
  case$d$w[case$d$w == 0] <- NA
  # leaps takes weights from outside the data, and does not drop rows for them.
  if (!is.null(case$w)) {
    case$d <- case$d[case$w > 0, ]
    case$w <- case$d$w
  }
}

on_rows_complete_in <- function(scope, case = parent.frame()) {
  case$d[!complete.cases(case$d[setdiff(all.vars(scope), ".")]), startsWith(names(case$d), "y")] <- NA
}

# lm drops the levels that its rows do not use. leaps and pls keep them as columns of zeros.
without_unused_levels <- function(subset = TRUE, case = parent.frame()) {
  rows <- seq_len(nrow(case$d))
  complete <- complete.cases(case$d) & rows %in% rows[eval(substitute(subset), case$d)]
  case$d[] <- lapply(case$d, function(x) {
    if (is.character(x)) x <- factor(x)
    if (is.factor(x)) factor(x, levels(droplevels(x[complete]))) else x
  })
  if (!is.null(case$new)) case$new <- case$d[rownames(case$new), ]
}

score_statistic <- function(small, large) {
  root <- sqrt(small$weights)
  sum(qr.fitted(qr(root * model.matrix(large)), root * small$residuals)^2)
}

# Fits every row of a drop1 or add1 table on its own. Where the table says otherwise, prints what the fits say.
audited <- function(verb, sign, case) function(object, ...) {
  table <- verb(object, ...)
  labels <- rownames(table)[-1]
  if (!length(labels)) return(table)
  rows <- case$d
  used <- all.vars(reformulate(c(labels, attr(terms(object), "term.labels"))))
  rows[!complete.cases(rows[used]), all.vars(formula(object))[1]] <- NA
  refit <- function(change) {
    call <- update(object, as.formula(paste(". ~ .", change)), evaluate = FALSE)
    call$data <- rows
    eval(call, case)
  }
  fits <- lapply(c("", paste(sign, labels)), refit)
  truth <- vapply(fits, deviance, 0)
  claimed <- table[[intersect(c("RSS", "Deviance"), names(table))]]
  if (length(scores <- grep("Rao", names(table))) && sign == "-") {
    dispersion <- summary(object)$dispersion
    truth <- c(truth, vapply(fits[-1], score_statistic, 0, fits[[1]]) / dispersion)
    claimed <- c(claimed, table[[scores]][-1])
  }
  if (any(abs(claimed - truth) > 1e-6 * abs(truth), na.rm = TRUE)) cat("REFITS", sprintf("%.12g", truth), "\n")
  table
}

with_refits <- function(case = parent.frame()) {
  verbs <- list(drop1 = audited(stats::drop1, "-", case), add1 = audited(stats::add1, "+", case))
  list2env(verbs, case)
  case$step <- stats::step
  environment(case$step) <- list2env(verbs, parent = asNamespace("stats"))
}

# R measures what is left of a column against its length before centring, and so drops some that are not aliased.
with_finer_aliasing <- function(case = parent.frame()) {
  finer <- list(lm.fit = function(...) stats::lm.fit(..., tol = 1e-12),
                lm.wfit = function(...) stats::lm.wfit(..., tol = 1e-12))
  case$lm <- stats::lm
  environment(case$lm) <- list2env(finer, parent = asNamespace("stats"))
  case$predict <- stats::predict.lm
  environment(case$predict) <- list2env(list(qr.solve = function(a) base::qr.solve(a, tol = 0)),
                                        parent = asNamespace("stats"))
  with_refits(case)
}

# The least deviance, by scoring steps from the mean that are halved until they descend.
least_deviance <- function(x, fit) {
  family <- fit$family
  offset <- if (is.null(fit$offset)) 0 * fit$y else fit$offset
  deviance_at <- function(eta) {
    is_valid <- family$valideta(eta) && family$validmu(family$linkinv(eta))
    if (is_valid) sum(family$dev.resids(fit$y, family$linkinv(eta), fit$prior.weights)) else Inf
  }
  start <- family$linkfun(weighted.mean(fit$y, fit$prior.weights))
  eta <- offset + qr.fitted(qr(x), rep(start, nrow(x)))
  for (iteration in 1:200) {
    mu <- family$linkinv(eta)
    slope <- family$mu.eta(eta)
    move <- lm.wfit(x, (fit$y - mu) / slope, fit$prior.weights * slope^2 / family$variance(mu), tol = 1e-11)$coefficients
    move <- drop(x %*% ifelse(is.na(move), 0, move))
    share <- Find(function(share) isTRUE(deviance_at(eta + share * move) < deviance_at(eta)), 2^-(0:40))
    if (is.null(share)) break
    eta <- eta + share * move
  }
  deviance_at(eta)
}

# R's deviance and null deviance, and then the least that each can be.
deviances <- function(fit) {
  x <- model.matrix(fit)
  has_intercept <- attr(terms(fit), "intercept") == 1
  null <- if (has_intercept) least_deviance(x[, 1, drop = FALSE], fit) else fit$null.deviance
  c(fit$deviance, fit$null.deviance, least_deviance(x, fit), null)
}

# lmtest refits the response with no offset, and takes the model's own columns as they come.
with_the_fits_residuals <- function(case = parent.frame()) {
  plain <- function(fit) {
    fit$x <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]
    fit$y <- fit$residuals
    fit
  }
  case$dwtest <- function(fit) lmtest::dwtest(plain(fit))
  case$bptest <- function(fit, ...) {
    fit <- plain(fit)
    columns <- data.frame(y = unname(fit$y), x = I(unname(fit$x)))
    test <- lmtest::bptest(y ~ 0 + x, ~ x, ..., data = columns)
    replace(test, "data.name", "fit")
  }
}

# sandwich takes a score below 2e-16 for zero, whatever its units. A power of two changes no digit.
with_larger_residuals <- function(case = parent.frame()) {
  case$vcovHC <- function(fit, ...) {
    fit$residuals <- fit$residuals * 2^200
    sandwich::vcovHC(fit, ...) / 2^400
  }
}

# var.test subtracts the lower tail from one, which cancels the digits of a small p-value.
with_the_upper_tail <- function(case = parent.frame()) {
  case$var.test <- function(a, b, ...) {
    test <- stats::var.test(a, b, ...)
    upper <- pf(test$statistic, test$parameter[1], test$parameter[2], lower.tail = FALSE)
    if (upper < 0.5 && test$alternative != "less") test$p.value <- upper * (1 + (test$alternative == "two.sided"))
    test
  }
}

# A glmnet path, with each class's intercept and slopes below those of the last.
stacked_path <- function(fit) unname(do.call(rbind, lapply(c(coef(fit)), as.matrix)))

# cv.glmnet goes on with a fold whose path did not converge.
without_unconverged_folds <- function(case = parent.frame()) {
  case$cv.glmnet <- function(...) withCallingHandlers(glmnet::cv.glmnet(...), warning = function(warning) {
    if (grepl("not reached", conditionMessage(warning))) stop("a fold did not converge")
  })
}

# Each sum of squares of type II from two fits of its own. Where car's says otherwise, prints those.
with_anova_refits <- function(case = parent.frame()) {
  case$Anova <- function(fit, type = 2) {
    table <- car::Anova(fit, type = type)
    inside <- attr(terms(fit), "factors") > 0
    x <- model.matrix(fit)
    rss <- function(left_out) sum(lm.fit(x[, !attr(x, "assign") %in% left_out, drop = FALSE], y, tol = 1e-12)$residuals^2)
    y <- fit$residuals + fit$fitted.values - (if (is.null(fit$offset)) 0 else fit$offset)
    truth <- vapply(seq_len(ncol(inside)), function(term) {
      relatives <- which(colSums(inside[inside[, term], , drop = FALSE]) == sum(inside[, term]))
      rss(relatives) - rss(setdiff(relatives, term))
    }, 0)
    is_off <- type == 2 && any(abs(head(table[[1]], -1) - truth) > 1e-9 * truth, na.rm = TRUE)
    if (is_off) cat("REFITS", sprintf("%.12g", truth), "\n")
    table
  }
}
