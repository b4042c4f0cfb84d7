"""ModelData whose rows stay in the partitions of a Dask DataFrame."""

import operator
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from rlike.arrays import Floats, Ints
from rlike.blas import sharing_blas
from rlike.design.assembly import FormulaData, model_rows
from rlike.design.evaluated import evaluated
from rlike.design.extras import Extras
from rlike.design.formula_design import FormulaDesign
from rlike.design.layout import Layout
from rlike.design.model_data import ModelData
from rlike.design.partitions.passes import keeps_partitions, partitions_of, reduce_partitions
from rlike.design.partitions.snapshot import Digests
from rlike.design.predictors import Predictors
from rlike.design.row_arguments import NO_WEIGHT, refuse_negative
from rlike.design.sources import PandasSource, needs_all_rows
from rlike.design.specification import Specification
from rlike.errors import InputError
from rlike.expressions.coerce import with_levels
from rlike.expressions.population import Population
from rlike.expressions.values import Factor, Value
from rlike.numerics.order_statistics import SpreadNumbers
from rlike.numerics.triangle import Triangle

T = TypeVar("T")
NO_ROWS = "No row is left once 'subset' is applied and rows with missing values are dropped."


def on_partition(specification: Specification, partition: pd.DataFrame) -> Specification:
    return replace(specification, source=PandasSource(partition))


def partition_rows(design: FormulaDesign, partition: pd.DataFrame) -> FormulaData:
    """One partition as ordinary rows in memory, under the design of them all."""
    specification = on_partition(design.specification, partition)
    frame = evaluated(specification, design.terms, design.memory)
    learned = [None if at in design.terms.groups else value for at, value in enumerate(design.values)]
    values = tuple(map(_coded_like, frame.variables, learned)) if frame.count else design.values
    own = replace(
        design,
        specification=specification,
        values=values,
        offset_argument=frame.offset,
        inputs=frame.scope.seen,
        row_count=len(partition),
        chosen=frame.chosen,
        positions=frame.positions,
    )
    data = model_rows(frame, own)
    if data.weights is not None and data.n:
        refuse_negative(data.weights, data.index)
    return data


def _coded_like(value: Value | None, learned: Value | None) -> Value | None:
    if isinstance(value, Factor) and isinstance(learned, Factor):
        return with_levels(value, learned.levels)
    return value


@dataclass(frozen=True)
class _Tally:
    """A pass's result. For each partition in order, its rows used and dropped, and the measure of them."""

    result: Any
    counts: list[tuple[int, int]]
    measures: list[tuple[int, int]]


class _NoRows(Predictors):
    """The columns of a model matrix, whose rows are out of reach."""

    def __init__(self, layout: Layout, has_offset: bool, extras: Extras | None) -> None:
        vars(self).update(
            layout=layout, checksums=(), extras=extras, **({} if has_offset else {"offset": None})
        )

    def __getattribute__(self, name: str) -> Any:
        is_rows = name in ("values", "labels", "positions", "offset") and name not in vars(self)
        return needs_all_rows() if is_rows else super().__getattribute__(name)

    def __getstate__(self) -> dict[str, object]:
        return vars(self)


