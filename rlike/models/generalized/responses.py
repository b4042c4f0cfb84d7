"""Reads the response of a glm as its family needs it, and checks it."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rlike.arrays import Floats
from rlike.design.frame import FormulaData
from rlike.design.model_data import AnyData
from rlike.errors import InputError, listing, warn
from rlike.expressions.values import Factor, Logical, Numeric
from rlike.fits.fit import counted_rows
from rlike.models.generalized.exponential_families import Binomial, Observed
from rlike.models.generalized.families import Family
from rlike.rtext import format_number

# How far a count may be from a whole number, as in R.
_SUCCESSES_SLACK = 1e-3
_COUNT_SLACK = 1e-7


def observed(family: Family, part: AnyData) -> Observed:
    """For the binomial, a factor's first level is failure, and two columns count successes and failures."""
    if not isinstance(family.distribution, Binomial):
        return Observed(part.y, part.weights)
    if isinstance(part.response, Factor | Logical):
        return Observed((part.response.codes > 0).astype(float), part.weights, is_binary=True)
    if part.responses.shape[1] == 1:
        y = part.y if part.weights is None else np.where(part.weights > 0, part.y, 0.0)
        return Observed(y, part.weights, is_binary=part.is_binary)
    if part.responses.shape[1] > 2:
        raise InputError(
            f"The response '{part.response_name}' has {part.responses.shape[1]} columns. "
            "The binomial family takes one, or two that count successes and failures."
        )
    trials = part.responses[:, 0] + part.responses[:, 1]
    shares = part.responses[:, 0] / np.where(trials > 0, trials, 1)
    return Observed(shares, trials if part.weights is None else trials * part.weights, trials)


def as_observed(family: Family, rows: FormulaData) -> FormulaData:
    """The rows with the response as the likelihood sees it, however it was spelled."""
    seen = observed(family, rows)
    return counted_rows(replace(rows, response=Numeric(seen.y), weights=seen.weights))


@dataclass(frozen=True)
class ResponseSummary:
    """The response over the rows of positive weight."""

    count: int
    weight: float
    total: float
    lowest: float
    highest: float
    is_whole: bool
    has_offset: bool

    @property
    def mean(self) -> float:
        return self.total / self.weight

    def merge(self, other: "ResponseSummary") -> "ResponseSummary":
        return ResponseSummary(
            self.count + other.count,
            self.weight + other.weight,
            self.total + other.total,
            min(self.lowest, other.lowest),
            max(self.highest, other.highest),
            self.is_whole and other.is_whole,
            self.has_offset,
        )


def summarize_response(family: Family, data: AnyData) -> ResponseSummary:
    """One pass over the response, which refuses values that the family cannot have."""
    y_summary = data.reduce(partial(_summarize, family), ResponseSummary.merge)
    if not y_summary.count:
        raise InputError(
            f"The response '{data.response_name}' has no row with a positive weight or any trials."
        )
    return y_summary


def check_response(
    family: Family, data: AnyData, y_summary: ResponseSummary, levels: tuple[str, ...]
) -> None:
    """Checks the response against the family. `levels` are those of a categorical response."""
    name, law = data.response_name, family.distribution
    if y_summary.lowest == y_summary.highest and y_summary.lowest in law.bounds:
        only = (
            listing(levels[:1]) if levels and not y_summary.lowest else "success" if y_summary.lowest else "0"
        )
        raise InputError(
            f"The response '{name}' has only one class in the rows used ({only}), so there is nothing to fit."
            if isinstance(law, Binomial)
            else f"The response '{name}' is 0 in every row used, so there is nothing to fit."
        )
    if len(levels) > 2:
        raise InputError(
            f"The response '{name}' has {len(levels):,} levels ({listing(levels)}), and the {family.family} "
            f"family takes two. Say which count as success, as in I({name} != {levels[0]!r}) ~ ..., or keep "
            "two of them with 'subset'."
        )
    if family.theta is not None and not y_summary.is_whole:
        warn(f"'{name}' has non-integer counts, which a negative binomial variable cannot have.")
    elif family.has_known_dispersion and not y_summary.is_whole:
        warn(
            f"'{name}' gives a non-integer number of successes. Pass the numbers of trials as 'weights', or "
            "use family=quasibinomial."
            if isinstance(law, Binomial)
            else f"'{name}' has non-integer counts, so the AIC is infinite. Use family=quasipoisson."
        )


def _summarize(family: Family, part: AnyData) -> ResponseSummary:
    rows = observed(family, part)
    if not rows.is_binary:
        _check_range(family, part, rows.y if rows.trials is None else part.responses, rows.trials is None)
    y = rows.y if rows.weights is None else rows.y[rows.weights > 0]
    if not family.has_known_dispersion or (rows.is_binary and rows.weights is None):
        is_whole = True
    elif isinstance(family.distribution, Binomial):
        is_whole = _is_whole(
            rows.weighted(rows.y) if rows.trials is None else part.responses, _SUCCESSES_SLACK
        )
    else:
        is_whole = _is_whole(y, _COUNT_SLACK * np.maximum(y, 1))
    weight = len(y) if rows.weights is None else float(rows.weights.sum())
    lowest, highest = float(y.min(initial=math.inf)), float(y.max(initial=-math.inf))
    return ResponseSummary(
        len(y), weight, rows.total(rows.y), lowest, highest, is_whole, part.offset is not None
    )


def _is_whole(values: Floats, slack: Floats | float) -> bool:
    return bool((np.abs(values - np.round(values)) <= slack).all())


def _check_range(family: Family, part: AnyData, values: Floats, has_upper_bound: bool) -> None:
    law = family.distribution
    lower, upper = law.bounds if has_upper_bound else (0, math.inf)
    outside = (values < lower) | (values > upper) if law.is_discrete else values <= lower
    if not outside.any():
        return
    row, value = part.index[np.nonzero(outside)[0][0]], format_number(float(values[outside][0]))
    if upper == 1:
        needed = "values from 0 to 1, a factor, a logical, or cbind(successes, failures)"
    else:
        needed = "counts of 0 or more" if law.is_discrete else "positive values"
    name = family.family if family.theta is None else "negative binomial"
    raise InputError(
        f"The response '{part.response_name}' is {value} in row '{row}', and the {name} family "
        f"needs {needed}."
    )
