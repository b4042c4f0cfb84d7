"""Marginal means, their contrasts, and adjusted predictions. The fits are made beforehand."""

import numpy as np
import pandas as pd

from tests.benchmarks.catalogue import NO_NUMBERS, Call, at_both_sizes, setups
from tests.benchmarks.workload import R, Rlike, Workload


def two_factors(rng, rows, predictors):
    """`d` has a response y, factors g and h of 7 and 5 levels, and numbers x1, x2 and so on."""
    x, g, h = rng.standard_normal((rows, predictors)), np.arange(rows) % 7, np.arange(rows) % 5
    frame = pd.DataFrame(x, columns=[f"x{number}" for number in range(1, predictors + 1)])
    frame["g"] = pd.Categorical.from_codes(g, list("abcdefg"))
    frame["h"] = pd.Categorical.from_codes(h, list("ABCDE"))
    frame["y"] = x.sum(axis=1) + 0.02 * g * h + rng.standard_normal(rows)
    return {"d": frame}


MODEL = "y ~ g * h + x1 + x2 + x3 + x4 + x5"
FITS = f"""
fit = lm('{MODEL}', d); slopes = lm('y ~ g * x1 + h', d); d['event'] = (d.y > 0).astype(float)
logit = glm('event ~ g + h + x1', binomial, d)
"""
R_FITS = f"""
suppressMessages(for (name in c('emmeans', 'ggeffects', 'ggplot2')) library(name, character.only = TRUE))
fit <- lm({MODEL}, d); slopes <- lm(y ~ g * x1 + h, d); d$event <- as.numeric(d$y > 0)
logit <- glm(event ~ g + h + x1, binomial, d); pdf(NULL)
"""
# Of the contrasts, because R's errors are too small for the means themselves where those differ in sign.
EFFECT_SIZES = "summary(eff_size(pairs(emmeans(logit, 'g')), 2, 100, 'identity'))"
CALLS = [
    Call("summary(ref_grid(fit))", "result.SE", "summary(ref_grid(fit))"),
    Call("confint(emmeans(logit, 'g', type='response'))", "result.prob"),
    Call("summary(emtrends(slopes, 'g', var='x1'))", "result.SE"),
    Call("test(contrast(emmeans(logit, 'g'), 'poly'))", "result.estimate"),
    Call("summary(pairs(regrid(emmeans(logit, 'g'))))", "result.estimate"),
    Call(EFFECT_SIZES, "result.SE", EFFECT_SIZES),
    Call("joint_tests(fit)", "result.p_value", "joint_tests(fit)"),
    # R needs one more package for the letters, so it does only the tests behind them.
    Call("cld(emmeans(logit, 'g'))", NO_NUMBERS, "summary(emmeans(logit, pairwise ~ g))"),
    Call("ggpredict(logit, 'x1 [-1:1]')", "result.predicted"),
    Call("emmip(fit, 'h ~ g', plotit=False)", "result.yvar"),
]

WORKLOADS = [
    Workload(
        "emmeans, pairwise within groups, 7 by 5, printed",
        two_factors,
        size=(100_000, 5),
        quick=(700, 5),
        rlike=Rlike(
            "(means := emmeans(fit, 'pairwise ~ g | h'), str(means))[0]",
            # Past 25,000 degrees of freedom R's Tukey p-values are those for infinitely many.
            "summary(result.contrasts).t_ratio",
            f"fit = lm('{MODEL}', d)",
        ),
        peers={
            "R": R(
                "{means <- emmeans(fit, pairwise ~ g | h); capture.output(print(means)); means}",
                "summary(result$contrasts)$t.ratio",
                f"suppressMessages(library(emmeans)); fit <- lm({MODEL}, d)",
            )
        },
        ratio=5,
        tolerance=1e-6,
    ),
    *at_both_sizes(two_factors, (700, 5), (100_000, 5), *setups(FITS, R_FITS), CALLS),
]
