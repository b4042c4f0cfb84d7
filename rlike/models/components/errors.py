"""The error of pcr and plsr by number of components."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rlike.arguments import match_option
from rlike.arrays import Floats, Ints
from rlike.design.sources import is_partitioned, needs_all_rows
from rlike.errors import InputError
from rlike.expressions.operands import Operand
from rlike.expressions.values import Matrix
from rlike.formulas.nodes import Name
from rlike.models.components.columns import component_numbers, model_names
from rlike.models.components.estimator import predictions
from rlike.models.components.reports import ErrorTable
from rlike.models.components.validation import HeldOut
from rlike.resampling.error_curves import scorable_rows

if TYPE_CHECKING:
    from rlike.models.components.fit import ComponentsFit


def held_out_of(fit: "ComponentsFit", purpose: str) -> HeldOut:
    if fit.held_out is None:
        raise InputError(f"""{purpose} needs a fit made with validation="CV" or "LOO".""")
    return fit.held_out


def check_one_response(fit: "ComponentsFit", purpose: str) -> None:
    if len(fit.solution.y_centre) > 1:
        raise InputError(f"{purpose} takes one response, and '{fit.model_data.response_name}' has several.")


def error_table(
    fit: "ComponentsFit",
    kind: str,
    estimate: str | Sequence[str] | None,
    newdata: object,
    ncomp: object,
    comps: object,
    intercept: bool | None,
) -> ErrorTable:
    """The table of one `kind` of error, "MSEP", "RMSEP" or "R2", for the models asked for."""
    if comps is None:
        asked = range(1, fit.ncomp + 1) if ncomp is None else ncomp
        sizes = component_numbers(asked, "ncomp", fit.ncomp)
        coefficients, models = fit.solution.coefficients(sizes), model_names(sizes)
    else:
        sizes = component_numbers(comps, "comps", fit.ncomp)
        coefficients = fit.solution.coefficients_of(sizes)
        models = [f"(Intercept), Comp {', '.join(map(str, sizes))}"]
    first = not (comps is None if intercept is None else intercept)
    estimates = _estimates(fit, kind, estimate, newdata is not None)
    if comps is not None and {"CV", "adjCV"} & set(estimates):
        raise InputError("""'comps' cannot be cross-validated. Pass estimate="train" or 'newdata'.""")
    rows = []
    for name in estimates:
        errors, spread = _mean_squares(fit, name, coefficients, sizes, newdata)
        with np.errstate(divide="ignore", invalid="ignore"):
            scaled = 1 - errors / spread[:, None] if kind == "R2" else errors
            rows.append(np.sqrt(np.maximum(scaled, 0)) if kind == "RMSEP" else scaled)
    return ErrorTable(
        kind,
        np.stack(rows, axis=1)[:, :, first:],
        fit.model_data.response_names,
        estimates,
        ("(Intercept)", *models)[first:],
        np.append(0, sizes)[first:],
        comps is None,
    )


def _estimates(
    fit: "ComponentsFit", kind: str, estimate: str | Sequence[str] | None, has_test: bool
) -> tuple[str, ...]:
    validated = ("CV",) if kind == "R2" else ("CV", "adjCV")
    if estimate is None:
        return ("test",) if has_test else validated if fit.held_out else ("train",)
    asked = estimate if isinstance(estimate, list | tuple) and estimate else [estimate]
    names = tuple(match_option(name, "estimate", ("all", "train", *validated, "test")) for name in asked)
    if "all" in names:
        return ("train", *(validated if fit.held_out else ()), *(("test",) if has_test else ()))
    return names


def _mean_squares(
    fit: "ComponentsFit", estimate: str, coefficients: Floats, sizes: Ints, newdata: object
) -> tuple[Floats, Floats]:
    """The mean squared errors by response and model, the null model first, and the responses' variances."""
    if estimate == "test":
        return _test_squares(fit, coefficients, newdata)
    n = fit.crossprod.count
    spread = fit.crossprod.norms[len(fit.estimator.names) :] ** 2 / n
    if estimate == "train":
        return np.column_stack([spread, fit.crossprod.residual_squares(coefficients) / n]), spread
    held_out = held_out_of(fit, f'estimate="{estimate}"')
    errors = held_out.press[:, sizes - 1] / n
    if estimate == "adjCV":
        errors += fit.crossprod.residual_squares(coefficients) / n - held_out.adjustment[:, sizes - 1]
    # As in R, the mean is judged by leaving out one row, whatever the segments.
    return np.column_stack([spread * (n / (n - 1)) ** 2, errors]), spread


def new_responses(fit: "ComponentsFit", newdata: object) -> Floats:
    if newdata is None:
        raise InputError("The test error needs 'newdata'.")
    if is_partitioned(newdata):
        needs_all_rows("A test error")
    data = fit.model_data
    values = Operand(data.design.read_response(newdata), Name(data.response_name)).floats()
    return values.reshape(len(values), len(fit.solution.y_centre))


def _test_squares(fit: "ComponentsFit", coefficients: Floats, newdata: object) -> tuple[Floats, Floats]:
    y = new_responses(fit, newdata)
    predicted = predictions(fit.model_data.design.read(newdata), coefficients)
    usable = scorable_rows(predicted, [Matrix(y)])
    y, predicted = y[usable], predicted[usable]
    of_mean = ((y - fit.solution.y_centre) ** 2).mean(axis=0)
    return np.column_stack([of_mean, ((y[:, :, None] - predicted) ** 2).mean(axis=0)]), y.var(axis=0)
