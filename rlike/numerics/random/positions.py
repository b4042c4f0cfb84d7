"""Random positions from 0, drawn as R's sample.int draws them."""

import math

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.numerics.random.stream import PIECE, STREAM, Stream, as_uniform

# R changes method at these sizes, and the draws change with it.
_REDRAW_ABOVE = 10**7
_ALIAS_ABOVE = 200
# Below this a plain loop costs less than setting up array operations.
_FEW = 512


def draw_positions(n: int, size: int, replace: bool = False, prob: Floats | None = None) -> Ints:
    """`size` positions in range(n). `prob` sums to one."""
    with STREAM as stream:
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
        return _take_from_urn(n, _below_shrinking(stream, n, size))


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


def _below_shrinking(stream: Stream, n: int, size: int) -> Ints:
    """One number below n, one below n - 1, and so on."""
    if stream.rounding:
        return (np.arange(n, n - size, -1) * stream.uniform(size)).astype(np.int64)
    drawn, done = np.empty(size, np.int64), 0
    while done < size and n - done > _FEW:
        bound = n - done
        # Candidates have the same number of bits until the bound falls to the next power of two.
        wanted = min(size - done, bound - (1 << (bound - 1).bit_length() - 1))
        values, width = _candidates(stream, bound, min(PIECE, bound // 4, 2 * wanted + 16))
        kept = _accepted_as_bound_shrinks(values, bound)[:wanted]
        drawn[done : done + len(kept)] = values[kept]
        done += len(kept)
        stream.skip(width * (int(kept[-1]) + 1 if len(kept) == wanted else len(values)))
    drawn[done:] = _below_shrinking_one_by_one(stream, n - done, size - done)
    return drawn


def _accepted_as_bound_shrinks(values: Ints, bound: int) -> Ints:
    """Where values lie below a bound that falls by one with each such value."""
    accepted = values <= bound - len(values)
    doubtful = np.flatnonzero(~accepted & (values < bound))
    room = bound - values[doubtful] - np.searchsorted(np.flatnonzero(accepted), doubtful)
    # Each verdict depends only on earlier ones, so repeating settles them from the left, in a few rounds.
    verdicts = room > 0
    while not np.array_equal(verdicts, revised := room > np.cumsum(verdicts) - verdicts):
        verdicts = revised
    accepted[doubtful] = verdicts
    return np.flatnonzero(accepted)


def _below_shrinking_one_by_one(stream: Stream, bound: int, size: int) -> list[int]:
    drawn: list[int] = []
    last = bound - size
    while bound > last:
        mask, used = (1 << (bound - 1).bit_length()) - 1, 0
        for half in (stream.peek(2 * (bound - last)) >> 16).tolist():
            used += 1
            if half & mask < bound:
                drawn.append(half & mask)
                bound -= 1
                if bound == last:
                    break
                if bound - 1 <= mask >> 1:
                    mask >>= 1
        stream.skip(used)
    return drawn


def _take_from_urn(n: int, slots: Ints) -> Ints:
    """What comes out when each step empties a slot of range(n) and refills it from the last one."""
    size = len(slots)
    if size <= _FEW:
        moved: dict[int, int] = {}
        taken = []
        for last, slot in zip(range(n - 1, -1, -1), slots.tolist(), strict=False):
            taken.append(moved.get(slot, slot))
            moved[slot] = moved.get(last, last)
        return np.array(taken, np.int64)

    urn = np.arange(n, dtype=np.min_scalar_type(-n))
    for start in range(0, size, PIECE):
        _take_at_once(urn[: n - start], slots[start : start + PIECE])
    return slots


def _take_at_once(urn: Ints, slots: Ints) -> None:
    """Makes many steps together, updating `urn` and overwriting `slots` with what comes out."""
    last, size = len(urn) - 1, len(slots)
    # Line up the steps by slot, and in time order within a slot.
    keys = slots * PIECE + np.arange(size)
    keys.sort()
    step, slot_of = keys & (PIECE - 1), keys // PIECE
    repeated = np.flatnonzero(slot_of[1:] == slot_of[:-1])

    # Step i moves the content of slot last - i, which the latest step to empty that slot had put there.
    source = np.arange(size)
    at_end = np.searchsorted(slot_of, last - size, side="right")
    latest = at_end + np.flatnonzero(np.diff(slot_of[at_end:], append=-1))
    pending = last - slot_of[latest]
    source[pending] = step[latest]
    while len(pending):
        parent = source[pending]
        source[pending] = grandparent = source[parent]
        pending = pending[parent != grandparent]

    refills, taken = urn[last - source][step], urn[slot_of]
    taken[repeated + 1] = refills[repeated]
    slots[step] = taken
    # Of several steps on one slot, the refill of the latest stays.
    runs_on = np.diff(repeated, append=-1) == 1
    ends = repeated[~runs_on] + 1
    urn[slot_of] = refills
    urn[slot_of[ends]] = refills[ends]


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
