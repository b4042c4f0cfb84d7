"""formulaic's shunting-yard parser, given R's operators, and the nodes made from its tree."""

import math
from collections.abc import Generator, Iterable
from typing import TypeAlias, cast

from formulaic.parser.algos.tokens_to_ast import tokens_to_ast
from formulaic.parser.types import ASTNode, Operator, OperatorResolver, Token

from rlike.errors import FormulaError
from rlike.formulas.lexer import Lexeme, is_plain_name, syntax_error
from rlike.formulas.nodes import Apply, Keyword, Name, Node, String, Sum
from rlike.formulas.operators import ATOM, COMPARISON, POSTFIX, UNARY, binary_rank
from rlike.formulas.trees import MAX_DEPTH, applied, too_deep

_INFIX_MARKS = {",": 1, "=": 2, "call(": POSTFIX, "call[": POSTFIX, "call[[": POSTFIX}
_PREFIX_MARKS = {"unary(": ATOM} | {"unary" + symbol: rank for symbol, rank in UNARY.items()}


class _Token(Token):
    __slots__ = ("lexeme",)

    def __init__(self, lexeme: Lexeme) -> None:
        if lexeme.node is not None:
            kind = Token.Kind.VALUE
        else:
            kind = Token.Kind.CONTEXT if lexeme.text in ("(", ")") else Token.Kind.OPERATOR
        super().__init__(lexeme.text, kind=kind)
        self.lexeme = lexeme


class _Operator(Operator):
    """One use of an operator, which knows its place in the text."""

    def __init__(self, lexeme: Lexeme) -> None:
        symbol, self.start = lexeme.text, lexeme.start
        if symbol in _PREFIX_MARKS:
            super().__init__(symbol, arity=1, precedence=math.inf, fixity="prefix")
        else:
            rank = binary_rank(symbol) or _INFIX_MARKS[symbol]
            side = "right" if symbol == "^" else "left"
            super().__init__(symbol, arity=2, precedence=rank, associativity=side)

    def accepts_context(self, context: list[Token | Operator]) -> bool:
        # The engine's work at each step grows with its stack, where a call takes up to four places.
        if len(context) > 4 * MAX_DEPTH:
            raise too_deep()
        return True


class _Resolver(OperatorResolver):
    @property
    def operators(self) -> list[Operator]:
        """No fixed table can list every `%op%`."""
        return []

    def resolve(self, token: Token) -> Generator[tuple[Token, Iterable[Operator]], None, None]:
        operator = _Operator(cast("_Token", token).lexeme)
        yield token, (operator,)
        # A prefix operator takes its rank only once stacked, so that `2^-x` does not end the `^`.
        operator.precedence = _PREFIX_MARKS.get(operator.symbol, operator.precedence)


_Tree: TypeAlias = "_Token | ASTNode[object]"


def syntax_tree(text: str, marked: Iterable[Lexeme]) -> Node:
    tree = tokens_to_ast(map(_Token, marked), _Resolver())
    return _Builder(text).node(cast("_Tree", tree), 0)


def _symbol(tree: _Tree) -> str:
    return tree.operator.symbol if isinstance(tree, ASTNode) else ""


def _operands(tree: _Tree) -> list[_Tree]:
    return cast("list[_Tree]", tree.args) if isinstance(tree, ASTNode) else []


def _chain(tree: _Tree, symbols: tuple[str, ...]) -> list[tuple[str, _Tree]]:
    """The operands of a run of operators, each with the operator before it."""
    links = []
    while (symbol := _symbol(tree)) in symbols:
        tree, right = _operands(tree)
        links.append((symbol, right))
    return [("", tree), *reversed(links)]


class _Builder:
    def __init__(self, text: str) -> None:
        self.text = text

    def node(self, tree: _Tree, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise too_deep()
        if isinstance(tree, _Token):
            return cast("Node", tree.lexeme.node)
        symbol, operands = _symbol(tree), _operands(tree)
        if symbol in ("+", "-"):
            links = [(sign, self.node(part, depth + 1)) for sign, part in _chain(tree, ("+", "-"))]
            return Sum(links[0][1], tuple(links[1:]))
        if symbol.startswith("call"):
            return self._call(tree, depth + 1)
        if binary_rank(symbol) == COMPARISON == binary_rank(_symbol(operands[0])):
            raise self._error(tree, "Comparisons cannot be chained. Join them with '&'.")
        if symbol == "|>":
            return self._piped(tree, depth + 1)
        if symbol == "$":
            return Apply("$", (self.node(operands[0], depth + 1), Name(self._name(operands[1], tree))))
        if symbol in ("::", ":::"):
            return Apply(symbol, tuple(Name(self._name(part, tree)) for part in operands))
        return Apply(symbol.removeprefix("unary"), tuple([self.node(part, depth + 1) for part in operands]))

    def _call(self, tree: _Tree, depth: int) -> Apply:
        bracket = _symbol(tree).removeprefix("call")
        target, inside = _operands(tree)
        named = [self._argument(part, depth) for _, part in _chain(inside, (",",))]
        if bracket != "(":
            return applied(bracket, [("", self.node(target, depth)), *named])
        function = self._function(target, tree)
        return applied(function, [] if named == [("", Name(""))] else named)

    def _argument(self, tree: _Tree, depth: int) -> tuple[str, Node]:
        if _symbol(tree) != "=":
            return "", self.node(tree, depth)
        name, value = _operands(tree)
        return self._name(name, tree), self.node(value, depth)

    def _function(self, target: _Tree, call: _Tree) -> str:
        if _symbol(target) in ("::", ":::"):
            names = [self._name(part, target) for part in _operands(target)]
            if all(map(is_plain_name, names)):
                return _symbol(target).join(names)
        elif isinstance(target, _Token) and isinstance(target.lexeme.node, Name | String):
            name = self._name(target, call)
            # Operators then always have their own shape, whoever reads the tree.
            if not (binary_rank(name) or name in UNARY or name in ("(", "[", "[[")):
                return name
        raise self._error(call, "Only the name of a function can be called. Is an operator missing here?")

    def _piped(self, tree: _Tree, depth: int) -> Apply:
        value, target = _operands(tree)
        if _symbol(target) != "call(":
            raise self._error(tree, "A function call must follow '|>'.")
        call = self._call(target, depth)
        named = zip(call.keywords or [""] * len(call.arguments), call.arguments, strict=True)
        return applied(call.function, [("", self.node(value, depth)), *named])

    def _name(self, tree: _Tree, parent: _Tree) -> str:
        match tree.lexeme.node if isinstance(tree, _Token) else None:
            case Name(text) | String(text) if text:
                return text
            case Keyword("NULL") if _symbol(parent) == "=":
                return "NULL"
        raise self._error(parent, f"'{_symbol(parent).removeprefix('call')}' needs a name here.")

    def _error(self, tree: _Tree, message: str) -> FormulaError:
        operator = cast("_Operator", cast("ASTNode[object]", tree).operator)
        return syntax_error(self.text, operator.start, message)
