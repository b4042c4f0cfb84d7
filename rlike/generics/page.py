"""report: a fit as one self-contained HTML page."""

import base64
import html
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

from rlike.arguments import confidence_level, public
from rlike.errors import ArgumentError, InputError
from rlike.fits.forwarding import applies, method_of
from rlike.plots.pictures import png_of
from rlike.reports.base import Printable
from rlike.reports.export import as_html
from rlike.rtext import numeric_table

_DPI = 160
_PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark; font-family: system-ui, sans-serif; line-height: 1.4 }}
body {{ max-width: 56rem; margin: 2rem auto; padding: 0 1rem }}
h1 {{ font-size: 1.5rem; overflow-wrap: anywhere }}
h2 {{ font-size: 1.15rem; margin-top: 2rem; border-bottom: 1px solid gray; break-after: avoid }}
pre {{ font-size: 0.9rem }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums }}
th, td {{ padding: 0.15rem 1.5rem 0.15rem 0 }}
img {{ max-width: 100% }}
@media screen and (prefers-color-scheme: dark) {{ img {{ filter: invert(0.93) hue-rotate(180deg) }} }}
</style>
<h1>{title}</h1>
{body}
</html>
"""


@public
def report(
    fit: Printable, file: str | os.PathLike[str], title: str | None = None, level: float = 0.95
) -> Path:
    """Writes one HTML page with a fit's summary, intervals at `level` and plots, and returns its path.

    The page holds those of the three that the model has, and needs no other file.

    >>> import tempfile
    >>> from rlike import data, lm, report
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     report(lm("dist ~ speed", data("cars")), f"{folder}/cars.html").name
    'cars.html'
    """
    if not isinstance(fit, Printable):
        raise ArgumentError(f"report() takes a fit or another result of rlike, not {type(fit).__name__}.")
    if not isinstance(file, str | os.PathLike) or Path(file).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"'file' must be a path that ends in .html, not {file!r}.")
    path = Path(file).expanduser()
    if not path.parent.is_dir():
        raise InputError(f"There is no folder '{path.parent}' to write '{path.name}' in.")
    if title is None:
        title = str(method_of(fit, "formula")()) if applies(fit, "formula") else path.stem
    body = "\n".join(_parts(fit, confidence_level(level)))
    _replace(path.resolve(), _PAGE.format(title=html.escape(str(title)), body=body))
    return path


def _parts(fit: Printable, level: float) -> Iterator[str]:
    yield _section("Summary", lambda: _summary(fit))
    if applies(fit, "confint"):
        yield _section(f"{100 * level:g}% intervals", lambda: _intervals(fit, level))
    # The `plot` of a table is that of pandas.
    if applies(fit, "plot") and not isinstance(fit, pd.DataFrame | pd.Series):
        yield _section("Plots", lambda: _picture(fit))


def _section(heading: str, content: Callable[[], str]) -> str:
    """A part that this fit cannot give, such as plots of rows that are not in memory, says why."""
    try:
        body = content()
    except InputError as error:
        body = f"<p>Not available. {html.escape(str(error))}</p>"
    return f"<h2>{heading}</h2>\n{body}"


def _summary(fit: Printable) -> str:
    if not applies(fit, "summary"):
        return fit._repr_html_()
    summary: Printable = method_of(fit, "summary")()
    # Some of R's summaries do not say which model they are of.
    return ("" if "Call:" in summary.format() else fit._repr_html_()) + summary._repr_html_()


def _intervals(fit: Printable, level: float) -> str:
    bounds = method_of(fit, "confint")(level=level)
    return as_html([numeric_table(bounds.to_numpy(), list(bounds.index), list(bounds.columns), 4)])


def _picture(fit: Printable) -> str:
    encoded = base64.b64encode(png_of(method_of(fit, "plot"), _DPI)).decode()
    return f'<img alt="Plots of the model" src="data:image/png;base64,{encoded}">'


def _replace(path: Path, text: str) -> None:
    """Moves a finished page into place, so that a failure leaves an older one whole."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_text(text, encoding="utf-8")
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
