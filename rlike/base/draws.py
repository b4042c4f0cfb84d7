"""R's random number functions."""

import numbers
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rlike.arguments import as_numbers, public
from rlike.arrays import TEXT, Bools, Floats, Ints, array_in
from rlike.errors import InputError, LimitError, warn
from rlike.numerics.random.binomial import draw_binomial
from rlike.numerics.random.positions import draw_positions
from rlike.numerics.random.stream import PIECE, STREAM, Stream, as_uniform
from rlike.numerics.threads import parallel_map
from rlike.pairing import paired

Labelled = TypeVar("Labelled", "pd.Series[Any]", pd.DataFrame, pd.Categorical)

MOST_DRAWS = 2**31 - 1
LARGEST_POPULATION = 4.5e15


def _count(value: object, argument: str) -> int:
    """Like R, drops a fraction, so that `n / 2` works."""
    if not isinstance(value, numbers.Real) or not float(value) >= 0:
        raise InputError(f"'{argument}' must be a number of at least 0, not {value!r}.")
    if float(value) > MOST_DRAWS:
        raise LimitError(f"'{argument}' is {value!r}, but one call makes at most {MOST_DRAWS:,} draws.")
    return int(float(value))


def _numbers(values: ArrayLike, argument: str) -> Floats:
    return as_numbers(values, argument).ravel(order="F")


def recycled(n: ArrayLike, **parameters: ArrayLike) -> tuple[int, list[Floats]]:
    """The number of draws, and each parameter once or once for each draw."""
    count = _count(sizes.item(), "n") if (sizes := np.asarray(n)).size == 1 else sizes.size
    recycled = []
    for argument, given in parameters.items():
        values = _numbers(given, argument)
        if count and not len(values):
            raise InputError(f"'{argument}' is empty.")
        recycled.append(values if len(values) in (1, count) else np.resize(values, count))
    return count, recycled


def draw_where(
    count: int, valid: Bools, random: Bools, certain: Floats, draw: Callable[..., Floats], *parameters: Floats
) -> Floats:
    """Draws only where the outcome is `random`: as in R, the others leave the stream alone."""
    if (valid & random).all():
        return draw(count, *parameters) if count else np.empty(0)
    values = np.broadcast_to(np.where(valid, certain, np.nan), count).copy()
    where = np.flatnonzero(np.broadcast_to(valid & random, count))
    if len(where):
        values[where] = draw(len(where), *(np.broadcast_to(each, count)[where] for each in parameters))
    if not valid.all():
        warn("NAs produced: a parameter is missing or out of range.")
    return values


def both(first: Bools, second: Bools) -> Bools:
    """NumPy is slow to combine one flag with many."""
    return second if len(first) == 1 and first[0] else first & second


def _uniform(count: int, low: Floats, high: Floats) -> Floats:
    with STREAM as stream:
        values = stream.uniform(count)
    values *= high - low
    values += low
    return values


def _normal(count: int, mean: Floats, sd: Floats) -> Floats:
    """Inversion. One uniform number is too coarse for the tails, so a second refines its top 27 bits."""
    from scipy.special import ndtri

    values, starts, turn = np.empty(count), iter(range(0, count, PIECE)), threading.Lock()

    def fill(stream: Stream) -> None:
        while True:
            # One thread takes the next words while the other inverts its own.
            with turn:
                if (start := next(starts, None)) is None:
                    return
                words = stream.words(2 * min(PIECE, count - start))
            ndtri(((words[::2] >> 5) + as_uniform(words[1::2])) * 2.0**-27, out=values[start : start + PIECE])

    with STREAM as stream:
        parallel_map(fill, [stream] * (1 + (count > PIECE)))
    if (sd != 1).any() or mean.any():
        values *= sd
        values += mean
    return values


@public
def runif(n: ArrayLike, min: ArrayLike = 0, max: ArrayLike = 1) -> Floats:
    """`n` uniform draws between `min` and `max`, which are recycled.

    Parameters
    ----------
    n
        The number of draws, or a vector as long as that.
    min, max
        The ends of the range.

    Returns
    -------
    An array of draws, with NaN and a warning where a parameter is out of range.

    Examples
    --------
    >>> from rlike import set_seed
    >>> set_seed(1)
    >>> runif(3, max=10)
    array([2.65508663, 3.721239  , 5.72853363])
    """
    count, (low, high) = recycled(n, min=min, max=max)
    valid = np.isfinite(low) & np.isfinite(high) & (low <= high)
    return draw_where(count, valid, low < high, low, _uniform, low, high)


@public
def rnorm(n: ArrayLike, mean: ArrayLike = 0, sd: ArrayLike = 1) -> Floats:
    """`n` normal draws. `mean` and `sd` are recycled.

    Parameters
    ----------
    n
        As in `runif`.
    mean, sd
        The mean and the standard deviation.

    Returns
    -------
    An array of draws.

    Examples
    --------
    >>> from rlike import set_seed
    >>> set_seed(1)
    >>> rnorm(3)
    array([-0.62645381,  0.18364332, -0.83562861])
    """
    count, (centre, spread) = recycled(n, mean=mean, sd=sd)
    valid = ~np.isnan(centre) & np.isfinite(spread) & (spread >= 0)
    return draw_where(count, valid, (spread > 0) & np.isfinite(centre), centre, _normal, centre, spread)


