"""The lower bounds that rlike declares are the versions that CI tests."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
# The tests hand rlike these libraries' frames and fits. The rest of the test extra only runs them.
GUESTS = ("polars", "statsmodels")


def versions(lines, operator):
    return {
        requirement.name: Version(clause.version)
        for requirement in map(Requirement, lines)
        for clause in requirement.specifier
        if clause.operator == operator
    }


def required():
    extras = (line for name in Requirement(*EXTRAS["all"]).extras for line in EXTRAS[name])
    guests = (line for line in EXTRAS["test"] if Requirement(line).name in GUESTS)
    return [*PROJECT["dependencies"], *extras, *guests]


def test_every_requirement_has_a_lower_bound():
    assert set(versions(required(), ">=")) == {Requirement(line).name for line in required()}


def test_the_oldest_versions_are_the_lower_bounds():
    pins = [line for line in (ROOT / ".ci/oldest.txt").read_text().splitlines() if not line.startswith("#")]
    assert versions(pins, "==") == versions(required(), ">=")
