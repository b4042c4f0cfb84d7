import gc
import importlib.util
import pickle
import weakref

import numpy as np
import pandas as pd
import pytest

from rlike.formulas.grammar import parse
from tests.notebook import run_cell

# Fitters that stand inside the package, as real ones do.
FITTERS = """
from rlike.arguments import public
from rlike.calls.recording import record_call
from rlike.calls.sites import argument_texts
from rlike.errors import caller_frame

@public
def lm(formula, data=None, subset=None, weights=None, na_action="na.omit", contrasts=None, tol=0, env=None):
    return record_call(lm, locals())

def cv_fit(x, y=None, family="gaussian", alpha=1, lambda_=None, type_measure="mse", nfolds=10):
    return record_call(cv_fit, locals(), dots=("family", "alpha"))

def subsets(formula, data=None, nbest=1, nvmax=8):
    return record_call(subsets, locals(), name="subsets.formula", as_typed=True)

def texts(*values):
    return argument_texts(caller_frame(), "texts", values)

def na_exclude(frame): ...

def refit(formula, frame):
    return lm("y ~ 1", frame)

class Fit:
    lambda_min = 1

    def update(self, formula=None, **changes):
        return record_call(Fit.update, locals())

def update(fit, formula=None, **changes):
    return fit.update(formula, **changes)
"""


@pytest.fixture
def scope():
    rl = importlib.util.module_from_spec(importlib.util.spec_from_loader("rlike.fitters", None))
    exec(FITTERS, vars(rl))
    names = {name: value for name, value in vars(rl).items() if not name.startswith("_")}
    frame = pd.DataFrame({"x": [1.0, 2.0], "y": [3.0, 5.0]})
    return {**names, "rl": rl, "np": np, "d": frame, "x": np.ones((2, 2)), "f": "y ~ x", "fit": rl.Fit()}


def with_source(code, scope):
    return run_cell(code, scope)[0]


def without_source(code, scope):
    *setup, last = code.split("\n\n")
    exec("\n".join([*setup, f"result = {last}"]), scope)
    return scope["result"]


