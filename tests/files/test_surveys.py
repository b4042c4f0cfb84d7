"""Files that haven wrote, against haven's own answers. haven/record.R makes both."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings, strategies as st

from rlike import as_factor, coef, example_file, lm, nobs, predict, read_dta, read_excel, read_sav, readRDS
from rlike.command import main
from rlike.errors import InputError

FOLDER = Path(__file__).parent / "haven"
R = json.loads((FOLDER / "answers.json").read_bytes())
READERS = {"survey.dta": read_dta, "survey.sav": read_sav, "survey.zsav": read_sav, "survey.rds": readRDS}
FORMULA = "y ~ as_factor(answer) + day"


@pytest.fixture
def survey():
    return read_sav(FOLDER / "survey.sav")


def described(column):
    values = [None if pd.isna(value) else value for value in column]
    return {"levels": list(column.cat.categories), "values": values}


def assert_coefficients(fit, expected):
    assert coef(fit).to_dict() == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("name", READERS)
def test_each_format_gives_rs_fits(name):
    d = READERS[name](FOLDER / name)
    assert_coefficients(lm(FORMULA, d), R["as_factor"])
    assert_coefficients(lm("y ~ answer + day", d), R["as_number"])
    assert described(as_factor(d["answer"]))["values"] == R["answer"]["default"]["values"]
    assert d["town"].tolist()[:3] == ["Zürich", "Köln", ""]
    assert d["day"].iloc[2] == pd.Period("2020-02-29", "D")
    assert [None if pd.isna(one) else one.timestamp() for one in d["moment"]] == R["seconds"]
    assert d.attrs["label"] == {"answer": "How often?"}


@pytest.mark.parametrize("name", ["survey.sav", "survey.rds"])
@pytest.mark.parametrize("column", ["answer", "sex"])
@pytest.mark.parametrize("style", R["answer"])
def test_as_factor_is_havens(name, column, style):
    found = as_factor(READERS[name](FOLDER / name)[column], levels=style)
    assert described(found) == R[column][style]
    assert not found.cat.ordered


def test_tagged_missing_values_are_missing():
    found = as_factor(read_dta(FOLDER / "survey.dta")["answer"])
    assert list(found.cat.categories) == R["stata_levels"]
    assert list(found.index[found.isna()]) == [5, 8]


def test_kept_missing_codes_stay_out_of_a_model():
    d = read_sav(FOLDER / "survey.sav", user_na=True)
    assert d["answer"].max() == 99
    assert described(as_factor(d["answer"])) == R["user_na"]
    assert_coefficients(lm("y ~ answer + day", d), R["as_number"])


def test_a_frame_has_only_its_labelled_columns_converted(survey):
    found = as_factor(survey)
    assert list(found.select_dtypes("category")) == ["answer", "sex"]
    assert described(found["sex"]) == R["sex"]["default"]
    assert survey["answer"].iloc[0] == 3


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 9), max_size=12))
def test_labels_follow_any_rows(rows):
    d = read_sav(FOLDER / "survey.sav").iloc[rows].rename(columns={"answer": "a", "sex": "s"})
    for new, old in ("a", "answer"), ("s", "sex"):
        assert described(as_factor(d[new]))["values"] == [R[old]["default"]["values"][at] for at in rows]


@pytest.mark.parametrize(
    "change",
    [
        lambda d: d[d.answer < 11].sort_values("answer"),
        lambda d: d.query("answer == 3"),
        lambda d: d.merge(pd.DataFrame({"town": ["Zürich"], "z": [1]})),
        lambda d: d.merge(pd.DataFrame({"answer": [3], "z": [1]}), how="left"),
        lambda d: pd.concat([d, d]).dropna().drop_duplicates(),
        lambda d: d.assign(answer=d.answer.where(d.answer > 1).fillna(3)),
        lambda d: d.assign(answer=d.answer.replace({1: np.nan})),
        lambda d: d.groupby("answer", as_index=False)["y"].mean(),
        lambda d: pickle.loads(pickle.dumps(d)),
    ],
)
def test_labels_survive_wrangling(survey, change):
    d = change(survey)
    assert set(as_factor(d["answer"])[d["answer"] == 3]) == {"Often"}


@pytest.mark.parametrize(
    "compute",
    [
        lambda x: 4 - x,
        lambda x: x / (x - 1),
        lambda x: -x + x.abs(),
        np.log,
        lambda x: x > 2,
        lambda x: x.isin([1, 3]),
        lambda x: x.map({1: 3, 3: 1}),
        lambda x: x.apply(lambda code: code + 2),
        lambda x: x.describe().astype(float),
        lambda x: x.cumsum(),
        lambda x: x.diff(),
        lambda x: x.interpolate(),
        lambda x: x.rank(),
        lambda x: x.astype(float),
        lambda x: x.groupby([0, 1] * 5).mean(),
        lambda x: x.groupby([0, 1] * 5).transform("mean"),
        lambda x: x.groupby([0, 1] * 5).agg(lambda part: part.mean()),
        lambda x: x.to_frame().mean(),
        lambda x: x.rolling(2).mean(),
        lambda x: pd.cut(x, [0, 2, 20]),
    ],
)
def test_computing_gives_plain_numbers(survey, compute):
    plain = pd.Series([3, 1, 1, 2, np.nan, 10, 3, np.nan, 1, 11], survey.index, name="answer")
    pd.testing.assert_series_equal(compute(survey["answer"]), compute(plain))


def test_text_cannot_be_stored_among_codes(survey):
    with pytest.raises(InputError, match="as_factor"):
        survey["answer"].replace({1: "never"})


def test_new_rows_may_hold_plain_codes(survey):
    fit = lm("y ~ haven::as_factor(answer)", survey)
    often = np.mean([1.5, 6.5, 5.25])
    for new in survey.iloc[:1], pd.DataFrame({"answer": [11]}):
        assert predict(fit, new).tolist() == pytest.approx([often])
    with pytest.raises(InputError, match="new level"):
        predict(fit, pd.DataFrame({"answer": [7]}))


def test_other_libraries_get_numbers_and_days(survey, tmp_path):
    d = survey[["y", "answer", "day"]]
    d.to_parquet(tmp_path / "d.parquet")
    assert_coefficients(lm("y ~ answer + day", pd.read_parquet(tmp_path / "d.parquet")), R["as_number"])
    try:
        other = pl.from_pandas(d)
    except pl.exceptions.ComputeError:
        pytest.skip("This version of Polars cannot hold periods")
    assert_coefficients(lm("y ~ answer + day", other), R["as_number"])


def test_dask_keeps_the_labels(survey):
    dd = pytest.importorskip("dask.dataframe")
    assert_coefficients(lm(FORMULA, dd.from_pandas(survey[["y", "answer", "day"]], 2)), R["as_factor"])


def test_rows_and_columns_are_selected(survey):
    d = read_dta(FOLDER / "survey.dta", col_select=["day", "y"], skip=1, n_max=2)
    assert d.equals(survey[["day", "y"]].iloc[1:3].set_axis([1, 2]))
    assert read_sav(FOLDER / "survey.sav", n_max=0).shape == (0, 7)
    assert read_sav(FOLDER / "survey.sav", skip=50).shape == (0, 7)
    assert survey["spell"].iloc[1] == pd.Timedelta(minutes=3)
    with pytest.raises(InputError, match="Did you mean 'answer'"):
        read_dta(FOLDER / "survey.dta", col_select="answr")


def test_an_old_stata_file_takes_an_encoding():
    assert read_dta(FOLDER / "old.dta", encoding="UTF-8")["town"].iloc[0] == "Zürich"
    with pytest.raises(InputError, match="encoding"):
        read_dta(FOLDER / "old.dta", encoding="no such")


@pytest.mark.parametrize(
    ("reader", "name", "cause"),
    [
        (read_dta, "survey.sav", "read_sav"),
        (read_sav, "survey.xlsx", "read_excel"),
        (read_excel, "survey.dta", "read_dta"),
        (read_excel, "record.R", "read_csv"),
        (read_dta, "absent.dta", "no file"),
    ],
)
def test_another_format_is_named(reader, name, cause):
    with pytest.raises(InputError, match=cause):
        reader(FOLDER / name)


@pytest.mark.parametrize(("name", "reader"), [*list(READERS.items())[:3], ("survey.xlsx", read_excel)])
def test_a_file_that_is_cut_short_is_refused(reader, name, tmp_path):
    content = (FOLDER / name).read_bytes()
    (tmp_path / name).write_bytes(content[:-60])
    with pytest.raises(InputError, match="cut short"):
        reader(tmp_path / name)


def test_the_command_reads_each_format(capsys):
    assert main(["lm", "bwt ~ as_factor(race)", example_file("birthwt.dta")]) == 0
    assert "as_factor(race)black  -383.03" in capsys.readouterr().out
    assert main(["lm", "y ~ answer", str(FOLDER / "survey.sav"), "user_na=TRUE", "n_max=9"]) == 0
    assert "on 4 degrees of freedom" in capsys.readouterr().out
    assert main(["lm", "bwt ~ age", example_file("birthwt.xlsx"), "sheet=2", "range=A3:B9"]) == 0
    assert "on 4 degrees of freedom" in capsys.readouterr().out
    assert nobs(lm("bwt ~ age", read_excel(example_file("birthwt.xlsx")))) == 189
