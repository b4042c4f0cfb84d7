"""The operators of R's model language (Wilkinson and Rogers 1973), as operations on lists of terms."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from rlike.errors import FormulaError, LimitError
from rlike.formulas.deparse import deparse, label, rank
from rlike.formulas.nodes import Apply, Keyword, Name, Node, Number, Sum
from rlike.formulas.operators import COMPARISON, UNARY

Term: TypeAlias = tuple[int, ...]
"""The ascending positions of a term's variables."""

MAX_TERMS = 200_000
MAX_ORDER = 100
MAX_STEPS = 3_000_000

DOT = Name(".")
MODEL_OPERATORS = frozenset(("(", "+", "-", "*", ":", "/", "^", "%in%"))


class Expansion:
    """Expands one formula, numbering its variables as they appear and noting the intercept.

    With `specials`, the notation of other models, such as `(1 | g)` and `a^b`, passes as a variable.
    """

    def __init__(self, dot: Sequence[str] | None, specials: bool = False) -> None:
        self.dot = dot
        self.specials = specials
        self.variables: list[Node] = []
        self.positions: dict[str, int] = {}
        self.added: set[int] = set()
        self.intercept = True
        self._steps = 0

    def position(self, variable: Node) -> int:
        position = self.positions.setdefault(label(variable), len(self.variables))
        if position == len(self.variables):
            self.variables.append(variable)
        return position

    def terms(self, node: Node, adding: bool = True) -> list[Term]:
        """The distinct terms of `node`. `adding` is False after a minus, where 0 and 1 swap meanings."""
        terms = self._terms(node, adding)
        _check_count(len(terms))
        self._spend(len(terms))
        return terms

    def _terms(self, node: Node, adding: bool) -> list[Term]:
        match node:
            case Name("."):
                return [self._variable(Name(column), adding) for column in self._dot_columns()]
            case Sum():
                return self._sum(node, adding)
            case Apply("(" | "+", (inner,)):
                return self.terms(inner, adding)
            case Apply("-", (inner,)):
                self.terms(inner, not adding)
                return []
            case Apply("|" | "||" | "Error") if self.specials:
                return [self._variable(node, adding)]
            case Apply("^", (_, Name() | Apply("^" | "["))) if self.specials:
                return [self._variable(node, adding)]
            case Apply("^", (base, _)):
                return self._power(self.terms(base, adding), _exponent(node))
            case Apply("*" | ":" | "/" | "%in%", (left, right)):
                _check_not_arithmetic(node)
                return self._product(node.function, self.terms(left, adding), self.terms(right, adding))
            case Name() | Apply():
                _check_supported(node)
                return [self._variable(node, adding)]
            case Number(0 | 1) | Keyword("TRUE" | "FALSE"):
                self.intercept = adding == (label(node) in ("1", "TRUE"))
                return []
            case Keyword("NULL"):
                return []
        raise FormulaError(
            f"{excerpt(node)} cannot be a term. Arithmetic goes inside I(), and an unusual name in backticks."
        )

    def _variable(self, node: Node, adding: bool) -> Term:
        position = self.position(node)
        if adding:
            self.added.add(position)
        return (position,)

    def _dot_columns(self) -> Sequence[str]:
        if self.dot is None:
            raise FormulaError("'.' in a formula stands for the other columns of 'data', and there is none.")
        _check_count(len(self.dot))
        self._spend(4 * len(self.dot))
        return self.dot

    def _sum(self, node: Sum, adding: bool) -> list[Term]:
        terms = dict.fromkeys(self.terms(node.first, adding))
        for sign, part in node.rest:
            if sign == "+":
                terms.update(dict.fromkeys(self.terms(part, adding)))
            else:
                for term in self.terms(part, not adding):
                    terms.pop(term, None)
        return list(terms)

    def _product(self, operator: str, left: list[Term], right: list[Term]) -> list[Term]:
        if not left:
            return []
        if operator == ":":
            return self._interactions(left, right)
        if operator == "*":
            return list(dict.fromkeys(left + right + self._interactions(left, right)))
        if operator == "/":
            return list(dict.fromkeys(left + self._interactions([_union(left)], right)))
        return self._interactions(left, [_union(right)])

    def _interactions(self, left: list[Term], right: list[Term]) -> list[Term]:
        self._spend(len(left) * sum(map(len, right)) + len(right) * sum(map(len, left)))
        terms: dict[Term, None] = {}
        for first in left:
            terms.update({tuple(sorted({*first, *second})): None for second in right})
            _check_count(len(terms))
        if max(map(len, terms), default=0) > MAX_ORDER:
            raise LimitError(f"An interaction in the formula passes the limit of {MAX_ORDER} variables.")
        return list(terms)

    def _power(self, base: list[Term], exponent: int) -> list[Term]:
        if all(len(term) == 1 for term in base):
            return self._combinations([term[0] for term in base], min(exponent, len(base)))
        terms = base
        for _ in range(exponent - 1):
            terms, previous = self._interactions(base, terms), terms
            if terms == previous:
                break
        return terms

    def _combinations(self, variables: list[int], most: int) -> list[Term]:
        """A power of main effects, which can be counted before it is built."""
        count = 0
        for size in range(1, most + 1):
            count += math.comb(len(variables), size)
            _check_count(count)
        self._spend(count * most // 2)
        if most < 2:
            return [(variable,) for variable in variables]
        return [
            tuple(sorted((first, *others)))
            for start, first in enumerate(variables, 1)
            for size in range(most)
            for others in itertools.combinations(variables[start:], size)
        ]

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise LimitError(
                f"The formula has too many terms: expanding it passes the limit of {MAX_STEPS:,} steps."
            )


def contrasted(terms: Sequence[Term]) -> tuple[tuple[bool, ...], ...]:
    """For each variable of each term, whether the rest of the term lies in an earlier one.

    Terms come in order of size, so an earlier term holds that rest and at most one more variable.
    """
    covered: set[Term] = {()}
    flags = []
    for term in terms:
        margins = [term[:i] + term[i + 1 :] for i in range(len(term))]
        flags.append(tuple([margin in covered for margin in margins]))
        covered.add(term)
        covered.update(margins)
    return tuple(flags)


def excerpt(node: Node) -> str:
    """The start of an expression, for a message."""
    text = deparse(node)
    return text if len(text) <= 60 else text[:57] + "..."


def _union(terms: Iterable[Term]) -> Term:
    return tuple(sorted(set().union(*terms)))


def _check_count(count: int) -> None:
    if count > MAX_TERMS:
        raise LimitError(
            f"The formula expands past the limit of {MAX_TERMS:,} terms. Use fewer interactions."
        )


def _exponent(power: Apply) -> int:
    match power.arguments[1]:
        case Number(value) if value >= 1 and value.is_integer():
            return int(value)
    raise FormulaError(
        f"Invalid power in {excerpt(power)}: in a formula '^' crosses terms, and needs a whole number. "
        f"For arithmetic, write I({excerpt(power)})."
    )


def _is_number(node: Node) -> bool:
    while isinstance(node, Apply) and node.function in ("(", "+", "-"):
        node = node.arguments[0]
    return isinstance(node, Number)


def _check_not_arithmetic(product: Apply) -> None:
    """R reads `1/x` as no term at all, and fits the model without it."""
    left, right = product.arguments
    if _is_number(left) or (product.function == ":" and _is_number(right)):
        raise FormulaError(
            f"In a formula '{product.function}' combines variables, so {excerpt(product)} is no term. "
            f"For arithmetic, write I({excerpt(product)})."
        )


def _is_condition(node: Node) -> bool:
    match node:
        case Apply("(" | "|" | "||", arguments):
            return all(map(_is_condition, arguments))
        case Apply(function):
            return rank(node) in (COMPARISON, UNARY["!"]) or function in ("&", "&&", "%in%", "is.na")
    return False


def is_bar(node: Node) -> bool:
    """Whether it is the `|` or `||` of a model's notation, and not an "or" of two conditions."""
    return isinstance(node, Apply) and node.function in ("|", "||") and not _is_condition(node)


def _check_supported(variable: Node) -> None:
    """Refuses the notation of other packages, which R's lm would read as something else."""
    match variable:
        case Apply("~"):
            raise FormulaError("A formula has only one '~'.")
        case Apply("|" | "||") if is_bar(variable):
            raise FormulaError(
                f"'|' in {excerpt(variable)}: random effects, absorbed effects and instruments are not "
                "supported here. For random effects use lmer() or glmer(), and for the others feols(). Or "
                "add a group as a factor, or write a logical 'or' inside I()."
            )
        case Apply("Error"):
            raise FormulaError(f"{excerpt(variable)}: error strata are not supported here. Use aov().")
