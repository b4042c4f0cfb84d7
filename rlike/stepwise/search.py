"""The loop of a stepwise search, its trace, and its table of steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from rlike.arrays import Floats
from rlike.errors import ArgumentError
from rlike.formulas.marginality import addable, droppable
from rlike.formulas.terms import Terms
from rlike.inference.single_terms import terms_plus
from rlike.progress import progress
from rlike.reports.anova_table import anova_sections
from rlike.reports.base import Report, Section, for_console
from rlike.reports.export import as_text
from rlike.rtext import Table, format_number, frame_table, round_to
from rlike.stepwise.candidates import (
    Columns,
    FitStatistics,
    Model,
    terms_without,
)

# A step that turns out to raise the criterion by this much is not taken.
_WORSE = 1e-7
_TIED_DECIMALS = 8


@dataclass(frozen=True)
class Search:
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
            if moved.statistics.aic <= model.statistics.aic + _WORSE:
                return change, moved
            if self.trace:
                _show([f"\nPassing over {change}: once fitted it has AIC={_aic_text(moved)}"])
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
            _show([f"{opening} AIC={_aic_text(model)}\n{model.formula}\n"])


def _aic_text(model: Model) -> str:
    return format_number(round_to(model.statistics.aic, 2))


def _stacked(tables: Sequence[Columns]) -> Floats:
    """The rows of both tables, under the first one's row for no change."""
    first, *others = (np.column_stack(list(table.values())) for table in tables)
    return np.vstack([first, *(other[1:] for other in others)])


def _show(sections: Sequence[Section]) -> None:
    print(for_console(as_text(sections)), flush=True)


class StepPath(Report, pd.DataFrame):  # type: ignore[misc]  # The exports replace those of pandas.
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


def path_table(changes: list[str], history: list[FitStatistics], criterion: str, as_mass: bool) -> StepPath:
    df, deviance, aic = np.array(history).T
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
