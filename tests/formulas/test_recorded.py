"""Random formulas and expressions against R's answers, which record.R makes."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rlike import model_matrix
from rlike.errors import FormulaError
from rlike.formulas.deparse import deparse, deparse_lines
from rlike.formulas.grammar import parse
from rlike.formulas.marginality import addable, droppable
from rlike.formulas.nodes import Apply, Sum
from rlike.formulas.terms import as_formula, expand, update_formula

RECORDS = Path(os.environ.get("FORMULA_RECORDS", Path(__file__).with_name("recorded.jsonl")))
CASES = [json.loads(line) for line in RECORDS.read_text(encoding="utf-8").splitlines()]


def recorded(kind):
    return pytest.mark.parametrize("case", [case for case in CASES if case["kind"] == kind])


def prefix(node):
    if isinstance(node, Sum):
        text = prefix(node.first)
        for sign, part in node.rest:
            text = f"{sign}{{{text}{prefix(part)}}}"
        return text
    return f"{node.function}{{{''.join(map(prefix, node.arguments))}}}" if isinstance(node, Apply) else "_"


@recorded("deparse")
def test_parse_and_deparse(case):
    node = parse(case["text"])
    assert prefix(node) == case["tree"]
    assert deparse_lines(node, case["cutoff"]) == case["lines"]


@recorded("invalid")
def test_what_r_cannot_parse(case):
    with pytest.raises(FormulaError):
        parse(case["text"])


@recorded("terms")
def test_terms(case):
    terms = expand(as_formula(case["text"]), ("a", "y", "b", "c d"))
    assert list(terms.term_labels) == case["labels"]
    assert list(map(deparse, terms.variables)) == case["variables"]
    assert terms.intercept == case["intercept"]
    assert [position + 1 for position in terms.offsets] == case["offsets"]
    assert "".join(map(str, terms.factors.to_numpy().ravel("F"))) == case["factors"]
    assert str(terms.formula).split("\n") == case["formula"]


@recorded("update")
def test_update(case):
    assert deparse(update_formula(as_formula(case["old"]), as_formula(case["new"])).node()) == case["formula"]


@recorded("scope")
def test_scope(case):
    lower, now, upper = (expand(as_formula(case[part]), None) for part in ("lower", "now", "upper"))
    assert droppable(now) == case["free"]
    assert droppable(now, lower) == case["drop"]
    assert addable(now, upper) == case["add"]


i = np.arange(1, 41)
ROWS = pd.DataFrame(
    {
        "y": np.cos(i),
        "x": np.sin(i) + 2,
        "n": i * 7 % 5,
        "gaps": np.where(i % 9 == 0, np.nan, np.sqrt(i)),
        "g": np.array(["b", "A", "c"])[i % 3],
        "h 1": pd.Categorical(i // 2 % 2, [2, 1, 0]),
        "l": i % 7 < 3,
        "o": pd.Categorical(i // 14, ordered=True),
    },
    index=i,
)


@recorded("matrix")
def test_model_matrix(case):
    matrix = model_matrix(case["text"], ROWS)
    assert list(matrix) == case["columns"]
    np.testing.assert_allclose(np.sqrt(matrix.index.to_numpy()) @ matrix, case["sums"], rtol=1e-8, atol=1e-9)
