"""modelsummary's layout of the regression table."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral

from rlike.inference.regression_table import (
    PARAMETER,
    Estimate,
    ModelColumn,
    Stars,
    TermRow,
    headed,
    stars_for,
    with_legend,
)
from rlike.reports.base import Section
from rlike.reports.grid import Cell, Grid, Row
from rlike.reports.typeset import Typeset
from rlike.rtext import Table, as_nan
from rlike.rtext.decimals import decimal_text

BENEATH = {
    "std.error": ("error",),
    "statistic": ("statistic",),
    "p.value": ("p_value",),
    "conf.int": ("low", "high"),
}
_PLACES = {"Num.Obs.": 0, "AIC": 1, "BIC": 1, "ICC": 1, "RMSE": 2}


@dataclass(frozen=True, eq=False)
class ModelSummary(Typeset):
    """Models side by side. In `format` and the exports, `digits` counts decimals.

    Its parts are the `models`, the rows of `terms`, the labels of the fit `statistics`, the `added` rows,
    what stands `beneath` an estimate, and the options `digits`, `stars`, `title`, `label` and `notes`.
    """

    models: Sequence[ModelColumn]
    terms: Sequence[TermRow]
    statistics: Mapping[str, str]
    added: Sequence[Sequence[object]]
    beneath: Sequence[str]
    digits: int
    stars: Stars
    title: str | None
    label: str | None
    notes: Sequence[str]

    def _digits(self) -> int:
        return self.digits

    def _grid(self, digits: int, signif_stars: bool, as_text: bool = False) -> Grid:
        stars = self.stars if signif_stars else ()
        foot = [
            [Cell(label), *(_statistic(name, model.statistics.get(name)) for model in self.models)]
            for name, label in self.statistics.items()
        ]
        foot += [[Cell(_added(value, digits)) for value in row] for row in self.added]
        return Grid(
            ["left", *["decimal"] * len(self.models)],  # type: ignore[list-item]
            [Row([Cell(), *(Cell(model.name) for model in self.models)])],
            [list(map(Row, self._body(digits, stars, as_text))), list(map(Row, foot))],
            self.title,
            self.label,
            with_legend(stars, self.notes),
            floating=bool(self.title or self.label),
        )

    def _body(self, digits: int, stars: Stars, as_text: bool) -> Iterator[list[Cell]]:
        for heading, row in headed(self.terms):
            if heading is not None:
                yield [Cell(heading, italic=True), *[Cell()] * len(self.models)]
            yield [
                Cell(row.label if as_text else row.plain_label),
                *(
                    Cell(decimal_text(found.value, digits), stars_for(found.p_value, stars))
                    if found
                    else Cell()
                    for found in row.estimates
                ),
            ]
            for statistic in self.beneath if row.first.kind != PARAMETER else ():
                yield [Cell(), *(_beneath(found, statistic, digits) for found in row.estimates)]

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        grid = self._grid(digits, signif_stars, as_text=True)
        room = max([1, *(len(mark) for mark, _ in self.stars if signif_stars)])
        header, *rows = (row.cells for row in grid.rows())
        if self.title:
            yield from (self.title, "")
        yield Table(
            [[_padded(row[at], room) for row in rows] for at in range(1, len(header))],
            [row[0].text for row in rows],
            [cell.text + " " * room for cell in header[1:]],
            gap=2,
        )
        yield from grid.notes


def _padded(cell: Cell, room: int) -> str:
    """Stars and closing brackets hang in `room`, so that the last digits line up."""
    return cell.text and cell.text + cell.stars.ljust(room - cell.text.endswith((")", "]")))


def _beneath(found: Estimate | None, statistic: str, digits: int) -> Cell:
    if found is None:
        return Cell()
    text = ", ".join(
        decimal_text(x, digits) for x in as_nan([getattr(found, part) for part in BENEATH[statistic]])
    )
    return Cell(f"[{text}]" if statistic == "conf.int" else f"({text})")


def _statistic(name: str, value: float | None) -> Cell:
    if value is None:
        return Cell()
    return Cell(decimal_text(value, 0 if isinstance(value, Integral) else _PLACES.get(name, 3)))


def _added(value: object, digits: int) -> str:
    if isinstance(value, float) and math.isfinite(value):
        return decimal_text(value, 0 if value.is_integer() else digits)
    return str(value)
