"""Takes apart the formulas of models that have more than terms: `s(x)`, `(1 | g)` and `y ~ x | z`."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING, TypeAlias

from rlike.errors import FormulaError, LimitError
from rlike.formulas.algebra import MODEL_OPERATORS, excerpt, is_bar
from rlike.formulas.nodes import Apply, Node, Number, Sum
from rlike.formulas.trees import children

if TYPE_CHECKING:
    from rlike.formulas.terms import Formula

Crossing: TypeAlias = tuple[Node, ...]
"""Variables whose combinations make groups."""

BARS = ("|", "||")
MAX_GROUPINGS = 1_000


def take_specials(formula: "Formula", names: Collection[str]) -> tuple["Formula", tuple[Apply, ...]]:
    """The formula without its calls of these functions, and those calls. `BARS` names random terms.

    A call loses its package, as in `mgcv::s`. One that is part of an interaction is refused.

    >>> from rlike.formulas.terms import as_formula
    >>> rest, calls = take_specials(as_formula("y ~ s(x) + z + (1 | g)"), ("s", *BARS))
    >>> rest, [excerpt(call) for call in calls]
    (y ~ z, ['s(x)', '1 | g'])
    """
    found: dict[Apply, None] = {}

    def special(node: Node) -> Apply | None:
        if not isinstance(node, Apply) or (node.function in BARS and not is_bar(node)):
            return None
        name = node.function.rpartition("::")[2]
        return replace(node, function=name) if name in names else None

    def refuse_within(node: Node, whole: Node) -> None:
        if special(node):
            raise FormulaError(f"In {excerpt(whole)}, '{excerpt(node)}' must be a term of its own.")
        if isinstance(node, Sum) or (isinstance(node, Apply) and node.function in MODEL_OPERATORS):
            for part in children(node):
                refuse_within(part, whole)

    def without(node: Node, adding: bool) -> Node | None:
        if call := special(node):
            if adding:
                found[call] = None
            else:
                found.pop(call, None)
            return None
        match node:
            case Apply("(" | "+" | "-" as sign, (inner,)):
                rest = without(inner, adding == (sign != "-"))
                return rest and Apply(sign, (rest,))
            case Sum(first, others):
                parts = [
                    (sign, without(one, adding == (sign == "+"))) for sign, one in (("+", first), *others)
                ]
                kept = tuple((sign, one) for sign, one in parts if one)
                if not kept:
                    return None
                start = kept[0][1] if kept[0][0] == "+" else Apply("-", (kept[0][1],))
                return Sum(start, kept[1:]) if kept[1:] else start
        refuse_within(node, node)
        return node

    return replace(formula, right=without(formula.right, True) or Number(1.0)), tuple(found)


def bar_parts(right: Node) -> tuple[Node, ...]:
    """A right side cut at each `|` outside brackets. fixest's `endo ~ inst` is a last part that calls `~`.

    >>> from rlike.formulas.terms import as_formula
    >>> [excerpt(part) for part in bar_parts(as_formula("y ~ x | a + b^c | endo ~ inst").right)]
    ['x', 'a + b^c', 'endo ~ inst']
    """
    if isinstance(right, Apply) and right.function == "|" and is_bar(right):
        return (*bar_parts(right.arguments[0]), right.arguments[1])
    return (right,)


def joined_by_bars(parts: Sequence[Node]) -> Node:
    """The reverse of `bar_parts`."""
    return reduce(lambda left, right: Apply("|", (left, right)), parts)


def crossings(node: Node) -> tuple[Crossing, ...]:
    """The groupings that an expression spells, in the order typed. `a^b` is `a:b`, as in fixest.

    >>> from rlike.formulas.grammar import parse
    >>> [":".join(map(excerpt, one)) for one in crossings(parse("a/b + c^d"))]
    ['a', 'a:b', 'c:d']
    """
    match node:
        case Number(0 | 1):
            return ()
        case Apply("(" | "+" | "~", (inner,)):
            return crossings(inner)
        case Sum(_, rest) if all(sign == "+" for sign, _ in rest):
            found = [one for part in children(node) for one in crossings(part)]
        case Apply(":" | "^" | "*" | "/" | "%in%" as operator, sides):
            left, right = map(crossings, sides)
            if not (left and right):
                raise _no_grouping(node)
            outer = [sum(left, ())] if operator == "/" else left
            within = [sum(right, ())] if operator == "%in%" else right
            crossed = [tuple(dict.fromkeys(one + other)) for one in outer for other in within]
            found = [*{"*": left + right, "/": left}.get(operator, ()), *crossed]
        case Sum() | Number() | Apply("-" | "~" | "|" | "||"):
            raise _no_grouping(node)
        case _:
            return ((node,),)
    distinct: dict[frozenset[Node], Crossing] = {}
    for one in found:
        distinct.setdefault(frozenset(one), one)
    if len(distinct) > MAX_GROUPINGS:
        raise LimitError(f"{excerpt(node)} passes the limit of {MAX_GROUPINGS:,} groupings.")
    return tuple(distinct.values())


def _no_grouping(node: Node) -> FormulaError:
    return FormulaError(
        f"'{excerpt(node)}' does not name groups. Join variables with '+', cross them with ':', or nest "
        "them with '/'. Arithmetic goes inside I()."
    )
