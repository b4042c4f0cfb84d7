"""A lars path, and what can be asked of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import match_option, number, numbers_in, public
from rlike.arrays import Floats, Ints, Labelled, as_index, series, table
from rlike.design.formula_design import FormulaDesign
from rlike.design.sources import is_partitioned
from rlike.errors import ArgumentError, InputError, warn
from rlike.fits.rules import PredictionRule
from rlike.models.shrinkage.base import ShrunkFit, model_rows, one_or_all
from rlike.models.shrinkage.lars_estimator import LarsEstimator, positions_of, slopes_at
from rlike.models.shrinkage.lars_prediction import LarsPrediction
from rlike.models.shrinkage.solver.least_angle import Knots
from rlike.models.shrinkage.solver.steps import Move
from rlike.pairing import labels_of
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Section
from rlike.reports.tidy import one_row
from rlike.resampling.tuning import Tuning
from rlike.rtext import NAN, format_number, numeric_table, numeric_vector, round_to

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target

_MODES = ("step", "fraction", "norm", "lambda")
# A fit that leaves less than this share of the sum of squares gives no estimate of the error's variance.
_PERFECT = 1e-20


@dataclass(frozen=True, eq=False)
class Lars(ShrunkFit):
    """A piecewise linear path of the given `type`. Steps and variables are counted as in R.

    At each step it has the slopes `beta`, with their `df`, `RSS`, `R2` and `Cp`. `lambda_` is the largest
    correlation at the start of a step, `actions` the variables that it adds or drops, `Gamrat` its share of
    the way to least squares, and `arc_length` how far it moves the fit. `entry` is the step at which each
    variable enters. The predictors were centred by `meanx` and divided by `normx` (or `scales`), and then
    have the cross-products `Gram`. `mu` is the centre of the response.
    """

    _estimator: LarsEstimator
    _knots: Knots

    @property
    def type(self) -> str:
        return self._estimator.title

    @property
    def beta(self) -> pd.DataFrame:
        """The slopes on the predictors' own scale, before the first step and after each."""
        return table(self._knots.slopes / self._problem.scales, self._steps, self.model_data.names)

    @property
    def lambda_(self) -> Floats:
        """The largest absolute correlation at the start of each step."""
        return self._knots.max_correlations[:-1].copy()

    @property
    def df(self) -> "pd.Series[int]":
        """The number of active variables at each step, plus one for an intercept."""
        first = "Intercept" if self._problem.intercept else "Null"
        return series(self._knots.sizes + self._problem.intercept, [first] + [""] * len(self._knots.moves))

    @property
    def RSS(self) -> "pd.Series[float]":
        return series(self._knots.rss, self._steps)

    @property
    def R2(self) -> "pd.Series[float]":
        return series(1 - self._knots.rss / self._knots.rss[0], self._steps)

    @property
    def Cp(self) -> "pd.Series[float]":
        """Mallows' Cp, with the error variance of the last step."""
        return series(self._cp(None), self._steps)

    @property
    def actions(self) -> "list[pd.Series[int]]":
        """The variables that each step adds, by number from 1, and negated those that it drops."""
        names = self.model_data.names
        return [
            series(np.array([_signed(move) for move in moves]), [names[move.column] for move in moves])
            for moves in self._knots.moves
        ]

    @property
    def entry(self) -> Ints:
        """The step at which each variable first enters, or 0."""
        steps = np.zeros(self._problem.width, dtype=np.int64)
        for step, moves in reversed(list(enumerate(self._knots.moves, 1))):
            steps[[move.column for move in moves if move.event == "added"]] = step
        return steps

    @property
    def Gamrat(self) -> Floats:
        """The share of the way to least squares that each step goes."""
        return self._knots.shares.copy()

    @property
    def arc_length(self) -> Floats:
        """How far each step moves the fitted values."""
        return self._knots.lengths.copy()

    @property
    def Gram(self) -> pd.DataFrame:
        return table(self._problem.x.T @ self._problem.x, self.model_data.names, self.model_data.names)

    @property
    def mu(self) -> float:
        return self._problem.y_mean

    @property
    def normx(self) -> Floats:
        return self._problem.scales.copy()

    @property
    def meanx(self) -> "pd.Series[float]":
        return series(self._problem.means, self.model_data.names)

    @public
    def summary(self, sigma2: float | None = None) -> AnovaTable:
        """The degrees of freedom, RSS and Cp at each step.

        Parameters
        ----------
        sigma2
            The error variance for Cp, which is needed if the path ends in a perfect fit.

        Returns
        -------
        A table with a row for each step.
        """
        columns = {"Df": self.df.to_numpy(), "Rss": self._knots.rss, "Cp": self._cp(sigma2)}
        heading = [f"LARS/{self.type}", *(f"Call: {line}" for line in self.call.lines())]
        return AnovaTable.of(columns, self._steps, heading)

    @public
    def coef(self, s: ArrayLike | None = None, mode: str = "step", *, intercept: bool = False) -> Labelled:
        """The slopes at points on the path.

        Parameters
        ----------
        s
            The points on the path, in the units of `mode`; by default every step.
        mode
            "step" (1 is the empty model), "fraction" (of the last L1 norm), "norm" or "lambda".
        intercept
            Whether to include the intercept, which R leaves out.

        Returns
        -------
        A Series for one point, or a DataFrame with a row for each.
        """
        coefficients, models = self._at(s, mode)
        names = self._terms if intercept else self.model_data.names
        return model_rows(coefficients[-len(names) :], names, models)

    @public
    def predict(
        self,
        newx: object = None,
        s: ArrayLike | None = None,
        type: str = "fit",
        mode: str = "step",
        *,
        newdata: object = None,
    ) -> "LarsPrediction | Labelled":
        """Predictions or coefficients at points on the path.

        Parameters
        ----------
        newx, newdata
            The new rows. A fit to a formula uses its own by default.
        s
            The points on the path, in the units of `mode`; by default every step.
        type
            "fit" or "coefficients".
        mode
            "step" (1 is the empty model), "fraction" (of the last L1 norm), "norm" or "lambda".

        Returns
        -------
        For a formula fit, the values. For a matrix fit, R's list, with them in `fit` or `coefficients`.
        """
        if newx is not None and newdata is not None:
            raise ArgumentError("predict() takes the new rows as either 'newx' or 'newdata', not both.")
        kind, new = match_option(type, "type", ("fit", "coefficients")), newdata if newx is None else newx
        from_formula = isinstance(self.model_data.design, FormulaDesign)
        if kind == "fit" and new is None and not from_formula:
            warn("There is no 'newx' to predict for, so the type was switched to 'coefficients'.")
            kind = "coefficients"
        values = self._predicted(new, self._rule(s, mode)) if kind == "fit" else self.coef(s, mode)
        if from_formula or is_partitioned(new):
            return values
        points, mode = self._points(s, mode)
        positions = positions_of(self._knots, mode)
        points = points.clip(max=positions[0]) if mode == "lambda" else points
        fractions = np.abs(points - positions[0]) / (abs(positions[-1] - positions[0]) or 1.0)
        return LarsPrediction(
            one_or_all(points),
            one_or_all(fractions),
            mode,
            **{kind: values},
            _is_labelled=kind != "fit" or labels_of(new) is not None,
        )

    def _rule(self, s: ArrayLike | None = None, mode: str = "step") -> PredictionRule:
        return PredictionRule.linear(*self._at(s, mode))

    def tuning(self) -> Tuning:
        """Tunes over the fraction of the L1 norm for the lasso and stagewise, and otherwise over the step."""
        estimator, mode = self._estimator, self._estimator.mode
        tuning = estimator.tuning(self.model_data, mode, estimator.grid(mode, len(self._knots.moves)))
        return replace(tuning, coefficients=lambda s: self._at(s, mode)[0])

    def tidy(self) -> pd.DataFrame:
        """A row for each term at each step, from 1 as `s` counts them."""
        along = {mode: positions_of(self._knots, mode) for mode in ("step", "lambda", "fraction")}
        return self._tidy_path(self._at(None, "step")[0], along).astype({"step": int})

    def glance(self) -> pd.DataFrame:
        """One row that describes the last model of the path."""
        row = {"type": self.type, "steps": len(self._knots.moves), "r.squared": self.R2.iloc[-1]}
        return one_row(row | {"nobs": self.nobs()})

    @public
    def plot(
        self,
        xvar: str = "norm",
        breaks: bool = True,
        plottype: str = "coefficients",
        *,
        label: bool = True,
        main: str | None = None,
        xlab: str | None = None,
        ylab: str | None = None,
        ax: "Target" = None,
    ) -> "Figure":
        """Plots the standardized coefficients, or Cp, along the path.

        Parameters
        ----------
        xvar
            The horizontal axis: "norm" or "fraction" (the L1 norm as a share of its largest), "l1" (the
            norm itself), "lambda" (its log), "df", "arc.length" or "step".
        breaks
            Whether to draw a dotted line at each step.
        plottype
            "coefficients" or "Cp".
        label
            Whether to name the largest curves.
        main, xlab, ylab
            Text in place of the plot's own title or axis label.
        ax
            The matplotlib axes to draw on, one for each panel. By default a new figure is made.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.models.shrinkage.plots import plot_lars

        kind = match_option(plottype, "plottype", ("coefficients", "Cp"))
        cp = self._cp(None) if kind == "Cp" else None
        texts = (self.type if main is None else main, xlab, ylab)
        names, intercept = self.model_data.names, self._problem.intercept
        return plot_lars(self._knots, names, intercept, cp, xvar, breaks, label, texts, ax)

    @property
    def _steps(self) -> list[str]:
        return [str(step) for step in range(len(self._knots.rss))]

    def _points(self, s: ArrayLike | None, mode: str) -> tuple[Floats, str]:
        mode = match_option(mode, "mode", _MODES)
        return (positions_of(self._knots, "step"), "step") if s is None else (numbers_in(s, "s"), mode)

    def _at(self, s: ArrayLike | None, mode: str) -> "tuple[Floats, pd.Index[float]]":
        points, mode = self._points(s, mode)
        labels = as_index(pd.Index(points.astype(int) if s is None else points, name=mode))
        return self._problem.coefficients(slopes_at(self._knots, points, mode)), labels

    def _cp(self, sigma2: float | None) -> Floats:
        rss, count, df = self._knots.rss, self._problem.count, self._knots.sizes + self._problem.intercept
        if sigma2 is None:
            if count <= df[-1] or rss[-1] < _PERFECT * rss[0]:
                return np.full(len(rss), NAN)
            sigma2 = rss[-1] / (count - df[-1])
        elif not number(sigma2, "sigma2"):
            raise InputError("'sigma2' must be positive.")
        return np.asarray(rss / sigma2 - count + 2 * df)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield "\n".join(["\nCall:", *self.call.lines()])
        yield f"R-squared: {format_number(float(round_to(self.R2.iloc[-1], 3)), digits)} "
        yield f"Sequence of {self.type} moves:"
        listed = [(move, step) for step, moves in enumerate(self._knots.moves, 1) for move in moves]
        values = np.array([(_signed(move), step) for move, step in listed]).T
        named = getattr(self.model_data.design, "named", True)
        names = [self.model_data.names[move.column] if named else "" for move, _ in listed]
        if len(listed) == 1:
            yield numeric_vector(values[:, 0], ["Var", "Step"])
        elif listed:
            yield numeric_table(values, ["Var", "Step"], names)


def _signed(move: Move) -> int:
    return move.column + 1 if move.event == "added" else -move.column - 1
