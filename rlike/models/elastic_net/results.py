"""Models along a glmnet path, and the labelled tables that they are handed out in.

Arrays here are rows (or terms) by models by classes.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arrays import TEXT, Floats, Ints, Labelled, Labels, as_index, is_text, series
from rlike.base.slicing import slice_rows
from rlike.design.layout import INTERCEPT
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.design.sources import Source, run_once
from rlike.design.sparse import SparsePredictors
from rlike.errors import InputError
from rlike.fits.augmented_tables import with_columns
from rlike.fits.penalties import penalties
from rlike.fits.row_wise import predicts_row_wise
from rlike.models.elastic_net.families import Family
from rlike.models.elastic_net.inputs import Reader
from rlike.models.elastic_net.solver.problem import Path
from rlike.row_results import as_rows
from rlike.rtext import format_numbers


class Models(NamedTuple):
    """Some solutions on `path`, laid out as its own are."""

    path: Path
    intercepts: Floats
    slopes: Floats
    labels: Sequence[str] = ()


def step_labels(count: int) -> list[str]:
    return [f"s{step}" for step in range(count)]


def named_penalties(s: object) -> tuple[Floats, list[str]]:
    """The penalties asked for, with their own names or R's."""
    if isinstance(s, Mapping) or (isinstance(s, pd.Series) and is_text(s.index)):
        named = dict(s.items())
        return penalties(list(named.values()), "s"), [str(name) for name in named]
    if isinstance(s, str):
        raise InputError(f"'s' must be numbers. Only the result of cv_glmnet() knows a name such as {s!r}.")
    wanted = penalties(s, "s")
    return wanted, [f"s={text}" for text in format_numbers(wanted)]


def widened(path: Path, intercepts: Floats, slopes: Floats, width: int) -> Floats:
    """The intercept and all `width` slopes."""
    if len(path.columns) == width:
        return np.concatenate([intercepts[..., None], slopes], axis=2).transpose(2, 0, 1)
    values = np.zeros((1 + width, *intercepts.shape))
    values[0], values[1 + path.columns] = intercepts, slopes.transpose(2, 0, 1)
    return values


def linear_predictor(predictors: Predictors, models: Models) -> Floats:
    """With the offset. As in R, a missing value matters only to the models that use its column."""
    columns = models.path.columns
    slopes = models.slopes.reshape(models.intercepts.size, len(columns)).T

    def product(block: Floats) -> Floats:
        used = block if len(columns) == block.shape[1] else block[:, columns]
        fitted = used @ slopes
        if not np.isfinite(fitted[:, 0]).all():
            known = np.isfinite(used)
            fitted = np.where(~known @ (slopes != 0), np.nan, np.where(known, used, 0.0) @ slopes)
        return fitted

    if isinstance(predictors, SparsePredictors):
        flat = np.asarray(predictors.sparse()[:, columns] @ slopes)
    else:
        flat = predictors.map(product, slopes.shape[1])
    eta: Floats = flat.reshape(predictors.n, *models.intercepts.shape) + models.intercepts
    if predictors.offset is not None:
        eta += predictors.offset.reshape(predictors.n, 1, models.intercepts.shape[1])
    return eta


def by_model(
    values: Floats, rows: Labels, models: Sequence[str], family: Family, squeeze: bool = True
) -> Labelled:
    """A column for each model, under each class if multinomial. `squeeze` drops a lone model's level."""
    single, index = squeeze and len(models) == 1, as_index(rows)
    if not family.is_multinomial:
        if single:
            return series(values[:, 0, 0], index, models[0])
        return pd.DataFrame(values[..., 0], index, as_index(models), copy=False)
    columns = as_index(family.classes) if single else pd.MultiIndex.from_product([family.classes, models])
    return pd.DataFrame(
        values.transpose(0, 2, 1).reshape(len(index), len(columns)), index, columns, copy=False
    )


def classes(codes: Ints, rows: Labels, models: Sequence[str], family: Family) -> Labelled:
    """Class labels as text, as in R."""
    labels = np.array([*family.classes, None], dtype=object)[codes]
    frame = pd.DataFrame(labels, as_index(rows), as_index(models), dtype=TEXT)
    return frame.iloc[:, 0] if len(models) == 1 else frame


class Forecast(NamedTuple):
    """Models that are already chosen, so that the partitions of Dask rows do not each refit."""

    reader: Reader
    models: Models
    kind: str

    @predicts_row_wise
    def predict(self, newx: object, newoffset: object) -> Labelled:
        new, family, labels = self.reader.read(newx, newoffset), self.reader.family, self.models.labels
        eta = linear_predictor(new, self.models)
        if self.kind == "class":
            return as_rows(classes(family.likeliest(eta), new.index, labels, family), new.index)
        values = family.mean(eta) if self.kind == "response" else eta
        return as_rows(by_model(values, new.index, labels, family), new.index)


def nonzero(models: Models, names: Sequence[str], family: Family) -> "pd.Series[Any] | dict[str, Any]":
    """Column numbers from 1, labelled by name; in a dict by model if several, and by class if multinomial."""

    def of_class(k: int) -> "pd.Series[Any] | dict[str, Any]":
        used = [models.path.columns[slopes[k] != 0] for slopes in models.slopes]
        found = [series(columns + 1, [names[column] for column in columns]) for columns in used]
        return found[0] if len(found) == 1 else dict(zip(models.labels, found, strict=True))

    if family.is_multinomial:
        return {label: of_class(k) for k, label in enumerate(family.classes)}
    return of_class(0)


def tidy(path: Path, names: Sequence[str], family: Family, return_zeros: bool) -> pd.DataFrame:
    if return_zeros:
        values, terms = widened(path, path.intercepts, path.slopes, len(names)).transpose(2, 0, 1), names
    else:
        values = np.concatenate([path.intercepts[..., None], path.slopes], axis=2).transpose(1, 2, 0)
        terms = [names[column] for column in path.columns]
    k, term, step = np.nonzero((values != 0) | return_zeros)
    columns = {
        "term": np.array([INTERCEPT, *terms])[term],
        "step": step + 1,
        "estimate": values[k, term, step],
        "lambda": path.lambdas[step],
        "dev.ratio": path.dev_ratio[step],
    }
    return pd.DataFrame(
        {"class": np.array(family.classes)[k]} | columns if family.is_multinomial else columns
    )


def augmented(
    data: AnyData, family: Family, model: Models, newdata: object, newoffset: ArrayLike | None, kind: str
) -> pd.DataFrame:
    """A sparse or unlabelled matrix is not repeated in the result."""
    own, newdata = newdata is None, run_once(newdata)
    predictors = data.predictors if own else Reader.of(data, family).read(newdata, newoffset)
    table = newdata
    if own and isinstance(source := predictors.owner, Source):
        native = source.native()
        table = source.to_pandas() if native is None else native
        table = table if predictors.positions is None else slice_rows(table, predictors.positions + 1)
    eta = linear_predictor(predictors, model)
    fitted = (family.mean(eta) if kind == "response" else eta)[:, 0]
    suffixes = [f".{label}" for label in family.classes] if family.is_multinomial else [""]
    added: dict[str, Any] = {f".fitted{suffix}": fitted[:, k] for k, suffix in enumerate(suffixes)}
    if family.classes:
        added[".class"] = classes(family.likeliest(eta), predictors.index, model.labels, family).to_numpy()
    if own and not family.is_multinomial:
        added[".resid"] = data.y - family.mean(eta)[:, 0, 0]
    return with_columns(table, predictors.index, added)
