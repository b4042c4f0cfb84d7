"""The errors for R's functions that rlike leaves to others."""

from pathlib import Path

import pytest

import rlike
from rlike import signposts
from rlike.errors import FormulaError


def test_an_attribute_says_what_to_use():
    with pytest.raises(AttributeError, match=r"tapply.*groupby"):
        rlike.tapply  # noqa: B018
    assert not hasattr(rlike, "as_numeric")


def test_an_import_says_what_to_use():
    with pytest.raises(ImportError, match="RandomForestRegressor"):
        from rlike import randomForest  # noqa: F401


def test_a_formula_says_what_to_use_unless_the_user_has_such_a_function():
    cars = rlike.data("cars")
    with pytest.raises(FormulaError, match=r"sapply.*list comprehension"):
        rlike.lm("dist ~ sapply(speed)", cars)
    assert len(rlike.lm("dist ~ sapply(speed)", cars, env={"sapply": lambda x: x}).coefficients) == 2


def test_no_signpost_stands_before_a_public_name_or_twice():
    names = [name for group in signposts.SIGNPOSTS.values() for row in group for name in row.split()]
    assert len(names) == len(set(names))
    assert not [name for name in rlike.__all__ if signposts.signpost(name)]


def test_the_page_is_the_table():
    page = Path(__file__).parents[1] / "docs" / "elsewhere.md"
    assert page.read_text(encoding="utf-8").strip() == signposts.page()
