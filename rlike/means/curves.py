"""Predictions along some variables with the others held fixed, and the data to draw beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rlike.arrays import Floats
from rlike.design.sources import needs_all_rows
from rlike.errors import InputError
from rlike.expressions.coerce import as_floats
from rlike.expressions.values import Factor, Matrix, Value, length
from rlike.fits.forwarding import applies, part_of
from rlike.inference.combinations import Evaluated, interval_ends
from rlike.inference.wald import t_bound
from rlike.means.cells import Cells
from rlike.means.grids import Grid
from rlike.means.reference import Model
from rlike.means.scales import Scale
from rlike.means.variables import codes_among, column_of


def curve_model(model: Model) -> Model:
    """The model as effect plots ask it: for the probabilities of classes, and under its own covariance."""
    wants_classes = "mode" in model.option_names and isinstance(model.data.design.values[0], Factor)
    return replace(model, options={"mode": "prob"} if wants_classes else {})


def curve_grid(
    model: Model, focal: Mapping[str, Value], held: Mapping[str, Value], transformation: Scale | None
) -> Grid:
    """The first of the `focal` variables varies slowest. The others are `held` at one value each."""
    model.check_size(focal, "Ask for fewer values.")
    grid = model.grid(Cells.crossing({**dict(list(focal.items())[::-1]), **held}), transformation)
    own = model.estimates
    if applies(model.fit, "means"):
        # A Cox model has no intercept. As in `predict`, its risks are relative to that at its `means`.
        rows = grid.functions.rows - part_of(model.fit, "means").to_numpy()
        grid = replace(grid, functions=replace(grid.functions, rows=rows))
    if grid.functions.estimates.names == own.names:
        df = own.df
        if callable(df):
            # As in R, a curve has the residual degrees of freedom, and not its own for each point.
            df = part_of(model.fit, "df_residual") if applies(model.fit, "df_residual") else np.inf
        grid = replace(grid, functions=replace(grid.functions, estimates=replace(own, df=df)))
    return grid


def band(model: Model, grid: Grid, level: float, kind: str) -> tuple[Floats, Floats, Floats]:
    """The standard errors of a confidence or a prediction band, and its ends on the response's scale."""
    found = grid.functions.evaluated
    if kind == "prediction":
        variance = model.fit._error_variance()
        if variance is None:
            raise InputError(
                "This fit has no one error variance, as an unweighted lm has, so it has no prediction band."
            )
        found = replace(found, errors=np.sqrt(found.errors**2 + variance))
    bounds = t_bound(1 - level, found.df, 0)
    if grid.heading == "prob" and grid.scale is None:
        return found.errors, *_probability_ends(found, bounds)
    ends = interval_ends(found, bounds, 0)
    return found.errors, *(grid.scale.ends(found.values, *ends) if grid.scale else ends)


def _probability_ends(found: Evaluated, bounds: Floats) -> tuple[Floats, Floats]:
    """Taken on the logit scale, so that they lie between 0 and 1."""
    probabilities = np.clip(found.values, 1e-15, 1 - 1e-15)
    with np.errstate(over="ignore"):
        factors = np.exp(bounds * found.errors / (probabilities * (1 - probabilities)))
    odds_against = (1 - probabilities) / probabilities
    return 1 / (1 + odds_against * factors), 1 / (1 + odds_against / factors)


def observed_responses(model: Model, grid: Grid) -> Floats | None:
    """The fit's responses as numbers, if they are on the scale of its means."""
    if model.data.is_partitioned:
        needs_all_rows("A plot of the data")
    response, is_probability = model.data.response, grid.scale is not None and grid.scale.heading == "prob"
    if response is None or grid.cells.names[-1] not in model.data.design.inputs or grid.heading == "prob":
        return None
    if isinstance(response, Factor):
        return (response.codes > 0).astype(float) if is_probability else None
    numbers = as_floats(response)
    if isinstance(response, Matrix) and numbers.shape[1] > 1:
        with np.errstate(invalid="ignore"):
            return numbers[:, 0] / numbers.sum(axis=1) if is_probability else None
    return numbers.ravel()


def observed_cells(model: Model, cells: Cells, coded: Sequence[str], along: str | None) -> Cells:
    """The fit's rows: with codes among the levels of `cells` for `coded`, and their own numbers `along`."""
    levels = {name: cells.levels[name] for name in coded}
    codes = {name: codes_among(column_of(name, model.data), levels[name]) for name in coded}
    if along is not None:
        levels[along] = column_of(along, model.data)
        codes[along] = np.arange(length(levels[along]))
    return Cells(levels, codes, model.data.n)
