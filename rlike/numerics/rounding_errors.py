"""What rounding to binary took from typed decimals and from powers of a column.

An ill-conditioned fit magnifies these errors more than any made in solving it: a polynomial of degree ten
can lose six digits to the rounding of its powers alone. Putting them back moves no entry by more than a
few units in its last place.
"""

import numpy as np

from rlike.arrays import Bools, Floats

_TYPED_DIGITS = 13
# The largest power of ten that a float holds exactly.
_EXACT_POWERS = 22
_FEW_ULPS = 8 * float(np.finfo(float).eps)
_SPLITTER = 2.0**27 + 1


def rounding_errors(columns: Floats) -> Floats:
    """The amounts to add to `columns` to get the numbers that they stand for."""
    with np.errstate(all="ignore"):
        errors = _of_decimals(columns)
        probe = columns[np.count_nonzero(columns != np.rint(columns), axis=1).argmax()]
        for at in range(1, columns.shape[1]):
            previous = at - 1
            for base in np.flatnonzero(_agree(probe[:at] * probe[previous], probe[at]))[:1]:
                product, error = _exact_product(columns[:, previous], columns[:, base])
                error += errors[:, previous] * columns[:, base] + errors[:, base] * columns[:, previous]
                if _agree(product + error, columns[:, at]).all():
                    errors[:, at] = (product - columns[:, at]) + error
    return np.nan_to_num(errors, nan=0.0, posinf=0.0, neginf=0.0)


def _of_decimals(columns: Floats) -> Floats:
    places = np.floor(_TYPED_DIGITS - np.log10(np.abs(columns).max(axis=0)))
    scale = 10.0 ** places.clip(0, _EXACT_POWERS)
    scaled, error = _exact_product(columns, scale)
    whole = np.rint(scaled)
    return np.where(whole / scale == columns, ((whole - scaled) - error) / scale, 0.0)


def _agree(one: Floats, two: Floats) -> Bools:
    return np.abs(one - two) <= _FEW_ULPS * np.abs(two)


def _exact_product(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The rounded product and its error (Dekker 1971)."""
    product = a * b
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    return product, ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low


def _halves(values: Floats) -> tuple[Floats, Floats]:
    spread = _SPLITTER * values
    high = spread - (spread - values)
    return high, values - high
