"""Disagreements that rounding error decides."""

import re

import numpy as np

import rlike
from rlike.errors import RlikeError
from tests.differential import proofs
from tests.differential.kinds.evidence import (
    numbers_and_words,
    paired_numbers,
    same_to_the_digits_shown,
)
from tests.differential.remedies import NUDGES
from tests.differential.running import difference


def noisy_numbers(outcome):
    """Only those numbers differ that R itself changes when the data move in the 15th digit."""
    step, others = outcome.step, [*map(outcome.under, NUDGES)]
    if outcome.error or any(other["kind"] == "error" for other in [step, *others]):
        return False
    if step["kind"] == "value":
        sizes = {np.size(outcome.value), *(len(other["values"]) for other in [step, *others])}
        if step["is_text"] or len(sizes) > 1:
            return False
        values = np.array([other["values"] for other in [step, *others]], dtype=float)
        steady = np.isclose(values, values[0], outcome.tolerance / 10, 0, equal_nan=True).all(axis=0)
        found = np.where(steady, np.asarray(outcome.value, dtype=float).ravel(), values[0])
        flat = step | {"labels": [], "shape": [len(found)]}
        return not steady.all() and not difference(flat, found, "", outcome.tolerance)
    (found, words), (expected, r_words) = map(numbers_and_words, (outcome.text.splitlines(), step["text"]))
    variants = [numbers_and_words(other["text"])[0] for other in others]
    if words != r_words or any(len(numbers) != len(expected) for numbers in [found, *variants]):
        return False
    noisy = [len(set(column)) > 1 for column in zip(expected, *variants, strict=True)]
    return any(noisy) and all(
        moves or same_to_the_digits_shown(*pair) for moves, *pair in zip(noisy, found, expected, strict=True)
    )


def noisy_layout(outcome):
    """Noise makes R print in another format, and every number that R holds steady is in rlike's text."""
    step, others = outcome.step, [*map(outcome.under, NUDGES)]
    if outcome.error or not all("text" in other for other in [step, *others]):
        return False
    (found, words), (expected, r_words) = map(numbers_and_words, (outcome.text.splitlines(), step["text"]))
    steady = set(expected).intersection(*(numbers_and_words(other["text"])[0] for other in others))
    noise = [abs(float(number)) for number in set(expected) - steady if number != "NA"]
    is_shown = all(any(same_to_the_digits_shown(number, other) for other in found) for number in steady)
    return words == r_words and len(found) == len(expected) and 0 < max(noise, default=0) < 1e-10 and is_shown


def unsteady_answer(outcome):
    """R's words, shape or refusal change when the data move in the 15th digit, as at a tie."""

    def outline(step):
        numbers, words = numbers_and_words(step.get("text", []))
        return step["kind"], step.get("shape"), step.get("labels"), len(numbers), words

    is_crash = outcome.error and not isinstance(outcome.error, RlikeError)
    return not is_crash and any(outline(outcome.under(nudge)) != outline(outcome.step) for nudge in NUDGES)


def exact_fit(outcome):
    """Nothing is left to estimate the error from, or nothing once a row is deleted, so the answer is 0/0."""
    fit = outcome.namespace.get("chosen", outcome.namespace.get("fit"))
    if outcome.error or outcome.step["kind"] == "error" or not hasattr(fit, "hatvalues"):
        return False
    deletes_a_row = outcome.call.startswith(("rstudent", "dffits", "covratio", "dfbetas"))
    uses_error = deletes_a_row or re.search("summary|anova|rstandard|cooks|drop1|add1|step|AIC", outcome.call)
    uses_error = uses_error or "Deviance" in outcome.text
    distinct = len(set(fit.model_data.index)) - fit.model_data.n
    return bool(uses_error) and fit.df_residual + distinct <= deletes_a_row


def zero_estimate(outcome):
    """An estimate is zero beside its standard error, and only numbers as small as that differ."""
    if outcome.error or "text" not in outcome.step or not hasattr(outcome.namespace.get("fit"), "hatvalues"):
        return False
    tests = rlike.summary(outcome.namespace["fit"]).coefficients
    zeros = tests.iloc[:, 1][tests.iloc[:, 2].abs() < 1e-9]
    ours, theirs = map(numbers_and_words, (outcome.text.splitlines(), outcome.step["text"]))
    if zeros.empty or ours[1] != theirs[1] or len(ours[0]) != len(theirs[0]):
        return False
    pairs = [pair for pair in zip(ours[0], theirs[0], strict=True) if not same_to_the_digits_shown(*pair)]
    return all(
        number != "NA" and abs(float(number)) < 1e-9 * zeros.max() for pair in pairs for number in pair
    )


def true_zero(outcome):
    """A zero on one side is under 1e-15 of the largest number on the other. The rest agree as printed."""
    pairs = paired_numbers(outcome.step, outcome)
    sizes = np.abs(np.array([pair for pair in pairs if "NA" not in pair], dtype=float)).reshape(-1, 2)
    is_noise = (sizes.min(axis=1) == 0) & (sizes.max(axis=1) < 1e-15 * np.nanmax(sizes, initial=0))
    others = [pair for pair in pairs if "NA" in pair or np.prod(np.array(pair, dtype=float)) != 0]
    is_rest_same = all(same_to_the_digits_shown(*pair) for pair in others)
    return sizes[is_noise].any() and is_noise[sizes.min(axis=1) == 0].all() and is_rest_same


def no_residual_df(outcome):
    """R trips over the 0/0 of a fit with no residual degrees of freedom."""
    is_nan = bool(re.search("missing value where TRUE|AIC is not defined", outcome.step.get("message", "")))
    return is_nan and not outcome.error and getattr(outcome.namespace.get("fit"), "df_residual", None) == 0


def separated(outcome):
    """The estimates are infinite, so each side reports where it stopped."""
    fit = outcome.namespace.get("chosen", outcome.namespace.get("fit"))
    if outcome.error or not getattr(fit, "separation", None):
        return False
    means = rlike.fitted(fit).dropna()
    return np.minimum(means, np.abs(1 - means)).min() < 1e-6


def rounded_influence(outcome):
    """A leverage or probability is near 1 or the condition number over 1e6, and six digits agree."""
    fit = outcome.namespace.get("fit")
    if outcome.case.topic != "influence" or outcome.error or outcome.step["kind"] != "value":
        return False
    theirs, ours = np.array(outcome.step["values"], dtype=float), np.ravel(outcome.value)
    condition = np.linalg.cond(proofs.standardized(rlike.model_matrix(fit), centre=False)[0])
    is_hard = rlike.hatvalues(fit).max() > 0.9999 or condition > 1e6
    is_hard = is_hard or (np.abs(1 - rlike.fitted(fit)) < 1e-10).any()
    slack = 1e-6 * np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
    return is_hard and len(ours) == len(theirs) and np.allclose(ours, theirs, 0, slack, equal_nan=True)
