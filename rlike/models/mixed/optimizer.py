"""Newton's method over covariance matrices, which may be singular.

The parameters are the lower triangles of some covariances, and then any number of free ones. Each step is
taken in the eigenvectors of the covariances, where the only bounds are that the eigenvalues stay at zero or
above. So a fit on the boundary is reached exactly, and left again if the gradient points inward.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np
from scipy.linalg import lapack

from rlike.arrays import Floats
from rlike.models.mixed.structure import identity, lower_triangle, spectrum, symmetric, units
from rlike.progress import progress

# The fall in -2 log-likelihood that is still expected at convergence, and at a stop forced by rounding.
TOLERANCE, _ROUNDED_TOLERANCE = 1e-13, 1e-6
_MOST_STEPS, _MOST_HALVINGS = 200, 30
_LEAST_CURVATURE = 1e-10
_ROUNDING = 1e-13
# An approximate curvature is kept while each step cuts the expected fall to this share.
_FAST_RATE = 0.02


class Point(Protocol):
    """A criterion, such as -2 log-likelihood, at some parameters."""

    @property
    def parameters(self) -> Floats: ...

    @property
    def value(self) -> float: ...

    @property
    def gradient(self) -> Floats: ...

    def curvature(self, exact: bool) -> Floats:
        """The Hessian, or unless `exact` any cheaper stand-in for it. It need not be positive definite."""


P = TypeVar("P", bound=Point)


@dataclass(frozen=True)
class Minimum(Generic[P]):
    point: P
    converged: bool
    steps: int


def minimize(
    evaluate: Callable[[Floats], P | None], point: P, widths: Sequence[int], tolerance: float = TOLERANCE
) -> Minimum[P]:
    """Descends from `point`. `widths` are the sizes of the covariances.

    `evaluate` is given only positive semidefinite covariances, and returns None where it has no value.
    """
    exact, before = False, math.inf
    with progress("Fitting") as advance:
        for count in range(_MOST_STEPS):
            step = _inner_step(point, widths, exact) or _bounded_step(point, widths, exact)
            if step.fall <= tolerance and not step.reaches_boundary:
                return Minimum(point, True, count)
            found = _searched(evaluate, point, step)
            is_stalled = found is None or (step.fall < _ROUNDED_TOLERANCE and step.fall > before / 2)
            if is_stalled and exact and (found is None or not step.reaches_boundary):
                return Minimum(point, step.fall < _ROUNDED_TOLERANCE, count)
            was_exact = exact
            exact = exact or found is None or _FAST_RATE * before < step.fall < 1
            point, before = found or point, step.fall if exact == was_exact else math.inf
            advance(1)
    return Minimum(point, False, _MOST_STEPS)


def differenced_curvature(
    gradient: Callable[[Floats], Floats], point: Point, widths: Sequence[int], free_step: float = 1e-4
) -> Floats:
    """The derivative of a `gradient` at a point, to about seven digits, by one-sided differences.

    They are taken in directions that keep the covariances positive semidefinite.
    """
    here = point.parameters
    moves, start = free_step * np.eye(len(here)), 0
    for width in widths:
        rows, columns = lower_triangle(width)
        span = slice(start, start := start + len(rows))
        values, vectors = spectrum(symmetric(here[span], width))
        axes = vectors * np.sqrt(values + 1e-2)
        sums = (axes[:, rows] + axes[:, columns]) / 2
        moves[span, span] = 1e-4 * (sums[rows] * sums[columns]).T
    base = gradient(here)
    changes = [2 * gradient(here + move) - gradient(here + 2 * move) / 2 - 1.5 * base for move in moves]
    found = np.linalg.solve(moves, np.array(changes))
    return np.asarray((found + found.T) / 2)


@dataclass(frozen=True)
class _Step:
    """`along` gives the parameters at a share of the step, and `fall` is the gradient's promise for it."""

    along: Callable[[float], Floats]
    fall: float
    reaches_boundary: bool = False


def _searched(evaluate: Callable[[Floats], P | None], point: P, step: _Step) -> P | None:
    noise = _ROUNDING * (abs(point.value) + 100)
    for halvings in range(_MOST_HALVINGS):
        share = 0.5**halvings
        found = evaluate(step.along(share))
        if found is not None and found.value <= point.value - 1e-4 * share * step.fall + noise:
            return found
        if share * step.fall < noise:
            break
    return None


def _inner_step(point: Point, widths: Sequence[int], exact: bool) -> _Step | None:
    """The plain Newton step, if it goes downhill to covariances of full rank."""
    _, move, failed = lapack.dposv(point.curvature(exact), point.gradient)
    if failed or not _is_inside(point.parameters - move, widths):
        return None
    return _Step(lambda share: point.parameters - share * move, float(move @ point.gradient))


