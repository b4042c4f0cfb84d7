"""The settings of an elastic-net path, and its solutions."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from math import hypot
from typing import NamedTuple

import numpy as np

from rlike.arrays import Bools, Floats, Ints
from rlike.errors import InputError

# A path starts at this penalty rather than at infinity, so ridge's first slopes are tiny, not zero.
HUGE_LAMBDA = 9.9e35
# No finite penalty zeroes a ridge fit, so its sequence starts where that of this alpha would.
_LEAST_ALPHA = 1e-3
_LARGEST_SIZE = 1e100


class Penalty(NamedTuple):
    """Σ factor (alpha |β| + (1 - alpha) β² / 2), with lower ≤ β ≤ upper."""

    factor: Floats
    lower: Floats
    upper: Floats
    alpha: float

    def of(self, columns: Ints | slice) -> "Penalty":
        return Penalty(self.factor[columns], self.lower[columns], self.upper[columns], self.alpha)

    def rescaled(self, units: Floats) -> "Penalty":
        """The same limits for the coefficients β × units."""
        return Penalty(self.factor, self.lower * units, self.upper * units, self.alpha)


class Stopping(NamedTuple):
    """When a path ends early: glmnet.control's parameters, and how the gain in deviance is measured.

    The gain is taken over `lag` steps, and as a share of the deviance explained if `relative`.
    """

    dfmax: int
    pmax: int
    mnlam: int = 5
    fdev: float = 1e-5
    devmax: float = 0.999
    lag: int = 1
    relative: bool = True


@dataclass(frozen=True, slots=True)
class Settings:
    """The options of one path.

    `given` holds the user's own penalties, largest first. `allowed` marks the columns not excluded.
    """

    penalty: Penalty
    allowed: Bools
    stopping: Stopping
    user_lambdas: Floats | None = None
    nlambda: int = 100
    min_ratio: float = 1e-4
    standardize: bool = True
    intercept: bool = True
    thresh: float = 1e-7
    maxit: int = 100_000
    follows_r: bool = True
    """Whether covariance updates must make R's very sweeps, even where those stall."""

    def usable(self, sds: Floats) -> Ints:
        """The columns that can enter: those that are allowed and vary."""
        columns = (self.allowed & (sds > 0)).nonzero()[0]
        if not len(columns):
            raise InputError("Every predictor that is not excluded is constant, so there is nothing to fit.")
        if not self.standardize:
            check_sizes(sds[columns], columns, "with standardize=False")
        return columns

    def sequence(self, gradient: Floats, factor: Floats) -> Floats:
        """Penalties that fall evenly in log from the least that keeps every penalized slope zero."""
        entry = np.abs(gradient) / np.where(factor > 0, factor, np.inf)
        largest = float(entry.max()) / max(self.penalty.alpha, _LEAST_ALPHA)
        return largest * self.min_ratio ** (np.arange(self.nlambda) / max(self.nlambda - 1, 1))

    def is_settled_above(self, path: "Path") -> bool:
        """Whether the path's first solution is also that of every larger penalty."""
        if self.user_lambdas is None:
            return self.penalty.alpha >= _LEAST_ALPHA
        return self.penalty.alpha > 0 and not path.slopes[0].any()

    def with_lambdas(self, lambdas: Floats) -> "Settings":
        """The settings with the user's penalties, which as in R are followed to their end."""
        return replace(self, user_lambdas=lambdas, stopping=self.stopping._replace(mnlam=len(lambdas) + 1))


class StopReason(Enum):
    """Why a path has no more solutions."""

    COMPLETE = auto()
    PAST_MAXIT = auto()
    PAST_PMAX = auto()


@dataclass(frozen=True, slots=True)
class Path:
    """Solutions on the data's own scale. Only converged ones are kept; `stop_reason` says why they end.

    `intercepts` is λ by class, and `slopes` is λ by class by `columns`: all other slopes are zero.
    A family with one linear predictor has one class.
    """

    lambdas: Floats
    intercepts: Floats
    slopes: Floats
    columns: Ints
    dev_ratio: Floats
    null_deviance: float
    passes: int
    stop_reason: StopReason

    @property
    def support(self) -> Bools:
        """Which of `columns` are in the model at each λ."""
        return np.asarray(self.slopes.any(axis=1))

    def at(self, lambdas: Floats) -> tuple[Floats, Floats]:
        """Intercepts and slopes, interpolated linearly in λ and held constant beyond the path's ends."""
        position = np.interp(-lambdas, -self.lambdas, np.arange(float(len(self.lambdas))))
        left = position.astype(np.intp)
        share = (position - left)[:, None]
        return _between(self.intercepts, left, share), _between(self.slopes, left, share[:, None])

    def joined(self, other: "Path", steps: Bools) -> "Path":
        """The path with the solutions of `other` at these steps inserted in order."""
        columns = np.union1d(self.columns, other.columns)
        lambdas = np.append(self.lambdas, other.lambdas[steps])
        slopes = np.zeros((len(lambdas), self.slopes.shape[1], len(columns)))
        slopes[: len(self.lambdas), :, np.searchsorted(columns, self.columns)] = self.slopes
        slopes[len(self.lambdas) :, :, np.searchsorted(columns, other.columns)] = other.slopes[steps]
        order = np.argsort(-lambdas, kind="stable")
        return replace(
            self,
            lambdas=lambdas[order],
            intercepts=np.concatenate([self.intercepts, other.intercepts[steps]])[order],
            slopes=slopes[order],
            columns=columns,
            dev_ratio=np.append(self.dev_ratio, other.dev_ratio[steps])[order],
        )


def _between(values: Floats, left: Ints, share: Floats) -> Floats:
    start = values.take(left, axis=0)
    blend = values.take(left + 1, axis=0, mode="clip")
    blend -= start
    blend *= share
    blend += start
    return blend


def check_sizes(sizes: Floats, columns: Ints, where: str) -> None:
    """Refuses columns whose products would overflow or vanish."""
    if (extreme := ~((sizes > 1 / _LARGEST_SIZE) & (sizes < _LARGEST_SIZE))).any():
        raise InputError(
            f"The values in column {columns[extreme.argmax()] + 1} of [x, y] are too large or too small "
            f"for floating point {where}. Rescale them."
        )


def response_scale(mean: float, spread: float, intercept: bool) -> float:
    """The root mean square about the null model, by which glmnet divides a Gaussian response."""
    scale = spread if intercept else hypot(mean, spread)
    if not scale:
        raise InputError("The response y is constant, so there is nothing to fit.")
    return scale
