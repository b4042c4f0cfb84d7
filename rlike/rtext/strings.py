"""Text as R measures, escapes, pads and wraps it."""

import re
import unicodedata
from collections.abc import Iterable

WIDTH = 80

_ESCAPES = dict(zip("\a\b\f\n\r\t\v", (rf"\{letter}" for letter in "abfnrtv"), strict=True))
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_WORD = re.compile(r"([^ \t\n]+)([ \t\n]*)")
_SENTENCE_END = re.compile(r"""[.?!][)"']?$""")


def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def display_width(text: str) -> int:
    """Columns on a console: none for a combining accent, two for a wide character."""
    return len(text) if text.isascii() else sum(map(_character_width, text))


def pad(text: str, width: int, right: bool = False) -> str:
    """`text` aligned left, or right, in so many console columns."""
    spaces = " " * (width - display_width(text))
    return spaces + text if right else text + spaces


def format_strings(texts: Iterable[str], right: bool = False) -> list[str]:
    """R's format of a character vector: all padded to the widest."""
    texts = list(texts)
    width = max(map(display_width, texts), default=0)
    return [pad(text, width, right) for text in texts]


def _escape_control(match: re.Match[str]) -> str:
    code = ord(match[0])
    return _ESCAPES.get(match[0], f"\\{code:03o}" if code < 128 else f"\\u{code:04x}")


def show_controls(text: str) -> str:
    """Spells out newlines and other control characters, so that the text stays on its line."""
    return _CONTROL.sub(_escape_control, text)


def encode_string(text: str, quote: bool = False) -> str:
    """A string as R's print shows it."""
    text = show_controls(text.replace("\\", "\\\\"))
    return '"' + text.replace('"', '\\"') + '"' if quote else text


def strwrap(text: str, width: int = 72, indent: int = 0, exdent: int = 0, prefix: str = "") -> list[str]:
    """R's strwrap: lines shorter than `width`, not counting the prefix.

    >>> strwrap("one two three", 9, exdent=1)
    ['one two', ' three']
    """
    lines: list[str] = []
    for paragraph in re.split(r"\n[ \t\n]*\n", text):
        if lines:
            lines.append(prefix)
        line, space = " " * indent, ""
        for word, following in _WORD.findall(paragraph):
            if space and display_width(line + space + word) >= width:
                lines.append(prefix + line)
                line, space = " " * exdent, ""
            line += space + word
            space = "  " if len(following) > 1 and _SENTENCE_END.search(word) else " "
        lines.append(prefix + line)
    return lines
