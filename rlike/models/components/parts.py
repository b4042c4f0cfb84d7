"""The parts of a pcr or plsr fit under R's names, labelled on access."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rlike.arguments import no_such_part
from rlike.arrays import Floats, Ints, Labelled, as_index, series, table
from rlike.design.sources import Index, needs_all_rows
from rlike.fits.formula_model import FormulaModel
from rlike.fits.row_wise import row_wise
from rlike.models.components.columns import component_names, model_names
from rlike.models.components.recipe import Recipe, Solution
from rlike.models.components.reports import Loadings, by_response_and_model
from rlike.models.components.solver import Cloud
from rlike.models.components.validation import HeldOut, Splitter
from rlike.row_results import as_rows


@dataclass(frozen=True, eq=False)
class ComponentsParts(FormulaModel):
    """With `scale`, the coefficients, loadings and `Xmeans` are those of the scaled predictors, as in R."""

    recipe: Recipe
    cloud: Cloud
    solution: Solution
    held_out: HeldOut | None

    @property
    def ncomp(self) -> int:
        return self.solution.ncomp

    @property
    def method(self) -> str:
        return self.recipe.method

    @property
    def center(self) -> bool:
        return self.recipe.center

    @property
    def scale(self) -> "pd.Series[float] | None":
        return None if self.recipe.scale is False else series(self.solution.scale, self.recipe.names)

    @property
    def Xmeans(self) -> "pd.Series[float]":
        return series(self.solution.x_centre, self.recipe.names)

    @property
    def Ymeans(self) -> "pd.Series[float]":
        return series(self.solution.y_centre, self.model_data.response_names)

    @property
    def Xvar(self) -> "pd.Series[float]":
        """The sum of squares of X that each component explains."""
        directions = self.solution.directions
        return series(((directions.loadings * directions.lengths) ** 2).sum(axis=0), self._component_names)

    @property
    def Xtotvar(self) -> float:
        return self.solution.x_squares

    @property
    def coefficients(self) -> Labelled:
        """The slopes for every number of components."""
        return self._by_model(self.solution.scaled_coefficients(self._sizes)[1:], self.recipe.names)

    @property
    def loadings(self) -> Loadings:
        return self._loadings(self.solution.directions.loadings, self.recipe.names)

    @property
    def Yloadings(self) -> Loadings:
        return self._loadings(self.solution.directions.y_loadings, self.model_data.response_names)

    @property
    def loading_weights(self) -> Loadings | None:
        """None for pcr and for SIMPLS, which have none."""
        weights = self.solution.directions.weights
        return None if weights is None else self._loadings(weights, self.recipe.names)

    @property
    def projection(self) -> pd.DataFrame:
        """What turns the centred and scaled predictors into scores."""
        return table(self.solution.directions.projection, self.recipe.names, self._component_names)

    @property
    @row_wise
    def scores(self) -> pd.DataFrame:
        values = self.model_data.predictors.map(self.solution.scores, self.ncomp)
        return self.per_row_table(values, self._component_names)

    @property
    @row_wise
    def Yscores(self) -> pd.DataFrame | None:
        """The responses along each of `Yloadings`, less what the earlier scores explain. None for pcr."""
        if self.method == "svdpc":
            return None
        directions, data = self.solution.directions, self.model_data
        loadings, scores = directions.y_loadings, data.predictors.map(self.solution.scores, self.ncomp)
        values = (data.responses - self.solution.y_centre) @ loadings
        values -= scores @ np.triu(loadings.T @ loadings, 1)
        if self.method != "simpls":
            # With one response, the orthogonal scores algorithm leaves them in the response's units.
            in_units = self.method == "oscorespls" and len(loadings) == 1
            squares = loadings[0] if in_units else (loadings**2).sum(axis=0)
            values /= np.where(squares > 0, squares, 1.0)
        return self.per_row_table(values, self._component_names)

    @property
    def validation(self) -> "Validation | None":
        return Validation(self, self.held_out) if self.held_out else None

    @cached_property
    def held_out_predictions(self) -> Floats:
        """Rows by responses by models. Only their sums are kept, so this fits the segments again."""
        assert self.held_out
        if self.model_data.is_partitioned:
            needs_all_rows("Each row's cross-validated prediction")
        return Splitter(self.model_data, self.held_out.segments).predictions(self.recipe, self.ncomp)

    @property
    def _sizes(self) -> Ints:
        return np.arange(1, self.ncomp + 1)

    @property
    def _component_names(self) -> list[str]:
        return component_names(self._sizes)

    def _by_model(self, values: Floats, rows: object, sizes: Ints | None = None) -> Labelled:
        models = model_names(self._sizes if sizes is None else sizes)
        return by_response_and_model(values, rows, self.model_data.response_names, models)

    def _by_row(self, values: Floats, rows: Index, sizes: Ints | None = None) -> Labelled:
        return as_rows(self._by_model(values, rows, sizes), rows)

    def _loadings(self, values: Floats, rows: tuple[str, ...]) -> Loadings:
        return Loadings(values.copy(), index=as_index(rows), columns=as_index(self._component_names))


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """The results of a fit's cross-validation, under R's names."""

    _fit: ComponentsParts
    _held_out: HeldOut

    @property
    def method(self) -> str:
        return "CV"

    @property
    def ncomp(self) -> int:
        return self._fit.ncomp

    @property
    def pred(self) -> Labelled:
        """Each row's prediction by the fit that left out its segment."""
        return self._fit._by_row(self._fit.held_out_predictions, self._fit.model_data.index)

    @property
    def PRESS(self) -> pd.DataFrame:
        return self._by_response(self._held_out.press)

    @property
    def PRESS0(self) -> "pd.Series[float]":
        """The PRESS of the mean, leaving out one row at a time."""
        cloud, names = self._fit.cloud, self._fit.model_data.response_names
        return series((cloud.norms[-len(names) :] * cloud.count / (cloud.count - 1)) ** 2, names)

    @property
    def adj(self) -> pd.DataFrame:
        return self._by_response(self._held_out.adjustment)

    @property
    def segments(self) -> list[Ints]:
        """The row numbers of each segment, from 1. Pass them as `segments` to another fit."""
        codes = self._held_out.segments.codes
        return np.split(np.argsort(codes, kind="stable") + 1, np.cumsum(np.bincount(codes))[:-1])

    def _by_response(self, values: Floats) -> pd.DataFrame:
        return table(values, self._fit.model_data.response_names, model_names(self._fit._sizes))

    def __getattr__(self, name: str) -> object:
        no_such_part(self, name)

    def __repr__(self) -> str:
        return f"{self._held_out.segments}\nParts: pred, PRESS, PRESS0, adj, segments"
