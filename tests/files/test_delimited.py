import gzip
import inspect
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from pandas.testing import assert_frame_equal

from rlike import data, lm, read_csv, read_csv2, read_delim, read_table
from rlike.errors import RlikeError, RlikeWarning
from rlike.files.bundled import FOLDER

CLEAN = "group,dose,count\nNone,1.5,3\nlow,,40\nNA,2.25,7\nhigh,-4,12\nlow,8,9\n"
SEMICOLONS = CLEAN.replace(",", ";")
EXPECTED = pd.DataFrame(
    {
        "group": ["None", "low", np.nan, "high", "low"],
        "dose": [1.5, np.nan, 2.25, -4, 8],
        "count": [3, 40, 7, 12, 9],
    },
    index=range(1, 6),
)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        "\n" + CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", "\n,,\n   \n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
        "\n".join(", ".join(f'"{cell}"' for cell in line.split(",")) for line in CLEAN.splitlines()),
    ],
)
def test_a_variant_gives_the_clean_files_result(text):
    assert_frame_equal(read_csv(io.BytesIO(text.encode())), EXPECTED)


@pytest.mark.parametrize(
    ("text", "advice", "options"),
    [
        (SEMICOLONS, "sep=';'", {"sep": ";"}),
        (SEMICOLONS.replace(".", ","), "sep=';', dec=','", {"sep": ";", "dec": ","}),
        (CLEAN.replace(",", "\t"), r"sep='\t'", {"sep": "\t"}),
        ("Trial\n" + SEMICOLONS, "sep=';'", {"sep": ";", "skip": 1}),
        ("Trial\n\n" + CLEAN, "skip=2", {"skip": 2}),
        ("Trial,,\n" + CLEAN, "skip=1", {"skip": 1}),
        ("Trial,2024\n" + CLEAN, "skip=1", {"skip": 1}),
        ("Trial, north wing, May\n" + CLEAN, "skip=1", {"skip": 1}),
        ("Exported,today\nBy,lab\n\n" + CLEAN, "skip=3", {"skip": 3}),
        (CLEAN + "Total,7.75,71\n", "nrows=5", {"nrows": 5}),
        (CLEAN + ",7.75,71\n", "nrows=5", {"nrows": 5}),
        (CLEAN + "Source: the lab\n", "nrows=5", {"nrows": 5}),
        (CLEAN + CLEAN, "Line 7 repeats the header", {"nrows": 5}),
        (
            CLEAN.replace("count\n", "count\n,mg,cells\n"),
            "skip=2, header=False",
            {"skip": 2, "header": False, "col_names": list(EXPECTED)},
        ),
    ],
)
def test_a_refusal_names_the_argument_that_reads_the_file(text, advice, options):
    with pytest.raises(RlikeError) as refusal:
        read_csv(text=text)
    assert advice in str(refusal.value)
    assert_frame_equal(read_csv(text=text, **options), EXPECTED)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "empty"),
        (CLEAN + "low,1,234.5,6\n", {}, "Line 7 has 4 fields"),
        (CLEAN + "low,6\n", {}, "Line 7 has 2 fields.*fill=True"),
        (CLEAN.replace("low", '"low'), {}, "Line 3 has a quote"),
        ("x\n1,5\n2,5\n7,25\n", {}, "Line 2 has 2 fields"),
        ("low,1,3\nhigh,2,4\nlow,3,5\n", {}, "header=False"),
        ("21,3.9,6\n22.8,3.85,4\n18.7,3.15,8\n", {}, "header=False"),
        ("g,y\na,10\nb,21\nc,33\nTotal,64\n", {}, "Line 5 holds the totals"),
        ("g,y\na,10.3\nb,21.3\nc,33.3\nSum,65\n", {}, "Line 5 holds the totals"),
        ("dose, mg;count\n1,5;3\n2,5;4\n", {}, "sep=';'"),
        ("t\nnow\n", {"colClasses": "POSIXct"}, "cannot be POSIXct.*'now'"),
        ("t\n2024-01-01\n2024-01-01T00:00Z\n", {"colClasses": "POSIXct"}, "with and without an offset"),
        ("t\n01/02/2024\n", {"colClasses": "Date"}, "'01/02/2024'. Write dates as"),
        ("Title\nx,y\n1,2\n3,5\n", {}, "skip=1"),
        (SEMICOLONS.replace(".", ","), {"sep": ";"}, "'dose'.*'1,5'.*dec=','"),
        (SEMICOLONS, {"sep": ";", "dec": ","}, "'dose'.*'1.5'.*dec='.'"),
        (CLEAN, {"row_names": 1}, "row_names='group'"),
        (CLEAN, {"row_names": "grup"}, "Did you mean 'group'"),
        (CLEAN, {"row_names": "group"}, "'low' is repeated"),
        (CLEAN, {"colClasses": "numeric"}, "'group' cannot be numeric.*'None'"),
        (CLEAN, {"colClasses": ["factor"]}, "1 classes for 3 columns"),
        (CLEAN, {"col_names": ["a"]}, "1 names for 3 columns"),
        (CLEAN, {"sep": ";;"}, "one character"),
        (CLEAN, {"na": "?"}, "na_strings"),
    ],
)
def test_errors_name_the_cause(text, options, message):
    with pytest.raises(RlikeError, match=message):
        read_csv(text=text, **options)


