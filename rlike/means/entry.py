"""The functions of R's emmeans that start from a fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rlike.arguments import public, refuse_argument
from rlike.errors import InputError
from rlike.expressions.values import Numeric
from rlike.formulas.nodes import Apply, Name, Node, Number
from rlike.formulas.terms import Formula, as_formula
from rlike.formulas.trees import children
from rlike.means.averaging import marginal_means, warn_of_interactions
from rlike.means.cells import as_names, check_names
from rlike.means.charts import draw_chart
from rlike.means.contrasts import FAMILY_OPTIONS
from rlike.means.grids import SETTINGS, Grid
from rlike.means.joint import term_tests
from rlike.means.reference import Reference
from rlike.means.results import EmmGrid, EmmList, chart_of, split_settings
from rlike.means.summaries import summary_table
from rlike.means.tables import MeansTable
from rlike.plots.canvas import Target

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class _Specs:
    """`left ~ names | by`."""

    left: tuple[str, ...]
    names: tuple[str, ...]
    by: tuple[str, ...] = ()

    @staticmethod
    def of(specs: object, grid: Grid, argument: str = "specs") -> "_Specs":
        if not _is_formula(specs, grid):
            return _Specs((), tuple(name for name in as_names(specs, argument) if name != "1"))
        formula = as_formula(specs if "~" in str(specs) else f"~ {specs}")
        right, by = formula.right, None
        if isinstance(right, Apply) and right.function == "|":
            right, by = right.arguments
        left, names, groups = (
            tuple(_names_in(node, grid, argument)) for node in (formula.response, right, by)
        )
        return _Specs(left, names, groups)


def _is_formula(specs: object, grid: Grid) -> bool:
    is_spelled = (
        isinstance(specs, str) and specs not in grid.cells.names and any(sign in specs for sign in "~|*+:")
    )
    return is_spelled or isinstance(specs, Formula)


def _names_in(node: Node | None, grid: Grid, argument: str) -> list[str]:
    """As in R, `factor(cyl)` stands for `cyl`, and a dot for every variable."""
    if node is None or isinstance(node, Number):
        return []
    if isinstance(node, Name):
        return list(grid.cells.names) if node.text == "." else [node.text]
    if isinstance(node, Apply) and node.function == "|":
        raise InputError(f"'{argument}' may have one '|'. Join the variables after it with '*'.")
    return list(dict.fromkeys(name for child in children(node) for name in _names_in(child, grid, argument)))


def _grid_of(object: object, verb: str, options: Mapping[str, Any], spread: bool = False) -> Grid:
    """The grid of a fit, or one that is already made."""
    if not isinstance(object, EmmGrid | EmmList):
        return Reference.of(object, verb, options, SETTINGS, spread).grid()
    for name in options:
        if name in ("at", "vcov_", "vcov", "cluster", "cov_reduce", "cov_keep", "offset"):
            raise InputError(f"This grid is already made, so '{name}' comes too late. Give it with the fit.")
        refuse_argument(verb, name, SETTINGS)
    return (object if isinstance(object, EmmGrid) else object._first())._grid


@public
def ref_grid(object: object, at: Mapping[str, object] | None = None, **options: Any) -> EmmGrid:
    """The predictions of a fit at every combination of its factors' levels, with numbers at their means.

    A number that has only two values keeps both. The grid is made from the rows that the fit used.

    Parameters
    ----------
    object
        Any fit that has coefficients with a covariance.
    at
        For some variables, the levels or numbers to use.
    options
        `cov_reduce` is a function to use in place of the mean, a dict of them, or False to keep every value.
        `cov_keep` names numbers that keep theirs. `vcov_` and `cluster` choose another covariance, as in
        `coeftest`. `offset` replaces the model's. `df` replaces the degrees of freedom. `tran` names a
        transformation that the response had before the fit, such as "log". `regrid="response"` moves the grid
        to the response's scale. `nuisance` names additive factors to average over at once, with `wt_nuis`
        "equal" or "proportional". `nesting=None` treats nested factors as crossed. There are also the
        arguments of `summary`, and a model's own, such as `lmer_df` or `mode`.

    Returns
    -------
    An `EmmGrid`, for `emmeans`, `summary` and `contrast`.

    Examples
    --------
    >>> from rlike import data, lm
    >>> ref_grid(lm("mpg ~ wt + am", data("mtcars"))).grid.round(2).to_dict("list")
    {'wt': [3.22, 3.22], 'am': [0.0, 1.0]}
    """
    settings, options = split_settings(options)
    return EmmGrid(
        Reference.of(object, "ref_grid", options | {"at": at}, SETTINGS).grid().set("ref_grid", settings)
    )


@public
def emmeans(
    object: object,
    specs: object,
    by: str | Sequence[str] | None = None,
    *,
    contr: object = None,
    weights: object = None,
    **options: Any,
) -> Any:
    """Estimated marginal means: a fit's predictions, averaged over the factors that are not named.

    Parameters
    ----------
    object
        A fit, or a grid from `ref_grid` or `emmeans`.
    specs
        The name of a variable, a list of names, or a formula such as "~ a * b | c". A family of contrasts on
        the left, as in "pairwise ~ a", adds those. A list or dict of formulas gives a result for each.
    by
        Variables that split the means into groups, like those after "|".
    contr
        Contrasts to add, as `method` in `contrast`.
    weights
        For the averages: "equal", "proportional" to the counts of what is averaged over, the "outer" product
        of each factor's counts, the counts of the "cells", "flat" over the cells that have rows, or numbers.
    options
        Those of `ref_grid`, such as `at` and `vcov_`; of `summary`, such as `type="response"`, `level` and
        `adjust`; and of `contrast`, such as `ref`.

    Returns
    -------
    An `EmmGrid`. With contrasts, a list whose parts are `emmeans` and `contrasts`.

    Examples
    --------
    >>> from rlike import data, lm
    >>> means = emmeans(lm("weight ~ group", data("PlantGrowth")), "pairwise ~ group")
    >>> means.contrasts.summary()["p.value"].round(3).tolist()
    [0.391, 0.198, 0.012]
    """
    own, options = split_settings(options, FAMILY_OPTIONS)
    return _means(_grid_of(object, "emmeans", options), "emmeans", specs, by, contr, weights, own)


def _means(
    grid: Grid, verb: str, specs: Any, by: object, contr: object, weights: object, options: Mapping[str, Any]
) -> EmmGrid | EmmList:
    is_list = isinstance(specs, list | tuple) and any(_is_formula(one, grid) for one in specs)
    if is_list or isinstance(specs, Mapping):
        parts: dict[str, object] = {}
        for key, one in specs.items() if isinstance(specs, Mapping) else ((None, one) for one in specs):
            found, read = _means(grid, verb, one, by, contr, weights, options), _Specs.of(one, grid)
            subject = ", ".join(read.names) + (f" | {', '.join(read.by)}" if read.by else "")
            kind = "pairwise differences" if read.left == ("pairwise",) else "contrasts"
            keys = (key or f"{verb} of {subject}", f"{key} contrasts" if key else f"{kind} of {subject}")
            parts |= dict(zip(keys, found if isinstance(found, EmmList) else [found], strict=False))
        return EmmList(parts)
    read = _Specs.of(specs, grid)
    groups = read.by or as_names(by, "by")
    if read.by and by is not None and set(as_names(by, "by")) != set(read.by):
        raise InputError("The groups are named after '|' and in 'by', and the two differ. Give one of them.")
    if len(read.left) > 1 or (read.left and contr is not None):
        raise InputError("Name one family of contrasts: on the left of '~', or in 'contr'.")
    means, method = marginal_means(grid, read.names, groups, weights), read.left[0] if read.left else contr
    warn_of_interactions(grid, [name for name in means.cells.names if name in grid.cells.names])
    if method is None:
        return EmmGrid(means.set(verb, options))
    shared = {name: value for name, value in options.items() if name in ("type", "level", "infer")}
    contrasts = EmmGrid(means.set(verb, shared)).contrast(method, **options)
    return EmmList({verb: EmmGrid(means.set(verb, shared)), "contrasts": contrasts})


@public
def emtrends(
    object: object,
    specs: object = None,
    var: str | None = None,
    by: str | Sequence[str] | None = None,
    *,
    contr: object = None,
    weights: object = None,
    **options: Any,
) -> Any:
    """Marginal slopes: the derivatives of a fit's predictions along one variable, averaged as means are.

    They are on the model's scale. For slopes of the response itself, pass `regrid="response"`.

    Parameters
    ----------
    object
        A fit.
    specs, by, contr, weights, options
        As in `emmeans`. Without `specs`, there is a slope for each row of the grid.
    var
        A numeric variable, or a function of one that the formula has, such as "log(dose)".

    Returns
    -------
    An `EmmGrid`. With contrasts, a list whose parts are `emtrends` and `contrasts`.

    Examples
    --------
    >>> from rlike import data, lm
    >>> emtrends(lm("mpg ~ wt * factor(am)", data("mtcars")), "am", var="wt").predict().round(2).tolist()
    [-3.79, -9.08]
    """
    if not isinstance(var, str):
        raise InputError("Name the variable whose slope you want in 'var'.")
    own, options = split_settings(options, FAMILY_OPTIONS)
    grid = Reference.of(object, "emtrends", options, SETTINGS).slopes(var)
    if specs is None:
        return EmmGrid(grid.set("emtrends", own | {"by": by}))
    return _means(grid, "emtrends", specs, by, contr, weights, own)


@public
def joint_tests(
    object: object, by: str | Sequence[str] | None = None, *, weights: object = None, **options: Any
) -> MeansTable:
    """An F test for each term, of its contrasts among the marginal means.

    With factors alone these are type III tests, however the factors are coded. A factor that interacts with
    a number is tested at that number's mean.

    Parameters
    ----------
    object
        A fit or a grid.
    by
        Variables within whose levels the others are tested.
    weights, options
        As in `emmeans` and `ref_grid`.

    Returns
    -------
    A DataFrame that prints as in R.

    Examples
    --------
    >>> from rlike import data, lm
    >>> joint_tests(lm("breaks ~ wool * tension", data("warpbreaks")))["F.ratio"].tolist()
    [3.765, 8.498, 4.189]
    """
    return term_tests(_grid_of(object, "joint_tests", options, spread=True), as_names(by, "by"), weights)


@public
def emmip(
    object: object,
    formula: object,
    type: str | None = None,
    CIs: bool = False,
    *,
    style: str | None = None,
    plotit: bool = True,
    weights: object = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    ax: Target = None,
    **options: Any,
) -> "Figure | MeansTable":
    """The interaction plot of marginal means.

    Parameters
    ----------
    object
        A fit or a grid.
    formula
        "lines ~ x | panels", where the lines and the panels are optional. A numeric `x` without values in
        `at` runs over its range.
    type
        "response" draws on the scale of the response.
    CIs
        Whether to draw confidence intervals.
    style
        "factor" joins points at equal steps, and "numeric" draws curves. The default goes by `x`.
    plotit
        False returns the numbers.
    weights, options
        As in `emmeans`.
    main, xlab, ylab, ax
        As in `plot`.

    Returns
    -------
    The Figure, or a DataFrame with the estimates in "yvar".

    Examples
    --------
    >>> from rlike import data, lm
    >>> len(emmip(lm("breaks ~ wool * tension", data("warpbreaks")), "wool ~ tension").axes[0].lines)
    2
    """
    if style not in (None, "factor", "numeric"):
        raise InputError(f"'style' must be 'factor' or 'numeric', not {style!r}.")
    settings, options = split_settings(options)
    formula = as_formula(formula)
    reference = (
        None if isinstance(object, EmmGrid | EmmList) else Reference.of(object, "emmip", options, SETTINGS)
    )
    grid = reference.grid() if reference else _grid_of(object, "emmip", options)
    read = _Specs.of(formula, grid, "formula")
    check_names((*read.left, *read.names, *read.by), grid.cells.names, "formula")
    if not read.names:
        raise InputError("'formula' must name the variable of the x axis after the '~'.")
    x = read.names[0]
    is_numeric = len(read.names) == 1 and isinstance(grid.cells.levels[x], Numeric)
    if is_numeric and reference:
        is_numeric = reference.levels[x] is not reference.variables[x].levels or grid.cells.size(x) > 2
        is_numeric = is_numeric and not reference.variables[x].is_factor
        if is_numeric and reference.levels[x] is reference.variables[x].mean:
            grid = reference.along(x).grid()
    means = marginal_means(grid, (*read.left, *read.names), read.by, weights)
    means = means.set("emmip", settings | {"type": type, "infer": (CIs, False)})
    if not plotit:
        return _as_plotted(means, read)
    if style == "numeric" and (len(read.names) > 1 or not isinstance(means.cells.levels[x], Numeric)):
        raise InputError("style='numeric' needs one numeric variable on the x axis.")
    lines = [name for name in means.primary if name not in read.names]
    is_discrete = not is_numeric if style is None else style == "factor"
    chart = chart_of(means, read.names, CIs)
    chart = replace(chart, groups=lines, facets=read.by, is_discrete=is_discrete, is_joined=True)
    return draw_chart(chart, (main, xlab, ylab), ax)


def _as_plotted(means: Grid, read: _Specs) -> MeansTable:
    table, count = summary_table(means), len(means.cells.names)
    names = [*table.columns[:count], "yvar", "SE", "df", "LCL", "UCL"]
    columns = list(zip(names, (column.array for _, column in table.items()), strict=False))
    columns = [(name, np.asarray(one) if one.dtype.kind == "f" else one) for name, one in columns]
    for heading, own in (("tvar", read.left), ("xvar", read.names)):
        single = means.cells.column(own[0]) if len(own) == 1 else None
        columns.append(
            (heading, np.array(means.cells.labels(own), dtype=object) if single is None else single)
        )
    return MeansTable._of(columns, (), table.notes, count)
