"""smooth_spline: a cubic smoothing spline in one predictor."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import match_option, number, public, whole_number
from rlike.arrays import Floats, numerals
from rlike.design.frame import formula_data
from rlike.design.matrices import matrix_data
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.design.scope import Environment
from rlike.design.specification import RowArgument, specify
from rlike.errors import ArgumentError, InputError
from rlike.fits.formula_or_matrix import renamed
from rlike.fits.refitting import record_fit
from rlike.fits.rules import PredictionRule
from rlike.formulas.terms import Formula
from rlike.models.smooth.splines import FEWEST_VALUES, Basis, Groups, Problem, Spline, usual_knot_count
from rlike.models.smooth.variables import is_bare, read_frame_or_numbers, require_numeric_rows
from rlike.plots import xy
from rlike.reports.base import Section
from rlike.reports.tidy import one_row
from rlike.resampling.tunable import Tunable
from rlike.resampling.tuning import Tuning
from rlike.row_results import RowVector
from rlike.rtext import format_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Settings:
    """The arguments of `smooth_spline`, once checked. `knots` is infinite for all of them."""

    name: str
    df: float | None
    spar: float | None
    lambda_: float | None
    cv: bool
    knots: float | None
    df_offset: float
    penalty: float
    low: float
    high: float | None
    tol: float | None


@dataclass(frozen=True)
class Smoothing:
    """Some rows, ready to be smoothed. The weights that are not zero average one."""

    settings: Settings
    y: Floats
    weights: Floats
    groups: Groups
    problem: Problem

    @staticmethod
    def of(settings: Settings, rows: AnyData) -> "Smoothing":
        groups = Groups.of(rows.predictors.dense()[:, 0], settings.tol)
        given = rows.weights
        weights = np.ones(rows.n) if given is None else given * (np.count_nonzero(given) / given.sum())
        totals, distinct = groups.totals(weights), len(groups.x)
        if (count := np.count_nonzero(totals)) < FEWEST_VALUES:
            raise InputError(
                f"A spline needs {FEWEST_VALUES} distinct values, but '{settings.name}' has {count}."
            )
        if settings.df is not None and settings.df > count:
            raise InputError(
                f"'df' is {settings.df:g}, but '{settings.name}' has only {count:,} distinct values."
            )
        knots = int(min(settings.knots or usual_knot_count(distinct), distinct))
        if settings.knots is None and settings.df is not None and settings.df > knots:
            knots = distinct
        basis = Basis.on(groups.x, knots)
        problem = Problem(basis, *basis.rows(groups.x), groups.means(rows.y, weights, totals), totals)
        return Smoothing(settings, rows.y, weights, groups, problem)

    @cached_property
    def _within(self) -> float:
        return float(self.weights @ np.square(self.y - self.problem.y[self.groups.places]))

    def gcv(self, spline: Spline) -> float:
        (squares, df), n = self.problem.squares_and_df(spline), np.count_nonzero(self.weights)
        rest = 1 - (self.settings.df_offset + self.settings.penalty * df) / n
        return float((self._within + squares) / n / rest**2) if rest > 1e-7 else 1e300

    def _left_out_groups(self, spline: Spline) -> float:
        """As in R, the search leaves out one distinct x at a time."""
        problem = self.problem
        heights, variances = spline.on(problem.firsts, problem.rows)
        rest = 1 - problem.weights * variances
        return (
            float(problem.weights @ np.square((problem.y - heights) / rest)) if rest.min() > 1e-9 else 1e300
        )

    def press(self, spline: Spline) -> float:
        """The mean squared error of leaving out one row at a time."""
        heights, variances = spline.on(self.problem.firsts, self.problem.rows)[:, self.groups.places]
        with np.errstate(divide="ignore", invalid="ignore"):
            errors = (self.y - heights) / (1 - self.weights * variances)
        return float(np.average(errors**2, weights=self.weights))

    def chosen(self) -> tuple[float, Spline]:
        """The spar, which is NaN if lambda was given, and its spline."""
        settings, problem = self.settings, self.problem
        if settings.lambda_ is not None:
            return math.nan, problem.at_lambda(settings.lambda_)
        if settings.spar is not None:
            spar = settings.spar
        elif settings.df is not None:
            spar = problem.spar_for(settings.df, f"The spline in '{settings.name}'")
        else:
            criterion = self._left_out_groups if settings.cv else self.gcv
            spar = problem.best_spar(criterion, settings.low, settings.high)
        return spar, problem.at_spar(spar)


@dataclass(frozen=True, eq=False)
class SplineFit(Tunable):
    """A smoothing spline.

    At each distinct value `x` it has the fitted `y`, the mean response `yin`, the total weight `w` and the
    leverage `lev`. Its other parts are `fitted_values`, `residuals`, the number of rows `n`, `df`, `spar`,
    `lambda_`, their `ratio`, the means' sum of squares `pen_crit`, and `cv_crit`, which is the leave-one-out
    error if `cv` and otherwise the GCV score.
    """

    spar: float
    _smoothing: Smoothing
    _spline: Spline

    @property
    def x(self) -> Floats:
        return self._smoothing.groups.x.copy()

    @property
    def y(self) -> Floats:
        return np.asarray(self._at_groups()[0])

    @property
    def yin(self) -> Floats:
        return self._smoothing.problem.y.copy()

    @property
    def w(self) -> Floats:
        return self._smoothing.problem.weights.copy()

    @property
    def lev(self) -> Floats:
        return np.asarray(self._at_groups()[1] * self.w)

    @property
    def n(self) -> int:
        return self.model_data.n

    @property
    def df(self) -> float:
        return self._smoothing.problem.squares_and_df(self._spline)[1]

    @property
    def pen_crit(self) -> float:
        return self._smoothing.problem.squares_and_df(self._spline)[0]

    @property
    def lambda_(self) -> float:
        return self._spline.lambda_

    @property
    def ratio(self) -> float:
        return self._smoothing.problem.ratio

    @property
    def cv(self) -> bool:
        return self._smoothing.settings.cv

    @property
    def cv_crit(self) -> float:
        score = (self._smoothing.press if self.cv else self._smoothing.gcv)(self._spline)
        return score if score < 1e300 else math.inf

    def _at_groups(self) -> Floats:
        return self._spline.on(self._smoothing.problem.firsts, self._smoothing.problem.rows)

    def _curve(self) -> tuple[Floats, Floats]:
        """What `lines` and `points` draw."""
        return self.x, self.y

    def nobs(self) -> int:
        """The number of rows used, leaving out those of weight zero."""
        return int(np.count_nonzero(self._smoothing.weights))

    def hatvalues(self) -> RowVector:
        """The leverage of each row."""
        smoothing = self._smoothing
        return self.per_row(self._at_groups()[1][smoothing.groups.places] * smoothing.weights)

    def _rule(self) -> PredictionRule:
        return PredictionRule(partial(_heights, self._spline, 0), read=read_frame_or_numbers)

    @public
    def predict(self, x: object = None, deriv: int = 0, *, newdata: object = None) -> Any:
        """The spline or a derivative of it. Beyond the data it is a straight line.

        Parameters
        ----------
        x, newdata
            The values of the predictor, or a frame of new rows. By default, the fit's distinct values.
        deriv
            Which derivative, from 0 to 3.

        Returns
        -------
        For values, a DataFrame with the columns `x` and `y`. For a frame, a value for each row.
        """
        if (order := whole_number(deriv, "deriv", 0)) > 3:
            raise InputError(f"'deriv' must be 0, 1, 2 or 3, not {order}.")
        x = newdata if x is None else x
        if x is not None and not is_bare(x):
            return self._predicted(x, replace(self._rule(), compute=partial(_heights, self._spline, order)))
        at = self.x if x is None else read_frame_or_numbers(self.model_data, x).dense()[:, 0]
        index = x.index if isinstance(x, pd.Series) else None
        return pd.DataFrame({"x": at, "y": self._spline.at(at, order)}, index=index)

    @public
    def plot(self, type: str = "p", **options: Any) -> "Figure":
        """Draws the fitted values at the distinct values of x. `lines(fit)` adds the curve to a plot.

        Parameters
        ----------
        type, **options
            As in `plot`.

        Returns
        -------
        The Figure.
        """
        labels: dict[str, Any] = {
            "xlab": self._smoothing.settings.name,
            "ylab": self.model_data.response_name,
        }
        return xy.plot(self.x, self.y, type, **labels | options)

    def tuning(self) -> Tuning:
        most = min(max(20, 2 * self.df), max(2, len(self.x) // 2))
        grid = np.unique([*np.geomspace(2, most, 15).round(1), chosen := round(self.df, 6)])
        predict = partial(_at_dfs, self._smoothing.settings)
        return Tuning(self.model_data, None, "df", grid, chosen=chosen, predict=predict)

    def tidy(self) -> pd.DataFrame:
        """A row for each distinct `x`, with its `estimate`, since there are no coefficients to read."""
        return pd.DataFrame({"x": self.x, "estimate": self.y, "weight": self.w, "leverage": self.lev})

    def glance(self) -> pd.DataFrame:
        """One row with the degrees of freedom, the smoothing parameters and the criteria."""
        criteria = {"cv.crit": self.cv_crit, "pen.crit": self.pen_crit}
        return one_row(
            {"df": self.df, "lambda": self.lambda_, **criteria, "spar": self.spar, "nobs": self.nobs()}
        )

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        shown = partial(format_number, digits=digits)
        yield from ("Call:", *self.call.lines())
        yield f"\nSmoothing Parameter  spar= {shown(self.spar)}  lambda= {shown(self.lambda_)}"
        yield f"Equivalent Degrees of Freedom (Df): {shown(self.df)}"
        weighted = "" if self.model_data.weights is None else "weighted "
        yield f"Penalized Criterion ({weighted}RSS): {shown(self.pen_crit)}"
        yield f"{'PRESS(l.o.o. CV)' if self.cv else 'GCV'}: {shown(self.cv_crit)}"


def _heights(spline: Spline, deriv: int, rows: Predictors) -> Floats:
    return spline.at(rows.dense()[:, 0], deriv)[:, None]


def _at_dfs(settings: Settings, train: AnyData, rows: Predictors, dfs: Floats) -> Floats:
    """More degrees of freedom than the training rows allow get NaN."""
    problem = Smoothing.of(replace(settings, df=float(dfs.min())), train).problem
    most = min(problem.basis.size, int(np.count_nonzero(problem.weights)))
    at, result = problem.basis.rows(rows.dense()[:, 0]), np.full((rows.n, len(dfs)), np.nan)
    for column in np.flatnonzero(dfs <= most):
        result[:, column] = problem.at_spar(problem.spar_for(dfs[column], "The spline")).on(*at)[0]
    return result


@public
def smooth_spline(
    x: object,
    y: object = None,
    w: ArrayLike | None = None,
    df: float | None = None,
    spar: float | None = None,
    lambda_: float | None = None,
    cv: bool = False,
    all_knots: bool = False,
    nknots: int | None = None,
    keep_data: bool = True,
    df_offset: float = 0,
    penalty: float = 1,
    control_spar: Mapping[str, object] | None = None,
    tol: float | None = None,
    *,
    data: object = None,
    weights: RowArgument = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    env: Environment | None = None,
) -> SplineFit:
    """Fits a cubic smoothing spline. Without `df`, `spar` or `lambda_`, cross-validation sets its smoothness.

    Parameters
    ----------
    x, y
        The predictor and the response; two columns; a response alone, against its position; or a formula.
    w
        The weights that go with vectors.
    df
        The trace of the smoother: from 2, a straight line, to the number of distinct values.
    spar
        The smoothness on a scale that usually runs from 0 to 1.
    lambda_
        The penalty on the squared second derivative, for x scaled to run from 0 to 1.
    cv
        Whether to use the leave-one-out error in place of GCV.
    all_knots, nknots
        Whether every distinct value is a knot, or else how many are. By default under 50 values all are.
    keep_data
        Not needed: the fit always has its rows.
    df_offset, penalty
        GCV charges `df_offset + penalty * df` degrees of freedom.
    control_spar
        A dict with the ends `low` and `high` of the search for `spar`. R's other entries are not needed.
    tol
        Values of x this close count as one. By default it is a millionth of their interquartile range.
    data, weights, subset, na_action, env
        With a formula, as in `lm`.

    Returns
    -------
    The fit, with `df`, `lambda_`, and the curve as `x` and `y`.

    >>> from rlike import data
    >>> cars = data("cars")
    >>> round(smooth_spline(cars.speed, cars.dist, spar=0.6).df, 4)
    4.46
    """
    call = record_fit(smooth_spline, locals(), code=("x", "subset", "weights"))
    rows: AnyData
    if isinstance(x, str | Formula):
        if w is not None or (y is not None and data is not None):
            raise ArgumentError("With a formula, give 'data' and 'weights' in place of 'y' and 'w'.")
        if y is not None:
            data, call = y, renamed(call, call.parameters, y="data")
        rows = variables = formula_data(specify(x, data, subset, weights, None, na_action, None, env))
        require_numeric_rows(variables, "smooth_spline()")
    elif data is not None or subset is not None or weights is not None:
        raise ArgumentError("'data', 'subset' and 'weights' go with a formula. Vectors take weights as 'w'.")
    else:
        if y is None:
            x, y = _two_columns(x)
            call = replace(call, options={**call.options, "y": np.array(y)})
        rows = matrix_data(x, y, weights=w, naming=partial(numerals, prefix="x"))
    if len(rows.names) != 1:
        raise InputError(
            f"smooth_spline() takes one predictor, not {len(rows.names)}. See loess() and gam()."
        )
    if sum(value is not None for value in (df, spar, lambda_)) > 1:
        raise InputError("Give only one of 'df', 'spar' and 'lambda_'.")
    known = ("low", "high", "tol", "eps", "maxit", "trace")
    ends = {match_option(name, "control_spar", known): value for name, value in (control_spar or {}).items()}
    low = number(ends.get("low", -1.5), "low", -4, 8)
    settings = Settings(
        rows.names[0] if isinstance(x, str | Formula | pd.Series) else "x",
        None if df is None else number(df, "df", 2),
        None if spar is None else number(spar, "spar", -4, 8),
        None if lambda_ is None else number(lambda_, "lambda_", 1e-100, 1e100),
        cv,
        math.inf if all_knots else None if nknots is None else whole_number(nknots, "nknots", 2),
        number(df_offset, "df_offset"),
        number(penalty, "penalty"),
        low,
        number(ends["high"], "high", low, 8) if "high" in ends else None,
        None if tol is None else number(tol, "tol", 1e-300),
    )
    smoothing = Smoothing.of(settings, rows)
    spar, spline = smoothing.chosen()
    return SplineFit(call, rows, spar, smoothing, spline)


def _two_columns(given: Any) -> tuple[object, object]:
    """A table's two columns, or a vector after its positions."""
    if np.ndim(given) == 1:
        return np.arange(1.0, len(given) + 1), given
    if np.shape(given)[1:] != (2,):
        raise InputError("Without 'y', 'x' must be a formula, a vector or a table of two columns.")
    if isinstance(given, pd.DataFrame):
        return given.iloc[:, 0], given.iloc[:, 1]
    return np.asarray(given)[:, 0], np.asarray(given)[:, 1]
