from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlike.numerics import refinement
from rlike.numerics.blocks import Rows
from rlike.numerics.least_squares import solve
from rlike.numerics.triangle import triangle_of


def fit(x, y, intercept=True, **options):
    return solve(triangle_of(Rows.of(np.column_stack([x, y]))), intercept, **options)


def independent_columns(x):
    kept = []
    for column in range(x.shape[1]):
        if np.linalg.matrix_rank(x[:, [*kept, column]]) > len(kept):
            kept.append(column)
    return kept


def exact_solution(x, y):
    """The normal equations, solved in rational numbers."""
    both = np.vectorize(Fraction)(np.column_stack([x, y]))
    system = both[:, :-1].T @ both
    for pivot in range(len(system)):
        system[pivot] /= system[pivot, pivot]
        for row in set(range(len(system))) - {pivot}:
            system[row] -= system[row, pivot] * system[pivot]
    return system[:, -1].astype(float)


@given(st.integers(0, 2**32 - 1), st.integers(1, 12), st.integers(1, 9), st.booleans())
def test_columns_are_aliased_from_left_to_right(seed, count, width, intercept):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 2, (count, width)).astype(float)
    y = rng.normal(size=count)
    full = np.column_stack([np.ones(count), x]) if intercept else x
    kept = independent_columns(full)
    solution = fit(x, y, intercept)
    expected = np.linalg.lstsq(full[:, kept], y)[0]
    assert list(solution.estimable) == kept
    np.testing.assert_allclose(solution.coefficients[kept, 0], expected, atol=1e-10)
    np.testing.assert_allclose(solution.rss, np.sum((y - full[:, kept] @ expected) ** 2), atol=1e-10)
    root = solution.covariance_root()
    np.testing.assert_allclose(root @ root.T, np.linalg.inv(full[:, kept].T @ full[:, kept]), atol=1e-9)
    aliased, multiples = solution.dependencies()
    np.testing.assert_allclose(full[:, kept] @ multiples, x[:, aliased], atol=1e-10)


@pytest.mark.parametrize("shifts", [(0, 1e12), (1e12, 0)])
def test_a_shifted_copy_is_aliased_in_either_order(shifts):
    x, y = np.random.default_rng(1).normal(size=(2, 30))
    assert list(fit(x[:, None] + shifts, y).kept) == [0]


@pytest.mark.parametrize(("degree", "start"), [(5, 0), (9, 3), (1, 1e12), (3, 1990)])
def test_refinement_reaches_the_exact_solution(degree, start):
    rng = np.random.default_rng(degree)
    powers = np.vander(start + np.linspace(0, 8, 40), degree + 1, increasing=True)
    y = np.sin(np.linspace(0, 3, 40)) + rng.normal(0, 1e-3, 40)
    solution = fit(powers[:, 1:], y, tol=1e-12)
    for _ in range(refinement.corrections_needed(solution)):
        rows = Rows.of(np.column_stack([powers[:, 1:], y]))
        solution = refinement.corrected(solution, refinement.gradient(solution, rows))
    np.testing.assert_allclose(solution.coefficients[:, 0], exact_solution(powers, y), rtol=1e-11)
