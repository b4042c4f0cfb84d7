"""The null distribution of the Durbin-Watson statistic e'Ae / e'e, where e'Ae sums squared differences.

`basis` is an orthonormal basis of the model's columns. Both functions give P(DW <= d) and P(DW >= d).
"""

import numpy as np
from scipy import special

from rlike.arrays import Floats

_MOST_DENSE_ROWS = 200
_BLOCK_ROWS = 4096
_STEP = 0.125


def normal_tails(d: float, basis: Floats) -> tuple[float, float]:
    """From the exact mean and variance: Durbin and Watson (1971), Biometrika 58, 1-19."""
    n, rank = basis.shape
    inner, bent = (
        np.zeros((rank, rank)),
        float(np.sum((basis[1] - basis[0]) ** 2 + (basis[-1] - basis[-2]) ** 2)),
    )
    for start in range(0, n - 1, _BLOCK_ROWS):
        steps = np.diff(basis[start : start + _BLOCK_ROWS + 2], axis=0)
        inner += steps[:_BLOCK_ROWS].T @ steps[:_BLOCK_ROWS]
        bent += np.square(np.diff(steps, axis=0)).sum()
    trace = 2 * (n - 1) - np.trace(inner)
    trace_of_square = 2 * (3 * n - 4) - 2 * bent + np.vdot(inner, inner)
    mean = trace / (n - rank)
    z = (d - mean) / np.sqrt(2 * (trace_of_square - trace * mean) / ((n - rank) * (n - rank + 2)))
    return float(special.ndtr(z)), float(special.ndtr(-z))


def exact_tails(d: float, basis: Floats) -> tuple[float, float]:
    """DW <= d when a quadratic form in normal variables is negative. The cosine transform diagonalizes A."""
    from scipy import fft

    n, rank = basis.shape
    weights = 2 - 2 * np.cos(np.pi * np.arange(n) / n) - d
    removed = np.asarray(fft.dct(basis, axis=0, norm="ortho"), dtype=float)
    if n <= _MOST_DENSE_ROWS:
        rest = np.linalg.qr(removed, mode="complete")[0][:, rank:]
        weights, removed = np.linalg.eigvalsh(rest.T * weights @ rest), np.empty((n - rank, 0))
    if weights.sum() > weights @ (removed**2).sum(axis=1):
        lower = _chance_negative(weights, removed)
        return lower, 1 - lower
    upper = _chance_negative(-weights, removed)
    return 1 - upper, upper


def _chance_negative(weights: Floats, removed: Floats) -> float:
    """P(sum of weights * z^2 < 0) for standard normal z orthogonal to the columns of `removed`.

    Inverts the moment generating function along a line through its saddle point, which keeps the
    relative accuracy of a small tail.
    """
    if weights.min() >= 0:
        return 0.0

    def log_integrand(t: complex) -> complex:
        diagonal = 1 - 2 * t * weights
        inverse = 1 / diagonal
        projected = removed.T * inverse.real @ removed + 1j * (removed.T * inverse.imag @ removed)
        # Every factor has a positive real part, so principal logarithms follow the phase.
        log_determinant = np.log(diagonal).sum() + np.log(np.linalg.eigvals(projected)).sum()
        return complex(-log_determinant / 2 - np.log(-t))

    from scipy import optimize

    pole = 0.5 / weights.min()
    share = optimize.minimize_scalar(lambda s: log_integrand(s * pole).real, bounds=(0, 0.999)).x
    saddle = float(share * pole)
    peak = log_integrand(saddle).real
    width = 1 / np.sqrt(2 * ((weights / (1 - 2 * saddle * weights)) ** 2).sum() + saddle**-2)
    total = 0.5
    for u in np.arange(_STEP, 60, _STEP):
        term = np.exp(log_integrand(saddle + 1j * width * np.sinh(u)) - peak) * np.cosh(u)
        total += term.real
        if abs(term) < 1e-15:
            break
    return float(np.exp(peak) * total * width * _STEP / np.pi)
