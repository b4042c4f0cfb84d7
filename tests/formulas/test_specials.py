"""Formulas that hold more than terms: taking them apart, and updating them."""

import pytest

from rlike import data, lm, update
from rlike.errors import FormulaError
from rlike.formulas.deparse import deparse
from rlike.formulas.grammar import parse
from rlike.formulas.specials import BARS, crossings, take_specials
from rlike.formulas.terms import as_formula, update_expression, update_parts


@pytest.mark.parametrize(
    ("text", "rest", "calls"),
    [
        ("y ~ (1 | g)", "y ~ 1", ["1 | g"]),
        ("y ~ (x || g) - 1 + z", "y ~ -1 + z", ["x || g"]),
        ("y ~ a * b + (z + mgcv::s(x, k = 5))", "y ~ a * b + (z)", ["s(x, k = 5)"]),
        ("y ~ s(x) + s(z) + s(z) - s(x)", "y ~ 1", ["s(z)"]),
        ("y ~ (a > 1 | b > 1) + log(s(x))", "y ~ (a > 1 | b > 1) + log(s(x))", []),
    ],
)
def test_specials_leave_the_formula(text, rest, calls):
    left, found = take_specials(as_formula(text), ("s", *BARS))
    assert (str(left), list(map(deparse, found))) == (rest, calls)


def test_a_special_in_an_interaction_is_refused():
    with pytest.raises(FormulaError, match=r"'s\(x\)' must be a term of its own"):
        take_specials(as_formula("y ~ f * (z + s(x))"), ["s"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a/b/c", "a a:b a:b:c"),
        ("s/(a * b)", "s s:a s:b s:a:b"),
        ("~ b + a^b + b:a", "b a:b"),
        ("a^b^c", "a:b:c"),
        ("0", ""),
    ],
)
def test_crossings(text, expected):
    assert " ".join(":".join(map(deparse, one)) for one in crossings(parse(text))) == expected


@pytest.mark.parametrize("text", ["a - b", "a^2", "y ~ a", "1:a", "a | b"])
def test_what_names_no_groups(text):
    with pytest.raises(FormulaError, match="does not name groups"):
        crossings(parse(text))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        # R's answers.
        ("y ~ x + (1 | g)", ". ~ . + (1 | h) + (x || k) - (1 | g)", "y ~ x + (1 | h) + (x || k)"),
        ("y ~ x + s(x, k = 3) + Error(a/b)", ". ~ . - s(x, k = 3)", "y ~ x + Error(a/b)"),
        ("y ~ x | z", ". ~ 1", "y ~ 1"),
        # R would make one term of the old parts.
        ("y ~ x | z", ". ~ . + w", "y ~ x + w | z"),
        ("y ~ x | z + w", "log(.) ~ . | . - z", "log(y) ~ x | w"),
        ("y ~ x", ". ~ . | . + z", "y ~ x | z"),
        ("y ~ x | a + b^c | e ~ z", ". ~ . | . - a", "y ~ x | b^c | e ~ z"),
        ("y ~ x | a | e ~ z", ". ~ . | . ~ . + w", "y ~ x | a | e ~ z + w"),
    ],
)
def test_update(old, new, expected):
    updated = update(old, new)
    assert str(updated) == expected
    assert as_formula(expected) == updated


def test_other_rules_of_update():
    assert str(update_parts(as_formula("y ~ x | f"), as_formula("z ~ w"))) == "z ~ w | f"
    assert str(update_expression(as_formula("y ~ a + b/x"), as_formula("~ 1/."))) == "y ~ 1/(a + b/x)"


@pytest.mark.parametrize(
    ("right", "message"),
    [
        ("wt + (1 | cyl)", "random effects"),
        ("wt | cyl | hp ~ qsec", "instruments"),
        ("s(wt)", "[Ss]mooth"),
        ("wt + Error(cyl)", "error strata"),
        ("wt^cyl", "Invalid power"),
    ],
)
def test_lm_refuses_the_notation_of_other_models(right, message):
    cars = data("mtcars")
    with pytest.raises(FormulaError, match=message):
        lm(f"mpg ~ {right}", cars)
    with pytest.raises(FormulaError, match=message):
        update(lm("mpg ~ 1", cars), f". ~ . + {right}")
