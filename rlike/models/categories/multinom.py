"""multinom: nnet's regression for unordered classes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public
from rlike.arrays import Floats, Labelled, series, table
from rlike.design.frame import formula_data
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.design.scope import Environment
from rlike.design.sources import Index
from rlike.design.specification import FormulaLike, RowArgument, specify
from rlike.design.tables import with_intercept
from rlike.errors import InputError
from rlike.fits.estimates import Estimates
from rlike.fits.fit import counted_rows
from rlike.fits.linear_functions import LinearFunctions
from rlike.fits.refitting import record_fit
from rlike.fits.rules import PredictionRule
from rlike.fits.table_parts import TableParts
from rlike.inference.estimated import Estimated
from rlike.inference.hypotheses import Covariance
from rlike.models.categories.base import CategoryFit, correlation_triangle, warn_of_weightless_classes
from rlike.models.categories.nominal import Nominal, is_counts
from rlike.regression.maximized import most_steps, rows_to_fit
from rlike.reports.base import Report, Section
from rlike.reports.tidy import one_row
from rlike.resampling.classes import class_counts, class_factor, under_classes
from rlike.rtext import numeric_table, numeric_vector


@public
def multinom(
    formula: FormulaLike,
    data: object = None,
    weights: RowArgument = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    contrasts: Mapping[str, object] | None = None,
    Hess: bool = False,
    *,
    model: bool = False,
    trace: bool = False,
    maxit: int | None = None,
    reltol: float | None = None,
    abstol: float | None = None,
    MaxNWts: int | None = None,
    env: Environment | None = None,
) -> "NominalFit":
    """Fits a multinomial logistic regression: the log odds of each class against the first.

    Parameters
    ----------
    formula
        Its response is a factor, or a matrix with a column of counts for each class.
    data, subset, na_action, contrasts, env
        As in `lm`.
    weights
        The number of cases that each row stands for.
    trace
        Whether to print minus the log-likelihood at the end.
    Hess, model, maxit, reltol, abstol, MaxNWts
        Not needed. The fit runs to the maximum, and keeps its exact Hessian and its rows.

    Returns
    -------
    The fit, whose coefficients have a row for each class but the first.

    >>> from rlike import coef, data, multinom
    >>> coef(multinom("Sat ~ Cont", data=data("housing"), weights="Freq")).round(3)
            (Intercept)  ContHigh
    Medium       -0.387     0.257
    High          0.041     0.217
    """
    call = record_fit(multinom, locals(), dots=("trace", "maxit", "reltol", "abstol", "MaxNWts"))
    whole = formula_data(specify(formula, data, subset, weights, None, na_action, contrasts, env))
    rows, steps = rows_to_fit(whole, "multinom"), most_steps(maxit)
    nominal = Nominal.of(rows)
    if not nominal.basis.rank:
        raise InputError("multinom() needs a model with at least one coefficient.")
    fit = NominalFit(call, whole, nominal.solve(rows, steps), nominal, steps)
    if trace:
        print(f"final  value {fit.value:.6f} \n{'converged' if fit.converged else 'stopped'}")
    warn_of_weightless_classes(whole, fit.lev)
    return fit._warned()


@dataclass(frozen=True, eq=False)
class NominalFit(CategoryFit):
    """A multinomial logistic regression.

    Its parts are `coefficients`, the classes `lev`, the probabilities `fitted_values`, `residuals`,
    `deviance`, half of which is `value`, `edf`, `rank`, `Hessian`, `converged`, and `infinite`, the names of
    any estimates that run to infinity.
    """

    _model: Nominal

    @property
    def value(self) -> float:
        return self.deviance / 2

    @property
    def rank(self) -> int:
        return self._model.basis.rank

    @property
    def _is_binary(self) -> bool:
        """Whether R would show one equation, without its class."""
        return len(self.lev) == 2 and not is_counts(self.model_data)

    @property
    def _places(self) -> list[tuple[str, str]]:
        return [(level, name) for level in self.lev[1:] for name in self.coefficient_names]

    @property
    def _residual_df(self) -> float:
        return self.nobs() * (len(self.lev) - 1) - self.edf

    def nobs(self) -> int:
        """The number of rows used, leaving out those of weight zero."""
        return counted_rows(self.model_data).n

    def _estimates(self) -> Estimates:
        names = self.coefficient_names if self._is_binary else [":".join(place) for place in self._places]
        return self._solved.estimates(names, np.tile(self.assign, len(self.lev) - 1))

    def _by_class(self, values: Floats) -> Labelled:
        if self._is_binary:
            return series(values, self.coefficient_names)
        return table(values.reshape(len(self.lev) - 1, -1), self.lev[1:], self.coefficient_names)

    @property
    def coefficients(self) -> Labelled:  # type: ignore[override]  # A matrix, as in R.
        """A row for each class but the first, or with two classes a Series. Aliased ones are NaN."""
        return self._by_class(self._estimates().values)

    @public
    def coef(self, complete: bool = True) -> Labelled:  # type: ignore[override]
        """The coefficients.

        Parameters
        ----------
        complete
            Whether to keep aliased coefficients, as NaN.

        Returns
        -------
        A DataFrame with a row for each class but the first. With two classes, a Series.
        """
        return self.coefficients if complete else self.coefficients.T.dropna().T

    def _rule(self) -> PredictionRule:
        rule = replace(super()._rule(), residuals=partial(_residuals, self.lev))
        return replace(rule, layout=_second_class) if self._is_binary else rule

    @public
    def tidy(
        self,
        conf_int: bool = False,
        conf_level: float = 0.95,
        exponentiate: bool = False,
        vcov: Covariance = None,
        cluster: object = None,
    ) -> pd.DataFrame:
        """A row for each class and term, under broom's names.

        Parameters
        ----------
        conf_int, conf_level, exponentiate, vcov, cluster
            As in the function `tidy`.

        Returns
        -------
        A DataFrame that starts with `y.level` and `term`.
        """
        frame = Estimated.tidy(self, conf_int, conf_level, exponentiate, vcov, cluster)
        frame.insert(0, "y.level", [level for level, _ in self._places])
        return frame.assign(term=[term for _, term in self._places])

    def glance(self) -> pd.DataFrame:
        """The measures of fit, in one row."""
        return one_row({"edf": self.edf, "deviance": self.deviance, "AIC": self.AIC(), "nobs": self.nobs()})

    @public
    def summary(
        self, correlation: bool = False, digits: int = 7, Wald_ratios: bool = False
    ) -> "NominalSummary":
        """The coefficients and their standard errors. `coeftest` and `tidy` add p-values.

        Parameters
        ----------
        correlation
            Whether to print the correlations of the coefficients.
        digits
            The digits to print.
        Wald_ratios
            Whether to print each coefficient over its standard error.

        Returns
        -------
        A report with `coefficients`, `standard_errors` and `Wald_ratios`.
        """
        return NominalSummary(self, self._checked_digits(digits), correlation, Wald_ratios)

    def _table_parts(self) -> TableParts:
        return TableParts("multinomial\nlog-linear", equations=() if self._is_binary else self._places)

    def _linear_functions(self, rows: Predictors, mode: str = "prob") -> LinearFunctions:
        x, count = with_intercept(rows), len(self.lev)
        # As in R, the degrees of freedom are the number of parameters.
        estimates, outcomes = (
            replace(self._estimates(), df=self.edf),
            {self.model_data.response_name: self.lev},
        )
        if match_option(mode, "mode", ("prob", "latent")) == "latent":
            centred = (np.eye(count) - 1 / count)[:, 1:]
            offset = None if rows.offset is None else np.outer(centred[:, 0], rows.offset).ravel()
            return LinearFunctions(
                np.kron(centred, x).astype(float), offset, outcomes=outcomes, estimates=estimates
            )
        shares = self._model.probabilities(self._solved.maximum.values, rows).T
        slopes = shares[:, None] * (np.eye(count)[:, 1:, None] - shares[1:])
        matrix = np.einsum("kji,il->kijl", slopes, x).reshape(count * len(x), -1)
        return LinearFunctions(
            matrix, name="prob", outcomes=outcomes, values=shares.ravel(), estimates=estimates
        )

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from self._call_sections()
        yield from ("\nCoefficients:", _shown(self.coefficients, digits))
        yield from self._deviance_sections(nsmall=0)
        yield from self._trouble_sections()


def _shown(values: Labelled, digits: int) -> Section:
    if isinstance(values, pd.Series):
        return numeric_vector(values, values.index, digits)
    return numeric_table(values, values.index, values.columns, digits)


def _second_class(values: Floats, rows: Index) -> Labelled:
    return series(values[:, 1], rows)


def _residuals(levels: tuple[str, ...], data: AnyData, shares: Floats) -> Floats:
    own = levels if is_counts(data) else class_factor(data).levels
    counts = class_counts(data, own)
    with np.errstate(invalid="ignore"):
        return under_classes(counts / counts.sum(axis=1, keepdims=True), own, levels) - shares


@dataclass(frozen=True, eq=False)
class NominalSummary(Report):
    """Its parts are `coefficients`, `standard_errors`, `Wald_ratios`, `deviance` and `AIC`."""

    _fit: NominalFit
    _shown_digits: int
    _shows_correlation: bool
    _shows_ratios: bool

    def _digits(self) -> int:
        return self._shown_digits

    @property
    def coefficients(self) -> Labelled:
        return self._fit.coefficients

    def coef(self) -> Labelled:
        """The coefficients."""
        return self.coefficients

    @property
    def standard_errors(self) -> Labelled:
        estimates = self._fit._estimates()
        return self._fit._by_class(estimates.spread(estimates.errors()))

    @property
    def Wald_ratios(self) -> Labelled:
        estimates = self._fit._estimates()
        return self._fit._by_class(estimates.values / estimates.spread(estimates.errors()))

    @property
    def deviance(self) -> float:
        return self._fit.deviance

    @property
    def AIC(self) -> float:
        return self._fit.AIC()

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        fit = self._fit
        parts = [self.coefficients, self.standard_errors, self.Wald_ratios][: 2 + self._shows_ratios]
        yield from fit._call_sections()
        if fit._is_binary:
            headings = ("Values", "Std. Err.", "Value/SE")[: len(parts)]
            yield from (
                "\nCoefficients:",
                numeric_table(np.transpose(parts), parts[0].index, headings, digits),
            )
        else:
            for title, part in zip(
                ("Coefficients", "Std. Errors", "Value/SE (Wald statistics)"), parts, strict=False
            ):
                yield from (f"\n{title}:", _shown(part, digits))
        yield from fit._deviance_sections(nsmall=0)
        if self._shows_correlation and fit.edf > 1:
            covariance = fit.vcov(complete=False)
            yield from correlation_triangle(covariance, digits)
        yield from fit._trouble_sections()
