"""Tables with given margins, on R's stream: Patefield (1981), Applied Statistics 30, 91-97 (AS 159)."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from rlike.arrays import Floats, Ints
from rlike.numerics.random.stream import PIECE, STREAM, Words, as_uniform
from rlike.numerics.threads import parallel_map
from rlike.numerics.tiers import Tiered

# A cache of guide tables (Chen and Asau 1974): for each slot its law, the visits to it, and the count that
# each interval of uniform numbers gives, or -1 if that may be one of several.
_Guides = tuple[Ints, Ints, Ints]

_SLOTS, _INTERVALS = 1 << 14, 128
# A law gets a guide table at this visit, if its counts fit in a byte.
_VISITS_FOR_GUIDE, _LARGEST_GUIDED = 8, 127
_MOST_STACKS_AT_ONCE = 16


def simulated_statistics(
    statistic: Callable[[Ints], Floats], row_totals: Ints, column_totals: Ints, count: int
) -> Floats:
    """A statistic of each of `count` tables under independence. It takes a stack of them.

    A table spends a word on each free cell, unless its last 2 by 2 corner is empty. Until one is, threads
    make more and more stacks at once. Those after a stack that spent fewer words are made again.
    """
    rows, columns = len(row_totals), len(column_totals)
    if not (free := (rows - 1) * (columns - 1)):
        return statistic(np.minimum.outer(row_totals, column_totals)[None]).repeat(count)
    log_factorials = special.gammaln(np.arange(1.0, row_totals.sum() + 2))
    guides = np.zeros(_SLOTS, np.int64), np.zeros(_SLOTS, np.int32), np.empty(_SLOTS * _INTERVALS, np.int8)
    fill, stack_words = _FILL.expect(10 * count * rows * columns), max(PIECE // free, 1) * free

    def stack(words: Words, may_learn: bool) -> tuple[Floats, int]:
        tables = np.zeros((len(words) // free, rows, columns), np.int64)
        tables[:, -1] = column_totals
        used = fill(tables.ravel(), row_totals, columns, log_factorials, as_uniform(words), guides, may_learn)
        return statistic(tables), used

    found, stacks, most_stacks = [], 1, _MOST_STACKS_AT_ONCE
    with STREAM as stream:
        while count:
            words = stream.peek(min(count * free, stacks * stack_words))
            parts = np.split(words, range(stack_words, len(words), stack_words))
            # Threads only read the guide tables.
            for values, used in parallel_map(partial(stack, may_learn=len(parts) == 1), parts):
                found.append(values)
                stream.skip(used)
                count -= len(values)
                if used < len(values) * free:
                    most_stacks = 1
                    break
            stacks = min(4 * stacks, most_stacks)
    return np.concatenate(found)


def _hypergeometric(u: float, here: int, wanted: int, pool: int, log_factorial: Floats) -> tuple[int, float]:
    """How many of `wanted` items from the `pool` are among those `here`, by inversion outward from the mean.

    It also gives the largest uniform number that has the same outcome.
    """
    spare = pool - here - wanted
    up = down = int(wanted * (here / pool) + 0.5)
    margins = log_factorial[wanted] + log_factorial[pool - wanted]
    margins += log_factorial[here] + log_factorial[pool - here] - log_factorial[pool]
    cells = log_factorial[up] + log_factorial[here - up]
    cells += log_factorial[wanted - up] + log_factorial[spare + up]
    # Chances are in units of that at the mean, so that the steps need not wait for the exponential.
    total, reached, rising, falling = math.exp(cells - margins), 1.0, 1.0, 1.0
    if u * total <= 1:
        return up, 1 / total
    while rising + falling > 0:
        rising *= (here - up) * (wanted - up) / ((up + 1) * (spare + up + 1))
        falling *= down * (spare + down) / ((here - down + 1) * (wanted - down + 1))
        up, down, halfway = up + 1, down - 1, reached + rising
        reached = halfway + falling
        if reached >= u * total:
            return (up, halfway / total) if halfway >= u * total else (down, reached / total)
    # Rounding has left the chances short of one.
    return int(wanted * (here / pool) + 0.5), 1.0


def _write_guide(guide: Ints, here: int, wanted: int, pool: int, log_factorial: Floats) -> None:
    start = 0
    while start < _INTERVALS:
        drawn, reach = _hypergeometric(start / _INTERVALS, here, wanted, pool, log_factorial)
        end = max(int(reach * _INTERVALS + 1e-9), start)
        for at in range(start, min(end + 1, _INTERVALS)):
            guide[at] = drawn if at < end else -1
        start = end + 1


def _cell(
    u: float, here: int, wanted: int, pool: int, log_factorial: Floats, guides: _Guides, may_learn: bool
) -> int:
    """`_hypergeometric`, looked up where its law is a common one."""
    if min(here, wanted) <= _LARGEST_GUIDED and pool < 1 << 20:
        laws, visits, counts = guides
        law, slot = (pool << 20 | here) << 20 | wanted, (pool * 1237 + here * 67 + wanted) & (_SLOTS - 1)
        if laws[slot] == law and visits[slot] == _VISITS_FOR_GUIDE:
            drawn: int = counts[slot * _INTERVALS + int(u * _INTERVALS)]
            if drawn >= 0:
                return drawn
        elif may_learn and visits[slot] < _VISITS_FOR_GUIDE:
            visits[slot] = visits[slot] + 1 if laws[slot] == law else 1
            laws[slot] = law
            if visits[slot] == _VISITS_FOR_GUIDE:
                _write_guide(counts[slot * _INTERVALS :], here, wanted, pool, log_factorial)
    return _hypergeometric(u, here, wanted, pool, log_factorial)[0]


def _fill(
    cells: Ints,
    row_totals: Ints,
    columns: int,
    log_factorial: Floats,
    uniforms: Floats,
    guides: _Guides,
    may_learn: bool,
) -> int:
    """Moves counts up from each table's last row, and gives the number of uniforms used."""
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
                drawn = _cell(uniforms[used], here, wanted, pool, log_factorial, guides, may_learn)
                used += 1
                cells[first + row * columns + column] = drawn
                cells[last_row + column] -= drawn
                wanted -= drawn
                pool -= here
            cells[first + row * columns + columns - 1] = wanted
            cells[last_row + columns - 1] -= wanted
    return used


_FILL = Tiered(_fill, [_hypergeometric, _write_guide, _cell])
