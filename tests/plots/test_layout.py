"""Limits, legends, styles by group, and where additions land."""

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import rlike as rl
from rlike.errors import InputError, RlikeWarning

IRIS, CARS = rl.data("iris"), rl.data("mtcars")
X, Y = IRIS["Sepal.Length"], IRIS["Petal.Length"]
FIT = rl.lm("mpg ~ wt + hp", CARS)


def entries(axes):
    box = axes.get_legend()
    return {text.get_text(): handle for text, handle in zip(box.texts, box.legend_handles, strict=True)}


def test_limits_are_widened_as_in_r():
    # R's par("usr").
    (axes,) = rl.plot(X, Y, xlim=(18, 80), ylim=(0.2, 0)).axes
    assert axes.axis() == pytest.approx((15.52, 82.48, 0.208, -0.008))
    assert np.log10(rl.plot(X, Y, xlim=(1, 100), log="x").axes[0].get_xlim()) == pytest.approx([-0.08, 2.08])
    assert rl.qqnorm(X, ylim=(0, 10)).axes[0].get_ylim() == pytest.approx((-0.4, 10.4))
    assert rl.qqnorm(X, ylim=(0, 10), datax=True).axes[0].get_xlim() == pytest.approx((-0.4, 10.4))
    assert rl.termplot(FIT, ylim=(0, 10)).axes[1].get_ylim() == pytest.approx((-0.4, 10.4))
    with pytest.raises(InputError, match="must be positive"):
        rl.plot(X, Y, log="y", ylim=(0, 10))


ADDITIONS = [
    lambda **where: rl.points(2, 1, **where),
    lambda **where: rl.lines([1, 3], [1, 3], **where),
    lambda **where: rl.abline(h=2, **where),
    lambda **where: rl.qqline([1, 2, 4], **where),
]


def marks_in(grid):
    return [len(axes.lines) + len(axes.collections) for axes in grid]


@pytest.mark.parametrize("add", ADDITIONS)
@pytest.mark.parametrize("make", [pyplot.figure, Figure])
def test_additions_land_on_the_latest_plot(add, make):
    figure = make()
    grid = figure.subplots(1, 3)
    other = pyplot.subplots()[1]
    rl.plot(X, Y, ax=grid[0])
    rl.plot(X, Y, ax=grid[1])
    add()
    add(ax=figure)
    add(ax=grid[0])
    add()
    assert marks_in([*grid, other]) == [2, 4, 0, 0]
    theirs = pyplot.subplots()[1]
    theirs.plot([1, 2])
    add()
    assert marks_in([theirs]) == [2]


def test_an_empty_panel_beside_a_plot_is_not_guessed():
    pyplot.subplots(1, 2)[1][0].plot([1, 2])
    with pytest.raises(InputError, match="panel is empty"):
        rl.abline(h=1)


def two_panels(**options):
    return pyplot.subplots(1, 2, **options)[1][0]


@pytest.mark.parametrize(
    "draw",
    [
        lambda: rl.plot(X, Y, col=[f"level {at % 60}" for at in range(150)]),
        lambda: rl.plot(X, Y, col=IRIS.Species, ax=two_panels()),
        lambda: rl.plot(X, Y, col=IRIS.Species, ax=two_panels(layout="constrained")),
        lambda: rl.pairs(IRIS.iloc[:, :2], col=[f"level {at % 30}" for at in range(150)]),
        lambda: rl.pairs(IRIS.iloc[:, :2], col=IRIS.Species, ax=pyplot.subplots(2, 2)[1]),
        lambda: rl.qqnorm(X, col=IRIS.Species),
        lambda: rl.plot_bands(FIT, "wt"),
        lambda: rl.plot(FIT, which=5),
        lambda: rl.plot(rl.bayes_lm("mpg ~ wt + hp", data=CARS, q=1, tau=0.2)),
        lambda: rl.validationplot(rl.pcr("mpg ~ .", data=CARS, validation="LOO")),
    ],
)
def test_a_legend_covers_no_panel_and_stays_in_the_picture(draw):
    figure = draw()
    figure.draw_without_rendering()
    (box,) = [axes.get_legend().get_window_extent() for axes in figure.axes if axes.get_legend()]
    assert not any(box.overlaps(axes.bbox) for axes in figure.axes)
    assert figure.bbox.contains(*box.p0)
    assert figure.bbox.contains(*box.p1)


@pytest.mark.parametrize("copies", [1, 120])
def test_the_legend_shows_each_level_as_it_is_drawn(copies):
    rows = IRIS.iloc[np.tile(np.arange(150), copies)].reset_index()
    pch = np.array([1, 17, 3])[rows.Species.cat.codes]
    (axes,) = rl.plot(rows["Sepal.Length"], rows["Petal.Length"], col=rows.Species, pch=pch).axes
    shown = [(mark.get_marker(), to_hex(mark.get_color())) for mark in entries(axes).values()]
    assert shown == [("o", "#000000"), ("^", "#df536b"), ("+", "#61d04f")]
    assert len({layer.get_paths()[0].vertices.tobytes() for layer in axes.collections}) == 3


