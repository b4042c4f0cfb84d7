"""multcomp's general linear hypotheses: Hothorn, Bretz and Westfall (2008)."""

import math
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import confidence_level, match_option, number, public
from rlike.arrays import Floats, series, table
from rlike.calls.recording import Call
from rlike.design.samples import ALTERNATIVES
from rlike.errors import ArgumentError, InputError, LimitError, listing
from rlike.fits.fit import Fit
from rlike.inference.combinations import Combinations, Evaluated, interval_ends
from rlike.inference.equations import read_hypotheses
from rlike.inference.hypotheses import Covariance, estimates_under
from rlike.inference.letters import letter_groups
from rlike.inference.level_contrasts import (
    RELATIONS,
    Comparisons,
    LevelComparisons,
    Linear,
    level_comparisons,
    read_linear,
)
from rlike.inference.multiplicity import adjusted_p
from rlike.inference.simultaneous import STEP_DOWN, Adjustment, adjusted, step_down_p
from rlike.inference.wald import SIDES, coefficient_headings, t_tail
from rlike.numerics.multivariate_t import LargestT, check_count
from rlike.plots import marks
from rlike.plots.canvas import Target, level_ticks, panel, titles
from rlike.reports.base import Report, Section
from rlike.rtext import (
    Table,
    Vector,
    as_character,
    coefficient_table,
    format_columns,
    format_number,
    numeric_table,
    round_to,
)
from rlike.rtext.numbers import EPSILON

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class LinearHypotheses(Report):
    """Hypotheses that `linfct` times a model's estimates is `rhs`. Its other parts are `alternative`, `df`
    (0 for the normal law), and for `mcp` the `type` of comparisons and the factors in `focus`.
    """

    rhs: Floats
    alternative: str
    _functions: Combinations
    _labels: Sequence[str]
    _df: float
    _factors: tuple[LevelComparisons, ...]
    _call: Call
    _default_digits: ClassVar[int] = 4

    @property
    def linfct(self) -> pd.DataFrame:
        estimates = self._functions.estimates
        return table(self._functions.rows[:, estimates.estimable], self._labels, estimates.estimable_names)

    @property
    def df(self) -> float:
        return self._df if math.isfinite(self._df) else 0

    @property
    def type(self) -> str | None:
        return ", ".join(dict.fromkeys(one.kind for one in self._factors)) or None

    @property
    def focus(self) -> list[str]:
        return [one.name for one in self._factors]

    @property
    def _found(self) -> Evaluated:
        return self._functions.evaluated

    @cached_property
    def _covariance(self) -> Floats:
        return self._functions.covariance()

    @cached_property
    def _law(self) -> LargestT:
        check_count(len(self._functions))
        return LargestT.of(self._covariance, self.alternative == "two.sided")

    def coef(self) -> "pd.Series[float]":
        """The estimates of the linear functions."""
        return series(self._found.values, self._labels)

    def vcov(self) -> pd.DataFrame:
        """Their covariance."""
        return table(self._covariance, self._labels, self._labels)

    @public
    def summary(self, test: Adjustment | str = "single-step") -> "SimultaneousTests":
        """Tests each hypothesis, with the p-values adjusted as `test`, from `adjusted`, says."""
        method = (test if isinstance(test, Adjustment) else adjusted(test)).type
        t, side = (self._found.values - self.rhs) / self._found.errors, SIDES[self.alternative]
        bounds, plain = side * t if side else np.abs(t), t_tail(t, self._df, side)
        if method == "single-step":
            p = np.clip(self._law.tail(bounds, self._df), plain, len(plain) * plain)
        elif method in STEP_DOWN:
            p = step_down_p(method, bounds, plain, self._covariance, not side, self._df)
        else:
            p = adjusted_p(plain, method)
        errors, statistics, pvalues = (series(values, self._labels) for values in (self._found.errors, t, p))
        return SimultaneousTests(self, AdjustedTests(self.coef(), errors, statistics, pvalues, method))

    @public
    def confint(
        self, parm: None = None, level: float = 0.95, calpha: float | None = None
    ) -> "SimultaneousIntervals":
        """Intervals that all hold together with a chance of `level`. `calpha` replaces their quantile."""
        if parm is not None:
            raise ArgumentError(
                "The intervals are for the whole family, so there is no 'parm'. Name 'level'."
            )
        level = confidence_level(level)
        quantile = self._law.quantile(level, self._df) if calpha is None else number(calpha, "calpha")
        ends = np.column_stack(
            [self._found.values, *interval_ends(self._found, quantile, SIDES[self.alternative])]
        )
        frame = table(ends, self._labels, ["Estimate", "lwr", "upr"])
        return SimultaneousIntervals(self, frame, quantile, level, calpha is None)

    @public
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """A row for each hypothesis, with its single-step p-value."""
        return self.summary().tidy(conf_int, conf_level)

    @public
    def cld(self, level: float = 0.05, decreasing: bool = False) -> "LetterDisplay":
        """Letters that two levels share unless their single-step p-value is below `level`."""
        return self.summary().cld(level, decreasing)

    @public
    def plot(self, *, xlab: str = "Linear Function", main: str | None = None, ax: Target = None) -> "Figure":
        """Draws the simultaneous 95% intervals."""
        return self.confint().plot(xlab=xlab, main=main, ax=ax)

    def _naming_columns(self) -> dict[str, Any]:
        if not self._factors:
            return {"contrast": list(self._labels)}
        pairs = [(one.name, label) for one in self._factors for label in one.of_levels.labels]
        return dict(zip(("term", "contrast"), map(list, zip(*pairs, strict=True)), strict=True))

    def _row_names(self) -> list[str]:
        relation = next(sign for sign, side in RELATIONS.items() if side == self.alternative)
        return [
            f"{name} {relation} {as_character(end)}" for name, end in zip(self._labels, self.rhs, strict=True)
        ]

    def _heading(self, title: str, with_fit: bool = True) -> Iterator[Section]:
        yield f"\n\t {title}\n"
        if self.type:
            yield f"Multiple Comparisons of Means: {self.type} Contrasts\n\n"
        if with_fit:
            yield f"Fit: {self._call!r}\n"

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from self._heading("General Linear Hypotheses", with_fit=False)
        yield "Linear Hypotheses:"
        yield numeric_table(self._found.values[:, None], self._row_names(), ["Estimate"], digits)
        yield ""


