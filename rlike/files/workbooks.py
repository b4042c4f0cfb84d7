"""read_excel and excel_sheets: workbooks, parsed by the calamine library."""

import io
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public, whole_number
from rlike.arrays import frame_of, numbered
from rlike.errors import InputError, listing, warn
from rlike.files import sheet_layout
from rlike.files.cells import column_position, make_names
from rlike.files.opening import File, file_bytes, wrong_format
from rlike.files.records import Cells
from rlike.files.sheet_columns import COLUMN_TYPES, sheet_column

ColumnTypes: TypeAlias = str | Sequence[str] | Mapping[str, str] | None
_CORNER = r"\$?([A-Z]{1,3})?\$?([1-9]\d{0,6})?"
_RANGE = re.compile(f"{_CORNER}(?::{_CORNER})?")
_MOST_CELLS_ADDED = 10_000_000


@public
def excel_sheets(path: File) -> list[str]:
    """The names of a workbook's sheets, in order.

    Parameters
    ----------
    path
        As in `read_excel`.

    Returns
    -------
    A list of names.

    >>> from rlike import example_file
    >>> excel_sheets(example_file("birthwt.xlsx"))
    ['births', 'report']
    """
    return list(_workbook(path).sheet_names)


@public
def read_excel(
    path: File,
    sheet: str | int | None = None,
    range: str | None = None,
    col_names: bool | Sequence[str] | None = None,
    col_types: ColumnTypes = None,
    na: str | Sequence[str] = "",
    trim_ws: bool = True,
    skip: int = 0,
    n_max: float = math.inf,
    guess_max: float | None = None,
    progress: bool = False,
    name_repair: str = "unique",
) -> pd.DataFrame:
    """The table on one sheet of an .xlsx, .xls, .xlsb or .ods workbook, as readxl reads it.

    Empty rows are dropped, and numbers stored as text are numbers. A title above the header, or notes or
    totals below the data, get an error that names the argument which leaves them out.

    Parameters
    ----------
    path
        A path, a URL or an open binary file.
    sheet
        The sheet's name, or its number from 1; by default the first.
    range
        The cells to read, empty ones too, as in "B3:D87" or "Budget!B3:D87". "B:D" and "3:87" limit only
        the columns or the rows. It overrides `skip` and `n_max`.
    col_names
        By default the first row has the names, and is checked. True takes it unchecked, False numbers the
        columns, and a list gives their names.
    col_types
        One type, a list or a dict by column: "guess", "skip", "logical", "numeric", "date", "text" or "list".
    na
        The text, or list of texts, that marks a missing value. A blank cell or an error is always missing.
    trim_ws
        Whether to remove the spaces around text.
    skip, n_max
        How many of the sheet's rows to pass over at the top, and the most to read below the header.
    guess_max, progress
        Not needed: a column's type is guessed from all its cells.
    name_repair
        "unique" adds the column's number to a blank or repeated name, as in "x...2". "universal" also makes
        the names fit for a formula, "check_unique" refuses such names, and "minimal" leaves them.

    Returns
    -------
    A data frame.

    >>> from rlike import example_file
    >>> read_excel(example_file("birthwt.xlsx"), "report", skip=2, n_max=2)
          bwt   age
    1  2523.0  19.0
    2  2551.0  33.0
    """
    repair = match_option(name_repair, "name_repair", ("unique", "universal", "check_unique", "minimal"))
    named_sheet, _, corners = (range or "").rpartition("!")
    workbook = _workbook(path)
    cells = _cells(workbook, re.sub("^'(.*)'$", r"\1", named_sheet).replace("''", "'") or sheet)
    if range is None:
        limit = None if n_max == math.inf else whole_number(n_max, "n_max", 0)
        start = whole_number(skip, "skip", 0)
        cells, is_exact, is_open = cells[start:], False, limit is None
    else:
        rows, columns = _spans(corners)
        is_exact, is_open = None not in (rows.stop, columns.stop), rows.stop is None
        cells, start, limit = _cropped(cells, rows, columns, is_exact), rows.start or 0, None
    has_header = col_names is None or (isinstance(col_names, bool | np.bool_) and bool(col_names))
    marks = [sheet_layout.cell_text(mark) for mark in (na if pd.api.types.is_list_like(na) else [na])]
    cells = sheet_layout.cleaned(cells, marks, trim_ws)
    table = sheet_layout.table_in(cells, start + 1, has_header, limit, is_exact)
    if not table.names and limit != 0:
        raise InputError(f"The sheet has no cells to read. The sheets are {listing(workbook.sheet_names)}.")
    is_cover = len(table.names) == 1 or not (table.rows or limit == 0)
    if is_cover and sheet is range is None and len(workbook.sheet_names) > 1:
        warn(f"The first sheet may be a cover. Pass sheet= to choose among {listing(workbook.sheet_names)}.")
    if col_names is None and not is_exact:
        sheet_layout.refuse_wrong_header(table)
    chosen = _chosen_columns(table.names, col_names, col_types, repair)
    values = [sheet_column(name, table.cells[:, at], kind, table.rows) for at, name, kind in chosen]
    sheet_layout.refuse_other_rows(table, values, checks_end=is_open)
    return frame_of(values, numbered(len(table.rows)), [name for _, name, _ in chosen])


