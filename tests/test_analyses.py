"""Steps of a repeated-measures, a panel and a survival study. The expected numbers are R's."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.legend import Legend
from numpy.testing import assert_allclose

import rlike as rl
from rlike.errors import ArgumentError, FormulaError, InputError, RlikeWarning


def legends_of(figure):
    boxes = [one for one in figure.axes[0].get_children() if isinstance(one, Legend)]
    return [[text.get_text() for text in box.get_texts()] for box in boxes]


@pytest.fixture(scope="module")
def lung():
    return rl.data("lung")


@pytest.fixture(scope="module")
def cox(lung):
    return rl.coxph("Surv(time, status) ~ age + sex", lung)


def test_named_values_name_the_columns_of_aggregate():
    found = rl.aggregate("mpg ~ am", rl.data("mtcars"), lambda x: rl.c(low=x.min(), high=x.max()))
    assert found[["mpg.low", "mpg.high"]].to_numpy().tolist() == [[10.4, 24.4], [15, 33.9]]
    assert rl.c(0, a=1, b=[2, 3]).to_dict() == {"": 0, "a": 1, "b1": 2, "b2": 3}


def test_effect_sizes_allow_for_the_error_in_sigma():
    fit = rl.lm("breaks ~ wool * tension", rl.data("warpbreaks"))
    means = rl.emmeans(fit, "~ tension | wool")
    sizes = rl.eff_size(means, rl.sigma(fit), 20, method="trt.vs.ctrl")
    found = rl.summary(sizes)
    assert_allclose(found.effect_size, [-1.8788868, -1.8281061, 0.0507807, -0.8632723], atol=1e-7)
    assert_allclose(found.SE, [0.5572052, 0.5529661, 0.4714729, 0.4907680], atol=1e-7)
    assert_allclose(found.lower_CL, [-2.9992229, -2.9399190, -0.8971791, -1.8500275], atol=1e-7)
    assert "sigma used for effect sizes: 10.94" in str(sizes)
    known = rl.summary(rl.eff_size(rl.pairs(means), 10, np.inf, method="identity"))
    assert_allclose([known.SE.iloc[0], known.lower_CL.iloc[0]], [0.516, 1.0186], atol=5e-4)
    with pytest.raises(InputError, match="positive"):
        rl.eff_size(means, 0, 48)


def test_an_empty_cell_has_no_effect_size_and_a_mixed_model_keeps_its_degrees_of_freedom():
    rows = rl.data("warpbreaks").query("not (wool == 'A' and tension == 'L')")
    means = rl.emmeans(rl.lm("breaks ~ wool * tension", rows), "~ wool | tension")
    assert np.isnan(rl.eff_size(means, 10, 40).predict()).tolist() == [True, False, False]
    means = rl.emmeans(rl.lmer("yield ~ Variety + nitro + (1 | Block/Variety)", rl.data("Oats")), "Variety")
    assert_allclose(rl.summary(rl.eff_size(means, 13, 50)).df, 10, rtol=1e-4)


@pytest.mark.parametrize("never", [-1000, np.inf])
def test_an_event_plot_leaves_out_the_code_of_the_never_treated(never):
    d = rl.data("Fatalities")
    d["t"] = np.where(d.state.cat.codes < 19, never, d.year.astype(int) - 1985)
    fit = rl.feols("fatal ~ i(t, ref = c(-1, never)) | state + year", d)
    figure = rl.iplot(fit)
    assert figure.prms.label.tolist() == list(map(str, range(-3, 4)))
    assert np.abs(figure.axes[0].get_xlim()).max() < 4


def test_an_event_plot_keeps_two_ordinary_references():
    fit = rl.feols("fatal ~ i(year, unemp, ref = c(1982, 1984)) | state", rl.data("Fatalities"))
    assert rl.iplot(fit).prms.is_ref.sum() == 2


def test_wald_tests_the_coefficients_that_match():
    d = rl.data("Fatalities")
    counts = rl.fepois("fatal ~ unemp + beertax + spirits | state + year", d)
    for found, expected in (
        (rl.wald(counts, "r"), [29.8769153, 1.74959847e-12, 2, 279]),
        (rl.wald(counts, drop="unemp", cluster="~ state"), [2.58260691, 0.0862673295, 2, 47]),
    ):
        assert_allclose([found.stat, found.p, found.df1, found.df2], expected, rtol=1e-4)
    assert str(rl.wald(rl.feols("fatal ~ unemp + beertax", d))) == (
        "Wald test, H0: joint nullity of unemp and beertax\n"
        " stat = 1.64998, p-value = 0.19362, on 2 and 333 DoF, VCOV: IID."
    )
    with pytest.raises(InputError, match="No coefficient"):
        rl.wald(counts, "nothing")


def test_the_difference_of_two_days_counts_days():
    entry = pd.Series(pd.PeriodIndex(["2020-01-01", "2020-02-01", None, "2020-03-01"], freq="D"))
    d = pd.DataFrame({"days": pd.Period("2020-03-11") - entry, "dead": 1})
    assert rl.survfit("Surv(days, dead) ~ 1", d).time.tolist() == [10, 39, 70]


def test_the_summary_of_survreg_prints_a_tiny_p_value():
    fit = rl.survreg("Surv(y) ~ x", {"x": (x := np.arange(60.0)), "y": np.exp(x / 10 + np.sin(x))})
    chance = rl.pchisq(rl.summary(fit).chi, 1, lower_tail=False)
    assert chance < 1e-17
    assert f"p= {chance:.2g} " in str(rl.summary(fit))
    assert "p= <2e-16" in str(fit)


def test_one_term_of_cox_zph_can_be_drawn(cox):
    tests = rl.cox_zph(cox)
    assert [axes.get_ylabel() for axes in rl.plot(tests["sex"]).axes] == ["Beta(t) for sex"]
    assert tests["sex"].table.equals(tests.table.loc[["sex"]])
    with pytest.raises(InputError, match="Pass names"):
        tests[1]


def test_cox_curves_are_named_by_what_differs(cox):
    new = pd.DataFrame({"age": 60, "sex": [1, 2], "unused": [3, 4]})
    assert legends_of(rl.plot(rl.survfit(cox, newdata=new))) == [["sex=1", "sex=2"]]
    assert legends_of(rl.plot(rl.survfit(cox, newdata=new.set_axis(["he", "she"])))) == [["he", "she"]]
    assert rl.plot(rl.ggpredict(cox, "age")).axes[0].get_ylabel() == "Predicted relative risk"


def test_a_legend_replaces_the_plots_own(lung):
    figure = rl.plot(rl.survfit("Surv(time, status) ~ sex", lung))
    assert legends_of(rl.legend("topright", ["men", "women"], lty=1)) == [["men", "women"]]
    figure = rl.plot(rl.survfit("Surv(time, status) ~ sex", lung))
    rl.legend("topright", ["p = 0.001"])
    assert len(legends_of(figure)) == 2


def test_lines_adds_survival_curves_on_the_plots_scale(lung, cox):
    rl.plot(rl.survfit("Surv(time, status) ~ 1", lung), fun="event")
    added = rl.lines(curve := rl.survfit(cox), col="red").axes[0].lines[-1]
    assert_allclose(added.get_ydata()[1:], 1 - curve.surv)


def test_long_labels_of_a_risk_table_widen_the_figure(lung):
    widths = []
    for name in ("a", "a long name of a treatment"):
        figure = rl.plot(rl.survfit("Surv(time, status) ~ g", lung.assign(g=name)), risk_table=True)
        figure.draw_without_rendering()
        widths.append(figure.axes[0].bbox.width)
    assert widths[1] > 0.9 * widths[0]


def test_quantiles_of_curves_print_as_a_list(lung):
    assert repr(rl.quantile(rl.survfit("Surv(time, status) ~ sex", lung))).startswith("$quantile\n")


def test_coefplot_names_all_the_models_that_it_takes(cox):
    with pytest.raises(ArgumentError, match=r"feols.*plsr"):
        rl.coefplot(cox)


def test_kable_hides_the_row_numbers_of_stacked_tables():
    part = pd.DataFrame({"x": [1.5, 2.5]})
    assert rl.kable(pd.concat([part, part[:1]])).headings == ["x"]
    assert rl.kable(pd.concat([part, part]), row_names=True).columns[0] == ["1", "2", "3", "4"]
    assert rl.kable(part[1:]).headings == ["", "x"]


def test_lines_adds_a_roc_curve():
    births = rl.data("birthwt")
    rl.plot(rl.roc("low ~ lwt", births))
    added = rl.lines(curve := rl.roc("low ~ age", births), col="red").axes[0].lines[-1]
    assert_allclose(added.get_xydata().T, [curve.specificities, curve.sensitivities])


def test_roc_test_pairs_the_rows_that_both_curves_use():
    births = rl.data("birthwt")
    births["age"] = births.age.where(np.arange(len(births)) >= 10)
    weight, shuffled = rl.roc(births.low, births.lwt), births.dropna().sort_values(["low", "age"])
    for age in (rl.roc(births.low.to_numpy(), births.age.to_numpy()), rl.roc("low ~ age", shuffled)):
        found = rl.roc_test(weight, age)
        expected = [1.07421188988, 0.28272772461, -0.05223377605, 0.17892869130]
        assert_allclose([found.statistic, found.p_value, *found.conf_int], expected, rtol=1e-9)


def test_roc_test_of_independent_samples():
    curves = [rl.roc("low ~ lwt", rl.data("birthwt").query(f"smoke == {one}")) for one in (1, 0)]
    with pytest.warns(RlikeWarning, match="independent"):
        found = rl.roc_test(*curves)
    expected = [-1.1715861165, 166.7869440217, 0.2430342003]
    assert_allclose([found.statistic, found.parameter, found.p_value], expected, rtol=1e-9)
    assert rl.roc_test(*curves, paired=False, alternative="less").p_value == pytest.approx(expected[2] / 2)
    with pytest.raises(InputError, match="cannot be paired"):
        rl.roc_test(*curves, paired=True)


def test_survival_curves_take_another_unit_of_time_and_other_limits(lung):
    curves = rl.survfit("Surv(time, status) ~ sex", lung)
    figure = rl.plot(curves, xscale=365, xlim=(0, 730), ylim=(0.4, 1), lwd=3, times=[1], risk_table=True)
    axes = figure.axes[0]
    assert figure.n_risk[1].tolist() == [35, 30]
    assert_allclose([axes.get_xlim()[1], axes.get_ylim()[0]], [2, 0.4], atol=0.1)
    assert rl.lines(curves).axes[0].lines[-1].get_xdata().max() == 965 / 365


def test_survival_at_chosen_times_has_a_tidy_table(lung):
    found = rl.tidy(rl.summary(rl.survfit("Surv(time, status) ~ sex", lung), times=365))
    assert found.strata.tolist() == ["sex=1", "sex=2"]
    assert_allclose(found[["estimate", "std.error"]], [[0.3361, 0.0434], [0.5265, 0.0597]], atol=5e-5)


def test_a_variable_in_the_index_gets_advice():
    with pytest.raises(FormulaError, match="reset_index"):
        rl.feols("invest ~ value | firm", rl.data("Grunfeld").set_index(["firm", "year"]))


def test_etable_takes_replace(tmp_path):
    fit, path = rl.feols("invest ~ value | firm", rl.data("Grunfeld")), tmp_path / "table.tex"
    path.write_text("older")
    with pytest.raises(InputError, match="replace"):
        rl.etable(fit, file=path, replace=False)
    assert path.read_text() == "older"
    rl.etable(fit, file=path, replace=True)
    assert "older" not in path.read_text()


def test_a_long_formula_is_one_line_in_the_title_of_a_report(lung, tmp_path):
    formula = "Surv(time, status) ~ age + sex + ph.ecog + ph.karno + pat.karno + meal.cal + wt.loss"
    page = rl.report(rl.coxph(formula, lung), tmp_path / "page.html")
    assert f"<h1>{formula}</h1>" in page.read_text(encoding="utf-8")


def test_roc_test_does_not_pair_samples_that_are_only_numbered_alike():
    d = rl.data("birthwt").sort_values("low").reset_index(drop=True)
    with pytest.warns(RlikeWarning, match="independent"):
        rl.roc_test(rl.roc("low ~ lwt", d), rl.roc("low ~ age", d[:-5]))


def test_effect_sizes_do_not_depend_on_the_origin_of_the_response():
    """The expected errors are R's for the positive means. R's change once the means differ in sign."""
    fit = rl.lm("I(breaks - 26) ~ wool * tension", rl.data("warpbreaks"))
    sizes = rl.eff_size(rl.emmeans(fit, "~ tension | wool"), rl.sigma(fit), 20, method="trt.vs.ctrl")
    assert_allclose(rl.summary(sizes).SE, [0.5572052, 0.5529661, 0.4714729, 0.4907680], atol=1e-7)
