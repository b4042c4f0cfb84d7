"""The base of every fitted model."""

import inspect
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import NDArray

from rlike.arguments import public, refuse_argument
from rlike.arrays import Floats, Ints, Labelled, Labels, as_index
from rlike.calls.recording import Call, record_call
from rlike.design.formula_design import FormulaDesign
from rlike.design.frame import FormulaData
from rlike.design.model_data import AnyData
from rlike.design.sources import Index
from rlike.design.specification import FormulaLike, Specification
from rlike.design.tables import frame_table_of, matrix_table_of
from rlike.errors import ArgumentError, InputError
from rlike.fits.augmenting import augmented
from rlike.fits.refitting import call_again, defaults_of
from rlike.fits.rules import PredictionRule, RowResults, padded
from rlike.fits.updating import ARGUMENTS, updated
from rlike.formulas.terms import Formula, Terms
from rlike.reports.base import Report
from rlike.reports.methods import needs
from rlike.row_results import RowTable, RowVector, row_table, row_vector

_FORMULA_PARTS = frozenset(("terms", "formula", "xlevels", "contrasts", "model", "model_frame", "na_action"))


@dataclass(frozen=True)
class Selection:
    """What a stepwise search adds to the fit that it chose: R's `parts`, and the search itself.

    `reselect` gives all the rows, with the terms that some of them alone would choose.
    """

    parts: Mapping[str, object]
    reselect: Callable[[Ints], AnyData]


