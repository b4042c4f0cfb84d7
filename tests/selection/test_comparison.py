import numpy as np
import pytest

from rlike import coef, compare, cross_validate, data, lm, pcr, predict, scale
from rlike.errors import ArgumentError, InputError, RlikeWarning
from tests.fitters.registry import every_fitter, new_rows, training_rows


def test_least_squares_and_best_subset_match_the_published_prostate_table():
    prostate = data("prostate")
    frame = scale(prostate.iloc[:, :8]).assign(lpsa=prostate.lpsa)
    train, test = frame[prostate.train], frame[~prostate.train]
    table = compare({"LS": lm("lpsa ~ .", train), "Best": lm("lpsa ~ lcavol + lweight", train)}, test)
    published = [2.465, 0.680, 0.263, -0.141, 0.210, 0.305, -0.288, -0.021, 0.267, 0.521, 0.179]
    assert table.LS.round(3).tolist() == published
    assert table.Best.dropna().round(3).tolist() == [2.477, 0.740, 0.316, 0.492, 0.143]
    assert "NA" not in str(table)
    np.testing.assert_allclose(table.plot().axes[0].lines[0].get_ydata(), table.loc["Test Error"])


@every_fitter
def test_every_tunable_fit_joins_with_its_own_predictions(fitter):
    fit, test = fitter.fit(training_rows()), new_rows()
    if not hasattr(fit, "cross_validate") or fit.tuning().loss:
        pytest.skip("not a model of squared error")
    entry = (fit, next(iter(fitter.point.values()))) if fitter.point else fit
    table = compare({"own": entry, "chosen": (found := cross_validate(fit))}, test)
    assert table.chosen["Test Error"] == pytest.approx(((test.y - predict(found, test)) ** 2).mean())
    assert table.own["Test Error"] == pytest.approx(((test.y - fitter.predict(fit, test)) ** 2).mean())


def test_components_join_at_the_number_asked_for_unless_it_was_only_the_most_to_validate():
    train = training_rows()
    asked, path = pcr("y ~ x1 + x2 + size", 2, data=train), pcr("y ~ x1 + x2 + size", data=train)
    np.testing.assert_allclose(compare({"a": asked}), compare({"a": (path, 2)}))
    with pytest.raises(InputError, match="path"):
        compare({"a": asked.update(validation="LOO")})


def test_all_fits_are_scored_on_the_same_rows():
    train, test = training_rows(), new_rows()
    fits = {"one": lm("y ~ x1", train), "two": lm("y ~ x1 + x2", train)}
    with pytest.warns(RlikeWarning, match="2 rows"):
        table = compare(fits, test.assign(x2=[np.nan, np.nan, *test.x2[2:]]))
    np.testing.assert_allclose(table, compare(fits, test[2:]), rtol=1e-12)


def test_without_test_rows_there_are_only_coefficients():
    fit = lm("y ~ x1 - 1", training_rows())
    assert compare({"a": fit}).a.to_dict() == pytest.approx(coef(fit).to_dict())


def test_bad_input_is_named():
    train = training_rows()
    fit = lm("y ~ x1", train)
    with pytest.raises(InputError, match="different responses"):
        compare({"a": fit, "b": lm("log(size) ~ x1", train)}, new_rows())
    with pytest.raises(ArgumentError, match="dict"):
        compare([fit])
    with pytest.raises(ArgumentError, match="no tuning parameter"):
        compare({"a": (fit, 3)})
    with pytest.raises(InputError, match="'y'"):
        compare({"a": fit}, new_rows().drop(columns="y"))


def test_a_tiny_coefficient_alone_is_printed_in_scientific_notation():
    cars = data("mtcars").assign(hp=lambda frame: frame.hp * 1e6)
    printed = str(compare({"a": lm("mpg ~ wt + hp", cars)}))
    assert printed.split() == ["a", "(Intercept)", "37.23", "wt", "-3.88", "hp", "-3.18e-08"]
