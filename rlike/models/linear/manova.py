"""manova: a linear model of several responses that reports by term."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from rlike.arguments import public
from rlike.arrays import table
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument, specify
from rlike.errors import ArgumentError, InputError
from rlike.fits.refitting import record_fit
from rlike.models.linear.aov import by_term, response_labels
from rlike.models.linear.entry import fit_linear
from rlike.models.linear.fit import LinearFit
from rlike.models.linear.multivariate import MultivariateFit
from rlike.models.linear.multivariate_anova import effects_with_intercept, multivariate_table, roots_of
from rlike.numerics.least_squares import DEFAULT_TOLERANCE
from rlike.reports.anova_table import anova_sections
from rlike.reports.base import Report, Section
from rlike.reports.tables import Tables
from rlike.rtext import Table, format_columns, format_number, zapsmall

_TIDY_NAMES = {"Pillai": "pillai", "Wilks": "wilks", "Hotelling-Lawley": "hl", "Roy": "roy"}


@dataclass(frozen=True, eq=False)
class ManovaSummary(Report):
    """The multivariate test of each term.

    `stats` is the table, and `row_names` its rows. `SS` holds each row's sums of squares and products, and
    `Eigenvalues` those of each term's against the residuals'.
    """

    stats: pd.DataFrame
    SS: Tables
    Eigenvalues: pd.DataFrame
    row_names: list[str]
    _default_digits: ClassVar[int] = 5

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        columns = list(self.stats.columns)
        yield from anova_sections(self.stats.to_numpy(), self.row_names, columns, digits, signif_stars)


class ManovaFit(MultivariateFit):
    """A fit of several responses, with the parts of one by `lm`. Its summary tests each term in sequence."""

    _default_digits: ClassVar[int] = 7

    @public
    def summary(self, test: str = "Pillai", intercept: bool = False) -> Any:  # type: ignore[override]
        """The multivariate analysis of variance.

        Parameters
        ----------
        test
            "Pillai", "Wilks", "Hotelling-Lawley" or "Roy".
        intercept
            Whether the intercept has a row.

        Returns
        -------
        A report whose table is `stats`.
        """
        stats, effects = pd.DataFrame(multivariate_table([self], test)), effects_with_intercept(self)
        if self.solution.intercept and not intercept:
            stats, effects = stats.iloc[1:], dict(list(effects.items())[1:])
        factors = effects | {"Residuals": self.solution.residual_factor}
        products = {term: part.T @ part for term, part in factors.items()}
        roots = np.array([roots_of(products[term], self)[::-1] for term in effects])
        return ManovaSummary(
            stats,
            Tables({term: table(one, self._columns, self._columns) for term, one in products.items()}),
            table(roots.reshape(-1, len(self._columns)), list(effects), pd.RangeIndex(len(self._columns))),
            list(factors),
        )

    @public
    def tidy(self, test: str = "Pillai") -> pd.DataFrame:
        """A row for each term, under broom's names.

        Parameters
        ----------
        test
            As in `summary`.

        Returns
        -------
        A DataFrame.
        """
        stats: pd.DataFrame = self.summary(test).stats
        names = ["df", _TIDY_NAMES[stats.columns[1]], "statistic", "num.df", "den.df", "p.value"]
        return stats.set_axis(names, axis=1).reset_index(names="term")

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        fits = [by_term(fit) for fit in self.by_response.values()]
        rows = [fit._by_term(intercept=False) for fit in fits]
        squares = np.array([[value for _, value in row.values()] for row in rows])
        if self.terms.term_labels:
            columns = format_columns(zapsmall(squares, digits), digits)
        else:
            columns = [[format_number(value, digits) for value in column] for column in squares.T]
        cells = [[*column, str(df)] for column, (df, _) in zip(columns, rows[0].values(), strict=True)]
        first, *more = self.call.lines()
        yield from ("Call:", f"   {first}", *more, "", "Terms:")
        yield from (Table(cells, [*response_labels(self, "resp "), "Deg. of Freedom"], list(rows[0])), "")
        if self.df_residual:
            yield "Residual standard errors: " + " ".join(format_number(fit.sigma(), digits) for fit in fits)
        yield from fits[0]._design_notes()


@public
def manova(
    formula: "FormulaLike | MultivariateFit",
    data: object = None,
    *,
    contrasts: Mapping[str, object] | None = None,
    subset: RowArgument = None,
    weights: RowArgument = None,
    na_action: object = "na.omit",
    env: Environment | None = None,
) -> ManovaFit:
    """Fits a multivariate analysis of variance.

    Parameters
    ----------
    formula
        As "cbind(y1, y2) ~ a * b", or a fit of several responses by `lm`.
    data, contrasts, subset, weights, na_action, env
        As in `lm`.

    Returns
    -------
    A fit. `summary` gives the multivariate tests, and `summary_aov` a table for each response.

    >>> from rlike import data
    >>> fit = manova("cbind(mpg, hp) ~ wt + factor(cyl)", data("mtcars"))
    >>> fit.summary().stats["Pillai"].round(4).tolist()
    [0.8303, 0.6544, nan]
    """
    call = record_fit(manova, locals(), dots=("subset", "weights", "na_action"), as_typed=True)
    fit: object = formula
    if not isinstance(formula, MultivariateFit | LinearFit):
        specification = specify(formula, data, subset, weights, None, na_action, contrasts, env)
        fit = fit_linear(LinearFit, call, specification, DEFAULT_TOLERANCE)
    elif any(given is not None for given in (data, contrasts, subset, weights)):
        raise ArgumentError("manova() of a fit takes no other argument. Use update() on the fit first.")
    if not isinstance(fit, MultivariateFit):
        raise InputError(
            "manova() needs several responses, as in 'cbind(y1, y2) ~ group'. For one, use aov()."
        )
    return ManovaFit(call, fit.model_data, fit.solution, fit.tol)
