"""The focal terms of `ggpredict`: a variable's name, and in brackets the values to predict at."""

import re

import numpy as np

from rlike.arrays import Floats
from rlike.errors import InputError, LimitError, listing
from rlike.expressions.coerce import text_numbers
from rlike.expressions.population import moments, quantiles_of
from rlike.expressions.values import Matrix, Numeric, Value, length
from rlike.formulas.nodes import Name
from rlike.formulas.trees import variable_names
from rlike.means.cells import level_labels
from rlike.means.reference import MOST_ROWS, Model
from rlike.means.variables import Variable, population_of
from rlike.numerics.breaks import pretty

MOST_DISTINCT = 200
_FEW_ALONG, _FEW_GROUPS = 20, 10
_QUANTILES = {
    **dict.fromkeys(("quart", "quartiles", "fivenum"), (0, 0.25, 0.5, 0.75, 1)),
    **dict.fromkeys(("quart2", "quartiles2", "threenum"), (0.25, 0.5, 0.75)),
    "terciles": (0, 1 / 3, 2 / 3, 1),
    "terciles2": (1 / 3, 2 / 3),
    "minmax": (0, 1),
}
_SHORTCUTS = ("all", "meansd", "zeromax", *_QUANTILES)
_RANGE = re.compile(r"(?P<first>[^:\s]+)\s*:\s*(?P<last>[^:\s,]+)(?:[\s,]+by\s*=\s*(?P<step>\S+))?")


def split_term(term: str, known: tuple[str, ...]) -> tuple[str, str | None]:
    """The name, and what is in brackets after it."""
    found = None if term in known else re.fullmatch(r"(.*?)\s*\[(.*)\]\s*", term, re.S)
    name, values = (found[1], found[2].strip()) if found else (term, None)
    return name if name in known else name.strip().strip("`"), values


def focal_values(model: Model, variable: Variable, text: str | None, is_first: bool) -> Value:
    """The values that `text` spells, or else those that suit the x axis or a grouping."""
    if isinstance(variable.mean, Matrix):
        raise InputError(f"'{variable.name}' is a matrix, so predictions cannot be laid out along it.")
    if variable.is_factor:
        assert variable.levels is not None
        return variable.levels if text in (None, "all") else _listed_levels(variable, str(text))
    if text is None:
        return _along(model, variable) if is_first else _grouping(model, variable)
    if text == "all":
        assert variable.levels is not None
        return variable.levels
    if text in _SHORTCUTS:
        return variable.numbers(np.unique(_shortcut(model, variable, text)))
    if (numbers := _spelled_numbers(text)) is not None:
        return variable.chosen(numbers, "terms")
    if getattr(variable.mean, "unit", ""):
        return variable.chosen([part.strip() for part in text.split(",")], "terms")
    raise InputError(
        f"Cannot read '{variable.name} [{text}]'. Write numbers, as in [1, 2.5], [0:10] or [0:1 by=0.1], or "
        f"one of {listing(_SHORTCUTS, len(_SHORTCUTS))}."
    )


def _listed_levels(variable: Variable, text: str) -> Value:
    assert variable.levels is not None
    known = level_labels(variable.levels)
    parts = [text] if text in known else [part.strip().strip("'\"") for part in text.split(",")]
    numbers = None if set(parts) <= set(known) or ":" not in text else _spelled_numbers(text)
    return variable.chosen(parts if numbers is None else numbers, "terms")


def _spelled_numbers(text: str) -> Floats | None:
    if found := _RANGE.fullmatch(text):
        first, last, step = text_numbers([found["first"], found["last"], found["step"] or "1"])
        if not np.isfinite([first, last, step]).all() or not step:
            return None
        if (count := np.floor(abs((last - first) / step) + 1e-10) + 1) > MOST_ROWS:
            raise LimitError(f"[{text}] has {count:,.0f} values, and the limit is {MOST_ROWS:,}.")
        return np.asarray(first + np.copysign(step, last - first) * np.arange(count))
    numbers = text_numbers(text.split(","))
    return numbers if np.isfinite(numbers).all() else None


def _shortcut(model: Model, variable: Variable, name: str) -> Floats:
    """Summaries are rounded, as in R, since they label groups."""
    values: Floats
    population = population_of(model.data, variable.name)
    if name == "meansd":
        found = moments(population)
        values = found.mean + np.array([-1, 0, 1]) * np.sqrt(found.squares / max(found.count - 1, 1))
    elif name == "zeromax":
        values = np.array([0, model.extent(variable.name).high])
    else:
        values = quantiles_of(population, np.array(_QUANTILES[name], dtype=float))
    span = float(np.ptp(values))
    return np.round(values, 1 if variable.is_integer else max(2, 1 - int(np.floor(np.log10(span or 1)))))


def _has_few(variable: Variable, limit: int) -> bool:
    return variable.levels is not None and length(variable.levels) < limit


def _grouping(model: Model, variable: Variable) -> Value:
    if variable.levels is not None and _has_few(variable, _FEW_GROUPS):
        return variable.levels
    return variable.numbers(np.unique(_shortcut(model, variable, "meansd")))


def _along(model: Model, variable: Variable) -> Value:
    """Round numbers for a straight line. A curve stays within the data, where its terms are defined."""
    is_curved = any(
        variable.name in variable_names(node) and node != Name(variable.name) for node in model.nodes
    )
    if variable.levels is not None and (is_curved or _has_few(variable, _FEW_ALONG)):
        return variable.levels
    extent = model.extent(variable.name)
    if is_curved or (isinstance(variable.mean, Numeric) and variable.mean.unit):
        return variable.numbers(np.linspace(extent.low, extent.high, 100))
    return variable.numbers(pretty(extent.low, extent.high, 20))
