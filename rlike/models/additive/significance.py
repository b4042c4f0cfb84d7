"""Approximate tests that a smooth is zero: Wood (2013), Biometrika 100, pages 221-228 and 1005-1010."""

import math

import numpy as np

from rlike.arrays import Floats
from rlike.inference.comparison import f_tail
from rlike.models.additive.columns import unexplained
from rlike.models.additive.estimate import Estimate
from rlike.numerics.chi_square_sums import chi_square_sum_tail

_EPSILON = float(np.finfo(float).eps)


def smooth_tests(fit: Estimate) -> Floats:
    """A row for each smooth: its effective and reference degrees of freedom, statistic and p-value."""
    df = math.inf if fit.settings.scale else fit.df_residual
    rows = []
    for smooth, span in fit.columns.each_smooth():
        rank, statistic, p = (_variance_test if smooth.is_penalized.all() else _wald_test)(fit, span, df)
        rows.append(
            [fit.influence.diagonal()[span].sum(), rank, statistic / (rank if df < math.inf else 1), p]
        )
    return np.array(rows).reshape(-1, 4)


def _root(matrix: Floats) -> Floats:
    """An R with R'R = `matrix`, which may be singular, and whose diagonal may span many magnitudes."""
    sizes = np.sqrt(np.abs(matrix.diagonal()))
    sizes[sizes == 0] = 1.0
    values, vectors = np.linalg.eigh(matrix / np.outer(sizes, sizes))
    return np.asarray(np.sqrt(np.maximum(values, 0))[:, None] * vectors.T * sizes)


def _tail(statistic: float, weights: Floats, df: float) -> float:
    ones = np.ones(len(weights))
    if math.isinf(df):
        return chi_square_sum_tail(statistic, weights, ones)
    whole = max(1, round(df))
    return chi_square_sum_tail(0.0, np.append(weights, -statistic / whole), np.append(ones, whole))


def _wald_test(fit: Estimate, span: slice, df: float) -> tuple[float, float, float]:
    """On the smooth's values in the rows, with a pseudo-inverse of their covariance of fractional rank."""
    root = _root(fit.information[span, span])
    values, vectors = np.linalg.eigh(root @ fit.unscaled[span, span] @ root.T)
    values, vectors = values[::-1], vectors[:, ::-1]
    count = int(np.count_nonzero(values > values[0] * _EPSILON**0.9))
    rank = min(max(float(fit.reference_df[span].sum()), 1.0), max(count, 1))
    # The statistic depends on the vectors' signs, which mgcv takes from the first column of the basis.
    signs = np.where((root @ fit.columns.from_coefficients[span, span.start]) @ vectors < 0, -1, 1)
    with np.errstate(all="ignore"):
        z = signs * ((root @ fit.coefficients[span]) @ vectors) / np.sqrt(values * fit.scale)
    whole, part = int(rank), rank % 1
    statistic = float(z[:whole] @ z[:whole])
    if not part:
        return rank, statistic, float(f_tail(np.array(statistic / rank), rank, df))
    statistic += part * z[whole] ** 2
    cross = math.sqrt(2 * part * (1 - part)) * z[whole - 1] * z[whole]
    larger = (1 + part + math.sqrt(1 - part**2)) / 2
    weights = np.array([*[1.0] * (whole - 1), larger, 1 + part - larger])
    return (
        rank,
        statistic + cross,
        (_tail(statistic - cross, weights, df) + _tail(statistic + cross, weights, df)) / 2,
    )


def _variance_test(fit: Estimate, span: slice, df: float) -> tuple[float, float, float]:
    """For a smooth with no unpenalized part. Other random effects stay random under the hypothesis."""
    penalty = fit.optimum.solution.penalties.sum(axis=1)
    is_random = np.zeros(len(penalty), bool)
    for smooth, other in fit.columns.each_smooth():
        is_random[other] = smooth.is_random and other != span
    is_random &= penalty > 0
    influence, inverse = fit.influence[span], fit.unscaled[span]
    spread = influence @ inverse.T + influence[:, is_random] / penalty[is_random] @ influence[:, is_random].T
    cross = fit.information[:, is_random]
    metric = fit.information + np.diag(penalty) + cross / penalty[is_random] @ cross.T
    places = np.arange(len(penalty))
    root = _root(unexplained(metric, places[span], np.setdiff1d(places[~is_random], places[span])))
    weights = np.linalg.eigvalsh(root @ spread @ root.T)
    weights = weights[weights > weights[-1] * _EPSILON**0.6]
    if not len(weights):
        return 1.0, 0.0, 1.0
    statistic = float(((root @ fit.coefficients[span]) ** 2).sum()) / fit.scale
    return len(weights), statistic, _tail(statistic, weights, df)
