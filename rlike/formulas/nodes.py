"""The syntax tree of an R expression. Nodes are immutable and compare by value."""

from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True, slots=True)
class Name:
    """A variable, without its backticks. The empty name is an omitted index, as in `x[, 1]`."""

    text: str


@dataclass(frozen=True, slots=True)
class Number:
    """A number. `integer` marks R's `L` suffix."""

    value: float
    integer: bool = False


@dataclass(frozen=True, slots=True)
class String:
    value: str


@dataclass(frozen=True, slots=True)
class Keyword:
    """One of TRUE, FALSE, NULL, NA, NA_real_, NA_integer_, NA_character_, NaN and Inf."""

    text: str


@dataclass(frozen=True, slots=True)
class Apply:
    """A call. As in R, operators, `(`, `[`, `[[` and `$` are functions; one argument makes `-` unary.

    `keywords` is empty, or holds one name per argument with "" for the unnamed.
    """

    function: str
    arguments: tuple["Node", ...]
    keywords: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Sum:
    """A run of binary `+` and `-`, kept flat so that thousands of terms need no recursion."""

    first: "Node"
    rest: tuple[tuple[str, "Node"], ...]


Node: TypeAlias = Name | Number | String | Keyword | Apply | Sum
