"""report: a fit as one self-contained HTML page or Word document."""

import base64
import html
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from rlike.arguments import confidence_level, public
from rlike.errors import ArgumentError, InputError
from rlike.fits.forwarding import applies, method_of
from rlike.plots.pictures import png_of
from rlike.reports import html_tables
from rlike.reports.base import Report
from rlike.reports.export import as_html, blocks_of
from rlike.reports.file_names import FileName, path_to_write
from rlike.reports.writing import write_whole
from rlike.rtext import Table, numeric_table

_DPI = 160
# A report, a table, a sentence or a PNG.
_Item: TypeAlias = Report | Table | str | bytes
_Parts: TypeAlias = Sequence[tuple[str, Sequence[_Item]]]


@public
def report(fit: Report, file: FileName, title: str | None = None, level: float = 0.95) -> Path:
    """Writes one HTML page or Word document with a fit's summary, intervals and plots.

    It holds those of the three that the model has, and needs no other file.

    Parameters
    ----------
    fit
        A fit, or any other report.
    file
        A path that ends in .html, .htm or .docx. Word needs the `word` extra.
    title
        The heading. By default it is the formula.
    level
        The level of the intervals.

    Returns
    -------
    The file's path.

    >>> import tempfile
    >>> from rlike import data, lm, report
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     report(lm("dist ~ speed", data("cars")), f"{folder}/cars.html").name
    'cars.html'
    """
    if not isinstance(fit, Report):
        raise ArgumentError(f"report() takes a fit or another result of rlike, not {type(fit).__name__}.")
    path = path_to_write(file, "file", (".html", ".htm", ".docx"))
    if title is None:
        title = str(method_of(fit, "formula")()) if applies(fit, "formula") else path.stem
        title = " ".join(map(str.strip, title.splitlines()))
    write = _document if path.suffix.lower() == ".docx" else _page
    write_whole(path, write(str(title), list(_parts(fit, confidence_level(level)))))
    return path


def _parts(fit: Report, level: float) -> Iterator[tuple[str, Sequence[_Item]]]:
    yield "Summary", _attempted(lambda: _summary(fit))
    # In a result that is a set of intervals, `confint` is their table.
    if applies(fit, "confint") and callable(method_of(fit, "confint")):
        yield f"{100 * level:g}% intervals", _attempted(lambda: [_intervals(fit, level)])
    # The `plot` of a table is that of pandas.
    if applies(fit, "plot") and not isinstance(fit, pd.DataFrame | pd.Series):
        yield "Plots", _attempted(lambda: [png_of(method_of(fit, "plot"), _DPI)])


def _attempted(content: Callable[[], Sequence[_Item]]) -> Sequence[_Item]:
    """A part that this fit cannot give, such as plots of rows that are not in memory, says why."""
    try:
        return content()
    except InputError as error:
        return [f"Not available. {error}"]


def _summary(fit: Report) -> list[Report]:
    if not applies(fit, "summary"):
        return [fit]
    summary: Report = method_of(fit, "summary")()
    # Some of R's summaries do not say which model they are of.
    return [summary] if "Call:" in summary.format() else [fit, summary]


def _intervals(fit: Report, level: float) -> Report | Table:
    bounds = method_of(fit, "confint")(level=level)
    if isinstance(bounds, Report):
        return bounds
    return numeric_table(bounds.to_numpy(), list(bounds.index), list(bounds.columns), 4)


def _page(title: str, parts: _Parts) -> bytes:
    lines = [f"<h1>{html.escape(title)}</h1>"]
    for heading, items in parts:
        lines += [f"<h2>{heading}</h2>", *map(_html, items)]
    return html_tables.page(title, "\n".join(lines)).encode()


def _html(item: _Item) -> str:
    if isinstance(item, bytes):
        return f'<img alt="Plots of the model" src="data:image/png;base64,{base64.b64encode(item).decode()}">'
    return item._repr_html_() if isinstance(item, Report) else as_html(blocks_of([item]))


def _document(title: str, parts: _Parts) -> bytes:
    from rlike.reports.word import Document

    document = Document(title)
    for heading, items in parts:
        document.heading(heading, 2)
        for item in items:
            if isinstance(item, bytes):
                document.picture(item)
            else:
                document.add(item._blocks() if isinstance(item, Report) else blocks_of([item]))
    return document.content()
