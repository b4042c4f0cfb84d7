"""The vectors that classical tests and simple plots take, given directly or by a formula."""

from typing import SupportsFloat

import numpy as np

from rlike.arrays import Floats
from rlike.calls.recording import Call
from rlike.design.frame import FormulaData, formula_data
from rlike.design.keeping import verify_checksums
from rlike.design.scope import Environment
from rlike.design.specification import RowArgument, specify
from rlike.design.variables import kind_of, rows_of
from rlike.errors import ArgumentError, InputError
from rlike.expressions.coerce import as_floats
from rlike.expressions.convert import as_value
from rlike.expressions.values import Factor, Matrix, Value
from rlike.formulas.terms import Formula, as_formula

ALTERNATIVES = ("two.sided", "less", "greater")


def data_name(call: Call) -> str:
    """The text of `x` and `y` in the user's call."""
    return " and ".join(filter(None, map(call.text, "xy")))


def tail_for(alternative: str, lower: SupportsFloat, upper: SupportsFloat) -> float:
    """The p-value for an alternative, from the two tails at the statistic."""
    below, above = float(lower), float(upper)
    return {"less": below, "greater": above, "two.sided": min(2 * min(below, above), 1.0)}[alternative]


def interval_tails(alternative: str, level: float) -> tuple[float, float]:
    """The chance left below and above a confidence interval."""
    rest = 1 - level
    return {"less": (0.0, rest), "greater": (rest, 0.0), "two.sided": (rest / 2, rest / 2)}[alternative]


def vector_of(value: Value, name: str) -> Floats:
    """The value as floats, with NaN for NA. Never write to the result."""
    if isinstance(value, Factor) or (isinstance(value, Matrix) and min(value.values.shape) > 1):
        raise InputError(f"'{name}' must be a vector of numbers, but it is {kind_of(value)}.")
    return as_floats(value).ravel()


def vector(values: object, name: str) -> Floats:
    if values is None:
        raise ArgumentError(f"'{name}' is missing: pass a vector of numbers.")
    return vector_of(as_value(values, name), name)


def observed(sample: Floats, name: str, fewest: int) -> Floats:
    """The sample without its missing values."""
    if np.count_nonzero(np.isfinite(sample)) < len(sample):
        if np.isinf(sample).any():
            raise InputError(f"'{name}' has infinite values. Drop them first.")
        sample = sample[~np.isnan(sample)]
    if len(sample) < fewest:
        raise InputError(
            f"There are not enough '{name}' observations: {len(sample)}, and this needs {fewest}."
        )
    return sample


def present(sample: Floats, name: str) -> Floats:
    """As `observed`, for a test on ranks, which can use infinite values."""
    kept = sample[~np.isnan(sample)]
    if not len(kept):
        raise InputError(f"There are no '{name}' observations that are not missing.")
    return kept


def check_lengths(x: Floats, y: Floats) -> None:
    if len(x) != len(y):
        raise InputError(f"'x' and 'y' must have the same length, but they have {len(x):,} and {len(y):,}.")


def formula_and_data(
    x: object, y: object, formula: object, data: object, subset: object
) -> tuple[Formula | None, object]:
    """R dispatches on the first argument: after a formula, the second is the data."""
    given = x if formula is None else formula
    if isinstance(given, str | Formula):
        if y is not None and data is not None:
            raise ArgumentError("With a formula, pass the data once, as 'data', and no 'y'.")
        return as_formula(given), y if data is None else data
    if formula is not None or data is not None or subset is not None:
        raise ArgumentError("""'data' and 'subset' go with a formula, such as "y ~ group".""")
    return None, None


def read(formula: Formula, data: object, subset: RowArgument, env: Environment | None) -> FormulaData:
    return formula_data(specify(formula, data, subset=subset, env=env))


def variables_of(data: FormulaData) -> dict[str, Value]:
    """The model's variables by label, the response first, on all the data's rows."""
    verify_checksums(data.predictors.checksums)
    labelled = zip(data.design.terms.variable_labels, data.design.values, strict=True)
    return {label: value for label, value in labelled if value is not None}


def variables(frame: FormulaData) -> dict[str, Value]:
    """The model's variables by label, the response first, on the rows in use."""
    positions = frame.predictors.positions
    return {label: rows_of(value, positions) for label, value in variables_of(frame).items()}
