"""What `ref_grid`, `emmeans`, `emtrends` and `contrast` return."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from types import EllipsisType
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import confidence_level, match_option, no_such_part, numbers_in, public
from rlike.arrays import Floats, frame_of, table
from rlike.errors import InputError, listing
from rlike.means.arrows import comparison_arrows
from rlike.means.cells import as_names, check_names
from rlike.means.charts import Band, Chart, draw_bars
from rlike.means.contrasts import Contrasted, check_family_options, contrasted, interaction_contrasts
from rlike.means.grids import SETTINGS, Grid
from rlike.means.joint import joint_test
from rlike.means.letters import SYMBOLS, lettered_table
from rlike.means.summaries import adjustment_of, intervals, label_columns, shown_estimates, summary_table
from rlike.means.tables import MeansTable
from rlike.plots.canvas import Target
from rlike.reports.base import Report, Section
from rlike.reports.regression import part_heading

if TYPE_CHECKING:
    from matplotlib.figure import Figure

By: TypeAlias = str | Sequence[str] | EllipsisType | None


def split_settings(
    options: Mapping[str, Any], also: Sequence[str] = ()
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arguments of `summary` with those named in `also`, and the others."""
    own = {name: value for name, value in options.items() if name in SETTINGS or name in also}
    return own, {name: value for name, value in options.items() if name not in own}


def chart_of(grid: Grid, x: Sequence[str], with_intervals: bool) -> Chart:
    """The estimates on the scale that is shown, with a caption that says what they are."""
    (heading, values, _), caption, bands = shown_estimates(grid), [], []
    if with_intervals:
        adjustment = adjustment_of(grid, grid.settings.side)
        bands = [Band("", *intervals(grid, adjustment))]
        method = f", {adjustment.description('estimates')}" if adjustment.is_needed else ""
        caption.append(f"{100 * grid.settings.level:g}% confidence intervals{method}.")
    caption += [f"Averaged over {', '.join(grid.averaged)}."] if grid.averaged else []
    caption += grid.held
    scale = grid.contrast_scale or (grid.scale.name if grid.scale and not grid.shown_scale else None)
    caption += [f"On the {scale} scale."] if scale else []
    if grid.compared is None and heading in ("emmean", "prediction", "response") and grid.response_names[0]:
        name = grid.response_names[heading == "response"]
        heading = f"{'Predicted' if grid.heading == 'prediction' else 'Marginal mean of'} {name}"
    elif heading in ("prob", "rate") and grid.response_names[1]:
        heading = f"{'Probability' if heading == 'prob' else 'Rate'} of {grid.response_names[1]}"
    return Chart(grid.cells, values, x, bands=bands, ylab=heading, caption=caption)


