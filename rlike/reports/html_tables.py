"""Tables and whole pages as HTML. Styles are inline and name no colour, so they suit any theme."""

from collections.abc import Iterator, Sequence
from html import escape

from rlike.reports.grid import Grid, Placed, Row, with_minus_signs

_TABLE = (
    "border-collapse: collapse; border: none; table-layout: auto; margin: 0.75em 0; color: inherit; "
    "font-variant-numeric: lining-nums tabular-nums"
)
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
img {{ max-width: 100% }}
@media screen and (prefers-color-scheme: dark) {{ img {{ filter: invert(0.93) hue-rotate(180deg) }} }}
</style>
{body}
</html>
"""


def page(title: str, body: str) -> str:
    """A page that needs no other file, in the reader's light or dark theme."""
    return _PAGE.format(title=escape(title), body=body)


def paragraph(lines: Sequence[str]) -> str:
    return "<p>" + "<br>\n".join(map(escape, lines)) + "</p>"


def table(grid: Grid) -> str:
    return "\n".join(_lines(grid))


def _lines(grid: Grid) -> Iterator[str]:
    edge, reaches = "3px double" if grid.double_rules else "2px solid", grid.reaches()
    name = f' id="{escape(grid.label)}"' if grid.label else ""
    room = "; min-width: 24em" if grid.title or grid.notes else ""
    # The classes keep MathJax away from names that hold a dollar sign.
    yield f'<table{name} class="tex2jax_ignore mathjax_ignore" style="{_TABLE}{room}">'
    if grid.title:
        style = "caption-side: top; text-align: left; font-weight: bold; color: inherit; padding: 0 0 0.4em"
        yield f'<caption style="{style}">{escape(grid.title)}</caption>'
    parts = [rows for rows in (grid.header, *grid.blocks) if rows]
    for rows in parts:
        group = "thead" if rows is grid.header else "tbody"
        above, below = (edge if rows is end else "1px solid" for end in (parts[0], parts[-1]))
        yield f'<{group} style="border-top: {above}; border-bottom: {below}">'
        yield from (_row(grid, row, rows is grid.header, reaches) for row in rows)
        yield f"</{group}>"
    if grid.notes:
        # With no width of its own, a long note wraps and does not stretch the table.
        notes = f'<div style="width: 0; min-width: 100%">{"<br>".join(map(escape, grid.notes))}</div>'
        style = f"text-align: {grid.notes_align}; font-size: 0.85em; border: none; padding: 0.4em 0.7em"
        cell = f'<td colspan="{len(grid.align)}" style="{style}">{notes}</td>'
        yield f'<tfoot><tr style="background: none">{cell}</tr></tfoot>'
    yield "</table>"


def _row(grid: Grid, row: Row, is_header: bool, reaches: Sequence[tuple[int, int]]) -> str:
    tag, cells = "th" if is_header else "td", []
    for placed in grid.placed(row, is_header):
        cell, align = placed.cell, "center" if placed.number else placed.align
        styles = [f"text-align: {align}", f"padding: 0.15em 0.6em {0.6 if row.spaced else 0.15}em"]
        styles += ["border: none", *["border-bottom: 1px solid"] * cell.ruled]
        styles += ["font-weight: normal"] * is_header + ["font-style: italic"] * cell.italic
        styles += ["white-space: nowrap"] * (align != "left" and not is_header)
        span = f' colspan="{cell.span}"' * (cell.span > 1)
        content = _content(placed, grid.align[placed.column] == "decimal", *reaches[placed.column])
        cells.append(f'<{tag}{span} style="{"; ".join(styles)}">{content}</{tag}>')
    return f'<tr style="background: none">{"".join(cells)}</tr>'


def _content(placed: Placed, is_typeset: bool, before: int, after: int) -> str:
    """A number stands in two boxes that meet after its last digit. A digit is 1ch wide."""
    cell, number = placed.cell, placed.number

    def shown(text: str) -> str:
        return escape(with_minus_signs(text) if is_typeset else text)

    ending = f'<sup style="line-height: 0">{escape(cell.stars)}</sup>' * bool(cell.stars) + shown(cell.tail)
    if number is None:
        return shown(cell.text) + ending
    # Half a digit stands for the point, which a whole number lacks.
    fraction = len(number.fraction) - 0.5 * bool(number.fraction)
    box = '<span style="display: inline-block; white-space: pre; width: {:g}ch; text-align: {}">{}</span>'
    digits = box.format(before + 0.5 + fraction, "right", shown(number.whole + number.fraction))
    return digits + box.format(max(0, after - 0.5 - fraction), "left", shown(number.closing) + ending)
