"""Tests that compare the location or the spread of several groups."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rlike.arguments import match_option, public
from rlike.arrays import Floats
from rlike.base.describing import median
from rlike.base.vectors import mean
from rlike.calls.recording import Call, record_call
from rlike.design import samples
from rlike.design.columns import columns_in, formula_values, paired_values
from rlike.design.grouped_samples import GroupedSample, grouping
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument
from rlike.errors import ArgumentError, InputError, listing
from rlike.expressions.coerce import code_numbers, drop_unused, example_rows
from rlike.expressions.row_order import ranks
from rlike.expressions.values import Factor, Logical, Matrix, Value
from rlike.formulas.deparse import deparse
from rlike.formulas.nodes import Apply
from rlike.formulas.terms import Formula, all_terms, as_formula
from rlike.formulas.trees import sum_of
from rlike.reports.anova_table import AnovaTable
from rlike.reports.htest import HTest, chi_squared_test
from rlike.reports.tidy import one_row
from rlike.rtext import as_character


def _split_by(values: dict[str, Value], ordinal: bool = False) -> GroupedSample:
    """The first variable in groups by the others. With `ordinal` it may be an ordered factor."""
    (name, response), *by = values.items()
    if ordinal and isinstance(response, Factor) and response.ordered:
        return GroupedSample.of(code_numbers(response.codes), name, dict(by))
    return GroupedSample.of(samples.vector_of(response, name), name, dict(by))


def groups_by_formula(
    formula: Formula,
    data: object,
    subset: RowArgument,
    env: Environment | None,
    ordinal: bool = False,
    crossed: bool = False,
) -> GroupedSample:
    """The groups of "y ~ group", or with `crossed` those of the combinations of several variables."""
    values = formula_values(formula, data, subset, env)
    if formula.response is None or len(values) < 2 or (len(values) > 2 and not crossed):
        raise InputError(f"The formula must be like 'y ~ group', not '{formula}'.")
    return _split_by(values, ordinal)


def _groups(call: Call, given: dict[str, Any], ordinal: bool = False) -> tuple[GroupedSample, str]:
    """The groups of a formula, of a vector and its labels, or of a list of samples; and their name."""
    x, g, subset = given["x"], given["g"], given["subset"]
    model, data = samples.formula_and_data(x, g, given["formula"], given["data"], subset)
    if model is not None:
        groups = groups_by_formula(model, data, subset, given["env"], ordinal)
        return groups, f"{groups.response_name} by {groups.group_name}"
    if g is not None:
        return _split_by(paired_values({"x": x, "g": g}), ordinal), f"{call.text('x')} and {call.text('g')}"
    listed = columns_in(x, "x")
    if listed is None and isinstance(x, list | tuple) and all(map(pd.api.types.is_list_like, x)):
        listed = {str(at): one for at, one in enumerate(x, 1)}
    if not listed:
        raise ArgumentError("Pass the groups of 'x' as 'g', or pass a list of samples or a formula.")
    parts = [samples.vector(one, "x") for one in listed.values()]
    labels = Factor(np.repeat(np.arange(len(parts)), [len(part) for part in parts]), tuple(listed))
    return GroupedSample.of(np.concatenate(parts), "x", {"x": labels}), call.text("x") or "x"


def group_moments(groups: GroupedSample) -> tuple[Floats, Floats, Floats]:
    """Each group's size, its mean less a common constant, and its sum of squares about that mean."""
    y, sizes = samples.observed(groups.y, groups.response_name, 0), groups.sizes()
    # Measured from a member of the group, so that a constant group has no spread at all.
    anchors = y[example_rows(groups.codes, len(sizes))]
    deviations = y - anchors[groups.codes]
    shifts = groups.totals(deviations) / sizes
    deviations -= shifts[groups.codes]
    return sizes, anchors - anchors[0] + shifts, groups.totals(np.square(deviations, out=deviations))


def _require_variances(groups: GroupedSample, sizes: Floats, squares: Floats | None = None) -> None:
    lacking = sizes < 2 if squares is None else squares == 0
    if lacking.any():
        levels = listing([groups.levels[at] for at in np.flatnonzero(lacking)])
        fault = "has fewer than 2 observations" if squares is None else "is constant"
        raise InputError(
            f"Each group needs a variance, but '{groups.response_name}' {fault} where "
            f"'{groups.group_name}' is {levels}."
        )


