"""car's quantile-comparison plot, with a pointwise confidence envelope."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from rlike.arguments import confidence_level, match_option, public, refuse_argument, whole_number
from rlike.arrays import Floats, numbered, series
from rlike.base import distributions
from rlike.base.draws import rnorm
from rlike.calls.recording import record_call
from rlike.classical.several_groups import groups_by_formula
from rlike.design import samples
from rlike.design.columns import paired_values
from rlike.design.grouped_samples import GroupedSample
from rlike.design.scope import Environment
from rlike.design.sources import Index
from rlike.design.specification import RowArgument
from rlike.errors import ArgumentError, InputError
from rlike.fits.fit import Fit
from rlike.formulas.nodes import Number
from rlike.formulas.terms import Formula, as_formula
from rlike.models.robust.entry import rlm
from rlike.pairing import labels_of
from rlike.plots import marks
from rlike.plots.canvas import Target, panels, set_limits, titles, with_parts
from rlike.plots.quantiles import line_through, plotting_positions
from rlike.plots.style import Style, limits
from rlike.plots.xy import straight_line
from rlike.quiet import quietly
from rlike.regression.check_plots import checked_in_memory
from rlike.regression.deletion import deletion
from rlike.regression.fit import Regression
from rlike.regression.serial_correlation import simulated_residuals

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LAWS = ("norm", "t", "chisq", "f", "exp", "gamma", "beta", "logis", "unif")
_MOST_RANKS = 2000


@dataclass(frozen=True)
class _Sample:
    """Values with no gap, the labels of their rows if they have any, and the title of their panel."""

    values: Floats
    labels: "Index | None" = None
    title: str | None = None


def _ranks_to_draw(n: int) -> Any:
    """All of a small sample. Of a large one, both ends and evenly spaced normal scores between them."""
    if n <= _MOST_RANKS:
        return np.arange(n)
    middle = special.ndtr(np.linspace(-1, 1, _MOST_RANKS) * special.ndtri(1 - 200 / n)) * n
    return np.unique(np.concatenate([np.arange(200), middle.astype(np.intp), np.arange(n - 200, n)]))


def _robust_line(x: Floats, y: Floats) -> tuple[float, float]:
    """The intercept and slope of Huber's M-estimate."""
    with quietly():
        intercept, slope = rlm("y ~ x", {"x": x, "y": y}).coef()
    return intercept, slope


def _simulated_envelope(fit: Regression, reps: int, level: float) -> Floats:
    """Atkinson's (1985) limits for the sorted studentized residuals, from fits to normal errors."""
    rows = deletion(fit, "qqPlot")
    one_minus_hat, df = rows.one_minus_hat[rows.counted], fit.df_residual
    is_known = ~np.isnan(one_minus_hat)
    ranks, found = _ranks_to_draw(int(is_known.sum())), []
    for errors in simulated_residuals(fit, reps, rnorm):
        scaled = (errors / np.sqrt(one_minus_hat))[:, is_known] / np.sqrt(np.vecdot(errors, errors) / df)[
            :, None
        ]
        standardized = np.sort(scaled, axis=1)[:, ranks]
        found.append(standardized * np.sqrt((df - 1) / (df - standardized**2)))
    return np.asarray(np.quantile(np.vstack(found), [(1 - level) / 2, (1 + level) / 2], axis=0))


def _draw(
    axes: "Axes",
    sample: _Sample,
    law: tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]],
    line: str,
    envelope: Floats | float,
    style: Style,
    named: bool,
) -> Any:
    """Draws one panel, and returns its two most extreme rows. `envelope` is its limits, or its level."""
    (quantile, density), n = law, len(sample.values)
    y, ranks = np.sort(sample.values), _ranks_to_draw(n)
    chances = plotting_positions(np.arange(float(n)))
    x = quantile(chances[ranks])
    if not np.isfinite(x).all():
        raise InputError("The parameters of 'distribution' give no finite quantiles.")
    if line == "robust":
        even = np.linspace(0, n - 1, min(n, _MOST_RANKS)).astype(np.intp)
        intercept, slope = _robust_line(quantile(chances[even]), y[even])
    else:
        intercept, slope = line_through(quantile(np.array([0.25, 0.75])), np.quantile(y, [0.25, 0.75]))
    marks.light_grid(axes)
    style.points(axes, x, y[ranks])
    if isinstance(envelope, float) and envelope and line != "none":
        errors = slope / density(x) * np.sqrt(chances[ranks] * (1 - chances[ranks]) / n)
        envelope = intercept + slope * x + np.outer([-1, 1], special.ndtri((1 + envelope) / 2) * errors)
    axes.set_ylim(axes.get_ylim())
    if isinstance(envelope, np.ndarray):
        axes.fill_between(
            x, *envelope, facecolor=(marks.BLUE, 0.15), edgecolor=marks.BLUE, lw=0.7, zorder=0.9
        )
    if line != "none":
        straight_line(axes, intercept, slope, {"color": marks.BLUE, "linewidth": 1.8})
    rows = marks.largest(np.abs(sample.values - y.mean()), 2)
    if sample.labels is None:
        return None
    if named:
        places = np.searchsorted(y, sample.values[rows])
        across = quantile(chances[places + np.array([0, places[0] == places[1]])])
        marks.label_rows(axes, across, sample.values[rows], sample.labels[rows], np.arange(2))
    return series(sample.values[rows], sample.labels[rows])


