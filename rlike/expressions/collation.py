"""The order of text in an English locale, whatever the machine's locale.

As in the Unicode Collation Algorithm (UTS 10), texts are compared by their letters, then by their
accents, then by case. Spaces and punctuation count, and come before digits and letters.
"""

import string
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from rlike.arrays import Ints

_FEW, _SHORT = 200, 64

_SPACES = "\t\n\v\f\r "
_PUNCTUATION = "_-‐‒–—,;:!¡?¿.·'‘’‚‹›\"“”„«»()[]{}§¶@*/\\&#%‰†‡•"
_SYMBOLS = "`´¨^¯°©®←→+±÷×<=>¬|¦~−⁄√∞≈≤≥"
_CURRENCIES = "¤¢$£¥€₹"
_LETTERS = "abcdefghiıjklmnŋopqrstuvwxyzþ"
_ORDER = _SPACES + _PUNCTUATION + _SYMBOLS + _CURRENCIES + string.digits + _LETTERS
_RANKS = {character: 2 * rank + 1 for rank, character in enumerate(_ORDER)}

# Acute, grave, breve, circumflex, caron, ring, diaeresis, double acute, tilde, dot, stroke, cedilla,
# ogonek, macron.
_ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304"

# Letters that sort as accented ones, though Unicode does not decompose them.
_VARIANTS = {
    "ø": "o\u0338",
    "đ": "d\u0335",
    "ð": "d\u036f",
    "ħ": "h\u0335",
    "ł": "l\u0335",
    "æ": "a\u036fe",
    "œ": "o\u036fe",
    "ß": "s\u036fs",
}
_EXPANSIONS = str.maketrans(
    _VARIANTS | {letter.upper(): spelt.upper() for letter, spelt in _VARIANTS.items() if letter != "ß"}
)


@lru_cache(maxsize=4096)
def _letter_weight(character: str) -> str:
    """Text that compares as the character does, case aside. Control characters weigh nothing."""
    lower = character.casefold()[0]
    if lower in _RANKS:
        return chr(_RANKS[lower])
    category = unicodedata.category(character)
    if category == "Nd":
        return chr(_RANKS[str(unicodedata.digit(character))])
    if category in ("Cc", "Cf"):
        return ""
    last_of_its_class = {"P": _PUNCTUATION, "S": _SYMBOLS}.get(category[0], _LETTERS)[-1]
    return chr(_RANKS[last_of_its_class] + 1) + lower


_ASCII_WEIGHTS = {code: _letter_weight(chr(code)) or None for code in range(128)}
_ASCII_CASES = {code: "1" if chr(code).isupper() else "0" for code in range(128)}


def _accent_weight(accent: str) -> str:
    return chr(_ACCENTS.index(accent) + 1) if accent in _ACCENTS else accent


def collation_key(text: str) -> tuple[str, str, str, str]:
    if text.isascii():
        return text.translate(_ASCII_WEIGHTS), "", text.translate(_ASCII_CASES), text
    letters, accents, cases = [], [], []
    for character in unicodedata.normalize("NFKD", text).translate(_EXPANSIONS):
        if unicodedata.combining(character):
            accents.append(_accent_weight(character))
        else:
            letters.append(_letter_weight(character))
            accents.append("\0")
        cases.append("1" if character.isupper() else "0")
    return "".join(letters), "".join(accents).rstrip("\0"), "".join(cases), text


def collation_order(texts: Sequence[str]) -> Ints:
    """The places of the texts, in their sorted order."""
    if len(texts) > _FEW and max(map(len, texts)) <= _SHORT:
        joined = "".join(texts)
        if joined.isascii() and joined.isprintable():
            return _order_of_short_ascii(texts)
    keys = [collation_key(text) for text in texts]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)


def _order_of_short_ascii(texts: Sequence[str]) -> Ints:
    """For a column of identifiers: the same order, by sorting keys packed eight characters to a number."""
    spelt = np.array(texts, "S")
    width = -(-spelt.itemsize // 8) * 8
    characters = spelt.astype(f"S{width}").view(np.uint8).reshape(len(texts), width)
    ranks = np.array([(_RANKS.get(chr(code).lower(), -1) + 1) // 2 for code in range(128)], np.uint8)
    cases = np.packbits((characters >= ord("A")) & (characters <= ord("Z")), axis=1)
    return np.lexsort([*cases.T[::-1], *ranks[characters].view(">u8").T[::-1]])


def collated(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(texts, key=collation_key))
