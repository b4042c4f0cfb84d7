"""Additive models: the fitted values, and the verbs that work on a fit."""

from dataclasses import replace

import numpy as np

from tests.benchmarks.workload import Python, R, Rlike, Workload, regression_frame


def curves(rng, rows, predictors):
    d = regression_frame(rng, rows, predictors)["d"]
    signal = np.sin(2 * d.x1) + d.x2**2 / 2 + np.abs(d.x3) + 0.3 * d.x4
    visits = rng.negative_binomial(3, 3 / (3 + np.exp(signal / 3)))
    return {"d": d.assign(y=signal + rng.standard_normal(rows), visits=visits)}


CUBIC = " + ".join(f's(x{number}, bs = "cr")' for number in range(1, 5))
FIT, R_FIT = f"gam('y ~ {CUBIC}', data=d, method='REML')", f'gam(y ~ {CUBIC}, data = d, method = "REML")'
MGCV = "suppressMessages(library(mgcv))"
RUST = Python(
    "Gam(method='REML').fit(x, d['y']).predict(x)",
    setup="from mgcv_rust import Gam; x = d[['x1', 'x2', 'x3', 'x4']]",
)
# Rounding the predictors also moves the knots, so only the spread of the fitted values is compared.
SPREAD = "np.std(np.asarray(result), ddof=1)"
ROUNDED = 2e-2
HEA = Python(
    f"bam('y ~ {CUBIC}', frame, discrete=True).fitted_values",
    SPREAD,
    setup="import polars as pl; from hea.models import bam; frame = pl.DataFrame(d.to_dict('list'))",
    tolerance=ROUNDED,
)


def fitted(name, rows, formula, options, r_options):
    ours = Rlike(f"fitted(gam('{formula}', data=d, {options}))")
    peers = {"R": R(f"fitted(gam({formula}, data = d, {r_options}))", setup=MGCV)}
    return Workload(f"gam, {name}", curves, (rows, 4), (300, 4), ours, peers, ratio=2, tolerance=1e-2)


def classes(rng, rows, predictors):
    d, groups = curves(rng, rows, predictors)["d"], rng.integers(0, 100, rows)
    passed = d.y + rng.standard_normal(100)[groups] > 1
    return {"d": d.assign(y=passed * 1.0, g=groups.astype(float))}


def binomial(name, rows, terms):
    ours = Rlike(
        f"fitted(bam('y ~ {terms}', binomial, grouped))",
        SPREAD,
        "grouped = d.assign(group=d.g.astype('category'))",
    )
    setup = f"{MGCV}; d$group <- factor(d$g)"
    peers = {"R": R(f"fitted(bam(y ~ {terms}, binomial, d))", "sd(result)", setup)}
    return Workload(name, classes, (rows, 4), (5000, 4), ours, peers, ratio=2, tolerance=1e-2)


def verb(name, run, answer, r_run, r_answer):
    peers = {"R": R(r_run, r_answer, f"{MGCV}; fit <- {R_FIT}; pdf(NULL)")}
    ours = Rlike(run, answer, f"fit = {FIT}")
    return Workload(name, curves, (20_000, 4), (300, 4), ours, peers, ratio=2, tolerance=1e-2)


WORKLOADS = [
    Workload(
        "gam, four cubic smooths, small",
        curves,
        (400, 4),
        (400, 4),
        Rlike(f"fitted({FIT})"),
        {"R": R(f"fitted({R_FIT})", setup=MGCV), "mgcv-rust": RUST},
        ratio=1,
        tolerance=1e-3,
    ),
    Workload(
        "bam, four cubic smooths",
        curves,
        (500_000, 4),
        (3000, 4),
        Rlike(f"fitted(bam('y ~ {CUBIC}', data=d))", SPREAD),
        {
            "R": R(f"fitted(bam(y ~ {CUBIC}, data = d, discrete = TRUE))", "sd(result)", MGCV, ROUNDED),
            "hea": HEA,
            "mgcv-rust": replace(RUST, answer=SPREAD),
        },
        ratio=1.5,
        vectors=10,
        tolerance=1e-3,
    ),
    fitted(
        "thin plates by GCV", 20_000, "y ~ s(x1) + s(x2) + s(x3, x4)", "method='GCV.Cp'", 'method = "GCV.Cp"'
    ),
    fitted("a tensor product", 50_000, "y ~ te(x1, x2)", "method='REML'", 'method = "REML"'),
    fitted("estimated theta", 20_000, f"visits ~ {CUBIC}", "family=nb()", "family = nb()"),
    fitted("known theta", 20_000, f"visits ~ {CUBIC}", "family=negbin(3)", "family = negbin(3)"),
    fitted("a thin plate surface", 50_000, "y ~ s(x1, x2)", "method='REML'", 'method = "REML"'),
    binomial("bam, binomial", 100_000, CUBIC),
    binomial("bam, binomial with 100 random effects", 20_000, 's(x1, bs = "cr") + s(group, bs = "re")'),
    verb("k_check", "k_check(fit)", "result['edf']", "k.check(fit)", "result[, 2]"),
    verb("gam_check", "gam_check(fit)", "fit.sig2", "capture.output(gam.check(fit))", "fit$sig2"),
]
