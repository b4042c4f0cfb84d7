"""The fit that survreg returns."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import match_option, numbers_in, public
from rlike.arrays import Floats, Ints, Labelled, numerals, series, table
from rlike.design.extras import Groups, GroupsArgument
from rlike.design.frame import FormulaData
from rlike.design.predictors import Predictors
from rlike.design.tables import with_intercept
from rlike.errors import InputError
from rlike.expressions.survival_times import BETWEEN, EXACT
from rlike.fits.estimability import not_estimable, null_space_of
from rlike.fits.estimates import Estimates, Scores
from rlike.fits.likelihood import LogLik
from rlike.fits.linear_functions import LinearFunctions, matched_columns
from rlike.fits.row_wise import predicts_row_wise
from rlike.fits.rules import PredictionRule
from rlike.fits.table_parts import TableParts
from rlike.inference.comparison import check_comparable, ratio_p_values, table_of_fits
from rlike.inference.estimated import Estimated
from rlike.inference.hypotheses import Covariance
from rlike.inference.wald import wald_tests
from rlike.models.survival.censored_likelihood import CensoredLikelihood
from rlike.models.survival.laws import Derivatives
from rlike.models.survival.parametric_report import ParametricSummary
from rlike.models.survival.response import (
    codes_of,
    group_labels,
    grouping,
    shown_call,
)
from rlike.models.survival.verbs import augmented_with, by_term, cluster_root, predicted, ratio_tests
from rlike.numerics.least_squares import LeastSquares
from rlike.numerics.newton import Maximum
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Section
from rlike.reports.tidy import one_row
from rlike.row_results import RowTable

_RESIDUALS = ("response", "deviance", "dfbeta", "dfbetas", "working", "ldcase", "ldresp", "ldshape", "matrix")
_PREDICTIONS = ("response", "link", "lp", "linear", "terms", "quantile", "uquantile")


@dataclass(frozen=True, eq=False)
class ParametricFit(Estimated):
    """An accelerated failure time model, or another regression of censored values.

    Its parts are R's: `coefficients`, `scale`, `var` (which covers the log scale too), `loglik` (of the
    intercept alone and of the model), `linear_predictors`, `df`, `df_residual`, `iter`, `dist` and `weights`.
    """

    model_data: FormulaData
    dist: str
    _terms: CensoredLikelihood
    _columns: LeastSquares
    _maximum: Maximum
    _strata: Groups | None
    _cluster: Groups | GroupsArgument | None
    _is_robust: bool

    @cached_property
    def _map(self) -> Floats:
        """From the parameters of the search to the estimable ones."""
        found, rank = np.eye(self.df), self._columns.rank
        found[:rank, :rank] = self._columns.covariance_root()
        return found

    @cached_property
    def _scale_names(self) -> tuple[str, ...]:
        strata = grouping(self._strata, self.model_data.predictors)
        return (
            tuple(group_labels(strata.levels, True)) if strata else ("Log(scale)",) * self._terms.scale_count
        )

    @cached_property
    def _derivatives(self) -> Derivatives:
        with np.errstate(all="ignore"):
            return self._terms.terms(self._maximum.values)

    def _whitened(self, location: Floats, scale: Floats) -> Floats:
        return np.hstack([self._terms.x * location[:, None], self._terms.by_scale(scale)])

    def _scores(self) -> Scores:
        x = with_intercept(self.model_data.predictors)[:, self._columns.estimable]
        found, root = self._derivatives, self._map @ self._maximum.root
        scores = np.hstack([x * found.dg[:, None], self._terms.by_scale(found.ds)])
        return Scores(scores * self._terms.weights[:, None], root @ root.T)

    @cached_property
    def _search_root(self) -> Floats:
        """A root of the covariance of the search's parameters."""
        root = self._maximum.root
        if not self._is_robust:
            return root
        scores = self._whitened(self._derivatives.dg, self._derivatives.ds) * self._terms.weights[:, None]
        return cluster_root(
            Scores(scores, root @ root.T), codes_of(self._cluster, self.model_data.predictors)
        )

    def _estimates(self) -> Estimates:
        count, width = self._terms.scale_count, len(self.coefficient_names)
        values = np.full(width + count, np.nan)
        values[np.append(self._columns.estimable, width + np.arange(count))] = (
            self._map @ self._maximum.values
        )
        space = null_space_of(self._columns)
        return Estimates(
            (*self.coefficient_names, *self._scale_names),
            values,
            self._map @ self._search_root,
            np.append(self.assign, np.full(count, -1)),
            null_space=None if space is None else np.pad(space, ((0, count), (0, 0))),
        )

    @property
    def coefficients(self) -> "pd.Series[float]":
        """Those of the terms, without the scale."""
        return series(self._estimates().values[: len(self.coefficient_names)], self.coefficient_names)

    @public
    def confint(self, parm: str | Iterable[str] | None = None, level: float = 0.95) -> pd.DataFrame:
        """Wald intervals for the coefficients.

        Parameters
        ----------
        parm, level
            As for an lm. `parm` may also name "Log(scale)".

        Returns
        -------
        A DataFrame with a row for each coefficient, and its lower and upper limits.
        """
        return super().confint(self.coefficient_names if parm is None else parm, level)

    @property
    def scale(self) -> Any:
        scales = self._terms.scales(self._maximum.values)
        return series(scales, self._scale_names) if len(scales) > 1 else float(scales[0])

    @property
    def var(self) -> pd.DataFrame:
        return self.vcov()

    @property
    def df(self) -> int:
        return len(self._maximum.values)

    @property
    def df_residual(self) -> int:
        return self.model_data.n - self.df

    @property
    def iter(self) -> int:
        return self._maximum.iterations

    @property
    def weights(self) -> Any:
        return None if self.model_data.weights is None else self.per_row(self.model_data.weights)

    def _on_time_scale(self, value: float) -> float:
        """A density of log times as one of the times."""
        terms, offset = self._terms, self.model_data.offset
        logs = (terms.lower + (0 if offset is None else offset)) * (terms.status == EXACT)
        return value - float(terms.weights @ logs) * terms.law.is_log

    def logLik(self) -> LogLik:
        """The log-likelihood."""
        return LogLik(self._on_time_scale(self._maximum.likelihood.value), self.df, self.model_data.n)

    def _spanned_by(self, x: Floats) -> tuple[float, int]:
        found = self._terms.spanning(x).maximum()
        return self._on_time_scale(found.likelihood.value), len(found.values)

    def _with_columns(self, columns: Ints) -> tuple[float, int]:
        """The log-likelihood of these of the estimable columns, and its count of parameters."""
        x = with_intercept(self.model_data.predictors)[:, self._columns.estimable[columns]]
        if self.model_data.intercept and 0 in columns:
            x[:, 1:] -= x[:, 1:].mean(axis=0)
        return self._spanned_by(x)

    @cached_property
    def _null(self) -> tuple[float, int]:
        return self._spanned_by(np.ones((self.model_data.n, 1)))

    @property
    def loglik(self) -> Floats:
        return np.array([self._null[0], float(self.logLik())])

    def _rule(self) -> PredictionRule:
        location = self._maximum.values[: self._columns.rank]
        mean: Any = np.exp if self._terms.law.is_log else np.asarray
        return PredictionRule(partial(_location, self._columns, location), mean=mean, residuals=None)

    @property
    def linear_predictors(self) -> Labelled:
        return self._predicted(None, self._rule())

    def _linear_functions(self, rows: Predictors) -> LinearFunctions:
        estimates = replace(self._estimates(), df=self.df_residual)
        link = "log" if self._terms.law.is_log else "identity"
        return LinearFunctions(matched_columns(rows, estimates.names), rows.offset, link, estimates=estimates)

    @public
    @predicts_row_wise
    def predict(
        self,
        newdata: object = None,
        type: str = "response",
        se_fit: bool = False,
        *,
        p: ArrayLike = (0.1, 0.9),
    ) -> Any:
        """Predictions for `newdata`, or for the fit's own rows.

        Parameters
        ----------
        newdata
            As for an lm.
        type
            "lp", "link" or "linear" is the linear predictor, "response" that as a time, and "terms" each
            term's part. "quantile" gives quantiles of the time, and "uquantile" those on the linear scale.
        se_fit
            Whether to give standard errors too.
        p
            The probabilities of the quantiles.

        Returns
        -------
        A value for each row, or a column for each of several `p`. With `se_fit`, `fit` and `se_fit`.
        """
        kind, data, columns = match_option(type, "type", _PREDICTIONS), self.model_data, self._columns
        rows = data.predictors if newdata is None else data.design.read(newdata)
        if kind == "terms":
            x = rows.dense()[:, columns.kept] - columns.triangle.means[columns.kept] * data.intercept
            own = slice(int(data.intercept), columns.rank)
            slopes, root = (self._map @ self._maximum.values)[own], self._estimates().root[own]
            return predicted(self, rows, *by_term(self, x, slopes, root), se_fit=se_fit)
        shifts, by_scale = np.zeros((rows.n, 1)), np.zeros((rows.n, self.df - columns.rank))
        if kind.endswith("quantile"):
            chances, codes = numbers_in(p, "p"), codes_of(self._strata, rows)
            if not ((chances > 0) & (chances < 1)).all():
                raise InputError("'p' must lie strictly between 0 and 1, as 0.5 does for the median.")
            codes = np.zeros(rows.n, np.intp) if codes is None else codes
            scales = np.append(self._terms.scales(self._maximum.values), np.nan)[codes]
            shifts = np.outer(scales, self._terms.law.standard.quantile(chances))
            by_scale += codes[:, None] == np.arange(by_scale.shape[1])
        values = errors = self._rule().compute(rows) + shifts
        if se_fit:
            x, root = orthonormal_columns(columns, rows), self._search_root
            moves = [np.hstack([x, by_scale * shift[:, None]]) @ root for shift in shifts.T]
            errors = np.where(np.isnan(values), np.nan, np.linalg.norm(moves, axis=2).T)
        if self._terms.law.is_log and kind in ("response", "quantile"):
            values = np.exp(values)
            errors = errors * values
        if values.shape[1] > 1:
            return predicted(self, rows, values, errors, [f"{one:g}" for one in chances], se_fit=se_fit)
        return predicted(self, rows, values[:, 0], errors[:, 0], se_fit=se_fit)

    @public
    def resid(self, type: str = "response") -> Labelled:
        """The residuals. For a censored row, "response" takes the time of censoring as the time.

        Parameters
        ----------
        type
            "response", "deviance", "working", "dfbeta", "dfbetas", the likelihood displacements "ldcase",
            "ldresp" and "ldshape", or "matrix" for each row's log-likelihood and its derivatives.

        Returns
        -------
        A value for each row, or a table.
        """
        kind, found, terms = match_option(type, "type", _RESIDUALS), self._derivatives, self._terms
        scales, root = terms.scales(self._maximum.values), self._maximum.root
        scale = scales[terms.strata]
        if kind == "matrix":
            return self.per_row_table(np.column_stack(found), found._fields)
        if kind == "working":
            return self.per_row(-found.dg / found.ddg)
        if kind.startswith("ld"):
            parts = {
                "ldcase": (found.dg, found.ds),
                "ldresp": (found.ddg * scale, found.dsg * scale),
                "ldshape": (found.dsg, found.dds),
            }
            return self.per_row(np.square(self._whitened(*parts[kind]) @ root).sum(axis=1))
        if kind.startswith("dfbeta"):
            own, estimates = self._map @ root, self._estimates()
            changes = self._whitened(found.dg, found.ds) @ root @ own.T
            changes /= np.linalg.norm(own, axis=1) if kind == "dfbetas" else 1
            return self.per_row_table(estimates.spread(changes.T).T, estimates.names)
        is_between = terms.status == BETWEEN
        widths = np.where(is_between, terms.upper - terms.lower, scale) / scale
        starts = terms.law.likeliest_start(widths)
        if kind == "deviance":
            peak = (terms.law.standard.log_density(np.zeros(1)) - np.log(scale)) * (terms.status == EXACT)
            best = np.where(is_between, terms.law.standard.log_between(starts, starts + widths), peak)
            return self.per_row(np.sign(found.dg) * np.sqrt(2 * np.maximum(best - found.g, 0)))
        rule, rows = self._rule(), self.model_data.predictors
        centres = rows.plus_offset((terms.lower - is_between * starts * scale)[:, None])
        return self.per_row((rule.mean(centres) - rule.mean(rule.compute(rows)))[:, 0])

    @public
    def augment(
        self,
        data: object = None,
        newdata: object = None,
        type_predict: str = "response",
        type_residuals: str = "response",
    ) -> RowTable:
        """Sets predictions and residuals beside the rows.

        Parameters
        ----------
        data, newdata, type_predict, type_residuals
            As for a Cox model.

        Returns
        -------
        A DataFrame of the rows, with `.fitted`, `.se.fit` and, for the fit's own rows, `.resid`.
        """
        return augmented_with(self, data, newdata, type_predict, type_residuals)

    @public
    def anova(self, *others: "ParametricFit", test: str = "Chisq") -> AnovaTable:
        """Likelihood ratio tests of the terms in order, or of nested fits.

        Parameters
        ----------
        others
            Further fits to the same rows.
        test
            "Chisq", the only one.

        Returns
        -------
        A table of deviances and chi-squared tests.
        """
        match_option(test, "test", ("Chisq",))
        fits, terms = (self, *others), self.assign[self._columns.estimable]
        rows = numerals(len(fits)) if others else ("NULL", *self.terms.term_labels)
        if others:
            check_comparable(fits)
            found = [(float(fit.logLik()), fit.df) for fit in fits]
        else:
            found = [self._with_columns(np.flatnonzero(terms <= at)) for at in range(len(rows))]
        if any(fit._is_robust for fit in fits):
            raise InputError("Likelihood ratio tests do not hold with a robust variance. Use Anova().")
        values, counts = np.array(found).T
        change, df = (np.append(np.nan, np.diff(part)) for part in (2 * values, counts))
        columns = {
            "Df": df,
            "Deviance": change,
            "Resid. Df": self.model_data.n - counts,
            "-2*LL": -2 * values,
        }
        columns["Pr(>Chi)"] = ratio_p_values(np.abs(change), np.abs(df))
        if others:
            return table_of_fits(fits, "Analysis of Deviance Table\n", columns)
        scale = "Scale estimated" if self._terms.scale_count else f"Scale fixed at {self.scale:g}"
        lines = (f"{self._terms.law.title} distribution", f"Response: {self.terms.response_name}", scale)
        heading = "\n\n".join(
            ("Analysis of Deviance Table", *lines, "Terms added sequentially (first to last)")
        )
        return AnovaTable.of(columns, rows, [heading])

    def _marginal_table(
        self, type: int | str, statistic: str | None, vcov: Covariance, singular_ok: bool | None
    ) -> AnovaTable:
        return ratio_tests(self, type, statistic, vcov, singular_ok)

    def summary(self) -> ParametricSummary:
        """The `table` of coefficients and log scales, with the test against the intercept alone."""
        estimates = self._estimates()
        tests = table(wald_tests(estimates), estimates.names, ("Value", "Std. Error", "z", "p"))
        if self._is_robust:
            tests.insert(
                2, "(Naive SE)", estimates.spread(np.linalg.norm(self._map @ self._maximum.root, axis=1))
            )
            tests = tests.rename(columns={"Std. Error": "Std. Err"})
        law = self._terms.law
        return ParametricSummary(
            shown_call(self.call, self._cluster),
            tests,
            self.coefficients,
            self.scale,
            self.loglik,
            self.model_data.n,
            self.iter,
            f"{law.title} distribution" + f": parameters= {law.df:g}" * (law.shape == "t"),
            self.df - self._null[1],
            self.model_data.omitted_count,
        )

    def glance(self) -> pd.DataFrame:
        """The measures of fit, in one row."""
        report = self.summary()
        found = {"iter": self.iter, "df": self.df, "statistic": report.chi} | self._likelihood_columns()
        return one_row(
            found | {"df.residual": self.df_residual, "nobs": self.nobs(), "p.value": report._p_value}
        )

    def _table_parts(self) -> TableParts:
        return TableParts(self._terms.law.title, ancillary=self._scale_names)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from self.summary()._fit_sections(digits)


def orthonormal_columns(columns: LeastSquares, rows: Predictors) -> Floats:
    """The estimable columns, in coordinates where the fit's own are orthonormal."""
    return rows.map(columns.orthonormal, columns.rank)


def _location(columns: LeastSquares, values: Floats, rows: Predictors) -> Floats:
    eta = rows.plus_offset(orthonormal_columns(columns, rows) @ values[:, None])
    eta[not_estimable(columns, rows)] = np.nan
    return eta
