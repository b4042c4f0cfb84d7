"""The exact regression quantile of rows held in memory, which is a vertex of a linear programme.

The interior point method of Portnoy and Koenker (1997), Statistical Science 12, 279-300, comes near. Simplex
steps, as in Koenker (2005), Quantile Regression, section 6.2, then reach the vertex.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lu

from rlike.arrays import Floats, Ints
from rlike.errors import InputError

# Ties could make the simplex steps cycle, so they are broken by this share of a typical residual.
_JITTER = 1e-9
_SLACK = 1e-9
_SMALLEST_PIVOT = 1e-9
_GAP, _MOST_NEWTON_STEPS, _TO_BOUNDARY = 1e-6, 60, 0.9995
# Below this many cells a start from least squares is quicker.
_INTERIOR_FROM = 3_000


class Vertex(NamedTuple):
    """`basis` are the rows fitted exactly. `scores` are the dual solution less 1 - tau, so X'scores = 0."""

    coefficients: Floats
    basis: Ints
    scores: Floats
    residuals: Floats
    """With ties broken."""
    is_unique: bool


def typical_size(values: Floats) -> float:
    sizes = np.abs(values[:: len(values) // 1000 + 1])
    return float(np.partition(sizes, len(sizes) // 2)[len(sizes) // 2] or np.abs(values).mean())


def solve(x: Floats, y: Floats, tau: float, near: Floats | None = None, basis: Ints | None = None) -> Vertex:
    """Minimizes the check loss. `x` is well scaled. It raises LinAlgError if its columns are dependent."""
    if near is None:
        near = np.asarray(np.linalg.solve(x.T @ x, y @ x), np.float64)
        if x.size > _INTERIOR_FROM:
            near = near + _interior_point(x, y - x @ near, tau)
    rest = y - x @ near
    scale = max(typical_size(rest), 1e-4 * typical_size(y)) or 1.0
    jitter = np.sin(np.arange(1.0, len(y) + 1) ** 2) * (_JITTER * scale)
    basis = _nearest_rows(x, rest / scale) if basis is None else basis.copy()
    scores, residuals, margin = _descend(x, rest + jitter, tau, basis)
    return Vertex(
        np.asarray(np.linalg.solve(x[basis], y[basis]), np.float64), basis, scores, residuals, margin > _SLACK
    )


def _nearest_rows(x: Floats, residuals: Floats) -> Ints:
    """Independent rows with small residuals: those that Gaussian elimination takes as pivots."""
    places = lu(x / (np.abs(residuals) + 1e-6)[:, None], p_indices=True, check_finite=False)[0]
    basis = np.flatnonzero(places < x.shape[1])
    rows = x[basis] / np.maximum(np.linalg.norm(x[basis], axis=1), 1e-300)[:, None]
    if len(basis) < x.shape[1] or np.linalg.cond(rows) > 1e12:
        raise np.linalg.LinAlgError
    return basis


def _descend(x: Floats, y: Floats, tau: float, basis: Ints) -> tuple[Floats, Floats, float]:
    """Makes `basis` optimal, and gives the scores, the residuals and the scores' distance from a bound."""
    for _ in range(1000 + 200 * len(basis)):
        inverse = np.linalg.inv(x[basis])
        residuals = y - x @ (inverse @ y[basis])
        scores = np.asarray(tau - (residuals < 0), np.float64)
        scores[basis] = residuals[basis] = 0.0
        own = -(scores @ x) @ inverse
        excess = np.maximum(own - tau, tau - 1 - own)
        if excess.max() <= _SLACK:
            scores[basis] = own
            return scores, residuals, -excess.max()
        leaving = int((excess / np.linalg.norm(inverse, axis=0)).argmax())
        rates = x @ (inverse[:, leaving] if own[leaving] < tau else -inverse[:, leaving])
        basis[leaving] = _entering(residuals, rates, excess[leaving])
    raise InputError("The simplex steps did not reach the optimum. Some columns may be nearly dependent.")


def _entering(residuals: Floats, rates: Floats, slope: float) -> int:
    """The row at which the loss stops falling along an edge. Each row crossed takes its rate off `slope`."""
    ahead = np.flatnonzero((residuals * rates > 0) & (np.abs(rates) > _SMALLEST_PIVOT))
    steps = residuals[ahead] / rates[ahead]
    for count in (64, len(ahead)):
        first = np.argpartition(steps, count)[:count] if count < len(ahead) else np.arange(len(ahead))
        rows = ahead[first[steps[first].argsort()]]
        reached = int(np.abs(rates[rows]).cumsum().searchsorted(slope - _SLACK))
        if reached < len(rows):
            break
    return int(rows[min(reached, len(rows) - 1)])


def _interior_point(x: Floats, y: Floats, tau: float) -> Floats:
    """Mehrotra's predictor and corrector on the dual: maximize y'a with X'a = (1 - tau) X'1 and 0 < a < 1."""
    scale = typical_size(y) or 1.0
    y, coefficients = y / scale, np.zeros(x.shape[1])
    # The first row is a with the residuals' negative parts, and the second 1 - a with their positive parts.
    shares, sides = np.array([[1 - tau], [tau]]).repeat(len(y), axis=1), np.array([[1.0], [-1.0]])
    parts = np.maximum(-sides * y, 0) + 0.5
    for _ in range(_MOST_NEWTON_STEPS):
        gap = float(np.vdot(shares, parts))
        if gap < _GAP * len(y) * min(tau, 1 - tau):
            break
        ratios = parts / shares
        weights = 1 / (ratios[0] + ratios[1])
        weighted = x.T * weights
        try:
            inverse = np.linalg.inv(weighted @ x)
        except np.linalg.LinAlgError:
            break
        targets = -parts
        for is_corrector in (False, True):
            pull = targets[0] - targets[1]
            step = inverse @ (weighted @ pull)
            moves = sides * (weights * (pull - x @ step))
            changes = targets - ratios * moves
            primal, dual = (
                _TO_BOUNDARY / max(-float(one.min()), _TO_BOUNDARY)
                for one in (moves / shares, changes / parts)
            )
            if not is_corrector:
                reached = float(np.vdot(shares + primal * moves, parts + dual * changes))
                targets = ((reached / gap) ** 3 * gap / shares.size - moves * changes) / shares - parts
        shares += primal * moves
        parts += dual * changes
        coefficients += dual * step
    return np.asarray(coefficients * scale)
