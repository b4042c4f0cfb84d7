"""The pieces that the printouts of lm and glm share."""

from collections.abc import Iterator, Sequence

import numpy as np

from rlike.arrays import Floats, Ints, Labels
from rlike.calls.recording import Call
from rlike.formulas.lexer import is_plain_name
from rlike.reports.base import Section
from rlike.rtext import Table, as_nan, coefficient_table, format_columns, numeric_vector, round_to

QUARTILE_NAMES = ("Min", "1Q", "Median", "3Q", "Max")


def part_heading(name: str) -> str:
    """The line above an entry of a named list."""
    return f"${name}" if is_plain_name(name) else f"$`{name}`"


def residual_section(residuals: Floats, labels: Labels, digits: int, as_quartiles: bool) -> Section:
    """A summary's residuals: their quartiles, or else each one."""
    if as_quartiles:
        return numeric_vector(np.quantile(residuals, np.linspace(0, 1, 5)), QUARTILE_NAMES, digits)
    return numeric_vector(residuals, labels, digits)


def call_sections(call: Call) -> Iterator[Section]:
    yield from ("\nCall:", *call.lines(), "")


def coefficient_sections(
    tests: Floats,
    estimable: Ints,
    names: Sequence[str],
    columns: Sequence[str],
    digits: int,
    signif_stars: bool,
) -> Iterator[Section]:
    """A summary's table, with a row of NA for each aliased coefficient."""
    if not names:
        yield "No Coefficients"
        return
    aliased = len(names) - len(estimable)
    yield f"Coefficients: ({aliased} not defined because of singularities)" if aliased else "Coefficients:"
    whole = np.full((len(names), len(columns)), np.nan)
    whole[estimable] = as_nan(tests)
    yield from coefficient_table(whole, names, columns, digits, signif_stars)


def deleted_rows_text(count: int) -> str:
    return f"{count} observation{'s' * (count != 1)} deleted due to missingness"


def correlation_sections(correlation: Floats, names: Sequence[str], digits: int) -> Iterator[Section]:
    """The lower triangle of the correlations between the coefficients, as a summary prints it."""
    if len(names) < 2:
        return
    cells = np.array(format_columns(round_to(correlation, 2), digits, nsmall=2))
    cells[np.tril_indices(len(names))] = ""
    yield "\nCorrelation of Coefficients:"
    yield Table(cells[:-1, 1:].tolist(), names[1:], names[:-1], right=False)
