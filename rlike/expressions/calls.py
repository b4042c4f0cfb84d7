"""A call to one of R's functions: its matched arguments, and what it remembers of the fitted rows."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol, TypeAlias, TypeVar, cast

import numpy as np
import pandas as pd

from rlike.arguments import whole_number
from rlike.arrays import Floats
from rlike.errors import ArgumentError, InputError, suggestion
from rlike.expressions.coerce import as_floats, texts_of
from rlike.expressions.operands import Operand
from rlike.expressions.population import Extent, InMemory, Population, extent
from rlike.expressions.values import Factor, Value, array_of, is_missing, length
from rlike.formulas.deparse import deparse
from rlike.formulas.nodes import Apply, Name, Node

T = TypeVar("T")
Memory: TypeAlias = dict[Node, object]
Populations: TypeAlias = Callable[[Node, int], Population | None]
OMITTED = Name("")


class Scope(Protocol):
    """Where an expression's names are found."""

    def value(self, name: str) -> Value | None:
        """The variable, or None if there is none."""

    def frame(self, name: str) -> pd.DataFrame | None:
        """The data frame of that name, or None if the name holds anything else."""

    def member(self, owner: str, column: str) -> Value:
        """`owner$column`."""

    def function(self, name: str) -> Callable[..., object] | None:
        """The callable that the caller holds under that name, if any."""

    def unknown(self, name: str) -> Exception:
        """The error for a name that is no variable."""


class Evaluation(Protocol):
    scope: Scope
    memory: Memory
    learning: bool
    populations: Populations | None

    def value(self, node: Node) -> Value: ...

    def is_partitioned(self, node: Node) -> bool:
        """Whether the node's value here is only a stand-in for rows that lie elsewhere."""


def match_arguments(
    function: str, formals: tuple[str, ...], keywords: tuple[str, ...]
) -> tuple[dict[str, int], tuple[int, ...]]:
    """The argument that each formal takes, and those left for `...`.

    As in R: exact names, then abbreviations, then positions. Formals after `...` need their full name.
    """
    has_dots = "..." in formals
    leading = formals[: formals.index("...")] if has_dots else formals
    places: dict[str, int] = {}
    for place, keyword in sorted(enumerate(keywords), key=lambda pair: pair[1] not in formals):
        if not keyword:
            continue
        completions = [formal for formal in leading if formal.startswith(keyword) and formal not in keywords]
        candidates = [keyword] if keyword in formals else completions
        if len(candidates) > 1 or (candidates and candidates[0] in places):
            raise ArgumentError(f"The argument '{keyword}' of {function}() is ambiguous or given twice.")
        if candidates:
            places[candidates[0]] = place
        elif not has_dots:
            raise ArgumentError(f"{function}() has no argument '{keyword}'.{suggestion(keyword, formals)}")
    unnamed = [place for place, keyword in enumerate(keywords) if not keyword]
    places.update(zip([formal for formal in leading if formal not in places], unnamed, strict=False))
    left = tuple(sorted(set(range(len(keywords))) - set(places.values())))
    if left and not has_dots:
        raise ArgumentError(f"{function}() takes at most {len(formals)} arguments, not {len(keywords)}.")
    return places, left


# Limits are checked with the call's text at hand, on every fit.
_deparsed = lru_cache(maxsize=256)(deparse)


