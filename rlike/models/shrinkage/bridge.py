"""bridge: least squares with a penalty on any power of the slopes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import number, public
from rlike.arrays import Floats, Labelled
from rlike.design.frame import formula_data
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, specify
from rlike.fits.penalties import penalties
from rlike.fits.refitting import record_fit
from rlike.fits.rules import PredictionRule, by_model
from rlike.models.shrinkage.base import (
    ShrunkFit,
    checked_problem,
    one_or_all,
    problem_of,
)
from rlike.models.shrinkage.solver.bridge import bridge_slopes, default_lambdas, effective_df
from rlike.reports.base import Section
from rlike.reports.tidy import one_row
from rlike.resampling.folds import Sample
from rlike.resampling.tuning import Tuning
from rlike.rtext import format_number, numeric_table, numeric_vector, round_to

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target

LARGEST_POWER = 1000.0


@public
def bridge(
    formula: FormulaLike,
    data: object = None,
    q: float = 1.0,
    lambda_: ArrayLike | None = None,
    *,
    subset: RowArgument = None,
    weights: RowArgument = None,
    na_action: object = "na.omit",
    contrasts: Mapping[str, object] | None = None,
    offset: RowArgument = None,
    env: Environment | None = None,
) -> "Bridge":
    """Minimizes RSS + λ Σ|β|^q over predictors scaled to unit variance, with a free intercept.

    For 0 < q < 1 there are many local minima, and it returns the best that a search from many starts finds.

    Parameters
    ----------
    formula, data, subset, weights, na_action, contrasts, offset, env
        As in `lm`.
    q
        The power in the penalty: 2 is ridge, 1 the lasso and 0 the best subset.
    lambda_
        The penalties; by default a path of 50.

    Returns
    -------
    A fit with a model for each penalty.

    >>> from rlike import bridge, data
    >>> bridge("mpg ~ wt + hp + qsec", data("mtcars"), q=0, lambda_=20).coef().round(3).to_dict()
    {'(Intercept)': 37.227, 'wt': -3.878, 'hp': -0.032, 'qsec': 0.0}
    """
    call = record_fit(bridge, locals())
    specification = specify(formula, data, subset, weights, offset, na_action, contrasts, env)
    q, rows = number(q, "q", 0.0, LARGEST_POWER), formula_data(specification)
    problem = checked_problem(rows).standardized()
    lambdas = default_lambdas(problem, q) if lambda_ is None else penalties(lambda_, "lambda_")
    return Bridge(call, rows, problem, q, lambdas, bridge_slopes(problem, q, lambdas))


@dataclass(frozen=True, eq=False)
class Bridge(ShrunkFit):
    """Bridge fits of power `q` at the penalties `lambda_`. Methods solve the problem at any other.

    Each penalty has its `coefficients`, degrees of freedom `df`, residual sum of squares `deviance`, and
    `objective`, which adds the penalty to that. `scales` are what the predictors were divided by.
    """

    q: float
    _lambdas: Floats
    _slopes: Floats
    _default_digits: ClassVar[int] = 4

    @property
    def lambda_(self) -> Floats | float:
        return one_or_all(self._lambdas)

    @property
    def coefficients(self) -> Labelled:
        return self.coef()

    @property
    def df(self) -> Floats | float:
        """The number of slopes that are not zero; for q > 1, the effective degrees of freedom."""
        return one_or_all(self._df)

    @property
    def deviance(self) -> Floats | float:
        """The residual sum of squares."""
        return one_or_all(self._problem.rss(self._slopes))

    @property
    def objective(self) -> Floats | float:
        """RSS + λ Σ|β|^q."""
        used = (self._slopes != 0) & (self._lambdas > 0)
        powers = np.power(np.abs(self._slopes), self.q, out=np.zeros(used.shape), where=used)
        return one_or_all(self._problem.rss(self._slopes) + self._lambdas * powers.sum(axis=0))

    @public
    def coef(self, lambda_: ArrayLike | None = None) -> Labelled:
        """The coefficients on the predictors' own scale, with a column for each penalty.

        Parameters
        ----------
        lambda_
            The penalties; by default the fit's own.

        Returns
        -------
        A Series for one penalty, or a DataFrame with a column for each.
        """
        coefficients, models = self._at(lambda_)
        return by_model(self._shown(coefficients), self._terms, models)

    @public
    def predict(self, newdata: object = None, lambda_: ArrayLike | None = None) -> Labelled:
        """Predictions for new rows, or for the fit's own, with a column for each penalty.

        Parameters
        ----------
        newdata
            A frame of new rows. By default the fit's own rows are used.
        lambda_
            The penalties; by default the fit's own.

        Returns
        -------
        A Series for one penalty, or a DataFrame with a column for each.
        """
        return self._predicted(newdata, self._rule(lambda_))

    def _rule(self, lambda_: ArrayLike | None = None) -> PredictionRule:
        return PredictionRule.linear(*self._at(lambda_))

    def tuning(self) -> Tuning:
        grid = np.unique(self._lambdas)[::-1]
        return Tuning(
            self.model_data,
            self._refit,
            "lambda",
            grid,
            log_scale=True,
            coefficients=lambda s: self._at(s)[0],
            simpler_when_larger=True,
        )

    def tidy(self) -> pd.DataFrame:
        """A row for each term at each penalty."""
        return self._tidy_path(self._at(None)[0], {"lambda": self._lambdas, "dev.ratio": self._explained})

    def glance(self) -> pd.DataFrame:
        """One row on the fit at the smallest penalty."""
        at = self._lambdas.argmin()
        row = {"q": self.q, "lambda": self._lambdas[at], "df": self._df[at], "dev.ratio": self._explained[at]}
        return one_row(row | {"nobs": self.nobs()})

    @public
    def plot(
        self,
        xvar: str = "log.lambda",
        *,
        label: bool = True,
        main: str | None = None,
        xlab: str | None = None,
        ylab: str | None = None,
        ax: "Target" = None,
    ) -> "Figure":
        """Plots the path of each standardized slope.

        Parameters
        ----------
        xvar
            The horizontal axis: "log.lambda", "lambda", "df", "norm" (L1) or "fraction" (of the largest
            norm).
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

        texts = (f"q = {self.q:g}" if main is None else main, xlab, ylab)
        return plot_penalized(
            self._lambdas, self._slopes, self._df, self.model_data.names, xvar, label, texts, ax
        )

    @cached_property
    def _df(self) -> Floats:
        models = zip(self._lambdas, self._slopes.T, strict=True)
        return np.array([effective_df(self._problem, self.q, *model) for model in models])

    @property
    def _explained(self) -> Floats:
        left = self._problem.rss(self._slopes) / (self._problem.y @ self._problem.y)
        return np.where(self._slopes.any(axis=0), 1 - left, 0.0)

    def _at(self, lambda_: ArrayLike | None) -> "tuple[Floats, pd.Index[float]]":
        lambdas = self._lambdas if lambda_ is None else penalties(lambda_, "lambda_")
        fitted = {value: at for at, value in enumerate(self._lambdas.tolist())}
        if fitted.keys() >= set(lambdas.tolist()):
            slopes = self._slopes[:, [fitted[value] for value in lambdas.tolist()]]
        else:
            slopes = bridge_slopes(self._problem, self.q, lambdas)
        return self._problem.coefficients(slopes), pd.Index(lambdas, name="lambda", copy=True)

    def _refit(self, sample: Sample, values: Floats) -> Floats:
        problem = problem_of(self.model_data, sample).standardized()
        return problem.coefficients(bridge_slopes(problem, self.q, values))

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"\nCall:\n{self.call}\n"
        title, count = f"Bridge regression with q = {format_number(self.q, digits)}", len(self._lambdas)
        if count == 1:
            yield f"{title} and lambda = {format_number(self._lambdas[0], digits)}\n\nCoefficients:"
            yield numeric_vector(self.coef(), self._terms, digits, gap=2)
        else:
            yield f"{title}\n"
            values = np.column_stack(
                [round_to(self._df, 2), round_to(100 * self._explained, 2), self._lambdas]
            )
            yield numeric_table(values, range(1, count + 1), ["Df", "%Dev", "Lambda"], digits)
        yield ""
