"""Random survival curves, Cox models and parametric models."""

from tests.differential.frames import draw_frame, quoted


def survival(dice):
    frame = draw_frame(dice, numbers=(1, 3), factors=(0, 1), least_rows=150)
    n = frame.n
    frame.assign("u", f"rnorm({n})")
    frame.assign("g", f"sample(3, {n}, replace = TRUE)")
    frame.assign("unit", f"sample(30, {n}, replace = TRUE)")
    frame.assign("start", f"sample(0:3, {n}, replace = TRUE)")
    frame.assign("stop", f"d$start + 1 + round(rexp({n}) * exp(d$u / 2) * {dice.pick(5, 1000)})")
    frame.assign("event", f"(runif({n}) < 0.7) + {dice.pick(0, 1)}")
    kind, right = dice.pick("coxph", "coxph", "survreg", "survfit"), ["u", *dice.some(frame.predictors, 1, 3)]
    response = f"Surv({'start, ' * (kind != 'survreg' and dice.chance(0.3))}stop, event)"
    if kind == "survfit":
        options = frame.row_arguments("subset") + dice.options(0.5, conf_type=quoted("log-log", "plain"))
        fit = f"fit <- survfit({response} ~ g, data = d{options})"
        test = f"survdiff(Surv(stop, event) ~ g, data = d{dice.options(0.5, rho=('1',))})$chisq"
        return frame, [fit, "fit$surv", "fit$cumhaz", "summary(fit, times = c(2, 4))$std.err", test]
    if kind == "coxph":
        options = dice.options(0.4, ties=quoted("breslow"))
        reports = ["residuals(fit)", "predict(fit)", "cox.zph(fit)$table", "fit$concordance[6]"]
    else:
        options = dice.options(0.7, dist=quoted("lognormal", "loglogistic"))
        reports = ["fit$scale", 'residuals(fit, type = "deviance")', 'predict(fit, type = "lp")']
    options += frame.row_arguments("subset") + dice.options(0.3, cluster=("unit",))
    right += ["strata(g)"] * dice.chance(0.3)
    fit = f"fit <- {kind}({response} ~ {' + '.join(right)}, data = d{options})"
    return frame, [fit, "coef(fit)", "fit$loglik", "unname(vcov(fit))", *dice.sample(reports, 2)]
