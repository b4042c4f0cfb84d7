"""What summary() says of a quantile regression, and the plot over tau."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from rlike.arguments import confidence_level, public
from rlike.arrays import table
from rlike.calls.recording import Call
from rlike.fits.estimates import Estimates
from rlike.inference.wald import coefficient_positions, t_intervals, wald_intervals, wald_tests
from rlike.plots.canvas import Target, panels, titles
from rlike.reports.base import Report, Section
from rlike.reports.tidy import coefficient_frame
from rlike.rtext import Table, format_number, format_numbers, round_to

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class QuantileSummary(Report):
    """The coefficients at one quantile. Its parts are `call`, `tau`, `rdf`, `coefficients` and `cov`."""

    call: Call
    tau: float
    rdf: int
    coefficients: pd.DataFrame
    _tested: Estimates | None
    _default_digits: ClassVar[int] = 5

    @staticmethod
    def of_tests(call: Call, tau: float, estimates: Estimates) -> "QuantileSummary":
        tests = table(wald_tests(estimates), estimates.names, ("Value", "Std. Error", "t value", "Pr(>|t|)"))
        return QuantileSummary(call, tau, int(estimates.df), tests, estimates)  # type: ignore[arg-type]

    _internal: ClassVar[tuple[str, ...]] = ("of_tests",)

    def coef(self) -> pd.DataFrame:
        """The table of coefficients."""
        return self.coefficients.copy()

    @property
    def cov(self) -> pd.DataFrame | None:
        return None if self._tested is None else self._tested.covariance_table(False)

    def _with_limits(self, level: float) -> pd.DataFrame:
        if self._tested is None:
            return self.coefficients
        return pd.concat([self.coefficients.iloc[:, :1], wald_intervals(self._tested, None, level)], axis=1)

    def _tidy(self, level: float | None) -> pd.DataFrame:
        if self._tested is None:
            frame = self.coefficients.set_axis(["estimate", "conf.low", "conf.high"], axis=1)
            return frame.reset_index(names="term").assign(tau=self.tau)
        intervals = wald_intervals(self._tested, None, level) if level else None
        return coefficient_frame(self._tested.names, self.coefficients.to_numpy(), intervals).assign(
            tau=self.tau
        )

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        first, *others = self.call.lines()
        yield from (f"\nCall: {first}", *others, f"\ntau: [1] {format_number(round_to(self.tau, digits))}")
        values = round_to(self.coefficients.to_numpy(), digits)
        # R rounds a coefficient in small units to zero.
        is_lost = (values[:, 0] == 0) & (self.coefficients.iloc[:, 0].abs() > 1e-100).to_numpy()
        cells = np.array(format_numbers(values.ravel(), 7), object).reshape(values.shape)
        shown = slice(None) if self._tested is None else slice(2)
        for row in np.flatnonzero(is_lost & (np.abs(values[:, 1]) == 0)):
            cells[row, shown] = [f"{one:.{digits - 1}e}" for one in self.coefficients.to_numpy()[row, shown]]
        yield "\nCoefficients:"
        yield Table(
            cells.T.tolist(), list(self.coefficients.index), list(self.coefficients.columns), right=False
        )


@dataclass(frozen=True, eq=False)
class QuantileSummaries(Report, Sequence[QuantileSummary]):
    """A summary for each quantile, in order."""

    _summaries: Sequence[QuantileSummary]
    _least_squares: pd.DataFrame
    _default_digits: ClassVar[int] = 5

    def __getitem__(self, at: Any) -> Any:
        return self._summaries[at]

    def __len__(self) -> int:
        return len(self._summaries)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        for summary in self._summaries:
            yield from summary._sections(digits, signif_stars)

    @public
    def plot(
        self, parm: str | Iterable[str] | None = None, level: float = 0.9, ols: bool = True, ax: Target = None
    ) -> "Figure":
        """Each coefficient against `tau`, in a band.

        Parameters
        ----------
        parm, ols, ax
            As in the plot of the fit. The least-squares line has its interval, dashed.
        level
            The level of the bands. Those of se="rank" keep the summary's `alpha`.

        Returns
        -------
        The matplotlib Figure.
        """
        level = confidence_level(level, "level")
        value, error = self._least_squares.to_numpy().T
        ends = t_intervals(value, error, level, self[0].rdf)
        line = pd.DataFrame(np.column_stack([value, ends]), self._least_squares.index)
        frames = [one._with_limits(level) for one in self]
        return plot_over_tau([one.tau for one in self], frames, line if ols else None, parm, ax)


def plot_over_tau(
    taus: Sequence[float],
    frames: Sequence[pd.DataFrame],
    least_squares: pd.DataFrame | None,
    parm: str | Iterable[str] | None,
    ax: Target,
) -> "Figure":
    """Each frame has a row for each coefficient: its value, and perhaps two limits."""
    known = list(frames[0].index)
    names = [known[at] for at in coefficient_positions(known, parm)]
    figure, grid = panels(ax, len(names))
    for name, axes in zip(names, grid, strict=True):
        values = np.array([frame.to_numpy()[known.index(name)] for frame in frames])
        axes.plot(taus, values[:, 0], "o-", color="black", markersize=3, linewidth=1, label="Quantile")
        if least_squares is not None:
            for at, height in enumerate(least_squares.to_numpy()[known.index(name)]):
                axes.axhline(
                    height,
                    color="#DF536B",
                    linewidth=1,
                    linestyle="--" if at else "-",
                    label=None if at else "Least squares",
                )
        if values.shape[1] > 1:
            # An unbounded limit runs to the edge of the panel.
            axes.update_datalim([(taus[0], one) for one in values[np.isfinite(values)]])
            axes.autoscale_view()
            low, high = axes.set_ylim(axes.get_ylim())
            axes.fill_between(taus, *np.clip(values[:, 1:].T, low, high), color="0.85", linewidth=0, zorder=0)
        titles(axes, name, "tau")
    if least_squares is not None and grid:
        grid[0].legend(frameon=False, fontsize="small")
    return figure
