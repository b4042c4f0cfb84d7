import pandas as pd
import pytest

from rlike import data
from rlike.files.bundled import FOLDER, catalogue


def test_the_listing_covers_every_file():
    assert set(data().index) == {path.stem for path in FOLDER.glob("*.csv")}
    assert list(data()) == ["description", "credit", "licence"]
    assert (data() != "").all(axis=None)


@pytest.mark.parametrize("name", catalogue())
def test_every_text_column_is_a_factor_that_loses_no_cell(name):
    frame, plain = data(name), pd.read_csv(FOLDER / f"{name}.csv", index_col=0)
    assert frame.select_dtypes(exclude=["number", "bool", "category"]).columns.empty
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
