"""pROC's ROC curves, with their areas, intervals and coordinates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from rlike.arguments import (
    as_strings,
    confidence_level,
    match_option,
    numbers_in,
    public,
    refuse_argument,
    whole_number,
)
from rlike.arrays import Floats, Ints, numbered
from rlike.calls.recording import Call, record_call
from rlike.classical.roc_coordinates import MEASURES, NOT_SHARES, Confusion, Curve
from rlike.design import samples
from rlike.design.columns import formula_values, paired_values
from rlike.design.grouped_samples import grouping
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument
from rlike.errors import ArgumentError, InputError, listing, warn
from rlike.expressions.coerce import code_numbers
from rlike.expressions.values import Factor, Value
from rlike.formulas.terms import Formula
from rlike.numerics.random.positions import draw_positions
from rlike.pairing import labels_of
from rlike.plots import marks
from rlike.plots.canvas import Target, current_panel, panel, titles
from rlike.plots.style import Style
from rlike.reports.base import Report, Section
from rlike.rtext import as_character, format_number, signif

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SHARES = ("specificity", "sensitivity")
_MOST_VERTICES = 5000


@dataclass(frozen=True)
class _Region:
    """The part of the plot that an area covers, and its `unit`: 1, or 100 for percentages."""

    unit: int = 1
    span: tuple[float, float] | None = None
    focus: str = "specificity"
    is_corrected: bool = False

    def area(self, curve: Curve) -> float:
        area = curve.area(self.focus, self.span)
        if self.span and self.is_corrected:
            # McClish (1989) maps the diagonal's area to 1/2 and the largest possible to 1.
            most = max(self.span) - min(self.span)
            least = most * (1 - sum(self.span) / 2)
            area = (1 + (area - least) / (most - least)) / 2
        return area * self.unit

    def text(self, value: float, digits: int) -> str:
        return format_number(signif(value, digits), 15) + "%" * (self.unit > 1)


class Area(Report, float):
    """The area under a ROC curve: a float that prints as in R."""

    _default_digits: ClassVar[int] = 4
    _roc: "Roc"
    _region: _Region

    @classmethod
    def _of(cls, curve: "Roc", region: _Region) -> Self:
        area = cls(region.area(curve._curve))
        area._roc, area._region = curve, region
        return area

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        region, name = self._region, "Area under the curve"
        if region.span:
            ends = "-".join(region.text(end * region.unit, 7) for end in sorted(region.span, reverse=True))
            kind = "Corrected partial" if region.is_corrected else "Partial"
            name = f"{kind} area under the curve ({region.focus} {ends})"
        yield f"{name}: {region.text(float(self), digits)}"


class AreaInterval(Report, tuple[float, ...]):
    """The lower limit, the area and the upper limit: a tuple that prints as in R."""

    _default_digits: ClassVar[int] = 4
    conf_level: float
    method: str
    _region: _Region

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        ends = "-".join(self._region.text(end, digits) for end in self[::2])
        yield f"{format_number(100 * self.conf_level)}% CI: {ends} ({self.method})"


@dataclass(frozen=True, eq=False)
class Roc(Report):
    """A ROC curve. Its parts are `sensitivities`, `specificities` and `thresholds`; `auc` and any `ci`; the
    scores of the `controls` and `cases`; and `levels`, `direction`, `percent` and `call`.
    """

    call: Call
    controls: Floats
    cases: Floats
    levels: tuple[str, ...]
    direction: str
    _names: tuple[str, str] | None
    _curve: Curve
    _region: _Region
    _classes: Ints
    """For each row that was given: 0 for a control, 1 for a case and -1 if it was left out."""
    _labels: "pd.Index[Any] | None"
    ci: AreaInterval | None = None
    _default_digits: ClassVar[int] = 4

    @property
    def percent(self) -> bool:
        return self._region.unit > 1

    @property
    def sensitivities(self) -> Floats:
        return self._curve.sensitivities * self._region.unit

    @property
    def specificities(self) -> Floats:
        return self._curve.specificities * self._region.unit

    @property
    def thresholds(self) -> Floats:
        return self._curve.thresholds * self._sign

    @property
    def auc(self) -> Area:
        return Area._of(self, self._region)

    @property
    def _sign(self) -> int:
        return 1 if self.direction == "<" else -1

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"\nCall:\n{''.join(self.call.lines())}\n"
        sides = [f"{len(self.controls)} controls", f"{len(self.cases)} cases"]
        if self._names:
            sides = [
                f"{side} ({self._names[0]} {level})" for side, level in zip(sides, self.levels, strict=True)
            ]
            sides[0] = f"{self._names[1]} in {sides[0]}"
        yield f"Data: {sides[0]} {self.direction} {sides[1]}."
        for part in (self.auc, self.ci) if self.ci else (self.auc,):
            yield from part._sections(digits, signif_stars)

    @public
    def plot(
        self,
        add: bool = False,
        *,
        legacy_axes: bool = False,
        xlab: str | None = None,
        ylab: str | None = None,
        main: str | None = None,
        col: object = None,
        lty: int | str = 1,
        lwd: float = 2,
        identity: bool = True,
        print_thres: bool | str | Sequence[float] = False,
        print_auc: bool = False,
        auc_polygon: bool = False,
        grid: bool = False,
        ax: Target = None,
    ) -> "Figure":
        """Draws sensitivity against a falling specificity, or with `add` puts the curve on the latest plot.

        `legacy_axes` labels the x axis as 1 - specificity. `print_thres` marks the best threshold, or those
        that `coords` finds for its value. `print_auc` writes the area, and `auc_polygon` shades it.
        """
        figure, axes = current_panel(ax, "plot") if add else panel(ax, (5, 5))
        unit, suffix, style = (
            self._region.unit,
            " (%)" * self.percent,
            Style(col, lty=lty, lwd=0.75 * lwd).line(),
        )
        kept = np.linspace(0, len(self._curve.tn) - 1, min(len(self._curve.tn), _MOST_VERTICES)).astype(
            np.intp
        )
        x, y = self._curve.specificities[kept] * unit, self._curve.sensitivities[kept] * unit
        if not add:
            axes.set(xlim=(1.04 * unit, -0.04 * unit), ylim=(-0.04 * unit, 1.04 * unit), aspect=1)
            ticks = np.linspace(0, unit, 6)
            axes.set_xticks(
                ticks, [f"{tick:.{unit == 1:d}f}" for tick in (ticks[::-1] if legacy_axes else ticks)]
            )
            titles(axes, None, f"{f'{unit} - ' * legacy_axes}Specificity{suffix}", f"Sensitivity{suffix}")
            if identity:
                axes.plot([unit, 0], [0, unit], color=marks.GREY, linewidth=0.8)
        if grid:
            axes.grid(color="#DDDDDD", linestyle=":")
        if auc_polygon:
            axes.fill_between(x, y, color=style["color"], alpha=0.12, linewidth=0)
        axes.plot(x, y, **style)
        if print_thres is not False:
            places = 1 if self.percent else 3
            for cut, across, up in coords(self, "best" if print_thres is True else print_thres).to_numpy():
                axes.plot(across, up, "o", color=style["color"], markersize=5)
                text = f"{cut:.{places}f} ({across:.{places}f}, {up:.{places}f})"
                axes.annotate(text, (across, up), (5, -12), textcoords="offset points", fontsize="small")
        if print_auc:
            shown = [f"{one:.1f}%" if self.percent else f"{one:.3f}" for one in self.ci or [self.auc] * 3]
            text = f"AUC: {shown[1]}" + f" ({shown[0]}–{shown[2]})" * bool(self.ci)
            height = 0.3 - 0.06 * sum(one.get_text().startswith("AUC") for one in axes.texts)
            axes.text(0.95, height, text, color=style["color"], ha="right", transform=axes.transAxes)
        titles(axes, main, xlab, ylab)
        return figure

    def _add_lines(self, axes: "Axes", col: object, lty: int | str, lwd: float) -> None:
        self.plot(add=True, col=col, lty=lty, lwd=2 * lwd, ax=axes)


def _scores(value: Value, name: str) -> Floats:
    is_ordered = isinstance(value, Factor) and value.ordered
    scores = code_numbers(value.codes) if is_ordered else samples.vector_of(value, name)  # type: ignore[union-attr]
    if np.isinf(scores).any():
        raise InputError(f"'{name}' has infinite values, so no threshold lies beyond them. Use its ranks.")
    return scores


def _level_text(level: object) -> str:
    if isinstance(level, bool | np.bool_):
        return str(level).upper()
    return as_character(float(level)) if isinstance(level, float | np.floating) else str(level)


def _split(
    values: dict[str, Value], levels: Sequence[object] | None, na_rm: bool
) -> tuple[Floats, Floats, tuple[str, ...], Ints]:
    """The scores of the controls and of the cases, their two levels, and each row's class."""
    (name, response), (label, predictor) = values.items()
    classes, scores = grouping(response, name), _scores(predictor, label)
    codes = np.where(np.isnan(scores), -1, classes.codes)
    counts = np.bincount(codes + 1, minlength=len(classes.levels) + 1)
    if counts[0] and not na_rm:
        raise InputError(
            f"'{name}' or '{label}' has missing values. Pass na_rm=True to leave out those rows."
        )
    found = tuple(classes.levels[at] for at in np.flatnonzero(counts[1:]))
    chosen = found if levels is None else tuple(map(_level_text, levels))
    if len(found) < 2:
        raise InputError(
            f"The response must have both controls and cases, but it has only {listing(found) or 'NA'}."
        )
    if len(chosen) != 2 or len(set(chosen) & set(found)) != 2:
        raise InputError(
            f"The response has the levels {listing(found)}. Name two in 'levels': controls, then cases."
        )
    is_control, is_case = (codes == classes.levels.index(level) for level in chosen)
    return scores[is_control], scores[is_case], chosen, is_control + 2 * is_case.view(np.int8) - 1


