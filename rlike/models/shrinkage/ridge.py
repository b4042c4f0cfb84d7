"""lm_ridge: ridge regression as in MASS, by penalty or by effective degrees of freedom."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import numbers_in, public
from rlike.arrays import Floats, Labelled, series
from rlike.design.frame import formula_data
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, specify
from rlike.errors import ArgumentError, InputError
from rlike.fits.penalties import penalties
from rlike.fits.refitting import record_fit
from rlike.fits.rules import PredictionRule, by_model
from rlike.models.shrinkage.base import (
    ShrunkFit,
    checked_problem,
    model_rows,
    one_or_all,
    problem_of,
)
from rlike.models.shrinkage.solver.ridge import RidgeSVD
from rlike.reports.base import Report, Section
from rlike.reports.tidy import one_row
from rlike.resampling.folds import Sample
from rlike.resampling.tuning import Tuning
from rlike.rtext import format_number, format_numbers, numeric_table, numeric_vector

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target


@public
def lm_ridge(
    formula: FormulaLike,
    data: object = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    lambda_: ArrayLike | None = None,
    model: bool = False,
    x: bool = False,
    y: bool = False,
    contrasts: Mapping[str, object] | None = None,
    *,
    df: ArrayLike | None = None,
    standardize: bool = True,
    weights: RowArgument = None,
    offset: RowArgument = None,
    env: Environment | None = None,
) -> "Ridge":
    """Minimizes RSS + λ Σβ² over predictors scaled to unit variance, at each `lambda_` (0 by default).

    Parameters
    ----------
    formula, data, subset, na_action, contrasts, weights, offset, env
        As in `lm`.
    lambda_
        The penalty, or several.
    model, x, y
        These change nothing, as in R.
    df
        Effective degrees of freedom, which choose the penalties in place of `lambda_`.
    standardize
        Whether the penalty applies to scaled predictors, rather than to the slopes on their own scale.

    Returns
    -------
    A fit with a model for each penalty, and R's parts, such as `GCV`, `kHKB` and `kLW`.

    >>> from rlike import data, lm_ridge
    >>> lm_ridge("mpg ~ wt + hp", data("mtcars"), lambda_=[0, 0.5, 10])
                         wt          hp
     0.0 37.22727 -3.877831 -0.03177295
     0.5 37.03538 -3.813197 -0.03188240
    10.0 34.21414 -2.999283 -0.03050068
    """
    call = record_fit(lm_ridge, locals())
    specification = specify(formula, data, subset, weights, offset, na_action, contrasts, env)
    rows = formula_data(specification)
    problem = checked_problem(rows, scaled=standardize)
    problem = problem.standardized() if standardize else problem
    svd = RidgeSVD.of(problem)
    lambdas = _lambdas(svd, lambda_, df, np.zeros(1))
    return Ridge(call, rows, problem, svd, lambdas, None if df is None else numbers_in(df, "df"), standardize)


def _lambdas(svd: RidgeSVD, lambda_: ArrayLike | None, df: ArrayLike | None, default: Floats) -> Floats:
    if df is None:
        return default if lambda_ is None else penalties(lambda_, "lambda_")
    if lambda_ is not None:
        raise ArgumentError("Give 'lambda_' or 'df', and not both.")
    wanted = numbers_in(df, "df")
    if wanted.min() < 0 or wanted.max() > svd.rank:
        raise InputError(f"'df' must lie between 0 and {svd.rank:,}, the rank of the predictors.")
    return svd.lambdas_for(wanted)


@dataclass(frozen=True, eq=False)
class RidgeChoices(Report):
    """Three choices of the penalty. `lambda_` is the one with the least GCV among those fitted."""

    kHKB: float
    kLW: float
    lambda_: float

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"modified HKB estimator is {format_number(self.kHKB, digits)} "
        yield f"modified L-W estimator is {format_number(self.kLW, digits)} "
        yield f"smallest value of GCV  at {format_number(self.lambda_, digits)} "


@dataclass(frozen=True, eq=False)
class Ridge(ShrunkFit):
    """Ridge fits at the penalties `lambda_`. Methods take any other `lambda_` or `df`, exactly.

    `coef` holds the slopes of the predictors once centred by `xm` and divided by `scales`. `ym` is the
    centre of the response, and `Inter` says whether there is an intercept. `df` and `GCV` are by penalty,
    and `kHKB` and `kLW` are two estimates of it. `d` holds the singular values, and `shrinkage` the share
    of each principal component that is kept.
    """

    _svd: RidgeSVD
    _lambdas: Floats
    _given_df: Floats | None
    _standardize: bool
    _internal = ("unscaled_coef",)

    @property
    def lambda_(self) -> Floats | float:
        return one_or_all(self._lambdas)

    @property
    def df(self) -> Floats | float:
        """The effective degrees of freedom Σ d² / (d² + λ), without the intercept."""
        return one_or_all(self._svd.df(self._lambdas))

    @property
    def d(self) -> Floats:
        """The singular values of the scaled predictors."""
        return self._svd.d.copy()

    @property
    def shrinkage(self) -> Labelled:
        """The factors d² / (d² + λ), by principal component and penalty."""
        components = [f"PC{number + 1}" for number in range(self._svd.rank)]
        return by_model(self._svd.shrinkage(self._lambdas), components, format_numbers(self._lambdas))

    @property
    def coef(self) -> Labelled:
        """R's part of this name: the slopes of the scaled predictors. `coef(fit)` undoes the scaling."""
        slopes = self._svd.slopes(self._lambdas)
        return by_model(slopes, self.model_data.names, format_numbers(self._lambdas))

    @property
    def GCV(self) -> "pd.Series[float]":
        """RSS / (n - df)², by penalty."""
        left = self._problem.count - self._svd.df(self._lambdas)
        gcv = self._svd.rss(self._lambdas) / np.where(left > 0, left, np.nan) ** 2
        return series(gcv, format_numbers(self._lambdas))

    @property
    def kHKB(self) -> float:
        """Hoerl, Kennard and Baldwin's penalty, with p - 2 for p."""
        return self._noise_over(self._svd.effects / self._svd.d)

    @property
    def kLW(self) -> float:
        """Lawless and Wang's penalty, with p - 2 for p."""
        return self._problem.weight * self._noise_over(self._svd.effects)

    @property
    def Inter(self) -> int:
        return int(self._problem.intercept)

    @property
    def xm(self) -> "pd.Series[float] | float":
        return series(self._problem.means, self.model_data.names) if self.Inter else np.nan

    @property
    def ym(self) -> float:
        return self._problem.y_mean if self.Inter else np.nan

    def select(self) -> RidgeChoices:
        """The HKB and L-W estimates of the penalty, and the one with the least GCV."""
        best = np.nan_to_num(self.GCV.to_numpy(), nan=np.inf).argmin()
        return RidgeChoices(self.kHKB, self.kLW, float(self._lambdas[best]))

    @public
    def unscaled_coef(self, lambda_: ArrayLike | None = None, df: ArrayLike | None = None) -> Labelled:
        """What `coef(fit)` gives: a row for each penalty. As in R, the intercept's name is empty.

        Parameters
        ----------
        lambda_
            The penalties; by default the fit's own.
        df
            Effective degrees of freedom, which choose the penalties in place of `lambda_`.

        Returns
        -------
        A Series for one penalty, or a DataFrame with a row for each.
        """
        coefficients, models = self._at(lambda_, df)
        values, names = self._shown(coefficients), ("",) * self.Inter + self.model_data.names
        return model_rows(values, names, models)

    @public
    def predict(
        self, newdata: object = None, lambda_: ArrayLike | None = None, df: ArrayLike | None = None
    ) -> Labelled:
        """Predictions for new rows, or for the fit's own, with a column for each penalty.

        Parameters
        ----------
        newdata
            A frame of new rows. By default the fit's own rows are used.
        lambda_
            The penalties; by default the fit's own.
        df
            Effective degrees of freedom, which choose the penalties in place of `lambda_`.

        Returns
        -------
        A Series for one penalty, or a DataFrame with a column for each.
        """
        return self._predicted(newdata, self._rule(lambda_, df))

    def _rule(self, lambda_: ArrayLike | None = None, df: ArrayLike | None = None) -> PredictionRule:
        return PredictionRule.linear(*self._at(lambda_, df))

    def tuning(self) -> Tuning:
        """Tunes over the degrees of freedom if the fit was given those, and otherwise over lambda."""
        if self._given_df is not None:
            grid = np.unique(self._given_df)
            return Tuning(
                self.model_data, self._refit, "df", grid, coefficients=lambda df: self._at(None, df)[0]
            )
        grid = np.unique(self._lambdas)[::-1]
        return Tuning(self.model_data, self._refit, "lambda", grid, log_scale=True, simpler_when_larger=True)

    def tidy(self) -> pd.DataFrame:
        """broom's table: the slopes of the scaled predictors, and their scales, by penalty."""
        names, count = self.model_data.names, len(self._lambdas)
        columns = {
            "lambda": self._lambdas.repeat(len(names)),
            "GCV": self.GCV.to_numpy().repeat(len(names)),
            "term": list(names) * count,
            "estimate": self._svd.slopes(self._lambdas).T.ravel(),
            "scale": np.tile(self._problem.scales, count),
        }
        return pd.DataFrame(columns)

    def glance(self) -> pd.DataFrame:
        """The three choices of the penalty."""
        row = {"kHKB": self.kHKB, "kLW": self.kLW, "lambdaGCV": self.select().lambda_}
        return one_row(row | {"nobs": self.nobs()})

    @public
    def plot(
        self,
        xvar: str | None = None,
        *,
        label: bool = True,
        main: str | None = None,
        xlab: str | None = None,
        ylab: str | None = None,
        ax: "Target" = None,
    ) -> "Figure":
        """Plots the ridge trace: the path of each slope.

        Parameters
        ----------
        xvar
            The horizontal axis: "lambda", "log.lambda", "df", "norm" (L1) or "fraction" (of the largest
            norm). By default it is whichever of lambda and df the fit was given.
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
        from rlike.models.shrinkage.plots import plot_penalized

        xvar = xvar or ("lambda" if self._given_df is None else "df")
        lambdas, names, texts = self._lambdas, self.model_data.names, (main, xlab, ylab)
        slopes, df = self._svd.slopes(lambdas), self._svd.df(lambdas)
        return plot_penalized(lambdas, slopes, df, names, xvar, label, texts, ax)

    def _at(self, lambda_: ArrayLike | None, df: ArrayLike | None) -> tuple[Floats, list[str]]:
        lambdas = _lambdas(self._svd, lambda_, df, self._lambdas)
        return self._problem.coefficients(self._svd.slopes(lambdas)), format_numbers(lambdas)

    def _refit(self, sample: Sample, values: Floats) -> Floats:
        problem = problem_of(self.model_data, sample)
        problem = problem.standardized() if self._standardize else problem
        svd = RidgeSVD.of(problem)
        lambdas = values if self._given_df is None else svd.lambdas_for(values)
        return problem.coefficients(svd.slopes(lambdas))

    def _noise_over(self, signal: Floats) -> float:
        rank = self._svd.rank
        left = self._problem.count - rank - self.Inter
        if left < 1 or not signal.any():
            return np.nan
        return (rank - 2) * self._svd.least_rss / left / float(signal @ signal)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        values = self.unscaled_coef()
        if isinstance(values, pd.Series):
            yield numeric_vector(values, values.index, digits)
        else:
            yield numeric_table(values, values.index, values.columns, digits)


@public
def select(obj: Ridge) -> RidgeChoices:
    """The HKB and L-W estimates of a ridge penalty, and the fitted penalty with the least GCV.

    Parameters
    ----------
    obj
        A fit by `lm_ridge`.

    Returns
    -------
    A report of the three penalties.

    >>> from rlike import data, lm_ridge, select
    >>> select(lm_ridge("mpg ~ wt + hp + qsec", data("mtcars"), lambda_=range(10))).lambda_
    2.0
    """
    if not isinstance(obj, Ridge):
        raise ArgumentError(f"select() takes the result of lm_ridge(), not a {type(obj).__name__}.")
    return obj.select()
