"""The plots of rlm, loess and nls fits draw R's numbers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rlike import anova, data, lines, loess, nls, plot, rlm, rq
from rlike.errors import InputError, RlikeWarning


def points_of(axes):
    return np.asarray(axes.collections[0].get_offsets() if axes.collections else axes.lines[0].get_xydata())


@pytest.mark.parametrize(
    ("weights", "leverages", "standardized"),
    [
        (None, [0.32749615, 0.34305555, 0.15481713], [1.5241379, -1.05026957, 1.86181613]),
        ("Water.Temp", [0.3504629, 0.36884584, 0.14820842], [1.626431, -1.33019313, 1.94834393]),
    ],
)
def test_rlm_draws_the_points_of_r(weights, leverages, standardized):
    fit = rlm("stack.loss ~ .", data("stackloss"), weights)
    drawn = points_of(plot(fit, which=5).axes[0])[:3]
    assert_allclose(drawn.T, [leverages, standardized], rtol=1e-6)


def test_rlm_of_zero_scale_has_only_plain_residuals():
    with pytest.warns(RlikeWarning, match="scale"):
        fit = rlm("y ~ x", {"x": range(8), "y": [0, 1, 2, 3, 4, 5, 6, 20]}, method="MM")
    assert_allclose(points_of(plot(fit, which=1).axes[0])[:, 1], [0] * 7 + [13], atol=1e-9)
    with pytest.raises(InputError, match="scale is zero"):
        plot(fit)


def test_loess_draws_its_rows_and_its_curve():
    cars, mtcars = data("cars"), data("mtcars")
    axes = plot(loess("dist ~ speed", cars)).axes[0]
    assert_allclose(points_of(axes), cars)
    assert_allclose(axes.lines[-1].get_xydata()[[0, -1]], [[4, 5.89362799], [25, 95.32404744]], rtol=1e-6)
    surface = loess("mpg ~ wt + hp", mtcars)
    assert plot(surface).axes[0].get_ylabel() == "hp"
    with pytest.raises(InputError, match="one predictor"):
        lines(surface)
    with pytest.raises(InputError, match="one or two predictors"):
        plot(loess("mpg ~ wt + hp + qsec", mtcars, degree=1))


def test_nls_draws_standardized_residuals():
    cars = data("mtcars")
    line = np.polynomial.Polynomial.fit(1 / cars.wt, cars.mpg, 1)(1 / cars.wt)
    residuals = cars.mpg - line
    drawn = points_of(plot(nls("mpg ~ a + b / wt", cars, {"a": 1, "b": 10})).axes[0])
    assert_allclose(drawn.T, [line, residuals / residuals.std(ddof=2)])


def test_quantiles_of_other_predictors_are_not_compared():
    engel = data("engel")
    low = rq("foodexp ~ income", 0.25, engel)
    with pytest.raises(InputError, match="different values of the predictors"):
        anova(low, rq("foodexp ~ income", 0.75, engel.assign(income=np.log(engel.income))))
