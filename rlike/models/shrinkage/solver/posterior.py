"""The posterior of slopes with independent priors proportional to exp(-|β / a|^q), given the error's sd."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from rlike.arrays import Floats
from rlike.base.draws import rnorm
from rlike.models.shrinkage.solver.problem import Problem
from rlike.numerics.random.stream import STREAM, as_uniform
from rlike.numerics.triangle import column_norms, triangularize
from rlike.progress import progress

# The length of a slice's first interval, in standard deviations.
_WIDTH = 8.0
_WARMUP_ROUNDS = 3
_LEAST_UNIFORMS = 1 << 16


@dataclass(frozen=True)
class Prior:
    """The generalized Gaussian law of power `q` and standard deviation `tau`."""

    q: float
    tau: float

    @property
    def log_scale(self) -> float:
        return math.log(self.tau) + (math.lgamma(1 / self.q) - math.lgamma(3 / self.q)) / 2

    def log_penalty(self, sigma: float) -> float:
        """The log of the λ at which the bridge fit is the posterior mode."""
        return math.log(2) + 2 * math.log(sigma) - self.q * self.log_scale


def normal_posterior(x: Floats, y: Floats, prior_sds: Floats) -> tuple[Floats, Floats]:
    """The mean, and the upper triangle U with covariance UU', for errors of sd one and normal priors."""
    width = len(prior_sds)
    factor = triangularize(np.block([[x, y[:, None]], [np.diag(1 / prior_sds), np.zeros((width, 1))]]))
    root = np.asarray(solve_triangular(factor[:width, :width], np.eye(width)), dtype=np.float64)
    return root @ factor[:width, width], root


def sample_slopes(
    problem: Problem, prior: Prior, sigma: float, mode: Floats, chains: int, warmup: int, kept: int
) -> Floats:
    """Samples the posterior. The draws are indexed by chain, iteration and predictor.

    An iteration moves along each axis, which suits a prior's spike at zero, and then along the axes of a
    normal approximation, which suits correlated columns. The warm-up fits that approximation.
    """
    scale = math.exp(prior.log_scale)
    x, y, sds = problem.x * (scale / sigma), problem.y / sigma, np.full(problem.width, prior.tau / scale)
    states = _dispersed_starts(x, y, prior.q, sds, mode / scale, chains)
    lengths = [max(warmup // _WARMUP_ROUNDS, 1)] * _WARMUP_ROUNDS + [kept]
    # Along an axis the likelihood alone bounds the spread. Too wide an interval costs only its logarithm.
    norms = column_norms(x)
    axes = np.diag(1 / np.where(norms > 0, norms, 1 / sds).clip(min=1e-3 / sds))
    with progress("Sampling", chains * sum(lengths)) as advance:
        for length in lengths:
            directions = _WIDTH * np.vstack([axes, normal_posterior(x, y, sds)[1].T])
            draws = np.stack([_chain(x, y, prior.q, directions, state, length, advance) for state in states])
            states, sds = draws[:, -1], np.sqrt(np.square(draws).mean(axis=(0, 1)))
    return draws * scale


def _dispersed_starts(x: Floats, y: Floats, q: float, sds: Floats, mode: Floats, chains: int) -> Floats:
    """Starting points scattered around the posterior mode.

    If there may be several modes, half are around the posterior mean under a normal prior.
    """
    mean, root = normal_posterior(x, y, sds)
    starts = rnorm(chains * len(mode)).reshape(chains, -1) @ root.T
    starts[::2] += mode
    starts[1::2] += mean if q < 1 else mode
    return starts


def _chain(
    x: Floats,
    y: Floats,
    q: float,
    directions: Floats,
    start: Floats,
    length: int,
    advance: Callable[[float], None],
) -> Floats:
    from rlike.models.shrinkage.solver.slice_sampler import UNIFORMS_PER_MOVE, run_chain

    width, used = len(start), directions != 0
    spans = np.column_stack([used.argmax(axis=1), width - used[:, ::-1].argmax(axis=1)])
    slopes, images, draws, done = start.copy(), directions @ x.T, np.empty((length, width)), 0
    batch = _LEAST_UNIFORMS + len(directions) * UNIFORMS_PER_MOVE
    while done < length:
        with STREAM as stream:
            uniforms = as_uniform(stream.peek(batch))
            made, spent = run_chain(
                slopes, y - x @ slopes, directions, images, spans, q, uniforms, draws[done:]
            )
            stream.skip(spent)
        done += made
        advance(made)
    return draws
