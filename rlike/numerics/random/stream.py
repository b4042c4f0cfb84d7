"""R's Mersenne Twister stream, run on a private copy of numpy's generator."""

import numbers
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import TracebackType
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from rlike.arguments import match_option, public
from rlike.arrays import Floats
from rlike.errors import InputError
from rlike.numerics.pipeline import pipelined

T = TypeVar("T")
Words: TypeAlias = NDArray[np.uint32]

# Long draws are made in pieces that stay in the processor's cache.
PIECE = 1 << 15
# Python takes as long over a draw as over this many steps of a plain loop.
STEPS_PER_DRAW = 10
# Far more words than any one draw uses.
_LONGEST_DRAW = 512
_DRAWS_FOR_A_THREAD = 50_000

_STATE_WORDS = 624
_SCRAMBLING_STEPS = 51
# After k steps of x -> 69069 x + 1, x is 69069^k x plus the sum of the lower powers, modulo 2^32.
_POWERS = np.uint32(69069) ** np.arange(_SCRAMBLING_STEPS + _STATE_WORDS + 1, dtype=np.uint32)
_INCREMENTS = np.cumsum(_POWERS, dtype=np.uint32)
SMALLEST_UNIFORM = 0.5 / (2**32 - 1)


def as_uniform(words: Words) -> Floats:
    """Words as numbers strictly between 0 and 1."""
    values = np.multiply(words, 2.0**-32, dtype=np.float64)
    return values if words.all() else np.maximum(values, SMALLEST_UNIFORM)


def _current_process() -> object:
    """None unless multiprocessing is in use, since importing it takes time."""
    current = getattr(sys.modules.get("multiprocessing"), "current_process", None)
    return current and current()


@dataclass
class Bookmark:
    """The state of the stream at a thread's next draw, filled in when that is made.

    It has the generator's words, its position among them, the words drawn ahead, and whether samples round.
    """

    state: tuple[Words, int, Words, bool] | None = None


