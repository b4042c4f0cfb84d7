"""R's graphical arguments col, pch, cex, lty and lwd, in matplotlib's terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlike.arguments import match_option, one_number
from rlike.arrays import Floats, Ints
from rlike.errors import InputError, LimitError
from rlike.expressions.convert import as_value
from rlike.expressions.values import Factor
from rlike.inference.samples import vector
from rlike.plots import marks

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

MOST_COLOURS = 100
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


def colour(col: object) -> Any:
    """A colour's name or code, or its number in R's palette."""
    from matplotlib.colors import is_color_like

    if isinstance(col, int | float | np.number) and float(col).is_integer():
        return marks.PALETTE[(int(col) - 1) % len(marks.PALETTE)] if col else "none"
    if not is_color_like(col):
        raise InputError(f"""'col' must be a colour, such as "red", "#336699" or 2, not {col!r}.""")
    return col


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


@dataclass(frozen=True)
class Style:
    col: object = None
    pch: Any = 1
    cex: float = 1
    lty: int | str = 1
    lwd: float = 1

    def __post_init__(self) -> None:
        for name in ("cex", "lwd"):
            if one_number(getattr(self, name), name) < 0:
                raise InputError(f"'{name}' must not be negative.")

    @property
    def has_many_colours(self) -> bool:
        """A tuple is one colour's red, green and blue."""
        return pd.api.types.is_list_like(self.col) and not isinstance(self.col, tuple)

    def on_rows(self, rows: Ints | None) -> "Style":
        """The style of the rows that a formula kept, given colours or symbols for every row of the data."""
        if rows is None:
            return self
        col = _kept(self.col, rows) if self.has_many_colours else self.col
        return replace(self, col=col, pch=_kept(self.pch, rows))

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

    def points(self, axes: "Axes", x: Floats, y: Floats, cells: int = 200) -> "dict[str, Artist]":
        """Draws the points. If `col` is a factor, each level has a colour and is in the returned key."""
        if pd.api.types.is_list_like(self.pch):
            return self._points_by_symbol(axes, x, y, cells)
        marker, filled, size = self._marker()
        if not self.has_many_colours:
            single = marks.INK if self.col is None else colour(self.col)
            marks.scatter(axes, x, y, single, marker, filled, size, cells)
            return {}
        codes, colours, levels = self._groups(len(x))
        handles = [
            marks.scatter(axes, x[codes == code], y[codes == code], shade, marker, filled, size, cells)
            for code, shade in enumerate(colours)
        ]
        return dict(zip(levels, handles, strict=False))

    def _points_by_symbol(self, axes: "Axes", x: Floats, y: Floats, cells: int) -> "dict[str, Artist]":
        symbols = np.asarray(self.pch)
        if symbols.shape not in ((1,), x.shape):
            raise InputError(
                f"'pch' must have one value or {len(x):,}, one for each point, not {symbols.size:,}."
            )
        key: dict[str, Artist] = {}
        for symbol in pd.Series(symbols).dropna().unique():
            # The other points are hidden rather than dropped, so that `col` still lines up.
            shown = np.where(symbols == symbol, x, np.nan)
            key = replace(self, pch=symbol).points(axes, shown, y, cells) | key
        return key

    def _marker(self) -> tuple[str, bool, float]:
        size = 22 * self.cex**2
        if self.pch in (".", 20):
            return "o", True, size / (9 if self.pch == "." else 2)
        if self.pch in ("o", "+", "x", "*"):
            return str(self.pch), False, size
        if self.pch not in range(len(_MARKERS)):
            raise InputError(f"'pch' must be a number from 0 to 25 or one of . o + x *, not {self.pch!r}.")
        return _MARKERS[int(self.pch)], 15 <= self.pch <= 20, size

    def _groups(self, count: int) -> tuple[Ints, list[Any], Sequence[str]]:
        from matplotlib.colors import is_color_like

        value = as_value(self.col, "col")
        keys: Sequence[object]
        if isinstance(value, Factor):
            are_colours = value.is_text and all(
                len(name) > 1 and is_color_like(name) for name in value.levels
            )
            codes, levels = value.codes, () if are_colours else value.levels
            keys = value.levels if are_colours else range(1, len(levels) + 1)
        else:
            codes, numbers = pd.factorize(np.asarray(self.col, dtype=float))
            keys, levels = numbers.tolist(), ()
        if len(codes) != count:
            raise InputError(
                f"'col' must have one value or {count:,}, one for each point, not {len(codes):,}."
            )
        if len(keys) > MOST_COLOURS:
            raise LimitError(f"'col' has {len(keys):,} distinct values, and the limit is {MOST_COLOURS}.")
        return codes, [colour(key) for key in keys], levels
