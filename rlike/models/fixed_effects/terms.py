"""fixest's ways of choosing and renaming the coefficients of a table or a plot."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from rlike.arguments import as_strings
from rlike.design.layout import INTERCEPT
from rlike.errors import InputError
from rlike.inference.regression_table import matcher


def as_dict(given: object, argument: str) -> dict[str, Any]:
    """R's named vector, given as a dict or a Series."""
    if not isinstance(given, Mapping | pd.Series | None):
        raise InputError(f"'{argument}' must be a dict, not {type(given).__name__}.")
    return {} if given is None else {str(name): value for name, value in given.items()}


def chosen_rows(
    names: Sequence[str],
    keep: str | Sequence[str] | None,
    drop: str | Sequence[str] | None,
    order: str | Sequence[str] | None,
    raw: Sequence[str] | None = None,
) -> list[int]:
    """The places of the names to show. A pattern that starts with "%" is matched to the `raw` names."""

    def matches(given: str | Sequence[str] | None) -> list[list[bool]]:
        return [_matches(one, names, raw or names) for one in as_strings(given)]

    kept, dropped, ranks = matches(keep), matches(drop), matches(order)
    rows = [at for at in range(len(names)) if not kept or any(one[at] for one in kept)]
    rows = [at for at in rows if not any(one[at] for one in dropped)]
    return sorted(rows, key=lambda at: next((rank for rank, one in enumerate(ranks) if one[at]), len(ranks)))


def _matches(pattern: str, names: Sequence[str], raw: Sequence[str]) -> list[bool]:
    text = pattern.removeprefix("!")
    search = matcher(text.removeprefix("%"), "keep, drop or order")
    return [search(name) != (text != pattern) for name in (raw if text.startswith("%") else names)]


def renamed(name: str, labels: Mapping[str, str], times: str = " x ") -> str:
    """`year::1984:treated` becomes `treated x year = 1984`, with each variable under its label."""
    if name in labels:
        return labels[name]
    name = name.removeprefix("fit_")
    if name in labels or name == INTERCEPT:
        return labels.get(name, "Constant")
    # A colon inside brackets belongs to an expression.
    parts = [part.partition("::") for part in re.split(r"(?<!:):(?!:)(?![^()]*\))", name)]
    parts.sort(key=lambda part: bool(part[1]))
    return times.join(
        labels.get(variable, variable) + (f" = {labels.get(value, value)}" if mark else "")
        for variable, mark, value in parts
    )
