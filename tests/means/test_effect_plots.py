"""What the effect plots draw is what `predict` gives, and they say what is held fixed."""

import numpy as np
import pytest
from matplotlib import pyplot
from scipy import stats

import rlike as rl
from rlike.errors import InputError, LimitError

WARP, MTCARS = rl.data("warpbreaks"), rl.data("mtcars")
FIT = rl.lm("mpg ~ wt * factor(cyl) + qsec", MTCARS)
CELLS = rl.lm("breaks ~ wool * tension", WARP)


def legend_of(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def test_ggpredict_draws_a_curve_and_a_band_for_each_group():
    fit = rl.lm("log(mpg) ~ wt * factor(cyl) + qsec", MTCARS)
    figure = rl.plot(rl.ggpredict(fit, ["wt", "cyl"]))
    (axes,) = figure.axes
    assert legend_of(axes) == ["4", "6", "8"]
    assert axes.get_ylabel() == "Predicted mpg"
    assert "Held fixed: qsec = 17.85." in figure.get_supxlabel()
    for cyl, line, band in zip((4, 6, 8), axes.lines, axes.collections, strict=True):
        held = {"cyl": cyl, "qsec": MTCARS.qsec.mean()}
        np.testing.assert_allclose(line.get_ydata(), np.exp(fit.predict({"wt": line.get_xdata()} | held)))
        x, y = band.get_paths()[0].vertices.T
        ends = np.exp(fit.predict({"wt": x} | held, interval="confidence"))
        assert (np.isclose(y, ends.lwr) | np.isclose(y, ends.upr)).all()


def test_a_third_term_makes_panels_and_the_data_go_to_their_own():
    fit = rl.lm("mpg ~ wt + factor(vs) + factor(am)", MTCARS)
    figure = rl.ggpredict(fit, ["wt", "vs", "am"]).plot(show_data=True, show_ci=False)
    assert [axes.get_title() for axes in figure.axes] == ["am = 0", "am = 1"]
    drawn = figure.axes[1].collections[0].get_offsets()
    np.testing.assert_allclose(drawn, MTCARS.query("am == 1 and vs == 0")[["wt", "mpg"]])


def test_relabelled_predictions_are_not_shown_under_the_old_labels():
    effects = rl.ggpredict(CELLS, "tension")
    effects.index = [2, 1, 0]
    assert str(effects).splitlines()[1].split()[1:3] == ["L", "44.55556"]
    with pytest.raises(InputError, match="were changed"):
        effects.plot()


def test_emmip_joins_the_cell_means():
    (axes,) = rl.emmip(CELLS, "wool ~ tension").axes
    means = WARP.groupby(["wool", "tension"], observed=True).breaks.mean().unstack()
    np.testing.assert_allclose([line.get_ydata() for line in axes.lines], means)
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ["L", "M", "H"]


def test_emmip_runs_over_the_range_of_a_number():
    figure = rl.emmip(FIT, "cyl ~ wt")
    x, y = figure.axes[0].lines[2].get_data()
    assert (x[0], x[-1]) == (MTCARS.wt.min(), MTCARS.wt.max())
    np.testing.assert_allclose(y, FIT.predict({"wt": x, "cyl": 8, "qsec": MTCARS.qsec.mean()}))
    assert "qsec = 17.85" in figure.get_supxlabel()


def test_the_plot_of_means_has_their_intervals_in_a_panel_for_each_group():
    figure = rl.plot(rl.emmeans(CELLS, "~ tension | wool"), level=0.9)
    ends = CELLS.predict({"wool": "B", "tension": list("LMH")}, interval="confidence", level=0.9)
    bars = np.array(figure.axes[1].collections[0].get_segments())
    np.testing.assert_allclose(bars[:, :, 0], ends[["lwr", "upr"]])
    assert figure.axes[1].get_title() == "wool = B"


def test_comparison_arrows_overlap_unless_tukeys_test_tells_two_means_apart():
    chicks = rl.data("chickwts")
    (axes,) = rl.plot(rl.emmeans(rl.lm("weight ~ feed", chicks), "feed"), comparisons=True).axes
    reach = [
        [x for arrow in axes.texts if arrow.xy[1] == at for x in (arrow.xy[0], arrow.xyann[0])]
        for at in range(6)
    ]
    expected = (
        stats.tukey_hsd(*(one for _, one in chicks.groupby("feed", observed=True).weight)).pvalue < 0.05
    )
    apart = [[max(a) < min(b) or max(b) < min(a) for b in reach] for a in reach]
    np.testing.assert_array_equal(apart, expected)


def test_bands_give_each_group_its_own_curve_and_points():
    (axes,) = rl.plot_bands(FIT, "wt", interval="none").axes
    assert legend_of(axes) == ["4", "6", "8"]
    for cyl, line, points in zip((4, 6, 8), axes.lines, axes.collections, strict=True):
        held, rows = {"cyl": cyl, "qsec": 17.6}, MTCARS[MTCARS.cyl == cyl]
        np.testing.assert_allclose(line.get_ydata(), FIT.predict({"wt": line.get_xdata()} | held))
        moved = FIT.predict(rows.assign(**held)) + FIT.residuals[rows.index]
        np.testing.assert_allclose(points.get_offsets(), np.column_stack([rows.wt, moved]))


def test_one_curve_of_a_glm_names_its_group_and_has_only_its_points():
    figure = rl.plot_bands(rl.glm("carb ~ wt + factor(cyl)", "poisson", MTCARS), by=None)
    assert "cyl = 8" in figure.get_supxlabel()
    np.testing.assert_allclose(
        figure.axes[0].collections[0].get_offsets(), MTCARS.query("cyl == 8")[["wt", "carb"]]
    )


def test_bands_along_a_factor():
    (axes,) = rl.plot_bands(rl.lm("breaks ~ tension", WARP)).axes
    np.testing.assert_allclose(
        axes.lines[0].get_ydata(), WARP.groupby("tension", observed=True).breaks.mean()
    )


def test_a_plot_goes_on_given_axes_and_its_text_stays_text():
    rows = WARP.assign(wool=WARP.wool.cat.rename_categories(["$_a$", "_b"]))
    figure, axes = pyplot.subplots()
    assert rl.ggpredict(rl.lm("breaks ~ wool + tension", rows), "tension").plot(ax=axes) is figure
    assert r"wool = \$_a\$" in axes.texts[0].get_text()


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: rl.ggpredict(FIT, "cyl [5]"), InputError, "level '5'"),
        (lambda: rl.ggpredict(FIT, "wt [few]"), InputError, "Cannot read"),
        (lambda: rl.ggpredict(FIT, "wt [1:1e9]"), LimitError, "limit"),
        (lambda: rl.ggpredict(FIT, "wt", condition={"qsek": 1}), InputError, "Did you mean 'qsec'"),
        (lambda: rl.ggpredict(FIT, "wt", condition={"qsec": [1, 2]}), InputError, "one value"),
        (lambda: rl.ggpredict(FIT, ["wt", "qsec [all]"]).plot(), LimitError, "30 groups"),
        (lambda: rl.emmip(FIT, "cyl ~ weight"), InputError, "'weight'"),
        (lambda: rl.plot_bands(FIT, "wt", by="qsec"), InputError, "ggpredict"),
    ],
)
def test_a_mistake_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()
