import numpy as np
import pytest

import rlike
from rlike import data, pcr, plot, plsr, prcomp
from rlike.errors import RlikeError

CARS = data("mtcars")
FIT = plsr("mpg ~ .", 4, data=CARS, scale=True, validation="LOO")


def test_the_validation_plot_has_a_curve_for_each_estimate():
    lines = rlike.validationplot(FIT, "MSEP").axes[0].lines
    np.testing.assert_allclose([line.get_ydata() for line in lines], rlike.MSEP(FIT).val)
    assert lines[0].get_xdata().tolist() == [0, 1, 2, 3, 4]


def test_the_prediction_plot_shows_held_out_predictions():
    points = plot(FIT, ncomp=2).axes[0].collections[0].get_offsets()
    np.testing.assert_allclose(points, np.column_stack([CARS["mpg"], FIT.validation.pred["2 comps"]]))


def test_several_responses_get_a_panel_each():
    fit = pcr("cbind(mpg, disp) ~ wt + hp", data=CARS)
    figure = rlike.coefplot(fit, ncomp=[1, 2])
    assert [axes.get_title() for axes in figure.axes] == ["mpg", "disp"]
    np.testing.assert_allclose(figure.axes[1].lines[0].get_ydata(), fit.coef(1)["disp"])
    assert len(rlike.predplot(fit, ncomp=[1, 2], newdata=CARS).axes) == 4


def test_the_correlation_plot_shows_correlations():
    expected = np.corrcoef(CARS.iloc[:, 1:].T, FIT.scores.T)[:10, 10:12]
    np.testing.assert_allclose(rlike.corrplot(FIT).x, expected)


@pytest.mark.parametrize("scale", [0, 0.5, 1])
def test_a_biplot_multiplies_back_to_the_data(scale):
    pair = CARS[["wt", "qsec"]]
    figure = rlike.biplot(prcomp(pair), scale=scale)
    np.testing.assert_allclose(figure.x @ figure.y.T, pair - pair.mean(), atol=1e-12)


def test_the_scree_plot_shows_ten_variances():
    pca = prcomp(CARS)
    np.testing.assert_allclose([bar.get_height() for bar in plot(pca).axes[0].patches], pca.sdev[:10] ** 2)


def test_the_shrinkage_plot_shows_ridge_factors_beside_all_or_nothing():
    squares = np.linalg.eigvalsh(32 * CARS[["wt", "hp", "qsec"]].corr())[::-1]
    ridge, components = (
        rlike.shrinkageplot(rlike.lm_ridge("mpg ~ wt + hp + qsec", CARS, lambda_=9), 1).axes[0].lines
    )
    np.testing.assert_allclose(ridge.get_ydata(), squares / (squares + 9))
    assert components.get_ydata().tolist() == [1, 0, 0]


def test_names_stay_text():
    odd = CARS.rename(columns={"wt": r"$\no$"}, index={"Valiant": r"$\such$"})
    fit = plsr("mpg ~ .", 2, data=odd, scale=True)
    for kind, options in [("biplot", {}), ("scores", {"labels": "names"}), ("loadings", {})]:
        figure = plot(fit, kind, **options)
        figure.canvas.draw()
        texts = [*figure.axes[0].texts, *figure.axes[0].get_xticklabels()]
        assert any(r"\$" in text.get_text() for text in texts)


def test_select_ncomp_marks_its_choice():
    from matplotlib import pyplot

    axes = pyplot.subplots()[1]
    chosen = rlike.selectNcomp(FIT, "onesigma", plot=True, ax=axes)
    assert axes.lines[-1].get_xdata() == [chosen, chosen]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rlike.validationplot(CARS), "pcr"),
        (lambda: rlike.biplot(FIT, comps=[1]), "two components"),
        (lambda: rlike.biplot(pcr("mpg ~ .", data=CARS), which="y"), "Y scores"),
        (lambda: rlike.scoreplot(FIT, labels=["a"]), "1 labels"),
        (lambda: rlike.shrinkageplot(FIT), "lm_ridge"),
        (lambda: rlike.shrinkageplot(rlike.lm_ridge("mpg ~ .", CARS, lambda_=[1, 2])), "several penalties"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(RlikeError, match=message):
        call()
