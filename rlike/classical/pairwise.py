"""Tests of every pair of groups, with adjusted p-values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import special

from rlike.arguments import match_option, public
from rlike.arrays import Floats, frame_over
from rlike.calls.recording import Call, record_call
from rlike.classical.location_scale import t_test
from rlike.classical.several_groups import group_moments
from rlike.classical.wilcoxon import wilcox_test
from rlike.design import samples
from rlike.design.columns import paired_values
from rlike.design.grouped_samples import GroupedSample, grouping, split
from rlike.errors import InputError, LimitError
from rlike.inference.multiplicity import METHODS, adjusted_p
from rlike.reports.base import Report, Section
from rlike.reports.htest import HTest
from rlike.rtext import Table, format_pvals

MOST_GROUPS = 1000


@dataclass(frozen=True, eq=False)
class PairwiseTests(Report):
    """`p_value` is a lower triangle. A one-sided test is of the row's group against the column's."""

    method: str
    data_name: str
    p_value: pd.DataFrame
    p_adjust_method: str
    _default_digits: ClassVar[int] = 2

    def tidy(self) -> pd.DataFrame:
        """A row for each pair."""
        p = self.p_value
        rows, columns = np.nonzero(p.notna().to_numpy())
        pairs = {"group1": p.index[rows], "group2": p.columns[columns]}
        return pd.DataFrame(pairs | {"p.value": p.to_numpy()[rows, columns]})

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        p = self.p_value
        yield f"\n\tPairwise comparisons using {self.method} \n\ndata:  {self.data_name} \n"
        cells = np.reshape(format_pvals(p.to_numpy().T, digits, na="-"), p.shape)
        yield Table(cells.tolist(), list(p.index), list(p.columns), right=False)
        yield f"\nP value adjustment method: {self.p_adjust_method} "


def _read(x: object, g: object, paired: bool) -> tuple[GroupedSample, list[Floats]]:
    """The groups and, if `paired`, their samples with the missing values that keep the pairs in step."""
    values = paired_values({"x": x, "g": g})
    y = samples.vector_of(values.pop("x"), "x")
    groups = GroupedSample.of(y, "x", values)
    if len(groups.levels) > MOST_GROUPS:
        raise LimitError(f"'g' has {len(groups.levels):,} groups, and the limit is {MOST_GROUPS:,}.")
    if not paired:
        return groups, []
    factor = grouping(values["g"], "g")
    parts = dict(zip(factor.levels, split(y, factor.codes + 1, len(factor.levels) + 1)[1:], strict=True))
    if len({len(parts[level]) for level in groups.levels}) > 1:
        raise InputError("With paired=True every group of 'g' must have as many rows, in the same order.")
    return groups, [parts[level] for level in groups.levels]


def _each_pair(
    groups: GroupedSample, parts: list[Floats], test: Callable[[Floats, Floats], HTest]
) -> list[HTest]:
    found = []
    for row, column in zip(*np.tril_indices(len(parts), -1), strict=True):
        try:
            found.append(test(parts[row], parts[column]))
        except InputError as error:
            raise InputError(f"For '{groups.levels[row]}' and '{groups.levels[column]}': {error}") from None
    return found


def _result(call: Call, method: str, groups: GroupedSample, p: Any, adjustment: str) -> PairwiseTests:
    count = len(groups.levels) - 1
    triangle = np.full((count, count), np.nan)
    triangle[np.tril_indices(count)] = adjusted_p(np.asarray(p, dtype=float), adjustment)
    frame = frame_over(triangle, groups.levels[1:], groups.levels[:-1])
    return PairwiseTests(method, f"{call.text('x')} and {call.text('g')}", frame, adjustment)


def _pooled_p(groups: GroupedSample, alternative: str) -> Floats:
    sizes, means, squares = group_moments(groups)
    if not squares.any():
        raise InputError("'x' does not vary within the groups of 'g', so there is no pooled SD.")
    df, (rows, columns) = sizes.sum() - len(sizes), np.tril_indices(len(sizes), -1)
    t = (means[rows] - means[columns]) / np.sqrt(squares.sum() / df * (1 / sizes[rows] + 1 / sizes[columns]))
    if alternative == "two.sided":
        return np.asarray(2 * special.stdtr(df, -np.abs(t)))
    return np.asarray(special.stdtr(df, t if alternative == "less" else -t))


@public
def pairwise_t_test(
    x: object,
    g: object,
    p_adjust_method: str = "holm",
    pool_sd: bool | None = None,
    paired: bool = False,
    alternative: str = "two.sided",
    *,
    var_equal: bool = False,
) -> PairwiseTests:
    """A t test of every pair of groups, with the p-values adjusted together.

    Parameters
    ----------
    x, g
        The values, and the group of each.
    p_adjust_method
        A method of `p_adjust`.
    pool_sd
        Whether every test uses one standard deviation from all the groups. By default it does, unless paired.
    paired
        Whether the first rows of all the groups go together, and so on.
    alternative, var_equal
        As in `t_test`. `var_equal` applies without `pool_sd`.

    Returns
    -------
    The tests, with their triangle `p_value`.

    Examples
    --------
    >>> from rlike import data
    >>> plants = data("PlantGrowth")
    >>> pairwise_t_test(plants.weight, plants.group).p_value.round(3).loc["trt2"].tolist()
    [0.175, 0.013]
    """
    call = record_call(pairwise_t_test, locals())
    adjustment = match_option(p_adjust_method, "p_adjust_method", METHODS)
    alternative = match_option(alternative, "alternative", samples.ALTERNATIVES)
    if paired and pool_sd:
        raise InputError("Paired tests cannot pool the SD. Leave out 'pool_sd'.")
    groups, parts = _read(x, g, paired)
    if not paired and (pool_sd is None or pool_sd):
        return _result(call, "t tests with pooled SD", groups, _pooled_p(groups, alternative), adjustment)
    test = partial(t_test, alternative=alternative, paired=paired, var_equal=var_equal)
    p = [one.p_value for one in _each_pair(groups, parts or groups.samples(), test)]
    return _result(call, "paired t tests" if paired else "t tests with non-pooled SD", groups, p, adjustment)


@public
def pairwise_wilcox_test(
    x: object,
    g: object,
    p_adjust_method: str = "holm",
    paired: bool = False,
    *,
    alternative: str = "two.sided",
    exact: bool | None = None,
    correct: bool = True,
) -> PairwiseTests:
    """Wilcoxon's test of every pair of groups, with the p-values adjusted together.

    Parameters
    ----------
    x, g, p_adjust_method, paired
        As in `pairwise_t_test`.
    alternative, exact, correct
        As in `wilcox_test`.

    Returns
    -------
    The tests, with their triangle `p_value`.

    Examples
    --------
    >>> from rlike import data
    >>> plants = data("PlantGrowth")
    >>> pairwise_wilcox_test(plants.weight, plants.group, exact=False).p_value.round(2).loc["trt2"].tolist()
    [0.13, 0.03]
    """
    call = record_call(pairwise_wilcox_test, locals())
    adjustment = match_option(p_adjust_method, "p_adjust_method", METHODS)
    alternative = match_option(alternative, "alternative", samples.ALTERNATIVES)
    groups, parts = _read(x, g, paired)
    test = partial(wilcox_test, alternative=alternative, paired=paired, exact=exact, correct=correct)
    # Sorted samples rank faster.
    tests = _each_pair(groups, parts or [np.sort(part) for part in groups.samples()], test)
    return _result(call, tests[0].method, groups, [one.p_value for one in tests], adjustment)
