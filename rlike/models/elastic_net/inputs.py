"""Reads glmnet's rows from a matrix, a sparse matrix or a formula, for a fit, a prediction or a refit."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from rlike.arguments import numbers_in
from rlike.arrays import Floats
from rlike.design.formula_design import FormulaDesign
from rlike.design.frame import formula_data
from rlike.design.matrices import matrix_data
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.design.row_arguments import RowArguments
from rlike.design.sources import Index, needs_all_rows
from rlike.design.sparse import is_sparse, read_any, sparse_data
from rlike.design.specification import Specification
from rlike.errors import ArgumentError, InputError, listing
from rlike.models.elastic_net import options
from rlike.models.elastic_net.estimator import GlmnetEstimator
from rlike.models.elastic_net.families import Family, coded
from rlike.pairing import paired

if TYPE_CHECKING:
    from rlike.design.partitions.data import PartitionedData


def from_matrix(
    family: str, x: object, y: object, weights: object, offset: object, intercept: bool
) -> tuple[Family, AnyData]:
    if x is None or y is None:
        raise ArgumentError("glmnet needs a matrix 'x' and a response 'y', or a formula and its 'data'.")
    vector = None if family == "multinomial" else offset
    if is_sparse(x):
        data = sparse_data(x, y, weights, vector, intercept)
    else:
        data = matrix_data(x, y, weights=weights, offset=vector, intercept=intercept)
    made, rows = coded(family, data)
    if offset is not vector:
        rows = replace(
            rows,
            predictors=replace(rows.predictors, offset=_class_offsets(offset, made, rows.index, "offset")),
        )
    return made, rows


def _class_offsets(offset: object, family: Family, index: Index, argument: str) -> Floats:
    values = numbers_in(offset := paired(offset, index, argument), argument)
    if np.asarray(offset).shape != (len(index), len(family.classes)) or not np.isfinite(values).all():
        raise InputError(f"A multinomial '{argument}' must be a finite matrix with a column for each class.")
    return values.reshape(len(index), -1)


def from_formula(family: str, specification: Specification) -> tuple[Family, AnyData]:
    data = formula_data(specification)
    if not data.names:
        raise InputError("The formula has no predictors, so there is nothing to penalize.")
    if data.is_partitioned:
        if family != "gaussian":
            needs_all_rows(f"glmnet's {family} family")
        # The first rows stand for all in the checks of the response.
        coded(family, cast("PartitionedData", data).example())
        return Family(family), data
    if family == "multinomial" and data.offset is not None:
        raise InputError("A multinomial offset has a column for each class, so give it in a matrix call.")
    return coded(family, data)


def has_offset(data: AnyData) -> bool:
    design = data.design
    if isinstance(design, FormulaDesign):
        return bool(design.terms.offsets) or design.specification.offset is not None
    return data.offset is not None


def read_new_rows(data: AnyData, newx: object, family: Family, newoffset: object) -> Predictors:
    design = data.design
    if (
        isinstance(design, FormulaDesign)
        and newoffset is not None
        and design.specification.offset is not None
    ):
        design = replace(design, specification=replace(design.specification, offset=None))
    new = read_any(design, data.names, newx, "newdata" if isinstance(design, FormulaDesign) else "newx")
    if newoffset is None:
        if has_offset(data) and new.offset is None:
            raise ArgumentError("The fit has an offset, so a prediction needs 'newoffset'.")
        return new
    if not has_offset(data):
        raise ArgumentError("'newoffset' was given, but the fit has no offset.")
    if new.offset is not None:
        raise ArgumentError("The formula's offset() is read from the new rows, so leave 'newoffset' out.")
    if family.is_multinomial:
        return replace(new, offset=_class_offsets(newoffset, family, new.index, "newoffset"))
    rows = RowArguments(new.index)
    offset = rows.numbers(newoffset, "newoffset").values
    rows.check_matched(None, None)
    return replace(new, offset=offset)


class Resupplied(NamedTuple):
    """What R needs again for `exact=TRUE`. Whatever is given replaces the fit's own."""

    x: object
    y: object
    weights: object
    offset: object
    penalty_factor: object
    lower_limits: object
    upper_limits: object

    @property
    def is_given(self) -> bool:
        return any(part is not None for part in self)

    def applied(self, estimator: GlmnetEstimator, data: AnyData) -> tuple[GlmnetEstimator, AnyData]:
        names, penalty = data.names, estimator.settings.penalty
        if any(part is not None for part in self[:4]):
            data = self._rows(estimator, data)
        if self.penalty_factor is not None:
            penalty = penalty._replace(factor=options.factors(self.penalty_factor, names))
        if self.lower_limits is not None:
            penalty = penalty._replace(
                lower=options.limits(self.lower_limits, names, "lower_limits", -np.inf)
            )
        if self.upper_limits is not None:
            penalty = penalty._replace(upper=options.limits(self.upper_limits, names, "upper_limits", np.inf))
        return replace(estimator, settings=replace(estimator.settings, penalty=penalty)), data

    def _rows(self, estimator: GlmnetEstimator, old: AnyData) -> AnyData:
        family, new = from_matrix(estimator.family.name, *self[:4], estimator.settings.intercept)
        parts = {"weights": (old.weights, new.weights), "offset": (old.offset, new.offset)}
        if lacking := [name for name, (had, has) in parts.items() if had is not None and has is None]:
            raise ArgumentError(
                f"The fit had {listing(lacking)}. Pass that again with x and y, or pass none of them."
            )
        named = getattr(new.design, "named", True) and getattr(old.design, "named", True)
        if (
            family != estimator.family
            or len(new.names) != len(old.names)
            or (named and new.names != old.names)
        ):
            raise InputError(
                "The 'x' and 'y' of a refit must have the fit's own columns, in order, and classes."
            )
        return new
