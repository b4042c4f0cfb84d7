"""Marginal means, contrasts and letters, against brute force and on awkward data."""

import itertools
import pickle
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy import special, stats

import rlike as rl
from rlike.errors import ArgumentError, InputError, LimitError, RlikeWarning
from rlike.fits.linear_functions import LinearFunctions
from rlike.inference.letters import letter_groups
from rlike.models.linear.fit import LinearFit

WARP, MTCARS = rl.data("warpbreaks"), rl.data("mtcars")
FIT = rl.lm("breaks ~ wool + tension", WARP)
SEEDS = st.integers(0, 10**6)


def unbalanced(seed, count=90):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"a": rng.choice(list("pqr"), count), "b": rng.choice(list("uv"), count)})
    rows.iloc[:6] = list(itertools.product("pqr", "uv"))
    return rows.assign(x=rng.uniform(1, 4, count), y=rng.normal(size=count)).sample(frac=1, random_state=1)


@given(SEEDS)
@settings(max_examples=10)
def test_means_and_joint_tests_do_not_depend_on_the_coding(seed):
    rows = unbalanced(seed)
    plain, coded = (
        rl.lm("y ~ a * b + x", rows, contrasts={"a": kind, "b": kind})
        for kind in ("contr.treatment", "contr.sum")
    )
    first, second = (rl.pairs(rl.emmeans(fit, "~ a | b")).summary() for fit in (plain, coded))
    pd.testing.assert_frame_equal(pd.DataFrame(first), pd.DataFrame(second))
    expected = rl.drop1(coded, "~ a + b + x + a:b", test="F")["Pr(>F)"].iloc[1:]
    np.testing.assert_allclose(rl.joint_tests(plain).p_value, expected, rtol=1e-8)


@given(SEEDS)
@settings(max_examples=10)
def test_cell_weights_give_the_plain_means_of_a_full_model(seed):
    rows = unbalanced(seed)
    with pytest.warns(RlikeWarning, match="effect of 'a' depends on 'b'"):
        means = rl.emmeans(rl.lm("y ~ a * b", rows), "a", weights="cells")
    np.testing.assert_allclose(means.predict(), rows.groupby("a").y.mean())


@given(SEEDS)
@settings(max_examples=5)
def test_tukeys_adjustment_is_scipys(seed):
    rows = unbalanced(seed)
    expected = stats.tukey_hsd(*(group for _, group in rows.groupby("a").y)).pvalue[np.triu_indices(3, 1)]
    found = rl.emmeans(rl.lm("y ~ a", rows), "pairwise ~ a").contrasts.summary().p_value
    np.testing.assert_allclose(found, expected, atol=1e-8)


def test_dunnetts_adjustment_is_exact():
    plants = rl.data("PlantGrowth")
    found = rl.contrast(rl.emmeans(rl.lm("weight ~ group", plants), "group"), "trt.vs.ctrl").summary()
    law = stats.multivariate_t(shape=[[1, 0.5], [0.5, 1]], df=27, seed=1)
    expected = [1 - law.cdf([t, t], lower_limit=[-t, -t], maxpts=50_000) for t in found.t_ratio.abs()]
    np.testing.assert_allclose(found.p_value, expected, atol=1e-4)


@pytest.mark.parametrize("adjust", ["none", "tukey", "sidak", "scheffe", "bonferroni", "mvt"])
def test_an_interval_ends_where_its_test_turns(adjust):
    differences = rl.pairs(rl.emmeans(FIT, "tension"), adjust=adjust)
    ends = rl.confint(differences, level=0.9).lower_CL
    np.testing.assert_allclose(rl.test(differences, null=ends).p_value, 0.1, atol=1e-7)


@given(st.integers(1, 7), st.data())
@settings(max_examples=60)
def test_two_means_share_a_letter_unless_they_differ(count, data):
    pairs = list(itertools.combinations(range(count), 2))
    different = [pair for pair in pairs if data.draw(st.booleans())]
    letters = letter_groups(count, different)
    assert letters.any(axis=1).all()
    assert [pair for pair in pairs if not (letters[pair[0]] & letters[pair[1]]).any()] == different


def test_letters_skip_an_empty_cell_and_can_start_from_the_largest():
    means = rl.emmeans(rl.lm("breaks ~ wool * tension", WARP.iloc[:45]), "~ tension | wool")
    table = rl.cld(means, Letters="abc", reversed=True)
    assert list(table.tension) == list("LHMMLH")
    assert list(table[".group"].str.strip()) == ["a", "b", "b", "a", "a", ""]


