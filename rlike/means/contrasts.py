"""Families of contrasts, and their application within each group of a grid."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from rlike.arguments import as_numbers, flag, match_option, numbers_in, refuse_argument, whole_number
from rlike.arrays import Floats, Ints
from rlike.errors import InputError, LimitError, listing, suggestion
from rlike.inference.combinations import Combinations
from rlike.means.cells import Cells, named_levels
from rlike.means.grids import Grid, Settings
from rlike.rtext import as_character

MOST_CONTRASTS = 500_000
FAMILY_OPTIONS = ("ref", "reverse", "exclude", "include", "max_degree")
_DEGREES = ("linear", "quadratic", "cubic", "quartic")


@dataclass(frozen=True)
class Family:
    """Named contrasts of `size` means: rows of `matrix`, or else `pairs`, each the first less the second."""

    names: Sequence[str]
    size: int
    matrix: Floats | None = None
    pairs: tuple[Ints, Ints] | None = None
    adjust: str = "none"

    def weights(self) -> Floats:
        if self.pairs is None:
            assert self.matrix is not None
            return self.matrix
        identity = np.eye(self.size)
        return identity[self.pairs[0]] - identity[self.pairs[1]]

    def among(self, places: Ints, size: int) -> "Family":
        """For means at these places among `size`. The others get no weight."""
        if self.pairs is not None:
            return replace(self, size=size, pairs=(places[self.pairs[0]], places[self.pairs[1]]))
        matrix = np.zeros((len(self.names), size))
        matrix[:, places] = self.weights()
        return replace(self, size=size, matrix=matrix)


@dataclass(frozen=True)
class _Request:
    labels: list[str]
    reverse: bool
    ref: Ints | None
    max_degree: int

    def differences(self, first: Ints, second: Ints, adjust: str) -> Family:
        first, second = (second, first) if self.reverse else (first, second)
        names = [f"{self.labels[i]} - {self.labels[j]}" for i, j in zip(first, second, strict=True)]
        return Family(names, len(self.labels), pairs=(first, second), adjust=adjust)

    def rows(self, names: Sequence[str], matrix: Floats, adjust: str = "none") -> Family:
        return Family(names, len(self.labels), matrix, adjust=adjust)


def _pairwise(asked: _Request) -> Family:
    count = len(asked.labels)
    check_count(count * (count - 1) // 2)
    first, second = np.tril_indices(count, -1) if asked.reverse else np.triu_indices(count, 1)
    return replace(asked, reverse=False).differences(first, second, "tukey")


def _against_control(asked: _Request, default: int = 0) -> Family:
    labels, every = asked.labels, np.arange(len(asked.labels))
    ref = every[[default]] if asked.ref is None else asked.ref
    others = np.setdiff1d(every, ref)
    if len(ref) == 1:
        return asked.differences(others, np.repeat(ref, len(others)), "dunnettx")
    control, order = f"avg({','.join(labels[at] for at in ref)})", -1 if asked.reverse else 1
    names = [" - ".join([labels[at], control][::order]) for at in others]
    return asked.rows(
        names, order * (np.eye(len(labels))[others] - np.isin(every, ref) / len(ref)), "dunnettx"
    )


def _consecutive(asked: _Request) -> Family:
    later = np.arange(1, len(asked.labels))
    return asked.differences(later, later - 1, "mvt")


def _mean_change(asked: _Request) -> Family:
    labels, count = asked.labels, len(asked.labels)
    cuts = np.arange(1, count)[:, None]
    matrix = np.where(np.arange(count) < cuts, -1 / cuts, 1 / (count - cuts))
    names = [f"{labels[at]}|{labels[at + 1]}" for at in range(count - 1)]
    return asked.rows(names, -matrix if asked.reverse else matrix, "mvt")


def _effects(asked: _Request, leaves_out: bool = False) -> Family:
    count = len(asked.labels)
    matrix = (np.eye(count) - 1 / count) * (count / (count - 1) if leaves_out else 1)
    return asked.rows([f"{label} effect" for label in asked.labels], matrix, "fdr")


def _helmert(asked: _Request) -> Family:
    count = len(asked.labels)
    matrix = (np.diag(np.arange(1.0, count + 1)) - np.tri(count))[1:]
    return asked.rows([f"{label} vs earlier" for label in asked.labels[1:]], matrix)


def _polynomial(asked: _Request, normalized: bool = False) -> Family:
    """The discrete Chebyshev polynomials, in their smallest whole numbers or of length one."""
    count = len(asked.labels)
    x = np.array([Fraction(2 * at - count + 1, 2) for at in range(count)])
    previous, current, rows = x * 0, x * 0 + 1, []
    for degree in range(min(asked.max_degree, count - 1)):
        pull = Fraction(degree**2 * (count**2 - degree**2), 4 * (4 * degree**2 - 1))
        previous, current = current, x * current - pull * previous
        whole = [int(one) for one in current * math.lcm(*(one.denominator for one in current))]
        divisor = math.gcd(*whole)
        rows.append([float(one // divisor) for one in whole])
    matrix = np.array(rows)
    names = [_DEGREES[at] if at < len(_DEGREES) else f"degree {at + 1}" for at in range(len(rows))]
    return asked.rows(names, matrix / np.linalg.norm(matrix, axis=1)[:, None] if normalized else matrix)


_FAMILIES: dict[str, Callable[[_Request], Family]] = {
    "pairwise": _pairwise,
    "revpairwise": lambda asked: _pairwise(replace(asked, reverse=True)),
    "tukey": _pairwise,
    "trt.vs.ctrl": _against_control,
    "trt.vs.ctrl1": _against_control,
    "trt.vs.ctrlk": lambda asked: _against_control(asked, -1),
    "dunnett": _against_control,
    "consec": _consecutive,
    "mean_chg": _mean_change,
    "eff": _effects,
    "del.eff": lambda asked: _effects(asked, leaves_out=True),
    "poly": _polynomial,
    "opoly": lambda asked: _polynomial(asked, normalized=True),
    "helmert": _helmert,
    "identity": lambda asked: asked.rows(asked.labels, np.eye(len(asked.labels))),
}
_TAKEN_BY = {
    "ref": ("trt.vs.ctrl", "trt.vs.ctrl1", "trt.vs.ctrlk", "dunnett"),
    "max_degree": ("poly", "opoly"),
}


def check_count(count: int) -> None:
    if count > MOST_CONTRASTS:
        raise LimitError(
            f"That would be {count:,} contrasts, and the limit is {MOST_CONTRASTS:,}. Compare within groups "
            "with 'by', or choose fewer levels with 'at'."
        )


def family_of(method: object, cells: Cells, names: Sequence[str], options: Mapping[str, Any]) -> Family:
    """The contrasts that `method` names or spells out, for these cells."""
    if not isinstance(method, str):
        return _own_family(method, cells.labels(names))
    method = match_option(method.lower(), "method", tuple(_FAMILIES))
    plain, labels = cells.labels(names), cells.labels(names, prefixed=True)
    if method not in ("identity", "eff", "del.eff") and any(_needs_brackets(label) for label in labels):
        labels = [f"({label})" if _needs_brackets(label) else label for label in labels]

    def places(argument: str) -> Ints:
        return _places(options[argument], argument, plain, labels)

    kept = np.sort(places("include")) if options.get("include") is not None else np.arange(len(labels))
    kept = kept if options.get("exclude") is None else np.setdiff1d(kept, places("exclude"))
    if len(kept) < 2 and method != "identity":
        raise InputError(
            f"Contrasts need two means, and there is {len(kept)} of {listing(names) or 'each group'}. "
            "Give a numeric variable several values with 'at', or see emtrends()."
        )
    ref = None if options.get("ref") is None else places("ref")
    if ref is not None and (not np.isin(ref, kept).all() or len(ref) in (0, len(kept))):
        raise InputError("'ref' must name some, and not all, of the levels that are compared.")
    asked = _Request(
        [labels[at] for at in kept],
        flag(options.get("reverse", False), "reverse"),
        None if ref is None else np.searchsorted(kept, ref),
        whole_number(options.get("max_degree", 6), "max_degree"),
    )
    return _FAMILIES[method](asked).among(kept, len(labels))


def _needs_brackets(label: str) -> bool:
    return any(sign in label for sign in "-+/*")


def _places(given: object, argument: str, plain: list[str], labels: list[str]) -> Ints:
    """Levels by name, or by R's numbers from 1."""
    found = []
    for one in np.ravel(np.array(given, dtype=object)):
        if isinstance(one, str):
            if one not in plain and one not in labels:
                raise InputError(
                    f"'{argument}' names '{one}', but the levels are {listing(plain, 12)}."
                    f"{suggestion(one, plain)}"
                )
            found.append((plain if one in plain else labels).index(one))
        elif (place := whole_number(one, argument)) <= len(plain):
            found.append(place - 1)
        else:
            raise InputError(
                f"'{argument}' counts the {len(plain)} levels from 1, so it cannot be {place}. "
                f"To name a level, write it as text: {listing(plain)}."
            )
    return np.array(list(dict.fromkeys(found)), dtype=np.intp)


