"""dredge against refitting every submodel, and model averages against their components."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import rlike as rl
from rlike.numerics import many_subsets
from tests.fitters.registry import every_fitter, training_rows

TERMS = ["x1", "x2", "group", "poly(size, 2)", "x2 * x1", "group * x1", "x2:group", "passed * group"]


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(TERMS), min_size=1, max_size=3), st.booleans(), st.booleans())
def test_each_row_is_that_of_its_own_fit(terms, intercept, weighted):
    d = training_rows().assign(x1=lambda d: d.x1 + 1e3)
    whole = rl.lm(f"y ~ {intercept:d} + {' + '.join(terms)}", d, weights="size - 1" if weighted else None)
    table = rl.dredge(whole)
    fits = rl.get_models(table)
    np.testing.assert_allclose(table.AICc, [rl.AICc(fit) for fit in fits], rtol=1e-9)
    if len({round(value, 6) for value in table.AICc}) == len(table):
        pooled, refitted = (rl.model_avg(one).summary().coefmat_full for one in (table, fits))
        pd.testing.assert_frame_equal(pooled, refitted, rtol=1e-6)
        each = [rl.predict(fit, d) for fit in fits]
        np.testing.assert_allclose(rl.predict(rl.model_avg(table), d), table.weight @ np.array(each))


def test_batches_change_nothing(monkeypatch):
    fit = rl.lm("y ~ x1 * x2 + group + size", training_rows())
    whole = rl.dredge(fit)
    monkeypatch.setattr(many_subsets, "_CELLS_AT_ONCE", 400)
    pd.testing.assert_frame_equal(rl.dredge(fit), whole)


def test_the_sizes_and_fixed_terms_filter_the_whole_table():
    fit = rl.lm("mpg ~ wt * hp + cyl + qsec", rl.data("mtcars"))
    whole = rl.dredge(fit)
    sizes = whole.iloc[:, 1:6].notna().sum(axis=1)
    for fixed, low, high in [("wt:hp", 0, 4), ("cyl", 2, 3), ("wt", 5, 5), ("qsec", 3, 9)]:
        wanted = whole[sizes.between(low, high) & whole[fixed.replace("wt:hp", "hp:wt")].notna()]
        found = rl.dredge(fit, fixed=fixed, m_lim=(low, high))
        np.testing.assert_allclose(found.weight, wanted.weight)


def test_rows_are_chosen_in_every_spelling():
    table = pickle.loads(pickle.dumps(rl.dredge(rl.lm("mpg ~ wt * hp + cyl", rl.data("mtcars")))))
    for subset in ("delta < 4", table.delta < 4, [1, 2], range(1, 3), ["15", "16"]):
        assert rl.get_models(table, subset).names == ["15", "16"]
    assert rl.get_models(table[table.delta < 4]).names == rl.get_models(table.head(2)).names == ["15", "16"]
    assert table.head(2).weight.sum() == pytest.approx(1)
    assert table.weight.head(2).sum() < 0.99
    with pytest.raises(ValueError, match="ranks from 1"):
        rl.get_models(table, 0)


def test_a_term_may_have_the_name_of_a_column_of_the_table():
    d = rl.data("mtcars").rename(columns={"wt": "weight", "hp": "delta"})
    table = rl.dredge(rl.lm("mpg ~ weight + delta + drat", d))
    plain = rl.dredge(rl.lm("mpg ~ wt + hp + drat", rl.data("mtcars")))
    assert table.weight.tolist() == pytest.approx(plain.weight.tolist())
    assert len(rl.get_models(table, "delta < 4")) == len(rl.get_models(plain, "delta < 4"))
    assert rl.model_avg(table).coef()["weight"] == pytest.approx(rl.model_avg(plain).coef()["wt"])


def test_too_many_models_are_refused():
    d = pd.DataFrame(np.random.default_rng(1).normal(size=(60, 41))).add_prefix("x")
    with pytest.raises(ValueError, match="regsubsets"):
        rl.dredge(fit := rl.lm("x0 ~ .", d))
    assert len(rl.dredge(fit, m_lim=(0, 2))) == 1 + 40 + 780
    assert len(rl.dredge(fit, m_lim=(39, None))) == 41


def test_missing_responses_do_no_harm():
    assert len(rl.dredge(rl.lm("Ozone ~ Wind + Temp", rl.data("airquality")))) == 4


def test_restricted_likelihoods_are_refused():
    fit = rl.lmer("Reaction ~ Days + (1 | Subject)", rl.data("sleepstudy"))
    with pytest.raises(ValueError, match="REML"):
        rl.dredge(fit)
    assert rl.dredge(rl.update(fit, REML=False)).AICc.round(1).tolist() == [1802.3, 1916.7]


@every_fitter
def test_every_model_with_a_likelihood_can_be_dredged(fitter):
    fit = fitter.fit(training_rows())
    if not hasattr(fit, "_estimates") or not hasattr(fit, "logLik") or np.isnan(fit.logLik()):
        with pytest.raises(rl.errors.RlikeError):
            rl.dredge(fit)
    elif not getattr(fit, "_is_reml", False) and fit.terms.term_labels:
        table = rl.dredge(fit, fixed=fit.terms.term_labels[2:], rank="AIC")
        assert table.AIC.iloc[table.df.argmax()] == pytest.approx(rl.AIC(fit))
        assert len(table) > 1
        assert table.logLik.round(6).is_unique
