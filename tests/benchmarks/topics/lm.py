"""Least squares: the coefficient table, prediction intervals, memory and start-up."""

from functools import partial

import numpy as np
import pandas as pd

from tests.benchmarks.workload import Python, R, Rlike, Workload, regression, regression_frame


def numeric(rng, rows, predictors):
    frame = regression_frame(rng, rows, predictors)["d"]
    return {"d": frame, "model": "y ~ " + " + ".join(frame.columns[1:])}


def with_factors(rng, rows, predictors, dtype="category"):
    """Factors of five and seven levels add ten columns to the design."""
    data = numeric(rng, rows, predictors)
    for name, levels in {"f": list("abcde"), "g": list("tuvwxyz")}.items():
        codes = rng.permutation(np.arange(rows) % len(levels))
        data["d"][name] = pd.Categorical.from_codes(codes, levels).astype(dtype)
        data["d"]["y"] += 0.1 * codes
        data["model"] += f" + {name}"
    return data


# The t values are sorted, since the peers order their columns in other ways.
TABLE = Rlike("summary(lm(model, data=d)).coefficients", "sorted(result['t value'])")
STATSMODELS_TABLE = "(fit := {}.fit()).params, fit.bse, fit.tvalues, fit.pvalues"
# Its formula parser recurses once for each term.
STATSMODELS = (
    "import sys; sys.setrecursionlimit(20_000); "
    + "from statsmodels.formula.api import ols; from statsmodels.api import OLS, add_constant"
)
# Only an Enum keeps its order of levels in Polars.
HEA = """
import polars
from hea.models import lm
enums = {name: polars.Enum(list(d[name].cat.categories)) for name in d.select_dtypes("category")}
d = polars.from_pandas(d).cast(enums)
"""
TABLE_PEERS = {
    "R": R("coef(summary(lm(model, data = d)))", "sort(result[, 3])", "model <- as.formula(model)"),
    "hea": Python(
        "lm(model, d).summary().coefficients",
        "np.sort(np.asarray(result)[:, 2])",
        HEA,
    ),
    "pyfixest": Python(
        "feols(model, d, vcov='iid').tidy()", "sorted(result['t value'])", "from pyfixest import feols"
    ),
    "statsmodels": Python(STATSMODELS_TABLE.format("ols(model, d)"), "sorted(result[2])", STATSMODELS),
}

MATRIX_TABLE = Rlike("summary(lm('y ~ x')).coefficients", "result['t value']")
MATRIX_PEERS = {
    "R": R("coef(summary(lm(y ~ x)))", "result[, 3]"),
    "statsmodels": Python(STATSMODELS_TABLE.format("OLS(y, add_constant(x))"), "result[2]", STATSMODELS),
}

INTERVALS = Rlike("predict(fit, d, interval='prediction')", setup="fit = lm(model, data=d)")
INTERVAL_PEERS = {
    "R": R("predict(fit, d, interval = 'prediction')", setup="fit <- lm(as.formula(model), data = d)"),
    "statsmodels": Python(
        "(found := fit.get_prediction(d)).predicted_mean, found.conf_int(obs=True)",
        "np.column_stack(result)",
        f"{STATSMODELS}; fit = ols(model, d).fit()",
    ),
}

NEW_PYTHON = "subprocess.run([sys.executable, '-c', {!r}], capture_output=True, check=True).returncode"
FIRST_SUMMARY = "from rlike import *; print(summary(lm('lpsa ~ .', data=data('prostate'))))"
START = Rlike(NEW_PYTHON.format(FIRST_SUMMARY), setup="import subprocess, sys")
START_PEERS = {"import pandas": Rlike(NEW_PYTHON.format("import pandas"), setup=START.setup)}

TALL, WIDE, QUICK = (1_000_000, 20), (10_000, 800), (200, 9)
with_text = partial(with_factors, dtype="str")

WORKLOADS = [
    Workload("lm table, small", numeric, (120, 9), (120, 9), TABLE, TABLE_PEERS, ratio=2),
    Workload("lm table, tall, factors", with_factors, TALL, QUICK, TABLE, TABLE_PEERS, ratio=6, vectors=6),
    Workload("lm table, tall, text", with_text, TALL, QUICK, TABLE, TABLE_PEERS, ratio=6, vectors=6),
    Workload(
        "lm table, tall, matrix", regression, TALL, QUICK, MATRIX_TABLE, MATRIX_PEERS, ratio=6, vectors=6
    ),
    Workload("lm table, wide, factors", with_factors, WIDE, QUICK, TABLE, TABLE_PEERS, ratio=5),
    Workload("lm table, wide, matrix", regression, WIDE, QUICK, MATRIX_TABLE, MATRIX_PEERS, ratio=5),
    Workload("prediction intervals", numeric, (500_000, 20), QUICK, INTERVALS, INTERVAL_PEERS, ratio=3),
    Workload("start-up to a printed summary", lambda rng: {}, (), (), START, START_PEERS, margin=0.6),
]
