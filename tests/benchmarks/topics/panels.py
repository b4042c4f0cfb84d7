"""Fixed effects, instruments and design-based errors."""

import numpy as np

from tests.benchmarks.catalogue import NO_NUMBERS
from tests.benchmarks.workload import Python, R, Rlike, Workload, regression_frame

FIXEST = "suppressMessages(library(fixest)); setFixest_notes(FALSE)"
PYFIXEST = (
    "import warnings, pyfixest as pf; warnings.simplefilter('ignore'); d = d.astype({'a': int, 'b': int})"
)
MODEL = "y ~ x1 + x2 + x3 + x4 + x5 | a + b"
QUICK, MEDIUM = (600, 30, 6), (200_000, 2_000, 20)


def _groups(rng, count, rows):
    shares = rng.lognormal(0, 0.5, count)
    return rng.choice(count, rows, p=shares / shares.sum())


def panel(rng, rows, first, second, moving=1.0):
    """The groups `a` and `b` differ in size, and their effects are in the predictors too."""
    d, a = regression_frame(rng, rows, 5)["d"], _groups(rng, first, rows)
    b = np.where(rng.random(rows) < moving, _groups(rng, second, rows), _groups(rng, second, first)[a])
    effects = rng.standard_normal(first)[a] + rng.standard_normal(second)[b]
    return {"d": d.add(0.3 * effects, axis=0).assign(a=a.astype(float), b=b.astype(float))}


def workers(rng, rows, first, second):
    return panel(rng, rows, first, second, moving=0.03)


def counts(rng, rows, first, second):
    d = panel(rng, rows, first, second)["d"]
    return {"d": d.assign(y=rng.poisson(np.exp(0.5 * d.y / d.y.std() + 0.2 * d.x1)).astype(float))}


def absorbing(name, make, size, ratio, fitter="feols", is_clustered=False, options=""):
    ours, theirs, kind = (", '~ a'", ", ~ a", "{'CRV1': 'a'}") if is_clustered else ("", "", "'iid'")
    return Workload(
        name,
        make,
        size,
        QUICK,
        Rlike(f"vcov(fit := {fitter}('{MODEL}', d{ours}, notes=False)), fit", "coef(result[1])"),
        {
            "fixest": R(
                f"{{fit <- {fitter}({MODEL}, d{theirs}); list(vcov(fit), fit)}}", "coef(result[[2]])", FIXEST
            ),
            "pyfixest": Python(f"pf.{fitter}('{MODEL}', d, vcov={kind}{options})", "result.coef()", PYFIXEST),
        },
        ratio=ratio,
        tolerance=1e-5,
    )


def beside_r(name, ours, theirs, answer="coef(result)", r_answer=None, size=MEDIUM, fit=""):
    """`fit` is a formula for feols, whose fit the call may use."""
    setup = f"from dataclasses import replace; made = feols('{fit}', d, notes=False)" if fit else ""
    r_setup = f"{FIXEST}; suppressMessages({{library(AER); library(estimatr)}}); pdf(NULL)"
    r_setup += f"; fit <- feols({fit}, d)" * bool(fit)
    rlike = Rlike(ours, answer, setup, reset="fit = replace(made)" * bool(fit))
    # What takes under a millisecond on a fit, or draws a small plot, has no target.
    ratio = None if fit and "cluster" not in ours else 2
    return Workload(
        name, panel, size, QUICK, rlike, {"R": R(theirs, r_answer or answer, r_setup)}, ratio, tolerance=1e-5
    )


def on_a_fit(ours, theirs=None, answer="result", fit=MODEL):
    return beside_r(ours, ours, theirs or ours.replace("'", ""), answer, fit=fit)


TWO_STAGES = "y ~ x1 + x2 | x2 + x3 + x4"
WORKLOADS = [
    absorbing("feols, clustered", panel, (2_000_000, 100_000, 1_000), 3, is_clustered=True),
    absorbing(
        "feols, few workers move",
        workers,
        (1_000_000, 100_000, 10_000),
        2,
        options=", demeaner=pf.LsmrDemeaner()",
    ),
    absorbing("fepois", counts, (500_000, 10_000, 500), 2, "fepois"),
    Workload(
        "feols, a million levels",
        panel,
        (10_000_000, 1_000_000, 1_000),
        QUICK,
        Rlike(f"se(feols('{MODEL}', d, '~ a', notes=False))"),
        vectors=12.5,
    ),
    beside_r(
        "feglm, logit",
        "feglm('I(y > 0) ~ x1 + x2 | a + b', d, 'logit', notes=False)",
        "feglm(I(y > 0) ~ x1 + x2 | a + b, d, 'logit')",
    ),
    beside_r(
        "feols with instruments",
        "feols('y ~ x2 | a + b | x1 ~ x3 + x4', d, '~ a', notes=False)",
        "feols(y ~ x2 | a + b | x1 ~ x3 + x4, d, ~ a)",
    ),
    beside_r("ivreg", f"ivreg('{TWO_STAGES}', data=d)", f"ivreg({TWO_STAGES}, data = d)"),
    beside_r("iv_robust", f"iv_robust('{TWO_STAGES}', d)", f"iv_robust({TWO_STAGES}, d)", "vcov(result)"),
    beside_r(
        "lm_robust, HC2", "lm_robust('y ~ x1 + x2 + x3', d)", "lm_robust(y ~ x1 + x2 + x3, d)", "vcov(result)"
    ),
    beside_r(
        "lm_robust, CR2",
        "lm_robust('y ~ x1 + x2 + x3', d, clusters='a')",
        "lm_robust(y ~ x1 + x2 + x3, d, clusters = a)",
        "confint(result)",
        size=(40_000, 1_000, 20),
    ),
    on_a_fit("coeftable(fit, cluster='~ a + b')", "coeftable(fit, cluster = ~ a + b)[, 1:4]"),
    on_a_fit("pvalue(fit, ssc=ssc(K_adj=False))", "pvalue(fit, ssc = ssc(K.adj = FALSE))"),
    on_a_fit("wald(fit, 'x').stat", "wald(fit, 'x', print = FALSE)$stat"),
    on_a_fit("r2(fit, 'wr2')", "r2(fit, 'wr2')"),
    on_a_fit("str(etable(fit, fit))", "capture.output(etable(fit, fit))", NO_NUMBERS),
    on_a_fit("iplot(fit)", answer=NO_NUMBERS, fit="y ~ i(b, x1, ref = 0) | a + b"),
]
