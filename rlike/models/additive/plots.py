"""Plots of an additive model's terms and residuals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from rlike.arguments import number, one_number, whole_number
from rlike.arrays import Floats, Ints
from rlike.design.sources import needs_all_rows
from rlike.design.variables import rows_of
from rlike.errors import InputError, LimitError, warn
from rlike.expressions.coerce import as_factor
from rlike.expressions.values import Factor, Logical, Numeric, array_of
from rlike.models.additive.bases import Distinct
from rlike.models.additive.prediction import chosen_labels, variances
from rlike.models.additive.smooths import Smooth, points_on
from rlike.models.generalized.exponential_families import Observed
from rlike.models.generalized.passes import Means
from rlike.plots import marks
from rlike.plots.annotations import rug
from rlike.plots.canvas import (
    Target,
    date_ticks,
    level_ticks,
    panels,
    set_limits,
    titles,
    titles_or,
    with_parts,
)
from rlike.plots.histogram import hist
from rlike.plots.quantiles import qqline, qqnorm
from rlike.plots.style import Style, limits, recycled_colours
from rlike.rtext import format_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from rlike.models.additive.fit import AdditiveFit

_MOST_RUG_ROWS, _MOST_GRID_POINTS = 10_000, 250_000
_BAND = float(special.ndtri(0.975))
_REFERENCE_REPEATS = 10


@dataclass(frozen=True)
class Options:
    """The arguments of `AdditiveFit.plot`."""

    residuals: bool
    rug: bool | None
    se: bool | float
    select: int | str | None
    scale: float
    n: int
    n2: int
    xlab: str | None
    ylab: str | None
    main: str | None
    ylim: Sequence[float] | None
    xlim: Sequence[float] | None
    too_far: float
    all_terms: bool
    shade: bool
    shade_col: object
    shift: float
    trans: Callable[[Floats], Any] | None
    seWithMean: bool
    unconditional: bool
    scheme: int
    col: object
    pch: object
    cex: float
    lwd: float

    def shown(self, values: Floats) -> Floats:
        values = values + one_number(self.shift, "shift")
        return np.asarray(self.trans(values) if self.trans else values, dtype=float)

    def reach(self, default: float) -> float:
        return default if self.se is True else number(self.se, "se")

    def has_rug(self, count: int) -> bool:
        return count < _MOST_RUG_ROWS if self.rug is None else self.rug

    @property
    def texts(self) -> tuple[str | None, str | None, str | None]:
        return self.main, self.xlab, self.ylab


def plot_terms(fit: "AdditiveFit", options: Options, ax: Target) -> "Figure":
    if fit.model_data.is_partitioned:
        needs_all_rows("A plot")
    if max(whole_number(options.n, "n", 2), whole_number(options.n2, "n2", 2) ** 2) > _MOST_GRID_POINTS:
        raise LimitError(f"A panel can have at most {_MOST_GRID_POINTS:,} points. Lower 'n' or 'n2'.")
    smooths = {one.label: one for one in fit._estimate.columns.smooths}
    labels = _drawn_labels(fit, smooths, options)
    figure, grid = panels(ax, len(labels))
    curves, upright = {}, []
    for axes, label in zip(grid, labels, strict=True):
        smooth = smooths.get(label)
        if smooth and smooth.is_random:
            curves[label] = _effects(axes, fit, smooth, options)
        elif smooth and len(smooth.term.names) == 2:
            curves[label] = _surface(axes, fit, smooth, options)
        else:
            curves[label] = (
                _curve(axes, fit, smooth, options) if smooth else _parametric(axes, fit, label, options)
            )
            upright.append(axes)
    ends = np.array([axes.get_ylim() for axes in upright])
    for axes in upright:
        if options.ylim is not None:
            set_limits(axes, "y", limits(options.ylim, "ylim"))
        elif options.scale:
            axes.set_ylim(ends.min(), ends.max())
    return with_parts(figure, curves=curves)


def _drawn_labels(fit: "AdditiveFit", smooths: dict[str, Smooth], options: Options) -> list[str]:
    labels = list(smooths)
    if options.all_terms:
        labels += [
            one for one, order in zip(fit.terms.term_labels, fit.terms.order, strict=True) if order == 1
        ]
    if isinstance(options.select, str):
        labels = chosen_labels(labels, options.select, None, "select")
    elif options.select is not None:
        if (at := whole_number(options.select, "select")) > len(labels):
            raise InputError(f"'select' is {at}, and there are {len(labels)} terms to draw.")
        labels = [labels[at - 1]]
    for label in [one for one in labels if one in smooths]:
        if len(smooths[label].term.names) > 2 and not smooths[label].is_random:
            warn(f"{label} has more than two variables, and is not drawn. predict() gives slices of it.")
            labels.remove(label)
    if not labels:
        raise InputError("There is no smooth to draw. all_terms=True draws the parametric terms.")
    return labels


def _span(fit: "AdditiveFit", smooth: Smooth) -> slice:
    columns = fit._estimate.columns
    return columns.spans[[one.label for one in columns.smooths].index(smooth.label)]


def _caption(fit: "AdditiveFit", smooth: Smooth) -> str:
    edf = format_number(round(float(fit._estimate.influence.diagonal()[_span(fit, smooth)].sum()), 2))
    return f"{smooth.term.label[:-1]},{edf}){smooth.label.removeprefix(smooth.term.label)}"


def _on_grid(
    fit: "AdditiveFit", smooth: Smooth, grid: Sequence[Floats], options: Options
) -> tuple[Floats, Floats]:
    """The smooth and its standard error."""
    span, covariance = _span(fit, smooth), fit._covariance(options.unconditional)
    x = smooth.basis.values(grid)
    values = x @ fit._estimate.coefficients[span]
    if not options.seWithMean or (smooth.term.by and smooth.level is None):
        return values, np.sqrt(variances(x, covariance[span, span]))
    # The other smooths are held at zero, and the parametric columns at their means (Marra and Wood 2012).
    columns = fit._estimate.columns
    whole = np.zeros((len(x), columns.width))
    whole[:, : columns.parametric.rank] = columns.parametric_values(fit.model_data.predictors).mean(axis=0)
    whole[:, span] = x
    return values, np.sqrt(variances(whole, covariance))


def _partial_residuals(
    axes: "Axes", fit: "AdditiveFit", x: Floats, effects: Floats, options: Options
) -> None:
    weights = np.sqrt(fit._rates.expected)
    y = options.shown(effects + fit._residual_values("working") * weights / weights.mean())
    if options.pch is None:
        marks.scatter(axes, x, y, marks.GREY, filled=True, size=6 * number(options.cex, "cex") ** 2)
    else:
        Style(marks.GREY, options.pch, options.cex).points(axes, x, y)


def _band(axes: "Axes", x: Floats, values: Floats, errors: Floats, options: Options) -> None:
    line = Style(options.col, lwd=options.lwd).line()
    if reach := options.reach(_BAND):
        low, high = options.shown(values - reach * errors), options.shown(values + reach * errors)
        if options.shade or options.scheme:
            fill = recycled_colours(options.shade_col, 1, argument="shade_col")[0]
            axes.fill_between(x, low, high, color=fill, linewidth=0, zorder=0.5)
        else:
            axes.plot(x, np.column_stack([low, high]), **Style(options.col, lty=2, lwd=options.lwd).line())
    axes.plot(x, options.shown(values), **line)


def _curve(axes: "Axes", fit: "AdditiveFit", smooth: Smooth, options: Options) -> pd.DataFrame:
    rows = fit.model_data.predictors
    (x,) = points_on(smooth.term, rows)
    ends = (x.min(), x.max()) if options.xlim is None else limits(options.xlim, "xlim")
    grid = np.linspace(ends[0], ends[1], int(options.n))
    values, errors = _on_grid(fit, smooth, [grid], options)
    if options.residuals and not smooth.term.by:
        effects = smooth.values(rows, fit._estimate.coefficients[_span(fit, smooth)])[:, 0]
        _partial_residuals(axes, fit, x, effects, options)
    _band(axes, grid, values, errors, options)
    set_limits(axes, "x", ends)
    if isinstance(value := smooth.term.variables[0].on(rows), Numeric) and value.unit:
        date_ticks(axes.xaxis, grid, value.unit)
    if options.has_rug(len(x)):
        rug(x if smooth.level is None else x[smooth.multiplier(rows) == 1], ax=axes)
    titles_or(axes, options.texts, smooth.term.names[0], _caption(fit, smooth))
    return pd.DataFrame({"x": grid, "fit": values, "se": errors})


def _parametric(axes: "Axes", fit: "AdditiveFit", label: str, options: Options) -> pd.DataFrame:
    rows, design = fit.model_data.predictors, fit.formula_data.design
    columns, coefficients, covariance = fit._term_parts(rows, label, fit._covariance(options.unconditional))
    value = design.values[design.terms.members[design.terms.term_labels.index(label)][0]]
    assert value is not None
    value = rows_of(as_factor(value) if isinstance(value, Logical) else value, rows.positions)
    # A term of several numeric columns, such as poly(x, 2), is drawn against the first.
    x = array_of(value).reshape(rows.n, -1)[:, 0].astype(float)
    places, first = np.unique(x, return_index=True)
    values, errors = columns[first] @ coefficients, np.sqrt(variances(columns[first], covariance))
    if options.residuals:
        _partial_residuals(axes, fit, x, columns @ coefficients, options)
    if isinstance(value, Factor):
        steps = (places[:, None] + [-0.4, 0.4, np.nan]).ravel()
        _band(axes, steps, values.repeat(3), errors.repeat(3), options)
        level_ticks(axes.xaxis, value.levels)
    else:
        _band(axes, places, values, errors, options)
        if options.has_rug(rows.n):
            rug(x, ax=axes)
    titles_or(axes, options.texts, label, f"Partial for {label}")
    return pd.DataFrame({"x": places, "fit": values, "se": errors})


def _surface(axes: "Axes", fit: "AdditiveFit", smooth: Smooth, options: Options) -> pd.DataFrame:
    from scipy.spatial import KDTree

    points, count = points_on(smooth.term, fit.model_data.predictors), int(options.n2)
    given = (options.xlim, "xlim"), (options.ylim, "ylim")
    ends = [
        (one.min(), one.max()) if chosen is None else limits(chosen, name)
        for one, (chosen, name) in zip(points, given, strict=True)
    ]
    mesh = np.meshgrid(*(np.linspace(low, high, count) for low, high in ends))
    grid, sizes = [one.ravel() for one in mesh], np.ptp(ends, axis=1)
    values, errors = _on_grid(fit, smooth, grid, options)
    if number(options.too_far, "too_far"):
        tree = KDTree(np.column_stack(Distinct.of(points).points) / sizes)
        is_far = tree.query(np.column_stack(grid) / sizes)[0] > options.too_far
        values[is_far] = errors[is_far] = np.nan
    heights = options.shown(values).reshape(count, count)
    if options.scheme:
        axes.pcolormesh(*mesh, heights, cmap="autumn", alpha=0.7, shading="nearest")
    lines = axes.contour(*mesh, heights, 10, colors=marks.INK, linewidths=1.2, linestyles="solid")
    axes.clabel(lines, fontsize=8)
    if (reach := options.reach(1)) and not options.scheme:
        for sign, colour, dashes in ((-1, marks.RED, "dashed"), (1, marks.BLUE, "dotted")):
            moved = options.shown(values + sign * reach * errors).reshape(count, count)
            axes.contour(*mesh, moved, lines.levels, colors=colour, linewidths=0.8, linestyles=dashes)
            axes.plot([], [], color=colour, linestyle=dashes, label=f"{sign * reach:+g}se")
        axes.legend(fontsize=8)
    if options.has_rug(len(points[0])):
        marks.scatter(axes, points[0], points[1], marks.GREY, filled=True, size=4)
    set_limits(axes, "x", ends[0])
    set_limits(axes, "y", ends[1])
    titles(axes, _caption(fit, smooth))
    titles_or(axes, options.texts, *smooth.term.names)
    return pd.DataFrame({"x": grid[0], "y": grid[1], "fit": values, "se": errors})


def _effects(axes: "Axes", fit: "AdditiveFit", smooth: Smooth, options: Options) -> pd.DataFrame:
    effects = fit._estimate.coefficients[_span(fit, smooth)]
    _normal_quantiles(axes, options.shown(effects))
    titles(axes, _caption(fit, smooth))
    titles_or(axes, options.texts, "Gaussian quantiles", "effects")
    return pd.DataFrame({"fit": effects})


def _normal_quantiles(axes: "Axes", values: Floats) -> None:
    qqnorm(values, main="", ax=axes)
    if np.ptp(values):
        qqline(values, ax=axes)


def plot_residuals(fit: "AdditiveFit", kind: str, ax: Target) -> "Figure":
    """The four plots of `gam_check`."""
    rates = fit._rates
    used = np.flatnonzero(rates.rows.weighted(np.ones(len(rates.mu))))
    residuals = fit._residual_values(kind)[used]
    figure, (first, second, third, fourth) = panels(ax, 4)
    if (reference := _reference_quantiles(fit, used, kind)) is None:
        _normal_quantiles(first, residuals)
    else:
        marks.scatter(first, reference, np.sort(residuals))
        first.axline((reference[0],) * 2, slope=1, color=marks.RED, linewidth=1)
    titles(first, None, "theoretical quantiles", f"{kind} residuals")
    marks.scatter(second, rates.eta[used], residuals)
    titles(second, "Resids vs. linear pred.", "linear predictor", "residuals")
    hist(residuals, main="Histogram of residuals", xlab="Residuals", ax=third)
    marks.scatter(fourth, rates.mu[used], rates.rows.y[used])
    titles(fourth, "Response vs. Fitted Values", "Fitted Values", "Response")
    return figure


def _reference_quantiles(fit: "AdditiveFit", used: Ints, kind: str) -> Floats | None:
    """The ordered residuals that the fitted law would give (Augustin, Sauleau and Wood 2012), if it has one.

    The draws have a stream of their own, so the plot is always the same and leaves R's stream alone.
    """
    family, eta, mu, rng = fit.family, fit._rates.eta[used], fit._rates.mu[used], np.random.default_rng(1)
    weights = fit._rates.rows.weighted(np.ones(len(fit._rates.mu)))[used]
    if family.is_quasi or not fit.sig2 > 0:
        return None
    spreads, trials, theta = fit.sig2 / weights, np.maximum(weights.round(), 1), family.theta or 1.0
    draws: dict[str, Callable[[], Any]] = {
        "gaussian": lambda: rng.normal(mu, np.sqrt(spreads)),
        "binomial": lambda: rng.binomial(trials.astype(int), mu) / trials,
        "poisson": lambda: rng.poisson(mu),
        "negative.binomial": lambda: rng.poisson(rng.gamma(theta, mu / theta)),
        "Gamma": lambda: rng.gamma(1 / spreads, mu * spreads),
        "inverse.gaussian": lambda: rng.wald(mu, 1 / spreads),
    }
    draw = draws[family.parent]
    repeats = max(_REFERENCE_REPEATS, 100_000 // len(mu)) if len(mu) < 100_000 else 1
    drawn = (Means.at(family, Observed(1.0 * draw(), weights), eta) for _ in range(repeats))
    return np.asarray(sum(np.sort(one.residuals(kind)) for one in drawn) / repeats)
