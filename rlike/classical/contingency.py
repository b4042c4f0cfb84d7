"""Tests on tables of counts."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rlike.arguments import as_numbers, confidence_level, match_option, one_number, public, whole_number
from rlike.arrays import Floats, Ints
from rlike.calls.recording import Call, record_call
from rlike.classical.counts import crossed_counts, whole_counts, without_empty
from rlike.classical.exact_tables import FirstCells, network_p_value
from rlike.design import samples
from rlike.errors import ArgumentError, InputError, LimitError, warn
from rlike.numerics.random.positions import draw_positions
from rlike.numerics.random.tables import simulated_statistics
from rlike.pairing import paired_together
from rlike.reports.count_tables import Cells
from rlike.reports.htest import HTest, chi_squared_test
from rlike.rtext import as_character, as_nan

MOST_SIMULATED = 20_000_000
_DRAWS_AT_ONCE = 1 << 18
# A number for each of a stack of tables.
_Statistic = Callable[[Ints], Floats]


@dataclass(frozen=True, kw_only=True, eq=False)
class ChisqTest(HTest):
    """Pearson's test. It also has the tables `observed`, `expected`, `residuals` and `stdres`."""

    observed: Any
    expected: Any
    residuals: Any
    stdres: Any


def _cross(call: Call, vectors: Mapping[str, object], whole: bool = False) -> tuple[Cells, str]:
    """The table to test, and the name of the data."""
    texts = [call.text(name) or name for name, vector in vectors.items() if vector is not None]
    # As in R, a long expression is no title. Nor is the stand-in for an unknown one.
    titles = [text if len(text) <= 30 and text[0] != "<" else "" for text in texts]
    return crossed_counts(vectors, titles, whole), " and ".join(texts)


def _two_way(cells: Cells) -> Cells:
    if cells.values.ndim != 2:
        raise InputError("'x' must be a table of two variables, or a vector of labels beside 'y'.")
    return cells


def simulated_p_value(values: Floats, observed: float) -> float:
    """The share that is at least the observed statistic, which counts as one of them."""
    return (1 + np.count_nonzero(values >= observed - 1e-12 * abs(observed))) / (len(values) + 1)


def _simulated(statistic: _Statistic, counts: Floats, count: int, shares: Floats | None = None) -> float:
    """The p-value from random tables with the same margins, or from counts with these probabilities."""
    whole = counts.astype(np.int64)
    if shares is None:
        values = simulated_statistics(statistic, whole.sum(axis=1), whole.sum(axis=0), count)
    else:
        values = _multinomial(statistic, int(whole.sum()), shares, count)
    return simulated_p_value(values, float(statistic(whole[None])[0]))