@pytest.fixture(params=[with_source, without_source])
def run(request, scope):
    return lambda code: request.param(code, scope)


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("lm('y~x', d)", "lm(formula = y ~ x, data = d)"),
        ("rl.lm(data=d, formula='y~x')", "lm(formula = y ~ x, data = d)"),
        ("lm(f, data=d, tol=1e-7)", "lm(formula = f, data = d, tol = 1e-07)"),
        ("lm(f'{f}+I(x**{2})', data=d)", "lm(formula = y ~ x + I(x^2), data = d)"),
        ("lm('y ~ ' + '+'.join(['a', 'b']))", "lm(formula = y ~ a + b)"),
        ("lm(f, weights='1/x', subset='x>1')", "lm(formula = f, subset = x > 1, weights = 1/x)"),
        ("lm(f, weights=1 / (d['x'] + d.y) ** 2)", "lm(formula = f, weights = 1/(d$x + d$y)^2)"),
        ("lm(f, subset=~(d.x > 1) & (d.y < 2))", "lm(formula = f, subset = !d$x > 1 & d$y < 2)"),
        ("lm(f, na_action='na.fail')", 'lm(formula = f, na.action = "na.fail")'),
        ("lm(f, na_action=na_exclude)", "lm(formula = f, na.action = na.exclude)"),
        ("lm(f, contrasts={'g': 'contr.sum'})", 'lm(formula = f, contrasts = list(g = "contr.sum"))'),
        ("lm(f, contrasts={'a b': 1, 'c': None})", "lm(formula = f, contrasts = list(`a b` = 1, c = NULL))"),
        ("lm(f, data=d[d.x > 1])", "lm(formula = f, data = d[d.x > 1])"),
        ("lm(f, data=d.dropna())", "lm(formula = f, data = d.dropna())"),
        ("lm(f, weights=x[0])", "lm(formula = f, weights = x[0])"),
        ("lm('y ~ (')", 'lm(formula = "y ~ (")'),
        (
            "cv_fit(x, np.log(d.y), lambda_=[1, 0.5, -2])",
            "cv.fit(x = x, y = log(d$y), lambda = c(1, 0.5, -2))",
        ),
        ("cv_fit(x, lambda_=fit.lambda_min)", "cv.fit(x = x, lambda = fit$lambda.min)"),
        ("lm(f, env={})", "lm(formula = f)"),
        ("cv_fit(x, True, lambda_=-np.inf)", "cv.fit(x = x, y = TRUE, lambda = -Inf)"),
        ("cv_fit(x, alpha=0, family='a', nfolds=5)", 'cv.fit(x = x, nfolds = 5, alpha = 0, family = "a")'),
        ("cv_fit(cv_fit(x, type_measure=1))", "cv.fit(x = cv.fit(x, type.measure = 1))"),
        ("subsets('y~.', nvmax=3, data=d)", "subsets.formula(y ~ ., nvmax = 3, data = d)"),
        ("é = d\n\n('é', lm(\n    'y~é',  # why\n    data=é,\n))[1]", "lm(formula = y ~ é, data = é)"),
        ("model = lm\n\nmodel(f, d)", "lm(formula = f, data = d)"),
        ("def go(a, b):\n    return lm(a, b)\n\ngo(f, d)", "lm(formula = a, data = b)"),
        ("[lm(f'y ~ {v}', d) for v in 'ab'][1]", "lm(formula = y ~ b, data = d)"),
        ("[lm(f, d) for _ in range(99)][-1]", "lm(formula = f, data = d)"),
    ],
)
def test_a_call_shows_the_callers_words(scope, code, shown):
    assert str(with_source(code, scope)) == shown


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("rl.lm(data=d, formula='y~x')", "lm(formula = y ~ x, data = d)"),
        ("lm(f, data=d, tol=1e-7)", "lm(formula = y ~ x, data = d, tol = 1e-07)"),
        ("lm(f, weights='1/x', subset='x>1')", "lm(formula = y ~ x, subset = x > 1, weights = 1/x)"),
        ("lm(f, na_action='na.fail')", 'lm(formula = y ~ x, na.action = "na.fail")'),
        ("lm(f, na_action=na_exclude)", "lm(formula = y ~ x, na.action = na.exclude)"),
        ("lm(f, contrasts={'g': 'contr.sum'})", 'lm(formula = y ~ x, contrasts = list(g = "contr.sum"))'),
        ("w = [1, 2]\n\nlm(f, d, weights=w)", "lm(formula = y ~ x, data = d, weights = w)"),
        ("lm(f, d.dropna(), weights=x[0])", "lm(formula = y ~ x, data = <DataFrame>, weights = <ndarray>)"),
        ("subsets('y~.', d, nvmax=3)", "subsets.formula(y ~ ., data = d, nvmax = 3)"),
        ("def go(a, b):\n    return lm(a, b)\n\ngo(f, d)", "lm(formula = y ~ x, data = b)"),
        ("[lm(f'y ~ {v}', d) for v in 'ab'][1]", "lm(formula = y ~ b, data = d)"),
    ],
)
def test_without_source_a_call_shows_variables_and_constants(scope, code, shown):
    assert str(without_source(code, scope)) == shown


def test_a_test_names_plain_variables(run):
    test = run("from rlike import t_test\nbefore, after = [1, 2, 4], np.arange(5)\n\nt_test(before, after)")
    assert "data:  before and after" in str(test)


def test_aic_names_plain_variables(run):
    setup = "import rlike\na, b = (rlike.lm(f, rlike.data('cars')) for f in ('dist ~ 1', 'dist ~ .'))"
    assert list(run(setup + "\n\nrlike.AIC(b, a)").index) == ["b", "a"]


