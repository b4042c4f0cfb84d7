"""Files that only resemble a mistake are read, and so are R's quotes, encodings and dates."""

import io
from datetime import UTC, datetime

import pandas as pd
import pytest
from hypothesis import given, strategies as st

from rlike import coef, lm, read_csv, read_csv2, read_delim, read_table
from rlike.errors import InputError


@pytest.mark.filterwarnings("ignore:Column .* holds numbers such as")
@pytest.mark.parametrize(
    ("reader", "text"),
    [
        (read_csv, "removal,y\nnone,4\npartial,7\npartial,6\ntotal,9"),
        (read_csv, "removal,y\nnone,1\npartial,2\ntotal,3"),
        (read_csv, "method,y\nmean,4\nmax,7\nsum,5"),
        (read_csv, "a,b\n1,1\n-1,1\n1,-1\n-1,-1\n1,1\n1,1"),
        (read_csv, "country,2019,2020\nChad,1.5,2\nPeru,3,4"),
        (read_csv, "country,2020,2010\nChad,2015,2000\nPeru,2030,2025"),
        (read_csv, "subject,0.5,1,2\na,0.4,1,2\nb,0.6,1.5,3"),
        (read_csv, "0,1,2\n0.3,1.2,0.1\n-1.1,0.4,2.2"),
        (read_csv, "2020,2019\n2018,2021\n2022,2017"),
        (read_csv, "A,B\nA,B\nB,B\nC,A"),
        (read_csv, "id,,,score\na,1,2,3\nb,4,5,6"),
        (read_csv, "id,,\na,1,2\nb,4,5"),
        (read_csv, "dose,time,y\ncontrol,baseline,3\n10,1,4\n20,2,6"),
        (read_csv, "tags\na;b\nc;d\ne;f"),
        (read_csv, "full name\nAnn Lee\nBo Diaz"),
        (read_delim, "city, state\ty\nAustin, TX\t1\nWaco, TX\t2"),
        (read_delim, "choices\ty\n1,2\t1\n2\t2\n1\t5"),
        (read_delim, "people\thomes\n1,250\t2,100\n900\t3,400"),
        (read_csv2, "version;y\n1.2;1\n1.10;2"),
        (read_csv2, "version;section;y\n1.2;3.1;1,5\n1.10;3.2;2"),
    ],
)
def test_an_ordinary_file_is_read_whole(reader, text):
    sep = {read_csv: ",", read_csv2: ";", read_delim: "\t"}[reader]
    header, *rows = text.split("\n")
    frame = reader(text=text, check_names=False)
    assert (list(frame), len(frame)) == (header.split(sep), len(rows))


def test_header_true_vouches_for_the_first_lines():
    assert list(read_csv(text="3,1.5\n2,1\n4,2", header=True)) == ["X3", "X1.5"]
    assert len(read_csv(text="field,a,b\nname,Bob,Al\nage,3,4\nmass,15,17", header=True)) == 3


def test_a_column_of_decimal_commas_without_a_header():
    assert read_table(text="1,5\n2,5", dec=",").V1.tolist() == [1.5, 2.5]


# The first six are as R 4.5 reads them.
@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("'New York' 1\n\"Los Angeles\" 2", ["New York", "Los Angeles"]),
        ("O'Brien 1\nD'Arcy 2", ["O'Brien", "D'Arcy"]),
        ("'it\\'s' 1\n'a \"b\"' 2", ["it's", 'a "b"']),
        ('"5\\" nail" 1\n"C:\\dir" 2', ['5" nail', "C:\\dir"]),
        ('5" 1 # a\n6" 2', ['5"', '6"']),
        ("'a#b' 1 # it's\nc 2", ["a#b", "c"]),
        ("'90s 1\n'80s 2", ["'90s", "'80s"]),
        ('"C:\\d\\" 1\n"a""b" 2', ["C:\\d\\", 'a"b']),
    ],
)
def test_read_tables_quotes(text, cells):
    assert read_table(text=text).to_dict("list") == {"V1": cells, "V2": [1, 2]}


def test_quotes_count_only_at_the_start_of_a_field():
    assert read_csv(text='g,y\n5" nail , 1\n6" nail , 2').g.tolist() == ['5" nail', '6" nail']
    text = "g,y\n'a,b',1\n 'c''d' ,2\nsay 'hi',3\n\"e, 'f',\",4"
    assert read_csv(text=text, quote="\"'").g.tolist() == ["a,b", "c'd", "say 'hi'", "e, 'f',"]


@given(st.lists(st.text("ab'\"# \t", max_size=6), min_size=1, max_size=5), st.sampled_from("\"'"))
def test_what_write_table_writes_is_read_back(cells, quote):
    lines = [quote + cell.replace(quote, "\\" + quote) + quote + " 1" for cell in cells]
    assert read_table(text="\n".join(lines), colClasses="character").V1.tolist() == cells


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=5))
def test_numbers_are_rounded_correctly(numbers):
    text = "\n".join(f"{number:.25e}" for number in numbers)
    assert read_csv(text=text, header=False, nrows=5).V1.tolist() == numbers


@pytest.mark.parametrize(("name", "codec"), [("UCS-2LE", "utf-16-le"), ("ucs-2be", "utf-16-be")])
def test_rs_names_of_encodings(name, codec):
    content = "\ufeffy\tx\r\n1\té\r\n".encode(codec)
    assert read_delim(io.BytesIO(content), fileEncoding=name).to_dict("list") == {"y": [1], "x": ["é"]}


def test_an_open_text_file_is_decoded_once():
    file = io.TextIOWrapper(io.BytesIO("a\né\n".encode("cp1252")), encoding="cp1252")
    assert read_csv(file, fileEncoding="cp1252").a.tolist() == ["é"]


@pytest.mark.parametrize("encoding", ["UTF-8", "latin1"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0", "Excel workbook"),
        (b"PK\x03\x04\x14\0", "workbook or a zip"),
        (b"\x1f\x8b\x08\0", "compressed"),
        ("a,b\n1,2".encode("utf-16-le"), "fileEncoding='UTF-16'"),
    ],
)
def test_a_file_that_is_not_text_is_named_for_what_it_is(content, cause, encoding):
    with pytest.raises(InputError, match=cause):
        read_csv(io.BytesIO(content), fileEncoding=encoding)


def test_dates_count_days_and_times_count_seconds():
    text = "t,y\n2020-01-01,1\n2020/1/2,2\nNA,9\n2020-01-03 10:00,3.1"
    assert coef(lm("y ~ t", read_csv(text=text, colClasses={"t": "Date"})))["t"] == pytest.approx(1.05)
    times = read_csv(text="t,y\n2020-01-01 0:00:00,1\n2020-01-01 00:00:10,2", colClasses={"t": "POSIXct"})
    assert coef(lm("y ~ t", times))["t"] == pytest.approx(0.1)


def test_far_dates_and_offsets():
    assert read_csv(text="t\n9999-12-31", colClasses="Date").t.astype(str).tolist() == ["9999-12-31"]
    far = read_csv(text="t\n9999-12-31 10:00\nNA", colClasses="POSIXct").t
    assert far.tolist() == [datetime(9999, 12, 31, 10), pd.NaT]
    zoned = read_csv(text="t\n2024-01-01T01:00+01:00\n2024-07-01T02:00+02:00", colClasses="POSIXct").t
    assert zoned.tolist() == [datetime(2024, month, 1, tzinfo=UTC) for month in (1, 7)]
