"""Survival models against brute force, and on inputs that R's recorded answers leave out."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose

import rlike as rl
from rlike.errors import RlikeError, RlikeWarning

drawn = settings(max_examples=12, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 10**6)


def draw(seed, n=40):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, n))
    start = rng.integers(0, 4, n)
    stop = start + np.ceil(rng.exponential(4 * np.exp(-0.5 * x)))
    columns = {"start": start, "stop": stop, "event": rng.random(n) < 0.7, "x": x, "z": z}
    return pd.DataFrame(columns | {"g": rng.integers(0, 2, n), "w": rng.integers(1, 4, n)})


def partial_likelihood(d, slopes, efron):
    eta, total = d[["x", "z"]].to_numpy() @ slopes, 0.0
    start, stop, event, g, w = (d[name].to_numpy() for name in ("start", "stop", "event", "g", "w"))
    for time, stratum in set(zip(stop[event], g[event], strict=True)):
        at_risk = (start < time) & (stop >= time) & (g == stratum)
        tied, risk = at_risk & event & (stop == time), w * np.exp(eta)
        shares = np.arange(tied.sum()) / tied.sum() * efron
        total += (
            w[tied] @ eta[tied]
            - w[tied].mean() * np.log(risk[at_risk].sum() - shares * risk[tied].sum()).sum()
        )
    return total


def assert_is_maximum(likelihood, fit):
    slopes, steps = fit.coefficients.to_numpy(), 1e-4 * np.eye(2)
    assert likelihood(slopes) == pytest.approx(float(fit.logLik()), rel=1e-10)

    def gradient(at):
        return np.array([likelihood(at + step) - likelihood(at - step) for step in steps]) / 2e-4

    assert_allclose(gradient(slopes), 0, atol=1e-6)
    information = np.array([gradient(slopes - step) - gradient(slopes + step) for step in steps]) / 2e-4
    assert_allclose(information @ fit.vcov().to_numpy(), np.eye(2), atol=1e-4)


@drawn
@given(seeds, st.sampled_from(["efron", "breslow"]))
def test_coxph_maximizes_the_partial_likelihood(seed, ties):
    d = draw(seed)
    fit = rl.coxph("Surv(start, stop, event) ~ x + z + strata(g)", d, weights="w", ties=ties)
    assert_is_maximum(lambda slopes: partial_likelihood(d, slopes, ties == "efron"), fit)


@drawn
@given(seeds)
def test_clogit_sums_over_every_set_of_cases(seed):
    d = draw(seed).assign(matched=np.arange(40) // 5)
    x, case = d[["x", "z"]].to_numpy().reshape(8, 5, 2), d.event.to_numpy().reshape(8, 5)

    def likelihood(slopes):
        return sum(
            eta[cases].sum() - np.log(sum(np.exp(sum(some)) for some in combinations(eta, cases.sum())))
            for eta, cases in zip(x @ slopes, case, strict=True)
        )

    assert_is_maximum(likelihood, rl.clogit("event ~ x + z + strata(matched)", d))


@drawn
@given(seeds)
def test_whole_weights_are_repeated_rows(seed):
    d = draw(seed)
    d.loc[:3, "w"] = 0
    repeated, formula = d.loc[d.index.repeat(d.w)].reset_index(), "Surv(stop, event) ~ x + z"
    for fitter, options in ((rl.coxph, {"ties": "breslow"}), (rl.survreg, {})):
        one, other = fitter(formula, d, weights="w", **options), fitter(formula, repeated, **options)
        assert_allclose(one.vcov(), other.vcov(), rtol=1e-6)
    one, other = (
        rl.survfit("Surv(stop, event) ~ 1", *rows).summary([2, 5]) for rows in ((d, "w"), (repeated,))
    )
    assert_allclose([one.surv, one.std_err], [other.surv, other.std_err])


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_units_and_the_order_of_rows_do_not_matter(unit):
    d = draw(1)
    other = d.assign(x=d.x * unit, stop=d.stop * unit).sample(frac=1, random_state=1)
    for fitter in (rl.coxph, rl.survreg):
        fit, again = (fitter("Surv(stop, event) ~ x + z", rows) for rows in (d, other))
        assert_allclose(again.coefficients[["x", "z"]] * [unit, 1], fit.coefficients[["x", "z"]], rtol=1e-7)
        assert_allclose(again.resid("deviance")[d.index], fit.resid("deviance"), rtol=1e-6)


def test_times_tie_only_by_rounding():
    d = draw(2)
    expected = rl.coxph("Surv(stop, event) ~ x", d).coefficients
    for stop in ((d.stop / 10 + d.z) - d.z, d.stop + 1.7e9):
        assert_allclose(rl.coxph("Surv(stop, event) ~ x", d.assign(stop=stop)).coefficients, expected)


def test_tall_data_reach_the_maximum_from_a_warm_start():
    d = draw(3, 40_000).assign(w=1)
    fit = rl.coxph("Surv(start, stop, event) ~ x + z + strata(g)", d)
    assert float(fit.logLik()) == pytest.approx(partial_likelihood(d, fit.coefficients.to_numpy(), True))
    assert np.abs(fit.resid("dfbetas").sum()).max() < 1e-7
    assert rl.coxph("Surv(stop, event) ~ x + I(2 * x)", d).coefficients.isna().tolist() == [False, True]


def test_a_status_of_one_and_two_is_read_before_the_subset():
    with pytest.raises(RlikeError, match="no events"):
        rl.coxph("Surv(time, status) ~ age", rl.data("lung"), subset="status == 1")


@pytest.mark.parametrize("fitter", [rl.coxph, rl.survreg])
def test_an_infinite_estimate_is_named(fitter):
    d = draw(4)
    d["spared"] = ~d.event & (d.index < 25)
    with pytest.warns(RlikeWarning, match="estimate of 'sparedTRUE' is infinite"):
        fitter("Surv(stop, event) ~ x + spared", d)


def test_a_prediction_that_rests_on_an_aliased_column_is_missing():
    fit = rl.coxph("Surv(stop, event) ~ x + twice", draw(5).assign(twice=lambda d: 2 * d.x))
    found = rl.predict(fit, pd.DataFrame({"x": [1, 1], "twice": [2, 3]}))
    assert found.isna().tolist() == [False, True]


def test_surv_serves_as_a_variable_and_pairs_by_label():
    d = draw(6).set_axis([f"p{at}" for at in range(40)])
    y = rl.Surv(d.stop, d.event)
    expected = rl.coxph("Surv(stop, event) ~ x", d).coefficients
    assert_allclose(rl.coxph("y ~ x", d, env={"y": y}).coefficients, expected)
    with pytest.raises(RlikeError, match="order"):
        rl.Surv(d.stop, d.event[::-1])


def test_surv_of_arrays_invents_no_labels():
    d = draw(6).sample(frac=1, random_state=1)
    y = rl.Surv(d.stop.to_numpy(), d.event.to_numpy())
    fit = rl.glmnet(d[["x", "z"]], y, family="cox", lambda_=0, cox_ties="efron", thresh=1e-18)
    assert_allclose(rl.coef(fit, s=0), rl.coxph("Surv(stop, event) ~ x + z", d).coefficients, rtol=1e-6)


@pytest.mark.parametrize("ties", ["breslow", "efron"])
def test_a_wide_lasso_meets_its_optimality_conditions(ties):
    d, rng = draw(7, 60), np.random.default_rng(7)
    x = np.column_stack([d.x, rng.normal(size=(60, 199))])
    y = rl.Surv(d.stop, d.event)
    path = rl.glmnet(x, y, family="cox", lambda_=[0.3, 0.15], standardize=False, cox_ties=ties, thresh=1e-16)
    slopes = rl.coef(path, s=0.15).to_numpy()
    null = rl.coxph("Surv(stop, event) ~ offset(eta)", d.assign(eta=x @ slopes), ties=ties)
    gradient = null.residuals.to_numpy() @ x / 60
    assert slopes.any()
    assert np.abs(gradient).max() < 0.15 + 1e-6
    assert_allclose(gradient[slopes != 0], 0.15 * np.sign(slopes[slopes != 0]), atol=1e-6)


def test_the_table_under_a_plot_counts_those_at_risk():
    lung = rl.data("lung")
    figure = rl.plot(rl.survfit("Surv(time, status) ~ sex", lung), risk_table=True, times=[0, 300, 600])
    expected = [[((lung.sex == sex) & (lung.time >= time)).sum() for time in (0, 300, 600)] for sex in (1, 2)]
    assert figure.n_risk.to_numpy().tolist() == expected
    assert str(expected[1][1]) in [text.get_text() for text in figure.axes[0].texts]
    assert len(figure.axes[0].collections) == 2


def test_a_predictor_that_orders_the_times_is_named_infinite():
    d = draw(8).assign(time=lambda d: np.exp(d.x))
    with pytest.warns(RlikeWarning, match="estimate of 'x' is infinite"):
        rl.coxph("Surv(time, event) ~ x", d)


def test_a_far_outlier_that_fails_first_changes_nothing():
    d = draw(9)
    fit = rl.coxph("Surv(stop, event) ~ x + z", d)
    assert fit.coefficients["x"] > 0
    more = pd.concat([d, d.iloc[:1].assign(x=1e4, stop=0.5, event=True)], ignore_index=True)
    other = rl.coxph("Surv(stop, event) ~ x + z", more)
    assert_allclose(other.coefficients, fit.coefficients, rtol=1e-6)
    assert_allclose(rl.predict(other, d, type="expected"), rl.predict(fit, d, type="expected"), rtol=1e-5)


def test_step_keeps_the_strata():
    fit = rl.coxph("Surv(time, status) ~ karno + diagtime + strata(celltype)", rl.data("veteran"))
    assert str(rl.step(fit, trace=0).formula()) == "Surv(time, status) ~ karno + strata(celltype)"
