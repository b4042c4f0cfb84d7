"""Tests on the mean, the variance and the normality of samples."""

import math
from typing import Any

import numpy as np
from scipy import special
from scipy.linalg import blas

from rlike.arguments import confidence_level, match_option, one_number, public
from rlike.arrays import Floats
from rlike.calls.recording import record_call
from rlike.classical.several_groups import two_samples
from rlike.classical.shapiro_wilk import shapiro_wilk
from rlike.design import samples
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, RowArgument
from rlike.errors import ArgumentError, InputError
from rlike.fits.fit import Fit
from rlike.numerics.laws import FISHER, STUDENT
from rlike.pairing import paired_together
from rlike.reports.htest import HTest

MOST_FOR_SHAPIRO = 5000


@public
def t_test(
    x: object = None,
    y: object = None,
    alternative: str = "two.sided",
    mu: float = 0,
    paired: bool = False,
    var_equal: bool = False,
    conf_level: float = 0.95,
    *,
    formula: "FormulaLike | None" = None,
    data: object = None,
    subset: RowArgument = None,
    env: Environment | None = None,
) -> HTest:
    """Student's or Welch's t test, on one or two vectors, or on a formula "y ~ group" or "y ~ 1".

    Parameters
    ----------
    x, y
        One sample or two. Missing values are dropped.
    alternative
        "two.sided", "less" or "greater".
    mu
        The value, or the difference, under the null hypothesis.
    paired
        Whether `x` and `y` go together row by row.
    var_equal
        Whether to pool the two variances.
    conf_level
        The level of the interval.
    formula
        A formula in place of `x`.
    data, subset, env
        As in `lm`, for a formula.

    Returns
    -------
    A test, with the parts `statistic`, `parameter`, `p_value`, `conf_int`, `estimate` and `stderr`.

    >>> from rlike import data
    >>> round(t_test("len ~ supp", data=data("ToothGrowth")).p_value, 5)
    0.06063
    """
    call = record_call(t_test, locals())
    alternative = match_option(alternative, "alternative", samples.ALTERNATIVES)
    mu, conf_level = one_number(mu, "mu"), confidence_level(conf_level, "conf_level")
    model, data = samples.formula_and_data(x, y, formula, data, subset)
    means, null = ["mean of x", "mean of y"], "difference in means"
    if model is None:
        name = samples.data_name(call)
        x, y = paired_together(x, y) if paired else (x, y)
        groups = [samples.vector(x, "x"), *([] if y is None and not paired else [samples.vector(y, "y")])]
    elif paired:
        raise InputError("A formula does not say which rows are paired. Pass two vectors with paired=True.")
    else:
        by_level, name = two_samples(model, data, subset, env)
        groups = list(by_level.values())
        if len(groups) == 2:
            means = [f"mean in group {level}" for level in by_level]
            null += " between group " + " and group ".join(by_level)
    if paired:
        samples.check_lengths(*groups)
        with np.errstate(invalid="ignore"):
            groups = [groups[0] - groups[1]]
        method, means, null = "Paired t-test", ["mean difference"], "mean difference"
    elif len(groups) == 1:
        method, null = "One Sample t-test", "mean"
    else:
        method = " Two Sample t-test" if var_equal else "Welch Two Sample t-test"
    centres, stderr, df = _means_and_error(groups, var_equal)
    effect = centres[0] - sum(centres[1:])
    t = (effect - mu) / stderr
    below, above = STUDENT.inverse(np.array(samples.interval_tails(alternative, conf_level)), df, True)
    return HTest(
        method=method,
        data_name=name,
        p_value=samples.tail_for(alternative, special.stdtr(df, t), special.stdtr(df, -t)),
        statistics={"t": t},
        parameters={"df": df},
        estimates=dict(zip(means, centres, strict=False)),
        null_values={null: mu},
        alternative=alternative,
        conf_int=(effect - float(below) * stderr, effect + float(above) * stderr),
        conf_level=conf_level,
        stderr=stderr,
    )


def _means_and_error(groups: list[Floats], pooled: bool) -> tuple[list[float], float, float]:
    """Each group's mean, and the standard error and degrees of freedom of the mean or the difference."""
    pooled = pooled or len(groups) == 1
    groups = [
        samples.observed(group, name, 1 if pooled else 2) for group, name in zip(groups, "xy", strict=False)
    ]
    sizes = [len(group) for group in groups]
    df = float(sum(sizes) - len(groups))
    if df < 1:
        raise InputError(f"There are not enough observations to estimate a variance: {sum(sizes)}.")
    # In extended precision as in R, so that a mean that ends in 5 prints alike.
    centres = [float(group.sum(dtype=np.longdouble) / len(group)) for group in groups]
    spreads = [_spread(group) for group in groups]
    errors = [
        math.hypot(*spreads) / math.sqrt(df * size) if pooled else spread / math.sqrt(size * (size - 1))
        for spread, size in zip(spreads, sizes, strict=True)
    ]
    stderr = math.hypot(*errors)
    if stderr <= 10 * math.ulp(1) * max(map(abs, centres)):
        raise InputError("The data are essentially constant, so there is no t statistic.")
    if not pooled:
        df = 1 / sum((error / stderr) ** 4 / (size - 1) for error, size in zip(errors, sizes, strict=True))
    return centres, stderr, df


