"""What help() shows for the public names."""

import doctest
import inspect
import re
from pathlib import Path

import pytest

import rlike
from rlike.generics import results
from tests.fitters.registry import every_fitter, training_rows

USAGE = re.compile(r"^(?P<fitters>\w[\w, ]*?)  +(?P<generic>\w+)\(fit, (?P<arguments>.*)\)$", re.M)


@pytest.mark.parametrize("name", rlike.__all__)
def test_a_public_name_has_a_description_and_an_example_that_pytest_runs(name):
    value = getattr(rlike, name)
    text = inspect.getdoc(value) or ""
    assert text.partition(">>>")[0].strip()
    assert doctest.DocTestParser().get_examples(text)
    collected = doctest.DocTestFinder().find(inspect.getmodule(value))
    assert any(test.docstring == value.__doc__ for test in collected)


@every_fitter
def test_the_usage_lines_of_the_generics_are_true(fitter):
    fit = fitter.fit(training_rows())
    lines = [
        line
        for generic in (results.summary, results.coef, results.predict)
        for line in USAGE.finditer(inspect.getdoc(generic))
    ]
    assert {line["generic"] for line in lines} == {"summary", "coef", "predict"}
    for line in lines:
        if fitter.function.__name__ in line["fitters"].split(", "):
            shown = line["arguments"].split(", ")
            assert list(inspect.signature(getattr(fit, line["generic"])).parameters)[: len(shown)] == shown


def test_a_generic_shows_rs_arguments():
    assert str(inspect.signature(rlike.predict)).startswith("(object, newdata=None, se_fit=False, scale=None")
    assert {"s", "ncomp", "id"} <= set(inspect.signature(rlike.coef).parameters)


def test_the_table_of_functions_lists_each_public_name_once():
    page = (Path(__file__).parents[1] / "docs" / "functions.md").read_text(encoding="utf-8")
    tables = page.partition("\n## Functions\n")[2].partition("\n## ")[0]
    cells = [line.split("|")[2] for line in tables.splitlines() if line.startswith("|")]
    assert sorted(re.findall(r"`(\w+)`", "".join(cells))) == sorted(rlike.__all__)
