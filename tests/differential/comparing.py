"""Holds an answer of rlike against one of R's, or against numbers from brute force."""

import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from tests.notebook import assert_same_lines
from tests.parity.replay import assert_same_value

NUMBER = re.compile(r"(?<![\w.])-?\d+\.?\d*(?:e[-+]\d+)?(?![\w.])|\bNaN\b|\bNA\b|-?\bInf\b")

# The fewest characters of a number that `spelled` writes.
IN_FULL = len(f"{0:.15e}")


def difference(outcome, step, tolerance):
    """How rlike's answer differs from a recorded one, or "". Text must be equal."""
    try:
        if step["kind"] == "value":
            assert_same_value(step, outcome.value, tolerance)
        else:
            assert_same_lines(step["text"], outcome.text)
    except AssertionError as error:
        return str(error).strip()
    return ""


def values(step):
    return np.array(step["values"], dtype=float).reshape(step["shape"])


def with_values(step, numbers, labels=None):
    """A recorded answer with other numbers, and the same labels unless these are given."""
    flat, labels = np.ravel(numbers).tolist(), step.get("labels", []) if labels is None else labels
    return {"kind": "value", "is_text": False, "values": flat, "shape": np.shape(numbers), "labels": labels}


def has_values(outcome, numbers, tolerance, labels=()):
    """Whether rlike's answer is these numbers, with these labels along each axis."""
    return not difference(outcome, with_values({}, numbers, labels), tolerance)


def as_rs(outcome, step):
    """The outcome with an answer of R's, less its labels, in the place of rlike's."""
    if step["kind"] == "value":
        return replace(outcome, value=values(step))
    return replace(outcome, text="".join(f"{line}\n" for line in step["text"]))


def numbers_and_words(lines):
    text = "\n".join(lines)
    return NUMBER.findall(text), NUMBER.sub(" ", text).split()


def paired_numbers(lines, expected):
    """The numbers of two texts side by side, or None unless their words are the same."""
    (found, words), (wanted, other_words) = numbers_and_words(lines), numbers_and_words(expected)
    is_alike = words == other_words and len(found) == len(wanted)
    return list(zip(found, wanted, strict=True)) if is_alike else None


def is_finite(number):
    return number[-1].isdigit()


def last_place(number):
    digits, _, exponent = number.partition("e")
    return 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))


def same_as_shown(first, second, tolerance=0.0):
    """Whether two printed numbers can be roundings of values within a relative tolerance."""
    if first == second or not (is_finite(first) and is_finite(second)):
        return first == second
    if any(re.fullmatch(r"-?\d\d?", number) for number in (first, second)) and len(second) < IN_FULL:
        # A short whole number beside another printed one is a count or a constant, and not a rounding.
        return float(first) == float(second)
    places = last_place(first), last_place(second)
    # Half a unit in the last place, and a little for the tables that round twice.
    slack = 0.551 * max(places)
    # Close values can fall on either side of a rounding boundary, if the tolerance is a fair part of a unit.
    if tolerance * abs(float(second)) > 1e-3 * max(places):
        slack = 0.551 * sum(places)
    return abs(float(first) - float(second)) <= slack + tolerance * abs(float(second))


def spelled(number):
    """A number in full, as a word of an expected text."""
    return f"{number:.15e}" if math.isfinite(number) else str(number).replace("nan", "NaN").replace("i", "I")


def has_text(lines, expected, tolerance=0.0):
    """Whether the lines have the expected words and numbers, whatever the spaces between them."""
    pairs = paired_numbers(lines, expected)
    return pairs is not None and all(same_as_shown(*pair, tolerance) for pair in pairs)


def matches(outcome, step, tolerance=None):
    """Whether rlike's answer is `step`: as in a plain comparison, or to a tolerance that text has too."""
    if step is None or step["kind"] == "error" or outcome.error:
        return False
    if tolerance is None or step["kind"] == "value":
        return not difference(outcome, step, max(tolerance or 0, outcome.trial.case.tolerance))
    return has_text(outcome.text.splitlines(), step["text"], tolerance)


def spoiled(outcome, most=25):
    """Wrong answers: the outcome with one number far off, for a few numbers from its first to its last."""

    def some(count):
        return np.unique(np.linspace(0, count - 1, min(most, count)).astype(int))

    if outcome.value is None or outcome.text:
        found = list(NUMBER.finditer(outcome.text))
        for match in (found[at] for at in some(len(found))):
            wrong = f"{2 * abs(float(match[0])) + 1:.6e}" if is_finite(match[0]) else "1.5"
            yield replace(outcome, text=outcome.text[: match.start()] + wrong + outcome.text[match.end() :])
        return
    numbers = np.asarray(outcome.value, dtype=float)
    largest = np.abs(numbers[np.isfinite(numbers)]).max(initial=0) or 1.0
    for at in some(numbers.size):
        wrong = numbers.copy()
        wrong.flat[at] = largest + 2 * abs(np.nan_to_num(wrong.flat[at], posinf=0, neginf=0))
        if hasattr(outcome.value, "axes"):
            wrong = (pd.Series if wrong.ndim == 1 else pd.DataFrame)(wrong, *outcome.value.axes)
        yield replace(outcome, value=wrong)
