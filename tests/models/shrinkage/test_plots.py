import numpy as np
import pytest
from matplotlib import pyplot

from rlike import bayes_lm, bridge, cv_lars, data, lars, lm_ridge, plot
from rlike.errors import InputError

CARS = data("mtcars")
FORMULA = "mpg ~ wt + hp + qsec"


def curve(figure, name):
    (line,) = (line for line in figure.axes[0].lines if line.get_label() == name)
    return line.get_data()


def test_lars_draws_standardized_slopes_against_each_axis():
    fit = lars(FORMULA, CARS)
    scaled = fit.beta * fit.normx
    norms = scaled.abs().sum(axis=1)
    axes = {"norm": norms / norms.max(), "l1": norms, "df": [1, 2, 3, 4], "step": [0, 1, 2, 3]}
    for xvar, expected in (axes | {"lambda": np.log(fit.lambda_)}).items():
        figure = plot(fit, xvar)
        np.testing.assert_allclose(curve(figure, "wt"), [expected, scaled.wt[: len(expected)]], atol=1e-12)
    assert {text.get_text() for text in figure.axes[0].texts} == {"wt", "hp"}


def test_lars_draws_cp_if_there_is_one():
    fit = lars(FORMULA, CARS)
    np.testing.assert_allclose(plot(fit, plottype="Cp").axes[0].lines[0].get_ydata(), fit.Cp)
    with pytest.raises(InputError, match="no Cp"):
        plot(lars("mpg ~ .", CARS.iloc[:6]), plottype="Cp")


def test_the_ridge_trace_is_against_what_the_fit_was_given():
    fit = lm_ridge(FORMULA, CARS, df=[0, 1, 2, 3])
    np.testing.assert_allclose(curve(plot(fit), "hp"), [[0, 1, 2, 3], fit.coef.loc["hp"]])
    assert list(curve(plot(lm_ridge(FORMULA, CARS, lambda_=[0, 9, 3])), "hp")[0]) == [9, 3, 0]


@pytest.mark.parametrize("xvar", ["log.lambda", "df", "norm", "fraction"])
def test_a_bridge_path_is_labelled(xvar):
    fit = bridge(FORMULA, CARS, q=1.5)
    figure = plot(fit, xvar, xlab="$x$")
    np.testing.assert_allclose(curve(figure, "wt")[1], fit.coef().loc["wt"] * fit.scales["wt"])
    assert figure.axes[0].get_xlabel() == r"\$x\$"


def test_cv_lars_draws_its_curve_unless_told_not_to():
    cv_lars(FORMULA, CARS, plot_it=False)
    assert not pyplot.get_fignums()
    cv = cv_lars(FORMULA, CARS, se=False)
    np.testing.assert_allclose(pyplot.gca().lines[0].get_xydata().T, [cv.index, cv.cv])


def test_a_posterior_is_drawn_as_intervals():
    fit = bayes_lm(FORMULA, CARS, tau=1)
    segments = np.array(plot(fit, 0.9).axes[0].collections[0].get_segments())
    np.testing.assert_allclose(segments[..., 0], fit.confint(level=0.9)[1:].mul(fit.scales, axis=0))
