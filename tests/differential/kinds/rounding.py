"""Disagreements that rounding error decides."""

import numpy as np

from tests.differential.comparing import (
    is_finite,
    last_place,
    matches,
    numbers_and_words,
    paired_numbers,
    same_as_shown,
    spelled,
    values,
    with_values,
)
from tests.differential.kinds import components, linear
from tests.differential.kinds.kind import Gap, Proof

TOPICS = f"{linear.TOPICS} pls"
CALLS = f"{linear.ESTIMATES} {components.REPORTS}"
DELETING = "rstudent dffits covratio dfbetas"
# rlike's noise may be this many times the most that four nudges move R's answer.
REACH = 10


def _nudged(outcome):
    return [outcome.trial.under(f"nudge({way})")[outcome.call] for way in range(1, 5)]


def _is_within_noise(ours, theirs, nudged):
    if same_as_shown(ours, theirs) or ours in nudged:
        return True
    if not all(map(is_finite, (ours, theirs, *nudged))):
        return False
    noise = max(abs(float(other) - float(theirs)) for other in nudged)
    return noise > 0 and abs(float(ours) - float(theirs)) <= REACH * noise + last_place(ours) / 2


def within_noise(outcome):
    """Each number is R's, or as near as R's own are when the data move in the 15th digit."""
    if outcome.error:
        return False
    step, others = outcome.step, _nudged(outcome)
    if step["kind"] == "value":
        others = [values(other).ravel() for other in others if other.get("shape") == step["shape"]]
        ours, theirs = np.asarray(outcome.value, dtype=float).ravel(), values(step).ravel()
        if not others or len(ours) != len(theirs):
            return False
        with np.errstate(invalid="ignore"):
            is_noise = np.abs(ours - theirs) <= REACH * np.abs(others - theirs).max(axis=0)
        return matches(outcome, with_values(step, np.where(is_noise, ours, theirs).reshape(step["shape"])))
    pairs = paired_numbers(outcome.text.splitlines(), step.get("text", []))
    moved = [paired_numbers(other.get("text", []), step.get("text", [])) for other in others]
    moved = [[number for number, _ in found] for found in moved if found]
    if not pairs or not moved:
        return False
    columns = list(zip(*moved, strict=True))
    is_noisy = any(set(column) != {theirs} for column, (_, theirs) in zip(columns, pairs, strict=True))
    return is_noisy and all(
        _is_within_noise(*pair, column) for pair, column in zip(pairs, columns, strict=True)
    )


def in_the_last_digits(outcome):
    """The noise leaves six digits, or all but the last one printed. More would leave nothing to check."""
    if outcome.step["kind"] == "value":
        return matches(outcome, outcome.step, 1e-6) and within_noise(outcome)
    pairs = paired_numbers(outcome.text.splitlines(), outcome.step.get("text", []))
    is_near = (
        same_as_shown(a, b) or (is_finite(a) and is_finite(b) and _is_last_digit(a, b))
        for a, b in pairs or ()
    )
    return pairs and all(is_near) and within_noise(outcome)


def _is_last_digit(ours, theirs):
    gap = abs(float(ours) - float(theirs))
    return gap <= min(1.01 * last_place(theirs), 1e-3 * abs(float(theirs))) + 1e-6 * abs(float(theirs))


def _unwrapped(lines):
    """The lines, with the residuals on one and their labels on another, and the place of the residuals."""
    start = next((at + 1 for at, line in enumerate(lines) if line.rstrip().endswith("Residuals:")), 0)
    if not start or "" not in lines[start:]:
        return lines, None
    end = lines.index("", start)
    joined = [" ".join(lines[first:end:2]) for first in (start, start + 1)]
    return [*lines[:start], *joined, *lines[end:]], start + 1


