"""Random problems for the shrinkage solvers."""

import numpy as np
from hypothesis import strategies as st

from rlike.models.shrinkage.solver.problem import Problem
from rlike.numerics.blocks import Rows
from rlike.numerics.triangle import triangle_of

seeds = st.integers(0, 2**32 - 1)
shapes = st.sampled_from([(40, 1), (40, 6), (13, 12), (8, 20)])


def problem_of(x, y):
    rows = Rows.of(np.column_stack([x, y]))
    return (
        Problem.of_rows(rows, True) if len(x) <= x.shape[1] else Problem.of_triangle(triangle_of(rows), True)
    )


def correlated(seed, rows, columns):
    """Standardized predictors, a centred response, and their problem."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns)) + rng.choice([0, 1, 5]) * rng.normal(size=(rows, 1))
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    y = x @ (rng.normal(size=columns) * (rng.random(columns) < 0.6)) + rng.normal(size=rows)
    return x, y - y.mean(), problem_of(x, y).standardized()


def orthogonal(slopes, rows=16):
    """Orthogonal columns of unit variance, with exactly these least-squares slopes."""
    noise = np.random.default_rng(1).normal(size=(rows, len(slopes) + 1))
    columns = np.linalg.qr(noise - noise.mean(axis=0))[0] * rows**0.5
    return problem_of(columns[:, 1:], columns @ [1, *slopes]).standardized()
