import numpy as np
import pandas as pd
import pytest

from rlike import boot, boot_ci, coef, data, lm, set_seed, slice_rows
from rlike.errors import ArgumentError, InputError, LimitError


def mean(x, i):
    return slice_rows(x, i).mean()


def test_counting_rows_from_zero_gets_a_hint():
    with pytest.raises(IndexError) as caught:
        boot(data("mtcars"), lambda d, i: d.iloc[i].mpg.mean(), R=5)
    assert "slice_rows" in caught.value.__notes__[0]


def test_a_lost_level_leaves_a_gap_and_shifts_no_coefficient():
    frame = pd.DataFrame({"g": ["a"] * 10 + ["b"] + ["c"] * 10, "y": [0] * 10 + [5] + [100] * 10})
    set_seed(1)
    replicates = boot(frame, lambda d, i: coef(lm("y ~ g", d, subset="i")), R=30).t
    assert np.isnan(replicates[:, 1]).any()
    np.testing.assert_allclose(replicates[:, 2], 100)


def test_strata_keep_their_sizes():
    cars = data("mtcars")
    found = boot(cars, lambda d, i: slice_rows(d, i).cyl.sum(), R=9, strata=cars.cyl)
    assert (found.t == cars.cyl.sum()).all()


def test_the_result_is_a_snapshot():
    x = np.arange(50.0) ** 2
    set_seed(2)
    found = boot(x, mean, R=49)
    before = boot_ci(found, 0.5, "bca").bca
    x[:] = 0
    found.t[:] = 0
    assert boot_ci(found, 0.5, "bca").bca.equals(before)


def test_the_histogram_has_an_edge_at_the_estimate():
    set_seed(3)
    found = boot(data("mtcars").mpg, mean, R=200)
    histogram, quantiles = found.plot().axes
    assert min(abs(bar.get_x() - found.t0) for bar in histogram.patches) < 1e-9
    assert sum(bar.get_width() * bar.get_height() for bar in histogram.patches) == pytest.approx(1)
    np.testing.assert_allclose(quantiles.collections[0].get_offsets()[:, 1], np.sort(found.t[:, 0]))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: boot(x, lambda d: 1, 5), ArgumentError, r"statistic\(data, i\)"),
        (lambda x: boot(x, lambda d, i: None, 5), InputError, "NoneType"),
        (lambda x: boot(x, lambda d, i: np.unique(i), 5), InputError, "resample 1"),
        (lambda x: boot(x, mean, 0), InputError, "'R'"),
        (lambda x: boot(x, mean, 10**9), LimitError, "simple=True"),
        (lambda x: boot(x, mean, 5, strata=[1, 2]), InputError, "'strata'"),
        (lambda x: boot(x, mean, 5, weights=-x), InputError, "'weights'"),
        (lambda x: boot(x, np.mean, 5, sim="parametric"), ArgumentError, "ran_gen"),
        (lambda x: boot_ci(boot(x, mean, 5), type="stud"), InputError, "variances"),
        (lambda x: boot_ci(boot(x, mean, 5), conf=95), InputError, "'conf'"),
        (lambda x: boot_ci(boot(x, mean, 5), index=0), InputError, "'index'"),
        (lambda x: boot_ci(boot(x, lambda d, i: d[i - 1].min(), 99), type="bca"), InputError, "one side"),
        (lambda x: slice_rows(5, 1), ArgumentError, "int"),
    ],
)
def test_bad_input_is_named(call, error, words):
    set_seed(4)
    with pytest.raises(error, match=words):
        call(np.arange(30.0))


def test_rows_are_sliced_from_any_table():
    import polars
    import pyarrow

    frame = pd.DataFrame({"x": [10, 20, 30]}, index=list("abc"))
    assert slice_rows(frame, -2).x.tolist() == slice_rows(frame, ["a", "c"]).x.tolist() == [10, 30]
    assert slice_rows(frame, frame.x > 10).x.tolist() == [20, 30]
    assert slice_rows(frame.to_numpy(), [3, 3]).tolist() == [[30], [30]]
    assert slice_rows([10, 20, 30], range(2, 4)) == [20, 30]
    assert slice_rows(polars.from_pandas(frame), [3, 1])["x"].to_list() == [30, 10]
    assert slice_rows(pyarrow.table(frame), [3, 1])["x"].to_pylist() == [30, 10]