def true_zero(outcome):
    """Only residuals or sums of squares differ, and on both sides they are under 1e-12 of their like."""
    (theirs, residuals), (ours, _) = map(
        _unwrapped, (outcome.step.get("text", []), outcome.text.splitlines())
    )
    lines = [paired_numbers([a], [b]) for a, b in zip(ours, theirs, strict=False)]
    if len(theirs) != len(ours) or None in lines:
        return False
    has_zero = False
    for number, pairs in enumerate(lines):
        if number == residuals:
            places, like = range(len(pairs)), pairs
        else:
            # In a table of single terms, the sum of squares stands between Df and the RSS.
            places, like = [1] * (outcome.verb != "summary" and len(pairs) > 3), pairs[2:3]
        largest = max((abs(float(size)) for _, size in like if is_finite(size)), default=0)
        for at, pair in enumerate(pairs):
            is_zero = at in places and all(is_finite(a) and abs(float(a)) <= 1e-12 * largest for a in pair)
            if not is_zero and not same_as_shown(*pair):
                return False
            has_zero |= is_zero and pair[0] != pair[1]
    return has_zero


def zero_estimate(outcome):
    """Only estimates differ that are, on both sides, under 1e-12 of their standard errors."""
    pairs = paired_numbers(outcome.text.splitlines(), outcome.step.get("text", []))
    others = [pair for pair in pairs or () if not same_as_shown(*pair)]
    table = outcome.trial.numbers("coef(summary(fit))") if others else None
    if table is None or not all(is_finite(number) for pair in others for number in pair):
        return False
    zeros = [row[:2] for row in np.atleast_2d(table) if abs(row[2]) < 1e-12]
    return all(
        any(
            same_as_shown(theirs, spelled(zero)) and abs(float(ours)) < 1e-12 * error for zero, error in zeros
        )
        for ours, theirs in others
    )


def to_six_digits(outcome):
    """A leverage or probability is near 1 or the condition number over 1e6, and six digits agree."""
    if outcome.r_refuses or np.size(outcome.value) != len(outcome.step["values"]):
        return False
    theirs = values(outcome.step)
    ours = np.asarray(outcome.value, dtype=float).reshape(theirs.shape)
    is_near = np.isclose(ours, theirs, 0, 1e-6 * np.abs(theirs[np.isfinite(theirs)]).max(initial=0))
    expected = with_values(outcome.step, np.where(is_near, ours, theirs))
    return matches(outcome, expected) and outcome.trial.holds("is_hard_design(fit)")


def exact_fit(outcome):
    """Nothing is left to estimate the error from, or nothing once a row is deleted, so the answer is 0/0."""
    trial = outcome.trial
    fits = [call for call in trial.case.calls if " <- " in call]
    left = f"distinct_df({fits[-1].split()[0]})"
    found = [trial.numbers("distinct_df(fit)"), trial.opinion([*fits, left])[left].get("values")]
    is_exact = (df is not None and float(df[0]) <= (outcome.verb in DELETING.split()) for df in found)
    uses_error = outcome.verb != "print" or "AIC" in outcome.text
    return not outcome.error and uses_error and any(is_exact)


def unsteady_answer(outcome):
    """R's words, shape or refusal change when the data move in the 15th digit, as at a tie."""

    def outline(step):
        numbers, words = numbers_and_words(step.get("text", []))
        missing = [value == "nan" for value in step.get("values", [])]
        return step["kind"], step.get("shape"), step.get("labels"), len(numbers), words, missing

    return any(outline(other) != outline(outcome.step) for other in _nudged(outcome))


KINDS = [
    Proof("rounding: R's own noise in the last digits", TOPICS, CALLS, in_the_last_digits),
    Proof("rounding: noise around an estimate of zero", "lm anova glm", "print summary", zero_estimate),
    Proof("rounding: noise around a true zero", TOPICS, f"summary {linear.TABLES}", true_zero),
    Proof(
        "rounding: influence on a hard design, to six digits", "influence", linear.INFLUENCE, to_six_digits
    ),
    Gap(
        "an exact fit gives 0/0",
        linear.TOPICS,
        f"print summary anova AIC rstandard cooks.distance {DELETING} {linear.TABLES}",
        exact_fit,
    ),
    Gap("the numbers that differ are noise in R too", TOPICS, CALLS, within_noise),
    Gap("R's own answer turns on the 15th digit", TOPICS, CALLS, unsteady_answer),
]
