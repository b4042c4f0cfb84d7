"""Reports as plain DataFrames, under the column names of R's broom."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rlike.arrays import Floats, Labels

if TYPE_CHECKING:
    from rlike.reports.anova_table import AnovaTable
    from rlike.reports.htest import HTest

_ANOVA_NAMES = {
    "Df": "df",
    "Res.Df": "df.residual",
    "Resid. Df": "df.residual",
    "Sum Sq": "sumsq",
    "Sum of Sq": "sumsq",
    "Mean Sq": "meansq",
    "RSS": "rss",
    "Deviance": "deviance",
    "Resid. Dev": "residual.deviance",
} | dict.fromkeys(["F", "F value", "F values", "Chisq", "LR Chisq"], "statistic")


def one_row(values: Mapping[str, object]) -> pd.DataFrame:
    """What `glance` returns."""
    return pd.DataFrame({name: [value] for name, value in values.items()})


def coefficient_frame(terms: Labels, tests: Floats, intervals: pd.DataFrame | None = None) -> pd.DataFrame:
    """What `tidy` returns for the four columns of a coefficient table."""
    columns = dict(zip(["estimate", "std.error", "statistic", "p.value"], tests.T, strict=False))
    if intervals is not None:
        columns["conf.low"], columns["conf.high"] = intervals.to_numpy().T
    return pd.DataFrame({"term": list(terms), **columns})


def exponentiated(frame: pd.DataFrame) -> pd.DataFrame:
    """A `coefficient_frame` with its estimates and any limits as ratios."""
    columns = frame.columns.intersection(["estimate", "conf.low", "conf.high"])
    with np.errstate(over="ignore"):
        return frame.assign(**{name: np.exp(frame[name]) for name in columns})


def tidy_test(test: "HTest") -> pd.DataFrame:
    estimates = list(test.estimates.values())
    row: dict[str, object] = {}
    # Only a t test's estimates have their difference beside them.
    if len(estimates) == 1 or (estimates and test.stderr is not None):
        row["estimate"] = estimates[0] - sum(estimates[1:])
    if len(estimates) > 1:
        row |= {f"estimate{number}": value for number, value in enumerate(estimates, 1)}
    if len(test.parameters) > 1:
        row |= {name.replace("denom", "den").replace(" ", "."): df for name, df in test.parameters.items()}
    row |= {"statistic": test.statistic, "p.value": test.p_value}
    if len(test.parameters) == 1:
        row["parameter"] = test.parameter
    if test.conf_int is not None:
        row["conf.low"], row["conf.high"] = test.conf_int
    row |= {"method": test.method.strip(), "alternative": test.alternative}
    return one_row({name: value for name, value in row.items() if value is not None})


def tidy_anova(anova: "AnovaTable") -> pd.DataFrame:
    """Rows that are numbered models get their formulas as terms."""
    listed = re.findall(r"^Model +\d+: (.*(?:\n {4}.*)*)", "\n".join(anova.heading), flags=re.MULTILINE)
    terms = [" ".join(text.split()) for text in listed] if len(listed) == len(anova) else list(anova.index)
    columns = {
        "p.value" if name.startswith("Pr(") else _ANOVA_NAMES.get(name, name): values.to_numpy()
        for name, values in ((str(name), values) for name, values in anova.items())
    }
    return pd.DataFrame({"term": terms, **columns})
