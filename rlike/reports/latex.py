"""Text and tables as LaTeX that needs no package."""

import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

from rlike.reports.grid import Cell, Grid, Number, Placed, Row

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau "
    "upsilon varphi chi psi omega"
)
# LaTeX has no commands for the capitals that look Latin.
_GREEK_CAPITALS = "A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P Sigma Sigma T Upsilon Phi X Psi Omega"
_SYMBOLS = (
    "≥geq ≤leq ⩾geq ⩽leq ≠neq ≈approx ≡equiv ∼sim ~sim ≪ll ≫gg ±pm ∓mp ×times ÷div ·cdot ⋅cdot ∗ast ∞infty "
    "√surd ∑sum ∏prod ∫int ∂partial ∇nabla ∆Delta ∈in ∉notin ∩cap ∪cup ⊂subset ⊆subseteq ∧wedge ∨vee ∝propto "
    "⊥perp ∅emptyset →rightarrow ←leftarrow ↔leftrightarrow ⇒Rightarrow ↑uparrow ↓downarrow ℓell µmu "
    "ϵepsilon ϕphi ϑvartheta ✓surd"
)
_MATH = (
    {
        chr(first + step): f"\\{name}" if len(name) > 1 else f"\\mathrm{{{name}}}"
        for first, names in ((0x3B1, _GREEK), (0x391, _GREEK_CAPITALS))
        for step, name in enumerate(names.split())
    }
    | {entry[0]: f"\\{entry[1:]}" for entry in _SYMBOLS.split()}
    | {raised: f"^{{{plain}}}" for raised, plain in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-", strict=True)}
    | {lowered: f"_{{{plain}}}" for lowered, plain in zip("₀₁₂₃₄₅₆₇₈₉ᵢⱼₜ", "0123456789ijt", strict=True)}
    | {"\N{MINUS SIGN}": "-", "\N{PRIME}": "'"}
)
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"\\ensuremath{{{{}}{math}}}" for character, math in _MATH.items() if math[0] in "^_"}
    | {character: f"\\ensuremath{{{math}}}" for character, math in _MATH.items() if math[0] not in "^_"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "‘": "{`}",
        "’": "{'}",
        "\N{NO-BREAK SPACE}": "~",
        "\N{THIN SPACE}": r"\,",
        "\N{NARROW NO-BREAK SPACE}": r"\,",
    }
)
_LETTERS = {"left": "l", "center": "c", "right": "r", "decimal": "c"}
# In points: a line of the article class; and for each size, a character and the padding of a cell.
_LINE = 345
_SIZES = (("", 5.5, 6), (r"\small", 5.0, 4), (r"\footnotesize", 4.6, 3), (r"\scriptsize", 4.3, 2))
_COLUMN_GAP = 2
_LEVEL = re.compile(r"\S+ p < [\d.]+")


def escape(text: str) -> str:
    text = unicodedata.normalize("NFC", text).translate(_ESCAPES)
    text = re.sub(r"(?<![\w)-])-(?=\d)", "$-$", text)
    # Two hyphens would fuse, and a line break would take a leading bracket or star as its argument.
    return re.sub(r"(?<=-)(?=-)|^(?=[\[*])", "{}", text)


def paragraph(lines: Sequence[str]) -> str:
    return "\\noindent " + " \\\\\n".join(map(escape, lines))


def table(grid: Grid) -> str:
    characters, columns = sum(grid.widths()), len(grid.align)
    tabular = "\n".join(_tabular(grid, characters + _COLUMN_GAP * columns))
    fitting = (entry for entry in _SIZES if characters * entry[1] + 2 * columns * entry[2] <= _LINE)
    size, _, padding = next(fitting, _SIZES[-1])
    if size:
        tabular = f"{{{size}\\setlength{{\\tabcolsep}}{{{padding}pt}}%\n{tabular}}}"
    if not grid.floating:
        return f"\\noindent {tabular}"
    lines = [r"\begin{table}[!htbp]", r"\centering"]
    if grid.title or grid.label:
        label = f"\\label{{{grid.label}}}" if grid.label else ""
        lines.append(f"\\caption{{{escape(grid.title or '')}}}{label}\\smallskip")
    return "\n".join([*lines, tabular, r"\end{table}"])


