"""From R's objects to those of pandas, NumPy and Python."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray
from rdata.parser import RObjectType

from rlike.arrays import Floats, array_in, numbered, numerals
from rlike.errors import InputError
from rlike.expressions import coerce
from rlike.expressions.carried import carrying
from rlike.expressions.value_labels import ValueLabels, with_labels
from rlike.expressions.values import Contrast
from rlike.files import r_times
from rlike.files.descriptions import describe
from rlike.files.marks import with_own_labels, with_own_type
from rlike.files.r_nodes import Node

_Type = RObjectType
_WITHOUT_EQUIVALENT = {
    **dict.fromkeys((_Type.CLO, _Type.BUILTIN, _Type.SPECIAL), "function"),
    **dict.fromkeys((_Type.LANG, _Type.SYM, _Type.EXPR, _Type.PROM, _Type.DOT, _Type.BCODE), "expression"),
    **dict.fromkeys((_Type.GLOBALENV, _Type.BASEENV, _Type.EMPTYENV, _Type.NAMESPACE), "environment"),
    **dict.fromkeys((_Type.EXTPTR, _Type.WEAKREF), "pointer"),
    _Type.MISSINGARG: "missing argument",
}
_NULL_SLOT = "\x01NULL\x01"
_NOT_SLOTS = ("class", ".S3Class", "names", "dim", "dimnames")
_DESCRIPTIONS = ("label", "labels", "units")


@dataclass(frozen=True)
class Unconverted:
    """Stands where a file holds something with no equivalent in Python, or that could not be read."""

    kind: str
    reason: str = ""

    def __repr__(self) -> str:
        return f"<R {self.kind}: {self.reason}>" if self.reason else f"<R {self.kind}>"


@dataclass(frozen=True)
class Place:
    """Where in a file the conversion is, as R would spell it, with the records that all its places share.

    `unconverted` lists the places of R's code and pointers, and `losses` has a sentence for each other thing
    that was not kept. `environments` are those already met, since one may hold itself.
    """

    path: str
    unconverted: list[str] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)
    environments: dict[int, dict[str, Any]] = field(default_factory=dict)

    def within(self, key: str | int) -> Self:
        step = f"[[{key}]]" if isinstance(key, int) else f"${key}" if self.path else key
        return replace(self, path=self.path + step)

    def report(self, loss: str) -> None:
        self.losses.append(f"{self.name} {loss}.")

    @property
    def name(self) -> str:
        return f"'{self.path}'" if self.path else "The object"


def convert(node: Node, place: Place) -> Any:
    """The Python equivalent of an R object. A part that has none becomes an `Unconverted`."""
    if node.is_null or (node.type is _Type.SYM and node.symbol == _NULL_SLOT):
        return None
    if node.type in _WITHOUT_EQUIVALENT:
        place.unconverted.append(place.path)
        return Unconverted("formula" if "formula" in node.classes else _WITHOUT_EQUIVALENT[node.type])
    if node.type is _Type.ENV:
        return _environment(node, place)
    if node.type is _Type.LIST:
        cells = list(node.cells())
        return _list([item for _, item in cells], [name for name, _ in cells], place)
    if node.type is _Type.VEC and "data.frame" in node.classes:
        return with_own_labels(_data_frame(node, place), node, partial(_elements, place=place))
    if _has_slots(node):
        return {name: contained(slot, place.within(name)) for name, slot in _slots(node)} | (
            {} if node.type is _Type.S4 else {".Data": _shaped(_elements(node, place), node, place)}
        )
    if _is_list(node) and "dim" not in node.attributes:
        return _list(node.items(), node.texts("names"), place)
    return with_own_labels(
        _shaped(_elements(node, place), node, place), node, partial(_elements, place=place)
    )


def contained(node: Node, place: Place) -> Any:
    """As `convert`, for one object among others: its failure is reported, and does not block the rest."""
    try:
        return convert(node, place)
    except Exception as error:  # R lets any object claim any class, so any step can fail
        reason = str(error) if isinstance(error, InputError) else f"It is malformed ({error!r})."
        place.losses.append(f"{place.name} was not read. {reason}")
        return Unconverted("object", reason)


def _is_list(node: Node) -> bool:
    return node.type is _Type.VEC and "POSIXlt" not in node.classes


def _slots(node: Node) -> list[tuple[str, Node]]:
    skipped = ("class",) if node.type is _Type.S4 else _NOT_SLOTS
    return [(name, slot) for name, slot in node.attributes.items() if name not in skipped]


def _has_slots(node: Node) -> bool:
    """Whether it is an S4 object that is more than a vector of an S3 class."""
    return node.type is _Type.S4 or (node.is_s4 and ".S3Class" not in node.attributes and bool(_slots(node)))


def _environment(node: Node, place: Place) -> dict[str, Any]:
    if id(node.stored) not in place.environments:
        variables = place.environments[id(node.stored)] = {}
        variables.update({name: contained(one, place.within(name)) for name, one in node.variables().items()})
    return place.environments[id(node.stored)]


def _items(items: Sequence[Node], names: Sequence[str], place: Place) -> Any:
    keys = (name or at for at, name in enumerate(names or [""] * len(items), 1))
    converted = (contained(item, place.within(key)) for item, key in zip(items, keys, strict=True))
    return np.fromiter(converted, object, len(items))


def _list(items: Sequence[Node], names: Sequence[str], place: Place) -> Any:
    values = _items(items, names, place)
    if not any(names):
        return list(values)
    if all(names) and len(set(names)) == len(names):
        return dict(zip(names, values, strict=True))
    # A dict would lose the elements whose names are blank or repeated.
    return pd.Series(values, pd.Index(names), dtype=object)


def _elements(node: Node, place: Place) -> Any:
    """A vector as a flat array of the type that its class calls for."""
    return with_own_type(_by_class(node, place), node, partial(_elements, place=place))


def _by_class(node: Node, place: Place) -> Any:
    classes, zone = node.classes, "".join(node.texts("tzone")[:1])
    if _is_list(node):
        return _items(node.items(), node.texts("names"), place)
    if node.type is _Type.VEC:
        fields = zip(node.texts("names"), node.items(), strict=True)
        numbers = {name: part.floats() for name, part in fields if part.type is not _Type.STR}
        return r_times.clock_readings(numbers, zone, place.report)
    if "factor" in classes:
        return _factor(node, place)
    if "Date" in classes:
        return r_times.dates(node.floats(), place.report)
    if "POSIXct" in classes:
        return r_times.instants(node.floats(), zone, place.report)
    if "integer64" in classes:
        integers = node.values().view(np.int64)
        return pd.arrays.IntegerArray(integers, integers == np.iinfo(np.int64).min)
    values = _atomic(node)
    if "haven_labelled_spss" in classes:
        values = _without_declared_missing(values, node)
    return _with_value_labels(values, node) if "labels" in node.attributes else values


def _with_value_labels(values: Any, node: Node) -> Any:
    """As in haven. Other packages use the attribute for other things, so it must be named codes."""
    labels = node.attributes["labels"]
    if not (labels.is_atomic and "names" in labels.attributes) or "dim" in node.attributes:
        return values
    if {node.type, labels.type} not in ({_Type.STR}, {_Type.INT}, {_Type.REAL}, {_Type.INT, _Type.REAL}):
        return values
    codes = [None if pd.isna(code) else code for code in _atomic(labels).tolist()]
    return with_labels(values, ValueLabels(tuple(zip(codes, labels.texts("names"), strict=True))))


def _atomic(node: Node) -> Any:
    if node.type is _Type.REAL:
        return node.floats()
    values = node.values()
    if node.type is _Type.STR:
        return array_in(pd.Series(np.where(pd.isna(values), np.nan, values), dtype="str"))
    if node.type is _Type.CPLX:
        return np.where(np.isnan(values.real), np.nan, values)
    if not np.ma.is_masked(values):
        return np.array(values, np.int64 if node.type is _Type.INT else None)
    if node.type is _Type.LGL:
        return pd.arrays.BooleanArray(np.ma.getdata(values), np.ma.getmaskarray(values))
    return node.floats()


def _without_declared_missing(values: Any, node: Node) -> Any:
    """Makes NA of the codes, such as 99, that SPSS declares missing. In R, is.na is true of them."""
    column, attributes = pd.Series(values), node.attributes
    missing = column.isin(attributes["na_values"].values() if "na_values" in attributes else [])
    if "na_range" in attributes:
        missing |= column.between(*attributes["na_range"].floats())
    return array_in(column.mask(missing))


def _factor(node: Node, place: Place) -> pd.Categorical:
    # addNA makes NA a level, which a Categorical can hold only as text. Old files may repeat a level.
    factor = coerce.labelled(np.maximum(np.ma.filled(node.values(), 0), 0) - 1, node.texts("levels"))
    levels = pd.Index(factor.levels, dtype="str")
    column = pd.Categorical.from_codes(factor.codes, levels, "ordered" in node.classes)
    own = node.attributes.get("contrasts")
    if own is None:
        return column
    if own.type is _Type.STR:
        return carrying(column, own.labels()[0])
    if not own.is_atomic or len(_shape(own)) != 2 or _shape(own)[0] != len(levels):
        place.report("has contrasts that are not a plain matrix with a row for each level; they were dropped")
        return column
    matrix = own.floats().reshape(_shape(own), order="F")
    suffixes = _dimnames(own)[1]
    return carrying(
        column, Contrast(matrix, tuple(numerals(matrix.shape[1]) if suffixes is None else suffixes))
    )


def _shape(node: Node) -> tuple[int, ...]:
    return tuple(map(int, node.attributes["dim"].values())) if "dim" in node.attributes else ()


def _dimnames(node: Node) -> list["pd.Index[Any] | None"]:
    """The labels along each dimension, under that dimension's name."""
    stored = node.attributes.get("dimnames")
    if stored is None:
        return [None] * len(_shape(node))
    titles = stored.texts("names") or [""] * len(stored.items())
    return [
        None if labels.is_null else pd.Index(labels.labels(), name=title or None)
        for labels, title in zip(stored.items(), titles, strict=True)
    ]


