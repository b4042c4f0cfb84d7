"""Declares many calls in few words: each is timed beside R at textbook size and at a large size."""

import re
from dataclasses import dataclass, replace

from tests.benchmarks.workload import R, Rlike, Workload

NO_NUMBERS = "0"
NO_COUNTERPART = ""


@dataclass(frozen=True)
class Call:
    """`r` and `r_answer` are the same in R's spelling, unless given. `sized` calls read the data."""

    run: str
    answer: str = "result"
    r: str | None = None
    r_answer: str | None = None
    sized: bool = True
    tolerance: float = 1e-6


def in_r(python):
    """R's spelling of a call or an answer, by the naming rule."""
    text = re.sub(r"'([^']*~[^']*)'", r"\1", python)
    text = re.sub(r"(?<=[a-z)])\.(?=[a-zA-Z]\w*(?![\w.]*'))", "$", text)
    text = re.sub(r"(?<=[a-z])_(?=[a-zA-Z])", ".", text).replace("lambda_", "lambda")
    return text.replace("True", "TRUE").replace("False", "FALSE")


def at_both_sizes(make, small, large, ours, theirs, calls):
    """`ours` and `theirs` are Codes that give the setup. A call that is not `sized` is timed once."""
    for label, size, ratio in (("small", small, 1), ("large", large, 2)):
        for call in (Call(one) if isinstance(one, str) else one for one in calls):
            if not call.sized and label == "large":
                continue
            r_run = in_r(call.run) if call.r is None else call.r
            r = replace(theirs, run=theirs.run.format(r_run), answer=call.r_answer or in_r(call.answer))
            yield Workload(
                f"{call.run}, {label}",
                make,
                size,
                small,
                replace(ours, run=ours.run.format(call.run), answer=call.answer),
                {"R": r} if r_run else {},
                ratio=ratio if r_run else None,
                tolerance=call.tolerance,
                batched=True,
            )


def setups(python, r, reset="", run="{}", r_run="{}"):
    """The `ours` and `theirs` of `at_both_sizes`. A call goes in the braces of `run`."""
    return Rlike(run, setup=python, reset=reset), R(r_run, setup=r)


def fresh(*names):
    """A reset that gives each named fit a copy which has kept nothing from the last run."""
    return "from dataclasses import replace; " + "; ".join(f"{name} = replace({name})" for name in names)


def unsized(run, answer=NO_NUMBERS, r=None, r_answer=None):
    return Call(run, answer, r, r_answer, sized=False)
