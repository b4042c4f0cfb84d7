"""The pieces of fixest's printout."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rlike.arrays import Floats
from rlike.reports.base import Section
from rlike.rtext import Table, as_nan, format_number, format_numbers, round_to
from rlike.rtext.coefmat import stars

LEGEND = "0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"
_SMALLEST_P = 2.2e-16
_LONGEST_TITLE, _NOTE_WIDTH = 73, 72


class Test(NamedTuple):
    """A test of the instruments. `df` holds two numbers for an F test, and one for a chi-squared test."""

    stat: float
    p: float
    df: tuple[int, ...]


def title_lines(model: str, response: str) -> str:
    line = f"{model}, Dep. Var.: {response}"
    return line if len(line) <= _LONGEST_TITLE else f"{model}\nDep. Var.: {response}"


def scientific(x: float, digits: int) -> str:
    """As 8.013e-5 or 2.4e+9."""
    mantissa, exponent = f"{x:.{digits - 1}e}".split("e")
    return f"{mantissa.rstrip('0').rstrip('.')}e{int(exponent):+d}"


def short_number(x: float) -> str:
    size = abs(x)
    if not math.isfinite(x):
        return "NaN" if math.isnan(x) else format_number(x)
    if size >= 1e9 or 0 < size < 1e-3:
        return scientific(x, 4)
    return f"{x:,.1f}" if size >= 10 else f"{x:.{6 if size < 1 else 5}f}".rstrip("0").rstrip(".")


def _rounded(values: Floats) -> list[str]:
    """The smallest number of a column keeps about six digits, or three if it is tiny."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    power = math.log10(sizes.min()) if len(sizes) else 0.0
    decimals = max(1, 6 - math.ceil(power)) if power > 0 else math.ceil(-power) + 2 if power < -5 else 6
    return format_numbers(as_nan(round_to(values, decimals)))


def coefficient_sections(
    tests: Floats, names: Sequence[str], headings: Sequence[str], collinear: Sequence[str], signif_stars: bool
) -> Iterator[Section]:
    p_values = as_nan(tests[:, 3])
    is_tiny = p_values < _SMALLEST_P
    shown = format_numbers(np.where(is_tiny, 1.0, p_values), 5)
    columns = [
        *(_rounded(column) for column in tests[:, :3].T),
        ["< 2.2e-16" if tiny else text for tiny, text in zip(is_tiny, shown, strict=True)],
    ]
    codes = [code.ljust(3) if (code := stars(p).strip()) else "" for p in p_values]
    yield (
        Table([*columns, codes], names, [*headings, ""]) if signif_stars else Table(columns, names, headings)
    )
    if collinear:
        yield textwrap.fill(
            f"... {collinear_text(collinear)}", _NOTE_WIDTH, break_long_words=False, break_on_hyphens=False
        )
    if signif_stars:
        yield f"---\nSignif. codes:  {LEGEND}"


def collinear_text(names: Sequence[str]) -> str:
    *first, last = (
        names if len(names) <= 3 else [*names[:2], f"{len(names) - 2} others [full set in $collin.var]"]
    )
    listed = f"{', '.join(first)} and {last}" if first else last
    count = "1 variable was" if len(names) == 1 else f"{len(names)} variables were"
    return f"{count} removed because of collinearity ({listed})"


def on_the_point(texts: Sequence[str]) -> list[str]:
    """Padded to one width, with the decimal points in line."""
    wholes = [len(text.partition(".")[0]) for text in texts]
    padded = [" " * (max(wholes) - whole) + text for whole, text in zip(wholes, texts, strict=True)]
    return [text.ljust(max(map(len, padded))) for text in padded]


def statistic_lines(left: dict[str, float], right: dict[str, float]) -> str:
    """Two columns of labelled numbers. A NaN on the right leaves its place blank."""
    columns = []
    for named in (left, right):
        numbers = on_the_point(["" if math.isnan(value) else short_number(value) for value in named.values()])
        cells = [f"{name}: {text}" for name, text in zip(named, numbers, strict=True)]
        width = max(map(len, cells))
        blanks = [math.isnan(value) for value in named.values()]
        column = [("" if blank else cell).rjust(width) for cell, blank in zip(cells, blanks, strict=True)]
        columns.append(column + [" " * width] * (max(len(left), len(right)) - len(column)))
    return "\n".join(map("   ".join, zip(*columns, strict=True)))


def test_lines(tests: dict[str, Test]) -> str:
    statistics = format_numbers(as_nan(round_to(np.array([test.stat for test in tests.values()]), 5)), 5)
    p_values = [
        "< 2.2e-16" if test.p < _SMALLEST_P else f"= {short_number(test.p)}" for test in tests.values()
    ]
    width, p_width = max(map(len, tests)), max(map(len, p_values))
    return "\n".join(
        f"{name:>{width}}: stat = {statistic}, p {p:<{p_width}}, "
        f"on {' and '.join(f'{df:,}' for df in test.df)} DoF."
        for (name, test), statistic, p in zip(tests.items(), statistics, p_values, strict=True)
    )
