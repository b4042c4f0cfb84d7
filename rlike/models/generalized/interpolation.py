"""The interpolating cubic spline of Forsythe, Malcolm and Moler (1977), which is R's default."""

import numpy as np

from rlike.arrays import Floats


def cubic_spline(x: Floats, y: Floats, at: Floats) -> Floats:
    """For a few increasing `x`. At each end the third derivative is that of the cubic through four points."""
    count, gaps = len(x), np.diff(x)
    first = np.diff(y) / gaps
    second = np.diff(first) / (x[2:] - x[:-2])
    third = np.diff(second) / (x[3:] - x[:-3]) if count > 3 else np.zeros(1)
    # The unknowns are the second derivatives, over six.
    system, inner = np.zeros((count, count)), np.arange(1, count - 1)
    system[inner, inner - 1], system[inner, inner + 1] = gaps[:-1], gaps[1:]
    system[inner, inner] = 2 * (gaps[:-1] + gaps[1:])
    system[0, :2], system[-1, -2:] = (-gaps[0], gaps[0]), (-gaps[-1], gaps[-1])
    targets = np.concatenate([[third[0] * gaps[0] ** 2], np.diff(first), [third[-1] * gaps[-1] ** 2]])
    bends = np.linalg.solve(system, targets)
    piece = np.clip(np.searchsorted(x, at) - 1, 0, count - 2)
    right = (at - x[piece]) / gaps[piece]
    left = 1 - right
    curve = (left**3 - left) * bends[piece] + (right**3 - right) * bends[piece + 1]
    return np.asarray(left * y[piece] + right * y[piece + 1] + gaps[piece] ** 2 * curve)
