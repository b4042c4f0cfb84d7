"""Tukey's honest significant differences, with Kramer's allowance for unequal groups."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rlike.arguments import confidence_level, public
from rlike.arrays import Bools, Floats, table
from rlike.design.variables import rows_of
from rlike.errors import InputError, LimitError, listing, warn
from rlike.expressions.coerce import as_factor
from rlike.expressions.values import Factor, Logical
from rlike.formulas.calls import Call
from rlike.formulas.lexer import is_plain_name
from rlike.inference.deletion import Checkable, checkable, require_residual_variation
from rlike.inference.prediction import chosen_terms
from rlike.numerics.studentized_range import range_quantile, range_tail
from rlike.reports.base import Report, Section
from rlike.reports.tables import Tables
from rlike.rtext import format_number, numeric_table, round_to

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target

MOST_MEANS = 1000
# Terms that share more than this of their variation are no longer mildly unbalanced.
_MOST_OVERLAP = 0.05


@dataclass(frozen=True, eq=False)
class TukeyIntervals(Report):
    """A table for each term, as `result["wool:tension"]` or `result.tension`."""

    tables: Tables
    call: Call
    conf_level: float
    ordered: bool

    def __getitem__(self, term: str) -> pd.DataFrame:
        if term not in self.tables:
            raise InputError(f"There is no term '{term}'. The terms are {listing(list(self.tables))}.")
        return self.tables[term]

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables: Tables = vars(self).get("tables", Tables())
        return tables.part(name, self)

    def keys(self) -> list[str]:
        """The terms."""
        return list(self.tables)

    def tidy(self) -> pd.DataFrame:
        """Every comparison in one table, under broom's names."""
        whole = pd.concat(self.tables, names=["term", "contrast"])
        whole.columns = pd.Index(["estimate", "conf.low", "conf.high", "adj.p.value"])
        whole.insert(0, "null.value", 0.0)
        return whole.reset_index()

    @public
    def plot(self, ax: "Target" = None) -> "Figure":
        """The intervals, in a panel for each term."""
        from rlike.plots.intervals import plot_differences

        return plot_differences(self.tables, self.conf_level, ax)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield "  Tukey multiple comparisons of means"
        yield f"    {format_number(100 * self.conf_level, 2)}% family-wise confidence level"
        if self.ordered:
            yield "    factor levels have been ordered"
        yield f"\nFit: {' '.join(self.call.lines(500))}\n"
        for term, frame in self.tables.items():
            values = frame.to_numpy(copy=True)
            values[:, 3] = round_to(values[:, 3], digits)
            yield f"${term}" if is_plain_name(term) else f"$`{term}`"
            yield from (numeric_table(values, frame.index, frame.columns, digits), "")


@public
def TukeyHSD(
    x: Checkable, which: str | Iterable[str] | None = None, ordered: bool = False, conf_level: float = 0.95
) -> TukeyIntervals:
    """Simultaneous intervals for all differences between the levels of each factor term of an aov or lm.

    >>> from rlike import aov, data
    >>> TukeyHSD(aov("breaks ~ wool + tension", data=data("warpbreaks"))).tension["p adj"].round(3).to_dict()
    {'M-L': 0.034, 'H-L': 0.001, 'H-M': 0.447}
    """
    fit = checkable(x, "TukeyHSD", linear=True)
    level = confidence_level(conf_level, "conf_level")
    require_residual_variation(fit, "TukeyHSD")
    members = dict(zip(fit.terms.term_labels, fit.terms.members, strict=True))
    factors = {
        at: as_factor(rows_of(value, fit.model_data.predictors.positions))
        for at, value in enumerate(fit.model_data.design.values)
        if isinstance(value, Factor | Logical)
    }
    named = chosen_terms(fit, which, "which")
    terms = [label for label in named if factors.keys() >= set(members[label])]
    if not terms:
        raise InputError("There are no factors to compare. Wrap a numeric code in factor().")
    if which is not None and len(terms) < len(named):
        warn(f"Non-factors ignored: {listing([label for label in named if label not in terms])}.")
    _warn_if_unbalanced(fit, terms)
    tables = Tables()
    for label in terms:
        names, means, sizes = _cell_means(fit, label, [factors[at] for at in members[label]])
        order = np.argsort(means, kind="stable") if ordered else np.arange(len(means))
        tables[label] = _differences(fit, [names[at] for at in order], means[order], sizes[order], level)
    return TukeyIntervals(tables, fit.call, level, ordered)


def _columns_within(fit: Checkable, label: str) -> Bools:
    """Which kept predictors belong to the term or to one that it contains."""
    own = set(fit.terms.members[fit.terms.term_labels.index(label)])
    within = [at for at, members in enumerate(fit.terms.members) if own.issuperset(members)]
    return np.isin(fit.model_data.predictors.layout.term_of[fit.solution.kept], within)


def _cell_means(fit: Checkable, label: str, factors: list[Factor]) -> tuple[list[str], Floats, Floats]:
    """As in R, a cell's mean is that of the sequential projections on the term and those within it."""
    shape = [len(factor.levels) for factor in factors]
    count = math.prod(shape)
    if count > MOST_MEANS:
        raise LimitError(f"'{label}' has {count:,} means to compare, and the limit is {MOST_MEANS:,}.")
    solution = fit.solution
    slopes = np.zeros(len(solution.slopes))
    slopes[solution.kept] = solution.inverse @ (solution.effects[:, 0] * _columns_within(fit, label))
    centres = solution.triangle.means[:-1] * solution.intercept
    projection = fit.model_data.predictors.map(lambda x: (x - centres) @ slopes)
    cells = np.ravel_multi_index([factor.codes for factor in factors], shape, order="F")
    weights = fit.working_weights
    sizes = np.bincount(cells, weights, count).astype(float)
    sizes[sizes == 0] = np.nan
    means = np.bincount(cells, projection if weights is None else projection * weights, count) / sizes
    names = [":".join(cell[::-1]) for cell in itertools.product(*(factor.levels for factor in factors[::-1]))]
    return names, means, sizes


def _differences(
    fit: Checkable, names: list[str], means: Floats, sizes: Floats, level: float
) -> pd.DataFrame:
    first, second = np.triu_indices(len(means), 1)
    differences = means[second] - means[first]
    errors = np.sqrt(fit.dispersion / 2 * (1 / sizes[first] + 1 / sizes[second]))
    margins = range_quantile(level, len(means), fit.df_residual) * errors
    p_values = range_tail(np.abs(differences) / errors, len(means), fit.df_residual)
    return table(
        np.column_stack([differences, differences - margins, differences + margins, p_values]),
        pd.Index([f"{names[j]}-{names[i]}" for i, j in zip(first, second, strict=True)]),
        ["diff", "lwr", "upr", "p adj"],
    )


def _warn_if_unbalanced(fit: Checkable, terms: list[str]) -> None:
    """Looks at how much of each term's columns the other main effects explain."""
    solution = fit.solution
    if not solution.intercept:
        return
    is_main = np.array(fit.terms.order)[fit.model_data.predictors.layout.term_of[solution.kept]] == 1
    for label in terms:
        own = _columns_within(fit, label)
        if (is_main & own).any() and (is_main & ~own).any():
            ours, theirs = (np.linalg.qr(solution.factor[:, is_main & side])[0] for side in (own, ~own))
            if np.linalg.norm(ours.T @ theirs, 2) ** 2 > _MOST_OVERLAP:
                warn(
                    f"'{label}' is far from balanced against the other terms. As in R, its means are not "
                    "fully adjusted for them, and depend on the order of the terms. "
                    "contrast_test() gives adjusted differences."
                )
                return
