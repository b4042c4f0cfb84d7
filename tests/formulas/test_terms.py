import pickle

import pytest

from rlike.errors import ArgumentError, FormulaError, LimitError, RlikeWarning
from rlike.formulas.from_labels import reformulate
from rlike.formulas.grammar import parse
from rlike.formulas.marginality import addable, droppable
from rlike.formulas.terms import as_formula, expand, formula_from_terms, update_formula
from rlike.formulas.trees import variable_names


def terms_of(text, columns=None):
    return expand(as_formula(text), columns)


def numbered(count):
    return tuple(f"x{i}" for i in range(count))


@pytest.mark.parametrize(
    ("text", "labels", "intercept"),
    [
        ("y ~ 1", "", True),
        ("y ~ NULL", "", True),
        ("y ~ FALSE + a", "a", False),
        ("y ~ a - (b - 1)", "a", True),
        ("y ~ -(a + 1)", "", False),
        ("y ~ a * 0", "a", False),
        ("y ~ (a + b)^1", "a, b", True),
        ("y ~ (a + b:c)^1e9", "a, b:c, a:b:c", True),
        ("y ~ I(a + 1L) + I(a + 1)", "I(a + 1)", True),
        ("y ~ a:(b > 1)", "a:b > 1", True),
        ("y ~ (a > 1 | !b)", "a > 1 | !b", True),
        ("y ~ a + y:a", "a, y:a", True),
        ("y ~ offset(a) * b", "b", True),
        ("y ~ log(.)", "log(.)", True),
        ("(y ~ a)", "a", True),
    ],
)
def test_corners_of_the_language(text, labels, intercept):
    terms = terms_of(text)
    assert (", ".join(terms.term_labels), terms.intercept) == (labels, intercept)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("y + x", "needs a '~'"),
        ("y ~ a ~ b", "one '~'"),
        ("y ~ a + (b ~ c)", "one '~'"),
        ("y ~ .", "'data'"),
        ("y ~ a + 2", "2 cannot be a term"),
        ("y ~ 'a'", "backticks"),
        ("'y' ~ a", "backticks"),
        ("y ~ a^0.5", r"I\(a\^0.5\)"),
        ("y ~ a^2.5", "whole number"),
        ("y ~ a^b", "whole number"),
        ("y ~ a + 1/b", r"I\(1/b\)"),
        ("y ~ a + -1 * b", r"I\(-1 \* b\)"),
        ("y ~ a:1", "no term"),
        ("y ~ a + (1 | g)", "random effects"),
        ("y ~ a + (a || g)", "random effects"),
        ("y ~ a | g", "random effects"),
        ("y ~ a + Error(block)", "strata"),
        ("y ~ a - offset(w)", r"offset\(-x\)"),
    ],
)
def test_what_would_be_misread_is_refused(text, words):
    with pytest.raises(FormulaError, match=words):
        terms_of(text)


def test_a_formula_is_text():
    with pytest.raises(ArgumentError, match="not list"):
        as_formula(["y", "x"])


def test_the_response_is_dropped_from_the_right_with_a_warning_every_time():
    for _ in range(2):
        with pytest.warns(RlikeWarning, match="'y' appeared on the right"):
            terms = terms_of("y ~ a + y + b")
        assert (terms.term_labels, terms.members, terms.order) == (("a", "b"), ((1,), (2,)), (1, 1))


def test_offsets():
    assert terms_of("y ~ stats::offset(w) + a").offsets == (1,)
    assert terms_of("offset(y) ~ a").offsets == ()
    assert terms_of("y ~ offset(w) + a - offset(w)").offsets == ()


def test_a_dot_needs_usable_names():
    assert terms_of("y ~ .", ("y",)).term_labels == ()
    assert terms_of("y ~ a", ("a", "b", "b", "")).term_labels == ("a",)
    with pytest.raises(FormulaError, match="repeats 'b'"):
        terms_of("y ~ .", ("a", "b", "b"))
    with pytest.raises(FormulaError, match="Rename"):
        terms_of("y ~ .", ("a", ""))


