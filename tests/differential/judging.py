"""Gives each call of a case its verdict."""

from itertools import combinations
from typing import NamedTuple

from rlike.errors import RlikeError
from tests.differential.comparing import spoiled
from tests.differential.kinds import (
    additive,
    components,
    curves,
    diagnostics,
    elastic_net,
    generalized,
    glmer,
    least_angle,
    linear,
    mixed,
    nlme,
    outcomes,
    panels,
    protocol,
    quantile,
    rounding,
    subsets,
    survival,
)
from tests.differential.kinds.kind import Gap, Remedy, cured
from tests.differential.running import Outcome, Trial

FAMILIES = (
    linear,
    generalized,
    diagnostics,
    subsets,
    elastic_net,
    least_angle,
    components,
    protocol,
    panels,
    mixed,
    glmer,
    nlme,
    outcomes,
    additive,
    curves,
    quantile,
    rounding,
    survival,
)
KINDS = [kind for family in FAMILIES for kind in family.KINDS]
AGREE, BOTH_REFUSE, EXCUSED, NOT_COMPARED, UNEXPLAINED = VERDICTS = (
    *("agree", "both refuse", "excused", "not compared", "UNEXPLAINED"),
)


class Judgement(NamedTuple):
    call: str
    outcome: Outcome | None
    verdict: str
    reason: str = ""


def _excuses(outcome, kinds):
    """Each way to excuse a call, by name: one kind, and then two or three remedies together."""
    yield from ((kind.name, kind.excuses) for kind in kinds if not isinstance(kind, Gap))
    remedies = [kind for kind in kinds if isinstance(kind, Remedy)]
    for several in (*combinations(remedies, 2), *combinations(remedies, 3)):
        yield "several: remedies together", lambda outcome, several=several: cured(outcome, several)


def judge(outcome, kinds=KINDS):
    """The verdict on one call, and its reason."""
    if not outcome.difference:
        return BOTH_REFUSE if outcome.error else AGREE, ""
    if outcome.error and not isinstance(outcome.error, RlikeError):
        return UNEXPLAINED, ""
    kinds, unproved = [kind for kind in kinds if kind.names(outcome)], ""
    for name, excuses in () if outcome.error else _excuses(outcome, kinds):
        if excuses(outcome):
            # A check that also passes a wrong answer has proved nothing.
            if not any(map(excuses, spoiled(outcome))):
                return EXCUSED, name
            unproved = unproved or f"a wrong number would pass too ({name})"
    gaps = (kind.name for kind in kinds if isinstance(kind, Gap) and kind.cause(outcome))
    reason = unproved or next(gaps, "")
    return NOT_COMPARED if reason else UNEXPLAINED, reason


def judgements(case, session):
    """A judgement of every call of a case, and of any statement of its set-up that goes two ways."""
    outcomes = Trial(case, session).outcomes
    found = [Judgement(call, outcome, *judge(outcome)) for call, outcome in outcomes.items()]
    unreached = (call for call in case.calls if call not in outcomes)
    return [*found, *(Judgement(call, None, NOT_COMPARED, "after a refused fit") for call in unreached)]
