"""Checks of a fit, many comparisons, ROC curves and model averaging."""

import numpy as np

from tests.benchmarks.catalogue import NO_NUMBERS, Call, at_both_sizes, fresh, setups, unsized
from tests.benchmarks.workload import R, Rlike, Workload, regression_frame

LIBRARIES = "suppressMessages({library(car); library(multcomp); library(pROC); library(MuMIn)})"


def with_groups(rng, rows, predictors):
    d = regression_frame(rng, rows, predictors)["d"]
    d = d.assign(g=np.array(list("abcdefgh"))[np.arange(rows) % 8], size=np.exp(d.y / 4))
    return {"d": d.assign(case=(d.y > 0).astype(float)), "p": rng.random(rows) ** 3}


def drawn(run):
    theirs = f"{{png(tempfile(), 700, 700, res = 100); {run}; dev.off()}}"
    return Call(f"{run}.savefig(io.BytesIO(), dpi=100)", NO_NUMBERS, theirs, NO_NUMBERS)


OURS, THEIRS = setups(
    "fit = lm('size ~ x1 + x2 + x3 + g', d); curve = roc(d.case, d.x1); small = lm('size ~ x1', d); "
    "table = dredge(fit); import io",
    f"{LIBRARIES}; options(na.action = 'na.fail'); "
    "d$g <- factor(d$g); assign('d', d, globalenv()); "
    "fit <- lm(size ~ x1 + x2 + x3 + g, d); "
    "curve <- roc(d$case, d$x1, quiet = TRUE); small <- lm(size ~ x1, d); table <- dredge(fit)",
    fresh("fit"),
)
CALLS = [
    "stdres(fit)",
    "studres(fit)",
    "simulate(fit, 10, seed=1)",
    Call("durbinWatsonTest(fit, reps=50)", "result.dw"),
    Call("powerTransform(fit)", "coef(result)", tolerance=1e-3),
    "bcPower(p, 0.3)",
    "yjPower(d.y, 0.3)",
    drawn("qqPlot(fit)"),
    drawn("influencePlot(fit)"),
    drawn("crPlots(fit)"),
    drawn("residualPlots(fit)"),
    unsized("deltaMethod(fit, 'x1/x2')", "result.SE", r_answer="result$SE"),
    "p_adjust(p, 'BH')",
    Call("pairwise_t_test(d.y, d.g)", "result.p_value.iloc[-1]", r_answer="result$p.value[7, ]"),
    Call("pairwise_wilcox_test(d.y, d.g)", "result.p_value.iloc[-1]", r_answer="result$p.value[7, ]"),
    Call("summary(glht(fit, mcp(g='Tukey')), test=adjusted())", "result.test.pvalues", tolerance=5e-3),
    Call("roc(d.case, d.x1, quiet=True)", "result.sensitivities"),
    "auc(d.case, d.x1, quiet=True)",
    "ci_auc(curve)",
    Call("roc_test(curve, roc(d.case, d.x2, quiet=True))", "result.estimate"),
    "coords(curve, 'best')",
    "AICc(fit)",
    Call("model_sel(fit, small)", "result.AICc"),
    Call("get_models(table, 1)", "coef(result[0])", r_answer="coef(result[[1]])"),
    Call("model_avg(table)", "result.msTable.AICc"),
]
WORKLOADS = [
    Workload(
        "dredge of an lm",
        regression_frame,
        (500, 12),
        (60, 4),
        Rlike("dredge(fit)", "result.AICc", "fit = lm('y ~ .', d)"),
        {"R": R("dredge(fit)", "result$AICc", f"{LIBRARIES}; fit <- lm(y ~ ., d, na.action = na.fail)")},
        ratio=100,
    ),
    *at_both_sizes(with_groups, (200, 3), (50_000, 3), OURS, THEIRS, CALLS),
]
