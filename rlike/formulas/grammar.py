"""Reads R text: checks the order of its lexemes and marks the role of each for the parser engine."""

import bisect
from collections.abc import Iterator
from functools import lru_cache

from rlike.errors import FormulaError, LimitError
from rlike.formulas.lexer import Lexeme, lexemes, syntax_error
from rlike.formulas.nodes import Name, Node
from rlike.formulas.operators import POSTFIX, SUM, UNARY, binary_rank
from rlike.formulas.trees import MAX_DEPTH, too_deep

MAX_TEXT_LENGTH = 1_000_000

_CLOSERS = {"(": ")", "[": "]", "[[": "]"}
_BEFORE_ARGUMENT = (*_CLOSERS, ",", "=")
_ASSIGNMENT = "Nothing can be assigned here."
_ADVICE = {
    **dict.fromkeys(("<-", "<<-"), f"{_ASSIGNMENT} To compare with a negative number, write '< -'."),
    **dict.fromkeys(("->", "->>"), _ASSIGNMENT),
    "=": "Use '==' to compare, and '~' after a response.",
    "and": "Use '&'.",
    "or": "Use '|'.",
    "not": "Use '!'.",
}


@lru_cache(maxsize=512)
def parse(text: str) -> Node:
    """The syntax tree of one R expression.

    >>> parse("log(x)")
    Apply(function='log', arguments=(Name(text='x'),), keywords=())
    """
    # formulaic is slow to import, and models fitted to matrices may never need it.
    from rlike.formulas.engine import syntax_tree

    if len(text) > MAX_TEXT_LENGTH:
        raise LimitError(f"The expression has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}.")
    return syntax_tree(text, _Marker(text).marked())


class _Marker:
    """Rewrites R as operands, operators and round brackets, which is all that the engine knows.

    `f(a, b = -1)` becomes `f`, `call(`, `(`, `a`, `,`, `b`, `=`, `unary-`, `1`, `)`.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.unread = lexemes(text)
        self.open: list[Lexeme] = []
        self.links: list[tuple[int, int]] = []
        self.previous = Lexeme("", 0)
        self.wants_operand = True

    def marked(self) -> Iterator[Lexeme]:
        for lexeme in self.unread:
            yield from self._at_operand(lexeme) if self.wants_operand else self._at_operator(lexeme)
            self.previous = lexeme
        if self.open:
            raise syntax_error(self.text, self.open[-1].start, f"This '{self._bracket()}' is never closed.")
        if not self.previous.text:
            raise FormulaError("The expression is empty.")
        if self.wants_operand:
            raise syntax_error(self.text, self.previous.start, f"Nothing follows '{self.previous.text}'.")

    def _at_operand(self, lexeme: Lexeme) -> Iterator[Lexeme]:
        symbol, start = lexeme.text, lexeme.start
        if lexeme.node is not None:
            self.wants_operand = False
            yield lexeme
        elif symbol in UNARY:
            yield Lexeme("unary" + symbol, start)
        elif symbol == "(":
            self.open.append(Lexeme("unary(", start))
            yield from (self.open[-1], lexeme)
        elif symbol in (",", ")", "]") and self._in_call() and self.previous.text in _BEFORE_ARGUMENT:
            self.wants_operand = False
            yield Lexeme("", start, Name(""))
            yield from self._at_operator(lexeme)
        else:
            raise self._unexpected(lexeme)

    def _at_operator(self, lexeme: Lexeme) -> Iterator[Lexeme]:
        symbol, start = lexeme.text, lexeme.start
        if lexeme.node is not None:
            raise self._missing_operator(lexeme)
        if binary_rank(symbol) or (symbol in (",", "=") and self._in_call()):
            self._count_link(binary_rank(symbol) or 0)
            self.wants_operand = True
            yield lexeme
        elif symbol in _CLOSERS:
            self._count_link(POSTFIX)
            self.wants_operand = True
            self.open.append(Lexeme("call" + symbol, start))
            yield from (self.open[-1], Lexeme("(", start))
        elif self.open and symbol == _CLOSERS[self._bracket()]:
            if self._bracket() == "[[" and next(self.unread, self.open[-1]).text != "]":
                raise syntax_error(self.text, start, "'[[' is closed by ']]'.")
            self.open.pop()
            yield Lexeme(")", start)
        else:
            raise self._unexpected(lexeme)

    def _count_link(self, rank: int) -> None:
        """Refuses a long chain like `a:b:c` at once, and not after the engine has built it."""
        link = (len(self.open), rank)
        del self.links[bisect.bisect_right(self.links, link) :]
        if rank not in (0, SUM):
            self.links.append(link)
        if len(self.links) - bisect.bisect_left(self.links, link) > MAX_DEPTH:
            raise too_deep()

    def _bracket(self) -> str:
        return self.open[-1].text.removeprefix("call").removeprefix("unary")

    def _in_call(self) -> bool:
        return bool(self.open) and self.open[-1].text.startswith("call")

    def _unexpected(self, lexeme: Lexeme) -> FormulaError:
        message = f"Unexpected '{lexeme.text[:30]}'. {_ADVICE.get(lexeme.text, '')}"
        return syntax_error(self.text, lexeme.start, message.rstrip())

    def _missing_operator(self, lexeme: Lexeme) -> FormulaError:
        usual = "A name with spaces, or one that starts with a digit, goes in backticks."
        advice = _ADVICE.get(lexeme.text) or _ADVICE.get(self.previous.text, usual)
        message = f"An operator such as '+' or '~' is missing before '{lexeme.text[:30]}'. {advice}"
        return syntax_error(self.text, lexeme.start, message)
