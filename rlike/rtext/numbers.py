"""Numbers as R writes them.

A float's NaN stands for R's NA. One that must print as "NaN" is marked by `as_nan`.
"""

import math
import struct
import sys
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from rlike.arrays import Floats

EPSILON = sys.float_info.epsilon

# R, too, tells NA from NaN by the payload, which survives copying and pickling.
_NAN_BYTES = bytes.fromhex("7ff80000004e614e")
NAN: float = struct.unpack(">d", _NAN_BYTES)[0]


def as_nan(x: ArrayLike) -> Floats:
    """A copy whose NaNs print as R's "NaN" (undefined, like 0/0) and not as "NA" (missing)."""
    values = np.asarray(x, dtype=float)
    return np.where(np.isnan(values), NAN, values)


def is_na(x: float) -> bool:
    """Whether `x` is a NaN that `as_nan` has not marked."""
    return math.isnan(x) and struct.pack(">d", abs(x)) != _NAN_BYTES


def _floats(x: ArrayLike) -> list[float]:
    values: list[float] = np.asarray(x, dtype=float).ravel().tolist()
    return values


def _special(x: float, na: str) -> str:
    if math.isnan(x):
        return na if is_na(x) else "NaN"
    return "Inf" if x > 0 else "-Inf"


def _digit_counts(x: float, digits: int) -> tuple[int, int, int, int]:
    """The significant digits of `x`, its exponent, and its places left and right of the point."""
    mantissa, _, power = f"{abs(x):.{digits - 1}e}".partition("e")
    figures, exponent = mantissa.replace(".", ""), int(power)
    shift = digits - 1 - math.floor(math.log10(abs(x) or 1))
    if 23 <= abs(shift) <= 27 and digits <= 15:
        # R scales by these powers of ten rounded to doubles, which tips a tie.
        scale = Fraction(float(10 ** abs(shift))) ** (1 if shift > 0 else -1)
        figures = str(round(Fraction(abs(x)) * scale))
        exponent = len(figures) - 1 - shift
    significant = len(figures.rstrip("0")) or 1
    left = max(exponent + 1, 1)
    # 9996 to three digits is 1e+04, but fixed notation leaves it four places wide.
    if 0 < exponent <= 27 and abs(x) < 10**exponent - 0.5 / 10 ** max(digits - exponent, 0):
        left -= 1
    return significant, exponent, left + (x < 0), max(significant - exponent - 1, 0)


def _notation(finite: Sequence[float], digits: int, nsmall: int, scientific: bool | None) -> tuple[int, str]:
    """The common width and format: fixed, unless scientific notation is narrower."""
    if not finite:
        return 0, ""
    significant, exponents, lefts, rights = zip(*(_digit_counts(x, digits) for x in finite), strict=True)
    places, left, right = max(significant) - 1, max(lefts), max(rights)
    exponent_width = 5 if max(map(abs, exponents)) >= 100 else 4
    width = (min(finite) < 0) + 1 + (places > 0) + places + exponent_width
    if scientific or (scientific is None and left + (right > 0) + right > width):
        return width, f".{places}e"
    right = max(right, nsmall)
    return left + (right > 0) + right, f".{right}f"


def format_numbers(
    x: ArrayLike, digits: int = 7, nsmall: int = 0, *, na: str = "NA", scientific: bool | None = None
) -> list[str]:
    """R's format(x): one width and one notation that shows each number to `digits` significant digits.

    A matrix is flattened by rows. An integer array is R's integer, which is never scientific.

    >>> format_numbers([1, 10.5, float("nan")])
    [' 1.0', '10.5', '  NA']
    """
    array = np.asarray(x)
    if array.dtype.kind in "iub":
        width, texts = 0, [str(value).upper() for value in array.ravel().tolist()]
    else:
        values = _floats(array)
        width, spec = _notation([v for v in values if math.isfinite(v)], digits, nsmall, scientific)
        # Adding zero drops the sign of -0.0.
        texts = [format(v + 0.0, spec) if math.isfinite(v) else _special(v, na) for v in values]
    width = max([width, *map(len, texts)])
    return [text.rjust(width) for text in texts]


def format_number(x: float, digits: int = 7, nsmall: int = 0) -> str:
    """One number as R's format and cat write it. A Python int is R's integer.

    >>> format_number(100000.0), format_number(100000), format_number(2 / 3, 3)
    ('1e+05', '100000', '0.667')
    """
    return format_numbers([x], digits, nsmall)[0].lstrip()


def as_character(x: float) -> str:
    """One number as R's as.character and paste write it, to 15 significant digits."""
    return format_number(x, 15)


def format_c(x: float, digits: int, width: int | None = None, format: str = "g") -> str:
    """R's formatC of one number, in the format "g", "f" or "e". A negative width aligns it left.

    >>> format_c(0.000012345, 4), format_c(3.14159, 2, 6, "f")
    ('1.234e-05', '  3.14')
    """
    text = f"{x:.{digits}{format}}" if math.isfinite(x) else _special(x, "NA")
    # Given no width, R leaves room for the digits and a point.
    if width is None:
        width = digits + 1
    return text.rjust(width) if width > 0 else text.ljust(-width)


def format_pvals(p: ArrayLike, digits: int = 5, eps: float = EPSILON, na: str = "NA") -> list[str]:
    """R's format.pval: small and large p-values each share a format, and those below `eps` are a bound.

    >>> format_pvals([0.1, 0.0001, 1e-27], 3)
    ['1e-01', '1e-04', '<2e-16']
    """
    values = np.asarray(p, dtype=float).ravel()
    texts = np.full(len(values), na, dtype=object)
    shown = values >= eps
    with np.errstate(all="ignore"):
        large = np.floor(np.log10(values)) >= (-4 if digits > 1 else -3)
    for group in (shown & large, shown & ~large):
        texts[group] = format_numbers(values[group], digits)
    texts[values < eps] = _bound(eps, max(1, digits - 2), max(map(len, texts[shown]), default=0))
    return list(texts)


def _bound(eps: float, digits: int, room: int) -> str:
    """The text "< eps", shortened towards the width of the other p-values if there are any."""
    if room and digits + 6 > room:
        digits = max(1, room - 7)
    return ("<" if digits == 1 and room <= 6 else "< ") + format_number(eps, digits)


def format_pval(p: float, digits: int = 5, eps: float = EPSILON) -> str:
    """R's format.pval of one p-value."""
    return format_pvals([p], digits, eps)[0]
