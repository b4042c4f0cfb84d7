"""The fit that loess returns, with its summary and its comparison of fits."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from rlike.arguments import public
from rlike.arrays import Floats
from rlike.design.frame import FormulaData
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.errors import InputError
from rlike.fits.rules import PredictionRule
from rlike.inference.comparable import check_same_observations
from rlike.models.smooth.local import Smoother, SpanError, Surface
from rlike.models.smooth.variables import read_frame_or_numbers
from rlike.plots import marks, xy
from rlike.plots.canvas import current_panel
from rlike.regression.curve_prediction import prediction_with_errors
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Report, Section
from rlike.reports.tidy import one_row
from rlike.resampling.tunable import Tunable
from rlike.resampling.tuning import Tuning
from rlike.row_results import RowTable, RowVector, row_table, row_vector
from rlike.rtext import format_number, signif

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SPANS = (1.0, 0.9, 0.75, 0.6, 0.5, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1)
_CURVE_POINTS, _SURFACE_POINTS = 200, 40


@dataclass(frozen=True, eq=False)
class LoessFit(Tunable):
    """A local regression.

    Its parts are `fitted_values`, `residuals`, the number of rows `n`, the residual scale `s`, the
    equivalent number of parameters `enp`, the smoother's traces `trace_hat`, `one_delta` and `two_delta`,
    the predictors `x` with their `xnames` and `divisor`, the response `y`, the prior `weights`, the
    robustness weights `robust`, and the settings `pars`.
    """

    model_data: FormulaData
    _first: Surface
    _last: Surface
    _robustness: Floats
    _is_robust: bool

    _default_digits: ClassVar[int] = 4

    @property
    def n(self) -> int:
        return self.model_data.n

    @property
    def enp(self) -> float:
        return self._first.traces.enp

    @property
    def trace_hat(self) -> float:
        return self._first.traces.hat

    @property
    def one_delta(self) -> float:
        return self._first.traces.one_delta

    @property
    def two_delta(self) -> float:
        return self._first.two_delta

    @cached_property
    def s(self) -> float:
        """A robust fit takes it from the pseudo-values of Cleveland, Grosse and Shyu (1992)."""
        weights, residuals = self._first.weights, self._first.y - self._last.fitted
        if self._last is not self._first:
            squares = weights * residuals**2
            limit = 6 * np.median(np.sqrt(squares[weights > 0]))
            slopes = np.sqrt(self._robustness) * (1 - 5 * squares / (limit or math.inf) ** 2)
            pseudo = self._last.fitted + self._robustness * residuals / slopes[weights > 0].mean()
            residuals = pseudo - replace(self._first, y=pseudo).fitted
        return math.sqrt(weights @ residuals**2 / self.one_delta) if self.one_delta > 1e-8 else math.nan

    @property
    def x(self) -> RowTable:
        return row_table(self.model_data.predictors.dense(), self.model_data.index, self.xnames)

    @property
    def y(self) -> RowVector:
        return row_vector(self.model_data.y, self.model_data.index)

    @property
    def xnames(self) -> tuple[str, ...]:
        return self.model_data.names

    @property
    def divisor(self) -> Floats:
        return self._first.divisor.copy()

    @property
    def weights(self) -> RowVector:
        return row_vector(self._first.in_given_order(self._first.weights), self.model_data.index)

    @property
    def robust(self) -> RowVector:
        return row_vector(self._first.in_given_order(self._robustness), self.model_data.index)

    @property
    def pars(self) -> dict[str, object]:
        smoother = self._first.smoother
        names = ("span", "degree", "normalize", "parametric", "drop_square", "cell", "iterations")
        return {name: getattr(smoother, name) for name in names} | {
            "surface": "direct" if smoother.is_direct else "interpolate",
            "family": "symmetric" if self._is_robust else "gaussian",
        }

    def nobs(self) -> int:
        """The number of rows used, leaving out those of weight zero."""
        return self._first.count

    def _errors(self, x: Floats) -> Floats:
        """As in R, only the direct surface counts the robustness weights here."""
        surface = self._first if self._first.cells else self._last
        return self.s * np.sqrt(surface.predict(x, as_variances=True))

    def _rule(self) -> PredictionRule:
        return PredictionRule(partial(_heights, self._last, self.model_data.predictors))

    @public
    def predict(
        self,
        newdata: object = None,
        se: bool = False,
        *,
        se_fit: bool = False,
        interval: str = "none",
        level: float = 0.95,
    ) -> Any:
        """The surface at `newdata`, or at the fit's own rows. An interpolated one is NaN outside the data.

        Parameters
        ----------
        newdata
            A frame of new rows, or the values of the predictors as a vector or a matrix.
        se, se_fit
            Whether to give standard errors too. The two are the same.
        interval, level
            "confidence" or "prediction" adds limits at this level, as for an lm.

        Returns
        -------
        A value for each row, a table with the intervals, or a report with `fit`, `se_fit`, `residual_scale`
        and `df`.
        """
        rule = replace(self._rule(), read=read_frame_or_numbers)
        if not (se or se_fit) and interval == "none":
            return self._predicted(newdata, rule)
        rows = self.model_data.predictors if newdata is None else rule.read(self.model_data, newdata)
        errors = self._errors(rows.dense())
        spread = (self.one_delta**2 / self.two_delta, self.s)
        return prediction_with_errors(
            self.model_data, rows, rule.compute(rows)[:, 0], errors, spread, se or se_fit, interval, level
        )

    def _curve(self) -> tuple[Floats, Floats]:
        """What `lines` draws."""
        if len(self.xnames) > 1:
            raise InputError(f"A curve needs one predictor, and this fit has {len(self.xnames)}.")
        grid = self._grid(_CURVE_POINTS)[0]
        return grid, self._last.predict(grid[:, None])

    def _grid(self, count: int) -> list[Floats]:
        x = self.model_data.predictors.dense()
        return list(np.meshgrid(*np.linspace(x.min(axis=0), x.max(axis=0), count).T))

    @public
    def plot(self, **options: Any) -> "Figure":
        """Draws the rows with the curve or, for two predictors, with the contours of the surface.

        Parameters
        ----------
        **options
            For the rows and the labels, as in `plot`.

        Returns
        -------
        The Figure.
        """
        data, names = self.model_data, self.xnames
        if len(names) > 2:
            raise InputError(f"A plot shows one or two predictors, not {len(names)}. predict() gives slices.")
        across, up = [*data.predictors.dense().T, data.y][:2]
        labels: dict[str, Any] = {"xlab": names[0], "ylab": [*names, data.response_name][1]}
        figure = xy.plot(across, up, **labels | options)
        axes = current_panel(options.get("ax"), "plot")[1]
        if len(names) == 1:
            return xy.lines(self, col=marks.RED, lwd=1.5, ax=axes)
        mesh = self._grid(_SURFACE_POINTS)
        heights = self._last.predict(np.column_stack([one.ravel() for one in mesh])).reshape(mesh[0].shape)
        axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
        axes.clabel(axes.contour(*mesh, heights, colors=marks.RED, linewidths=1), fontsize="small")
        return figure

    def tuning(self) -> Tuning:
        smoother = self._first.smoother
        # Even half of the rows leave each neighbourhood twice the points that it needs.
        least = 4 * (len(smoother.monomials) + 1) / self.n
        spans = sorted({smoother.span, *(span for span in _SPANS if span >= least)}, reverse=True)
        predict = partial(_at_spans, smoother)
        return Tuning(
            self.model_data,
            None,
            "span",
            spans,
            chosen=smoother.span,
            predict=predict,
            simpler_when_larger=True,
        )

    @public
    def anova(self, *others: "LoessFit") -> AnovaTable:
        """Approximate F tests between loess fits to the same rows (Cleveland and Devlin 1988).

        Parameters
        ----------
        *others
            The other fits. Each is compared with the one before it.

        Returns
        -------
        A table with a row for each fit.
        """
        from scipy.special import fdtrc

        fits = (self, *others)
        if not all(isinstance(fit, LoessFit) for fit in others):
            raise InputError("anova() compares a loess fit with other loess fits only.")
        check_same_observations("anova", fits, [fit.nobs() for fit in fits])
        enp, s, one, two = np.array([(fit.enp, fit.s, fit.one_delta, fit.two_delta) for fit in fits]).T
        rss, largest = s**2 * one, int(enp.argmax())
        df = one[largest] ** 2 / two[largest]
        with np.errstate(divide="ignore", invalid="ignore"):
            f = np.abs(np.diff(rss) / np.diff(one)) / s[largest] ** 2
            p = fdtrc(np.diff(one) ** 2 / np.abs(np.diff(two)), df, f)
        models = "\n".join(f"Model {at}: {fit.call!r}" for at, fit in enumerate(fits, 1))
        return AnovaTable.of(
            {"ENP": enp.round(2), "RSS": rss, "F-value": [np.nan, *f], "Pr(>F)": [np.nan, *p]},
            [f"[{at},]" for at in range(1, len(fits) + 1)],
            (models, f"\nAnalysis of Variance:   denominator df {format_number(round(df, 2))}\n"),
        )

    def summary(self) -> "LoessSummary":
        """The printout, with the trace of the smoother and the settings."""
        return LoessSummary(self)

    def tidy(self) -> pd.DataFrame:
        """The `estimate` and `std.error` in each row of the fit, since there are no coefficients."""
        x = self.model_data.predictors.dense()
        found = {"estimate": self._last.in_given_order(self._last.fitted), "std.error": self._errors(x)}
        return pd.DataFrame(dict(zip(self.xnames, x.T, strict=True)) | found)

    def glance(self) -> pd.DataFrame:
        """One row with the span, the equivalent number of parameters and the residual scale."""
        return one_row({"span": self.pars["span"], "enp": self.enp, "sigma": self.s, "nobs": self.nobs()})

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from ("Call:", *self.call.lines())
        yield f"\nNumber of Observations: {self.n} "
        yield f"Equivalent Number of Parameters: {format_number(round(self.enp, 2))} "
        scale = "Scale Estimate" if self._is_robust else "Standard Error"
        yield f"Residual {scale}: {format_number(float(signif(self.s, digits)))} "


@dataclass(frozen=True)
class LoessSummary(Report):
    """The summary of a loess fit. It has the parts `n`, `enp`, `s`, `trace_hat` and `pars` of the fit."""

    _fit: LoessFit

    _default_digits: ClassVar[int] = 4

    @property
    def _added_parts(self) -> dict[str, object]:
        return {name: getattr(self._fit, name) for name in ("n", "enp", "s", "trace_hat", "pars")}

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        fit, smoother = self._fit, self._fit._first.smoother
        yield from fit._sections(digits, signif_stars)
        yield f"Trace of smoother matrix: {format_number(round(fit.trace_hat, 2))}  (exact)"
        yield "\nControl settings:"
        yield f"  span     :  {format_number(smoother.span)} "
        yield f"  degree   :  {smoother.degree} "
        yield (
            f"  family   :  {fit.pars['family']}"
            + f"\t    iterations = {smoother.iterations}" * fit._is_robust
        )
        cell = "" if smoother.is_direct else f"\t  cell = {format_number(smoother.cell)}"
        yield f"  surface  :  {fit.pars['surface']}{cell}"
        yield f"  normalize:  {str(smoother.normalize).upper()}"
        yield f" parametric:  {' '.join(map(str, smoother.parametric)).upper()}"
        yield f"drop.square:  {' '.join(map(str, smoother.drop_square)).upper()} "


def _heights(surface: Surface, own: Predictors, rows: Predictors) -> Floats:
    return (surface.in_given_order(surface.fitted) if rows is own else surface.predict(rows.dense()))[:, None]


def _at_spans(smoother: Smoother, train: AnyData, rows: Predictors, spans: Floats) -> Floats:
    """Held-out rows beyond the training rows get direct fits. A span that is too small gets NaN."""
    result = np.full((rows.n, len(spans)), np.nan)
    for at, span in enumerate(spans.tolist()):
        try:
            surface = Surface.of(
                replace(smoother, span=span), train.predictors.dense(), train.y, train.weights
            )
            result[:, at] = surface.robust()[0].predict(rows.dense(), extrapolates=True)
        except SpanError:
            if not at:
                raise
    return result
