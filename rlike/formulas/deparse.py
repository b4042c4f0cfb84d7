"""R's deparse: a syntax tree as text, with R's spacing, brackets and line breaks."""

import math
import re

from rlike.formulas.lexer import is_plain_name
from rlike.formulas.nodes import Apply, Keyword, Name, Node, Number, String, Sum
from rlike.formulas.operators import ATOM, COMPARISON, POSTFIX, SUM, UNARY, binary_rank
from rlike.rtext import as_character, encode_string

_UNSPACED = frozenset(("/", "^", ":", "%%", "%/%", "$", "::", ":::"))
_NAMESPACE = re.compile(":::?")


def deparse(node: Node) -> str:
    """The expression on one line.

    >>> from rlike.formulas.grammar import parse
    >>> deparse(parse("I( x**2/1e5+.50 )"))
    'I(x^2/1e+05 + 0.5)'
    """
    return _Writer(math.inf).written(node)[0]


def deparse_lines(node: Node, cutoff: int = 60) -> list[str]:
    """The expression in lines that break, as R's do, at the first chance past `cutoff` bytes."""
    return _Writer(cutoff).written(node)


def label(node: Node) -> str:
    """A variable as the names of terms and coefficients show it, where an integer has no `L`."""
    if isinstance(node, Name):
        return quoted_name(node.text)
    return _Writer(math.inf, mark_integers=False).written(node)[0]


def quoted_name(name: str) -> str:
    """`name`, in backticks if it needs them."""
    if not name or is_plain_name(name):
        return name
    return "`" + encode_string(name).replace("`", "\\`") + "`"


def _function_name(function: str) -> str:
    parts = _NAMESPACE.split(function)
    return function if len(parts) == 2 and all(map(is_plain_name, parts)) else quoted_name(function)


def _is_unary(node: Node) -> bool:
    return isinstance(node, Apply) and len(node.arguments) == 1 and node.function in UNARY


def rank(node: Node) -> int:
    """How tightly the outermost operator of `node` binds."""
    if isinstance(node, Sum):
        return SUM
    if not isinstance(node, Apply):
        return ATOM
    if _is_unary(node):
        return UNARY[node.function]
    return (len(node.arguments) == 2 and binary_rank(node.function)) or ATOM


class _Writer:
    def __init__(self, cutoff: float, mark_integers: bool = True) -> None:
        self.cutoff = cutoff
        self.mark_integers = mark_integers
        self.lines: list[list[str]] = [[]]
        self.width = 0
        self.indent = 0

    def written(self, node: Node) -> list[str]:
        self._node(node)
        return ["".join(line) for line in self.lines]

    def _write(self, text: str) -> None:
        self.lines[-1].append(text)
        self.width += len(text) if text.isascii() else len(text.encode(errors="replace"))

    def _break_if_long(self, indent: int) -> None:
        if self.width > self.cutoff:
            self.indent, self.width = indent, 0
            self.lines.append([])
            self._write(" " * (4 * min(indent, 4) + 2 * max(indent - 4, 0)))

    def _node(self, node: Node, bracket: bool = False) -> None:
        if bracket:
            self._write("(")
        match node:
            case Name(text):
                self._write(quoted_name(text))
            case Number(value, integer):
                is_marked = integer and self.mark_integers
                self._write(f"{value:.0f}L" if is_marked else as_character(value))
            case String(value):
                self._write(encode_string(value, quote=True))
            case Keyword(text):
                self._write(text)
            case Sum(first, rest):
                self._node(first, rank(first) < SUM)
                for sign, part in rest:
                    self._right_operand(sign, part, SUM + 1)
            case Apply():
                self._apply(node)
        if bracket:
            self._write(")")

    def _apply(self, node: Apply) -> None:
        function, arguments, own_rank = node.function, node.arguments, rank(node)
        if _is_unary(node):
            self._write(function)
            self._node(arguments[0], rank(arguments[0]) < own_rank and not _is_unary(arguments[0]))
        elif own_rank < ATOM:
            from_right = function == "^"
            self._node(arguments[0], rank(arguments[0]) < own_rank + (from_right or own_rank == COMPARISON))
            self._right_operand(function, arguments[1], own_rank + (not from_right))
        elif function in ("[", "[["):
            self._node(arguments[0], rank(arguments[0]) < POSTFIX)
            self._arguments(node, 1, function, "]" * len(function))
        elif function == "(":
            self._node(arguments[0], bracket=True)
        else:
            self._arguments(node, 0, _function_name(function) + "(", ")")

    def _right_operand(self, symbol: str, operand: Node, least_rank: int) -> None:
        indent = self.indent
        if symbol in _UNSPACED:
            self._write(symbol)
        else:
            self._write(f" {symbol} ")
            self._break_if_long(indent + 1)
        self._node(operand, rank(operand) < least_rank and not _is_unary(operand))
        self.indent = indent

    def _arguments(self, node: Apply, first: int, opener: str, closer: str) -> None:
        indent = self.indent
        self._write(opener)
        for position in range(first, len(node.arguments)):
            if position > first:
                self._write(", ")
                self._break_if_long(indent + 1)
            if node.keywords and node.keywords[position]:
                self._write(quoted_name(node.keywords[position]) + " = ")
            self._node(node.arguments[position])
        self._write(closer)
        self.indent = indent
