"""Estimates laid out on a grid, with the settings for showing them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from rlike.arguments import confidence_level, flag, match_option, number, numbers_in, refuse_argument
from rlike.arrays import Floats
from rlike.errors import InputError
from rlike.inference.combinations import Combinations
from rlike.means.adjustments import adjustment_named
from rlike.means.cells import Cells, as_names, check_names, level_labels, named_levels
from rlike.means.scales import Scale

_SIDES = {
    -1: ("<", "-", "left", "less", "nonsuperiority"),
    0: ("=", "!=", "two-sided", "two.sided", "both", "equivalence"),
    1: (">", "+", "right", "greater", "noninferiority"),
}


@dataclass(frozen=True)
class Settings:
    """The arguments of `summary`, which a result keeps and hands on."""

    by: tuple[str, ...] = ()
    infer: tuple[bool, bool] = (False, False)
    level: float = 0.95
    adjust: str = "none"
    type: str = "link"
    side: int = 0
    null: tuple[float, ...] = (0.0,)
    delta: float = 0.0

    def changed(self, verb: str, changes: Mapping[str, Any]) -> "Settings":
        """None changes nothing, except that `by=None` takes the groups away, as R's NULL does."""
        for name in changes.keys() - set(SETTINGS):
            refuse_argument(verb, name, SETTINGS)
        given = {name: value for name, value in changes.items() if value is not ...}
        checked = {
            name: _checked(name, one) for name, one in given.items() if one is not None or name == "by"
        }
        return replace(self, **checked)


SETTINGS = tuple(one.name for one in fields(Settings))


def _checked(name: str, value: Any) -> Any:
    match name:
        case "by":
            return as_names(value, "by")
        case "infer":
            flags = [flag(one, "infer") for one in np.ravel(value)]
            if len(flags) not in (1, 2):
                raise InputError(
                    "'infer' must be True or False, or two of them: for intervals and for tests."
                )
            return flags[0], flags[-1]
        case "level":
            return confidence_level(value)
        case "adjust":
            return adjustment_named(value)
        case "type":
            kind = match_option(value, "type", ("link", "lp", "linear.predictor", "response", "unlink"))
            return "response" if kind in ("response", "unlink") else "link"
        case "side":
            if isinstance(value, int | float) and value in (-1, 0, 1, 2):
                return 0 if value == 2 else int(value)
            word = match_option(value, "side", [word for words in _SIDES.values() for word in words])
            return next(side for side, words in _SIDES.items() if word in words)
        case "null":
            return tuple(numbers_in(value, "null").tolist())
    return number(value, name)


@dataclass(frozen=True)
class Grid:
    """A combination of a fit's estimates for each cell, under the column name `heading`."""

    cells: Cells
    functions: Combinations
    heading: str
    scale: Scale | None = None
    settings: Settings = Settings()
    counts: Floats | None = None
    """The weight of the fit's rows in each cell."""
    terms: tuple[frozenset[str], ...] | None = None
    """The variables that act together, if it is known that no others do."""
    nesting: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each nested factor, those that it lies within."""
    averaged: tuple[str, ...] = ()
    df_method: str | None = None
    compared: tuple[str, ...] | None = None
    """For contrasts, the variables whose levels they compare."""
    pairs_within: frozenset[str] | None = None
    """For all pairwise differences, the variables that set their families apart."""
    contrast_scale: str | None = None
    """The scale of contrasts that cannot be taken back to the response."""
    held: tuple[str, ...] = ()
    """Sentences for a plot, on the variables that have left the grid with only one value."""
    response_names: tuple[str, str] = ("", "")
    """The response as it was fitted, and as it was before any transformation."""
    contrast_names: frozenset[str] = frozenset()
    """The variables whose levels are the names of contrasts."""
    sigma: float | None = None
    """For effect sizes, the standard deviation that is their unit."""

    def set(self, verb: str, changes: Mapping[str, Any]) -> "Grid":
        settings = self.settings.changed(verb, changes)
        check_names(settings.by, self.cells.names, "by")
        return replace(self, settings=settings)

    @property
    def primary(self) -> tuple[str, ...]:
        """The variables that are not among `by`."""
        return tuple(name for name in self.cells.names if name not in self.settings.by)

    @property
    def shown_scale(self) -> Scale | None:
        """The scale to take the results back from, if the settings ask for that."""
        return self.scale if self.settings.type == "response" else None

    def labelled_as_shown(self) -> "Grid":
        """With "a / b" for "a - b", where contrasts are shown as ratios."""
        levels = dict(self.cells.levels)
        for name in self.contrast_names & levels.keys() if self.shown_scale else ():
            levels[name] = named_levels(one.replace(" - ", " / ") for one in level_labels(levels[name]))
        return replace(self, cells=replace(self.cells, levels=levels))

    def on_response_scale(self) -> "Grid":
        """With the back-transformed estimates as the ones to average and compare."""
        if self.scale is None:
            return self
        functions = self.functions.transformed(self.scale)
        return replace(self, functions=functions, heading=self.scale.heading, scale=None, terms=None)