def _multinomial(statistic: _Statistic, size: int, shares: Floats, count: int) -> Floats:
    """The statistic of the counts of `size` draws by R's `sample`, `count` times over."""
    at_once, values = max(_DRAWS_AT_ONCE // size, 1), []
    for start in range(0, count, at_once):
        rows = min(at_once, count - start)
        drawn = draw_positions(len(shares), rows * size, True, shares).reshape(rows, size)
        drawn += len(shares) * np.arange(rows)[:, None]
        values.append(statistic(np.bincount(drawn.ravel(), minlength=rows * len(shares)).reshape(rows, -1)))
    return np.concatenate(values)


def _replicates(B: int, counts: Floats) -> int:
    if counts.sum() > MOST_SIMULATED:
        raise LimitError(
            f"simulate_p_value takes at most {MOST_SIMULATED:,} observations. Use chisq_test alone."
        )
    return whole_number(B, "B")


def _simulation_note(count: int) -> str:
    return f" with simulated p-value\n\t (based on {as_character(float(count))} replicates)"


def warn_of_small_counts(expected: Floats, remedy: str) -> None:
    if (least := expected.min()) < 5:
        warn(f"Chi-squared approximation may be incorrect: an expected count is {least:.3g}. {remedy}")


def _given_shares(p: object, counts: Floats, rescale: bool) -> Floats:
    if len(counts) < 2 or not counts.any():
        raise InputError("'x' must have at least 2 counts, and not all of them zero.")
    shares = np.full(len(counts), 1 / len(counts)) if p is None else as_numbers(p, "p").ravel()
    if len(shares) != len(counts):
        raise InputError(f"'p' has {len(shares):,} probabilities for {len(counts):,} counts.")
    if not (np.isfinite(shares) & (shares >= 0)).all() or np.count_nonzero(shares) < 2:
        raise InputError("'p' must have no negative or missing probability, and at least 2 positive ones.")
    if not rescale and abs(shares.sum() - 1) > 2**-26:
        raise InputError(f"'p' must sum to 1, not {shares.sum():.8g}. For ratios, pass rescale_p=True.")
    return shares / shares.sum() if rescale else shares


def _pearson(counts: Floats, margins: list[Floats]) -> tuple[float, dict[str, Floats]]:
    """The statistic and the tables of a test, from the expected totals along each axis."""
    # One block, laid out as the counts are, is several times quicker to fill than separate tables.
    is_by_column = counts.flags.f_contiguous
    block = np.empty((4, *counts.shape[:: -1 if is_by_column else 1]))
    observed, expected, residuals, stdres = (one.T if is_by_column else one for one in block)
    (first, *others), total = margins, margins[0].sum()
    with np.errstate(all="ignore"):
        np.multiply(first, math.prod(others), out=expected)
        expected /= total ** (len(margins) - 1)
        np.divide(np.subtract(counts, expected, out=residuals), np.sqrt(expected, out=stdres), out=residuals)
        np.multiply(residuals, 1 / np.sqrt(1 - first / total), out=stdres)
        for other in others:
            stdres *= 1 / np.sqrt(1 - other / total)
        whole = observed.view(np.int64)
        whole[...] = counts
    if (whole == counts).all():
        observed = whole
    else:
        observed[...] = counts
    statistic = np.einsum("i,i", flat := block[2].ravel(), flat)
    # A cell that cannot occur, and does not, adds nothing.
    statistic = np.nansum(flat**2) if np.isnan(statistic) else statistic
    return float(statistic), {
        "observed": observed,
        "expected": expected,
        "residuals": residuals,
        "stdres": stdres,
    }


@public
def chisq_test(
    x: object,
    y: object = None,
    correct: bool = True,
    p: object = None,
    rescale_p: bool = False,
    simulate_p_value: bool = False,
    B: int = 2000,
) -> ChisqTest:
    """Pearson's chi-squared test of independence in a table, or of the fit of counts to probabilities.

    Rows and columns without counts are left out.

    Parameters
    ----------
    x, y
        A table of two variables, a vector of counts, or two vectors of labels.
    correct
        Whether a 2 by 2 table gets Yates' continuity correction.
    p
        The probabilities for a vector of counts. They are equal by default.
    rescale_p
        Whether to scale `p` to add up to 1.
    simulate_p_value, B
        Whether to find the p-value from `B` random tables.

    Returns
    -------
    A test, which also has the tables `observed`, `expected`, `residuals` and `stdres`.

    >>> round(chisq_test([[12, 5], [7, 16]]).p_value, 4)
    0.0283
    """
    call = record_call(chisq_test, locals())
    x, p = (pd.Series(one) if isinstance(one, Mapping) else one for one in (x, p))
    x, p = paired_together(x, p, ("x", "p")) if y is None else (x, p)
    cells, name = _cross(call, {"x": x, "y": y})
    if y is None and cells.values.ndim == 2 and 1 in cells.values.shape:
        cells = Cells(cells.values.ravel(), (max(cells.axes, key=len),))
    shares = None
    if cells.values.ndim == 1:
        counts, method = cells.values, "Chi-squared test for given probabilities"
        shares = _given_shares(p, counts, rescale_p)
        margins, df = [counts.sum() * shares], int(np.count_nonzero(shares)) - 1
    elif p is not None:
        raise ArgumentError("'p' goes with one vector of counts, and not with a table or with 'y'.")
    else:
        cells = without_empty(_two_way(cells), name)
        counts, method = cells.values, "Pearson's Chi-squared test"
        margins = [counts.sum(axis=1, keepdims=True), counts.sum(axis=0)]
        df = math.prod(size - 1 for size in counts.shape)
    statistic, tables = _pearson(counts, margins)
    expected = tables["expected"]
    if correct and counts.shape == (2, 2) and not simulate_p_value:
        gaps = np.abs(counts - expected)
        if yates := min(0.5, float(gaps.min())):
            statistic = float(np.sum((gaps - yates) ** 2 / expected))
            method += " with Yates' continuity correction"
    test = chi_squared_test(method, name, "X-squared", statistic, df)
    if simulate_p_value:
        count, weights = _replicates(B, counts), 1 / np.maximum(expected.ravel(), 1e-100)

        def statistics(tables: Ints) -> Floats:
            return np.square(tables.reshape(len(tables), -1) - expected.ravel()) @ weights

        p_value = _simulated(statistics, whole_counts(counts, "x"), count, shares)
        test = replace(
            test, method=method + _simulation_note(count), p_value=p_value, parameters={"df": np.nan}
        )
    else:
        warn_of_small_counts(expected, "Try simulate_p_value=True.")
    is_labelled = y is not None or isinstance(x, pd.Series | pd.DataFrame)
    parts: dict[str, Any] = {
        part: Cells(one, cells.axes).labelled() if is_labelled else one for part, one in tables.items()
    }
    return ChisqTest(**vars(test), **parts)


@public
def fisher_test(
    x: object,
    y: object = None,
    workspace: float = 200_000,
    hybrid: bool = False,
    *,
    or_: float = 1,
    alternative: str = "two.sided",
    conf_int: bool = True,
    conf_level: float = 0.95,
    simulate_p_value: bool = False,
    B: int = 2000,
) -> HTest:
    """Fisher's exact test of independence in a table of any size.

    Parameters
    ----------
    x, y
        A table of two variables, or two vectors of labels.
    workspace, hybrid
        Not needed: the p-value is exact, or the table is refused as too large.
    or_
        The odds ratio of a 2 by 2 table under the null hypothesis.
    alternative, conf_level
        As in `t_test`, for a 2 by 2 table.
    conf_int
        Whether to give an interval for its odds ratio.
    simulate_p_value, B
        Whether to find the p-value of a larger table from `B` random ones.

    Returns
    -------
    A test. For a 2 by 2 table its estimate is the conditional maximum likelihood odds ratio.

    >>> round(fisher_test([[3, 1], [1, 3]], alternative="greater").p_value, 4)
    0.2429
    """
    cells, name = _cross(record_call(fisher_test, locals()), {"x": x, "y": y}, whole=True)
    alternative = match_option(alternative, "alternative", samples.ALTERNATIVES)
    conf_level = confidence_level(conf_level, "conf_level")
    if one_number(or_, "or_") <= 0:
        raise InputError(f"'or_' must be positive, not {or_}.")
    test = HTest(method="Fisher's Exact Test for Count Data", data_name=name, alternative=alternative)
    counts = _two_way(cells).values
    has_direction = counts.shape == (2, 2) or alternative != "two.sided" or or_ != 1
    if counts.shape != (2, 2):
        counts = without_empty(cells, name).values
    if has_direction and counts.shape == (2, 2):
        exact = FirstCells(counts[:, :, None])
        estimate, interval = exact.estimate(*samples.interval_tails(alternative, conf_level))
        return replace(
            test,
            p_value=exact.p_value(or_, alternative),
            estimates={"odds ratio": estimate},
            null_values={"odds ratio": float(or_)},
            conf_int=interval if conf_int else None,
            conf_level=conf_level,
        )
    if has_direction:
        raise InputError("'alternative' and 'or_' are for a 2 by 2 table. A larger one has no odds ratio.")
    if not simulate_p_value:
        return replace(test, p_value=network_p_value(counts.astype(np.int64)))
    count, logs = _replicates(B, counts), special.gammaln(np.arange(1, counts.sum(axis=0).max() + 2))
    p_value = _simulated(lambda some: np.einsum("ijk->i", logs.take(some, mode="clip")), counts, count)
    return replace(test, method=test.method + _simulation_note(count), p_value=p_value)


@public
def mcnemar_test(x: object, y: object = None, correct: bool = True) -> HTest:
    """McNemar's test of symmetry in a square table of paired outcomes.

    Rows and columns are matched by label where they share their labels. A pair of cells without counts
    takes no degree of freedom.

    Parameters
    ----------
    x, y
        A square table, or two vectors of labels.
    correct
        Whether a 2 by 2 table gets a continuity correction.

    Returns
    -------
    A test.

    >>> round(mcnemar_test([[794, 150], [86, 570]]).statistic, 3)
    16.818
    """
    cells, name = _cross(record_call(mcnemar_test, locals()), {"x": x, "y": y})
    counts, (rows, columns) = _two_way(cells).values, cells.axes
    labels = max(rows, columns, key=len)
    is_shared = rows.is_unique and columns.is_unique and {*rows, *columns} == {*labels}
    if is_shared and (y is not None or len(rows) == len(columns)):
        counts = pd.DataFrame(counts, rows, columns).reindex(labels, columns=labels, fill_value=0).to_numpy()
    if len(counts) != counts.shape[1] or len(counts) < 2:
        raise InputError(
            f"The table of {name} must be square, with at least 2 rows, not {len(rows)} by {len(columns)}."
        )
    upper = np.triu_indices(len(counts), 1)
    sums, gaps = (counts + counts.T)[upper], np.abs(counts - counts.T)[upper]
    if not sums.any():
        raise InputError(f"Every pair in {name} agrees, so there is no change to test.")
    corrected = correct and len(counts) == 2 and bool(gaps.any())
    statistic = np.sum((gaps - corrected)[sums > 0] ** 2 / sums[sums > 0])
    method = "McNemar's Chi-squared test" + " with continuity correction" * corrected
    return chi_squared_test(method, name, "McNemar's chi-squared", statistic, np.count_nonzero(sums))


@public
def mantelhaen_test(
    x: object,
    y: object = None,
    z: object = None,
    alternative: str = "two.sided",
    correct: bool = True,
    exact: bool = False,
    conf_level: float = 0.95,
) -> HTest:
    """The Cochran-Mantel-Haenszel test that two variables are independent within each stratum.

    Strata of fewer than 2 observations say nothing, and are left out.

    Parameters
    ----------
    x, y, z
        A table of three variables, or three vectors of labels. The last is the stratum.
    alternative, conf_level
        As in `t_test`, for 2 by 2 strata.
    correct
        Whether 2 by 2 strata get a continuity correction.
    exact
        Whether 2 by 2 strata get the exact conditional test.

    Returns
    -------
    A test. For 2 by 2 strata its estimate is their common odds ratio.

    >>> from rlike import data
    >>> d = data("mtcars")
    >>> round(mantelhaen_test(d.cyl, d.am, d.vs).statistic, 3)
    13.944
    """
    cells, name = _cross(record_call(mantelhaen_test, locals()), {"x": x, "y": y, "z": z}, whole=exact)
    alternative = match_option(alternative, "alternative", samples.ALTERNATIVES)
    conf_level = confidence_level(conf_level, "conf_level")
    if cells.values.ndim != 3:
        raise InputError("'x' must be a table of three variables, or a vector of labels beside 'y' and 'z'.")
    informative = cells.values[:, :, cells.values.sum(axis=(0, 1)) > 1]
    strata = without_empty(replace(cells, values=informative), name).values
    if strata.shape[:2] != (2, 2):
        if exact or alternative != "two.sided":
            raise InputError("'exact' and 'alternative' are for strata that are 2 by 2.")
        statistic, df = _general_association(strata)
        return chi_squared_test(
            "Cochran-Mantel-Haenszel test", name, "Cochran-Mantel-Haenszel M^2", statistic, df
        )
    tails = samples.interval_tails(alternative, conf_level)
    if exact:
        first = FirstCells(strata)
        test = HTest(
            method="Exact conditional test of independence in 2 x 2 x k tables",
            data_name=name,
            p_value=first.p_value(1, alternative),
            statistics={"S": float(strata[0, 0].sum())},
        )
        estimate, interval = first.estimate(*tails)
    else:
        test = _mantel_haenszel(strata, name, alternative, correct)
        estimate, interval = _common_odds_ratio(strata, *tails)
    return replace(
        test,
        estimates={"common odds ratio": estimate},
        null_values={"common odds ratio": 1},
        alternative=alternative,
        conf_int=interval,
        conf_level=conf_level,
    )


def _departures(strata: Floats) -> tuple[Floats, Floats]:
    """Observed less expected counts over all strata, and their covariance, less the last row and column."""
    totals = strata.sum(axis=(0, 1))
    rows, columns = (strata.sum(axis=axis)[:-1] / totals for axis in (1, 0))
    gaps = strata[:-1, :-1].sum(axis=2) - (rows * totals) @ columns.T
    across, down = (one[:, None] * (np.eye(len(one))[:, :, None] - one) for one in (rows, columns))
    covariance = np.tensordot(across * (totals**2 / (totals - 1)), down, (2, 2)).transpose(0, 2, 1, 3)
    if not covariance.any():
        raise InputError("In no stratum do both variables vary, so there is no association to test.")
    return gaps.ravel(), covariance.reshape(gaps.size, gaps.size)


def _general_association(strata: Floats) -> tuple[float, int]:
    """The statistic of Landis, Heyman and Koch (1978), and its degrees of freedom."""
    gaps, covariance = _departures(strata)
    solution, _, rank, _ = np.linalg.lstsq(covariance, gaps, rcond=1e-12)
    return float(gaps @ solution), int(rank)


def _mantel_haenszel(strata: Floats, name: str, alternative: str, correct: bool) -> HTest:
    gap, variance = (float(part.item()) for part in _departures(strata))
    corrected = correct and abs(gap) >= 0.5 - 1e-12
    z = math.copysign(abs(gap) - corrected / 2, gap) / math.sqrt(variance)
    method = f"Mantel-Haenszel chi-squared test {'with' if corrected else 'without'} continuity correction"
    test = chi_squared_test(method, name, "Mantel-Haenszel X-squared", z * z, 1)
    return replace(test, p_value=samples.tail_for(alternative, special.ndtr(z), special.ndtr(-z)))


def _common_odds_ratio(strata: Floats, below: float, above: float) -> tuple[float, tuple[float, float]]:
    """Mantel and Haenszel's estimate, with the variance of Robins, Breslow and Greenland (1986)."""
    (a, b), (c, d) = strata
    totals = a + b + c + d
    agreeing, differing = a * d / totals, b * c / totals
    with np.errstate(all="ignore"):
        estimate = agreeing.sum() / differing.sum()
        weights = agreeing / agreeing.sum() + differing / differing.sum()
        variance = weights @ (((a + d) / agreeing.sum() + (b + c) / differing.sum()) / totals) / 2
        low, high = as_nan(estimate * np.exp(np.sqrt(variance) * special.ndtri([below, above]) * [1, -1]))
    return float(estimate), (float(low) if below else 0.0, float(high) if above else math.inf)
