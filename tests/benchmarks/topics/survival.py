"""Survival curves, Cox models and parametric models."""

import numpy as np

from tests.benchmarks.workload import Python, R, Rlike, Workload, regression_frame

LIBRARY = "suppressMessages({library(survival); library(glmnet)})"


def censored(rng, rows, predictors):
    """Times in whole days, so that many are tied, with three in ten censored."""
    d = regression_frame(rng, rows, predictors)["d"].drop(columns="y")
    model = "Surv(time, status) ~ " + " + ".join(d.columns)
    time = np.ceil(1000 * rng.exponential(np.exp(-0.2 * d.iloc[:, :5].sum(axis=1))))
    columns = {"time": time, "status": 1.0 * (rng.random(rows) < 0.7), "g": np.arange(rows) % 4 * 1.0}
    return {"d": d.assign(**columns, set=np.arange(rows) // 5 * 1.0), "model": model, "x": d.to_numpy()}


def timed(name, size, ours, theirs, ratio=2, tolerance=1e-6, setup=("", ""), **peers):
    peers["R"] = R(theirs, setup=f"{LIBRARY}; model <- as.formula(model); {setup[1]}")
    ours = Rlike(ours, setup=setup[0])
    return Workload(name, censored, size, (400, 3), ours, peers, ratio=ratio, tolerance=tolerance)


FITTED = ("fit = coxph(model, d); fit.residuals", "fit <- coxph(model, d, model = TRUE)")
WORKLOADS = [
    timed(
        "coxph, Efron's ties",
        (500_000, 10),
        "vcov(coxph(model, d))",
        "vcov(coxph(model, d))",
        3,
        survival=Python("np.asarray(survival.coxph(model, d).var)", setup="import survival"),
    ),
    timed("cox_zph", (200_000, 10), "cox_zph(fit).table['chisq']", "cox.zph(fit)$table[, 1]", setup=FITTED),
    timed("basehaz", (200_000, 10), "basehaz(coxph(model, d))['hazard']", "basehaz(coxph(model, d))$hazard"),
    timed(
        "survfit of Surv, 4 groups",
        (500_000, 1),
        "survfit('y ~ g', d, env={'y': Surv(d.time, d.status)}).surv",
        "survfit(Surv(time, status) ~ g, d)$surv",
    ),
    timed(
        "survdiff, 4 groups",
        (500_000, 1),
        "survdiff('Surv(time, status) ~ g', d).chisq",
        "survdiff(Surv(time, status) ~ g, d)$chisq",
    ),
    timed(
        "clogit, sets of 5",
        (100_000, 3),
        "vcov(clogit('status ~ x1 + x2 + x3 + strata(set)', d))",
        "vcov(clogit(status ~ x1 + x2 + x3 + strata(set), d))",
    ),
    timed("survreg", (200_000, 10), "vcov(survreg(model, d))", "vcov(survreg(model, d))"),
    timed(
        "Cox glmnet path",
        (20_000, 50),
        "coef(glmnet(x, Surv(d.time, d.status), 'cox'), s=0.02)",
        "as.numeric(coef(glmnet(x, Surv(d$time, d$status), 'cox', cox.ties = 'breslow'), s = 0.02))",
        tolerance=1e-2,
    ),
]