def test_positional_arguments_are_named_if_all_can_be(run):
    assert run("texts(x, d)") == ["x", "d"]
    assert run("texts(*[x, d.copy()])") is None


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("lm(*['y~x', d])", "lm(formula = y ~ x, data = d)"),
        ("lm('y~x', **{'data': d, 'tol': 0.5})", "lm(formula = y ~ x, data = d, tol = 0.5)"),
        ("list(map(lm, ['y~x'], [d]))[0]", "lm(formula = y ~ x, data = d)"),
        ("next(map(lm, ['y~x']))", "lm(formula = y ~ x)"),
        ("import functools\nlm = functools.partial(lm, 'y~x')\n\nlm(d)", "lm(formula = y ~ x, data = d)"),
        ("refit('a ~ b', d)", "lm(formula = y ~ 1, data = d)"),
        ("lm(*['y~x', d.copy()])", "lm(formula = y ~ x, data = <DataFrame>)"),
        ("lm(*['y~x'], **{'subset': [True] * 99})", "lm(formula = y ~ x, subset = <list>)"),
        ("lm(*['y~x'], **{'weights': [1, 2]})", "lm(formula = y ~ x, weights = c(1, 2))"),
    ],
)
def test_an_indirect_call_shows_its_own_arguments_and_no_data(run, code, shown):
    assert str(run(code)) == shown


def test_one_place_may_call_several_functions(scope):
    calls = with_source("[g(f, d) for g in (lm, cv_fit, lambda *_: next(map(lm, ['a~b'])))]", scope)
    assert list(map(str, calls)) == [
        "lm(formula = f, data = d)",
        "cv.fit(x = f, y = d)",
        "lm(formula = a ~ b)",
    ]


def test_a_branch_is_not_mistaken_for_its_last_arm(scope):
    code = "lm('y~x', d if f else x)"
    assert with_source(code, scope).text("data") == "d if f else x"
    assert without_source(code, scope).text("data") == "d"


def test_a_very_long_python_expression_does_not_stop_the_fit(scope):
    call = with_source("lm(f, weights=" + "\n+".join("x" * 450) + ")", scope)
    assert call.text("weights").endswith("x + x")


def test_an_edited_file_does_not_mislead(tmp_path, scope):
    script = tmp_path / "script.py"
    script.write_text("result = other(a, b)\n")
    exec(compile("result = lm('y~x',d)\n", str(script), "exec"), scope)
    assert str(scope["result"]) == "lm(formula = y ~ x, data = d)"


def test_long_calls_wrap_as_in_r(run):
    call = run("mtcars = d.copy()\n\nlm('mpg ~ wt + hp', data=mtcars, subset='cyl > 4', weights='1/disp')")
    assert call.lines() == [
        "lm(formula = mpg ~ wt + hp, data = mtcars, subset = cyl > 4, ",
        "    weights = 1/disp)",
    ]
    assert (call.text("data"), call.text("tol")) == ("mtcars", None)


@pytest.mark.parametrize("update", ["fit.update(", "update(fit, ", "rl.update(fit, "])
def test_update_replaces_adds_and_drops(run, update):
    call = run("lm(f, d, weights='w', tol=0.1)")
    changes = run(update + "'. ~ . + z', subset='x > 0', data=x, weights=None)")
    assert changes.text("self") == "fit"
    changed = call.changed(changes, drop=["tol"], formula=parse("y ~ x + z"))
    assert str(changed) == "lm(formula = y ~ x + z, data = x, subset = x > 0)"


def test_a_call_pickles_and_holds_no_data(run, scope):
    call = run("def go(frame):\n    return lm('y ~ x', frame, weights=frame.x)\n\ngo(d)")
    frame = weakref.ref(scope.pop("d"))
    gc.collect()
    assert frame() is None
    assert pickle.loads(pickle.dumps(call)) == call
