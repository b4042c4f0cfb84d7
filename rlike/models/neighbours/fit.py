"""knn_reg: regression by nearest neighbours, as in R's FNN package."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public, whole_number
from rlike.arrays import Floats, Labelled
from rlike.design.frame import formula_data
from rlike.design.matrices import matrix_data
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.design.scope import Environment
from rlike.design.sources import as_source, needs_all_rows
from rlike.design.specification import Respecified, RowArgument, specify
from rlike.errors import ArgumentError, InputError, listing
from rlike.fits.formula_or_matrix import renamed
from rlike.fits.refitting import record_fit
from rlike.fits.rules import PredictionRule
from rlike.formulas.terms import Formula
from rlike.models.neighbours.search import neighbour_means
from rlike.reports.base import Section
from rlike.reports.tidy import one_row
from rlike.resampling.tunable import Tunable
from rlike.resampling.tuning import Tuning
from rlike.row_results import row_vector
from rlike.rtext import format_number, numeric_vector

_USUAL_LARGEST_K = 30
_WITH_FORMULA = ("formula", "data", "test", "k", "algorithm", "subset", "na_action", "contrasts", "env")


@public
def knn_reg(
    train: object,
    test: object = None,
    y: object = None,
    k: int = 3,
    algorithm: str = "kd_tree",
    *,
    data: object = None,
    subset: RowArgument = None,
    na_action: object = "na.omit",
    contrasts: Mapping[str, object] | None = None,
    env: Environment | None = None,
) -> "NeighboursFit":
    """Predicts each row of `test` by the mean of `y` over the `k` nearest rows of `train`.

    Distances are Euclidean, on the columns as they are. Of rows equally far, the earlier is the nearer.

    Parameters
    ----------
    train
        A matrix or frame of predictors, or a formula.
    test
        The rows to predict. Without it, each training row is predicted from the others. After a formula,
        this place can hold the data.
    y
        The response that goes with a matrix.
    k
        The number of neighbours.
    algorithm
        R's name for the search. All give the same answer, and "brute" never builds a tree.
    data, subset, na_action, contrasts, env
        With a formula, as in `lm`.

    Returns
    -------
    A fit with the predictions in `pred`.

    >>> from rlike import data, knn_reg
    >>> knn_reg([1, 2, 4, 8], [[3.5], [7]], y=[10, 20, 40, 80], k=2)
    Prediction:
    [1] 30 60
    >>> cars = data("mtcars")
    >>> knn_reg("mpg ~ wt", data=cars, k=1).predict(cars[:2]).tolist()
    [21.0, 21.0]
    """
    call = record_fit(knn_reg, locals(), code=("train", "subset"))
    if isinstance(train, str | Formula):
        if y is not None:
            raise ArgumentError("The formula names the response, so leave out 'y'.")
        if data is None and not isinstance(train, Respecified):
            data, test = test, None  # As in every other formula call, the data can come second.
            call = renamed(call, _WITH_FORMULA, test="data")
        variables = formula_data(
            specify(train, data, subset, na_action=na_action, contrasts=contrasts, env=env)
        )
        if variables.is_partitioned:
            needs_all_rows("knn_reg()")
        if variables.offset is not None or not variables.names:
            raise InputError("knn_reg() takes a formula with predictors and no offset.")
        # The fit keeps only the columns of the test rows that it uses.
        test = (
            None
            if test is None
            else as_source(test, "test").only(variables.design.inputs).snapshot(variables.design.inputs)
        )
        call = replace(renamed(call, _WITH_FORMULA, train="formula"), options={**call.options, "test": test})
        # It may only be wanted for predict(), so its leave-one-out search waits.
        return NeighboursFit(call, variables, *_settings(variables, test, k, algorithm))
    if y is None or data is not None or subset is not None or contrasts is not None:
        raise ArgumentError("knn_reg() takes a matrix with the response 'y', or a formula with 'data'.")
    rows = matrix_data(train, y, arguments=("train", "y"))
    fit = NeighboursFit(call, rows, *_settings(rows, test, k, algorithm))
    _ = fit._predictions
    return fit


def _settings(
    rows: AnyData, test: object, k: object, algorithm: object
) -> tuple[int, bool, Predictors | None]:
    brute = match_option(algorithm, "algorithm", ("kd_tree", "cover_tree", "brute")) == "brute"
    queries = None if test is None else _complete(rows.design.read(test, "test"))
    return _checked_k(k, len(rows.y), leaves_one_out=queries is None), brute, queries


def _complete(test: Predictors) -> Predictors:
    unusable = ~np.isfinite(test.dense())
    if unusable.any():
        column = int(unusable.any(axis=0).argmax())
        raise InputError(
            f"The column '{test.layout.names[column]}' of 'test' is missing or infinite in row "
            f"{listing(test.index[unusable[:, column]].tolist(), 3)}. Drop or fill those rows."
        )
    return test


def _checked_k(k: object, n: int, leaves_one_out: bool = False) -> int:
    count = whole_number(k, "k")
    if count > n - leaves_one_out:
        others = ", one of which is left out" if leaves_one_out else ""
        raise InputError(f"'k' is {count:,}, but there are only {n:,} training rows{others}.")
    return count


def _means(brute: bool, train: AnyData, queries: Predictors | None, ks: Floats) -> Floats:
    counts = np.array([_checked_k(k, train.n, queries is None) for k in ks.tolist()])
    points = None if queries is None else queries.dense()
    return neighbour_means(train.predictors.dense(), train.y, points, counts, brute)


@dataclass(frozen=True, eq=False)
class NeighboursFit(Tunable):
    """A regression on the `k` nearest neighbours.

    `pred` holds the `n` predictions. If they are of the training rows, each from the others, then
    `residuals` are their errors, `PRESS` is the sum of their squares, and `R2Pred` the R-squared from that.
    With test rows those three are None.
    """

    k: int
    _brute: bool
    _test: Predictors | None

    @property
    def n(self) -> int:
        """The number of rows in `pred`."""
        return (self._test or self.model_data).n

    @property
    def pred(self) -> "pd.Series[float]":
        return row_vector(self._predictions, (self._test or self.model_data).index)

    @property
    def residuals(self) -> "pd.Series[float] | None":  # type: ignore[override]  # As in FNN.
        """The errors of predicting each row from the others."""
        return None if self._test else self.per_row(self.model_data.y - self._predictions)

    @property
    def PRESS(self) -> float | None:
        return None if self._test else float(((self.model_data.y - self._predictions) ** 2).sum())

    @property
    def R2Pred(self) -> float | None:
        if self.PRESS is None:
            return None
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(1 - self.PRESS / (self.model_data.y.var() * self.n))

    def nobs(self) -> int:
        """The number of training rows."""
        return self.model_data.n

    def resid(self) -> "pd.Series[float] | None":  # type: ignore[override]
        """The errors of predicting each row from the others."""
        return self.residuals

    @public
    def predict(self, newdata: object = None, k: int | None = None) -> Labelled:
        """Predictions for new rows. Without any, for the training rows, each of them its own neighbour.

        Parameters
        ----------
        newdata
            A frame of new rows. By default the fit's own rows are used.
        k
            The number of neighbours; by default the fit's.

        Returns
        -------
        A Series labelled by row.
        """
        return self._predicted(newdata, self._rule(k))

    def tuning(self) -> Tuning:
        rows = self.model_data
        # Even two folds leave half of the rows.
        largest = max(1, min(max(_USUAL_LARGEST_K, 2 * self.k), rows.n // 2))
        return Tuning(
            rows,
            None,
            "k",
            np.arange(largest, 0, -1),
            chosen=self.k,
            predict=partial(_means, self._brute),
            left_out=lambda ks: (rows.y[:, None] - _means(self._brute, rows, None, ks)) ** 2,
            is_count=True,
            simpler_when_larger=True,
        )

    def tidy(self) -> pd.DataFrame:
        """A row for each prediction in `pred`, since there are no coefficients."""
        frame = pd.DataFrame(
            {"row": (self._test or self.model_data).index.to_flat_index(), "estimate": self._predictions}
        )
        return frame if self._test else frame.assign(residual=self.model_data.y - self._predictions)

    def glance(self) -> pd.DataFrame:
        """One row with `k`, the leave-one-out `PRESS` and `R2Pred`, and the number of rows."""
        press, r_squared = (np.nan if value is None else value for value in (self.PRESS, self.R2Pred))
        return one_row({"k": self.k, "PRESS": press, "R2Pred": r_squared, "nobs": self.nobs()})

    def _rule(self, k: int | None = None) -> PredictionRule:
        count = self.k if k is None else _checked_k(k, self.model_data.n)
        return PredictionRule(partial(_means, self._brute, self.model_data, ks=np.array([count])))

    @cached_property
    def _predictions(self) -> Floats:
        return _means(self._brute, self.model_data, self._test, np.array([self.k]))[:, 0]

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        if self.PRESS is None or self.R2Pred is None:
            yield "Prediction:"
            yield numeric_vector(self._predictions, None, digits)
        else:
            yield f"PRESS =  {format_number(self.PRESS, digits)} "
            yield f"R2-Predict =  {format_number(self.R2Pred, digits)} "
