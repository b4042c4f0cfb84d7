"""Awkward regression problems, and their best subsets by brute force."""

import itertools

import numpy as np
from scipy.linalg import hadamard

from rlike.numerics.triangle import triangularize


def correlated(rng, rows, width, rho=0.5):
    lags = np.abs(np.subtract.outer(range(width), range(width)))
    return rng.normal(size=(rows, width)) @ np.linalg.cholesky(rho**lags).T


def with_response(rng, x, noise=1.0):
    signal = x @ (rng.normal(size=x.shape[1]) * (rng.random(x.shape[1]) < 0.6)) + x[:, 0]
    return np.column_stack([x, signal + noise * signal.std() * rng.normal(size=len(x))])


def ordinary(rng, width):
    return with_response(rng, correlated(rng, 3 * width, width))


def collinear(rng, width):
    return with_response(rng, correlated(rng, width + 4, width, 0.995), 0.1)


def conditioned(rng, width, condition):
    """The response leans on the weakest directions as much as on the strongest."""
    left = np.linalg.qr(rng.normal(size=(3 * width, width)))[0]
    right = np.linalg.qr(rng.normal(size=(width, width)))[0]
    x = left * np.geomspace(1, 1 / condition, width) @ right
    return np.column_stack([x, left @ rng.normal(size=width) + 0.1 * rng.normal(size=3 * width)])


def borderline(rng, width):
    return conditioned(rng, width, 1e4)


def ill_conditioned(rng, width):
    return conditioned(rng, width, 1e6)


def nearly_perfect(rng, width):
    return with_response(rng, correlated(rng, 3 * width, width), 10.0 ** -rng.integers(3, 10))


def perfect(rng, width):
    return with_response(rng, correlated(rng, 3 * width, width), 0.0)


def tied(rng, width):
    columns = hadamard(64).astype(float)
    x = columns[:, 1 : width + 1]
    return np.column_stack([x, x @ rng.integers(-2, 3, size=width) + columns[:, -1]])


def dependent(rng, width):
    data = ordinary(rng, width)
    copy, total, zero, first, second = rng.permutation(width)[:5]
    data[:, copy] = -3 * data[:, first]
    data[:, total] = data[:, first] + data[:, second]
    data[:, zero] = 0.0
    return data


def wide(rng, width):
    return with_response(rng, correlated(rng, width - 2, width))


def odd_units(rng, width):
    return ordinary(rng, width) * 10.0 ** rng.integers(-100, 100, size=width + 1)


WELL_POSED = [ordinary, collinear, borderline, tied, odd_units]
EVERY_KIND = [*WELL_POSED, ill_conditioned, nearly_perfect, perfect, dependent, wide]


def factor_of(data):
    return triangularize(data) if len(data) >= data.shape[1] else data


def rss_of(data, subsets):
    """The RSS of each row of column numbers, by Householder's method; infinite if they are dependent."""
    subsets = np.asarray(subsets)
    size = subsets.shape[1]
    lengths = np.linalg.norm(data, axis=0)
    padded = np.vstack([data / np.where(lengths, lengths, 1.0), np.zeros_like(data[:1])])
    stacked = padded[:, np.column_stack([subsets, np.full(len(subsets), -1)])].transpose(1, 0, 2)
    left = np.abs(np.diagonal(np.linalg.qr(stacked, mode="r"), axis1=1, axis2=2))
    return np.where((left[:, :size] > 1e-7).all(axis=1), (left[:, size] * lengths[-1]) ** 2, np.inf)


def assert_exact(data, found, largest, nbest):
    """Both the RSS reported and the true RSS of each subset reported are the least there are."""
    width, total = data.shape[1] - 1, np.linalg.norm(data[:, -1])
    for size in range(1, min(largest, width, len(data)) + 1):
        every = np.sort(rss_of(data, list(itertools.combinations(range(width), size))))
        least = np.sqrt(every[np.isfinite(every)][:nbest])
        rows = found.which.sum(axis=1) == size
        chosen = np.nonzero(found.which[rows])[1].reshape(-1, size)
        assert len(np.unique(chosen, axis=0)) == len(chosen) == len(least)
        for rss in [found.rss[rows], rss_of(data, chosen)] if len(least) else []:
            np.testing.assert_allclose(np.sqrt(rss), least, rtol=1e-8, atol=1e-11 * total)
