"""aov: a linear model that reports by term."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar, cast

import numpy as np
import pandas as pd

from rlike.arguments import public
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, specify
from rlike.errors import ArgumentError, InputError
from rlike.fits.refitting import record_fit
from rlike.formulas.specials import take_specials
from rlike.models.linear.aov_tables import design_notes, summary_table, term_sections
from rlike.models.linear.entry import fit_linear
from rlike.models.linear.fit import LinearFit
from rlike.models.linear.multivariate import MultivariateFit, Summaries
from rlike.models.linear.strata import fit_strata
from rlike.numerics.least_squares import DEFAULT_TOLERANCE
from rlike.regression.checks import as_regression
from rlike.regression.summaries import LinearSummary
from rlike.regression.sums_of_squares import effects_by_term
from rlike.reports.base import Section
from rlike.reports.regression import deleted_rows_text
from rlike.reports.tidy import tidy_anova


class AovFit(LinearFit):
    """An lm whose printout, summary and tidy table have a row for each term."""

    _default_digits: ClassVar[int] = 7
    _cluster_type: ClassVar[str] = "HC0"

    def _by_term(self, intercept: bool) -> dict[str, tuple[int, float]]:
        """The degrees of freedom and sequential sum of squares of each term, then of the residuals."""
        triangle = self.solution.triangle
        rows = {}
        if intercept and self.solution.intercept:
            rows[self.coefficient_names[0]] = 1, float(triangle.weight * triangle.means[-1] ** 2)
        rows |= {term: (len(part), float(np.sum(part**2))) for term, part in effects_by_term(self).items()}
        return rows | ({"Residuals": (self.df_residual, self.deviance())} if self.df_residual else {})

    @public
    def summary(self, intercept: bool = False) -> Any:
        """The sequential analysis of variance.

        Parameters
        ----------
        intercept
            Whether the table has a row for the intercept.

        Returns
        -------
        An analysis-of-variance table, with a row for each term.
        """
        table = summary_table(self._by_term(intercept), self.df_residual, self._missing_note())
        # R leaves room for the intercept's row, whether or not it is shown.
        table.name_width = len("(Intercept)") * self.solution.intercept
        return table

    def _missing_note(self) -> list[str]:
        count = self.model_data.omitted_count
        return [deleted_rows_text(count)] if count else []

    @public
    def coef(self, complete: bool = False) -> "pd.Series[float]":
        """The coefficients; as in R, without the aliased ones unless `complete`.

        Parameters
        ----------
        complete
            Whether to keep aliased coefficients, as NaN.

        Returns
        -------
        A Series by coefficient.
        """
        return super().coef(complete)

    @public
    def vcov(self, complete: bool = False) -> pd.DataFrame:
        """The covariance of the coefficients; as in R, without the aliased ones unless `complete`.

        Parameters
        ----------
        complete
            Whether to keep aliased coefficients, as NaN.

        Returns
        -------
        A square DataFrame, labelled by coefficient.
        """
        return super().vcov(complete)

    @public
    def confint(self, parm: str | Iterable[str] | None = None, level: float = 0.95) -> pd.DataFrame:
        """t intervals for the coefficients named in `parm`, or for all that are not aliased.

        Parameters
        ----------
        parm
            The names of the coefficients wanted; by default, all.
        level
            The confidence level.

        Returns
        -------
        A DataFrame with a row for each coefficient, and its lower and upper limits.
        """
        intervals = super().confint(parm, level)
        return intervals.iloc[self.solution.estimable] if parm is None else intervals

    @public
    def tidy(self) -> pd.DataFrame:  # type: ignore[override]  # Terms have no intervals.
        """A row for each term.

        Returns
        -------
        A DataFrame of the analysis of variance, under broom's names.
        """
        return tidy_anova(self.summary())

    def glance(self) -> pd.DataFrame:
        """The measures of fit, in one row."""
        return super().glance()[["logLik", "AIC", "BIC", "deviance", "nobs", "r.squared"]]

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        first, *more = self.call.lines()
        yield from ("Call:", f"   {first}", *more, "")
        yield from term_sections(self._by_term(intercept=False), self.df_residual, digits)
        yield from self._design_notes()

    def _design_notes(self) -> Iterator[str]:
        root = np.asarray(np.linalg.inv(self.solution.covariance_root()), float)
        yield from design_notes(root, len(self.coefficient_names), bool(self.terms.term_labels))
        yield from self._missing_note()


def by_term(fit: LinearFit) -> AovFit:
    return AovFit(fit.call, fit.model_data, fit.solution, fit.tol)


def response_labels(fit: MultivariateFit, prefix: str = "") -> list[str]:
    """A response without a name goes by its number, after `prefix`."""
    return [name or f"{prefix}{at}" for at, name in enumerate(fit.model_data.response_names, 1)]


class AovSummaries(Summaries):
    """The table of each response, under keys such as "Response mpg"."""

    _default_digits: ClassVar[int] = 5

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        parts: Mapping[str, Any] = self.parts
        for key, part in parts.items():
            yield from (f" {key} :", *part._body(digits, signif_stars), "")
        yield from next(iter(parts.values())).heading


@public
def aov(
    formula: "FormulaLike | LinearFit",
    data: object = None,
    *,
    contrasts: Mapping[str, object] | None = None,
    subset: RowArgument = None,
    weights: RowArgument = None,
    na_action: object = "na.omit",
    offset: RowArgument = None,
    env: Environment | None = None,
) -> AovFit:
    """Fits an analysis of variance. With one error term, the fit has every verb of an lm.

    Parameters
    ----------
    formula
        A formula as in `lm`, or a fit by `lm`. A term such as `Error(subject/time)` splits the analysis into
        strata, for repeated measures and split plots.
    data, contrasts, subset, weights, na_action, offset, env
        As in `lm`.

    Returns
    -------
    A fit whose `summary` is the analysis of variance.

    >>> from rlike import data
    >>> aov("breaks ~ wool + tension", data=data("warpbreaks")).summary()["F value"].round(3).tolist()
    [3.339, 7.537, nan]
    """
    call = record_fit(aov, locals(), dots=("subset", "weights", "na_action", "offset"))
    if isinstance(formula, LinearFit):
        if any(given is not None for given in (data, contrasts, subset, weights, offset)):
            raise ArgumentError("aov() of a fit takes no other argument. Use update() on the fit first.")
        return AovFit(call, formula.model_data, formula.solution, formula.tol)
    specification = specify(formula, data, subset, weights, offset, na_action, contrasts, env)
    if take_specials(specification.formula, ("Error",))[1]:
        return cast(AovFit, fit_strata(call, specification))
    fit = fit_linear(AovFit, call, specification, DEFAULT_TOLERANCE)
    if not isinstance(fit, AovFit):
        raise InputError("aov() takes one response. For several, use manova().")
    return fit


@public
def summary_aov(object: LinearFit | MultivariateFit, intercept: bool = False) -> Any:
    """The summary by term, of a fit by `lm` too. Several responses get a table each.

    Parameters
    ----------
    object
        A fit by `lm` or `aov`.
    intercept
        Whether the table has a row for the intercept.

    Returns
    -------
    An analysis-of-variance table, with a row for each term.

    >>> from rlike import data, lm
    >>> summary_aov(lm("breaks ~ tension", data=data("warpbreaks")))["Df"].tolist()
    [2.0, 51.0]
    """
    if isinstance(object, MultivariateFit):
        fits = zip(response_labels(object), object.by_response.values(), strict=True)
        return AovSummaries({f"Response {name}": by_term(fit).summary(intercept) for name, fit in fits})
    as_regression(object, "summary_aov", linear=True)
    return aov(object).summary(intercept)


@public
def summary_lm(object: LinearFit, correlation: bool = False) -> LinearSummary:
    """The summary by coefficient, of a fit by `aov` too.

    Parameters
    ----------
    object
        A fit by `lm` or `aov`.
    correlation
        Whether to show the correlations of the coefficients too.

    Returns
    -------
    A report that prints as R's, with the table in `coefficients`.

    >>> from rlike import data
    >>> round(summary_lm(aov("breaks ~ tension", data=data("warpbreaks"))).r_squared, 4)
    0.2203
    """
    as_regression(object, "summary_lm", linear=True)
    return LinearFit.summary(object, correlation)
