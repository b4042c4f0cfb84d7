"""ggeffects' `ggpredict`: adjusted predictions, their table and their plot."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from rlike.arguments import check_type, confidence_level, match_option, public
from rlike.arrays import Floats, Ints, frame_of
from rlike.errors import InputError
from rlike.expressions.convert import as_pandas
from rlike.expressions.population import quantiles_of
from rlike.expressions.values import Factor, Matrix, Numeric, Value, array_of, length, take
from rlike.inference.hypotheses import Covariance
from rlike.means.cells import Cells, as_names, check_names, held_caption, level_labels, short_labels
from rlike.means.charts import Band, Chart, Points, draw_chart
from rlike.means.curves import band, curve_grid, curve_model, observed_cells, observed_responses
from rlike.means.grids import Grid
from rlike.means.reference import Model
from rlike.means.scales import Scale, response_scale
from rlike.means.tables import DottedFrame
from rlike.means.terms import MOST_DISTINCT, focal_values, split_term
from rlike.means.variables import Variable, column_of, names_read, population_of, variables_of
from rlike.plots.canvas import Target
from rlike.reports.base import Section
from rlike.rtext import Table, display_width, format_strings, frame_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_GROUP_COLUMNS = ("group", "facet", "panel")
_NUMBER_COLUMNS = ("predicted", "conf.low", "conf.high")
_KINDS = {"prob": "probabilities", "rate": "counts", "count": "(conditional) counts"}
_AXIS_PREFIXES = {"probabilities": "probability of ", "(conditional) counts": "count part of "}
# Of each block, by the number of focal terms.
_ROWS_SHOWN = (8, 6, 4, 4)


class _PipedTable(Table):
    """Cells that are already padded, between bars and under a rule."""

    def lines(self) -> list[str]:
        heading = " | ".join(self.column_labels())
        return [heading, "-" * display_width(heading), *map(" | ".join, zip(*self.columns, strict=True))]


@dataclass(frozen=True)
class _Effect:
    """What the table does not hold. The rows of `grid` are the table's, before any change to it."""

    model: Model
    grid: Grid
    focal: tuple[str, ...]
    held: tuple[str, ...]
    factors: frozenset[str]
    transformation: Scale | None
    level: float
    interval: str

    @property
    def is_discrete(self) -> bool:
        return self.focal[0] in self.factors

    @property
    def outcomes(self) -> tuple[str, ...]:
        return tuple(name for name in self.grid.cells.names if name not in (*self.focal, *self.held))

    @property
    def subject(self) -> tuple[str, str]:
        """What is predicted, and of which response."""
        heading = self.grid.scale.heading if self.grid.scale else self.grid.heading
        kind = _KINDS.get(heading, "values")
        own = getattr(type(self.model.fit), "_prediction_name", None)
        return kind, own or self.grid.response_names[self.transformation is not None]

    def points(self) -> Points:
        model, (x, *others) = self.model, self.focal
        y = observed_responses(model, self.grid)
        if y is None:
            raise InputError(
                "This model's response is not on the scale of its predictions, so it cannot be drawn."
            )
        found = observed_cells(
            model, self.grid.cells, self.focal[not self.is_discrete :], None if self.is_discrete else x
        )
        codes = dict(found.codes)
        for name in others:
            if isinstance(levels := found.levels[name], Numeric) and name not in self.factors:
                gaps = np.abs(array_of(column_of(name, model.data))[:, None] - levels.values)
                codes[name] = gaps.argmin(axis=1)
        return Points(replace(found, codes=codes), self.transformation(y)[0] if self.transformation else y)


class AdjustedPredictions(DottedFrame):
    """A DataFrame of predictions that prints as ggeffects does, and has a `plot`.

    Its columns are "x", "predicted", "std.error", "conf.low", "conf.high" and "group", then "facet" and
    "panel" for further terms, and "response.level" for a model of several outcomes.
    """

    _metadata: ClassVar[list[str]] = ["_effect"]
    _default_digits: ClassVar[int] = 2
    _effect: _Effect

    def _current(self) -> tuple[Cells, Floats, Floats, Floats] | None:
        """The cells of the rows that the table now has, and its numbers; None if its labels were changed."""
        effect, rows = self._effect, self.index.to_numpy()
        made = _label_columns(effect)
        is_intact = rows.dtype.kind == "i" and {*made, *_NUMBER_COLUMNS} <= set(self.columns)
        is_intact = is_intact and bool(np.isin(rows, np.arange(effect.grid.cells.count)).all())
        if not is_intact or any(
            (np.asarray(self[k]) != np.asarray(one)[rows]).any() for k, one in made.items()
        ):
            return None
        predicted, lower, upper = (self[name].to_numpy(float) for name in _NUMBER_COLUMNS)
        return effect.grid.cells.take(rows), predicted, lower, upper

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        if (current := self._current()) is None or self.empty:
            yield frame_table(self)
            return
        effect, (cells, predicted, lower, upper) = self._effect, current
        (x, *others), is_cut = effect.focal, False
        yield "# Predicted {} of {}\n".format(*effect.subject)
        names = [name for name in (*others, *effect.outcomes) if cells.size(name) > 1]
        members, groups = cells.families(names[::-1])
        if not effect.is_discrete:
            is_cut = len(members[0]) > (most := _ROWS_SHOWN[len(others)])
            members = [rows[_spread_rows(len(rows), most)] for rows in members]
        shown = np.concatenate(members)
        labels = _axis_texts(cells.take(shown), x, digits)
        ends = [format_strings(_fixed(end[shown], digits), right=True) for end in (lower, upper)]
        columns = [labels, _fixed(predicted[shown], digits), list(map(", ".join, zip(*ends, strict=True)))]
        headings = [x, "Predicted", f"{100 * effect.level:g}% CI"]
        is_right = [isinstance(cells.levels[x], Numeric), True, True]
        padded = [format_strings([h, *one], r) for h, one, r in zip(headings, columns, is_right, strict=True)]
        start = 1
        for at, rows in enumerate(members):
            if names:
                values = (short_labels(groups.levels[name])[groups.codes[name][at]] for name in names)
                yield "".join(f"{name}: {value}\n" for name, value in zip(names, values, strict=True))
            block = [column[start : start + len(rows)] for column in padded]
            yield _PipedTable(block, [""] * len(rows), [column[0] for column in padded])
            start += len(rows)
            if at < len(members) - 1:
                yield ""
        if effect.held:
            held = [_held_text(cells.levels[name], name in effect.factors, digits) for name in effect.held]
            lines = zip(format_strings(effect.held, True), format_strings(held, True), strict=True)
            yield "\nAdjusted for:\n" + "\n".join(f"* {name} = {value}" for name, value in lines)
        elif not is_cut:
            yield ""
        if effect.interval == "prediction":
            yield "\nIntervals are prediction intervals."
        if is_cut:
            yield "\nNot all rows are shown in the output. Use `pd.DataFrame(...)` to show all rows."

    @public
    def plot(  # type: ignore[override]  # It replaces the accessor of pandas.
        self,
        *,
        show_ci: bool = True,
        show_data: bool = False,
        facets: bool = False,
        connect_lines: bool = False,
        main: str | None = None,
        xlab: str | None = None,
        ylab: str | None = None,
        ax: Target = None,
    ) -> "Figure":
        """Draws curves with bands, or points with intervals, and says below what is held fixed.

        The second term is shown by colour, and the third and fourth by panel.

        Parameters
        ----------
        show_ci
            Whether to draw the bands or intervals.
        show_data
            Whether to draw the rows of the fit. For a numeric group, each takes the colour of the nearest.
        facets
            Whether the second term gets panels too.
        connect_lines
            Whether to join the points along a factor.
        main, xlab, ylab, ax
            As in `plot`.

        Returns
        -------
        The Figure.
        """
        if (current := self._current()) is None:
            raise InputError(
                "The labels of these predictions were changed, so they cannot be drawn. Make them again."
            )
        effect, (cells, predicted, lower, upper) = self._effect, current
        x, *others = effect.focal
        coloured = [] if facets else others[:1] or list(effect.outcomes)
        panels = [name for name in (*others, *effect.outcomes) if name not in coloured]
        kind, response = effect.subject
        caption = [f"{100 * effect.level:g}% {effect.interval} intervals."] if show_ci else []
        chart = Chart(
            cells,
            predicted,
            [x],
            coloured,
            panels,
            [Band("", lower, upper)] if show_ci else [],
            f"Predicted {_AXIS_PREFIXES.get(kind, '')}{response}",
            effect.is_discrete,
            connect_lines,
            caption + held_caption(cells, effect.held),
            effect.points() if show_data else None,
        )
        return draw_chart(chart, (main, xlab, ylab), ax)


