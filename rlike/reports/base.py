"""The base of every report: written once as sections, shown as R's text or exported."""

import html
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar

from rlike.arguments import no_such_part, public, whole_number
from rlike.errors import InputError
from rlike.reports.export import Section, as_html, as_latex, as_markdown, as_text

__all__ = ["Printable", "Report", "Section"]

_MOST_DIGITS = 22
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")
# No colour of its own, so that it follows the notebook's theme.
_PRE_STYLE = "white-space: pre; overflow-x: auto; font-family: monospace; color: inherit; background: none"


def for_console(text: str) -> str:
    """`text` as standard output can show it: with plain quotes, as in R, unless it speaks Unicode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    if encoding.lower().startswith("utf"):
        return text
    return text.translate(_PLAIN_QUOTES).encode(encoding, "backslashreplace").decode(encoding)


class Printable:
    """Gives every format to a class that defines `_sections`."""

    _default_digits: ClassVar[int] = 7

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # @dataclass writes its own __repr__ unless the class itself holds one.
        setattr(cls, "__repr__", cls.__repr__)  # noqa: B010

    def _sections(self, digits: int, signif_stars: bool) -> Iterable[Section]:
        raise NotImplementedError

    def _digits(self) -> int:
        return self._default_digits

    def _styled(self, digits: int | None, signif_stars: bool) -> Iterable[Section]:
        digits = self._digits() if digits is None else whole_number(digits, "digits")
        if digits > _MOST_DIGITS:
            raise InputError(f"'digits' must be at most {_MOST_DIGITS}, not {digits}.")
        return self._sections(digits, signif_stars)

    @public
    def format(self, digits: int | None = None, signif_stars: bool = True) -> str:
        """R's printout, with the options of R's `print`."""
        return as_text(self._styled(digits, signif_stars))

    @public
    def to_markdown(self, digits: int | None = None, signif_stars: bool = True) -> str:
        """The report as Markdown, with pipe tables."""
        return as_markdown(self._styled(digits, signif_stars))

    @public
    def to_latex(self, digits: int | None = None, signif_stars: bool = True) -> str:
        """The report as a LaTeX fragment that needs no package."""
        return as_latex(self._styled(digits, signif_stars))

    @public
    def to_html(self, digits: int | None = None, signif_stars: bool = True) -> str:
        """The report as an HTML fragment of paragraphs and tables."""
        return as_html(self._styled(digits, signif_stars))

    def __repr__(self) -> str:
        return for_console(self.format())

    def _repr_html_(self) -> str:
        # The classes keep MathJax away from names that hold a dollar sign.
        opening = f'<pre class="tex2jax_ignore mathjax_ignore" style="{_PRE_STYLE}">'
        return f"{opening}{html.escape(self.format())}</pre>"


class Report(Printable):
    """A printable result whose parts are attributes; a misspelt one suggests the full name."""

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            no_such_part(self, name)
