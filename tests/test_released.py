"""What the manual of the last release promised still holds: each signature, and each part of each fit.

`released.json` was written from that release. A change that breaks it needs an upgrade step in the changelog.
"""

import inspect
import json
from pathlib import Path

import pytest

import rlike
from tests.fitters.registry import every_fitter, training_rows

RELEASED = json.loads(Path(__file__).with_name("released.json").read_text(encoding="utf-8"))
CHANGED_DEFAULTS = {("predict", "rankdeficient"), ("read_table", "quote")}
# None now stands for the same labels, since fixest's plot has others.
CHANGED_DEFAULTS |= {("coefplot", "xlab"), ("coefplot", "ylab")}


def shown(default):
    return getattr(default, "__name__", repr(default))


@pytest.mark.parametrize("name", RELEASED["signatures"])
def test_a_released_call_keeps_its_meaning(name):
    parameters = inspect.signature(getattr(rlike, name)).parameters
    positional = [one.name for one in parameters.values() if one.kind <= one.POSITIONAL_OR_KEYWORD]
    released = RELEASED["signatures"][name]
    assert positional[: len(released["positional"])] == released["positional"]
    assert released["defaults"].keys() <= parameters.keys()
    for parameter, default in released["defaults"].items():
        assert shown(parameters[parameter].default) == default or (name, parameter) in CHANGED_DEFAULTS


@every_fitter
def test_a_released_part_is_still_a_part_and_a_method_a_method(fitter):
    released = RELEASED["parts"].get(fitter.label or fitter.function.__name__, {})
    fit = fitter.fit(training_rows())
    found = {name: callable(getattr(fit, name)) for name in released if name in dir(fit)}
    assert found == released
