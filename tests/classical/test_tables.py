"""Tables and tests as a Python user meets them: other libraries, shuffled rows, and their own names."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rlike as rl
from rlike.errors import InputError

CARS = rl.data("mtcars")
SHUFFLED = CARS.sample(frac=1, random_state=1)
OF_VECTORS = {
    "table": lambda a, b: rl.table(a, b).to_numpy(),
    "cbind": lambda a, b: np.asarray(rl.cbind(a, b)),
    "aggregate": lambda a, b: np.asarray(rl.aggregate(a, [b], rl.mean)),
    "fisher": lambda a, b: rl.fisher_test(a, b).p_value,
    "mcnemar": lambda a, b: rl.mcnemar_test(a, b).p_value,
    "wilcox": lambda a, b: rl.wilcox_test(a, b, paired=True, exact=False).p_value,
    "kruskal": lambda a, b: rl.kruskal_test(a, b).p_value,
    "bartlett": lambda a, b: rl.bartlett_test(a, b).p_value,
    "levene": lambda a, b: rl.leveneTest(a, b).iloc[0, 1],
    "prop": lambda a, b: rl.prop_test(a * 5, b * 50 + 100).p_value,
}
OF_FRAMES = {
    "xtabs": lambda d: rl.xtabs("mpg ~ cyl + am", d, "hp > 70").to_numpy(),
    "aggregate": lambda d: np.asarray(rl.aggregate(". ~ am", d, "median")),
    "wilcox": lambda d: rl.wilcox_test("mpg ~ am", d, exact=False).p_value,
    "ks": lambda d: rl.ks_test("mpg ~ am", d).p_value,
    "oneway": lambda d: rl.oneway_test("mpg ~ cyl", d).p_value,
    "manova": lambda d: rl.manova("cbind(mpg, hp) ~ wt", d).summary().stats.iloc[0, 1],
}


@pytest.mark.parametrize("run", OF_VECTORS.values(), ids=OF_VECTORS)
def test_vectors_of_any_library_are_paired_by_the_one_rule(run):
    expected = run(CARS.gear, CARS.carb.clip(3, 4))
    for convert in (np.array, lambda column: pl.Series(column.to_numpy())):
        np.testing.assert_allclose(run(convert(CARS.gear), convert(CARS.carb.clip(3, 4))), expected)
    with pytest.raises(InputError, match="another order"):
        run(CARS.gear, SHUFFLED.carb.clip(3, 4))
    some = SHUFFLED[:20]
    np.testing.assert_allclose(run(some.gear, CARS.carb.clip(3, 4)), run(some.gear, some.carb.clip(3, 4)))


@pytest.mark.parametrize("run", OF_FRAMES.values(), ids=OF_FRAMES)
def test_frames_of_any_library_agree(run):
    columns = {name: column.to_numpy() for name, column in SHUFFLED.items()}
    for frame in (SHUFFLED, columns, pl.DataFrame(columns), pl.LazyFrame(columns)):
        np.testing.assert_allclose(run(frame), run(CARS))


def test_a_table_is_pandas_own_count_in_any_form():
    counts = rl.table(CARS[["cyl", "gear"]])
    crossed = pd.crosstab(CARS.cyl, CARS.gear)
    np.testing.assert_array_equal(counts, crossed)
    forms = (crossed, crossed.to_numpy().tolist(), CARS.groupby(["cyl", "gear"]).size(), counts.T)
    for form in forms:
        assert rl.fisher_test(form).p_value == pytest.approx(rl.fisher_test(counts).p_value)
    assert rl.xtabs("n ~ cyl + gear", rl.tidy(counts)).equals(counts)
    assert str(pickle.loads(pickle.dumps(counts))) == str(counts)


def test_what_pandas_makes_of_a_table_still_prints():
    counts, layers = rl.xtabs("~ cyl + gear", CARS), rl.xtabs("~ cyl + gear + am", CARS)
    for made in (counts.reset_index(), counts.stack(), counts > 3, counts.loc["8"], layers[layers > 0]):
        assert "8" in repr(made) or "12" in repr(made)
    assert str(layers.groupby(level=["cyl", "gear"]).sum()) == str(counts)


def test_probabilities_in_another_order_are_refused():
    counts = pd.Series({"a": 30, "b": 70})
    with pytest.raises(InputError, match="another order"):
        rl.chisq_test(counts, p=pd.Series({"b": 0.7, "a": 0.3}))


@pytest.mark.parametrize("own", ["table = [1]", "def table(): pass", "table = print", "def median(): pass"])
def test_star_import_leaves_the_users_own_alone(own):
    names = {"__name__": "__main__"}
    exec(own, names)
    before = {name: names[name] for name in ("table", "median") if name in names}
    exec("from rlike import *", names)
    assert all(names[name] is held for name, held in before.items())
    assert names["xtabs"] is rl.xtabs


def test_a_column_called_table_comes_first():
    names = {"d": CARS.rename(columns={"wt": "table"})}
    exec("from rlike import *\nslope = coef(lm('mpg ~ table', d))['table']", names)
    assert names["slope"] == pytest.approx(-5.344472)
