"""What the fits that come from the Newton loop share: estimates, scores, and word of any trouble."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from rlike.arguments import whole_number
from rlike.arrays import Floats, Ints
from rlike.design.frame import FormulaData
from rlike.design.sources import needs_all_rows
from rlike.errors import InputError, LimitError, warn
from rlike.fits.estimates import Estimates, Scores
from rlike.fits.fit import counted_rows
from rlike.inference.estimated import Estimated
from rlike.numerics.newton import Maximum, infinite_estimates
from rlike.reports.base import Section
from rlike.resampling.tunable import Tunable
from rlike.rtext import strwrap

MAX_PARAMETERS = 3_000
_USUAL_STEPS = 200


def rows_to_fit(data: FormulaData, fitter: str) -> FormulaData:
    """The rows of positive weight, which must be in memory and have a response."""
    if data.is_partitioned:
        needs_all_rows(f"{fitter}()")
    if data.response is None:
        raise InputError("The formula has no response. Write one before the '~'.")
    return counted_rows(data)


def check_parameter_count(count: int, cause: str) -> None:
    if count > MAX_PARAMETERS:
        raise LimitError(f"With {cause} the model has {count:,} parameters; the limit is {MAX_PARAMETERS:,}.")


def most_steps(maxit: object) -> int:
    """R's `maxit` counts the steps of another method, so it can only raise the limit."""
    return _USUAL_STEPS if maxit is None else max(whole_number(maxit, "maxit"), _USUAL_STEPS)


@dataclass(frozen=True)
class Solved:
    """A maximum in the coordinates of some bases. `back` takes those to the parameters, as in `Basis`."""

    maximum: Maximum
    back: Floats
    null_space: Floats

    @property
    def log_likelihood(self) -> float:
        return self.maximum.likelihood.value

    @property
    def rank(self) -> int:
        return len(self.maximum.values)

    def estimates(self, names: Sequence[str], terms: Ints) -> Estimates:
        """Those of the first parameters, as many as there are names."""
        back, null_space = self.back[: len(names)], self.null_space[: len(names)]
        values = back @ self.maximum.values
        root = back[~np.isnan(values)] @ self.maximum.root
        return Estimates(
            tuple(names), values, root, terms, null_space=null_space if null_space.size else None
        )


@dataclass(frozen=True, eq=False)
class MaximizedFit(Estimated):
    """A fit by maximum likelihood."""

    model_data: FormulaData
    _solved: Solved

    _cause: ClassVar[str] = "The classes are separated: some responses can be predicted exactly."

    cross_validate = Tunable.cross_validate

    @property
    def converged(self) -> bool:
        """Whether the likelihood stopped rising."""
        return self._solved.maximum.converged

    @property
    def infinite(self) -> tuple[str, ...]:
        """The names of the estimates that run to infinity."""
        runs_off = self._solved.maximum.infinite(np.nan_to_num(self._solved.back))
        return tuple(name for name, is_off in zip(self._parameter_names, runs_off, strict=True) if is_off)

    @property
    def _parameter_names(self) -> tuple[str, ...]:
        return self._estimates().names

    def _troubles(self) -> Iterator[str]:
        if not self.converged:
            yield f"The fit did not converge in {self._solved.maximum.iterations} iterations."
        if self._solved.maximum.runaway.size:
            yield from self._runaways()

    def _runaways(self) -> Iterator[str]:
        yield f"{self._cause} {infinite_estimates(self.infinite)}"

    def _trouble_sections(self) -> Iterator[Section]:
        for message in self._troubles():
            yield from ("", *strwrap(message, 80))

    def _warned(self) -> Self:
        for message in self._troubles():
            warn(message)
        return self

    def _row_scores(self) -> Floats:
        """The weighted scores of the rows of positive weight, with a column for each coordinate."""
        raise NotImplementedError

    def _scores(self) -> Scores:
        data, estimates, back = self.model_data, self._estimates(), self._solved.back
        scores = np.linalg.solve(back[~np.isnan(back).any(axis=1)].T, self._row_scores().T).T
        values = np.zeros((data.n, estimates.rank))
        values[slice(None) if data.weights is None else data.weights > 0] = scores[:, : estimates.rank]
        return Scores(values, estimates.covariance())
