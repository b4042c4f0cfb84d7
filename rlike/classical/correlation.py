"""Tests of association between paired samples."""

import math
from dataclasses import replace

import numpy as np
from scipy import special
from scipy.linalg import blas

from rlike.arguments import confidence_level, match_option, public
from rlike.arrays import Floats
from rlike.calls.recording import record_call
from rlike.classical.rank_correlation import kendall_tails, kendall_variance, spearman_tails
from rlike.design import samples
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument
from rlike.errors import InputError, LimitError, warn
from rlike.expressions.row_order import ranks
from rlike.pairing import paired_together
from rlike.reports.htest import HTest

MOST_FOR_EXACT_KENDALL = 500
_MOST_FOR_EXACT_SPEARMAN = 1290


@public
def cor_test(
    x: object = None,
    y: object = None,
    alternative: str = "two.sided",
    method: str = "pearson",
    exact: bool | None = None,
    conf_level: float = 0.95,
    continuity: bool = False,
    *,
    formula: "FormulaLike | None" = None,
    data: object = None,
    subset: RowArgument = None,
    env: Environment | None = None,
) -> HTest:
    """Tests Pearson's, Kendall's or Spearman's correlation, of two vectors or a formula "~ x + y".

    Parameters
    ----------
    x, y
        Two vectors with the same rows. Incomplete pairs are dropped.
    alternative, conf_level
        As in `t_test`. Only Pearson's correlation has an interval.
    method
        "pearson", "kendall" or "spearman".
    exact
        Whether the p-value of a rank correlation without ties is exact. By default Kendall's is for under
        50 pairs, and Spearman's is exact or from a series for up to 1,290.
    continuity
        Whether an approximate p-value of a rank correlation has a continuity correction.
    formula
        A formula in place of `x`.
    data, subset, env
        As in `lm`, for a formula.

    Returns
    -------
    A test, whose estimate is the correlation.

    >>> round(cor_test([1, 2, 3, 4, 5, 6], [2, 1, 4, 3, 6, 5], method="kendall").p_value, 4)
    0.1361
    """
    name = samples.data_name(record_call(cor_test, locals()))
    alternative = match_option(alternative, "alternative", samples.ALTERNATIVES)
    method = match_option(method, "method", ("pearson", "kendall", "spearman"))
    conf_level = confidence_level(conf_level, "conf_level")
    model, data = samples.formula_and_data(x, y, formula, data, subset)
    if model is not None:
        named = samples.variables(samples.read(model, data, subset, env))
        if model.response is not None or len(named) != 2:
            raise InputError(f"The formula must be like '~ x + y', not '{model}'.")
        name = " and ".join(named)
        x, y = (samples.vector_of(value, label) for label, value in named.items())
    x, y = paired_together(x, y)
    u, v = _complete_pairs(samples.vector(x, "x"), samples.vector(y, "y"), 3 if method == "pearson" else 2)
    if method == "pearson":
        test = _pearson(samples.observed(u, "x", 3), samples.observed(v, "y", 3), alternative, conf_level)
    else:
        test = (_kendall if method == "kendall" else _spearman)(u, v, alternative, exact, continuity)
    return replace(test, data_name=name, alternative=alternative)


def _complete_pairs(x: Floats, y: Floats, fewest: int) -> tuple[Floats, Floats]:
    samples.check_lengths(x, y)
    missing = np.isnan(x) | np.isnan(y)
    if missing.any():
        x, y = x[~missing], y[~missing]
    if len(x) < fewest:
        raise InputError(f"There are not enough complete observations: {len(x)}, and this needs {fewest}.")
    for name, sample in (("x", x), ("y", y)):
        if sample[0] == sample[-1] and sample.min() == sample.max():
            raise InputError(
                f"'{name}' is constant: its standard deviation is zero, so it has no correlation."
            )
    return x, y


def _correlation(x: Floats, y: Floats) -> float:
    x, y = x - x.sum() / len(x), y - y.sum() / len(y)
    # A power of two guards against overflow and rounds nothing, so that an exact zero stays one.
    x = np.ldexp(x, -math.frexp(blas.dnrm2(x))[1])
    return max(-1.0, min(float(x @ y) / blas.dnrm2(x) / blas.dnrm2(y), 1.0))


