import contextlib
import copy
import pickle

import pytest
from hypothesis import given, settings, strategies as st

from rlike.errors import FormulaError, InputError, LimitError
from rlike.formulas.deparse import deparse
from rlike.formulas.grammar import MAX_TEXT_LENGTH, parse
from rlike.formulas.nodes import Apply, Keyword, Name, Number, String, Sum
from rlike.formulas.terms import as_formula, expand, update_formula
from rlike.formulas.trees import MAX_DEPTH
from tests.formulas.bounds import within_bounds

X, BLANK, ONE = Name("x"), Name(""), Number(1)


@pytest.mark.parametrize(
    ("text", "node"),
    [
        ("np.log(x)", Apply("np.log", (X,))),
        ("splines::ns(x, df=1)", Apply("splines::ns", (X, ONE), ("", "df"))),
        ("base::pi", Apply("::", (Name("base"), Name("pi")))),
        ("f()", Apply("f", ())),
        ("f(,k=)", Apply("f", (BLANK, BLANK), ("", "k"))),
        ("x[, 1]", Apply("[", (X, BLANK, ONE))),
        ("x[x[1]]", Apply("[", (X, Apply("[", (X, ONE))))),
        ("x[[x[[1]]]]", Apply("[[", (X, Apply("[[", (X, ONE))))),
        ("x$'a b'", Apply("$", (X, Name("a b")))),
        ("x |> log(base=1)", Apply("log", (X, ONE), ("", "base"))),
        ("x # one\n + 1\n- x", Sum(X, (("+", ONE), ("-", X)))),
        ("1e3L", Number(1000, integer=True)),
        ("1.5L", Number(1.5)),
        ("0xFF", Number(255)),
        (".5e-1", Number(0.05)),
        ("1e999", Keyword("Inf")),
        ("0x" + "f" * 300, Keyword("Inf")),
        ("`TRUE`", Name("TRUE")),
        ("`a\\`b`", Name("a`b")),
        ("मूल्य.2", Name("मूल्य.2")),
        (r"'\x41\101\u00e9\u{e9}\U0001F600\n\'#'", String("AAéé😀\n'#")),
    ],
)
def test_trees(text, node):
    assert parse(text) == node


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("y ~ a + ▸(b", "'(' is never closed"),
        ("y ~ log▸(b", "'(' is never closed"),
        ("y ~ a ▸+", "Nothing follows '+'"),
        ("y ~ a + ▸* b", "Unexpected '*'"),
        ("y ~ a▸)", "Unexpected ')'"),
        ("y ~ (▸)", "Unexpected ')'"),
        ("y ~ f(a▸]", "Unexpected ']'"),
        ("x[[1▸] + 1", "']]'"),
        ("y ~ a▸, b", "Unexpected ','"),
        ("y ~ body ▸mass", "backticks"),
        ("y ~ 2▸nd", "backticks"),
        ("y ~ ▸_x", "backticks"),
        ("y ~ ▸`a b", "never closed"),
        ("y ~ ▸``", "empty"),
        ("y ~ a +\n  b ▸− c", "plain '-'"),
        ("y ~ ▸{x}", "f-string"),
        ("y ~ poly(x, ▸if (a) 1 else 2)", "ifelse"),
        ("a ▸= 1", "'=='"),
        ("a▸<-1", "'< -'"),
        ("a > 1 ▸and b", "'&'"),
        ("not ▸a", "'!'"),
        ("1 < a ▸< 3", "chained"),
        ("f(a = b ▸= 1)", "needs a name"),
        ("f(1 ▸= a)", "needs a name"),
        ("d▸$1", "needs a name"),
        ("2▸(a + b)", "operator missing"),
        ("d$f▸(x)", "name of a function"),
        ("`+`▸(x)", "name of a function"),
        ("x ▸|> f", "function call"),
        ("'a▸\\d'", "escape"),
        ("'▸\\0'", "escape"),
        ("a + " * 99 + "▸? b" + " + a" * 99, "Unexpected '?'"),
    ],
)
def test_a_syntax_error_points_into_the_text(marked, words):
    with pytest.raises(FormulaError) as caught:
        parse(marked.replace("▸", ""))
    message, line, caret = str(caught.value).split("\n")
    assert words in message
    assert line[caret.index("^") :].startswith(marked.partition("▸")[2][:20])
    assert len(line) < 80


