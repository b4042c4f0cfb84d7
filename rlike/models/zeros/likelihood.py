"""The likelihoods of zero-inflated (Lambert 1992) and hurdle (Mullahy 1986) counts, with exact derivatives.

A row's log-probability depends on a few indices: the linear predictors of the counts and of the zeros, and
the log of each theta that is estimated.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from rlike.arrays import Bools, Floats, Ints
from rlike.design.extras import Side
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.errors import InputError
from rlike.models.negative_binomial.theta import digamma_gaps
from rlike.numerics.blocks import Rows
from rlike.numerics.latent_laws import LATENT_LAWS, LatentLaw, log_difference
from rlike.numerics.newton import Likelihood, Maximum, maximize
from rlike.regression.basis import Basis, spans_of, summed
from rlike.regression.maximized import Solved, check_parameter_count

COUNT, ZERO = 0, 1
PARTS = ("count", "zero")
# From here on Stirling's series has more digits than a difference of log-gamma functions.
_SERIES_FROM = 300.0
# The regressions that give the start stop before any estimate can run off.
_STARTING_STEPS = 4
_CLEAR_GAIN = 1e-6


class Jet(NamedTuple):
    """A value for each row, with its first and second derivatives in the indices. Rows run last."""

    value: Floats
    first: Floats
    second: Floats

    @staticmethod
    def zero(indices: int, rows: int) -> "Jet":
        return Jet(np.zeros(rows), np.zeros((indices, rows)), np.zeros((indices, indices, rows)))

    def add(self, other: "Jet", places: list[int], rows: Ints | slice = slice(None), sign: int = 1) -> None:
        """Adds, in these rows, a jet in the indices at `places`."""
        self.value[rows] += sign * other.value
        for one, at in enumerate(places):
            self.first[at][rows] += sign * other.first[one]
            for two, to in enumerate(places):
                self.second[at, to][rows] += sign * other.second[one, two]

    def complement(self) -> "Jet":
        """From the log of a probability to the log of one less it."""
        odds = 1 / np.expm1(-self.value)
        second = -odds * (self.second + (1 + odds) * self.first * self.first[:, None])
        return Jet(log_difference(0.0, self.value), -odds * self.first, second)

    def either(self, other: "Jet") -> "Jet":
        """The log of the sum of two probabilities."""
        value = np.logaddexp(self.value, other.value)
        ours, theirs, gap = np.exp(self.value - value), np.exp(other.value - value), self.first - other.first
        second = ours * self.second + theirs * other.second + ours * theirs * gap * gap[:, None]
        return Jet(value, ours * self.first + theirs * other.first, second)


def _tail(law: LatentLaw, eta: Floats, is_lower: bool) -> Jet:
    value = (law.log_lower if is_lower else law.log_upper)(eta)
    first = np.exp(law.log_density(eta) - value) * (1 if is_lower else -1)
    return Jet(value, first[None], (first * (law.slope(eta) - first))[None, None])


def _by_count(function: Callable[[Floats], Floats], y: Floats) -> Floats:
    """A costly function of the counts, from a table where they are small."""
    largest = int(y.max(initial=0))
    return function(np.arange(largest + 1.0))[..., y.astype(np.intp)] if largest < len(y) else function(y)


def _gamma_terms(theta: float, y: Floats) -> Floats:
    """The log of Gamma(theta + y) / (Gamma(theta) y! (theta + y)^y), above the `digamma_gaps`."""
    if theta < _SERIES_FROM:
        ratio = special.gammaln(theta + y) - special.gammaln(theta) - y * np.log(theta + y)
    else:
        a, b = 1 / theta, 1 / (theta + y)
        ratio = (theta - 0.5) * np.log1p(y * a) - y + (b - a) / 12 - (b**3 - a**3) / 360
    return np.array([ratio - special.gammaln(y + 1), *digamma_gaps(y, theta)])


def count_jet(y: Floats, eta: Floats, theta: float, is_estimated: bool = False) -> Jet:
    """The log of the negative binomial mass, or at an infinite theta Poisson's, in eta and log(theta)."""
    mu = np.exp(eta)
    if math.isinf(theta) and not is_estimated:
        value = y * eta - mu - _by_count(lambda k: special.gammaln(k + 1), y)
        return Jet(value, (y - mu)[None], -mu[None, None])
    terms, total = _by_count(lambda k: _gamma_terms(theta, k), y), theta + mu
    gap, share = (y - mu) / total, theta / total
    logs = np.where(gap > -0.5, np.log1p(gap), np.log((theta + y) / total))
    value = terms[0] - theta * np.log1p(mu / theta) + y * (eta + logs)
    slope, curve = theta * gap, -share * mu * (1 + gap)
    if not is_estimated:
        return Jet(value, slope[None], curve[None, None])
    score, cross = theta * (terms[1] + logs - gap), share * mu * gap
    last = score + theta * theta * (terms[2] + gap * gap / (y + theta))
    return Jet(value, np.array([slope, score]), np.array([[curve, cross], [cross, last]]))


