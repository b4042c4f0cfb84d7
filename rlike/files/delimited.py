"""read_csv and its relatives."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public, whole_number
from rlike.arrays import frame_of, numbered, numerals
from rlike.errors import ArgumentError, InputError
from rlike.expressions.collation import collated
from rlike.files import layout, misreads
from rlike.files.cells import CLASSES, Column, Spelling, column_position, make_names
from rlike.files.opening import File, file_text
from rlike.files.records import Cells, Dialect, Records, grid, records, text_lines

Classes: TypeAlias = str | Sequence[str | None] | Mapping[str, str] | None
RowNames: TypeAlias = bool | int | str | Sequence[str] | None
Reader = TypeVar("Reader", bound=Callable[..., pd.DataFrame])


@public
def read_csv(
    file: File | None = None,
    header: bool | None = None,
    sep: str = ",",
    quote: str = '"',
    dec: str = ".",
    fill: bool = False,
    comment_char: str = "",
    *,
    row_names: RowNames = True,
    col_names: Sequence[str] | None = None,
    as_is: bool = True,
    na_strings: str | Sequence[str] = "NA",
    colClasses: Classes = None,
    nrows: int = -1,
    skip: int = 0,
    check_names: bool = True,
    strip_white: bool = True,
    stringsAsFactors: bool = False,
    fileEncoding: str = "",
    encoding: str = "UTF-8",
    text: str | None = None,
) -> pd.DataFrame:
    r"""Reads a table from a path, a URL, an open file or `text`, as R's read.csv does.

    Only `na_strings` and blank numbers are missing. A file that would be misread, such as one with another
    separator or a row of totals, is refused with the cause.

    Parameters
    ----------
    file
        A path, a URL or an open file. A name that ends in .gz, .zip or the like is unpacked.
    header
        Whether the first line holds the column names; if not, they are V1, V2 and so on. None expects
        a header and checks that it looks like one.
    sep
        The character between fields, or "" for any white space.
    quote
        The characters that may enclose a field. "" makes quotes ordinary text.
    dec
        The decimal mark.
    fill
        Whether to pad short rows with blanks. Unlike R's, the default is False.
    comment_char
        The character that starts a comment, or "" for none.
    row_names
        A column's name, a list of names, or None to number the rows from 1. True takes them from a first
        column without a name, as write.csv makes, if it holds distinct text or whole numbers.
    col_names
        Column names to use in place of the header's.
    as_is, stringsAsFactors
        `as_is=False` or `stringsAsFactors=True` makes text columns categorical.
    na_strings
        The text, or list of texts, that marks a missing value.
    colClasses
        One class for all columns, a list, or a dict by column name: "character", "factor", "numeric",
        "integer", "logical", "Date", "POSIXct", or "NULL" to leave the column out.
    nrows
        The most rows to read, or -1 for all.
    skip
        The number of lines to pass over at the top.
    check_names
        Whether to repair column names as R does, so that `body mass` becomes `body.mass`.
    strip_white
        Whether to remove the spaces around unquoted fields. Unlike R's, the default is True.
    fileEncoding, encoding
        The file's encoding, which is never guessed. `fileEncoding` counts if both are given.
    text
        The table itself as a string, in place of `file`.

    Returns
    -------
    A pandas DataFrame, with the row names as its index.

    >>> read_csv(text='"","body mass",drug\n"a",3.5,None\n"b",,NA')
       body.mass  drug
    a        3.5  None
    b        NaN   NaN
    """
    _require_characters(quote, sep=sep, dec=dec, comment_char=comment_char)
    if (file is None) == (text is None) or not isinstance(text, str | None):
        raise ArgumentError("Pass either 'file' or a string as 'text'.")
    dialect = Dialect(sep, quote, comment_char, whole_number(skip, "skip", 0), strip_white, fill)
    marks = np.atleast_1d(np.array(na_strings, dtype=object))
    spelling = Spelling(dec or ".", tuple(map(str, marks)))
    limit = None if whole_number(nrows, "nrows", -1) < 0 else int(nrows)
    content = file_text(file, fileEncoding or encoding) if text is None else text
    names, written, lines = _table(content, dialect, spelling, header, limit)

    labels, cells = None, written
    if names[0] == "" and _are_row_names(row_names, cells[:, 0], spelling):
        labels, names, cells, row_names = cells[:, 0], names[1:], cells[:, 1:], None
    names = _column_names(names, col_names, check_names)
    classes = _classes(colClasses, names, has_labels=labels is not None)
    if isinstance(row_names, str):
        labels, classes[row_names] = cells[:, column_position(row_names, names, "row_names")], "NULL"
    elif not isinstance(row_names, bool | None):
        labels = _given_row_names(row_names, names, len(cells))

    as_factors = stringsAsFactors or not as_is
    kept = [at for at, name in enumerate(names) if classes.get(name) != "NULL"]
    columns = _columns([(names[at], cells[:, at]) for at in kept], cells, classes, spelling, sep, as_factors)
    index = _index(labels, len(cells))
    if limit is None:
        misreads.refuse_totals(columns, written, lines)
    return frame_of(columns, index, [names[at] for at in kept])


def _require_characters(quote: object, **marks: str) -> None:
    if not isinstance(quote, str) or any(mark.isspace() or mark.isalnum() for mark in quote):
        raise InputError(f"'quote' must hold the marks that enclose fields, or be empty, not {quote!r}.")
    for argument, mark in marks.items():
        if not isinstance(mark, str) or len(mark) > 1 or mark in ("\n", "\r"):
            raise InputError(f"'{argument}' must be one character or empty, not {mark!r}.")
    if marks["sep"] and marks["sep"] in quote + marks["comment_char"]:
        raise InputError("'sep' must differ from 'quote' and 'comment_char'.")


def _table(
    text: str, dialect: Dialect, spelling: Spelling, header: bool | None, limit: int | None
) -> tuple[list[str], Cells, list[int]]:
    """The names as written, with "" for a column of row names; the cells; and each row's line."""
    lines = text_lines(text, dialect)
    try:
        rows = records(lines, dialect, None if limit is None else limit + 1)
        names, cells, starts = _names_and_cells(rows, dialect, spelling, header, limit)
    except InputError:
        layout.refuse_other_separator(lines, dialect, has_failed=True)
        raise
    layout.refuse_other_separator(lines, dialect)
    if len(names) == 1 and dialect.sep.strip(" "):
        layout.warn_of_spaces(lines)
    return names, cells, starts


