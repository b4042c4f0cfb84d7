"""Plots of coefficients with their intervals, and the event plot."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlike.arguments import confidence_level, public, refuse_argument, whole_number
from rlike.errors import ArgumentError, InputError
from rlike.expressions.coerce import text_numbers
from rlike.expressions.indicators import Indicators
from rlike.fits.forwarding import applies
from rlike.models.fixed_effects.rows import indicators_in
from rlike.models.fixed_effects.terms import as_dict, chosen_rows, renamed
from rlike.plots import marks
from rlike.plots.canvas import Target, level_ticks, literal, panel, titles, whole_ticks, with_parts

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLOURS = (marks.INK, marks.RED, marks.BLUE, *marks.PALETTE[2:3], *marks.PALETTE[4:])
_MARKERS = "o^sDvP"


@public
def iplot(
    *fits: Any,
    i_select: int = 1,
    vcov: object = None,
    cluster: object = None,
    ci_level: float = 0.95,
    keep: str | Sequence[str] | None = None,
    drop: str | Sequence[str] | None = None,
    order: str | Sequence[str] | None = None,
    dict: Mapping[str, str] | None = None,
    ref_line: bool | float = True,
    pt_join: bool = False,
    horiz: bool = False,
    zero: bool = True,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
    ax: Target = None,
) -> "Figure":
    """Plots the coefficients of a term in i() against its values, with the reference at zero: an event plot.

    Of several references, one that lies far from the estimates, such as -1000 for "never", is not drawn.

    `coefplot` takes the same arguments, apart from `i_select` and `ref_line`, and plots every coefficient.

    Parameters
    ----------
    *fits
        Fits by `feols`, `fepois` or `feglm`, or one list of them, or a dict whose keys name them in a legend.
    i_select
        Which of the terms in i() to plot, from 1.
    vcov, cluster
        As in `feols`. By default each fit's own standard errors are used.
    ci_level
        The confidence level of the intervals.
    keep, drop, order
        As in `coeftable`, for the labels on the axis.
    dict
        Labels to show in place of the names of variables.
    ref_line
        Whether to draw a line at the reference, or the value at which to draw it.
    pt_join, horiz, zero
        Whether to join the estimates, to lay the intervals horizontally, and to draw a line at zero.
    main, xlab, ylab, xlim, ylim
        The title, and the labels and limits of the axes.
    ax
        The matplotlib axes to draw on. By default a new figure is made.

    Returns
    -------
    The matplotlib Figure. Its `prms` is a DataFrame of what was drawn.

    >>> from rlike import data, feols
    >>> fit = feols("invest ~ i(year, value, ref = 1944) + value | firm", data("Grunfeld"), "~ firm")
    >>> iplot(fit).prms.shape
    (20, 6)
    """
    given = {name: value for name, value in locals().items() if name != "fits"}
    whole_number(i_select, "i_select")
    return _plot(_absorbed_fits(fits, "iplot"), **given)


def plot_coefficients(*fits: Any, **options: Any) -> "Figure":
    """Every coefficient, under the options of `iplot`."""
    defaults = {**iplot.__wrapped__.__kwdefaults__}  # type: ignore[attr-defined]
    for name in options.keys() - (known := defaults.keys() - {"i_select", "ref_line"}):
        refuse_argument("coefplot", name, known)
    return _plot(_absorbed_fits(fits, "coefplot"), **defaults | options | {"i_select": None})


def _absorbed_fits(fits: Sequence[Any], verb: str) -> dict[str, Any]:
    """The fits by name, from arguments that may be lists or dicts of them."""
    found: dict[str, Any] = {}
    for given in fits:
        if isinstance(given, Mapping):
            found |= {str(name): fit for name, fit in given.items()}
        else:
            for fit in given if isinstance(given, list | tuple) else [given]:
                found[f"model {len(found) + 1}"] = fit
    if not found or not all(applies(fit, "coeftable") for fit in found.values()):
        raise ArgumentError(f"{verb}() takes fits by feols(), fepois() or feglm().")
    return found


def _term(fit: Any, i_select: int) -> Indicators:
    data = fit.formula_data
    found = [one for one in indicators_in(data, data.design.terms).values() if len(one.ways) == 1]
    if len(found) < i_select:
        raise InputError(
            f"iplot() plots a term such as i(year, treated, ref = 2000), and the model has {len(found)} of "
            "them. For other coefficients use coefplot()."
        )
    return found[int(i_select) - 1]


def _points(fit: Any, level: float, i_select: int | None, labels: Mapping[str, str]) -> pd.DataFrame:
    points: pd.DataFrame = pd.concat([fit.coef(), fit.confint(level=level)], axis=1).set_axis(
        ["estimate", "ci_low", "ci_high"], axis=1
    )
    if i_select is None:
        return points.assign(label=[renamed(name, labels, " × ") for name in points.index], is_ref=False)
    term = _term(fit, i_select)
    way = term.ways[0]
    names = {label: term.names[at] for at, label in enumerate(way.kept)}
    estimated = [label for label in way.kept if {names[label], f"fit_{names[label]}"} & set(points.index)]
    # Without a reference of its own, a term of dummies loses its first.
    references = way.references or (
        way.kept[:1] if term.needs_reference and way.kept[0] not in estimated else ()
    )
    references = _near(references, estimated) if len(references) > 1 else references
    shown = [label for label in way.labels if label in estimated or label in references]
    points = points.rename(lambda name: name.removeprefix("fit_"))
    points = points.reindex([names.get(label, f"{way.name}::{label}") for label in shown], fill_value=0.0)
    return points.assign(label=shown, is_ref=[label in references for label in shown])


def _near(references: Sequence[str], estimated: Sequence[str]) -> tuple[str, ...]:
    """Without a code such as the -1000 of units never treated, which would squeeze the rest of the axis."""
    values = text_numbers([*estimated, *references])
    if not estimated or np.isnan(values).any():
        return tuple(references)
    own = values[: len(estimated)]
    gaps = np.abs(values[len(estimated) :, None] - own).min(axis=1)
    reach = max(2 * np.ptp(own), 2 * gaps.min())
    return tuple(label for label, gap in zip(references, gaps, strict=True) if gap <= reach)


def _plot(fits: dict[str, Any], **options: Any) -> "Figure":
    level, labels = confidence_level(options["ci_level"], "ci_level"), as_dict(options["dict"], "dict")
    i_select, horiz = options["i_select"], options["horiz"]
    parts = []
    for name, fit in fits.items():
        points = _points(fit.summary(options["vcov"], options["cluster"]), level, i_select, labels)
        rows = chosen_rows(
            list(points.label), options["keep"], options["drop"], options["order"], list(points.index)
        )
        parts.append(points.iloc[rows].assign(id=name))
    drawn = pd.concat(parts)
    if drawn.empty:
        raise InputError("No coefficient is left to plot.")
    levels = list(dict.fromkeys(drawn.label))
    numbers = text_numbers(levels)
    is_numeric = i_select is not None and bool(np.isfinite(numbers).all())
    places = dict(zip(levels, numbers if is_numeric else range(len(levels)), strict=True))
    gap = float(np.diff(np.sort(numbers)).min(initial=np.inf)) if is_numeric and len(levels) > 1 else 1.0

    handles = []
    figure, axes = panel(options["ax"])
    if options["zero"]:
        (axes.axvline if horiz else axes.axhline)(0, color=marks.GREY, linewidth=0.8)
    for at, (name, points) in enumerate(zip(fits, parts, strict=True)):
        x = np.array([places[label] for label in points.label]) + gap * min(0.2, 0.6 / len(fits)) * (
            at - (len(fits) - 1) / 2
        )
        y, colour = points.estimate.to_numpy(), _COLOURS[at % len(_COLOURS)]
        (axes.hlines if horiz else axes.vlines)(
            x, points.ci_low, points.ci_high, colors=colour, linewidth=1.2
        )
        style = _MARKERS[at % len(_MARKERS)] + "-" * options["pt_join"]
        handles += axes.plot(
            *((y, x) if horiz else (x, y)), style, color=colour, markersize=4.5, linewidth=1, label=name
        )
    line, references = options["ref_line"], list(dict.fromkeys(drawn.label[drawn.is_ref]))
    if line is not False and (line is not True or len(references) == 1):
        place = places[references[0]] if line is True else line
        marks.guide(axes, *((place, None) if horiz else (None, place)))
    if not is_numeric:
        marks.require_few_labels(len(levels))
        level_ticks(axes.yaxis if horiz else axes.xaxis, [labels.get(one, one) for one in levels])
        (axes.set_ylim if horiz else axes.set_xlim)(*(-0.5, len(levels) - 0.5)[:: -1 if horiz else 1])
    elif not horiz and (numbers == numbers.round()).all():
        whole_ticks(axes)
    if len(fits) > 1:
        axes.legend(handles, map(literal, fits), frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    first = next(iter(fits.values()))
    responses = ", ".join(
        dict.fromkeys(labels.get(fit._response_name, fit._response_name) for fit in fits.values())
    )
    across = None if i_select is None else labels.get(name := _term(first, i_select).ways[0].name, name)
    texts = across, f"Estimate and {100 * level:g}% Conf. Int."
    titles(axes, f"Effect on {responses}", *texts[:: -1 if horiz else 1])
    titles(axes, options["main"], options["xlab"], options["ylab"])
    axes.set(**{name: options[name] for name in ("xlim", "ylim") if options[name] is not None})
    return with_parts(figure, prms=drawn)