@public
def roc(
    response: object = None,
    predictor: object = None,
    controls: ArrayLike | None = None,
    cases: ArrayLike | None = None,
    *,
    formula: "FormulaLike | None" = None,
    data: object = None,
    subset: RowArgument = None,
    levels: Sequence[object] | None = None,
    percent: bool = False,
    na_rm: bool = True,
    direction: str = "auto",
    quiet: bool = False,
    auc: bool = True,
    ci: bool = False,
    plot: bool = False,
    env: Environment | None = None,
    **drawing: Any,
) -> Roc:
    """The ROC curve of a score: its sensitivity and specificity at every threshold.

    Parameters
    ----------
    response, predictor
        The true classes, and the scores: numbers or an ordered factor.
    controls, cases
        In place of those, the scores of each class.
    formula, data, subset, env
        A formula "class ~ score" in place of `response`, with its arguments as in `lm`.
    levels
        The class of the controls, then that of the cases. By default these are the response's two levels.
    percent
        Whether shares and areas are out of 100.
    na_rm
        Whether rows with a missing value are left out, or are an error.
    direction
        "<" if cases have the higher scores, or ">". "auto" goes by the medians, and so turns round a score
        that is worse than chance: give the direction when you judge a model on new data.
    quiet, auc
        Not needed: nothing is printed, and the area is always there.
    ci
        Whether to add DeLong's interval for the area.
    plot, drawing
        Whether to draw the curve, and the arguments of its `plot`.

    Returns
    -------
    The curve, for `auc`, `ci_auc`, `coords`, `roc_test` and `plot`.

    Examples
    --------
    >>> from rlike import data
    >>> roc("am ~ wt", data("mtcars")).auc
    Area under the curve: 0.9332
    """
    given = locals()
    call = record_call(roc, given, code=("response", "formula", "subset"))
    curve = _roc(call, given)
    if unknown := sorted(drawing.keys() - (Roc.plot.__wrapped__.__kwdefaults__.keys() | {"add"})):  # type: ignore[attr-defined]
        refuse_argument("roc", unknown[0], call.parameters)
    if ci:
        curve = replace(curve, ci=ci_auc(curve))
    if plot:
        curve.plot(**drawing)
    return curve


