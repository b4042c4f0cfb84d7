"""P-values and interval widths that allow for the other comparisons of a family."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from rlike.arguments import match_option
from rlike.arrays import Floats, Ints
from rlike.inference.combinations import Combinations
from rlike.inference.comparison import f_tail
from rlike.inference.multiplicity import METHODS, adjusted_p
from rlike.inference.wald import t_bound, t_tail
from rlike.numerics.covariances import correlation_of
from rlike.numerics.multivariate_t import LargestT, check_count
from rlike.numerics.studentized_range import range_quantile, range_tail

ADJUSTMENTS = ("tukey", "scheffe", "sidak", "dunnettx", "mvt", *METHODS)
_NEGLIGIBLE = 1e-8


def adjustment_named(name: object) -> str:
    lower = {method.lower(): method for method in ADJUSTMENTS}
    return match_option(
        lower.get(name.lower(), name) if isinstance(name, str) else name, "adjust", ADJUSTMENTS
    )


def tukey_tail(statistics: Floats, means: Floats | float, df: Floats) -> Floats:
    """For t statistics of differences among so many `means`."""
    found = np.full(len(statistics), np.nan)
    for rows, count, own_df in _alike(means, df):
        found[rows] = range_tail(np.sqrt(2) * np.abs(statistics[rows]), count, own_df)
    return found


def tukey_bound(level: float, means: Floats | float, df: Floats) -> Floats:
    found = np.full(len(df), np.nan)
    for rows, count, own_df in _alike(means, df):
        found[rows] = range_quantile(level, count, own_df) / np.sqrt(2)
    return found


def _alike(sizes: Floats | float, df: Floats) -> Iterator[tuple[Ints, float, float]]:
    """The rows that share a size and degrees of freedom, and so a distribution."""
    sizes, df = np.broadcast_to(sizes, df.shape), df.round(8)
    for size in np.unique(sizes[df > 0]):
        for own_df in np.unique(df[(sizes == size) & (df > 0)]):
            yield np.flatnonzero((sizes == size) & (df == own_df)), float(size), float(own_df)


@dataclass(frozen=True)
class Adjustment:
    """`families` hold the rows that are adjusted together. Those that cannot be estimated do not count."""

    method: str
    side: int
    functions: Combinations
    families: Sequence[Ints]

    @cached_property
    def _known(self) -> list[Ints]:
        errors = self.functions.evaluated.errors
        return [known for rows in self.families if len(known := rows[errors[rows] > 0])]

    @property
    def is_needed(self) -> bool:
        return self.method != "none" and any(len(rows) > 1 for rows in self._known)

    @cached_property
    def _sizes(self) -> Floats:
        """For each row, what its method counts in its family: means, the rank, or comparisons."""
        sizes = np.ones(len(self.functions))
        for rows in self._known:
            sizes[rows] = self._rank(rows) if self.method == "scheffe" else len(rows)
        return (1 + np.sqrt(1 + 8 * sizes)) / 2 if self.method == "tukey" else sizes

    def _rank(self, rows: Ints) -> int:
        whitened = self.functions.take(rows).whitened()
        return int(np.linalg.matrix_rank(whitened / np.linalg.norm(whitened, axis=1)[:, None], _NEGLIGIBLE))

    def p_values(self, statistics: Floats) -> Floats:
        df, side = self.functions.evaluated.df, self.side
        plain = t_tail(statistics, df, side)
        if not self.is_needed:
            return plain
        sizes = self._sizes
        match self.method:
            case "tukey":
                return tukey_tail(statistics, sizes, df)
            case "sidak":
                with np.errstate(divide="ignore"):
                    return -np.expm1(sizes * np.log1p(-plain))
            case "scheffe":
                return f_tail(statistics**2 / sizes, sizes, df)
            case "mvt" | "dunnettx":
                outward = side * statistics if side else np.abs(statistics)
                return self._by_law(plain, lambda law, rows, own_df: law.tail(outward[rows], own_df))
        for rows in self._known:
            plain[rows] = adjusted_p(plain[rows], self.method)
        return plain

    def bounds(self, level: float) -> Floats:
        """How many standard errors each interval reaches. A stepwise method has Bonferroni's intervals."""
        df, side = self.functions.evaluated.df, self.side
        if not self.is_needed:
            return t_bound(1 - level, df, side)
        sizes = self._sizes
        match self.method:
            case "tukey":
                return tukey_bound(level, sizes, df)
            case "sidak":
                return t_bound(1 - level ** (1 / sizes), df, side)
            case "scheffe":
                large = special.chdtri(sizes, 1 - level)
                return np.sqrt(np.where(np.isinf(df), large, sizes * special.fdtri(sizes, df, level)))
            case "mvt" | "dunnettx":
                plain = t_bound(1 - level, df, side)
                return self._by_law(plain, lambda law, rows, own_df: law.quantile(level, own_df))
        return t_bound((1 - level) / sizes, df, side)

    @cached_property
    def _laws(self) -> list[LargestT]:
        laws: dict[bytes, LargestT] = {}
        found = []
        for rows in self._known:
            check_count(len(rows))
            covariance = self.functions.take(rows).covariance()
            key = (correlation_of(covariance).round(9) + 0.0).tobytes()
            found.append(laws.get(key) or laws.setdefault(key, LargestT.of(covariance, not self.side)))
        return found

    def _by_law(self, found: Floats, compute: Callable[[LargestT, Ints, float], Floats | float]) -> Floats:
        for rows, law in zip(self._known, self._laws, strict=True):
            for alike, _, df in _alike(1.0, self.functions.evaluated.df[rows]):
                found[rows[alike]] = compute(law, rows[alike], df)
        return found

    def description(self, counted: str) -> str:
        """As R's notes word it, for "tests" or for "estimates"."""
        sizes = {float(self._sizes[rows[0]]) for rows in self._known}
        size = f"{round(min(sizes), 2):g}" if len(sizes) == 1 else None
        if self.method == "tukey":
            family = f"comparing a family of {size} estimates" if size else "varying family sizes"
            return f"tukey method for {family}"
        if self.method == "scheffe":
            return f"scheffe method with {f'rank {size}' if size else 'varying rank'}"
        method = "bonferroni" if counted == "estimates" and self.method in METHODS else self.method
        return f"{method} method for {size or 'varying numbers of'} {counted}"
