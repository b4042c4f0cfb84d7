"""The base of every report: written once as sections, shown as R's text or exported."""

import html
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, ClassVar

from rlike.arguments import no_such_part, public, whole_number
from rlike.errors import InputError
from rlike.reports.export import Block, Section, as_html, as_latex, as_markdown, as_text, as_word, blocks_of
from rlike.reports.file_names import FileName, path_to_write
from rlike.reports.methods import TYPED_AS_PARTS, Method
from rlike.reports.writing import write_whole

__all__ = ["Report", "Section"]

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


class Report:
    """A result that defines `_sections`, and so has every format. A misspelt part suggests the full name.

    A class lists in `_internal` the attributes that other modules need and users do not. Tab completion and
    `names` leave those out.
    """

    _default_digits: ClassVar[int] = 7
    _internal: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # @dataclass writes its own __repr__ unless the class itself holds one.
        setattr(cls, "__repr__", cls.__repr__)  # noqa: B010
        for name in TYPED_AS_PARTS:
            if isinstance(function := vars(cls).get(name), FunctionType) and function.__name__ == name:
                setattr(cls, name, Method(function))

    @property
    def _added_parts(self) -> Mapping[str, object]:
        """Parts that this result has, and others of its class do not."""
        return {}

    def __dir__(self) -> Iterable[str]:
        kind = type(self)
        hidden = {name for base in kind.__mro__ for name in vars(base).get("_internal", ())}
        lacking = {name for base in kind.__mro__ for name in vars(base) if not hasattr(kind, name)}
        names = [name for name in super().__dir__() if name not in lacking]
        return [name for name in (*names, *self._added_parts) if name not in hidden]

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if not name.startswith("_") and name in self._added_parts:
                return self._added_parts[name]
            # A report may also be a DataFrame, whose columns are attributes.
            inherited = getattr(super(), "__getattr__", None)
            return inherited(name) if inherited else no_such_part(self, name)

    def _sections(self, digits: int, signif_stars: bool) -> Iterable[Section]:
        raise NotImplementedError

    def _digits(self) -> int:
        return self._default_digits

    def _checked_digits(self, digits: int | None) -> int:
        digits = self._digits() if digits is None else whole_number(digits, "digits")
        if digits > _MOST_DIGITS:
            raise InputError(f"'digits' must be at most {_MOST_DIGITS}, not {digits}.")
        return digits

    def _styled(self, digits: int | None, signif_stars: bool) -> Iterable[Section]:
        return self._sections(self._checked_digits(digits), signif_stars)

    def _blocks(self, digits: int | None = None, signif_stars: bool = True) -> Iterable[Block]:
        return blocks_of(self._styled(digits, signif_stars))

    def _word(self, digits: int | None = None, signif_stars: bool = True) -> bytes:
        return as_word(self._blocks(digits, signif_stars))

    @public
    def format(self, digits: int | None = None, signif_stars: bool = True) -> str:
        """R's printout, with the options of R's `print`.

        Parameters
        ----------
        digits
            The significant digits; by default those that R prints.
        signif_stars
            Whether to mark small p-values with stars.

        Returns
        -------
        A string.
        """
        return as_text(self._styled(digits, signif_stars))

    @public
    def to_markdown(self, digits: int | None = None, signif_stars: bool = True) -> str:
        """The report as Markdown, with pipe tables.

        Parameters
        ----------
        digits
            The significant digits; by default those that R prints.
        signif_stars
            Whether to mark small p-values with stars.

        Returns
        -------
        A string.
        """
        return as_markdown(self._blocks(digits, signif_stars))

    @public
    def to_latex(self, digits: int | None = None, signif_stars: bool = True) -> str:
        """The report as a LaTeX fragment that needs no package.

        Parameters
        ----------
        digits
            The significant digits; by default those that R prints.
        signif_stars
            Whether to mark small p-values with stars.

        Returns
        -------
        A string.
        """
        return as_latex(self._blocks(digits, signif_stars))

    @public
    def to_html(self, digits: int | None = None, signif_stars: bool = True) -> str:
        """The report as an HTML fragment of paragraphs and tables.

        Parameters
        ----------
        digits
            The significant digits; by default those that R prints.
        signif_stars
            Whether to mark small p-values with stars.

        Returns
        -------
        A string.
        """
        return as_html(self._blocks(digits, signif_stars))

    @public
    def to_docx(self, file: FileName, digits: int | None = None, signif_stars: bool = True) -> Path:
        """Writes the report as a Word document of paragraphs and tables. It needs the `word` extra.

        Parameters
        ----------
        file
            A path that ends in .docx. An older file is replaced only once the new one is complete.
        digits, signif_stars
            As in `format`.

        Returns
        -------
        The file's path.
        """
        path = path_to_write(file, "file", [".docx"])
        write_whole(path, self._word(digits, signif_stars))
        return path

    def __repr__(self) -> str:
        return for_console(self.format())

    def _repr_html_(self) -> str:
        # The classes keep MathJax away from names that hold a dollar sign.
        opening = f'<pre class="tex2jax_ignore mathjax_ignore" style="{_PRE_STYLE}">'
        return f"{opening}{html.escape(self.format())}</pre>"
