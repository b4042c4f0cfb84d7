"""Tables of estimates, test statistics and p-values, as R's printCoefmat shows them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rlike.arrays import Floats
from rlike.rtext.layout import Table
from rlike.rtext.numbers import EPSILON, format_numbers, format_pvals, is_na
from rlike.rtext.rounding import round_to, zapsmall
from rlike.rtext.strings import format_strings

SIGNIF_LEGEND = "---\nSignif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1"
_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."), (1.0, " "))


def stars(p: float) -> str:
    """R's significance code for a p-value; "" for a missing one."""
    return next((code for limit, code in _STARS if p <= limit), "")


def _together(values: Floats, digits: int) -> NDArray[Any]:
    return np.array(format_numbers(values, digits), dtype=object).reshape(values.shape)


def _estimates(values: Floats, digits: int) -> NDArray[Any]:
    """Estimates and standard errors share the decimals that give the smallest its digits."""
    if not np.isfinite(values).any():
        return np.full(values.shape, "", dtype=object)
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    whole_digits = 1 + (math.floor(math.log10(sizes.min())) if sizes.size else 0)
    return _together(round_to(values, max(1, digits - whole_digits)), digits)


def _reveal_nonzero(cells: NDArray[Any], values: Floats, skipped: Sequence[int], digits: int) -> None:
    """Rewrites the numbers that are not zero but would print as zero."""
    hidden = np.isfinite(values) & (values != 0)
    hidden[:, skipped] = False
    hidden[hidden] = [float(cell) == 0 for cell in cells[hidden]]
    cells[hidden] = format_numbers(values[hidden], max(1, digits - 1))


def coefficient_table(
    values: ArrayLike,
    row_names: Iterable[object],
    column_names: Iterable[object],
    digits: int = 5,
    signif_stars: bool = True,
    *,
    cs_ind: Sequence[int] | None = None,
    tst_ind: Sequence[int] | None = None,
    zap_ind: Sequence[int] = (),
    has_pvalue: bool | None = None,
    dig_tst: int | None = None,
    eps_pvalue: float = EPSILON,
    signif_legend: bool = True,
    na: str = "NA",
) -> list[Table | str]:
    """R's printCoefmat: the table, then the legend if it has stars.

    Columns count from 0. By default the last holds p-values if it is named like `Pr(>|t|)`, the one
    before holds test statistics (`tst_ind`), and the rest hold estimates and standard errors (`cs_ind`).
    """
    numbers, names = np.array(values, dtype=float), [str(name) for name in column_names]
    if has_pvalue is None:
        has_pvalue = len(names) > 3 and names[-1].startswith(("Pr(", "p-value"))
    count = len(names) - has_pvalue
    tests = [count - 1] if tst_ind is None else list(tst_ind)
    estimates = list(range(count - len(tests)) if cs_ind is None else cs_ind)
    test_digits = max(1, min(5, digits - 1)) if dig_tst is None else dig_tst

    for column in zap_ind:
        numbers[:, column] = zapsmall(numbers[:, column], digits)
    cells = np.empty(numbers.shape, dtype=object)
    cells[:, estimates] = _estimates(numbers[:, estimates], digits)
    cells[:, tests] = _together(round_to(numbers[:, tests], test_digits), digits)
    for column in set(range(count)) - {*estimates, *tests}:
        cells[:, column] = format_numbers(numbers[:, column], digits)
    _reveal_nonzero(cells[:, :count], numbers[:, :count], tests, digits)
    if has_pvalue:
        cells[:, -1] = format_pvals(numbers[:, -1], test_digits, eps_pvalue)
    missing = np.isnan(numbers)
    cells[missing] = [na if is_na(value) else "NaN" for value in numbers[missing]]

    columns, rows = cells.T.tolist(), [str(name) for name in row_names]
    if not (has_pvalue and signif_stars and (numbers[:, -1] < 0.1).any()):
        return [Table(columns, rows, names)]
    starred = Table([*columns, format_strings(map(stars, numbers[:, -1]))], rows, [*names, ""])
    return [starred, SIGNIF_LEGEND] if signif_legend else [starred]
