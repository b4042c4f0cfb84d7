"""Plots of a subset search: R's table of models, criteria against size, and the RSS of every subset."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rlike.arguments import match_option
from rlike.arrays import Floats, Ints
from rlike.errors import InputError, LimitError
from rlike.models.subsets.solver.enumeration import every_rss
from rlike.plots.canvas import Target, literal, panel, panels, titles
from rlike.plots.marks import GREY, INK, RED, scatter
from rlike.plots.style import colour
from rlike.rtext import as_character, signif

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from rlike.models.subsets.fit import SubsetsFit
    from rlike.models.subsets.summary import SubsetsSummary

MOST_ENUMERATED = 20
_MOST_ROW_LABELS, _MOST_COLUMN_LABELS = 30, 80
_GREYS = [(level,) * 3 for level in np.linspace(0, 0.9, 10).tolist()]
_SIZE_LABEL = "Number of variables"


class _Scale(NamedTuple):
    """`sign` makes smaller better. A criterion that `chooses` can be best short of the largest size."""

    part: str
    title: str
    sign: int
    chooses: bool


_SCALES = {
    "bic": _Scale("bic", "BIC", 1, True),
    "Cp": _Scale("cp", "Cp", 1, True),
    "adjr2": _Scale("adjr2", "Adjusted R²", -1, True),
    "r2": _Scale("rsq", "R²", -1, False),
    "rss": _Scale("rss", "RSS", 1, False),
}


def _values(summary: "SubsetsSummary", scale: str) -> Floats:
    return np.asarray(getattr(summary, _SCALES[scale].part))


def _chosen_scale(summary: "SubsetsSummary", scale: str) -> str:
    name = match_option(scale, "scale", list(_SCALES))
    if np.isnan(_values(summary, name)).all():
        raise InputError(f"'{name}' cannot be estimated from so few rows. Choose another 'scale'.")
    return name


def plot_table(
    summary: "SubsetsSummary",
    labels: Sequence[str] | None,
    main: str | None,
    scale: str,
    col: Sequence[object] | None,
    ax: Target,
) -> "Figure":
    """A row for each model, the best on top and darkest, filled where the model has the column."""
    from matplotlib.colors import ListedColormap

    scale, which = _chosen_scale(summary, scale), summary.which
    names = list(which.columns if labels is None else labels)
    if len(names) != which.shape[1]:
        raise InputError(f"'labels' has {len(names)} names for the {which.shape[1]} columns of the table.")
    shades = (
        _GREYS if col is None else [colour(one) for one in ([col] if isinstance(col, str | int) else col)]
    )
    values = _values(summary, scale)
    loss = _SCALES[scale].sign * values
    order = np.argsort(loss, kind="stable")[::-1]
    finite = loss[np.isfinite(loss)] if np.isfinite(loss).any() else np.zeros(1)
    depth = np.clip(np.nan_to_num(loss[order], nan=np.inf), finite.min(), finite.max())
    cells = np.ma.masked_array(np.repeat(depth[:, None], len(names), axis=1), ~which.to_numpy()[order])
    figure, axes = panel(ax, (min(max(6.0, 0.2 * len(names)), 16.0), 5.0))
    axes.imshow(cells, cmap=ListedColormap(shades), aspect="auto", origin="lower", interpolation="nearest")
    # Among very many columns only those in some model are named.
    named = np.arange(len(names)) if len(names) <= _MOST_COLUMN_LABELS else np.flatnonzero(which.any())
    named = _thinned(named, _MOST_COLUMN_LABELS)
    axes.set_xticks(named, [literal(names[at]) for at in named], rotation=90)
    rows = _thinned(np.arange(len(order))[::-1], _MOST_ROW_LABELS)[::-1]
    axes.set_yticks(rows, [as_character(value) for value in signif(values[order][rows], 2).tolist()])
    titles(axes, main, None, scale)
    return figure


def _thinned(positions: Ints, most: int) -> Ints:
    return positions[:: math.ceil(len(positions) / most)]


def plot_criteria(summary: "SubsetsSummary", main: str | None, scale: str | None, ax: Target) -> "Figure":
    """A panel for each criterion: a line through the best model of each size, and its choice marked."""
    scales = ["rss", "adjr2", "Cp", "bic"] if scale is None else [_chosen_scale(summary, scale)]
    figure, all_axes = panels(ax, len(scales))
    sizes = summary.obj.outcome.sizes
    firsts = np.unique(sizes, return_index=True)[1]
    for axes, name in zip(all_axes, scales, strict=True):
        values, about = _values(summary, name), _SCALES[name]
        scatter(axes, np.delete(sizes, firsts).astype(float), np.delete(values, firsts), GREY)
        axes.plot(sizes[firsts], values[firsts], color=INK, marker="o", markersize=4, linewidth=1)
        if about.chooses and not np.isnan(values).all():
            best = np.nanargmin(about.sign * values)
            axes.plot(sizes[best], values[best], color=RED, marker="o", markersize=9)
        _label(axes, main if len(scales) == 1 else None, about.title)
    if main is not None and len(scales) > 1:
        figure.suptitle(literal(main))
    return figure


def plot_every_subset(fit: "SubsetsFit", main: str | None, ax: Target) -> "Figure":
    """Figure 3.5 of The Elements of Statistical Learning: a line joins the subsets that the search chose."""
    plan, outcome = fit.plan, fit.outcome
    if len(plan.free) > MOST_ENUMERATED:
        raise LimitError(
            f"All subsets can be drawn for up to {MOST_ENUMERATED} free columns, and there are "
            f'{len(plan.free):,}. Search with a larger nbest and plot type="criteria", scale="rss".'
        )
    added, rss = every_rss(*outcome.problem.reduced(plan.free))
    sizes = added + len(plan.forced)
    shown = sizes <= plan.nvmax
    figure, axes = panel(ax)
    scatter(axes, sizes[shown].astype(float), rss[shown], GREY, filled=True)
    found, firsts = np.unique(outcome.sizes, return_index=True)
    axes.plot([sizes[0], *found], [rss[0], *outcome.rss[firsts]], color=RED, marker="o", markersize=5)
    _label(axes, main, "Residual sum of squares")
    return figure


def _label(axes: "Axes", main: str | None, ylab: str) -> None:
    axes.locator_params(axis="x", integer=True)
    titles(axes, main, _SIZE_LABEL, ylab)
