import functools
import pickle

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import rlike as rl
from rlike.errors import InputError, LimitError
from rlike.numerics.order_statistics import SpreadNumbers


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(scope="module")
def rows():
    """Sorted by species, so that most partitions lack a level."""
    penguins = rl.data("penguins").rename(columns={"body_mass_g": "y", "bill_length_mm": "x"})
    return penguins.assign(island=penguins["island"].astype(str), day=np.arange(344) % 17 + 1.0)


def spread(frame, cuts=(0, 1, 40, 40, 160, 300)):
    """With empty partitions, and one of a single row."""
    parts = [frame.iloc[a:b] for a, b in zip([0, *cuts], [*cuts, len(frame)], strict=True)]
    return dd.from_map(lambda part: part, parts, meta=frame.iloc[:0])


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ .", {}),
        ("log(y) ~ species * x + island - 1", {"weights": "1 / day", "offset": "day / 100"}),
        ("y ~ species + factor(year) + I(day > 4)", {"subset": "species != 'Adelie' & year > 2007"}),
        ("y ~ poly(day, 3) + ns(x, df = 4) + scale(bill_depth_mm)", {}),
        ("y ~ bs(x, df = 5) + I(day - mean(day)) + cut(day, 3) + I(x > median(x, na.rm = TRUE))", {}),
        ("y ~ relevel(factor(island), 'Dream') + interaction(sex, year) + as.numeric(species)", {}),
        ("y ~ cut(x, quantile(x, na.rm = TRUE)) + scale(log(day)) + factor(day > mean(day))", {}),
        ("y ~ year + I(year^2) + I(2 * year)", {}),
    ],
)
def test_a_fit_equals_the_one_in_memory(rows, formula, options):
    whole, parts = rl.lm(formula, rows, **options), rl.lm(formula, spread(rows), **options)
    pd.testing.assert_series_equal(parts.coefficients, whole.coefficients, rtol=1e-8)
    assert str(parts.summary()).partition("Residuals:")[2] == str(whole.summary()).partition("Residuals:")[2]
    assert str(parts.anova()) == str(whole.anova())
    assert parts.AIC() == pytest.approx(whole.AIC(), rel=1e-12)
    new = rows.loc[whole.residuals.index[:5]]
    pd.testing.assert_frame_equal(
        parts.predict(new, interval="conf"), whole.predict(new, interval="conf"), rtol=1e-8
    )


@pytest.mark.parametrize(
    "result",
    [
        rl.fitted,
        lambda fit: fit.residuals,
        lambda fit: rl.residuals(fit, type="pearson"),
        lambda fit: rl.predict(fit, interval="prediction"),
        rl.hatvalues,
        rl.rstudent,
        rl.cooks_distance,
    ],
)
def test_results_for_each_row_stay_lazy(rows, result):
    fits = [
        rl.lm("y ~ x + sex", data, weights="day", na_action="na.exclude") for data in (rows, spread(rows))
    ]
    expected, lazy = map(result, fits)
    assert dask.is_dask_collection(lazy)
    found = lazy.compute()
    assert found.index.equals(expected.index)
    np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-10)


@pytest.mark.parametrize("fitted_on_dask", [False, True])
def test_predictions_for_a_dask_frame_stay_lazy(rows, fitted_on_dask):
    fit = rl.lm("y ~ poly(day, 2) + species + x", spread(rows) if fitted_on_dask else rows)
    lazy = rl.predict(fit, spread(rows), interval="confidence")
    pd.testing.assert_frame_equal(lazy.compute(), rl.predict(fit, rows, interval="confidence"))


def test_several_responses_stay_lazy(rows):
    whole, parts = (rl.lm("cbind(y, x) ~ species", frame) for frame in (rows, spread(rows)))
    pd.testing.assert_frame_equal(parts.resid().compute(), whole.resid())
    pd.testing.assert_frame_equal(parts.predict(spread(rows)).compute(), whole.predict(rows))


def test_categories_that_partitions_found_for_themselves_are_merged(rows):
    found = spread(rows.iloc[::-1]).astype({"island": "category"})
    pd.testing.assert_series_equal(rl.lm("y ~ island", found).coef(), rl.lm("y ~ island", rows).coef())


