"""The RSS of every subset, for drawing them all. This module does not load numba."""

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.numerics.least_squares import DEFAULT_TOLERANCE


def every_rss(matrix: Floats, units: Floats) -> tuple[Ints, Floats]:
    """The size and RSS of each independent subset of the columns before the last, the empty one included.

    Each column doubles a stack of matrices: one copy skips it, and the other projects it out.
    """
    stack, sizes = (
        (matrix / np.append(np.where(units > 0, units, 1.0), 1.0))[None],
        np.zeros(1, dtype=np.intp),
    )
    while stack.shape[2] > 1:
        lengths = np.linalg.norm(stack[:, :, 0], axis=1)
        usable = lengths > DEFAULT_TOLERANCE
        direction, rest = stack[usable, :, :1] / lengths[usable, None, None], stack[usable, :, 1:]
        rest -= direction * np.einsum("sij,sik->sjk", direction, rest)
        stack, sizes = np.concatenate([stack[:, :, 1:], rest]), np.concatenate([sizes, sizes[usable] + 1])
    return sizes, np.einsum("si,si->s", stack[:, :, 0], stack[:, :, 0])
