"""Models along a glmnet path, and the labelled tables that they are handed out in.

Arrays here are rows (or terms) by models by classes.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlike.arrays import TEXT, Floats, Labelled, Labels, as_index, is_text, series
from rlike.design.layout import INTERCEPT
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.errors import InputError
from rlike.fits.augmenting import beside_rows, rows_to_augment
from rlike.fits.penalties import penalties
from rlike.fits.rules import PredictionRule, times_slopes
from rlike.models.elastic_net.families import Family
from rlike.models.elastic_net.inputs import read_new_rows
from rlike.models.elastic_net.solver.problem import Path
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
        if len(wanted := penalties(list(named.values()), "s")) != len(named):
            raise InputError("Each name in 's' must have one penalty.")
        return wanted, [str(name) for name in named]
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
    """The linear predictor, offset included, by row, model and class."""
    columns = models.path.columns
    flat = times_slopes(
        predictors, models.slopes.reshape(models.intercepts.size, len(columns)).T, None, columns
    )
    eta: Floats = flat.reshape(predictors.n, *models.intercepts.shape)
    eta += models.intercepts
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
    is_shown = (values != 0) | return_zeros
    is_shown[:, 0] &= not family.is_cox
    k, term, step = np.nonzero(is_shown)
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


def rule_of(models: Models, family: Family, newoffset: object = None) -> PredictionRule:
    return PredictionRule(
        partial(linear_predictor, models=models),
        partial(by_model, models=models.labels, family=family),
        family.mean,
        None if family.is_cox else lambda data, means: data.responses[:, None, :] - means,
        partial(read_new_rows, family=family, newoffset=newoffset),
    )


def classes(eta: Floats, rows: Labels, models: Sequence[str], family: Family) -> Labelled:
    """The likeliest class under each model, as text as in R."""
    labels = np.array([*family.classes, None], dtype=object)[family.likeliest(eta)]
    frame = pd.DataFrame(labels, as_index(rows), as_index(models), dtype=TEXT)
    return frame.iloc[:, 0] if len(models) == 1 else frame


def augmented(
    rows: AnyData, family: Family, model: Models, data: object, newdata: object, newoffset: object, kind: str
) -> pd.DataFrame:
    """The table of `augment`, with a `.fitted` for each class. A sparse or unnamed matrix is left out."""
    rule = rule_of(model, family, newoffset)
    newdata, predictors = rows_to_augment(rows, rule, newdata)
    eta = rule.compute(predictors)
    fitted = (family.mean(eta) if kind == "response" else eta)[:, 0]
    suffixes = [f".{label}" for label in family.classes] if family.is_multinomial else [""]
    added: dict[str, Any] = {f".fitted{suffix}": fitted[:, k] for k, suffix in enumerate(suffixes)}
    if family.classes:
        added[".class"] = classes(eta, predictors.index, model.labels, family).to_numpy()
    if newdata is None and not (family.is_multinomial or family.is_cox):
        added[".resid"] = rows.y - family.mean(eta)[:, 0, 0]
    return beside_rows(rows, data, newdata, predictors, added)