def _own_family(method: Any, labels: list[str]) -> Family:
    if isinstance(method, Mapping | pd.DataFrame):
        named = [(str(name), one) for name, one in method.items()]
    else:
        is_several = isinstance(method, list | tuple) and any(np.ndim(one) for one in method)
        vectors = method if is_several else np.atleast_2d(as_numbers(method, "method").T)
        named = [(f"c({', '.join(map(as_character, numbers_in(one, 'method')))})", one) for one in vectors]
    if not named:
        raise InputError("'method' holds no contrast.")
    rows = []
    for name, one in named:
        if isinstance(one, Mapping) or (isinstance(one, pd.Series) and one.index.inferred_type == "string"):
            by_label = dict(one.items())
            places = _places(list(map(str, by_label)), name, labels, labels)
            one = np.bincount(places, numbers_in(list(by_label.values()), name), len(labels))
        rows.append(numbers_in(one, name))
        if len(rows[-1]) != len(labels):
            raise InputError(
                f"The contrast '{name}' has {len(rows[-1])} coefficients, but there are {len(labels)} means: "
                f"{listing(labels, 12)}."
            )
    return Family([name for name, _ in named], len(labels), np.array(rows))


def check_family_options(verb: str, methods: Sequence[object], options: Mapping[str, Any]) -> None:
    """Refuses an option that none of these methods would use."""
    named = [match_option(one.lower(), "method", tuple(_FAMILIES)) for one in methods if isinstance(one, str)]
    for name in options:
        if name not in FAMILY_OPTIONS:
            refuse_argument(verb, name, FAMILY_OPTIONS)
        if not any(method in _TAKEN_BY.get(name, _FAMILIES) for method in named):
            takers = listing(_TAKEN_BY[name]) if name in _TAKEN_BY else "the named methods"
            raise InputError(f"'{name}' is only for {takers}.")


