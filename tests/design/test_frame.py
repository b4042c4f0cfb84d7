import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, strategies as st

from rlike import coef, data, fitted, lm, model_frame, model_matrix, nobs
from rlike.design.frame import formula_data
from rlike.design.specification import specify
from rlike.errors import ArgumentError, FormulaError, InputError, LimitError
from rlike.numerics.triangle import merge_all


@pytest.fixture
def cars():
    return data("mtcars")


def test_data_comes_before_the_callers_variables(cars):
    wt = np.zeros(32)  # noqa: F841
    assert coef(lm("mpg ~ wt", cars)).notna().all()


def test_env_replaces_the_callers_scope(cars):
    power = 2
    assert coef(lm("mpg ~ I(wt^power)", cars, env={"power": 1})).iloc[1] == coef(lm("mpg ~ wt", cars)).iloc[1]
    assert f"{power}" not in coef(lm("mpg ~ I(wt^power)", cars)).index[1]
    with pytest.raises(FormulaError, match="'power'"):
        lm("mpg ~ I(wt^power)", cars, env={})


def test_an_unknown_name_suggests_the_nearest_column(cars):
    with pytest.raises(FormulaError, match=r"'qsek' .* Did you mean 'qsec'"):
        lm("mpg ~ qsek", cars)


def test_a_series_may_lack_only_the_rows_that_are_dropped():
    air = data("airquality")
    weights = 1 / fitted(lm("Ozone ~ 1", air))
    assert nobs(lm("Ozone ~ Wind", air, weights=weights)) == 116
    with pytest.raises(InputError, match=r"'weights'.*paired by label.*lacks the rows '5'"):
        lm("Temp ~ Wind", air, weights=weights)


def test_a_frame_of_one_column_is_matched_like_a_series(cars):
    rows = formula_data(specify("mpg ~ wt", cars[::-2], weights=cars[["hp"]]))
    np.testing.assert_array_equal(rows.weights, cars["hp"][::-2])


def test_the_model_frame_keeps_the_offset_argument_apart_from_offset_terms(cars):
    frame = model_frame(lm("mpg ~ wt + offset(hp)", cars, subset="am == 1", offset="qsec"))
    assert list(frame) == ["mpg", "wt", "offset(hp)", "(offset)"]
    np.testing.assert_array_equal(frame[["offset(hp)", "(offset)"]], cars.loc[cars.am == 1, ["hp", "qsec"]])


def test_dollar_reaches_a_lazy_frame(cars):
    fit = lm("lazy$mpg ~ lazy$wt", env={"lazy": pl.from_pandas(cars).lazy()})
    np.testing.assert_allclose(coef(fit), np.polyfit(cars.wt, cars.mpg, 1)[::-1])


@pytest.mark.parametrize("subset", [[3, 5], np.arange(9), range(9), slice(9), pd.Series([3, 5])])
def test_bare_positions_in_subset_are_refused(cars, subset):
    with pytest.raises(InputError, match="from 0 or from 1"):
        lm("mpg ~ wt", cars, subset=subset)


def test_every_clear_spelling_of_a_subset_agrees(cars):
    mask = (cars["cyl"] == 6).to_numpy()
    rows = np.flatnonzero(mask) + 1  # noqa: F841
    for subset in ("cyl == 6", "rows", mask, list(mask), cars.index[mask], list(cars.index[mask])):
        assert fitted(lm("mpg ~ wt", cars, subset=subset)).index.equals(cars.index[mask])


def test_a_mask_of_the_wrong_length_is_never_recycled(cars):
    short = np.arange(16) % 2 == 0
    for subset in ("short", short):
        with pytest.raises(InputError, match="'subset' has length 16"):
            lm("mpg ~ wt", cars, subset=subset)


def test_a_removed_column_may_hold_anything_but_still_drops_its_missing_rows(cars):
    notes = [None, *({"row": row} for row in range(31))]
    assert nobs(lm("mpg ~ . - notes", cars.assign(notes=notes))) == 31


