"""What a few rows show about the precision in which each column was stored."""

import numpy as np

from rlike.arrays import Bools, Floats

_SHORT_DIGITS = 8
# Up to here float32 holds every whole number, so one is a count and not the result of rounding.
_LARGEST_COUNT = 2.0**24


def rounded_and_exact(rows: Floats) -> tuple[Bools, Bools]:
    """The columns that look rounded, to float32 or to eight digits, and those that cannot have been.

    The second hold whole numbers with more digits than that, as timestamps and the cubes of years do.
    """
    sizes = np.abs(rows)
    with np.errstate(all="ignore"):
        digits = sizes / 10.0 ** (np.floor(np.log10(sizes)) + 1 - _SHORT_DIGITS)
        short = (np.abs(digits - np.rint(digits)) < 1e-6) | (sizes.astype(np.float32) == sizes)
    whole = sizes == np.rint(sizes)
    all_short, counts = short.all(axis=0), (whole & (sizes <= _LARGEST_COUNT)).all(axis=0)
    return all_short & ~counts, whole.all(axis=0) & ~all_short