@dataclass(frozen=True, eq=False)
class Fit(Report):
    """A model fitted to a formula or a matrix. With `_sections` it prints, and it can be updated.

    Each hook that a model defines gives it more verbs:

    - `_rule(self, ...) -> PredictionRule` gives `fitted`, `resid` and `augment`, and serves `predict`. Its
      parameters, if any, choose a model on a path.
    - `_estimates`, `logLik` and `_scores` are described by `rlike.inference.estimated.Estimated`.
    - `tuning` is described by `rlike.resampling.tuning.Tunable`.
    """

    call: Call
    model_data: AnyData
    _selection: Selection | None = field(default=None, kw_only=True)

    _internal: ClassVar[tuple[str, ...]] = (
        *("model_data", "formula_data", "coefficient_names", "is_weighted", "has_unequal_weights"),
        *("per_row", "per_row_table", "refit", "tuning", "observations"),
    )
    _for_these_columns: ClassVar[tuple[str, ...]] = ("start",)
    """The fitter's arguments that lapse when the model's columns change."""
    _display_options: ClassVar[tuple[str, ...]] = ("trace", "trace_it", "verbose", "plot_it")
    """The fitter's arguments that print or draw, and change no result. `readRDS` turns them off."""
    _group_options: ClassVar[tuple[str, ...]] = ()
    """Options that may name columns after the fit, as in `summary(fit, cluster=)`. `saveRDS` keeps those."""

    @property
    def formula_data(self) -> FormulaData:
        """`model_data`, for work that needs a formula."""
        if not isinstance(self.model_data.design, FormulaDesign):
            raise InputError("This model was fitted to a matrix, so it has no formula.")
        return cast(FormulaData, self.model_data)

    @property
    def coefficient_names(self) -> tuple[str, ...]:
        return self.model_data.predictors.layout.coefficient_names

    @cached_property
    def terms(self) -> Terms:
        """The terms, with the knots and centres that they learned."""
        return self.formula_data.design.terms.of_fit(self.model_data)

    @property
    def assign(self) -> NDArray[np.intp]:
        """The term of each column of the model matrix, from 1; the intercept's is 0."""
        layout = self.model_data.predictors.layout
        return np.concatenate([np.zeros(int(layout.intercept), dtype=np.intp), layout.term_of + 1])

    @property
    def xlevels(self) -> dict[str, tuple[str, ...]]:
        """The levels of each factor."""
        return self.formula_data.design.levels

    @property
    def contrasts(self) -> dict[str, object]:
        """The coding of each factor."""
        labels = self.terms.variable_labels
        return {labels[at]: spec for at, spec in self.model_data.predictors.layout.contrasts.items()}

    @property
    def na_action(self) -> Index:
        """The labels of the rows dropped for missing values, or their numbers from 1 if they have none."""
        return as_index(self.model_data.predictors.labels[self.formula_data.design.omitted])

    @property
    def is_weighted(self) -> bool:
        return self.formula_data.design.specification.weights is not None

    @property
    def has_unequal_weights(self) -> bool:
        return self.is_weighted and len(self.model_data.reduce(_extreme_weights, operator.or_)) > 1

    @property
    def offset(self) -> "RowVector | None":
        """The offset of the rows used."""
        offset = self.model_data.offset
        return None if offset is None else row_vector(offset, self.model_data.index)

    @property
    def _weights_by_row(self) -> "RowVector | None":
        """The prior weights of the rows used."""
        weights = self.model_data.weights
        return None if weights is None else row_vector(weights, self.model_data.index)

    @property
    def model(self) -> RowTable:
        """The model frame: the evaluated variables in the rows used."""
        return frame_table_of(self.formula_data)

    def model_frame(self) -> RowTable:
        """The evaluated variables in the rows used."""
        return self.model

    def model_matrix(self) -> RowTable:
        """The design matrix of the rows used."""
        return matrix_table_of(self.model_data.predictors)

    def formula(self) -> Formula:
        """The formula, with its dot expanded."""
        return self.formula_data.design.specification.formula

    @public
    def update(self, formula_: "FormulaLike | None" = None, **changes: Any) -> Self:
        """Fits again with a changed formula, in which a dot is the old side, or other arguments.

        Parameters
        ----------
        formula_
            The new formula, such as ". ~ . + x". By default the old one is kept.
        **changes
            New values for any arguments of the fitter. None takes an argument away.

        Returns
        -------
        A new fit of the same kind.
        """
        given = record_call(Fit.update, locals(), code=("subset", "weights", "offset"))
        call, formula = self.call, changes.pop("formula", formula_)
        if call.fitter is None:
            raise ArgumentError(
                "This result does not hold the arguments that made it, so it cannot be updated."
            )
        if formula is None and not isinstance(self.model_data.design, FormulaDesign):
            _check_changes(call, changes, ())
            return cast(Self, call_again(call.changed(given), self.model_data, changes))
        is_x_and_y = next(iter(defaults_of(call.fitter))) != "formula"
        _check_changes(call, changes, ("x", "y") if is_x_and_y else ())
        old = self.formula_data.design.specification
        options = {
            name: value for name, value in changes.items() if name not in ARGUMENTS or name in call.options
        }
        shared = {
            name: value for name, value in changes.items() if name not in ARGUMENTS or name not in options
        }
        specification = updated(old, shared | {"formula": formula}, call.text("data"))
        call = call.changed(given)
        if "data" in changes and is_x_and_y and call.text("y"):
            call = call.changed(None, ["data"], y=dict(call.arguments)["data"])
        return self.refit(specification, call, options, shows_formula=formula is not None)

    def refit(
        self,
        specification: Specification,
        call: Call | None = None,
        options: Mapping[str, Any] | None = None,
        shows_formula: bool = True,
    ) -> Self:
        """The same kind of model on another specification, with these of the fitter's `options` changed."""
        call, options = call or self.call, dict(options or {})
        old = self.formula_data.design.specification
        if shows_formula:
            name = "formula" if "formula" in call.parameters else call.parameters[0]
            call = call.changed(None, (), **{name: specification.formula.node()})
        if specification.formula != old.formula or _coded(specification) != _coded(old):
            lapsed = [
                name for name in self._for_these_columns if name in call.options and name not in options
            ]
            call, options = call.changed(drop=lapsed), options | dict.fromkeys(lapsed)
        return cast(Self, call_again(call, specification, options))

    @needs("_rule")
    @public
    def fitted(self, *point: Any, **named: Any) -> Labelled:
        """The fitted values, on the scale of the response.

        Parameters
        ----------
        *point, **named
            For a path, the point on it, by position or by name, as in the fit's `predict`.

        Returns
        -------
        A Series labelled by row, or a DataFrame for several models or responses.
        """
        return self._predicted(None, self._rule_at("fitted", point, named), as_means=True)

    @needs("_rule")
    @public
    def resid(self, *point: Any, **named: Any) -> Labelled:
        """The response less the fitted values.

        Parameters
        ----------
        *point, **named
            For a path, the point on it, by position or by name, as in the fit's `predict`.

        Returns
        -------
        A Series labelled by row, or a DataFrame for several models or responses.
        """
        rule = self._rule_at("residuals", point, named)
        if rule.residuals is None:
            raise InputError("This model's response is not on the scale of its predictions. See fitted().")
        return RowResults(self.model_data, rule).resid()

    @needs("_rule")
    @public
    def augment(self, data: object = None, newdata: object = None, *point: Any, **named: Any) -> RowTable:
        """Sets one model's fitted values and residuals beside the rows.

        Parameters
        ----------
        data
            The frame that was fitted, to keep all of its columns. By default the model's variables are
            shown.
        newdata
            A frame of new rows, to use in place of the fit's own.
        *point, **named
            For a path, the point on it, by position or by name, as in the fit's `predict`.

        Returns
        -------
        A DataFrame of the rows, with `.fitted` and, where the response is known, `.resid`.
        """
        return augmented(self.model_data, self._rule_at("augment", point, named), data, newdata)

    @property
    def fitted_values(self) -> Labelled:
        """R's part `fitted.values`."""
        return self.fitted()

    @property
    def residuals(self) -> Labelled:
        """R's part `residuals`."""
        return self.resid()

    def per_row(self, values: Floats) -> RowVector:
        """Hands back a value for each row used. Under na.exclude the dropped rows come back as NaN."""
        return row_vector(*padded(self.model_data, self.model_data.predictors, values))

    def per_row_table(self, values: Floats, columns: Labels) -> RowTable:
        return row_table(*padded(self.model_data, self.model_data.predictors, values), columns)

    def observations(self, by_label: bool = False) -> Callable[[FormulaData], FormulaData]:
        """Gives rows as the likelihood counts them, to tell whether two fits' likelihoods compare.

        Here the weights are part of the model, and not of the data. `by_label` keeps a factor as it is.
        """
        return _without_weights

    def _predicted(self, newdata: object, rule: PredictionRule, as_means: bool = False) -> Labelled:
        return RowResults(self.model_data, rule).predict(newdata, as_means)

    def _rule_at(self, verb: str, point: tuple[Any, ...], named: Mapping[str, Any]) -> PredictionRule:
        hook: Callable[..., PredictionRule] = cast(Any, self)._rule
        known = inspect.signature(hook).parameters if named else {}
        for name in named.keys() - known.keys():
            refuse_argument(verb, name, [*known, *(("data", "newdata") if verb == "augment" else ())])
        return hook(*point, **named)

    @property
    def _added_parts(self) -> Mapping[str, object]:
        return self._selection.parts if self._selection else {}

    @property
    def _lacking(self) -> frozenset[str]:
        """The parts of its class that this fit lacks."""
        lacking = (
            frozenset[str]() if hasattr(type(self), "fitted") else frozenset(("fitted_values", "residuals"))
        )
        design = getattr(vars(self).get("model_data"), "design", None)
        return lacking if isinstance(design, FormulaDesign) else lacking | _FORMULA_PARTS

    def __dir__(self) -> Iterable[str]:
        return set(super().__dir__()) - self._lacking


def _check_changes(call: Call, changes: Mapping[str, object], barred: tuple[str, ...]) -> None:
    for name in changes:
        if name not in call.parameters or name in barred:
            refuse_argument(call.function.replace(".", "_"), name, set(call.parameters) - set(barred))


def _coded(specification: Specification) -> dict[str, int]:
    return {name: id(contrast) for name, contrast in (specification.contrasts or {}).items()}


def _extreme_weights(rows: AnyData) -> set[float]:
    assert rows.weights is not None
    return {float(rows.weights.min()), float(rows.weights.max())}


def counted_rows(rows: FormulaData) -> FormulaData:
    """The rows of positive weight."""
    return rows if rows.weights is None or rows.weights.all() else rows.take(np.flatnonzero(rows.weights))


def _without_weights(rows: FormulaData) -> FormulaData:
    return replace(counted_rows(rows), weights=None)
