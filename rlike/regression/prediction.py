"""Predictions on the scale of the linear predictor, whole or by term."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rlike.arguments import match_option
from rlike.arrays import Floats, Labelled, Labels
from rlike.design.predictors import Predictors
from rlike.design.sources import Index
from rlike.errors import listing, warn
from rlike.expressions.foreign import column_names
from rlike.fits.estimability import not_estimable
from rlike.fits.rules import padded
from rlike.inference.single_terms import chosen_terms
from rlike.numerics.triangle import triangularize
from rlike.reports.base import Report, Section
from rlike.row_results import row_table, row_vector
from rlike.rtext import numeric_table, numeric_vector

if TYPE_CHECKING:
    from rlike.regression.fit import Regression

RANK_DEFICIENT = ("warnif", "simple", "NA", "NAwarn")


@dataclass(frozen=True)
class Prediction(Report):
    """What `predict` returns with `se_fit=True`. `lwr` and `upr` are the intervals of type="terms"."""

    fit: Labelled
    se_fit: Labelled
    df: float | None
    residual_scale: float | None
    lwr: "Labelled | None" = None
    upr: "Labelled | None" = None
    _rows: "Index | None" = None

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        for name in ("fit", "se.fit", "lwr", "upr", "df", "residual.scale"):
            part = getattr(self, name.replace(".", "_"))
            if part is None:
                continue
            yield f"${name}"
            if (columns := column_names(part)) is not None:
                yield numeric_table(np.asarray(part), self._rows, columns, digits)
            else:
                yield numeric_vector(np.atleast_1d(part), None if np.isscalar(part) else self._rows, digits)
            yield ""


@dataclass(frozen=True)
class Target:
    """The rows to predict: new ones, or the fit's own."""

    fit: "Regression"
    predictors: Predictors
    is_new: bool

    @classmethod
    def of(cls, fit: "Regression", newdata: object) -> "Target":
        if newdata is None:
            return cls(fit, fit.model_data.predictors, False)
        return cls(fit, fit.model_data.design.read(newdata), True)

    @property
    def rows(self) -> Index:
        """The labels of the results, which under na.exclude include the fit's dropped rows."""
        return padded(self.fit.model_data, self.predictors, np.empty((self.predictors.n, 0)))[1]

    def series(self, values: Floats) -> "pd.Series[float]":
        return row_vector(*padded(self.fit.model_data, self.predictors, values))

    def table(self, values: Floats, columns: Labels) -> pd.DataFrame:
        return row_table(*padded(self.fit.model_data, self.predictors, values), columns)

    def predict(self, with_variances: bool = False, rankdeficient: str = "NAwarn") -> Floats:
        """The predictions with the offset, a column for each response, then if asked x'(X'WX)^-1 x."""
        solution = self.fit.solution
        responses = len(solution.intercepts)
        if with_variances:
            values = self.predictors.map(solution.predict_with_variances, responses + 1)
        else:
            values = self.predictors.map_linear(solution.predict, responses)
        if self.predictors.offset is not None:
            values[:, :responses] += self.predictors.offset[:, None]
        self.blank_arbitrary(rankdeficient, values)
        return values

    @property
    def may_be_arbitrary(self) -> bool:
        """Whether the fit is rank deficient, and some of these rows had no part in it."""
        solution = self.fit.solution
        return len(solution.kept) < len(solution.slopes) and (
            self.is_new or not (self.fit.model_data.weights is None or self.fit.model_data.weights.all())
        )

    def blank_arbitrary(self, rankdeficient: str, *tables: Floats) -> None:
        """Writes NaN in the rows whose prediction is not estimable, and warns, as `rankdeficient` says."""
        rule = match_option(rankdeficient, "rankdeficient", RANK_DEFICIENT)
        if not self.may_be_arbitrary:
            return
        if rule == "simple":
            warn("Predictions from a rank-deficient fit may be misleading.")
            return
        arbitrary = not_estimable(self.fit.solution, self.predictors)
        if not self.is_new:
            arbitrary &= self.fit.model_data.weights == 0
        if arbitrary.any() and rule != "NA":
            warn(
                f"The fit is rank deficient, and its prediction is arbitrary in row "
                f"{listing(self.predictors.index[arbitrary].tolist(), 3)}: the aliased columns there do not "
                f"follow from the others as they did in the fit.{' It is given as NaN.' * (rule == 'NAwarn')}"
            )
        if rule != "warnif":
            for values in tables:
                values[arbitrary] = np.nan


@dataclass(frozen=True)
class TermEffects:
    """Each term's share of the linear predictor, about its mean in the fit if that has an intercept."""

    labels: tuple[str, ...]
    effects: Floats
    unscaled_variances: Floats
    constant: float

    def labelled(self, target: Target, values: Floats) -> pd.DataFrame:
        result = target.table(values, self.labels)
        if isinstance(result, pd.DataFrame):
            result.attrs["constant"] = self.constant
        return result


def term_effects(
    fit: "Regression",
    predictors: Predictors,
    terms: str | Iterable[str] | None = None,
    with_variances: bool = False,
) -> TermEffects:
    solution, layout = fit.solution, predictors.layout
    labels = chosen_terms(fit, terms)
    centres = _unweighted_means(fit) if solution.intercept else np.zeros(len(layout.names))
    kept_terms = layout.term_of[solution.kept]
    within = [np.flatnonzero(kept_terms == fit.terms.term_labels.index(label)) for label in labels]
    roots = [triangularize(solution.inverse[rows].T).T for rows in within] if with_variances else []

    def compute(x: Floats) -> Floats:
        x -= centres
        result = np.empty((len(x), len(labels) + len(roots)), order="F")
        for at, rows in enumerate(within):
            columns = solution.kept[rows]
            result[:, at] = x[:, columns] @ solution.slopes[columns, 0]
            if roots:
                result[:, len(labels) + at] = np.square(x[:, columns] @ roots[at]).sum(axis=1)
        return result

    values = predictors.map(compute, len(labels) + len(roots))
    constant = float(solution.intercepts[0] + centres @ solution.slopes[:, 0])
    return TermEffects(labels, values[:, : len(labels)], values[:, len(labels) :], constant)


def labelled_residuals(fit: "Regression", kind: str) -> Labelled:
    """The residuals of each row or, for "partial", a column of them for each term."""
    if kind != "partial":
        return fit.per_row(fit.residual_values(kind))
    target = Target.of(fit, None)
    by_term = term_effects(fit, target.predictors)
    return by_term.labelled(target, by_term.effects + fit.residual_values("working")[:, None])


def _unweighted_means(fit: "Regression") -> Floats:
    predictors = fit.model_data.predictors
    means = fit.solution.triangle.means[:-1]
    if fit.working_weights is None:
        return means
    return np.asarray(
        means + sum((x - means).sum(axis=0) for _, x, _ in predictors.rows().blocks()) / predictors.n
    )
