import pytest

from rlike import c, compare, data, lm, plot, seq
from rlike.errors import InputError


def test_each_point_can_have_its_own_symbol():
    (axes,) = plot(seq(1, 4), seq(5, 8), pch=c(1, 2, 1, 19), lty=c(2)[0], type="b").axes
    assert [marks.get_offsets().tolist() for marks in axes.collections] == [
        [[1, 5], [3, 7]],
        [[2, 6]],
        [[4, 8]],
    ]
    with pytest.raises(InputError, match="one for each point"):
        plot(seq(1, 4), pch=[1, 2])
    with pytest.raises(InputError, match="0 to 25"):
        plot(seq(1, 2), pch=[1, 2.5])


def test_a_table_with_its_own_plot_is_not_drawn_as_data():
    cars = data("mtcars")
    table = compare({name: lm(f"mpg ~ {name}", cars) for name in ("wt", "hp", "qsec")}, newdata=cars)
    assert len(plot(table).axes) == 1


def test_symbols_follow_the_rows_that_a_formula_keeps():
    cars = data("mtcars")
    figure = plot("mpg ~ wt", data=cars, subset="cyl > 4", pch=cars.am + 1)
    counts = [len(points.get_offsets()) for points in figure.axes[0].collections]
    assert counts == cars[cars.cyl > 4].am.value_counts(sort=False).tolist()
