"""Variance inflation factors, from the covariance of any fit's estimates."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public
from rlike.arrays import Floats, Ints, series, table
from rlike.errors import InputError, warn
from rlike.fits.fit import Fit
from rlike.formulas.terms import Terms
from rlike.formulas.trees import variable_names
from rlike.inference.wald import estimates_of, require_fit
from rlike.numerics.triangle import column_norms, triangularize

_COLUMNS = ("GVIF", "Df", "GVIF^(1/(2*Df))")


@public
def vif(mod: Fit, type: str = "terms") -> "pd.Series[float] | pd.DataFrame":
    """Variance inflation factors; if a term has several columns, Fox and Monette's (1992) generalized ones.

    Parameters
    ----------
    mod
        A fitted model with at least two terms.
    type
        "terms", or "predictor" to count each variable together with the terms that it interacts in.

    Returns
    -------
    A Series by term. Generalized factors come as a DataFrame, with their degrees of freedom.

    >>> from rlike import data, lm
    >>> vif(lm("mpg ~ wt + hp + qsec", data=data("mtcars"))).round(2).to_dict()
    {'wt': 2.53, 'hp': 4.92, 'qsec': 2.87}
    """
    require_fit(mod, "vif")
    estimates = estimates_of(mod, "vif")
    by_predictor = match_option(type, "type", ("terms", "predictor")) == "predictor"
    estimates.require_full_rank("See alias(fit).")
    labels, slopes = mod.terms.term_labels, estimates.terms > 0
    if len(labels) < 2:
        raise InputError("The model contains fewer than 2 terms, so nothing can inflate a variance.")
    if not mod.model_data.intercept:
        warn("No intercept: vifs may not be sensible.")
    factor = triangularize((estimates.root[slopes] / column_norms(estimates.root[slopes].T)[:, None]).T)
    inflation, term_of = (
        partial(_inflation, factor, np.asarray(np.linalg.inv(factor).T, np.float64)),
        estimates.terms[slopes] - 1,
    )
    if by_predictor:
        return _by_predictor(mod.terms, term_of, inflation)
    values = np.array([inflation(np.flatnonzero(term_of == term)) for term in range(len(labels))])
    return series(values[:, 0], labels) if len(term_of) == len(labels) else table(values, labels, _COLUMNS)


def _inflation(covariance_root: Floats, precision_root: Floats, columns: Ints) -> tuple[float, int, float]:
    """The volume of the columns' confidence region, squared, over what it would be without the others."""
    roots = covariance_root[:, columns], precision_root[:, columns]
    sides = [
        column_norms(root) if len(columns) == 1 else triangularize(np.array(root)).diagonal()
        for root in roots
    ]
    log_volume = float(np.log(np.abs(sides[0] * sides[1])).sum())
    with np.errstate(over="ignore"):
        return float(np.exp(2 * log_volume)), len(columns), float(np.exp(log_volume / len(columns)))


def _by_predictor(
    terms: Terms, term_of: Ints, inflation: Callable[[Ints], tuple[float, ...]]
) -> pd.DataFrame:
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
            [*inflation(np.flatnonzero(np.isin(term_of, within))), partners or "--  ", others or "--  "]
        )
    return pd.DataFrame(rows, names, [*_COLUMNS, "Interacts With", "Other Predictors"])
