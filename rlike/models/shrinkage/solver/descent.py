"""A local minimum of the bridge objective: sweeps find the slopes in use, and Newton steps their values."""

from dataclasses import dataclass

import numpy as np

from rlike.arrays import Floats
from rlike.errors import InputError
from rlike.models.shrinkage.solver.thresholds import sweep

_TOLERANCE = 1e-11
_MOST_ROUNDS = 2_000
_SWEEPS_PER_ROUND = 3
_MOST_HALVINGS = 30
# Keeps Newton's equations solvable where columns are dependent and the penalty is flat.
_LEAST_CURVATURE = 1e-13
_ROUNDING = 8 * float(np.finfo(float).eps)


@dataclass(frozen=True)
class Objective:
    """|y - X b|² + weight Σ|b|^q, where y and the rows of `columns` = X' have length one."""

    columns: Floats
    y: Floats
    weight: float
    q: float

    def __call__(self, slopes: Floats) -> float:
        residual = self.y - slopes @ self.columns
        return float(residual @ residual + self.weight * (np.abs(slopes) ** self.q).sum())

    def swept(self, start: Floats, tolerance: float, most: int) -> tuple[Floats, float]:
        """The slopes after some sweeps, and the largest move in the last."""
        slopes, residual = start.copy(), self.y - start @ self.columns
        return slopes, sweep(self.columns, residual, slopes, self.weight, self.q, tolerance, most)

    def minimum(self, start: Floats) -> Floats:
        """The local minimum that descent from `start` reaches. It is the only one if q > 1."""
        slopes, was_stationary = start, False
        for _ in range(_MOST_ROUNDS):
            slopes, move = self.swept(slopes, 0.0, _SWEEPS_PER_ROUND)
            # Along a narrow valley sweeps are still long before the minimum, so Newton's step must agree.
            is_stationary = move <= _TOLERANCE * np.abs(slopes).max() + _ROUNDING
            before, slopes = self(slopes), self._after_newton_step(slopes)
            is_stationary &= self(slopes) >= before * (1 - _ROUNDING)
            if is_stationary and was_stationary:
                return slopes
            was_stationary = is_stationary
        raise InputError(f"The bridge fit with q = {self.q:g} did not converge. Use a larger 'lambda_'.")

    def _after_newton_step(self, slopes: Floats) -> Floats:
        used = np.flatnonzero(np.abs(slopes) > _ROUNDING * np.abs(slopes).max())
        values, columns, q = slopes[used], self.columns[used], self.q
        penalty_gradient = self.weight * q / 2 * np.abs(values) ** (q - 1)
        negative_gradient = columns @ (self.y - slopes @ self.columns) - np.sign(values) * penalty_gradient
        change = _newton_step(columns, (q - 1) * penalty_gradient / np.abs(values), negative_gradient)
        trial, allowed = slopes.copy(), self(slopes) * (1 + _ROUNDING)
        # Below q = 2 the curvature is infinite at zero, so a slope stops there, for a sweep to take on.
        stops = np.where((values * change < 0) & (q < 2), -values / change, np.inf)
        first_stop = stops.min(initial=1.0)
        halves = 0.5 ** np.arange(_MOST_HALVINGS)
        for share in (*halves[halves > first_stop], *(first_stop * halves)):
            trial[used] = np.where(stops <= share, 0.0, values + share * change)
            if self(trial) <= allowed:
                return trial
        return slopes


def _newton_step(columns: Floats, curvature: Floats, negative_gradient: Floats) -> Floats:
    """Solves (X'X + diag(curvature)) step = -gradient, leaving out negative curvature if it must."""
    floored = np.maximum(curvature, _LEAST_CURVATURE)
    count, rows = columns.shape
    if count > rows:
        # Woodbury's identity, through the singular values so that tiny curvatures do not cancel.
        spread = floored**-0.5
        u, d, _ = np.linalg.svd(columns * spread[:, None], full_matrices=False)
        scaled = negative_gradient * spread
        along = scaled @ u
        across = scaled - u @ along
        return np.asarray(spread * (u @ (along / (1 + d * d) - across @ u) + across))
    products = columns @ columns.T
    hessian = products + np.diag(curvature)
    if not (curvature < 0).any() or np.linalg.eigvalsh(hessian)[0] <= _LEAST_CURVATURE:
        hessian = products + np.diag(floored)
    return np.asarray(np.linalg.solve(hessian, negative_gradient), dtype=np.float64)
