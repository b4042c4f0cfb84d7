"""Marginal means: weighted averages over the cells of a grid."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rlike.arguments import match_option, numbers_in
from rlike.arrays import Floats, Ints
from rlike.errors import InputError, listing, warn
from rlike.inference.combinations import Combinations
from rlike.means.cells import Cells, check_names, held_caption, named_levels
from rlike.means.grids import Grid

WEIGHTS = ("equal", "proportional", "outer", "cells", "flat")


def marginal_means(grid: Grid, names: Sequence[str], by: Sequence[str] = (), weights: object = None) -> Grid:
    """The averages over the other variables, for each combination of `names` within each of `by`."""
    cells = grid.cells
    check_names(names, cells.names, "specs")
    check_names(by, cells.names, "by")
    outer = [parent for name in (*names, *by) for parent in grid.nesting.get(name, ()) if parent not in by]
    kept = tuple(dict.fromkeys((*(name for name in names if name not in by), *outer, *by)))
    averaged = tuple(name for name in cells.names if name not in kept and cells.size(name) > 1)
    groups, found = cells.grouped(kept)
    functions = _averages(grid.functions.plain(), groups, _weights(grid, averaged, weights))
    return replace(
        grid,
        cells=found if kept else Cells.crossing({"1": named_levels(["overall"])}),
        functions=functions,
        heading="emmean" if grid.heading == "prediction" else grid.heading,
        settings=replace(grid.settings, by=tuple(by), infer=(True, False), adjust="none"),
        counts=None if grid.counts is None else np.bincount(groups, grid.counts).astype(float),
        terms=grid.terms and tuple(term.intersection(kept) for term in grid.terms),
        nesting={name: parents for name, parents in grid.nesting.items() if name in kept},
        averaged=(*grid.averaged, *sorted(averaged, key=lambda name: name not in grid.nesting)),
        held=(
            *grid.held,
            *held_caption(cells, [name for name in cells.names if name not in (*kept, *averaged)]),
        ),
        pairs_within=None,
    )


def warn_of_interactions(grid: Grid, kept: Sequence[str]) -> None:
    """R's note, for means that average over a variable with which their own interact."""
    for term in grid.terms or ():
        others = [name for name in grid.cells.names if name in term and name not in kept]
        related = {name for pair in grid.nesting.items() for name in (pair[0], *pair[1])}
        if kept and others and term.issuperset(kept) and not related.issuperset(term):
            warn(
                "Results may be misleading due to involvement in interactions: "
                f"the effect of {listing(kept)} depends on {listing(others)}."
            )
            return


def _weights(grid: Grid, averaged: Sequence[str], weights: object) -> Floats:
    cells = grid.cells
    if weights is not None and not isinstance(weights, str):
        given, (places, found) = numbers_in(weights, "weights"), cells.grouped(averaged)
        if len(given) != found.count or given.min() < 0 or not 0 < given.sum() < np.inf:
            raise InputError(
                f"'weights' must be {found.count} numbers, none negative and not all zero: one for each "
                f"combination of the levels that are averaged over ({listing(averaged) or 'none'})."
            )
        return given[places]
    kind = match_option(weights or "equal", "weights", WEIGHTS)
    if kind == "equal" or not averaged:
        return _equal_weights(grid, averaged)
    counts = grid.counts
    if counts is None:
        raise InputError(f'weights="{kind}" needs the counts of the cells, and contrasts have none.')
    if kind in ("cells", "flat"):
        return counts if kind == "cells" else (counts > 0).astype(float)
    margins = [averaged] if kind == "proportional" else [[name] for name in averaged]
    totals = [np.bincount(groups, counts)[groups] for groups, _ in map(cells.grouped, margins)]
    return np.asarray(np.prod(totals, axis=0), dtype=float)


def _equal_weights(grid: Grid, averaged: Sequence[str]) -> Floats:
    """A level counts the same however many levels are nested in it."""
    cells = grid.cells
    weights = np.ones(cells.count)
    for name in set(averaged) & grid.nesting.keys():
        inner, found = cells.grouped([name, *grid.nesting[name]])
        outer = found.grouped(grid.nesting[name])[0]
        weights /= np.bincount(outer)[outer][inner]
    return weights


def _averages(functions: Combinations, groups: Ints, weights: Floats) -> Combinations:
    """A group without weight has no average."""
    used = np.flatnonzero(weights)
    used = used[np.argsort(groups[used], kind="stable")]
    present, starts = np.unique(groups[used], return_index=True)
    shares = weights[used] / np.bincount(groups, weights)[groups[used]]
    rows = np.full((groups.max() + 1, functions.rows.shape[1]), np.nan)
    constants = np.zeros(len(rows))
    if len(used):
        rows[present] = np.add.reduceat(functions.rows[used] * shares[:, None], starts)
        constants[present] = np.add.reduceat(functions.constants[used] * shares, starts)
    return Combinations(functions.estimates, rows, constants)
