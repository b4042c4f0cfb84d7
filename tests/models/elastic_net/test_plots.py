import numpy as np
import pytest

from rlike import cv_glmnet, data, glmnet
from rlike.plots.paths import MOST_LABELS

CARS = data("mtcars")
X, Y = CARS.drop(columns="mpg"), CARS["mpg"]


def curves(axes):
    return {line.get_label(): line for line in axes.lines if not line.get_label().startswith("_")}


@pytest.mark.parametrize("xvar", ["lambda", "norm", "dev", "fraction", "df"])
def test_each_curve_is_a_named_row_of_beta(xvar):
    fit = glmnet(X, Y)
    norms = fit.beta.abs().sum()
    across = {"lambda": -np.log(fit.lambda_), "norm": norms, "dev": fit.dev_ratio, "df": fit.df}
    axes = fit.plot(xvar).axes[0]
    line = curves(axes)["wt"]
    np.testing.assert_allclose(line.get_xdata(), across.get(xvar, norms / norms.max()))
    np.testing.assert_allclose(line.get_ydata(), fit.beta.loc["wt"])
    assert {text.get_text() for text in axes.texts} == set(X)


def test_ridge_has_the_degrees_of_freedom_of_its_smoother():
    fit = glmnet(X, Y, alpha=0, lambda_=[5, 0.5])
    z = ((X - X.mean()) / X.std(ddof=0)).to_numpy()
    ridges = 32 * fit.lambda_ / Y.std(ddof=0)
    traces = [np.trace(z @ np.linalg.solve(z.T @ z + ridge * np.eye(10), z.T)) for ridge in ridges]
    np.testing.assert_allclose(curves(fit.plot("df").axes[0])["wt"].get_xdata(), traces)


def test_many_curves_get_few_labels_that_stay_text():
    rng = np.random.default_rng(0)
    x = {f"${column}^$": rng.normal(size=20) for column in range(250)}
    figure = glmnet(x, rng.normal(size=20), alpha=0, lambda_=[3, 1, 0]).plot(sign_lambda=1)
    figure.canvas.draw()
    heights = sorted(text.xyann[1] for text in figure.axes[0].texts)
    assert len(heights) == MOST_LABELS
    assert np.diff(heights).min() > 0.04


def test_a_multinomial_path_has_a_panel_for_each_class():
    fit = glmnet("Species ~ .", data("iris"), "multinomial", nlambda=8)
    assert [axes.get_ylabel().split()[-1] for axes in fit.plot().axes] == fit.classnames
    assert len(fit.plot(type_coef="2norm").axes) == 1


@pytest.mark.parametrize("relax", [False, True])
def test_the_error_curve_marks_both_choices(relax):
    cv = cv_glmnet(X, Y, foldid=np.arange(32) % 4, relax=relax)
    chosen = cv.relaxed or cv
    axes = cv.plot(sign_lambda=1).axes[0]
    marks = [line.get_xdata()[0] for line in axes.lines if line.get_linestyle() == ":"]
    np.testing.assert_allclose(marks, np.log([chosen.lambda_min, chosen.lambda_1se]))
    assert axes.get_ylabel() == "Mean-Squared Error"
