"""The fits that lda and qda return, and their predictions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import as_numbers, public, whole_number
from rlike.arrays import Floats, Labelled, is_text, numerals, series, table
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.design.sources import Index, is_partitioned
from rlike.errors import InputError, listing
from rlike.fits.fit import Fit
from rlike.fits.rules import PredictionRule, by_model, padded
from rlike.models.discriminant.solver import Linear, Quadratic, classes_of
from rlike.reports.base import Report, Section
from rlike.reports.tidy import one_row
from rlike.resampling.classes import (
    augmented_classes,
    by_likeliest,
    class_factor,
    class_tuning,
    likeliest,
    under_classes,
)
from rlike.resampling.tunable import Tunable
from rlike.resampling.tuning import Tuning
from rlike.row_results import RowTable, RowVector, row_table, row_vector
from rlike.rtext import Vector, numeric_table, numeric_vector, round_to

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target

Prior = ArrayLike | Mapping[str, float] | None
# As in R, probabilities that were typed to five digits still sum to one.
_SUM_SLACK = 1e-4


def checked_prior(prior: Any, levels: tuple[str, ...]) -> Floats:
    """The probabilities in the order of the classes. Labelled ones go by their labels."""
    if isinstance(prior, Mapping | pd.Series):
        named = {str(name): value for name, value in prior.items()}
        if named.keys() == set(levels):
            prior = [named[level] for level in levels]
        elif isinstance(prior, Mapping) or is_text(prior.index):
            raise InputError(f"'prior' names {listing(list(named))}, but the classes are {listing(levels)}.")
    values = np.ravel(as_numbers(prior, "prior"))
    if len(values) != len(levels):
        raise InputError(f"'prior' has {len(values)} values, but the classes are {listing(levels)}.")
    if not (values >= 0).all() or abs(values.sum() - 1) > _SUM_SLACK:
        raise InputError("'prior' must be probabilities that sum to 1.")
    return np.asarray(values / values.sum())


@dataclass(frozen=True)
class Analysis:
    """The choices of a fit, to make it again on other rows."""

    prior: dict[str, float] | None
    lost: int
    tol: float

    def linear(self, rows: AnyData) -> Linear:
        return Linear.of(*classes_of(rows, self.prior, self.lost), rows.names, self.tol)

    def quadratic(self, rows: AnyData) -> Quadratic:
        return Quadratic.of(*classes_of(rows, self.prior, self.lost), rows.names)


@dataclass(frozen=True, eq=False)
class Classification(Report):
    """Each row's most probable `class_` and its `posterior` probabilities; from `lda`, its scores `x` too."""

    class_: RowVector
    posterior: RowTable
    x: "RowTable | None"
    _levels: tuple[str, ...]
    _rows: "Index | None"
    """None where the parts are lazy."""

    _internal: ClassVar[tuple[str, ...]] = ("of",)

    @staticmethod
    def of(
        levels: tuple[str, ...], posterior: Floats, rows: Index, scores: Floats | None = None
    ) -> "Classification":
        x = None if scores is None else row_table(scores, rows, _discriminants(scores), copy=False)
        classes = row_vector(likeliest(posterior, levels), rows)
        return Classification(classes, row_table(posterior, rows, levels, copy=False), x, levels, rows)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        if self._rows is None:
            yield "A lazy classification. Call compute() on one of its parts, such as class_ or posterior."
            return
        posterior = np.asarray(self.posterior)
        classes = ["<NA>" if pd.isna(one) else one for one in likeliest(posterior, self._levels)]
        yield from ("$class", Vector(classes), f"Levels: {' '.join(self._levels)}\n")
        yield from ("$posterior", numeric_table(posterior, self._rows, self._levels, digits), "")
        if self.x is not None:
            scores = np.asarray(self.x)
            yield from ("$x", numeric_table(scores, self._rows, _discriminants(scores), digits), "")


def _by_discriminant(scores: Floats, rows: Index) -> Labelled:
    return table(scores, rows, _discriminants(scores))


def _discriminants(columns: Floats) -> list[str]:
    return [f"LD{number}" for number in numerals(columns.shape[1])]


