"""Tables of marginal means, contrasts and joint tests, which print as emmeans prints them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from rlike.arguments import public
from rlike.arrays import Floats, frame_of
from rlike.reports.base import Section
from rlike.reports.printed_frame import PrintedFrame
from rlike.rtext import Table, format_numbers, format_strings, round_to, signif, zapsmall

_AUTOMATIC, _FEWEST_DIGITS, _MOST_DIGITS = 0, 3, 8
_STATISTICS = ("t.ratio", "z.ratio", "F.ratio", "Chisq")
_BROOM_NAMES = {
    **dict.fromkeys(("emmean", "prediction"), "estimate"),
    **dict.fromkeys(("lower.CL", "asymp.LCL"), "conf.low"),
    **dict.fromkeys(("upper.CL", "asymp.UCL"), "conf.high"),
    **dict.fromkeys(_STATISTICS[:3], "statistic"),
    "SE": "std.error",
    "model term": "term",
    "df1": "num.df",
    "df2": "den.df",
}


class DottedFrame(PrintedFrame):
    """A table whose columns are also attributes with `_` for a dot, as in `table.p_value`."""

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if not name.startswith("_") and "_" in name:
                for column in self.columns:
                    if str(column).replace(".", "_") == name:
                        return self[column]
            return super().__getattr__(name)


class MeansTable(DottedFrame):
    """A DataFrame of marginal means, contrasts or joint tests. Its slices are plain DataFrames.

    It prints in a block for each group of `by`, with its `notes` below.
    """

    _metadata: ClassVar[list[str]] = ["by", "notes", "_estimate", "_compared"]
    _default_digits: ClassVar[int] = _AUTOMATIC
    by: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    _estimate: int | None = None
    _compared: tuple[str, ...] | None = None

    @classmethod
    def _of(
        cls,
        columns: Sequence[tuple[str, Any]],
        by: Sequence[str],
        notes: Sequence[str],
        estimate: int | None = None,
        compared: tuple[str, ...] | None = None,
    ) -> "MeansTable":
        """`estimate` is the position of the estimates, which the labels of the rows come before."""
        names, values = zip(*columns, strict=True)
        table = cls(frame_of(values, pd.RangeIndex(len(values[0])), names))
        # A variable may be called "by" or "notes", and pandas would then set that column.
        vars(table).update(by=tuple(by), notes=tuple(notes), _estimate=estimate, _compared=compared)
        return table

    @public
    def tidy(self) -> pd.DataFrame:
        """The table under broom's names.

        Returns
        -------
        A plain DataFrame.

        Examples
        --------
        >>> from rlike import data, joint_tests, lm
        >>> list(joint_tests(lm("weight ~ group", data("PlantGrowth"))).tidy())
        ['term', 'num.df', 'den.df', 'statistic', 'p.value']
        """
        names: Mapping[str, str] = _BROOM_NAMES
        if any(note.startswith("P value adjustment") for note in self.notes):
            names = {**names, "p.value": "adj.p.value"}
        frame = pd.DataFrame(self, copy=True).rename(columns=names)
        labels = [name for name, kind in frame.dtypes.items() if isinstance(kind, pd.CategoricalDtype)]
        frame = frame.astype(dict.fromkeys(labels, "str"))
        if self._compared is not None and "contrast" in frame and frame.columns.is_unique:
            front = [name for name in self.by if name in frame]
            frame = frame[[*front, *frame.columns.difference(front, sort=False)]]
            frame.insert(len(front), "term", "*".join(self._compared), allow_duplicates=True)
            frame.insert(len(front) + 2, "null.value", 0.0)
        return frame

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        names, columns = list(map(str, self.columns)), [column for _, column in self.items()]
        is_intact = self._estimate is not None and names[self._estimate + 1 :][:1] == ["SE"]
        estimate = self._estimate if is_intact else None
        is_automatic = digits == _AUTOMATIC
        if is_automatic:
            pair = () if estimate is None else columns[estimate : estimate + 2]
            digits = _telling_digits(*(one.to_numpy(float) for one in pair)) if pair else 7
        cells = []
        for at, (name, column) in enumerate(zip(names, columns, strict=True)):
            if column.dtype.kind not in "fiu":
                cells.append(_texts(column))
            elif estimate is not None and at < estimate:
                cells.append(format_numbers(column.to_numpy(float), digits))
            else:
                na = "nonEst" if at == estimate else "NA"
                cells.append(_numbers(name, column.to_numpy(float), digits, is_automatic, na))
        by = [names.index(name) for name in self.by if name in names]
        shown = [
            [name, *own] if column.dtype.kind in "fiub" else format_strings([name, *own])
            for at, (name, own, column) in enumerate(zip(names, cells, columns, strict=True))
            if at not in by
        ]
        for rows in self._groups(by):
            if by:
                yield ", ".join(f"{names[at]} = {cells[at][rows[0]]}" for at in by) + ":"
            block = [[column[row + 1] for row in rows] for column in shown]
            yield from (Table(block, [""] * len(rows), [column[0] for column in shown]), "")
        yield from (note if note.endswith((",", "using")) else f"{note} " for note in self.notes)

    def _groups(self, by: Sequence[int]) -> list[list[int]]:
        """The rows of each block, in the order in which the blocks first appear."""
        found: dict[tuple[object, ...], list[int]] = {}
        columns = [self.iloc[:, at].tolist() for at in by]
        for row in range(len(self)):
            found.setdefault(tuple(column[row] for column in columns), []).append(row)
        return list(found.values())


def _texts(column: "pd.Series[Any]") -> list[str]:
    texts: list[str] = column.astype(str).tolist()
    return [text.upper() for text in texts] if column.dtype.kind == "b" else list(map(str, texts))


def _telling_digits(estimates: Floats, errors: Floats) -> int:
    """Enough to show where each estimate lies within two standard errors."""
    known = (errors > 0) & np.isfinite(errors) & np.isfinite(estimates)
    reach = (np.abs(estimates[known]) + 2 * errors[known]) / (4 * errors[known])
    digits = round(1.51 + np.log10(reach[reach < 2e8].max(initial=1)))
    return int(np.clip(digits, _FEWEST_DIGITS, _MOST_DIGITS))


def _numbers(name: str, values: Floats, digits: int, is_automatic: bool, na: str) -> list[str]:
    if name == "p.value":
        return ["NA" if np.isnan(p) else "<0.0001" if p < 1e-4 else f"{p:.4f}" for p in values.tolist()]
    if name in _STATISTICS:
        return format_numbers(round_to(values, 3) + 0.0, 7, 3, scientific=False)
    if name in ("df", "df1", "df2"):
        return format_numbers(round_to(values, 2), digits)
    if name == "SE" and is_automatic:
        values = signif(values, 3)
    is_finite = np.isfinite(values)
    values = np.where(is_finite, zapsmall(np.where(is_finite, values, 0)) + 0.0, values)
    return format_numbers(values, digits, na=na)
