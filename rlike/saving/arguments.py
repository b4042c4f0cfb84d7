"""The values that a fit was made from, as R lists that give each back in its own Python type.

A scalar is a vector of length one. Anything else is a list whose `kind` says how to read it. Only data is
stored: a function is stored by its name, and comes from a short list of rlike's or from the user's `env`.
"""

import inspect
import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from rlike.arguments import Setting
from rlike.arrays import array_in, is_labelled, unlabelled
from rlike.deferred import loaded
from rlike.design.sources import MappingSource, PandasSource, Source, as_source
from rlike.design.sparse import is_sparse
from rlike.errors import InputError
from rlike.expressions.convert import as_value
from rlike.expressions.foreign import column_names, library_of
from rlike.expressions.values import Logical, Matrix
from rlike.files.r_writer import RObject, RVector, character, r_list
from rlike.files.to_r import r_columns, r_frame, r_vector
from rlike.fits.fit import Fit
from rlike.fits.refitting import defaults_of
from rlike.formulas.nodes import Apply, Keyword, Name, Node, Number, String, Sum
from rlike.formulas.terms import Formula
from rlike.formulas.trees import check_tree_size

# A file can call these with arguments of its own, so none of them may read or write a file.
_COMPUTING = ("base", "expressions", "generics.results", "models", "regression")
# With one of these parameters a function could write a file, or reach the caller's own functions.
_REACHING = frozenset(("env", "formula", "data", "FUN", "file", "output", "out", "path"))
_LEAVES = {"name": Name, "string": String, "keyword": Keyword}


class MissingFunctionError(InputError):
    """A saved fit needs a function that the file cannot hold."""


@cache
def storable_functions() -> dict[str, Callable[..., Any]]:
    """The public functions that a file may name as values."""
    package = import_module("rlike")
    found = {name: getattr(package, name) for name in dir(package)}
    modules = tuple(f"rlike.{folder}" for folder in _COMPUTING)
    return {
        name: one
        for name, one in found.items()
        if inspect.isfunction(one)
        and one.__module__.startswith(modules)
        and not _REACHING & set(defaults_of(one))
    }


def _tagged(kind: str, **parts: RObject) -> RVector:
    return r_list({"kind": character(kind), **parts})


@dataclass(frozen=True)
class Writer:
    """`fit` stores a fit that is the argument of another call."""

    fit: Callable[[Fit], RVector]

    def value(self, value: Any, name: str) -> RObject:
        """`name` is the variable or argument that holds the value."""
        if value is None or isinstance(value, str | numbers.Real | np.bool_):
            return None if value is None else r_vector(value, name)
        if isinstance(value, Fit):
            return _tagged("fit", fit=self.fit(value))
        if isinstance(value, Formula):
            return _tagged(
                "formula", response=tree(value.response) if value.response else None, right=tree(value.right)
            )
        if isinstance(value, Setting):
            return self._setting(value, name)
        if isinstance(value, Source):
            return _tagged("table", **self.table(value))
        if isinstance(value, Mapping):
            values = [self.value(one, str(key)) for key, one in value.items()]
            return _tagged("mapping", keys=self.value(list(value), name), values=r_list(values))
        if isinstance(value, list | tuple | range):
            return self._sequence(value, name)
        if callable(value):
            ours = next((key for key, one in storable_functions().items() if one is loaded(value)), None)
            own = getattr(value, "__name__", "")
            if ours is None:
                return _tagged("user function", name=character(own if own.isidentifier() else name))
            return _tagged("function", name=character(ours))
        return self._array(value, name)

    def _setting(self, value: Setting, name: str) -> RVector:
        if value._made_by is None or value._made_by[0] not in storable_functions():
            raise InputError(f"'{name}' did not come straight from one of rlike's functions.")
        function, positional, named = value._made_by
        arguments = {"positional": self.value(positional, name), "named": self.value(named, name)}
        return _tagged("setting", name=character(function), **arguments)

    def _sequence(self, items: list[Any] | tuple[Any, ...] | range, name: str) -> RVector:
        kind = "tuple" if isinstance(items, tuple) else "list"
        if set(map(type, items)) in ({int}, {float}, {str}, {bool}):
            return _tagged(kind, values=r_vector(items, name))
        return _tagged(kind, values=r_list([self.value(one, name) for one in items]))

    def _array(self, value: Any, name: str) -> RVector:
        if isinstance(value, pd.DataFrame):
            return _tagged("frame", values=r_frame(value), columns=self.value(value.columns.tolist(), name))
        if isinstance(value, pd.Series):
            return _tagged("series", values=r_frame(value.to_frame(name)), name=self.value(value.name, name))
        if is_sparse(value):
            held = value.tocsc()
            parts = {"x": held.data, "i": held.indices, "p": held.indptr, "dim": np.array(held.shape)}
            return _tagged("sparse", **{key: r_vector(part, name) for key, part in parts.items()})
        if library_of(value) != "dask" and column_names(value) is not None:
            return self._array(as_source(value, name).to_pandas().reset_index(drop=True), name)
        return _tagged("scalar" if pd.api.types.is_scalar(value) else "array", values=r_vector(value, name))

    def table(self, source: Source) -> dict[str, RObject]:
        """The vectors as a data frame that R can use, and beside it the columns that are matrices."""
        vectors, matrices = {}, {}
        for name in source.names:
            try:
                value = as_value(source.column(name), name)
            except InputError:
                # Only a variable that the formula removes can be of such a type, and only its NAs count.
                value = Logical(-source.missing(name).astype(np.int8))
            if isinstance(value, Matrix):
                matrices[name] = r_vector(value, name)
            else:
                vectors[name] = r_vector(value, name)
        return {
            "data": r_columns(list(vectors), list(vectors.values()), source.index),
            "matrices": r_list(matrices) if matrices else None,
            "labelled": self.value(is_labelled(source.index), "labelled"),
        }