def _f_ratio(groups: GroupedSample, what: str) -> tuple[float, float, float]:
    """The F statistic of a one-way analysis of variance, and its degrees of freedom."""
    sizes, means, squares = group_moments(groups)
    between, top, bottom = (
        sizes @ (means - sizes @ means / sizes.sum()) ** 2,
        len(sizes) - 1,
        sizes.sum() - len(sizes),
    )
    if squares.sum() <= 1e-24 * between or not squares.any():
        raise InputError(f"{what} within the groups of '{groups.group_name}', so there is no F statistic.")
    return float(between / top / (squares.sum() / bottom)), float(top), float(bottom)


@public
def kruskal_test(
    x: object = None,
    g: object = None,
    *,
    formula: "FormulaLike | None" = None,
    data: object = None,
    subset: RowArgument = None,
    env: Environment | None = None,
) -> HTest:
    """The Kruskal-Wallis rank sum test that several groups have one distribution.

    Parameters
    ----------
    x, g
        A vector and its group labels; or, as `x` alone, a list, a dict or a frame of samples.
    formula, data, subset, env
        A formula "y ~ group" in place of `x`, with the others as in `lm`.

    Returns
    -------
    A test.

    >>> round(kruskal_test([[1.1, 2.3, 0.4, 5.2, 3.3], [0.2, 1.5, -1, 2.1]]).statistic, 2)
    2.16
    """
    given = dict(locals())
    groups, name = _groups(record_call(kruskal_test, given), given, ordinal=True)
    count = len(groups.y)
    centred = ranks(groups.y) - (count + 1) / 2
    if not centred.any():
        raise InputError(f"All values of '{groups.response_name}' are equal, so they have no ranks.")
    statistic = (count - 1) * np.sum(groups.totals(centred) ** 2 / groups.sizes()) / (centred @ centred)
    label = "Kruskal-Wallis chi-squared"
    return chi_squared_test("Kruskal-Wallis rank sum test", name, label, statistic, len(groups.levels) - 1)


@public
def bartlett_test(
    x: object = None,
    g: object = None,
    *,
    formula: "FormulaLike | None" = None,
    data: object = None,
    subset: RowArgument = None,
    env: Environment | None = None,
) -> HTest:
    """Bartlett's test that several normal groups have one variance.

    Parameters
    ----------
    x, g, formula, data, subset, env
        As in `kruskal_test`.

    Returns
    -------
    A test.

    >>> round(bartlett_test([[1.1, 2.3, 0.4, 5.2, 3.3], [0.2, 1.5, -1, 2.1]]).p_value, 4)
    0.5959
    """
    given = dict(locals())
    groups, name = _groups(record_call(bartlett_test, given), given)
    sizes, _, squares = group_moments(groups)
    _require_variances(groups, sizes)
    if not squares.any():
        _require_variances(groups, sizes, squares)
    df = sizes - 1
    with np.errstate(divide="ignore"):
        statistic = max(df @ np.log(squares.sum() / df.sum() / (squares / df)), 0)
    statistic /= 1 + (np.sum(1 / df) - 1 / df.sum()) / (3 * (len(df) - 1))
    method = "Bartlett test of homogeneity of variances"
    return chi_squared_test(method, name, "Bartlett's K-squared", statistic, len(df) - 1)


@public
def oneway_test(
    formula: FormulaLike,
    data: object = None,
    subset: RowArgument = None,
    *,
    var_equal: bool = False,
    env: Environment | None = None,
) -> HTest:
    """Welch's test that several normal groups have one mean, whatever their variances.

    Parameters
    ----------
    formula
        As "y ~ group". The combinations of several variables on the right are the groups.
    data, subset, env
        As in `lm`.
    var_equal
        Whether to pool the variances, which gives the F test of a one-way analysis of variance.

    Returns
    -------
    A test.

    >>> from rlike import data
    >>> round(oneway_test("mpg ~ am", data("mtcars")).statistic, 3)
    14.191
    """
    model = as_formula(formula)
    groups = groups_by_formula(model, data, subset, env, crossed=True)
    method = "One-way analysis of means"
    if var_equal:
        f, top, bottom = _f_ratio(groups, f"'{groups.response_name}' does not vary")
    else:
        sizes, means, squares = group_moments(groups)
        _require_variances(groups, sizes)
        _require_variances(groups, sizes, squares)
        weights, top = sizes * (sizes - 1) / squares, len(sizes) - 1.0
        shares = weights / weights.sum()
        spread = float(np.sum((1 - shares) ** 2 / (sizes - 1))) / (len(sizes) ** 2 - 1)
        f = float(weights @ (means - shares @ means) ** 2) / (top * (1 + 2 * (top - 1) * spread))
        method, bottom = f"{method} (not assuming equal variances)", 1 / (3 * spread)
    return HTest(
        method=method,
        data_name=f"{groups.response_name} and {deparse(model.right)}",
        p_value=float(special.fdtrc(top, bottom, f)),
        statistics={"F": f},
        parameters={"num df": top, "denom df": bottom},
    )


