"""Random fits by lme and gls, and analyses of variance with strata."""

from tests.differential.frames import draw_frame, quoted

CORRELATIONS = (
    "corAR1(form = ~ 1 | g)",
    "corAR1(0.5, form = ~ t | g)",
    "corCAR1(form = ~ t | g)",
    "corARMA(form = ~ 1 | g, q = 1)",
    "corARMA(form = ~ 1 | g, p = 2)",
)
VARIANCES = ("varIdent(form = ~ 1 | h)", "varPower(form = ~ v)", "varExp(form = ~ v | h)", "~ v")


def nlme(dice):
    frame = draw_frame(dice, numbers=(1, 3), factors=(0, 2), least_rows=150)
    while frame.n > 600:
        frame = draw_frame(dice, numbers=(1, 3), factors=(0, 2), least_rows=150)
    n, groups = frame.n, dice.pick(12, 25)
    frame.assign("g", f"sort(sample({groups}, {n}, replace = TRUE))")
    frame.assign("h", f"factor(sample(3, {n}, replace = TRUE))")
    frame.assign("v", f"1 + 2 * runif({n})")
    frame.assign("between", f"rnorm({groups})[d$g]")
    frame.assign("t", f"sort(sample({n + n // 2}, {n}))")
    effects = f"rnorm({groups})[d$g] + d$v * rnorm({groups})[d$g] + sqrt(d$v) * rnorm({n})"
    frame.assign(frame.y, f"d${frame.y} + {frame.magnitude:g} * ({effects})")
    frame.assign("g", "factor(d$g)")
    model = f"{frame.y} ~ {' + '.join(dice.some([*frame.predictors, 'between'], 1, 4))}, data = d"
    if dice.chance(0.15):
        strata = dice.pick("g", "g/h", "g + h")
        fit = f"fit <- aov({model.replace(', data', f' + Error({strata}), data')})"
        return frame, [fit, "tidy(fit)$df", "tidy(fit)$statistic"]
    random = dice.pick(None, None, "~ 1 | g", "~ v | g")
    correlations = CORRELATIONS if random else (*CORRELATIONS, "corCompSymm(form = ~ 1 | g)")
    options = dice.options(0.6, correlation=correlations, weights=VARIANCES, method=quoted("ML"))
    call = f"lme({model}, random = {random}" if random else f"gls({model}"
    reports = ["sigma(fit)", "unname(fitted(fit))", "summary(fit)$tTable[, 2:3]", "BIC(fit)"]
    return frame, [f"fit <- {call}{options}, na.action = na.omit)", "logLik(fit)", "vcov(fit)", *reports]
