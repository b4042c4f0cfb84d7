"""Joint tests: of all the rows of a grid, and of the contrasts that belong to each term."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.errors import InputError
from rlike.inference.combinations import Combinations
from rlike.inference.comparison import f_tail
from rlike.inference.hypotheses import wald_statistic
from rlike.means.averaging import marginal_means
from rlike.means.cells import Cells, named_levels
from rlike.means.grids import Grid
from rlike.means.summaries import label_columns, null_values
from rlike.means.tables import MeansTable
from rlike.numerics.triangle import column_norms
from rlike.rtext import round_to

_NEGLIGIBLE = 1e-8
_FLAGS = {"d": "d: df1 reduced due to linear dependence", "e": "e: df1 reduced due to non-estimability"}


@dataclass(frozen=True)
class _Hypothesis:
    """Independent, estimable combinations that are zero under it, and why there are fewer than were asked."""

    functions: Combinations
    flags: str = ""

    @staticmethod
    def of(functions: Combinations, size: float) -> "_Hypothesis":
        """`size` is that of the means behind the combinations, beside which rounding error is negligible."""
        functions = functions.plain()
        asked = len(functions)
        functions = functions.take(np.flatnonzero(np.isfinite(functions.rows).all(axis=1)))
        flags = "e" if len(functions) < asked else ""
        if not functions.is_estimable().all():
            gaps = functions.estimates.aliasing(functions.rows)
            left, singular_values, _ = np.linalg.svd(gaps / np.maximum(np.abs(gaps).max(axis=0), 1e-300))
            functions, flags = functions.combined(left[:, np.sum(singular_values > _NEGLIGIBLE) :].T), "e"
        left, singular_values, _ = np.linalg.svd(functions.whitened(), full_matrices=False)
        is_kept = singular_values > _NEGLIGIBLE * size
        if is_kept.sum() < len(functions):
            functions, flags = functions.combined(left[:, is_kept].T), "d" + flags
        return _Hypothesis(functions, flags)

    def test(self) -> tuple[float, float, float]:
        """Both degrees of freedom, and F."""
        estimates, count = self.functions.estimates, len(self.functions)
        if not count:
            return 0, np.nan, np.nan
        rows = self.functions.rows[:, estimates.estimable]
        # As in R, the least of the degrees of freedom of the orthonormalized rows.
        df = min(estimates.df_of(row[None]) for row in np.linalg.qr(rows.T)[0].T)
        return count, df, wald_statistic(estimates, rows, -self.functions.constants) / count


def _size(functions: Combinations) -> float:
    lengths = column_norms(np.nan_to_num(functions.whitened()).T)
    return float(lengths.max(initial=0))


def joint_test(grid: Grid) -> MeansTable:
    """That every row of a group equals its null value."""
    plain = grid.functions.plain()
    plain = replace(plain, constants=plain.constants - null_values(grid))
    members, groups = grid.cells.families(grid.settings.by)
    return _table(groups, (), [_Hypothesis.of(part, _size(part)) for part in map(plain.take, members)])


def term_tests(grid: Grid, by: Sequence[str], weights: object = None) -> MeansTable:
    """For each set of variables, that their interaction contrasts among the marginal means are all zero."""
    grid = grid.set("joint_tests", {"by": by})
    names = [name for name in grid.primary if grid.cells.size(name) > 1]
    size, (members, groups) = _size(grid.functions), grid.cells.families(by)
    found: list[dict[str, _Hypothesis]] = [{} for _ in members]
    for term in _terms(grid, names):
        means = marginal_means(grid, term, by, weights)
        for tests, rows in zip(found, means.cells.families(by)[0], strict=True):
            contrasts = _interaction_weights(means.cells.take(rows), term, grid)
            tests[":".join(term)] = _Hypothesis.of(means.functions.take(rows).combined(contrasts), size)
    for tests, rows in zip(found, members, strict=True):
        if any("e" in one.flags for one in tests.values()):
            tests["(confounded)"] = _rest(grid.functions.take(rows), list(tests.values()), size)
    labels = list(dict.fromkeys(label for tests in found for label in tests))
    kept = [(at, label) for at, tests in enumerate(found) for label in tests if len(tests[label].functions)]
    if not kept:
        raise InputError("The model has no term whose effect can be tested here.")
    codes = np.array([labels.index(label) for _, label in kept])
    cells = Cells({"model term": named_levels(labels)}, {"model term": codes}, len(kept))
    cells = cells.beside(groups.take(np.array([at for at, _ in kept])))
    return _table(cells, by, [found[at][label] for at, label in kept])


def _terms(grid: Grid, names: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """In R's order. A nested factor comes with those that it lies within."""
    largest = [[name for name in names if name in term] for term in grid.terms or [frozenset(names)]]
    subsets = {
        subset
        for term in largest
        for order in range(1, len(term) + 1)
        for subset in itertools.combinations(term, order)
    }
    closed = {
        tuple(
            name for name in names if name in subset or any(name in grid.nesting.get(s, ()) for s in subset)
        )
        for subset in subsets
    }
    yield from sorted(closed, key=lambda term: (len(term), [names.index(name) for name in term]))


def _interaction_weights(cells: Cells, term: Sequence[str], grid: Grid) -> Floats:
    """Products of differences between consecutive levels, within each level of any factor that nests them."""
    outer = [name for name in term if any(name in grid.nesting.get(other, ()) for other in term)]
    blocks = []
    for rows in cells.families(outer)[0]:
        places: list[Ints] = [
            np.unique(cells.codes[n][rows], return_inverse=True)[1] for n in term if n not in outer
        ]
        steps = [np.diff(np.eye(place.max() + 1), axis=0)[:, place] for place in places]
        products = reduce(lambda a, b: (a[None] * b[:, None]).reshape(-1, len(rows)), steps)
        blocks.append(np.zeros((len(products), cells.count)))
        blocks[-1][:, rows] = products
    return np.concatenate(blocks)


def _rest(cells: Combinations, tested: Sequence[_Hypothesis], size: float) -> _Hypothesis:
    """The estimable differences among the cells that are uncorrelated with all that the terms test."""
    cells = cells.take(np.flatnonzero(cells.is_estimable()))
    later = np.arange(1, len(cells))
    whole = _Hypothesis.of(cells.differences(later, later - 1), size).functions
    taken = np.concatenate([one.functions.whitened() for one in tested])
    left, singular_values, _ = np.linalg.svd(whole.whitened() @ taken.T)
    return _Hypothesis(
        whole.combined(left[:, np.sum(singular_values > _NEGLIGIBLE * singular_values.max(initial=0)) :].T)
    )


def _table(cells: Cells, by: Sequence[str], hypotheses: Sequence[_Hypothesis]) -> MeansTable:
    """As in R, the table holds the statistics and their degrees of freedom as they are printed."""
    df1, df2, ratios = np.array([one.test() for one in hypotheses]).T
    p_values = f_tail(ratios, df1, df2)
    ratios = round_to(ratios, 3)
    columns = [*label_columns(cells), ("df1", df1), ("df2", round_to(df2, 2)), ("F.ratio", ratios)]
    columns += [("Chisq", ratios * df1)] if np.isinf(df2).any() else []
    columns.append(("p.value", p_values))
    flags = [one.flags for one in hypotheses]
    if any(flags):
        marks = [f" {'d' if 'd' in one else ' '} {'e' if 'e' in one else ''}" if one else "" for one in flags]
        columns.append(("note", np.array(marks, dtype=object)))
    return MeansTable._of(columns, by, [note for flag, note in _FLAGS.items() if flag in "".join(flags)])
