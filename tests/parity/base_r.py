"""The bits of base R that the cases use to prepare inputs. Not part of rlike's API.

A case's call to a function defined here is spelled `r.name(...)`; every other name is rlike's.
"""

import builtins
import keyword

import numpy as np
import pandas as pd

NA, Inf = np.nan, np.inf
abs, exp, log, sin, sqrt, round = np.abs, np.exp, np.log, np.sin, np.sqrt, np.round


def c(*parts):
    if len(parts) == 1 and isinstance(parts[0], dict):
        return pd.Series(parts[0])
    items = [item for part in parts for item in np.atleast_1d(np.asarray(part, dtype=object))]
    return items if any(isinstance(item, str) for item in items) else np.array(items)


def list(*parts):
    return parts[0] if len(parts) == 1 and isinstance(parts[0], dict) else [*parts]


def _unlabelled(values):
    return values.array if isinstance(values, pd.Series) else values


def data_frame(columns):
    rows = builtins.max(np.size(values) for values in columns.values())
    data = {name: _unlabelled(values) for name, values in columns.items()}
    return pd.DataFrame(data, index=range(1, rows + 1))


def with_column(frame, name, values):
    return frame.assign(**{name: _unlabelled(values)})


def get(owner, name):
    """R's `$`: a column of a data frame, or an attribute under rlike's naming rules."""
    if isinstance(owner, pd.DataFrame | dict) and name in owner:
        return owner[name]
    name = name.replace(".", "_")
    return getattr(owner, name + "_" if keyword.iskeyword(name) else name)


def _positions(index, labels):
    if index is None:
        return slice(None)
    wanted = np.atleast_1d(np.asarray(index))
    if wanted.dtype == bool:
        return np.flatnonzero(wanted)
    if wanted.dtype.kind in "UO":
        found = np.array([[str(label) for label in labels].index(name) for name in wanted])
    elif (wanted < 0).any():
        return np.setdiff1d(np.arange(len(labels)), -wanted.astype(int) - 1)
    else:
        found = wanted.astype(int) - 1
    return found if np.ndim(index) else int(found[0])


def pick(values, *indexes):
    """R's `[`: from 1, negatives exclude, masks and names select."""
    if isinstance(values, (pd.Series, pd.DataFrame)):
        where = tuple(_positions(i, axis) for i, axis in zip(indexes, values.axes, strict=False))
        return values.iloc[where if len(where) > 1 else where[0]]
    values = np.asarray(values)
    for axis in reversed(range(len(indexes))):
        values = values[(slice(None),) * axis + (_positions(indexes[axis], range(values.shape[axis])),)]
    return values


def colon(start, stop):
    return np.arange(start, stop + 1) if stop >= start else np.arange(start, stop - 1, -1)


def seq(start, stop, by=1, length_out=None):
    count = length_out or int((stop - start) / by + 1e-10) + 1
    return np.linspace(start, stop, count) if length_out else start + by * np.arange(count)


def rep(values, times=1, each=1, length_out=None):
    out = np.tile(np.repeat(np.asarray(values), each), times)
    return np.resize(out, length_out) if length_out else out


def matrix(values, nrow, ncol):
    return np.resize(np.asarray(values), nrow * ncol).reshape((nrow, ncol), order="F")


def cbind(*columns):
    return np.column_stack(columns)


def all(x):
    return bool(np.all(x))


def as_character(x):
    return [str(item) for item in x]


def as_matrix(x):
    return x


def as_numeric(x):
    return np.asarray(x, dtype=float).ravel(order="F")


def colnames(x):
    return [str(label) for label in x.columns]


def diag(x):
    return pd.Series(np.diag(x), index=x.index) if isinstance(x, pd.DataFrame) else np.diag(x)


def dim(x):
    return np.shape(x)


def head(x, n=6):
    return x.iloc[:n] if hasattr(x, "iloc") else x[:n]


def ifelse(test, yes, no):
    return np.where(test, yes, no)


def is_na(x):
    return pd.isna(x)


def length(x):
    return np.size(x)


def max(x):
    return np.max(np.asarray(x))


def mean(x):
    return np.mean(np.asarray(x))


def min(x):
    return np.min(np.asarray(x))


def names(x):
    return [str(label) for label, _ in x.items()]


def ncol(x):
    return np.shape(x)[1]


def nrow(x):
    return np.shape(x)[0]


def rev(x):
    return x[::-1]


def rownames(x):
    return [str(label) for label in x.index]


def sd(x):
    return np.std(np.asarray(x), ddof=1)


def sort(x):
    return x.sort_values() if isinstance(x, pd.Series) else np.sort(x)


def sum(x):
    return np.sum(np.asarray(x))


def unname(x):
    return np.asarray(x)


def var(x):
    return np.var(np.asarray(x), ddof=1)


def which_max(x):
    return int(np.argmax(np.asarray(x))) + 1


def which_min(x):
    return int(np.argmin(np.asarray(x))) + 1
