"""Calls that are valid but off the usual path, and the refusals beside them."""

import numpy as np
import pandas as pd
import pytest

import rlike as rl
from rlike.errors import ArgumentError, InputError

CARS, WARP = rl.data("mtcars"), rl.data("warpbreaks")


@pytest.fixture(scope="module")
def days():
    air = rl.data("airquality")
    dates = pd.to_datetime({"year": 1973, "month": air.Month, "day": air.Day})
    text = dates.dt.strftime("%d %b")
    return air.assign(text=text, level=pd.Categorical(text, text))


@pytest.mark.parametrize("order_by", ["~ Month + Day", "~ level"])
def test_order_by_restores_the_order_of_shuffled_rows(days, order_by):
    ordered, shuffled = (
        rl.lm("Ozone ~ Wind", rows, subset="Day > 2") for rows in (days, days.sample(frac=1, random_state=1))
    )
    np.testing.assert_allclose(rl.NeweyWest(shuffled, order_by=order_by), rl.NeweyWest(ordered))
    assert rl.dwtest(shuffled, order_by=order_by).statistic == pytest.approx(rl.dwtest(ordered).statistic)


def test_order_by_refuses_text_and_gaps(days):
    fit = rl.lm("Temp ~ Wind", days)
    with pytest.raises(InputError, match="cannot sort by the text"):
        rl.NeweyWest(fit, order_by="~ text")
    with pytest.raises(InputError, match="missing or infinite in the fit's row"):
        rl.NeweyWest(fit, order_by="~ Month + Ozone")


@pytest.mark.parametrize("response", ["I(1/y)", "I(y^2)", "I(y^3)", "I((mpg - 22)^3)"])
def test_a_power_of_negative_values_stays_on_its_own_scale(response):
    fit = rl.lm(f"{response} ~ factor(cyl)", CARS.assign(y=-CARS.mpg))
    expected = rl.model_frame(fit).iloc[:, 0].groupby(CARS.cyl).mean()
    np.testing.assert_allclose(rl.emmeans(fit, "cyl", type="response").predict(), expected)
    np.testing.assert_allclose(rl.ggpredict(fit, "cyl").predicted, expected)


def test_negative_values_outside_the_subset_do_not_count():
    rows = CARS.assign(y=CARS.mpg - 15.1)
    means = rl.emmeans(rl.lm("I(y^3) ~ am", rows, subset="y > 0"), "am", type="response")
    expected = np.cbrt((rows.y[rows.y > 0] ** 3).groupby(rows.am).mean())
    np.testing.assert_allclose(means.predict(), expected)


def test_means_hold_an_offset_argument_at_its_mean():
    rows = CARS[CARS.hp < 250]
    fit = rl.glm("carb ~ factor(am)", "poisson", CARS, subset="hp < 250", offset="log(wt)")
    rates = np.log(rows.groupby("am").carb.sum() / rows.groupby("am").wt.sum())
    np.testing.assert_allclose(rl.emmeans(fit, "am").predict(), rates + np.log(rows.wt).mean(), atol=1e-7)


def test_slopes_within_a_factor_are_one_term_of_the_joint_tests():
    fit = rl.lm("mpg ~ factor(cyl) / wt", CARS)
    with pytest.warns(match="wt %in% cyl"):
        found = rl.joint_tests(fit)
    assert found.df1.tolist() == [2, 3]
    assert found.F_ratio[1] == pytest.approx(rl.anova(fit)["F value"].iloc[1], abs=1e-3)


def test_a_factor_of_the_zero_model_alone_is_not_nested():
    fit = rl.zeroinfl("art ~ fem | fem + mar", rl.data("bioChemists"))
    cells = rl.ref_grid(fit)
    expected = cells.grid.assign(y=cells.predict()).groupby("mar", observed=True).y.mean()
    np.testing.assert_allclose(rl.emmeans(fit, "mar").predict(), expected)


def test_effects_of_a_cox_model_are_relative_to_its_means():
    fit = rl.coxph("Surv(time, status) ~ age + factor(sex)", rl.data("lung"))
    found = rl.ggpredict(fit, ["age [50, 70]", "sex"])
    # From ggeffects.
    np.testing.assert_allclose(found.predicted, [0.808827569, 0.484136667, 1.137391078, 0.680803606], 1e-6)
    np.testing.assert_allclose(found.conf_low, [0.645852495, 0.328583428, 0.992236341, 0.473862756], 1e-6)


