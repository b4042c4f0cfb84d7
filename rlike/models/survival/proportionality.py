"""cox_zph: the score test of proportional hazards of Grambsch and Therneau (1994), and its plot."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd
from scipy import special

from rlike.arguments import as_numbers, match_option, public, whole_number
from rlike.arrays import Floats, table
from rlike.errors import ArgumentError, InputError
from rlike.inference.wald import coefficient_positions
from rlike.models.survival.cox_fit import CoxFit
from rlike.numerics.risk_sets import RiskSets
from rlike.reports.base import Report, Section
from rlike.rtext import coefficient_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target


@dataclass(frozen=True, eq=False)
class ProportionalityTest(Report):
    """Tests that each effect is constant in time.

    `table` holds the tests. For each event, `time` is its time, `x` that after the `transform`, and `y` the
    scaled Schoenfeld residuals, whose covariance is `var`. `test["age"]` keeps one term.
    """

    table: pd.DataFrame
    x: Floats
    time: Floats
    y: pd.DataFrame
    var: pd.DataFrame
    transform: str

    _default_digits: ClassVar[int] = 3

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        tests = self.table
        yield from coefficient_table(tests, tests.index, tests.columns, digits, False, has_pvalue=True)

    __iter__ = None

    def __getitem__(self, terms: object) -> "ProportionalityTest":
        """The terms with these names."""
        at = coefficient_positions(list(self.y.columns), terms, "test[...]")
        return replace(self, table=self.table.iloc[at], y=self.y.iloc[:, at], var=self.var.iloc[at, at])

    def tidy(self) -> pd.DataFrame:
        """The tests, under broom's names."""
        return self.table.set_axis(["statistic", "df", "p.value"], axis=1).reset_index(names="term")

    @public
    def plot(
        self, resid: bool = True, se: bool = True, df: int = 4, *, var: object = None, ax: "Target" = None
    ) -> "Figure":
        """Each coefficient against time, as a spline through the scaled Schoenfeld residuals.

        Parameters
        ----------
        resid, se
            Whether to draw the residuals, and a band of two standard errors.
        df
            The spline's degrees of freedom. 2 gives a line.
        var
            The names of the terms to draw; by default, all.
        ax
            A matplotlib Axes for each panel. The default is a new figure.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.models.survival.plots import plot_effects

        at = coefficient_positions(list(self.y.columns), var, "var")
        variances = self.var.to_numpy().diagonal()[at] if se else None
        return plot_effects(
            self.x, self.time, self.y.iloc[:, at], variances, resid, whole_number(df, "df", 2), ax
        )


def _transformed(y: Floats, transform: str | Callable[[Floats], Floats]) -> Floats:
    """For each row, its time on the scale of the test."""
    if callable(transform):
        found = as_numbers(transform(y[:, -2].copy()), "transform")
        if found.shape != (len(y),):
            raise InputError("'transform' must return a number for each of the times that it is given.")
        return found
    if transform in ("identity", "log"):
        with np.errstate(all="ignore"):
            return y[:, -2] if transform == "identity" else np.log(y[:, -2])
    pooled = RiskSets.of(y)
    if transform == "rank":
        by_block = (pooled.bounds[:-1] + pooled.bounds[1:] + 1) / 2
    else:
        at_risk, events, _ = pooled.tallies(pooled.weights)
        by_block = 1 - np.append(1, np.cumprod(1 - events / at_risk)[:-1])
    return pooled.unsorted(by_block[pooled.last])


@public
def cox_zph(
    fit: object,
    transform: str | Callable[[Floats], Floats] = "km",
    terms: bool = True,
    *,
    global_: bool = True,
) -> ProportionalityTest:
    """Tests whether the effects in a Cox model change with time.

    Parameters
    ----------
    fit
        The result of `coxph`.
    transform
        The scale of time on which a change is taken to be linear: "km", "rank", "identity", "log" or a
        function.
    terms
        Whether to test each term, and not each coefficient.
    global_
        Whether to add a test of all together.

    Returns
    -------
    A report with the `table` of tests. `plot` draws each effect against time.

    >>> from rlike import cox_zph, coxph, data
    >>> cox_zph(coxph("Surv(time, status) ~ age + sex", data("lung"))).table["p"].round(2).tolist()
    [0.65, 0.11, 0.25]
    """
    if not isinstance(fit, CoxFit):
        raise ArgumentError(f"cox_zph() needs the result of coxph(), not a {type(fit).__name__}.")
    if not callable(transform):
        transform = match_option(transform, "transform", ("km", "rank", "identity", "log"))
    likelihood, point, values = fit._likelihood_terms, fit._point, fit._solution.maximum.values
    sets, width = likelihood.sets, len(values)
    residuals, times, rows = fit._schoenfeld()
    scale = _transformed(fit.model_data.responses, transform)[rows]
    if not width or not np.isfinite(scale).all() or not np.ptp(scale):
        raise InputError("cox_zph() needs a coefficient, and events at several finite transformed times.")
    factors = (scale - scale.mean()) / scale.std()
    score = (factors * sets.weights[sets.events]) @ likelihood.schoenfeld(point)
    plain, mixed, squared = (likelihood.information(point, factors**power) for power in range(3))
    variance = squared - mixed @ np.linalg.solve(plain, mixed)

    def tested(basis: Floats) -> tuple[float, int]:
        found, _, rank, _ = np.linalg.lstsq(basis.T @ variance @ basis, score @ basis)
        return float(score @ basis @ found), int(rank)

    kept, identity = fit._solution.kept, np.eye(width)
    owners = (
        np.array(fit.terms.term_labels)[fit.assign[kept] - 1]
        if terms
        else np.array(fit.coefficient_names)[kept]
    )
    bases = {str(name): identity[:, owners == name] for name in dict.fromkeys(owners)}
    # A term of several columns is shown as a multiple of its linear predictor.
    single = np.column_stack(
        [own @ (values @ own) if own.shape[1] > 1 else own[:, 0] * likelihood.units for own in bases.values()]
    )
    tests = {name: tested(own) for name, own in bases.items()}
    chisq, df = np.array([*tests.values(), *[tested(identity)] * global_]).T
    names, covariance = list(bases), np.linalg.inv(single.T @ plain @ single) * len(times)
    centres = [1.0 if own.shape[1] > 1 else float(fit._slopes @ own[:, 0]) for own in bases.values()]
    return ProportionalityTest(
        table(
            np.array([chisq, df, special.chdtrc(df, chisq)], float).T,
            names + ["GLOBAL"] * global_,
            ("chisq", "df", "p"),
        ),
        scale,
        times,
        table(residuals / likelihood.units @ single @ covariance + centres, pd.Index(times), names),
        table(covariance, names, names),
        transform if isinstance(transform, str) else "user",
    )
