from pathlib import Path

import pandas as pd
import pytest

from rlike import data
from rlike.files.bundled import FOLDER, catalogue


def test_the_listing_covers_every_file():
    assert set(data().index) == {path.stem for path in FOLDER.glob("*.csv")}
    assert list(data()) == ["description", "credit", "licence", "package"]
    assert (data() != "").all(axis=None)


@pytest.mark.parametrize("name", catalogue())
def test_every_text_column_is_a_factor_that_loses_no_cell(name):
    frame, plain = data(name), pd.read_csv(FOLDER / f"{name}.csv", index_col=0)
    text = list(frame.select_dtypes(exclude=["number", "bool", "category"]))
    assert text == (["school"] if name == "CASchools" else [])  # That one is text in R too.
    assert (frame.isna().to_numpy() == plain.isna().to_numpy()).all()


def test_factors_keep_rs_levels():
    assert list(data("warpbreaks")["tension"].cat.categories) == ["L", "M", "H"]
    assert list(data("sleep")["ID"].cat.categories[-2:]) == ["9", "10"]
    assert data("esoph")["agegp"].cat.ordered


def test_rows_keep_rs_names():
    assert data("mtcars").index[0] == "Mazda RX4"
    assert list(data("cars").index[:2]) == [1, 2]
    assert data("longley").index[0] == 1947


def test_each_call_gives_a_fresh_copy():
    changed = data("cars")
    changed.iloc[0, 0] = 99
    assert data("cars").iloc[0, 0] == 4


def test_an_unknown_name_suggests_the_nearest():
    with pytest.raises(ValueError, match="Did you mean 'Hitters'"):
        data("hiters")
    with pytest.raises(TypeError, match="must be text"):
        data(data("cars"))


def test_a_package_is_checked_and_narrows_the_listing():
    assert data("lung", package="survival").equals(data("lung"))
    assert list(data(package="survival").index) == ["heart", "lung", "ovarian", "veteran"]
    with pytest.raises(ValueError, match="from the package 'ISLR2', not 'MASS'"):
        data("Boston", package="MASS")
    with pytest.raises(ValueError, match=r"'mass'.*MASS"):
        data(package="mass")


def test_the_manual_credits_every_set():
    page = (Path(__file__).parents[2] / "docs" / "files.md").read_text(encoding="utf-8")
    for name, entry in catalogue().items():
        assert f"| `{name}` | {entry['description']} | {entry['credit']} | {entry['licence']} |" in page
