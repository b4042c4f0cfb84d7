"""Negative binomial and robust fits, sandwich covariances, and the tests that go with them."""

import numpy as np

from tests.benchmarks.workload import Python, R, Rlike, Workload, regression, regression_frame

LIBRARIES = "suppressMessages({library(MASS); library(lmtest); library(sandwich); library(AER)})"
STATSMODELS = "import statsmodels.api as sm; y, x = d.y, sm.add_constant(d.drop(columns='y'))"
TALL, QUICK = (200_000, 10), (400, 3)


def counts(rng, rows, predictors):
    d = regression_frame(rng, rows, predictors)["d"]
    means = np.exp(1 + 0.3 * d.iloc[:, 1:].mean(axis=1) * predictors**0.5)
    return {"d": d.assign(y=rng.negative_binomial(2, 2 / (2 + means)).astype(float))}


def heavy_tails(rng, rows, predictors):
    d = regression_frame(rng, rows, predictors)["d"]
    return {"d": d.assign(y=d.iloc[:, 1:].sum(axis=1) + rng.standard_t(3, rows))}


def clustered(rng, rows, predictors, clusters):
    d = regression_frame(rng, rows, predictors)["d"]
    model, groups = "y ~ " + " + ".join(d.columns[1:]), np.floor(clusters * rng.random(rows) ** 2)
    return {"d": d.assign(g=groups), "model": model}


def residuals(rng, rows, predictors):
    return {"u": regression(rng, rows, predictors)["y"]}


def on_a_fit(name, ours, theirs=None, fitter="lm", size=TALL):
    """Each run starts from a copy of the fit that has kept nothing from the last."""
    family = ", family = poisson" * (fitter == "glm")
    setup = f"from dataclasses import replace; made = {fitter}('y ~ .', data=d{family})"
    theirs = R(theirs or ours, setup=f"{LIBRARIES}; fit <- {fitter}(y ~ ., data = d{family})")
    rlike = Rlike(ours, setup=setup, reset="fit = replace(made)")
    return Workload(name, counts, size, QUICK, rlike, {"R": theirs}, ratio=2, tolerance=1e-6)


WORKLOADS = [
    Workload(
        "glm_nb",
        counts,
        TALL,
        QUICK,
        Rlike("vcov(fit := glm_nb('y ~ .', data=d)), fit", "coef(result[1])"),
        {
            "R": R("{fit <- glm.nb(y ~ ., data = d); list(vcov(fit), fit)}", "coef(result[[2]])", LIBRARIES),
            "statsmodels": Python(
                "(fit := sm.NegativeBinomial(y, x).fit(disp=0)).cov_params(), fit",
                "result[1].params[:-1]",
                STATSMODELS,
                tolerance=1e-3,
            ),
        },
        ratio=3,
        tolerance=1e-6,
    ),
    Workload(
        "rlm",
        heavy_tails,
        (500_000, 10),
        QUICK,
        Rlike("vcov(fit := rlm('y ~ .', data=d)), fit", "coef(result[1])"),
        {
            "R": R("{fit <- rlm(y ~ ., data = d); list(vcov(fit), fit)}", "coef(result[[2]])", LIBRARIES),
            "statsmodels": Python(
                "(fit := sm.RLM(y, x).fit()).cov_params(), fit", "result[1].params", STATSMODELS
            ),
        },
        ratio=4,
        # R stops when the residuals change by 1e-4.
        tolerance=1e-4,
    ),
    Workload(
        "rlm, MM",
        heavy_tails,
        (50_000, 8),
        QUICK,
        Rlike("coef(rlm('y ~ .', data=d, method='MM'))"),
        {"R": R('coef(rlm(y ~ ., data = d, method = "MM"))', setup=LIBRARIES)},
        ratio=2,
        tolerance=1e-3,
    ),
    Workload(
        "lm and vcovCL, 1,000 clusters",
        clustered,
        (500_000, 10, 1000),
        (400, 3, 20),
        Rlike("vcovCL(lm(model, data=d), cluster='~ g')"),
        {
            "sandwich": R("vcovCL(lm(as.formula(model), data = d), cluster = d$g)", setup=LIBRARIES),
            "fixest": R("vcov(fixest::feols(as.formula(model), data = d, cluster = ~g))"),
        },
        ratio=3,
    ),
    Workload(
        "glm with a known theta",
        counts,
        TALL,
        QUICK,
        Rlike("coef(glm('y ~ .', negative_binomial(2), d))"),
        {"R": R("coef(glm(y ~ ., negative.binomial(2), d))", setup=LIBRARIES)},
        ratio=2,
    ),
    Workload(
        "psi functions",
        residuals,
        (1_000_000, 1),
        (400, 1),
        Rlike("psi_huber(u) + psi_hampel(u) + psi_bisquare(u)"),
        {"R": R("psi.huber(u) + psi.hampel(u) + psi.bisquare(u)", setup=LIBRARIES)},
        ratio=2,
    ),
    on_a_fit("sandwich", "sandwich(fit)"),
    on_a_fit("estfun", "estfun(fit)"),
    on_a_fit("bread", "bread(fit)"),
    on_a_fit("NeweyWest", "NeweyWest(fit)"),
    on_a_fit("vcovHAC", "vcovHAC(fit)", size=(20_000, 10)),
    on_a_fit("lrtest", "lrtest(fit, 'x1').Chisq['2']", "lrtest(fit, lm(y ~ . - x1, data = d))$Chisq[2]"),
    on_a_fit("waldtest", "waldtest(fit, 'x1').F['2']", "waldtest(fit, lm(y ~ . - x1, data = d))$F[2]"),
    on_a_fit("bgtest", "bgtest(fit, 4).statistic", "bgtest(fit, 4)$statistic"),
    on_a_fit("resettest", "resettest(fit).statistic", "resettest(fit)$statistic"),
    on_a_fit("dispersiontest", "dispersiontest(fit).statistic", "dispersiontest(fit)$statistic", "glm"),
]
