"""Marginal means with a compact letter display of their pairwise differences."""

import string
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rlike.errors import InputError, LimitError
from rlike.inference.letters import letter_groups
from rlike.means.contrasts import contrasted
from rlike.means.grids import Grid
from rlike.means.summaries import summary_table, test_notes, tests
from rlike.means.tables import MeansTable
from rlike.rtext import format_number

SYMBOLS = "1234567890" + string.ascii_uppercase + string.ascii_lowercase
MOST_LETTERED = 200
_CAUTION = (
    "NOTE: If two or more means share the same grouping symbol,",
    "      then we cannot show them to be different.",
    "      But we also did not show them to be the same.",
)


def lettered_table(
    grid: Grid, adjust: str | None, alpha: float, symbols: Sequence[str], sort: bool, descending: bool
) -> MeansTable:
    """Estimates that cannot be made come last, and get no letter."""
    values, groups = grid.functions.evaluated.values, grid.cells.grouped(grid.settings.by)[0]
    shown = grid.shown_scale(values)[0] if grid.shown_scale else values
    order = np.lexsort([(-shown if descending else shown) if sort else np.arange(len(shown)), groups])
    grid = replace(grid, cells=grid.cells.take(order), functions=grid.functions.take(order))
    if (largest := np.bincount(groups).max()) > MOST_LETTERED:
        raise LimitError(f"cld() takes at most {MOST_LETTERED} means in a group, not {largest:,}.")
    compared = contrasted(grid, "pairwise", {})
    differences = compared.grid.set("cld", {"adjust": adjust})
    _, p_values, adjustment = tests(differences)
    marks, is_known = np.full(len(order), "", dtype=object), ~np.isnan(values[order])
    for rows, family in compared.parts:
        assert family.pairs is not None
        own, p_values = np.split(p_values, [len(family.names)])
        places = is_known[rows].cumsum() - 1
        first, second = family.pairs
        differs = (own < alpha) & is_known[rows][first] & is_known[rows][second]
        if is_known[rows].any():
            found = letter_groups(
                places[-1] + 1, zip(places[first[differs]], places[second[differs]], strict=True)
            )
            marks[rows[is_known[rows]]] = _spelled(found.tolist(), symbols)
    if adjust is not None:
        # Tukey's method is for the differences, and R gives the means Šidák's intervals.
        grid = grid.set("cld", {"adjust": "sidak" if differences.settings.adjust == "tukey" else adjust})
    table = summary_table(grid)
    notes = [*table.notes, *test_notes(differences, adjustment)]
    if differences.contrast_scale and grid.shown_scale:
        notes.append(f"Tests are performed on the {differences.contrast_scale} scale")
    notes += [f"significance level used: alpha = {format_number(alpha)}", *_CAUTION]
    table[".group"] = marks
    vars(table)["notes"] = tuple(dict.fromkeys(notes))
    return table


def _spelled(groups: list[list[bool]], symbols: Sequence[str]) -> list[str]:
    if len(groups[0]) > len(symbols):
        raise InputError(f"These means need {len(groups[0])} symbols, but 'Letters' has {len(symbols)}.")
    return [
        " " + "".join(symbol if has else " " * len(symbol) for symbol, has in zip(symbols, row, strict=False))
        for row in groups
    ]
