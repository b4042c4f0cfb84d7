"""What every fitter starts from: predictors, response and weights, and the triangle of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Generic, Protocol, TypeAlias, TypeVar, cast

import numpy as np
import pandas as pd

from rlike.arrays import Floats, Ints
from rlike.design.predictors import Predictors
from rlike.design.sources import Index
from rlike.design.variables import rows_of
from rlike.errors import InputError, LimitError, listing
from rlike.expressions.population import InMemory, Population
from rlike.expressions.values import Factor, Matrix, Value, array_of
from rlike.numerics.blocks import Rows
from rlike.numerics.elimination import eliminated_triangle
from rlike.numerics.triangle import Triangle, triangle_of, triangles_by_fold, triangles_of_runs

MAX_TRIANGLE_COLUMNS = 10_000
# Each thread holds the cross-products of every fold.
_MOST_FOLD_CELLS = 500_000


class Design(Protocol):
    """What a fit learned about its predictors, so that it can read new rows in the same way."""

    def read(self, newdata: object, argument: str = "newdata") -> Predictors: ...


D = TypeVar("D", bound=Design, covariant=True)
T = TypeVar("T")


@dataclass(frozen=True)
class ModelData(Generic[D]):
    """The complete rows of a model. `response` and `weights` have one entry for each."""

    design: D
    predictors: Predictors
    response: Value | None
    response_name: str
    weights: Floats | None = None

    @property
    def n(self) -> int:
        """The number of rows, those of weight zero included."""
        return self.predictors.n

    @property
    def names(self) -> tuple[str, ...]:
        return self.predictors.layout.names

    @property
    def intercept(self) -> bool:
        return self.predictors.layout.intercept

    @property
    def offset(self) -> Floats | None:
        return self.predictors.offset

    @property
    def index(self) -> Index:
        return self.predictors.index

    @property
    def omitted_count(self) -> int:
        """The number of rows dropped for missing values."""
        return len(getattr(self.design, "omitted", ()))

    @property
    def is_partitioned(self) -> bool:
        """Whether the rows are those of a Dask DataFrame, which only `reduce` and the triangles reach."""
        return False

    @property
    def is_wide(self) -> bool:
        """Whether the rows themselves are smaller than their triangle."""
        return not self.is_partitioned and self.n <= len(self.names)

    @cached_property
    def responses(self) -> Floats:
        """The response as numbers, a column for each. Never write to it."""
        if self.response is None:
            raise InputError("The formula has no response. Write one before the '~'.")
        if isinstance(self.response, Factor):
            raise InputError(
                f"The response '{self.response_name}' is categorical ({listing(self.response.levels)}), "
                "and this model needs numbers. For two classes use glm() with family=binomial."
            )
        numbers = np.asarray(array_of(self.response), dtype=np.float64)
        return numbers if numbers.ndim == 2 else numbers[:, None]

    @cached_property
    def is_binary(self) -> bool:
        """Whether each response of positive weight is 0 or 1."""
        y = self.responses if self.weights is None else self.responses[self.weights > 0]
        return bool(np.count_nonzero(y) == np.count_nonzero(y == 1))

    @property
    def response_names(self) -> tuple[str, ...]:
        count = self.responses.shape[1]
        if count == 1 or not isinstance(self.response, Matrix):
            return (self.response_name,)
        return self.response.names or ("",) * count

    @property
    def y(self) -> Floats:
        """The response of a model that takes only one."""
        if self.responses.shape[1] != 1:
            raise InputError(f"The response '{self.response_name}' has several columns, and this takes one.")
        return self.responses[:, 0]

    def y_less_offset(self) -> Floats:
        """What the columns have to explain. Never write to it."""
        return self.y if self.offset is None else self.y - self.offset

    def rows(self) -> Rows:
        """[X, y - offset] with the weights."""
        x, responses, offset, weights = self.predictors.rows(), self.responses, self.offset, self.weights

        def fill(out: Floats, span: slice) -> Floats | None:
            out[:] = responses[span] if offset is None else responses[span] - offset[span, None]
            return None if weights is None else weights[span]

        return x.beside(responses.shape[1], fill)

    def reduce(self, compute: Callable[["ModelData[D]"], T], merge: Callable[[T, T], T]) -> T:
        """One pass: `compute` on each part of the rows, with the results merged in order.

        Rows in memory are one part. Code that reaches rows only through this also runs on Dask.
        """
        return compute(self)

    def triangle(self) -> Triangle:
        """The triangle of `rows()`, in one pass."""
        return self.triangle_of(self.rows())

    def fold_triangles(self, folds: Ints, count: int = 0) -> list[Triangle]:
        """A triangle for each fold, given each row's fold from 0; at least `count` of them."""
        self.check_width()
        count, rows = max(count, int(folds.max()) + 1), self.rows()
        found: list[Triangle | None] = [None] * count
        if (
            len(rows.segments()) > 1
            and count * rows.width**2 < _MOST_FOLD_CELLS
            and self.n > count * rows.width
        ):
            found = triangles_by_fold(rows, folds, count)
            if all(found):
                return cast(list[Triangle], found)
        # Sorted by fold once, so that a borrowed array is hashed once.
        rows = self.take(np.argsort(folds, kind="stable")).rows()
        sizes = np.bincount(folds, minlength=count)
        with np.errstate(over="ignore", invalid="ignore"):
            runs = triangles_of_runs(rows, sizes) if self.weights is None else None
        if runs and np.isfinite([run.factor for run in runs]).all():
            return runs
        spans = pairwise([0, *np.cumsum(sizes).tolist()])
        return [
            known or self.triangle_of(rows.between(*span)) for known, span in zip(found, spans, strict=True)
        ]

    def fold_weights(self, folds: Ints) -> Floats:
        return np.bincount(folds, self.weights).astype(float)

    def population(self, numbers: Callable[["ModelData[D]"], Floats]) -> Population:
        """A number for each row, such as its residual, for exact quantiles."""
        return InMemory(numbers(self))

    def fingerprint(self) -> int:
        """A hash of the rows' labels, responses and weights, whatever their order and partitions."""
        return self.reduce(_fingerprint, int.__add__) % (1 << 64)

    def take(self, rows: Ints) -> "ModelData[D]":
        """These rows, counted from 0, under the same design."""
        return replace(
            self,
            predictors=self.predictors.take(rows),
            response=None if self.response is None else rows_of(self.response, rows),
            weights=None if self.weights is None else self.weights[rows],
        )

    def check_width(self) -> None:
        """Refuses a model whose triangle would be too large."""
        if len(self.names) > MAX_TRIANGLE_COLUMNS:
            widths = self.predictors.layout.widths
            widest = self.names[sum(widths[: widths.index(max(widths))])]
            hint = f" Its widest term has {max(widths):,}, starting with '{widest}'." * (max(widths) > 1)
            raise LimitError(
                f"The model has {len(self.names):,} columns, and the limit is {MAX_TRIANGLE_COLUMNS:,}.{hint}"
            )

    def triangle_of(self, rows: Rows) -> Triangle:
        """For rows that start with the predictors: within the limits, and finite."""
        self.check_width()
        with np.errstate(over="ignore", invalid="ignore"):
            triangle = (rows.compact and eliminated_triangle(rows.compact)) or triangle_of(rows)
        finite = np.isfinite(triangle.factor.diagonal())
        if np.count_nonzero(finite) < len(finite):
            name = (*self.names, *self.response_names)[int(finite.argmin())]
            raise InputError(f"The values of '{name}' are too large for floating point. Rescale it.")
        return triangle


AnyData: TypeAlias = ModelData[Design]


def _fingerprint(data: AnyData) -> int:
    assert data.response is not None
    rows = pd.DataFrame(array_of(data.response), index=data.index, dtype=float)
    rows["weight"] = 1.0 if data.weights is None else data.weights
    return int(pd.util.hash_pandas_object(rows).to_numpy().sum())
