"""A report's sections as plain text, Markdown, LaTeX, HTML and Word."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from rlike.reports import html_tables, latex
from rlike.reports.grid import Grid
from rlike.rtext import SIGNIF_LEGEND, Table, Vector
from rlike.rtext.strings import show_controls

# A string is one or more whole lines; "" is a blank line.
Section: TypeAlias = str | Table | Vector
# What the exports are made of: a table, or the lines of a paragraph.
Block: TypeAlias = Grid | list[str]

_MARKDOWN_INLINE = re.compile(r"[\\`*_\[\]<>|$&~#@^]")
_MARKDOWN_BLOCK = re.compile(r"^(\d*)([-+=:](?=[-=\s]|$)|[.)](?=\s|$))")


def as_text(sections: Iterable[Section]) -> str:
    """R's printout, less the last newline, which `print` adds."""
    return "\n".join(part if isinstance(part, str) else "\n".join(part.lines()) for part in sections)


def blocks_of(sections: Iterable[Section]) -> Iterator[Block]:
    """Each table, and each paragraph between them."""
    for is_text, run in itertools.groupby(sections, lambda part: isinstance(part, str)):
        if is_text:
            # R's rule above the legend of stars is the table's own edge here.
            text = as_text(run).replace(SIGNIF_LEGEND, SIGNIF_LEGEND.removeprefix("---"))
            lines = [line.replace("\t", " ").strip() for line in text.split("\n")]
            for is_filled, paragraph in itertools.groupby(lines, bool):
                if is_filled:
                    yield [show_controls(line) for line in paragraph]
        else:
            grids = (Grid.of(part).on_single_lines() for part in run if not isinstance(part, str))
            yield from (grid for grid in grids if grid.align)


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_INLINE.sub(r"\\\g<0>", text)


def _markdown_paragraph(lines: Iterable[str]) -> str:
    return "  \n".join(_MARKDOWN_BLOCK.sub(r"\1\\\2", _escape_markdown(line.strip())) for line in lines)


def _markdown_table(grid: Grid) -> str:
    """A pipe table has one row of headings and no spans, so each column's headings are joined."""
    from tabulate import tabulate

    headings: list[list[str]] = [[] for _ in grid.align]
    for placed in (placed for row in grid.header for placed in grid.placed(row)):
        if placed.cell.text and not placed.cell.ruled:
            for column in range(placed.column, placed.column + placed.cell.span):
                headings[column].append(_escape_markdown(placed.cell.text))
    rows = [
        [text for cell in row.cells for text in (_escape_markdown(str(cell)), *[""] * (cell.span - 1))]
        for block in grid.blocks
        for row in block
    ]
    align = ["right" if align == "decimal" else align for align in grid.align] if rows else None
    table = tabulate(rows, list(map(" ".join, headings)), "pipe", colalign=align, disable_numparse=True)
    parts = _markdown_paragraph([grid.title or ""]), table, _markdown_paragraph(grid.notes)
    return "\n\n".join(filter(None, parts))


def as_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(
        _markdown_table(block) if isinstance(block, Grid) else _markdown_paragraph(block) for block in blocks
    )


def as_latex(blocks: Iterable[Block]) -> str:
    return "\n\n\\smallskip".join(
        latex.table(block) if isinstance(block, Grid) else latex.paragraph(block) for block in blocks
    )


def as_html(blocks: Iterable[Block]) -> str:
    return "\n".join(
        html_tables.table(block) if isinstance(block, Grid) else html_tables.paragraph(block)
        for block in blocks
    )


def as_word(blocks: Iterable[Block]) -> bytes:
    from rlike.reports.word import Document

    document = Document()
    document.add(blocks)
    return document.content()