def _roc(call: Call, given: dict[str, Any]) -> Roc:
    """From the arguments of `roc`, which need not all be there."""
    response, predictor, get = given["response"], given["predictor"], given.get
    model, data = samples.formula_and_data(response, predictor, get("formula"), get("data"), get("subset"))
    names: Any = None
    if get("controls") is not None or get("cases") is not None:
        controls, cases = (
            samples.observed(samples.vector(get(one), one), one, 1).copy() for one in ("controls", "cases")
        )
        levels: tuple[str, ...] = ("0", "1")
        classes: Ints = np.repeat([0, 1], [len(controls), len(cases)])
    else:
        if model is None:
            values = paired_values({"response": response, "predictor": predictor})
            names = tuple(call.text(name) or name for name in values)
        else:
            values = formula_values(model, data, get("subset"), get("env"), "na.pass")
            if model.response is None or len(names := tuple(values)) != 2:
                raise InputError(f"The formula must be like 'class ~ score', not '{model}'.")
        controls, cases, levels, classes = _split(values, get("levels"), get("na_rm", True))
    direction = match_option(get("direction", "auto"), "direction", ("auto", "<", ">"))
    if direction == "auto":
        direction = "<" if np.median(controls) <= np.median(cases) else ">"
    renamed = {"response": "formula", "predictor": "data"} if isinstance(response, str | Formula) else {}
    arguments = tuple((renamed.get(name, name), node) for name, node in call.arguments)
    call = replace(call, function="roc.formula" if model else "roc.default", arguments=arguments)
    if model:
        call = replace(call, parameters=("formula", "data"))
    curve = Curve.of(controls, cases) if direction == "<" else Curve.of(-controls, -cases)
    indexes = map(labels_of, (predictor, response) if model is None else (data,))
    labels = next((one for one in indexes if one is not None and len(one) == len(classes)), None)
    region = _Region(100 if get("percent") else 1)
    return Roc(call, controls, cases, levels, direction, names, curve, region, classes, labels)


