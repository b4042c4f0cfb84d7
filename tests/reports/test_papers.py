"""Tables as files: Word, LaTeX and HTML. Where TeX is installed, the compiled page is measured."""

import re
import shutil
import subprocess
import sys

import docx
import pytest
from docx.enum.section import WD_ORIENT
from docx.enum.text import WD_TAB_ALIGNMENT

from rlike import anova, confint, data, kable, lm, modelsummary, report, stargazer, summary
from rlike.errors import InputError
from rlike.reports import latex
from tests.reports.test_export import AWKWARD, MARKDOWN, Named, Page

CARS = data("mtcars").rename(columns={"wt": "wt_1000", "hp": "hp %", "qsec": "β ≥ 2"})
FITS = [lm("mpg ~ wt_1000", CARS), lm("I(100 * mpg) ~ wt_1000 + `hp %` + `β ≥ 2`", CARS)]
needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def tables_of(text):
    """Each layout, with the text wherever a user can put some."""
    shared = {"title": text, "notes": text}
    return [
        modelsummary({text: FITS[0]}, coef_rename={"wt_1000": text}, add_rows=[text, text], **shared),
        stargazer(FITS[0], column_labels=text, covariate_labels=text, add_lines=[text, text], **shared),
        kable(confint(FITS[0]), col_names=[text, text], caption=text, notes=text),
    ]


def word_rows(path):
    return [[cell.text for cell in row.cells] for table in docx.Document(path).tables for row in table.rows]


def compiled(body, folder):
    document = (
        f"\\documentclass{{article}}\\pagestyle{{empty}}\\begin{{document}}\n{body}\n\\end{{document}}\n"
    )
    (folder / "paper.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout
    return run.stdout


@needs_tex
def test_latex_compiles_whatever_the_names(tmp_path):
    symbols = " ".join(latex._MATH)
    texts = [*AWKWARD, "a_b % ≥ β", 'x²₁ "é" – €', *re.findall(".{1,20}", symbols)]
    tables = [table for text in texts for table in tables_of(text)] + [summary(FITS[1]), stargazer(CARS)]
    compiled("\n\\clearpage\n".join(table.to_latex() for table in tables), tmp_path)


@needs_tex
@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler")
@pytest.mark.parametrize("layout", [modelsummary, stargazer])
def test_compiled_decimals_line_up_and_the_table_fits(layout, tmp_path):
    # Each point becomes a word of its own, whose place poppler reports.
    body = re.sub(r"(?<=\d)\.(?=\d{3})", r"\\hskip1em X\\hskip1em ", layout(FITS[1]).to_latex())
    compiled(body.replace(r"\hphantom{.", r"\hphantom{\hskip1em X\hskip1em "), tmp_path)
    boxes = subprocess.run(
        ["pdftotext", "-bbox", "paper.pdf", "-"], cwd=tmp_path, capture_output=True, text=True
    ).stdout
    places = [float(x) for x in re.findall(r'xMin="([\d.]+)"[^>]*>X<', boxes)][:10]
    assert len(places) == 10
    assert max(places) - min(places) < 0.05
    assert "Overfull" not in compiled(layout(FITS * 2).to_latex(), tmp_path)


@pytest.mark.parametrize("text", AWKWARD[:14])
def test_the_users_text_stays_text(text):
    for table, count in zip(tables_of(text), (6, 6, 4), strict=True):
        for markup in (table._repr_html_(), MARKDOWN.render(table.to_markdown())):
            assert sum(found.endswith(text) for found in Page(markup).texts) >= count


def test_a_notebook_shows_a_ruled_table():
    for table in (modelsummary(FITS, label="tab:a"), stargazer(FITS, label="tab:a")):
        shown = table._repr_html_()
        assert {"table", "thead", "sup"} <= Page(shown).tags
        assert shown.count('<tbody style="border-top') == 2
        assert 'id="tab:a"' in shown
        assert r"\label{tab:a}" in table.to_latex()


def test_word_has_the_cells_tab_stops_and_rules(tmp_path):
    path = tmp_path / "table.docx"
    modelsummary(FITS, path, title="Fuel", notes="Mine", gof_map=["nobs"])
    rows, document = word_rows(path), docx.Document(path)
    assert rows[3:5] == [
        ["wt_1000", "\N{MINUS SIGN}5.344***", "\N{MINUS SIGN}435.880***"],
        ["", "(0.559)", "(75.270)"],
    ]
    assert [rows[7][0], rows[9], rows[10][0][-4:]] == ["β ≥ 2", ["Num.Obs.", "32", "32"], "Mine"]
    assert document.paragraphs[0].text == "Fuel"
    table = document.tables[0]
    stops = [row.cells[2].paragraphs[0].paragraph_format.tab_stops[0] for row in table.rows[1:10]]
    assert {(stop.position, stop.alignment) for stop in stops} == {
        (stops[0].position, WD_TAB_ALIGNMENT.DECIMAL)
    }
    assert [at for at, row in enumerate(table.rows) if row._tr.xpath(".//w:tcBorders/w:bottom")] == [0, 8, 9]


def test_a_wide_table_turns_the_page(tmp_path):
    page = docx.Document(stargazer(FITS * 5).to_docx(tmp_path / "wide.docx"))
    assert page.sections[0].orientation == WD_ORIENT.LANDSCAPE
    assert sum(column.width for column in page.tables[0].columns) < page.sections[0].page_width


def test_any_report_goes_to_word(tmp_path):
    assert word_rows(anova(FITS[0]).to_docx(tmp_path / "anova.docx"))[1][:3] == ["wt_1000", "1", "847.73"]
    assert word_rows(Named("<a>\0&").to_docx(tmp_path / "odd.docx"))[0][1] == r"<a>\000&"
    document = docx.Document(report(FITS[0], tmp_path / "fit.docx", title="Fuel"))
    headings = [line.text for line in document.paragraphs if line.style.name.startswith("Heading")]
    assert headings == ["Fuel", "Summary", "95% intervals", "Plots"]
    assert (len(document.tables), len(document.inline_shapes)) == (3, 1)


def test_each_suffix_gives_its_format(tmp_path):
    paths = [tmp_path / f"table.{suffix}" for suffix in ("tex", "HTML", "md", "txt")]
    table = stargazer(FITS, type="text", out=paths)
    tex, page, markdown, text = (path.read_text(encoding="utf-8").strip() for path in paths)
    assert (tex, markdown, text) == (table.to_latex(), table.to_markdown(), table.format().strip())
    assert table.to_html() in page
    assert 'charset="utf-8"' in page


def test_a_failure_writes_nothing(tmp_path, monkeypatch):
    old = tmp_path / "table.tex"
    old.write_text("old")
    with pytest.raises(InputError, match=r"'out' must be a path that ends in \.docx"):
        stargazer(FITS, out=[old, tmp_path / "table.pdf"])
    monkeypatch.delitem(sys.modules, "rlike.reports.word", raising=False)
    monkeypatch.setitem(sys.modules, "docx", None)
    with pytest.raises(ImportError, match="word extra"):
        stargazer(FITS, out=[old, tmp_path / "table.docx"])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_label_cannot_hold_markup():
    with pytest.raises(InputError, match="label"):
        modelsummary(FITS, label=r"a}\input{b")