@pytest.mark.parametrize(
    ("fitter", "expected"),
    [(rl.zeroinfl, [1.871587, 1.700695, 2.059650]), (rl.hurdle, [1.876079, 1.701562, 2.068494])],
)
def test_effects_of_a_two_part_model_are_of_its_count_part(fitter, expected):
    fit = fitter("art ~ fem + ment | ment", rl.data("bioChemists"))
    found, whole = (rl.ggpredict(fit, "ment [0]", type=kind) for kind in ("fixed", "zero_inflated"))
    # From ggeffects.
    np.testing.assert_allclose(found[["predicted", "conf.low", "conf.high"]].iloc[0], expected, 1e-5)
    assert str(found).startswith("# Predicted (conditional) counts of art")
    np.testing.assert_allclose(whole.predicted, fit.predict({"fem": ["Men"], "ment": [0]}))


def test_a_name_in_a_hypothesis_may_hold_a_relation():
    rows = CARS.assign(power=np.where(CARS.hp >= 150, ">=150", "<150"))
    fit, gap = rl.lm("mpg ~ power", rows), CARS.mpg[CARS.hp >= 150].mean() - CARS.mpg[CARS.hp < 150].mean()
    for linfct, side in ("power>=150 <= 1", "greater"), (rl.mcp(power=[">=150 - <150 = 1"]), "two.sided"):
        found = rl.glht(fit, linfct)
        assert (found.coef().item(), found.rhs.item(), found.alternative) == (pytest.approx(gap), 1, side)


def test_adjust_leaves_a_given_meat_alone():
    fit = rl.lm("mpg ~ wt", CARS)
    expected = rl.bread(fit) @ rl.bread(fit) / len(CARS)
    np.testing.assert_allclose(rl.sandwich(fit, meat_=np.eye(2), adjust=True), expected)
    np.testing.assert_allclose(rl.sandwich(fit, rl.bread, adjust=True), rl.vcovHC(fit, "HC1"))


@pytest.mark.parametrize("fitter", [rl.lm, rl.rlm, rl.glm_nb])
def test_estfun_shares_nothing_with_the_fit(fitter):
    fit = fitter("breaks ~ wool", WARP)
    scores = rl.estfun(fit)
    before = scores.copy()
    scores.iloc[:, :] = 0.0
    pd.testing.assert_frame_equal(rl.estfun(fit), before)


def test_tables_name_each_spelling_of_a_covariance():
    table = rl.modelsummary(
        rl.lm("mpg ~ wt", CARS), vcov=["hetero", "neweywest", rl.formula("~ cyl"), "hc4m"]
    )
    assert list(table.added[0]) == ["Std.Errors", "HC1", "NeweyWest", "by: cyl", "HC4m"]


def test_report_takes_comparisons(tmp_path):
    fit = rl.lm("breaks ~ tension", WARP)
    pairs = rl.glht(fit, rl.mcp(tension="Tukey"))
    for result, heading in (pairs.summary(), "lwr"), (rl.emmeans(fit, "pairwise ~ tension"), "lower.CL"):
        page = rl.report(result, tmp_path / "page.html", level=0.9).read_text(encoding="utf-8")
        assert heading in page.partition("90% intervals")[2]


def test_a_slice_of_all_the_models_is_still_their_table():
    models = rl.dredge(rl.lm("mpg ~ wt + hp", CARS), extra=["AICc", "BIC"])
    assert models.columns.is_unique
    pd.testing.assert_series_equal(rl.model_avg(models[:100]).coef(), rl.model_avg(models).coef())


def test_type_three_tests_do_not_depend_on_the_coding():
    rows = WARP.iloc[4:]
    own = rl.lm("breaks ~ wool * tension", rows, contrasts={"wool": "contr.sum", "tension": "contr.sum"})
    np.testing.assert_allclose(
        rl.Anova(rl.lm("breaks ~ wool * tension", rows), type=3), rl.Anova(own, type=3)
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: rl.coeftest(fit.summary()), "not its summary"),
        (lambda fit: rl.emmeans(fit.summary(), "wool"), "not its summary"),
        (lambda fit: rl.vif(fit.summary()), "not its summary"),
        (lambda fit: rl.linearHypothesis(fit, np.zeros((0, 4))), "holds no hypothesis"),
        (lambda fit: rl.stargazer(np.zeros((2, 2, 2))), "a vector or a matrix"),
        (lambda fit: rl.emmeans(fit, "tension").contrast(interaction=[]), "has 0 methods"),
        (lambda fit: rl.emmeans(fit, "tension").contrast("trt.vs.ctrl", ref=[]), "must name some"),
        (lambda fit: rl.dredge(fit, extra=[lambda one: 1, lambda one: 2]), "Name them in a dict"),
        (lambda fit: rl.model_avg(rl.dredge(fit).iloc[:2]), "plain DataFrame"),
        (lambda fit: rl.model_avg(rl.dredge(fit).head(2)).predict(type="terms"), "one number for each row"),
    ],
)
def test_refusals_name_the_cause(call, message):
    with pytest.raises((ArgumentError, InputError), match=message):
        call(rl.lm("breaks ~ wool + tension", WARP))
