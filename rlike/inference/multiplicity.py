"""P-values adjusted for the number of comparisons."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from rlike.arguments import as_numbers, match_option, public, whole_number
from rlike.arrays import Floats
from rlike.errors import InputError
from rlike.row_results import index_of, row_vector

METHODS = ("holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none")


@public
def p_adjust(p: ArrayLike, method: str = "holm", n: int | None = None) -> Any:
    """Adjusts p-values for the number of tests.

    Parameters
    ----------
    p
        The p-values. Missing ones stay missing, and do not count as tests.
    method
        "holm", "hochberg", "hommel" and "bonferroni" control the chance of any false rejection. "BH" (or
        "fdr") and "BY" control the false discovery rate. "none" changes nothing.
    n
        The number of tests, if there were more than `p` holds.

    Returns
    -------
    The adjusted values, in the order and with the labels of `p`.

    >>> p_adjust([0.01, 0.04, 0.03]).round(2).tolist()
    [0.03, 0.06, 0.06]
    """
    method, given = match_option(method, "method", METHODS), as_numbers(p, "p")
    if (outside := given[(given < 0) | (given > 1)]).size:
        raise InputError(f"'p' must hold p-values, from 0 to 1, but it has {outside[0]:g}.")
    if n is not None:
        n = whole_number(n, "n", int(np.count_nonzero(~np.isnan(given))))
    values = adjusted_p(given, method, n)
    if isinstance(p, pd.DataFrame):
        return pd.DataFrame(values, p.index, p.columns)
    if values.ndim != 1:
        return values if values.ndim else float(values)
    return row_vector(values, index_of([p], len(values)), getattr(p, "name", None))


def adjusted_p(p: Floats, method: str, n: int | None = None) -> Floats:
    """`p_adjust` for an array of any shape and one of `METHODS`, with no checks."""
    result, is_known = np.array(p, dtype=float), ~np.isnan(p)
    known = result[is_known]
    n = len(known) if n is None else n
    if method == "bonferroni":
        known *= n
    elif method != "none" and len(known):
        order = np.argsort(known)
        known[order] = _stepwise(known[order], method, n)
    result[is_known] = np.minimum(known, 1)
    return result


def _stepwise(ascending: Floats, method: str, n: int) -> Floats:
    ranks = np.arange(1.0, len(ascending) + 1)
    if method == "hommel":
        return _hommel(np.concatenate([ascending, np.ones(n - len(ascending))]))[: len(ascending)]
    if method == "holm":
        return np.maximum.accumulate(ascending * (n + 1 - ranks))
    factors = n + 1 - ranks if method == "hochberg" else n / ranks
    if method == "BY":
        factors *= special.digamma(n + 1) + np.euler_gamma
    return np.minimum.accumulate((ascending * factors)[::-1])[::-1]


def _hommel(ascending: Floats) -> Floats:
    """The closure of Simes' test, by the shortcut of Meijer, Krebs and Goeman (2019)."""
    n = len(ascending)
    sizes = np.arange(1, n + 1)
    simes = np.array([size * (ascending[-size:] / sizes[:size]).min() for size in range(1, n + 1)])
    # From a level of levels[h] on, Simes' test rejects every set of more than h hypotheses.
    levels = np.append(np.maximum.accumulate(simes[::-1])[::-1], 0)
    size = np.searchsorted(-levels[1:] / sizes, -ascending) + 1
    return np.asarray(np.minimum(size * ascending, levels[size - 1]))
