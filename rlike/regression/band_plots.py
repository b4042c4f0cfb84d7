"""A fitted curve with its confidence and prediction bands, over the data."""

import math
from collections.abc import Mapping, Sequence
from types import EllipsisType
from typing import TYPE_CHECKING

import numpy as np

from rlike.arguments import confidence_level, match_option, public
from rlike.arrays import Floats
from rlike.design.predictors import Predictors
from rlike.design.sources import needs_all_rows
from rlike.errors import InputError, listing, suggestion
from rlike.expressions.values import Numeric, Value, array_of, length, rebuilt, take
from rlike.means.cells import Cells, as_names, check_names, held_caption
from rlike.means.charts import Band, Chart, Points, draw_chart
from rlike.means.curves import band, curve_grid, curve_model, observed_cells, observed_responses
from rlike.means.grids import Grid
from rlike.means.reference import Model
from rlike.means.variables import Variable, codes_among, column_of, variables_of
from rlike.plots.canvas import Target

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_GRID_POINTS, _MOST_CURVES, _BLOCK_CELLS = 200, 8, 1 << 22


@public
def plot_bands(
    fit: object,
    variable: str | None = None,
    interval: str = "both",
    level: float = 0.95,
    *,
    by: str | Sequence[str] | EllipsisType | None = ...,
    main: str | None = None,
    ax: Target = None,
) -> "Figure":
    """Draws the data and the fit along one variable, with its bands, and a curve for each group.

    Other variables are held at their median or commonest level, which the plot states. Without a link, the
    points are moved to where they would lie there. With one, only the rows at the held levels are drawn.

    Parameters
    ----------
    fit
        Any fit that has coefficients with a covariance.
    variable
        The name of the variable on the horizontal axis, if there is more than one to choose from. A factor
        gets a point and intervals for each level.
    interval
        "confidence", "prediction", "both" or "none". Only an unweighted lm has a prediction band.
    level
        The confidence level.
    by
        The factors whose levels get a curve each, or None for one curve. By default, as many factors as make
        at most eight curves, starting with those that interact with `variable`.
    main
        The title.
    ax
        The matplotlib axes to draw on. By default a new figure is made.

    Returns
    -------
    The matplotlib Figure.

    >>> from rlike import data, lm
    >>> plot_bands(lm("dist ~ poly(speed, 2)", data=data("cars"))).axes[0].get_xlabel()
    'speed'
    """
    model, level = curve_model(Model.of(fit, "plot_bands")), confidence_level(level)
    if model.data.is_partitioned:
        needs_all_rows("A plot")
    variables = variables_of(model.data, model.nodes, 0)
    along = _along(variables, variable)
    groups = _groups(model, variables, along.name, by)
    focal = {one.name: _values(model, one) for one in (along, *groups)}
    held = {name: _typical(model, one) for name, one in variables.items() if name not in focal}
    grid = curve_grid(model, focal, held, None)
    values, kinds = grid.functions.evaluated.values, _band_kinds(model, interval)
    if np.isnan(values).all():
        raise InputError(f"The effect of '{along.name}' alone is not estimable. See alias(fit).")
    bands = [Band(f"{100 * level:g}% {kind}", *band(model, grid, level, kind)[1:]) for kind in kinds]
    coloured = [name for name in grid.cells.names if name != along.name and name not in held][::-1]
    points, note = _points(model, grid, variables, along, list(focal)[1:], held)
    caption = [f"{' and '.join(one.label for one in bands)} intervals."] if coloured and bands else []
    chart = Chart(
        grid.cells,
        grid.scale(values)[0] if grid.scale else values,
        [along.name],
        coloured,
        bands=bands,
        ylab=grid.response_names[0],
        is_discrete=along.is_factor,
        caption=[*caption, *held_caption(grid.cells, list(held)), *note],
        points=points,
        names_bands=True,
    )
    return draw_chart(chart, (main, None, None), ax)


