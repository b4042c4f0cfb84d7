"""Splits R text into lexemes."""

import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from rlike.errors import FormulaError
from rlike.formulas.nodes import Keyword, Name, Node, Number, String
from rlike.rtext import display_width

KEYWORDS = frozenset(
    ("TRUE", "FALSE", "NULL", "NA", "NA_real_", "NA_integer_", "NA_character_", "NaN", "Inf")
)
RESERVED = frozenset(("if", "else", "repeat", "while", "function", "for", "in", "next", "break"))
_ESCAPES = dict(zip("abfnrtv\\'\"` \n", "\a\b\f\n\r\t\v\\'\"` \n", strict=True))

_LEXEME = re.compile(
    r"""(?P<blank>\s+|\#[^\n]*)
      | (?P<number>0[xX][0-9a-fA-F]+L?|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?)
      | (?P<quoted>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`)
      | (?P<word>(?:[A-Za-z.]|[^\x00-\x7f\s])(?:[A-Za-z0-9._]|[^\x00-\x7f\s])*)
      | (?P<symbol>%[^%\n]*%|<<?-|->>?|\*\*|\[\[|:::?|[<>=!]=|&&|\|[|>]|[-+*/^:~!&|<>=$,()\[\]])
      | (?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(
    r"""\\(?: (?P<octal>[0-7]{1,3})
            | (?P<hex>x[0-9a-f]{1,2}|[uU]\{[0-9a-f]{1,8}\}|(?-i:u)[0-9a-f]{1,4}|(?-i:U)[0-9a-f]{1,8})
            | . )""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_BACKTICKS = "Put a name like this in backticks."
_ADVICE = {
    **dict.fromkeys("\"'`%", "It is never closed."),
    **dict.fromkeys("“”‘’", "Use plain quotes."),
    **dict.fromkeys("−–—", "Use a plain '-'."),
    **dict.fromkeys("∼˜～", "Use a plain '~'."),
    **dict.fromkeys("{}", "To put a Python value into the text, use an f-string."),
    "_": f"An R name cannot start with it. {_BACKTICKS}",
    "@": "A variable of the caller needs no mark.",
    "if": "Use ifelse(test, yes, no).",
    "in": "Use %in%.",
    **dict.fromkeys(("function", "\\"), "Define the function in Python and use its name."),
}


class Lexeme(NamedTuple):
    """A symbol, or an operand together with its node."""

    text: str
    start: int
    node: Node | None = None


def syntax_error(text: str, position: int, message: str) -> FormulaError:
    """An error that shows the text around `position`, with a caret under it."""
    before = text[:position].rpartition("\n")[2]
    after = text[position:].partition("\n")[0]
    before = before if len(before) <= 50 else "..." + before[-47:]
    after = after if len(after) <= 25 else after[:22] + "..."
    line = "".join(char if char.isprintable() else " " for char in before + after)
    column = display_width(line[: len(before)])
    return FormulaError(f"{message}\n  {line}\n  {' ' * column}^")


def is_plain_name(text: str) -> bool:
    """Whether `text` is a name without the help of backticks."""
    match = _LEXEME.match(text)
    if match is None or match["word"] != text or text in KEYWORDS or text in RESERVED:
        return False
    return _first_non_letter(text) is None


def _first_non_letter(word: str) -> int | None:
    if word.isascii():
        return None
    letters = word.replace(".", "_")
    return next((i for i, char in enumerate(letters) if not ("_" * (i > 0) + char).isidentifier()), None)


def lexemes(text: str) -> Iterator[Lexeme]:
    """A line break is a blank, so that a long formula can be broken before or after its `+`."""
    for match in _LEXEME.finditer(text):
        kind, found, start = match.lastgroup, match.group(), match.start()
        if kind == "word":
            yield Lexeme(found, start, _word(text, found, start))
        elif kind == "symbol":
            yield Lexeme("^" if found == "**" else found, start)
        elif kind == "number":
            yield Lexeme(found, start, _number(found))
        elif kind == "quoted":
            yield Lexeme(found, start, _quoted(text, found, start))
        elif kind == "other":
            raise _unexpected(text, found, start)


def _unexpected(text: str, found: str, start: int) -> FormulaError:
    advice = _ADVICE.get(found, _BACKTICKS if found in RESERVED or not found.isascii() else "")
    return syntax_error(text, start, f"Unexpected {found!r}. {advice}".rstrip())


def _word(text: str, word: str, start: int) -> Node:
    if word in RESERVED:
        raise _unexpected(text, word, start)
    if (stray := _first_non_letter(word)) is not None:
        raise _unexpected(text, word[stray], start + stray)
    return Keyword(word) if word in KEYWORDS else Name(word)


def _number(literal: str) -> Node:
    digits = literal.removesuffix("L")
    try:
        value = float.fromhex(digits) if digits[:2] in ("0x", "0X") else float(digits)
    except OverflowError:
        return Keyword("Inf")
    if value > sys.float_info.max:
        return Keyword("Inf")
    return Number(value, integer=digits != literal and value.is_integer() and value < 2**31)


def _quoted(text: str, literal: str, start: int) -> Node:
    def unescape(match: re.Match[str]) -> str:
        escape = match.group()
        if escape[1:] in _ESCAPES:
            return _ESCAPES[escape[1:]]
        code = int(match["hex"][1:].strip("{}"), 16) if match["hex"] else int(match["octal"] or "0", 8)
        if not 0 < code <= sys.maxunicode:
            message = f"'{escape}' is not an escape that R knows. A backslash is written twice."
            raise syntax_error(text, start + 1 + match.start(), message)
        return chr(code)

    value = _ESCAPE.sub(unescape, literal[1:-1])
    if literal[0] != "`":
        return String(value)
    if not value:
        raise syntax_error(text, start, "A name cannot be empty.")
    return Name(value)