@dataclass(frozen=True)
class Contrasted:
    """Contrasts, with the grid that they were made from, and its rows and the family of each group."""

    grid: Grid
    source: Grid
    parts: Sequence[tuple[Ints, Family]]

    def coefficients(self) -> Floats:
        """A column for each contrast."""
        identity = [family.among(rows, self.source.cells.count).weights() for rows, family in self.parts]
        return np.concatenate(identity).T


def contrasted(
    grid: Grid, method: object, options: Mapping[str, Any], name: str = "contrast", ratios: bool = True
) -> Contrasted:
    """The contrasts within each group of the grid's `by`."""
    by, cells = grid.settings.by, grid.cells
    names = grid.primary
    members, groups = cells.families(by)
    known: dict[bytes, Family] = {}
    parts = []
    for rows in members:
        own = cells.take(rows, names)
        key = b"".join(codes.tobytes() for codes in own.codes.values())
        parts.append((rows, known.get(key) or known.setdefault(key, family_of(method, own, names, options))))
    sizes = [len(family.names) for _, family in parts]
    check_count(sum(sizes))
    while name in by:
        name += "1"
    # Two contrasts may share a name, and a nested factor has other contrasts in each group.
    starts = dict(
        zip(map(id, known.values()), np.cumsum([0, *(len(f.names) for f in known.values())]), strict=False)
    )
    labels = named_levels(label for family in known.values() for label in family.names)
    codes = np.concatenate([starts[id(family)] + np.arange(len(family.names)) for _, family in parts])
    found = Cells({name: labels}, {name: codes}, len(codes))
    found = found.beside(groups.take(np.repeat(np.arange(groups.count), sizes)))
    first = parts[0][1]
    is_contrast = first.pairs is not None or all(_sums_to_zero(one.weights()) for one in known.values())
    scale = grid.scale and (grid.scale if grid.compared is not None else grid.scale.of_differences())
    scale = scale if is_contrast and ratios else None
    settings = Settings(by, (False, True), grid.settings.level, first.adjust, grid.settings.type)
    result = Grid(
        found,
        _applied(grid.functions.plain(), parts),
        "estimate",
        scale,
        settings,
        averaged=grid.averaged,
        df_method=grid.df_method,
        held=grid.held,
        contrast_names=grid.contrast_names | {name},
        compared=tuple(names),
        pairs_within=frozenset(by) if first.adjust == "tukey" else None,
        contrast_scale=grid.scale.name if grid.scale and not scale else grid.contrast_scale,
    )
    return Contrasted(result, grid, parts)


