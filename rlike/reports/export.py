"""A report's sections as plain text, Markdown, LaTeX and HTML."""

import html
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from rlike.rtext import SIGNIF_LEGEND, Table, Vector
from rlike.rtext.strings import show_controls

# A string is one or more whole lines; "" is a blank line.
Section: TypeAlias = str | Table | Vector

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "‘": "{`}",
        "’": "{'}",
    }
)
_MARKDOWN_INLINE = re.compile(r"[\\`*_\[\]<>|$&~#@^]")
_MARKDOWN_BLOCK = re.compile(r"^(\d*)([-+=:](?=[-=\s]|$)|[.)](?=\s|$))")


def as_text(sections: Iterable[Section]) -> str:
    """R's printout, less the last newline, which `print` adds."""
    return "\n".join(part if isinstance(part, str) else "\n".join(part.lines()) for part in sections)


def _tabulate(part: Table | Vector, style: str, escape: Callable[[str], str]) -> str:
    from tabulate import tabulate

    if isinstance(part, Vector):
        header = list(part.names or [""] * len(part.cells))
        columns, alignment = [[cell] for cell in part.cells], ["right"] * len(header)
    else:
        header = [part.titles[0] if part.titles else "", *part.column_labels()]
        columns = [list(part.row_labels()), *map(list, part.columns)]
        # The column without a name holds the stars.
        alignment = ["left", *("right" if part.right and label else "left" for label in header[1:])]
        if part.columns and not any(columns[0]):
            del header[0], columns[0], alignment[0]
    header, *rows = (
        [escape(show_controls(cell).strip()) for cell in row] for row in (header, *zip(*columns, strict=True))
    )
    return tabulate(rows, header, style, colalign=alignment if rows else None, disable_numparse=True)


def _blocks(
    sections: Iterable[Section], style: str, escape: Callable[[str], str]
) -> Iterator[str | list[str]]:
    """Each table in tabulate's `style`, and each paragraph between them as a list of escaped lines."""
    for is_text, run in itertools.groupby(sections, lambda part: isinstance(part, str)):
        if is_text:
            # R's rule above the legend of stars is the table's own edge here.
            text = as_text(run).replace(SIGNIF_LEGEND, SIGNIF_LEGEND.removeprefix("---"))
            lines = [line.replace("\t", " ").strip() for line in text.split("\n")]
            for is_filled, paragraph in itertools.groupby(lines, bool):
                if is_filled:
                    yield [escape(show_controls(line)) for line in paragraph]
        else:
            yield from (_tabulate(part, style, escape) for part in run if not isinstance(part, str))


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_INLINE.sub(r"\\\g<0>", text)


def _escape_latex(text: str) -> str:
    text = re.sub(r"(?<![\w)-])-(?=\d)", "$-$", text.translate(_LATEX))
    # Two hyphens would fuse, and a line break would take a leading bracket or star as its argument.
    return re.sub(r"(?<=-)(?=-)|^(?=[\[*])", "{}", text)


def as_markdown(sections: Iterable[Section]) -> str:
    return "\n\n".join(
        block
        if isinstance(block, str)
        else "  \n".join(_MARKDOWN_BLOCK.sub(r"\1\\\2", line) for line in block)
        for block in _blocks(sections, "pipe", _escape_markdown)
    )


def as_latex(sections: Iterable[Section]) -> str:
    return "\n\n".join(
        "\\noindent " + (block if isinstance(block, str) else " \\\\\n".join(block))
        for block in _blocks(sections, "latex_raw", _escape_latex)
    )


def as_html(sections: Iterable[Section]) -> str:
    return "\n".join(
        str(block) if isinstance(block, str) else "<p>" + "<br>\n".join(block) + "</p>"
        for block in _blocks(sections, "unsafehtml", html.escape)
    )