@dataclass(frozen=True, eq=False)
class AdjustedTests:
    """The part `test` of a summary."""

    coefficients: "pd.Series[float]"
    sigma: "pd.Series[float]"
    tstat: "pd.Series[float]"
    pvalues: "pd.Series[float]"
    type: str


@dataclass(frozen=True, eq=False)
class SimultaneousTests(Report):
    """Its part `test` has `coefficients`, their standard errors `sigma`, `tstat`, `pvalues` and `type`."""

    _family: LinearHypotheses
    test: AdjustedTests
    _default_digits: ClassVar[int] = 4

    def coef(self) -> "pd.Series[float]":
        """The estimates of the linear functions."""
        return self._family.coef()

    @public
    def cld(self, level: float = 0.05, decreasing: bool = False) -> "LetterDisplay":
        """Letters that two levels share unless their p-value is below `level`. `decreasing` reverses them."""
        family = self._family
        if (
            family.type != "Tukey"
            or len(family.focus) > 1
            or family.rhs.any()
            or family.alternative != "two.sided"
        ):
            raise InputError(
                'cld() needs two-sided tests of all the pairs of one factor: mcp(group="Tukey").'
            )
        (factor,), differs = family._factors, self.test.pvalues.to_numpy() < confidence_level(level)
        pairs = zip(*np.nonzero(factor.of_levels.matrix[differs])[1].reshape(-1, 2).T.tolist(), strict=True)
        groups = letter_groups(len(factor.levels), pairs)[:, :: -1 if decreasing else 1]
        if groups.shape[1] > len(string.ascii_letters):
            raise LimitError(f"These levels would need {groups.shape[1]} letters, and there are 52.")
        letters = ["".join(compress(string.ascii_letters, row)) for row in groups]
        return LetterDisplay(factor.name, pd.Series(letters, list(factor.levels)))

    @public
    def confint(self, parm: None = None, level: float = 0.95) -> "SimultaneousIntervals":
        """The single-step intervals, whatever the test."""
        return self._family.confint(parm, level)

    @public
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """A row for each hypothesis."""
        family, test = self._family, self.test
        columns: dict[str, Any] = {
            "null.value": family.rhs,
            "estimate": family._found.values,
            "std.error": family._found.errors,
        }
        columns["statistic"] = test.tstat.to_numpy()
        columns["p.value" if test.type == "none" else "adj.p.value"] = test.pvalues.to_numpy()
        if conf_int:
            columns["conf.low"], columns["conf.high"] = (
                family.confint(level=conf_level).confint.to_numpy().T[1:]
            )
        return pd.DataFrame(family._naming_columns() | columns)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        family, test = self._family, self.test
        yield from family._heading("Simultaneous Tests for General Linear Hypotheses")
        yield "Linear Hypotheses:"
        *names, last = coefficient_headings(family._df)
        last = {"less": f"Pr(<{last[5]})", "greater": f"Pr(>{last[5]})"}.get(family.alternative, last)
        # R shows no p-value below the error of its integration, which is usually this large.
        count, is_integrated = len(family.rhs), test.type in ("single-step", "free", "Westfall")
        least = {1: EPSILON, 2: 1e-10, 3: 1e-4}.get(count, 1e-3) if is_integrated else EPSILON
        values = np.column_stack([test.coefficients, test.sigma, test.tstat, test.pvalues])
        yield from coefficient_table(
            values, family._row_names(), [*names, last], digits, signif_stars, eps_pvalue=least
        )
        yield f"(Adjusted p values reported -- {test.type} method)\n"


