"""Random positions from 0, drawn as R's sample.int draws them."""

import math

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.numerics.random.stream import PIECE, STREAM, Stream, Words, as_uniform
from rlike.numerics.tiers import Tiered

# R changes method at these sizes, and the draws change with it.
_REDRAW_ABOVE = 10**7
_ALIAS_ABOVE = 200


def draw_positions(
    n: int, size: int, replace: bool = False, prob: Floats | None = None, stream: Stream = STREAM
) -> Ints:
    """`size` positions in range(n). `prob` sums to one."""
    with stream:
        if size == 0:
            return np.empty(0, np.int64)
        if prob is not None:
            if not replace:
                return _weighted_without_replacement(stream, prob, size)
            if np.count_nonzero(n * prob > 0.1) > _ALIAS_ABOVE:
                return _by_alias(stream, prob, size)
            return _by_inversion(stream, prob, size)
        if replace:
            return _below(stream, n, size)
        if n > _REDRAW_ABOVE and size <= n / 2:
            return _redraw_repeats(stream, n, size)
        return _from_urn(stream, n, size)


def _candidates(stream: Stream, n: int, count: int, overlapping: bool = False) -> tuple[Ints, int]:
    """Looks ahead at numbers below the power of two that covers n. Also gives the words that each uses.

    With `overlapping` one starts at every word.
    """
    bits = (n - 1).bit_length()
    width = bits // 16 + 1
    stride = 1 if overlapping else width
    halves = stream.peek(count * stride + width) >> 16
    values = halves[::stride][:count].astype(np.int64)
    for part in range(1, width):
        values <<= 16
        values |= halves[part::stride][:count]
    values &= (1 << bits) - 1
    return values, width


def _below(stream: Stream, n: int, size: int) -> Ints:
    if stream.rounding:
        return (n * stream.uniform(size)).astype(np.int64)
    drawn, done = np.empty(size, np.int64), 0
    while done < size:
        values, width = _candidates(stream, n, min(PIECE, 2 * (size - done) + 16))
        kept = np.flatnonzero(values < n)[: size - done]
        drawn[done : done + len(kept)] = values[kept]
        done += len(kept)
        stream.skip(width * (int(kept[-1]) + 1 if done == size else len(values)))
    return drawn


def _from_urn(stream: Stream, n: int, size: int) -> Ints:
    """Each draw empties a random slot of range(n), and refills it from the last one."""
    if stream.rounding:
        drawn = (np.arange(n, n - size, -1) * stream.uniform(size)).astype(np.int64)
    else:
        drawn, done, choose = np.empty(size, np.int64), 0, _choose_slots.expect(size)
        while done < size:
            words = stream.peek(min(PIECE, 4 * (size - done) + 16))
            done, used = choose(words, n, drawn, done)
            stream.skip(used)
    _empty_slots.expect(size)(np.zeros(n, np.int32 if n < 2**31 else np.int64), drawn)
    return drawn


