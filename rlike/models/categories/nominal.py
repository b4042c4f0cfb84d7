"""The likelihood of the multinomial logit model, with the first class as the baseline."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from rlike.arrays import Floats, Ints
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.errors import InputError, listing
from rlike.expressions.values import Matrix
from rlike.numerics.blocks import Rows
from rlike.numerics.newton import Likelihood, maximize
from rlike.regression.basis import Basis, spans_of, summed
from rlike.regression.maximized import Solved, check_parameter_count
from rlike.resampling.classes import class_factor


def is_counts(data: AnyData) -> bool:
    return isinstance(data.response, Matrix) and data.response.values.shape[1] > 1


def count_levels(data: AnyData) -> tuple[str, ...]:
    """The classes of a response that is a matrix of counts."""
    name, counts = data.response_name, data.responses
    levels = tuple(label or str(at + 1) for at, label in enumerate(data.response_names))
    if counts.min() < 0:
        raise InputError(f"The response '{name}' has negative counts.")
    if len(set(levels)) < len(levels):
        raise InputError(f"Two columns of the response '{name}' have the same name.")
    if empty := [level for level, total in zip(levels, counts.sum(axis=0), strict=True) if not total]:
        raise InputError(f"The response '{name}' has no counts of {listing(empty)}. Leave that column out.")
    return levels


@dataclass(frozen=True)
class Nominal:
    """The model apart from its rows. Its coordinates are those of `basis`, for each class but the first."""

    levels: tuple[str, ...]
    basis: Basis

    @staticmethod
    def of(rows: AnyData, columns: Ints | None = None) -> "Nominal":
        levels = count_levels(rows) if is_counts(rows) else class_factor(rows).levels
        if rows.offset is not None and len(levels) > 2:
            raise InputError("An offset needs a response with two classes: with more it names no class.")
        width = len(rows.names) + rows.intercept
        check_parameter_count(width * (len(levels) - 1), f"{len(levels):,} classes of '{rows.response_name}'")
        weighted = replace(rows, weights=_totals(rows))
        return Nominal(levels, Basis.of(weighted, rows.intercept, columns))

    def again(self, rows: AnyData, columns: Ints | None = None) -> "Nominal":
        return Nominal.of(rows, columns)

    def likelihood(self, rows: AnyData) -> "NominalLikelihood":
        return NominalLikelihood(self, rows)

    def solve(self, rows: AnyData, steps: int) -> Solved:
        likelihood, each = self.likelihood(rows), np.eye(len(self.levels) - 1)
        maximum = maximize(likelihood, likelihood.start(), steps)
        back, null_space = (
            np.kron(each, one).astype(float) for one in (self.basis.back, self.basis.null_space)
        )
        return Solved(maximum, back, null_space)

    def probabilities(self, values: Floats, predictors: Predictors) -> Floats:
        by_class = values.reshape(len(self.levels) - 1, self.basis.rank)
        eta = np.zeros((predictors.n, len(self.levels)), order="F")
        eta[:, 1:] = predictors.plus_offset(self.basis.times(predictors, by_class.T))
        with np.errstate(invalid="ignore"):
            return special.softmax(eta, axis=1)


def _totals(data: AnyData) -> Floats | None:
    """How many cases each row stands for; None if one."""
    if not is_counts(data):
        return data.weights
    return np.asarray(data.responses.sum(axis=1) * (1 if data.weights is None else data.weights))


@dataclass(frozen=True)
class NominalLikelihood:
    model: Nominal
    data: AnyData

    @cached_property
    def _known(self) -> tuple[Rows, Ints | None, Floats | None]:
        codes = None if is_counts(self.data) else class_factor(self.data).codes
        return self.data.predictors.rows(), codes, _totals(self.data)

    def _counts(self, span: slice) -> Floats:
        """The weighted counts, as classes by rows."""
        codes, weights = self._known[1], self.data.weights
        if codes is None:
            counts = self.data.responses[span].T
        else:
            counts = (codes[span] == np.arange(len(self.model.levels))[:, None]).astype(float)
        return counts if weights is None else counts * weights[span]

    @cached_property
    def _spans(self) -> list[slice]:
        return spans_of(
            self.data.n, self._known[0].width + self.model.basis.rank * (len(self.model.levels) - 1)
        )

    def start(self) -> Floats:
        """No slopes, and the intercepts that fit the classes' shares."""
        start = np.zeros((len(self.model.levels) - 1, self.model.basis.rank))
        if self.data.intercept:
            logs = np.log(np.sum([self._counts(span).sum(axis=1) for span in self._spans], axis=0))
            start[:, 0] = logs[1:] - logs[0] - (0 if self.data.offset is None else self.data.offset.mean())
        return start.ravel()

    def __call__(self, values: Floats) -> Likelihood:
        return summed(lambda span: self._block(values, span), self._spans)

    def _parts(self, values: Floats, span: slice) -> tuple[Floats, float, Floats, Floats]:
        """The columns, the log-likelihood, and but for the first class the probabilities and residuals."""
        rows, _, totals = self._known
        z, counts = self.model.basis.at(rows, span), self._counts(span)
        eta = np.zeros(counts.shape)
        np.matmul(values.reshape(len(eta) - 1, len(z)), z, out=eta[1:])
        if self.data.offset is not None:
            eta[1:] += self.data.offset[span]
        eta -= eta.max(axis=0)
        shares = np.exp(eta)
        sums = shares.sum(axis=0)
        logs = np.log(sums)
        value = np.vdot(counts, eta) - (logs.sum() if totals is None else logs @ totals[span])
        shares = shares[1:] / sums
        return z, float(value), shares, counts[1:] - (shares if totals is None else shares * totals[span])

    def _block(self, values: Floats, span: slice) -> Likelihood:
        z, value, shares, residuals = self._parts(values, span)
        gradient, totals, width = (residuals @ z.T).ravel(), self._known[2], len(z)
        if totals is not None:
            z *= np.sqrt(totals[span])
        spread = (shares[:, None] * z).reshape(len(values), z.shape[1])
        information, own = -(spread @ spread.T), spread @ z.T
        for at in range(len(shares)):
            block = slice(at * width, (at + 1) * width)
            information[block, block] += own[block]
        return Likelihood(value, gradient, information)

    def scores(self, values: Floats) -> Floats:
        z, _, _, residuals = self._parts(values, slice(0, self.data.n))
        return (residuals[:, None] * z).reshape(len(values), self.data.n).T
