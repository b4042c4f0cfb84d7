"""Finds what the user wrote at the place where rlike was called.

Code without source, as in `python -c`, `exec` and the plain prompt, has no `Site`. There an argument is
known only by its value, or by a variable that holds it.
"""

import ast
import inspect
import itertools
import linecache
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from types import CodeType, FrameType
from typing import NamedTuple

from rlike.calls.spelling import Speller
from rlike.formulas.deparse import deparse
from rlike.formulas.nodes import Node


class Written(NamedTuple):
    """One argument as it stands in the user's code."""

    keyword: str | None
    node: Node
    is_variable: bool


@dataclass(frozen=True, slots=True)
class Site:
    """A call in the user's code. Arguments that `*` or `**` supply are left out."""

    function: str
    is_attribute: bool
    receiver: Written | None
    """The `fit` of `fit.update()`."""
    arguments: tuple[Written, ...]
    is_complete: bool


@lru_cache(maxsize=1024)
def _cache_entry(code_identity: int, offset: int) -> list[tuple[CodeType, Site | None]]:
    # Hashing a code object walks all its constants. The entry holds the code, so its id is not reused.
    return []


def site_of(frame: FrameType, function: str) -> Site | None:
    """The call that `frame` is making, if that is a call of `function` itself and not of, say, `map`."""
    entry = _cache_entry(id(frame.f_code), frame.f_lasti)
    if not entry:
        entry.append((frame.f_code, _read_site(frame)))
    site = entry[0][1]
    if site is None or site.is_attribute:
        return site if site and site.function == function else None
    return site if getattr(_look_up(frame, site.function), "__name__", None) == function else None


def argument_texts(frame: FrameType, function: str, values: Sequence[object]) -> list[str] | None:
    """The caller's text for each of `values`, its positional arguments to `function`, if all are known."""
    site = site_of(frame, function)
    if site and site.is_complete:
        texts = [deparse(one.node) for one in site.arguments if one.keyword is None]
    else:
        texts = [name for value in values if (name := variable_holding(frame, value))]
    return texts if len(texts) == len(values) else None


def _look_up(frame: FrameType, name: str) -> object:
    code = frame.f_code
    # Before 3.13, reading a function's `f_locals` keeps its values alive, so do it only when needed.
    is_local = name in code.co_varnames or name in code.co_cellvars or name in code.co_freevars
    if (is_local or not code.co_flags & inspect.CO_OPTIMIZED) and name in frame.f_locals:
        return frame.f_locals[name]
    return frame.f_globals.get(name)


def _read_site(frame: FrameType) -> Site | None:
    source = _source(frame)
    call = _parsed(source)
    if call is None or not isinstance(call.func, ast.Name | ast.Attribute):
        return None
    speller = Speller(partial(_look_up, frame), partial(_text_of, source))

    def written(keyword: str | None, value: ast.expr) -> Written:
        return Written(
            keyword, speller.node(value), isinstance(value, ast.Name | ast.Attribute | ast.Subscript)
        )

    unstarred = itertools.takewhile(lambda value: not isinstance(value, ast.Starred), call.args)
    arguments = [written(None, value) for value in unstarred]
    arguments += [written(item.arg, item.value) for item in call.keywords if item.arg]
    is_complete = len(arguments) == len(call.args) + len(call.keywords)
    if isinstance(call.func, ast.Name):
        return Site(call.func.id, False, None, tuple(arguments), is_complete)
    receiver = None if speller.is_module(call.func.value) else written(None, call.func.value)
    return Site(call.func.attr, True, receiver, tuple(arguments), is_complete)


def _source(frame: FrameType) -> str:
    """The text of the running instruction, in brackets so that it may span lines."""
    code = frame.f_code
    first, last, start, end = next(itertools.islice(code.co_positions(), frame.f_lasti // 2, None))
    if first is None or last is None or start is None or end is None:
        return ""
    linecache.checkcache(code.co_filename)
    lines = [
        line.encode() for line in linecache.getlines(code.co_filename, frame.f_globals)[first - 1 : last]
    ]
    if len(lines) != last - first + 1:
        return ""
    # Columns count UTF-8 bytes.
    lines[-1] = lines[-1][:end]
    lines[0] = lines[0][start:]
    return f"({b''.join(lines).decode(errors='replace')})"


def _parsed(source: str) -> ast.Call | None:
    try:
        tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError):
        return None
    return tree if isinstance(tree, ast.Call) else None


def _text_of(source: str, expression: ast.expr) -> str:
    text = ast.get_source_segment(source, expression)
    try:
        return text if text and "\n" not in text else ast.unparse(expression)
    except (ValueError, RecursionError):
        # No fit should fail over how it is shown.
        return "..."


def variable_holding(frame: FrameType, value: object) -> str | None:
    """The name of one of the caller's variables that holds `value`, by preference one that its code uses."""
    for scope in (frame.f_locals, frame.f_globals):
        for names in (frame.f_code.co_names, scope):
            for name in tuple(names):
                if name in scope and scope[name] is value and str(name)[:1].isalpha():
                    return name
    return None


def distinct_names(frame: FrameType, function: str, values: Sequence[object]) -> list[str] | None:
    """What the caller of `function` calls each value, or None unless each has a name of its own."""
    names = argument_texts(frame, function, values) or [variable_holding(frame, one) or "" for one in values]
    return names if all(names) and len(set(names)) == len(names) else None
