"""Clustered covariances: Zeileis, Köll and Graham (2020), Journal of Statistical Software 95(1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public
from rlike.arrays import Floats, Ints, table
from rlike.design.after_fit import with_groups
from rlike.design.extras import GroupsArgument
from rlike.design.model_data import AnyData
from rlike.errors import InputError
from rlike.inference.sandwich import (
    AnyScores,
    plain_meat,
    reduce_scores,
    sandwich_covariance,
    score_names,
    weighted_regressors,
    whitened,
    with_leverages,
)
from rlike.numerics.cluster_sums import (
    cluster_moments,
    cluster_sums,
    corrected_sums,
    intersections,
    sums_from_moments,
    without_negative_eigenvalues,
)
from rlike.numerics.ranks import joint_ranks

_CLUSTERS = GroupsArgument("cluster")
_POWERS = {"HC0": 0.0, "HC1": 0.0, "HC2": 0.5, "HC3": 1.0}


@dataclass(frozen=True)
class _Meat:
    """The meat of `count` clusters that lie wholly in the rows seen."""

    meat: Floats
    count: int

    def merge(self, other: "_Meat") -> "_Meat":
        return _Meat(self.meat + other.meat, self.count + other.count)

    def finished(self, power: float) -> "_Meat":
        return self


@dataclass(frozen=True)
class _Sums:
    """The sums or moments of clusters that other partitions may share. `keys` has their codes in columns."""

    keys: Ints
    sums: Floats

    def merge(self, other: "_Sums") -> "_Sums":
        keys = np.concatenate([self.keys, other.keys], axis=1)
        codes, count = joint_ranks(list(keys))
        sums = np.zeros((count, *self.sums.shape[1:]))
        sums[codes[: len(self.sums)]] = self.sums
        sums[codes[len(self.sums) :]] += other.sums
        return _Sums(_keys(list(keys), codes, count), sums)

    def finished(self, power: float) -> _Meat:
        return _meat_of(sums_from_moments(self.sums, power) if power else self.sums)


def _meat_of(sums: Floats) -> _Meat:
    with np.errstate(over="ignore", invalid="ignore"):
        return _Meat(sums.T @ sums, len(sums))


def _keys(groupings: Sequence[Ints], codes: Ints, count: int) -> Ints:
    keys = np.empty((len(groupings), count), np.intp)
    keys[:, codes] = groupings
    return keys


@public
def vcovCL(
    x: Any,
    cluster: object = None,
    type: str | None = None,
    *,
    fix: bool = False,
    cadjust: bool = True,
    multi0: bool = False,
) -> pd.DataFrame:
    """The covariance when errors are correlated within clusters, in one way or several.

    Only the rows of the fit count: not those that `subset` or missing values left out, nor those of weight 0.

    Parameters
    ----------
    x
        A fit with scores, in memory or on Dask.
    cluster
        Columns of the fit's data, as in "~ firm" or "~ firm + year"; or an array, or a table with a column
        for each way. An array has an entry for each row of the data, or for each row used. By default each
        row is its own cluster.
    type
        "HC0", or "HC1" to multiply by (n - 1) / (n - k). "HC2" and "HC3" inflate each cluster's residuals by
        its leverage, and need a fit such as an lm or glm. The default is "HC1" for an lm, and else "HC0".
    fix
        Whether to set negative eigenvalues to zero. Only a multiway covariance can have them.
    cadjust
        Whether to multiply by G / (G - 1), for G clusters.
    multi0
        Whether the last term of a multiway covariance takes each row as a cluster, with no adjustment.

    Returns
    -------
    The covariance of the estimable coefficients.

    >>> from rlike import data, lm, vcovCL
    >>> fit = lm("y ~ x", data=data("PetersenCL"))
    >>> print(round(vcovCL(fit, cluster="~ firm").loc["x", "x"] ** 0.5, 4))
    0.0506
    """
    names, n = score_names(x, "vcovCL"), x.nobs()
    kind = match_option(type or x._cluster_type, "type", ("HC", *_POWERS))
    power, data = _POWERS.get(kind, 0.0), x.model_data
    ways: list[tuple[int, tuple[int, ...]]] = [(1, ())]
    if cluster is not None:
        data = with_groups(data, cluster, data_name=x.call.text("data"))
        if not (ways := intersections(len(_CLUSTERS.levels(data.predictors)))):
            raise InputError("""'cluster' names no variable. Write it as in cluster="~ firm".""")
    if is_last_plain := multi0 and len(ways) > 1:
        ways[-1] = (ways[-1][0], ())
    compute = partial(_of_ways, [way for _, way in ways], kind, data.is_partitioned)
    parts, root = reduce_scores(x, data, compute, _merge_ways)
    meat = np.zeros((len(names), len(names)))
    for (sign, way), part in zip(ways, parts, strict=True):
        found = part.finished(power)
        if found.count < 2:
            refuse_one_cluster(_CLUSTERS.levels(data.predictors)[way[0]].name)
        # The corrections for leverage already hold the factor G / (G - 1).
        is_plain = is_last_plain and not way
        factor = (found.count / (found.count - 1)) ** ((cadjust and not is_plain) - bool(power))
        factor *= (n - 1) / (n - len(names)) if kind == "HC1" and not is_plain else 1
        meat += sign * factor * found.meat
    covariance = sandwich_covariance(root, meat, names)
    return table(without_negative_eigenvalues(covariance.to_numpy()), names, names) if fix else covariance


def refuse_one_cluster(name: str) -> NoReturn:
    raise InputError(
        f"All the rows of the fit are in one cluster of '{name}'. Clustered errors need at least two."
    )


def _of_ways(
    ways: list[tuple[int, ...]],
    kind: str,
    is_part: bool,
    scores: AnyScores,
    rows: AnyData,
) -> list[_Meat | _Sums]:
    """For each way, which crosses some of the groupings. The empty way makes each row a cluster."""
    groupings = [one.codes for one in _CLUSTERS.on(rows.predictors)] if any(ways) else []
    counted = np.ones(rows.n, bool) if rows.weights is None else rows.weights > 0
    used, n = slice(None) if counted.all() else counted, int(counted.sum())
    power = _POWERS.get(kind, 0.0)
    if power:
        basis, residuals, left = _leverage_parts(scores, kind, used)
    found: list[_Meat | _Sums] = []
    for way in ways:
        chosen = [groupings[at][used] for at in way]
        codes, count = joint_ranks(chosen) if way else (np.arange(n), n)
        is_shared = is_part and bool(way)
        if count == n and not power and not is_shared:
            found.append(_Meat(plain_meat(scores, rows), n))
            continue
        if not power:
            sums = np.zeros((0, len(scores.whitening)))
            if count:
                sums = cluster_sums(scores.rows(), _for_all_rows(codes, counted), count) @ scores.whitening
        elif is_shared:
            sums = cluster_moments(basis, residuals, codes, count, left)
        else:
            sums = corrected_sums(basis, residuals, codes, count, power, left)
        found.append(_Sums(_keys(chosen, codes, count), sums) if is_shared else _meat_of(sums))
    return found


def _for_all_rows(codes: Ints, counted: Any) -> Ints:
    """A row of weight zero has a score of zero, so it may join any cluster."""
    if len(codes) == len(counted):
        return codes
    whole = np.zeros(len(counted), codes.dtype)
    whole[counted] = codes
    return whole


def _leverage_parts(scores: AnyScores, kind: str, used: Any) -> tuple[Floats, Floats, Floats | None]:
    """The arguments of `corrected_sums`. As in R, the hat matrix X (X'WX)^-1 X'W corrects W times e."""
    linear = with_leverages(scores, kind)
    basis, residuals = whitened(weighted_regressors(linear), linear.whitening)[used], linear.residuals[used]
    if linear.weights is None:
        return basis, residuals, None
    weights = linear.weights[used]
    return basis, residuals * weights**1.5, basis / np.where(weights > 0, weights, 1)[:, None]


def _merge_ways(first: list[Any], second: list[Any]) -> list[_Meat | _Sums]:
    return [one.merge(two) for one, two in zip(first, second, strict=True)]
