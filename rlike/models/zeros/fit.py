"""The fits that zeroinfl and hurdle return."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import as_numbers, match_option, public
from rlike.arrays import Floats, Labelled, series, table
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.design.tables import matrix_table_of
from rlike.errors import InputError, LimitError
from rlike.fits.estimates import Estimates
from rlike.fits.fit import counted_rows
from rlike.fits.likelihood import LogLik
from rlike.fits.linear_functions import LinearFunctions, matched_columns
from rlike.fits.rules import PredictionRule
from rlike.fits.table_parts import TableParts
from rlike.formulas.nodes import Node
from rlike.formulas.terms import Terms
from rlike.inference.estimated import Estimated
from rlike.inference.hypotheses import Covariance
from rlike.inference.marginal_tests import MarginalTests, term_tests
from rlike.inference.type_three import centred_contrasts, recoded
from rlike.inference.wald import coefficient_headings, wald_tests
from rlike.models.zeros.likelihood import PARTS, ZERO, TwoPartLikelihood, TwoParts
from rlike.models.zeros.summary import Parts, TwoPartSummary
from rlike.numerics.latent_laws import inverse_link
from rlike.numerics.newton import infinite_estimates
from rlike.regression.maximized import MaximizedFit
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Section
from rlike.reports.tidy import one_row
from rlike.resampling.tuning import Tuning
from rlike.row_results import RowTable, RowVector, row_vector
from rlike.rtext import format_number, numeric_vector, round_to

_MOST_PROBABILITIES = 500_000_000
# Of a central difference in a linear predictor.
_STEP = 1e-5


@dataclass(frozen=True, eq=False)
class TwoPartFit(MaximizedFit):
    """A model of counts with a part of its own for the zeros."""

    _model: TwoParts
    _steps: int

    _default_digits: ClassVar[int] = 4
    _cause: ClassVar[str] = "The counts are separated: in some rows a part's fitted value runs to its limit."

    @cached_property
    def _zero_rows(self) -> Predictors:
        return self._model.side.on(self.model_data.predictors)

    @cached_property
    def _places(self) -> list[tuple[str, str]]:
        layouts = self.model_data.predictors.layout, self._model.side.layout(self.model_data.predictors)
        return [
            (part, name) for part, one in zip(PARTS, layouts, strict=True) for name in one.coefficient_names
        ]

    @property
    def _parameter_names(self) -> tuple[str, ...]:
        thetas = [(PARTS[part], "Log(theta)") for part in self._model.law.shaped]
        return tuple("_".join(place) for place in (*self._places, *thetas))

    def _estimates(self) -> Estimates:
        count = len(self._places)
        terms = np.append(self.assign, np.full(count - len(self.assign), -1))
        return self._solved.estimates(self._parameter_names[:count], terms)

    def _tests(self, part: int) -> pd.DataFrame:
        """A part's table of coefficients, under their own names."""
        names = self._parameter_names
        tests = wald_tests(self._solved.estimates(names, np.full(len(names), -1)))
        own = [at for at, name in enumerate(names) if name.startswith(PARTS[part])]
        return table(tests[own], [names[at].partition("_")[2] for at in own], coefficient_headings(np.inf))

    @property
    def coefficients(self) -> "dict[str, pd.Series[float]]":  # type: ignore[override]  # A list, as in R.
        """Those of the "count" part and of the "zero" part."""
        return Parts({part: self.coef(part) for part in PARTS})

    @public
    def coef(self, model: str = "full") -> "pd.Series[float]":  # type: ignore[override]
        """The coefficients, with NaN for aliased ones.

        Parameters
        ----------
        model
            "full" for both parts, named as in `count_x` and `zero_x`; or "count" or "zero".

        Returns
        -------
        A Series by coefficient.
        """
        estimates = self._estimates()
        places, names = self._chosen(model)
        return series(estimates.values[places], names)

    def _chosen(self, model: str) -> tuple[list[int], list[str]]:
        model = match_option(model, "model", ("full", *PARTS))
        places = [at for at, (part, _) in enumerate(self._places) if model in ("full", part)]
        return places, ["_".join(self._places[at][model != "full" :]) for at in places]

    @public
    def vcov(self, model: str = "full") -> pd.DataFrame:  # type: ignore[override]
        """The covariance matrix of the coefficients.

        Parameters
        ----------
        model
            "full", "count" or "zero".

        Returns
        -------
        A square DataFrame, labelled by coefficient.
        """
        places, names = self._chosen(model)
        return table(self._estimates().covariance_table().to_numpy()[np.ix_(places, places)], names, names)

    @public
    def model_matrix(self, model: str = "count") -> RowTable:
        """The design matrix of one part.

        Parameters
        ----------
        model
            "count" or "zero".

        Returns
        -------
        A DataFrame with a column for each of the part's coefficients.
        """
        is_count = match_option(model, "model", PARTS) == "count"
        return matrix_table_of(self.model_data.predictors if is_count else self._zero_rows)

    @property
    def dist(self) -> Any:
        return self._model.law.dist

    @property
    def link(self) -> str | None:
        return self._model.law.link if self._model.law.zero_dist in (None, "binomial") else None

    def _by_theta(self, values: Floats) -> Any:
        return float(values[0]) if len(values) else None

    @property
    def theta(self) -> Any:
        return self._by_theta(np.exp(self._model.logs(self._solved.maximum.values)))

    @property
    def SE_logtheta(self) -> Any:
        return self._by_theta(self._model.logs(np.linalg.norm(self._solved.maximum.root, axis=1)))

    @property
    def loglik(self) -> float:
        return self._solved.log_likelihood

    @property
    def y(self) -> RowVector:
        return row_vector(self.model_data.y, self.model_data.index)

    @property
    def weights(self) -> "RowVector | None":
        return self._weights_by_row

    @property
    def n(self) -> int:
        return self.nobs()

    @property
    def df_residual(self) -> int:
        return self.n - self._solved.rank

    @property
    def df_null(self) -> int:
        return self.n - 2

    @property
    def _test_df(self) -> float:
        return self.df_residual

    def nobs(self) -> int:
        """The number of rows used, leaving out those of weight zero."""
        return self._model.bases[ZERO].solution.triangle.count

    def logLik(self) -> LogLik:
        """The log-likelihood."""
        return LogLik(self.loglik, self._solved.rank, self.n)

    def _row_scores(self) -> Floats:
        return TwoPartLikelihood(self._model, counted_rows(self.model_data)).scores(
            self._solved.maximum.values
        )

    def _rule(self, type: str = "response") -> PredictionRule:
        return PredictionRule(partial(_moment, self._model, self._solved.maximum.values, type))

    @public
    def predict(
        self, newdata: object = None, type: str = "response", at: ArrayLike | None = None
    ) -> Labelled:
        """Predictions for `newdata`, or for the fit's own rows.

        Parameters
        ----------
        newdata
            A frame of new rows.
        type
            "response" for the mean, "prob" for the chance of each count, or "count" for the mean of the
            count law. "zero" is the chance of a sure zero; for a hurdle, the mean over that of "count".
        at
            The counts for "prob"; by default from 0 to the largest in the data.

        Returns
        -------
        A value for each row, or for "prob" a DataFrame with a column for each count.
        """
        kind = match_option(type, "type", ("response", "prob", "count", "zero"))
        if kind != "prob":
            if at is not None:
                raise InputError("""'at' goes only with type="prob".""")
            return self._predicted(newdata, self._rule(kind))
        largest = self.model_data.y.max()
        _check_size(largest + 1 if at is None else 0)
        counts = np.arange(largest + 1) if at is None else np.ravel(as_numbers(at, "at"))
        if not len(counts) or not (np.isfinite(counts) & (counts >= 0) & (counts == np.rint(counts))).all():
            raise InputError("'at' must be counts: whole numbers of at least 0.")
        compute = partial(_masses, self._model, self._solved.maximum.values, counts)
        layout = partial(_by_count, [f"{count:.0f}" for count in counts])
        return self._predicted(newdata, PredictionRule(compute, layout))

    def _residuals(self, is_pearson: bool) -> Floats:
        data, model = self.model_data, self._model
        moments = model.law.moments(*model.indices(self._solved.maximum.values, data.predictors))
        gaps = (data.y - moments["response"]) * (1 if data.weights is None else np.sqrt(data.weights))
        with np.errstate(all="ignore"):
            return np.where(gaps == 0, 0, gaps / np.sqrt(moments["variance"])) if is_pearson else gaps

    @public
    def resid(self, type: str = "pearson") -> Labelled:
        """The residuals. As in R, they are multiplied by the roots of any weights.

        Parameters
        ----------
        type
            "pearson" or "response".

        Returns
        -------
        A value for each row.
        """
        return self.per_row(self._residuals(match_option(type, "type", ("pearson", "response")) == "pearson"))

    @property
    def residuals(self) -> Labelled:
        """R's part, which holds those of type "response"."""
        return self.resid("response")

    def summary(self) -> TwoPartSummary:
        """The z tests of both parts' coefficients."""
        return TwoPartSummary(self)

    def glance(self) -> pd.DataFrame:
        """The measures of fit, in one row."""
        return one_row(self._likelihood_columns() | {"df.residual": self.df_residual, "nobs": self.n})

    def tuning(self) -> Tuning:
        """The error is that of the predicted mean."""

        def predict(train: AnyData, rows: Predictors, values: Floats) -> Floats:
            model, solved = self._model, self._solved
            if train is not self.model_data:
                train = counted_rows(train)  # type: ignore[arg-type]
                model = TwoParts.of(train, model.law, model.side)
                solved = model.solve(train, self._steps)
            return _moment(model, solved.maximum.values, "response", rows)

        named = {str(name): value for name, value in self.coef().items()}
        return Tuning(self.model_data, None, predict=predict, named_coefficients=lambda value: named)

    def _table_parts(self) -> TableParts:
        label = "hurdle" if self._model.law.zero_dist else "zero-inflated\ncount data"
        law, logs = self._model.law, self._model.logs(self._solved.maximum.values)
        thetas = {"Theta" + " (zero)" * part: law.theta(part, logs) for part in law.shaped}
        return TableParts(label, equations=self._places, parameters=thetas)

    def _views(self) -> list["_Part"]:
        data, side = self.model_data, self._model.side
        zero = replace(data, predictors=self._zero_rows)
        return [_Part(self.call, data, self.terms), _Part(self.call, zero, side.terms(data.predictors))]

    def _marginal_table(
        self, type: int | str, statistic: str | None, vcov: Covariance, singular_ok: bool | None
    ) -> AnovaTable:
        """Wald tests of the terms of each part."""
        is_f = match_option(statistic or "Chisq", "test_statistic", ("Chisq", "Wald", "F")) == "F"
        marginal = MarginalTests.of(self, type, vcov, singular_ok, with_intercept=True)
        fit, estimates, notes = marginal.fit, marginal.estimates, marginal.notes
        assert isinstance(fit, TwoPartFit)
        if marginal.kind == "III" and (contrasts := centred_contrasts(fit._views()[ZERO], True)):
            fit, estimates = recoded(fit, estimates, contrasts)
            notes = [*notes, f"Sum-to-zero contrasts used for: {', '.join(contrasts)}"]
        tests, owners = [], np.array([part for part, _ in self._places])
        for part, view in zip(PARTS, self._views(), strict=True):
            terms = np.full(len(owners), -1)
            terms[owners == part] = view.assign
            found = term_tests(view, replace(estimates, terms=terms), marginal.kind, True)
            tests += [replace(test, label=f"{part}_{test.label}") for test in found]
        marginal = MarginalTests(fit, estimates, marginal.kind, tests, notes)
        return marginal.table(
            "Analysis of Deviance Table", marginal.wald_columns(self.df_residual if is_f else None)
        )

    def _grid_variables(self) -> tuple[Node, ...]:
        terms = self._model.side.terms(self.model_data.predictors)
        return tuple(terms.variables[at] for at in sorted(terms.used))

    def _linear_functions(
        self, rows: Predictors, mode: str = "response", lin_pred: bool = False
    ) -> LinearFunctions:
        mode, model = match_option(mode, "mode", ("response", "count", "zero", "prob0")), self._model
        estimates = self._estimates()
        estimates = replace(estimates, df=self.df_residual) if model.law.zero_dist else estimates
        both = rows, model.side.on(rows)
        x, z = (
            matched_columns(one, estimates.names, f"{part}_") for one, part in zip(both, PARTS, strict=True)
        )
        if lin_pred and mode == "count":
            return LinearFunctions(x, rows.offset, "log", response_name="count", estimates=estimates)
        if lin_pred and mode == "zero":
            link = self.link or "log"
            return LinearFunctions(
                z, both[ZERO].offset, link, partial(inverse_link, link), estimates=estimates
            )
        if lin_pred:
            raise InputError("""'lin_pred' goes only with mode="count" or mode="zero".""")
        eta, zeta, logs = model.indices(self._solved.maximum.values, rows)

        def at(by_count: float, by_zero: float) -> Floats:
            return model.law.moments(eta + by_count, zeta + by_zero, logs)[mode]

        matrix = (at(_STEP, 0) - at(-_STEP, 0))[:, None] * x + (at(0, _STEP) - at(0, -_STEP))[:, None] * z
        return LinearFunctions(matrix / (2 * _STEP), values=at(0, 0), estimates=estimates)

    def _runaways(self) -> Iterator[str]:
        law, names = self._model.law, list(self.infinite)
        for part, log in zip(law.shaped, self._model.logs(self._solved.maximum.values), strict=True):
            if (name := f"{PARTS[part]}_Log(theta)") in names and log > 0:
                names.remove(name)
                yield (
                    f"The estimate of theta is infinite: the {PARTS[part]} part is not overdispersed, and "
                    "its fit is the Poisson one."
                )
        zero = {"_".join(place) for place in self._places if place[0] == "zero"}
        if law.zero_dist is None and zero <= set(names) and self.predict(type="zero").max() < 1e-6:
            names = [name for name in names if name not in zero]
            yield (
                "The count law accounts for all of the zeros, so the estimates of the zero part are infinite "
                "and their printed values and standard errors mean nothing. Use glm() or glm_nb()."
            )
        if names:
            yield f"{self._cause} {infinite_estimates(names)}"

    def _titles(self) -> tuple[str, str]:
        law = self._model.law
        count = f"Count model coefficients ({'truncated ' * bool(law.zero_dist)}{law.dist} with log link):"
        zero = f"binomial with {law.link}" if self.link else f"censored {law.zero_dist} with log"
        return count, f"Zero{' hurdle' if law.zero_dist else '-inflation'} model coefficients ({zero} link):"

    def _thetas(self, digits: int) -> dict[int, str]:
        law, logs = self._model.law, self._model.logs(self._solved.maximum.values)
        return {part: format_number(float(round_to(law.theta(part, logs), digits))) for part in law.shaped}

    def _call_sections(self) -> Iterator[Section]:
        yield from ("\nCall:", *self.call.lines(68), "")

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from self._call_sections()
        thetas = self._thetas(digits)
        for part, title in enumerate(self._titles()):
            values = self.coef(PARTS[part])
            yield from (title, numeric_vector(values, values.index, digits, gap=2))
            yield f"Theta = {thetas[part]} \n" if part in thetas else ""
        yield from self._trouble_sections()