def test_wide_formulas_expand():
    assert terms_of("y ~ .", numbered(20_000)).term_labels == numbered(20_000)
    squared = terms_of("y ~ .^2", numbered(200))
    assert len(squared.members) == 200 + 200 * 199 // 2
    assert addable(terms_of("y ~ 1"), squared) == list(numbered(200))
    assert len(droppable(squared)) == 200 * 199 // 2


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("y ~ .^10", 50),
        ("y ~ (. + a:b)^10", 50),
        ("y ~ .:.", 5000),
        ("y ~ ./z", 5000),
        ("y ~ " + "+".join("." * 1000), 2000),
        ("y ~ " + "*".join(numbered(40)), 0),
        (f"y ~ {'a' * 100_000}:.", 1000),
    ],
    ids=["power", "mixed power", "square", "order", "dots", "stars", "labels"],
)
def test_an_explosion_of_terms_is_refused(text, columns):
    with pytest.raises(LimitError):
        terms_of(text, numbered(columns))


@pytest.mark.parametrize(
    ("old", "new", "updated"),
    [
        ("y ~ a - 1", ". ~ . - a", "y ~ 1 - 1"),
        ("y ~ a + offset(z)", ". ~ . - a", "y ~ offset(z)"),
        ("y + z ~ a + b", ". * 2 ~ I(2 - .) + I(. + 1)", "(y + z) * 2 ~ I(2 - (a + b)) + I(a + b + 1)"),
        ("y ~ a * b", "~ I(2/.)", "y ~ I(2/(a * b))"),
        ("y ~ a", ". ~ . + y", "y ~ a + y"),
        # R keeps the offset in the first, and loses the brackets in the second.
        ("y ~ a + offset(z)", ". ~ . - offset(z)", "y ~ a"),
        ("y ~ a * (b > 1)", ". ~ . + c", "y ~ a + (b > 1) + c + a:(b > 1)"),
    ],
)
def test_update(old, new, updated):
    assert str(update_formula(as_formula(old), as_formula(new))) == updated


def test_update_keeps_to_the_limits():
    with pytest.raises(LimitError, match="nested"):
        update_formula(*[as_formula("f(" * 60 + "." + ")" * 60 + " ~ x")] * 2)
    with pytest.raises(LimitError, match="grows"):
        update_formula(*[as_formula(f"y ~ I({'+'.join('.' * 2000)})")] * 2)


def test_a_subset_of_terms_keeps_the_response_offsets_and_intercept():
    terms = terms_of("log(y) ~ 0 + offset(w) + a * `b c`")
    assert str(formula_from_terms(terms, [0, 2])) == "log(y) ~ a + a:`b c` + offset(w) - 1"


def test_reformulate():
    assert str(reformulate("a * b")) == "~a * b"
    assert str(reformulate([], "log(y)")) == "log(y) ~ 1"
    with pytest.raises(ArgumentError, match="strings"):
        reformulate([0, 1], "y")


def test_scopes_must_nest():
    with pytest.raises(FormulaError, match="lower scope has 'b'"):
        droppable(terms_of("~ a"), terms_of("~ b"))
    with pytest.raises(FormulaError, match="'a', not included in the upper scope"):
        addable(terms_of("~ a"), terms_of("~ b"))


def test_variable_names_come_in_order():
    assert variable_names(parse("log(y) ~ b + f(a, k = b)[, 1] + d$x")) == ("y", "b", "a", "d", "x")


def test_terms_print_their_parts():
    assert repr(terms_of("y ~ a * b + offset(w)")).splitlines() == [
        "y ~ a * b + offset(w)",
        "variables: 'y', 'a', 'b', 'offset(w)'",
        "offsets: 'offset(w)'",
        "term_labels: 'a', 'b', 'a:b'",
        "intercept: True",
    ]


def test_a_pickle_carries_no_hash_into_another_process():
    terms = terms_of("y ~ a * b")
    assert pickle.loads(pickle.dumps({terms})) == {terms}
    assert "_hash" not in vars(pickle.loads(pickle.dumps(terms.formula)))
