"""The matrices that code a factor's levels as columns."""

# mypy: disable-error-code="import-untyped"
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import pandas as pd
from formulaic.transforms.contrasts import HelmertContrasts, SumContrasts

from rlike.arrays import Floats, numerals
from rlike.errors import InputError, listing, suggestion
from rlike.expressions.coerce import as_floats, codes_in
from rlike.expressions.convert import as_value
from rlike.expressions.limits import MAX_CONTRAST_LEVELS, MAX_DEGREE, check_size
from rlike.expressions.values import Contrast, Factor, Matrix

_CACHED_LEVELS = 200


def treatment(levels: tuple[str, ...], base: int = 1) -> Contrast:
    """Each level against the one in place `base`, counted from 1."""
    if base > len(levels):
        raise InputError(f"'base' is {base}, but there are only {len(levels)} levels.")
    check_size(len(levels), MAX_CONTRAST_LEVELS, "A factor with treatment contrasts", "levels")
    others = np.delete(np.arange(len(levels)), base - 1)
    matrix = np.zeros((len(levels), len(others)))
    matrix[others, np.arange(len(others))] = 1
    return Contrast(matrix, levels[: base - 1] + levels[base:])


def polynomial(levels: tuple[str, ...], scores: Floats | None = None) -> Contrast:
    """Orthonormal polynomials in the scores, by Arnoldi's process, which stays exact at high degree."""
    count = len(levels)
    check_size(count - 1, MAX_DEGREE, "An ordered factor's polynomial contrasts", "columns")
    x = np.arange(count, dtype=np.float64) if scores is None else scores
    if len(x) != count or len(np.unique(x[np.isfinite(x)])) != count:
        raise InputError(f"'scores' must be {count} different numbers, one for each level.")
    x = x - x.mean()
    basis = np.full((count, count), 1 / np.sqrt(count))
    for degree in range(1, count):
        column, lower = x * basis[:, degree - 1], basis[:, :degree]
        for _ in range(2):
            column -= lower @ (column @ lower)
        basis[:, degree] = column / np.linalg.norm(column)
    suffixes = (".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, count)))
    return Contrast(basis[:, 1:].copy(), suffixes[: count - 1])


def _numbered(matrix: Floats) -> Contrast:
    return Contrast(matrix, numerals(matrix.shape[1]))


def _sum_to_zero(levels: tuple[str, ...]) -> Contrast:
    return _numbered(np.array(SumContrasts().get_coding_matrix(range(len(levels))), np.float64))


def _helmert(levels: tuple[str, ...]) -> Contrast:
    return _numbered(np.array(HelmertContrasts().get_coding_matrix(range(len(levels))), np.float64))


CONTRASTS: dict[str, Callable[[tuple[str, ...]], Contrast]] = {
    "contr.treatment": treatment,
    "contr.sum": _sum_to_zero,
    "contr.helmert": _helmert,
    "contr.SAS": lambda levels: treatment(levels, len(levels)),
    "contr.poly": polynomial,
}


def contrast_name(word: str) -> str | None:
    """R's spelling of a contrast function's name, or None if it is not one."""
    name = word.replace("_", ".")
    return name if name in CONTRASTS else None


@lru_cache(maxsize=256)
def _cached(name: str, levels: tuple[str, ...]) -> Contrast:
    contrast = CONTRASTS[name](levels)
    contrast.matrix.flags.writeable = False
    return contrast


def contrast_for(spec: object, levels: tuple[str, ...], name: str) -> Contrast:
    """The coding of the factor `name`, from a contrast's name, a matrix, or a function of the levels.

    As in R, a matrix is used as it is. A vector, or what a function gives, is `resized` to the usual width.
    """
    if len(levels) < 2:
        found = f"only the level '{levels[0]}'" if levels else "no levels"
        raise InputError(f"The factor '{name}' has {found}, but needs two or more. Remove it from the model.")
    check_size(len(levels), MAX_CONTRAST_LEVELS, f"The factor '{name}'", "levels")
    if isinstance(spec, str):
        known = contrast_name(spec)
        if known is None:
            hint = suggestion(spec if spec.startswith("contr") else f"contr.{spec}", CONTRASTS)
            raise InputError(
                f"The contrasts of '{name}' must be one of {listing([*CONTRASTS])}, not '{spec}'.{hint}"
            )
        return _cached(known, levels) if len(levels) <= _CACHED_LEVELS else CONTRASTS[known](levels)
    given = _called(spec, levels, name) if callable(spec) else spec
    contrast, is_matrix = (given, True) if isinstance(given, Contrast) else _from_user(given, levels, name)
    if len(contrast.matrix) != len(levels):
        raise InputError(
            f"The contrasts of '{name}' have {len(contrast.matrix)} rows, but it has {len(levels)} "
            f"levels in use: {listing(levels)}."
        )
    return contrast if is_matrix and not callable(spec) else resized(contrast, len(levels) - 1, name)


def _called(function: Callable[..., object], levels: tuple[str, ...], name: str) -> object:
    try:
        return function(list(levels))
    except Exception as error:
        raise InputError(
            f"The contrast function of '{name}', given the list of levels, failed: {error}"
        ) from error


def _from_user(spec: object, levels: tuple[str, ...], name: str) -> tuple[Contrast, bool]:
    """The contrast, and whether it came as a matrix."""
    value = as_value(spec, f"contrasts of {name}")
    if isinstance(value, Factor) or not np.isfinite(as_floats(value)).all() or not as_floats(value).size:
        raise InputError(
            f"The contrasts of '{name}' must be a contrast's name or a matrix of finite numbers."
        )
    matrix = as_floats(value).reshape(len(as_floats(value)), -1).copy()
    if isinstance(spec, pd.DataFrame | pd.Series) and spec.index.inferred_type in ("string", "categorical"):
        rows = [str(label) for label in spec.index]
        # Numbered rows, as from contr_sum(3), are positions even if the levels are those numbers.
        if sorted(rows) == sorted(levels) and tuple(rows) != numerals(len(rows)):
            matrix = matrix[codes_in(levels, rows)]
    unnamed = isinstance(spec, pd.DataFrame) and isinstance(spec.columns, pd.RangeIndex)
    if isinstance(value, Matrix) and value.names and not unnamed:
        return Contrast(matrix, value.names), True
    return _numbered(matrix), isinstance(value, Matrix)


def resized(contrast: Contrast, count: int, name: str) -> Contrast:
    """The first `count` columns, after filling up a contrast that has fewer."""
    if count > len(contrast.suffixes):
        contrast = _completed(contrast, name)
    return Contrast(contrast.matrix[:, :count], contrast.suffixes[:count])


def _completed(contrast: Contrast, name: str) -> Contrast:
    """Filled up to one column less than the levels, orthogonally to the given ones and the constant."""
    levels, given = contrast.matrix.shape
    if given >= levels - 1:
        return contrast
    spanned = np.column_stack([np.ones(levels), contrast.matrix])
    if np.linalg.matrix_rank(spanned) <= given:
        raise InputError(
            f"The contrasts of '{name}' are singular: a column is constant or repeats the others."
        )
    matrix = np.column_stack([contrast.matrix, np.linalg.qr(spanned, mode="complete").Q[:, given + 1 :]])
    if contrast.suffixes == numerals(given):
        return _numbered(matrix)
    return Contrast(matrix, contrast.suffixes + ("",) * (levels - 1 - given))
