"""A fitted Cox model: its parts, residuals, predictions and tests."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from rlike.arguments import confidence_level, match_option, public
from rlike.arrays import Bools, Floats, Ints, Labelled, series, table
from rlike.design.extras import Groups, GroupsArgument
from rlike.design.frame import FormulaData
from rlike.design.predictors import Predictors
from rlike.errors import InputError
from rlike.expressions.coerce import as_floats
from rlike.expressions.values import Matrix
from rlike.fits.estimates import Estimates, Scores
from rlike.fits.likelihood import LogLik
from rlike.fits.linear_functions import LinearFunctions, matched_columns
from rlike.fits.row_wise import predicts_row_wise
from rlike.fits.rules import PredictionRule
from rlike.fits.table_parts import TableParts
from rlike.formulas.deparse import deparse
from rlike.inference.comparison import check_comparable, ratio_p_values
from rlike.inference.estimated import Estimated
from rlike.inference.hypotheses import Covariance
from rlike.models.survival.cox_summary import CoxSummary, coefficient_columns, fit_sections
from rlike.models.survival.partial_likelihood import PartialLikelihood, Point
from rlike.models.survival.response import codes_of, shown_call
from rlike.models.survival.verbs import augmented_with, by_term, cluster_root, predicted, ratio_tests
from rlike.numerics.cluster_sums import cluster_sums
from rlike.numerics.newton import Maximum
from rlike.numerics.risk_sets import concordance_of
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Section
from rlike.reports.tidy import one_row
from rlike.row_results import RowTable, row_table

_ESTIMABLE = 1e-6
_RESIDUALS = ("martingale", "deviance", "score", "schoenfeld", "dfbeta", "dfbetas", "scaledsch", "partial")


class CoxSolution(NamedTuple):
    """The maximum over the `kept` columns, each divided by its entry in `units`."""

    maximum: Maximum
    kept: Ints
    units: Floats
    null_space: Floats | None


class Baseline(NamedTuple):
    """Running sums over each stratum's blocks: of the hazard, its variance, and the hazard times mean x."""

    hazard: Floats
    variance: Floats
    moment: Floats


