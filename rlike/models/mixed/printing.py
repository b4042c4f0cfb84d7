"""The pieces of lme4's printouts."""

from collections.abc import Iterator, Sequence

import numpy as np

from rlike.arrays import Floats
from rlike.calls.recording import Call
from rlike.formulas.deparse import deparse_lines
from rlike.numerics.covariances import correlation_of
from rlike.reports.base import Section
from rlike.rtext import WIDTH, Table, Vector, display_width, format_number, format_numbers, round_to
from rlike.rtext.abbreviate import abbreviate

_HEADINGS = {
    "formula": "Formula:",
    "data": "   Data:",
    "weights": "Weights:",
    "offset": " Offset:",
    "control": "Control:",
    "subset": " Subset:",
}


def filled(*pieces: str) -> str:
    """R's cat(fill = TRUE)."""
    lines = [pieces[0]]
    for piece in pieces[1:]:
        lines[-1] += " "
        if display_width(lines[-1] + piece) >= WIDTH + 1:
            lines.append("")
        lines[-1] += piece
    return "\n".join(lines)


def call_lines(call: Call, with_control: bool) -> Iterator[str]:
    given = dict(call.arguments)
    for name, heading in _HEADINGS.items():
        if name in given and (with_control or name != "control"):
            yield filled(heading, *deparse_lines(given[name]))


def criteria_vector(criteria: "dict[str, float]", decimals: int) -> Vector:
    """The table of AIC, BIC and so on, whose last entry is a count."""
    values = list(criteria.values())
    cells = format_numbers(round_to(np.array(values, float), decimals))
    return Vector([*cells[:-1], format_number(int(values[-1]))], list(criteria))


def correlation_sections(covariance: Floats, names: Sequence[str]) -> Iterator[Section]:
    values = round_to(correlation_of(covariance), 3)
    cells = np.array(format_numbers(values, 3, 3), object).reshape(values.shape)
    cells[np.tril_indices(len(names))] = ""
    yield "\nCorrelation of Fixed Effects:"
    yield Table(cells[:-1, 1:].tolist(), abbreviate(names, 11)[1:], abbreviate(names, 6)[:-1], right=False)


def dropped_columns_text(count: int) -> str:
    noun = "column / coefficient" if count == 1 else "columns / coefficients"
    return f"fixed-effect model matrix is rank deficient so dropping {count} {noun}"
