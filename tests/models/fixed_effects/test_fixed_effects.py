"""Absorbed fixed effects against lm and glm with dummies, and the inputs that get an error."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose

import rlike as rl
from rlike.errors import RlikeError, RlikeWarning
from rlike.numerics.absorbing import Factors, absorb
from rlike.numerics.blocks import Rows

EXACT = rl.ssc(K_exact=True)
quick = settings(max_examples=12, deadline=None, derandomize=True)


def panel(seed=0, workers=40, firms=8, periods=6, moving=0.3):
    rng = np.random.default_rng(seed)
    worker = np.repeat(np.arange(workers), periods)
    n, home = len(worker), rng.integers(0, firms, workers)[worker]
    firm = np.where(rng.random(n) < moving, rng.integers(0, firms, n), home)
    effects = rng.normal(size=workers)[worker] + rng.normal(size=firms)[firm]
    x, z, noise = rng.normal(size=(3, n)) + effects
    columns = {"worker": worker, "firm": firm, "t": np.tile(np.arange(periods), workers), "x": x, "z": z}
    columns |= {"y": x - z + noise, "w": rng.uniform(0.1, 3, n), "count": rng.poisson(np.exp(2 + 0.2 * x))}
    return pd.DataFrame(columns).sample(frac=1, random_state=seed)


def dummies(fixed):
    return " + ".join(f"factor({name})" for name in fixed.split(" + "))


@quick
@given(
    st.integers(0, 10**6),
    st.sampled_from(["worker", "firm + worker", "t + worker + firm"]),
    st.sampled_from([0, 0.02, 0.5]),
    st.sampled_from([None, "w"]),
)
def test_feols_is_lm_with_dummies(seed, fixed, moving, weights):
    d = panel(seed, moving=moving)
    fit = rl.feols(f"y ~ x + z | {fixed}", d, weights=weights, fixef_rm="none", ssc=EXACT)
    full = rl.lm(f"y ~ x + z + {dummies(fixed)}", d, weights=weights)
    assert_allclose(fit.coeftable, rl.summary(full).coefficients.loc[["x", "z"]], rtol=1e-8)
    assert_allclose(rl.fitted(fit), rl.fitted(full), atol=1e-8)
    assert_allclose(rl.predict(fit, d), rl.fitted(full), atol=1e-8)
    assert_allclose(rl.logLik(fit), rl.logLik(full), rtol=1e-10)
    effects = sum(one[d[name].astype(str)].to_numpy() for name, one in rl.fixef(fit).items())
    assert_allclose(effects + d[["x", "z"]] @ rl.coef(fit), rl.fitted(full), atol=1e-8)
    robust = rl.vcov(fit, "hetero", ssc=rl.ssc(K_adj=False))
    assert_allclose(robust, rl.sandwich(full).loc[["x", "z"], ["x", "z"]], rtol=1e-8)


@pytest.mark.parametrize(
    ("response", "family"),
    [
        ("count", rl.poisson()),
        ("count", rl.poisson("sqrt")),
        ("I(count + 1)", rl.Gamma("log")),
        ("I(w > 1.5)", rl.binomial("cloglog")),
    ],
)
def test_feglm_is_glm_with_dummies(response, family):
    d = panel(workers=12, periods=20, moving=0.5)
    factors = rl.ssc(K_adj=False)
    fit = rl.feglm(f"{response} ~ x + z | worker + firm", d, family, ssc=factors, fixef_rm="none")
    formula = f"{response} ~ x + z + factor(worker) + factor(firm)"
    full = rl.glm(formula, family, d, control={"epsilon": 1e-15, "maxit": 200})
    assert_allclose(rl.coef(fit), rl.coef(full)[["x", "z"]], rtol=1e-7)
    assert_allclose(rl.fitted(fit), rl.fitted(full), rtol=1e-7)
    if family.has_known_dispersion:
        assert_allclose(fit.se, rl.summary(full).coefficients.iloc[1:3, 1], rtol=1e-7)


def chain(firms):
    """Each firm shares one worker with the next, which is the worst case for alternating projections."""
    rng, worker = np.random.default_rng(1), np.repeat(np.arange(firms - 1), 4)
    firm = worker + np.tile([0, 0, 1, 1], firms - 1)
    x = rng.normal(size=len(firm)) + firm
    return pd.DataFrame({"worker": worker, "firm": firm, "x": x, "y": x + rng.normal(size=len(x))})


def test_a_long_chain_of_firms_is_solved_exactly():
    d = chain(1500)
    # The dummies of a tree span the means of its cells.
    fit, cells = rl.feols("y ~ x | worker + firm", d), rl.feols("y ~ x | worker^firm", d)
    assert_allclose(rl.resid(fit), rl.resid(cells), atol=1e-8)
    with pytest.raises(RlikeError, match="did not converge in 20 iterations"):
        rl.feols("y ~ x | worker + firm", d, fixef_iter=20)


def test_residuals_of_many_rows_are_orthogonal_to_every_dummy():
    rng, counts = np.random.default_rng(2), (300, 20_000, 7)
    codes = [rng.integers(0, count, 150_000) for count in counts]
    weights = rng.uniform(size=150_000) * (codes[1] != 5)
    rows = Rows.of(np.asfortranarray(rng.normal(size=(150_000, 4)) + codes[0][:, None]), weights)
    effects, left = absorb(Factors.of(codes, counts), rows, weights), rows.empty_matrix()
    effects.residuals(rows).fill(left, slice(0, rows.count))
    assert max(np.abs(np.bincount(one, weights * left[:, 3])).max() for one in codes) < 1e-6
    assert_allclose(effects.products, left.T @ (left * weights[:, None]), atol=1e-3)


def test_a_regressor_that_two_fixed_effects_explain_is_reported_at_any_scale():
    d = panel(moving=0.05).assign(
        age=lambda d: 1e9 + 1e3 * (d.t + np.sqrt(d.worker)), twin=lambda d: 1e-9 * (d.x + d.firm)
    )
    for fitter, y in ((rl.feols, "y"), (rl.fepois, "count")):
        with pytest.warns(RlikeWarning, match=r"collinearity \(age and twin\)"):
            fit = fitter(f"{y} ~ age + x + twin | worker + firm + t", d, fixef_rm="none")
        assert_allclose(
            fit.coeftable, fitter(f"{y} ~ x | worker + firm + t", d, fixef_rm="none").coeftable, rtol=1e-7
        )


def test_singletons_go_until_none_is_left_and_keep_their_place_under_na_exclude():
    tail = pd.DataFrame(
        {"worker": [90, 90, 91], "firm": [0, 50, 50], "x": [1.0, 2, 3], "y": 0.0}, index=[-1, -2, -3]
    )
    d = pd.concat([tail, panel()])
    with pytest.warns(RlikeWarning, match="3 alone"):
        fit = rl.feols("y ~ x | worker + firm", d, na_action="na.exclude")
    assert rl.fitted(fit).isna().tolist() == rl.predict(fit, d).isna().tolist() == (d.index < 0).tolist()
    assert_allclose(rl.se(fit, cluster=d.firm), rl.feols("y ~ x | worker + firm", panel(), "~ firm").se)


def test_separated_rows_are_removed_and_the_rest_is_fitted():
    d = panel().assign(closed=lambda d: (d.z > 2) * 1.0)
    d["count"] *= d.closed == 0
    with pytest.warns(RlikeWarning, match="separation"), pytest.warns(RlikeWarning, match="closed"):
        fit = rl.fepois("count ~ x + closed | firm + t", d)
    assert_allclose(fit.coeftable, rl.fepois("count ~ x | firm + t", d[d.closed == 0]).coeftable, rtol=1e-7)


def test_groups_that_no_row_links_have_no_prediction():
    d = panel(moving=0)
    fit, row = rl.feols("y ~ x | worker + firm", d), d.iloc[[0, 0]].reset_index()
    row.loc[1, "firm"] = d.firm[d.firm != row.firm[0]].iloc[0]
    assert rl.predict(fit, row).isna().tolist() == [False, True]


def test_every_spelling_of_two_stages_gives_the_textbook_estimate():
    d = panel().assign(v=lambda d: d.x**3)
    x, z = (rl.model_matrix(f"~ {right} + factor(firm)", d).to_numpy() for right in ("x", "z + v"))
    projected = z @ np.linalg.lstsq(z, x)[0]
    slope = np.linalg.lstsq(projected, d.y)[0][1]
    fits = [
        rl.feols("y ~ 1 | firm | x ~ z + v", d, "hetero"),
        rl.iv_robust("y ~ x | z + v", d, fixed_effects="~ firm", se_type="HC1"),
    ]
    full = rl.ivreg("y ~ x + factor(firm) | . - x + z + v", data=d)
    assert_allclose([rl.coef(full)["x"], *(rl.coef(fit).item() for fit in fits)], slope)
    assert_allclose([rl.vcov(fit).iloc[0, 0] for fit in fits], rl.vcovHC(full, "HC1").loc["x", "x"])


def test_weights_on_instruments_are_those_of_scaled_rows():
    d = panel().assign(v=lambda d: d.x**3, one=1.0)
    scaled = d[["y", "x", "z", "v", "one"]].mul(np.sqrt(d.w), axis=0)
    fit, plain = (
        rl.ivreg("y ~ x | z + v", data=d, weights="w"),
        rl.ivreg("y ~ 0 + one + x | 0 + one + z + v", data=scaled),
    )
    assert_allclose(rl.vcovHC(fit), rl.vcovHC(plain))
    tests = rl.summary(plain, diagnostics=True).diagnostics
    own = rl.feols("y ~ 1 | x ~ z + v", d, weights="w").iv_tests
    assert_allclose([test.stat for test in own.values()], tests.statistic)


def test_tables_and_tests_show_the_errors_of_summary():
    fit = rl.feols("y ~ x | worker + t", panel())
    own = rl.summary(fit, cluster="~ worker").coeftable
    assert_allclose(rl.coeftest(fit, cluster="~ worker"), own)
    assert_allclose(rl.tidy(fit, vcov="~ worker").iloc[:, 1:], own)
    assert f"({own.iloc[0, 1]:.6f})" in str(rl.modelsummary(fit, vcov="~ worker", fmt=6))


def test_update_and_pickle_keep_the_clusters():
    d = panel()
    fit = pickle.loads(pickle.dumps(rl.feols("y ~ x + z | worker", d, "~ firm", weights="~ w")))
    assert str(rl.update(fit, ". ~ . - z | . + t")) == str(
        rl.feols("y ~ x | worker + t", d, "~ firm", weights="~ w")
    )
    assert "Clustered (t)" in str(rl.update(fit, vcov="~ t"))


def test_an_event_plot_draws_the_intervals_and_the_reference():
    d = panel().assign(treated=lambda d: d.worker % 2)
    fit = rl.feols("y ~ i(t, treated, ref = 2) + x | worker + t", d, "~ worker")
    axes = rl.iplot(fit, ci_level=0.9).axes[0]
    segments = np.array(axes.collections[0].get_segments())
    assert segments[:, 0, 0].tolist() == list(range(6))
    assert_allclose(segments[:, :, 1], np.insert(rl.confint(fit, level=0.9).to_numpy()[:5], 2, 0, axis=0))
    figure = rl.coefplot({"a $": fit, "b": fit}, keep="^x")
    assert figure.prms.estimate.tolist() == [rl.coef(fit)["x"]] * 2


def test_etable_keeps_labels_as_text_in_every_format():
    fit = rl.feols("y ~ x | firm", panel())
    table = rl.etable(fit, rl.lm("y ~ x", panel()), dict={"x": "<b>5% & more", "firm": "Firm_id"})
    assert "&lt;b&gt;5% &amp; more" in table.to_html()
    assert r"5\% \& more" in table.to_latex()
    assert r"Firm\_id" in str(rl.etable(fit, dict={"firm": "Firm_id"}, tex=True))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: rl.feols("y ~ x | firm", d, "~ one"), "one cluster of 'one'"),
        (lambda d: rl.feols("y ~ x | one", d, "cluster"), "one cluster of 'one'"),
        (lambda d: rl.feols("y ~ x | firm", d, cluster="~ gappy"), "'gappy' is missing in row"),
        (lambda d: rl.fepois("count ~ x | firm", d, cluster=d.gappy), "missing in row"),
        (lambda d: rl.lm_robust("y ~ x", d, clusters="gappy"), "'gappy' is missing in row"),
        (lambda d: rl.se(rl.feols("y ~ x | firm", d), cluster="~ gappy"), "'gappy' is missing in row"),
        (lambda d: rl.feols("y ~ x", d, "twoway"), "first 2 of the fixed effects"),
        (lambda d: rl.feols("y ~ x", d, "NW ~ worker + t"), "'vcov' must be"),
        (lambda d: rl.feols("y ~ x", d, "hetero", cluster="~ firm"), "Give one of them"),
        (lambda d: rl.feols("y ~ 1 | firm | x ~ sqrt(firm)", d), "not identified"),
        (lambda d: rl.feols("y ~ z | x ~ I(2 * z)", d), "not identified"),
        (lambda d: rl.feols("y ~ x | x ~ z", d), "endogenous"),
        (lambda d: rl.feols("y ~ x | firm | t", d), "parts must be"),
        (lambda d: rl.feols("y ~ x | firm[t]", d), "Varying slopes"),
        (lambda d: rl.feols("y ~ sw(x, z) | firm", d), "several models"),
        (lambda d: rl.feols("y ~ x | worker^t", d), "No row is left"),
        (lambda d: rl.feols("one ~ x | firm", d), "constant"),
        (lambda d: rl.feols("y ~ I(x * 1e200) | firm", d), "beyond floating point"),
        (lambda d: rl.fepois("count ~ 1 | firm | x ~ z", d), "Only feols"),
        (lambda d: rl.fepois("count ~ x | firm", d, glm_iter=2), "did not converge in 2"),
        (lambda d: rl.feglm("I(x > 0) ~ x | t", d, "logit"), "separation"),
        (lambda d: rl.ivreg("y ~ x | z", d), "pass the data as data="),
        (lambda d: rl.lm_robust("y ~ x | z", d), "takes no bar"),
        (lambda d: rl.lm_robust("y ~ x", d, se_type="CR2"), "se_type"),
        (lambda d: rl.iplot(rl.feols("y ~ x", d)), "use coefplot"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(RlikeError, match=message):
        call(panel().assign(one=1, gappy=lambda d: d.firm.where(d.t > 0)))


def test_groups_of_zeros_can_be_kept_and_change_no_slope():
    d = panel().assign(count=lambda d: d["count"] * (d.worker > 2))
    kept = rl.fepois("count ~ x | worker + t", d, fixef_rm="none")
    with pytest.warns(RlikeWarning, match="18 in groups whose outcome never varies"):
        fewer = rl.fepois("count ~ x | worker + t", d)
    assert (rl.nobs(kept), rl.nobs(fewer)) == (240, 222)
    assert_allclose(rl.coef(kept), rl.coef(fewer), rtol=1e-8)


def test_a_dot_leaves_out_the_fixed_effects():
    fit = rl.feols("y ~ . | firm", panel()[["y", "x", "z", "firm"]])
    assert str(rl.formula(fit)) == "y ~ x + z | firm"


def test_a_summary_keeps_its_errors_through_update():
    fit = rl.summary(rl.feols("y ~ x | worker", panel(), "hetero"), cluster="~ firm")
    assert str(rl.update(fit, ". ~ . + z")) == str(rl.feols("y ~ x + z | worker", panel(), "~ firm"))