@dataclass(frozen=True, eq=False)
class Discriminant(Fit):
    """What the two analyses share."""

    _analysis: Analysis
    _model: Linear | Quadratic
    _leaves_out: bool

    cross_validate = Tunable.cross_validate

    @property
    def lev(self) -> tuple[str, ...]:
        return self._model.classes.levels

    @property
    def prior(self) -> "pd.Series[float]":
        return series(self._model.classes.prior, self.lev)

    @property
    def counts(self) -> "pd.Series[int]":
        return series(self._model.classes.counts, self.lev)

    @property
    def means(self) -> pd.DataFrame:
        return table(self._model.classes.means, self.lev, self.model_data.names)

    @property
    def N(self) -> int:
        return self.model_data.n

    def nobs(self) -> int:
        """The number of rows used."""
        return self.N

    @cached_property
    def _left_out(self) -> Floats:
        data = self.model_data
        return self._model.left_out(data.predictors.dense(), class_factor(data).codes)

    @property
    def _added_parts(self) -> Mapping[str, object]:
        if not self._leaves_out:
            return {}
        found = Classification.of(
            self.lev, *padded(self.model_data, self.model_data.predictors, self._left_out.copy())
        )
        return {"class_": found.class_, "posterior": found.posterior}

    @property
    def _lacking(self) -> frozenset[str]:
        return super()._lacking | {"residuals"}

    def _rule(self) -> PredictionRule:
        compute = partial(self._model.posterior, prior=self._model.classes.prior)
        return PredictionRule(compute, partial(by_model, models=self.lev), residuals=None)

    def _classified(self, model: Linear | Quadratic, newdata: object, prior: Prior) -> Classification:
        data, shares = (
            self.model_data,
            model.classes.prior if prior is None else checked_prior(prior, self.lev),
        )
        rule = replace(self._rule(), compute=partial(model.posterior, prior=shares))
        scoring = partial(model.scores, prior=shares) if isinstance(model, Linear) else None
        if is_partitioned(newdata):
            classes = self._predicted(newdata, replace(rule, layout=partial(by_likeliest, levels=self.lev)))
            x = scoring and self._predicted(newdata, PredictionRule(scoring, _by_discriminant))
            posterior = cast(RowTable, self._predicted(newdata, rule))
            return Classification(cast(RowVector, classes), posterior, cast(RowTable, x), self.lev, None)
        rows = data.predictors if newdata is None else rule.read(data, newdata)
        scores = padded(data, rows, scoring(rows))[0] if scoring else None
        return Classification.of(self.lev, *padded(data, rows, rule.compute(rows)), scores)

    @public
    def augment(self, data: object = None, newdata: object = None) -> RowTable:
        """Sets each row's class and posterior probabilities beside it.

        Parameters
        ----------
        data, newdata
            As in the function `augment`.

        Returns
        -------
        A DataFrame of the rows, with `.fitted` and a column such as `.fitted.Up` for each class.
        """
        return augmented_classes(self.model_data, self._rule(), self.lev, data, newdata, ("class", "probs"))

    def tidy(self) -> pd.DataFrame:
        """A row for each group and term, with the group's prior and its mean."""
        classes, names = self._model.classes, self.model_data.names
        groups = {"group": np.repeat(self.lev, len(names)), "prior": np.repeat(classes.prior, len(names))}
        return pd.DataFrame(groups | {"term": np.tile(names, len(self.lev)), "mean": classes.means.ravel()})

    def glance(self) -> pd.DataFrame:
        """One row, with the numbers of groups and rows, and the share of its rows that the fit gets wrong."""
        found = self._rule().compute(self.model_data.predictors).argmax(axis=1)
        wrong = float(np.mean(found != class_factor(self.model_data).codes))
        return one_row({"groups": len(self.lev), "error.rate": wrong, "nobs": self.N})

    def tuning(self) -> Tuning:
        refit = self._analysis.linear if isinstance(self._model, Linear) else self._analysis.quadratic

        def predict(train: AnyData, rows: Predictors, values: Floats) -> Floats:
            model = self._model if train is self.model_data else refit(train)
            return under_classes(model.posterior(rows, model.classes.prior), model.classes.levels, self.lev)

        return class_tuning(self.model_data, self.lev, predict)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        call, classes = self.call, self._model.classes
        order = sorted(call.arguments, key=lambda argument: call.parameters.index(argument[0]))
        # R shows a formula without its name, and a matrix and its classes too.
        shown = replace(call, arguments=tuple(order), unnamed=1 + (call.parameters[0] == "x"))
        yield from ("Call:", *shown.lines(60))
        yield from ("\nPrior probabilities of groups:", numeric_vector(classes.prior, self.lev, digits))
        yield from ("\nGroup means:", numeric_table(classes.means, self.lev, self.model_data.names, digits))


