"""Kernel density estimates on a grid, and the rules that choose their bandwidth."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rlike.arrays import Floats
from rlike.errors import InputError
from rlike.numerics.threads import sum_of_blocks

RULES = ("nrd0", "nrd", "ucv", "bcv", "sj", "sj-ste", "sj-dpi")
# Each kernel's reach in standard deviations, and its density with that reach as the unit.
KERNELS: dict[str, tuple[float, Callable[[Floats], Floats]]] = {
    "gaussian": (12, lambda u: 12 * np.exp(-72 * u * u) / math.sqrt(2 * math.pi)),
    "epanechnikov": (math.sqrt(5), lambda u: 0.75 * (1 - u * u)),
    "rectangular": (math.sqrt(3), lambda u: np.full(u.shape, 0.5)),
    "triangular": (math.sqrt(6), lambda u: 1 - np.abs(u)),
    "biweight": (math.sqrt(7), lambda u: 15 / 16 * (1 - u * u) ** 2),
    "cosine": (1 / math.sqrt(1 / 3 - 2 / math.pi**2), lambda u: (1 + np.cos(np.pi * u)) / 2),
    "optcosine": (1 / math.sqrt(1 - 8 / math.pi**2), lambda u: np.pi / 4 * np.cos(np.pi * u / 2)),
}
_DISTANCE_BINS = 1000


def _kernel(name: str, distance: Floats, bw: float) -> Floats:
    reach, shape = KERNELS[name]
    u = distance / (reach * bw)
    return np.where(np.abs(u) < 1, shape(u) / (reach * bw), 0)


def binned_sums(x: Floats, weights: Floats | None, at: Floats, bw: float, kernel: str) -> Floats | None:
    """The sums of the kernels at these points by linear binning, on R's grid. None if that is too coarse."""
    cells = max(512, 1 << (len(at) - 1).bit_length())
    grid, step = np.linspace(at[0] - 4 * bw, at[-1] + 4 * bw, cells, retstep=True)
    if step > bw:
        return None

    def mass_in(rows: slice) -> Floats:
        """Two more cells at each end take what lies outside."""
        place = x[rows] - grid[0]
        place /= step
        place += 2
        cell, own = (
            place.clip(0, cells + 2, out=place).astype(np.intp),
            None if weights is None else weights[rows],
        )
        place -= cell
        passed_on = np.bincount(cell, place if own is None else place * own, cells + 4)
        return np.bincount(cell, own, cells + 4) - passed_on + np.roll(passed_on, 1)

    mass = sum_of_blocks(mass_in, len(x))
    offsets = np.fft.fftfreq(2 * cells, 0.5 / cells) * step
    spectrum = np.fft.rfft(mass[2:-2], 2 * cells) * np.fft.rfft(_kernel(kernel, offsets, bw))
    return np.interp(at, grid, np.maximum(np.fft.irfft(spectrum)[:cells], 0))


def exact_sums(x: Floats, weights: Floats | None, at: Floats, bw: float, kernel: str) -> Floats:
    """The sums of the kernels, over the data within reach of each point."""
    if weights is None:
        x, weights = np.sort(x), np.ones(len(x))
    else:
        order = np.argsort(x)
        x, weights = x[order], weights[order]
    reach = min(KERNELS[kernel][0], 8) * bw
    spans = map(slice, x.searchsorted(at - reach), x.searchsorted(at + reach))
    return np.array(
        [weights[near] @ _kernel(kernel, x[near] - point, bw) for point, near in zip(at, spans, strict=True)]
    )


def _pair_sums(x: Floats) -> Callable[[float, Callable[[Floats], Floats]], float]:
    """Sums a function of (distance / h)^2 over all pairs, with the data in narrow bins."""
    width = 1.01 * np.ptp(x) / _DISTANCE_BINS
    bins = np.trunc(x / width)
    counts = np.bincount((bins - bins.min()).astype(np.intp)).astype(float)
    pairs = np.correlate(counts, counts, "full")[len(counts) - 1 :]
    pairs[0] = (pairs[0] - len(x)) / 2
    distances = np.arange(len(pairs)) * width
    return lambda h, term: float(pairs @ term((distances / h) ** 2))


def _cross_validated(x: Floats, is_biased: bool) -> float:
    """Scott and Terrell (1987): the least estimated error, up to the oversmoothed bandwidth."""
    from scipy.optimize import minimize_scalar

    n, total, largest = len(x), _pair_sums(x), 1.144 * float(x.std(ddof=1)) * len(x) ** -0.2

    def error(h: float) -> float:
        if is_biased:
            return (0.5 + total(h, lambda d: np.exp(-d / 4) * (d * d - 12 * d + 12)) / (64 * n)) / h
        return (0.5 + total(h, lambda d: np.exp(-d / 4) - math.sqrt(8) * np.exp(-d / 2)) / n) / h

    options: Any = {"xatol": largest / 100}
    return float(minimize_scalar(error, bounds=(largest / 10, largest), method="bounded", options=options).x)


def _sheather_jones(x: Floats, scale: float, is_direct: bool) -> float:
    """Sheather and Jones (1991), which plugs in estimates of the roughness of the density's derivatives."""
    from scipy.optimize import brentq

    n, total = len(x), _pair_sums(x)
    divisor = n * (n - 1) * math.sqrt(2 * math.pi)

    def second(h: float) -> float:
        return (2 * total(h, lambda d: np.exp(-d / 2) * ((d - 6) * d + 3)) + 3 * n) / divisor / h**5

    def third(h: float) -> float:
        sums = total(h, lambda d: np.exp(-d / 2) * (((d - 15) * d + 45) * d - 15))
        return (15 * n - 2 * sums) / divisor / h**7

    def best(pilot: float) -> float:
        return float((2 * math.sqrt(math.pi) * n * second(pilot)) ** -0.2)

    if not (scale > 0 and (roughness := third(1.23 * scale * n ** (-1 / 9))) > 0):
        raise InputError("""'x' has too few distinct values for bw="SJ". Give 'bw' as a number.""")
    if is_direct:
        return best((2.394 / (n * roughness)) ** (1 / 7))
    ratio = 1.357 * (second(1.24 * scale * n ** (-1 / 7)) / roughness) ** (1 / 7)

    def excess(h: float) -> float:
        return best(ratio * h ** (5 / 7)) - h

    high = 1.144 * scale * n**-0.2
    low = high / 10
    while excess(low) * excess(high) > 0:
        low, high = low / 1.2, high * 1.2
    return float(brentq(excess, low, high, xtol=1e-10 * low))


def _standard_deviation(x: Floats) -> float:
    """By blocks, which stay in the cache."""
    mean = x.mean()
    return math.sqrt(
        sum_of_blocks(lambda rows: np.vecdot(gaps := x[rows] - mean, gaps), len(x)) / (len(x) - 1)
    )


def bandwidth(x: Floats, quartile_range: float, rule: str) -> float:
    """The bandwidth that one of RULES gives for at least two finite numbers."""
    sd = _standard_deviation(x) if quartile_range or np.ptp(x) else 0.0
    spread = min(sd, quartile_range / 1.34)
    if rule == "nrd0":
        return float(0.9 * (spread or sd or abs(x[0]) or 1) * len(x) ** -0.2)
    if rule == "nrd" or not sd:
        return float(1.06 * spread * len(x) ** -0.2)
    if rule in ("ucv", "bcv"):
        return _cross_validated(x, rule == "bcv")
    return _sheather_jones(x, min(sd, quartile_range / 1.349), rule == "sj-dpi")
