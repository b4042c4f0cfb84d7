"""A fit's results by row: for new rows, or for its own, where na.exclude brings the dropped ones back."""

from rlike.arrays import Floats, Labelled
from rlike.design.formula_design import FormulaDesign
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.design.sources import Index
from rlike.row_results import RowVector, row_vector


class RowParts:
    """R's parts `fitted.values` and `residuals`, for a fit whose methods need no arguments."""

    def fitted(self) -> Labelled:
        raise NotImplementedError

    def resid(self) -> Labelled:
        raise NotImplementedError

    @property
    def fitted_values(self) -> Labelled:
        return self.fitted()

    @property
    def residuals(self) -> Labelled:
        return self.resid()


def predictors_of(rows: AnyData, newdata: object) -> Predictors:
    return rows.predictors if newdata is None else rows.design.read(newdata, "newdata")


def labelled(rows: AnyData, predictors: Predictors, values: Floats) -> tuple[Floats, Index]:
    """The values of these predictors' rows, and their labels."""
    if predictors is rows.predictors and isinstance(rows.design, FormulaDesign):
        return rows.design.padded(values, predictors)
    return values, predictors.index


def residuals_of(rows: AnyData, fitted: Floats) -> RowVector:
    return row_vector(*labelled(rows, rows.predictors, rows.y - fitted))
