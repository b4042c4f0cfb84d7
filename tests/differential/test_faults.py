"""The tester excuses right answers and no wrong ones. R's answers are recorded, so these need no R."""

import re
from dataclasses import replace

import numpy as np
import pytest

from rlike import data, lars
from tests.differential import proofs
from tests.differential.calls import GENERATORS, draw_case, verb
from tests.differential.comparing import has_text
from tests.differential.faults import FAULTS, verdicts_on_fault
from tests.differential.judging import EXCUSED, KINDS, NOT_COMPARED, UNEXPLAINED, judge, judgements
from tests.differential.kinds.kind import Proof, Remedy
from tests.differential.recording import SEEDS, Recorded
from tests.differential.running import Trial
from tests.differential.session import HERE


@pytest.fixture(scope="module")
def recorded():
    return Recorded()


@pytest.mark.parametrize("topic", GENERATORS)
def test_a_planted_fault_is_caught_where_the_right_answer_is_excused(topic, recorded):
    for seed in SEEDS[topic]:
        case = draw_case(topic, seed)
        clean = {found.call: found.verdict for found in judgements(case, recorded)}
        assert UNEXPLAINED not in clean.values()
        assert set(verdicts_on_fault(topic, [seed], recorded)) == {UNEXPLAINED}
        with FAULTS[topic].planted():
            moves = {(clean[found.call], found.verdict) for found in judgements(case, recorded)}
        assert (EXCUSED, UNEXPLAINED) in moves


def test_each_kind_names_calls_that_its_topics_draw():
    drawn = {
        topic: {verb(call) for seed in range(100) for call in draw_case(topic, seed).calls}
        for topic in GENERATORS
    }
    every = set().union(*drawn.values())
    for kind in KINDS:
        assert set(kind.calls.split()) <= every, kind.name
        assert any(drawn[topic] & set(kind.calls.split()) for topic in kind.topics.split()), kind.name
    assert len({kind.name for kind in KINDS}) == len(KINDS)


@pytest.fixture
def slightly_wrong(recorded):
    outcome = Trial(draw_case("predict", SEEDS["predict"][0]), recorded).outcomes["predict(fit, new)"]
    right = np.array(outcome.step["values"], dtype=float)
    return replace(outcome, step=outcome.step | {"labels": []}, value=right * (1 + 1e-6))


@pytest.mark.parametrize(
    ("topics", "calls", "check", "verdict"),
    [
        ("predict", "predict", "values", EXCUSED),
        ("predict", "fitted", "values", UNEXPLAINED),
        ("lm", "predict", "values", UNEXPLAINED),
        ("predict", "predict", "all but the last", NOT_COMPARED),
        ("predict", "predict", "nothing", NOT_COMPARED),
    ],
)
def test_a_kind_must_name_the_call_and_check_its_value(slightly_wrong, topics, calls, check, verdict):
    part = {"values": slice(None), "all but the last": slice(-1), "nothing": slice(0)}[check]
    kind = Proof("", topics, calls, lambda found: (found.value == slightly_wrong.value)[part].all())
    assert judge(slightly_wrong, [kind])[0] == verdict


def test_a_remedy_that_changes_nothing_lends_no_tolerance(slightly_wrong):
    assert judge(slightly_wrong, [Remedy("", "predict", "predict", tolerance=1e-4)])[0] == UNEXPLAINED


@pytest.mark.parametrize(
    ("found", "expected", "is_same"),
    [("a  2.50", "a 2.504", True), ("a 2.50", "a 2.51", False), ("1.05", "1", False), ("b 2", "a 2", False)],
)
def test_printed_numbers_are_equal_to_the_digits_shown(found, expected, is_same):
    assert has_text([found], [expected]) == is_same


def test_the_proofs_reject_wrong_answers():
    cars = data("mtcars")
    x, y = cars[["wt", "hp", "qsec"]], cars["mpg"]
    path, problem = lars(x, y).coef().to_numpy(), proofs.LeastAngle(x, y, "lasso", True, True)
    paths = path, path[:-1], path[1:], 0.9 * path, np.delete(path, 1, axis=0)
    assert [problem.is_path(found) for found in paths] == [True, False, False, False, False]
    subsets, singles = proofs.Subsets(x, y, np.ones(32), True), np.eye(3, dtype=bool)
    verdicts = [subsets.confirm(singles[[at]], "exhaustive", [], [1], 1) for at in range(3)]
    assert verdicts == [True, False, False]
    assert not subsets.confirm(singles[[0]], "exhaustive", [], [1], 2)
    assert not subsets.confirm(singles[[0]], "exhaustive", [], [1, 2], 1)


def test_no_two_remedies_share_a_name():
    names = [
        name
        for path in HERE.glob("kinds/*.R")
        for name in re.findall(r"^\S+(?= <- )", path.read_text(), re.M)
    ]
    assert len(names) == len(set(names))
