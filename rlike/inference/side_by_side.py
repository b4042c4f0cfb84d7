"""The table that sets models side by side."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rlike.reports.base import Report, Section
from rlike.rtext import Table, as_nan, format_c

# A dot, R's usual code for 0.1, would read as part of the number before it.
_STARS = (("***", 0.001), ("**", 0.01), ("*", 0.05), ("+", 0.1))
_LEGEND = ", ".join(f"{code} p < {limit}" for code, limit in reversed(_STARS))
_STAR_ROOM = 3
_PLACES = {"Num.Obs.": 0, "AIC": 1, "BIC": 1, "RMSE": 2}


class Term(NamedTuple):
    """A row's label. `repeat` tells apart the coefficients of one model that share a label."""

    label: str
    repeat: int = 0


class Estimate(NamedTuple):
    """A coefficient, and what stands under it: one number, an interval or nothing."""

    value: float
    p_value: float
    beneath: tuple[float, ...]


@dataclass(frozen=True)
class ModelColumn:
    name: str
    estimates: Mapping[Term, Estimate]
    statistics: Mapping[str, float]


def _decimal(x: float, places: int) -> str:
    """So many decimals, unless they would hide the number or go on past a double's precision."""
    if 0 < abs(x) < 10.0**-places or abs(x) >= 1e15:
        return format_c(x, max(places - 1, 1), 0, "e")
    return format_c(x, places, 0, "f")


def _estimate_cells(estimate: Estimate | None, places: int, starred: bool) -> tuple[str, str]:
    """Both end in the room for stars, so that decimal points line up."""
    if estimate is None:
        return "", ""
    room = _STAR_ROOM if starred else 1
    code = next((code for code, limit in _STARS if starred and estimate.p_value < limit), "")
    beneath = ", ".join(_decimal(x, places) for x in as_nan(estimate.beneath))
    brackets = "[{}]" if len(estimate.beneath) == 2 else "({})"
    return _decimal(estimate.value, places) + code.ljust(room), brackets.format(beneath) + " " * (room - 1)


@dataclass(frozen=True, eq=False)
class ModelSummary(Report):
    """Models side by side. In `format` and the exports, `digits` counts decimals."""

    models: Sequence[ModelColumn]
    terms: Sequence[Term]
    statistics: Sequence[str]
    digits: int
    stars: bool
    title: str | None
    notes: Sequence[str]

    def _digits(self) -> int:
        return self.digits

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        starred = self.stars and signif_stars
        height = 1 + any(estimate.beneath for model in self.models for estimate in model.estimates.values())
        margin = " " * (_STAR_ROOM if starred else 1)
        labels = [label for term in self.terms for label in (term.label, "")[:height]]
        columns = []
        for model in self.models:
            pairs = (_estimate_cells(model.estimates.get(term), digits, starred) for term in self.terms)
            cells = [cell for pair in pairs for cell in pair[:height]]
            for name in self.statistics:
                value = model.statistics.get(name, np.nan)
                cells.append("" if np.isnan(value) else _decimal(value, _PLACES.get(name, 3)) + margin)
            columns.append(cells)
        if self.title:
            yield from (self.title, "")
        names = [model.name + margin for model in self.models]
        yield Table(columns, [*labels, *self.statistics], names, gap=2)
        if starred:
            yield _LEGEND
        yield from self.notes