def _as_roc(call: Call, response: object, predictor: object, options: dict[str, Any]) -> Roc:
    """For the functions that take a curve, or the arguments that would make one."""
    known = ("controls", "cases", "formula", "data", "subset", "levels", "percent", "na_rm", "direction")
    for name in options.keys() - {*known, "quiet", "env"}:
        refuse_argument(call.function.replace(".", "_"), name, [*call.parameters, *known])
    if not isinstance(response, Roc):
        return _roc(call, options | {"response": response, "predictor": predictor})
    if predictor is not None or options:
        raise ArgumentError(
            f"The curve is already made, so pass '{next(iter(options), 'predictor')}' to roc()."
        )
    return response


@public
def auc(
    response: object = None,
    predictor: object = None,
    *,
    partial_auc: Sequence[float] | bool = False,
    partial_auc_focus: str = "specificity",
    partial_auc_correct: bool = False,
    **options: Any,
) -> Area:
    """The area under a ROC curve: the chance that a random case outscores a random control.

    Parameters
    ----------
    response, predictor, options
        A curve, or the arguments of `roc`.
    partial_auc, partial_auc_focus
        Two ends of a range of "specificity" or "sensitivity", for the area over that range alone.
    partial_auc_correct
        Whether to rescale a partial area, so that the diagonal has 0.5 and a perfect score 1.

    Returns
    -------
    The area, as a float that prints as in R.

    Examples
    --------
    >>> auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    Area under the curve: 0.75
    """
    curve = _as_roc(record_call(auc, locals()), response, predictor, options)
    if partial_auc is False:
        return curve.auc
    unit = curve._region.unit
    ends = numbers_in(partial_auc, "partial_auc") / unit
    if len(ends) != 2 or not 0 <= ends.min() < ends.max() <= 1:
        raise InputError(f"'partial_auc' must be two different numbers from 0 to {unit}.")
    focus = match_option(partial_auc_focus, "partial_auc_focus", _SHARES)
    return Area._of(curve, _Region(unit, (float(ends[0]), float(ends[1])), focus, partial_auc_correct))


@public
def ci_auc(
    response: object = None,
    predictor: object = None,
    *,
    conf_level: float = 0.95,
    method: str | None = None,
    boot_n: int = 2000,
    **options: Any,
) -> AreaInterval:
    """A confidence interval for the area under a ROC curve.

    Parameters
    ----------
    response, predictor, options
        A curve, an area from `auc`, or the arguments of `roc`.
    conf_level
        The level of the interval.
    method
        "delong", the default for a whole area, or "bootstrap", which a partial area needs.
    boot_n
        How many times the bootstrap resamples the controls and the cases, from R's random stream.

    Returns
    -------
    The lower limit, the area and the upper limit. The bootstrap's middle number is its median.

    Examples
    --------
    >>> from rlike import data
    >>> ci_auc(roc("low ~ lwt", data("birthwt")))
    95% CI: 0.5245-0.7017 (DeLong)
    """
    call, level = record_call(ci_auc, locals()), confidence_level(conf_level, "conf_level")
    made = _as_roc(call, response._roc if isinstance(response, Area) else response, predictor, options)
    region, curve = response._region if isinstance(response, Area) else made._region, made._curve
    method = match_option(
        method or ("bootstrap" if region.span else "delong"), "method", ("delong", "bootstrap")
    )
    if min(len(made.controls), len(made.cases)) < 2:
        raise InputError("An interval for the area needs at least two controls and two cases.")
    tails = np.array([1 - level, 1, 1 + level]) / 2
    if method == "delong":
        if region.span:
            raise InputError("""DeLong's method is for the whole area. Pass method="bootstrap".""")
        ends = region.unit * np.clip(curve.area() + special.ndtri(tails) * curve.variance() ** 0.5, 0, 1)
        name = "DeLong"
    else:
        places = [np.searchsorted(curve.scores, made._sign * part) for part in (made.controls, made.cases)]
        areas = [
            region.area(curve.resampled(*(one[draw_positions(len(one), len(one), True)] for one in places)))
            for _ in range(whole_number(boot_n, "boot_n", 2))
        ]
        ends, name = np.quantile(areas, tails), f"{len(areas)} stratified bootstrap replicates"
    if ends[0] == ends[2]:
        warn("The interval has no width, as when the classes do not overlap. It understates the uncertainty.")
    interval = AreaInterval(ends.tolist())
    interval.conf_level, interval.method, interval._region = level, name, region
    return interval