def _names_and_cells(
    rows: Records, dialect: Dialect, spelling: Spelling, header: bool | None, limit: int | None
) -> tuple[list[str], Cells, list[int]]:
    if not rows:
        raise InputError(
            "The file is empty" + (f" after skip={dialect.skip} lines." if dialect.skip else ".")
        )
    if _header_lacks_row_names(rows):
        widths = rows.widths + (np.arange(len(rows)) == 0)
        rows, header = Records(np.insert(rows.fields, 0, ""), widths, rows.lines), header or None
    if header is not None and not header:
        rows = rows.between(0, limit)
        width = int((rows.widths if dialect.fill else rows.widths[:1]).max(initial=1))
        return [f"V{at + 1}" for at in range(width)], grid(rows, width, dialect.fill), rows.lines
    names, body = rows.head(1)[0], rows.between(1)
    try:
        cells = grid(body, len(names), dialect.fill)
    except InputError:
        layout.refuse_title(rows, has_failed=True)
        raise
    misreads.refuse_repeated_header(names, cells, body.lines, spelling)
    if header is None:
        layout.refuse_title(rows)
        misreads.refuse_missing_header(names, cells, spelling)
        misreads.refuse_second_header(cells, body.lines, spelling)
    # Spreadsheets export the empty columns beside a table too.
    used = [at for at, name in enumerate(names) if name or any(cells[:, at])]
    return [names[at] for at in used], cells if len(used) == len(names) else cells[:, used], body.lines


def _header_lacks_row_names(rows: Records) -> bool:
    """Whether the header is one field short, as write.table leaves it above its row names."""
    width, others = rows.widths[0] + 1, rows.between(1)
    if not others or (others.widths[:5] != width).any():
        return False
    labels, lasts = others.fields[others.starts].tolist(), others.fields[others.starts + others.widths - 1]
    is_split_number = width == 2 and all(last.isdigit() for last in lasts)
    is_counted = tuple(labels) == numerals(len(labels))
    are_labels = len(set(labels)) == len(labels) and (is_counted or not is_split_number)
    return are_labels and any(lasts)


def _are_row_names(row_names: RowNames, cells: Cells, spelling: Spelling) -> bool:
    """Whether to take the row names from a first column that has no name."""
    if row_names is not True:
        # R's row.names = 1 can mean no other column here.
        return isinstance(row_names, int) and row_names == 1
    numbers = spelling.numbers(cells)
    return len(set(cells)) == len(cells) and (numbers is None or numbers.dtype.kind == "i")


def _given_row_names(row_names: int | Sequence[str], names: list[str], rows: int) -> Cells:
    if np.ndim(row_names) == 0:
        raise InputError(
            f"row_names={row_names} could count from 0 or from 1. "
            f"Name the column, as in row_names='{names[0]}'."
        )
    labels = np.asarray(row_names).astype(str).astype(object)
    if labels.shape != (rows,):
        raise InputError(f"'row_names' has {len(labels)} names for {rows} rows.")
    return labels


def _index(labels: Cells | None, rows: int) -> "pd.Index[Any]":
    if labels is None or (
        rows and labels[0] == "1" and labels.tolist() == list(map(str, range(1, rows + 1)))
    ):
        return numbered(rows)
    are_numbers = all(map(re.compile("0|[1-9][0-9]{0,17}").fullmatch, labels))
    index = pd.Index(labels.astype(np.int64)) if are_numbers else pd.Index(labels, dtype="str")
    if index.has_duplicates:
        raise InputError(f"'row_names' must be distinct, but '{index[index.duplicated()][0]}' is repeated.")
    return index


def _column_names(written: list[str], given: Sequence[str] | None, check: bool) -> list[str]:
    names = [name.strip() for name in written] if given is None else np.atleast_1d(given).astype(str).tolist()
    if len(names) != len(written):
        raise InputError(f"'col_names' has {len(names)} names for {len(written)} columns.")
    return make_names(names) if check else names


