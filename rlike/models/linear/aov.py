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
from rlike.formulas.nodes import Apply, Node
from rlike.formulas.terms import as_formula
from rlike.formulas.trees import children
from rlike.inference.comparison import f_tail
from rlike.models.linear.entry import fit_linear
from rlike.models.linear.fit import LinearFit
from rlike.models.linear.multivariate import MultivariateFit, Summaries
from rlike.numerics.least_squares import DEFAULT_TOLERANCE
from rlike.regression.checks import as_regression
from rlike.regression.summaries import LinearSummary
from rlike.regression.sums_of_squares import effects_by_term
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Section
from rlike.reports.regression import deleted_rows_text
from rlike.reports.tidy import tidy_anova
from rlike.rtext import Table, format_number, format_numbers, zapsmall


class AovSummary(AnovaTable):
    """The table of an aov. Its `heading`, a note on missing rows, prints below it."""

    _metadata: ClassVar[list[str]] = ["heading", "name_width"]
    _default_digits: ClassVar[int] = 4
    name_width = 0

    def __getitem__(self, key: Any) -> Any:
        """R's summary is a list of one table, so `summary(fit)[0]` and `[1]` are the table too."""
        return self if isinstance(key, int) and key in (0, 1) else super().__getitem__(key)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from self._body(digits, signif_stars)
        yield from self.heading

    def _row_names(self) -> list[str]:
        return [str(name).ljust(self.name_width) for name in self.index]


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
        rows = self._by_term(intercept)
        df, squares = np.array(list(rows.values())).reshape(-1, 2).T
        columns = {"Df": df, "Sum Sq": squares, "Mean Sq": squares / df}
        if self.df_residual:
            with np.errstate(divide="ignore", invalid="ignore"):
                ratios = np.append((squares / df / self.dispersion)[:-1], np.nan)
            columns |= {"F value": ratios, "Pr(>F)": f_tail(ratios, df, self.df_residual)}
        table = cast(AovSummary, AovSummary.of(columns, list(rows), self._missing_note()))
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
        yield from ("Call:", f"   {first}", *more, "", "Terms:")
        rows = self._by_term(intercept=False)
        squares = format_numbers(zapsmall(np.array([value for _, value in rows.values()]), digits), digits)
        cells = [[text, str(df)] for text, (df, _) in zip(squares, rows.values(), strict=True)]
        yield from (Table(cells, ["Sum of Squares", "Deg. of Freedom"], list(rows)), "")
        if self.df_residual:
            yield f"Residual standard error: {format_number(self.sigma(), digits)}"
        yield from self._design_notes()

    def _design_notes(self) -> Iterator[str]:
        if aliased := len(self.coefficient_names) - self.rank:
            yield f"{aliased} out of {len(self.coefficient_names)} effects not estimable"
        if self.terms.term_labels:
            yield f"Estimated effects {'are balanced' if self._is_orthogonal() else 'may be unbalanced'}"
        yield from self._missing_note()

    def _is_orthogonal(self) -> bool:
        root = np.abs(np.linalg.inv(self.solution.covariance_root()))
        return bool(np.triu(root, 1).sum() <= np.sqrt(np.finfo(float).eps) * np.trace(root))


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
    """Fits an analysis of variance with one error term. The fit has every verb of an lm.

    Parameters
    ----------
    formula
        A formula as in `lm`, or a fit by `lm`.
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
    if _has_strata(as_formula(formula).right):
        raise InputError("aov() has one error term: strata in Error() are not supported.")
    specification = specify(formula, data, subset, weights, offset, na_action, contrasts, env)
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


def _has_strata(node: Node) -> bool:
    return (isinstance(node, Apply) and node.function == "Error") or any(map(_has_strata, children(node)))
