"""help() explains every parameter and result, and every name that a fit shows is described somewhere."""

import inspect
import re
from functools import cache
from pathlib import Path

import pytest

import rlike
from tests.fitters.registry import every_fitter, training_rows

SECTION = r"^{}\n-+\n(.*?)(?=^\w+\n-+\n|^>>>|\Z)"
ENTRY = re.compile(r"^(\S.*)\n +\S", re.M)
LONGEST_PARAMETER = 80


def section(text, title):
    found = re.search(SECTION.format(title), text, re.M | re.S)
    return found[1].strip() if found else ""


def faults_in_help(function, needs_returns=True):
    text, signature = inspect.getdoc(function) or "", inspect.signature(function)
    parameters = {name: one for name, one in signature.parameters.items() if name != "self"}
    explained = set(re.findall(r"\w+", " ".join(ENTRY.findall(section(text, "Parameters")))))
    takes_any = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
    faults = [f"'{name}' is not explained" for name in parameters if name not in explained]
    faults += [f"'{name}' is no parameter" for name in explained - set(parameters) if not takes_any]
    faults += [
        f"'{name}' is hard to read in the signature"
        for name, one in parameters.items()
        if one.annotation is not one.empty or "object at 0x" in str(one) or len(str(one)) > LONGEST_PARAMETER
    ]
    if not re.match(r"(?!Parameters\n|Returns\n|>>>)\S", text):
        faults.append("there is no summary")
    if (needs_returns or parameters) and not section(text, "Returns"):
        faults.append("the result is not explained")
    return faults


@cache
def manual_words():
    """The words that the manual sets as code, outside its examples."""
    pages = (Path(__file__).parents[1] / "docs").glob("*.md")
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages if page.stem != "architecture")
    spans = re.findall(r"`([^`\n]+)`", re.sub(r"^```.*?^```", "", text, flags=re.M | re.S))
    return set(re.findall(r"\w+", " ".join(spans)))


@pytest.mark.parametrize("name", rlike.__all__)
def test_a_public_function_explains_its_parameters_and_result(name):
    assert faults_in_help(getattr(rlike, name)) == []


@every_fitter
def test_a_fit_describes_its_methods_and_parts(fitter):
    fit = fitter.fit(training_rows())
    shown = {name for name in (*dir(fit), *rlike.names(fit)) if not name.startswith("_")}
    methods = [name for name in sorted(shown) if callable(getattr(type(fit), name, None))]
    # The summary of a method without parameters says what it returns.
    faults = {name: faults_in_help(getattr(type(fit), name), needs_returns=False) for name in methods}
    assert {name: found for name, found in faults.items() if found} == {}
    in_class = re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", inspect.getdoc(type(fit)))))
    assert sorted(shown - manual_words() - set(in_class)) == []


def test_gaps_in_a_docstring_are_caught():
    def scaled(x, by: float = 1, key=object()):  # noqa: B008
        """Scales.

        Parameters
        ----------
        x, gone, key
            The values, and `by` in passing.
        """

    assert faults_in_help(scaled) == [
        "'by' is not explained",
        "'gone' is no parameter",
        "'by' is hard to read in the signature",
        "'key' is hard to read in the signature",
        "the result is not explained",
    ]