@dataclass(frozen=True, eq=False)
class EmmGrid(Report):
    """Predictions, marginal means, slopes or contrasts, on a grid of levels. It prints its `summary`.

    Its parts are `grid`, a table of the levels of each row, and `linfct`, the linear functions of the fit's
    coefficients. `summary`, `confint` and `test` give tables; `contrast`, `pairs`, `regrid` and `update`
    give other grids; and there are `cld`, `plot`, `predict`, `coef`, `vcov` and `tidy`.
    """

    _grid: Grid
    _contrasted: Contrasted | None = None

    def _digits(self) -> int:
        return MeansTable._default_digits

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        return summary_table(self._grid)._sections(digits, signif_stars)

    @property
    def grid(self) -> pd.DataFrame:
        """The levels of each row."""
        names, columns = (
            zip(*label_columns(self._grid.cells), strict=True) if self._grid.cells.names else ((), ())
        )
        return frame_of(columns, pd.RangeIndex(self._grid.cells.count), names)

    @property
    def linfct(self) -> pd.DataFrame:
        """Each row as a linear function of the fit's coefficients."""
        functions = self._grid.functions.plain()
        return table(functions.rows.copy(), self._labels(), functions.estimates.names)

    def _labels(self) -> list[str]:
        return self._grid.cells.labels(self._grid.cells.names)

    @public
    def summary(
        self,
        infer: bool | Sequence[bool] | None = None,
        level: float | None = None,
        adjust: str | None = None,
        by: By = ...,
        *,
        type: str | None = None,
        null: ArrayLike | None = None,
        delta: float | None = None,
        side: str | int | None = None,
    ) -> MeansTable:
        """The estimates with their standard errors, and intervals or tests.

        An argument that is left out keeps the value with which the grid was made.

        Parameters
        ----------
        infer
            Whether to give intervals, and whether to give tests: two flags, or one for both.
        level
            The confidence level.
        adjust
            For several comparisons: "tukey", "sidak", "scheffe", "dunnettx", "mvt", a method of `p_adjust`
            or "none". Each group of `by` is a family of its own.
        by
            The variables that split the table into groups. None makes it one group.
        type
            "response" takes the results back from the scale of a link or of a transformed response.
        null
            The values that are tested, on the model's scale.
        delta
            A margin, for tests of equivalence or, with `side`, of noninferiority or nonsuperiority.
        side
            "<" or ">" for one-sided tests and intervals.

        Returns
        -------
        A DataFrame that prints as in R.

        Examples
        --------
        >>> from rlike import data, emmeans, lm
        >>> emmeans(lm("weight ~ group", data("PlantGrowth")), "group").summary().emmean.round(3).tolist()
        [5.032, 4.661, 5.526]
        """
        return summary_table(self._grid.set("summary", split_settings(locals())[0]))

    @public
    def confint(self, parm: None = None, level: float | None = None, **options: Any) -> MeansTable:
        """The estimates with their confidence intervals.

        Parameters
        ----------
        parm
            Not used: it is there for the generic `confint`.
        level, options
            As in `summary`.

        Returns
        -------
        A DataFrame that prints as in R.
        """
        if parm is not None:
            raise InputError("Marginal means have no 'parm'. Give the confidence level by name: level=0.9.")
        return summary_table(self._grid.set("confint", {"infer": (True, False), "level": level} | options))

    @public
    def test(self, null: ArrayLike | None = None, joint: bool = False, **options: Any) -> MeansTable:
        """Tests of each estimate, or of all together.

        Parameters
        ----------
        null, options
            As in `summary`.
        joint
            Whether to give one F test for each group.

        Returns
        -------
        A DataFrame that prints as in R.
        """
        grid = self._grid.set("test", {"infer": (False, True), "null": null} | options)
        return joint_test(grid) if joint else summary_table(grid)

    @public
    def contrast(
        self,
        method: object = "eff",
        interaction: object = False,
        by: By = ...,
        offset: ArrayLike | None = None,
        scale: ArrayLike | None = None,
        name: str = "contrast",
        *,
        simple: str | Sequence[str] | None = None,
        ratios: bool = True,
        **options: Any,
    ) -> Any:
        """Contrasts among the estimates of each group.

        Parameters
        ----------
        method, interaction, by, offset, scale, name, simple, ratios, options
            As in the function `contrast`.

        Returns
        -------
        Another grid, or a list of them for `simple="each"`.
        """
        grid = self._grid.set("contrast", {"by": by})
        if isinstance(simple, str) and simple == "each":
            arguments = method, interaction, ..., offset, scale, name
            return EmmList(
                {
                    f"simple contrasts for {one}": self.contrast(
                        *arguments, simple=one, ratios=ratios, **options
                    )
                    for one in grid.primary
                    if grid.cells.size(one) > 1
                }
            )
        if simple is not None:
            check_names(names := as_names(simple, "simple"), grid.cells.names, "simple")
            grid = grid.set("contrast", {"by": [one for one in grid.cells.names if one not in names]})
        settings, options = split_settings(options)
        methods = [method if isinstance(interaction, bool) else interaction]
        methods = list(interaction) if isinstance(interaction, list | tuple) else methods
        check_family_options("contrast", methods, options)
        found = contrasted(grid, method, options, name, ratios) if interaction is False else None
        result = found.grid if found else interaction_contrasts(grid, methods, options, ratios)
        if offset is not None or scale is not None:
            plain = result.functions.plain()
            shifts, factors = (
                _recycled(offset, "offset", 0, len(plain)),
                _recycled(scale, "scale", 1, len(plain)),
            )
            moved = replace(
                plain, rows=plain.rows * factors[:, None], constants=plain.constants * factors + shifts
            )
            result, found = replace(result, functions=moved), found if scale is None else None
        return EmmGrid(result.set("contrast", settings), found)

    @public
    def pairs(self, reverse: bool = False, **options: Any) -> Any:
        """All the pairwise differences within each group, with Tukey's adjustment.

        Parameters
        ----------
        reverse
            Whether to take each earlier level from the later one.
        options
            As in `contrast`.

        Returns
        -------
        Another grid.
        """
        return self.contrast("revpairwise" if reverse else "pairwise", **options)

    @public
    def cld(
        self,
        *,
        sort: bool = True,
        alpha: float = 0.05,
        Letters: Sequence[str] = SYMBOLS,
        reversed: bool = False,
        decreasing: bool = False,
        adjust: str | None = None,
        **options: Any,
    ) -> MeansTable:
        """The means, with a symbol that two of them share unless they differ significantly.

        Parameters
        ----------
        sort
            Whether to put the means of each group in order.
        alpha
            The significance level.
        Letters
            The symbols, as a list or as one string.
        reversed, decreasing
            Either puts the largest mean first, with the first symbol.
        adjust
            For the differences and the intervals. By default the differences get Tukey's.
        options
            As in `summary`.

        Returns
        -------
        A DataFrame with the column ".group".
        """
        grid, symbols = self._grid.set("cld", options), list(map(str, Letters))
        return lettered_table(
            grid, adjust, confidence_level(alpha, "alpha"), symbols, sort, reversed or decreasing
        )

    @public
    def regrid(self, transform: str = "response") -> "EmmGrid":
        """Moves the grid to the scale of the response, so that averages and contrasts are taken there.

        Parameters
        ----------
        transform
            "response", or "none" to change nothing.

        Returns
        -------
        Another grid.
        """
        is_moved = match_option(transform, "transform", ("response", "none")) == "response"
        return EmmGrid(self._grid.on_response_scale()) if is_moved else self

    @public
    def update(self, formula_: None = None, **options: Any) -> "EmmGrid":
        """The same estimates with other defaults for `summary`.

        Parameters
        ----------
        formula_
            Not used: it is there for the generic `update`.
        options
            As in `summary`.

        Returns
        -------
        Another grid.
        """
        if formula_ is not None:
            raise InputError("Marginal means have no formula to update. Update the fit.")
        return replace(self, _grid=self._grid.set("update", options))

    @public
    def predict(self, type: str | None = None) -> Floats:
        """The estimates alone.

        Parameters
        ----------
        type
            As in `summary`.

        Returns
        -------
        An array, with NaN for what cannot be estimated.
        """
        return shown_estimates(self._grid.set("predict", {"type": type}))[1].copy()

    def coef(self) -> pd.DataFrame:
        """For contrasts, the levels that they compare, and a column of coefficients for each."""
        if self._contrasted is None:
            raise InputError("Only the result of contrast() or pairs() has coefficients. See 'linfct'.")
        weights, levels = self._contrasted.coefficients(), EmmGrid(self._contrasted.source).grid
        return levels.join(table(weights, levels.index, [f"c.{at + 1}" for at in range(weights.shape[1])]))

    def vcov(self) -> pd.DataFrame:
        """The covariance of the estimates, on the model's scale."""
        functions = self._grid.functions
        is_known = functions.is_estimable()
        covariance = np.where(np.outer(is_known, is_known), functions.covariance(), np.nan)
        return table(covariance, self._labels(), self._labels())

    @public
    def tidy(self, conf_int: bool = False, conf_level: float | None = None, **options: Any) -> pd.DataFrame:
        """The estimates and their tests, under broom's names.

        Parameters
        ----------
        conf_int, conf_level
            Whether to add intervals, and their level.
        options
            As in `summary`.

        Returns
        -------
        A plain DataFrame.
        """
        changes = {"infer": (conf_int, True), "level": conf_level} | options
        return summary_table(self._grid.set("tidy", changes)).tidy()

    @public
    def plot(
        self,
        *,
        CIs: bool = True,
        comparisons: bool = False,
        alpha: float = 0.05,
        horizontal: bool = True,
        main: str | None = None,
        xlab: str | None = None,
        ylab: str | None = None,
        ax: Target = None,
        **options: Any,
    ) -> "Figure":
        """Draws each estimate with its interval, in a panel for each group.

        Parameters
        ----------
        CIs
            Whether to draw the intervals.
        comparisons, alpha
            Whether to add arrows, which overlap unless two means differ at the significance level `alpha`.
        horizontal
            Whether the intervals lie along the x axis.
        main, xlab, ylab, ax
            As in `plot`.
        options
            As in `summary`.

        Returns
        -------
        The Figure.
        """
        grid = self._grid.set("plot", options).labelled_as_shown()
        null = None if grid.compared is None else 1.0 if grid.shown_scale else 0.0
        chart = replace(chart_of(grid, grid.primary, CIs), facets=grid.settings.by)
        if comparisons:
            arrows = Band("", *comparison_arrows(grid, confidence_level(alpha, "alpha")))
            note = f"Means whose arrows do not overlap differ at the {alpha:g} level."
            chart = replace(chart, arrows=arrows, caption=[*chart.caption, note])
        return draw_bars(chart, null, horizontal, (main, xlab, ylab), ax)