@dataclass(frozen=True)
class Reader:
    """Reads what a `Writer` wrote, once `readRDS` has made dicts, lists and arrays of it."""

    fit: Callable[[Any], Fit]
    env: Mapping[str, object]

    def value(self, stored: Any) -> Any:
        if not isinstance(stored, dict):
            return None if stored is None else stored.tolist()[0]
        kind, values = self.value(stored["kind"]), stored.get("values")
        name = self.value(stored.get("name"))
        match kind:
            case "fit":
                return self.fit(stored["fit"])
            case "formula":
                return Formula(stored["response"] and node_of(stored["response"]), node_of(stored["right"]))
            case "setting":
                maker = storable_functions()[name]
                return maker(*self.value(stored["positional"]), **self.value(stored["named"]))
            case "table":
                return self.table(stored)
            case "mapping":
                return dict(zip(self.value(stored["keys"]), map(self.value, stored["values"]), strict=True))
            case "list" | "tuple":
                items = (
                    list(map(self.value, values)) if isinstance(values, list) else stored["values"].tolist()
                )
                return items if kind == "list" else tuple(items)
            case "function":
                return storable_functions()[name]
            case "user function":
                return self.function(name)
        return self._array(kind, stored)

    def _array(self, kind: str, stored: Mapping[str, Any]) -> Any:
        match kind:
            case "frame":
                return stored["values"].set_axis(self.value(stored["columns"]), axis=1)
            case "series":
                return stored["values"].iloc[:, 0].rename(self.value(stored["name"]))
            case "sparse":
                return _sparse(stored)
            case "scalar":
                return stored["values"][0]
            case "array":
                return stored["values"]
        raise KeyError(kind)

    def function(self, name: str) -> object:
        found = self.env.get(name, self.env.get(name.replace(".", "_")))
        if not callable(found):
            raise MissingFunctionError(
                f"The fit uses the function '{name}', and a file holds no code. Pass it, as in "
                f"readRDS(file, env={{'{name}': {name}}}), or take the stored results with refit=False."
            )
        return found

    def table(self, stored: Mapping[str, Any]) -> Source:
        frame: pd.DataFrame = stored["data"]
        if not self.value(stored["labelled"]):
            frame = frame.set_axis(unlabelled(len(frame)))
        if not stored["matrices"]:
            return PandasSource(frame)
        matrices = {
            name: one.set_axis(frame.index) if isinstance(one, pd.DataFrame) else one
            for name, one in stored["matrices"].items()
        }
        return MappingSource({name: array_in(one) for name, one in frame.items()} | matrices, frame.index)


def _sparse(stored: Mapping[str, Any]) -> object:
    from scipy.sparse import csc_array

    matrix = csc_array((stored["x"], stored["i"], stored["p"]), shape=tuple(stored["dim"]))
    # Compiled code trusts the indices.
    matrix.check_format(full_check=True)
    return matrix


def tree(node: Node) -> RVector:
    """An expression as nested lists. Text would round its numbers to 15 digits."""
    match node:
        case Number(value, integer):
            return _tagged("integer" if integer else "number", value=RVector("double", [value]))
        case Name(text) | String(text) | Keyword(text):
            kind = next(key for key, leaf in _LEAVES.items() if isinstance(node, leaf))
            return _tagged(kind, value=character(text))
        case Apply(function, arguments, keywords):
            parts = r_list(list(map(tree, arguments)))
            return _tagged("call", value=character(function, *keywords), parts=parts)
        case Sum(first, rest):
            parts = r_list([tree(first), *(tree(part) for _, part in rest)])
            return _tagged("sum", value=character(*(sign for sign, _ in rest)), parts=parts)


def node_of(stored: Mapping[str, Any]) -> Node:
    node = _node(stored)
    check_tree_size(node)
    return node


def _node(stored: Mapping[str, Any]) -> Node:
    (kind,), value = stored["kind"].tolist(), stored["value"].tolist()
    parts = tuple(map(_node, stored.get("parts", ())))
    if kind == "call":
        return Apply(str(value[0]), parts, tuple(map(str, value[1:])))
    if kind == "sum":
        return Sum(parts[0], tuple(zip(map(str, value), parts[1:], strict=True)))
    if kind in ("number", "integer"):
        return Number(float(value[0]), kind == "integer")
    leaf: Node = _LEAVES[kind](str(value[0]))  # type: ignore[assignment]
    return leaf