@public
def rbinom(n: ArrayLike, size: ArrayLike, prob: ArrayLike) -> Ints | Floats:
    """`n` counts of successes in `size` trials. They are integers unless one is NaN.

    Parameters
    ----------
    n
        As in `runif`.
    size, prob
        The number of trials, and the chance of success in each, both recycled.

    Returns
    -------
    An array of counts.

    Examples
    --------
    >>> from rlike import set_seed
    >>> set_seed(1)
    >>> rbinom(5, 10, 0.3)
    array([2, 2, 3, 5, 2])
    """
    count, (trials, p) = recycled(n, size=size, prob=prob)
    valid = both((trials >= 0) & (trials <= 2**53) & (trials == np.floor(trials)), (p >= 0) & (p <= 1))
    random = both(trials > 0, (p > 0) & (p < 1))
    # Where every draw is random no certain outcome is read, so none is worked out.
    certain = trials if random.all() else np.where(p == 1, trials, 0)
    values = draw_where(count, valid, random, certain, draw_binomial, trials, p)
    return values.astype(np.int64) if valid.all() else values


def _probabilities(prob: ArrayLike, n: int, needed: int) -> Floats:
    weights = _numbers(prob, "prob")
    if len(weights) != n:
        raise InputError(f"'prob' has {len(weights):,} probabilities for {n:,} items.")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("'prob' must not hold NA, infinite or negative values.")
    with np.errstate(all="ignore"):
        # Summed in order, since the last bit decides which cells the alias method pairs.
        shares: Floats = weights / np.cumsum(weights)[-1]
    if (positive := np.count_nonzero(shares > 0)) < needed:
        raise InputError(f"'prob' has too few positive probabilities: {positive:,}, with {needed:,} needed.")
    return shares


def _sample_positions(n: int, size: float | None, replace: bool, prob: ArrayLike | None) -> Ints:
    count = _count(n if size is None else size, "size")
    if count > n and (not replace or n == 0):
        advice = " Use replace=True." if n else ""
        raise InputError(f"A sample of {count:,} is larger than the population of {n:,}.{advice}")
    shares = None if prob is None or not n else _probabilities(prob, n, 1 if replace else max(count, 1))
    return draw_positions(n, count, replace, shares)


@overload
def sample(
    x: Labelled, size: float | None = None, replace: bool = False, prob: ArrayLike | None = None
) -> Labelled: ...
@overload
def sample(
    x: "float | Sequence[object] | NDArray[Any] | pd.Index[Any]",
    size: float | None = None,
    replace: bool = False,
    prob: ArrayLike | None = None,
) -> NDArray[Any]: ...
@public
def sample(
    x: object, size: float | None = None, replace: bool = False, prob: ArrayLike | None = None
) -> object:
    """A random sample of the items of `x`, or of 1, ..., x if it is a number. Without `size`, a shuffle.

    A Series loses its labels, since pandas would sort a shuffle back by them. As in R, the items of a
    data frame are its columns: for rows, use `slice_rows(frame, sample(len(frame), size))`.

    Parameters
    ----------
    x
        The items, or their number.
    size
        How many to draw.
    replace
        Whether an item may be drawn again.
    prob
        A weight for each item.

    Returns
    -------
    The items drawn: an array, or for a factor or a frame another of its kind.

    Examples
    --------
    >>> from rlike import set_seed
    >>> set_seed(1)
    >>> sample(10, 4)
    array([9, 4, 7, 1])
    """
    if isinstance(x, numbers.Real) and float(x) >= 1:
        if float(x) > LARGEST_POPULATION:
            raise LimitError(f"'x' is {x!r}, but a population has at most {LARGEST_POPULATION:g} items.")
        positions = _sample_positions(int(float(x)), size, replace, prob)
        positions += 1
        return positions
    if isinstance(x, pd.DataFrame):
        return x.iloc[:, _sample_positions(x.shape[1], size, replace, prob)]
    if isinstance(x, pd.Series):
        prob = paired(prob, x.index, "prob", "'x'")
        x = x.to_numpy() if x.dtype == TEXT else array_in(x)
    if isinstance(x, pd.api.extensions.ExtensionArray) or type(x).__module__.startswith("polars.series"):
        return cast(Any, x)[_sample_positions(len(cast(Any, x)), size, replace, prob)]
    items = _items(x)
    return items[_sample_positions(len(items), size, replace, prob)]


@public
def sample_int(
    n: float, size: float | None = None, replace: bool = False, prob: ArrayLike | None = None
) -> NDArray[Any]:
    """`sample` of 1, ..., n.

    Parameters
    ----------
    n
        The largest number.
    size, replace, prob
        As in `sample`.

    Returns
    -------
    An array of numbers from 1.

    Examples
    --------
    >>> from rlike import set_seed
    >>> set_seed(1)
    >>> sample_int(10, 4)
    array([9, 4, 7, 1])
    """
    if not isinstance(n, numbers.Real) or not float(n) >= 1:
        raise InputError(f"'n' must be a number of at least 1, not {n!r:.60}.")
    return sample(n, size, replace, prob)


def _items(x: object) -> NDArray[Any]:
    if isinstance(x, set | frozenset | dict) or hasattr(x, "__next__"):
        raise InputError(f"'x' must be a number, a list or an array, not a {type(x).__name__}.")
    # numpy would turn numbers beside text into text, and flatten nested lists.
    if isinstance(x, list | tuple) and not all(isinstance(item, numbers.Number | np.bool_) for item in x):
        return np.fromiter(x, object, len(x))
    return np.asarray(x).ravel(order="F")
