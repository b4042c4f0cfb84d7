"""From a grid to its table of estimates, intervals and tests, with the notes that say how to read it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rlike.arrays import Floats
from rlike.errors import InputError, warn
from rlike.inference.combinations import interval_ends
from rlike.means.adjustments import Adjustment
from rlike.means.cells import Cells
from rlike.means.grids import Grid
from rlike.means.tables import MeansTable
from rlike.rtext import format_number

_ONE_SIDED_TESTS = {-1: "nonsuperiority", 0: "equivalence", 1: "noninferiority"}


def adjustment_of(grid: Grid, side: int) -> Adjustment:
    """Tukey's method gives way to Šidák's where it does not apply, as in R."""
    method, by = grid.settings.adjust, grid.settings.by
    adjustment = Adjustment(method, side, grid.functions, grid.cells.families(by)[0])
    if method == "tukey" and grid.pairs_within != frozenset(by):
        reason = "is only for one set of pairwise comparisons"
    elif method in ("tukey", "scheffe") and side:
        reason = "is not for one-sided inference"
    else:
        return adjustment
    if adjustment.is_needed:
        warn(f'adjust="{method}" was changed to "sidak", because "{method}" {reason}.')
    return replace(adjustment, method="sidak")


def label_columns(cells: Cells) -> list[tuple[str, Any]]:
    return [(name, cells.column(name)) for name in cells.names]


def intervals(grid: Grid, adjustment: Adjustment) -> tuple[Floats, Floats]:
    """On the scale that is shown."""
    found, scale = grid.functions.evaluated, grid.shown_scale
    ends = interval_ends(found, adjustment.bounds(grid.settings.level), adjustment.side)
    return scale.ends(found.values, *ends) if scale else ends


def shown_estimates(grid: Grid) -> tuple[str, Floats, Floats]:
    """The heading, the estimates and their standard errors, on the scale that is shown."""
    found, scale = grid.functions.evaluated, grid.shown_scale
    if scale is None:
        return grid.heading, found.values, found.errors
    values, slopes = scale(found.values)
    return scale.heading, values, np.abs(slopes) * found.errors


def null_values(grid: Grid) -> Floats:
    null, count = grid.settings.null, grid.cells.count
    if count % len(null):
        raise InputError(f"'null' has {len(null)} values, for {count} estimates.")
    return np.resize(null, count)


def tests(grid: Grid) -> tuple[Floats, Floats, Adjustment]:
    """The statistics, their p-values and how those were adjusted."""
    settings, found = grid.settings, grid.functions.evaluated
    gaps, side = found.values - null_values(grid), settings.side
    if settings.delta:
        gaps, side = (gaps + side * settings.delta, side) if side else (np.abs(gaps) - settings.delta, -1)
    with np.errstate(divide="ignore", invalid="ignore"):
        statistics = gaps / found.errors
    adjustment = adjustment_of(grid, side)
    return statistics, adjustment.p_values(statistics), adjustment


def summary_table(grid: Grid) -> MeansTable:
    settings, scale, df = grid.settings, grid.shown_scale, grid.functions.evaluated.df
    heading, values, errors = shown_estimates(grid)
    columns = label_columns(grid.labelled_as_shown().cells)
    estimate, notes = len(columns), list(_opening_notes(grid))
    columns += [(heading, values.copy()), ("SE", errors.copy()), ("df", df.copy())]
    is_large = bool(np.isinf(df).any() and not np.isfinite(df).any())
    if settings.infer[0]:
        adjustment = adjustment_of(grid, settings.side)
        names = ("asymp.LCL", "asymp.UCL") if is_large else ("lower.CL", "upper.CL")
        columns += zip(names, intervals(grid, adjustment), strict=True)
        notes.append(f"Confidence level used: {format_number(settings.level)}")
        notes += (
            [f"Conf-level adjustment: {adjustment.description('estimates')}"] if adjustment.is_needed else []
        )
        notes += [f"Intervals are back-transformed from the {scale.name} scale"] if scale else []
    if settings.infer[1]:
        statistics, p_values, adjustment = tests(grid)
        null = scale(null_values(grid))[0] if scale else null_values(grid)
        columns += [("null", null)] if null.any() else []
        columns += [("z.ratio" if is_large else "t.ratio", statistics), ("p.value", p_values)]
        notes += test_notes(grid, adjustment)
    return MeansTable._of(columns, settings.by, notes, estimate, grid.compared)


def test_notes(grid: Grid, adjustment: Adjustment) -> Iterator[str]:
    settings = grid.settings
    if adjustment.is_needed:
        yield f"P value adjustment: {adjustment.description('tests')}"
    if settings.delta:
        kind, threshold = _ONE_SIDED_TESTS[settings.side], format_number(settings.delta, 5)
        yield f"Statistics are tests of {kind} with a threshold of {threshold}"
    if adjustment.side:
        yield f"P values are {'left' if adjustment.side < 0 else 'right'}-tailed"
    if grid.shown_scale:
        yield f"Tests are performed on the {grid.shown_scale.name} scale"


def _opening_notes(grid: Grid) -> Iterator[str]:
    if grid.averaged:
        yield f"Results are averaged over the levels of: {', '.join(grid.averaged)}"
    if grid.sigma:
        yield f"sigma used for effect sizes: {format_number(grid.sigma, 4)}"
    if grid.df_method:
        yield f"Degrees-of-freedom method: {grid.df_method}"
    if grid.scale and not grid.shown_scale:
        yield f"Results are given on the {grid.scale.name} (not the response) scale."
    if grid.contrast_scale:
        yield f"Note: contrasts are still on the {grid.contrast_scale} scale. Consider using"
        yield "      regrid() if you want contrasts of back-transformed estimates."
