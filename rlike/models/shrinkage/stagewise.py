"""stagewise: forward-stagewise regression."""

import math
import numbers
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public, whole_number
from rlike.arrays import Floats, Ints, Labelled, series, table
from rlike.design.frame import formula_data
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, specify
from rlike.errors import InputError, LimitError
from rlike.fits.refitting import record_fit
from rlike.fits.rules import PredictionRule
from rlike.models.shrinkage.solver.stagewise import Path, stagewise_path
from rlike.reports.base import Section
from rlike.reports.regression import call_sections
from rlike.reports.tidy import one_row
from rlike.resampling.cross_validation import require_one_response
from rlike.resampling.folds import Sample
from rlike.resampling.held_out import residual_squares
from rlike.resampling.tunable import Tunable
from rlike.resampling.tuning import Tuning
from rlike.rtext import format_number, numeric_vector

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target

MAX_STEPS = 10_000_000
_MAX_PATH_CELLS = 100_000_000
_MOST_TUNED, _MOST_DRAWN = 100, 1000


def _refit(eps: float | None, sample: Sample, steps: Floats) -> Floats:
    return stagewise_path(sample.triangle, sample.intercept, eps, int(_checked(steps).max())).coefficients(
        steps
    )


def _checked(steps: Floats) -> Floats:
    if steps.max() > MAX_STEPS or (steps % 1).any():
        raise InputError(f"A number of steps must be a whole number of at most {MAX_STEPS:,}.")
    return steps


