"""R's graphical arguments col, pch, cex, lty and lwd, in matplotlib's terms."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from rlike.arguments import match_option, one_number
from rlike.arrays import Floats, Ints
from rlike.design.samples import vector
from rlike.errors import InputError, LimitError
from rlike.expressions.convert import as_value
from rlike.expressions.values import Factor
from rlike.pairing import Index, Pairing
from rlike.plots import marks
from rlike.plots.colours import colour as colour, named_colour
from rlike.plots.legends import legend

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

MOST_COLOURS = 100
# Of a symbol, in square points.
_AREA = 22
# By pch, with the nearest shape where matplotlib has none like R's.
_MARKERS = "so^+xDvs*Do*sosso^DooosD^v"
_LINES: dict[str, Any] = {
    "blank": "none",
    "solid": "-",
    "dashed": "--",
    "dotted": ":",
    "dotdash": "-.",
    "longdash": (0, (8, 3)),
    "twodash": (0, (2, 2, 6, 2)),
}


def recycled(values: Any, count: int) -> list[Any]:
    """One value or several, repeated or cut to this many."""
    items = list(itertools.islice(values, count)) if pd.api.types.is_list_like(values) else [values]
    if count and not items:
        raise InputError("A list of colours or styles is empty.")
    return list(itertools.islice(itertools.cycle(items), count))


def recycled_colours(col: Any, count: int, default: str = marks.INK, argument: str = "col") -> list[Any]:
    """A colour for each of so many bars or boxes. A factor gives the numbers of its levels."""
    if isinstance(getattr(col, "dtype", None), pd.CategoricalDtype):
        col = pd.Categorical(col).codes + 1
    is_one = not pd.api.types.is_list_like(col) or (isinstance(col, tuple) and named_colour(col))
    given = [col] if is_one else recycled(col, min(count, len(col)) or count)
    return recycled([default if one is None else colour(one, argument) for one in given], count)


def limits(ends: object, argument: str) -> tuple[float, float]:
    values = vector(ends, argument)
    if len(values) != 2 or not np.isfinite(values).all() or values[0] == values[1]:
        raise InputError(f"'{argument}' must be two different finite numbers.")
    return float(values[0]), float(values[1])


def _kept(values: object, rows: Ints) -> object:
    if not pd.api.types.is_list_like(values):
        return values
    column = pd.Series(values)
    return column.iloc[rows] if len(column) > rows.max() else values


def _require_length(argument: str, found: int, count: int) -> None:
    if found not in (1, count):
        raise InputError(f"'{argument}' must have one value or {count:,}, one for each point, not {found:,}.")


@dataclass(frozen=True)
class Groups:
    """The points' colours or symbols: `codes` index `values`, and are -1 where missing.

    `levels` names each value if a factor chose them.
    """

    codes: Ints
    values: Sequence[Any]
    levels: Sequence[str] = ()

    def named(self) -> list[tuple[int, str]]:
        """The code and level of each group that has points."""
        used = set(np.unique(self.codes).tolist()) if self.levels else set()
        return [(code, level) for code, level in enumerate(self.levels) if code in used]

    def swatches(self) -> "dict[str, Artist]":
        """A key to colours that implies no symbol."""
        from matplotlib.patches import Patch

        return {level: Patch(color=self.values[code]) for code, level in self.named()}


class Symbol(NamedTuple):
    marker: str
    filled: bool
    area: float

    def sample(self, color: Any) -> "Artist":
        """The symbol as a legend shows it."""
        from matplotlib.lines import Line2D

        face, size = color if self.filled else "none", 1.1 * self.area**0.5
        return Line2D([], [], ls="none", marker=self.marker, color=color, mfc=face, mew=0.8, ms=size)


def _symbol(pch: Any) -> Symbol:
    if pch in (".", 20):
        return Symbol("o", True, _AREA / (9 if pch == "." else 2))
    if pch in ("o", "+", "x", "*"):
        return Symbol(str(pch), False, _AREA)
    if pch in ("|", "-", "_"):
        return Symbol("|" if pch == "|" else "_", False, 2 * _AREA)
    if isinstance(pch, str) and len(pch) == 1 and pch.isascii() and pch.isalnum():
        return Symbol(rf"$\mathdefault{{{pch}}}$", True, 2 * _AREA)
    if pch not in range(len(_MARKERS)):
        raise InputError(
            f"'pch' must be a number from 0 to 25, a letter, a digit or one of . + * | -, not {pch!r}."
        )
    return Symbol(_MARKERS[int(pch)], 15 <= pch <= 20, _AREA)


def _key(colours: Groups, symbols: Groups, pairs: list[tuple[int, int]]) -> "dict[str, Artist]":
    """An entry for each level, as its points look. `pairs` are the codes that occur together."""
    key, swatches, shown = {}, colours.swatches(), set()
    for code, level in colours.named():
        own = [symbol for shade, symbol in pairs if shade == code]
        key[level] = symbols.values[own[0]].sample(colours.values[code]) if len(own) == 1 else swatches[level]
        shown.add((level, *own))
    for code, level in symbols.named():
        own = [shade for shade, symbol in pairs if symbol == code]
        if (level, code) not in shown:
            sample = symbols.values[code].sample(colours.values[own[0]] if len(own) == 1 else marks.INK)
            key[f"{level} (symbol)" if level in key else level] = sample
    return key


@dataclass(frozen=True)
class Style:
    """`col`, `pch` and `cex` may have a value for each point. `shrink` multiplies `cex`."""

    col: object = None
    pch: Any = 1
    cex: Any = 1
    lty: int | str = 1
    lwd: float = 1
    shrink: float = 1

    def __post_init__(self) -> None:
        for name, values in (("cex", vector(self.cex, "cex")), ("lwd", one_number(self.lwd, "lwd"))):
            if np.any(values < 0):
                raise InputError(f"'{name}' must not be negative.")

    @property
    def has_many_colours(self) -> bool:
        """A tuple is one colour's red, green and blue."""
        return pd.api.types.is_list_like(self.col) and not isinstance(self.col, tuple)

    def paired(self, labels: "Index | None", owner: str = "the data") -> "Style":
        """The style with each Series in it paired with the rows that have these labels."""
        if labels is None:
            return self
        pairing = Pairing(labels, owner)
        return replace(
            self, **{name: pairing.take(getattr(self, name), name) for name in ("col", "pch", "cex")}
        )

    def on_rows(self, rows: Ints | None) -> "Style":
        """The style of the rows that a formula kept, given colours or symbols for every row of the data."""
        if rows is None:
            return self
        col = _kept(self.col, rows) if self.has_many_colours else self.col
        return replace(self, col=col, pch=_kept(self.pch, rows), cex=_kept(self.cex, rows))

    def line(self) -> dict[str, Any]:
        """The keywords of a matplotlib line."""
        if self.has_many_colours:
            raise InputError("A line has one colour, so 'col' must be one value.")
        names = list(_LINES)
        name = names[int(self.lty)] if np.ndim(self.lty) == 0 and self.lty in range(len(names)) else self.lty
        return {
            "color": marks.INK if self.col is None else colour(self.col),
            "linestyle": _LINES[match_option(name, "lty", names)],
            "linewidth": 1.2 * self.lwd,
        }

    def joined(self, has_line: bool, has_symbols: bool) -> dict[str, Any]:
        """The keywords of a matplotlib line that has symbols at its points, or only those."""
        keywords = self.line() | ({} if has_line else {"linestyle": "none"})
        if not has_symbols:
            return keywords
        marker, filled, area = _symbol(self.pch)
        keywords |= {"marker": marker, "ms": self.cex * area**0.5, "mew": 0.3 if "$" in marker else 0.8}
        return keywords if filled else keywords | {"mfc": "none"}

    def points(self, axes: "Axes", x: Floats, y: Floats, cells: int = 200) -> "dict[str, Artist]":
        """Draws the points, and returns a key to the levels of `col` and `pch` where they are factors."""
        colours, symbols, sizes = self.colours(len(x)), self._symbols(len(x)), vector(self.cex, "cex")
        _require_length("cex", len(sizes), len(x))
        scales = (self.shrink * sizes) ** 2
        if len(sizes) == 1 and not (self.has_many_colours or pd.api.types.is_list_like(self.pch)):
            marker, filled, area = symbols.values[0]
            marks.scatter(axes, x, y, colours.values[0], marker, filled, area * scales[0], cells)
            return {}
        is_drawn = (colours.codes >= 0) & (symbols.codes >= 0) & np.isfinite(x + y + scales)
        groups = np.where(is_drawn, colours.codes * len(symbols.values) + symbols.codes, -1)
        pairs = []
        for group in np.flatnonzero(np.bincount(groups[is_drawn])).tolist():
            (shade, symbol), rows = divmod(group, len(symbols.values)), np.flatnonzero(groups == group)
            marker, filled, area = symbols.values[symbol]
            size = area * (scales[0] if len(scales) == 1 else scales[rows])
            marks.scatter(axes, x[rows], y[rows], colours.values[shade], marker, filled, size, cells, len(x))
            pairs.append((shade, symbol))
        return _key(colours, symbols, pairs)

    def points_with_legend(self, axes: "Axes", x: Floats, y: Floats) -> None:
        if key := self.points(axes, x, y):
            legend(axes, list(key.values()), list(key))

    def _symbols(self, count: int) -> Groups:
        if not pd.api.types.is_list_like(self.pch):
            return Groups(np.broadcast_to(0, count), [_symbol(self.pch)])
        column = pd.Series(self.pch)
        _require_length("pch", len(column), count)
        codes, distinct = pd.factorize(column)
        are_names = all(isinstance(name, str) for name in distinct) and not set(distinct) <= set(".o+x*|")
        if are_names or isinstance(column.dtype, pd.CategoricalDtype):
            factor = as_value(column, "pch")
            assert isinstance(factor, Factor)
            if len(factor.levels) >= len(_MARKERS):
                raise LimitError(f"'pch' has {len(factor.levels):,} levels, but there are 25 symbols.")
            symbols = [_symbol(code + 1) for code in range(len(factor.levels))]
            return Groups(np.broadcast_to(factor.codes.astype(np.intp), count), symbols, factor.levels)
        return Groups(np.broadcast_to(codes, count), [_symbol(pch) for pch in distinct])

    def colours(self, count: int) -> Groups:
        """The colours of `count` points. A factor's levels take those of R's palette in turn."""
        if not self.has_many_colours:
            return Groups(np.broadcast_to(0, count), [marks.INK if self.col is None else colour(self.col)])
        value = as_value(self.col, "col")
        keys: Sequence[object]
        if isinstance(value, Factor):
            are_colours = value.is_text and all(
                len(name) > 1 and not name.isdigit() and named_colour(name) for name in value.levels
            )
            codes, levels = value.codes, () if are_colours else value.levels
            keys = value.levels if are_colours else range(1, len(levels) + 1)
        else:
            codes, numbers = pd.factorize(np.asarray(self.col, dtype=float))
            keys, levels = numbers.tolist(), ()
        _require_length("col", len(codes), count)
        if len(keys) > MOST_COLOURS:
            raise LimitError(f"'col' has {len(keys):,} distinct values, and the limit is {MOST_COLOURS}.")
        return Groups(np.broadcast_to(codes.astype(np.intp), count), [colour(key) for key in keys], levels)
