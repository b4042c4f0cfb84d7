"""rq against a general linear programme, on ties, outliers, rare levels and odd units."""

import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given, settings, strategies as st
from scipy.optimize import linprog

from rlike import coef, cross_validate, data, model_matrix, modelsummary, plot, rq, summary, tidy
from rlike.errors import InputError, RlikeWarning
from rlike.models.quantile.problem import Problem

engel = data("engel")
KINDS = ("plain", "ties", "zeros", "rare", "exact", "weights")


def least_loss(x, y, tau):
    """By duality, the largest y'a with X'a = 0 and tau - 1 <= a <= tau."""
    found = linprog(-y, A_eq=scipy.sparse.csr_array(x.T), b_eq=np.zeros(x.shape[1]), bounds=(tau - 1, tau))
    return -found.fun


def rows(seed, n, kind):
    rng = np.random.default_rng(seed)
    x, group = rng.normal(size=n), rng.choice(list("abc"), n)
    y = x + (1 + np.abs(x)) * rng.standard_t(2, n)
    if kind == "ties":
        x, y = np.round(x), np.round(y)
    elif kind == "zeros":
        y = np.maximum(y, 0)
    elif kind == "rare":
        group[:3], y[5] = "d", 1e7
    elif kind == "exact":
        y = 2 * x + (rng.random(n) < 0.2)
    return pd.DataFrame({"x": x, "g": group, "y": y, "w": rng.integers(0, 4, n) if kind == "weights" else 1})


def check(frame, tau):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*nonunique")
        fit = rq("y ~ x + g", tau, frame, weights="w")
    w = frame.w.to_numpy()
    best = least_loss(model_matrix("~ x + g", frame).to_numpy() * w[:, None], frame.y.to_numpy() * w, tau)
    assert fit.rho == pytest.approx(best, rel=1e-8, abs=1e-8)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    st.integers(0, 999), st.integers(12, 900), st.sampled_from(KINDS), st.sampled_from([0.01, 0.25, 0.5, 0.9])
)
def test_the_loss_is_the_least(seed, n, kind, tau):
    check(rows(seed, n, kind), tau)


@pytest.mark.parametrize("kind", KINDS)
def test_and_so_from_a_subsample(kind, monkeypatch):
    found, solve = [], Problem._from_subsample
    monkeypatch.setattr(Problem, "_from_subsample", lambda *given: found.append(solve(*given)) or found[-1])
    check(rows(1, 6000, kind), 0.3)
    assert found


def test_units_and_origins_change_nothing():
    moved = engel.assign(income=engel.income * 1e6 + 1e13, foodexp=engel.foodexp * 1e-12)
    for se in ("rank", "nid", "iid", "ker"):
        plain, other = (coef(summary(rq("foodexp ~ income", 0.3, one), se=se)) for one in (engel, moved))
        assert other.iloc[1, :2].tolist() == pytest.approx(
            (plain.iloc[1, :2] * 1e-18).tolist(), rel=1e-6, abs=0
        )
    assert "e-19" in str(summary(rq("foodexp ~ income", 0.3, moved)))


def test_a_tie_between_solutions_is_named():
    with pytest.warns(RlikeWarning, match="nonunique"):
        assert 2 <= coef(rq("y ~ 1", data={"y": [1, 2, 3, 4]})).iloc[0] <= 3


def test_several_quantiles_stand_in_tables_and_plots():
    fit = rq("foodexp ~ income + I(2 * income)", [0.25, 0.75], engel)
    # R's standard errors for the model without the copy.
    errors = tidy(fit, se_type="nid")["std.error"].dropna()
    assert errors.tolist() == pytest.approx([21.39236975, 0.02905527, 16.3053766, 0.02323917], rel=1e-6)
    assert "tau= 0.75" in str(modelsummary(fit))
    (line, *_) = plot(summary(fit), parm="income").axes[0].lines
    assert line.get_ydata() == pytest.approx([0.4741032, 0.6440141])


def test_cross_validation_scores_the_check_loss():
    folds, errors = np.arange(len(engel)) % 3 + 1, []
    for k in (1, 2, 3):
        errors += list(
            engel.foodexp[folds == k]
            - rq("foodexp ~ income", 0.9, engel[folds != k]).predict(engel[folds == k])
        )
    cvm = cross_validate(rq("foodexp ~ income", 0.9, engel), foldid=folds).cvm
    assert cvm == pytest.approx(np.mean([error * (0.9 - (error < 0)) for error in errors]))


@pytest.mark.parametrize("tau", [50, 0, 1, [], np.nan, engel])
def test_a_bad_tau_is_named(tau):
    with pytest.raises(InputError, match="'tau'"):
        rq("foodexp ~ income", tau, engel)
