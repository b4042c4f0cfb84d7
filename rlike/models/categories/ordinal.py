"""The likelihood of the cumulative link model, P(Y <= k) = F(zeta[k] - x'b): McCullagh (1980)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.errors import InputError
from rlike.numerics.blocks import Rows
from rlike.numerics.latent_laws import FAR, LATENT_LAWS, LatentLaw
from rlike.numerics.newton import Likelihood, maximize
from rlike.regression.basis import Basis, spans_of, summed
from rlike.regression.maximized import Solved, check_parameter_count
from rlike.resampling.classes import class_factor


@dataclass(frozen=True)
class Ordinal:
    """The model apart from its rows. Its coordinates are the slopes of `basis`, and then the cuts."""

    levels: tuple[str, ...]
    link: str
    basis: Basis

    @staticmethod
    def of(rows: AnyData, link: str, columns: Ints | None = None) -> "Ordinal":
        levels = class_factor(rows).levels
        check_parameter_count(len(rows.names) + len(levels) - 1, f"{len(levels):,} classes")
        return Ordinal(levels, link, Basis.of(rows, True, columns))

    @property
    def law(self) -> LatentLaw:
        return LATENT_LAWS[self.link]

    @property
    def width(self) -> int:
        return self.basis.rank - 1

    def again(self, rows: AnyData, columns: Ints | None = None) -> "Ordinal":
        return Ordinal.of(rows, self.link, columns)

    def likelihood(self, rows: AnyData) -> "OrdinalLikelihood":
        return OrdinalLikelihood(self, rows)

    def solve(self, rows: AnyData, steps: int) -> Solved:
        likelihood, cuts = self.likelihood(rows), len(self.levels) - 1
        slopes, null_space = self.basis.back[:, 1:], self.basis.null_space
        # A change of the intercept is the opposite change of every cut.
        back = np.block(
            [[slopes[1:], np.zeros((len(slopes) - 1, cuts))], [-slopes[[0] * cuts], np.eye(cuts)]]
        )
        back[: len(slopes) - 1][np.isnan(self.basis.back[1:, 0])] = np.nan
        maximum = maximize(likelihood, likelihood.start(), steps)
        return Solved(maximum, back, np.vstack([null_space[1:], -null_space[[0] * cuts]]))

    def probabilities(self, values: Floats, predictors: Predictors) -> Floats:
        eta = predictors.plus_offset(
            self.basis.times(predictors, np.append(0, values[: self.width])[:, None])
        )
        gaps = self.edges(values) - eta
        with np.errstate(all="ignore"):
            return np.exp(self.law.log_between(gaps[:, :-1], gaps[:, 1:]))

    def edges(self, values: Floats) -> Floats:
        return np.concatenate([[-FAR], values[self.width :], [FAR]])


@dataclass(frozen=True)
class OrdinalLikelihood:
    model: Ordinal
    data: AnyData

    @cached_property
    def _codes(self) -> Ints:
        return class_factor(self.data).codes

    @cached_property
    def _rows(self) -> Rows:
        return self.data.predictors.rows()

    def start(self) -> Floats:
        """No slopes but those that take up the offset, and the cuts that fit the classes' shares."""
        data, model = self.data, self.model
        totals = np.bincount(self._codes, data.weights).cumsum()
        cuts, slopes = model.law.quantile(totals[:-1] / totals[-1]), np.zeros(model.width)
        if data.offset is not None:
            pulls = data.offset * (1 if data.weights is None else data.weights) / totals[-1]
            parts = sum(model.basis.at(self._rows, span) @ pulls[span] for span in self._spans)
            cuts, slopes = cuts + np.asarray(parts)[0], -np.asarray(parts)[1:]
        if not np.isfinite(cuts).all():
            raise InputError(
                f"A class of '{data.response_name}' has next to no weight. Merge it with another."
            )
        return np.append(slopes, cuts)

    @cached_property
    def _spans(self) -> list[slice]:
        return spans_of(self.data.n, self._rows.width + len(self.model.levels))

    def __call__(self, values: Floats) -> Likelihood:
        _ = self._codes
        return summed(lambda span: self._block(values, span), self._spans)

    def _parts(self, values: Floats, span: slice) -> tuple[Floats, ...]:
        """The columns, each row's log-probability, and its derivatives in the upper and the lower cut."""
        model, law, codes = self.model, self.model.law, self._codes[span]
        z, edges = model.basis.at(self._rows, span)[1:], model.edges(values)
        eta = values[: model.width] @ z
        if self.data.offset is not None:
            eta += self.data.offset[span]
        low, high = edges[codes] - eta, edges[1:][codes] - eta
        logs = law.log_between(low, high)
        upper, lower = np.exp(law.log_density(high) - logs), -np.exp(law.log_density(low) - logs)
        return z, logs, upper, lower, upper * (upper - law.slope(high)), lower * (lower - law.slope(low))

    def _block(self, values: Floats, span: slice) -> Likelihood:
        z, logs, upper, lower, upper_curve, lower_curve = self._parts(values, span)
        codes, count, width, cross = self._codes[span], len(self.model.levels), len(z), upper * lower
        if self.data.weights is not None:
            for part in (logs, upper, lower, upper_curve, lower_curve, cross):
                part *= self.data.weights[span]

        def by_cut(of_upper: Floats, of_lower: Floats) -> Floats:
            totals = np.bincount(codes, of_upper, count)[:-1] + np.bincount(codes, of_lower, count)[1:]
            return np.asarray(totals, float)

        pulls, places = np.zeros((count + 1, len(codes))), np.arange(len(codes))
        pulls[codes + 1, places], pulls[codes, places] = upper_curve + cross, lower_curve + cross
        information = np.empty((width + count - 1,) * 2)
        information[:width, :width] = z * (upper_curve + lower_curve + 2 * cross) @ z.T
        information[width:, :width] = -(pulls[1:-1] @ z.T)
        information[:width, width:] = information[width:, :width].T
        beside = np.diag(np.bincount(codes, cross, count)[1:-1], 1)
        information[width:, width:] = np.diag(by_cut(upper_curve, lower_curve)) + beside + beside.T
        return Likelihood(
            float(logs.sum()), np.append(z @ -(upper + lower), by_cut(upper, lower)), information
        )

    def scores(self, values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            z, _, upper, lower, _, _ = self._parts(values, slice(0, self.data.n))
        cuts = np.arange(len(self.model.levels) - 1)[:, None]
        scores = np.vstack(
            [z * -(upper + lower), upper * (self._codes == cuts) + lower * (self._codes == cuts + 1)]
        )
        return np.asarray(scores if self.data.weights is None else scores * self.data.weights).T
