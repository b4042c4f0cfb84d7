"""What a subset search is asked to do, checked once and then run on any rows."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rlike.arguments import match_option, whole_number
from rlike.design.formula_design import FormulaDesign
from rlike.design.model_data import AnyData
from rlike.design.scope import TrainingScope
from rlike.errors import InputError, LimitError, listing, suggestion
from rlike.expressions.evaluator import evaluate
from rlike.expressions.indexing import positions
from rlike.formulas.grammar import parse

METHODS = ("exhaustive", "backward", "forward", "seqrep")
MAX_NBEST = 10_000
_MAX_CELLS = 500_000_000
_COLUMN_NUMBERS = re.compile(r"[-c(),:\s]*\d[-c(),:\s\d]*")


@dataclass(frozen=True, slots=True)
class Plan:
    """The checked settings of a search. Columns count from 0, and `nvmax` includes the forced ones."""

    method: str
    nbest: int
    nvmax: int
    nested: bool
    forced: tuple[int, ...]
    free: tuple[int, ...]
    barred: tuple[int, ...]

    @property
    def candidates(self) -> tuple[int, ...]:
        return self.forced + self.free

    @property
    def order(self) -> tuple[int, ...]:
        """The order in which reports list the columns."""
        return self.forced + self.free + self.barred


def plan_for(
    data: AnyData,
    method: object,
    nbest: object,
    nvmax: object,
    force_in: object,
    force_out: object,
    nested: bool | None,
) -> Plan:
    width = len(data.names)
    forced, barred = _columns(data, force_in, "force_in"), _columns(data, force_out, "force_out")
    if both := sorted(forced & barred):
        raise InputError(f"'force_in' and 'force_out' both name {listing([data.names[at] for at in both])}.")
    free = tuple(sorted(set(range(width)) - forced - barred))
    if not free:
        reason = "every column is forced in or out" if width else "the model has no predictors"
        raise InputError(f"There is nothing to select: {reason}.")
    largest = width if nvmax is None or nvmax == math.inf else min(whole_number(nvmax, "nvmax"), width)
    if largest <= len(forced):
        raise InputError(f"'nvmax' counts the columns of 'force_in', so it must be more than {len(forced)}.")
    count = whole_number(nbest, "nbest")
    sizes = largest if data.is_partitioned else min(largest, data.n)
    if count > MAX_NBEST or count * sizes * width > _MAX_CELLS:
        raise LimitError(
            f"nbest={count:,} with nvmax={largest:,} would keep too many subsets. The limits are "
            f"{MAX_NBEST:,} of each size, and {_MAX_CELLS:,} cells in their table."
        )
    return Plan(
        match_option(method, "method", METHODS),
        count,
        largest,
        count == 1 if nested is None else bool(nested),
        tuple(sorted(forced)),
        free,
        tuple(sorted(barred)),
    )


def _columns(data: AnyData, given: Any, argument: str) -> set[int]:
    """The columns meant by names of columns or terms, by a mask, or by R's numbers in a string."""
    if given is None:
        return set()
    names = data.names
    if isinstance(given, pd.Series) and given.dtype == bool and given.index.isin(names).all():
        given = given.index[given]
    items = list(given) if pd.api.types.is_list_like(given) else [given]
    if all(isinstance(item, str) for item in items):
        return {at for item in items for at in _named(data, item, argument)}
    if not all(isinstance(item, bool | np.bool_) for item in items):
        raise InputError(
            f"Bare numbers in '{argument}' could count columns from 0 or from 1. Pass names such as "
            f'"{names[0]}", a mask of True and False, or a string such as "c(1, 3)", which counts from 1.'
        )
    if len(items) != len(names):
        raise InputError(
            f"The mask '{argument}' has length {len(items)}, but there are {len(names)} columns."
        )
    return set(np.flatnonzero(items).tolist())


def _named(data: AnyData, name: str, argument: str) -> list[int]:
    names = data.names
    if names.count(name) > 1:
        raise InputError(f"Two columns are called '{name}'. Rename one, or give '{argument}' a mask.")
    if name in names:
        return [names.index(name)]
    terms = data.design.terms.term_labels if isinstance(data.design, FormulaDesign) else ()
    if name in terms:
        return [int(at) for at in np.flatnonzero(data.predictors.layout.term_of == terms.index(name))]
    if f"`{name}`" in (*names, *terms):
        return _named(data, f"`{name}`", argument)
    if _COLUMN_NUMBERS.fullmatch(name):
        chosen = positions(evaluate(parse(name), TrainingScope(None, {}, None), {}), len(names), argument)
        return [int(at) for at in chosen]
    hint = suggestion(name, [*names, *terms]) or f" The columns are {listing(names)}."
    raise InputError(f"'{argument}' names '{name}', which is not a column of the model.{hint}")
