"""A Dask fit gives its old answers or refuses, whatever happens to the files behind it."""

import pickle

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import rlike as rl
from rlike.design.partitions.snapshot import digest, total
from rlike.errors import InputError
from tests.fitters.registry import training_rows

ROWS = training_rows(240).astype({"group": str, "passed": str}).reset_index(drop=True)
CHANGES = {
    "fewer rows": lambda part: part.iloc[:10],
    "no rows": lambda part: part.iloc[:0],
    "one value": lambda part: part.assign(x1=part["x1"].where(part.index != 100, 0.5)),
    "one level": lambda part: part.assign(group=part["group"].where(part.index != 100, "high")),
    "a shuffled column": lambda part: part.assign(y=part["y"].to_numpy()[::-1]),
    "two signs": lambda part: part.assign(y=-part["y"], x1=-part["x1"]),
}
LATER = {
    "summary": lambda fit: str(rl.summary(fit)),
    "cross_validate": rl.cross_validate,
    "residuals": lambda fit: rl.residuals(fit).compute(),
    "more terms": lambda fit: rl.update(fit, ". ~ . + x2"),
    "fewer terms": lambda fit: rl.update(fit, ". ~ 1"),
    "subset": lambda fit: rl.update(fit, subset="size > 5"),
    "add1": lambda fit: rl.add1(fit, "~ . + x2"),
    "step": lambda fit: rl.step(fit, scope="~ . + x2", trace=0),
    "pickled": lambda fit: rl.update(pickle.loads(pickle.dumps(fit)), ". ~ x1"),
}
# Workers would read these from files.
STORE = {}


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def read(number):
    return STORE[number]


@pytest.fixture
def frame():
    STORE.update({number: ROWS.iloc[80 * number : 80 * number + 80] for number in range(3)})
    return dd.from_map(read, range(3), meta=ROWS.iloc[:0])


@pytest.mark.parametrize("change", CHANGES)
def test_every_kind_of_change_is_noticed(frame, change):
    fit = rl.lm("y ~ x1 + group", frame)
    lazy, table = rl.fitted(fit), str(rl.anova(fit))
    STORE[1] = CHANGES[change](STORE[1])
    for use in (lazy.compute, lambda: str(rl.summary(fit))):
        with pytest.raises(InputError, match="changed since the fit"):
            use()
    assert str(rl.anova(fit)) == table


@pytest.mark.parametrize("use", LATER)
def test_every_later_pass_notices(frame, use):
    fit = rl.lm("y ~ x1 + group", frame)
    STORE[1] = CHANGES["one value"](STORE[1])
    with pytest.raises(InputError, match="changed since the fit"):
        LATER[use](fit)


def test_other_columns_may_change_and_new_data_starts_afresh(frame):
    fit = rl.lm("y ~ x1", frame)
    STORE[1] = STORE[1].assign(x2=0.0)
    np.testing.assert_allclose(rl.residuals(fit).compute(), rl.residuals(rl.lm("y ~ x1", ROWS)))
    STORE[1] = STORE[1].iloc[:10]
    assert rl.nobs(rl.update(fit, data=frame)) == 170


@pytest.mark.parametrize(
    "prepare",
    [
        lambda frame: frame,
        lambda frame: frame[frame["size"] > 5],
        lambda frame: frame.assign(x1=frame["x1"] - frame["x1"].mean()),
        lambda frame: frame.merge(frame[["x2", "size"]].rename(columns={"size": "z"}), on="x2"),
    ],
)
def test_small_files_that_dask_reads_together_are_not_taken_for_a_change(tmp_path, prepare):
    dd.from_pandas(ROWS, npartitions=8).to_parquet(tmp_path)
    frame, expected = prepare(dd.read_parquet(tmp_path)), rl.lm("y ~ x1", prepare(ROWS))
    fit = rl.lm("y ~ x1", frame)
    residuals = rl.residuals(fit)
    np.testing.assert_allclose(np.sort(residuals.compute()), np.sort(rl.residuals(expected)))
    assert len(residuals.partitions[1:].compute()) < rl.nobs(expected)
    np.testing.assert_allclose(rl.update(fit, ". ~ . + x2").coef(), rl.update(expected, ". ~ . + x2").coef())
    assert np.isfinite(rl.cross_validate(fit).cvm).all()


def test_a_change_under_a_shuffle_is_noticed(frame):
    fit = rl.lm("y ~ x1", frame.shuffle("size"))
    STORE[2] = STORE[2].iloc[1:]
    with pytest.raises(InputError, match="changed since the fit"):
        rl.residuals(fit).compute()


def test_the_bootstrap_is_refused(frame):
    with pytest.raises(InputError, match="bootstrap needs all rows"):
        rl.bootstrap(rl.lm("y ~ x1", frame), R=20)


@given(st.integers(0, 2**32 - 1), st.integers(0, 30))
def test_a_digest_ignores_order_and_partitions_but_no_value(seed, cut):
    rng = np.random.default_rng(seed)
    rows = training_rows(30, seed).assign(
        lists=[[number] for number in range(30)],
        day=pd.date_range("2020-01-01", periods=30),
        gaps=pd.array([None, *range(29)], "Int64"),
    )
    shuffled = rows.iloc[rng.permutation(30)]
    assert total([digest(shuffled.iloc[:cut]), digest(shuffled.iloc[cut:])]) == digest(rows)
    name = rng.choice(rows.columns)
    assert digest(rows.assign(**{name: rows[name].array[np.roll(np.arange(30), 1)]})) != digest(rows)
