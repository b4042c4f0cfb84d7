"""saveRDS and readRDS."""

import os
from collections.abc import Mapping
from typing import Any

import pandas as pd

from rlike.arguments import match_option, public
from rlike.design.caller import Environment, caller_environment
from rlike.design.sources import as_source, is_partitioned
from rlike.errors import InputError, warn
from rlike.expressions.foreign import column_names
from rlike.files.opening import File
from rlike.files.saved import read_object
from rlike.reports.base import Report

FORMAT = 1
_MARKER = "rlike_format"


@public
def saveRDS(object: Any, file: str | os.PathLike[str], compress: bool | str = True) -> None:
    """Writes a fit, survival curves, a frame, a vector, or a list or dict of them. R also opens the file.

    A saved fit opens in every later release. The file holds the rows of each variable that the model uses,
    so share it only with those who may see them. A failure leaves an older file whole.

    Parameters
    ----------
    object
        What to save.
    file
        A path.
    compress
        True or "gzip", "bzip2", "xz", or False for none.

    Returns
    -------
    None.

    >>> import os, tempfile
    >>> from rlike import data, lm
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     saveRDS(lm("mpg ~ wt", data=data("mtcars")), os.path.join(folder, "fit.rds"))
    ...     readRDS(os.path.join(folder, "fit.rds")).coef().round(3).tolist()
    [37.285, -5.344]
    """
    from rlike.files.r_writer import PACKERS, serialized
    from rlike.reports.writing import write_whole

    packer = match_option(compress, "compress", list(PACKERS)) if isinstance(compress, str) else "gzip"
    try:
        content = serialized(_as_r(object, "object"), packer if compress else None)
    except RecursionError:
        raise InputError("Cannot save a list that holds itself, or is nested so deeply.") from None
    write_whole(file, content)


def _as_r(value: Any, name: str) -> Any:
    from rlike.files.r_writer import r_list
    from rlike.files.to_r import r_columns, r_frame, r_series, r_vector
    from rlike.fits.fit import Fit
    from rlike.models.survival.curve_tables import SurvivalCurves
    from rlike.saving.calls import stored_call
    from rlike.saving.curves import stored_curves
    from rlike.saving.results import stored_results

    if isinstance(value, Fit):
        try:
            call = stored_call(value)
        except InputError as error:
            raise InputError(f"Cannot save the fit. {error}") from None
        return _versioned(stored_results(value) | {"refit": call}, "rlike_fit")
    if isinstance(value, SurvivalCurves):
        return _versioned({"curves": r_list(stored_curves(value))}, "rlike_curves")
    if isinstance(value, pd.DataFrame | pd.Series):
        return r_frame(value) if isinstance(value, pd.DataFrame) else r_series(value, name)
    if isinstance(value, Report):
        raise InputError(
            f"'{name}' is a report. Save the fit or the data that it came from, or its tidy() table."
        )
    if isinstance(value, Mapping):
        return r_list({str(key): _as_r(one, str(key)) for key, one in value.items()})
    if isinstance(value, list | tuple) and not (value and all(map(pd.api.types.is_scalar, value))):
        return r_list([_as_r(one, f"{name}[{at}]") for at, one in enumerate(value)])
    if is_partitioned(value):
        raise InputError(f"'{name}' is a Dask DataFrame. Save its compute(), or use its to_parquet().")
    if column_names(value) is not None:
        table = as_source(value, name)
        table = table.loaded(table.names)
        return r_columns(
            list(table.names), [r_vector(table.column(one), one) for one in table.names], table.index
        )
    return None if value is None else r_vector(value, name)


def _versioned(parts: Mapping[str, Any], r_class: str) -> Any:
    from importlib import metadata

    from rlike.files.r_writer import character, r_list
    from rlike.files.to_r import r_vector

    header = {_MARKER: r_vector(FORMAT, _MARKER), "release": character(metadata.version("rlike"))}
    return r_list({**header, **parts}).having({"class": character(r_class)})


@public
def readRDS(
    file: File, encoding: str | None = None, env: Environment | None = None, refit: bool = True
) -> Any:
    """Reads the object that saveRDS wrote, in R or here. No code from the file is run.

    A fit from rlike is fitted again to the rows in the file, and checked against the stored results. If it
    disagrees or is refused, a warning says so, and the stored coefficients and report come back instead.

    Parameters
    ----------
    file
        A path, a URL or an open binary file.
    encoding
        The encoding of the text that R did not mark with one. By default it is the one that the file
        names, or else UTF-8.
    env
        A dict with each function of yours that a saved fit uses, by name.
    refit
        False gives only a fit's stored coefficients and report, at once.

    Returns
    -------
    The object in Python's types. A data frame keeps its factors, contrasts, dates and row names.

    >>> import rdata
    >>> readRDS(rdata.TESTDATA_PATH / "test_dataframe.rds")["class"].cat.categories.tolist()
    ['a', 'b']
    """
    functions = caller_environment({} if env is None else env)
    return _with_fits(read_object(file, encoding), str(file), functions, refit, set())


def _with_fits(value: Any, file: str, env: Environment, refit: bool, seen: set[int]) -> Any:
    """`seen` holds the containers already met, since R's environments may hold themselves."""
    if isinstance(value, dict) and _MARKER in value:
        return _fit(value, file, env, refit)
    if isinstance(value, dict | list) and id(value) not in seen:
        seen.add(id(value))
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            value[key] = _with_fits(value[key], file, env, refit, seen)
    return value


def _fit(stored: Mapping[str, Any], file: str, env: Environment, refit: bool) -> Any:
    from rlike.saving.arguments import MissingFunctionError
    from rlike.saving.calls import called_again
    from rlike.saving.curves import curves_of
    from rlike.saving.results import other_numbers, prints_the_same, results_of, saved_fit

    try:
        (version,), (release,) = stored[_MARKER], stored["release"]
        is_newer = version > FORMAT
        if not is_newer and "curves" in stored:
            return curves_of(stored["curves"])
        saved = None if is_newer else saved_fit(stored, "It was read with refit=False.")
    except Exception as error:  # Any part can be of any type.
        raise InputError(f"Cannot read '{file}'. The fit in it is damaged ({error!r}).") from error
    if saved is None:
        raise InputError(
            f"Cannot read '{file}'. rlike {release} saved it in format {version}, and this release reads "
            f"formats up to {FORMAT}. Upgrade rlike."
        )
    if not refit:
        return saved
    fit = None
    try:
        fit = called_again(stored["refit"], env)
        now = results_of(fit)
        differing = other_numbers(stored, now)
        reason = (
            differing and f"Fitted again, it has other {differing} than rlike {release} saved; see `refit`."
        )
    except (MissingFunctionError, MemoryError):
        raise
    except InputError as error:
        reason = f"It cannot be fitted again. {error}"
    except Exception as error:  # The stored results are still worth having.
        reason = f"It cannot be fitted again, since its stored call is damaged ({error!r})."
    if reason:
        warn(f"Only the stored coefficients and report of the fit in '{file}' are given. {reason}")
        return saved_fit(stored, reason, fit)
    if not prints_the_same(stored, now):
        warn(
            f"The fit in '{file}' prints otherwise than in rlike {release}. refit=False gives that printout."
        )
    return fit
