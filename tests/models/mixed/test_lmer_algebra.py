"""The blocked factorization and the criterion's derivatives, against dense matrices."""

import numpy as np
import pandas as pd
import pytest

from rlike import lmer
from rlike.models.mixed.products import RandomRows

RANDOM_PARTS = [
    "(1 | a)",
    "(x + z | a)",
    "(x || a)",
    "(1 | top/mid/a)",
    "(x | a) + (z | mid)",
    "(1 | a) + (1 | b)",
    "(x | a) + (z | b) + (1 | top) + (0 + x | top)",
    "(1 | many) + (x | a) + (x | b)",
]


def rows(seed=1, n=260):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame(
        {"a": rng.integers(0, 30, n), "b": rng.integers(0, 7, n), "many": rng.integers(0, 50, n)}
    )
    d = d.assign(mid=d.a // 3, top=(d.a // 3) ** 2 // 25, x=rng.normal(3, 2, n), z=rng.normal(size=n))
    effects = sum(rng.normal(size=50)[d[name]] for name in ("a", "b", "top"))
    return d.assign(
        y=d.x * (1 + rng.normal(size=30)[d.a]) + effects + rng.normal(size=n), w=rng.uniform(1, 9, n)
    )


def dense_criterion(x, y, v, reml):
    inverse = np.linalg.inv(v)
    information = x.T @ inverse @ x
    residuals = y - x @ np.linalg.solve(information, x.T @ inverse @ y)
    df = len(y) - reml * x.shape[1]
    logs = np.linalg.slogdet(v)[1] + reml * np.linalg.slogdet(information)[1]
    return logs + df * (1 + np.log(2 * np.pi * (residuals @ inverse @ residuals) / df))


@pytest.mark.parametrize("reml", [True, False])
@pytest.mark.parametrize("random", RANDOM_PARTS)
def test_the_criterion_and_the_modes_are_those_of_the_dense_formulas(random, reml):
    d = rows()
    fit = lmer(f"y ~ x + z + {random}", d, REML=reml, weights="w")
    x, y, factor = fit.getME("X").to_numpy(), d.y.to_numpy(), fit.getME("Lambda").toarray()
    spread = fit.getME("Z") @ factor
    v = spread @ spread.T + np.diag(1 / d.w)
    assert fit.converged
    assert -2 * fit.logLik() == pytest.approx(dense_criterion(x, y, v, reml), abs=1e-8)
    modes = factor @ spread.T @ np.linalg.solve(v, y - x @ fit.fixef().to_numpy())
    np.testing.assert_allclose(fit.getME("b"), modes, atol=1e-8)
    np.testing.assert_allclose(
        fit.vcov(), fit.sigma() ** 2 * np.linalg.inv(x.T @ np.linalg.solve(v, x)), 1e-7
    )


@pytest.mark.parametrize("reml", [True, False])
@pytest.mark.parametrize("is_singular", [False, True])
@pytest.mark.parametrize("random", RANDOM_PARTS)
def test_the_derivatives_and_conditional_variances_are_those_of_the_dense_formulas(random, is_singular, reml):
    d, rng = rows(), np.random.default_rng(2)
    fit = lmer(f"y ~ x + z + {random}", d, REML=reml, weights="w")
    structure = fit._structure
    roots = [rng.normal(size=(width, width - is_singular)) for width in structure.widths]
    parameters = np.concatenate([(root @ root.T)[np.triu_indices(len(root))] for root in roots])
    point, random_rows = fit._problem.at(parameters), RandomRows.of(structure, fit.model_data.predictors)
    z = random_rows.cross(np.eye(len(d))).T
    g = np.einsum("na,aib->inb", z, structure.directions(z.T), optimize=True)
    covariance = np.tensordot(parameters, g, 1)
    x, y, v = fit.getME("X").to_numpy(), d.y.to_numpy(), covariance + np.diag(1 / d.w)
    assert point.value == pytest.approx(dense_criterion(x, y, v, reml), abs=1e-8)
    inverse, df = np.linalg.inv(v), len(d) - 3 * reml
    p = inverse - inverse @ x @ np.linalg.solve(x.T @ inverse @ x, x.T @ inverse)
    weighted, moved, squares = (p if reml else inverse) @ g, g @ (p @ y), y @ p @ y
    shares = moved @ p @ y / squares
    np.testing.assert_allclose(point.gradient, np.einsum("iaa->i", weighted) - df * shares, 1e-7, 1e-7)
    hessian = df * (2 * moved @ p @ moved.T / squares - np.outer(shares, shares))
    hessian -= np.einsum("iab,jba->ij", weighted, weighted)
    np.testing.assert_allclose(point.curvature(True), hessian, atol=1e-6 * np.abs(hessian).max())
    variances = (covariance - covariance @ inverse @ covariance).diagonal()
    np.testing.assert_allclose(point.factorization.row_variances(random_rows), variances, atol=1e-9)
