"""Where the names in a formula are looked up: the data, then the caller's variables."""

import builtins
from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, TypeAlias

import pandas as pd

from rlike.design.keeping import Loan, keep
from rlike.design.sources import Index, Source, as_source, in_order_of
from rlike.errors import ArgumentError, FormulaError, caller_frame, listing, suggestion
from rlike.expressions.callables import is_users_own
from rlike.expressions.convert import as_value
from rlike.expressions.values import Value

Environment: TypeAlias = Mapping[str, object]
# All that `fit$` can reach.
_PER_ROW_PARTS = ("residuals", "fitted.values", "linear.predictors")


def caller_environment(env: Environment | None = None) -> Environment:
    """`env` if given, else the variables of the code that called rlike. Builtins are not among them."""
    if env is None:
        frame = caller_frame()
        return ChainMap(frame.f_locals, frame.f_globals)
    if not isinstance(env, Mapping):
        raise ArgumentError(f"'env' must be a dict of variables, not {type(env).__name__}.")
    return env


@dataclass
class TrainingScope:
    """Looks names up for a fit, and notes what it found so that the fit can stand on its own.

    `seen` holds the value of each variable, and `captured` what came from the environment. `index` is
    the data's or, without data, that of the first Series met.
    """

    source: Source | None
    environment: Environment
    index: "Index | None" = None
    seen: dict[str, Value] = field(default_factory=dict)
    captured: dict[str, object] = field(default_factory=dict)
    loans: list[Loan] = field(default_factory=list)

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
        held = self.environment[owner]
        if type(held).__module__.startswith("rlike."):
            parts = {part: getattr(held, part.replace(".", "_"), None) for part in _PER_ROW_PARTS}
            held = {part: values for part, values in parts.items() if isinstance(values, pd.Series)}
            if column not in held:
                raise FormulaError(
                    f"Of a fit in memory '$' reaches {listing(_PER_ROW_PARTS)}, not '{column}'."
                )
        table = as_source(held, owner)
        rows = table.loaded([column])
        found = rows.column(column)
        if found is None:
            raise FormulaError(f"'{owner}' has no column '{column}'.{suggestion(column, table.names)}")
        self.captured.setdefault(owner, keep(held, owner, self.loans))
        if self.index is None:
            self.index = rows.index
        self.seen[name] = as_value(found, name)
        return self.seen[name]

    def frame(self, name: str) -> pd.DataFrame | None:
        if not self._holds(name) or not isinstance(self.environment[name], pd.DataFrame):
            return None
        if self.source and name in self.source.names:
            return None
        found = self._from_environment(name)
        assert isinstance(found, pd.DataFrame)
        return found

    def function(self, name: str) -> Callable[..., Any] | None:
        found = self._spelled(name)[1]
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
        # A misspelt column can be the name of a function or a module, as `df`, `time` and `scale` often are.
        if found is None or callable(found) or isinstance(found, ModuleType):
            return None
        found = self.captured[spelling] = keep(found, name, self.loans)
        if self.index is None and isinstance(found, pd.Series | pd.DataFrame):
            self.index = found.index
        return found if self.index is None else in_order_of(found, self.index)
