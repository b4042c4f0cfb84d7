"""Plots of what each term or coefficient contributes to a fit."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public
from rlike.arrays import Floats, Ints
from rlike.design.sources import needs_all_rows
from rlike.design.variables import rows_of
from rlike.errors import InputError, listing, suggestion, warn
from rlike.expressions.coerce import as_factor
from rlike.expressions.values import Factor, Logical, Numeric, Value, array_of
from rlike.formulas.terms import as_formula, expand, update_formula
from rlike.formulas.trees import variable_names
from rlike.inference.single_terms import chosen_terms
from rlike.plots import marks
from rlike.plots.canvas import Target, level_ticks, literal, panel, panels, set_limits, titles
from rlike.plots.style import limits
from rlike.plots.xy import coordinate, straight_line
from rlike.regression.checks import as_regression
from rlike.regression.fit import Regression
from rlike.regression.prediction import term_effects
from rlike.reports.tables import Tables

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_VERTICES = 2000


def _named_terms(fit: Regression, terms: str | Iterable[str] | None) -> Sequence[str]:
    """The labels of the terms that labels or a one-sided formula choose."""
    if isinstance(terms, str) and "~" in terms:
        terms = expand(update_formula(fit.terms.formula, as_formula(terms)), None).term_labels
    return chosen_terms(fit, terms)


def main_effects(fit: Regression, terms: str | Iterable[str] | None) -> list[str]:
    order = dict(zip(fit.terms.term_labels, fit.terms.order, strict=True))
    return [label for label in _named_terms(fit, terms) if order[label] == 1]


def term_variable(fit: Regression, label: str) -> tuple[int, Value]:
    """The position of a main effect's variable in the formula, and its value on the fit's rows."""
    design = fit.model_data.design
    if fit.model_data.is_partitioned:
        needs_all_rows("A plot")
    (at,) = design.terms.members[design.terms.term_labels.index(label)]
    whole = design.values[at]
    assert whole is not None
    return at, rows_of(whole, design.positions)


def _inputs_of(fit: Regression, variable: int) -> dict[str, Value]:
    """The data's columns that a variable of the formula is made from, on the fit's rows."""
    design, positions = fit.model_data.design, fit.model_data.predictors.positions
    names = variable_names(design.terms.variables[variable])
    found = {name: design.inputs[name] for name in names if name in design.inputs}
    return {
        name: rows_of(value, positions)
        for name, value in found.items()
        if len(array_of(value)) == design.row_count
    }


def carrier(fit: Regression, label: str) -> tuple[str, Value]:
    """What a term is drawn against: its own levels, or the one column that it is made from."""
    at, own = term_variable(fit, label)
    inputs = _inputs_of(fit, at)
    name, source = next(iter(inputs.items())) if len(inputs) == 1 else (label, own)
    if isinstance(own, Factor | Logical):
        return name, as_factor(own)
    if not isinstance(source, Numeric) and array_of(own).size != fit.model_data.n:
        raise InputError(
            f"The term '{label}' has no single variable to be drawn against. Leave it out of 'terms'."
        )
    return (name, source) if isinstance(source, Numeric) else (label, own)


@public
def termplot(
    model: Regression,
    *,
    partial_resid: bool = False,
    rug: bool = False,
    terms: str | Iterable[str] | None = None,
    se: bool = False,
    main: str | None = None,
    smooth: bool = False,
    ylim: str | Sequence[float] = "common",
    plot: bool = True,
    ax: Target = None,
) -> Any:
    """Draws each main effect's share of the fit against its variable.

    Parameters
    ----------
    model
        A fit by `lm` or `glm`.
    partial_resid
        Whether to draw the partial residuals.
    rug
        Whether to mark the data's values along the axis.
    terms
        The labels of the terms to draw; by default, all.
    se
        Whether to add two standard errors on either side.
    main
        Text in place of the plot's own title or axis label.
    smooth
        Whether to add a lowess curve through the partial residuals.
    ylim
        "common" for one scale in all panels, "free", or two limits.
    plot
        Whether to draw the plot.
    ax
        The matplotlib axes to draw on, one for each panel. By default a new figure is made.

    Returns
    -------
    The matplotlib Figure, or without a plot a dict of DataFrames.

    >>> from rlike import data, lm
    >>> figure = termplot(lm("mpg ~ log(hp) + factor(cyl)", data=data("mtcars")), partial_resid=True, se=True)
    >>> [axes.get_xlabel() for axes in figure.axes]
    ['hp', 'cyl']
    """
    fit = as_regression(model, "termplot")
    labels = main_effects(fit, terms)
    if not labels:
        raise InputError("termplot() draws main effects, and there are none.")
    interactions = {label: interactions_of(fit, label) for label in labels}
    if any(interactions.values()):
        warn("The model has interactions, which termplot() leaves out: a main effect alone may mislead.")
    carriers = [carrier(fit, label) for label in labels]
    effects = term_effects(fit, fit.model_data.predictors, labels, se)
    errors = np.sqrt(fit.dispersion * effects.unscaled_variances)
    curves = [
        _curve(value, effects.effects[:, at], errors[:, at] if se else None)
        for at, (_, value) in enumerate(carriers)
    ]
    if not plot:
        names = [name for name, _ in carriers]
        return Tables(zip(names if len(set(names)) == len(names) else labels, curves, strict=True))
    scale = match_option(ylim, "ylim", ("common", "free")) if isinstance(ylim, str) else None
    figure, grid = panels(ax, len(labels))
    for at, (axes, (name, value)) in enumerate(zip(grid, carriers, strict=True)):
        x = coordinate(value, name)
        if partial_resid:
            partial = effects.effects[:, at] + fit.residual_values("working")
            marks.scatter(axes, x, partial, marks.GREY)
            if smooth and not isinstance(value, Factor):
                marks.smoother(axes, x, partial, color=marks.BLUE)
        _draw_curve(axes, curves[at])
        if rug:
            ticks = x[_spaced(np.argsort(x))]
            axes.vlines(ticks, 0, 0.03, transform=axes.get_xaxis_transform(), color=marks.INK, linewidth=0.5)
        omitted = f"\nwithout {', '.join(found)}" if (found := interactions[labels[at]]) else ""
        titles(axes, None, name, f"Partial for {labels[at]}{omitted}")
    if scale == "common":
        ends = np.array([axes.get_ylim() for axes in grid])
        for axes in grid:
            axes.set_ylim(ends.min(), ends.max())
    elif scale is None:
        for axes in grid:
            set_limits(axes, "y", limits(ylim, "ylim"))
    if main is not None:
        figure.suptitle(literal(main))
    return figure


def interactions_of(fit: Regression, label: str) -> list[str]:
    """The labels of the other terms that hold this main effect."""
    parts = {
        term: set(members) for term, members in zip(fit.terms.term_labels, fit.terms.members, strict=True)
    }
    return [term for term, members in parts.items() if parts[label] < members]


def _spaced(order: Ints) -> Ints:
    """Enough of the sorted rows to draw: evenly spaced ones, and all those in the sparse ends."""
    if len(order) <= _MOST_VERTICES:
        return order
    return np.concatenate([order[:200], order[200:-200][:: len(order) // _MOST_VERTICES], order[-200:]])


def _curve(value: Value, effects: Floats, errors: Floats | None) -> pd.DataFrame:
    """The term at each distinct value of its variable."""
    distinct, rows = np.unique(np.ravel(array_of(value)), return_index=True)
    x = pd.Categorical.from_codes(distinct, pd.Index(value.levels)) if isinstance(value, Factor) else distinct
    return pd.DataFrame({"x": x, "y": effects[rows]} | ({} if errors is None else {"se": errors[rows]}))


def _draw_curve(axes: "Axes", curve: pd.DataFrame) -> None:
    band: dict[str, Any] = {"color": marks.RED, "alpha": 0.18, "linewidth": 0}
    if isinstance(curve.x.dtype, pd.CategoricalDtype):
        level_ticks(axes.xaxis, list(curve.x.cat.categories), start=1)
        x = curve.x.cat.codes.to_numpy() + 1.0
        axes.hlines(curve.y, x - 0.35, x + 0.35, color=marks.RED, linewidth=1.8)
        if "se" in curve:
            axes.bar(x, 4 * curve.se, 0.7, curve.y - 2 * curve.se, **band)
            axes.use_sticky_edges = False
        return
    curve = curve.iloc[_spaced(np.arange(len(curve)))]
    axes.plot(curve.x, curve.y, color=marks.RED, linewidth=1.8)
    if "se" in curve:
        axes.fill_between(curve.x, curve.y - 2 * curve.se, curve.y + 2 * curve.se, **band)


@public
def avPlots(
    model: Regression,
    terms: str | Iterable[str] = "~ .",
    *,
    main: str | None = "Added-Variable Plots",
    id: bool = True,
    ax: Target = None,
) -> "Figure":
    """For each coefficient, the response against its column, both adjusted for all other columns.

    The slope of the line in each panel is the coefficient.

    Parameters
    ----------
    model
        A fit by `lm` or `glm`.
    terms
        The terms to draw, as a one-sided formula or labels.
    main
        Text in place of the plot's own title or axis label.
    id
        Whether to name the two rows furthest from the line, and the two furthest along it.
    ax
        The matplotlib axes to draw on, one for each panel. By default a new figure is made.

    Returns
    -------
    The matplotlib Figure.

    >>> from rlike import data, lm
    >>> [axes.get_xlabel() for axes in avPlots(lm("mpg ~ wt + hp", data=data("mtcars"))).axes]
    ['wt | others', 'hp | others']
    """
    fit = as_regression(model, "avPlots")
    wanted = [fit.terms.term_labels.index(label) for label in _named_terms(fit, terms)]
    kept = np.flatnonzero(np.isin(fit.model_data.predictors.layout.term_of[fit.solution.kept], wanted))
    if not len(kept):
        raise InputError("There is no slope to plot.")
    figure, grid = panels(ax, len(kept))
    for axes, at in zip(grid, kept, strict=True):
        _added_variable(axes, fit, int(at), id)
    if main and ax is None:
        figure.suptitle(literal(main))
    return figure


@public
def avPlot(model: Regression, variable: str, *, id: bool = True, ax: Target = None) -> "Figure":
    """The added-variable plot of one coefficient.

    Parameters
    ----------
    model
        A fit by `lm` or `glm`.
    variable
        The name of the coefficient.
    id
        Whether to name the two rows furthest from the line, and the two furthest along it.
    ax
        The matplotlib axes to draw on, one for each panel. By default a new figure is made.

    Returns
    -------
    The matplotlib Figure.

    >>> from rlike import data, lm
    >>> avPlot(lm("mpg ~ wt + hp", data=data("mtcars")), "wt").axes[0].get_title()
    'Added-Variable Plot: wt'
    """
    fit = as_regression(model, "avPlot")
    slopes = fit.estimable_names[fit.solution.intercept :]
    if variable not in slopes:
        raise InputError(
            f"'{variable}' is none of the slopes {listing(slopes)}.{suggestion(str(variable), slopes)}"
        )
    figure, axes = panel(ax)
    _added_variable(axes, fit, slopes.index(variable), id)
    titles(axes, f"Added-Variable Plot: {variable}")
    return figure


def _added_variable(axes: "Axes", fit: Regression, at: int, named: bool) -> None:
    """`at` counts the kept predictors. Its row of the inverse triangle gives its residual on the others."""
    solution, data = fit.solution, fit.model_data
    row, column = solution.inverse[at], solution.kept[at]
    mix = np.zeros(len(data.names))
    mix[solution.kept] = solution.inverse @ row / (row @ row)
    centres = solution.triangle.means[:-1] * solution.intercept
    x = data.predictors.map(lambda block: (block - centres) @ mix)
    if fit.working_weights is not None:
        x[fit.working_weights == 0] = np.nan
    slope, residuals = float(solution.slopes[column, 0]), fit.residual_values("working")
    y = residuals + slope * x
    marks.scatter(axes, x, y)
    marks.light_grid(axes)
    straight_line(axes, 0, slope, {"color": marks.BLUE, "linewidth": 1.8})
    titles(axes, None, f"{data.names[column]} | others", f"{data.response_name} | others")
    if named:
        extreme = np.union1d(marks.largest(np.abs(y - slope * x), 2), marks.largest(np.abs(x), 2))
        marks.label_rows(axes, x, y, data.index, extreme)
