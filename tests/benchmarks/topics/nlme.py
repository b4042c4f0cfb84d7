"""lme, gls and the strata of aov."""

import numpy as np
import pandas as pd

from tests.benchmarks.catalogue import Call, at_both_sizes, in_r, setups, unsized
from tests.benchmarks.workload import R, Rlike, Workload, regression_frame


def series_in_groups(rng, rows, predictors):
    """`d` also has groups g of about ten rows, times t, a stratum s and a positive v. Errors are AR(1)."""
    d = regression_frame(rng, rows, predictors)["d"]
    groups = np.sort(rng.integers(rows // 10, size=rows))
    errors = rng.standard_normal(rows)
    for row in np.flatnonzero(np.diff(groups) == 0) + 1:
        errors[row] = 0.6 * errors[row - 1] + 0.8 * errors[row]
    d["g"], d["v"] = pd.Categorical(groups.astype(str)), rng.uniform(1, 3, rows)
    d["t"] = d.groupby(groups).cumcount() + 1.0
    d["s"] = pd.Categorical.from_codes(rng.integers(3, size=rows), list("abc"))
    errors += 0.2 * rng.standard_normal(rows // 10)[groups] * d.t
    d["y"] = d.filter(like="x").sum(axis=1) + rng.standard_normal(rows // 10)[groups] + errors * d.v**0.5
    return {"d": d}


def repeated_measures(rng, rows, predictors):
    """`d` has subjects g, each measured at the four levels of a."""
    d, at = regression_frame(rng, rows, predictors)["d"], np.arange(rows)
    return {"d": d.assign(g=pd.Categorical((at // 4).astype(str)), a=pd.Categorical((at % 4).astype(str)))}


MODEL = "y ~ x1 + x2 + x3 + x4 + x5"


def fitting(text):
    """The braces stand for the formula and the data. R's optimizer reaches the likelihood to 1e-6."""
    python = text.replace("{}", f"'{MODEL}', d")
    r = in_r(python).replace("dict(", "list(").replace("'t < 5'", "t < 5")
    return Call(python, "float(logLik(result))", r, "c(logLik(result))", tolerance=1e-6)


CALLS = [
    # On the large data R reports a false convergence, at the optimum.
    fitting("lme({}, '~1 | g', control=lmeControl(returnObject=True))"),
    fitting("lme({}, dict(g=pdSymm('~t')), control=lmeControl(opt='optim'))"),
    fitting("lme({}, dict(g=pdDiag('~t')), corAR1())"),
    fitting("lme({}, '~1 | g', weights=varIdent(form='~1 | s'))"),
    fitting("gls({}, corARMA(form='~1 | g', p=1, q=1))"),
    fitting("gls({}, corCAR1(form='~t | g'), varFixed('~v'))"),
    fitting("gls({}, corCompSymm(form='~1 | g'), varPower(form='~v'), control=glsControl())"),
    fitting("gls({}, corSymm(form='~t | g'), subset='t < 5')"),
    fitting("gls({}, weights=varComb(varIdent(form='~1 | s'), varExp(form='~v')))"),
    unsized("intervals(fit, which='fixed')", "result.fixed"),
]
FITS = (
    f"fit = lme('{MODEL}', d, '~1 | g')",
    f"library(nlme); fit <- lme({MODEL}, d, ~ 1 | g, control = list(returnObject = TRUE))",
)

WORKLOADS = [
    Workload(
        "gls with AR(1) in 5,000 groups",
        series_in_groups,
        size=(50_000, 5),
        quick=(300, 5),
        rlike=Rlike(f"vcov(gls('{MODEL}', d, corAR1(form='~1 | g')))"),
        peers={"R": R(f"vcov(gls({MODEL}, d, corAR1(form = ~ 1 | g)))", setup="library(nlme)")},
        ratio=10,
        tolerance=1e-5,
    ),
    *at_both_sizes(series_in_groups, (300, 5), (20_000, 5), *setups(*FITS), CALLS),
    *at_both_sizes(
        repeated_measures,
        (120, 2),
        (2_000, 2),
        *setups("", ""),
        [
            Call(
                "summary(aov('y ~ a + x1 + Error(g)', d))",
                "result.Within['Sum Sq']",
                None,
                "result[[2]][[1]][['Sum Sq']]",
            )
        ],
    ),
]
