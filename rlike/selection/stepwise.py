"""Stepwise search by AIC, with the trace of R's step and of MASS's stepAIC."""

import copy
import math
import numbers
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias, TypeVar, cast

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public, whole_number
from rlike.arrays import Floats
from rlike.errors import ArgumentError, InputError, listing, warn
from rlike.formula.scope import addable, droppable
from rlike.formula.terms import Formula, Terms
from rlike.inference.regression import Regression
from rlike.inference.single_terms import scope_terms
from rlike.models.linear_fit import LinearFit
from rlike.progress import progress
from rlike.reports.anova_table import anova_sections
from rlike.reports.base import Printable, Section, for_console
from rlike.reports.export import as_text
from rlike.rtext import Table, format_number, frame_table, round_to
from rlike.selection.step_models import (
    Columns,
    Criterion,
    Model,
    PooledModel,
    RefittedModel,
    Standing,
    terms_plus,
    terms_without,
)

Fit = TypeVar("Fit", bound=Regression)
Bound: TypeAlias = "str | Formula | Terms | Regression"
Scope: TypeAlias = "Bound | Mapping[str, Bound] | None"

# A step that turns out to raise the criterion by this much is not taken.
_WORSE = 1e-7
_TIED_DECIMALS = 8
# Below this share of the start's deviance, what is left is rounding error.
_PERFECT = 1e-20


class StepPath(Printable, pd.DataFrame):  # type: ignore[misc]  # The exports replace those of pandas.
    """The steps taken, as a DataFrame. That of stepAIC prints with its heading."""

    _metadata: ClassVar[list[str]] = ["heading"]
    heading: tuple[str, ...] = ()

    def __call__(self) -> None:
        raise ArgumentError(
            "After step(), fit.anova is the table of steps, as in R. For the tests use anova(fit)."
        )

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from self.heading
        table = frame_table(self, digits)
        if self.heading:
            cells = [["" if cell.strip() == "NA" else cell for cell in column] for column in table.columns]
            table = Table(cells, table.row_names, table.column_names)
        yield table


@dataclass(frozen=True)
class _Search:
    """`lower` and `upper` bound the terms. `as_mass` gives stepAIC's few differences in print."""

    lower: Terms | None
    upper: Terms | None
    backward: bool
    trace: bool
    as_mass: bool

    def path(self, model: Model, steps: int) -> Iterator[tuple[str, Model]]:
        """The start, and then each change with the model that it leads to."""
        self._announce("Start: ", model)
        yield "", model
        with progress("Stepping") as advance:
            for _ in range(steps):
                if (taken := self._next(model)) is None:
                    return
                change, model = taken
                self._announce("\nStep: ", model)
                yield change, model
                advance(not self.trace)

    def _next(self, model: Model) -> tuple[str, Model] | None:
        for change in self._improvements(model):
            label = change[2:]
            terms = (
                terms_without(model.terms, label) if change[0] == "-" else terms_plus(model.terms, [label])
            )
            moved = model.moved_to(terms)
            if moved.standing.aic <= model.standing.aic + _WORSE:
                return change, moved
            if self.trace:
                _show([f"\nPassing over {change}: it recodes another term, and then AIC={_aic_text(moved)}"])
        return None

    def _improvements(self, model: Model) -> list[str]:
        """The changes that promise a lower criterion, the best first."""
        changes, tables = ["<none>"], []
        if self.backward and (leaving := droppable(model.terms, self.lower)):
            tables.append(model.without(leaving))
            changes += [f"- {label}" for label in leaving]
            # A term that is wholly aliased goes first, with no table.
            if len(aliased := np.flatnonzero(tables[0]["Df"] == 0)):
                return [changes[at] for at in aliased[::-1]]
        if self.upper is not None and (entering := addable(model.terms, self.upper)):
            tables.append(model.plus(entering))
            changes += [f"+ {label}" for label in entering]
        if not tables:
            return []
        names, values = list(tables[0]), _stacked(tables)
        scores = values[:, names.index("Cp" if "Cp" in names else "AIC")]
        # Equivalent terms keep their order, whatever their rounding errors.
        order = np.argsort(scores.round(_TIED_DECIMALS), kind="stable")
        order = order[values[order, 0] != 0]
        if self.trace:
            _show(anova_sections(values[order], [changes[at] for at in order], self._headings(names)))
        return [changes[at] for at in order[: order.argmin()]]

    def _headings(self, names: list[str]) -> list[str]:
        if not self.as_mass:
            return names
        spelt = {"Pr(>F)": "Pr(F)", "Pr(>Chi)": "Pr(Chi)"}
        return [
            (spelt | {"F value": "F Value"} if "RSS" in names else spelt).get(name, name) for name in names
        ]

    def _announce(self, opening: str, model: Model) -> None:
        if self.trace:
            _show([f"{opening} AIC={_aic_text(model)}\n{model.terms.formula}\n"])


def _aic_text(model: Model) -> str:
    return format_number(round_to(model.standing.aic, 2))


def _stacked(tables: Sequence[Columns]) -> Floats:
    """The rows of both tables, under the first one's row for no change."""
    first, *others = (np.column_stack(list(table.values())) for table in tables)
    return np.vstack([first, *(other[1:] for other in others)])


def _show(sections: Sequence[Section]) -> None:
    print(for_console(as_text(sections)), flush=True)


