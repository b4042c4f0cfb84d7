"""Cross-validation of any fit along its own tuning parameter."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import match_option, no_such_part, public
from rlike.arrays import Floats, Ints, Labelled, series
from rlike.calls.recording import Call
from rlike.design.model_data import AnyData
from rlike.design.sources import Index
from rlike.design.specification import FormulaLike
from rlike.errors import ArgumentError, InputError
from rlike.fits.fit import Fit
from rlike.fits.rules import PredictionRule, aliased_as_zero
from rlike.reports.base import Section
from rlike.reports.tidy import one_row
from rlike.resampling.bootstrap import Bootstrap, bootstrap_of
from rlike.resampling.classes import by_likeliest
from rlike.resampling.error_curves import (
    best_and_simplest,
    choice_named,
    curve_by_fold,
    curve_by_row,
    total_loss,
)
from rlike.resampling.folds import Folds, Sample, fold_codes, fold_numbers
from rlike.resampling.held_out import ErrorCurve
from rlike.rtext import numeric_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target
    from rlike.resampling.tuning import Tuning

_OWN_ARGUMENTS = ("nfolds", "foldid", "grid", "type_measure")


def _error_curve(tuning: "Tuning", folds: Folds, grid: Floats) -> ErrorCurve:
    """Refits on each training side and scores on its held-out side."""
    if tuning.left_out and folds.count == folds.data.n and not (folds.relearns or tuning.reselect):
        losses = tuning.left_out(grid)
        if losses is not None:
            return curve_by_row(folds.data, losses)

    def total(fold: int, train: Sample, test: Sample) -> Floats:
        return _held_out_loss(tuning, train, test, grid) if folds.weights[fold] else np.zeros(len(grid))

    return curve_by_fold(folds, list(folds.map(total, tuning.reselect)))


def _held_out_loss(tuning: "Tuning", train: Sample, test: Sample, grid: Floats) -> Floats:
    if tuning.refit is None:
        assert tuning.predict
        predicted = tuning.predict(train.data, test.data.predictors, grid)
    elif tuning.loss is None:
        return test.rss(aliased_as_zero(tuning.refit(train, grid)))
    else:
        predicted = test.predict(tuning.refit(train, grid))
    return total_loss(test.data, tuning.losses(test.data, predicted))


def require_one_response(data: AnyData, caller: str) -> None:
    """Refuses a response that is absent, categorical or a matrix, without reading a row."""
    if len(data.response_names) > 1:
        raise InputError(f"{caller}() takes one response, and '{data.response_name}' has several columns.")


def cross_validation_of(
    call: Call, source: "Callable[[], Tuning]", nfolds: int, foldid: ArrayLike | None, grid: ArrayLike | None
) -> "CrossValidation":
    tuning = source()
    values = np.asarray(tuning.grid, dtype=float).ravel() if grid is None else _given_grid(tuning, grid)
    if tuning.loss is None:
        require_one_response(tuning.data, "cross_validate")
    folds = Folds(tuning.data, fold_codes(tuning.data, nfolds, foldid))
    curve = _error_curve(tuning, folds, values)
    return CrossValidation(call, tuning.data, source, values, folds.codes, curve, *best_and_simplest(curve))


def _given_grid(tuning: "Tuning", grid: ArrayLike) -> Floats:
    if not tuning.parameter:
        raise ArgumentError("This fit has no tuning parameter, so it takes no 'grid'.")
    if not np.size(grid):
        raise InputError("'grid' is empty.")
    values = np.unique([tuning.value(item) for item in np.ravel(grid).tolist()])
    return values[::-1] if tuning.simpler_when_larger else values


@dataclass(frozen=True, eq=False)
class CrossValidation(Fit):
    """Cross-validated error by tuning value, with the least and the one-standard-error choice.

    At each value of `parameter` in `grid`, `cvm` is the mean of the loss called `name`, and `cvsd` its
    standard error. `cvlo` and `cvup` lie one standard error either side. `foldid` is each row's fold.

    The choices are `value_min` and `value_1se`, which also go by the parameter's name, as in `lambda_min`
    or `ncomp_1se`. Methods use the one-standard-error choice unless `s` is "min" or a number.
    """

    _source: "Callable[[], Tuning]"
    """The fit's own method, which pickles with the fit where a tuning's functions may not."""
    _grid: Floats
    _codes: Ints
    _curve: ErrorCurve
    _least: int
    _simplest: int
    _default_digits: ClassVar[int] = 4

    @property
    def _tuning(self) -> "Tuning":
        return replace(self._source(), grid=self._grid)

    @property
    def parameter(self) -> str:
        """The name of the tuning parameter; empty if the fit has none."""
        return self._tuning.parameter

    @property
    def name(self) -> str:
        """The measure of error."""
        return self._tuning.measure

    @property
    def grid(self) -> Floats:
        """The tuning values, from the simplest model on."""
        return self._grid.copy()

    @property
    def cvm(self) -> "pd.Series[float] | float":
        """The mean error by tuning value; one number if the fit has no tuning parameter."""
        return self._along(self._curve.cvm)

    @property
    def cvsd(self) -> "pd.Series[float] | float":
        """The standard error of `cvm`."""
        return self._along(self._curve.cvsd)

    @property
    def cvup(self) -> "pd.Series[float] | float":
        return self._along(self._curve.cvm + self._curve.cvsd)

    @property
    def cvlo(self) -> "pd.Series[float] | float":
        return self._along(self._curve.cvm - self._curve.cvsd)

    @property
    def foldid(self) -> "pd.Series[int]":
        """Each row's fold, from 1. Pass it on to judge other fits on the same folds."""
        return fold_numbers(self._codes, self.model_data)

    @property
    def value_min(self) -> float:
        """The tuning value with the least error."""
        return self._value_at(self._least)

    @property
    def value_1se(self) -> float:
        """The value of the simplest model within one standard error of the least."""
        return self._value_at(self._simplest)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            stem, _, choice = name.rpartition("_")
            if choice not in ("min", "1se") or stem != self.parameter:
                no_such_part(self, name)
            return getattr(self, f"value_{choice}")

    def nobs(self) -> int:
        """The number of rows."""
        return len(self._codes)

    @public
    def update(self, formula_: "FormulaLike | None" = None, **changes: Any) -> Self:
        """Cross-validates again, with a changed formula or other arguments of the fit or of this call.

        Parameters
        ----------
        formula_
            The new formula, in which a dot stands for the old side.
        **changes
            New values for `nfolds`, `foldid`, `grid`, `type_measure` or any arguments of the fitter.

        Returns
        -------
        A new cross-validation.
        """
        options = dict(self.call.options)
        if (fit := options.pop("fit", None)) is None:
            return super().update(formula_, **changes)
        options |= {name: changes.pop(name) for name in _OWN_ARGUMENTS if name in changes}
        given = {name: value for name, value in options.items() if value is not None}
        return cast(Self, fit.update(formula_, **changes).cross_validate(**given))

    def tuning(self) -> "Tuning":
        return self._tuning

    def _tuning_at(self, s: object) -> "Tuning":
        """The fit's tuning, held at the value that `s` names."""
        if s is None or isinstance(s, str):
            at = (self._least, self._simplest)[choice_named(s or "1se", self.parameter)]
            return replace(self._tuning, chosen=float(self.grid[at]))
        return replace(self._tuning, chosen=float(self._tuning.value(s)[0]))

    @public
    def coef(self, s: float | str = "1se") -> "pd.Series[float]":
        """The coefficients of the fit to all rows.

        Parameters
        ----------
        s
            "1se" or "min" for one of the two choices, or a value of the tuning parameter.

        Returns
        -------
        A Series by coefficient.
        """
        tuning = self._tuning_at(s)
        if tuning.named_coefficients:
            named = tuning.named_coefficients(tuning.value(None))
            return series(np.array(list(named.values())), list(named))
        first = not tuning.data.intercept
        return series(tuning.coefficients_at(tuning.value(None))[first:], tuning.coefficient_names[first:])

    @public
    def predict(self, newdata: object = None, s: float | str = "1se", type: str = "link") -> Labelled:
        """Predictions of the fit to all rows, on the scale of the "link" or of the "response".

        Parameters
        ----------
        newdata
            A frame of new rows. By default the fit's own rows are used.
        s
            "1se" or "min" for one of the two choices, or a value of the tuning parameter.
        type
            "link" or "response". For a model of several classes both give the probabilities, and "class"
            gives the likeliest.

        Returns
        -------
        A Series labelled by row, or a DataFrame with a column for each class.
        """
        rule, classes = self._rule(s), self._tuning.classes
        kind = match_option(type, "type", ["link", "response", *["class"] * bool(classes)])
        if kind == "class":
            rule = replace(rule, layout=partial(by_likeliest, levels=classes))
        return self._predicted(newdata, rule, kind == "response")

    def _rule(self, s: float | str = "1se") -> PredictionRule:
        tuning = self._tuning_at(s)
        return tuning.rule(tuning.value(None))

    def tidy(self) -> pd.DataFrame:
        """A row for each tuning value, with broom's columns for cv.glmnet."""
        cvm, cvsd = self._curve.cvm, self._curve.cvsd
        along = {self.parameter: self._labels()} if self.parameter else {}
        errors = {"estimate": cvm, "std.error": cvsd, "conf.low": cvm - cvsd, "conf.high": cvm + cvsd}
        return pd.DataFrame({**along, **errors})

    def glance(self) -> pd.DataFrame:
        """One row, with both choices."""
        kinds = ("min", "1se") if self.parameter else ()
        chosen = {f"{self.parameter}.{kind}": getattr(self, f"value_{kind}") for kind in kinds}
        return one_row(chosen | {"nobs": len(self._codes)})

    @public
    def bootstrap(self, R: int = 1000, s: float | str | None = None, level: float = 0.95) -> Bootstrap:
        """Standard errors and intervals, with the tuning value held at the chosen one.

        Parameters
        ----------
        R
            The number of resamples.
        s
            "1se" or "min" for one of the two choices, or a value of the tuning parameter.
        level
            The confidence level.

        Returns
        -------
        A report of the coefficients' standard errors and percentile intervals.
        """
        return bootstrap_of(self._tuning_at(s), R, level)

    @public
    def plot(
        self, main: str | None = None, xlab: str | None = None, ylab: str | None = None, ax: "Target" = None
    ) -> "Figure":
        """Error against complexity, with one-standard-error bars and both choices.

        Parameters
        ----------
        main, xlab, ylab
            Text in place of the plot's own title or axis label.
        ax
            The matplotlib axes to draw on, one for each panel. By default a new figure is made.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.resampling.error_plots import plot_cross_validation

        choices = self._least, self._simplest
        return plot_cross_validation(self._tuning, self._curve, choices, main, xlab, ylab, ax)

    def _value_at(self, position: int) -> float:
        if not self.parameter:
            raise AttributeError("This fit has no tuning parameter.")
        value: float = self._labels()[position].item()
        return value

    def _labels(self) -> Index:
        grid, tuning = self.grid, self._tuning
        whole = tuning.is_count and (grid == np.round(grid)).all()
        return pd.Index(grid.astype(int) if whole else grid, name=tuning.parameter)

    def _along(self, values: Floats) -> "pd.Series[float] | float":
        return series(values, self._labels()) if self.parameter else float(values[0])

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"\nCross-validation: {self._codes.max() + 1} folds of {len(self._codes)} rows"
        yield f"\nMeasure: {self.name}\n"
        at = np.array([self._least, self._simplest])
        values = np.column_stack([self.grid[at], at + 1, self._curve.cvm[at], self._curve.cvsd[at]])
        if self.parameter:
            yield numeric_table(values, ["min", "1se"], [self.parameter, "Index", "Measure", "SE"], digits)
        else:
            yield numeric_table(values[:1, 2:], [""], ["Measure", "SE"], digits)
