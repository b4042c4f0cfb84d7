"""rlm solves its estimating equations, on hard inputs too."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose

from rlike import (
    cross_validate,
    data,
    predict,
    psi_bisquare,
    psi_hampel,
    psi_huber,
    rlm,
    summary,
    update,
    vcovHC,
)
from rlike.errors import ArgumentError, InputError, RlikeWarning


def contaminated(seed=0, n=60):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, n))
    y = 1 + 2 * x - z + rng.normal(size=n) + 12 * (rng.random(n) < 0.1)
    return pd.DataFrame({"x": x, "z": z, "y": y, "w": rng.integers(0, 4, n)})


def assert_solves(fit, d, psi):
    x = np.column_stack([np.ones(len(d)), d.x, d.z])
    residuals = d.y.to_numpy() - x @ fit.coefficients.to_numpy()
    u = residuals / (np.median(np.abs(residuals)) / 0.6745)
    assert np.abs(x.T @ (psi(u) * u)).max() < 1e-7 * len(d)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([psi_huber, psi_hampel, psi_bisquare]))
def test_the_estimating_equations_hold(seed, psi):
    d = contaminated(seed)
    assert_solves(rlm("y ~ x + z", d, psi=psi), d, psi)


@pytest.mark.parametrize("psi", [psi_huber, psi_bisquare])
def test_tall_data_reaches_the_same_solution_in_fewer_steps(psi):
    d = contaminated(n=40_000)
    fast, plain = rlm("y ~ x + z", d, psi=psi), rlm("y ~ x + z", d, psi=psi, acc=1e-11)
    assert_solves(fast, d, psi)
    assert_allclose(fast.coefficients, plain.coefficients, rtol=1e-7)
    assert len(fast.conv) < len(plain.conv)


def test_the_size_of_a_gross_outlier_does_not_matter():
    d = contaminated()
    mild, gross = (rlm("y ~ x + z", d.assign(y=d.y.where(d.index > 0, size))) for size in (1e3, 1e12))
    assert_allclose(gross.coefficients, mild.coefficients, rtol=1e-6)


def test_units_and_origins_do_not_matter():
    d = contaminated().round(3)
    fit, moved = rlm("y ~ x + z", d), rlm("I(y * 1e-12) ~ I(x + 1e7) + z", d)
    assert_allclose(summary(moved).coefficients.iloc[1:, 2], summary(fit).coefficients.iloc[1:, 2], rtol=1e-6)


def test_case_weights_are_copies_and_zero_weights_do_not_count():
    d = contaminated()
    cases, copied = rlm("y ~ x", d, "w", wt_method="case"), rlm("y ~ x", d.loc[d.index.repeat(d.w)])
    assert_allclose(summary(cases).coefficients, summary(copied).coefficients, rtol=1e-6)
    whole, kept = rlm("y ~ x", d, "w"), rlm("y ~ x", d[d.w > 0], "w")
    assert_allclose(summary(whole).coefficients, summary(kept).coefficients, rtol=1e-6)
    assert_allclose(vcovHC(whole), vcovHC(kept), rtol=1e-6)


@pytest.mark.parametrize("options", [{"method": "MM"}, {"init": "lts", "psi": psi_bisquare}])
def test_a_resistant_start_survives_outliers_among_the_predictors(options):
    d = contaminated(n=200)
    d.loc[:49, ["x", "y"]] += [12, -30]
    assert rlm("y ~ x + z", d).coefficients["x"] < 0
    assert rlm("y ~ x + z", d, **options).coefficients["x"] == pytest.approx(2, abs=0.3)


def test_mm_finds_the_lesser_of_two_nearby_scales():
    # MASS's random search ends at 1.912 or at 1.983.
    assert rlm("stack.loss ~ .", data("stackloss"), method="MM").s == pytest.approx(1.912, abs=1e-3)


def test_an_exact_fit_to_most_rows_is_found_and_reported():
    d = contaminated()
    with pytest.warns(RlikeWarning, match="exactly"):
        fit = rlm("y ~ x", d.assign(y=d.y.where(d.index < 5, 1 + 2 * d.x)))
    assert_allclose(fit.coefficients, [1, 2])
    assert fit.w.sum() == 55
    assert "Residual standard error: 0 " in str(summary(fit))


def test_cross_validation_refits_robustly():
    d, folds = contaminated(), np.arange(60) % 2 + 1
    errors = [d.y[folds == k] - predict(rlm("y ~ x", d[folds != k]), d[folds == k]) for k in (1, 2)]
    assert_allclose(cross_validate(rlm("y ~ x", d), foldid=folds).cvm, np.square(errors).mean(), rtol=1e-6)


def test_a_function_of_ones_own_is_a_psi():
    d = contaminated()
    fit = rlm("y ~ x", d, psi=lambda u, deriv=0: psi_huber(u, 2, deriv))
    assert_allclose(update(fit, ". ~ . + z").coefficients, rlm("y ~ x + z", d, k=2).coefficients)


def test_too_few_iterations_are_reported():
    with pytest.warns(RlikeWarning, match="did not converge"):
        assert "Ran 2 iterations without convergence" in str(rlm("y ~ x", contaminated(), maxit=2))


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"psi": "cauchy"}, InputError, "'psi'"),
        ({"c": 3}, ArgumentError, "no argument 'c'"),
        ({"k": 0}, InputError, "'k'"),
        ({"psi": psi_hampel, "a": 9}, InputError, "a <= b < c"),
        ({"psi": lambda u, deriv: 1}, InputError, "each residual"),
        ({"init": [1]}, InputError, "'init'"),
        ({"method": "MM", "psi": psi_huber}, InputError, "Leave them out"),
        ({"subset": "1:2"}, InputError, "more rows"),
    ],
)
def test_bad_input_names_its_cause(options, error, words):
    with pytest.raises(error, match=words):
        rlm("y ~ x", contaminated(), **options)
