"""Ways to hold rlike's answer against R's second opinions."""

import math
import re
from dataclasses import replace

from rlike.errors import RlikeError
from tests.differential.remedies import remedied
from tests.differential.running import difference, outcomes

NUMBER = re.compile(r"(?<![\w.])-?\d+\.?\d*(?:e[-+]\d+)?(?![\w.])|\bNaN\b|\bNA\b|-?\bInf\b")


def numbers_and_words(lines):
    text = "\n".join(lines)
    return NUMBER.findall(text), NUMBER.sub(" ", text).split()


def paired_numbers(step, outcome):
    """Each number that rlike prints beside R's in `step`; none unless the words are the same."""
    (found, words), (expected, r_words) = map(
        numbers_and_words, (outcome.text.splitlines(), step.get("text", []))
    )
    is_alike = not outcome.error and words == r_words and len(found) == len(expected)
    return list(zip(found, expected, strict=True)) if is_alike else []


def agrees_within(outcome, step, tolerance):
    """Whether rlike's answer is `step` to a relative tolerance, which printed numbers have too."""
    pairs = paired_numbers(step or {}, outcome)
    is_near = (
        a == b or ("NA" not in (a, b) and math.isclose(float(a), float(b), rel_tol=tolerance))
        for a, b in pairs
    )
    return (bool(pairs) and all(is_near)) or agrees(replace(outcome, tolerance=tolerance), step)


def _last_place(number):
    digits, _, exponent = number.partition("e")
    return 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))


def same_to_the_digits_shown(first, second):
    """Half a unit in the last place, and a little for the tables that round twice."""
    if first == second or not (first[-1].isdigit() and second[-1].isdigit()):
        return first == second
    return abs(float(first) - float(second)) <= 0.551 * max(_last_place(first), _last_place(second))


def agrees(outcome, step, ignoring="(?!)"):
    """Whether rlike's answer is `step`, but for the lines that match `ignoring`."""
    if not step or step["kind"] == "error" or outcome.error:
        return bool(step) and step["kind"] == "error" and isinstance(outcome.error, RlikeError)
    expected, found = (
        [line for line in lines if not re.search(ignoring, line)]
        for lines in (step.get("text", []), outcome.text.splitlines())
    )
    text = "".join(f"{line}\n" for line in found)
    return not difference(step | {"text": expected}, outcome.value, text, outcome.tolerance)


def both_agree(outcome, remedy, call):
    """Whether R and rlike agree on `call`, to four digits, when both take the remedy."""
    if remedy not in outcome.opinions:
        return False
    if (remedy, "both") not in outcome.opinions:
        again = outcomes(remedied(outcome.case)[remedy], outcome.opinions[remedy] | {"tol": 1e-4})
        outcome.opinions[remedy, "both"] = {
            other.call: other for other in again if other.position >= len(other.case.setup)
        }
    other = outcome.opinions[remedy, "both"].get(call)
    return bool(other) and not other.error and agrees(other, other.step, "^Call")


def under(remedy):
    """A kind that is known by R's agreeing once it takes the remedy."""
    return lambda outcome: agrees(outcome, outcome.under(remedy))


def refusal(side, words):
    """A listed difference in what is refused, known by the words of the one side's error."""

    def applies(outcome):
        if side == "R":
            return not outcome.error and bool(re.search(words, outcome.step.get("message", "")))
        return isinstance(outcome.error, RlikeError) and bool(re.search(words, str(outcome.error)))

    return applies
