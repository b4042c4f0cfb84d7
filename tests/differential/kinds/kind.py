"""What a kind of disagreement is: the calls that it may speak for, and its evidence."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from rlike.errors import RlikeError
from tests.differential.comparing import as_rs, matches


@dataclass(frozen=True)
class Kind:
    """`topics` and `calls` are names between spaces. The calls go by `calls.verb`."""

    name: str
    topics: str
    calls: str

    def names(self, outcome):
        return outcome.trial.case.topic in self.topics.split() and outcome.verb in self.calls.split()


@dataclass(frozen=True)
class Proof(Kind):
    """Excuses a call if `check` confirms that outcome's own value or text."""

    check: Callable

    def excuses(self, outcome):
        return bool(self.check(outcome))


@dataclass(frozen=True)
class Remedy(Kind):
    """Excuses a call if R gives rlike's answer once the cause of the disagreement is removed.

    It is tried where the text of the case matches `when`. `r` is R code to run on the case's data, and
    `edit(step, outcome)` amends R's answer without looking at rlike's. `tolerance` is for a remedy that
    leaves fewer digits; R's first answer must then be ten times as far off.
    """

    when: str = ""
    r: str = ""
    edit: Callable = lambda step, outcome: step
    tolerance: float | None = None

    def names(self, outcome):
        return super().names(outcome) and bool(re.search(self.when, str(outcome.trial.case)))

    def excuses(self, outcome):
        return cured(outcome, [self])


@dataclass(frozen=True)
class Gap(Kind):
    """A known `cause` that leaves nothing to check the answer against. The call is not compared."""

    cause: Callable


def reference(outcome, remedies):
    """R's answer to the call under all these remedies."""
    code = [remedy.r for remedy in remedies if remedy.r]
    step = outcome.trial.under(*code)[outcome.call] if code else outcome.step
    for remedy in remedies if step["kind"] != "error" else ():
        step = remedy.edit(step, outcome)
    return step


def cured(outcome, remedies):
    step = reference(outcome, remedies)
    if matches(outcome, step):
        return True
    tolerances = [remedy.tolerance for remedy in remedies if remedy.tolerance is not None]
    if not tolerances or not matches(outcome, step, max(tolerances)):
        return False
    # A remedy that changes nothing must not lend its tolerance to a small fault.
    loosest = max(remedies, key=lambda remedy: remedy.tolerance or 0)
    rest = [remedy for remedy in remedies if remedy is not loosest]
    before = reference(outcome, rest)
    if not loosest.tolerance or before["kind"] == "error":
        return True
    return not matches(as_rs(outcome, before), step | {"labels": []}, 10 * loosest.tolerance)


def rlike_refuses(words, provided=None):
    """A cause known by the words of rlike's error, where R finds the condition `provided` true."""

    def cause(outcome):
        is_refused = isinstance(outcome.error, RlikeError) and re.search(words, str(outcome.error))
        return is_refused and (not provided or outcome.trial.holds(provided))

    return cause


def r_refuses(words):
    """A cause known by the words of R's error, in this call or in the fit before it."""

    def cause(outcome):
        steps = outcome.step, outcome.trial.outcomes[outcome.trial.fit].step
        is_refused = outcome.r_refuses and any(re.search(words, step.get("message", "")) for step in steps)
        return is_refused and not outcome.error

    return cause