@dataclass(frozen=True, eq=False)
class CoxFit(Estimated):
    """A Cox model, or a conditional logistic regression.

    Its parts are R's: `coefficients`, `var`, `naive_var` (if `var` is robust), `loglik` (at zero and at the
    estimates), the statistics `score`, `rscore` and `wald_test`, `concordance`, `linear_predictors`, the
    martingale `residuals`, `means`, `n`, `nevent`, `iter`, `method` and `weights`.
    """

    model_data: FormulaData
    _solution: CoxSolution
    method: str
    _strata: Groups | None
    _cluster: Groups | GroupsArgument | None
    _is_robust: bool

    _default_digits: ClassVar[int] = 4
    _prediction_name: ClassVar[str] = "relative risk"

    @property
    def coefficient_names(self) -> tuple[str, ...]:
        return self.model_data.names

    @property
    def assign(self) -> Any:
        """The term of each column of the model matrix, from 1."""
        return super().assign[1:]

    def model_matrix(self) -> RowTable:
        """The design matrix of the rows used, which has no intercept."""
        return self.per_row_table(self.model_data.predictors.copied(), self.coefficient_names)

    def _matrix_of(self, rows: Predictors) -> RowTable:
        return row_table(rows.copied(), rows.index, self.coefficient_names)

    @cached_property
    def _likelihood_terms(self) -> PartialLikelihood:
        data = self.model_data
        whole = PartialLikelihood.of(
            data, data.responses, codes_of(self._strata, data.predictors), self.method
        )
        return whole.only(self._solution.kept)

    @cached_property
    def _point(self) -> Point:
        return self._likelihood_terms.at(self._solution.maximum.values)

    @property
    def _slopes(self) -> Floats:
        """Of the estimable columns."""
        return self._solution.maximum.values / self._solution.units

    @property
    def _naive_root(self) -> Floats:
        return self._solution.maximum.root / self._solution.units[:, None]

    def _row_scores(self, point: Point) -> Floats:
        terms = self._likelihood_terms
        return terms.sets.unsorted(terms.scores(point)) * terms.units

    def _weighted(self, values: Floats) -> Floats:
        return values if self.model_data.weights is None else values * self.model_data.weights[:, None]

    def _scores(self) -> Scores:
        return Scores(self._weighted(self._row_scores(self._point)), self._naive_root @ self._naive_root.T)

    @cached_property
    def _root(self) -> Floats:
        if not self._is_robust:
            return self._naive_root
        return cluster_root(self._scores(), codes_of(self._cluster, self.model_data.predictors))

    def _estimates(self) -> Estimates:
        values = np.full(len(self.coefficient_names), np.nan)
        values[self._solution.kept] = self._slopes
        space = self._solution.null_space
        return Estimates(self.coefficient_names, values, self._root, self.assign, null_space=space)

    @property
    def var(self) -> pd.DataFrame:
        return self.vcov()

    @property
    def naive_var(self) -> pd.DataFrame | None:
        naive = replace(self._estimates(), root=self._naive_root)
        return naive.covariance_table() if self._is_robust else None

    @property
    def n(self) -> int:
        return self.model_data.n

    @cached_property
    def nevent(self) -> int:
        return int(np.count_nonzero(self._weighted(self.model_data.responses[:, -1:])))

    @property
    def iter(self) -> int:
        return self._solution.maximum.iterations

    @property
    def weights(self) -> Any:
        return None if self.model_data.weights is None else self.per_row(self.model_data.weights)

    def nobs(self) -> int:
        """As in R, the number of events, which is what BIC counts."""
        return self.nevent

    def logLik(self) -> LogLik:
        """The log partial likelihood."""
        return LogLik(self._solution.maximum.likelihood.value, len(self._slopes), self.nevent)

    @cached_property
    def _null(self) -> tuple[float, float]:
        """The log-likelihood and the score statistic at zero."""
        value, gradient, information = self._likelihood_terms.evaluate(np.zeros(len(self._slopes)))
        return value, float(gradient @ np.linalg.solve(information, gradient))

    @property
    def loglik(self) -> Floats:
        return np.array([self._null[0], float(self.logLik())])

    @property
    def score(self) -> float:
        return self._null[1]

    @property
    def rscore(self) -> float | None:
        if not self._is_robust:
            return None
        scores = self._weighted(self._row_scores(self._likelihood_terms.at(np.zeros(len(self._slopes)))))
        sums = self._by_cluster(scores / self._solution.units)
        return float((sums @ np.linalg.lstsq(sums, np.ones(len(sums)))[0]).sum())

    @property
    def wald_test(self) -> float:
        root = self._root * self._solution.units[:, None]
        return float(np.square(np.linalg.lstsq(root, self._solution.maximum.values)[0]).sum())

    def _by_cluster(self, values: Floats) -> Floats:
        codes = codes_of(self._cluster, self.model_data.predictors) if self._is_robust else None
        return values if codes is None else cluster_sums(values, codes, int(codes.max()) + 1)

    @cached_property
    def _concordance(self) -> Floats:
        sets, log_risk = (
            self._likelihood_terms.sets,
            self._likelihood_terms.eta(self._solution.maximum.values),
        )
        pairs = sets.pairs(log_risk) * sets.weights[:, None]
        totals = pairs.sum(axis=0) / 2
        share = concordance_of(totals)
        influence = sets.unsorted(pairs @ (np.array([1, 0, 0.5]) - share))[:, None] / (totals.sum() or np.nan)
        own = sets.weights[sets.events]
        alike = (
            pd.Series(own).groupby([sets.event_blocks, log_risk[sets.events]], sort=False).sum().to_numpy()
        )
        tied_y, tied_xy = ((sums @ sums - own @ own) / 2 for sums in (sets.by_block(own), alike))
        return np.array(
            [*totals, tied_y - tied_xy, tied_xy, share, np.linalg.norm(self._by_cluster(influence))]
        )

    @property
    def concordance(self) -> "pd.Series[float]":
        names = ("concordant", "discordant", "tied.x", "tied.y", "tied.xy", "concordance", "std")
        return series(self._concordance, names)

    @cached_property
    def _means(self) -> Floats:
        x = self.model_data.predictors.dense()
        is_indicator = ((x == 0) | (np.abs(x) == 1)).all(axis=0)
        weights = np.ones(len(x)) if self.model_data.weights is None else self.model_data.weights
        return np.where(is_indicator, 0.0, weights @ x / weights.sum())

    @property
    def means(self) -> "pd.Series[float]":
        """Where the linear predictor is zero: the columns' means, but 0 for those that hold only 0 and ±1."""
        return series(self._means, self.coefficient_names)

    @cached_property
    def _stratum_means(self) -> Floats:
        data = self.model_data
        codes = codes_of(self._strata, data.predictors)
        assert codes is not None
        sums = cluster_sums(self._weighted(data.predictors.dense()), codes, int(codes.max()) + 1)
        totals = np.bincount(codes, data.weights)
        return np.asarray(sums / np.where(totals > 0, totals, np.nan)[:, None])

    @cached_property
    def _mean_offset(self) -> float:
        data = self.model_data
        return 0.0 if data.offset is None else float(np.average(data.offset, weights=data.weights))

    def _centred(self, rows: Predictors, reference: str) -> Floats:
        """The estimable columns about the `reference`, with NaN in rows that have no estimable prediction."""
        x = rows.dense()
        codes = codes_of(self._strata, rows) if reference == "strata" else None
        if codes is not None:
            x = x - np.where(codes[:, None] < 0, np.nan, self._stratum_means[codes])
        elif reference != "zero":
            x = x - self._means
        found: Floats = x[:, self._solution.kept]
        found[np.isnan(x).any(axis=1) | self._not_estimable(rows)] = np.nan
        return found

    def _not_estimable(self, rows: Predictors) -> Bools:
        """New rows that break a dependency which held in all of the fit's own."""
        space, own = self._solution.null_space, self.model_data.predictors
        if space is None or rows is own:
            return np.zeros(rows.n, bool)
        x = own.dense()
        moves, noise = x @ space, _ESTIMABLE * (np.abs(x) @ np.abs(space)).max(axis=0)
        is_broken = np.abs(rows.dense() @ space - moves[0]) > noise
        return np.asarray(is_broken[:, np.ptp(moves, axis=0) <= noise].any(axis=1))

    def _linear(self, rows: Predictors, reference: str) -> Floats:
        eta = rows.plus_offset(self._centred(rows, reference) @ self._slopes[:, None])
        if reference == "strata" and self._strata and self.model_data.offset is not None:
            # As in R, only this reference centres the offset too.
            return np.asarray(eta - self.model_data.offset.mean())
        return eta

    def _rule(self) -> PredictionRule:
        return PredictionRule(partial(self._linear, reference="sample"), residuals=None)

    @property
    def linear_predictors(self) -> Labelled:
        return self.fitted()

    def _linear_functions(self, rows: Predictors) -> LinearFunctions:
        return LinearFunctions(matched_columns(rows, self.coefficient_names), rows.offset, "log")

    @cached_property
    def _baseline(self) -> Baseline:
        """For a row whose linear predictor is `_typical`."""
        sets, point = self._likelihood_terms.sets, self._point
        shifts = np.broadcast_to(point.risks.shifts, len(sets.times))[sets.event_blocks]
        inverses = np.exp(self._typical - shifts) / point.totals
        steps = sets.event_weights * inverses
        columns = [steps, steps * inverses, *(point.means.T * steps)]
        by_block = pd.DataFrame(np.column_stack(list(map(sets.by_block, columns))))
        sums = by_block.groupby(sets.strata).cumsum().to_numpy()
        return Baseline(sums[:, 0], sums[:, 1], sums[:, 2:])

    def _hazard(self, x: Floats, offset: Floats, strata: Ints, sums: Baseline) -> tuple[Floats, Floats]:
        """The cumulative hazard and its standard error. The rows of the arguments broadcast."""
        terms, values = self._likelihood_terms, self._solution.maximum.values
        scaled = (x[:, terms.columns] - terms.centres[strata]) / terms.units
        risk = np.exp(scaled @ values + offset - self._typical)
        moves = (sums.hazard[:, None] * scaled - sums.moment) * terms.units
        return risk * sums.hazard, risk * np.sqrt(sums.variance + np.square(moves @ self._root).sum(axis=1))

    @cached_property
    def _typical(self) -> float:
        return float(np.median(self._likelihood_terms.eta(self._solution.maximum.values)))

    def _expected(self, rows: Predictors, y: Floats) -> tuple[Floats, Floats]:
        """The hazard that rows gather over their own times."""
        sets, codes = self._likelihood_terms.sets, codes_of(self._strata, rows)
        codes = np.zeros(rows.n, np.intp) if codes is None else codes
        # Complex numbers sort by stratum and then by time.
        keys = sets.strata + 1j * sets.times

        def until(times: Floats) -> list[Floats]:
            at = np.searchsorted(keys, codes + 1j * np.nan_to_num(times), "right") - 1
            has_begun = np.where(
                np.isnan(times) | (codes < 0), np.nan, (at >= 0) & (sets.strata[at] == codes)
            )
            return [(part[at].T * has_begun).T for part in self._baseline]

        sums = until(y[:, -2])
        if y.shape[1] == 3:
            sums = [late - early for late, early in zip(sums, until(y[:, 0]), strict=True)]
        offset = np.zeros(1) if rows.offset is None else rows.offset
        offset = np.where(self._not_estimable(rows), np.nan, offset)
        return self._hazard(rows.dense(), offset, codes, Baseline(*sums))

    @cached_property
    def _own_expected(self) -> Floats:
        return self._likelihood_terms.sets.unsorted(self._likelihood_terms.expected(self._point))

    @public
    @predicts_row_wise
    def predict(
        self, newdata: object = None, type: str = "lp", se_fit: bool = False, *, reference: str = "strata"
    ) -> Any:
        """Predictions for `newdata`, or for the fit's own rows. `survfit(fit, newdata)` gives whole curves.

        Parameters
        ----------
        newdata
            As for an lm.
        type
            "lp" is the log hazard ratio to the `reference`, "risk" the ratio, and "terms" each term's part.
            "expected" is the hazard up to the row's own time, and "survival" the chance of lasting so long.
        se_fit
            Whether to give standard errors too.
        reference
            The means of the row's stratum ("strata"), the fit's `means` ("sample"), or "zero".

        Returns
        -------
        A value for each row, or with `se_fit` a result with `fit` and `se_fit`.
        """
        kind = match_option(type, "type", ("lp", "risk", "expected", "terms", "survival"))
        reference = match_option(reference, "reference", ("strata", "sample", "zero"))
        data = self.model_data
        rows = data.predictors if newdata is None else data.design.read(newdata)
        if kind == "terms":
            x = self._centred(rows, "zero" if reference == "zero" else "sample")
            return predicted(self, rows, *by_term(self, x, self._slopes, self._root), se_fit=se_fit)
        if kind in ("lp", "risk"):
            values = self._linear(rows, reference)[:, 0]
            errors = np.linalg.norm(self._centred(rows, reference) @ self._root, axis=1) if se_fit else values
            if kind == "risk":
                values = np.exp(values)
                errors = errors * values
            return predicted(self, rows, values, errors, se_fit=se_fit)
        if newdata is None:
            values = self._own_expected
            errors = self._expected(rows, data.responses)[1] if se_fit else values
        else:
            response = data.design.read_response(newdata)
            assert isinstance(response, Matrix)
            values, errors = self._expected(rows, as_floats(response))
        if kind == "survival":
            values = np.exp(-values)
            errors = errors * values
        return predicted(self, rows, values, errors, se_fit=se_fit)

    @public
    def resid(self, type: str = "martingale", weighted: bool | None = None) -> Labelled:
        """Residuals for each row or, for Schoenfeld's, for each event.

        Parameters
        ----------
        type
            "martingale", "deviance", "score", "dfbeta", "dfbetas", "partial", "schoenfeld" or "scaledsch".
        weighted
            Whether to multiply by the weights. By default only "dfbeta" and "dfbetas" are.

        Returns
        -------
        A value for each row, or a column for each coefficient. Schoenfeld's are labelled by time.
        """
        kind, data = match_option(type, "type", _RESIDUALS), self.model_data
        weigh = (
            self._weighted if (kind.startswith("dfbeta") if weighted is None else weighted) else np.asarray
        )
        names, spread = self.coefficient_names, self._estimates().spread
        covariance = self._naive_root @ self._naive_root.T
        if kind in ("schoenfeld", "scaledsch"):
            values, times, rows = self._schoenfeld()
            if weighted and data.weights is not None:
                values = values * data.weights[rows, None]
            if kind == "scaledsch":
                values = values @ covariance * self.nevent + self._slopes
            values = spread(values.T).T
            return (
                series(values[:, 0], pd.Index(times))
                if len(names) == 1
                else table(values, pd.Index(times), names)
            )
        if kind in ("score", "dfbeta", "dfbetas"):
            values = self._row_scores(self._point)
            if kind != "score":
                values = values @ covariance / (np.sqrt(covariance.diagonal()) if kind == "dfbetas" else 1)
            values = spread(weigh(values).T).T
            return self.per_row(values[:, 0]) if len(names) == 1 else self.per_row_table(values, names)
        status, expected = data.responses[:, -1], self._own_expected
        values = status - expected
        if kind == "deviance":
            values = np.sign(values) * np.sqrt(np.maximum(-2 * (values + special.xlogy(status, expected)), 0))
        values = weigh(values[:, None])
        if kind == "partial":
            parts, _, labels = by_term(
                self, self._centred(data.predictors, "sample"), self._slopes, self._root
            )
            return self.per_row_table(parts + values, labels)
        return self.per_row(values[:, 0])

    def _schoenfeld(self) -> tuple[Floats, Floats, Ints]:
        """The residuals, times and rows of the events, in order of stratum, time and row."""
        terms = self._likelihood_terms
        terms.refuse_exact("Schoenfeld residuals")
        sets = terms.sets
        order = np.lexsort((sets.order[sets.events], sets.event_blocks))
        values = terms.schoenfeld(self._point)[order] * terms.units
        return values, sets.times[sets.event_blocks], sets.order[sets.events][order]

    @public
    def augment(
        self,
        data: object = None,
        newdata: object = None,
        type_predict: str = "lp",
        type_residuals: str = "martingale",
    ) -> RowTable:
        """Sets predictions and residuals beside the rows.

        Parameters
        ----------
        data, newdata
            As for an lm.
        type_predict, type_residuals
            As `type` in `predict` and in `residuals`, for those with one value in a row.

        Returns
        -------
        A DataFrame of the rows, with `.fitted`, `.se.fit` and, for the fit's own rows, `.resid`.
        """
        return augmented_with(self, data, newdata, type_predict, type_residuals)

    @public
    def anova(self, *others: "CoxFit", test: str = "Chisq") -> AnovaTable:
        """Likelihood ratio tests of the terms in order, or of nested fits.

        Parameters
        ----------
        others
            Further fits to the same rows and strata.
        test
            "Chisq", the only one.

        Returns
        -------
        A table of log-likelihoods and chi-squared tests.
        """
        match_option(test, "test", ("Chisq",))
        fits = (self, *others)
        if others:
            check_comparable(fits)
        if any(fit._is_robust for fit in fits):
            raise InputError(
                "Likelihood ratio tests do not hold with a robust variance. Use Anova() or waldtest()."
            )
        if any((fit.method, fit._strata) != (self.method, self._strata) for fit in others):
            raise InputError("The models have different strata or ties, so their likelihoods do not compare.")
        response = self.terms.response_name
        if others:
            found = [(float(fit.logLik()), len(fit._slopes)) for fit in fits]
            rows = [str(at + 1) for at in range(len(fits))]
            heading = [f" Cox model: response is  {response}"]
            heading += [
                f" Model {at}: ~ {deparse(fit.formula().right)}" for at, fit in zip(rows, fits, strict=True)
            ]
        else:
            rows, terms = ["NULL", *self.terms.term_labels], self.assign[self._solution.kept]
            found = [self._with_columns(np.flatnonzero(terms <= at)) for at in range(len(rows))]
            heading = [f" Cox model: response is {response}", "Terms added sequentially (first to last)", ""]
        values, counts = np.array(found).T
        chisq, df = (np.append(np.nan, np.abs(np.diff(part))) for part in (2 * values, counts))
        columns = {"loglik": values, "Chisq": chisq, "Df": df, "Pr(>|Chi|)": ratio_p_values(chisq, df)}
        return AnovaTable.of(columns, rows, ["Analysis of Deviance Table", *heading])

    def _with_columns(self, columns: Ints) -> tuple[float, int]:
        """The log-likelihood of these of the estimable columns, and their count."""
        return self._likelihood_terms.only(columns).maximum().likelihood.value, len(columns)

    def _marginal_table(
        self, type: int | str, statistic: str | None, vcov: Covariance, singular_ok: bool | None
    ) -> AnovaTable:
        return ratio_tests(self, type, statistic, vcov, singular_ok)

    def _tests(self) -> dict[str, "pd.Series[float]"]:
        df, found = len(self._slopes), {"log": 2 * float(np.diff(self.loglik)[0]), "sc": self.score}
        found |= {"wald": self.wald_test} | ({} if (robust := self.rscore) is None else {"robust": robust})
        return {
            name: series(np.array([value, df, special.chdtrc(df, max(value, 0))]), ("test", "df", "pvalue"))
            for name, value in found.items()
        }

    def _r_squared(self) -> Floats:
        null, own = self.loglik
        return np.asarray(-np.expm1(2 * np.array([null - own, null]) / self.n))

    def _coefficient_table(self) -> pd.DataFrame:
        return coefficient_columns(self._estimates(), self._naive_root if self._is_robust else None)

    @public
    def summary(self, conf_int: float = 0.95) -> CoxSummary:
        """The coefficients, their hazard ratios, the concordance and three tests of the whole model.

        Parameters
        ----------
        conf_int
            The level of the hazard ratios' intervals.

        Returns
        -------
        A report with `coefficients`, `conf_int`, `concordance`, `logtest`, `waldtest` and `sctest`.
        """
        level, tests = confidence_level(conf_int, "conf_int"), self._tests()
        values, percent = self._estimates().values, f"{round(100 * level, 2):g}"
        with np.errstate(over="ignore"):
            ratios = np.exp(np.column_stack([values, -values, self.confint(level=level)]))
        headings = ("exp(coef)", "exp(-coef)", f"lower .{percent}", f"upper .{percent}")
        tests["wald"]["test"] = round(tests["wald"]["test"], 2)
        return CoxSummary(
            shown_call(self.call, self._cluster),
            self.n,
            self.nevent,
            self.loglik,
            self._coefficient_table(),
            table(ratios, self.coefficient_names, headings),
            series(self._concordance[-2:], ("C", "se(C)")),
            series(self._r_squared(), ("rsq", "maxrsq")),
            *(tests[name] for name in ("log", "wald", "sc")),
            robscore=tests.get("robust"),
            _omitted=self.model_data.omitted_count,
        )

    @public
    def tidy(
        self,
        conf_int: bool = False,
        conf_level: float = 0.95,
        exponentiate: bool = False,
        vcov: Covariance = None,
        cluster: object = None,
    ) -> pd.DataFrame:
        """A row for each coefficient, under broom's names.

        Parameters
        ----------
        conf_int, conf_level, exponentiate, vcov, cluster
            As for an lm. `exponentiate` gives hazard ratios.

        Returns
        -------
        A DataFrame with `term`, `estimate`, `std.error`, any `robust.se`, `statistic` and `p.value`.
        """
        frame = super().tidy(conf_int, conf_level, exponentiate, vcov, cluster)
        if self._is_robust and vcov is None and cluster is None:
            frame.insert(3, "robust.se", frame["std.error"])
            frame["std.error"] = self._estimates().spread(np.linalg.norm(self._naive_root, axis=1))
        return frame

    def glance(self) -> pd.DataFrame:
        """The tests and the measures of fit, in one row."""
        tests, found = self._tests(), dict[str, object](n=self.n, nevent=self.nevent)
        tests["wald"]["test"] = round(tests["wald"]["test"], 2)
        for name in ("log", "sc", "wald", "robust"):
            test: Mapping[str, float] = dict(tests.get(name, {}))
            found[f"statistic.{name}"] = test.get("test", math.nan)
            found[f"p.value.{name}"] = test.get("pvalue", math.nan)
        names = ("r.squared", "r.squared.max", "concordance", "std.error.concordance")
        found |= zip(names, [*self._r_squared(), *self._concordance[-2:]], strict=True)
        return one_row(found | self._likelihood_columns() | {"nobs": self.nevent})

    def _fit_statistics(self) -> dict[str, float]:
        return super()._fit_statistics() | {"Num.Obs.": self.n, "Num.Events": self.nevent}

    def _table_parts(self) -> TableParts:
        label = "conditional\nlogistic" if self.call.function == "clogit" else "Cox\nprop. hazards"
        response = self.formula().response
        return TableParts(label, None if response is None else deparse(response))

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        call, counts = (
            shown_call(self.call, self._cluster),
            (self.n, self.nevent, self.model_data.omitted_count),
        )
        yield from fit_sections(call, self._coefficient_table(), self.loglik, counts, digits)