class Call:
    """A call with its arguments matched to the function's formals.

    Arguments are evaluated when asked for, so new rows need only what was not learned.
    """

    __slots__ = ("evaluation", "keywords", "left", "node", "places")

    def __init__(self, node: Apply, formals: tuple[str, ...], evaluation: Evaluation) -> None:
        self.node = node
        self.evaluation = evaluation
        self.keywords = node.keywords or ("",) * len(node.arguments)
        self.places, self.left = match_arguments(node.function, formals, self.keywords)

    @property
    def text(self) -> str:
        return _deparsed(self.node)

    def syntax(self, formal: str) -> Node | None:
        node = self.node.arguments[self.places[formal]] if formal in self.places else OMITTED
        return None if isinstance(node, Name) and not node.text else node

    def operand(self, node: Node) -> Operand:
        return Operand(self.evaluation.value(node), node)

    def __getitem__(self, formal: str) -> Operand:
        node = self.syntax(formal)
        if node is None:
            raise ArgumentError(f"{self.text} needs the argument '{formal}'.")
        return self.operand(node)

    def get(self, formal: str) -> Operand | None:
        """The argument, or None if it is absent or NULL."""
        node = self.syntax(formal)
        operand = None if node is None else self.operand(node)
        return operand if operand is not None and array_of(operand.value).size else None

    def dots(self, named: bool = False) -> list[Operand]:
        """The arguments in `...`. Unless names mean something there, a name is a misspelt option."""
        for place in self.left:
            if self.keywords[place] and not named:
                raise ArgumentError(f"{self.node.function}() has no argument '{self.keywords[place]}'.")
        return [self.operand(self.node.arguments[place]) for place in self.left]

    def frame(self, formal: str) -> pd.DataFrame | None:
        node = self.syntax(formal)
        return self.evaluation.scope.frame(node.text) if isinstance(node, Name) else None

    def numbers(self, formal: str) -> Floats | None:
        operand = self.get(formal)
        return None if operand is None else operand.vector()

    def number(self, formal: str, default: float | None = None) -> float:
        return self.number_from(self[formal], formal) if default is None or self.syntax(formal) else default

    def number_from(self, operand: Operand, formal: str) -> float:
        value = operand.value
        if isinstance(value, Factor) or array_of(value).size != 1 or is_missing(value).any():
            raise InputError(
                f"The argument '{formal}' of {called(self)}() must be one number, TRUE or FALSE."
            )
        return float(as_floats(value).item())

    def whole(self, formal: str, default: int | None = None, minimum: int = 1) -> int:
        return whole_number(self.number(formal, default), formal, minimum)

    def flag(self, formal: str, default: bool = False) -> bool:
        return bool(self.number(formal, default))

    def string(self, formal: str, default: str) -> str:
        operand = self.get(formal)
        if operand is None:
            return default
        if not isinstance(operand.value, Factor) or length(operand.value) != 1:
            raise InputError(f"In {self.text}, '{formal}' must be a single string.")
        return texts_of(operand.value)[0]

    def learn(self, from_rows: Callable[[], T], partitionable: bool = False) -> T:
        """What `from_rows` gave on the fitted rows.

        It is `partitionable` if it is right on a stand-in: it reads only labels, constants and populations.
        """
        evaluation = self.evaluation
        if (not evaluation.learning or evaluation.populations) and self.node in evaluation.memory:
            return cast(T, evaluation.memory[self.node])
        if not partitionable:
            self.require_in_memory(*self.node.arguments)
        learned = from_rows()
        if evaluation.learning:
            evaluation.memory[self.node] = learned
        return learned

    def require_in_memory(self, *nodes: Node | None) -> None:
        if self.evaluation.populations and any(
            node and self.evaluation.is_partitioned(node) for node in nodes
        ):
            raise InputError(
                f"{self.text} needs all rows in memory. Compute it first, as a column or a number."
            )

    def population(self, operand: Operand, column: int | None = None) -> Population:
        """The operand's numbers in all the fitted rows: one column of them, or by default all."""
        values, populations = operand.columns(), self.evaluation.populations
        if populations is None or not self.evaluation.is_partitioned(operand.node):
            return InMemory(values.ravel(order="K") if column is None else values[:, column])
        if column is None and values.shape[1] != 1:
            self.require_in_memory(operand.node)
        population = populations(operand.node, column or 0)
        assert population is not None
        return population

    def finite_population(self, operand: Operand, column: int | None = None) -> tuple[Population, Extent]:
        if column is None:
            operand.require_one_column()
        population = self.population(operand, column)
        found = extent(population)
        if np.isinf([found.low, found.high]).any():
            raise operand.has_infinite_values()
        return population, found

    def require_fitted_rows(self, operands: Sequence[Operand]) -> None:
        """Refuses new rows, for a function whose value in a row depends on the other rows or their order."""
        now = fingerprint(operands)
        if self.learn(lambda: now) != now:
            raise self.depends_on_other_rows()

    def depends_on_other_rows(self) -> InputError:
        return InputError(
            f"{self.text} depends on the other rows or on their order, so it has no value for new rows. "
            "Store it as a column of the data and fit again."
        )


def fingerprint(operands: Sequence[Operand]) -> bytes:
    digest = hashlib.sha256()
    for operand in operands:
        if isinstance(operand.value, Factor):
            digest.update(ascii(operand.value.levels).encode())
        values = array_of(operand.value).astype(np.float64, order="C")
        # NaN has many bit patterns.
        values[np.isnan(values)] = np.nan
        digest.update(values.data)
    return digest.digest()


Body: TypeAlias = Callable[[Call], Value]


@dataclass(frozen=True, slots=True)
class Function:
    formals: tuple[str, ...]
    body: Body
    is_summary: bool = False


class Functions(dict[str, Function]):
    """R's functions by name. Names and formals are written as words, such as "x base"."""

    def define(self, names: str, formals: str, is_summary: bool = False) -> Callable[[Body], Body]:
        def add(body: Body) -> Body:
            self.update(dict.fromkeys(names.split(), Function(tuple(formals.split()), body, is_summary)))
            return body

        return add

    def summary(self, names: str, formals: str, partitionable: bool = False) -> Callable[[Body], Body]:
        """Defines a function whose whole result is learned from the fitted rows."""
        define = self.define(names, formals, is_summary=True)
        return lambda body: define(lambda call: call.learn(lambda: body(call), partitionable))


def called(call: Call) -> str:
    """The function's name without its package."""
    return call.node.function.rpartition(":")[2]
