"""Influence measures, checks of assumptions and classical tests."""

import pandas as pd

from tests.benchmarks.topics.lm import numeric
from tests.benchmarks.workload import R, Rlike, Workload

TALL, QUICK = (200_000, 20), (200, 9)
R_FIT = "suppressMessages({library(car); library(lmtest); library(sandwich); library(MASS)}); "
R_FIT += "fit <- lm(as.formula(model), data = d, y = TRUE)"


def positive(rng, rows, predictors):
    data = numeric(rng, rows, predictors)
    data["d"]["y"] += 1 - data["d"]["y"].min()
    return data


def samples(rng, count):
    x = rng.normal(size=count)
    return {"a": x, "b": 0.01 * x + rng.normal(size=count)}


def groups(rng, rows, levels):
    codes = rng.integers(levels, size=rows)
    names = [f"g{level:03}" for level in range(levels)]
    return {"d": pd.DataFrame({"y": rng.normal(size=rows), "g": pd.Categorical.from_codes(codes, names)})}


def on_a_fit(name, ours, theirs):
    """Each run starts from a copy of the fit that has kept nothing from the last."""
    setup = "from dataclasses import replace; made = lm(model, data=d)"
    rlike = Rlike(ours, setup=setup, reset="fit = replace(made)")
    return Workload(name, positive, TALL, QUICK, rlike, {"R": R(theirs, setup=R_FIT)}, ratio=2)


def on_samples(name, size, ours, theirs):
    peers = {"R": R(theirs, "result$p.value")}
    return Workload(name, samples, (size,), (200,), Rlike(ours, "result.p_value"), peers, ratio=2)


INFLUENCE = Rlike("cooks_distance(fit := lm(model, data=d)), rstudent(fit)", "np.column_stack(result)")
R_INFLUENCE = R(
    "{fit <- lm(model, data = d); list(cooks.distance(fit), rstudent(fit))}",
    "do.call(cbind, result)",
    "model <- as.formula(model)",
)
TUKEY = Rlike("TukeyHSD(aov('y ~ g', data=d)).g", "result['upr']")
R_TUKEY = R("TukeyHSD(aov(y ~ g, data = d))$g", "result[, 3]")

WORKLOADS = [
    Workload(
        "lm, Cook's distance and rstudent", numeric, TALL, QUICK, INFLUENCE, {"R": R_INFLUENCE}, ratio=3
    ),
    on_a_fit("dfbetas", "dfbetas(fit)", "dfbetas(fit)"),
    on_a_fit("vcovHC", "vcovHC(fit)", "vcovHC(fit)"),
    on_a_fit("vif", "vif(fit)", "vif(fit)"),
    on_a_fit("Anova", "Anova(fit)['Sum Sq']", "Anova(fit)[, 1]"),
    on_a_fit("bptest", "bptest(fit).statistic", "bptest(fit)$statistic"),
    on_a_fit("dwtest", "dwtest(fit).p_value", "dwtest(fit)$p.value"),
    on_a_fit("boxcox", "boxcox(fit, plotit=False).y", "boxcox(fit, plotit = FALSE)$y"),
    Workload(
        "aov and TukeyHSD", groups, (100_000, 40), (200, 4), TUKEY, {"R": R_TUKEY}, ratio=2, tolerance=1e-3
    ),
    on_samples("t test", 1_000_000, "t_test(a, b)", "t.test(a, b)"),
    on_samples("Pearson's test", 1_000_000, "cor_test(a, b)", "cor.test(a, b)"),
    on_samples("Spearman's test", 1_000_000, "cor_test(a, b, method='s')", "cor.test(a, b, method = 's')"),
    on_samples("Kendall's test", 10_000, "cor_test(a, b, method='k')", "cor.test(a, b, method = 'k')"),
]