def _samples(
    x: object, groups: object, data: object, subset: RowArgument, env: Environment | None, name: str
) -> tuple[list[_Sample], str]:
    """The samples of a vector, of its groups or of a formula, and the name of their variable."""
    if isinstance(x, str | Formula):
        formula = as_formula(x)
        if formula.response is None or formula.right == Number(1.0):
            rows = samples.read(Formula(formula.response or formula.right, Number(1.0)), data, subset, env)
            return [_Sample(rows.y, rows.index)], rows.response_name
        split = groups_by_formula(formula, data, subset, env, crossed=True)
    elif groups is not None:
        values = paired_values({"x": x, "groups": groups})
        split = GroupedSample.of(samples.vector_of(values.pop("x"), "x"), name, values)
    else:
        sample, labels = samples.vector(x, "x"), labels_of(x)
        known = ~np.isnan(sample)
        return [_Sample(sample[known], (numbered(len(sample)) if labels is None else labels)[known])], name
    heading = "" if groups is not None else f"{split.group_name} = "
    parts = zip(split.samples(), split.levels, strict=True)
    return [_Sample(part, None, heading + level) for part, level in parts], split.response_name


@public
def qqPlot(
    x: object,
    distribution: str | None = None,
    groups: object = None,
    *,
    ylim: Sequence[float] | None = None,
    ylab: str | None = None,
    xlab: str | None = None,
    main: str | None = None,
    envelope: bool | float | Mapping[str, float] = True,
    line: str | None = None,
    simulate: bool = True,
    reps: int = 100,
    id: bool = True,
    col: object = None,
    pch: int | str = 1,
    cex: float = 1,
    data: object = None,
    subset: RowArgument = None,
    env: Environment | None = None,
    ax: Target = None,
    **parameters: float,
) -> "Figure":
    """Plots a sample, or an lm's studentized residuals, against a law's quantiles, inside an envelope.

    Parameters
    ----------
    x
        A vector, a fit by `lm`, or a formula such as "~ income" or "income ~ type".
    distribution, parameters
        The law as R abbreviates it, with its parameters: `"chisq", df=3`. The default is "norm", and for a
        fit "t" on its residual degrees of freedom less one.
    groups
        A factor, for a panel at each level.
    envelope
        Whether to draw the pointwise 95% envelope, or another level for it.
    line
        "quartiles", the default for a sample; "robust", the default for a fit; or "none".
    simulate, reps
        Whether a fit's envelope comes from simulated fits, on R's random stream, and from how many.
    id
        Whether to name the two most extreme rows.
    data, subset, env
        As in `lm`, for a formula.
    ylim, ylab, xlab, main, col, pch, cex, ax
        As in `plot`, with one colour, symbol and size.

    Returns
    -------
    The Figure. With one panel, its part `noteworthy` has the values of those two rows.

    Examples
    --------
    >>> from rlike import data, lm
    >>> qqPlot(lm("mpg ~ wt", data("mtcars"))).noteworthy.index.tolist()
    ['Fiat 128', 'Toyota Corolla']
    """
    name = record_call(qqPlot, locals()).text("x") or "x"
    given = envelope.get("level", True) if isinstance(envelope, Mapping) else envelope
    level = 0.95 * given if isinstance(given, bool) else confidence_level(given, "envelope")
    fit = checked_in_memory(x, "qqPlot", linear=True) if isinstance(x, Fit) else None
    law = match_option(distribution or ("t" if fit else "norm"), "distribution", _LAWS[:2] if fit else _LAWS)
    line = match_option(line or ("robust" if fit else "quartiles"), "line", ("quartiles", "robust", "none"))
    if fit:
        values = (rows := deletion(fit, "qqPlot")).studentized()[rows.counted]
        known = ~np.isnan(values)
        parts = [_Sample(values[known], fit.model_data.index[rows.counted][known])]
        name = f"Studentized Residuals({name})"
        parameters = ({"df": fit.df_residual - 1} if law == "t" else {}) | parameters
    else:
        parts, name = _samples(x, groups, data, subset, env, name)
    for part in parts:
        samples.observed(part.values, part.title or name, 3)
    style, functions = Style(col, pch, cex), _law(law, parameters)
    if style.has_many_colours:
        raise InputError("'col' must be one colour.")
    band = (
        _simulated_envelope(fit, whole_number(reps, "reps", 2), level)
        if fit and simulate and level
        else level
    )
    figure, grid = panels(ax, len(parts))
    ends = min(part.values.min() for part in parts), max(part.values.max() for part in parts)
    for axes, part in zip(grid, parts, strict=True):
        if ylim is not None or ends[0] < ends[1]:
            set_limits(axes, "y", ends if ylim is None else limits(ylim, "ylim"))
        extreme = _draw(axes, part, functions, line, band, style, id)
        titles(axes, part.title, f"{law} {'Q' if fit else 'q'}uantiles", name)
        titles(axes, main, xlab, ylab)
    return with_parts(figure, noteworthy=extreme)


def _law(
    name: str, parameters: Mapping[str, float]
) -> tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]:
    """The quantile function and the density."""
    known = [
        *inspect.signature(qqPlot).parameters,
        *inspect.signature(getattr(distributions, "d" + name)).parameters,
    ]
    for unknown in parameters.keys() - set(known):
        refuse_argument("qqPlot", unknown, known)
    quantile, density = (partial(getattr(distributions, kind + name), **parameters) for kind in "qd")
    try:
        quantile(0.5)
    except TypeError as error:
        raise ArgumentError(f"""qqPlot() passes other arguments on to the law "{name}": {error}""") from None
    return quantile, density
