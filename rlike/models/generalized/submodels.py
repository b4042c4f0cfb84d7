"""Fits and score tests of models made of some terms of a larger one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.design.model_data import AnyData
from rlike.errors import warn
from rlike.models.generalized.irls import Iterate, Scoring
from rlike.models.generalized.passes import Block, CentredCoefs, Means, Model, scoring_pass
from rlike.numerics.least_squares import solve
from rlike.numerics.nested import Score, score_of, solve_on
from rlike.numerics.triangle import Triangle
from rlike.progress import progress


@dataclass(frozen=True)
class Submodels:
    """Fits models made of some of the terms. Each starts from `working`, a weighted triangle of all.

    With None they start as in R, as they must where the estimates are infinite.
    """

    scoring: Scoring
    working: Triangle | None

    @staticmethod
    def around(scoring: Scoring, columns: Ints, near: CentredCoefs | None) -> "Submodels":
        """Prepares to fit models that add to these columns, whose coefficients are about `near`."""
        if scoring.model.family.is_least_squares:
            return Submodels(scoring, scoring.data.triangle())
        if near is None or len(near.slopes) != len(columns):
            return Submodels(scoring, None)
        start = near.among(columns, len(scoring.model.layout.names))
        deviance, triangle = scoring_pass(scoring.model, scoring.data, start)
        return Submodels(scoring, triangle if np.isfinite(deviance) else None)

    def scores(self, models: Sequence[Ints]) -> list[Score]:
        """The rank and deviance of the model of each set of columns."""
        intercept, tol = self.scoring.model.layout.intercept, self.scoring.control.tol
        if self.scoring.model.family.is_least_squares and self.working is not None:
            return [score_of(solve_on(self.working, columns, intercept, tol)) for columns in models]
        fits = []
        with progress("Refitting", len(models)) as advance:
            for columns in models:
                scoring = self._on(columns)
                near = self.working and CentredCoefs.of(solve_on(self.working, columns, intercept, tol))
                fits.append(scoring.refit(near) if near else scoring.fit())
                advance(1)
        if stuck := sum(not fit.converged for fit in fits):
            warn(f"{stuck} of the {len(fits)} models compared did not converge, perhaps through separation.")
        return [Score(fit.solution.rank, fit.deviance) for fit in fits]

    def rao(self, smaller: Ints, larger: Ints) -> float:
        """The score statistic for the columns that `larger` adds."""
        key = smaller.tobytes()
        if key not in self._fits:
            self._fits[key] = self._on(smaller).fit()
        fit, places = self._fits[key], np.searchsorted(larger, smaller)
        coefs = fit.coefs.among(places, len(larger))
        before = fit.before and fit.before.among(places, len(larger))
        compute = partial(_residual_triangle, self._on(larger).model, coefs, before)
        return explained(self.scoring.data.reduce(compute, Triangle.merge), self.scoring)

    @cached_property
    def _fits(self) -> dict[bytes, Iterate]:
        return {}

    def _on(self, columns: Ints) -> Scoring:
        return replace(self.scoring, model=self.scoring.model.on(columns))


def explained(triangle: Triangle, scoring: Scoring) -> float:
    """Rao's statistic is the sum of squares that the larger model explains in the working residuals."""
    return float(
        np.sum(solve(triangle, scoring.model.layout.intercept, tol=scoring.control.tol).effects ** 2)
    )


def _residual_triangle(
    model: Model, coefs: CentredCoefs, before: CentredCoefs | None, part: AnyData
) -> Triangle:
    def regress(block: Block) -> tuple[Floats, Floats]:
        residuals = Means.of(model.family, block, coefs).working_residuals()
        return residuals, Means.of(model.family, block, before).working_weights()

    return model.triangle(part, regress)
