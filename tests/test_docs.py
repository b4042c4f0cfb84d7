"""Runs each page's python blocks in order. A text block right after one is what that block shows."""

import re
from pathlib import Path

import pytest

from tests.notebook import assert_same_lines, run_cell

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```python\n(?P<code>.*?)^```$(?:\s*^```text\n(?P<shown>.*?)^```$)?", re.M | re.S)


def check_page(page):
    namespace = {"__name__": "__main__"}
    for example in EXAMPLE.finditer(page):
        try:
            value, shown = run_cell(example["code"], namespace)
            if example["shown"] is not None:
                shown += "" if value is None else repr(value)
                assert_same_lines(example["shown"].rstrip().lstrip("\n").splitlines(), shown.strip("\n"))
        except Exception as error:
            error.add_note(f"In the example:\n{example['code']}")
            raise


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_page(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check_page(path.read_text(encoding="utf-8"))


def test_a_wrong_output_is_caught():
    page = "```python\nx = 1\n```\n\nThen:\n\n```python\nprint(x)\nx + 1\n```\n\n```text\n1\n{}\n```\n"
    check_page(page.format(2))
    with pytest.raises(AssertionError, match="-3"):
        check_page(page.format(3))
