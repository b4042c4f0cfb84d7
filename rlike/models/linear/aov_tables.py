"""The tables of an analysis of variance, with one error term or in each of several strata."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, TypeAlias, cast

import numpy as np

from rlike.arrays import Floats
from rlike.inference.comparison import f_tail
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Section
from rlike.rtext import Table, format_number, format_numbers, zapsmall

Squares: TypeAlias = Mapping[str, tuple[int, float]]
"""The degrees of freedom and sequential sum of squares of each term, then of any residuals."""


class AovSummary(AnovaTable):
    """The table of an aov. Its `heading`, a note on missing rows, prints below it."""

    _metadata: ClassVar[list[str]] = ["heading", "name_width"]
    _default_digits: ClassVar[int] = 4
    name_width = 0

    def __getitem__(self, key: Any) -> Any:
        """R's summary is a list of one table, so `summary(fit)[0]` and `[1]` are the table too."""
        return self if isinstance(key, int) and key in (0, 1) else super().__getitem__(key)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from self._body(digits, signif_stars)
        yield from self.heading

    def _row_names(self) -> list[str]:
        return [str(name).ljust(self.name_width) for name in self.index]


def summary_table(rows: Squares, residual_df: int, notes: Sequence[str] = ()) -> AovSummary:
    df, squares = np.array(list(rows.values())).reshape(-1, 2).T
    means = squares / df
    columns = {"Df": df, "Sum Sq": squares, "Mean Sq": means}
    if residual_df:
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = np.append(means[:-1] / means[-1], np.nan)
        columns |= {"F value": ratios, "Pr(>F)": f_tail(ratios, df, residual_df)}
    return cast(AovSummary, AovSummary.of(columns, list(rows), notes))


def term_sections(rows: Squares, residual_df: int, digits: int) -> Iterator[Section]:
    """The body of a printed fit."""
    values = np.array([value for _, value in rows.values()])
    squares = format_numbers(zapsmall(values, digits), digits)
    cells = [[text, str(df)] for text, (df, _) in zip(squares, rows.values(), strict=True)]
    yield from ("Terms:", Table(cells, ["Sum of Squares", "Deg. of Freedom"], list(rows)), "")
    if residual_df:
        yield f"Residual standard error: {format_number(float(values[-1] / residual_df) ** 0.5, digits)}"


def design_notes(root: Floats, count: int, has_terms: bool) -> Iterator[str]:
    """`root` is the triangle of the estimable columns, out of `count`."""
    if aliased := count - len(root):
        yield f"{aliased} out of {count} effects not estimable"
    if has_terms:
        is_orthogonal = np.triu(np.abs(root), 1).sum() <= np.sqrt(np.finfo(float).eps) * np.trace(
            np.abs(root)
        )
        yield f"Estimated effects {'are balanced' if is_orthogonal else 'may be unbalanced'}"
