import re

import pytest

from tests.parity.near import is_near
from tests.parity.replay import HERE, recorded_cases, replay

CASES = [
    pytest.param(case, id=f"{path.stem}: {case['name']}")
    for path in sorted(HERE.glob("recorded/*.jsonl"))
    for case in recorded_cases(path.stem)
]


@pytest.mark.parametrize("case", CASES)
def test_agrees_with_r(case):
    replay(case)


@pytest.mark.parametrize("path", sorted(HERE.glob("cases/*.R")), ids=lambda path: path.stem)
def test_every_case_is_recorded(path):
    names = re.findall(r"^## (.*?)(?: tol=\S+(?: near)?)? *$", path.read_text(encoding="utf-8"), re.M)
    assert names == [case["name"] for case in recorded_cases(path.stem)]


@pytest.mark.parametrize(
    "step",
    [
        {"python": "[1, 2.0001]", "kind": "value", "values": ["1", "2"], "labels": []},
        {"python": "[1, np.nan]", "kind": "value", "values": ["1", "2"], "labels": []},
        {"python": "[1, 2]", "kind": "value", "values": ["1", "2"], "labels": [["a", "b"]]},
        {"python": "print(' a')", "kind": "run", "text": ["a"]},
        {"python": "data('none')", "kind": "fails", "mentions": ["absent"]},
        {"python": "1", "kind": "warns", "mentions": []},
    ],
)
def test_a_disagreement_is_caught(step):
    with pytest.raises(AssertionError):
        replay({"tol": 1e-8, "steps": [{"r": "", "shape": [2], "is_text": False} | step]})


@pytest.mark.parametrize(
    ("found", "agrees"),
    [
        (["sd  1.235 on 12", "iterations: 9"], True),
        (["sd 1.237 on 12"], False),
        (["sd 1.234 on 13"], False),
        (["se 1.235 on 12"], False),
        (["sd  1.234 on 12"], False),
    ],
)
def test_near_allows_only_the_last_digit_and_the_solver(found, agrees):
    assert is_near(["sd 1.234 on 12", "iterations: 4"], found, 1e-4) == agrees
