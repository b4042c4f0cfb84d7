# Remedies for the tests of a fit, and for those that need no model.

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

# Anova's table with each sum of squares from two fits of its own.
with_anova_refits <- function(case = parent.frame()) {
  case$Anova <- function(fit, type = 2) {
    inside <- attr(terms(fit), "factors") > 0
    x <- model.matrix(fit)
    y <- model.response(model.frame(fit)) - (if (is.null(fit$offset)) 0 else fit$offset)
    without <- function(left_out) lm.fit(x[, !attr(x, "assign") %in% left_out, drop = FALSE], y)
    tested <- if (type == 3) unique(attr(x, "assign")) else seq_len(ncol(inside))
    rows <- vapply(tested, function(term) {
      relatives <- if (type == 3) term else which(colSums(inside[inside[, term], , drop = FALSE]) == sum(inside[, term]))
      small <- without(relatives)
      large <- without(setdiff(relatives, term))
      df <- large$rank - small$rank
      c(if (df) sum((small$residuals - large$residuals)^2) else NA, df)
    }, c(0, 0))
    f <- rows[1, ] / rows[2, ] / sigma(fit)^2
    table <- data.frame(c(rows[1, ], deviance(fit)), c(rows[2, ], fit$df.residual), c(f, NA),
                        c(pf(f, rows[2, ], fit$df.residual, lower.tail = FALSE), NA))
    dimnames(table) <- list(c(c("(Intercept)", colnames(inside))[tested + 1], "Residuals"),
                            c("Sum Sq", "Df", "F value", "Pr(>F)"))
    structure(table, class = c("anova", "data.frame"),
              heading = c(sprintf("Anova Table (Type %s tests)\n", strrep("I", type)), paste("Response:", deparse(formula(fit)[[2]]))))
  }
}

# summary rounds a column's six figures to seven digits of its count of NAs, which is the seventh.
without_rounding_by_the_count <- function() override("zapsmall", baseenv(), function(zap) {
  function(x, ...) if (length(x) == 7) x else zap(x, ...)
})

# Refits with contr.sum for each unordered factor in an interaction, and names those whose columns change.
with_sum_contrasts <- function(case = parent.frame()) {
  Anova <- get("Anova", case)
  case$Anova <- function(fit, type) {
    inside <- attr(terms(fit), "factors") > 0
    crossed <- gsub("`", "", rownames(inside))[rowSums(inside[, colSums(inside) > 1, drop = FALSE]) > 0]
    treated <- intersect(crossed, names(Filter(function(coding) coding == "contr.treatment", fit$contrasts)))
    summed <- function(names) modifyList(fit$contrasts, as.list(sapply(names, function(name) "contr.sum")))
    columns <- function(names) c(model.matrix(terms(fit), model.frame(fit), contrasts.arg = summed(names)))
    changed <- Filter(function(name) any(columns(name) != c(model.matrix(fit))), treated)
    if (!length(changed)) return(Anova(fit, type = type))
    fit$call$contrasts <- summed(changed)
    table <- Anova(eval(fit$call, case), type = type)
    attr(table, "heading") <- c(attr(table, "heading"), paste("Sum-to-zero contrasts used for:", toString(changed)))
    table
  }
}
