"""Runs a case in R and in rlike, and finds the calls on which they disagree."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rlike.errors import RlikeError, RlikeWarning
from tests.differential.calls import verb
from tests.differential.comparing import difference
from tests.notebook import run_cell
from tests.parity.replay import fresh_namespace

# leaps prints this while it fits dependent columns. rlike warns instead.
LEAPS_REMARK = "Reordering variables and trying again:"


@dataclass(frozen=True, eq=False)
class Outcome:
    """One call: R's recorded `step`, and rlike's value, text or error."""

    trial: "Trial"
    call: str
    step: dict
    value: object = None
    text: str = ""
    error: Exception | None = None

    @property
    def verb(self):
        return verb(self.call)

    @property
    def r_refuses(self):
        return self.step["kind"] == "error"

    @cached_property
    def difference(self):
        """How the two sides differ, or "" if they agree or both refuse."""
        if self.error:
            both_refuse = self.r_refuses and isinstance(self.error, RlikeError)
            return "" if both_refuse else f"rlike raises {type(self.error).__name__}: {self.error}"
        if self.r_refuses:
            return f"only R refuses: {self.step['message']}"
        return difference(self, self.step, self.trial.case.tolerance)


class Trial:
    """A case with both sides' answers, and the means to ask R for second opinions on it."""

    def __init__(self, case, session):
        self.case, self._session, self._known = case, session, {}
        self.namespace, self.outcomes = fresh_namespace(), {}
        self._steps = self._ask(case)
        for position, (call, step) in enumerate(zip([*case.setup, *case.calls], self._steps, strict=True)):
            outcome = self._run(call, step)
            if position >= len(case.setup) or outcome.difference:
                self.outcomes[call] = outcome
            if " <- " in call and outcome.error:
                break

    def _ask(self, case):
        steps = self._session.ask(str(case))
        for step in steps:
            if "text" in step:
                step["text"] = [line for line in step["text"] if line != LEAPS_REMARK]
        return steps

    def _run(self, call, step):
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.simplefilter("ignore", RlikeWarning)
            try:
                # A user writes a named list as a plain dict, and the Call line shows what was written.
                value, text = run_cell(step["python"].replace("r.list({", "({"), self.namespace)
                text += f"{value!r}\n" * call.startswith("printed(")
            except Exception as error:
                return Outcome(self, call, step, error=error)
        return Outcome(self, call, step, value, text)

    @property
    def fit(self):
        """The statement that fits the model."""
        return self.case.calls[0]

    def once(self, function, *arguments):
        """The result of `function(self, *arguments)`, worked out once."""
        if (function, arguments) not in self._known:
            self._known[function, arguments] = function(self, *arguments)
        return self._known[function, arguments]

    def opinion(self, calls, *remedies):
        """R's answers to some calls, by call, once the remedies have been run on the case's data."""
        return self.once(Trial._opinion, tuple(calls), remedies)

    def _opinion(self, calls, remedies):
        setup = [f"r_only({line})" for line in (*self.case.setup, *remedies)]
        return dict(zip(calls, self._ask(self.case._replace(setup=setup, calls=calls)), strict=True))

    def under(self, *remedies):
        """R's answers to the case's own calls, given the remedies."""
        return self.opinion(self.case.calls, *remedies)

    def numbers(self, expression, *remedies):
        """The value of an R expression after the fit, as an array; None if R refuses."""
        step = self.opinion([self.fit, expression], *remedies)[expression]
        return np.array(step["values"], dtype=float).reshape(step["shape"]) if "values" in step else None

    def holds(self, condition, *remedies):
        """Whether R finds a condition true after the fit."""
        found = self.numbers(condition, *remedies)
        return found is not None and bool((found == 1).all())

    def refitted(self, fit):
        """The case with another fitting statement, on both sides."""
        return self.once(Trial._refitted, fit)

    def _refitted(self, fit):
        return Trial(self.case._replace(calls=[fit, *self.case.calls[1:]]), self._session)
