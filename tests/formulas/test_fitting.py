"""Formula text all the way to a fit: a result or an rlike error, and nothing else in reach."""

import contextlib
import pickle
import warnings

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from rlike import data, lm, predict, summary
from rlike.errors import FormulaError, InputError, RlikeError, RlikeWarning
from rlike.expressions.evaluator import FUNCTIONS
from rlike.formulas.trees import MAX_DEPTH
from tests.formulas.bounds import within_bounds

AIR = data("airquality").head(40).assign(g=["a", "b", "c", "d"] * 10, hot=lambda air: air.Temp > 65)

OPERANDS = "Wind Day Solar.R g hot air$Temp . 0 1 2 -1 0.5 1e9 NA NULL TRUE Inf 'a'"
operands = st.sampled_from(OPERANDS.split())
functions = st.sampled_from(sorted(name for name in FUNCTIONS if name[0].isalpha()))
operators = st.sampled_from([*"+-*/^:<&|", "==", "%%", "%in%"])
expressions = st.recursive(
    operands,
    lambda inner: (
        st.builds("{}({})".format, functions, st.lists(inner, max_size=3).map(",".join))
        | st.builds("({} {} {})".format, inner, operators, inner)
        | st.builds("{}[{}]".format, inner, inner)
    ),
    max_leaves=5,
)


@pytest.fixture(scope="module", autouse=True)
def _imported():
    """The imports of a first call are no part of a formula's cost."""
    str(summary(lm("Ozone ~ ns(Wind, 2) + pnorm(Day)", AIR)))


@settings(max_examples=400, deadline=None)
@given(st.sampled_from(["Ozone ~ {}", "Ozone ~ g * I({})", "{} ~ Temp"]), expressions)
def test_any_formula_gives_a_fit_or_an_rlike_error(frame, expression):
    with (
        within_bounds(),
        warnings.catch_warnings(action="ignore", category=RlikeWarning),
        contextlib.suppress(RlikeError),
    ):
        fit = lm(frame.format(expression), AIR, env={"air": AIR})
        assert "Call:" in str(summary(fit))
        assert len(predict(fit, AIR.head(3))) == 3


@pytest.mark.parametrize(
    "term",
    [
        "__import__('os')",
        "`__import__`('os')",
        "`__builtins__`$len",
        "len(Wind)",
        "eval('1')",
        "getattr(spy, 'secret')",
        "Wind.__class__",
        "spy.secret",
        "spy$secret",
        "spy[['secret']]",
        "spy.method()",
        "spy::method()",
        "np.load('file')",
        "np$pi",
        "np.log.reduce(Wind)",
        "AIR.to_numpy()",
        "AIR$values",
    ],
)
def test_no_attribute_builtin_or_import_is_in_reach(term):
    class Spy:
        @property
        def secret(self):
            pytest.fail("An attribute was read.")

        def method(self):
            pytest.fail("A method was called.")

    with pytest.raises(RlikeError):
        lm(f"Ozone ~ I({term})", AIR, env={"spy": Spy(), "np": np, "AIR": AIR, "__builtins__": __builtins__})


@pytest.mark.parametrize(
    "term", ["I(1:1e12)", "rep(Wind, 1e9)", "poly(Wind, 1e9, raw = TRUE)", "cut(Wind, 1e9)"]
)
def test_a_short_text_cannot_ask_for_much_memory(term):
    with within_bounds(), pytest.raises(InputError):
        lm(f"Ozone ~ {term}", AIR)


def test_the_deepest_formula_fits_predicts_and_pickles():
    depth = MAX_DEPTH - 2
    deep = pickle.loads(
        pickle.dumps(lm("Temp ~ " + "ifelse(Day > 0, " * depth + "Wind" + ", 0)" * depth, AIR))
    )
    np.testing.assert_allclose(predict(deep, AIR), predict(lm("Temp ~ Wind", AIR), AIR))


def test_a_smooth_term_is_refused():
    with pytest.raises(FormulaError, match=r"'s'|s\("):
        lm("Ozone ~ s(Wind)", AIR)
