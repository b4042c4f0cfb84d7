"""The fit of lme."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, cast

import numpy as np
import pandas as pd

from rlike.arguments import as_numbers, confidence_level, public
from rlike.arrays import Floats, Ints, Labelled, series, table
from rlike.design.groups import Grouping
from rlike.design.predictors import Predictors
from rlike.design.tables import with_intercept
from rlike.errors import InputError, listing, warn
from rlike.expressions.coerce import example_rows
from rlike.fits.estimates import Estimates
from rlike.fits.linear_functions import LinearFunctions
from rlike.fits.rules import PredictionRule, by_model, with_intercept_row
from rlike.fits.table_parts import TableParts
from rlike.inference.hypotheses import Covariance
from rlike.inference.wald import wald_intervals, wald_tests
from rlike.models.mixed.effects import GroupTables, RandomEffects, correlations
from rlike.models.mixed.explained import variance_parts
from rlike.models.mixed.prediction import LinearPredictor
from rlike.models.mixed.solution import Solution
from rlike.models.mixed.structure import GroupingFactor, RandomStructure, RandomTerm
from rlike.models.mixed.tidying import chosen_effects, long_table, spread_label, stacked
from rlike.models.structured_errors.base import StructuredFit
from rlike.models.structured_errors.intervals import parameter_covariance
from rlike.models.structured_errors.printing import (
    LevelCovariance,
    VarianceTable,
    convergence_note,
    random_sections,
)
from rlike.models.structured_errors.random import Level
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Section
from rlike.reports.tidy import coefficient_frame
from rlike.rtext import Vector, frame_table, numeric_vector

Levels = int | Iterable[int] | None
# A column is constant in its groups if it varies there by less than this share of its range.
_CONSTANT = 1e-10


class LevelTables(GroupTables):
    """A table of random effects for each level."""

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        names = list(self)
        for at, name in enumerate(names):
            yield from (f"Level: {' %in% '.join(names[at::-1])} ", frame_table(self[name], digits))
            yield from [""] * (name != names[-1])


class _Predictor(LinearPredictor):
    """As in R, a group that the fit has not seen gets NaN."""

    def grouping(self, term: RandomTerm, rows: Predictors) -> Grouping:
        factor = self.structure.factors[term.factor]
        grouping = factor.grouping(rows)
        if grouping.unseen and term is self.terms[0]:
            warn(
                f"The fit has not seen these levels of '{factor.name}', so their predictions are NaN: "
                f"{listing(grouping.unseen.levels.labels('/'))}. level=0 predicts without random effects."
            )
        return grouping


def _side_by_side(predictors: Sequence[_Predictor], rows: Predictors) -> Floats:
    return np.hstack([one(rows) for one in predictors])


def _least_df(each: Floats, contrasts: Floats) -> float:
    """The fewest degrees of freedom among the coefficients that the contrasts use."""
    used = (np.abs(contrasts) > 1e-12 * np.abs(contrasts).max(initial=0)).any(axis=0)
    return float(each[used].min()) if used.any() else float(each.min())


@dataclass(frozen=True, eq=False)
class LmeFit(StructuredFit):
    """A linear mixed model with nested groups. Level 0 is the population, and level 1 the outermost groups.

    Its parts are `coefficients` (the fixed effects), `varFix`, `modelStruct`, `method` and `converged`.
    """

    _title: ClassVar[str] = "Linear mixed-effects model"

    @property
    def _levels(self) -> list[tuple[Level, GroupingFactor]]:
        found = self._optimum
        return list(zip(found.errors.settings.levels, found.plain.structure.factors[::-1], strict=True))

    @property
    def _effects(self) -> list[Floats]:
        """For each level, a row for each group."""
        return self._solution.effects[::-1]

    @cached_property
    def _covariances(self) -> tuple[LevelCovariance, ...]:
        found, levels = self._optimum, []
        for level, factor in self._levels:
            matrix = np.zeros((factor.width,) * 2)
            for term in factor.terms:
                root = found.solution.sigma * term.root(found.parameters)
                matrix[term.columns, term.columns] = root @ root.T
            levels.append(LevelCovariance(level, factor.names, matrix))
        return tuple(levels)

    @cached_property
    def _column_levels(self) -> Ints:
        """For each column, the outermost level in whose groups it is constant; or else one past the last."""
        rows = self.model_data.predictors
        x = with_intercept(rows)
        limits, found = _CONSTANT * np.ptp(x, axis=0), np.zeros(x.shape[1], np.intp)
        for _, factor in self._levels:
            codes = factor.grouping(rows).codes
            examples = example_rows(codes, factor.count)[codes]
            found += np.array([np.abs(one - one[examples]).max() for one in x.T]) > limits
        return np.asarray(found + (limits > 0))

    def _df_at(self, levels: Ints) -> Floats:
        """A level's groups, less those above and its own columns (Pinheiro and Bates 2000, 2.4.2)."""
        used = np.bincount(levels, minlength=len(self._levels) + 2)
        df = np.diff([used[0], *(factor.count for _, factor in self._levels), self.nobs()]) - used[1:]
        # As in R: one more at the last level without an intercept, and the most of all for the intercept.
        df[-1] += not used[0]
        df[0] += used[0] == len(levels)
        return np.append(df.max(), df)[levels].astype(float)

    @cached_property
    def _column_df(self) -> Floats:
        return self._df_at(self._column_levels)

    @property
    def _term_df(self) -> Floats:
        count = 1 + len(self.terms.term_labels)
        levels, found = np.zeros(count, np.intp), np.zeros(count)
        np.maximum.at(levels, self.assign, self._column_levels)
        found[self.assign] = self._df_at(levels[self.assign])
        return found

    def _estimates(self) -> Estimates:
        found, df = self._optimum, partial(_least_df, self._column_df)
        return Estimates(
            self.coefficient_names, found.solution.coefficients, found.solution.root, self.assign, df
        )

    def _tested_estimates(self) -> Estimates:
        return replace(self._estimates(), scale=self._ml_correction)

    def _linear_functions(self, rows: Predictors, sigmaAdjust: bool = True) -> LinearFunctions:
        # An overall mean rests on the outermost groups.
        each = np.where(self._column_levels == 0, self._levels[0][1].count - 1, self._column_df)
        estimates = self._tested_estimates() if sigmaAdjust else self._estimates()
        estimates = replace(estimates, df=partial(_least_df, each))
        return replace(super()._linear_functions(rows), estimates=estimates, df_method="containment")

    def _chosen(self, level: Levels, least: int = 0) -> list[int]:
        count = len(self._levels)
        chosen = np.atleast_1d(as_numbers(count if level is None else level, "level"))
        if not len(chosen) or not np.isin(chosen, np.arange(least, count + 1)).all():
            raise InputError(
                f"'level' must hold whole numbers from {least} to {count}, the innermost groups."
            )
        return list(map(int, chosen))

    def _rule(self, level: Levels = None) -> PredictionRule:
        return self._rule_named(level, "")

    def _rule_named(self, level: Levels, prefix: str) -> PredictionRule:
        found, chosen, predictors = self._optimum, self._chosen(level), []
        coefficients = with_intercept_row(found.solution.coefficients[:, None], self.model_data.intercept)
        for depth in chosen:
            pairs = list(zip(self._levels, self._effects, strict=True))[:depth][::-1]
            terms = tuple(term for (_, factor), _ in pairs for term in factor.terms)
            effects = tuple(values[:, term.columns] for (_, factor), values in pairs for term in factor.terms)
            predictors.append(_Predictor(coefficients, terms, effects, found.plain.structure, False))
        names = ["fixed", *(one.name for one, _ in self._levels)]
        layout = partial(by_model, models=[prefix + names[depth] for depth in chosen])
        return PredictionRule(partial(_side_by_side, predictors), layout)

    @public
    def predict(self, newdata: object = None, level: Levels = None) -> Labelled:
        """Predictions for new rows, or for the fit's own. A group that the fit has not seen gets NaN.

        Parameters
        ----------
        newdata
            The rows to predict.
        level
            How many levels of random effects to include: 0 for none, and by default all. It may be a list.

        Returns
        -------
        A value for each row; or for several levels a table, with columns such as `predict.fixed`.

        >>> from rlike import data, lme
        >>> fit = lme("Reaction ~ Days", data("sleepstudy"), "~Days | Subject")
        >>> fit.predict({"Days": [0, 9]}, level=0).round(1).tolist()
        [251.4, 345.6]
        """
        return self._predicted(newdata, self._rule_named(level, "" if newdata is None else "predict."))

    @public
    def resid(self, level: Levels = None, type: str = "response") -> Labelled:
        """The response less the fitted values.

        Parameters
        ----------
        level
            As in `predict`.
        type
            "response"; "pearson", which divides by each error's standard deviation; or "normalized", which
            also takes out their correlation.

        Returns
        -------
        A value for each row, or a table for several levels.

        >>> from rlike import data, lme
        >>> print(round(lme("Reaction ~ Days", data("sleepstudy"), "~Days | Subject").resid().iloc[0], 2))
        -4.1
        """
        if isinstance(level, str):
            level, type = None, level
        values = self._residuals(self._rule(level), type)
        if values.shape[1] == 1:
            return self.per_row(values[:, 0])
        names = ["fixed", *(one.name for one, _ in self._levels)]
        return self.per_row_table(values, [names[depth] for depth in self._chosen(level)])

    def fixef(self) -> "pd.Series[float]":
        """The fixed effects."""
        return series(self._solution.coefficients, self.coefficient_names)

    @property
    def varFix(self) -> pd.DataFrame:
        """The covariance of the fixed effects."""
        return self.vcov()

    @public
    def ranef(self, level: Levels = None) -> "pd.DataFrame | LevelTables":
        """The predicted random effects.

        Parameters
        ----------
        level
            The levels wanted, from 1 for the outermost; by default all.

        Returns
        -------
        A table with a row for each group, or for several levels one under each name.

        >>> from rlike import data, lme
        >>> lme("yield ~ nitro", data("Oats"), "~1 | Block/Variety").ranef(level=2).shape
        (18, 1)
        """
        tables = {}
        for depth in self._chosen(range(1, len(self._levels) + 1) if level is None else level, 1):
            one, factor = self._levels[depth - 1]
            tables[one.name] = table(self._effects[depth - 1], factor.levels.labels("/"), factor.names)
        return LevelTables(tables) if len(tables) > 1 else tables.popitem()[1]

    @public
    def coef(self, level: int | None = None) -> pd.DataFrame:  # type: ignore[override]
        """Each group's coefficients: the fixed effects, plus its random ones and those of the levels above.

        Parameters
        ----------
        level
            The level of the groups, from 1 for the outermost; by default the innermost.

        Returns
        -------
        A table with a row for each group.

        >>> from rlike import data, lme
        >>> lme("Reaction ~ Days", data("sleepstudy"), "~Days | Subject").coef().loc["308"].round(1).tolist()
        [253.7, 19.7]
        """
        levels, rows = self._levels[: max(self._chosen(level, 1))], self.model_data.predictors
        own = levels[-1][1]
        names = list(
            dict.fromkeys([*self.coefficient_names, *(name for _, one in levels for name in one.names)])
        )
        examples = example_rows(own.grouping(rows).codes, own.count)
        values = np.zeros((own.count, len(names)))
        values[:, : len(self.coefficient_names)] = self._solution.coefficients
        for (_, factor), effects in zip(levels, self._effects, strict=False):
            values[:, list(map(names.index, factor.names))] += effects[factor.grouping(rows).codes[examples]]
        return table(values, own.levels.labels("/"), names)

    def VarCorr(self) -> VarianceTable:
        """The variances, standard deviations and correlations of the random effects."""
        return VarianceTable.of(self._covariances, self.sigma())

    @property
    def _solution(self) -> Solution:
        return self._optimum.solution

    @property
    def _structure(self) -> RandomStructure:
        return self._solution.structure

    def r_squaredGLMM(self) -> pd.DataFrame:
        """The shares of variance explained by the fixed effects, `R2m`, and with the random ones, `R2c`."""
        fixed, random = variance_parts(cast(Any, self))
        errors = self._solution.sigma * self._optimum.errors.spreads(self._optimum.theta)[0]
        shares = np.array([[fixed, fixed + random]]) / (fixed + random + np.mean(errors**2))
        return pd.DataFrame(shares, columns=["R2m", "R2c"])

    def _fit_statistics(self) -> dict[str, float]:
        marginal, conditional = self.r_squaredGLMM().iloc[0]
        return super()._fit_statistics() | {"R2 Marg.": marginal, "R2 Cond.": conditional}

    def _spreads(self) -> Iterator[tuple[str, tuple[str, ...], float]]:
        """The group, effects and value of each standard deviation and correlation."""
        for one in self._covariances:
            related, names = correlations(one.matrix), one.names
            for i, name in enumerate(names):
                yield one.level.name, (name,), float(one.matrix[i, i] ** 0.5)
                for j in range(i + 1, len(names) * one.is_correlated):
                    yield one.level.name, (name, names[j]), float(related[i, j])

    @public
    def tidy(  # type: ignore[override]
        self,
        effects: str | Iterable[str] = ("fixed", "ran_pars"),
        conf_int: bool = False,
        conf_level: float = 0.95,
    ) -> pd.DataFrame:
        """A row for each parameter, under the names of broom.mixed.

        Parameters
        ----------
        effects
            Any of "fixed"; "ran_pars" for `VarCorr`; "ran_vals" for `ranef`; and "ran_coefs" for `coef`.
        conf_int
            Whether to add the limits of the fixed effects and of "ran_pars", as in `intervals`.
        conf_level
            The confidence level.

        Returns
        -------
        A DataFrame.

        >>> from rlike import data, lme
        >>> lme("distance ~ age", data("Orthodont"), "~1 | Subject").tidy().term.tolist()
        ['(Intercept)', 'age', 'sd_(Intercept)', 'sd_Observation']
        """
        wanted, level = chosen_effects(effects), confidence_level(conf_level, "conf_level")
        parts = {}
        if "fixed" in wanted:
            estimates = self._tested_estimates()
            ends = wald_intervals(self._estimates(), None, level) if conf_int else None
            fixed = coefficient_frame(estimates.names, wald_tests(estimates), ends)
            parts["fixed"] = fixed.assign(df=self._column_df)
        if "ran_pars" in wanted:
            parts["ran_pars"] = self._tidy_spreads(level if conf_int else None)
        if "ran_vals" in wanted:
            pairs = enumerate(self._levels, 1)
            tables = {one.nested_name: cast(pd.DataFrame, self.ranef(depth)) for depth, (one, _) in pairs}
            parts["ran_vals"] = long_table(RandomEffects(tables, None))
        if "ran_coefs" in wanted:
            parts["ran_coefs"] = long_table(RandomEffects({"": self.coef()}, None)).drop(columns="group")
        frame = stacked(parts, conf_int)
        if "df" in frame:
            frame.insert(list(frame).index("statistic"), "df", frame.pop("df"))
        return frame

    def _tidy_spreads(self, level: float | None) -> pd.DataFrame:
        """With a `level`, the random effects get their limits from `intervals`, if those exist."""
        spreads = [*self._spreads(), ("Residual", ("Observation",), self.sigma())]
        kinds = ["sd" if len(names) == 1 else "cor" for _, names, _ in spreads]
        frame = pd.DataFrame(spreads, columns=["group", "term", "estimate"])
        frame["term"] = [f"{kind}_{'.'.join(one[1][::-1])}" for kind, one in zip(kinds, spreads, strict=True)]
        if level and parameter_covariance(self._point) is not None:
            found = self.intervals(level, "var-cov")._parts["reStruct"]
            ends = [
                found[group].loc[f"{kind}({','.join(names)})", ["lower", "upper"]].to_list()
                for kind, (group, names, _) in zip(kinds, spreads[:-1], strict=False)
            ]
            frame[["conf.low", "conf.high"]] = [*ends, [np.nan, np.nan]]
        return frame

    def glance(self) -> pd.DataFrame:
        """The measures of fit, in one row."""
        row = {"nobs": self.nobs(), "sigma": self.sigma()} | self._likelihood_columns()
        return pd.DataFrame([row | {"deviance": np.nan if self._is_reml else self._solution.criterion}])

    def _marginal_table(
        self, type: int | str, statistic: str | None, vcov: Covariance, singular_ok: bool | None
    ) -> AnovaTable:
        found = super()._marginal_table(type, statistic, vcov, singular_ok)
        return AnovaTable.of(
            {name: found[name] for name in ("Chisq", "Df", "Pr(>Chisq)")}, found.index, found.heading
        )

    def _table_parts(self) -> TableParts:
        rows = {spread_label(group, names): value for group, names, value in self._spreads()}
        rows |= {"SD (Observations)": self.sigma(), **self._error_rows()}
        return TableParts("linear\nmixed effects", parameters=rows, estimates=self._tested_estimates())

    def _structure_sections(self, digits: int) -> Iterator[Section]:
        yield from ("", *random_sections(self._covariances, self.sigma(), digits))
        yield from self.modelStruct._sections(digits, False)

    def _count_sections(self) -> Iterator[Section]:
        yield f"Number of Observations: {self.nobs()}"
        counts = {level.nested_name: factor.count for level, factor in self._levels}
        if len(counts) == 1:
            yield f"Number of Groups: {self._levels[0][1].count} "
        else:
            yield from ("Number of Groups: ", Vector(list(map(str, counts.values())), list(counts)))

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from (*self._heading(), self._likelihood_line(), f"  Fixed: {self._argument('fixed')} ")
        yield numeric_vector(self._solution.coefficients, self.coefficient_names or None, digits)
        yield from (*self._structure_sections(digits), *self._count_sections(), *convergence_note(self))

    def _summary_sections(
        self, tests: Section, related: Sequence[Section], quartiles: Section, digits: int
    ) -> Iterator[Section]:
        yield from (*self._structure_sections(digits), f"Fixed effects:  {self._argument('fixed')} ", tests)
        yield from (
            *related,
            "\nStandardized Within-Group Residuals:",
            quartiles,
            "",
            *self._count_sections(),
        )
