"""The result of regsubsets, and its verbs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, cast, overload

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public, whole_number
from rlike.arrays import Floats, Ints, series, table
from rlike.design.formula_design import FormulaDesign
from rlike.design.layout import INTERCEPT
from rlike.errors import InputError
from rlike.fits.rules import PredictionRule
from rlike.models.subsets.outcome import Outcome, problem_of, search
from rlike.models.subsets.plan import Plan
from rlike.models.subsets.summary import SubsetsSummary
from rlike.numerics.least_squares import LeastSquares
from rlike.regression.criteria import Scores, criteria_table, error_variance
from rlike.reports.base import Section
from rlike.reports.tidy import one_row
from rlike.resampling.folds import Sample
from rlike.resampling.tunable import Tunable
from rlike.resampling.tuning import Tuning
from rlike.rtext import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target

Ids: TypeAlias = int | Iterable[int] | None

_ALGORITHMS = {"seqrep": "'sequential replacement'"}


@dataclass(frozen=True, eq=False)
class SubsetsFit(Tunable):
    """The subsets that a search found. A model's `id` is its row in the summary, from 1.

    `method`, `nbest`, `nvmax` and `intercept` describe the search. `xnames` lists the columns, `nn` counts
    the rows, and `nullrss` is the RSS with no predictors.
    """

    outcome: Outcome
    _internal = ("outcome", "plan")

    @property
    def plan(self) -> Plan:
        return self.outcome.problem.plan

    @property
    def xnames(self) -> tuple[str, ...]:
        """The intercept, then the columns forced in, the free ones and those forced out."""
        return self._names(self.plan.order)

    @property
    def method(self) -> str:
        return self.plan.method

    @property
    def nbest(self) -> int:
        return self.plan.nbest

    @property
    def nvmax(self) -> int:
        """The size of the largest subset. As in R, this part counts the intercept."""
        return self.plan.nvmax + self.intercept

    @property
    def intercept(self) -> bool:
        return self.model_data.intercept

    @property
    def nn(self) -> int:
        return self.nobs()

    @property
    def nullrss(self) -> float:
        """The RSS with no predictors."""
        return self.outcome.problem.null_rss

    def nobs(self) -> int:
        """The number of rows used, leaving out those of weight zero."""
        return self.outcome.problem.triangle.count

    @public
    def summary(
        self, all_best: bool = True, matrix: bool = True, matrix_logical: bool = False, df: int | None = None
    ) -> SubsetsSummary:
        """The table of subsets, with their criteria.

        Parameters
        ----------
        all_best
            Whether to show all the subsets kept, rather than the best of each size.
        matrix
            Whether to make the printed table, `outmat`.
        matrix_logical
            Whether that table holds True and False rather than stars.
        df
            The total degrees of freedom; by default the rows less the intercept.

        Returns
        -------
        A report with R's parts, such as `which`, `rss`, `cp` and `bic`.
        """
        scores = self._criteria(df)
        rows = np.arange(len(scores.rss)) if all_best else np.unique(scores.sizes, return_index=True)[1]
        return SubsetsSummary(self, rows, scores, bool(matrix), bool(matrix_logical))

    @public
    def criteria(self, convention: str = "R") -> pd.DataFrame:
        """A row of criteria for each model. With the convention "R", `bic` is the summary's.

        Parameters
        ----------
        convention
            As in the function `criteria`.

        Returns
        -------
        A DataFrame with a row for each model.
        """
        scores = self._criteria()
        fits = [self._model(id + 1) for id in range(len(scores.rss))]
        rows = criteria_table(scores, self.model_data, fits, convention)
        return rows.assign(bic=scores.relative_bic()) if convention == "R" else rows

    @overload
    def coef(self, id: int, vcov: bool = ...) -> "pd.Series[float]": ...
    @overload
    def coef(self, id: Iterable[int], vcov: bool = ...) -> "list[pd.Series[float]]": ...
    @public
    def coef(self, id: Ids = None, vcov: bool = False) -> "pd.Series[float] | list[pd.Series[float]]":
        """The least-squares coefficients of some of the models.

        Parameters
        ----------
        id
            The number of a model in the summary, from 1, or several numbers.
        vcov
            Whether to put their covariance in `attrs["vcov"]`.

        Returns
        -------
        A Series by coefficient, or a list of them for several models.
        """
        if isinstance(id, Iterable) and not isinstance(id, str):
            return [self.coef(one, vcov) for one in id]
        columns, solution = self._model(id)
        coefficients = series(solution.coefficients[:, 0], self._names(columns))
        if vcov:
            coefficients.attrs["vcov"] = self._covariance(columns, solution)
        return coefficients

    @overload
    def vcov(self, id: int) -> pd.DataFrame: ...
    @overload
    def vcov(self, id: Iterable[int]) -> list[pd.DataFrame]: ...
    @public
    def vcov(self, id: Ids = None) -> pd.DataFrame | list[pd.DataFrame]:
        """The covariance of one model's coefficients, or a list. It takes no account of the search.

        Parameters
        ----------
        id
            The number of a model in the summary, from 1, or several numbers.

        Returns
        -------
        A square DataFrame, or a list of them for several models.
        """
        if isinstance(id, Iterable) and not isinstance(id, str):
            return [self.vcov(one) for one in id]
        return self._covariance(*self._model(id))

    @overload
    def predict(self, newdata: object = ..., id: int = ...) -> "pd.Series[float]": ...
    @overload
    def predict(self, newdata: object = ..., id: Iterable[int] = ...) -> pd.DataFrame: ...
    @public
    def predict(self, newdata: object = None, id: Ids = None) -> "pd.Series[float] | pd.DataFrame":
        """One model's predictions for `newdata` or the fit's own rows; for several, a column for each.

        Parameters
        ----------
        newdata
            A frame of new rows. By default the fit's own rows are used.
        id
            The number of a model in the summary, from 1, or several numbers.

        Returns
        -------
        A Series labelled by row, or a DataFrame for several models.
        """
        return self._predicted(newdata, self._rule(id))

    def _rule(self, id: Ids = None) -> PredictionRule:
        is_list = isinstance(id, Iterable) and not isinstance(id, str)
        ids = list(cast(Iterable[int], id)) if is_list else [id]
        coefficients = np.zeros((1 + len(self.model_data.names), len(ids) or 1))
        for column, (chosen, solution) in zip(coefficients.T, map(self._model, ids or [None]), strict=True):
            column[0], column[1 + chosen] = solution.intercepts[0], solution.slopes[:, 0]
        rule = PredictionRule.linear(coefficients)
        return replace(rule, layout=partial(table, columns=pd.Index(ids))) if is_list else rule

    def tidy(self) -> pd.DataFrame:
        """broom's table: a row for each model, with its columns and criteria."""
        report = self.summary()
        parts = {
            "r.squared": report.rsq,
            "adj.r.squared": report.adjr2,
            "BIC": report.bic,
            "mallows_cp": report.cp,
        }
        return pd.concat([report.which.set_axis(report.rsq.index), pd.DataFrame(parts)], axis=1).reset_index(
            drop=True
        )

    def glance(self) -> pd.DataFrame:
        """One row about the search, with the id of the model that each criterion chooses."""
        scores = self._criteria()
        losses = {"adj.r.squared": -scores.adjr2(), "BIC": scores.relative_bic(), "mallows_cp": scores.cp()}
        ids = {
            f"id.{name}": np.nan if np.isnan(loss).all() else np.nanargmin(loss) + 1
            for name, loss in losses.items()
        }
        return one_row({"method": self.method, "models": len(scores.rss)} | ids | {"nobs": self.nobs()})

    @public
    def plot(
        self,
        labels: Sequence[str] | None = None,
        main: str | None = None,
        scale: str | None = None,
        col: Sequence[Any] | None = None,
        *,
        type: str = "table",
        ax: "Target" = None,
    ) -> "Figure":
        """Plots the models that the search found.

        Parameters
        ----------
        labels
            The names of the table's columns; by default the coefficients'.
        main
            Text in place of the plot's own title or axis label.
        scale
            The criterion: "bic" (the table's default), "Cp", "adjr2", "r2" or "rss".
        col
            The table's colours, from the best model to the worst.
        type
            R's "table" of the models from worst to best, the "criteria" by size, or the RSS of all
            "subsets".
        ax
            The matplotlib axes to draw on, one for each panel. By default a new figure is made.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.models.subsets import plots as subsets

        kind = match_option(type, "type", ("table", "criteria", "subsets"))
        if kind == "table":
            return subsets.plot_table(self.summary(), labels, main, scale or "bic", col, ax)
        if kind == "criteria":
            return subsets.plot_criteria(self.summary(), main, scale, ax)
        return subsets.plot_every_subset(self, main, ax)

    def tuning(self) -> Tuning:
        """The best model of each size, from that of the forced columns alone."""
        sizes = np.arange(len(self.plan.forced), self.outcome.sizes.max() + 1)
        refit = partial(_refit, self.plan, self.model_data.is_wide)
        return Tuning(
            self.model_data, refit, "size", sizes, coefficients=self._best_coefficients, is_count=True
        )

    def _best_coefficients(self, sizes: Floats) -> Floats:
        if _checked_sizes(self.plan, sizes).max() > self.outcome.sizes.max():
            raise InputError(f"The largest subset has size {self.outcome.sizes.max()}, not {sizes.max():g}.")
        return self.outcome.best_coefficients(sizes)

    def _criteria(self, df: int | None = None) -> Scores:
        outcome, full = self.outcome, self.outcome.problem.full
        n, variance = self.nobs(), error_variance(full)
        if df is not None:
            n = whole_number(df, "df") + self.model_data.intercept
            variance = float(full.rss[0]) / (n - full.rank) if full and n > full.rank else np.nan
        return Scores(outcome.rss, outcome.sizes, self.model_data.intercept, n, self.nullrss, variance)

    def _checked(self, id: object) -> int:
        count = len(self.outcome.rss)
        if id is None:
            raise InputError(f"Choose a model with 'id', its row in the summary: from 1 to {count}.")
        if (number := whole_number(id, "id")) > count:
            raise InputError(
                f"'id' is {number}, but the search kept {count} models. See 'nvmax' and 'nbest'."
            )
        return number

    def _model(self, id: object) -> tuple[Ints, LeastSquares]:
        order = np.array(self.plan.order)
        columns = order[self.outcome.which[self._checked(id) - 1, order]]
        return columns, self.outcome.problem.fit(columns)

    def _names(self, columns: Iterable[int]) -> tuple[str, ...]:
        names = self.model_data.names
        return (INTERCEPT,) * self.model_data.intercept + tuple(names[at] for at in columns)

    def _covariance(self, columns: Ints, solution: LeastSquares) -> pd.DataFrame:
        root, names = solution.covariance_root(), self._names(columns)
        return table(error_variance(solution) * root @ root.T, names, names)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        plan, intercept = self.plan, self.model_data.intercept
        yield "Subset selection object"
        if isinstance(self.model_data.design, FormulaDesign):
            yield f"Call: {self.call}"
        yield f"{len(plan.order)} Variables {' (and intercept)' if intercept else ''}"
        flags = np.where(
            [np.isin(plan.order, plan.forced), np.isin(plan.order, plan.barred)], "TRUE", "FALSE"
        )
        yield Table(flags.tolist(), self.xnames[intercept:], ["Forced in", "Forced out"])
        yield f"{plan.nbest} subsets of each size up to {plan.nvmax}"
        yield f"Selection Algorithm: {_ALGORITHMS.get(plan.method, plan.method)}"


def _checked_sizes(plan: Plan, sizes: Floats) -> Floats:
    smallest, largest = len(plan.forced), len(plan.candidates)
    for size in sizes:
        if not (smallest <= size <= largest and size == int(size)):
            raise InputError(f"The size must be a whole number from {smallest} to {largest}, not {size:g}.")
    return sizes


def _refit(plan: Plan, wide: bool, sample: Sample, sizes: Floats) -> Floats:
    again = replace(plan, nbest=1, nvmax=int(_checked_sizes(plan, sizes).max()))
    return search(problem_of(again, sample, wide)).best_coefficients(sizes)
