"""The parts that `getME` gives, in lme4's order of effects: by term, then by group, then by column."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlike.arrays import Floats, series
from rlike.design.tables import with_intercept
from rlike.errors import InputError, listing
from rlike.models.mixed.structure import RandomTerm, lower_triangle

if TYPE_CHECKING:
    from rlike.models.mixed.base import MixedFit


def part(fit: "MixedFit", name: str) -> Any:
    if name not in _PARTS:
        raise InputError(f"getME() has no part '{name}'. It has {listing(list(_PARTS), len(_PARTS))}.")
    return _PARTS[name](fit)


def _count(fit: "MixedFit", term: RandomTerm) -> int:
    return fit._structure.factors[term.factor].count


def random_matrix(fit: "MixedFit") -> Any:
    """Z, as a sparse array."""
    from scipy import sparse

    rows, blocks = fit.model_data.predictors, []
    for term in fit._structure.terms:
        codes = fit._structure.factors[term.factor].grouping(rows).codes.astype(np.intp)
        columns = codes[:, None] * term.width + np.arange(term.width)
        entries = (
            with_intercept(term.bar.side.on(rows)).ravel(),
            columns.ravel(),
            np.arange(rows.n + 1) * term.width,
        )
        blocks.append(sparse.csr_array(entries, (rows.n, _count(fit, term) * term.width)))
    return sparse.hstack(blocks, format="csr")


def _factors(fit: "MixedFit") -> list[Floats]:
    return [term.cholesky(fit._solution.parameters) for term in fit._structure.terms]


def covariance_factor(fit: "MixedFit") -> Any:
    """Λ, as a sparse array."""
    from scipy import sparse

    pairs = zip(fit._structure.terms, _factors(fit), strict=True)
    blocks = [sparse.kron(sparse.eye_array(_count(fit, term)), sparse.csr_array(one)) for term, one in pairs]
    return sparse.csr_array(sparse.block_diag(blocks))


def _modes(fit: "MixedFit") -> list[Floats]:
    return [fit._solution.effects[term.factor][:, term.columns] for term in fit._structure.terms]


def _spherical(fit: "MixedFit") -> Floats:
    pairs = zip(_modes(fit), _factors(fit), strict=True)
    return np.concatenate([modes @ np.linalg.pinv(factor).T for modes, factor in pairs], axis=None)


def _theta(fit: "MixedFit") -> "pd.Series[float]":
    names = [
        ".".join([fit._structure.factors[term.factor].name, *dict.fromkeys([term.names[i], term.names[j]])])
        for term in fit._structure.terms
        for i, j in zip(*lower_triangle(term.width), strict=True)
    ]
    return series(fit._structure.theta(fit._solution.parameters), names)


def _groups(fit: "MixedFit") -> dict[str, Any]:
    rows = fit.model_data.predictors
    return {
        factor.name: pd.Categorical.from_codes(
            factor.grouping(rows).codes.copy(), pd.Index(factor.levels.labels())
        )
        for factor in fit._structure.factors
    }


def _fixed_matrix(fit: "MixedFit") -> Any:
    matrix = fit.model_matrix()
    return matrix[list(fit._estimates().estimable_names)] if fit._estimates().aliased_names else matrix


def _offset(fit: "MixedFit") -> Floats:
    data = fit.model_data
    return np.zeros(data.n) if data.offset is None else data.offset.copy()


_PARTS: dict[str, Callable[["MixedFit"], Any]] = {
    "X": _fixed_matrix,
    "Z": random_matrix,
    "Zt": lambda fit: random_matrix(fit).T,
    "y": lambda fit: fit.model_data.y.copy(),
    "mu": lambda fit: np.asarray(fit.fitted())[~np.isnan(np.asarray(fit.fitted()))],
    "offset": _offset,
    "u": _spherical,
    "b": lambda fit: np.concatenate(_modes(fit), axis=None),
    "beta": lambda fit: fit.coefficients.dropna().to_numpy(),
    "fixef": lambda fit: fit.coefficients.dropna(),
    "theta": _theta,
    "lower": lambda fit: np.where(fit._structure.identity() == 1, 0.0, -np.inf),
    "Lambda": covariance_factor,
    "Lambdat": lambda fit: covariance_factor(fit).T,
    "Tlist": _factors,
    "sigma": lambda fit: fit.sigma(),
    "flist": _groups,
    "cnms": lambda fit: {name: list(one.index) for name, one in fit.VarCorr().items()},
    "Gp": lambda fit: np.cumsum([0, *(one.size for one in _modes(fit))]),
    "REML": lambda fit: fit._estimates().rank * fit._is_reml,
    "is_REML": lambda fit: fit._is_reml,
    "N": lambda fit: fit.nobs(),
    "n": lambda fit: fit.nobs(),
    "p": lambda fit: fit._estimates().rank,
    "q": lambda fit: fit._structure.effect_count,
    "m": lambda fit: fit._structure.parameter_count,
    "k": lambda fit: len(fit._structure.terms),
    "n_rtrms": lambda fit: len(fit._structure.terms),
    "n_rfacs": lambda fit: len(fit._structure.factors),
    "l_i": lambda fit: fit.ngrps(),
    "p_i": lambda fit: np.array(fit._structure.widths),
    "q_i": lambda fit: np.array([one.size for one in _modes(fit)]),
}