@dataclass(frozen=True)
class Law:
    """The distribution of a two-part model. `zero_dist` is None for zero inflation."""

    dist: str
    zero_dist: str | None
    link: str

    @cached_property
    def shaped(self) -> list[int]:
        """The parts whose theta is estimated. Their indices follow those of the two parts."""
        return [part for part, name in enumerate((self.dist, self.zero_dist)) if name == "negbin"]

    def theta(self, part: int, logs: Floats) -> float:
        if part in self.shaped:
            return float(np.exp(logs[self.shaped.index(part)]))
        return 1.0 if (self.dist, self.zero_dist)[part] == "geometric" else math.inf

    def _counts(self, part: int, y: Floats, eta: Floats, logs: Floats) -> tuple[Jet, list[int]]:
        places = [part, *([2 + self.shaped.index(part)] if part in self.shaped else [])]
        return count_jet(y, eta, np.float64(self.theta(part, logs)), part in self.shaped), places

    def jet(self, y: Floats, eta: Floats, zeta: Floats, logs: Floats) -> Jet:
        """Each row's log-probability. `eta` is for the counts, `zeta` the zeros, and `logs` the thetas."""
        law, count = LATENT_LAWS[self.link], 2 + len(logs)
        zeros, others = np.flatnonzero(y == 0), np.flatnonzero(y)
        at_zero, above = Jet.zero(count, len(zeros)), Jet.zero(count, len(others))
        above.add(*self._counts(COUNT, y[others], eta[others], logs))
        if self.zero_dist is None:
            above.add(_tail(law, zeta[others], False), [ZERO])
            at_zero.add(_tail(law, zeta[zeros], True), [ZERO])
            by_chance = Jet.zero(count, len(zeros))
            by_chance.add(*self._counts(COUNT, y[zeros], eta[zeros], logs))
            by_chance.add(_tail(law, zeta[zeros], False), [ZERO])
            at_zero = at_zero.either(by_chance)
        else:
            cut_off, places = self._counts(COUNT, np.zeros(len(others)), eta[others], logs)
            above.add(cut_off.complement(), places, sign=-1)
            if self.zero_dist == "binomial":
                above.add(_tail(law, zeta[others], True), [ZERO])
                at_zero.add(_tail(law, zeta[zeros], False), [ZERO])
            else:
                held, places = self._counts(ZERO, np.zeros(len(others)), zeta[others], logs)
                above.add(held.complement(), places)
                at_zero.add(*self._counts(ZERO, y[zeros], zeta[zeros], logs))
        order = np.empty(len(y), np.intp)
        order[np.append(zeros, others)] = np.arange(len(y))
        return Jet(
            *(np.concatenate(both, axis=-1).take(order, axis=-1) for both in zip(at_zero, above, strict=True))
        )

    def _log_none(self, part: int, eta: Floats, logs: Floats) -> Floats:
        theta = self.theta(part, logs)
        return np.asarray(-np.exp(eta) if math.isinf(theta) else -theta * np.log1p(np.exp(eta) / theta))

    @np.errstate(all="ignore")
    def moments(self, eta: Floats, zeta: Floats, logs: Floats) -> dict[str, Floats]:
        """R's "count", "zero" and "response", with the chance of a zero and the variance."""
        law, mu, none = LATENT_LAWS[self.link], np.exp(eta), self._log_none(COUNT, eta, logs)
        if self.zero_dist is None:
            zero, share = np.exp(law.log_lower(zeta)), np.exp(law.log_upper(zeta))
            at_zero = zero + share * np.exp(none)
        else:
            held = law.log_upper(zeta) if self.zero_dist == "binomial" else self._log_none(ZERO, zeta, logs)
            at_zero, zero = np.exp(held), np.expm1(held) / np.expm1(none)
            share = zero
        mean = share * mu
        variance = mean * (1 + mu * (1 / self.theta(COUNT, logs) + 1 - share))
        return {"response": mean, "count": mu, "zero": zero, "prob0": at_zero, "variance": variance}


