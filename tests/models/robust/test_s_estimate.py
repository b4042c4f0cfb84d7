"""The S estimate that starts MM, on many rows and on few."""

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


def test_few_rows_that_the_coefficients_can_fit_exactly_give_no_zero_scale():
    # Any seven coefficients fit seven of twelve rows, but a zero scale takes ten.
    for seed in range(4):
        frame = pd.DataFrame(np.random.default_rng(seed).integers(-9, 10, (12, 7))).add_prefix("x")
        assert rlm("x0 ~ .", frame, method="MM").s > 1e-3