def test_slopes_are_derivatives_on_either_scale():
    fit = rl.glm("am ~ log(wt)", "binomial", MTCARS)
    at, (first, slope) = np.array([1e-3, 3.0]), fit.coef()
    np.testing.assert_allclose(rl.emtrends(fit, "wt", var="wt", at={"wt": at}).predict(), slope / at)
    chance = special.expit(first + slope * np.log(3))
    found = rl.emtrends(fit, "wt", var="wt", at={"wt": 3}, regrid="response").predict()
    np.testing.assert_allclose(found, chance * (1 - chance) * slope / 3, rtol=1e-6)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_the_units_of_a_number_change_no_test_and_hide_no_empty_cell(unit):
    rows = unbalanced(1).query("a != 'r' or b != 'v'")
    plain, scaled = (rl.lm("y ~ a * b + x", rows.assign(x=rows.x * one)) for one in (1, unit))
    means = rl.emmeans(scaled, "~ a * b").predict()
    assert np.isnan(means).tolist() == [False] * 5 + [True]
    np.testing.assert_allclose(rl.joint_tests(scaled).p_value, rl.joint_tests(plain).p_value, rtol=1e-6)


def test_a_difference_can_be_estimable_where_the_means_are_not():
    rows = unbalanced(2).assign(twice=lambda rows: 2 * rows.x)
    means = rl.emmeans(rl.lm("y ~ a + x + twice", rows), "a", at={"x": 1, "twice": 7})
    assert np.isnan(means.predict()).all()
    expected = rl.pairs(rl.emmeans(rl.lm("y ~ a + x", rows), "a")).summary()
    pd.testing.assert_frame_equal(pd.DataFrame(rl.pairs(means).summary()), pd.DataFrame(expected))


def test_many_differences_have_the_errors_of_their_own_rows():
    means = rl.emmeans(rl.lm("mpg ~ factor(carb) + wt", MTCARS), "carb", at={"wt": 1e6})
    differences = rl.pairs(means)
    rows = differences.linfct.to_numpy()
    covariance = rl.lm("mpg ~ factor(carb) + wt", MTCARS).vcov().to_numpy()
    np.testing.assert_allclose(differences.summary().SE ** 2, np.diag(rows @ covariance @ rows.T), rtol=1e-9)


def test_each_level_of_an_outer_factor_counts_the_same():
    rows = unbalanced(3).assign(
        inner=lambda rows: rows.a, outer=lambda rows: np.where(rows.a == "p", "A", "B")
    )
    with pytest.warns(RlikeWarning, match="inner %in% outer"):
        grid = rl.ref_grid(rl.lm("y ~ outer + inner", rows))
    p, q, r = rows.groupby("a").y.mean()
    np.testing.assert_allclose(rl.emmeans(grid, "outer").predict(), [p, (q + r) / 2])
    np.testing.assert_allclose(rl.emmeans(grid, "~ 1").predict(), (p + (q + r) / 2) / 2)


def test_an_offset_is_held_at_its_mean_however_it_was_given():
    exposure = np.log(MTCARS.wt.to_numpy())
    as_array = rl.glm("carb ~ factor(am)", "poisson", MTCARS, offset=exposure)
    as_text = rl.glm("carb ~ factor(am)", "poisson", MTCARS, offset="log(wt)")
    rates = np.log(MTCARS.groupby("am").carb.sum() / MTCARS.groupby("am").wt.sum())
    np.testing.assert_allclose(rl.emmeans(as_array, "am").predict(), rates + exposure.mean(), atol=1e-7)
    np.testing.assert_allclose(rl.emmeans(as_text, "am", at={"wt": 1}).predict(), rates, atol=1e-7)


def test_clustered_errors_are_those_of_the_coefficients():
    fit = rl.lm("mpg ~ factor(am) + wt", MTCARS)
    found = rl.pairs(rl.emmeans(fit, "am", cluster="carb")).summary().SE
    np.testing.assert_allclose(found, np.sqrt(rl.vcovCL(fit, cluster="carb").iloc[1, 1]))


def test_dates_logicals_matrices_and_odd_names():
    rows = unbalanced(4).rename(columns={"a": "my group"})
    rows = rows.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(rows.x * 50, "D"), flag=rows.b == "u")
    extra = np.random.default_rng(1).normal(size=(len(rows), 2))
    fit = rl.lm("y ~ `my group` + day + flag + extra", rows, env={"extra": extra})
    new = {"my group": list("pqr"), "day": pd.to_datetime(["2024-03-01"] * 3), "flag": [True] * 3}
    expected = fit.predict(new | {"extra": np.tile(extra.mean(axis=0), (3, 1))})
    means = rl.emmeans(fit, "my group", at={"day": "2024-03-01", "flag": True})
    np.testing.assert_allclose(means.predict(), expected)