@dataclass(frozen=True)
class TwoParts:
    """The model apart from its rows. Its coordinates are those of both bases, and then each log(theta)."""

    law: Law
    side: Side
    bases: tuple[Basis, Basis]

    @staticmethod
    def of(rows: AnyData, law: Law, side: Side) -> "TwoParts":
        _check_counts(rows)
        zero = replace(rows, predictors=side.on(rows.predictors))
        check_parameter_count(len(rows.names) + len(zero.names), "both parts")
        # Only the rows above the hurdle say anything of the counts.
        counted = rows if law.zero_dist is None else rows.take(np.flatnonzero(rows.y))
        bases = Basis.of(counted, rows.intercept), Basis.of(zero, zero.intercept)
        if not all(basis.rank for basis in bases):
            raise InputError("Each part of the formula needs a coefficient. For an intercept alone write 1.")
        return TwoParts(law, side, bases)

    @cached_property
    def spans(self) -> list[slice]:
        """The coordinates of each index."""
        widths = [*(basis.rank for basis in self.bases), *[1] * len(self.law.shaped)]
        return [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))]

    def logs(self, values: Floats) -> Floats:
        return values[self.spans[ZERO].stop :]

    def linear(self, part: int, values: Floats, predictors: Predictors) -> Floats:
        rows = self.side.on(predictors) if part == ZERO else predictors
        return rows.plus_offset(self.bases[part].times(rows, values[self.spans[part], None]))[:, 0]

    def indices(self, values: Floats, predictors: Predictors) -> tuple[Floats, Floats, Floats]:
        return (
            self.linear(COUNT, values, predictors),
            self.linear(ZERO, values, predictors),
            self.logs(values),
        )

    def solve(self, rows: AnyData, steps: int) -> Solved:
        likelihood = TwoPartLikelihood(self, rows)
        starts = likelihood.starts()
        best = maximize(likelihood, starts[0], steps)
        # A mixture can have several peaks, and a flat edge where the zero part vanishes.
        if self.law.zero_dist is None and not _is_regular(best):
            for start in starts[1:]:
                other = maximize(likelihood, start, steps)
                gain = other.likelihood.value - best.likelihood.value
                best = other if gain > (_CLEAR_GAIN if best.converged else -_CLEAR_GAIN) else best
        count = len(self.law.shaped)
        back = linalg.block_diag(*(basis.back for basis in self.bases), np.eye(count))
        return Solved(
            best, back, linalg.block_diag(*(one.null_space for one in self.bases), np.empty((count, 0)))
        )


def _is_regular(maximum: Maximum) -> bool:
    return maximum.converged and not maximum.runaway.size


def _check_counts(rows: AnyData) -> None:
    y, name = rows.y, rows.response_name
    wrong: Bools = (y < 0) | (y != np.rint(y))
    if wrong.any():
        raise InputError(
            f"The response '{name}' must be counts: whole numbers of at least 0, not {y[wrong][0]:.15g}. "
            "For a rate, give the count and put the log of the exposure in offset()."
        )
    if y.all():
        raise InputError(f"The response '{name}' has no zero, so there is no zero part to fit. Use glm().")
    if not y.any():
        raise InputError(f"The response '{name}' is zero in every row.")


