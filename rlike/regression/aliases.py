"""alias: the columns of a fit that are exact combinations of others."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rlike.arguments import public
from rlike.arrays import Floats, table
from rlike.formulas.terms import Formula
from rlike.numerics.triangle import column_norms
from rlike.regression.checks import as_regression
from rlike.reports.base import Report, Section
from rlike.rtext import Table, format_number, format_strings

if TYPE_CHECKING:
    from rlike.regression.fit import Regression


@dataclass(frozen=True, eq=False)
class Aliases(Report):
    """`Complete` has a row for each aliased column, written in the others; it is None if there are none."""

    Model: Formula
    Complete: pd.DataFrame | None

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"Model :\n{self.Model}\n"
        if self.Complete is not None:
            cells = format_strings(
                [_fraction(value) for value in self.Complete.to_numpy().T.ravel()], right=True
            )
            columns = np.reshape(cells, self.Complete.shape[::-1]).tolist()
            yield from (
                "Complete :",
                Table(columns, list(self.Complete.index), list(self.Complete.columns), right=False),
                "",
            )


def _fraction(value: float) -> str:
    """The simplest fraction that is the value to ten digits, or else the value."""
    fraction = Fraction(value).limit_denominator(100_000)
    return str(fraction) if abs(fraction - value) <= 1e-10 * abs(value) else format_number(value)


@public
def alias(object: "Regression") -> Aliases:
    """The columns that are exact combinations of earlier ones.

    Parameters
    ----------
    object
        A fit by `lm` or `glm`.

    Returns
    -------
    A report of the multiples of the other columns that make up each aliased one.

    >>> from rlike import data, lm
    >>> alias(lm("mpg ~ wt + I(wt / 2)", data=data("mtcars"))).Complete.round(6).to_dict("list")
    {'(Intercept)': [0.0], 'wt': [0.5]}
    """
    fit = as_regression(object, "alias")
    solution = fit.solution
    if fit.rank == len(fit.coefficient_names):
        return Aliases(fit.terms.formula, None)
    aliased, multiples = solution.dependencies()
    sizes: Floats = column_norms(solution.triangle.root(centred=False))
    own = np.append([solution.triangle.weight**0.5] * solution.intercept, sizes[solution.kept])
    multiples = np.where(np.abs(multiples) * own[:, None] <= 1e-11 * sizes[aliased], 0, multiples)
    names = [fit.model_data.names[at] for at in aliased]
    return Aliases(fit.terms.formula, table(multiples.T, names, fit.estimable_names))
