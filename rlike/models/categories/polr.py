"""polr: MASS's regression for ordered classes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import confidence_level, match_option, public, whole_number
from rlike.arrays import Floats, series, table
from rlike.base.draws import runif
from rlike.design.frame import FormulaData, formula_data
from rlike.design.predictors import Predictors
from rlike.design.scope import Environment
from rlike.design.specification import FormulaLike, Respecified, RowArgument, specify
from rlike.errors import InputError, listing, warn
from rlike.expressions.values import Factor
from rlike.fits.estimates import Estimates
from rlike.fits.fit import counted_rows
from rlike.fits.linear_functions import LinearFunctions
from rlike.fits.refitting import record_fit
from rlike.fits.rules import linear_predictor, padded
from rlike.fits.table_parts import TableParts
from rlike.inference.estimated import Estimated
from rlike.inference.hypotheses import Covariance
from rlike.inference.wald import coefficient_positions, percent_labels, wald_tests
from rlike.models.categories.base import CategoryFit, correlation_triangle, warn_of_weightless_classes
from rlike.models.categories.ordinal import Ordinal
from rlike.models.categories.profile import profile_limits
from rlike.numerics.latent_laws import inverse_link
from rlike.numerics.random.seeding import seeded
from rlike.regression.maximized import most_steps, rows_to_fit
from rlike.regression.simulation import factor_table, require_few_draws
from rlike.reports.base import Report, Section
from rlike.reports.regression import deleted_rows_text
from rlike.reports.tidy import one_row
from rlike.resampling.classes import class_factor
from rlike.row_results import RowTable, RowVector, row_vector
from rlike.rtext import Table, format_numbers, numeric_table, numeric_vector, round_to

_HEADINGS = ("Value", "Std. Error", "t value")
_MODES = ("latent", "linear.predictor", "cum.prob", "exc.prob", "prob", "mean.class")
_LEADING_NUMBER = re.compile(r"[(\[]?(-?(?:\d+\.?\d*(?:e[-+]?\d+)?|Inf))(?:,.*[)\]])?")


@public
def polr(
    formula: FormulaLike,
    data: object = None,
    weights: RowArgument = None,
    start: ArrayLike | None = None,
    *,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    contrasts: Mapping[str, object] | None = None,
    Hess: bool = False,
    model: bool = True,
    method: str = "logistic",
    control: Mapping[str, object] | None = None,
    env: Environment | None = None,
) -> "OrdinalFit":
    """Fits a regression for ordered classes: by default, proportional odds.

    The chance of class k or a lower one is F(zeta[k] - x'b), so a positive slope favours the higher classes.

    Parameters
    ----------
    formula
        Its response is a factor of three or more levels, from the lowest to the highest.
    data, subset, na_action, contrasts, env
        As in `lm`.
    weights
        The number of cases that each row stands for.
    method
        The law F: "logistic", "probit", "loglog", "cloglog" or "cauchit".
    start, Hess, model, control
        Not needed. The fit runs to the maximum from its own start, and keeps its exact Hessian and its rows.

    Returns
    -------
    The fit, with the slopes as `coefficients` and the cuts as `zeta`.

    >>> from rlike import data, polr
    >>> polr("Sat ~ Infl + Cont", data=data("housing"), weights="Freq").zeta.round(3).to_dict()
    {'Low|Medium': -0.032, 'Medium|High': 1.122}
    """
    call = record_fit(polr, locals())
    method = match_option(method, "method", ("logistic", "probit", "loglog", "cloglog", "cauchit"))
    whole = formula_data(specify(formula, data, subset, weights, None, na_action, contrasts, env))
    rows, steps = rows_to_fit(whole, "polr"), most_steps((control or {}).get("maxit"))
    response = _checked_response(rows)
    ordinal = Ordinal.of(rows, "logit" if method == "logistic" else method)
    if len(ordinal.levels) < 3:
        raise InputError(
            f"The response '{rows.response_name}' has two classes, and polr() needs 3 or more levels. "
            "Use glm() with family=binomial."
        )
    fit = OrdinalFit(call, whole, ordinal.solve(rows, steps), ordinal, steps)
    if not isinstance(formula, Respecified) and not response.ordered and not _are_rising_numbers(fit.lev):
        warn(
            f"The response '{rows.response_name}' is an unordered factor. Its levels were taken to run "
            f"{' < '.join(fit.lev)}. Say so with ordered(), or use multinom() if they have no order."
        )
    warn_of_weightless_classes(whole, fit.lev)
    if not rows.intercept:
        warn("The cuts stand for an intercept, so the model has one although the formula leaves it out.")
    if aliased := fit._estimates().aliased_names:
        warn(f"The design is rank-deficient, so {listing(aliased)} was dropped.")
    return fit._warned()


def _checked_response(rows: FormulaData) -> Factor:
    response, name = rows.response, rows.response_name
    if not isinstance(response, Factor):
        raise InputError(
            f"The response '{name}' must be a factor with its levels in order. For ratings write "
            f"ordered({name}), and for a measurement use cut()."
        )
    if response.is_text:
        raise InputError(
            f"The response '{name}' is text, so its classes ({listing(response.levels)}) are unordered. Give "
            f"the order with ordered({name}, levels = c(...)) or an ordered Categorical, or use multinom()."
        )
    return response


def _are_rising_numbers(levels: tuple[str, ...]) -> bool:
    """Whether the levels are numbers or intervals, which bring their own order."""
    matches = [_LEADING_NUMBER.fullmatch(level) for level in levels]
    numbers = [float(match[1]) for match in matches if match]
    return len(numbers) == len(levels) and numbers == sorted(numbers)


@dataclass(frozen=True, eq=False)
class OrdinalFit(CategoryFit):
    """A regression for ordered classes.

    Its parts are the slopes `coefficients`, the cuts `zeta`, the classes `lev`, `method`, the linear
    predictor `lp`, the probabilities `fitted_values`, `deviance`, `edf`, `df_residual`, `n`, `Hessian`,
    `converged`, and `infinite`, the names of any estimates that run to infinity.
    """

    _model: Ordinal

    @property
    def method(self) -> str:
        return "logistic" if self._model.link == "logit" else self._model.link

    @property
    def _cuts(self) -> tuple[str, ...]:
        return tuple(f"{low}|{high}" for low, high in pairwise(self.lev))

    def _estimates(self) -> Estimates:
        layout = self.model_data.predictors.layout
        terms = np.append(layout.term_of + 1, np.full(len(self._cuts), -1))
        return self._solved.estimates((*layout.names, *self._cuts), terms)

    @property
    def _slopes(self) -> Floats:
        return self._estimates().values[: -len(self._cuts)]

    @property
    def coefficients(self) -> "pd.Series[float]":
        """The slopes. As in R, aliased ones are left out."""
        return series(self._slopes, self.model_data.names).dropna()

    @property
    def zeta(self) -> "pd.Series[float]":
        return series(self._estimates().values[-len(self._cuts) :], self._cuts)

    @property
    def lp(self) -> RowVector:
        rows = self.model_data.predictors
        return row_vector(linear_predictor(rows, np.append(0, self._slopes)[:, None])[:, 0], rows.index)

    @property
    def n(self) -> float:
        """The sum of the weights."""
        return self.nobs()

    @property
    def df_residual(self) -> float:
        return self.n - self.edf

    @property
    def _residual_df(self) -> float:
        return self.df_residual

    @property
    def _lacking(self) -> frozenset[str]:
        return super()._lacking | {"residuals"}

    def nobs(self) -> int:
        """The number of cases: the sum of the weights."""
        return self.logLik().nobs

    @public
    def vcov(self, complete: bool = False) -> pd.DataFrame:
        """The covariance matrix of the slopes and the cuts.

        Parameters
        ----------
        complete
            Whether to keep aliased slopes, as NaN.

        Returns
        -------
        A square DataFrame.
        """
        return self._estimates().covariance_table(complete)

    @public
    def confint(self, parm: str | Iterable[str] | None = None, level: float = 0.95) -> pd.DataFrame:
        """Intervals from the profile likelihood.

        Parameters
        ----------
        parm
            The names of the slopes or cuts wanted; by default, all the slopes.
        level
            The confidence level.

        Returns
        -------
        A DataFrame with a row for each, and its lower and upper limits.
        """
        level, estimates, solved = confidence_level(level), self._estimates(), self._solved
        names, infinite = estimates.names, self.infinite
        slopes = estimates.estimable[: -len(self._cuts)].tolist()
        chosen = slopes if parm is None else coefficient_positions(names, parm)
        likelihood = self._model.likelihood(counted_rows(self.model_data))
        limits = np.full((len(chosen), 2), np.nan)
        for ends, at in zip(limits, chosen, strict=True):
            if at in estimates.estimable:
                ends[:] = profile_limits(
                    likelihood, solved.maximum, solved.back[at], level, names[at] in infinite
                )
                if np.isnan(ends).any():
                    warn(f"No limit was found on the profile of '{names[at]}'.")
        return table(limits, [names[at] for at in chosen], percent_labels(level))

    @public
    def tidy(
        self,
        conf_int: bool = False,
        conf_level: float = 0.95,
        exponentiate: bool = False,
        vcov: Covariance = None,
        cluster: object = None,
        p_values: bool = False,
    ) -> pd.DataFrame:
        """A row for each slope and cut, under broom's names.

        Parameters
        ----------
        conf_int, conf_level, exponentiate, vcov, cluster
            As in the function `tidy`. The slopes' intervals are from the profile, and the cuts have none.
        p_values
            Whether to add the p-values of Wald tests.

        Returns
        -------
        A DataFrame, in which `coef.type` is "coefficient" or "scale".
        """
        is_profiled = conf_int and vcov is None and cluster is None
        frame = Estimated.tidy(self, conf_int and not is_profiled, conf_level, exponentiate, vcov, cluster)
        frame = frame.iloc[self._estimates().estimable].reset_index(drop=True)
        is_slope = np.arange(len(frame)) < len(frame) - len(self._cuts)
        if is_profiled:
            limits = np.full((len(frame), 2), np.nan)
            limits[is_slope] = self.confint(level=confidence_level(conf_level, "conf_level"))
            with np.errstate(over="ignore"):
                frame[["conf.low", "conf.high"]] = np.exp(limits) if exponentiate else limits
        frame["coef.type"] = np.where(is_slope, "coefficient", "scale")
        return frame if p_values else frame.drop(columns="p.value")

    def glance(self) -> pd.DataFrame:
        """The measures of fit, in one row."""
        sizes = {"deviance": self.deviance, "df.residual": self.df_residual, "nobs": self.nobs()}
        return one_row({"edf": self.edf} | self._likelihood_columns() | sizes)

    @public
    def summary(self, digits: int = 4, correlation: bool = False) -> "OrdinalSummary":
        """The slopes and cuts with their standard errors and t values. `coeftest` adds p-values.

        Parameters
        ----------
        digits
            The digits to print.
        correlation
            Whether to print the correlations of the estimates.

        Returns
        -------
        A report with the table as `coefficients`.
        """
        return OrdinalSummary(self, self._checked_digits(digits), correlation)

    @public
    def simulate(self, nsim: int = 1, seed: float | None = None) -> RowTable:
        """New classes for the fit's rows, drawn from their fitted probabilities.

        Parameters
        ----------
        nsim, seed
            As in the function `simulate`.

        Returns
        -------
        A table with `nsim` columns of classes.
        """
        data, nsim = self.model_data, whole_number(nsim, "nsim")
        if data.weights is not None and (data.weights != 1).any():
            raise InputError("A fit with 'weights' cannot be simulated. Give each case a row of its own.")
        require_few_draws(nsim * data.n)
        with seeded(seed):
            draws = runif(nsim * data.n).reshape(nsim, data.n).T
        codes = np.zeros(draws.shape)
        for below in self._rule().compute(data.predictors).cumsum(axis=1).T[:-1]:
            codes += draws > below[:, None]
        names = [f"sim_{at}" for at in range(1, nsim + 1)]
        return factor_table(*padded(data, data.predictors, codes), names, class_factor(data))

    def _table_parts(self) -> TableParts:
        return TableParts(f"ordered\n{self.method}", ancillary=self._cuts)

    def _linear_functions(self, rows: Predictors, mode: str = "latent") -> LinearFunctions:
        mode, x, cuts = match_option(mode, "mode", _MODES), rows.copied(), len(self._cuts)
        if mode == "latent":
            return LinearFunctions(np.hstack([x, np.full((len(x), cuts), -1 / cuts)]), rows.offset)
        matrix = np.hstack([np.tile(-x, (cuts, 1)), np.repeat(np.eye(cuts), len(x), axis=0)])
        offset = np.zeros(len(matrix)) if rows.offset is None else -np.tile(rows.offset, cuts)
        by_cut, inverse = {"cut": self._cuts}, partial(inverse_link, self._model.link)
        if mode == "linear.predictor":
            return LinearFunctions(matrix, offset, self._model.link, inverse, "cumprob", outcomes=by_cut)
        below, slopes = inverse(matrix @ np.nan_to_num(self._estimates().values) + offset)
        # The cumulative probabilities beside their derivatives, between those of 0 and 1.
        stack = np.zeros((cuts + 2, len(x), 1 + matrix.shape[1]))
        stack[1:-1] = np.column_stack([below, slopes[:, None] * matrix]).reshape(cuts, len(x), -1)
        stack[-1, :, 0] = 1
        above = stack[-1] - stack[:-1]
        found, outcomes = {
            "cum.prob": (stack[1:-1], by_cut),
            "exc.prob": (above[1:], by_cut),
            "prob": (np.diff(stack, axis=0), {self.model_data.response_name: self.lev}),
            "mean.class": (above.sum(axis=0), {}),
        }[mode]
        flat, name = found.reshape(-1, stack.shape[2]), "cumprob" if mode == "cum.prob" else mode
        return LinearFunctions(flat[:, 1:], name=name, outcomes=outcomes, values=flat[:, 0])

    def _closing_sections(self) -> Iterator[Section]:
        yield from self._deviance_sections(nsmall=2)
        if count := self.model_data.omitted_count:
            yield f"({deleted_rows_text(count)})"

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from self._call_sections()
        slopes = self.coefficients
        if len(slopes):
            yield from ("\nCoefficients:", numeric_vector(slopes, slopes.index, digits))
        else:
            yield "\nNo coefficients"
        yield from ("\nIntercepts:", numeric_vector(self.zeta, self._cuts, digits))
        yield from self._closing_sections()
        yield from self._trouble_sections()


@dataclass(frozen=True, eq=False)
class OrdinalSummary(Report):
    """Its parts are the table `coefficients`, of the `pc` slopes and then the cuts, `zeta` and `deviance`."""

    _fit: OrdinalFit
    _shown_digits: int
    _shows_correlation: bool

    def _digits(self) -> int:
        return self._shown_digits

    @property
    def coefficients(self) -> pd.DataFrame:
        estimates = self._fit._estimates()
        return table(wald_tests(estimates)[estimates.estimable, :3], estimates.estimable_names, _HEADINGS)

    def coef(self) -> pd.DataFrame:
        """The table of the slopes and cuts."""
        return self.coefficients

    @property
    def pc(self) -> int:
        return len(self._fit.coefficients)

    @property
    def zeta(self) -> "pd.Series[float]":
        return self._fit.zeta

    @property
    def deviance(self) -> float:
        return self._fit.deviance

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        fit, count, found = self._fit, self.pc, self.coefficients
        yield from fit._call_sections()
        if count:
            yield from (
                "\nCoefficients:",
                numeric_table(found[:count], found.index[:count], _HEADINGS, digits),
            )
        else:
            yield "\nNo coefficients"
        cells = np.reshape(format_numbers(round_to(found.to_numpy().T.ravel(), digits)), (3, -1))
        yield from ("\nIntercepts:", Table(cells[:, count:].tolist(), fit._cuts, _HEADINGS, right=False))
        yield from fit._closing_sections()
        if self._shows_correlation:
            yield from correlation_triangle(fit.vcov(), digits)
        yield from fit._trouble_sections()
