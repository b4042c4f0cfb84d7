"""Runs cases in R and in rlike, and finds the calls on which they disagree."""

import json
import os
import subprocess
import tempfile
import warnings
from dataclasses import dataclass, field
from pathlib import Path

from rlike.errors import RlikeError, RlikeWarning
from tests.differential.calls import Case
from tests.notebook import assert_same_lines, run_cell
from tests.parity import base_r
from tests.parity.replay import HERE, assert_same_value, fresh_namespace

# leaps prints this while it fits dependent columns. rlike warns instead.
LEAPS_REMARK = "Reordering variables and trying again:"


def ask_r(cases):
    """R's recording of each case. One R process answers them all."""
    if not cases:
        return []
    shimmed = ",".join(name for name, value in vars(base_r).items() if callable(value))
    with tempfile.TemporaryDirectory() as folder:
        questions, answers = Path(folder, "cases.R"), Path(folder, "answers.jsonl")
        questions.write_text("".join(map(str, cases)), encoding="utf-8")
        settings = {"CASES": str(questions), "ANSWERS": str(answers)}
        command = [os.environ.get("RSCRIPT", "Rscript"), str(Path(__file__).with_name("answer.R")), shimmed]
        subprocess.run(command, cwd=HERE, env=os.environ | settings, check=True)
        return [json.loads(line) for line in answers.read_text(encoding="utf-8").splitlines()]


@dataclass
class Outcome:
    """One call: R's `step`, and rlike's value, text or error. `difference` is empty if they agree."""

    case: Case
    position: int
    step: dict
    tolerance: float
    namespace: dict
    value: object = None
    text: str = ""
    error: Exception | None = None
    difference: str = ""
    # R's recordings of the case under each remedy, by name.
    opinions: dict = field(default_factory=dict)

    def under(self, remedy):
        """R's answer to this call under a remedy, if that was tried."""
        return self.opinions[remedy]["steps"][self.position] if remedy in self.opinions else None

    def answer_to(self, call):
        """R's answer to another call of the case."""
        return self.opinions["plain"]["steps"][len(self.case.setup) + self.case.calls.index(call)]

    @property
    def call(self):
        return self.case.calls[self.position - len(self.case.setup)]


def _run(outcome):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", RlikeWarning)
        try:
            # A user writes a named list as a plain dict, and the Call line shows what was written.
            source = outcome.step["python"].replace("r.list({", "({")
            outcome.value, outcome.text = run_cell(source, outcome.namespace)
            if outcome.step["kind"] == "shown":
                outcome.text += f"{outcome.value!r}\n"
        except Exception as error:
            outcome.error = error


def difference(step, value, text, tolerance):
    try:
        if step["kind"] == "value":
            assert_same_value(step, value, tolerance)
        else:
            assert_same_lines(step["text"], text)
    except AssertionError as error:
        return str(error).strip()
    return ""


def _compare(outcome):
    step, error = outcome.step, outcome.error
    if step["kind"] == "error" and not error:
        return f"only R refuses: {step['message']}"
    if error:
        both_refuse = step["kind"] == "error" and isinstance(error, RlikeError)
        return "" if both_refuse else f"rlike raises {type(error).__name__}: {error}"
    return difference(step, outcome.value, outcome.text, outcome.tolerance)


def outcomes(case, recording):
    """An outcome for each call, up to an assignment that is refused or goes two ways."""
    namespace = fresh_namespace()
    for position, step in enumerate(recording["steps"]):
        if "text" in step:
            step["text"] = [line for line in step["text"] if line != LEAPS_REMARK]
        outcome = Outcome(case, position, step, recording["tol"], namespace)
        _run(outcome)
        outcome.difference = _compare(outcome)
        if position >= len(case.setup) or outcome.difference:
            yield outcome
        if " <- " in step["r"] and (outcome.error or outcome.difference or step["kind"] == "error"):
            return
