"""The arguments of pcr and plsr, and the steps from them to the estimates."""

from dataclasses import dataclass

import numpy as np

from rlike.arguments import flag, match_option, whole_number
from rlike.design.frame import FormulaData, formula_data
from rlike.design.specification import Specification
from rlike.errors import ArgumentError, InputError, warn
from rlike.models.components.columns import crossprod_of, flag_or_numbers
from rlike.models.components.estimator import ComponentsEstimator, Solution
from rlike.models.components.solver import CrossProducts
from rlike.models.components.validation import LEAVE_ONE_OUT, HeldOut, Segments, Splitter, draw_segments

ALGORITHMS = {
    "svdpc": "singular value decomposition",
    "kernelpls": "kernel",
    "widekernelpls": "wide kernel",
    "simpls": "simpls",
    "oscorespls": "orthogonal scores",
}
# Sums of squares of longer columns overflow, and of shorter ones underflow.
_LENGTHS = (1e-150, 1e150)


@dataclass(frozen=True)
class Options:
    """The arguments of pcr or plsr, unchecked. `methods` are those on offer, the default first."""

    methods: tuple[str, ...]
    ncomp: object = None
    method: str | None = None
    scale: object = False
    center: bool = True
    validation: str = "none"
    segments: object = 10
    segment_type: str = "random"
    length_seg: object = None


def estimate(
    specification: Specification, options: Options
) -> tuple[FormulaData, ComponentsEstimator, CrossProducts, Solution, HeldOut | None]:
    if np.asarray(options.ncomp, dtype=object).ndim == 2:
        raise ArgumentError("The second argument is 'ncomp', as in R. Pass the data as data=.")
    data = _complete_data(specification)
    method = match_option(options.method or options.methods[0], "method", options.methods)
    estimator = ComponentsEstimator(
        method,
        flag_or_numbers(options.scale, "scale", data.names),
        flag(options.center, "center"),
        _shown_names(data),
    )
    ncomp = _most_components(data, options.ncomp)
    segments = _segments(data.n, options)
    splitter = segments and Splitter(data, segments)
    crossprod = splitter.whole if splitter else crossprod_of(data)
    _check_range(crossprod, data)
    reason = "the rank of the predictors"
    if segments and (room := data.n - int(np.bincount(segments.codes).max()) - 1) < ncomp:
        if room < 1:
            raise InputError("Each of the 'segments' must leave at least two rows to fit.")
        ncomp, reason = room, "the most that each segment's fit can have"
    _check_responses_vary(crossprod, data)
    solution = estimator.solve(crossprod, ncomp)
    if not solution.ncomp:
        raise InputError("Every predictor is constant, so there are no components.")
    if options.ncomp not in (None, solution.ncomp):
        reason = reason if solution.ncomp == ncomp else "the rank of the predictors"
        warn(f"'ncomp' is reduced to {solution.ncomp}, {reason}.")
    return (
        data,
        estimator,
        crossprod,
        solution,
        splitter.held_out(estimator, solution.ncomp) if splitter else None,
    )


def _complete_data(specification: Specification) -> FormulaData:
    data = formula_data(specification)
    if data.design.terms.offsets:
        raise InputError(
            "pcr() and plsr() take no offset. Subtract it from the response, as in I(y - w) ~ x."
        )
    if not data.names:
        raise InputError("The formula has no predictors.")
    if data.n < 2:
        raise InputError("Components need at least two rows.")
    return data


def _shown_names(data: FormulaData) -> tuple[str, ...]:
    """As in R, a matrix that is the only term keeps its own column names, without its name in front."""
    terms = data.design.terms
    if len(terms.members) > 1 or len(terms.members[0]) > 1 or data.design.levels:
        return data.names
    bare = tuple(name.removeprefix(terms.variable_labels[terms.members[0][0]]) for name in data.names)
    is_unnamed = bare == tuple(str(number) for number in range(1, len(bare) + 1))
    return bare if len(bare) > 1 and not is_unnamed else data.names


def _most_components(data: FormulaData, ncomp: object) -> int:
    most = min(data.n - 1, len(data.names))
    asked = most if ncomp is None else whole_number(ncomp, "ncomp")
    if asked > most:
        raise InputError(
            f"'ncomp' is {asked:,}, but {data.n:,} rows and {len(data.names):,} predictors allow {most:,}."
        )
    return asked


def _segments(n: int, options: Options) -> Segments | None:
    validation = match_option(options.validation, "validation", ("none", "CV", "LOO"))
    if validation == "CV":
        return draw_segments(n, options.segments, options.segment_type, options.length_seg)
    return Segments(np.arange(n), LEAVE_ONE_OUT) if validation == "LOO" else None


def _check_responses_vary(crossprod: CrossProducts, data: FormulaData) -> None:
    constant = (crossprod.norms <= crossprod.rounding)[len(data.names) :]
    if constant.any():
        name = data.response_names[int(constant.argmax())] or data.response_name
        raise InputError(f"The response '{name}' is constant, so there is nothing to fit.")


def _check_range(crossprod: CrossProducts, data: FormulaData) -> None:
    extreme = ~(crossprod.norms < _LENGTHS[1]) | ((crossprod.norms > 0) & (crossprod.norms < _LENGTHS[0]))
    if extreme.any():
        name = (*data.names, *data.response_names)[int(extreme.argmax())]
        raise InputError(f"The values of '{name}' are too large or small for floating point. Rescale it.")
