"""Paragraphs, tables and pictures as a Word document, through python-docx."""

import io
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from rlike.reports.grid import Grid, Placed, with_minus_signs
from rlike.rtext.strings import show_controls

try:
    import docx
    from docx.enum.section import WD_ORIENT
    from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn
    from docx.shared import Pt, RGBColor
except ImportError:
    raise ImportError("Writing Word files needs the word extra: pip install 'rlike[word]'") from None

_FONT = "Times New Roman"
# Lengths are in points. The text is as wide as both A4 and Letter allow.
_MARGIN, _PORTRAIT, _LANDSCAPE, _CELL_MARGIN = 72, 451, 648, 5.4
_TABLE_SIZE, _SMALLEST_SIZE = 10, 7
_CHARACTER = 0.53
_NARROWEST_WITH_NOTES = 240
_SPACE, _TITLE_AND_NOTES = 5, 90
_ALIGNMENTS = {
    "left": WD_ALIGN_PARAGRAPH.LEFT,
    "center": WD_ALIGN_PARAGRAPH.CENTER,
    "right": WD_ALIGN_PARAGRAPH.RIGHT,
    "decimal": WD_ALIGN_PARAGRAPH.LEFT,
}


class Document:
    """A document that grows at its end. Its pages turn sideways if a table needs the room."""

    def __init__(self, title: str = "") -> None:
        self._document = document = docx.Document()
        about = document.core_properties
        about.author = about.comments = ""
        about.created = about.modified = datetime.now(UTC)
        self._page: Any = document.sections[0]
        self._page.left_margin = self._page.right_margin = Pt(_MARGIN)
        for name, size, before, after in (
            ("Normal", 11, 8, 4),
            ("Heading 1", 15, 0, 6),
            ("Heading 2", 12, 14, 4),
            ("Caption", 11, 10, 4),
        ):
            style = document.styles[name]
            # The template's theme fonts would win over a named one.
            style.element.get_or_add_rPr()._remove_rFonts()
            style.font.name, style.font.size, style.font.color.rgb = _FONT, Pt(size), RGBColor(0, 0, 0)
            spacing = style.paragraph_format
            spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1
        self._ends_in_table = False
        if title:
            self.heading(title, 1)

    def heading(self, text: str, level: int) -> None:
        self._paragraph(show_controls(text), f"Heading {level}")

    def picture(self, png: bytes) -> None:
        self._paragraph().add_run().add_picture(io.BytesIO(png), width=Pt(_PORTRAIT))

    def add(self, blocks: Iterable[Grid | Sequence[str]]) -> None:
        last = None
        for block in blocks:
            if not isinstance(block, Grid):
                last = self._paragraph("\n".join(block))
                continue
            if last is not None:
                last.paragraph_format.keep_with_next = True
            self._table(block)

    def content(self) -> bytes:
        stream = io.BytesIO()
        self._document.save(stream)
        return stream.getvalue()

    def _paragraph(self, text: str = "", style: str | None = None) -> Any:
        self._ends_in_table = False
        return self._document.add_paragraph(text, style)

    def _table_style(self, size: float) -> str:
        """The id of the style for cells at this size, through which a user can restyle them all."""
        styles, name = self._document.styles, f"Table Text {size:g}"
        if name not in styles:
            style = styles.add_style(name, styles["Normal"].type)
            style.base_style, style.font.size = styles["Normal"], Pt(size)
            style.paragraph_format.space_before = style.paragraph_format.space_after = Pt(1)
        return str(styles[name].style_id)

    def _fitted(self, grid: Grid) -> tuple[float, list[float]]:
        """The size of the type and the width of each column."""
        counts, margins = grid.widths(), 2 * _CELL_MARGIN * len(grid.align)
        largest = [
            (room - margins) / (_CHARACTER * (sum(counts) + len(counts))) for room in (_PORTRAIT, _LANDSCAPE)
        ]
        is_wide = largest[0] < _TABLE_SIZE - 2
        if is_wide and self._page.orientation != WD_ORIENT.LANDSCAPE:
            self._page.orientation = WD_ORIENT.LANDSCAPE
            self._page.page_width, self._page.page_height = self._page.page_height, self._page.page_width
        size = max(_SMALLEST_SIZE, min(_TABLE_SIZE, int(2 * largest[is_wide]) / 2))
        widths = [(count + 1) * _CHARACTER * size + 2 * _CELL_MARGIN for count in counts]
        # What is still too wide comes out of the columns of text, which can wrap.
        texts = {at: width for at, width in enumerate(widths) if grid.align[at] == "left" and width > 90}
        excess = sum(widths) - _LANDSCAPE
        for at, width in texts.items():
            widths[at] = max(90, width - max(0, excess) * width / sum(texts.values()))
        lacking = max(0, _NARROWEST_WITH_NOTES - sum(widths)) if grid.notes else 0
        return size, [width + lacking / len(widths) for width in widths]

    def _table(self, grid: Grid) -> None:
        if grid.title:
            self._paragraph(grid.title, "Caption").paragraph_format.keep_with_next = True
        elif self._ends_in_table:
            # Word joins two tables that touch.
            self._paragraph()
        size, widths = self._fitted(grid)
        table = self._document.add_table(0, len(widths))
        table.autofit, self._ends_in_table = False, True
        for column, width in zip(table.columns, widths, strict=True):
            column.width = Pt(width)
        points = [
            width / 2 - _CELL_MARGIN + (before - after + 1) * _CHARACTER * size / 2
            for width, (before, after) in zip(widths, grid.reaches(), strict=True)
        ]
        edge, rule = ("double", 4) if grid.double_rules else ("single", 8), ("single", 4)
        parts = [rows for rows in (grid.header, *grid.blocks) if rows]
        height = sum(1.2 * size + 2 + _SPACE * row.spaced for row in grid.rows())
        # Holding a longer table together would leave its title alone on a page.
        is_short = height <= self._page.page_height.pt - 2 * _MARGIN - _TITLE_AND_NOTES
        style = self._table_style(size)
        for rows in parts:
            for at, row in enumerate(rows):
                added, is_last = table.add_row(), at == len(rows) - 1
                settings = added._tr.get_or_add_trPr()
                settings.extend(map(OxmlElement, ["w:cantSplit", *["w:tblHeader"] * (rows is grid.header)]))
                ends_table = is_last and rows is parts[-1]
                boxes = added.cells
                for placed in grid.placed(row, rows is grid.header):
                    box = _merged(boxes, placed.column, placed.cell.span)
                    sides = {"top": edge} if rows is parts[0] and not at else {}
                    if is_last or placed.cell.ruled:
                        sides["bottom"] = edge if ends_table else rule
                    _draw(box, sides)
                    line = _line(box, style)
                    _write(line, placed, points[placed.column])
                    if is_short and (grid.notes or not ends_table):
                        line.paragraph_format.keep_with_next = True
                    if row.spaced:
                        line.paragraph_format.space_after = Pt(_SPACE)
        if grid.notes:
            line = _line(_merged(table.add_row().cells, 0, len(widths)), style)
            line.add_run("\n".join(grid.notes)).font.size = Pt(size - 1)
            line.alignment, line.paragraph_format.space_before = _ALIGNMENTS[grid.notes_align], Pt(3)