def is_singular(parameters: Floats, widths: Sequence[int]) -> bool:
    """Whether a covariance is singular, or is so but for rounding."""
    return not _is_inside(parameters * (1 - 1e-9 * identity(tuple(widths))), widths)


def _is_inside(parameters: Floats, widths: Sequence[int]) -> bool:
    start = 0
    for width in widths:
        span = slice(start, start := start + width * (width + 1) // 2)
        if lapack.dpptrf(width, parameters[span], 1)[1]:
            return False
    return True


class Chart:
    """Coordinates around a point: each covariance is LDL' in its present eigenvectors, where L is I.

    A coordinate is an entry of D, which cannot move below `least`, or an entry of L times its column's D.
    `is_inside` marks those that keep the ranks, and `can_move` also those that raise them.
    """

    def __init__(self, point: Point, widths: Sequence[int]) -> None:
        size, start = len(point.parameters), 0
        self.point, self.jacobian, self.least = point, np.eye(size), np.full(size, -np.inf)
        self.is_inside, self._bending, self._frames = np.ones(size, bool), np.zeros(size), []
        for width in widths:
            rows, columns = lower_triangle(width)
            span, is_diagonal = slice(start, start := start + len(rows)), rows == columns
            values, vectors = spectrum(symmetric(point.parameters[span], width))
            slopes = symmetric(point.gradient[span] / np.where(is_diagonal, 1, 2), width)
            if (null := values == 0).any():
                # The most promising way off the boundary comes first.
                edge = vectors[:, null]
                vectors[:, null] = edge @ np.linalg.eigh(edge.T @ slopes @ edge)[1]
            self.jacobian[span, span] = (vectors @ units(width) @ vectors.T)[:, rows, columns].T
            outward = np.maximum(np.einsum("ai,ab,bi->i", vectors, slopes, vectors), 0)
            self._bending[span] = 2 * outward[rows] / np.where(null, 1, values)[columns] * ~is_diagonal
            self.least[span] = np.where(is_diagonal, -values[rows], -np.inf)
            self.is_inside[span] = ~null[columns]
            self._frames.append((span, values, vectors))
        self.gradient = self.jacobian.T @ point.gradient
        self.can_move = self.is_inside | ((self.least == 0) & (self.gradient < 0))

    def curvature(self, exact: bool) -> Floats:
        return self.jacobian.T @ self.point.curvature(exact) @ self.jacobian + np.diag(self._bending)

    def moved(self, move: Floats) -> Floats:
        """The parameters at these coordinates."""
        found = self.point.parameters + move
        for span, values, vectors in self._frames:
            change = symmetric(move[span], len(values))
            axes = vectors + vectors @ (np.tril(change, -1) / np.where(values > 0, values, 1))
            covariance = axes * np.maximum(values + change.diagonal(), 0) @ axes.T
            found[span] = covariance[lower_triangle(len(values))]
        return found


def _bounded_step(point: Point, widths: Sequence[int], exact: bool) -> _Step:
    chart, move = Chart(point, widths), np.zeros(len(point.parameters))
    free, least = chart.can_move, chart.least
    if free.any():
        curvature = chart.curvature(exact)[np.ix_(free, free)]
        move[free] = _bounded_minimum(curvature, chart.gradient[free], least[free])
    reaches_boundary = bool(((move == least) & (least < 0)).any())
    return _Step(lambda share: chart.moved(share * move), float(-chart.gradient @ move), reaches_boundary)


def _bounded_minimum(curvature: Floats, gradient: Floats, least: Floats) -> Floats:
    """Minimizes the quadratic above `least`, by active sets, with the curvature made positive definite."""
    sizes = np.sqrt(np.abs(curvature.diagonal()))
    sizes[sizes == 0] = 1.0
    values, vectors = np.linalg.eigh(curvature / np.outer(sizes, sizes))
    curvature = vectors * np.maximum(np.abs(values), _LEAST_CURVATURE) @ vectors.T
    gradient, bounds = gradient / sizes, least * sizes
    move, is_held = np.zeros(len(sizes)), np.zeros(len(sizes), bool)
    for _ in range(4 * len(sizes)):
        free, change = ~is_held, np.zeros(len(sizes))
        change[free] = -np.linalg.solve(curvature[np.ix_(free, free)], (gradient + curvature @ move)[free])
        room = np.divide(bounds - move, change, out=np.full(len(sizes), np.inf), where=change < 0)
        blocked = int(room.argmin())
        move += min(room[blocked], 1.0) * change
        if room[blocked] < 1:
            is_held[blocked] = True
            continue
        pull = np.where(is_held, gradient + curvature @ move, 0.0)
        if pull.min() >= 0:
            break
        is_held[pull.argmin()] = False
    return np.where(is_held, least, move / sizes)
