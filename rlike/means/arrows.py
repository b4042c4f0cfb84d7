"""Comparison arrows: two means differ significantly if their arrows do not overlap."""

import numpy as np

from rlike.arrays import Floats
from rlike.errors import InputError, LimitError
from rlike.means.contrasts import contrasted
from rlike.means.grids import Grid
from rlike.means.summaries import adjustment_of

MOST_ARROWS = 50


def comparison_arrows(grid: Grid, alpha: float) -> tuple[Floats, Floats]:
    """Their lower and upper ends on the scale that is shown, under Tukey's method or the grid's own."""
    if (largest := np.bincount(grid.cells.grouped(grid.settings.by)[0]).max()) > MOST_ARROWS:
        raise LimitError(
            f"Comparison arrows are for at most {MOST_ARROWS} means in a group, not {largest:,}."
        )
    compared, values = contrasted(grid, "pairwise", {}), grid.functions.evaluated.values
    differences = compared.grid.set(
        "plot", {} if grid.settings.adjust == "none" else {"adjust": grid.settings.adjust}
    )
    margins = adjustment_of(differences, 0).bounds(1 - alpha) * differences.functions.evaluated.errors
    lengths, is_faithful = np.zeros((2, len(values))), True
    for rows, family in compared.parts:
        assert family.pairs is not None
        own, margins = np.split(margins, [len(family.names)])
        gaps = values[rows][family.pairs[0]] - values[rows][family.pairs[1]]
        low, high = np.where(gaps < 0, family.pairs, family.pairs[::-1])
        known = np.flatnonzero((own > 0) & np.isfinite(gaps))
        own, gaps = own[known], np.abs(gaps[known])
        # The two arrows that face each other should span the margin. It matters most where a test is close.
        spans = np.hstack([np.eye(len(rows))[high[known]], np.eye(len(rows))[low[known]]])
        weights = 1 / (0.01 + np.abs(gaps / own - 1))
        found = (
            np.maximum(np.linalg.lstsq(spans * weights[:, None], own * weights)[0], 0) if len(known) else 0
        )
        lengths[:, rows] = np.broadcast_to(found, 2 * len(rows)).reshape(2, -1)
        is_faithful &= np.array_equal(spans @ lengths[:, rows].ravel() < gaps, own < gaps)
    if not is_faithful:
        raise InputError(
            "No arrows were found whose overlaps agree with all the tests. Draw plot(pairs(means)) instead."
        )
    lower, upper = values - lengths[0], values + lengths[1]
    return grid.shown_scale.ends(values, lower, upper) if grid.shown_scale else (lower, upper)