def _workbook(path: File) -> Any:
    try:
        import python_calamine as calamine
    except ImportError:
        raise ImportError("Reading a workbook needs the excel extra: pip install 'rlike[excel]'") from None
    content = file_bytes(path)
    try:
        return calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
    except calamine.PasswordError:
        raise InputError(f"'{path}' is protected by a password. Save a copy without one.") from None
    except calamine.CalamineError as error:
        raise wrong_format(path, content, "read_excel", error) from None


def _sheet_name(names: list[str], sheet: str | int | None) -> str:
    if isinstance(sheet, str):
        if sheet not in names:
            raise InputError(f"There is no sheet '{sheet}'. The sheets are {listing(names, 20)}.")
        return sheet
    if sheet is not None and whole_number(sheet, "sheet", minimum=0) not in range(1, len(names) + 1):
        raise InputError(f"There is no sheet {sheet}. Counted from 1, they are {listing(names, 20)}.")
    return names[int(sheet or 1) - 1]


def _cells(workbook: Any, sheet: str | int | None) -> Cells:
    """Every cell from A1 on. A cell that is merged down a column fills each of its rows."""
    import python_calamine as calamine

    name = _sheet_name(workbook.sheet_names, sheet)
    try:
        try:
            found = workbook.get_sheet_by_name(name, load_merged_cells=True)
            merged = found.merged_cell_ranges
        except calamine.MergedCellsNotSupported:
            found, merged = workbook.get_sheet_by_name(name, load_merged_cells=False), []
    except calamine.CalamineError as error:
        raise InputError(f"The sheet '{name}' is damaged, or is no worksheet ({error}).") from None
    cells = np.array(found.to_python(skip_empty_area=False), object, ndmin=2)
    for (top, left), (bottom, right) in merged:
        if left == right and top < cells.shape[0] and left < cells.shape[1]:
            cells[top : bottom + 1, left] = cells[top, left]
    if not cells.size:
        raise InputError(f"The sheet '{name}' is empty. The sheets are {listing(workbook.sheet_names, 20)}.")
    return cells


def _spans(corners: str) -> tuple[slice, slice]:
    """The rows and the columns of a range such as "B3:D87"."""
    match = _RANGE.fullmatch(corners.strip().upper())
    left, top, right, bottom = match.groups() if match else (None,) * 4
    if ":" not in corners and left and top:
        right, bottom = left, top
    if not (left or top) or (left is None) != (right is None) or (top is None) != (bottom is None):
        raise InputError(f"'range' must be like 'B3:D87', 'Budget!B3:D87', 'B:D' or '3:87', not '{corners}'.")
    rows = [int(row) for row in (top, bottom) if row]
    columns = [reduce(lambda sum_, c: 26 * sum_ + ord(c) - 64, word, 0) for word in (left, right) if word]
    return _span(rows), _span(columns)


def _span(ends: list[int]) -> slice:
    return slice(min(ends) - 1, max(ends)) if ends else slice(None)


def _cropped(cells: Cells, rows: slice, columns: slice, is_exact: bool) -> Cells:
    """A rectangle keeps its size where it reaches past the sheet's last cell."""
    inside = cells[rows, columns]
    if not is_exact:
        return inside
    height, width = rows.stop - rows.start, columns.stop - columns.start
    if height * width - inside.size > _MOST_CELLS_ADDED:
        raise InputError(f"'range' reaches more than {_MOST_CELLS_ADDED:,} cells past the end of the sheet.")
    padded = np.full((height, width), "", object)
    padded[: inside.shape[0], : inside.shape[1]] = inside
    return padded


def _chosen_columns(
    written: list[str], col_names: bool | Sequence[str] | None, col_types: ColumnTypes, repair: str
) -> list[tuple[int, str, str]]:
    """The position, name and type of each column that is not skipped."""
    width = len(written)
    by_name = col_types if isinstance(col_types, Mapping) else {}
    kinds = ["guess"] if by_name or not col_types else np.atleast_1d(np.asarray(col_types)).tolist()
    if len(kinds) not in (1, width):
        raise InputError(f"'col_types' has {len(kinds)} types for {width} columns.")
    kinds = [match_option(kind, "col_types", COLUMN_TYPES) for kind in kinds * (width // len(kinds))]
    kept = [at for at, kind in enumerate(kinds) if kind != "skip"]
    if col_names is not None and not isinstance(col_names, bool | np.bool_):
        written = np.atleast_1d(col_names).astype(str).tolist()
        if len(written) not in (width, len(kept)):
            raise InputError(f"'col_names' has {len(written)} names for {width} columns.")
    names = _repaired([written[at] for at in kept] if len(written) == width else written, repair)
    for name, kind in by_name.items():
        kinds[kept[column_position(name, names, "col_types")]] = match_option(kind, "col_types", COLUMN_TYPES)
    return [(at, name, kinds[at]) for at, name in zip(kept, names, strict=True) if kinds[at] != "skip"]


def _repaired(names: list[str], repair: str) -> list[str]:
    counts = Counter(names)
    unique = [name if name and counts[name] == 1 else f"{name}...{at}" for at, name in enumerate(names, 1)]
    if repair == "check_unique" and unique != names:
        wrong = [name for name in counts if not name or counts[name] > 1]
        raise InputError(f"The names {listing(wrong)} are blank or repeated.")
    if repair == "universal":
        # The dots go first because make.names would put an X there.
        return make_names([re.sub(r"^(?=\d)", "...", re.sub(r"^(?=_)|^[^\w.]", ".", one)) for one in unique])
    return names if repair == "minimal" else unique
