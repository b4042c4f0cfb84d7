"""lm against exact rational arithmetic on the doubles that it was given."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from rlike import coef, lm
from tests.numerics.test_least_squares import exact_solution

rational = np.frompyfunc(Fraction, 1, 1)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("degree", "start"), [(5, 0), (9, 3), (1, 10**9), (3, 1990)])
def test_refinement_reaches_the_exact_solution_for_the_stored_doubles(degree, start, weighted):
    rng = np.random.default_rng(degree)
    x = (start + np.arange(40) * 21 / 100)[:, None] ** np.arange(degree + 1)
    y = np.round(np.sin(np.linspace(0, 3, 40)) + rng.normal(0, 1e-3, 40), 5)
    roots = rng.integers(1, 4, 40) if weighted else np.ones(40, int)
    frame = pd.DataFrame(x[:, 1:]).add_prefix("x").assign(y=y)
    fit = lm("y ~ .", frame, weights=roots**2 if weighted else None, tol=1e-12)
    exact = exact_solution(rational(x) * roots[:, None].astype(object), rational(y) * roots.astype(object))
    np.testing.assert_allclose(coef(fit), exact, rtol=1e-11)