def test_crossed_factors_have_entries_of_their_own():
    size = np.where(IRIS["Sepal.Width"] > 3, "wide", "narrow")
    key = entries(rl.plot(X, Y, col=IRIS.Species, pch=size).axes[0])
    assert list(key) == ["setosa", "versicolor", "virginica", "narrow", "wide"]
    assert not hasattr(key["setosa"], "get_marker")
    assert len(entries(rl.plot(X, Y, col=IRIS.Species, pch=IRIS.Species).axes[0])) == 3


def test_the_legend_has_the_levels_drawn_so_far():
    (axes,) = rl.plot(X[:100], Y[:100], col=IRIS.Species[:100]).axes
    assert list(entries(axes)) == ["setosa", "versicolor"]
    rl.points(X[100:], Y[100:], col=IRIS.Species[100:])
    assert list(entries(axes)) == ["setosa", "versicolor", "virginica"]


def test_sizes_follow_cex_and_not_the_size_of_a_group():
    many = rl.plot(np.arange(1000), col=["a"] * 990 + ["b"] * 10).axes[0]
    assert many.collections[0].get_sizes() == many.collections[1].get_sizes()
    sizes = rl.plot([1, 2, np.nan, 4], cex=[1, 2, 5, 3]).axes[0].collections[0].get_sizes()
    assert sizes / sizes[0] == pytest.approx([1, 4, 9])


@pytest.mark.parametrize("col", [["black", "#DF536B", "#61D04F"], IRIS.Species])
def test_boxes_take_a_colour_each(col):
    boxes = rl.plot(IRIS.Species, Y, col=col).axes[0].patches
    assert [to_hex(box.get_facecolor()) for box in boxes] == ["#000000", "#df536b", "#61d04f"]


def test_spikes_and_names_take_their_groups_colour():
    spikes = rl.plot(X, Y, type="h", col=IRIS.Species).axes[0].collections
    assert [to_hex(layer.get_color()[0]) for layer in spikes] == ["#000000", "#df536b", "#61d04f"]
    fit = rl.pcr("mpg ~ .", data=CARS)
    texts = rl.scoreplot(fit, labels="names", col=CARS.am + 1).axes[0].texts
    red = {text.get_text() for text in texts if to_hex(text.get_color()) == "#df536b"}
    assert red == set(CARS.index[CARS.am == 1])


@pytest.mark.parametrize("formula", ["mpg ~ wt + hp", "mpg ~ 0 + wt + hp", "mpg ~ poly(wt, 2)"])
def test_abline_refuses_a_multiple_regression(formula):
    rl.plot("mpg ~ wt", CARS)
    with pytest.raises(InputError, match=r"2 slopes.*plot_bands"):
        rl.abline(rl.lm(formula, CARS))


def test_a_term_plot_names_the_interactions_that_it_leaves_out():
    fit = rl.lm("mpg ~ wt * hp + qsec", CARS)
    with pytest.warns(RlikeWarning, match="interactions"):
        labels = [axes.get_ylabel() for axes in rl.termplot(fit).axes]
    assert labels == ["Partial for wt\nwithout wt:hp", "Partial for hp\nwithout wt:hp", "Partial for qsec"]
    rl.termplot(fit, terms="qsec")


SORTED = CARS.sort_values("wt")


@pytest.mark.parametrize(
    "draw",
    [
        lambda: rl.plot(CARS.wt, SORTED.mpg),
        lambda: rl.plot(CARS.wt, CARS.mpg, col=SORTED.cyl),
        lambda: rl.plot("mpg ~ wt", CARS, subset="am == 1", pch=SORTED.cyl),
        lambda: rl.pairs(CARS[["mpg", "wt"]], cex=SORTED.wt),
        lambda: rl.pairs("~ mpg + wt", CARS, col=SORTED.cyl),
        lambda: rl.qqnorm(CARS.mpg, col=SORTED.cyl),
        lambda: rl.lowess(CARS.wt, SORTED.mpg),
        lambda: rl.plot(FIT, labels_id=SORTED.cyl),
        lambda: rl.scoreplot(rl.pcr("mpg ~ .", data=CARS), col=SORTED.cyl),
        lambda: rl.predplot(rl.pcr("mpg ~ .", data=CARS), col=SORTED.cyl),
    ],
)
def test_the_same_rows_in_another_order_are_refused(draw):
    with pytest.raises(InputError, match="another order"):
        draw()


def test_a_longer_series_is_paired_by_label():
    manual = SORTED[SORTED.am == 1]
    layers = rl.plot(manual.wt, CARS.mpg, col=CARS.cyl.astype("category")).axes[0].collections
    expected = [rows[["wt", "mpg"]].to_numpy().tolist() for _, rows in manual.groupby("cyl")]
    assert [layer.get_offsets().tolist() for layer in layers] == expected
