"""The table of tests of a model's instruments."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from scipy import special

from rlike.arrays import table
from rlike.models.fixed_effects.diagnostics import ColumnRoles
from rlike.models.fixed_effects.regression import Regression
from rlike.reports.base import Section
from rlike.rtext import coefficient_table


def diagnostic_table(
    roles: ColumnRoles,
    second: Regression,
    test: Callable[[Regression, int], tuple[float, int, int]],
    name: str,
    overidentification: tuple[float, int],
) -> pd.DataFrame:
    """`test` gives the F statistic of a regression's regressors from some place on, and its two df."""
    names, endogenous = second.system.columns.names, roles.estimated_endogenous(second)
    tests = {
        "Weak instruments" + f" ({names[column]})" * (len(endogenous) > 1): test(
            *roles.first_stage(second, column)
        )
        for column in endogenous
    }
    tests["Wu-Hausman"] = test(*roles.control_function(second))
    rows: list[tuple[object, ...]] = [
        (count, df, value, special.fdtrc(count, df, value)) for value, count, df in tests.values()
    ]
    value, spare = overidentification
    rows.append((spare, math.nan, value, special.chdtrc(spare, value) if spare else math.nan))
    return table(np.array(rows), [*tests, name], ("numdf", "dendf", "value", "p.value"))


def diagnostic_sections(
    title: str, tests: pd.DataFrame, digits: int, signif_stars: bool
) -> Iterator[Section]:
    yield f"\n{title}:"
    yield from coefficient_table(
        tests, tests.index, tests.columns, digits, signif_stars, cs_ind=(0, 1), tst_ind=(2,), has_pvalue=True
    )