@dataclass(frozen=True)
class TwoPartLikelihood:
    model: TwoParts
    data: AnyData

    @cached_property
    def _parts(self) -> list[tuple[Rows, Floats | None]]:
        both = self.data.predictors, self.model.side.on(self.data.predictors)
        return [(predictors.rows(), predictors.offset) for predictors in both]

    @cached_property
    def _spans(self) -> list[slice]:
        return spans_of(self.data.n, sum(rows.width for rows, _ in self._parts))

    def _index(self, part: int, values: Floats, span: slice) -> tuple[Floats, Floats]:
        rows, offset = self._parts[part]
        z = self.model.bases[part].at(rows, span)
        return z, values @ z + (0 if offset is None else offset[span])

    def _jet(self, values: Floats, span: slice) -> tuple[list[Floats], Jet]:
        model = self.model
        (x, eta), (z, zeta) = (self._index(part, values[model.spans[part]], span) for part in (COUNT, ZERO))
        columns = [x, z, *[np.ones((1, len(eta)))] * len(model.law.shaped)]
        return columns, model.law.jet(self.data.y[span], eta, zeta, model.logs(values))

    def _total(self, columns: list[Floats], jet: Jet, span: slice) -> Likelihood:
        if self.data.weights is not None:
            jet = Jet(*(part * self.data.weights[span] for part in jet))
        rows: list[list[Floats]] = []
        for at, z in enumerate(columns):
            later = [z * -jet.second[at, to] @ columns[to].T for to in range(at, len(columns))]
            rows.append([*(row[at].T for row in rows), *later])
        gradient = np.concatenate([z @ first for z, first in zip(columns, jet.first, strict=True)])
        return Likelihood(float(jet.value.sum()), gradient, np.block(rows))

    def __call__(self, values: Floats) -> Likelihood:
        return summed(lambda span: self._total(*self._jet(values, span), span), self._spans)

    def scores(self, values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            columns, jet = self._jet(values, slice(0, self.data.n))
        scores = np.vstack([z * first for z, first in zip(columns, jet.first, strict=True)])
        return np.asarray(scores if self.data.weights is None else scores * self.data.weights).T

    def _level(self, part: int, target: float) -> Floats:
        """The coordinates that bring a part's linear predictor nearest to a constant."""
        (rows, offset), basis = self._parts[part], self.model.bases[part]
        weights = np.ones(self.data.n) if self.data.weights is None else self.data.weights
        if part == COUNT and self.model.law.zero_dist:
            weights = weights * (self.data.y > 0)
        pulls = weights * (target - (0 if offset is None else offset)) / weights.sum()
        return np.asarray(np.sum([basis.at(rows, span) @ pulls[span] for span in self._spans], axis=0))

    def _regression(self, part: int, start: Floats, jet: Callable[[Floats, Floats], Jet]) -> Floats:
        def block(values: Floats, span: slice) -> Likelihood:
            z, eta = self._index(part, values, span)
            return self._total([z], jet(self.data.y[span], eta), span)

        return maximize(
            lambda at: summed(lambda span: block(at, span), self._spans), start, _STARTING_STEPS
        ).values

    def starts(self) -> list[Floats]:
        """The usual start first: for zero inflation, a Poisson regression and a binary one of the zeros."""
        law, y, weights = self.model.law, self.data.y, self.data.weights
        zeros, mean = float(np.average(y == 0, weights=weights)), float(np.average(y, weights=weights))
        latent, logs = LATENT_LAWS[law.link], np.zeros(len(law.shaped))

        def zero_level(share: float) -> Floats:
            return self._level(ZERO, float(latent.quantile(np.array(share))))

        above = self._level(COUNT, math.log(mean / (1 - zeros)))
        if law.zero_dist is not None:
            is_binary = law.zero_dist == "binomial"
            passing = zero_level(1 - zeros) if is_binary else self._level(ZERO, math.log(-math.log(zeros)))
            return [np.concatenate([above, passing, logs])]

        def binary(y: Floats, eta: Floats) -> Jet:
            tails = zip(_tail(latent, eta, True), _tail(latent, eta, False), strict=True)
            return Jet(*(np.where(y == 0, lower, upper) for lower, upper in tails))

        poisson = self._regression(
            COUNT, self._level(COUNT, math.log(mean)), lambda y, eta: count_jet(y, eta, math.inf)
        )
        logistic = (
            zero_level(zeros) if law.link == "log" else self._regression(ZERO, zero_level(zeros), binary)
        )
        pairs = [(poisson, logistic), (above, zero_level(zeros / 2)), (poisson, zero_level(zeros / 8))]
        return [np.concatenate([*pair, logs]) for pair in pairs]