def _row_labels(node: Node, count: int, place: Place) -> Any:
    """An Index of a vector's names, or of the times of a ts, zoo or xts series. None if it has neither."""
    attributes = node.attributes
    if "tsp" in attributes:
        start, _, frequency = attributes["tsp"].floats()
        return pd.Index(start + np.arange(count) / frequency)
    if "zoo" in node.classes:
        return pd.Index(_zoo_times(attributes["index"], place))
    if "POSIXlt" in node.classes:
        node = node.items()[node.texts("names").index("year")]
    return pd.Index(node.texts("names")) if "names" in node.attributes else None


def _zoo_times(index: Node, place: Place) -> Any:
    """The times of a zoo or xts series. xts stores seconds, whatever the class that it shows."""
    if "Date" in index.texts("tclass"):
        return r_times.dates(index.floats() // 86_400, place.report)
    if "tclass" in index.attributes:
        return r_times.instants(index.floats(), "".join(index.texts("tzone")[:1]), place.report)
    return _elements(index, place)


def _shaped(values: Any, node: Node, place: Place) -> Any:
    """The flat elements in the object's dimensions, and labelled if it has any names."""
    shape = _shape(node) or (len(values),)
    labels = _dimnames(node) or [None]
    if labels[0] is None:
        labels[0] = _row_labels(node, shape[0], place) if len(shape) == 1 or node.classes else None
    if len(shape) > 1:
        values = _as_numpy(values).reshape(shape, order="F")
    if all(one is None for one in labels):
        return values
    axes = [numbered(size) if one is None else one for one, size in zip(labels, shape, strict=True)]
    if len(shape) > 2:
        titles = [axis.name for axis in axes]
        names = [one if one and titles.count(one) == 1 else f"dim_{at}" for at, one in enumerate(titles)]
        return xarray.DataArray(values, [axis.to_numpy() for axis in axes], names)
    return pd.Series(values, axes[0]) if len(shape) == 1 else pd.DataFrame(values, axes[0], axes[1])


def _as_numpy(values: Any) -> Any:
    if isinstance(values, pd.arrays.BooleanArray):
        floats: Floats = values.to_numpy(np.float64, na_value=np.nan)
        return floats
    return values if isinstance(values, np.ndarray) else np.asarray(values, object)


def _data_frame(node: Node, place: Place) -> pd.DataFrame:
    parts = _named_parts(node)
    columns = [pair for name, part in parts for pair in _columns(name, part, place.within(name))]
    index = _row_names(node, len(columns[0][1]) if columns else 0)
    for name, values in columns:
        if len(values) != len(index):
            raise InputError(f"The column '{name}' has {len(values):,} values for {len(index):,} rows.")
    # Keyed by position, since R allows two columns of one name.
    frame = pd.DataFrame({at: pd.Series(values, copy=False) for at, (_, values) in enumerate(columns)})
    frame = frame.set_axis(index) if columns else pd.DataFrame(index=index)
    frame.columns = pd.Index([name for name, _ in columns], dtype="str")
    for attribute in _DESCRIPTIONS:
        described = [
            (name, part.attributes[attribute]) for name, part in parts if attribute in part.attributes
        ]
        describe(frame, attribute, {name: _description(one) for name, one in described if one.is_atomic})
    return frame


def _named_parts(node: Node) -> list[tuple[str, Node]]:
    parts = node.items()
    return list(zip(node.texts("names") or numerals(len(parts)), parts, strict=True))


def _description(node: Node) -> str | dict[str, Any]:
    """A column's label or units as text, or its value labels as a dict from label to code."""
    if "names" not in node.attributes:
        return " ".join(node.labels())
    return dict(zip(node.texts("names"), _atomic(node).tolist(), strict=True))


def _columns(name: str, node: Node, place: Place) -> Iterator[tuple[str, Any]]:
    """One column, or several for a matrix, a frame or a record, under the names that R prints for them."""
    if node.type is _Type.VEC and {"data.frame", "vctrs_rcrd"} & set(node.classes):
        parts = [pair for key, part in _named_parts(node) for pair in _columns(key, part, place.within(key))]
    elif not (node.is_atomic or node.type is _Type.VEC):
        place.report("is not a vector, and was left out of its data frame")
        return
    else:
        parts = _vector_parts(node, place)
    for key, values in parts:
        yield name if len(parts) == 1 else f"{name}.{key}", values


def _vector_parts(node: Node, place: Place) -> list[tuple[str, Any]]:
    values, shape = _elements(node, place), _shape(node)
    if len(shape) > 1:
        names = _dimnames(node)[1] if len(shape) == 2 else None
        keys = numerals(int(np.prod(shape[1:]))) if names is None else names
        return [(key, values[at * shape[0] : (at + 1) * shape[0]]) for at, key in enumerate(keys)]
    if not _has_slots(node):
        return [("", values)]
    # Slots that run along the rows hold part of each value, as the hours of lubridate's Period do.
    slots = [(key, _elements(slot, place)) for key, slot in _slots(node) if slot.is_atomic]
    return [("Data", values), *((key, slot) for key, slot in slots if len(slot) == len(values))]


def _row_names(node: Node, count: int) -> "pd.Index[Any]":
    stored = node.attributes.get("row.names")
    if stored is None or stored.is_null or not len(values := stored.values()):
        return numbered(count)
    if stored.type is _Type.STR:
        return pd.Index(stored.labels())
    # R stores the row names 1 to n as the pair NA, ±n.
    numbers = stored.floats()
    return numbered(abs(int(numbers[1]))) if np.isnan(numbers[0]) else pd.Index(np.asarray(values, np.int64))
