import base64
import html
import re

import dask.dataframe as dd
import pytest
from matplotlib import pyplot

from rlike import anova, data, lm, report, summary
from rlike.errors import ArgumentError, InputError
from tests.fitters.registry import every_fitter, training_rows

FIT = lm("dist ~ speed", data=data("cars"))


def page_of(fit, folder, **options):
    return report(fit, folder / "out.html", **options).read_text(encoding="utf-8")


def test_the_page_holds_the_summary_intervals_and_plots_and_needs_no_other_file(tmp_path):
    page = page_of(FIT, tmp_path, level=0.9)
    assert "<h1>dist ~ speed</h1>" in page
    assert html.escape(str(summary(FIT))) in page
    # R: confint(fit, level = 0.9)
    assert re.search(r"90% intervals.*speed.*3\.236.*4\.629", page, re.S)
    (source,) = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert base64.b64decode(source.removeprefix("data:image/png;base64,")).startswith(b"\x89PNG")
    assert not pyplot.get_fignums()
    assert [path.name for path in tmp_path.iterdir()] == ["out.html"]


@every_fitter
def test_every_model_has_a_page(fitter, tmp_path, monkeypatch):
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *args, **options: None)
    fit = fitter.fit(training_rows())
    page = page_of(fit, tmp_path)
    assert html.escape(str(fitter.report(fit))) in page
    assert ("<img" in page) == hasattr(fit, "plot")
    assert "Not available" not in page


def test_a_table_has_a_page_and_a_title_stays_text(tmp_path):
    page = page_of(anova(FIT), tmp_path, title="<b>{a}</b> é")
    assert "<h1>&lt;b&gt;{a}&lt;/b&gt; é</h1>" in page
    assert "Analysis of Variance" in page
    assert "<img" not in page


def test_a_part_that_cannot_be_given_says_why(tmp_path):
    page = page_of(lm("dist ~ speed", dd.from_pandas(data("cars"), npartitions=2)), tmp_path)
    assert "95% intervals" in page
    assert re.search(r"Not available.*all rows in memory", page)


def test_a_failure_leaves_the_old_page_whole(tmp_path, monkeypatch):
    def fill_the_disk(descriptor):
        raise OSError("No space left on device")

    (tmp_path / "out.html").write_text("old")
    monkeypatch.setattr("os.fsync", fill_the_disk)
    with pytest.raises(OSError, match="space"):
        page_of(anova(FIT), tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_private_page_stays_private(tmp_path):
    path = tmp_path / "out.html"
    path.touch(0o600)
    mode = path.stat().st_mode
    assert "Analysis" in page_of(anova(FIT), tmp_path)
    assert path.stat().st_mode == mode


def test_bad_arguments_write_nothing(tmp_path):
    with pytest.raises(InputError, match=r"\.html"):
        report(FIT, tmp_path / "data.csv")
    with pytest.raises(InputError, match="no folder"):
        report(FIT, tmp_path / "absent" / "out.html")
    with pytest.raises(InputError, match="level"):
        report(FIT, tmp_path / "out.html", level=95)
    with pytest.raises(ArgumentError, match="DataFrame"):
        report(data("cars"), tmp_path / "out.html")
    assert not list(tmp_path.iterdir())
