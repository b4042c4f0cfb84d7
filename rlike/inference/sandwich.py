"""Sandwich covariances for any fit with scores: Zeileis (2006), Journal of Statistical Software 16(9)."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from rlike.arguments import as_numbers, match_option, public
from rlike.arrays import Floats, table
from rlike.design import samples
from rlike.design.model_data import AnyData
from rlike.design.row_arguments import on_rows_used
from rlike.errors import InputError, listing, warn
from rlike.fits.estimates import Scores
from rlike.fits.forwarding import method_of
from rlike.fits.row_wise import on_rows
from rlike.fits.rules import padded
from rlike.fits.scores import LinearScores
from rlike.inference.wald import estimates_of
from rlike.numerics.blocks import Rows
from rlike.numerics.threads import parallel_map
from rlike.row_results import RowTable, row_table
from rlike.rtext import NAN
from rlike.supplied import call_supplied

AnyScores: TypeAlias = Scores | LinearScores
T = TypeVar("T")

HC_TYPES = ("HC3", "const", "HC", "HC0", "HC1", "HC2", "HC4", "HC4m", "HC5")


def score_names(fit: Any, verb: str) -> tuple[str, ...]:
    """The estimable parameters of a fit that has scores, and enough rows for them."""
    method_of(fit, "_scores", verb)
    names = estimates_of(fit, verb).estimable_names
    if not 0 < len(names) < fit.nobs():
        raise InputError(f"{verb}() needs coefficients, and more rows than coefficients.")
    return names


def reduce_scores(
    fit: Any, data: AnyData, compute: Callable[[AnyScores, AnyData], T], merge: Callable[[T, T], T]
) -> tuple[T, Floats]:
    """One pass over the scores of `data`, which holds the fit's rows. Also gives the scores' `root`."""
    if not data.is_partitioned:
        scores = fit._scores()
        return compute(scores, data), scores.root
    found: tuple[T, Floats] = data.reduce(
        partial(_of_part, on_rows(fit, None), compute), partial(_merged, merge)
    )
    return found


def _of_part(fit: Any, compute: Callable[[AnyScores, AnyData], T], part: AnyData) -> tuple[T, Floats]:
    scores = on_rows(fit, part)._scores()
    return compute(scores, part), scores.root


def _merged(merge: Callable[[T, T], T], one: tuple[T, Floats], two: tuple[T, Floats]) -> tuple[T, Floats]:
    return merge(one[0], two[0]), one[1]


def sandwich_covariance(root: Floats, meat: Floats, names: tuple[str, ...]) -> pd.DataFrame:
    """The covariance from a meat in whitened coordinates."""
    with np.errstate(over="ignore", invalid="ignore"):
        half = root @ meat @ root.T / 2
        return table(half + half.T, names, names)


def whitened(rows: Rows, whitening: Floats) -> Floats:
    """The whole matrix of these rows, in whitened coordinates."""
    whole = np.empty((rows.count, rows.width))
    for span, block, _ in rows.blocks():
        whole[span] = block @ whitening
    return whole


def row_meat(rows: Rows, whitening: Floats, factors: Floats | None = None) -> Floats:
    """The sum of the outer products of the whitened rows, each times its factor."""

    def within(segment: slice) -> Floats:
        meat = np.zeros_like(whitening)
        for span, block, _ in rows.blocks(within=segment):
            white = whitening.T @ block.T
            meat += (white if factors is None else white * factors[span]) @ white.T
        return meat

    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(np.sum(parallel_map(within, rows.segments()), axis=0))


def plain_meat(scores: AnyScores, rows: AnyData) -> Floats:
    return row_meat(scores.rows(), scores.whitening)


@public
def estfun(x: Any) -> RowTable:
    """The estimating functions: the derivatives of each row's log-likelihood, which sum to zero.

    Parameters
    ----------
    x
        A fit with scores, such as an lm, a glm or an rlm.

    Returns
    -------
    A table with a row for each row of the fit, and a column for each estimable coefficient.

    >>> from rlike import data, estfun, lm
    >>> estfun(lm("mpg ~ wt", data=data("mtcars"))).iloc[0].round(2).tolist()
    [-2.28, -5.98]
    """
    names, scores = score_names(x, "estfun"), x._scores()
    if isinstance(scores, LinearScores) and scores.dispersion == 1:
        values = scores.values
    else:
        values = scores.values / scores.dispersion
    # Either way the array is new, so the table can take it over.
    return row_table(*padded(x.model_data, x.model_data.predictors, values), names, copy=False)


@public
def bread(x: Any) -> pd.DataFrame:
    """The outer part of a sandwich: the inverse of the mean information of a row.

    Parameters
    ----------
    x
        A fit with scores.

    Returns
    -------
    A matrix over the estimable coefficients.

    >>> from rlike import bread, data, lm
    >>> bread(lm("mpg ~ wt", data=data("mtcars"))).round(2).loc["wt"].tolist()
    [-3.47, 1.08]
    """
    names, scores = score_names(x, "bread"), x._scores()
    return table(scores.inverse_information * (scores.dispersion * x.nobs()), names, names)


@public
def sandwich(x: Any, bread_: object = None, meat_: object = None, *, adjust: bool = False) -> pd.DataFrame:
    """The basic sandwich covariance, bread @ meat @ bread / n.

    Parameters
    ----------
    x
        A fit with scores.
    bread_, meat_
        A matrix, or a function of the fit that gives one, in place of `bread(x)` or of the mean outer
        product of `estfun(x)`.
    adjust
        Whether to multiply the default meat by n / (n - k), for k coefficients.

    Returns
    -------
    The covariance of the estimable coefficients.

    >>> from rlike import data, lm, sandwich
    >>> sandwich(lm("mpg ~ wt", data=data("mtcars"))).round(3).loc["wt"].tolist()
    [-1.306, 0.402]
    """
    names, n = score_names(x, "sandwich"), x.nobs()
    factor = n / (n - len(names)) if adjust else 1.0
    if bread_ is None and meat_ is None:
        meat, root = reduce_scores(x, x.model_data, plain_meat, operator.add)
        return sandwich_covariance(root, meat * factor, names)
    scores = x._scores()
    values = scores.values / scores.dispersion
    outer = _square(x, bread if bread_ is None else bread_, "bread_", len(names))
    inner = values.T @ values * (factor / n) if meat_ is None else _square(x, meat_, "meat_", len(names))
    return table(outer @ inner @ outer / n, names, names)


def _square(fit: object, given: object, argument: str, size: int) -> Floats:
    matrix = as_numbers(
        call_supplied(given, argument, "the fit", fit) if callable(given) else given, argument
    )
    if matrix.shape != (size, size):
        raise InputError(f"'{argument}' must be {size} by {size}, but its shape is {matrix.shape}.")
    return matrix


@public
def vcovHC(x: Any, type: str = "HC3", omega: object = None) -> pd.DataFrame:
    """The heteroskedasticity-consistent covariance: Zeileis (2004), Journal of Statistical Software 11(10).

    Parameters
    ----------
    x
        A fit with scores. All but "HC0" and "HC1" need one with leverages, such as an lm, glm or rlm.
    type
        "HC0" (or "HC") is White's, and "HC1" multiplies it by n / (n - k). "HC2", "HC3", "HC4", "HC4m" and
        "HC5" inflate the residuals of rows with high leverage. "const" assumes equal variances.
    omega
        Each row's variance, in place of a `type`.

    Returns
    -------
    The covariance of the estimable coefficients.

    >>> from rlike import data, lm
    >>> vcovHC(lm("mpg ~ wt + hp", data=data("mtcars"))).round(3).loc["wt"].tolist()
    [-1.374, 0.591, -0.004]
    """
    names, kind = score_names(x, "vcovHC"), match_option(type, "type", HC_TYPES)
    if omega is None and kind in ("HC", "HC0", "HC1"):
        return sandwich(x, adjust=kind == "HC1")
    scores, n = with_leverages(x._scores(), kind if omega is None else "omega"), x.nobs()
    if omega is not None:
        variances = samples.vector(on_rows_used(omega, x.model_data.predictors, "omega"), "omega")
        if len(variances) != x.model_data.n:
            raise InputError(f"'omega' must have {x.model_data.n:,} values, one for each row of the fit.")
        meat = row_meat(weighted_regressors(scores), scores.whitening, variances)
    elif kind == "const":
        squares = scores.residuals**2 if scores.weights is None else scores.residuals**2 * scores.weights
        meat = np.eye(len(names)) * squares.sum() / (n - len(names))
    else:
        hat, one_minus_hat = scores.leverages()
        if np.isnan(one_minus_hat).any():
            labels = listing(x.model_data.index[np.isnan(one_minus_hat)].tolist(), 3)
            warn(f'{kind} covariances are undefined, because row {labels} has leverage one. Try type="HC1".')
            return table(np.full((len(names),) * 2, NAN), names, names)
        factors = one_minus_hat ** -_discount(hat * (n / len(names)), kind)
        meat = row_meat(scores.rows(), scores.whitening, factors)
    return sandwich_covariance(scores.root, meat, names)


def with_leverages(scores: AnyScores, kind: str) -> LinearScores:
    if not isinstance(scores, LinearScores):
        raise InputError(f"""This model has no leverages, which {kind} needs. Use type="HC0" or "HC1".""")
    return scores


def weighted_regressors(scores: LinearScores) -> Rows:
    """Whitened, these are the orthonormal Q of sqrt(W) X = QR."""
    roots = np.ones(len(scores.residuals)) if scores.weights is None else np.sqrt(scores.weights)
    return scores.regressors(roots.__getitem__)


def _discount(relative: Floats, kind: str) -> Floats | float:
    """The power of 1 - leverage that divides a squared residual, from the leverages over their mean."""
    if kind == "HC4":
        return np.minimum(relative, 4)
    if kind == "HC4m":
        return np.minimum(relative, 1) + np.minimum(relative, 1.5)
    if kind == "HC5":
        return np.asarray(np.minimum(relative, max(4, 0.7 * relative.max())) / 2)
    return 1.0 if kind == "HC2" else 2.0