class Stream:
    """32-bit words with look-ahead, so that a rejection sampler can try many and spend only those it used.

    Draw inside `with stream:`, which keeps other threads out until the draw is complete.
    """

    def __init__(self) -> None:
        self.rounding = False
        self._seeded_in: object = None
        self._lock = threading.RLock()
        self._generator: np.random.Generator | None = None
        self._ahead: Words = np.empty(0, np.uint32)
        self._waiting = threading.local()

    def __enter__(self) -> "Stream":
        self._lock.acquire()
        # A spawned worker first runs the top of the user's script, with any set_seed there, as every other
        # worker does. Only then does multiprocessing make it a process of its own.
        if self._seeded_in is not None and self._seeded_in is not _current_process():
            self.seed(None)
        if bookmark := vars(self._waiting).pop("bookmark", None):
            bookmark.state = self._state()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._lock.release()

    def seed(self, seed: int | None) -> None:
        """Fills the state from the congruential generator x -> 69069 x + 1; None leaves it to the system."""
        if seed is None or self._generator is None:
            self._generator = np.random.Generator(np.random.MT19937())
        if seed is not None:
            key = (_POWERS[1:] * np.uint32(seed % 2**32) + _INCREMENTS[:-1])[_SCRAMBLING_STEPS:]
            self._start(key, _STATE_WORDS)
        self._ahead, self._seeded_in = self._ahead[:0], None if seed is None else _current_process()

    def bookmark(self) -> Bookmark:
        waiting = vars(self._waiting)
        bookmark: Bookmark = waiting.get("bookmark") or waiting.setdefault("bookmark", Bookmark())
        return bookmark

    def _state(self) -> tuple[Words, int, Words, bool]:
        self.peek(0)
        assert self._generator
        state = self._generator.bit_generator.state["state"]
        return state["key"], state["pos"], self._ahead.copy(), self.rounding

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """Gives a stream of its own to seed and draw from, and then goes on as if nothing had been drawn."""
        with self:
            before = self._generator, self._ahead, self.rounding, self._seeded_in
            self._generator = None
            try:
                yield
            finally:
                self._generator, self._ahead, self.rounding, self._seeded_in = before

    @contextmanager
    def replaying(self, state: tuple[Words, int, Words, bool] | None) -> Iterator[None]:
        """Draws from a bookmark's state, or from seed 1, with the stream set aside."""
        with self.set_aside():
            self.rounding = False
            self.seed(1)
            if state is not None:
                key, position, ahead, self.rounding = state
                self._start(key, position)
                self._ahead = np.asarray(ahead, np.uint32)
            yield

    def _start(self, key: Words, position: int) -> None:
        assert self._generator
        # NumPy does not check the position.
        if len(key) != _STATE_WORDS or not 0 <= position <= _STATE_WORDS:
            raise InputError("The stored state of the random stream is damaged.")
        state = {"key": key.tolist(), "pos": position}
        self._generator.bit_generator.state = {"bit_generator": "MT19937", "state": state}

    def after_fork(self) -> None:
        """A child process gets its own lock and its own draws, as in R's mclapply."""
        self._lock = threading.RLock()
        self._generator, self._ahead, self._seeded_in = None, self._ahead[:0], None

    def peek(self, count: int) -> Words:
        """The next words, which stay in the stream until skipped."""
        if self._generator is None:
            self.seed(None)
        missing = count - len(self._ahead)
        if missing > 0 and self._generator:
            fresh = self._generator.integers(0, 1 << 32, max(missing, _STATE_WORDS), np.uint32)
            self._ahead = np.concatenate([self._ahead, fresh]) if len(self._ahead) else fresh
        return self._ahead[:count]

    def skip(self, count: int) -> None:
        self._ahead = self._ahead[count:]

    def words(self, count: int) -> Words:
        words = self.peek(count)
        self.skip(count)
        return words

    def uniform(self, count: int) -> Floats:
        values = np.empty(count)
        for start in range(0, count, PIECE):
            values[start : start + PIECE] = as_uniform(self.words(min(PIECE, count - start)))
        return values

    def feed(self, count: int, prepare: Callable[[Words], T], walk: Callable[[T, int, int], int]) -> None:
        """Hands pieces of the stream to a sampler that makes `count` draws of varying lengths.

        `prepare` works out what depends on the words alone, on a second thread if there are many draws. A
        piece's length is a power of two. `walk(prepared, at, end)` draws from `at` until it reaches `end` or
        has made all its draws, and gives the position of the first word that it left.
        """
        size = min(max(1 << (4 * count).bit_length(), 2 * _LONGEST_DRAW), 2 * PIECE)
        end, at = size - _LONGEST_DRAW, 0

        def produce() -> tuple[Words, T]:
            words = self.peek(size)
            self.skip(end)
            return words[:end], prepare(words)

        def consume(piece: tuple[Words, T]) -> bool:
            nonlocal at
            at = walk(piece[1], at, end) - end
            return at < 0

        unused = [words for words, _ in pipelined(produce, consume, count >= _DRAWS_FOR_A_THREAD)]
        self._ahead = np.concatenate([*unused, self._ahead])[at + end :]


STREAM = Stream()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=STREAM.after_fork)


@public
def set_seed(
    seed: float | None,
    kind: str | None = None,
    normal_kind: str | None = None,
    sample_kind: str | None = None,
) -> None:
    """Starts R's random stream, from which every random step in rlike draws. None seeds it afresh.

    `sample_kind="Rounding"` gives the samples of R before 3.6, and holds until it is set back.
    A worker process has draws of its own, until it calls `set_seed` itself.

    Parameters
    ----------
    seed
        A whole number, or None.
    kind, normal_kind
        Only R's defaults are known: "Mersenne-Twister" and "Inversion".
    sample_kind
        "Rejection" or "Rounding".

    Returns
    -------
    None.

    Examples
    --------
    >>> from rlike import runif
    >>> set_seed(1)
    >>> runif(2)
    array([0.26550866, 0.3721239 ])
    """
    if seed is not None and not (isinstance(seed, numbers.Real) and abs(float(seed)) < 2**31):
        raise InputError(f"'seed' must be a whole number between -2147483647 and 2147483647, not {seed!r}.")
    match_option(kind or "default", "kind", ["default", "Mersenne-Twister"])
    match_option(normal_kind or "default", "normal_kind", ["default", "Inversion"])
    sampler = match_option(sample_kind or "default", "sample_kind", ["default", "Rejection", "Rounding"])
    with STREAM as stream:
        stream.seed(None if seed is None else int(seed))
        if sample_kind:
            stream.rounding = sampler == "Rounding"