@public
def coords(
    roc: Roc,
    x: str | ArrayLike = "all",
    input: str = "threshold",
    ret: str | Sequence[str] = ("threshold", "specificity", "sensitivity"),
    *,
    best_method: str = "youden",
    best_weights: Sequence[float] = (1, 0.5),
    transpose: bool = False,
) -> pd.DataFrame:
    """Points of a ROC curve, with the measures of a classifier that cuts there.

    A score that equals a threshold counts as a case.

    Parameters
    ----------
    roc
        The curve.
    x
        "all", "local maximas", "best" (with any ties), or values of `input`.
    input
        "threshold", "specificity" or "sensitivity". A share between two points is interpolated.
    ret
        The columns: "threshold", "specificity", "sensitivity", "accuracy", "tn", "tp", "fn", "fp", "npv",
        "ppv", "precision", "recall", "youden" and pROC's others, or "all".
    best_method
        "youden", the largest sum of the two shares, or "closest.topleft".
    best_weights
        The cost of a false negative over that of a false positive, and the prevalence of cases.
    transpose
        Whether the points are the columns.

    Returns
    -------
    A DataFrame with a row for each point, numbered from 1.

    Examples
    --------
    >>> from rlike import data, roc
    >>> coords(roc("low ~ lwt", data("birthwt")), "best").round(3)
       threshold  specificity  sensitivity
    1      111.0        0.785        0.424
    """
    if not isinstance(roc, Roc):
        raise ArgumentError(f"coords() needs a curve from roc(), not {type(roc).__name__}.")
    known, asked = ("threshold", *MEASURES), as_strings(ret)
    names = (
        known
        if asked == ["all"]
        else [match_option({"t": "th"}.get(one, one), "ret", known) for one in asked]
    )
    weights = numbers_in(best_weights, "best_weights")
    if len(weights) != 2 or not (weights[0] > 0 and 0 < weights[1] < 1):
        raise InputError("'best_weights' must be a positive cost and a prevalence between 0 and 1.")
    curve, unit = roc._curve, roc._region.unit

    def confusion(tn: Floats, fn: Floats) -> Confusion:
        return Confusion(tn, curve.tn[-1] - tn, fn, curve.fn[-1] - fn, (1 - weights[1]) / weights.prod())

    if isinstance(x, str):
        kind = match_option(x, "x", ("all", "local maximas", "best"))
        at = np.arange(len(curve.tn)) if kind == "all" else curve.corners()
        if kind == "best":
            method = match_option(best_method, "best_method", ("youden", "closest.topleft"))
            merits = confusion(curve.tn[at], curve.fn[at]).measure(method) * (1 if method == "youden" else -1)
            at = at[merits >= merits.max() - 1e-14]
        cuts, tn, fn = curve.thresholds[at], curve.tn[at], curve.fn[at]
    elif (focus := match_option(input, "input", ("threshold", *_SHARES))) == "threshold":
        at = np.searchsorted(curve.scores, cuts := roc._sign * numbers_in(x, "x"))
        tn, fn = curve.tn[at], curve.fn[at]
    elif ((shares := numbers_in(x, "x") / unit) < 0).any() or (shares > 1).any():
        raise InputError(f"A {focus} in 'x' must be from 0 to {unit}.")
    else:
        cuts, tn, fn = curve.at_shares(focus, shares)
    counts = confusion(tn, fn)
    columns = {
        name: cuts * roc._sign
        if name == "threshold"
        else counts.measure(name) * (1 if name in NOT_SHARES else unit)
        for name in names
    }
    frame = pd.DataFrame(columns, numbered(len(cuts)))
    return frame.T if transpose else frame
