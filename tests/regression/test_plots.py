"""What each plot draws."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import rlike as rl
from rlike.errors import InputError, RlikeWarning

CARS, MTCARS, BREAKS = rl.data("cars"), rl.data("mtcars"), rl.data("warpbreaks")
FIT = rl.lm("mpg ~ wt + hp + factor(cyl)", MTCARS)


def drawn(axes, layer=0):
    return np.asarray(axes.collections[layer].get_offsets()).T


def texts(axes):
    return {text.get_text() for text in axes.texts}


def slope(line):
    (x0, x1), (y0, y1) = line.get_data()
    return (y1 - y0) / (x1 - x0)


def test_the_default_panels():
    fitted, qq, scale, leverage = rl.plot(FIT).axes
    np.testing.assert_allclose(drawn(fitted), [FIT.fitted(), FIT.resid()])
    np.testing.assert_allclose(fitted.lines[0].get_ydata(), rl.lowess(FIT.fitted(), FIT.resid()).y)
    np.testing.assert_allclose(drawn(qq), rl.qqnorm(FIT.rstandard(), plot_it=False).T)
    np.testing.assert_allclose(drawn(scale)[1], np.sqrt(FIT.rstandard().abs()))
    np.testing.assert_allclose(drawn(leverage), [FIT.hatvalues(), FIT.rstandard()])
    # The rows that R names.
    assert texts(fitted) == texts(qq) == texts(scale) == {"Toyota Corolla", "Fiat 128", "Chrysler Imperial"}
    assert texts(leverage) == {"Toyota Corolla", "Maserati Bora", "Chrysler Imperial", "0.5", "1"}


def test_cooks_distances_and_their_contours():
    bars, leverage, odds = rl.plot(FIT, which=[4, 5, 6], cook_levels=[0.7]).axes
    np.testing.assert_allclose(
        [top for _, (_, top) in bars.collections[0].get_segments()], FIT.cooks_distance()
    )
    contours = [line.get_data() for line in leverage.lines if line.get_linestyle() == "--"]
    assert len(contours) == 2
    for hat, residual in contours:
        np.testing.assert_allclose(residual**2 * hat / (1 - hat) / FIT.rank, 0.7)
    np.testing.assert_allclose(drawn(odds), [FIT.hatvalues() / (1 - FIT.hatvalues()), FIT.cooks_distance()])


def test_constant_leverage_is_drawn_by_level():
    (axes,) = rl.plot(rl.aov("breaks ~ wool + tension", BREAKS), 5).axes
    assert len(set(drawn(axes)[0])) == 6
    assert [label.get_text() for label in axes.get_xticklabels()] == ["A", "B"]


def test_leverage_one_is_left_out_with_a_warning():
    with pytest.warns(RlikeWarning, match="Maserati Bora"):
        (axes,) = rl.plot(rl.lm("mpg ~ wt + I(carb == 8)", MTCARS), 5).axes
    assert drawn(axes).shape == (2, 31)


def test_many_rows_stay_light_and_keep_their_outlier():
    x, y = np.random.default_rng(0).normal(size=(2, 60_000))
    y[123] = 12
    for axes in rl.plot(rl.lm("y ~ x", {"x": x, "y": y}), range(1, 7)).axes:
        assert "124" in texts(axes)
        assert max(len(axes.collections[0].get_offsets()), len(axes.collections[0].get_paths())) < 20_000


def test_termplot_draws_partial_residuals_against_the_variable():
    fit = rl.lm("mpg ~ log(hp) + factor(cyl)", MTCARS)
    curve, levels = rl.termplot(fit, partial_resid=True, se=True, rug=True, smooth=True).axes
    np.testing.assert_allclose(drawn(curve), [MTCARS.hp, fit.resid("partial")["log(hp)"]])
    assert [label.get_text() for label in levels.get_xticklabels()] == ["4", "6", "8"]
    assert curve.get_ylim() == levels.get_ylim()


def test_added_variables_are_residuals_on_the_others():
    fit = rl.lm("mpg ~ wt + hp", MTCARS, weights="qsec")
    (axes,) = rl.avPlots(fit, "~ . - hp").axes
    expected = [rl.lm(f"{name} ~ hp", MTCARS, weights="qsec").resid() for name in ("wt", "mpg")]
    np.testing.assert_allclose(drawn(axes), expected)
    assert slope(axes.lines[0]) == pytest.approx(fit.coef()["wt"])


def test_bands_are_the_intervals_of_predict():
    fit = rl.lm("dist ~ poly(speed, 2)", CARS)
    (axes,) = rl.plot_bands(fit, level=0.9).axes
    np.testing.assert_allclose(drawn(axes), CARS.T)
    for band, interval in zip(axes.collections[1:], ("confidence", "prediction"), strict=True):
        x, y = band.get_paths()[0].vertices.T
        ends = fit.predict({"speed": x}, interval=interval, level=0.9)
        assert (np.isclose(y, ends.lwr) | np.isclose(y, ends.upr)).all()


def test_bands_hold_other_variables_fixed():
    x, y = rl.plot_bands(FIT, "hp", interval="confidence").axes[0].lines[1].get_data()
    np.testing.assert_allclose(y, FIT.predict({"hp": x, "wt": 3.215, "cyl": 6}))
    with pytest.raises(InputError, match="'wt', 'hp'"):
        rl.plot_bands(FIT)


def test_box_cox_marks_its_interval():
    fit = rl.lm("dist ~ speed", CARS)
    figure = rl.boxcox(fit)
    ends = [line.get_xdata()[0] for line in figure.axes[0].lines[2:4]]
    np.testing.assert_allclose(figure.y.max() - rl.boxcox(fit, ends, plotit=False).y, 1.92, atol=0.02)


def test_tukey_intervals():
    result = rl.TukeyHSD(rl.aov("breaks ~ wool + tension", BREAKS))
    segments = rl.plot(result).axes[1].collections[0].get_segments()
    np.testing.assert_allclose(np.array(segments)[:, :, 0], result["tension"][["lwr", "upr"]])


def test_qqline_passes_through_the_quartiles():
    figure = rl.qqnorm(CARS.dist)
    assert rl.qqline(CARS.dist) is figure
    assert slope(figure.axes[0].lines[0]) == pytest.approx((56 - 26) / (2 * 0.6744897502))


def test_pairs_puts_each_row_against_each_column():
    grid = np.reshape(rl.pairs(MTCARS[["mpg", "wt", "hp"]]).axes, (3, 3))
    np.testing.assert_allclose(drawn(grid[0, 2]), [MTCARS.hp, MTCARS.mpg])
    assert texts(grid[1, 1]) == {"wt"}
    assert grid[1, 1].get_xlim() == pytest.approx(grid[0, 1].get_xlim())


def test_scatter_with_a_fitted_line():
    (axes,) = rl.plot(CARS.speed, CARS.dist, pch=19).axes
    view = axes.axis()
    rl.abline(rl.lm("dist ~ speed", CARS), col="red")
    assert slope(axes.lines[0]) == pytest.approx(3.932409)
    assert (axes.axis(), axes.get_xlabel()) == (view, r"CARS\$speed")


def test_colours_follow_their_rows_past_missing_values():
    frame = pd.DataFrame({"x": [1, None, 3, 4], "y": [5, 6, 7, 8], "g": ["_p", "_p", "q", "_p"]})
    (axes,) = rl.plot("y ~ x", frame, col=frame.g).axes
    assert [drawn(axes, layer)[0].tolist() for layer in (0, 1)] == [[1, 4], [3]]
    assert [text.get_text() for text in axes.get_legend().texts] == ["_p", "q"]


AWKWARD = pd.DataFrame(
    {
        "$y^^$": BREAKS.breaks.to_numpy(),
        "$x^^$": np.sin(np.arange(54)),
        "g": ["$a^^$", "_b", "c"] * 18,
        "day": pd.date_range("2020", periods=54),
    },
    index=[f"${number}^^$" for number in range(54)],
)
PLOTS = {
    "plot": (4, lambda fit, ax: rl.plot(fit, ax=ax)),
    "termplot": (2, lambda fit, ax: rl.termplot(fit, ax=ax)),
    "avPlots": (3, lambda fit, ax: rl.avPlots(fit, ax=ax)),
    "plot_bands": (1, lambda fit, ax: rl.plot_bands(fit, ax=ax)),
    "boxcox": (1, lambda fit, ax: rl.boxcox(fit, ax=ax)),
    "TukeyHSD": (1, lambda fit, ax: rl.plot(rl.TukeyHSD(fit), ax=ax)),
    "qqnorm": (1, lambda fit, ax: rl.qqnorm(fit.resid(), main="$^^$", ax=ax)),
    "pairs": (4, lambda fit, ax: rl.pairs(AWKWARD.iloc[:, :2], col=AWKWARD.g, ax=ax)),
    "boxes": (1, lambda fit, ax: rl.plot("`$y^^$` ~ g", AWKWARD, ax=ax)),
    "dates": (1, lambda fit, ax: rl.plot("`$y^^$` ~ day", AWKWARD, log="y", ax=ax)),
}


@pytest.mark.parametrize("name", PLOTS)
def test_every_plot_takes_axes_and_draws_names_as_text(name):
    count, draw = PLOTS[name]
    figure, grid = pyplot.subplots(count)
    assert draw(rl.lm("`$y^^$` ~ g + `$x^^$`", AWKWARD), grid) is figure
    assert isinstance(figure, Figure)
    assert pyplot.get_fignums() == [figure.number]
    assert any(axes.has_data() for axes in figure.axes)
    figure.draw_without_rendering()


def test_a_glm_is_drawn_on_its_own_scales():
    fit = rl.glm("am ~ wt", family="binomial", data=MTCARS)
    predicted, qq = rl.plot(fit, [1, 2]).axes
    np.testing.assert_allclose(drawn(predicted), [fit.predict(), fit.resid("pearson")])
    np.testing.assert_allclose(drawn(qq)[1], fit.rstandard().abs())
    assert texts(predicted) == {"Maserati Bora", "Ford Pantera L", "Toyota Corona"}
    (axes,) = rl.plot_bands(fit).axes
    x, y = axes.lines[0].get_data()
    np.testing.assert_allclose(y, fit.predict({"wt": x}, type="response"))
    np.testing.assert_allclose(drawn(axes), [MTCARS.wt, MTCARS.am], atol=1e-12)


def test_points_of_several_colours_are_joined_by_one_line():
    axes = rl.plot([1, 2, 3], [2, 4, 3], type="b", col=["red", "blue", "red"]).axes[0]
    assert (len(axes.collections), len(axes.lines)) == (2, 1)
    with pytest.raises(ValueError, match="A line has one colour"):
        rl.lines([1, 2, 3], [2, 4, 3], col=["red", "blue", "red"])
