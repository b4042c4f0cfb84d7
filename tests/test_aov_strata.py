"""aov with Error() against dense projections."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import rlike as rl
from rlike.errors import RlikeError


def projection(columns):
    return columns @ np.linalg.pinv(columns, 1e-9)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from(["s", "s/a", "s/(a * b)", "s + b", "s:a + b", "s + s:x"]))
def test_each_stratum_is_a_regression_on_its_own_projection(seed, error):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame(
        {name: rng.choice(list(levels), 50) for name, levels in (("s", "pqrs"), ("a", "uv"), ("b", "klm"))}
    )
    d["x"], d["y"] = rng.normal(size=(2, 50))
    tables = rl.summary(rl.aov(f"y ~ x + Error({error})", d))
    columns, before, y = np.ones((50, 1)), np.full((50, 50), 1 / 50), d.y.to_numpy()
    for label in (*rl.terms(f"~{error}").term_labels, "Within"):
        own = np.eye(50) if label == "Within" else rl.model_matrix(f"~0 + {label}", d).to_numpy()
        columns = np.hstack([columns, own])
        stratum, before = projection(columns) - before, projection(columns)
        if stratum.trace() < 0.5:
            assert label not in tables
            continue
        assert tables[label]["Df"].sum() == round(stratum.trace())
        assert tables[label]["Sum Sq"].sum() == pytest.approx(y @ stratum @ y)
        x = stratum @ d[["x"]].to_numpy()
        assert tables[label]["Sum Sq"].get("x", 0) == pytest.approx(y @ projection(x.round(12)) @ y)


def test_it_updates_and_is_saved(tmp_path):
    fit = rl.update(rl.aov("yield ~ N + Error(block)", rl.data("npk")), ". ~ . + P")
    rl.saveRDS(fit, tmp_path / "fit.rds")
    assert list(rl.readRDS(tmp_path / "fit.rds").summary()["Error: Within"].index) == ["N", "P", "Residuals"]


def test_an_unbalanced_design_has_no_marginal_means():
    with pytest.raises(RlikeError, match="lme"):
        rl.emmeans(rl.aov("yield ~ N + Error(block)", rl.data("npk").iloc[1:]), "N")


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("yield ~ Variety + Error(Block/nitro)", r"factor\(nitro\)"),
        ("yield ~ nitro + Error(Block) + Error(Variety)", "one Error"),
        ("cbind(yield, nitro) ~ Variety + Error(Block)", "one response"),
    ],
)
def test_bad_strata_are_refused(formula, words):
    with pytest.raises(RlikeError, match=words):
        rl.aov(formula, rl.data("Oats"))