def _classes(given: Classes, names: list[str], has_labels: bool) -> dict[str, str | None]:
    """The R class asked of each column. As in R, a list also covers the column of row names."""
    if given is None or isinstance(given, str):
        return dict.fromkeys(names, given)
    if isinstance(given, Mapping | pd.Series):
        return {names[column_position(name, names, "colClasses")]: kind for name, kind in given.items()}
    if len(given) != len(names) + has_labels:
        raise InputError(f"'colClasses' has {len(given)} classes for {len(names) + has_labels} columns.")
    return dict(zip(names, given[has_labels:], strict=True))


def _columns(
    named: list[tuple[str, Cells]],
    table: Cells,
    classes: Mapping[str, str | None],
    spelling: Spelling,
    sep: str,
    as_factors: bool,
) -> list[Column]:
    kinds = {name: match_option(kind, "colClasses", CLASSES) for name, kind in classes.items() if kind}
    found = [
        _declared(name, cells, kinds[name], spelling) if name in kinds else spelling.guessed(cells)
        for name, cells in named
    ]
    levels = {at: _levels(named[at][1], spelling) for at, column in enumerate(found) if column is None}
    misreads.refuse_other_decimal_mark({named[at][0]: levels[at] for at in levels}, table, spelling, sep)

    def as_text(at: int) -> Column:
        name, cells = named[at]
        # A model would trust a factor, but refuses spoiled text.
        is_factor = misreads.is_true_text(name, levels[at], spelling, sep) and as_factors
        return _factor(cells, levels[at], spelling) if is_factor else spelling.text(cells)

    return [as_text(at) if column is None else column for at, column in enumerate(found)]


def _declared(name: str, cells: Cells, kind: str, spelling: Spelling) -> Column:
    if kind == "factor":
        return _factor(cells, _levels(cells, spelling), spelling)
    return spelling.text(cells) if kind == "character" else spelling.declared(cells, name, kind)


def _levels(cells: Cells, spelling: Spelling) -> Cells:
    distinct = dict.fromkeys(cells.tolist())
    return np.array([cell for cell in distinct if cell not in spelling.na_strings], object)


def _factor(cells: Cells, levels: Cells, spelling: Spelling) -> Column:
    return pd.Categorical(spelling.text(cells), list(collated(levels)))


def _with_defaults(reader: Reader, name: str, doc: str, **defaults: object) -> Reader:
    """A copy of `reader`, with its whole signature, in which some arguments have other defaults."""
    plain = inspect.unwrap(reader)
    old = zip(plain.__code__.co_varnames, plain.__defaults__, strict=False)
    copy = FunctionType(plain.__code__, plain.__globals__, name, tuple(defaults.get(*pair) for pair in old))
    copy.__kwdefaults__, copy.__qualname__, copy.__doc__ = plain.__kwdefaults__, name, doc
    copy.__annotations__ = reader.__annotations__
    return cast(Reader, public(copy))


read_csv2 = _with_defaults(
    read_csv,
    "read_csv2",
    r"""Reads a table with semicolons between fields and decimal commas, as R's read.csv2 does.

    Parameters
    ----------
    file, header, sep, quote, dec, fill, comment_char, row_names, col_names, as_is, na_strings, colClasses
        As in `read_csv`.
    nrows, skip, check_names, strip_white, stringsAsFactors, fileEncoding, encoding, text
        As in `read_csv`.

    Returns
    -------
    A pandas DataFrame, with the row names as its index.

    >>> read_csv2(text="dose;mass\n1;3,5").mass.tolist()
    [3.5]
    """,
    sep=";",
    dec=",",
)
read_delim = _with_defaults(
    read_csv,
    "read_delim",
    r"""Reads a table with tabs between fields, as R's read.delim does.

    Parameters
    ----------
    file, header, sep, quote, dec, fill, comment_char, row_names, col_names, as_is, na_strings, colClasses
        As in `read_csv`.
    nrows, skip, check_names, strip_white, stringsAsFactors, fileEncoding, encoding, text
        As in `read_csv`.

    Returns
    -------
    A pandas DataFrame, with the row names as its index.

    >>> read_delim(text="dose\tmass\n1\t3.5").mass.tolist()
    [3.5]
    """,
    sep="\t",
)
read_table = _with_defaults(
    read_csv,
    "read_table",
    r"""Reads a table with white space between fields, as R's read.table does.

    By default quotes are of either kind, `#` starts a comment, and there is no header unless the first
    line is one field short.

    Parameters
    ----------
    file, header, sep, quote, dec, fill, comment_char, row_names, col_names, as_is, na_strings, colClasses
        As in `read_csv`.
    nrows, skip, check_names, strip_white, stringsAsFactors, fileEncoding, encoding, text
        As in `read_csv`.

    Returns
    -------
    A pandas DataFrame, with the row names as its index.

    >>> read_table(text="1  3.5").V2.tolist()
    [3.5]
    """,
    header=False,
    sep="",
    quote="\"'",
    comment_char="#",
)