@Tiered
def _choose_slots(words: Words, n: int, slots: Ints, done: int) -> tuple[int, int]:
    """Goes on choosing one slot below n, one below n - 1, and so on. Gives `done` and the words used."""
    used = bits = 0
    while 1 << bits < n - done:
        bits += 1
    while done < len(slots) and used + bits // 16 < len(words):
        slot = words[used] >> 16
        for part in range(bits // 16):
            slot = slot << 16 | words[used + part + 1] >> 16
        used += bits // 16 + 1
        slots[done] = slot & (1 << bits) - 1
        done += slots[done] < n - done
        if 2 * (n - done) == 1 << bits:
            bits -= 1
    return done, used


@Tiered
def _empty_slots(moved: Ints, slots: Ints) -> None:
    """Replaces each slot by what it holds: its own number plus `moved`, whose unread zeros are free."""
    last = len(moved) - 1
    for at in range(len(slots)):
        slot = slots[at]
        slots[at] = slot + moved[slot]
        moved[slot] = last + moved[last] - slot
        last -= 1


def _redraw_repeats(stream: Stream, n: int, size: int) -> Ints:
    """Draws with replacement and passes over repeats, so that a huge population needs no memory."""
    drawn = seen = np.empty(0, np.int64)
    while len(drawn) < size:
        fresh = _below(stream, n, size - len(drawn))
        order = np.argsort(fresh)
        runs = np.flatnonzero(np.diff(fresh[order], prepend=-1))
        values, first = fresh[order[runs]], np.minimum.reduceat(order, runs)
        at = np.searchsorted(seen, values)
        unseen = np.append(seen, -1)[at] != values
        drawn = np.concatenate([drawn, fresh[np.sort(first[unseen])]])
        seen = np.insert(seen, at[unseen], values[unseen])
    return drawn


def _largest_first(prob: Floats) -> Ints:
    """The order of decreasing probability. Ties fall as heapsort (Williams 1964) leaves them, as in R."""
    order = np.argsort(-prob)
    if np.diff(prob[order[: np.count_nonzero(prob)]]).all():
        return order
    key, heap = prob.tolist(), list(range(len(prob)))

    def sift(item: int, at: int, end: int) -> None:
        while (child := 2 * at + 1) < end:
            if child + 1 < end and key[heap[child]] > key[heap[child + 1]]:
                child += 1
            if key[item] <= key[heap[child]]:
                break
            heap[at], at = heap[child], child
        heap[at] = item

    for at in reversed(range(len(heap) // 2)):
        sift(heap[at], at, len(heap))
    for end in range(len(heap) - 1, 0, -1):
        item, heap[end] = heap[end], heap[0]
        sift(item, 0, end)
    return np.array(heap, np.int64)


def _by_inversion(stream: Stream, prob: Floats, size: int) -> Ints:
    order = _largest_first(prob)[: np.count_nonzero(prob)]
    return order[np.searchsorted(np.cumsum(prob[order])[:-1], stream.uniform(size))]


def _by_alias(stream: Stream, prob: Floats, size: int) -> Ints:
    """Walker's alias method (Ripley 1987, algorithm 3.13B)."""
    n = len(prob)
    short = prob * n < 1
    share, alias = (prob * n).tolist(), list(range(n))
    queue = np.concatenate([np.flatnonzero(short), np.flatnonzero(~short)[::-1]]).tolist()
    donor_at = int(short.sum()) or n
    for cell in queue[:-1]:
        if donor_at == n:
            break
        alias[cell] = donor = queue[donor_at]
        share[donor] += share[cell] - 1
        donor_at += share[donor] < 1
    cells, heights = _cells_and_heights(stream, n, size)
    return np.where(heights < np.array(share)[cells], cells, np.array(alias)[cells])


def _cells_and_heights(stream: Stream, n: int, size: int) -> tuple[Ints, Floats]:
    """A number below n, then a uniform one, `size` times."""
    if stream.rounding:
        heights, whole = np.modf(stream.uniform(size) * n)
        return whole.astype(np.int64), heights
    cells, heights, done = np.empty(size, np.int64), np.empty(size), 0
    while done < size:
        count = min(PIECE, 6 * (size - done) + 16)
        values, width = _candidates(stream, n, count, overlapping=True)
        visited = _walk(np.arange(width, width + count) + (values < n))
        kept = visited[values[visited] < n][: size - done]
        cells[done : done + len(kept)] = values[kept]
        heights[done : done + len(kept)] = as_uniform(stream.peek(count + width)[kept + width])
        done += len(kept)
        last = int(kept[-1] if done == size else visited[-1])
        stream.skip(last + width + int(values[last] < n))
    return cells, heights


def _walk(following: Ints) -> Ints:
    """0, following[0], following[following[0]], ... while inside the array, found in leaps of 32 steps."""
    end = len(following)
    leap = following = np.minimum(np.append(following, end), end)
    for _ in range(5):
        leap = leap[leap]
    starts = [0]
    while starts[-1] < end:
        starts.append(leap.item(starts[-1]))
    steps = [np.array(starts)]
    for _ in range(31):
        steps.append(following[steps[-1]])
    path = np.stack(steps, axis=1).ravel()
    return path[: np.searchsorted(path, end)]


def _weighted_without_replacement(stream: Stream, prob: Floats, size: int) -> Ints:
    """Inversion on what is left. The masses lie in a square, so a draw reads one row and the row totals."""
    order = _largest_first(prob)
    side = math.isqrt(len(prob)) + 1
    masses = np.zeros((side, side))
    masses.flat[: len(prob)] = prob[order]
    totals, left, drawn = masses.sum(axis=1), 1.0, []
    for uniform in stream.uniform(size).tolist():
        row, rest = _locate(totals, left * uniform)
        column, _ = _locate(masses[row], rest)
        drawn.append(row * side + column)
        left -= masses[row, column]
        masses[row, column] = 0
        totals[row] = masses[row].sum()
    return order[drawn]


def _locate(masses: Floats, target: float) -> tuple[int, float]:
    """The cell with mass in which `target` falls, and how far into it."""
    reached = masses.cumsum()
    cell = int(reached.searchsorted(min(max(target, math.ulp(0)), reached[-1])))
    return cell, target - reached[cell - 1] if cell else target
