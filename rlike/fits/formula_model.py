"""What every fit of a formula has, whatever its method: terms, rows, and update."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rlike.arguments import public
from rlike.arrays import Floats, Labels
from rlike.calls.recording import Call, record_call
from rlike.design.frame import FormulaData
from rlike.design.sources import Index
from rlike.design.specification import FormulaLike, Specification
from rlike.design.tables import frame_table_of, matrix_table_of
from rlike.errors import ArgumentError, suggestion
from rlike.fits.updating import ARGUMENTS, updated
from rlike.formulas.terms import Formula, Terms
from rlike.reports.base import Report
from rlike.row_results import row_table, row_vector


@dataclass(frozen=True, eq=False)
class FormulaModel(Report):
    call: Call
    model_data: FormulaData

    @property
    def coefficient_names(self) -> tuple[str, ...]:
        return self.model_data.predictors.layout.coefficient_names

    @property
    def terms(self) -> Terms:
        return self.model_data.design.terms.of_fit(self.model_data)

    @property
    def assign(self) -> NDArray[np.intp]:
        """The term of each coefficient, from 1; the intercept's is 0."""
        layout = self.model_data.predictors.layout
        return np.concatenate([np.zeros(int(layout.intercept), dtype=np.intp), layout.term_of + 1])

    @property
    def xlevels(self) -> dict[str, tuple[str, ...]]:
        return self.model_data.design.levels

    @property
    def contrasts(self) -> dict[str, object]:
        labels = self.terms.variable_labels
        return {labels[at]: spec for at, spec in self.model_data.predictors.layout.contrasts.items()}

    @property
    def na_action(self) -> Index:
        """The labels of the rows dropped for missing values."""
        return self.model_data.predictors.labels[self.model_data.design.omitted]

    @property
    def is_weighted(self) -> bool:
        return self.model_data.design.specification.weights is not None

    @property
    def has_unequal_weights(self) -> bool:
        return self.is_weighted and len(self.model_data.reduce(_extreme_weights, operator.or_)) > 1

    @property
    def offset(self) -> "pd.Series[float] | None":
        offset = self.model_data.offset
        return None if offset is None else row_vector(offset, self.model_data.index)

    @property
    def model(self) -> pd.DataFrame:
        """The model frame: the evaluated variables in the rows used."""
        return frame_table_of(self.model_data)

    def model_frame(self) -> pd.DataFrame:
        """The evaluated variables in the rows used."""
        return self.model

    def model_matrix(self) -> pd.DataFrame:
        """The design matrix of the rows used."""
        return matrix_table_of(self.model_data.predictors)

    def formula(self) -> Formula:
        """The formula, with its dot expanded."""
        return self.terms.formula

    def refit(self, call: Call, specification: Specification, options: Mapping[str, Any]) -> "FormulaModel":
        """The same kind of model on another specification, with these of its own arguments changed."""
        raise NotImplementedError

    @public
    def update(self, formula_: "FormulaLike | None" = None, **changes: Any) -> Self:
        """Fits again with a changed formula, in which a dot is the old side, or other arguments.

        Any argument of the fitter can be changed, and None takes one away.
        """
        given = record_call(FormulaModel.update, locals(), code=("subset", "weights", "offset"))
        for name in changes:
            if name not in self.call.parameters:
                hint = suggestion(name, self.call.parameters)
                raise ArgumentError(f"{self.call.function}() has no argument '{name}' to update.{hint}")
        changes["formula"] = changes.get("formula", formula_)
        specification = updated(self.model_data.design.specification, changes, self.call.text("data"))
        call = self.call.changed(given)
        if changes["formula"] is not None:
            call = call.changed(formula=specification.formula.node())
        options = {name: value for name, value in changes.items() if name not in ARGUMENTS}
        return cast(Self, self.refit(call, specification, options))

    def per_row(self, values: Floats) -> "pd.Series[float]":
        """Labels a value for each row used. Under na.exclude the dropped rows come back as NaN."""
        return row_vector(*self.model_data.design.padded(values, self.model_data.predictors))

    def per_row_table(self, values: Floats, columns: Labels) -> pd.DataFrame:
        return row_table(*self.model_data.design.padded(values, self.model_data.predictors), columns)


def _extreme_weights(rows: FormulaData) -> set[float]:
    assert rows.weights is not None
    return {float(rows.weights.min()), float(rows.weights.max())}