def _spread(sample: Floats) -> float:
    """The root of the centred sum of squares: exactly zero for a constant, and safe from overflow."""
    shifted = sample - sample[0]
    shifted -= shifted.sum() / len(shifted)
    return float(blas.dnrm2(shifted))


@public
def var_test(
    x: object = None,
    y: object = None,
    ratio: float = 1,
    alternative: str = "two.sided",
    conf_level: float = 0.95,
    *,
    formula: "FormulaLike | None" = None,
    data: object = None,
    subset: RowArgument = None,
    env: Environment | None = None,
) -> HTest:
    """The F test of two variances, on two vectors, two lm fits or a formula "y ~ group".

    Parameters
    ----------
    x, y
        Two samples, or two lm fits.
    ratio
        The variance of `x` over that of `y`, under the null hypothesis.
    alternative, conf_level
        As in `t_test`.
    formula
        A formula in place of `x`.
    data, subset, env
        As in `lm`, for a formula.

    Returns
    -------
    A test, whose estimate is the ratio of the variances.

    >>> var_test([1, 2, 3], [2, 4, 6]).statistic
    0.25
    """
    name = samples.data_name(record_call(var_test, locals()))
    alternative = match_option(alternative, "alternative", samples.ALTERNATIVES)
    conf_level = confidence_level(conf_level, "conf_level")
    if one_number(ratio, "ratio") <= 0:
        raise InputError(f"'ratio' must be positive, not {ratio}.")
    model, data = samples.formula_and_data(x, y, formula, data, subset)
    if model is not None:
        by_level, name = two_samples(model, data, subset, env)
        if len(by_level) != 2:
            raise InputError(f"The formula must be like 'y ~ group', not '{model}'.")
        x, y = by_level.values()
    (top, df1), (bottom, df2) = _deviation(x, "x"), _deviation(y, "y")
    if not bottom:
        raise InputError("'y' is constant, so there is no ratio of variances.")
    estimate = (top / bottom) ** 2
    f = estimate / ratio
    below, above = np.array(samples.interval_tails(alternative, conf_level))
    with np.errstate(divide="ignore", invalid="ignore"):
        ends = (
            estimate / FISHER.inverse(below, df1, df2, True),
            estimate / FISHER.inverse(above, df1, df2, False),
        )
    return HTest(
        method="F test to compare two variances",
        data_name=name,
        p_value=samples.tail_for(alternative, special.fdtr(df1, df2, f), special.fdtrc(df1, df2, f)),
        statistics={"F": f},
        parameters={"num df": df1, "denom df": df2},
        estimates={"ratio of variances": estimate},
        null_values={"ratio of variances": ratio},
        alternative=alternative,
        conf_int=(float(ends[0]), float(ends[1])),
        conf_level=conf_level,
    )


def _deviation(sample: object, name: str) -> tuple[float, int]:
    """The standard deviation of a sample or of a fit's errors, and its degrees of freedom."""
    if isinstance(sample, Fit):
        fit: Any = sample
        if getattr(type(fit), "generalized", True):
            raise ArgumentError(f"var_test() needs a fit of one response by lm(), not {type(fit).__name__}.")
        if not fit.df_residual or fit.is_perfect:
            raise InputError(f"'{name}' is a perfect fit, so var_test() has no residual variance to look at.")
        return fit.dispersion**0.5, fit.df_residual
    values = samples.observed(samples.vector(sample, name), name, 2)
    return _spread(values) / (len(values) - 1) ** 0.5, len(values) - 1


@public
def shapiro_test(x: object) -> HTest:
    """The Shapiro-Wilk test of normality, for 3 to 5,000 values.

    Parameters
    ----------
    x
        A sample. Missing values are dropped.

    Returns
    -------
    A test, whose statistic is W.

    >>> from rlike import data
    >>> round(shapiro_test(data("mtcars").mpg).p_value, 4)
    0.1229
    """
    name = samples.data_name(record_call(shapiro_test, locals()))
    sample = samples.observed(samples.vector(x, "x"), "x", 0)
    if not 3 <= len(sample) <= MOST_FOR_SHAPIRO:
        advice = " For more, look at qqnorm(x)." if len(sample) > 3 else ""
        raise InputError(
            f"The sample size must be between 3 and {MOST_FOR_SHAPIRO}, not {len(sample)}.{advice}"
        )
    if not np.ptp(sample):
        raise InputError("All 'x' values are identical, and a constant sample has no shape to test.")
    w, p_value = shapiro_wilk(sample)
    return HTest(method="Shapiro-Wilk normality test", data_name=name, p_value=p_value, statistics={"W": w})
