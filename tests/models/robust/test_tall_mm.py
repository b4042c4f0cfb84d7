"""The S estimate of many rows, against a general minimizer."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq, minimize

from rlike import rlm


@pytest.mark.parametrize("share", [0.1, 0.45])
def test_the_scale_is_the_least_that_any_line_has(share):
    rng, n = np.random.default_rng(2), 1500
    is_bad = rng.random(n) < share
    x = rng.normal(size=n) + 6 * is_bad
    y = np.where(is_bad, -4, 1 + 2 * x) + rng.normal(size=n)

    def scale_of(line):
        squares = np.square((y - line[0] - line[1] * x) / 1.548)
        return brentq(lambda s: (1 - np.maximum(1 - squares / s**2, 0) ** 3).sum() - (n - 2) / 2, 0.01, 100)

    least = min(minimize(scale_of, start, tol=1e-7).fun for start in ([1, 2], [1, -1], [-4, 0]))
    assert rlm("y ~ x", pd.DataFrame({"x": x, "y": y}), method="MM").s == pytest.approx(least, rel=1e-7)
