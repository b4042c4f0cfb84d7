"""What ivreg, lm_robust and iv_robust share: the formula y ~ x | z, and a fit with aliased coefficients."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rlike.arrays import Floats
from rlike.design.extras import Groups, GroupsArgument, Side
from rlike.design.frame import FormulaData
from rlike.design.layout import INTERCEPT
from rlike.design.specification import Specification
from rlike.errors import FormulaError
from rlike.fits.estimates import Estimates
from rlike.fits.rules import PredictionRule
from rlike.formulas.specials import bar_parts, joined_by_bars
from rlike.formulas.terms import Formula, with_dot, without_dots
from rlike.inference.estimated import Estimated
from rlike.models.fixed_effects.diagnostics import ColumnRoles
from rlike.models.fixed_effects.prediction import LinearPredictor
from rlike.models.fixed_effects.regression import Block, Columns, Regression, with_ones
from rlike.row_results import RowVector


def split_formula(specification: Specification) -> tuple[Specification, Formula, Side | None]:
    """The model and its instruments, among which a dot stands for the regressors."""
    formula = specification.formula
    regressors, *rest = bar_parts(formula.right)
    if len(rest) > 1:
        raise FormulaError(
            "The formula must be y ~ regressors | instruments, with the exogenous regressors on both sides."
        )
    model = without_dots(
        Formula(formula.response, regressors), specification.source.names if specification.source else None
    )
    if not rest:
        return specification, model, None
    instruments = with_dot(rest[0], model.right)
    whole = Formula(formula.response, joined_by_bars([model.right, instruments]))
    return replace(specification, formula=whole), model, Side(instruments)


def columns_of(data: FormulaData, side: Side | None) -> tuple[Columns, ColumnRoles]:
    """A column that has the same name among the regressors and the instruments is exogenous."""
    own = Block(tuple(range(len(data.names))), data.names)
    if side is None:
        every = own.places
        return Columns(data, (own,), data.intercept), ColumnRoles(every, every)
    layout = side.layout(data.predictors)
    others = Block(tuple(range(len(layout.names))), layout.names, side)
    is_absorbed = data.design.terms.intercept and not data.intercept
    if layout.intercept != data.intercept and not is_absorbed:
        own, others = (with_ones(own), others) if data.intercept else (own, with_ones(others))
    keys, instruments = ([sorted(name.split(":")) for name in block.names] for block in (own, others))
    excluded = others.only(
        [name for name, key in zip(others.names, instruments, strict=True) if key not in keys]
    )
    columns = Columns(data, (own, excluded), data.intercept and layout.intercept)
    exogenous = [at for at, key in enumerate(keys) if key in instruments]
    return columns, ColumnRoles(
        tuple(range(len(keys))), (*exogenous, *range(len(keys), len(columns.names) - 1))
    )


@dataclass(frozen=True, eq=False)
class TwoStageFit(Estimated):
    """A regression in one or two stages, whose coefficients are those of its model matrix."""

    _roles: ColumnRoles
    _regression: Regression
    _fixed: Groups | GroupsArgument | None

    def _estimates_with(self, root: Floats, df: object) -> Estimates:
        values = self._regression.solution.coefficients[:, 0]
        return Estimates(self.coefficient_names, values, root, self.assign, df)  # type: ignore[arg-type]

    @property
    def _regressor_names(self) -> tuple[str, ...]:
        return self._regression.system.columns.blocks[0].names

    @property
    def _first_slope(self) -> int:
        """The place among the regressors of the first that is not an intercept."""
        return int(self._regressor_names[:1] == (INTERCEPT,))

    @cached_property
    def _predictor(self) -> LinearPredictor:
        return LinearPredictor.of(self._regression, self._roles.regressors, self._fixed)

    def _rule(self) -> PredictionRule:
        return PredictionRule(self._predictor)

    @property
    def _total_squares(self) -> float:
        """Of the response, about its mean if the model has a constant."""
        system = self._regression.system
        if self.model_data.intercept or self._fixed:
            return float(system.spreads[-1] ** 2)
        return float(np.sum(system.triangle.root(False)[:, -1] ** 2))

    def _r_squares(self, total: float | None = None) -> tuple[float, float]:
        """R-squared and its adjusted form, against `total` or else `_total_squares`."""
        total = self._total_squares if total is None else total
        unexplained = self._regression.rss / total if total else math.nan
        total_df = self.nobs() - self.formula_data.design.terms.intercept
        return 1 - unexplained, 1 - unexplained * total_df / (self._error_df or math.nan)

    def _fit_statistics(self) -> dict[str, float]:
        r_squared, adjusted = self._r_squares()
        return super()._fit_statistics() | {
            "R2": r_squared,
            "R2 Adj.": adjusted,
            "RMSE": self._regression.rmse,
        }

    def nobs(self) -> int:
        """The number of rows of positive weight."""
        return self._regression.n

    @property
    def rank(self) -> int:
        """The number of coefficients that are not aliased."""
        return self._regression.solution.rank

    @property
    def weights(self) -> "RowVector | None":
        """The weights of the rows used."""
        return None if self.model_data.weights is None else self.per_row(self.model_data.weights.copy())
