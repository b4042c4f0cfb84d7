"""Passes data between processes as raw doubles and a JSON index, which R and any NumPy read alike."""

import json

import numpy as np
import pandas as pd


def _write_value(value, file):
    if isinstance(value, pd.DataFrame):
        return {"kind": "frame", "columns": {name: _write_value(value[name], file) for name in value}}
    if np.isscalar(value):
        return {"kind": "scalar", "value": value}
    if isinstance(value, pd.Series) and not pd.api.types.is_numeric_dtype(value):
        factor = pd.Categorical(value)
        kind = "factor" if value.dtype == "category" else "text"
        return _write_value(factor.codes, file) | {"kind": kind, "levels": list(map(str, factor.categories))}
    array = np.asarray(value)
    array.astype(float, copy=False).ravel("F").tofile(file)
    order = "F" if array.flags.f_contiguous else "C"
    return {"kind": "array", "shape": array.shape, "dtype": array.dtype.name, "order": order}


def _read_value(entry, file):
    if entry["kind"] == "frame":
        return pd.DataFrame({name: _read_value(column, file) for name, column in entry["columns"].items()})
    if entry["kind"] == "scalar":
        return entry["value"]
    array = np.fromfile(file, count=np.prod(entry["shape"])).reshape(entry["shape"], order="F")
    array = array.astype(entry["dtype"], order=entry["order"], copy=False)
    if entry["kind"] == "array":
        return array
    factor = pd.Categorical.from_codes(array, entry["levels"])
    return factor if entry["kind"] == "factor" else np.asarray(factor)


def write(data, stem):
    with open(f"{stem}.bin", "wb") as numbers, open(f"{stem}.json", "w") as index:
        json.dump({name: _write_value(value, numbers) for name, value in data.items()}, index)


def read(stem):
    with open(f"{stem}.bin", "rb") as numbers, open(f"{stem}.json") as index:
        return {name: _read_value(entry, numbers) for name, entry in json.load(index).items()}
