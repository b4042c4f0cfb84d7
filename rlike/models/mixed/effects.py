"""What `VarCorr`, `ranef` and `coef` return for a mixed model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlike.arguments import as_strings, match_option, no_such_part, public
from rlike.arrays import Floats
from rlike.reports.base import Report, Section
from rlike.reports.regression import part_heading
from rlike.rtext import Table, as_nan, format_numbers, frame_table, round_to

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class GroupTables(Report, Mapping[str, pd.DataFrame]):
    """R's list of a table for each grouping factor. Write `tables["Subject"]` or `tables.Subject`."""

    def __init__(self, tables: Mapping[str, pd.DataFrame]) -> None:
        self._tables = dict(tables)

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self._tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __getattr__(self, name: str) -> pd.DataFrame:
        return (
            self._added_parts[name]
            if name[0] != "_" and name in self._added_parts
            else no_such_part(self, name)
        )

    @property
    def _added_parts(self) -> Mapping[str, pd.DataFrame]:
        return {name.replace(".", "_"): table for name, table in self._tables.items()}

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        for name, table in self.items():
            yield from (part_heading(name), frame_table(table, digits), "")


class RandomEffects(GroupTables):
    """The conditional modes. `postVar` has each factor's covariances, as groups by terms by terms."""

    def __init__(self, tables: Mapping[str, pd.DataFrame], variances: Sequence[Floats] | None) -> None:
        super().__init__(tables)
        self.postVar = None if variances is None else dict(zip(tables, variances, strict=True))

    def as_data_frame(self) -> pd.DataFrame:
        """A row for each effect, with its value `condval` and its standard deviation `condsd`."""
        parts = []
        for name, table in self.items():
            columns: dict[str, Any] = {
                "grpvar": name,
                "term": np.repeat(table.columns, len(table)),
                "grp": np.tile(table.index, table.shape[1]),
                "condval": table.to_numpy().ravel("F"),
            }
            if self.postVar is not None:
                columns["condsd"] = np.sqrt(self.postVar[name].diagonal(axis1=1, axis2=2)).ravel("F")
            parts.append(pd.DataFrame(columns))
        return pd.concat(parts, ignore_index=True)

    @public
    def plot(self, level: float = 0.95, ax: Any = None) -> "Figure":
        """Draws a caterpillar plot: the sorted effects, with intervals from their conditional variances.

        Parameters
        ----------
        level
            The coverage of the intervals.
        ax
            The matplotlib Axes to draw on, one for each term of each factor. The default is a new figure.

        Returns
        -------
        The matplotlib Figure.

        >>> from rlike import data, lmer
        >>> len(lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy")).ranef().plot().axes)
        2
        """
        from rlike.models.mixed.plots import caterpillar_plot

        return caterpillar_plot(self.as_data_frame(), level, ax)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from super()._sections(digits, signif_stars)
        if self.postVar is not None:
            yield "with conditional variances for " + "".join(f"“{name}” " for name in self)


class Variances(GroupTables):
    """The covariance matrix of each random term, with its `stddev` and `correlation` under the same name.

    `sc` is the residual standard deviation, or None for a family without one.
    """

    _default_digits = 5

    def __init__(self, tables: Mapping[str, pd.DataFrame], sc: float | None) -> None:
        super().__init__(tables)
        self.sc = sc

    @property
    def stddev(self) -> "dict[str, pd.Series[float]]":
        return {name: pd.Series(np.sqrt(np.diag(one)), one.index) for name, one in self.items()}

    @property
    def correlation(self) -> dict[str, pd.DataFrame]:
        return {
            name: pd.DataFrame(correlations(one.to_numpy()), one.index, one.index)
            for name, one in self.items()
        }

    def as_data_frame(self) -> pd.DataFrame:
        """A row for each variance and covariance, with the standard deviation or correlation in `sdcor`."""
        rows: list[tuple[str, str | None, str | None, float, float]] = []
        for name, table in self.items():
            values, terms = table.to_numpy(), list(table.index)
            rows += [
                (name, term, None, values[at, at], values[at, at] ** 0.5) for at, term in enumerate(terms)
            ]
            pairs, related = zip(*np.triu_indices(len(terms), 1), strict=True), correlations(values)
            rows += [(name, terms[i], terms[j], values[i, j], related[i, j]) for i, j in pairs]
        if self.sc is not None:
            rows.append(("Residual", None, None, self.sc**2, self.sc))
        return pd.DataFrame(rows, columns=["grp", "var1", "var2", "vcov", "sdcor"])

    @public
    def format(
        self, digits: int | None = None, signif_stars: bool = True, comp: str | Iterable[str] = "Std.Dev."
    ) -> str:
        """R's printout.

        Parameters
        ----------
        digits, signif_stars
            As for any report.
        comp
            "Variance", "Std.Dev." or both.

        Returns
        -------
        The text.

        >>> from rlike import data, lmer
        >>> "Variance" in lmer("Yield ~ (1 | Batch)", data("Dyestuff2")).VarCorr().format(comp="Variance")
        True
        """
        chosen = [match_option(one, "comp", _COMPONENTS) for one in as_strings(comp)]
        return "\n".join(self._table(self._checked_digits(digits), chosen).lines())

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield self._table(digits, ["Std.Dev."])

    def _table(self, digits: int, components: Sequence[str]) -> Table:
        residual = [] if self.sc is None else [self.sc**2]
        variances = np.concatenate([*map(np.diag, self.values()), residual])
        columns = {
            "Groups": [name * (at == 0) for name, one in self.items() for at in range(len(one))],
            "Name": [term for one in self.values() for term in one.index] + [""] * len(residual),
        }
        columns["Groups"] += ["Residual"] * len(residual)
        for name, values in zip(_COMPONENTS, (variances, np.sqrt(variances)), strict=True):
            if name in components:
                columns[name] = format_numbers(values, digits)
        widest, decimals = max(map(len, self.values())), max(digits - 2, 1)
        related, start = np.full((widest * (widest > 1), len(variances)), "", object), 0
        for one in self.values():
            rows, lower = np.tril_indices(len(one), -1)
            values = as_nan(round_to(correlations(one.to_numpy())[rows, lower], decimals))
            related[lower, start + rows] = format_numbers(values, decimals, decimals)
            start += len(one)
        names = [*columns, *("Corr" * (at == 0) for at in range(len(related)))]
        return Table([*columns.values(), *related.tolist()], [""] * len(variances), names, right=False)


_COMPONENTS = ("Variance", "Std.Dev.")


def correlations(covariance: Floats) -> Floats:
    """NaN beside a variance of zero."""
    spreads = np.sqrt(covariance.diagonal())
    with np.errstate(invalid="ignore", divide="ignore"):
        found = np.clip(covariance / spreads / spreads[:, None], -1, 1)
    np.fill_diagonal(found, 1.0)
    return np.asarray(found)
