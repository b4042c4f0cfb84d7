"""The quick layout and saving of new figures, and the passes over many rows."""

import io
import pickle

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import rlike as rl

CARS, IRIS = rl.data("mtcars"), rl.data("iris")
PLOTS = [
    lambda: (rl.hist(CARS.mpg), rl.title(sub="Below"))[0],
    lambda: rl.barplot(CARS.mpg.head(8), main="Two\nlines"),
    lambda: rl.plot(CARS.wt * 1000, CARS.mpg * 1e9, xlim=(0, 100_000), col=CARS.cyl.astype("category")),
]


def pixels(save, **options):
    picture = io.BytesIO()
    save(picture, dpi=60, **options)
    picture.seek(0)
    return pyplot.imread(picture)


@pytest.mark.parametrize("size", [(3.5, 2.8), (9, 7)])
@pytest.mark.parametrize("draw", PLOTS)
def test_a_lone_panel_lies_where_the_constrained_layout_puts_it(draw, size):
    figure = draw()
    figure.set_size_inches(size)
    picture = pixels(figure.savefig)
    assert (picture[[0, -1]] == 1).all()
    assert (picture[:, [0, -1]] == 1).all()
    ours = figure.axes[0].get_position().extents
    figure.set(layout_engine="constrained", dpi=60)
    figure.draw_without_rendering()
    assert ours == pytest.approx(figure.axes[0].get_position().extents, abs=0.015)


def test_the_picture_is_that_of_a_plain_figure(monkeypatch):
    figure = rl.acf(IRIS.iloc[:, :1])
    pixels(figure.savefig)
    figure.axes[0].set_ylim(-3, 3)
    ours = pixels(figure.savefig)
    assert pickle.loads(pickle.dumps(figure)).get_layout_engine() is not None
    monkeypatch.setattr(figure, "__class__", Figure)
    figure.set_layout_engine("none")
    assert np.array_equal(ours, pixels(figure.savefig))


def test_matplotlibs_own_additions_and_settings_still_apply():
    figure = rl.plot([1, 2, 3])
    heading = figure.suptitle("Above")
    bar = figure.colorbar(figure.axes[0].scatter([1], [2], c=[3]))
    with matplotlib.rc_context({"figure.autolayout": True}):
        pixels(figure.savefig)
    assert figure.axes[0].bbox.x1 < bar.ax.bbox.x0
    assert figure.axes[0].bbox.y1 < heading.get_window_extent().y0


def test_a_very_wide_class_does_not_move_the_other_breaks():
    # As in R.
    assert rl.hist([0.5, 2, 3, 30], [0, 1, 1e9], plot=False).counts.tolist() == [1, 3]


def test_summaries_of_rows_in_many_blocks():
    rng, n = np.random.default_rng(1), 600_001
    y = rng.normal(size=n)
    f, g = (pd.Categorical.from_codes(rng.integers(-1, count, n), range(count)) for count in (50, 3))
    expected = pd.Series(y).groupby([f, g], observed=True).mean().unstack()
    assert rl.interaction_plot(f, g, y).cells.to_numpy() == pytest.approx(expected.to_numpy())
    classes = rl.hist(y, plot=False)
    assert classes.counts.tolist() == np.histogram(y, classes.breaks)[0].tolist()
    curve = rl.density(y)
    spread = min(y.std(ddof=1), np.ptp(np.quantile(y, [0.25, 0.75])) / 1.34)
    assert curve.bw == pytest.approx(0.9 * spread * n**-0.2, rel=1e-12)
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("probs", [[0, 1], [0.25, 0.75], [0.5, 0.50001, 0.50005], [1e-5]])
def test_a_few_quantiles_of_many_numbers(probs):
    values = np.random.default_rng(2).normal(size=30_000)
    values[::7] = np.nan
    found = rl.quantile(values, probs, na_rm=True)
    assert found.to_numpy() == pytest.approx(np.nanquantile(values, probs), rel=1e-13)
