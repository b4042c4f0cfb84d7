"""The results of the cross-validation of a pcr or plsr fit, under R's names."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rlike.arguments import no_such_part
from rlike.arrays import Floats, Ints, Labelled, series, table
from rlike.models.components.columns import model_names
from rlike.models.components.validation import HeldOut

if TYPE_CHECKING:
    from rlike.models.components.fit import ComponentsFit


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """The results of a fit's cross-validation, under R's names."""

    _fit: "ComponentsFit"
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
        crossprod, names = self._fit.crossprod, self._fit.model_data.response_names
        return series((crossprod.norms[-len(names) :] * crossprod.count / (crossprod.count - 1)) ** 2, names)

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
