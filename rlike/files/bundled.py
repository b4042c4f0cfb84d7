"""The data sets that ship with rlike."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from rlike.arguments import public
from rlike.errors import ArgumentError, InputError, suggestion
from rlike.files.delimited import read_csv

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the folder inside the package; a checkout holds it beside the package.
FOLDER = (_PACKAGE if (_PACKAGE / "datasets").is_dir() else _PACKAGE.parent) / "datasets"


@cache
def catalogue() -> dict[str, dict[str, Any]]:
    """Each set's description, credit, licence and factors, by name."""
    return dict(json.loads((FOLDER / "catalogue.json").read_bytes()))


@public
def data(name: str | None = None) -> pd.DataFrame:
    """A fresh copy of a bundled data set, with R's factors and row names; without `name`, a list of them.

    >>> data("cars").head(2)
       speed  dist
    1      4     2
    2      4    10
    >>> data().loc["penguins", "licence"]
    'CC0'
    """
    sets = catalogue()
    if name is None:
        return pd.DataFrame.from_dict(sets, orient="index").drop(columns="factors")
    if not isinstance(name, str):
        raise ArgumentError(f"'name' must be text, as in data(\"mtcars\"), not a {type(name).__name__}.")
    if name not in sets:
        raise InputError(f"There is no data set '{name}'.{suggestion(name, sets)} data() lists them all.")
    return _read(name).copy()


@cache
def _read(name: str) -> pd.DataFrame:
    factors = {
        column: pd.CategoricalDtype(factor["levels"], factor["ordered"])
        for column, factor in catalogue()[name]["factors"].items()
    }
    # pandas' own reader gets the last bit of some numbers wrong, in a way that depends on its version.
    classes = dict.fromkeys(factors, "character")
    return read_csv(FOLDER / f"{name}.csv", True, colClasses=classes, check_names=False).astype(factors)