@pytest.mark.parametrize("text", ["", " # nothing"])
def test_an_empty_text_is_refused(text):
    with pytest.raises(FormulaError, match="empty"):
        parse(text)


NESTINGS = {
    "brackets": lambda depth: "(" * depth + "x" + ")" * depth,
    "calls": lambda depth: "f(1, k = " * depth + "x" + ")" * depth,
    "sums": lambda depth: "(1 + " * (depth // 2) + "x" + ")" * (depth // 2),
    "signs": lambda depth: "-" * depth + "x",
    "indices": lambda depth: "x" + "[1]" * depth,
    "pipes": lambda depth: "x" + " |> f()" * depth,
    **{symbol: lambda depth, symbol=symbol: symbol.join("x" * (depth + 1)) for symbol in ":*^|$"},
}


@pytest.mark.parametrize("nested", NESTINGS.values(), ids=NESTINGS)
def test_nesting_is_safe_up_to_the_limit_and_refused_past_it(nested):
    node = parse(nested(MAX_DEPTH))
    twin = pickle.loads(pickle.dumps(node))
    assert twin == node == copy.deepcopy(node) == parse(deparse(node))
    assert (hash(twin), repr(twin)) == (hash(node), repr(node))
    for depth in (MAX_DEPTH + 2, 50_000):
        with pytest.raises(LimitError, match="nested"):
            parse(nested(depth))


def test_long_sums_and_argument_lists_are_flat():
    names = [f"x{i}" for i in range(5000)]
    assert len(parse("+".join(names)).rest) == 4999
    assert len(parse("+".join(f"f({name}:a)[1]:b" for name in names[:500])).rest) == 499
    assert len(parse(f"c({','.join(names)})").arguments) == 5000
    with pytest.raises(LimitError, match="characters"):
        parse("x" * (MAX_TEXT_LENGTH + 1))


PIECES = (
    "y x . `a-b` 1 0 2L .5 's' TRUE NULL f( offset( ( ( ) ) [ [[ ] , = ~ + + - * / : ^ %in% | ! < $ :: |>"
)
soup = st.lists(st.sampled_from(PIECES.split()), max_size=12).map(" ".join)
expressions = st.recursive(
    st.sampled_from(["x", "z", ".", "y", "0", "1", "2", "3L", "1e-7", "NULL", "'s'", "`a b`"]),
    lambda inner: (
        st.tuples(inner, st.sampled_from([*"++-*/:^|&<~$", "%in%", "%%"]), inner).map(" ".join)
        | st.builds(
            str.format, st.sampled_from(["({})", "-{}", "!{}", "offset({})", "x[{},]", "f(k={})"]), inner
        )
    ),
)


@settings(max_examples=600)
@given(st.text(max_size=20) | soup | expressions)
def test_any_text_gives_a_result_or_an_rlike_error(text):
    parse("x")  # The first call imports the parser engine.
    with within_bounds(), contextlib.suppress(InputError):
        node = parse(text)
        assert deparse(parse(deparse(node))) == deparse(node)
    with within_bounds(), contextlib.suppress(InputError):
        terms = expand(as_formula("w ~ " + text), ("x", "y", "a b"))
        assert len(set(terms.members)) == len(terms.term_labels)


@settings(max_examples=300)
@given(expressions)
def test_deparsed_text_parses_back(text):
    try:
        node = parse(text)
    except FormulaError:
        return
    assert parse(deparse(node)) == node


@settings(max_examples=300)
@given(expressions)
def test_the_text_of_an_updated_formula_means_the_same_model(text):
    def model(terms):
        labels = terms.variable_labels
        members = {frozenset(labels[position] for position in term) for term in terms.members}
        return members, {labels[position] for position in terms.offsets}, terms.intercept

    try:
        terms = expand(as_formula("w ~ " + text), ("x", "y"))
    except FormulaError:
        return
    updated = update_formula(terms.formula, as_formula(". ~ ."))
    assert model(expand(as_formula(str(updated)), None)) == model(terms)


@given(st.text(st.characters(min_codepoint=1), min_size=1))
def test_any_name_or_string_can_be_written_and_read(text):
    for node in (Name(text), String(text), Apply("f", (X,), (text,))):
        assert parse(deparse(node)) == node
