"""What car's plots draw, and the powers and draws against brute force."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import stats

import rlike as rl
from tests.fitters.registry import training_rows


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.floats(0.1, 1.5), st.sampled_from([1e-6, 1, 1e6]))
def test_the_power_of_a_sample_is_scipys(seed, spread, unit):
    y = np.random.default_rng(seed).lognormal(0, spread, 60)
    assert rl.powerTransform(y * unit).lambda_.item() == pytest.approx(stats.boxcox(y)[1], abs=1e-5)
    shifted = rl.powerTransform(y - 1, family="yjPower").lambda_.item()
    assert shifted == pytest.approx(stats.yeojohnson(y - 1)[1], abs=1e-5)


def test_the_qq_plot_of_a_fit_holds_the_studentized_residuals_inside_a_pointwise_envelope():
    fit = rl.lm("y ~ x1 + x2 + group", d := training_rows().sample(frac=1, random_state=1))
    rl.set_seed(1)
    points, band = rl.qqPlot(fit, reps=20, id=False).axes[0].collections
    x, y = np.asarray(points.get_offsets()).T
    np.testing.assert_allclose(y, np.sort(rl.rstudent(fit)))
    np.testing.assert_allclose(x, stats.t.ppf((np.arange(80) + 0.5) / 80, fit.df_residual - 1))
    vertices = band.get_paths()[0].vertices
    top = vertices[vertices[:, 0] == x[-1], 1]
    rl.set_seed(1)
    largest = [rl.rstudent(rl.update(fit, data=d.assign(y=rl.rnorm(80)))).max() for _ in range(20)]
    np.testing.assert_allclose([top.min(), top.max()], np.quantile(largest, [0.025, 0.975]))


def test_a_qq_plot_has_a_panel_for_each_group_and_checks_its_law():
    titles = [axes.get_title() for axes in rl.qqPlot("y ~ group", data=training_rows()).axes]
    assert titles == ["group = low", "group = mid", "group = high"]
    with pytest.raises(TypeError, match="df"):
        rl.qqPlot([1, 2, 4, 3], "chisq")


def test_components_and_residuals_are_the_partial_residuals():
    fit = rl.glm("visits ~ x1 + log(size)", "poisson", training_rows())
    drawn = np.asarray(rl.crPlots(fit, "log(size)").axes[0].collections[0].get_offsets()).T
    np.testing.assert_allclose(
        drawn, [np.log(training_rows()["size"]), rl.resid(fit, "partial")["log(size)"]]
    )
    with pytest.raises(ValueError, match="x1:x2"):
        rl.crPlots(rl.lm("y ~ x1 * x2", training_rows()))


def test_rows_of_weight_zero_change_no_check():
    d = training_rows().assign(w=lambda d: (d["size"] > 10) * d["size"])
    fits = [rl.lm("exp(y / 3) ~ x1 + group", rows, weights="w") for rows in (d, d[d.w > 0])]
    checks = [
        lambda fit: rl.influencePlot(fit).noteworthy,
        lambda fit: rl.residualPlots(fit).tests,
        lambda fit: rl.powerTransform(fit).lambda_,
        lambda fit: rl.durbinWatsonTest(fit, 2, reps=1).dw,
    ]
    for check in checks:
        np.testing.assert_allclose(*map(check, fits))


def test_the_square_of_a_term_that_the_model_holds_has_no_test():
    tests = rl.residualPlots(rl.lm("y ~ x1 + I(x1^2) + offset(x2)", training_rows()), plot=False)
    assert tests["Test stat"].isna().tolist() == [True, False, False]


def test_simulated_inverse_gaussian_responses_have_their_law():
    fit = rl.glm("Volume ~ Girth", rl.inverse_gaussian("log"), rl.data("trees"))
    draws, mean = rl.simulate(fit, 3000, seed=1).iloc[-1], rl.fitted(fit).iloc[-1]
    law = stats.invgauss(mean * fit.dispersion, scale=1 / fit.dispersion)
    assert stats.kstest(draws, law.cdf).pvalue > 0.01


def test_simulated_responses_come_back_on_the_fits_rows():
    d = training_rows().iloc[::-2]
    assert rl.simulate(rl.lm("y ~ x1", d)).index.equals(d.index)
    arrays = {name: d[name].to_numpy() for name in ("y", "x1")}
    assert rl.simulate(rl.lm("y ~ x1", arrays)).index.tolist() == list(range(len(d)))
