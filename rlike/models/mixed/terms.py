"""The random terms of a formula, spelled out as lme4 spells them."""

from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce

from rlike.design.extras import Groups, Side
from rlike.errors import FormulaError
from rlike.formulas.deparse import deparse
from rlike.formulas.grammar import parse
from rlike.formulas.nodes import Apply, Node, Number
from rlike.formulas.specials import BARS, Crossing, crossings, take_specials
from rlike.formulas.terms import Formula, Terms, all_terms
from rlike.formulas.trees import bracketed, sum_of

ZERO, ONE = Number(0.0), Number(1.0)


def crossed_groups(crossing: Crossing) -> Groups:
    return Groups(reduce(lambda first, second: Apply(":", (first, second)), crossing))


@dataclass(frozen=True)
class Bar:
    """`(left | group)`: correlated effects in one grouping, whose variables are `crossing`."""

    left: Node
    crossing: Crossing

    @cached_property
    def side(self) -> Side:
        return Side(self.left)

    @cached_property
    def groups(self) -> Groups:
        return crossed_groups(self.crossing)

    @cached_property
    def group_name(self) -> str:
        return deparse(self.groups.node)

    @property
    def terms(self) -> Terms:
        """Those of the left side."""
        return all_terms(Formula(None, self.left), None)

    def node(self) -> Node:
        return bracketed(Apply("|", (self.left, self.groups.node)))

    def __str__(self) -> str:
        return deparse(self.node())


@lru_cache(maxsize=128)
def split_formula(formula: Formula) -> tuple[Formula, tuple[Bar, ...]]:
    """The fixed part of a formula, and a `Bar` for each term that its `|`, `||` and `/` stand for.

    >>> from rlike.formulas.terms import as_formula
    >>> fixed, bars = split_formula(as_formula("y ~ x + (x || g) + (1 | a/b)"))
    >>> fixed, list(map(str, bars))
    (y ~ x, ['(1 | g)', '(0 + x | g)', '(1 | b:a)', '(1 | a)'])
    """
    fixed, calls = take_specials(formula, BARS)
    bars = (
        Bar(left, crossing)
        for call in calls
        for left in (_uncorrelated(call.arguments[0]) if call.function == "||" else call.arguments[:1])
        for crossing in _groupings(call.arguments[1])
    )
    return fixed, tuple(dict.fromkeys(bars))


def joined_formula(fixed: Formula, bars: tuple[Bar, ...]) -> Formula:
    """The reverse of `split_formula`."""
    whole = " + ".join([deparse(fixed.right), *map(str, bars)])
    return Formula(fixed.response, parse(whole))


def _uncorrelated(left: Node) -> list[Node]:
    terms = all_terms(Formula(None, left), None)
    return [ONE] * terms.intercept + [sum_of([ZERO, parse(label)]) for label in terms.term_labels]


def _groupings(node: Node) -> tuple[Crossing, ...]:
    """The inner grouping of `a/b` comes first, as `b:a`."""
    match node:
        case Apply("(", (inner,)):
            return _groupings(inner)
        case Apply("/", (outer, inner)):
            outers = _groupings(outer)
            return (*(tuple(dict.fromkeys(one + outers[0])) for one in _groupings(inner)), *outers)
    if found := crossings(node):
        return found
    raise FormulaError(f"A random term needs a grouping variable after its bar, not '{deparse(node)}'.")
