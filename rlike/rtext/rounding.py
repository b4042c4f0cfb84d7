"""R's round, signif and zapsmall. They break decimal ties otherwise than Python and NumPy do."""

import math
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from rlike.arrays import Floats

_MAX_EXPONENT = 308
_EXACT_DIGITS = 15


def _powers_of_ten() -> Floats:
    # By repeated squaring, not correctly rounded: past 1e22 that decides the last bit of R's results.
    powers = np.ones(1)
    square = 10.0
    with np.errstate(over="ignore"):
        while len(powers) <= _MAX_EXPONENT:
            powers = np.concatenate([powers, powers * square])
            square *= square
    return powers[: _MAX_EXPONENT + 1]


_POWERS = _powers_of_ten()


def _power(exponent: Floats) -> Floats:
    """10 ** exponent, with the exponent held to 0..308."""
    return _POWERS[np.fmin(np.fmax(exponent, 0), _MAX_EXPONENT).astype(np.intp)]


@overload
def round_to(x: float, digits: float = 0) -> float: ...
@overload
def round_to(x: ArrayLike, digits: ArrayLike = 0) -> Floats: ...
def round_to(x: ArrayLike, digits: ArrayLike = 0) -> float | Floats:
    """R 4's round: the nearer of the two candidates as doubles, and the even one on a tie.

    See Maechler, "Rounding to Decimal Digits in Binary".

    >>> round_to([0.15, 0.25, 0.35, 0.45], 1).tolist()
    [0.1, 0.2, 0.3, 0.4]
    """
    values = np.asarray(x, dtype=float)
    places = np.floor(np.asarray(digits, dtype=float) + 0.5)
    size = np.abs(values)
    with np.errstate(all="ignore"):
        scale, excess = _power(places) / _power(-places), _power(places - _MAX_EXPONENT)
        scaled = scale * size * excess
        below = np.floor(scaled)
        down, up = below / scale / excess, np.ceil(scaled) / scale / excess
        goes_down = (size - down < up - size) | ((size - down == up - size) & (below % 2 == 0))
        rounded = np.where(places < -_MAX_EXPONENT, 0.0, np.where(goes_down, down, up))
        is_exact = places + (np.frexp(size)[1] - 0.5) * math.log10(2) > _EXACT_DIGITS
    result = np.where(is_exact | ~np.isfinite(values), values, np.copysign(rounded, values))
    result = np.where(places == 0, np.rint(values), np.where(np.isnan(places), np.nan, result))
    return result if result.ndim else float(result)


@overload
def signif(x: float, digits: float = 6) -> float: ...
@overload
def signif(x: ArrayLike, digits: ArrayLike = 6) -> Floats: ...
def signif(x: ArrayLike, digits: ArrayLike = 6) -> float | Floats:
    """`x` to so many significant digits.

    >>> signif(123456.0, 2)
    120000.0
    """
    values = np.asarray(x, dtype=float)
    kept = np.maximum(np.floor(np.asarray(digits, dtype=float) + 0.5), 1)
    with np.errstate(all="ignore"):
        places = kept - 1 - np.floor(np.log10(np.abs(values)))
        up, excess, down = _power(places), _power(places - _MAX_EXPONENT), _power(-places)
        rounded = np.rint(values * up * excess / down) / up / excess * down
    result = np.where(np.isfinite(rounded) & (kept <= 22), rounded, values)
    result = np.where(np.isnan(kept), np.nan, result)
    return result if result.ndim else float(result)


def zapsmall(x: ArrayLike, digits: int = 7) -> Floats:
    """Rounds so that numbers that are tiny beside the largest become zero."""
    values = np.atleast_1d(np.asarray(x, dtype=float))
    largest = np.abs(values[~np.isnan(values)]).max(initial=0)
    return round_to(values, max(0, digits - math.log10(largest)) if largest > 0 else digits)
