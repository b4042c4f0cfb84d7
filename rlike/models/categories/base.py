"""What the fits of polr and multinom share: predictions of classes, and tests by likelihood ratio."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rlike.arguments import match_option, public
from rlike.arrays import Floats, Labelled
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.errors import ArgumentError, InputError, listing, warn
from rlike.fits.fit import counted_rows
from rlike.fits.likelihood import LogLik
from rlike.fits.rules import PredictionRule, by_model
from rlike.formulas.deparse import deparse
from rlike.inference.comparison import changes, check_comparable, deviance_changes
from rlike.inference.hypotheses import Covariance
from rlike.inference.marginal_tests import MarginalTests
from rlike.models.categories.nominal import Nominal, is_counts
from rlike.models.categories.ordinal import Ordinal
from rlike.models.negative_binomial.fit import ThetaComparison
from rlike.numerics.covariances import correlation_of
from rlike.regression.maximized import MaximizedFit
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Section
from rlike.resampling.classes import (
    augmented_classes,
    by_likeliest,
    class_factor,
    class_tuning,
    under_classes,
)
from rlike.resampling.tuning import Tuning
from rlike.row_results import RowTable
from rlike.rtext import Table, format_number, format_numbers, round_to


def warn_of_weightless_classes(data: AnyData, levels: tuple[str, ...]) -> None:
    if data.weights is None or is_counts(data):
        return
    if lost := [level for level in class_factor(data).levels if level not in levels]:
        warn(f"No row of positive weight is of class {listing(lost)}, so the model leaves that out.")


def correlation_triangle(covariance: pd.DataFrame, digits: int) -> Iterator[Section]:
    """The correlations below the diagonal, as MASS prints them."""
    names = list(covariance.index)
    below = np.tril_indices(len(names), -1)
    lower = np.full(covariance.shape, "", dtype=object)
    lower[below] = format_numbers(round_to(correlation_of(covariance.to_numpy())[below], digits))
    yield "\nCorrelation of Coefficients:"
    yield Table(lower[1:, :-1].T.tolist(), names[1:], names[:-1], right=False)


@dataclass(frozen=True, eq=False)
class CategoryFit(MaximizedFit):
    """A regression for a response that is a class."""

    _model: Ordinal | Nominal
    _steps: int

    @property
    def lev(self) -> tuple[str, ...]:
        """The classes."""
        return self._model.levels

    @property
    def edf(self) -> int:
        """The number of parameters that were estimated."""
        return self._solved.rank

    @property
    def deviance(self) -> float:
        """Minus twice the log-likelihood."""
        return -2 * self._solved.log_likelihood

    @property
    def Hessian(self) -> pd.DataFrame:
        """The information matrix of the estimable parameters."""
        back, labels = self._solved.back, self.vcov(complete=False).index
        forth = np.linalg.inv(back[~np.isnan(back).any(axis=1)])
        return pd.DataFrame(forth.T @ self._solved.maximum.likelihood.information @ forth, labels, labels)

    @property
    def _cases(self) -> Any:
        """The sum of the weights, as an integer if it is whole."""
        total = float(self._model.basis.solution.triangle.weight)
        return round(total) if abs(total - round(total)) < 1e-9 * total else total

    @property
    def _residual_df(self) -> float:
        raise NotImplementedError

    def logLik(self) -> LogLik:
        """The log-likelihood. Its number of observations is the sum of the weights."""
        return LogLik(self._solved.log_likelihood, self.edf, self._cases)

    def _row_scores(self) -> Floats:
        return self._model.likelihood(counted_rows(self.model_data)).scores(self._solved.maximum.values)

    def _rule(self) -> PredictionRule:
        compute = partial(self._model.probabilities, self._solved.maximum.values)
        return PredictionRule(compute, partial(by_model, models=self.lev), residuals=None)

    @public
    def predict(self, newdata: object = None, type: str = "class") -> Labelled:
        """The most probable class of each row, or the probability of every class.

        Parameters
        ----------
        newdata
            A frame of new rows. By default the fit's own rows are used.
        type
            "class" or "probs".

        Returns
        -------
        A categorical Series, or a DataFrame with a column for each class. As in R, `multinom` with two
        classes gives the probability of the second alone.
        """
        rule = self._rule()
        if match_option(type, "type", ("class", "probs")) == "class":
            rule = replace(rule, layout=partial(by_likeliest, levels=self.lev))
        return self._predicted(newdata, rule)

    @public
    def augment(self, data: object = None, newdata: object = None, type_predict: str = "class") -> RowTable:
        """Sets the predictions beside the rows.

        Parameters
        ----------
        data, newdata
            As in the function `augment`.
        type_predict
            "class" for `.fitted`, or "probs" for a column such as `.fitted.Low` for each class.

        Returns
        -------
        A DataFrame of the rows, with the new columns.
        """
        kind = match_option(type_predict, "type_predict", ("class", "probs"))
        return augmented_classes(self.model_data, self._rule(), self.lev, data, newdata, [kind])

    def tuning(self) -> Tuning:
        data, estimates = self.model_data, self._estimates()
        levels = self.lev if is_counts(data) else class_factor(data).levels

        def predict(train: AnyData, rows: Predictors, values: Floats) -> Floats:
            model, solved = self._model, self._solved
            if train is not data:
                train = counted_rows(train)  # type: ignore[arg-type]
                model = model.again(train)
                solved = model.solve(train, self._steps)
            return under_classes(model.probabilities(solved.maximum.values, rows), model.levels, levels)

        named = dict(zip(estimates.names, estimates.values.tolist(), strict=True))
        return replace(class_tuning(data, levels, predict), named_coefficients=lambda value: named)

    def _without(self, terms: frozenset[int]) -> Floats:
        """Twice the log-likelihood, and the number of parameters, without these terms' columns."""
        solved, rows = self._solved, counted_rows(self.model_data)
        if terms:
            columns = np.flatnonzero(~np.isin(rows.predictors.layout.term_of + 1, [*terms]))
            solved = self._model.again(rows, columns).solve(rows, self._steps)
        return np.array([2 * solved.log_likelihood, solved.rank])

    def _marginal_table(
        self, type: int | str, statistic: str | None, vcov: Covariance, singular_ok: bool | None
    ) -> AnovaTable:
        """Likelihood ratio tests, unless another covariance or "Wald" asks for Wald's."""
        default = "LR" if vcov is None else "Wald"
        if match_option(statistic or default, "test_statistic", ("LR", "Wald", "Chisq")) != "LR":
            return super()._marginal_table(type, "Chisq", vcov, singular_ok)
        if vcov is not None:
            raise ArgumentError("""Likelihood ratio tests use no covariance. Pass test_statistic="Wald".""")
        marginal = MarginalTests.of(self, type, None, singular_ok, with_intercept=False)
        fit = marginal.fit
        assert isinstance(fit, CategoryFit)
        without = cache(fit._without)
        terms = marginal.estimates.terms
        found = [
            without(frozenset(terms[t.ignored])) - without(frozenset(terms[t.both])) for t in marginal.tests
        ]
        ratios, df = np.reshape(found, (-1, 2)).T
        ratios = np.where(df > 0, np.maximum(ratios, 0), np.nan)
        columns = {"LR Chisq": ratios, "Df": df, "Pr(>Chisq)": special.chdtrc(df, ratios)}
        return marginal.table("Analysis of Deviance Table", columns)

    @public
    def anova(self, *others: "CategoryFit", test: str = "Chisq") -> AnovaTable:
        """Likelihood ratio tests between this fit and others of its kind, or of its terms in sequence.

        Parameters
        ----------
        others
            More fits to the same rows. The table puts the smallest first.
        test
            "Chisq", or "none" to leave the tests out.

        Returns
        -------
        The table, as a DataFrame that prints as R's.
        """
        is_tested = match_option(test, "test", ("Chisq", "none")) == "Chisq"
        check_comparable([self, *others])
        if len({getattr(fit, "method", None) for fit in (self, *others)}) > 1:
            raise InputError("The fits differ in 'method', so neither is nested in the other. Use AIC().")
        if others:
            fits = sorted((self, *others), key=lambda fit: fit.edf)
            models = [deparse(fit.formula().right) for fit in fits]
            found = [fit._without(frozenset()) for fit in fits]
        else:
            labels = self.terms.term_labels
            models = [" + ".join(labels[:count]) or "1" for count in range(len(labels) + 1)]
            found = [self._without(frozenset(range(count + 1, len(models)))) for count in range(len(models))]
        deviances, df = ([0, self._residual_df + self.edf] - np.array(found)).T.tolist()
        columns: dict[str, Any] = {"Model": models, "Resid. df": df, "Resid. Dev": deviances}
        if is_tested:
            change, ratios = changes(df), deviance_changes(deviances, df)
            columns |= {
                "Test": ["", *(f"{at} vs {at + 1}" for at in range(1, len(models)))],
                "   Df": change,
                "LR stat.": ratios,
                "Pr(Chi)": np.where(change > 0, special.chdtrc(change, np.maximum(ratios, 0)), np.nan),
            }
        table = ThetaComparison(columns, index=[str(at + 1) for at in range(len(models))])
        kind = "ordinal regression models" if isinstance(self._model, Ordinal) else "Multinomial Models"
        table.heading = (f"Likelihood ratio tests of {kind}\n", f"Response: {self.model_data.response_name}")
        return table

    def _call_sections(self) -> Iterator[Section]:
        yield from ("Call:", *self.call.lines(70))

    def _deviance_sections(self, nsmall: int) -> Iterator[Section]:
        yield f"\nResidual Deviance: {format_number(self.deviance, nsmall=nsmall)} "
        yield f"AIC: {format_number(self.deviance + 2 * self.edf, nsmall=nsmall)} "
