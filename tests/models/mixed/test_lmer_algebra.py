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


@pytest.mark.parametrize("random", [*RANDOM_PARTS, "(x | a) + (1 | mid) + (1 | top)"])
def test_the_errors_of_predictions_for_new_pairs_of_groups_are_those_of_the_dense_formulas(random):
    d, rng = rows(), np.random.default_rng(3)
    if "/" in random:
        new = d.head(40).assign(x=rng.normal(size=40))
    else:
        new = d.apply(lambda column: rng.permutation(column.to_numpy())).head(40)
    fit = lmer(f"y ~ x + z + {random}", d, weights="w")
    both = lmer(f"y ~ x + z + {random}", pd.concat([d, new], ignore_index=True))
    whole = np.hstack([both.getME("X"), both.getME("Z") @ fit.getME("Lambda").toarray()])
    old, later = whole[: len(d)], whole[len(d) :]
    precision = old.T * d.w.to_numpy() @ old + np.diag(np.arange(whole.shape[1]) >= 3)
    variances = (later.T * np.linalg.solve(precision, later.T)).sum(axis=0)
    np.testing.assert_allclose(fit.predict(new, se_fit=True).se_fit, fit.sigma() * variances**0.5, 1e-7)


def test_an_unseen_group_adds_its_variance_and_a_missing_one_has_no_error():
    fit, new = lmer("y ~ x + (1 | a) + (1 | b)", rows()), {"x": [1, 1], "a": [99, None], "b": [2, 2]}
    without = fit.predict(new, "~(1 | b)", se_fit=True).se_fit
    unseen = fit.predict(new, allow_new_levels=True, se_fit=True).se_fit
    np.testing.assert_allclose(unseen**2, without**2 + fit.VarCorr().a.iloc[0, 0])
    assert np.isnan(fit.predict(new | {"a": [1, None]}, se_fit=True).se_fit).tolist() == [False, True]