@dataclass(frozen=True, eq=False)
class SimultaneousIntervals(Report):
    """The table `confint`, the quantile `calpha` and the level `conf_level`."""

    _family: LinearHypotheses
    confint: pd.DataFrame
    calpha: float
    conf_level: float
    _is_adjusted: bool
    _default_digits: ClassVar[int] = 4

    def tidy(self) -> pd.DataFrame:
        """A row for each interval."""
        ends = dict(zip(("estimate", "conf.low", "conf.high"), self.confint.to_numpy().T, strict=True))
        return pd.DataFrame(self._family._naming_columns() | ends)

    @property
    def _title(self) -> str:
        return f"{format_number(100 * self.conf_level)}% {'family-wise ' * self._is_adjusted}confidence level"

    @public
    def plot(self, *, xlab: str = "Linear Function", main: str | None = None, ax: Target = None) -> "Figure":
        """Draws each interval, the first at the top. One with no end runs to the edge."""
        values, places = self.confint.to_numpy(), np.arange(len(self.confint))
        figure, axes = panel(ax, (6.5, min(max(3, 1.3 + 0.28 * len(places)), 30)))
        level_ticks(axes.yaxis, list(self.confint.index))
        finite = np.append(values[np.isfinite(values)], self._family.rhs)
        edges = finite.min() - 0.05 * np.ptp(finite), finite.max() + 0.05 * np.ptp(finite)
        axes.hlines(places, *np.clip(values[:, 1:], *edges).T, color=marks.INK)
        axes.plot(values[:, 0], places, "o", color=marks.INK)
        axes.plot(values[:, 1:], places, "|", color=marks.INK)
        if not np.ptp(self._family.rhs):
            marks.guide(axes, v=self._family.rhs[0])
        axes.set(xlim=edges, ylim=(len(places) - 0.5, -0.5))
        titles(axes, self._title if main is None else main, xlab)
        return figure

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from self._family._heading("Simultaneous Confidence Intervals")
        yield f"Quantile = {format_number(round_to(self.calpha, digits))}\n{self._title}\n \n"
        yield "Linear Hypotheses:"
        cells = format_columns(self.confint.to_numpy(), digits, nsmall=digits)
        yield Table(cells, self._family._row_names(), list(self.confint.columns), right=False)
        yield ""


@dataclass(frozen=True, eq=False)
class LetterDisplay(Report):
    """The `Letters` of each level of the factor `xname`. As in R, they are also `mcletters.Letters`."""

    xname: str
    Letters: "pd.Series[str]"

    @property
    def mcletters(self) -> "LetterDisplay":
        return self

    def tidy(self) -> pd.DataFrame:
        """A row for each level."""
        return pd.DataFrame({self.xname: self.Letters.index, "letters": self.Letters.to_numpy()})

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield Vector(list(self.Letters), list(self.Letters.index), quote=True)


