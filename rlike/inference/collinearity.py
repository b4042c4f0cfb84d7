"""How far the predictors depend on each other: nearly (vif) or exactly (alias)."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public
from rlike.arrays import Floats, Ints, series, table
from rlike.errors import InputError, warn
from rlike.formulas.terms import Formula
from rlike.formulas.trees import variable_names
from rlike.numerics.triangle import column_norms, triangularize
from rlike.regression.fit import (
    Regression,
    as_regression,
    require_full_rank,
)
from rlike.reports.base import Report, Section
from rlike.rtext import Table, format_number, format_strings

_COLUMNS = ("GVIF", "Df", "GVIF^(1/(2*Df))")


@public
def vif(mod: Regression, type: str = "terms") -> "pd.Series[float] | pd.DataFrame":
    """Variance inflation factors; if a term has several columns, Fox and Monette's (1992) generalized ones.

    With `type="predictor"`, each variable counts together with the terms that it interacts in.

    >>> from rlike import data, lm
    >>> vif(lm("mpg ~ wt + hp + qsec", data=data("mtcars"))).round(2).to_dict()
    {'wt': 2.53, 'hp': 4.92, 'qsec': 2.87}
    """
    fit = as_regression(mod, "vif")
    by_predictor = match_option(type, "type", ("terms", "predictor")) == "predictor"
    require_full_rank(fit, "See alias(fit).")
    labels, term_of = fit.terms.term_labels, fit.model_data.predictors.layout.term_of
    if len(labels) < 2:
        raise InputError("The model contains fewer than 2 terms, so nothing can inflate a variance.")
    if not fit.solution.intercept:
        warn("No intercept: vifs may not be sensible.")
    if by_predictor:
        return _by_predictor(fit)
    values = np.array([_inflation(fit, np.flatnonzero(term_of == term)) for term in range(len(labels))])
    return series(values[:, 0], labels) if len(term_of) == len(labels) else table(values, labels, _COLUMNS)


def _inflation(fit: Regression, columns: Ints) -> tuple[float, int, float]:
    """The volume of the columns' confidence region, squared, over what it would be without the others."""
    roots = fit.solution.factor[:, columns], fit.solution.inverse[columns].T
    sides = [
        column_norms(root) if len(columns) == 1 else triangularize(np.array(root)).diagonal()
        for root in roots
    ]
    log_volume = float(np.log(np.abs(sides[0] * sides[1])).sum())
    with np.errstate(over="ignore"):
        return float(np.exp(2 * log_volume)), len(columns), float(np.exp(log_volume / len(columns)))


def _by_predictor(fit: Regression) -> pd.DataFrame:
    terms, term_of = fit.terms, fit.model_data.predictors.layout.term_of
    uses = [
        dict.fromkeys(name for at in members for name in variable_names(terms.variables[at]))
        for members in terms.members
    ]
    names = list(dict.fromkeys(name for used in uses for name in used))
    rows = []
    for name in names:
        together = {other for used in uses if name in used for other in used}
        within = [term for term, used in enumerate(uses) if together.issuperset(used)]
        partners = ", ".join(other for other in names if other in together and other != name)
        others = ", ".join(other for other in names if other not in together)
        rows.append(
            [*_inflation(fit, np.flatnonzero(np.isin(term_of, within))), partners or "--  ", others or "--  "]
        )
    return pd.DataFrame(rows, names, [*_COLUMNS, "Interacts With", "Other Predictors"])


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
def alias(object: Regression) -> Aliases:
    """The columns that are exact combinations of earlier ones.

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
