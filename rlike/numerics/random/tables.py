"""Tables with given margins, on R's stream: Patefield (1981), Applied Statistics 30, 91-97 (AS 159)."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from rlike.arrays import Floats, Ints
from rlike.numerics.random.stream import PIECE, STREAM, as_uniform
from rlike.numerics.tiers import Tiered


def draw_tables(row_totals: Ints, column_totals: Ints, count: int) -> Iterator[Ints]:
    """`count` tables under independence, as a series of stacks."""
    rows, columns = len(row_totals), len(column_totals)
    log_factorials = special.gammaln(np.arange(1.0, row_totals.sum() + 2))
    fill, at_once = _fill.expect(10 * count * rows * columns), max(2 * PIECE // (rows * columns), 1)
    for start in range(0, count, at_once):
        tables = np.zeros((min(at_once, count - start), rows, columns), np.int64)
        tables[:, -1] = column_totals
        with STREAM as stream:
            uniforms = as_uniform(stream.peek(len(tables) * (rows - 1) * (columns - 1)))
            stream.skip(fill(tables.reshape(-1), row_totals, columns, log_factorials, uniforms))
        yield tables


@Tiered
def _fill(cells: Ints, row_totals: Ints, columns: int, log_factorial: Floats, uniforms: Floats) -> int:
    """Moves counts up from each table's last row, and gives the number of uniforms used.

    Given the cells before it, a cell is hypergeometric. It is drawn by inversion, outward from its mean.
    """
    used, rows = 0, len(row_totals)
    for first in range(0, len(cells), rows * columns):
        last_row, below = first + (rows - 1) * columns, len(log_factorial) - 1
        for row in range(rows - 1):
            wanted, pool = row_totals[row], below
            below -= wanted
            for column in range(columns - 1):
                if pool == 0:
                    break
                here = cells[last_row + column]
                spare = pool - here - wanted
                up = down = drawn = int(wanted * (here / pool) + 0.5)
                reached = rising = falling = math.exp(
                    log_factorial[wanted]
                    + log_factorial[pool - wanted]
                    + log_factorial[here]
                    + log_factorial[pool - here]
                    - log_factorial[pool]
                    - log_factorial[up]
                    - log_factorial[here - up]
                    - log_factorial[wanted - up]
                    - log_factorial[spare + up]
                )
                target, highest, lowest = uniforms[used], min(here, wanted), max(0, -spare)
                used += 1
                while reached < target and (up < highest or down > lowest):
                    if up < highest:
                        rising *= (here - up) * (wanted - up) / ((up + 1) * (spare + up + 1))
                        drawn = up = up + 1
                        reached += rising
                    if reached < target and down > lowest:
                        falling *= down * (spare + down) / ((here - down + 1) * (wanted - down + 1))
                        drawn = down = down - 1
                        reached += falling
                cells[first + row * columns + column] = drawn
                cells[last_row + column] -= drawn
                wanted -= drawn
                pool -= here
            cells[first + row * columns + columns - 1] = wanted
            cells[last_row + columns - 1] -= wanted
    return used