def _tabular(grid: Grid, width: int) -> Iterator[str]:
    rule = r"\hline\noalign{\smallskip}"
    edge = r"\hline" * grid.double_rules + rule
    paddings = [_Padding(cells) for cells in grid.numbers()]
    yield f"\\begin{{tabular}}{{{''.join(_LETTERS[align] for align in grid.align)}}}"
    parts = [(rows, rows is grid.header) for rows in (grid.header, *grid.blocks) if rows]
    for at, (rows, is_header) in enumerate(parts):
        yield r"\noalign{\smallskip}" + rule if at else edge
        for row in rows:
            yield _row(grid, row, is_header, paddings)
    yield r"\noalign{\smallskip}" + edge
    for note in grid.notes:
        # A note wider than the table would stretch its last column.
        unbroken = _LEVEL.sub(lambda level: level[0].replace(" ", "\N{NO-BREAK SPACE}"), note)
        for line in textwrap.wrap(unbroken, int(1.1 * width), break_long_words=False, break_on_hyphens=False):
            text = f"\\footnotesize {escape(line)}"
            yield f"\\multicolumn{{{len(grid.align)}}}{{{_LETTERS[grid.notes_align]}}}{{{text}}} \\\\"
    yield r"\end{tabular}"


def _row(grid: Grid, row: Row, is_header: bool, paddings: Sequence["_Padding"]) -> str:
    cells = list(grid.placed(row, is_header))
    rules = [f"\\cline{{{at + 1}-{at + cell.span}}}" for at, cell, _, _ in cells if cell.ruled]
    ending = " \\\\[0.7ex]" if row.spaced else " \\\\"
    texts = (_cell(grid, placed, paddings[placed.column]) for placed in cells)
    return " & ".join(texts) + ending + "".join(rules) + r"\noalign{\smallskip}" * bool(rules)


def _cell(grid: Grid, placed: Placed, padding: "_Padding") -> str:
    column, cell, align, number = placed
    text = padding.around(number, cell) if number else escape(cell.text) + _ending("", cell)
    text = f"\\textit{{{text}}}" if cell.italic else text
    if cell.span == 1 and _LETTERS[align] == _LETTERS[grid.align[column]]:
        return text
    return f"\\multicolumn{{{cell.span}}}{{{_LETTERS[align]}}}{{{text}}}"


def _ending(closing: str, cell: Cell) -> str:
    stars = "".join(star if star in "*+" else f"\\mbox{{\\scriptsize {escape(star)}}}" for star in cell.stars)
    return escape(closing) + (f"$^{{{stars}}}$" if stars else "") + escape(cell.tail)


class _Padding:
    """Phantoms that make a column's numbers equally wide on each side of the point, in any font."""

    def __init__(self, cells: Sequence[tuple[Number, Cell]]) -> None:
        self.whole: Counter[str] = Counter()
        for number, _ in cells:
            self.whole |= Counter(_zeros(number.whole))
        self.fraction = max((_zeros(number.fraction) for number, _ in cells), key=len, default="")
        endings = [(len(n.closing + cell.stars + cell.tail), _ending(n.closing, cell)) for n, cell in cells]
        self.ending = max(endings, default=(0, ""))[1]

    def around(self, number: Number, cell: Cell) -> str:
        missing = (self.whole - Counter(_zeros(number.whole))).elements()
        before = "".join(missing).replace("-", "$-$")
        after, ending = self.fraction[len(number.fraction) :], _ending(number.closing, cell)
        if ending != self.ending:
            after, ending = after + self.ending, ending and f"\\rlap{{{ending}}}"
        return _phantom(before) + escape(number.whole + number.fraction) + ending + _phantom(after)


def _zeros(text: str) -> str:
    return re.sub(r"\d", "0", text)


def _phantom(text: str) -> str:
    return text and f"\\hphantom{{{text}}}"