class LeveneTable(AnovaTable):
    """The anova table of Levene's test."""

    def tidy(self) -> pd.DataFrame:
        """The test in one row, under broom's names."""
        (df, statistic, p_value), (residual, _, _) = self.to_numpy()
        return one_row({"statistic": statistic, "p.value": p_value, "df": df, "df.residual": residual})


def _crossed_factors(formula: Formula, values: dict[str, Value]) -> GroupedSample:
    by = list(values.items())[1:]
    if formula.response is None or not by:
        raise InputError(f"The formula must be like 'y ~ group', not '{formula}'.")
    for name, value in by:
        if not isinstance(value, Factor | Logical):
            raise InputError(f"Levene's test compares groups, and '{name}' is numeric. Write factor({name}).")
    if max(all_terms(formula, tuple(values)).order) < len(by):
        raise InputError(f"The factors must be completely crossed, as in 'y ~ a * b', not '{formula}'.")
    return _split_by(values)


def _centre(center: Callable[..., Any] | str | None, trim: float | None) -> tuple[Callable[..., Any], str]:
    """The function that finds a group's centre, and its name in the heading."""
    function: Callable[..., Any] = center if callable(center) else median
    label = getattr(function, "__name__", "function")
    if center is not None and not callable(center):
        function = mean if match_option(center, "center", ("median", "mean")) == "mean" else median
        label = f'"{center}"'
    if trim is None:
        return function, label
    if getattr(function, "__name__", "") != "mean":
        raise ArgumentError("'trim' goes with center=mean.")
    return partial(mean, trim=trim), f"{label}: {as_character(trim)}"


@public
def leveneTest(
    y: object,
    group: object = None,
    center: Callable[..., Any] | str | None = None,
    *,
    data: object = None,
    subset: RowArgument = None,
    env: Environment | None = None,
    trim: float | None = None,
) -> AnovaTable:
    """Levene's test that several groups have one variance, as in car.

    Parameters
    ----------
    y, group
        A vector and its group labels; or, as `y` alone, a formula "y ~ a * b" of factors or a fit of one.
    center
        The function that finds a group's centre, or "median" or "mean". The default is the median.
    data, subset, env
        As in `lm`, for a formula.
    trim
        The share to drop from each end of a group, if the centre is the mean.

    Returns
    -------
    The anova table of the distances from the centres.

    >>> from rlike import data
    >>> round(float(leveneTest("mpg ~ factor(cyl)", data("mtcars")).loc["group", "F value"]), 4)
    5.5071
    """
    model, data = samples.formula_and_data(y, group, None, data, subset)
    if model is not None:
        groups = _crossed_factors(model, formula_values(model, data, subset, env))
    elif (rows := inspect.getattr_static(y, "model_data", None)) is not None:
        groups = _crossed_factors(rows.design.terms.formula, samples.variables(rows))
    else:
        groups = _split_by(paired_values({"y": y, "group": group}))
    function, label = _centre(center, trim)
    samples.observed(groups.y, groups.response_name, 0)
    centres = np.array([function(sample) for sample in groups.samples()], np.float64)
    if centres.ndim != 1 or not np.isfinite(centres).all():
        raise InputError("'center' must give one finite number for each group.")
    distances = replace(groups, y=np.abs(groups.y - centres[groups.codes]))
    f, top, bottom = _f_ratio(distances, "The distances from the centre do not vary")
    columns: dict[str, Any] = {
        "Df": [top, bottom],
        "F value": [f, np.nan],
        "Pr(>F)": [special.fdtrc(top, bottom, f), np.nan],
    }
    heading = f"Levene's Test for Homogeneity of Variance (center = {label})"
    return LeveneTable.of(columns, ["group", " "], [heading])


