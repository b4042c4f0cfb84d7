"""What the everyday plots draw, and what they refuse."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from matplotlib.colors import to_hex
from matplotlib.legend import Legend

import rlike as rl
from rlike.errors import RlikeError, RlikeWarning
from rlike.plots.colours import colour

CARS = rl.data("mtcars").sample(frac=1, random_state=1).query("hp > 60")


def bars(figure):
    """The left, bottom, right and top of each."""
    return np.array([path.get_extents().extents for path in figure.axes[0].collections[0].get_paths()])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e9, 1e9).map(lambda x: round(x, 6)), min_size=1, max_size=40), st.integers(1, 60))
def test_the_breaks_cover_the_data(x, count):
    classes = rl.hist(x, count, plot=False)
    assert classes.counts.sum() == len(x)
    assert classes.density @ np.diff(classes.breaks) == pytest.approx(1)


def test_a_histogram_of_unequal_classes_has_an_area_of_one():
    left, bottom, right, top = bars(rl.hist(CARS.mpg, [10, 15, 35])).T
    assert (right - left) @ (top - bottom) == pytest.approx(1)


def test_bars_stack_away_from_zero_or_stand_side_by_side():
    heights = pd.DataFrame({"a": [1, -2, 3], "b": [4, 5, 6]}, ["x", "y", "z"])
    stacked = rl.barplot(heights, legend_text=True)
    assert bars(stacked)[:3, [1, 3]].tolist() == [[0, 1], [-2, 0], [1, 4]]
    assert [one.get_text() for one in stacked.axes[0].get_legend().get_texts()] == ["z", "y", "x"]
    assert rl.barplot(heights, beside=True).mids.tolist() == [[1.5, 5.5], [2.5, 6.5], [3.5, 7.5]]


def test_bars_of_a_table_a_formula_and_a_factor_agree():
    counts = CARS.groupby("cyl").size()
    tall = counts.rename("n").reset_index()[::-1]
    for draw in (
        lambda: rl.barplot(rl.table(CARS.cyl)),
        lambda: rl.plot(rl.table(CARS.cyl)),
        lambda: rl.barplot("n ~ cyl", tall),
        lambda: rl.plot(rl.factor(CARS.cyl)),
    ):
        figure = draw()
        assert bars(figure)[:, 3].tolist() == counts.tolist()
        assert [one.get_text() for one in figure.axes[0].get_xticklabels()] == ["4", "6", "8"]


def test_a_spine_plot_has_areas_in_proportion_to_the_counts():
    left, bottom, right, top = bars(rl.plot("factor(am) ~ factor(cyl)", CARS)).T
    expected = pd.crosstab(CARS.cyl, CARS.am).to_numpy()[:, ::-1].ravel()
    np.testing.assert_allclose((right - left) * (top - bottom) * len(CARS), expected)


def test_plot_of_a_factor_draws_hinges():
    box = rl.plot(rl.factor(["a"] * 4), [1, 2, 4, 8]).axes[0].patches[0].get_path().get_extents()
    assert (box.y0, box.y1) == (1.5, 6)


@pytest.mark.parametrize("summary", ["mean", "median"])
def test_interaction_plot_draws_the_summaries_of_the_cells(summary):
    d = CARS.assign(cyl=CARS.cyl.where(CARS.hp != 110), gear=CARS.gear.where(CARS.hp != 180))
    lines = rl.interaction_plot(d.cyl, d.gear, d.mpg, getattr(rl, summary)).axes[0].lines
    expected = d.pivot_table("mpg", "gear", "cyl", summary)
    np.testing.assert_allclose([one.get_ydata() for one in lines], expected)


def test_labels_follow_the_rows_of_a_subset():
    rl.plot("mpg ~ wt", CARS)
    texts = rl.text("mpg ~ wt", CARS, CARS.index, subset="mpg > 31").axes[0].texts
    expected = CARS.query("mpg > 31")
    assert {one.get_text(): one.xy[1] for one in texts} == expected.mpg.to_dict()


def test_text_stays_text_and_legends_add_up():
    odd = r"$\nosuch$"
    rl.barplot({odd: 1}, main=odd)
    rl.legend("top", odd, pch="|", title=odd)
    rl.legend(0.5, 0.5, "_hidden", lty=2)
    rl.text(1, 1, odd)
    figure = rl.title(sub=odd)
    figure.savefig(io.BytesIO(), dpi=20)
    assert [len(one.get_texts()) for one in figure.axes[0].findobj(Legend)] == [1, 1]


def test_a_rug_of_many_values_keeps_the_lone_one():
    x = np.append(np.linspace(0, 1, 50_000), 9)
    rl.hist(x)
    marks = rl.rug(x).axes[0].lines[0].get_xdata()
    assert len(marks) < 15_000
    assert marks.max() == 9


def test_las_turns_the_numbers():
    axes = rl.plot(rl.seq(1, 2), las=3, pch="|").axes[0]
    assert axes.get_xticklabels()[0].get_rotation() == axes.get_yticklabels()[0].get_rotation() == 90


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("green", "#00ff00"),
        ("grey50", "#7f7f7f"),
        ("Steel Blue3", "#4f94cd"),
        ("2", "#df536b"),
        ("C0", "#1f77b4"),
    ],
)
def test_colours_are_rs(name, code):
    assert to_hex(colour(name)) == code


def test_an_outlier_does_not_spoil_a_density():
    x = np.append(np.linspace(-2, 2, 99), 3000)
    with pytest.warns(RlikeWarning, match="bandwidths apart"):
        smooth = rl.density(x, bw=1)
    np.testing.assert_allclose(smooth.y, rl.dnorm(smooth.x[:, None], x).mean(axis=1), atol=1e-14)


@pytest.mark.parametrize(
    ("call", "word"),
    [
        (lambda: rl.hist([np.nan]), "finite"),
        (lambda: rl.hist([1, 2], breaks=1e9), "breaks"),
        (lambda: rl.hist([1, 2], las=7), "las"),
        (lambda: rl.hist([1, 2], border="rde"), "border"),
        (lambda: rl.boxplot([1, 2], names=["a", "b"]), "names"),
        (lambda: rl.boxplot(rl.data("iris")), "Species"),
        (lambda: rl.barplot(["a", "b"]), "height"),
        (lambda: rl.barplot("mpg ~ cyl", CARS), "aggregate"),
        (lambda: rl.interaction_plot(CARS.cyl, CARS.am, CARS.mpg[::-1]), "another order"),
        (lambda: rl.text([1, 2], [1, 2], ["a", "b", "c"]), "labels"),
        (lambda: rl.matlines([1, 2], np.ones((3, 2))), "rows"),
        (lambda: rl.density([1, 2], weights=[1]), "weights"),
        (lambda: rl.acf([1, 2, 4], lag=2, plot=False), "lag_max"),
        (lambda: rl.acf([1, 2, 4], lag=2), "lag_max"),
        (lambda: rl.pacf(CARS), "one series"),
    ],
)
def test_bad_input_is_named(call, word):
    with pytest.raises(RlikeError, match=word):
        call()