def _t_tails(r: float, df: int) -> tuple[float, float, float]:
    """The t statistic of a correlation, and its lower and upper tails."""
    t = float(r * np.sqrt(df / (1 - r * r)) if abs(r) < 1 else r * np.inf)
    return t, float(special.stdtr(df, t)), float(special.stdtr(df, -t))


def _pearson(x: Floats, y: Floats, alternative: str, level: float) -> HTest:
    n, r = len(x), _correlation(x, y)
    t, lower, upper = _t_tails(r, n - 2)
    interval = None
    if n > 3:
        below, above = np.tanh(special.ndtri(samples.interval_tails(alternative, level)) / np.sqrt(n - 3))
        # Fisher's interval, by the addition rule of tanh, which stays finite at r = 1.
        low, high = (float(m if abs(m) == 1 else (r + m) / (1 + r * m)) for m in (below, -above))
        interval = low, high
    return HTest(
        method="Pearson's product-moment correlation",
        data_name="",
        p_value=samples.tail_for(alternative, lower, upper),
        statistics={"t": t},
        parameters={"df": n - 2},
        estimates={"cor": r},
        null_values={"correlation": 0},
        conf_int=interval,
        conf_level=level,
    )


def _ties(sample: Floats) -> Floats:
    """The size of each group of equal values."""
    return np.unique(sample, return_counts=True)[1].astype(float)


def _can_be_exact(wanted: bool, x: Floats, y: Floats) -> bool:
    has_ties = wanted and min(len(_ties(x)), len(_ties(y))) < len(x)
    if has_ties:
        warn("Cannot compute exact p-value with ties. Pass exact=False to accept the approximation.")
    return wanted and not has_ties


def _kendall(x: Floats, y: Floats, alternative: str, exact: bool | None, continuity: bool) -> HTest:
    from scipy import stats

    n = len(x)
    x_ties, y_ties = _ties(x), _ties(y)
    tau = float(stats.kendalltau(x, y).statistic)
    pairs = n * (n - 1) / 2
    if _can_be_exact(n < 50 if exact is None else exact, x, y):
        if n > MOST_FOR_EXACT_KENDALL:
            raise LimitError(
                f"Kendall's exact test takes at most {MOST_FOR_EXACT_KENDALL} pairs. Pass exact=False."
            )
        concordant = round((tau + 1) * pairs / 2)
        statistics, tails = {"T": float(concordant)}, kendall_tails(concordant, n)
    else:
        untied = [pairs - ties @ (ties - 1) / 2 for ties in (x_ties, y_ties)]
        score = round(tau * float(np.sqrt(untied[0] * untied[1])))
        z = float((score - continuity * np.sign(score)) / np.sqrt(kendall_variance(x_ties, y_ties)))
        statistics, tails = {"z": z}, (float(special.ndtr(z)), float(special.ndtr(-z)))
    return HTest(
        method="Kendall's rank correlation tau",
        data_name="",
        p_value=samples.tail_for(alternative, *tails),
        statistics=statistics,
        estimates={"tau": tau},
        null_values={"tau": 0},
    )


def _spearman(x: Floats, y: Floats, alternative: str, exact: bool | None, continuity: bool) -> HTest:
    n = len(x)
    x_ranks, y_ranks = ranks(x), ranks(y)
    rho, mean = _correlation(x_ranks, y_ranks), (n**3 - n) / 6
    s = mean * (1 - rho)
    if _can_be_exact((exact is None or exact) and n <= _MOST_FOR_EXACT_SPEARMAN, x, y):
        s = float(((x_ranks - y_ranks) ** 2).sum())
        upper, lower = spearman_tails(round(s), n)
    else:
        _, lower, upper = _t_tails(1 - s / (mean + continuity), n - 2)
    return HTest(
        method="Spearman's rank correlation rho",
        data_name="",
        p_value=samples.tail_for(alternative, lower, upper),
        statistics={"S": s},
        estimates={"rho": rho},
        null_values={"rho": 0},
    )
