"""Names and levels stay text in every format and plot of every model."""

import html
import re
from dataclasses import replace

import pytest
from matplotlib.cbook import is_math_text
from matplotlib.text import Text

import rlike
from tests.fitters.registry import Fitter, every_fitter, training_rows

# Each marker is markup in some format, and Q is in nothing that a report prints of its own.
MARKERS = "<Q>|Q%Q_Q$Q$"
NAMES = {name: f"_{name}{MARKERS}" for name in ("y", "passed", "visits", "x1", "group")}
MARKUP = {
    "_repr_html_": r"<Q",
    "to_html": r"<Q",
    "to_markdown": r"(?<!\\)[<|_$]Q",
    "to_latex": r"[<|]Q|(?<!\\)[%_$]Q",
}


def awkward_fit(fitter):
    rows = training_rows()
    for factor in ("group", "passed"):
        rows[factor] = rows[factor].cat.rename_categories(lambda level: level + MARKERS)
    rows = rows.rename(columns=NAMES, index=lambda label: label + MARKERS)
    formula = re.sub(
        r"\w+", lambda word: f"`{NAMES[word[0]]}`" if word[0] in NAMES else word[0], fitter.formula
    )
    return replace(fitter, formula=formula).fit(rows)


def as_read(export, method):
    """The text that a reader sees, less line breaks."""
    if "html" in method:
        return html.unescape(export)
    for command, character in (("textless", "<"), ("textgreater", ">"), ("textbar", "|")):
        export = export.replace(f"\\{command}{{}}", character)
    return export.replace("\\", "")


@pytest.mark.filterwarnings("ignore:These tests keep theta")
@every_fitter
def test_names_stay_text_in_every_format(fitter):
    fit = awkward_fit(fitter)
    reports = [fit, fitter.report(fit)]
    reports += [getattr(rlike, verb)(fit) for verb in ("anova", "drop1", "coeftest") if hasattr(fit, verb)]
    for report in reports:
        for method, markup in MARKUP.items():
            export = getattr(report, method)()
            assert not re.search(markup, export), method
            assert (MARKERS in as_read(export, method)) == (MARKERS in str(report)), method


@every_fitter
def test_names_stay_text_in_plots_and_pages(fitter, tmp_path, monkeypatch):
    figures = []
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda figure, *_, **__: figures.append(figure))
    fit = awkward_fit(fitter)
    assert "<Q" not in rlike.report(fit, tmp_path / "out.html").read_text(encoding="utf-8")
    assert len(figures) == hasattr(fit, "plot")
    for figure in figures:
        assert_plain(figure)


@pytest.mark.parametrize("draw", [rlike.termplot, rlike.avPlots, lambda fit: rlike.pairs(fit.model)])
def test_names_stay_text_in_the_other_plots_of_a_regression(draw):
    assert assert_plain(draw(awkward_fit(Fitter(rlike.lm))))


def assert_plain(figure):
    labels = [text for text in figure.findobj(Text) if "Q$" in text.get_text().replace("\\", "")]
    assert not [text for text in labels if text.get_parse_math() and is_math_text(text.get_text())]
    return labels