def _spread_rows(count: int, most: int) -> Ints:
    if count <= most:
        return np.arange(count)
    inner = np.round(1 + (count - 1) * np.arange(1, most - 1) / most).astype(np.intp) - 1
    return np.unique([0, *inner, count - 1])


def _fixed(values: Floats, digits: int) -> list[str]:
    """So many decimals, or scientific notation where those would show nothing."""
    tiny = 0.1**digits
    is_tiny = np.abs(values[np.isfinite(values)]).max(initial=0) < tiny
    return ["NA" if np.isnan(one) else f"{one:.{digits}{'e' if is_tiny and one else 'f'}}" for one in values]


def _axis_texts(cells: Cells, name: str, digits: int) -> list[str]:
    values = cells.values(name)
    if not isinstance(values, Numeric) or values.unit:
        return short_labels(values)
    return (
        _fixed(values.values, digits)
        if (values.values % 1).any()
        else [f"{one:.0f}" for one in values.values]
    )


def _held_text(value: Value, is_factor: bool, digits: int) -> str:
    is_number = isinstance(value, Numeric) and not (is_factor or value.unit)
    return _fixed(array_of(value), digits)[0] if is_number else short_labels(value)[0]


@public
def ggpredict(
    model: object,
    terms: str | Sequence[str] | Mapping[str, object],
    ci_level: float = 0.95,
    type: str = "fixed",
    typical: str = "mean",
    condition: "Mapping[str, object] | pd.Series[Any] | None" = None,
    interval: str = "confidence",
    back_transform: bool = True,
    vcov: Covariance = None,
    *,
    cluster: object = None,
) -> AdjustedPredictions:
    """Predictions on the scale of the response along one to four variables, with the others held fixed.

    As in R, other factors are at their first level, integers at their median and other numbers at their mean.

    Parameters
    ----------
    model
        Any fit that has coefficients with a covariance.
    terms
        The variable of the x axis, then those of the groups and panels. Values may follow in brackets:
        "wt [2, 3.5]", "age [20:60 by=10]", "diet [A, C]", or "all", "meansd", "minmax", "zeromax",
        "quartiles", "threenum" or "terciles". A dict gives the values by name.
    ci_level
        The level of the intervals.
    type
        With "fixed", a mixed model predicts for a typical group, and a `zeroinfl` or `hurdle` gives the mean
        of its count part. For those two, "zero_inflated" gives the mean of the response.
    typical
        "median" holds every other number at its median.
    condition
        For some of the other variables, the value to hold them at.
    interval
        "confidence", or "prediction" for an unweighted lm.
    back_transform
        Whether to undo a transformation of the response, such as log(y).
    vcov, cluster
        Another covariance, as in `coeftest`.

    Returns
    -------
    A DataFrame with a `plot`. Its standard errors are on the model's scale.

    Examples
    --------
    >>> from rlike import data, lm
    >>> ggpredict(lm("mpg ~ wt + qsec", data("mtcars")), "wt [2, 3]").predicted.round(2).tolist()
    [26.24, 21.19]
    """
    level, interval = (
        confidence_level(ci_level, "ci_level"),
        match_option(interval, "interval", ("confidence", "prediction")),
    )
    is_median = match_option(typical, "typical", ("mean", "median")) == "median"
    subject = _of_type(curve_model(Model.of(model, "ggpredict", vcov, cluster)), type)
    known = names_read(subject.data, subject.nodes)
    asked: list[tuple[str, Any]] = (
        list(terms.items())
        if isinstance(terms, Mapping)
        else [split_term(one, known) for one in as_names(terms, "terms")]
    )
    check_names(names := [name for name, _ in asked], known, "terms")
    if not 1 <= len(set(names)) == len(names) <= len(_ROWS_SHOWN):
        raise InputError(f"'terms' must name from 1 to {len(_ROWS_SHOWN)} different variables.")
    whole = [name for name, values in asked if isinstance(values, str) and values == "all"]
    variables = variables_of(subject.data, subject.nodes, MOST_DISTINCT, whole)
    focal = {
        name: focal_values(subject, variables[name], values, name == names[0])
        if values is None or isinstance(values, str)
        else variables[name].chosen(values, "terms")
        for name, values in asked
    }
    held = _held(
        subject, {name: one for name, one in variables.items() if name not in focal}, condition, is_median
    )
    found = response_scale(subject.data.design) if back_transform else None
    transformation = found[0] if found else None
    grid = curve_grid(subject, focal, held, transformation)
    factors = frozenset(name for name, one in variables.items() if one.is_factor)
    return _table(_Effect(subject, grid, tuple(focal), tuple(held), factors, transformation, level, interval))