@dataclass(frozen=True, eq=False)
class LinearDiscriminant(Discriminant):
    """A linear discriminant analysis.

    Its parts are the classes `lev` with their `prior`, `counts` and `means`; the number of rows `N`; the
    discriminants' coefficients `scaling`; and `svd`, their ratios of the spread between classes to that
    within. With `CV=True` it also has the leave-one-out `class_` and `posterior`.
    """

    _model: Linear

    @property
    def scaling(self) -> pd.DataFrame:
        return table(self._model.scaling, self.model_data.names, _discriminants(self._model.scaling))

    @property
    def svd(self) -> Floats:
        return self._model.svd.copy()

    def coef(self) -> pd.DataFrame:
        """The coefficients of the discriminants."""
        return self.scaling

    @public
    def predict(
        self, newdata: object = None, prior: Prior = None, dimen: int | None = None
    ) -> Classification:
        """Classifies new rows, or the fit's own.

        Parameters
        ----------
        newdata
            A frame or matrix of new rows.
        prior
            The classes' probabilities; by default the fit's.
        dimen
            How many discriminants to use; by default all.

        Returns
        -------
        A report with `class_`, `posterior` and the scores `x`.
        """
        model = self._model if dimen is None else self._model.reduced(whole_number(dimen, "dimen"))
        return self._classified(model, newdata, prior)

    @public
    def plot(self, dimen: int = 2, main: str | None = None, ax: "Target" = None) -> "Figure":
        """The rows' scores on the first two discriminants, or with only one, a histogram for each class.

        Parameters
        ----------
        dimen
            1 asks for the histograms.
        main
            A title.
        ax
            The matplotlib axes to draw on, one for each panel. By default a new figure is made.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.models.discriminant.plots import plot_scores

        model = self._model.reduced(min(whole_number(dimen, "dimen"), 2))
        scores = model.scores(self.model_data.predictors, model.classes.prior)
        return plot_scores(scores, class_factor(self.model_data), main, ax)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from super()._sections(digits, signif_stars)
        scaling, squares = self.scaling, self.svd**2
        yield "\nCoefficients of linear discriminants:"
        yield numeric_table(scaling, scaling.index, scaling.columns, digits)
        if len(squares) > 1:
            yield "\nProportion of trace:"
            yield numeric_vector(round_to(squares / squares.sum(), 4), scaling.columns, digits)


@dataclass(frozen=True, eq=False)
class QuadraticDiscriminant(Discriminant):
    """A quadratic discriminant analysis.

    Its parts are the classes `lev` with their `prior`, `counts` and `means`; the number of rows `N`; and for
    each class the triangle `scaling` that spheres it, and its covariance's log-determinant `ldet`. With
    `CV=True` it also has the leave-one-out `class_` and `posterior`.
    """

    _model: Quadratic

    @property
    def scaling(self) -> dict[str, pd.DataFrame]:
        names = self.model_data.names
        pairs = zip(self.lev, self._model.scaling, strict=True)
        return {level: table(one, names, numerals(len(names))) for level, one in pairs}

    @property
    def ldet(self) -> Floats:
        return self._model.ldet.copy()

    @public
    def predict(self, newdata: object = None, prior: Prior = None) -> Classification:
        """Classifies new rows, or the fit's own.

        Parameters
        ----------
        newdata
            A frame or matrix of new rows.
        prior
            The classes' probabilities; by default the fit's.

        Returns
        -------
        A report with `class_` and `posterior`.
        """
        return self._classified(self._model, newdata, prior)
