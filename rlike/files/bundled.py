"""The data sets that ship with rlike."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from rlike.arguments import match_option, public
from rlike.errors import ArgumentError, InputError, suggestion
from rlike.files.delimited import read_csv

FOLDER = Path(__file__).parents[1] / "datasets"


@cache
def catalogue() -> dict[str, dict[str, Any]]:
    """Each set's description, credit, licence, R package and factors, by name."""
    return dict(json.loads((FOLDER / "catalogue.json").read_bytes()))


@public
def data(name: str | None = None, package: str | None = None) -> pd.DataFrame:
    """A fresh copy of a bundled data set, with R's factors and row names; without `name`, a list of them.

    Parameters
    ----------
    name
        The set's name in R.
    package
        The R package that the set comes from. Another package's set of the same name may differ, so a
        package that does not match is an error. Without `name`, only this package's sets are listed.

    Returns
    -------
    The set, or a data frame with each set's description, credit, licence and package.

    >>> data("cars").head(2)
       speed  dist
    1      4     2
    2      4    10
    >>> data("quine", package="MASS").shape
    (146, 5)
    >>> data().loc["penguins", "licence"]
    'CC0'
    """
    for argument, value, example in (("name", name, '"mtcars"'), ("package", package, 'package="MASS"')):
        if not isinstance(value, str | None):
            kind = type(value).__name__
            raise ArgumentError(f"'{argument}' must be text, as in data({example}), not a {kind}.")
    if name is None:
        return _listing(package)
    sets = catalogue()
    if name not in sets:
        raise InputError(f"There is no data set '{name}'.{suggestion(name, sets)} data() lists them all.")
    if package not in (None, home := sets[name]["package"]):
        raise InputError(
            f"The bundled '{name}' comes from the package '{home}', not '{package}'. "
            f'Write data("{name}", package="{home}").'
        )
    return _read(name).copy()


@public
def example_file(name: str) -> str:
    """The path of a bundled file on which to try `read_dta` and `read_excel`.

    Parameters
    ----------
    name
        "birthwt.dta" or "birthwt.xlsx". Each holds five columns of the set `birthwt`.

    Returns
    -------
    The path, as text.

    >>> Path(example_file("birthwt.dta")).is_file()
    True
    """
    names = sorted(path.name for path in (FOLDER / "examples").iterdir())
    return str(FOLDER / "examples" / match_option(name, "name", names))


def _listing(package: str | None) -> pd.DataFrame:
    listing = pd.DataFrame.from_dict(catalogue(), orient="index").drop(columns="factors")
    if package is None:
        return listing
    packages = sorted(set(listing["package"]), key=str.lower)
    if package not in packages:
        raise InputError(f"No bundled set comes from '{package}'. The packages are {', '.join(packages)}.")
    return listing[listing["package"] == package]


@cache
def _read(name: str) -> pd.DataFrame:
    factors = {
        column: pd.CategoricalDtype(factor["levels"], factor["ordered"])
        for column, factor in catalogue()[name]["factors"].items()
    }
    # pandas' own reader gets the last bit of some numbers wrong, in a way that depends on its version.
    classes = dict.fromkeys(factors, "character")
    return read_csv(FOLDER / f"{name}.csv", True, colClasses=classes, check_names=False).astype(factors)
