import numpy as np
import pytest

from rlike.design.spoiled import refuse_spoiled_numbers
from rlike.expressions.values import Factor

MANY = [str(number) for number in range(100, 130)]


def text(levels, is_text=True):
    return Factor(np.arange(len(levels)), tuple(levels), is_text=is_text)


@pytest.mark.parametrize(
    ("levels", "cause"),
    [
        ([*MANY, "?"], r"'\?'.*na_strings=\['\?', 'NA'\]"),
        (["0", "1", "n/a", "#DIV/0!"], "'n/a', '#DIV/0!'"),
        ([*MANY, "<0.1", "about 5"], r"'<0.1', 'about 5'. Correct them\."),
        (["0,5", "1", "2"], "'0,5'.*dec=','"),
        ([f"{number},5" for number in MANY], "'100,5'.*dec=','"),
        ([*MANY, "1,250"], "'1,250'"),
        ([f"${number}" for number in MANY], r"'\$100'"),
        ([f"{number}.5 mm" for number in MANY], "'100.5 mm'"),
        ([f"{number}.5" for number in MANY], "to_numeric"),
    ],
)
def test_spoiled_numbers_are_refused_unless_declared_a_factor(levels, cause):
    with pytest.raises(ValueError, match=f"'power'.*{cause}.*factor"):
        refuse_spoiled_numbers("power", text(levels))
    refuse_spoiled_numbers("power", text(levels, is_text=False))


@pytest.mark.parametrize(
    "levels",
    [
        ["1", "2", "3", "4+"],
        ["0.5", "1", "None"],
        ["yes", "no", "?"],
        ["10%", "20%", "30%"],
        MANY,
        ["1", "2", "1,2"],
        [*MANY, *(f"PC {number}" for number in MANY[:10]), "LINE"],
        [f"S{number}" for number in MANY],
        [f"2024-01-{day}" for day in range(10, 30)],
        [f"{number} {word}" for number, word in enumerate("abcdefghij")],
    ],
)
def test_true_text_passes(levels):
    assert refuse_spoiled_numbers("group", text(levels)) is None