def test_paths_archives_and_encodings(tmp_path):
    path = tmp_path / "towns.csv.gz"
    path.write_bytes(gzip.compress("town\nZürich\n".encode("cp1252")))
    with pytest.raises(ValueError, match=r"Line 2.*fileEncoding"):
        read_csv(path)
    assert read_csv(str(path), fileEncoding="latin1").loc[1, "town"] == "Zürich"
    with pytest.raises(FileNotFoundError, match="absent"):
        read_csv(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    "name", ["mtcars", "Hitters", "penguins", "prostate", "longley", "Default", "gasoline"]
)
def test_write_csvs_output_comes_back_with_its_row_names(name):
    path = FOLDER / f"{name}.csv"
    expected = pd.read_csv(path, index_col=0).rename_axis(None)
    assert_frame_equal(read_csv(path), expected, rtol=1e-14, atol=0)
    assert_frame_equal(read_csv(path, stringsAsFactors=True), data(name), check_exact=True)


def test_row_names():
    text = '"","x"\n"u",1\n"v",2\n'
    assert list(read_csv(text=text, row_names=1).index) == ["u", "v"]
    assert list(read_csv(text=text, row_names=None)) == ["X", "x"]
    assert list(read_csv(text=text, row_names=["p", "q"]).index) == ["p", "q"]
    assert list(read_csv(text="id,x\n07,1\n7,2", row_names="id").index) == ["07", "7"]
    assert list(read_csv(text=",x\n0.5,1\n1.5,2")) == ["X", "x"]
    assert read_table(text='"x" "y"\n"u" 1 2\n"v" 3 4').loc["v", "x"] == 3


def test_declared_classes():
    classes = {"id": "character", "dose": "factor", "day": "Date", "note": "NULL"}
    frame = read_csv(text="id,dose,day,note\n007,2,2024-02-29,x\n08,10,,y", colClasses=classes)
    expected = {
        "id": ["007", "08"],
        "dose": pd.Categorical(["2", "10"]),
        "day": pd.array(["2024-02-29", None], "period[D]"),
    }
    assert_frame_equal(frame, pd.DataFrame(expected, index=[1, 2]))


def test_cells_that_python_or_pandas_would_change():
    frame = read_csv(text='code,id,note\n1_000,9007199254740993," a "\n2_000,1,\n')
    assert frame.to_dict("list") == {
        "code": ["1_000", "2_000"],
        "id": [9007199254740993, 1],
        "note": [" a ", ""],
    }


def test_the_relatives_differ_only_in_their_defaults():
    assert_frame_equal(read_csv2(text=SEMICOLONS.replace(".", ",")), EXPECTED)
    assert_frame_equal(read_delim(text=CLEAN.replace(",", "\t")), EXPECTED)
    spaced = "# a trial\n" + CLEAN.replace(",,", ",NA,").replace(",", " \t ").replace("\n", " # note\n ")
    assert_frame_equal(read_table(io.StringIO(spaced), True), EXPECTED)
    assert list(inspect.signature(read_table).parameters) == list(inspect.signature(read_csv).parameters)


def test_suspect_text_gets_a_warning():
    with pytest.warns(RlikeWarning, match="sep=''"):
        read_csv(text="x y\n1 2\n3 4\n")
    with pytest.warns(RlikeWarning, match="dec=','"):
        commas = read_delim(text="dose\ty\n0,5\t1\n1\t3\n0,5\t2\n", stringsAsFactors=True)
    with pytest.raises(RlikeError, match="dec=','"):
        lm("y ~ dose", data=commas)
    with pytest.warns(RlikeWarning, match=r"'dose'.*'\?'"):
        spoiled = read_csv(text=CLEAN.replace("-4", "?"), stringsAsFactors=True)
    with pytest.raises(RlikeError, match=r"'dose'.*'\?'"):
        lm("count ~ dose", data=spoiled)
    assert read_csv(text=CLEAN.replace("-4", "?"), na_strings="?")["dose"].isna().sum() == 2
    with pytest.warns(RlikeWarning, match="'low' and 'Low'"):
        read_csv(text=CLEAN.replace("high", "Low"))


@given(
    st.lists(st.tuples(st.floats(allow_nan=False), st.text('ab,;" \n', max_size=5)), min_size=1, max_size=8)
)
def test_what_is_written_with_quotes_is_read_back_exactly(rows):
    lines = ['{!r},"{}"'.format(number, text.replace('"', '""')) for number, text in rows]
    frame = read_csv(text="\n".join(["x,note", *lines]), colClasses={"note": "character"})
    assert list(frame.itertuples(index=False, name=None)) == rows


@pytest.mark.filterwarnings("ignore::rlike.errors.RlikeWarning")
@pytest.mark.parametrize("reader", [read_csv, read_csv2, read_table])
@given(text=st.text("12a.,;\"'\\# \t\n", max_size=30))
def test_any_text_gives_a_frame_or_an_rlike_error(reader, text):
    try:
        frame = reader(text=text)
    except RlikeError:
        return
    assert len(frame) <= text.count("\n") + 1
