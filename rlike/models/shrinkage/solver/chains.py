"""Whether Markov chains have mixed (Gelman et al., Bayesian Data Analysis, 3rd edition, 11.4 and 11.5)."""

import numpy as np

from rlike.arrays import Floats


def rhat_and_ess(draws: Floats) -> tuple[Floats, Floats]:
    """The split R-hat and the effective sample size of each quantity, from draws by chain and iteration."""
    both = np.array([_mixing_of(draws[:, :, at]) for at in range(draws.shape[2])])
    return both[:, 0], both[:, 1]


def _mixing_of(chains: Floats) -> tuple[float, float]:
    length = chains.shape[1] // 2
    halves = np.vstack([chains[:, :length], chains[:, -length:]])
    means = halves.mean(axis=1)
    power = np.abs(np.fft.rfft(halves - means[:, None], 2 * length)) ** 2
    covariances = np.fft.irfft(power.mean(axis=0))[:length] / (length - 1)
    within = covariances[0]
    if not within:
        return np.inf, 0.0
    pooled = within * (length - 1) / length + means.var(ddof=1)
    correlations = 1 - (within - covariances) / pooled
    # Geyer's initial monotone sequence: sums of pairs are positive and falling, until noise takes over.
    pairs = correlations[: length // 2 * 2].reshape(-1, 2).sum(axis=1)
    time = 2 * np.minimum.accumulate(pairs).clip(min=0).sum() - 1
    return float(np.sqrt(pooled / within)), float(halves.size / max(time, 1 / np.log10(halves.size)))
