"""The bootstrap of any statistic, with the draws of R's boot."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import match_option, readable, whole_number
from rlike.arrays import Floats, Ints
from rlike.calls.recording import Call, record_call
from rlike.errors import ArgumentError, InputError, suggestion
from rlike.expressions.convert import as_value
from rlike.expressions.values import Factor
from rlike.pairing import labels_of, paired
from rlike.progress import progress
from rlike.resampling.replicates import TITLES, Boot, Statistic, as_numbers
from rlike.resampling.resamples import draw_resamples

_ROWS_FROM_ONE = "boot() passes R's row numbers, which count from 1: take the rows with slice_rows(data, i)."


@readable
def boot(
    data: Any,
    statistic: Callable[..., Any],
    R: int,
    sim: str = "ordinary",
    stype: str = "i",
    strata: ArrayLike | None = None,
    *,
    weights: ArrayLike | None = None,
    ran_gen: Callable[[Any, Any], Any] | None = None,
    mle: object = None,
    simple: bool = False,
    **arguments: object,
) -> Boot:
    """Computes a statistic on `R` resamples of the data.

    Parameters
    ----------
    data
        A vector, a matrix or a frame, whose rows are resampled.
    statistic
        A function `statistic(data, i)` that returns one or more numbers. `i` holds a resample's row
        numbers, from 1.
    R
        The number of replicates.
    sim
        "ordinary", "balanced", "permutation" or "parametric".
    stype
        What the statistic gets as `i`: "i" for row numbers, "f" for each row's frequency, or "w" for its
        share.
    strata
        A group for each row. Resamples keep the size of each group.
    weights
        A weight for each row's chance of being drawn.
    ran_gen, mle
        For "parametric", each replicate is `statistic(ran_gen(data, mle))`.
    simple
        Whether to draw each resample on its own, in the order of R's `simple = TRUE`.
    **arguments
        Passed on to `statistic`.

    Returns
    -------
    A result with the statistic of the data as `t0`, and a row of `t` for each replicate.

    >>> from rlike import data, set_seed, slice_rows
    >>> set_seed(1)
    >>> draws = boot(data("mtcars").mpg, lambda x, i: slice_rows(x, i).mean(), R=999)
    >>> print(draws.t.std(ddof=1).round(4))
    1.0661
    """
    call = record_call(boot, locals(), code=())
    count, sim = whole_number(R, "R"), match_option(sim, "sim", list(TITLES))
    stype = match_option(stype, "stype", ["i", "f", "w"])
    _check_statistic(statistic, 1 if sim == "parametric" else 2, arguments)
    function = partial(statistic, **arguments) if arguments else statistic
    if sim != "parametric" and isinstance(data, Mapping):
        raise ArgumentError("boot() would resample the keys of a dict. Pass pd.DataFrame(data).")
    if not _has_rows(data):
        raise InputError("'data' must be a data frame, a matrix or a vector with at least one row.")
    if (sim == "parametric") != callable(ran_gen) or not (ran_gen is None or callable(ran_gen)):
        raise ArgumentError("""sim="parametric" and a function 'ran_gen(data, mle)' go together.""")
    if (sim != "ordinary" and (weights is not None or simple)) or (ran_gen and strata is not None):
        raise ArgumentError(
            f"""sim="{sim}" cannot be used with 'weights', 'simple'{" or 'strata'" * bool(ran_gen)}."""
        )
    bound = Statistic(function, data.copy() if hasattr(data, "copy") else data, stype, _groups(strata, data))
    if ran_gen:
        first = function(bound.data)
        return parametric(
            call, bound, first, count, (function(ran_gen(bound.data, mle)) for _ in range(count))
        )
    return _resampled(call, bound, count, sim, _shares(weights, bound), simple)


def _has_rows(data: Any) -> bool:
    try:
        return len(data) > 0
    except TypeError:
        return False


def parametric(
    call: Call, statistic: Statistic, first: object, count: int, results: Iterator[object]
) -> Boot:
    """A parametric bootstrap, from the statistic of the data and of each of `count` simulations."""
    replicates = _replicates(first, count, results, statistic.data)
    return Boot(call, "parametric", statistic, as_numbers(first), _labels(first), replicates)


def _resampled(
    call: Call, statistic: Statistic, count: int, sim: str, prob: Floats | None, simple: bool
) -> Boot:
    n, draw = len(statistic.data), partial(draw_resamples, statistic.groups, sim=sim, weights=prob)
    drawn = None if simple else draw(count)
    try:
        first = statistic.of(np.arange(n))
    except LookupError as error:
        error.add_note(_ROWS_FROM_ONE)
        raise
    with np.errstate(divide="ignore"):
        log_ratio = None if prob is None else -np.log(prob * statistic.stratum_sizes)
    log_ratios = np.zeros(count)

    def results() -> Iterator[object]:
        for at in range(count):
            rows = draw(1)[0] if drawn is None else drawn[at]
            if log_ratio is not None:
                log_ratios[at] = log_ratio[rows].sum()
            yield statistic.of(rows)

    replicates = _replicates(first, count, results(), statistic.data)
    kept, ratios = drawn if count >= n else None, None if prob is None else log_ratios
    return Boot(call, sim, statistic, as_numbers(first), _labels(first), replicates, kept, prob, ratios)


def _replicates(first: object, count: int, results: Iterator[object], data: object) -> Floats:
    width, labels = len(as_numbers(first)), _names_of_values(first, data)
    replicates = np.empty((count, width))
    with progress("Bootstrapping", count) as advance:
        for at, result in enumerate(results):
            values = as_numbers(_aligned(result, labels))
            if len(values) != width:
                raise InputError(
                    f"'statistic' gave {width} values for the data, but {len(values)} for resample {at + 1}."
                )
            replicates[at] = values
            advance(1)
    return replicates


def _labels(result: object) -> "pd.Index[Any] | None":
    return result.index if isinstance(result, pd.Series) else None


def _names_of_values(estimate: object, data: object) -> "pd.Index[Any] | None":
    """The labels by which replicates line up. Those of a value for each row only say which row was drawn."""
    labels, rows = _labels(estimate), labels_of(data)
    if labels is None or not labels.is_unique:
        return None
    return None if rows is not None and len(rows) == len(labels) and rows.isin(labels).all() else labels


def _aligned(result: object, labels: "pd.Index[Any] | None") -> object:
    """A replicate's values in the estimate's order, since a resample may lack a level or meet it later."""
    if labels is None or not isinstance(result, pd.Series) or result.index.equals(labels):
        return result
    return result.reindex(labels) if result.index.is_unique and result.index.isin(labels).all() else result


def _check_statistic(statistic: object, positional: int, arguments: Mapping[str, object]) -> None:
    if not callable(statistic):
        raise ArgumentError(f"'statistic' must be a function, not {type(statistic).__name__}.")
    try:
        inspect.signature(statistic).bind(*range(positional), **arguments)
    except ValueError:
        return  # Some built-in functions have no signature to check.
    except TypeError as error:
        hints = "".join(suggestion(name, inspect.signature(boot).parameters) for name in arguments)
        usage = ", ".join(["data", "i"][:positional] + [f"{name}=" for name in arguments])
        raise ArgumentError(f"boot() calls statistic({usage}), which fails: {error}.{hints}") from None


def _by_row(values: ArrayLike, data: Sequence[object], argument: str) -> Any:
    if (labels := labels_of(data)) is not None:
        values = paired(values, labels, argument)
    if np.shape(values) != (len(data),):
        raise InputError(f"'{argument}' must have one value for each of the {len(data):,} rows.")
    if pd.isna(np.asarray(values)).any():
        raise InputError(f"'{argument}' has missing values.")
    return values


def _groups(strata: ArrayLike | None, data: Sequence[object]) -> tuple[Ints, ...]:
    if strata is None:
        return (np.arange(len(data)),)
    labels = _by_row(strata, data, "strata")
    value = as_value(labels, "strata")
    codes = value.codes if isinstance(value, Factor) else np.asarray(labels)
    order = np.argsort(codes, kind="stable")
    return tuple(np.split(order, np.flatnonzero(codes[order][1:] != codes[order][:-1]) + 1))


def _shares(weights: ArrayLike | None, statistic: Statistic) -> Floats | None:
    if weights is None:
        return None
    shares = np.array(_by_row(weights, statistic.data, "weights"))
    if shares.dtype.kind not in "fiub" or not (np.isfinite(shares) & (shares >= 0)).all():
        raise InputError("'weights' must be finite numbers of at least 0.")
    shares = shares.astype(float)
    for members in statistic.groups:
        if not shares[members].any():
            raise InputError("'weights' must be positive for some row of every stratum.")
        shares[members] /= shares[members].sum()
    return shares
