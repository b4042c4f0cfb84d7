"""The table that docs/prostate.md prints, against table 3.3 of The Elements of Statistical Learning."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.notebook import run_cell

BLANK = np.nan
# The intercept, the eight slopes, the test error and its standard error.
PUBLISHED = {
    "LS": [2.465, 0.680, 0.263, -0.141, 0.210, 0.305, -0.288, -0.021, 0.267, 0.521, 0.179],
    "Best subset": [2.477, 0.740, 0.316, *[BLANK] * 6, 0.492, 0.143],
    "Ridge": [2.452, 0.420, 0.238, -0.046, 0.162, 0.227, 0.000, 0.040, 0.133, 0.492, 0.165],
    "Lasso": [2.468, 0.533, 0.169, BLANK, 0.002, 0.094, BLANK, BLANK, BLANK, 0.479, 0.164],
    "PCR": [2.497, 0.543, 0.289, -0.152, 0.214, 0.315, -0.051, 0.232, -0.056, 0.449, 0.105],
    "PLS": [2.452, 0.419, 0.344, -0.026, 0.220, 0.243, 0.079, 0.011, 0.084, 0.528, 0.152],
}
# Where R itself differs from the book: its intercept, slope of lcavol, test error and standard error.
FROM_R = {
    "Ridge": [2.464171, 0.420981, 0.490353, 0.162266],
    "PCR": [2.496608, 0.550871, 0.449352, 0.106183],
    "PLS": [2.467391, 0.419251, 0.526928, 0.150378],
}


@pytest.fixture(scope="module")
def table():
    page, names = (Path(__file__).parents[1] / "docs" / "prostate.md").read_text(encoding="utf-8"), {}
    for source in re.findall(r"```python\n(.*?)```", page, flags=re.DOTALL):
        if not isinstance(names.get("table"), pd.DataFrame):
            run_cell(source, names)
    return names["table"]


@pytest.mark.parametrize("method", PUBLISHED)
def test_each_method_is_as_near_the_book_as_r_is(table, method):
    np.testing.assert_allclose(
        table[method], PUBLISHED[method], rtol=0, atol=0.016 if method in FROM_R else 0.0005
    )


@pytest.mark.parametrize("method", FROM_R)
def test_the_others_equal_r(table, method):
    np.testing.assert_allclose(table[method].iloc[[0, 1, -2, -1]], FROM_R[method], rtol=0, atol=5e-7)
