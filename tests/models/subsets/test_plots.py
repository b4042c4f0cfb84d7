import itertools

import numpy as np
import pytest

from rlike import data, lm, plot, regsubsets, stagewise, summary
from rlike.errors import InputError, LimitError


@pytest.fixture(scope="module")
def best():
    return regsubsets("mpg ~ cyl + disp + hp + drat + wt + qsec", data("mtcars"), nbest=2)


def texts(labels):
    return [label.get_text() for label in labels]


def test_the_table_has_the_rows_and_labels_of_leaps(best):
    (axes,) = plot(best, scale="Cp").axes
    assert texts(axes.get_yticklabels())[::-1] == [
        str(cp) for cp in (3, 3.2, 3.6, 3.8, 4.1, 4.6, 5.6, 5.8, 7, 15, 19)
    ]
    top = ~axes.images[0].get_array().mask[-1]
    assert np.array(texts(axes.get_xticklabels()))[top].tolist() == ["(Intercept)", "cyl", "hp", "wt"]


def test_criteria_mark_their_choice(best):
    rss, *choosing = plot(best, type="criteria").axes
    np.testing.assert_allclose(rss.lines[0].get_ydata(), summary(best, all_best=False).rss)
    assert [axes.lines[-1].get_xdata()[0] for axes in choosing] == [3, 3, 2]
    assert [axes.get_ylabel() for axes in plot(summary(best), scale="bic").axes] == ["BIC"]


def test_every_subset_is_drawn():
    cars, names = data("mtcars"), ["hp", "qsec", "drat"]
    (axes,) = plot(regsubsets("mpg ~ hp + qsec + drat + wt", cars, force_in="wt"), type="subsets").axes
    subsets = [["wt", *added] for size in range(4) for added in itertools.combinations(names, size)]
    expected = sorted((len(one), lm("mpg ~ " + "+".join(one), cars).deviance()) for one in subsets)
    np.testing.assert_allclose(sorted(axes.collections[0].get_offsets().tolist()), expected)


@pytest.mark.parametrize("kind", ["table", "criteria", "subsets"])
def test_a_saturated_search_with_odd_names_is_drawn(kind):
    frame = data("mtcars").head(5).rename(columns={"hp": "$a_{$"})
    figure = plot(regsubsets("mpg ~ .", frame), type=kind, main="$^$")
    figure.canvas.draw()
    assert figure.axes[0].has_data()


def test_bad_arguments_are_named(best):
    with pytest.raises(InputError, match="scale"):
        plot(best, scale="aic")
    with pytest.raises(InputError, match="labels"):
        plot(best, labels=["a"])
    wide = regsubsets("octane ~ .", data("gasoline"), method="forward")
    with pytest.raises(InputError, match="so few rows"):
        plot(wide, scale="Cp")
    with pytest.raises(LimitError, match="20 free columns"):
        plot(wide, type="subsets")


@pytest.mark.parametrize("xvar", ["step", "norm"])
def test_stagewise_paths_end_at_the_standardized_slopes(xvar):
    cars = data("mtcars")
    (axes,) = plot(stagewise("mpg ~ wt + hp", cars), xvar=xvar).axes
    ends = {line.get_label(): line.get_ydata()[-1] for line in axes.lines}
    assert ends["wt"] == pytest.approx(lm("mpg ~ wt + hp", cars).coef()["wt"] * cars.wt.std(ddof=0))
