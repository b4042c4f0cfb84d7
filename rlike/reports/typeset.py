"""The base of the reports that are one table for a paper."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Self

from rlike.arguments import public
from rlike.errors import InputError
from rlike.reports import html_tables
from rlike.reports.base import Report
from rlike.reports.export import Block, as_text
from rlike.reports.file_names import FileName, path_to_write
from rlike.reports.grid import Grid
from rlike.reports.writing import write_whole

_SUFFIXES = (".docx", ".tex", ".html", ".htm", ".md", ".txt")


@dataclass(frozen=True, eq=False)
class Typeset(Report):
    """A layout defines `_sections` for its plain text, and `_grid` for a notebook and all the exports."""

    _prints_as: str = field(default="text", kw_only=True)
    """Or "latex", "html" or "markdown"."""

    def _grid(self, digits: int, signif_stars: bool) -> Grid:
        raise NotImplementedError

    def _blocks(self, digits: int | None = None, signif_stars: bool = True) -> Iterable[Block]:
        return [self._grid(self._checked_digits(digits), signif_stars).on_single_lines()]

    @public
    def format(self, digits: int | None = None, signif_stars: bool = True) -> str:
        """The table as it prints: plain text, unless the call asked for LaTeX, HTML or Markdown.

        Parameters
        ----------
        digits
            The number of decimals. None keeps that of the call.
        signif_stars
            Whether to show the stars.

        Returns
        -------
        The table as a string.
        """
        if self._prints_as == "text":
            return as_text(self._styled(digits, signif_stars))
        export: Callable[[int | None, bool], str] = getattr(self, f"to_{self._prints_as}")
        return export(digits, signif_stars)

    def _repr_html_(self) -> str:
        return f'<div style="overflow-x: auto">{self.to_html()}</div>'

    def _written(self, files: FileName | Iterable[FileName] | None, argument: str) -> Self:
        """Writes each file in the format of its suffix, once all of them have been made."""
        listed = [] if files is None else files if isinstance(files, list | tuple) else [files]
        paths = [path_to_write(file, argument, _SUFFIXES) for file in listed]
        for path, content in [(path, self._content(path.suffix.lower(), path.stem)) for path in paths]:
            write_whole(path, content)
        return self

    def _content(self, suffix: str, name: str) -> bytes:
        if suffix == ".docx":
            return self._word()
        if suffix in (".html", ".htm"):
            return html_tables.page(name, self.to_html()).encode()
        prints_as = {".tex": "latex", ".md": "markdown", ".txt": "text"}[suffix]
        return (replace(self, _prints_as=prints_as).format().lstrip("\n") + "\n").encode()


def checked_label(label: str | None) -> str | None:
    """A label is a key for cross-references, which LaTeX gives no way to escape."""
    if label and not (isinstance(label, str) and re.fullmatch(r"[\w:./+-]+", label, re.ASCII)):
        raise InputError(f"'label' may hold only ASCII letters, digits and _ : . / + -, not {label!r}.")
    return label or None