def _by_block(values: dict[str, Value]) -> Floats:
    """A row for each block, and a column for each group."""
    (name, response), *labels = values.items()
    groups, blocks = (drop_unused(grouping(value, label)) for label, value in labels)
    width, (group_name, block_name) = len(groups.levels), (label for label, _ in labels)
    if (groups.codes < 0).any() or (blocks.codes < 0).any():
        raise InputError(f"'{group_name}' and '{block_name}' must have no missing values.")
    places = blocks.codes.astype(np.intp) * width + groups.codes
    if len(places) != width * len(blocks.levels) or np.bincount(places, minlength=1).max() > 1:
        raise InputError(
            f"This is not an unreplicated complete block design: each block in '{block_name}' must have "
            f"exactly one row for each group in '{group_name}'."
        )
    laid_out = np.empty(len(places))
    laid_out[places] = samples.vector_of(response, name)
    return laid_out.reshape(len(blocks.levels), width)


@public
def friedman_test(
    y: object = None,
    groups: object = None,
    blocks: object = None,
    *,
    formula: "FormulaLike | None" = None,
    data: object = None,
    subset: RowArgument = None,
    env: Environment | None = None,
) -> HTest:
    """Friedman's rank sum test of groups that are each measured once in every block.

    A block with a missing value is left out.

    Parameters
    ----------
    y, groups, blocks
        A vector with its labels; or, as `y` alone, a matrix or a frame with a row for each block.
    formula, data, subset, env
        A formula "y ~ group | block" in place of `y`, with the others as in `lm`.

    Returns
    -------
    A test.

    >>> friedman_test([[1, 2, 3], [2, 3, 5], [1, 4, 9]]).statistic
    6.0
    """
    call = record_call(friedman_test, locals())
    from scipy import stats

    model, data = samples.formula_and_data(y, groups, formula, data, subset)
    if model is not None:
        values = {}
        if isinstance(model.right, Apply) and model.right.function == "|" and model.response is not None:
            both = Formula(model.response, sum_of(model.right.arguments))
            values = formula_values(both, data, subset, env, "na.pass")
        if len(values) != 3:
            raise InputError(f"The formula must be like 'y ~ group | block', not '{model}'.")
        name, scores = " and ".join(values), _by_block(values)
    elif groups is None and blocks is None:
        matrix = paired_values({"y": y})["y"]
        if not isinstance(matrix, Matrix):
            raise ArgumentError("Pass 'groups' and 'blocks', or a matrix with a row for each block as 'y'.")
        name, scores = call.text("y") or "y", matrix.values
    else:
        name = f"{call.text('y')}, {call.text('groups')} and {call.text('blocks')}"
        scores = _by_block(paired_values({"y": y, "groups": groups, "blocks": blocks}))
    scores, width = scores[~np.isnan(scores).any(axis=1)], scores.shape[1]
    centred = stats.rankdata(scores, axis=1) - (width + 1) / 2
    if not centred.any():
        raise InputError("No complete block has values that differ, so there are no ranks to compare.")
    statistic = (width - 1) * np.sum(centred.sum(axis=0) ** 2) / np.sum(centred**2)
    return chi_squared_test("Friedman rank sum test", name, "Friedman chi-squared", statistic, width - 1)


def two_samples(
    formula: Formula, data: object, subset: RowArgument, env: Environment | None
) -> tuple[dict[str, Floats], str]:
    """The two samples of "y ~ group" by level, or the one of "y ~ 1", and their name."""
    values = formula_values(formula, data, subset, env)
    if formula.response is None or len(values) > 2:
        raise InputError(f"The formula must be like 'y ~ group' or 'y ~ 1', not '{formula}'.")
    if len(values) == 1:
        return {name: samples.vector_of(value, name) for name, value in values.items()}, "".join(values)
    groups = _split_by(values)
    if len(groups.levels) != 2:
        raise InputError(
            f"The grouping factor '{groups.group_name}' must have exactly 2 levels, "
            f"not {listing(groups.levels)}."
        )
    return dict(zip(groups.levels, groups.samples(), strict=True)), " by ".join(values)
