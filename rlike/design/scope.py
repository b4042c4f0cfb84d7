"""Where the names in a formula are looked up: the data, then the caller's variables."""

import builtins
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from rlike.design.caller import Environment, OutOfReach, caller_environment
from rlike.design.keeping import Checksum, keep
from rlike.design.sources import Index, PartitionedSource, Source, as_source, is_lazy, run_once
from rlike.errors import FormulaError, listing, suggestion
from rlike.expressions.callables import is_users_own
from rlike.expressions.convert import as_value
from rlike.expressions.evaluator import FUNCTIONS
from rlike.expressions.foreign import library_of
from rlike.expressions.values import Value, length, take
from rlike.pairing import Pairing, labels_of
from rlike.row_results import row_vector

__all__ = ["Environment", "TrainingScope", "caller_environment"]

# All that `fit$` can reach.
_PER_ROW_PARTS = ("residuals", "fitted.values", "linear.predictors")


@dataclass
class TrainingScope:
    """Looks names up for a fit, and notes what it found so that the fit can stand on its own.

    `seen` holds the value of each variable, and `captured` what came from the environment. `index` is
    the data's. `by_label` names the caller's Series that hold more rows than that, to be cut down to it.
    """

    source: Source | None
    environment: Environment
    index: "Index | None" = None
    seen: dict[str, Value] = field(default_factory=dict)
    captured: dict[str, object] = field(default_factory=dict)
    checksums: list[Checksum] = field(default_factory=list)
    by_label: Collection[str] = ()
    outside: dict[str, object] = field(default_factory=dict)
    """The variables that are not columns of the data, as the caller holds them."""
    tables: dict[str, Source] = field(default_factory=dict)

    @cached_property
    def pairing(self) -> Pairing | None:
        return None if self.index is None else Pairing(self.index)

    def value(self, name: str) -> Value | None:
        if name not in self.seen:
            found = self.source.column(name) if self.source else None
            if found is None:
                found = self._from_environment(name)
            if found is None:
                return None
            self.seen[name] = as_value(found, name)
        return self.seen[name]

    def member(self, owner: str, column: str) -> Value:
        if not self._holds(owner):
            raise self.unknown(owner)
        name = f"{owner}${column}"
        if owner not in self.tables:
            self.tables[owner] = self._table(owner, column)
        table = self.tables[owner]
        found = table.column(column)
        if found is None:
            raise FormulaError(f"'{owner}' has no column '{column}'.{suggestion(column, table.names)}")
        value = as_value(found, name)
        # Its row numbers stand in for the column, which may not be of a type that pandas holds.
        places = (
            row_vector(np.arange(length(value)), table.index) if length(value) == len(table.index) else None
        )
        paired = self._paired(places, name)
        self.seen[name] = value if paired is places else take(value, np.asarray(paired))
        return self.seen[name]

    def _table(self, owner: str, column: str) -> Source:
        held = self.environment[owner]
        if isinstance(held, OutOfReach):
            raise held.error()
        if type(held).__module__.startswith("rlike.") and not isinstance(held, pd.DataFrame | Source):
            parts = {part: getattr(held, part.replace(".", "_"), None) for part in _PER_ROW_PARTS}
            held = {part: values for part, values in parts.items() if _is_vector(values)}
            if column not in held:
                raise FormulaError(
                    f"Of a fit in memory '$' reaches {listing(_PER_ROW_PARTS)}, not '{column}'."
                )
        elif is_lazy(held):
            if self.source or self.tables:
                raise FormulaError(
                    f"'{owner}' is a lazy query, which promises no order of rows, so '{owner}${column}' "
                    f"cannot be paired with other data. Use {owner}.collect()."
                )
            held = run_once(held)
        self.captured[owner] = keep(held, owner, self.checksums)
        return as_source(self.captured[owner], owner)

    def frame(self, name: str) -> pd.DataFrame | None:
        if not self._holds(name) or not isinstance(self.environment[name], pd.DataFrame):
            return None
        if self.source and name in self.source.names:
            return None
        self.captured[name] = keep(self.environment[name], name, self.checksums)
        found: pd.DataFrame = self._paired(self.captured[name], name)
        return found

    def function(self, name: str) -> Callable[..., Any] | None:
        found = self._spelled(name)[1]
        if isinstance(found, OutOfReach) and (found.is_certain or name not in FUNCTIONS):
            raise found.error()
        # A notebook keeps open, exit and get_ipython among the user's variables.
        if not callable(found) or (hasattr(builtins, name) and not is_users_own(found)):
            return None
        self.captured[name] = found
        return found

    def unknown(self, name: str) -> Exception:
        if self.source is None:
            known = [known for known in self.environment if isinstance(known, str) and self._holds(known)]
            return FormulaError(
                f"There is no variable '{name}', and no data= was given.{suggestion(name, known)}"
            )
        if not isinstance(self.source, PartitionedSource) and name in self.source.index.names:
            return FormulaError(f"'{name}' is in the data's index, not a column. Pass data.reset_index().")
        return FormulaError(
            f"'{name}' is neither a column of the data nor a variable.{suggestion(name, self.source.names)}"
        )

    def _holds(self, name: str) -> bool:
        return not name.startswith("__") and name in self.environment

    def _spelled(self, name: str) -> tuple[str, object | None]:
        """Python spells R's `my.knots` as `my_knots`, and `cooks.distance` as `cooks_distance`."""
        spelling = name if self._holds(name) else name.replace(".", "_")
        return spelling, self.environment[spelling] if self._holds(spelling) else None

    def _from_environment(self, name: str) -> object | None:
        spelling, found = self._spelled(name)
        if isinstance(found, OutOfReach):
            raise found.error()
        # A misspelt column can be the name of a function or a module, as `df`, `time` and `scale` often are.
        if found is None or callable(found) or isinstance(found, ModuleType):
            return None
        self.captured[spelling] = keep(found, spelling, self.checksums)
        paired: object = self._paired(self.captured[spelling], name)
        return paired

    def _paired(self, values: object, name: str) -> Any:
        """Only its use tells whether a Series of another length is for the rows, or holds knots, say."""
        self.outside[name] = values
        labels = labels_of(values)
        if self.pairing is None or labels is None:
            return values
        is_for_rows = name in self.by_label or len(labels) == len(self.pairing.rows)
        return self.pairing.take(values, name) if is_for_rows else values


def _is_vector(values: object) -> bool:
    return len(getattr(values, "shape", ())) == 1 and library_of(values) != "dask"
