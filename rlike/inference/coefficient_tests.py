"""lmtest's tests and intervals of each coefficient, under any covariance."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from rlike.arguments import one_number, public, refuse_argument
from rlike.arrays import Floats, as_index, column_array
from rlike.inference.hypotheses import Covariance, estimates_under, with_options
from rlike.inference.wald import coefficient_headings, interval_table, require_fit, t_intervals, wald_tests
from rlike.reports.base import Section
from rlike.reports.printed_frame import PrintedFrame
from rlike.reports.tidy import coefficient_frame
from rlike.rtext import coefficient_table


class CoefficientTests(PrintedFrame):
    """A DataFrame that prints as lmtest's. `reference_df` may vary by row; infinity means z tests."""

    _metadata: ClassVar[list[str]] = ["reference_df"]
    reference_df: Floats | float = math.inf

    @public
    def confint(self, parm: str | Iterable[str] | None = None, level: float = 0.95) -> pd.DataFrame:
        """Intervals from the table's own standard errors.

        Parameters
        ----------
        parm
            The names of the coefficients wanted; by default, all.
        level
            The confidence level.

        Returns
        -------
        A DataFrame with a row for each coefficient, and its lower and upper limits.
        """
        estimates, errors = (column_array(self, at) for at in range(2))
        ends = t_intervals(estimates, errors, level, self.reference_df)
        return interval_table(ends, self.index.tolist(), parm, level)

    @public
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """The table under broom's names.

        Parameters
        ----------
        conf_int
            Whether to add the interval's limits, as `conf.low` and `conf.high`.
        conf_level
            The confidence level.

        Returns
        -------
        A DataFrame with a row for each coefficient.
        """
        return coefficient_frame(
            self.index, self.iloc[:, :4].to_numpy(), self.confint(level=conf_level) if conf_int else None
        )

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"\n{'z' if np.isinf(self.reference_df).all() else 't'} test of coefficients:\n"
        yield from self._body(digits, signif_stars)
        yield ""

    def _numbers(
        self, values: Floats, columns: list[str], digits: int, signif_stars: bool
    ) -> Iterable[Section]:
        return coefficient_table(values, self.index, columns, digits, signif_stars)


@public
def coeftest(
    x: Any,
    vcov_: Covariance = None,
    df: float | None = None,
    *,
    vcov: Covariance = None,
    type: str | None = None,
    cluster: object = None,
    **options: object,
) -> CoefficientTests:
    """Tests each coefficient, under the fit's own covariance or another.

    Parameters
    ----------
    x
        A fit.
    vcov_, vcov
        A matrix, a function of the fit such as `vcovHC`, a type such as "HC1", or clusters such as "~ firm".
    df
        The degrees of freedom of t tests; 0 or infinity gives z tests, which are the default for a glm.
    cluster
        Clusters, as in `vcovCL`, which is then the default function.
    type, options
        More arguments for the function, such as `lag` for `NeweyWest`.

    Returns
    -------
    The table of tests, as a DataFrame that prints as R's.

    >>> from rlike import data, lm, vcovHC
    >>> coeftest(lm("mpg ~ wt + hp", data=data("mtcars")), vcovHC).shape
    (3, 4)
    """
    require_fit(x, "coeftest")
    vcov = vcov if vcov_ is None else vcov_
    if options and vcov is None and cluster is None:
        refuse_argument("coeftest", next(iter(options)), ("vcov", "df", "type", "cluster"))
    if options or type is not None:
        vcov = with_options(vcov, cluster, **options, **({} if type is None else {"type": type}))
        cluster = None
    estimates = estimates_under(x, vcov, "coeftest", cluster)
    if df is None:
        reference = x._test_df or (math.inf if callable(estimates.df) else estimates.df)
    else:
        reference = df if df == math.inf or one_number(df, "df") > 0 else math.inf
    estimates = replace(estimates, df=reference)
    values = wald_tests(estimates)
    # SciPy's tails do not keep NaN apart from NA.
    np.copyto(values[:, 3], values[:, 2], where=np.isnan(values[:, 2]))
    # Aliased rows show where `coef` has them, which for an aov it has not.
    is_whole = estimates.rank == len(values) or (estimates.supplied is None and len(x.coef()) == len(values))
    shown = slice(None) if is_whole else estimates.estimable
    result = CoefficientTests(
        values[shown],
        as_index(estimates.names)[shown],
        as_index(coefficient_headings(0 if callable(reference) else reference)),
    )
    result.reference_df = (
        estimates.spread(np.asarray(estimates.each_df()))[shown] if callable(reference) else reference
    )
    return result


@public
def coefci(
    x: Any,
    parm: str | Iterable[str] | None = None,
    level: float = 0.95,
    vcov_: Covariance = None,
    df: float | None = None,
    *,
    vcov: Covariance = None,
    cluster: object = None,
    **options: Any,
) -> pd.DataFrame:
    """The confidence intervals that go with `coeftest`.

    Parameters
    ----------
    x, vcov_, vcov, df, cluster, options
        As in `coeftest`.
    parm
        The names of the coefficients; by default all.
    level
        The confidence level.

    Returns
    -------
    A row for each coefficient, with the two ends.

    >>> from rlike import data, lm, vcovHC
    >>> coefci(lm("mpg ~ wt + hp", data=data("mtcars")), "wt", vcov=vcovHC).round(2).to_numpy().tolist()
    [[-5.45, -2.31]]
    """
    if options and vcov is None and vcov_ is None and cluster is None:
        refuse_argument("coefci", next(iter(options)), ("parm", "level", "vcov", "df", "cluster"))
    return coeftest(x, vcov_, df, vcov=vcov, cluster=cluster, **options).confint(parm, level)
