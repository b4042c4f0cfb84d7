import datetime
import io
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from rlike import example_file, excel_sheets, read_dta, read_excel
from rlike.errors import InputError, RlikeWarning

FOLDER = Path(__file__).parent / "haven"
HEADER = ["id", "dose", "group"]
ROWS = [[1, 2.5, "a"], [2, 4, "b"], [3, 0.1, "a"], [4, 7, "b"], [5, 3, "a"]]
CLEAN = pd.DataFrame(ROWS, range(1, 6), HEADER).astype({"id": float})
DAY = datetime.date(2024, 2, 29)


def cell_xml(value, place):
    if isinstance(value, bool):
        return f'<c r="{place}" t="b"><v>{int(value)}</v></c>'
    if isinstance(value, datetime.date | datetime.time):
        return f'<c r="{place}" t="d"><v>{value.isoformat()}</v></c>'
    if value == "#DIV/0!":
        return f'<c r="{place}" t="e"><v>{value}</v></c>'
    if isinstance(value, str):
        return f'<c r="{place}" t="inlineStr"><is><t xml:space="preserve">{escape(value)}</t></is></c>'
    return "" if value is None else f'<c r="{place}"><v>{value!r}</v></c>'


def row_xml(cells, row):
    content = "".join(cell_xml(one, f"{chr(65 + at)}{row}") for at, one in enumerate(cells))
    return f'<row r="{row}">{content}</row>'


def workbook(rows, merged="", like=FOLDER / "survey.xlsx"):
    """A workbook that writexl wrote, with these cells on its sheet."""
    body = "".join(row_xml(cells, row) for row, cells in enumerate(rows, 1))
    merges = merged and f'<mergeCells><mergeCell ref="{merged}"/></mergeCells>'
    sheet = f"<worksheet><sheetData>{body}</sheetData>{merges}</worksheet>"
    file = io.BytesIO()
    with zipfile.ZipFile(like) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(name, sheet if name.endswith("sheet1.xml") else old.read(name))
    return io.BytesIO(file.getvalue())


def column_of(cells, **options):
    return read_excel(workbook([["k", "x"], *([1, cell] for cell in cells)]), **options)["x"]


def assert_clean(found):
    pd.testing.assert_frame_equal(found, CLEAN)


def test_writexls_workbook_holds_what_havens_file_does():
    found, expected = read_excel(FOLDER / "survey.xlsx"), read_dta(FOLDER / "survey.dta")
    pd.testing.assert_frame_equal(found[["y", "day", "moment"]], expected[["y", "day", "moment"]])
    assert found["flag"].tolist()[:2] == [pd.NA, False]
    assert found["town"].isna().tolist()[:3] == [False, False, True]
    assert excel_sheets(FOLDER / "survey.xlsx") == ["Sheet1"]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.randoms(), st.integers(0, 2), st.lists(st.integers(0, 6), max_size=4))
def test_margins_gaps_spaces_and_numbers_as_text_change_nothing(random, margin, gaps):
    rows = [
        [None] * margin + [random.choice([cell, str(cell), f" {cell}\xa0"]) for cell in row]
        for row in [HEADER, *ROWS]
    ]
    for gap in gaps:
        rows.insert(gap, random.choice([[], [" "]]))
    assert_clean(read_excel(workbook(rows)))


@pytest.mark.parametrize(
    ("rows", "cause", "remedy"),
    [
        ([["Trial"], HEADER, *ROWS], "Row 1.*title.*skip=1", {"skip": 1}),
        ([[], ["Trial of 2024"], ["By the lab"], [], HEADER, *ROWS], "Row 2.*title.*skip=4", {"skip": 4}),
        ([[None, "Results"], HEADER, *ROWS], "skip=1", {"skip": 1}),
        (ROWS, "col_names=False", {"col_names": HEADER}),
        ([HEADER, ["no.", "mg", None], *ROWS], "units.*skip=2", {"skip": 2, "col_names": HEADER}),
        ([HEADER, [], *ROWS, ["Total", 16.6]], "Row 8.*totals.*n_max=6", {"n_max": 6}),
        ([HEADER, *ROWS, [], ["Source: a lab"]], "Row 8.*note.*n_max=5", {"n_max": 5}),
        ([HEADER, *ROWS, ["Doses in mg"]], "Row 7.*note", {"range": "A1:C6"}),
        ([HEADER, *ROWS, [], HEADER, *ROWS], "Row 8 repeats.*n_max", {"n_max": 5}),
    ],
)
def test_a_layout_that_would_mislead_names_its_remedy(rows, cause, remedy):
    with pytest.raises(InputError, match=cause):
        read_excel(workbook(rows))
    assert_clean(read_excel(workbook(rows), **remedy))