@dataclass(frozen=True, eq=False)
class StagewiseFit(Tunable):
    """A stagewise path of so many `steps`, of size `eps`, with the coefficients after each in `path`.

    Methods take the number of steps as `s`, by default the last.
    """

    eps: float | None
    _path: Path
    _default_digits: ClassVar[int] = 4

    @property
    def steps(self) -> int:
        return len(self._path.columns)

    @property
    def coefficients(self) -> "pd.Series[float]":
        return self.coef()

    @property
    def path(self) -> pd.DataFrame:
        """The coefficients after each step, from step 0."""
        if self.steps * len(self.coefficient_names) > _MAX_PATH_CELLS:
            raise LimitError(f"A path of {self.steps:,} steps is too long for a table. Use coef(fit, s).")
        values = self._path.coefficients(np.arange(self.steps + 1))[self._first :]
        return table(values.T, pd.RangeIndex(self.steps + 1), self.coefficient_names)

    @public
    def coef(self, s: int | None = None) -> "pd.Series[float]":
        """The coefficients after `s` steps, on the predictors' own scale.

        Parameters
        ----------
        s
            The number of steps; by default, all.

        Returns
        -------
        A Series by coefficient.
        """
        return series(self._at(s)[self._first :, 0], self.coefficient_names)

    @public
    def predict(self, newdata: object = None, s: int | None = None) -> Labelled:
        """Predictions for `newdata`, or for the fit's own rows, after `s` steps.

        Parameters
        ----------
        newdata
            A frame of new rows. By default the fit's own rows are used.
        s
            The number of steps; by default, all.

        Returns
        -------
        A Series labelled by row.
        """
        return self._predicted(newdata, self._rule(s))

    def _rule(self, s: int | None = None) -> PredictionRule:
        return PredictionRule.linear(self._at(s))

    @public
    def deviance(self, s: int | None = None) -> float:
        """The residual sum of squares after `s` steps.

        Parameters
        ----------
        s
            The number of steps; by default, all.

        Returns
        -------
        A float.
        """
        return float(residual_squares(self._path.triangle, self._at(s))[0])

    def nobs(self) -> int:
        """The number of rows used, leaving out those of weight zero."""
        return self._path.triangle.count

    @public
    def tidy(self, s: int | None = None) -> pd.DataFrame:
        """A row for each coefficient after `s` steps.

        Parameters
        ----------
        s
            The number of steps; by default, all.

        Returns
        -------
        A DataFrame with `term` and `estimate`.
        """
        return pd.DataFrame({"term": self.coefficient_names, "estimate": self.coef(s).to_numpy()})

    def glance(self) -> pd.DataFrame:
        """One row about the end of the path."""
        ends = {"null.deviance": self.deviance(0), "deviance": self.deviance()}
        return one_row({"steps": self.steps} | ends | {"nobs": self.nobs()})

    @public
    def plot(
        self, xvar: str = "step", label: bool = True, main: str | None = None, ax: "Target" = None
    ) -> "Figure":
        """The slopes of the scaled predictors against the "step", or against their L1 "norm".

        Parameters
        ----------
        xvar
            The horizontal axis: "step" or "norm".
        label
            Whether to name the largest curves.
        main
            Text in place of the plot's own title or axis label.
        ax
            The matplotlib axes to draw on, one for each panel. By default a new figure is made.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.models.shrinkage.plots import plot_stagewise

        by_norm = match_option(xvar, "xvar", ("step", "norm")) == "norm"
        steps = self._spaced(_MOST_DRAWN)
        slopes = self._path.coefficients(steps)[1:].T * self._path.scales
        return plot_stagewise(
            steps, slopes, self.model_data.names, by_norm, self.eps is None, label, main, ax
        )

    def tuning(self) -> Tuning:
        """Tunes over the number of steps, for early stopping."""
        return Tuning(
            self.model_data,
            partial(_refit, self.eps),
            "step",
            self._spaced(_MOST_TUNED),
            log_scale=self.eps is None,
            chosen=self.steps,
            is_count=True,
        )

    @property
    def _first(self) -> int:
        return int(not self._path.intercept)

    def _at(self, s: int | None) -> Floats:
        step = self.steps if s is None else whole_number(s, "s", 0)
        if step > self.steps:
            raise InputError(f"'s' is {step:,}, but the path ends at step {self.steps:,}.")
        return self._path.coefficients(np.array([step]))

    def _spaced(self, most: int) -> Ints:
        """Steps from 0 to the last. Full slopes shrink geometrically, so those steps are spaced likewise."""
        if self.steps < most:
            return np.arange(self.steps + 1)
        spacing = np.linspace if self.eps else np.geomspace
        return np.unique(np.append(0, spacing(1, self.steps, most - 1).round()).astype(np.intp))

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from call_sections(self.call)
        size = "" if self.eps is None else f" of {format_number(self.eps, digits)}"
        yield f"Coefficients after {self.steps} {'step' if self.steps == 1 else 'steps'}{size}:"
        yield numeric_vector(self._at(None)[self._first :, 0], self.coefficient_names, digits, gap=2)
        yield ""


@public
def stagewise(
    formula: FormulaLike,
    data: object = None,
    eps: float | None = None,
    *,
    steps: int | None = None,
    subset: RowArgument = None,
    weights: RowArgument = None,
    na_action: object = "na.omit",
    contrasts: Mapping[str, object] | None = None,
    offset: RowArgument = None,
    env: Environment | None = None,
) -> StagewiseFit:
    """Forward-stagewise regression: from the mean, in many small steps, to least squares.

    Each step changes the coefficient of the predictor most correlated with the residual. The path ends when
    no correlation is left, or when a step of `eps` would not lower the RSS.

    Parameters
    ----------
    formula, data, subset, weights, na_action, contrasts, offset, env
        As in `lm`.
    eps
        The size of a step, for predictors scaled to unit variance. By default a step is the predictor's
        whole simple slope on the residual.
    steps
        The most steps to take.

    Returns
    -------
    A fit that holds the model after each step.

    >>> from rlike import data, stagewise
    >>> stagewise("mpg ~ wt + hp", data("mtcars")).path.head(3).round(3)
       (Intercept)     wt     hp
    0       20.091  0.000  0.000
    1       37.285 -5.344  0.000
    2       39.923 -5.344 -0.018
    """
    call = record_fit(stagewise, locals())
    specification = specify(formula, data, subset, weights, offset, na_action, contrasts, env)
    if eps is not None and not (isinstance(eps, numbers.Real) and 0 < eps < math.inf):
        raise InputError(f"'eps' must be a positive number, or None for full slopes, not {eps!r}.")
    most = MAX_STEPS + 1 if steps is None else min(whole_number(steps, "steps", 0), MAX_STEPS + 1)
    rows = formula_data(specification)
    require_one_response(rows, "stagewise")
    if not rows.names:
        raise InputError("The model has no predictors, so there is no step to take.")
    size = None if eps is None else float(eps)
    path = stagewise_path(rows.triangle(), rows.intercept, size, most)
    if len(path.columns) > MAX_STEPS:
        cause = "the predictors are nearly collinear" if eps is None else "'eps' is small"
        raise LimitError(f"The path is longer than {MAX_STEPS:,} steps, since {cause}. Stop it with 'steps'.")
    return StagewiseFit(call, rows, size, path)
