"""A float32 column meets a typed number in its own precision."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, strategies as st

from rlike import model_frame

DOSES = [0.1, 0.2, 0.3, 1.0, None]
FRAMES = {
    "numpy": lambda: pd.DataFrame({"dose": pd.Series(DOSES, dtype="float32")}),
    "nullable": lambda: pd.DataFrame({"dose": pd.Series(DOSES, dtype="Float32")}),
    "arrow": lambda: pa.table({"dose": pa.array(DOSES, pa.float32())}),
    "polars": lambda: pl.DataFrame({"dose": pl.Series(DOSES, dtype=pl.Float32)}),
}


def evaluated(text, rows):
    return np.asarray(model_frame(f"~ dose + I(as.numeric({text}))", rows))[:, 1].tolist()


@pytest.mark.parametrize("kind", FRAMES)
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("dose <= 0.3", [1, 1, 1, 0]),
        ("0.3 == dose", [0, 0, 1, 0]),
        ("abs(-dose) > 0.2", [0, 0, 1, 1]),
        ("dose < 1e300", [1, 1, 1, 1]),
        ("dose %in% c(0.1, 1)", [1, 0, 0, 1]),
        ("match(dose, c(0.3, 0.2), 0)", [0, 2, 1, 0]),
        ("cut(dose, c(0, 0.3, 2))", [1, 1, 1, 2]),
        ("cut(dose, c(0.1, 0.2, 1), include.lowest = TRUE)", [1, 1, 2, 2]),
        ("findInterval(dose, c(0.1, 0.3), left.open = TRUE)", [0, 1, 1, 2]),
    ],
)
def test_a_stored_number_equals_the_typed_one(kind, text, expected):
    assert evaluated(text, FRAMES[kind]()) == expected


@given(st.lists(st.integers(-999, 999), min_size=2, max_size=9), st.sampled_from(["<", "<=", "==", "!="]))
def test_comparisons_agree_with_doubles(hundredths, operator):
    doubles = pd.DataFrame({"dose": np.array(hundredths) / 100})
    text = f"dose {operator} {hundredths[0] / 100}"
    assert evaluated(text, doubles.astype("float32")) == doubles.eval(text).tolist()
