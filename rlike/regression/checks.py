"""Checks that a fit is one that a diagnostic can use."""

from typing import TYPE_CHECKING, Protocol, cast

from rlike.design.frame import FormulaData
from rlike.errors import ArgumentError, InputError
from rlike.formulas.terms import Terms
from rlike.numerics.least_squares import LeastSquares

if TYPE_CHECKING:
    from rlike.regression.fit import Regression


class LeastSquaresFit(Protocol):
    """A fit by least squares, to one response or to several."""

    @property
    def model_data(self) -> FormulaData: ...
    @property
    def solution(self) -> LeastSquares: ...
    @property
    def terms(self) -> Terms: ...


def as_regression(model: object, verb: str, linear: bool = False) -> "Regression":
    generalized = getattr(type(model), "generalized", None)
    if generalized is None or (linear and generalized):
        kinds = "lm()" if linear else "lm() or glm()"
        raise ArgumentError(f"{verb}() needs a fit of one response by {kinds}, not {type(model).__name__}.")
    return cast("Regression", model)


def require_residual_variation(fit: "Regression", verb: str) -> None:
    if not fit.df_residual:
        raise InputError(
            f"{verb}() needs more rows than coefficients: the fit has no residual degrees of freedom."
        )
    if fit.is_perfect:
        raise InputError(f"The fit is essentially perfect, so {verb}() has only rounding error to look at.")