def _recycled(given: object, argument: str, default: float, count: int) -> Floats:
    numbers = numbers_in(default if given is None else given, argument)
    if count % len(numbers):
        raise InputError(f"'{argument}' has {len(numbers)} values, for {count} contrasts.")
    return np.resize(numbers, count)


@dataclass(frozen=True, eq=False)
class EmmList(Report):
    """Several results by name, as `result.emmeans` or `result["contrasts"]`.

    `summary`, `confint` and `test` apply to each. The other verbs apply to the first.
    """

    _parts: Mapping[str, Any]

    @property
    def _added_parts(self) -> Mapping[str, object]:
        return self._parts

    def __getitem__(self, name: str) -> Any:
        if name not in self._parts:
            raise InputError(f"There is no part {name!r}. The parts are {listing(list(self._parts))}.")
        return self._parts[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._parts.values())

    def __len__(self) -> int:
        return len(self._parts)

    def keys(self) -> list[str]:
        """The names of the parts."""
        return list(self._parts)

    def _digits(self) -> int:
        return MeansTable._default_digits

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        for name, part in self._parts.items():
            yield part_heading(name)
            yield from (*part._sections(digits, signif_stars), "")

    def _first(self, verb: str = "grid") -> EmmGrid:
        first = next(iter(self))
        return first if isinstance(first, EmmGrid) else no_such_part(self, verb)

    def _each(self, verb: str, *args: Any, **options: Any) -> "EmmList":
        self._first(verb)
        return EmmList({name: getattr(part, verb)(*args, **options) for name, part in self._parts.items()})

    def summary(self, *args: Any, **options: Any) -> "EmmList":
        """The `summary` of each part."""
        return self._each("summary", *args, **options)

    def confint(self, *args: Any, **options: Any) -> "EmmList":
        """The `confint` of each part."""
        return self._each("confint", *args, **options)

    def test(self, *args: Any, **options: Any) -> "EmmList":
        """The `test` of each part."""
        return self._each("test", *args, **options)

    def contrast(self, *args: Any, **options: Any) -> Any:
        """The `contrast` of the first part."""
        return self._first("contrast").contrast(*args, **options)

    def pairs(self, *args: Any, **options: Any) -> Any:
        """The `pairs` of the first part."""
        return self._first("pairs").pairs(*args, **options)

    def cld(self, **options: Any) -> MeansTable:
        """The `cld` of the first part."""
        return self._first("cld").cld(**options)

    def plot(self, **options: Any) -> "Figure":
        """The `plot` of the first part."""
        return self._first("plot").plot(**options)

    def tidy(self, *args: Any, **options: Any) -> pd.DataFrame:
        """The `tidy` table of the first part."""
        frame: pd.DataFrame = next(iter(self)).tidy(*args, **options)
        return frame