def _sums_to_zero(weights: Floats) -> bool:
    return bool((np.abs(weights.sum(axis=1)) <= 1e-3 * np.abs(weights).sum(axis=1)).all())


def _applied(functions: Combinations, parts: Sequence[tuple[Ints, Family]]) -> Combinations:
    pairs = [(rows[family.pairs[0]], rows[family.pairs[1]]) for rows, family in parts if family.pairs]
    if pairs:
        return functions.differences(*map(np.concatenate, zip(*pairs, strict=True)))
    found = [functions.take(rows).combined(family.weights()) for rows, family in parts]
    rows, constants = zip(*((one.rows, one.constants) for one in found), strict=True)
    return Combinations(functions.estimates, np.concatenate(rows), np.concatenate(constants))


def interaction_contrasts(
    grid: Grid, methods: Sequence[object], options: Mapping[str, Any], ratios: bool
) -> Grid:
    """Contrasts of contrasts: each variable in turn gets its own method, the last one first."""
    by, found = grid.settings.by, grid
    names = [name for name in grid.primary if grid.cells.size(name) > 1] or list(grid.primary)
    if not 0 < len(methods) <= len(names):
        raise InputError(f"'interaction' has {len(methods)} methods, for the variables {listing(names)}.")
    headings: list[str] = []
    for at, name in reversed(list(enumerate(names))):
        method = methods[at % len(methods)]
        headings.insert(0, f"{name}_{method if isinstance(method, str) else 'custom'}")
        others = (*headings[1:], *names[:at], *by)
        found = contrasted(found.set("contrast", {"by": others}), method, options, headings[0], ratios).grid
    order = np.lexsort([found.cells.codes[name] for name in (*headings, *by)])
    return replace(
        found,
        cells=found.cells.take(order, (*headings, *by)),
        functions=found.functions.take(order),
        settings=replace(found.settings, by=by, adjust="none"),
        compared=tuple(names),
        pairs_within=None,
    )