def _merged(boxes: Sequence[Any], first: int, span: int) -> Any:
    return boxes[first].merge(boxes[first + span - 1]) if span > 1 else boxes[first]


def _line(box: Any, style_id: str) -> Any:
    line = box.paragraphs[0]
    # The public setter searches all the styles for each cell.
    line._p.style = style_id
    return line


def _draw(box: Any, sides: dict[str, tuple[str, int]]) -> None:
    """Borders, which python-docx has no call for. A side has a line and a width in eighths of a point."""
    if sides:
        borders = OxmlElement("w:tcBorders")
        for side, (kind, eighths) in sides.items():
            borders.append(OxmlElement(f"w:{side}", {qn("w:val"): kind, qn("w:sz"): str(eighths)}))
        box._tc.get_or_add_tcPr().append(borders)


def _write(line: Any, placed: Placed, point: float) -> None:
    cell, line.alignment = placed.cell, _ALIGNMENTS[placed.align]
    if placed.number:
        # In a cell, Word lines a number up at a decimal tab stop without a tab character.
        line.paragraph_format.tab_stops.add_tab_stop(Pt(point), WD_TAB_ALIGNMENT.DECIMAL)
    for text, is_raised in ((cell.text, False), (cell.stars, True), (cell.tail, False)):
        if text:
            font = line.add_run(with_minus_signs(text)).font
            if is_raised:
                font.superscript = True
            if cell.italic:
                font.italic = True
