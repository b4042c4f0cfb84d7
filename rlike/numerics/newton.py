"""Newton's method for a log-likelihood with an exact Hessian, which also finds estimates that are infinite.

Every step and test is made in the metric of the information at the start, so no parameter's unit matters.
Near a finite maximum the gain that a step promises falls quadratically. Where the likelihood rises for ever
it falls only by a steady factor, while the information along the step vanishes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rlike.arrays import Bools, Floats
from rlike.errors import InputError, listing

_MOST_STEPS, _MOST_HALVINGS = 200, 60
# Shares of the log-likelihood: a promised gain that ends the search, and one that rounding could hide.
_CONVERGED, _NEGLIGIBLE = 1e-16, 1e-11
# Shares of the information at the start: what is left where an estimate runs off, and rounding error.
_VANISHED, _ROUNDING = 1e-6, 1e-15
_STEADY_FALL, _NO_FALL = 0.01, 0.9
# Under a heavy tail the information is lost in rounding while small gains remain, and the steps only crawl.
_LOST, _CRAWL, _MOST_CRAWLS = 1e-12, 1e-4, 15
# A step that leaves less than this of the information in some direction has jumped onto a plateau.
_OVERSHOT = 1e-3
# A runaway's variance has grown by at least this share of the most that any has.
_RUNAWAY_SHARE = 1e-5


class Likelihood(NamedTuple):
    """A log-likelihood at one point, with its gradient and its information, which is minus the Hessian."""

    value: float
    gradient: Floats
    information: Floats


@dataclass(frozen=True)
class Maximum:
    """Where the search ended."""

    values: Floats
    likelihood: Likelihood
    root: Floats
    """The inverse of the information is root @ root.T."""
    iterations: int
    converged: bool
    """Whether the likelihood stopped rising. It does so too where some estimates are infinite."""
    runaway: Floats
    """Columns that span the directions in which the likelihood has no maximum. There are usually none."""
    start_root: Floats
    """As `root`, at the start."""

    def infinite(self, combinations: Floats | None = None) -> Bools:
        """Which parameters run to infinity, or which of these rows of linear combinations of them do.

        A model that is fitted on centred or rotated columns passes the map back to its own coefficients.
        """
        rows = np.eye(len(self.values)) if combinations is None else combinations
        variances = np.square(rows @ self.start_root).sum(axis=1)
        shares = np.square(rows @ self.runaway).sum(axis=1) / np.where(variances > 0, variances, 1)
        return np.asarray(shares > _RUNAWAY_SHARE * shares.max(initial=0))


def infinite_estimates(names: Sequence[str]) -> str:
    """The sentences that name the estimates that have no finite value."""
    subject = "estimate of {} is" if len(names) == 1 else "estimates of {} are"
    return (
        f"The {subject.format(listing(names))} infinite, so the printed values and standard errors mean "
        "nothing there. Remove the term, or merge its levels."
    )


def maximize(
    evaluate: Callable[[Floats], Likelihood], start: Floats, most_steps: int = _MOST_STEPS
) -> Maximum:
    """Climbs from `start`, halving any step that does not help. The likelihood need not be concave.

    `evaluate` may return NaN or -inf outside the parameters' range, and runs with NumPy's floating-point
    warnings off. The parameters must be identified, so drop aliased columns first, and centre the rest to
    keep rounding out of the information. No estimate may have run off already at `start`.
    """
    with np.errstate(all="ignore"):
        values = np.array(start, dtype=float)
        here = evaluate(values)
        if not _is_finite(here):
            raise InputError("The likelihood is not finite at the starting values.")
        metric = _start_root(here.information)
        previous, iterations, crawls = np.inf, 0, 0
        while True:
            curvatures, axes = np.linalg.eigh(metric.T @ here.information @ metric)
            # Where the likelihood curves upward, the size of the curvature still gives a step uphill.
            curvatures = np.maximum(np.abs(curvatures), _ROUNDING * np.abs(curvatures).max(initial=1))
            axes = metric @ axes
            slopes = here.gradient @ axes
            moves = slopes / curvatures
            gain, size = float(slopes @ moves), abs(here.value) + 1
            is_flat = gain <= _NEGLIGIBLE * size
            is_steady, length = gain > _STEADY_FALL * previous, moves @ moves
            crawls = crawls + 1 if is_steady and gain < min(_CRAWL * size, _LOST * length) else 0
            runs_off = (is_flat and is_steady and gain < _VANISHED * length) or crawls >= _MOST_CRAWLS
            converged = runs_off or gain <= _CONVERGED * size or (is_flat and gain > _NO_FALL * previous)
            if converged or iterations >= most_steps:
                break
            informed = (axes / np.sqrt(curvatures))[:, curvatures > _VANISHED]
            found = _search(evaluate, values, here, axes @ moves, informed)
            if found is None:
                converged = is_flat
                break
            (values, here), previous, iterations = found, gain, iterations + 1
    if converged and not runs_off and gain <= _CONVERGED * size:
        values = values + axes @ moves
    runaway = axes[:, (curvatures < _VANISHED) & runs_off]
    return Maximum(values, here, axes / np.sqrt(curvatures), iterations, bool(converged), runaway, metric)


def _is_finite(point: Likelihood) -> bool:
    return all(np.isfinite(part).all() for part in point)


def _start_root(information: Floats) -> Floats:
    sizes = np.sqrt(np.abs(information.diagonal()))
    sizes = np.where(sizes > 0, sizes, 1.0)
    curvatures, axes = np.linalg.eigh(information / sizes / sizes[:, None])
    return np.asarray(axes / sizes[:, None] / np.sqrt(np.maximum(np.abs(curvatures), _ROUNDING)))


def _search(
    evaluate: Callable[[Floats], Likelihood], values: Floats, here: Likelihood, step: Floats, informed: Floats
) -> tuple[Floats, Likelihood] | None:
    """The first of the step and its halves that loses neither likelihood nor nearly all its information.

    The columns of `informed` are directions in which the information is now the identity.
    """
    lowest = here.value - _NEGLIGIBLE * (abs(here.value) + 1)
    for _ in range(_MOST_HALVINGS):
        there = evaluate(values + step)
        if _is_finite(there) and there.value >= lowest:
            kept = np.linalg.eigvalsh(informed.T @ there.information @ informed)
            if (np.abs(kept) >= _OVERSHOT).all():
                return values + step, there
        step = step / 2
    return None