def test_spoiled_numbers_do_not_become_dummies(cars):
    spoiled = cars.assign(hp=["?", *map(str, cars["hp"][1:])])
    with pytest.raises(InputError, match=r"'hp'.*'\?'"):
        lm("mpg ~ hp", spoiled)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ id", "'id' has 200,000 levels"),
        ("y ~ factor(y)", r"'factor\(y\)' has 200,000 levels"),
        ("y ~ a:b", "'a:b' .* the limit is"),
        ("y ~ a * poly(y, 20, raw = TRUE)", "columns, and the limit is 10,000"),
    ],
)
def test_a_design_past_a_limit_is_refused(formula, message):
    rows = np.arange(200_000)
    frame = pd.DataFrame({"y": rows / 2e5, "id": np.char.add("id", rows.astype(str))})
    frame = frame.assign(a=pd.Categorical(rows % 999), b=pd.Categorical(rows % 1000))
    with pytest.raises(LimitError, match=message):
        lm(formula, frame)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"data": np.ones((3, 2))}, ArgumentError, "'data' must be a data frame"),
        ({"formula": "~ wt"}, InputError, "no response"),
        ({"subset": "wt > 99"}, InputError, "no rows"),
        ({"subset": ["Mini"]}, InputError, "'Mini'"),
        ({"weights": [1, 2]}, InputError, "'weights' has length 2"),
        ({"weights": "factor(cyl)"}, InputError, "'weights' must be a vector of numbers"),
        ({"contrasts": {"wt": "contr.sum"}}, InputError, "'wt', which is not a factor"),
        ({"na_action": "drop"}, InputError, "'na_action' must be one of"),
        ({"formula": "mpg ~ I(1:5)"}, InputError, "lengths differ"),
        ({"formula": "mpg ~ I(wt * 1e200):I(hp * 1e200)"}, InputError, "too large"),
        ({"tol": -1}, InputError, "'tol'"),
    ],
)
def test_bad_input_names_its_cause(cars, arguments, error, message):
    with pytest.raises(error, match=message):
        lm(**{"formula": "mpg ~ wt", "data": cars} | arguments)


@given(st.integers(0, 2**32 - 1), st.sampled_from([40, 25_000]))
def test_blocks_and_folds_agree_with_the_whole_matrix(seed, count):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(count, 3)), columns=["y", "a", "b"])
    frame["f"] = pd.Categorical(np.arange(count) % 3)
    frame.loc[rng.choice(count, 4), "a"] = np.nan
    formula = "y ~ f * a + poly(b, 2):f"
    model = formula_data(specify(formula, frame))
    whole = model_matrix(formula, frame).iloc[:, 1:].assign(y=frame["y"])
    expected = whole.cov() * (len(whole) - 1)
    np.testing.assert_allclose(model.triangle().gram(), expected, atol=1e-8)
    merged = merge_all(model.fold_triangles(rng.permutation(model.n) % 4))
    np.testing.assert_allclose(merged.gram(), expected, atol=1e-8)


def test_a_builtin_among_the_callers_variables_is_out_of_reach(cars, tmp_path):
    with pytest.raises(FormulaError, match="function 'open'"):
        lm("mpg ~ open(path, 'w')", cars, env={"open": open, "path": str(tmp_path / "made")})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("argument", ["weights", "offset"])
def test_a_series_numbered_from_zero_is_not_shifted_onto_rows_numbered_from_one(argument):
    numbered_from_zero = pd.Series(np.arange(1.0, 51))
    found, expected = (
        coef(lm("dist ~ speed", data("cars"), subset="speed < 25", **{argument: values}))
        for values in (numbered_from_zero, numbered_from_zero.to_numpy())
    )
    np.testing.assert_array_equal(found, expected)


def test_text_is_text_in_a_model_frame():
    assert model_frame("y ~ g", {"y": [1, 2], "g": ["a", "b"]}).g.dtype == pd.Series(["a"]).dtype