def test_nested_fits_and_step_agree_with_memory(rows):
    complete = rl.na_omit(rows)
    tables = []
    for data in (complete, spread(complete)):
        small = rl.lm("y ~ x + day", data)
        chosen = rl.step(small, scope="~ x + day + species * sex", trace=0)
        tables.append([str(rl.anova(rl.lm("y ~ x", data), chosen)), str(rl.drop1(chosen, test="F"))])
    assert tables[0] == tables[1]


def test_fits_to_different_rows_are_not_compared(rows):
    small = rl.lm("y ~ x", spread(rows))
    with pytest.raises(InputError, match="different rows"):
        rl.anova(rl.lm("y ~ 1", spread(rows), subset="day != 1"), rl.update(small, subset="day != 2"))
    with pytest.raises(InputError, match="rows"):
        rl.step(small, scope="~ x + sex", trace=0)


def test_a_numeric_formula_takes_one_pass_and_reads_only_its_columns(rows):
    reads = []

    def read(start, columns=None):
        reads.append((start, tuple(columns or rows)))
        return rows.iloc[start : start + 86][columns or rows.columns]

    frame = dd.from_map(read, range(0, 344, 86), meta=rows.iloc[:0])
    rl.lm("y ~ log(x)", frame).summary().coefficients.to_numpy()
    # The first partition is also read to learn the columns' types.
    assert sorted(start for start, _ in reads) == [0, 0, 86, 172, 258]
    assert {frozenset(columns) for _, columns in reads} == {frozenset("xy")}


def test_a_fit_pickles(rows):
    fit = rl.lm("y ~ x + species", dd.from_pandas(rows, npartitions=3))
    assert str(pickle.loads(pickle.dumps(fit)).summary()) == str(fit.summary())


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda data: rl.lm("y ~ x", data, subset="1:20"), "all rows in memory"),
        (lambda data: rl.lm("y ~ rank(x)", data), "all rows in memory"),
        (lambda data: rl.lm("y ~ x", data, weights=np.ones(344)), "must be a string"),
        (lambda data: rl.lm("y ~ x", data, weights="day - 5"), "negative"),
        (lambda data: rl.lm("y ~ x", data, weights="0 * day"), "zero"),
        (lambda data: rl.lm("y ~ x", data, subset="day > 99"), "No row"),
        (lambda data: rl.lm("y ~ log(day - 1)", data), "infinite"),
        (lambda data: rl.lm("species ~ x", data), "categorical"),
        (lambda data: rl.lm("y ~ dya", data), "Did you mean 'day'"),
        (lambda data: rl.model_matrix("y ~ x", data), "all rows in memory"),
        (lambda data: rl.lm("y ~ x", data).model, "all rows in memory"),
        (lambda data: rl.plot(rl.lm("y ~ x", data)), "all rows in memory"),
        (lambda data: rl.shapiro_test(rl.residuals(rl.lm("y ~ x", data))), "memory"),
    ],
)
def test_what_cannot_be_done_says_why(rows, use, message):
    with pytest.raises(InputError, match=message):
        use(spread(rows))


def test_an_identifier_is_refused_before_it_is_collected():
    frame = pd.DataFrame({"y": np.arange(30_000.0), "id": np.arange(30_000)})
    with pytest.raises(LimitError, match="'id'"):
        rl.lm("y ~ factor(id)", dd.from_pandas(frame, npartitions=2))


@given(
    st.integers(0, 2**32 - 1),
    st.sampled_from([2, 50, 10**9]),
    st.lists(st.integers(0, 9000), min_size=1, max_size=4),
)
def test_order_statistics_are_exact(seed, distinct, sizes):
    rng = np.random.default_rng(seed)
    parts = [rng.integers(0, distinct, size) * rng.uniform(1, 2) for size in [1, *sizes]]
    numbers = SpreadNumbers(lambda compute, merge: functools.reduce(merge, map(compute, parts)))
    ordered = np.sort(np.concatenate(parts))
    ranks = np.array([0, len(ordered) - 1, *rng.integers(0, len(ordered), 5)])
    np.testing.assert_array_equal(numbers.order_statistics(ranks), ordered[ranks])


def test_cross_validation_uses_the_folds_of_memory(rows):
    found = []
    for data in (rows, spread(rows)):
        rl.set_seed(1)
        found.append(rl.cross_validate(rl.lm("y ~ x + species", data, weights="day"), nfolds=5).cvm)
    np.testing.assert_allclose(*found, rtol=1e-10)
    with pytest.raises(InputError, match="knots"):
        rl.cross_validate(rl.lm("y ~ ns(x, 3)", spread(rows)))