@dataclass(frozen=True, eq=False)
class _Part(Estimated):
    """One part's columns and terms, for the code that finds which coefficients a test is of."""

    terms: Terms


class ZeroInflatedFit(TwoPartFit):
    """A zero-inflated model of counts.

    Its parts are `coefficients`, with `count` and `zero`; `theta`, `SE_logtheta`, `loglik`, `dist`, `link`,
    `fitted_values`, `residuals`, `y`, `weights`, `n`, `df_residual`, `df_null`, `converged`, and `infinite`,
    the names of any estimates that run to infinity.
    """


class HurdleFit(TwoPartFit):
    """A hurdle model of counts.

    Its parts are `coefficients`, `dist`, `theta` and `SE_logtheta`, each by "count" and "zero"; `loglik`,
    `link`, `fitted_values`, `residuals`, `y`, `weights`, `n`, `df_residual`, `df_null`, `converged`, and
    `infinite`, the names of any estimates that run to infinity.
    """

    @property
    def dist(self) -> Any:
        return Parts(count=self._model.law.dist, zero=self._model.law.zero_dist)

    def _by_theta(self, values: Floats) -> Any:
        return series(values, [PARTS[part] for part in self._model.law.shaped]) if len(values) else None


def _moment(model: TwoParts, values: Floats, name: str, rows: Predictors) -> Floats:
    return model.law.moments(*model.indices(values, rows))[name][:, None]


def _check_size(cells: float) -> None:
    if cells > _MOST_PROBABILITIES:
        raise LimitError(
            f"That would be over {_MOST_PROBABILITIES:,} probabilities. Name fewer counts in 'at'."
        )


def _masses(model: TwoParts, values: Floats, counts: Floats, rows: Predictors) -> Floats:
    _check_size(rows.n * len(counts))
    indices = model.indices(values, rows)
    with np.errstate(all="ignore"):
        return np.exp([model.law.jet(np.full(rows.n, count), *indices).value for count in counts]).T


def _by_count(labels: list[str], values: Floats, rows: Any) -> Labelled:
    return table(values, rows, labels)