@public
def step(
    object: Fit,
    scope: Scope = None,
    scale: float = 0,
    direction: str | None = None,
    trace: float = 1,
    keep: Callable[[Fit, float], Any] | None = None,
    steps: int = 1000,
    k: float = 2,
    test: str = "none",
) -> Fit:
    """Adds and drops whole terms, one at a time, while that lowers the AIC. Returns the last fit.

    `scope` is the largest model, or {"lower": ..., "upper": ...}, as formulas in which a dot is the starting
    model, or as fits. `direction` is "both", "backward" or "forward"; without it and without a scope the
    search goes backward. `k` is the penalty for a coefficient, log(n) for BIC, and a known error variance
    `scale` makes the criterion Cp. The result's `anova` lists the steps, and its `keep` holds
    `keep(fit, aic)` of each model on the way.

    >>> from rlike import data, lm
    >>> step(lm("mpg ~ .", data=data("mtcars")), trace=0).terms.formula
    mpg ~ wt + qsec + am
    """
    return _searched(object, scope, Criterion(scale, k, test), direction, trace, keep, steps, as_mass=False)


@public
def stepAIC(
    object: Fit,
    scope: Scope = None,
    scale: float = 0,
    direction: str | None = None,
    trace: float = 1,
    keep: Callable[[Fit, float], Any] | None = None,
    steps: int = 1000,
    use_start: bool = False,
    k: float = 2,
    test: str = "none",
) -> Fit:
    """The search of `step`, as MASS prints it. `use_start` only speeds up MASS, and changes nothing here.

    >>> from rlike import data, lm
    >>> stepAIC(lm("mpg ~ 1", data=data("mtcars")), "~ wt + hp + drat", trace=False).anova.Step.tolist()
    ['', '+ wt', '+ hp']
    """
    return _searched(object, scope, Criterion(scale, k, test), direction, trace, keep, steps, as_mass=True)


def _searched(
    fit: Fit,
    scope: Scope,
    rule: Criterion,
    direction: str | None,
    trace: float,
    keep: Callable[[Fit, float], Any] | None,
    steps: int,
    as_mass: bool,
) -> Fit:
    start = _starting_model(fit, rule)
    default = "backward" if scope is None else "both"
    direction = match_option(
        default if direction is None else direction, "direction", ["both", "backward", "forward"]
    )
    lower, upper = _bounds(fit.terms, scope)
    search = _Search(
        lower, None if direction == "backward" else upper, direction != "forward", bool(trace), as_mass
    )
    changes, standings, kept, model = [], [], [], start
    for change, model in search.path(start, whole_number(steps, "steps", minimum=0)):
        changes.append(change)
        standings.append(model.standing)
        if keep:
            kept.append(keep(cast(Fit, model.fit), model.standing.aic))
    if standings[-1].deviance <= _PERFECT * standings[0].deviance:
        warn("The search ended at an essentially perfect fit, so its choice of terms is unreliable.")
    path = _path_table(
        changes, standings, "Cp" if rule.scale and isinstance(fit, LinearFit) else "AIC", as_mass
    )
    if as_mass:
        path.heading = (
            "Stepwise Model Path \nAnalysis of Deviance Table",
            f"\nInitial Model:\n{fit.terms.formula}\n\nFinal Model:\n{model.terms.formula}\n\n",
        )
    result = copy.copy(cast(Fit, model.fit))
    # Fits are frozen, and these parts belong only to the result of a search.
    call = fit.call.changed(formula=model.terms.formula.node())
    vars(result).update(call=call, anova=path, keep=kept if keep else None)
    return result


def _starting_model(fit: object, rule: Criterion) -> Model:
    if not isinstance(fit, Regression):
        raise ArgumentError(
            f"A stepwise search needs an lm or a glm with one response, not {type(fit).__name__}."
        )
    for name, value in ("k", rule.k), ("scale", rule.scale):
        if not isinstance(value, numbers.Real) or not 0 <= float(value) < math.inf:
            raise InputError(f"'{name}' must be a number of at least 0, not {value!r}.")
    model: Model = PooledModel.of(fit, rule) if isinstance(fit, LinearFit) else RefittedModel(fit, rule)
    if math.isnan(aic := model.standing.aic):
        raise InputError("AIC is not defined for this model, so the search cannot proceed.")
    if aic == -math.inf:
        raise InputError(
            "AIC is -infinity for this model, which fits its rows exactly, so the search cannot proceed. "
            "Start from a smaller model, and search forward."
        )
    return model


def _bounds(terms: Terms, scope: Scope) -> tuple[Terms | None, Terms | None]:
    if scope is None:
        return None, terms
    given = dict(scope) if isinstance(scope, Mapping) else {"upper": scope}
    if unknown := [name for name in given if name not in ("lower", "upper")]:
        raise ArgumentError(f"'scope' may have only 'lower' and 'upper', not {listing(unknown)}.")
    bounds = {name: scope_terms(terms, bound) for name, bound in given.items() if bound is not None}
    if any(bound is None for bound in bounds.values()):
        raise ArgumentError(
            """'scope' must be a formula such as "~ . + x", a fit, or a dict of 'lower' and 'upper'."""
        )
    lower, upper = bounds.get("lower"), bounds.get("upper")
    # Both refuse a model that lies outside its scope.
    droppable(terms, lower)
    if upper is not None:
        addable(terms, upper)
    return lower, upper


def _path_table(changes: list[str], standings: list[Standing], criterion: str, as_mass: bool) -> StepPath:
    df, deviance, aic = np.array(standings).T
    gained = np.diff(df, prepend=np.nan)
    columns = {
        "Step": changes,
        "Df": np.abs(gained) if as_mass else gained,
        "Deviance": np.where(gained == 0, 0.0, np.abs(np.diff(deviance, prepend=np.nan))),
        "Resid. Df": df.astype(int),
        "Resid. Dev": deviance,
        criterion: aic,
    }
    return StepPath(columns, index=pd.RangeIndex(1, len(changes) + 1))
