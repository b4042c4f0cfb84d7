"""Every solver against the optimality conditions, which define the answer, and against closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit, softmax

from rlike.models.elastic_net.solver import descent
from rlike.models.elastic_net.solver.covariance import Moments, covariance_path
from rlike.models.elastic_net.solver.likelihoods import Binomial, Multinomial, Poisson
from rlike.models.elastic_net.solver.predictors import sparse_moments
from rlike.models.elastic_net.solver.problem import Penalty, Settings, Stopping, StopReason
from rlike.models.elastic_net.solver.screening import gaussian_path, likelihood_path
from rlike.numerics.blocks import Rows
from rlike.numerics.triangle import triangle_of

FAMILIES = {
    "binomial": (Binomial, expit),
    "poisson": (Poisson, np.exp),
    "multinomial": (Multinomial, lambda eta: softmax(eta, axis=0)),
}


def ignore(share):
    pass


def plain(width, alpha=1.0, **changes):
    penalty = Penalty(np.ones(width), np.full(width, -np.inf), np.full(width, np.inf), alpha)
    settings = Settings(penalty, np.ones(width, bool), Stopping(width + 1, width), thresh=1e-18, maxit=10**6)
    return replace(settings, **({"nlambda": 12, "min_ratio": 0.03} | changes))


def random_problem(seed, rows, width):
    """Predictors with many zeros and a constant column, weights with zeros, and a random mix of options."""
    rng = np.random.default_rng(seed)
    x = rng.normal(0.3, 1, (rows, width)) * rng.uniform(0.5, 3, width) * (rng.random((rows, width)) < 0.6)
    x[:, 1] += 0.7 * x[:, 0]
    x[:, -1] = 0.1
    weights = rng.uniform(0.2, 2, rows) * (rng.random(rows) < 0.9) if seed % 2 else np.ones(rows)
    alpha = (1.0, 0.4, 0.0)[seed % 3]
    settings = plain(width, alpha, standardize=rng.random() < 0.6, intercept=rng.random() < 0.7)
    if rng.random() < 0.5:
        settings.penalty.factor[:] = rng.uniform(0.5, 2, width)
        settings.allowed[4] = False
    if rng.random() < 0.4:
        settings.penalty.factor[2] = 0
        settings.penalty.lower[:] = rng.choice([-np.inf, -0.1, 0], width)
        settings.penalty.upper[:] = rng.choice([np.inf, 0.15], width)
    signal = x[:, :4] @ [0.4, -0.3, 0.2, 0.2]
    return rng, x if seed % 4 else np.asfortranarray(x), signal, weights, settings


def all_slopes(path, width):
    slopes = np.zeros((*path.slopes.shape[:2], width))
    slopes[:, :, path.columns] = path.slopes
    return slopes


def assert_optimal(path, x, y, weights, settings, mean_of=lambda eta: eta, offset=0.0, unit=1.0):
    """A proximal gradient step leaves a minimum where it is."""
    assert path.stop_reason is StopReason.COMPLETE
    assert len(path.lambdas) >= 5
    shares = weights / weights.sum()
    sds = np.sqrt(shares @ (x - shares @ x) ** 2)
    usable = settings.allowed & (sds > 1e-12)
    scale = np.where(usable, sds, 1.0) if settings.standardize else np.ones(x.shape[1])
    factor, lower, upper, alpha = settings.penalty
    for step, slopes in enumerate(all_slopes(path, x.shape[1])):
        lam = 1e30 if step == 0 and alpha == 0 else path.lambdas[step]
        residual = shares * (y - mean_of(slopes @ x.T + path.intercepts[step][:, None] + offset))
        pull = slopes * scale + residual @ x / scale
        moved = np.sign(pull) * np.maximum(abs(pull) - lam * alpha * factor, 0)
        moved = np.clip(moved / (1 + lam * (1 - alpha) * factor / unit), lower * scale, upper * scale)
        np.testing.assert_allclose(slopes * scale, moved * usable, atol=2e-6)
        unmet = residual.sum(axis=1) if settings.intercept else path.intercepts[step]
        np.testing.assert_allclose(unmet, 0, atol=1e-6)


def from_triangle(x, y, weights, settings):
    triangle = triangle_of(Rows.of(np.column_stack([x, y]), weights))
    return covariance_path(Moments.of(triangle), settings, ignore)


GAUSSIAN_SOLVERS = {
    "triangle": from_triangle,
    "sparse moments": lambda x, y, w, s: covariance_path(
        sparse_moments(sparse.csc_array(x), y, w), s, ignore
    ),
    "screened": lambda x, y, w, s: gaussian_path(x, y, w, s, ignore),
    "screened sparse": lambda x, y, w, s: gaussian_path(sparse.csc_array(x), y, w, s, ignore),
}


@pytest.mark.parametrize("solver", GAUSSIAN_SOLVERS)
@pytest.mark.parametrize("shape", [(60, 8), (25, 240)])
def test_gaussian_paths_are_optimal(solver, shape):
    for seed in range(12):
        rng, x, signal, weights, settings = random_problem(seed, *shape)
        y = 2 + signal + rng.normal(size=len(x))
        path = GAUSSIAN_SOLVERS[solver](x, y, weights, settings)
        null = weights @ (y - np.average(y, weights=weights) * settings.intercept) ** 2
        assert_optimal(path, x, y, weights, settings, unit=np.sqrt(null / weights.sum()))
        rss = (y - all_slopes(path, shape[1])[:, 0] @ x.T - path.intercepts) ** 2 @ weights
        np.testing.assert_allclose(path.dev_ratio, 1 - rss / null, atol=1e-9)
        assert path.null_deviance == pytest.approx(null)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("layout", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("shape", [(150, 8), (50, 260)])
def test_likelihood_paths_are_optimal(family, layout, shape):
    kind, mean_of = FAMILIES[family]
    for seed in range(6):
        rng, x, signal, weights, settings = random_problem(seed + 6 * len(family), *shape)
        if family == "multinomial":
            y = np.eye(3)[:, (np.outer([1, 0, -1], signal) + rng.gumbel(size=(3, len(x)))).argmax(axis=0)]
        else:
            y = (rng.poisson(np.exp(signal / 2)) if family == "poisson" else rng.binomial(1, expit(signal)))[
                None
            ]
        offset = rng.normal(0, 0.3, y.shape) if seed > 3 else None
        likelihood = kind(y.astype(float), weights / weights.sum(), offset)
        path = likelihood_path(layout(x), likelihood, settings, ignore)
        assert_optimal(path, x, y, weights, settings, mean_of, 0.0 if offset is None else offset)
        deviance, _ = likelihood.evaluate(all_slopes(path, shape[1])[-1] @ x.T + path.intercepts[-1][:, None])
        assert path.dev_ratio[-1] == pytest.approx(1 - deviance / path.null_deviance, abs=1e-7)


@pytest.mark.parametrize("solver", GAUSSIAN_SOLVERS)
@pytest.mark.parametrize("alpha", [0.0, 0.3, 1.0])
def test_orthonormal_columns_give_soft_thresholding_and_scaling(solver, alpha):
    rng = np.random.default_rng(1)
    x = np.linalg.qr(np.column_stack([np.ones(40), rng.normal(size=(40, 6))]))[0][:, 1:] * np.sqrt(40)
    y = x @ [3, -2, 1, 0.3, 0, 0] + rng.normal(size=40)
    lambdas = np.array([5.0, 1.5, 0.5, 0.0])
    path = GAUSSIAN_SOLVERS[solver](x, y, np.ones(40), plain(6, alpha).with_lambdas(lambdas))
    simple = x.T @ y / 40
    thresholded = np.sign(simple) * np.maximum(abs(simple) - alpha * lambdas[:, None], 0)
    expected = thresholded / (1 + (1 - alpha) * lambdas[:, None] / y.std())
    np.testing.assert_allclose(all_slopes(path, 6)[:, 0], expected, atol=1e-12)


@pytest.mark.parametrize("solver", GAUSSIAN_SOLVERS)
def test_a_column_far_from_zero_keeps_its_slope(solver):
    rng = np.random.default_rng(2)
    x = rng.integers(-9, 9, (50, 5)).astype(float)
    y = x @ [1, -1, 0.5, 0, 0] + rng.normal(size=50)
    near = GAUSSIAN_SOLVERS[solver](x, y, np.ones(50), plain(5))
    far = GAUSSIAN_SOLVERS[solver](x + np.array([1e12, 0, 0, 0, 0]), y, np.ones(50), plain(5))
    np.testing.assert_allclose(all_slopes(far, 5), all_slopes(near, 5), atol=1e-8)


def test_checks_in_single_precision_miss_no_column():
    rng = np.random.default_rng(3)
    x = rng.normal(50, 1, (40, 3000))
    y = x[:, :3].sum(axis=1) + rng.normal(size=40)
    rough = gaussian_path(x, y, np.ones(40), plain(3000, thresh=1e-11, nlambda=40), ignore)
    exact = gaussian_path(x, y, np.ones(40), plain(3000, nlambda=40), ignore)
    np.testing.assert_allclose(all_slopes(rough, 3000), all_slopes(exact, 3000), atol=1e-3)
    np.testing.assert_array_equal(rough.columns, exact.columns)


@pytest.mark.parametrize("solver", GAUSSIAN_SOLVERS)
def test_pausing_for_interrupts_changes_nothing(solver, monkeypatch):
    rng, x, signal, weights, _ = random_problem(0, 60, 8)
    y = signal + rng.normal(size=60)
    whole = GAUSSIAN_SOLVERS[solver](x, y, weights, plain(8, thresh=1e-7))
    monkeypatch.setattr(descent, "_WORK_PER_CALL", 1)
    paused = GAUSSIAN_SOLVERS[solver](x, y, weights, plain(8, thresh=1e-7))
    assert paused.passes == whole.passes
    np.testing.assert_allclose(paused.slopes, whole.slopes, atol=1e-12)


@pytest.mark.parametrize("solver", GAUSSIAN_SOLVERS)
def test_only_converged_solutions_are_kept(solver):
    rng, x, signal, weights, _ = random_problem(0, 60, 8)
    y = signal + rng.normal(size=60)
    whole = GAUSSIAN_SOLVERS[solver](x, y, weights, plain(8))
    cut = GAUSSIAN_SOLVERS[solver](x, y, weights, plain(8, maxit=whole.passes // 2))
    assert cut.stop_reason is StopReason.PAST_MAXIT
    assert 0 < len(cut.lambdas) < len(whole.lambdas)
    np.testing.assert_allclose(all_slopes(cut, 8), all_slopes(whole, 8)[: len(cut.lambdas)], atol=1e-8)
