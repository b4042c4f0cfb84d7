"""R's abbreviate, as its manual describes it."""

from collections import Counter
from collections.abc import Callable, Sequence

_VOWELS = frozenset("aeiouàáâãäåèéêëìíîïòóôõöøùúûü")
# What goes first, as tests of a letter and of whether it ends its word.
_ROUNDS: tuple[Callable[[str, bool], bool], ...] = (
    lambda letter, is_last: is_last and letter in _VOWELS,
    lambda letter, is_last: letter in _VOWELS,
    lambda letter, is_last: is_last and letter.islower(),
    lambda letter, is_last: letter.islower(),
    lambda letter, is_last: True,
)


def abbreviate(names: Sequence[str], length: int = 4) -> list[str]:
    """Each name cut to `length` characters, or to more where that keeps different names apart."""
    short = {name: _shortened(name, length) for name in names}
    for longer in range(length + 1, max(map(len, names), default=0) + 1):
        uses = Counter(short.values())
        short |= {name: _shortened(name, longer) for name, cut in short.items() if uses[cut] > 1}
    return [short[name] for name in names]


def _shortened(name: str, length: int) -> str:
    letters = list(name.strip())
    spaces = letters.count(" ")
    for goes in _ROUNDS:
        for at in range(len(letters) - 1, 0, -1):
            if len(letters) - spaces <= length:
                break
            ends_word = letters[at + 1 : at + 2] in ([], [" "])
            if " " not in letters[at - 1 : at + 1] and goes(letters[at], ends_word):
                del letters[at]
    for at in range(len(letters) - 1, 0, -1):
        if len(letters) > length and letters[at] == " ":
            del letters[at]
    return "".join(letters)
