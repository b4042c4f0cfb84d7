"""How many columns a user's contrasts give. The expected values are R's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rlike import coef, data, lm, model_matrix, summary

PLANTS = data("PlantGrowth")
TREND, FILLED = np.array([[-1], [0], [1]]), [[-1, 0.4082483], [0, -0.8164966], [1, 0.4082483]]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (TREND, TREND),
        (np.eye(3), np.eye(3)),
        (np.c_[np.eye(3), 1:4], np.c_[np.eye(3), 1:4]),
        ([-1, 0, 1], FILLED),
        (lambda levels: TREND, FILLED),
        (lambda levels: np.eye(3), np.eye(3)[:, :2]),
    ],
)
def test_only_a_matrix_is_used_as_it_is(given, expected):
    assert_allclose(model_matrix("~ group", PLANTS, {"group": given}).iloc[::10, 1:], expected, atol=1e-7)


@pytest.mark.parametrize(
    ("term", "expected"),
    [("C(group, trend)", FILLED), ("C(group, every)", np.eye(3)[:, :2]), ("C(group, every, 3)", np.eye(3))],
)
def test_c_resizes_a_matrix(term, expected):
    found = model_matrix(f"~ {term}", PLANTS, env={"trend": TREND, "every": np.eye(3)})
    assert_allclose(found.iloc[::10, 1:], expected, atol=1e-7)


def test_fits_with_fewer_and_more_columns():
    trend = lm("weight ~ group", PLANTS, contrasts={"group": TREND})
    assert summary(trend).coefficients.iloc[1, 3] == pytest.approx(0.116710696136)
    every = lm("weight ~ group", PLANTS, contrasts={"group": np.eye(3)})
    assert_allclose(coef(every), [5.526, -0.494, -0.865, np.nan])