def _of_type(model: Model, type: str) -> Model:
    """Only a model with a part for the zeros has the option `lin_pred`, and more than one type."""
    has_parts = "lin_pred" in model.option_names
    kind = match_option(type, "type", ("fixed", "count", "zero_inflated") if has_parts else ("fixed",))
    is_count_part = has_parts and kind != "zero_inflated"
    return replace(model, options={"mode": "count", "lin_pred": True}) if is_count_part else model


def _held(
    model: Model, variables: Mapping[str, Variable], condition: Any, is_median: bool
) -> dict[str, Value]:
    condition = (
        condition.to_dict() if isinstance(condition, pd.Series) else {} if condition is None else condition
    )
    check_type(condition, "condition", Mapping[str, object])
    check_names(condition, names_read(model.data, model.nodes), "condition")
    for name in condition.keys() - variables.keys():
        raise InputError(f"'{name}' is in both 'terms' and 'condition'. Give its values in 'terms' alone.")
    held: dict[str, Value] = {}
    for name, one in variables.items():
        if name in condition:
            held[name] = one.chosen(condition[name], "condition")
            if length(held[name]) > 1:
                raise InputError(f"'condition' holds '{name}' at one value. For several, put it in 'terms'.")
        elif one.is_factor:
            assert one.levels is not None
            held[name] = take(one.levels, slice(1))
        elif isinstance(one.mean, Matrix) or not (is_median or one.is_integer):
            assert one.mean is not None
            held[name] = one.mean
        else:
            held[name] = one.numbers(quantiles_of(population_of(model.data, name), np.array([0.5])))
    return held


def _label_columns(effect: _Effect) -> dict[str, Any]:
    cells, (x, *others) = effect.grid.cells, effect.focal
    columns = {"x": cells.column(x), "group": as_pandas(Factor(np.zeros(cells.count, np.intp), ("1",)))}
    named = (
        *zip(_GROUP_COLUMNS, others, strict=False),
        *(("response.level", one) for one in effect.outcomes),
    )
    for heading, name in named:
        columns[heading] = as_pandas(Factor(cells.codes[name], tuple(level_labels(cells.levels[name]))))
    return columns


def _table(effect: _Effect) -> AdjustedPredictions:
    grid, labels = effect.grid, _label_columns(effect)
    values = grid.functions.evaluated.values
    errors, lower, upper = band(effect.model, grid, effect.level, effect.interval)
    predicted = grid.scale(values)[0] if grid.scale else values.copy()
    columns = {
        "x": labels.pop("x"),
        "predicted": predicted,
        "std.error": errors.copy(),
        "conf.low": lower,
        "conf.high": upper,
    } | labels
    table = AdjustedPredictions(frame_of(list(columns.values()), pd.RangeIndex(len(values)), list(columns)))
    table._effect = effect
    return table
