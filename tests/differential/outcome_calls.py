"""Random models of classes, and of counts with many zeros."""

from tests.differential.frames import draw_frame, quoted


def _frame(dice, least_rows):
    frame = draw_frame(dice, numbers=(1, 3), factors=(0, 1), least_rows=least_rows)
    return frame, " + ".join(frame.predictors)


def categories(dice):
    frame, terms = _frame(dice, 90)
    cuts = dice.pick("-0.6, 0.5", "-1, 0, 1", "-1.5, -0.5, 0.3, 1.2")
    frame.assign(frame.y, f"cut(signal / sd(signal) + 1.5 * rnorm({frame.n}), c(-Inf, {cuts}, Inf))")
    model = f"{frame.y} ~ {terms}, data = d{frame.row_arguments('weights', 'subset')}"
    if dice.chance(0.5):
        fit = f"fit <- multinom({model}, Hess = TRUE, trace = FALSE)"
    else:
        method = dice.options(0.5, method=quoted("probit", "loglog", "cloglog"))
        fit = f"fit <- polr({model}, Hess = TRUE{method})"
    return frame, [fit, "coef(fit)", "sqrt(diag(vcov(fit)))", "deviance(fit)", "head(fitted(fit))"]


def discriminants(dice):
    frame, terms = _frame(dice, 60)
    frame.assign(frame.y, f"cut(signal / sd(signal) + rnorm({frame.n}), c(-Inf, -0.6, 0.5, Inf))")
    options = frame.row_arguments("subset") + dice.options(prior=["c(0.2, 0.5, 0.3)"], method=quoted("mle"))
    fit = f"fit <- {dice.pick('lda', 'lda', 'qda')}({frame.y} ~ {terms}, data = d{options})"
    frame.setup.append("new <- na.omit(d)[3:9, ]")
    return frame, [fit, "fit$means", "fit$prior", "predict(fit, new)$posterior"]


def zeros(dice):
    frame, terms = _frame(dice, 200)
    counts = f"rnbinom({frame.n}, size = 3, mu = 5 * exp(0.3 * signal / sd(signal)))"
    frame.assign(frame.y, f"{counts} * (runif({frame.n}) < 0.65)")
    options = frame.row_arguments("weights", "subset")
    options += dice.options(0.5, dist=quoted("negbin"), link=quoted("probit", "cloglog"))
    zero = dice.pick("", " | 1", f" | {dice.choice(frame.predictors)}")
    fit = f"fit <- {dice.pick('zeroinfl', 'hurdle')}({frame.y} ~ {terms}{zero}, data = d{options})"
    return frame, [fit, "coef(fit)", "sqrt(diag(vcov(fit)))", "AIC(fit)", "head(fitted(fit))"]
