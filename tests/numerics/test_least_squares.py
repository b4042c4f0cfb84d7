import numpy as np
import pytest
from hypothesis import given, strategies as st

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
    both = np.column_stack([x, y])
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


@pytest.mark.parametrize("seed", range(5))
def test_leverages_of_a_hard_design_keep_their_digits(seed):
    u, v, y = np.random.default_rng(seed).normal(size=(3, 140))
    # Whole numbers of 256ths, so that the products are exact and both designs span the same space.
    u, v = np.round(256 * u) / 256, np.round(256 * v) / 256

    def columns(x):
        return np.column_stack([x, x * x, v, x * v, x * x * v])

    basis = np.linalg.qr(np.column_stack([np.ones(140), columns(u)]))[0]
    solution = solve(triangle_of(Rows.of(np.column_stack([columns(u + 2000), y]))))
    np.testing.assert_allclose(solution.unscaled_variances(columns(u + 2000)), (basis**2).sum(axis=1), 8e-9)
