"""Walks over syntax trees, and the limit on nesting that makes recursion over them safe."""

from collections.abc import Sequence

from rlike.errors import LimitError
from rlike.formulas.nodes import Apply, Name, Node, Sum

MAX_DEPTH = 100
MAX_NODES = 2_000_000


def too_deep() -> LimitError:
    return LimitError(
        f"The expression is nested past the limit of {MAX_DEPTH} levels. Each bracket and each operator "
        "other than '+' and '-' adds a level. For a long run of '==' and '|', use %in%."
    )


def children(node: Node) -> Sequence[Node]:
    if isinstance(node, Sum):
        return [node.first, *(part for _, part in node.rest)]
    return node.arguments if isinstance(node, Apply) else ()


def check_tree_size(node: Node) -> None:
    """Holds a tree that was put together from others, and may share its branches, to the limits."""
    level, count = [node], 0
    for _ in range(MAX_DEPTH + 1):
        parents, level = level, []
        for parent in parents:
            level += children(parent)
            if count + len(level) > MAX_NODES:
                raise LimitError(f"The formula grows past the limit of {MAX_NODES:,} names and operators.")
        if not level:
            return
        count += len(level)
    raise too_deep()


def variable_names(node: Node) -> tuple[str, ...]:
    """The names that an expression uses, in order, like R's all.vars. `d$x` uses both `d` and `x`."""
    names: dict[str, None] = {}
    pending = [node]
    while pending:
        part = pending.pop()
        if isinstance(part, Name) and part.text:
            names[part.text] = None
        pending.extend(reversed(children(part)))
    return tuple(names)


def sum_of(parts: Sequence[Node]) -> Node:
    """One or more parts, joined by `+`."""
    return Sum(parts[0], tuple(("+", part) for part in parts[1:])) if len(parts) > 1 else parts[0]


def bracketed(node: Node) -> Node:
    return Apply("(", (node,))


def applied(function: str, named: Sequence[tuple[str, Node]]) -> Apply:
    """A call, from pairs of a keyword ("" for none) and an argument."""
    keywords = tuple(name for name, _ in named)
    return Apply(function, tuple(value for _, value in named), keywords if any(keywords) else ())
