"""Tukey's honest significant differences, with Kramer's allowance for unequal groups."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rlike.arguments import confidence_level, public
from rlike.arrays import Ints, table
from rlike.calls.recording import Call
from rlike.design.variables import rows_of
from rlike.errors import InputError, LimitError, listing, warn
from rlike.expressions.coerce import as_factor
from rlike.expressions.values import Factor, Logical
from rlike.inference.combinations import Combinations, interval_ends
from rlike.inference.single_terms import chosen_terms
from rlike.means.adjustments import tukey_bound, tukey_tail
from rlike.regression.adjusted_means import are_alike, group_means, group_sizes, sequential_means
from rlike.regression.checks import as_regression, require_residual_variation
from rlike.reports.base import Report, Section
from rlike.reports.regression import part_heading
from rlike.reports.tables import Tables
from rlike.rtext import format_number, numeric_table, round_to

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target
    from rlike.regression.fit import Regression

MOST_MEANS = 1000


@dataclass(frozen=True, eq=False)
class TukeyIntervals(Report):
    """A table for each term, as `result["wool:tension"]` or `result.tension`."""

    tables: Tables
    call: Call
    conf_level: float
    ordered: bool
    is_adjusted: bool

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
        """The intervals, in a panel for each term.

        Parameters
        ----------
        ax
            The matplotlib axes to draw on, one for each panel. By default a new figure is made.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.regression.interval_plots import plot_differences

        return plot_differences(self.tables, self.conf_level, ax)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield "  Tukey multiple comparisons of means"
        yield f"    {format_number(100 * self.conf_level, 2)}% family-wise confidence level"
        if self.ordered:
            yield "    factor levels have been ordered"
        if self.is_adjusted:
            yield "    unbalanced design: means are adjusted for the other terms"
        yield f"\nFit: {' '.join(self.call.lines(500))}\n"
        for term, frame in self.tables.items():
            values = frame.to_numpy(copy=True)
            values[:, 3] = round_to(values[:, 3], digits)
            yield part_heading(term)
            yield from (numeric_table(values, frame.index, frame.columns, digits), "")


@public
def TukeyHSD(
    x: "Regression", which: str | Iterable[str] | None = None, ordered: bool = False, conf_level: float = 0.95
) -> TukeyIntervals:
    """Simultaneous intervals for all differences between the levels of each factor term of an aov or lm.

    Where a design is so unbalanced that R's means would mislead, they are adjusted for the other terms.

    Parameters
    ----------
    x
        A fit by `aov` or `lm`.
    which
        The labels of the terms to compare; by default all that are made of factors.
    ordered
        Whether to sort the levels by their means, so that every difference is positive.
    conf_level
        The confidence level of each term's intervals, taken together.

    Returns
    -------
    A report with a table for each term: the differences, their limits and adjusted p-values.

    >>> from rlike import aov, data
    >>> TukeyHSD(aov("breaks ~ wool + tension", data=data("warpbreaks"))).tension["p adj"].round(3).to_dict()
    {'M-L': 0.034, 'H-L': 0.001, 'H-M': 0.447}
    """
    fit = as_regression(x, "TukeyHSD", linear=True)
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
    tables, is_adjusted = Tables(), False
    for label in terms:
        names, cells = _cells(label, [factors[at] for at in members[label]])
        sizes = group_sizes(fit, cells, len(names))
        exact = group_means(fit, cells, sizes, _other_terms(fit, members[label], cells, factors))
        means = sequential_means(fit, cells, sizes, members[label])
        if not are_alike(means, exact):
            means, is_adjusted = exact, True
        tables[label] = _differences(names, means, ordered, level)
    return TukeyIntervals(tables, fit.call, level, ordered, is_adjusted)


def _cells(label: str, factors: list[Factor]) -> tuple[list[str], Ints]:
    """The name of each combination of levels, and each row's combination."""
    shape = [len(factor.levels) for factor in factors]
    if (count := math.prod(shape)) > MOST_MEANS:
        raise LimitError(f"'{label}' has {count:,} means to compare, and the limit is {MOST_MEANS:,}.")
    names = [":".join(cell[::-1]) for cell in itertools.product(*(factor.levels for factor in factors[::-1]))]
    return names, np.asarray(np.ravel_multi_index([factor.codes for factor in factors], shape, order="F"))


def _other_terms(
    fit: "Regression", own: Sequence[int], cells: Ints, factors: Mapping[int, Factor]
) -> list[int]:
    """The terms that are not wholly aliased, and hold neither these factors nor one nested in them."""
    related = {at for at, factor in factors.items() if at in own or _is_nested(factor, cells)}
    fitted = np.unique(fit.model_data.predictors.layout.term_of[fit.solution.kept]).tolist()
    return [term for term in fitted if related.isdisjoint(fit.terms.members[term])]


def _is_nested(factor: Factor, cells: Ints) -> bool:
    """Whether each level lies in one cell, as a subject does in its group."""
    cell_of_level = np.zeros(len(factor.levels), dtype=np.intp)
    cell_of_level[factor.codes] = cells
    return np.array_equal(cell_of_level[factor.codes], cells)


def _differences(names: list[str], means: Combinations, ordered: bool, level: float) -> pd.DataFrame:
    count = len(names)
    order = np.argsort(means.values(), kind="stable") if ordered else np.arange(count)
    first, second = order[np.array(np.triu_indices(count, 1))]
    found = means.differences(second, first).evaluated
    ends = interval_ends(found, tukey_bound(level, count, found.df), 0)
    return table(
        np.column_stack([found.values, *ends, tukey_tail(found.values / found.errors, count, found.df)]),
        pd.Index([f"{names[j]}-{names[i]}" for i, j in zip(first, second, strict=True)]),
        ["diff", "lwr", "upr", "p adj"],
    )