def _band_kinds(model: Model, interval: str) -> list[str]:
    interval = match_option(interval, "interval", ("both", "confidence", "prediction", "none"))
    if interval == "both":
        return ["confidence"] if model.fit._error_variance() is None else ["confidence", "prediction"]
    return [] if interval == "none" else [interval]


def _along(variables: Mapping[str, Variable], name: str | None) -> Variable:
    usable = {key: one for key, one in variables.items() if one.is_factor or isinstance(one.mean, Numeric)}
    if not usable:
        raise InputError("The model has no column to draw along. See termplot().")
    if name is None:
        choices = [key for key, one in usable.items() if not one.is_factor] or list(usable)[:1]
        if len(choices) > 1:
            raise InputError(f"Say which 'variable' to draw along: one of {listing(choices)}.")
        return usable[choices[0]]
    if name not in usable:
        raise InputError(f"'variable' must be one of {listing(list(usable))}.{suggestion(str(name), usable)}")
    return usable[name]


def _groups(model: Model, variables: Mapping[str, Variable], along: str, by: object) -> list[Variable]:
    factors = {name: one for name, one in variables.items() if one.is_factor and name != along}
    if by is not ...:
        check_names(names := as_names(by, "by"), variables, "by")
        for name in set(names) - factors.keys():
            raise InputError(f"'by' takes the other factors, and not '{name}'. For a number see ggpredict().")
        return [factors[name] for name in names]
    partners = set[str]().union(*(term for term in model.terms() if along in term))
    chosen: list[Variable] = []
    for name in sorted(factors, key=lambda name: name not in partners):
        if math.prod(length(_values(model, one)) for one in (*chosen, factors[name])) <= _MOST_CURVES:
            chosen.append(factors[name])
    return chosen


def _values(model: Model, variable: Variable) -> Value:
    if variable.is_factor and variable.levels is not None:
        return variable.levels
    extent = model.extent(variable.name)
    return variable.numbers(np.linspace(extent.low, extent.high, _GRID_POINTS))


def _typical(model: Model, variable: Variable) -> Value:
    """One row: the commonest level, or a median that occurs in the data."""
    column = column_of(variable.name, model.data)
    if variable.is_factor and variable.levels is not None:
        codes = codes_among(column, variable.levels)
        return take(variable.levels, np.array([np.bincount(codes[codes >= 0]).argmax()]))
    return rebuilt(column, np.nanquantile(array_of(column), [0.5], axis=0, method="lower").astype(float))


def _points(
    model: Model,
    grid: Grid,
    variables: Mapping[str, Variable],
    along: Variable,
    groups: Sequence[str],
    held: Mapping[str, Value],
) -> tuple[Points | None, list[str]]:
    """The rows to draw, and a sentence on how they were chosen or moved."""
    y, coded = observed_responses(model, grid), [*groups, *([along.name] if along.is_factor else [])]
    if y is None:
        return None, []
    cells = observed_cells(model, grid.cells, coded, None if along.is_factor else along.name)
    if not held:
        return Points(cells, y), []
    if grid.scale is not None:
        factors = [name for name in held if variables[name].is_factor]
        codes = observed_cells(model, grid.cells, factors, None).codes
        rows = np.flatnonzero(np.all([np.ones(len(y), bool), *(one == 0 for one in codes.values())], axis=0))
        return Points(cells.take(rows), y[rows]), ["Points are the rows at those levels."] if factors else []
    there = cells.within(Cells.crossing(held))
    moved = np.array(y)
    for rows in np.array_split(np.arange(len(y)), len(y) * len(model.estimates.names) // _BLOCK_CELLS + 1):
        moved[rows] += _predicted(model, model.read(there.take(rows)))
        moved[rows] -= _predicted(model, model.data.predictors.take(rows))
    return Points(cells, moved), ["Points are moved to where they would lie there."]


def _predicted(model: Model, rows: Predictors) -> Floats:
    functions = model.predictions(rows)[0]
    return np.where(functions.is_estimable(), functions.values(), np.nan)
