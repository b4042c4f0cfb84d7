"""The call that made a fit, in the user's own words and R's spelling."""

import contextlib
import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from types import FrameType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlike.calls.sites import Site, Written, site_of, variable_holding
from rlike.calls.spelling import function_name, r_name, value_node, verbatim
from rlike.errors import InputError, caller_frame
from rlike.formulas.deparse import deparse, deparse_lines
from rlike.formulas.grammar import parse
from rlike.formulas.nodes import Apply, Keyword, Name, Node, String
from rlike.formulas.trees import applied
from rlike.numerics.random.stream import Bookmark

_NULL = Keyword("NULL")
_CONTAINERS = (list, tuple, dict, np.ndarray, pd.DataFrame)


@dataclass(frozen=True, slots=True, repr=False)
class Call:
    """A call as R shows it, and for a fit what `update` needs to make it again. It holds no stack frame."""

    function: str
    arguments: tuple[tuple[str, Node], ...]
    """Python's name for each argument that was given, with its expression, in the order typed."""
    parameters: tuple[str, ...] = ()
    dots: Collection[str] = ()
    """The parameters that R takes through `...`, which come last."""
    unnamed: int | None = None
    """If the call is shown as typed, and not as by match.call: how many arguments have no name."""
    fitter: Callable[..., Any] | None = field(default=None, compare=False)
    options: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """The values of the fitter's own arguments: all that were given but the formula and its data, or x."""
    draws: Bookmark | None = field(default=None, compare=False)
    """Where in the random stream the fitter began."""

    def node(self) -> Apply:
        arguments = list(self.arguments)
        if self.unnamed is None:
            places = {name: place for place, name in enumerate(self.parameters) if name not in self.dots}
            arguments.sort(key=lambda argument: places.get(argument[0], len(self.parameters)))
        bare = self.parameters[: self.unnamed or 0]
        return applied(
            self.function, [("" if name in bare else r_name(name), node) for name, node in arguments]
        )

    def lines(self, cutoff: int = 60) -> list[str]:
        return deparse_lines(self.node(), cutoff)

    def __repr__(self) -> str:
        return "\n".join(self.lines())

    def text(self, argument: str) -> str | None:
        """The expression given for `argument`, on one line, or None if there was none."""
        return next((deparse(node) for name, node in self.arguments if name == argument), None)

    def changed(self, other: "Call | None" = None, drop: Collection[str] = (), **nodes: Node) -> "Call":
        """This call with the arguments of `other` that its function takes, and then `nodes`.

        As in R's update, NULL takes an argument away.
        """
        offered = other.arguments if other else ()
        changes = {name: node for name, node in offered if name in self.parameters} | nodes
        dropped = {*drop, *(name for name, node in changes.items() if node == _NULL)}
        arguments = (dict(self.arguments) | changes).items()
        return replace(self, arguments=tuple(item for item in arguments if item[0] not in dropped))


class _Signature(NamedTuple):
    r_name: str
    parameters: tuple[str, ...]
    defaults: dict[str, object]
    catch_all: str | None


@cache
def _signature(function: Callable[..., object]) -> _Signature:
    parameters = inspect.signature(function).parameters.values()
    defaults = {
        one.name: one.default for one in parameters if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
    }
    catch_all = next((one.name for one in parameters if one.kind is one.VAR_KEYWORD), None)
    return _Signature(r_name(function.__name__), tuple(defaults), defaults, catch_all)


def record_call(
    function: Callable[..., object],
    arguments: Mapping[str, object],
    *,
    name: str | None = None,
    code: Collection[str] = ("formula", "subset", "weights", "offset"),
    dots: Collection[str] = (),
    as_typed: bool = False,
) -> Call:
    """The user's call of `function`, which starts with `record_call(function, locals())`.

    `name` replaces R's spelling of the function's name. A string given for an argument in `code` is
    R code. `dots` are the parameters that R takes through `...`. `as_typed` is R's sys.call, where
    the default is match.call.
    """
    signature, frame = _signature(function), caller_frame()
    values = _given(signature, arguments)
    site = site_of(frame, function.__name__)
    nodes = {}
    for parameter, written in _bound(site, signature.parameters):
        if parameter in values:
            value = values[parameter]
            is_text = isinstance(value, str) and not written.is_variable
            nodes[parameter] = _string(str(value), parameter in code) if is_text else written.node
    if site is None or not site.is_complete:
        defaults = signature.defaults
        for parameter, value in values.items():
            if value is not defaults.get(parameter, _NULL) and parameter not in nodes:
                nodes[parameter] = _from_value(frame, value, parameter in code)
    # R has no such argument.
    nodes.pop("env", None)
    unnamed = None
    if as_typed:
        unnamed = (
            sum(written.keyword is None for written in site.arguments) if site and site.is_complete else 1
        )
    return Call(name or signature.r_name, tuple(nodes.items()), signature.parameters, dots, unnamed)


def _given(signature: _Signature, arguments: Mapping[str, object]) -> dict[str, object]:
    values = {name: arguments[name] for name in signature.parameters if name in arguments}
    extra = arguments.get(signature.catch_all) if signature.catch_all else None
    return values | extra if isinstance(extra, dict) else values


def _bound(site: Site | None, parameters: tuple[str, ...]) -> Iterable[tuple[str, Written]]:
    if site is None:
        return ()
    is_method = site.receiver is not None and parameters[:1] == ("self",)
    written = (site.receiver, *site.arguments) if site.receiver and is_method else site.arguments
    return [(one.keyword or "".join(parameters[i : i + 1]), one) for i, one in enumerate(written)]


def _string(text: str, is_code: bool) -> Node:
    if is_code:
        # It is for the fitter to say what is wrong with the text.
        with contextlib.suppress(InputError):
            return parse(text)
    return String(text)


def _from_value(frame: FrameType, value: object, is_code: bool) -> Node:
    """An argument whose text is unknown: a constant, a variable that holds it, or else its type."""
    if isinstance(value, str):
        return _string(str(value), is_code)
    if not isinstance(value, _CONTAINERS) and (constant := value_node(value)):
        return constant
    if name := function_name(value) or variable_holding(frame, value):
        return Name(name)
    return value_node(value) or verbatim(f"<{type(value).__name__}>")