class PartitionedData(ModelData[FormulaDesign]):
    """Whatever would need the rows themselves is an error that says so."""

    _frame: Any
    _snapshot: Digests
    _counts: list[tuple[int, int]]

    def __init__(self, frame: Any, design: FormulaDesign, snapshot: Digests) -> None:
        terms, specification = design.terms, design.specification
        vars(self).update(
            _frame=frame,
            _snapshot=snapshot,
            _counts=[],
            design=design,
            predictors=_NoRows(
                design.layout, bool(terms.offsets) or specification.offset is not None, design.extras
            ),
            response_name=terms.response_name,
        )

    @property
    def response(self) -> Value | None:
        return needs_all_rows() if self.response_name else None

    @property
    def weights(self) -> Floats | None:
        return None if self.design.specification.weights is None else needs_all_rows()

    @property
    def is_partitioned(self) -> bool:
        return True

    @property
    def response_names(self) -> tuple[str, ...]:
        response = self.design.values[0] if self.response_name else None
        return ModelData(self.design, self.predictors, response, self.response_name).response_names

    @property
    def n(self) -> int:
        return sum(used for used, _ in self._counted())

    @property
    def omitted_count(self) -> int:
        return sum(dropped for _, dropped in self._counted())

    def reduce(self, compute: Callable[[FormulaData], T], merge: Callable[[T, T], T]) -> T:
        return self._pass(compute, merge)

    def triangle(self) -> Triangle:
        self.check_width()
        triangle = self.reduce(ModelData.triangle, Triangle.merge)
        if not triangle.count:
            raise InputError(NO_WEIGHT)
        return triangle

    def fold_triangles(self, folds: Ints, count: int = 0) -> list[Triangle]:
        self.check_width()
        count = max(count, int(folds.max()) + 1)
        return self._pass(partial(_fold_triangles, count), _merged_folds, self._by_partition(folds))

    def fold_weights(self, folds: Ints) -> Floats:
        if self.design.specification.weights is None:
            return super().fold_weights(folds)
        return np.array([triangle.weight for triangle in self.fold_triangles(folds)])

    def population(self, numbers: Callable[[FormulaData], Floats]) -> Population:
        return SpreadNumbers(partial(self._reduce_numbers, numbers))

    def lazily(self, compute: Callable[[FormulaData], T], example: T) -> Any:
        """A Dask Series or DataFrame of each partition's result; `example` shows its columns."""
        self._counted()
        snapshot: Digests | None = self._snapshot
        if not keeps_partitions(self._frame):
            # How Dask splits these rows depends on what is computed from them, so check them all now.
            self._count()
            snapshot = None
        on_rows = partial(_on_rows, self._sent_design, snapshot, compute, example)
        return self._frame.map_partitions(on_rows, meta=example)

    def example(self) -> FormulaData:
        """The first partition that has a complete row."""
        for number, partition in enumerate(partitions_of(self._frame)):
            rows = partition.compute()
            self._snapshot.measure(rows, number)
            if len(rows) and (data := partition_rows(self.design, rows)).n:
                return data
        raise InputError("No row is complete.")

    def detached(self) -> "PartitionedData":
        """The design without the frame's graph, for workers that predict other rows."""
        return PartitionedData(None, self._sent_design, Digests(()))

    def __dask_tokenize__(self) -> str:
        """Dask would otherwise read every field, the rows among them, to name a task."""
        return uuid.uuid4().hex

    def take(self, rows: Ints) -> FormulaData:
        needs_all_rows()

    @property
    def _sent_design(self) -> FormulaDesign:
        return replace(
            self.design, specification=replace(self.design.specification, source=None, explicit_env=None)
        )

    def _count(self) -> None:
        self.reduce(operator.attrgetter("n"), operator.add)

    def _counted(self) -> list[tuple[int, int]]:
        if not self._counts:
            self._count()
        return self._counts

    def _by_partition(self, folds: Ints) -> list[Ints]:
        sizes = [used for used, _ in self._counted()]
        return np.split(folds.astype(np.min_scalar_type(-int(folds.max()) - 1)), np.cumsum(sizes[:-1]))

    def _reduce_numbers(
        self,
        numbers: Callable[[FormulaData], Floats],
        compute: Callable[[Floats], T],
        merge: Callable[[T, T], T],
    ) -> T:
        return self.reduce(partial(_of, compute, numbers), merge)

    def _pass(self, compute: Callable[..., T], merge: Callable[[T, T], T], *extras: Sequence[object]) -> T:
        tallied = partial(_tallied, self._sent_design, self._snapshot, compute)
        partitions = partitions_of(self._frame)
        numbers = range(len(partitions))
        tally = reduce_partitions(partitions, tallied, partial(_merged_tallies, merge), numbers, *extras)
        assert tally is not None
        self._snapshot.record(tally.measures)
        if tally.result is None:
            raise InputError(NO_ROWS)
        self._counts[:] = tally.counts
        return cast(T, tally.result)


def _tallied(
    design: FormulaDesign,
    snapshot: Digests,
    compute: Callable[..., Any],
    partition: pd.DataFrame,
    number: int,
    *extras: object,
) -> _Tally:
    measures = [snapshot.measure(partition, number)]
    if not len(partition):
        return _Tally(None, [(0, 0)], measures)
    data = partition_rows(design, partition)
    return _Tally(compute(data, *extras) if data.n else None, [(data.n, data.omitted_count)], measures)


def _merged_tallies(merge: Callable[[Any, Any], Any], first: _Tally, second: _Tally) -> _Tally:
    results = [tally.result for tally in (first, second) if tally.result is not None]
    result = reduce(merge, results) if results else None
    return _Tally(result, first.counts + second.counts, first.measures + second.measures)


def _of(compute: Callable[[Floats], T], numbers: Callable[[FormulaData], Floats], data: FormulaData) -> T:
    return compute(numbers(data))


def _fold_triangles(count: int, data: FormulaData, folds: Ints) -> list[Triangle]:
    return data.fold_triangles(folds, count)


def _merged_folds(first: list[Triangle], second: list[Triangle]) -> list[Triangle]:
    return list(map(Triangle.merge, first, second))


def _on_rows(
    design: FormulaDesign,
    snapshot: Digests | None,
    compute: Callable[[FormulaData], Any],
    example: Any,
    partition: pd.DataFrame,
) -> Any:
    if snapshot:
        snapshot.check_run(partition)
    data = None if partition.empty else partition_rows(design, partition)
    return sharing_blas(compute, data) if data and data.n else example