@dataclass(frozen=True, eq=False)
class TwoClasses(LinearFit):
    """Reads its linear predictor as the log odds of a second class."""

    def _linear_functions(self, rows, mode="prob"):
        x = super()._linear_functions(rows).matrix
        chances = special.expit(x @ self.coef().to_numpy())
        slopes = x * (chances * (1 - chances))[:, None]
        values = np.concatenate([1 - chances, chances])
        return LinearFunctions(
            np.vstack([-slopes, slopes]), name=mode, outcomes={"k": ("no", "yes")}, values=values
        )


def test_a_model_with_outcomes_gets_them_as_a_factor():
    plain = rl.lm("y ~ a + b", unbalanced(5))
    fit = TwoClasses(**{one.name: getattr(plain, one.name) for one in fields(plain)})
    expected = rl.emmeans(plain, "a", tran="logit", regrid="response").summary()
    found = rl.emmeans(fit, "~ a | k", mode="chance").summary()
    np.testing.assert_allclose(found.chance, [*(1 - expected.response), *expected.response])
    np.testing.assert_allclose(found.SE, np.tile(expected.SE, 2))
    effects = rl.ggpredict(fit, "a")
    assert list(effects.response_level) == ["no"] * 3 + ["yes"] * 3
    assert len(effects.plot().axes[0].lines) == 2


def test_a_grid_too_large_is_refused_and_nuisance_factors_avoid_it():
    rng = np.random.default_rng(1)
    rows = pd.DataFrame({f"f{at}": rng.choice(list("abcdef"), 400) for at in range(10)}).assign(
        y=rng.random(400)
    )
    fit = rl.lm("y ~ .", rows)
    with pytest.raises(LimitError, match=r"60,466,176 rows.*nuisance"):
        rl.emmeans(fit, "f0")
    means = rl.emmeans(fit, "f0", nuisance=list(rows)[1:-1], wt_nuis="proportional")
    np.testing.assert_allclose(means.predict(), [fit.predict(rows.assign(f0=one)).mean() for one in "abcdef"])


def test_results_pickle_and_changing_a_table_changes_no_result():
    means = rl.emmeans(rl.glm("breaks ~ tension", "poisson", WARP), "pairwise ~ tension", type="response")
    before = str(means)
    table = means.emmeans.summary(type="link")
    table.loc[0, ["emmean", "SE", "df"]] = 0.0
    assert str(means) == str(pickle.loads(pickle.dumps(means))) == before


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: rl.emmeans(FIT, "~ wool | tensoin"), InputError, "Did you mean 'tension'"),
        (lambda: rl.emmeans(FIT, "wool", typ="response"), ArgumentError, "Did you mean 'type'"),
        (lambda: rl.emmeans(FIT, "wool", lmer_df="asymptotic"), ArgumentError, "no argument 'lmer_df'"),
        (lambda: rl.emmeans(FIT, "wool", weights=[1, 2]), InputError, "3 numbers"),
        (lambda: rl.emmeans(rl.ref_grid(FIT), "wool", at={"tension": "L"}), InputError, "already made"),
        (lambda: rl.emmeans(WARP, "wool"), ArgumentError, "It takes a fit by"),
        (lambda: rl.emmeans(FIT, "pairwise ~ tension", ref=2), InputError, "'ref' is only for"),
        (lambda: rl.emmeans(FIT, "trt.vs.ctrl ~ tension", ref="XL"), InputError, "'XL'"),
        (lambda: rl.emmeans(FIT, "trt.vs.ctrl ~ tension", ref=4), InputError, "from 1"),
        (lambda: rl.emtrends(FIT, "wool", var="tension"), InputError, "no slope"),
        (lambda: rl.pairs(rl.emmeans(rl.lm("mpg ~ wt", MTCARS), "wt")), InputError, "'at'"),
        (lambda: rl.emmeans(rl.lm("mpg ~ factor(cyl)", MTCARS), "factor(cyl)"), InputError, "bare name"),
        (lambda: rl.emmeans(rl.lm("mpg ~ factor(cyl)", MTCARS), "cyl", at={"cyl": 5}), InputError, "'5'"),
        (lambda: rl.pairs(MTCARS, adjust="holm"), ArgumentError, "no argument 'adjust'"),
    ],
)
def test_a_mistake_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()
