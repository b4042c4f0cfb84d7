# Remedies for lm, and for the verbs that it shares with glm. Each changes one case, after its data are drawn.

without_zero_weights <- function(case = parent.frame()) {
  case$d$w[case$d$w == 0] <- NA
}

# R measures what is left of a column against its length before centring, and so drops some that are not aliased.
with_finer_aliasing <- function() {
  for (home in list(asNamespace("stats"), parent.env(asNamespace("lmtest")))) {
    override("lm.fit", home, function(fit) function(..., tol) fit(..., tol = 1e-12))
    override("lm.wfit", home, function(fit) function(..., tol) fit(..., tol = 1e-12))
  }
  override("qr.solve", baseenv(), function(solve) function(..., tol) solve(..., tol = 0))
}

score_statistic <- function(small, large) {
  root <- sqrt(small$weights)
  sum(qr.fitted(qr(root * model.matrix(large)), root * small$residuals)^2)
}

# A table of drop1 or add1 with every row worked out from a fit of its own.
refitted_table <- function(table, object, sign, k, case) {
  labels <- rownames(table)[-1]
  if (!length(labels)) return(table)
  rows <- case$d
  used <- all.vars(reformulate(c(labels, attr(terms(object), "term.labels"))))
  rows[!complete.cases(rows[used]), all.vars(formula(object))[1]] <- NA
  fits <- lapply(c("", paste(sign, labels)), function(change) {
    call <- update(object, as.formula(paste(". ~ .", change)), evaluate = FALSE)
    call$data <- rows
    eval(call, case)
  })
  base <- fits[[1]]
  each <- function(measure) c(NA, vapply(fits[-1], function(fit) {
    if (sign == "+") measure(base, fit) else measure(fit, base)
  }, 0))
  df <- each(function(small, large) large$rank - small$rank)
  gain <- each(function(small, large) deviance(small) - deviance(large))
  gain[df %in% 0] <- 0
  tested <- ifelse(df > 0, df, NA)
  left <- each(function(small, large) large$df.residual)
  f <- gain / tested / (each(function(small, large) deviance(large)) / left)
  is_glm <- inherits(object, "glm")
  dispersion <- if (is_glm) summary(object)$dispersion
  ratio <- if (is_glm && object$family$family != "gaussian") gain / dispersion
           else nobs(base) * each(function(small, large) log(deviance(small) / deviance(large)))
  if (any(grepl("Rao", names(table)))) ratio <- each(score_statistic) / dispersion
  deviances <- vapply(fits, deviance, 0)
  aic <- vapply(fits, function(fit) extractAIC(fit, k = k)[2], 0)
  # A glm's table holds the dispersion at that of the first fit.
  if (is_glm && object$family$family != "gaussian")
    aic <- aic[1] + (deviances - deviances[1]) / dispersion + k * (vapply(fits, `[[`, 0, "rank") - base$rank)
  columns <- list(Df = df, `Sum of Sq` = gain, RSS = deviances, Deviance = deviances, AIC = aic, `F value` = f,
                  `Pr(>F)` = pf(f, tested, left, lower.tail = FALSE), `Pr(>Chi)` = pchisq(ratio, tested, lower.tail = FALSE),
                  LRT = ratio, `scaled dev.` = ratio, `Rao score` = ratio, `scaled Rao sc.` = ratio)
  for (name in names(table)) table[[name]] <- columns[[name]]
  table
}

with_refits <- function(names = c("add1", "drop1"), case = parent.frame()) {
  audited <- function(verb, sign) function(object, ..., k = 2) refitted_table(verb(object, ..., k = k), object, sign, k, case)
  verbs <- list(drop1 = audited(stats::drop1, "-"), add1 = audited(stats::add1, "+"))[names]
  list2env(verbs, case)
  case$step <- stats::step
  environment(case$step) <- list2env(verbs, parent = asNamespace("stats"))
}

# Makes predict give NA for the rows that `is_blank` picks from the fit and the new model matrix.
blanking <- function(is_blank, case) {
  predict <- get("predict", case)
  case$predict <- function(fit, new, ...) {
    inputs <- delete.response(terms(fit))
    frame <- model.frame(inputs, new, na.action = na.pass, xlev = fit$xlevels)
    rows <- is_blank(fit, model.matrix(inputs, frame, contrasts.arg = fit$contrasts))
    blank <- function(x) replace(x, rep_len(rows, length(x)), NA)
    found <- predict(fit, new, ...)
    if (is.list(found)) lapply(found[c("fit", "se.fit")], blank) else blank(found)
  }
}

without_incomplete_rows <- function(case = parent.frame()) blanking(function(fit, x) !complete.cases(x), case)

# A row is estimable if it adds nothing to the rank of the fitted rows.
without_inestimable_rows <- function(case = parent.frame()) blanking(function(fit, x) {
  weights <- if (inherits(fit, "glm")) fit$prior.weights else fit$weights
  fitted <- model.matrix(fit)[if (is.null(weights)) TRUE else weights > 0, , drop = FALSE]
  kept <- !is.na(coef(fit))
  if (all(kept)) return(FALSE)
  relations <- qr.coef(qr(fitted[, kept, drop = FALSE], tol = 1e-12), fitted[, !kept, drop = FALSE])
  left <- abs(x[, !kept, drop = FALSE] - x[, kept, drop = FALSE] %*% relations)
  sizes <- apply(abs(rbind(fitted, x)[, !kept, drop = FALSE]), 2, max, na.rm = TRUE)
  !complete.cases(x) | colSums(t(left) > 1e-6 * sizes) > 0
}, case)

with_the_new_rows_weights <- function(case = parent.frame()) {
  predict <- get("predict", case)
  case$predict <- function(fit, new, ...) predict(fit, new, ..., weights = new$w)
}

# The rows that a fit's subset takes, with those for which it is NA.
rows_taken <- function(fit, d) {
  subset <- if (is.null(fit$call$subset)) TRUE else eval(fit$call$subset, d)
  seq_len(nrow(d))[replace(subset, is.na(subset), TRUE)]
}