def test_a_cover_sheet_is_pointed_out():
    book = workbook([["Exported on Monday"]], like=example_file("birthwt.xlsx"))
    with pytest.warns(RlikeWarning, match="cover.*'births', 'report'"):
        read_excel(book)


def test_years_may_be_names():
    found = read_excel(workbook([["country", 2019, 2020], ["NA", 1, 2], ["b", 3, 4]]))
    assert found.to_dict("list") == {"country": ["NA", "b"], "2019": [1, 3], "2020": [2, 4]}


def test_cells_of_several_types():
    np.testing.assert_equal(
        column_of([1.5, "2", "NA", "#DIV/0!", True]).to_numpy(), [1.5, 2, np.nan, np.nan, 1]
    )
    np.testing.assert_equal(column_of([1, -99, "n/a"], na=["-99", "n/a"]).to_numpy(), [1, np.nan, np.nan])
    assert column_of(["02134", 10001]).tolist() == ["02134", "10001"]
    assert column_of([True, "FALSE"]).tolist() == [True, False]
    assert column_of([DAY, "2024-02-29"]).tolist() == [pd.Period(DAY, "D")] * 2
    assert column_of(["2024/2/29", "2024-02-29"]).tolist() == [pd.Period(DAY, "D")] * 2
    with pytest.warns(RlikeWarning, match="dates as text"):
        column_of(["29/02/2024", "1 Mar 2024"])
    assert column_of([datetime.time(0), datetime.time(1, 30)]).dt.total_seconds().tolist() == [0, 5400]
    with pytest.warns(RlikeWarning, match=r"'x' looks like numbers.* na=\['\?'"):
        assert column_of([1, 2, "?"]).tolist() == ["1", "2", "?"]
    with pytest.warns(RlikeWarning, match="has dates such as 2024-02-29"):
        assert column_of(["MYC", "TP53", DAY]).tolist() == ["MYC", "TP53", "2024-02-29"]
    with pytest.raises(InputError, match="'x' holds dates, but also '01/02/2024'"):
        column_of([DAY, "01/02/2024"])


def test_declared_types():
    assert column_of([1, 2.5, DAY], col_types={"x": "text"}).tolist() == ["1", "2.5", "2024-02-29"]
    assert column_of([45351, DAY], col_types=["skip", "date"]).tolist() == [pd.Period(DAY, "D")] * 2
    assert column_of([0, 2, "true"], col_types="logical").tolist() == [False, True, True]
    assert column_of([1, "a"], col_types="list").tolist() == [1, "a"]
    with pytest.warns(RlikeWarning, match="not numeric.*'few'.*row 3"):
        assert column_of([1, "few"], col_types="numeric").isna().tolist() == [False, True]


def test_a_merged_cell_fills_its_rows():
    rows = [["g", "y"], ["a", 1], [None, 2], ["b", 7]]
    assert read_excel(workbook(rows, merged="A2:A3"))["g"].tolist() == ["a", "a", "b"]


def test_ranges():
    rows = [["Title"], *([None, *row] for row in [HEADER, *ROWS])]
    for cells in "B2:D7", "'Sheet1'!$B$2:$D$7", "B:D", "2:7":
        assert_clean(read_excel(workbook(rows), range=cells))
    assert read_excel(workbook(rows), range="C2:E9").shape == (7, 3)


@pytest.mark.parametrize(
    ("repair", "names"),
    [
        ("unique", ["x...1", "...2", "x...3", "body mass"]),
        ("universal", ["x...1", "...2", "x...3", "body.mass"]),
        ("minimal", ["x", "", "x", "body mass"]),
    ],
)
def test_names_are_repaired_as_readxls(repair, names):
    assert (
        list(read_excel(workbook([["x", None, "x", "body mass"], [1, 2, 3, 4]]), name_repair=repair)) == names
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sheet": 0}, "Counted from 1"),
        ({"sheet": "data"}, "sheets are 'Sheet1'"),
        ({"range": "A1:C"}, "'range' must be like"),
        ({"range": "A1:XFD1048576"}, "past the end"),
        ({"skip": 50}, "no cells"),
        ({"col_names": ["a"]}, "1 names for 3 columns"),
        ({"col_types": ["text", "text"]}, "2 types for 3 columns"),
        ({"col_types": {"dos": "text"}}, "Did you mean 'dose'"),
    ],
)
def test_a_bad_argument_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        read_excel(workbook([HEADER, *ROWS]), **options)
