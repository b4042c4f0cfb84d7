"""Replays a recorded case against rlike and compares each statement with R's answer."""

import functools
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rlike
from rlike.errors import RlikeError, RlikeWarning
from tests.notebook import assert_same_lines, run_cell
from tests.parity import base_r
from tests.parity.near import is_near

HERE = Path(__file__).parent


def recorded_cases(topic):
    lines = (HERE / "recorded" / f"{topic}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


@functools.cache
def _datasets():
    return {name: rlike.data(name) for name in rlike.data().index}


def fresh_namespace():
    namespace = {"r": base_r, "np": np, "pd": pd}
    exec("from rlike import *", namespace)
    return namespace | {name: frame.copy(deep=False) for name, frame in _datasets().items()}


def _without_ones(shape):
    return [size for size in shape if size != 1]


def _assert_same_labels(expected, value):
    axes = [axis for axis in getattr(value, "axes", []) if len(axis) != 1]
    for position, labels in enumerate(expected):
        if labels and len(labels) > 1:
            found = [str(label) for label in axes[position]] if position < len(axes) else None
            is_unlabelled = found is None or found == [str(at) for at in range(len(found))]
            if is_unlabelled and all(label.isdigit() for label in labels):
                continue  # R numbers rows that have no labels, and rlike does not.
            assert found == labels, f"labels: R {labels[:12]}, rlike {found and found[:12]}"


def assert_same_value(step, value, tolerance):
    shape = np.shape(value)
    assert _without_ones(shape) == _without_ones(step["shape"]), f"shape: R {step['shape']}, rlike {shape}"
    _assert_same_labels(step["labels"], value)
    items = [None if pd.isna(item) else item for item in np.asarray(value, dtype=object).ravel()]
    if step["is_text"]:
        found = [None if item is None else str(item) for item in items]
        assert found == step["values"], f"R {step['values'][:12]}, rlike {found[:12]}"
        return
    expected = np.array(step["values"], dtype=float)
    # An entry far below the largest carries the rounding error of the largest.
    floor = 1e-4 * np.abs(expected[np.isfinite(expected)]).max(initial=0) or 1.0
    np.testing.assert_allclose(np.array(items, dtype=float), expected, rtol=tolerance, atol=tolerance * floor)


def _assert_mentions(words, message):
    missing = [word for word in words if word.lower() not in message.lower()]
    assert message, "there was no message"
    assert not missing, f"the message {message!r} does not mention {missing}"


def _assert_same_text(expected, text, case):
    if not (case.get("near") and is_near(expected, text.splitlines(), case["tol"])):
        assert_same_lines(expected, text)


def _check_step(step, namespace, case):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RlikeWarning)
        if step["kind"] == "fails":
            with pytest.raises(RlikeError) as failure:
                run_cell(step["python"], namespace)
            _assert_mentions(step["mentions"], str(failure.value))
            return
        value, printed = run_cell(step["python"], namespace)
    match step["kind"]:
        case "run":
            _assert_same_text(step["text"], printed, case)
        case "shown":
            _assert_same_text(step["text"], f"{printed}{value!r}\n", case)
        case "warns":
            _assert_mentions(step["mentions"], " ".join(str(warning.message) for warning in caught))
        case _:
            assert_same_value(step, value, case["tol"])


def replay(case):
    namespace = fresh_namespace()
    for step in case["steps"]:
        try:
            _check_step(step, namespace, case)
        except BaseException as error:
            error.add_note(f"R:      {step['r']}\nPython: {step['python']}")
            raise
