import shutil
import subprocess
from dataclasses import dataclass
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings, strategies as st
from markdown_it import MarkdownIt

from rlike.reports.base import Report
from rlike.rtext import SIGNIF_LEGEND, Table, Vector

AWKWARD = [
    "<script>alert(1)</script>", "a|b", "50%", "x_1_y", "$x$", "**b**", "`code`", "a&amp;b",
    "\\input{x}", "a\\|b", "~~gone~~", "x^2", "{", "---",
    "[link](x)", "[1,]", "*", "# title", "- item", "+ wt", "1. one", "2) two", "===", "----", ":-:",
    "é", "007", "1e5", "True", "ends\\", "![a](b)", "> quote", "\\end{tabular}", "^^5cinput",
]  # fmt: skip
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@dataclass(frozen=True)
class Named(Report):
    """Shows a name everywhere that one can appear."""

    name: str

    def _sections(self, digits, signif_stars):
        yield "Title"
        yield self.name
        yield Table([["1.50", self.name]], ["row", self.name], [self.name])
        yield Vector(["2.0"], [self.name])


@dataclass(frozen=True)
class Sections(Report):
    parts: tuple

    def _sections(self, digits, signif_stars):
        return self.parts


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        if data.strip():
            self.texts.append(data.strip())


def assert_stays_text(name):
    for markup in (Named(name).to_html(), MARKDOWN.render(Named(name).to_markdown())):
        page = Page(markup)
        assert page.tags == {"p", "br", "table", "thead", "tbody", "tr", "th", "td"}
        assert page.texts == ["Title", name, name, "row", "1.50", name, name, name, "2.0"]


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_names_stay_text(name):
    assert_stays_text(name)
    assert Page(Named(name)._repr_html_()).texts == [str(Named(name)).strip()]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("<>|%_$*`&\\[]()#+-=.:!~^{}1a ", min_size=1, max_size=6).map(str.strip).filter(bool))
def test_any_punctuation_stays_text(name):
    assert_stays_text(name)


def test_a_newline_stays_in_its_cell():
    report = Sections((Table([["1"]], ["two\nlines"], ["x"]),))
    assert str(report) == "           x\ntwo\\nlines 1"
    assert Page(MARKDOWN.render(report.to_markdown())).texts == ["x", "two\\nlines", "1"]
    assert Page(report.to_html()).texts == ["x", "two\\nlines", "1"]
    assert r"two\textbackslash{}nlines" in report.to_latex()


def test_exports_do_not_wrap_wide_tables():
    report = Sections((Table([["1"]] * 30, ["row"], [f"column{j}" for j in range(30)]),))
    assert str(report).count("row") > 1
    assert report.to_markdown().count("row") == 1


@pytest.mark.parametrize("part", [Vector([]), Vector(["1"]), Table([[]], [], ["x"]), Table([], ["a"], [])])
def test_empty_and_unnamed_tables_export(part):
    report = Sections(("Title", part))
    assert all("Title" in text for text in (report.to_markdown(), report.to_latex(), report.to_html()))


def test_latex_escapes():
    assert Sections(("[-1.5e-03, x-1] --",)).to_latex() == r"\noindent {}[$-$1.5e-03, x-1] -{}-"
    assert Sections(("a_b & 5% <$\\",)).to_latex() == r"\noindent a\_b \& 5\% \textless{}\$\textbackslash{}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_without_packages(tmp_path):
    body = "\n\n".join(report.to_latex() for report in [*map(Named, AWKWARD), Sections((SIGNIF_LEGEND,))])
    document = f"\\documentclass{{article}}\\begin{{document}}\n{body}\n\\end{{document}}\n"
    (tmp_path / "report.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "report.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout
