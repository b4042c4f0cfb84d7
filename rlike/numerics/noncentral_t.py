"""Critical values of t and the chance that a noncentral t exceeds them, for many designs at once."""

from typing import Any

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy import special

from rlike.arrays import Floats

# Gauss-Hermite rules, whose error is below 1e-12 from these degrees of freedom on, and up to this standard
# deviation of the critical value times the estimated scale.
_RULES = ((hermegauss(6), 1000, 0.1), (hermegauss(12), 30, 0.35))
# More change no tail, and would cancel in the density of the variance.
_MOST_DF = 1e16
# Abramowitz and Stegun 26.7.5: the term of each power of 1 / df is z times a polynomial in its square.
_QUANTILE_SERIES = (
    np.array([1, 1]) / 4,
    np.array([5, 16, 3]) / 96,
    np.array([3, 19, 17, -15]) / 384,
    np.array([79, 776, 1482, -1920, -945]) / 92160,
)


def critical_values(chance: Floats, df: Floats) -> Floats:
    """The points that t exceeds with this chance. Either argument may hold one number."""
    z, series = -special.ndtri(chance), np.zeros(1)
    for coefficients in reversed(_QUANTILE_SERIES):
        series = (series + np.polyval(coefficients, z * z)) / df
    critical, few = np.asarray(z * (1 + series)), np.flatnonzero(df < 100 * (z * z + 1))
    # A grid of designs repeats its pairs, which are held as complex numbers to find that out.
    pairs, which = np.unique((df + 1j * chance)[few], return_inverse=True)
    critical[few] = -special.stdtrit(pairs.real, pairs.imag)[which]
    return critical


def upper_tail(critical: Any, df: Any, shift: Any) -> Any:
    """SciPy's, of numbers or arrays. It gives NaN so far out that the tail is 0 or 1."""
    tail = special.nctdtr(df, -shift, -critical)
    return np.where(np.isnan(tail), shift > critical, tail)


def upper_tails(critical: Floats, df: Floats, shift: Floats) -> Floats:
    """`upper_tail` of arrays that may hold one number, by quadrature wherever that is accurate."""
    arguments = critical, np.minimum(df, _MOST_DF), shift
    tails = np.full(max(map(len, arguments)), np.nan)
    spread = np.abs(critical) / np.sqrt(2 * df)
    # A small tail owes most to the far nodes.
    spread = spread * np.maximum((critical - shift) / 3, 1)
    for rule, fewest, widest in _RULES:
        if len(rows := np.flatnonzero(np.isnan(tails) & (df >= fewest) & (spread <= widest))):
            tails[rows] = _by_quadrature(*rule, *(one if len(one) == 1 else one[rows] for one in arguments))
    rows = np.flatnonzero(np.isnan(tails))
    tails[rows] = upper_tail(*(one if len(one) == 1 else one[rows] for one in arguments))
    return tails


def _by_quadrature(nodes: Floats, weights: Floats, critical: Floats, df: Floats, shift: Floats) -> Floats:
    """The mean of a normal tail over the estimated variance, whose cube root is all but normal."""
    step, tails, total = np.sqrt(2 / 9 / df), np.zeros(1), np.zeros(1)
    for node, weight in zip(nodes, weights * np.exp(nodes**2 / 2), strict=True):
        root = 1 + (gap := step * node)
        mass = weight * np.exp((1.5 * df - 1) * np.log1p(gap) - df / 2 * gap * (3 + gap * (3 + gap)))
        tails, total = tails + mass * special.ndtr(shift - critical * root * np.sqrt(root)), total + mass
    return tails / total
