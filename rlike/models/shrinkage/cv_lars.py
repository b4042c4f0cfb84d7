"""cv_lars: cross-validation along a lars path."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from rlike.arguments import match_option, numbers_in, public
from rlike.arrays import Floats
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument
from rlike.errors import InputError
from rlike.fits.formula_or_matrix import record_fit_call
from rlike.models.shrinkage.base import checked_problem, problem_of
from rlike.models.shrinkage.lars_estimator import LarsEstimator, rows_of, slopes_at
from rlike.models.shrinkage.solver.least_angle import DEFAULT_EPS
from rlike.models.shrinkage.solver.problem import Problem
from rlike.resampling.assignment import dealt_folds
from rlike.resampling.cross_validation import CrossValidation
from rlike.resampling.error_curves import best_and_simplest, curve_by_fold
from rlike.resampling.folds import Folds, Sample, fold_codes
from rlike.resampling.held_out import ErrorCurve

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target


@public
def cv_lars(
    x: object = None,
    y: object = None,
    K: int = 10,
    index: ArrayLike | None = None,
    trace: bool = False,
    plot_it: bool = True,
    se: bool = True,
    type: str = "lasso",
    mode: str | None = None,
    *,
    normalize: bool = True,
    intercept: bool = True,
    eps: float = DEFAULT_EPS,
    max_steps: int | None = None,
    use_Gram: bool = True,
    foldid: ArrayLike | None = None,
    formula: "FormulaLike | None" = None,
    data: object = None,
    subset: RowArgument = None,
    weights: RowArgument = None,
    na_action: object = None,
    contrasts: Mapping[str, object] | None = None,
    env: Environment | None = None,
) -> "CvLars":
    """Cross-validates a `lars` path, on R's folds.

    Parameters
    ----------
    x, y, type, normalize, intercept, eps, max_steps, use_Gram, formula, data, subset, weights, na_action
        As in `lars`.
    contrasts, env
        As in `lars`.
    K
        The number of random folds.
    index
        The points on the path at which to measure the error, in the units of `mode`.
    trace
        Whether to print each fold's steps.
    plot_it
        Whether to draw the curve, as R does by default.
    se
        Whether the plot has bars of one standard error.
    mode
        "fraction" of the full L1 norm, or "step". The default is "step" for the types "lar" and "stepwise".
    foldid
        Each row's fold, in place of random ones.

    Returns
    -------
    A result with the error `cv` and its standard error `cv_error` at each `index`, and the choices
    `index_min` and `index_1se`.

    >>> from rlike import cv_lars, data, set_seed
    >>> set_seed(1)
    >>> round(cv_lars("y ~ .", data("diabetes"), plot_it=False).index_1se, 2)
    0.36
    """
    given = locals()
    call, estimator = record_fit_call(cv_lars, given), LarsEstimator.of(given)
    mode = estimator.mode if mode is None else match_option(mode, "mode", ("fraction", "step"))
    rows = rows_of(given, estimator.intercept)
    folds = Folds(rows, dealt_folds(rows.n, K) if foldid is None else fold_codes(rows, K, foldid))
    whole = checked_problem(
        rows, estimator.intercept, estimator.normalize, Sample(rows, merged=lambda _: folds.whole)
    )
    grid = _default_index(estimator, whole, folds, mode) if index is None else _checked_index(index, mode)
    curve = _error_curve(estimator, folds, grid, mode, trace, use_Gram)
    choices = best_and_simplest(curve, np.argsort(grid, kind="stable"))
    result = CvLars(
        call, rows, partial(estimator.tuning, rows, mode, grid), grid, folds.codes, curve, *choices
    )
    if plot_it:
        result.plot(se=se)
    return result


def _default_index(estimator: LarsEstimator, whole: Problem, folds: Folds, mode: str) -> Floats:
    """The steps are those of the path on all rows, as far as the smallest training side is sure to go."""
    most = max(int(folds.sizes.sum() - folds.sizes.max()) - 1, 1)
    shortened = replace(estimator, max_steps=min(most, estimator.max_steps or most))
    return estimator.grid(mode, len(shortened.path(whole)[1].moves) if mode == "step" else 0)


def _checked_index(index: ArrayLike, mode: str) -> Floats:
    values = numbers_in(index, "index")
    if mode == "fraction" and not 0 <= values.min() <= values.max() <= 1:
        raise InputError("With mode='fraction', 'index' must lie between 0 and 1.")
    if mode == "step" and not 1 <= values.min() <= values.max() < np.inf:
        raise InputError("With mode='step', 'index' counts from 1, the empty model.")
    return values


def _error_curve(
    estimator: LarsEstimator, folds: Folds, grid: Floats, mode: str, trace: bool, gram: bool
) -> ErrorCurve:
    def squares(fold: int, train: Sample, test: Sample) -> Floats:
        problem, knots = estimator.path(problem_of(folds.data, train, estimator.intercept))
        if trace:
            print(*estimator.trace(problem, knots, gram), f"\n CV Fold {fold + 1} \n", sep="\n")
        return test.rss(problem.coefficients(slopes_at(knots, grid, mode, clip=True)))

    # Unlike cv.glmnet, R's cv.lars gives every fold the same weight.
    return curve_by_fold(folds, list(folds.map(squares)), fold_weights=np.sign(folds.weights))


@dataclass(frozen=True, eq=False)
class CvLars(CrossValidation):
    """A cross-validated lars path, with the parts and methods of any cross-validation.

    At each `index`, in the units of `mode`, the error is `cv` (or `cvm`) with the standard error `cv_error`
    (or `cvsd`). `cvlo` and `cvup` lie one standard error either side. `index_min` and `index_1se` are the
    two choices.
    """

    @property
    def index(self) -> Floats:
        return self.grid

    @property
    def cv(self) -> Floats:
        """The mean squared error at each index."""
        return self._curve.cvm.copy()

    @property
    def cv_error(self) -> Floats:
        """The standard error of `cv`."""
        return self._curve.cvsd.copy()

    @property
    def mode(self) -> str:
        return self.parameter

    @property
    def index_min(self) -> float:
        return self.value_min

    @property
    def index_1se(self) -> float:
        return self.value_1se

    @public
    def plot(
        self,
        main: str | None = None,
        xlab: str | None = None,
        ylab: str | None = None,
        ax: "Target" = None,
        se: bool = True,
    ) -> "Figure":
        """The error against the index, with one-standard-error bars if `se`, and both choices.

        Parameters
        ----------
        main, xlab, ylab
            Text in place of the plot's own title or axis label.
        ax
            The matplotlib axes to draw on, one for each panel. By default a new figure is made.
        se
            Whether the plot has bars of one standard error.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.models.shrinkage.plots import plot_lars_errors

        marks = [self.index_min, self.index_1se]
        return plot_lars_errors(self.index, self._curve, marks, self.mode, se, (main, xlab, ylab), ax)


@public
def plotCVLars(cv_lars_object: CvLars, se: bool = True, *, ax: "Target" = None) -> "Figure":
    """R's name for `plot` of a `cv_lars` result.

    Parameters
    ----------
    cv_lars_object
        A result of `cv_lars`.
    se
        Whether the plot has bars of one standard error.
    ax
        The matplotlib axes to draw on, one for each panel. By default a new figure is made.

    Returns
    -------
    The matplotlib Figure.

    >>> from rlike import cv_lars, data, plotCVLars
    >>> plotCVLars(cv_lars("mpg ~ .", data("mtcars"), plot_it=False)).axes[0].get_ylabel()
    'Cross-Validated MSE'
    """
    if not isinstance(cv_lars_object, CvLars):
        raise InputError("plotCVLars() takes the result of cv_lars().")
    return cv_lars_object.plot(se=se, ax=ax)