def _of_factors(factors: Sequence[LevelComparisons]) -> Linear:
    if len(sides := {one.of_levels.alternative for one in factors}) > 1:
        raise InputError("The hypotheses about all the factors must have the same relation.")
    labels = [
        f"{one.name}: " * (len(factors) > 1) + label for one in factors for label in one.of_levels.labels
    ]
    rhs = np.concatenate([one.of_levels.rhs for one in factors])
    return Linear(np.vstack([one.matrix for one in factors]), labels, rhs, sides.pop())


@public
def glht(
    model: Fit,
    linfct: object = None,
    alternative: str | None = None,
    rhs: ArrayLike | None = None,
    *,
    vcov_: Covariance = None,
    vcov: Covariance = None,
    df: float | None = None,
) -> LinearHypotheses:
    """A family of linear hypotheses about a fit, to be tested together.

    `summary` gives adjusted p-values and `confint` simultaneous intervals. Both are the same on every run,
    and draw no random number.

    Parameters
    ----------
    model
        Any fit with estimates.
    linfct
        Comparisons of levels from `mcp`; equations in the coefficients, such as "wt - hp = 0" or "wt <= 1";
        a matrix with a column for each coefficient; or a dict of equations or rows, under their labels.
        The default is each coefficient.
    alternative
        "two.sided", "less" or "greater". An inequality states the null hypothesis, and so sets this.
    rhs
        The values under the null hypotheses, added to any in the equations.
    vcov_, vcov
        Another covariance, as in `coeftest`.
    df
        The degrees of freedom, or 0 for the normal law. As in R, the default is the normal law for all but
        a linear model.

    Returns
    -------
    The hypotheses, with `summary`, `confint`, `coef`, `vcov`, `cld`, `tidy` and `plot`.

    Examples
    --------
    >>> from rlike import aov, data, mcp
    >>> pairs = glht(aov("weight ~ group", data("PlantGrowth")), mcp(group="Tukey"))
    >>> pairs.summary().test.pvalues.round(3).to_dict()
    {'trt1 - ctrl': 0.391, 'trt2 - ctrl': 0.198, 'trt2 - trt1': 0.012}
    """
    estimates, factors = estimates_under(model, vcov if vcov_ is None else vcov_, "glht"), []
    names, kept = estimates.names, estimates.estimable
    if isinstance(linfct, Comparisons):
        factors = [level_comparisons(model, names, linfct, name) for name in linfct.factors]
        linear = _of_factors(factors)
    elif linfct is None:
        estimates.require_full_rank("Remove them, or name the hypotheses in 'linfct'.")
        linear = Linear(np.eye(len(names)), names, np.zeros(len(names)))
    else:
        linear = read_linear(linfct, names)
    side = match_option(alternative or linear.alternative or "two.sided", "alternative", ALTERNATIVES)
    if linear.alternative not in (None, side):
        raise InputError(f"""The inequalities in 'linfct' call for alternative="{linear.alternative}".""")
    if (rows := np.flatnonzero(estimates.not_estimable(linear.matrix).any(axis=1))).size:
        raise InputError(
            f"{listing([linear.labels[at] for at in rows.tolist()])} cannot be estimated, because the "
            f"fit has aliased coefficients: {listing(estimates.aliased_names)}."
        )
    if df is None:
        is_linear = getattr(type(model), "generalized", None) is False
        df = estimates.df_of(linear.matrix[:, kept]) if is_linear else 0
    targets = linear.rhs + read_hypotheses(linear.matrix, rhs, names, "linfct")[1]
    reference_df = number(df, "df") or math.inf
    functions = Combinations.of(replace(estimates, df=reference_df), linear.matrix)
    family = LinearHypotheses(
        targets, side, functions, linear.labels, reference_df, tuple(factors), model.call
    )
    if (rows := np.flatnonzero(~(family._found.errors > 0))).size:
        raise InputError(
            f"{listing([linear.labels[at] for at in rows.tolist()])} has no positive standard error."
        )
    return family
