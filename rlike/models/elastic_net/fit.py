"""A fitted glmnet path: its parts, its printout, and coefficients and predictions along it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import match_option, number, public
from rlike.arrays import Floats, Ints, Labelled, series
from rlike.calls.recording import Call
from rlike.design.formula_design import FormulaDesign
from rlike.design.layout import INTERCEPT
from rlike.design.model_data import AnyData
from rlike.design.sources import is_partitioned
from rlike.errors import ArgumentError, InputError, warn
from rlike.fits.rules import PredictionRule
from rlike.models.elastic_net import inputs, results
from rlike.models.elastic_net.estimator import GlmnetEstimator, Paths, Source, shortfall
from rlike.models.elastic_net.solutions import SEPARATED, Solutions
from rlike.models.elastic_net.solver.problem import StopReason
from rlike.models.elastic_net.tuning import path_tuning
from rlike.progress import progress
from rlike.reports.anova_table import anova_sections
from rlike.reports.base import Section
from rlike.reports.tidy import one_row
from rlike.resampling.folds import Sample
from rlike.resampling.tunable import Tunable
from rlike.resampling.tuning import Tuning
from rlike.rtext import round_to, signif

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target

PREDICTION_TYPES = ("link", "response", "coefficients", "nonzero", "class")


def fit_path(
    estimator: GlmnetEstimator, data: AnyData, call: Call, source: "Source | None" = None
) -> "Glmnet":
    with progress("glmnet", 1 + estimator.relax) as advance:
        rows = Sample(data)
        paths = estimator.fit(source or estimator.source(rows, data), rows, data.n, advance)
    path, relaxed = paths
    if path.stop_reason is not StopReason.COMPLETE:
        warn(f"Only the solutions for larger lambdas are returned: {shortfall(path, estimator.settings)}")
    if relaxed and relaxed.stop_reason is not StopReason.COMPLETE:
        warn("Some unpenalized refits did not converge, and are left out of the relaxed path. Lower maxp.")
    if estimator.family.classes and path.lambdas[-1] == 0 and path.dev_ratio[-1] > SEPARATED:
        warn("The classes are completely separated, so the slopes at lambda = 0 do not converge.")
    return Glmnet(call, data, paths, estimator)


@dataclass(frozen=True, eq=False)
class Glmnet(Tunable):
    """An elastic-net path.

    Its parts are R's. At each penalty in `lambda_` it has the intercept `a0`, the slopes `beta` (of size
    `dim`), their count `df`, and `dev_ratio`, the share of `nulldev` explained. `nobs` counts the rows and
    `npasses` the passes over them, and `jerr` is R's code for a path that ended early. `relaxed` is the
    path of unpenalized refits, if asked for. `classnames` lists the classes of the response.

    For a multinomial model, tables by λ have a block of columns for each class, and `dfmat` counts the
    slopes by class.
    """

    _paths: Paths
    _estimator: GlmnetEstimator

    _default_digits: ClassVar[int] = 4

    @property
    def lambda_(self) -> Floats:
        """The penalties, largest first."""
        return self._paths.path.lambdas.copy()

    @property
    def a0(self) -> Labelled:
        """The intercepts, which are zero for the Cox family."""
        intercepts, steps = self._paths.path.intercepts, results.step_labels(len(self._paths.path.lambdas))
        if self._estimator.family.is_multinomial:
            return pd.DataFrame(intercepts.T, self.classnames, steps)
        return series(intercepts[:, 0], steps)

    @property
    def beta(self) -> Labelled:
        """The slopes, predictors by λ."""
        path = self._paths.path
        slopes = results.widened(path, path.intercepts, path.slopes, len(self.model_data.names))[1:]
        return results.by_model(
            slopes,
            self.model_data.names,
            results.step_labels(len(path.lambdas)),
            self._estimator.family,
            False,
        )

    @property
    def df(self) -> Ints:
        """The number of variables with a slope that is not zero."""
        return np.asarray(self._paths.path.support.sum(axis=1))

    @property
    def dfmat(self) -> pd.DataFrame | None:
        """A multinomial model's number of variables in each class."""
        if not self._estimator.family.is_multinomial:
            return None
        counts = np.count_nonzero(self._paths.path.slopes, axis=2)
        return pd.DataFrame(counts.T, self.classnames, results.step_labels(len(counts)))

    @property
    def dim(self) -> tuple[int, int]:
        return len(self.model_data.names), len(self._paths.path.lambdas)

    @property
    def dev_ratio(self) -> Floats:
        """The share of the null deviance explained."""
        return self._paths.path.dev_ratio.copy()

    @property
    def nulldev(self) -> float:
        return self._paths.path.null_deviance

    @property
    def npasses(self) -> int:
        return self._paths.path.passes

    @property
    def jerr(self) -> int:
        """0, or as in R -k if λ number k did not converge and -10000 - k if it passed `pmax`."""
        path = self._paths.path
        if path.stop_reason is StopReason.COMPLETE:
            return 0
        return -len(path.lambdas) - (10_001 if path.stop_reason is StopReason.PAST_PMAX else 1)

    @property
    def offset(self) -> bool:  # type: ignore[override]
        """As in R, whether the fit has one."""
        return inputs.has_offset(self.model_data)

    @property
    def nobs(self) -> int:
        return self.model_data.n

    @property
    def classnames(self) -> list[str] | None:
        return list(self._estimator.family.classes) or None

    @property
    def relaxed(self) -> "Glmnet | None":
        """With `relax=True`, the path of unpenalized refits."""
        relaxed = self._paths.relaxed
        return None if relaxed is None else replace(self, _paths=Paths(relaxed))

    def deviance(self) -> Floats:
        """The deviance at each λ."""
        return (1 - self.dev_ratio) * self.nulldev

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        path, relaxed = self._paths
        yield f"\nCall:  {' '.join(self.call.lines())} "
        columns = {"Df": self.df, "%Dev": round_to(100 * path.dev_ratio, 2)}
        if relaxed:
            yield "Relaxed"
            known = dict(zip(relaxed.lambdas, relaxed.dev_ratio, strict=True))
            columns["%Dev R"] = round_to(100 * np.array([known.get(lam, np.nan) for lam in path.lambdas]), 2)
        columns["Lambda"] = signif(path.lambdas, digits)
        yield ""
        rows = [str(step + 1) for step in range(len(path.lambdas))]
        yield from anova_sections(np.column_stack(list(columns.values())), rows, list(columns))

    @public
    def coef(
        self,
        s: ArrayLike | Mapping[str, float] | None = None,
        exact: bool = False,
        *,
        gamma: float = 1.0,
        x: object = None,
        y: object = None,
        weights: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        penalty_factor: object = None,
        lower_limits: object = None,
        upper_limits: object = None,
    ) -> Labelled:
        """The coefficients at the penalties `s`, or along the whole path.

        Parameters
        ----------
        s
            The penalties; by default the whole path. Beyond the path's ends the model is solved again.
        exact
            Whether to refit at `s` rather than interpolate between two steps.
        gamma
            For a relaxed fit, the blend from the unpenalized refit (0) to the penalized fit (1).
        x, y, weights, offset, penalty_factor, lower_limits, upper_limits
            The fit's own arguments, which R needs again for `exact`. The fit holds them, so they may be
            left out.

        Returns
        -------
        A Series for one penalty, or a DataFrame with a column for each.
        """
        again = inputs.Resupplied(x, y, weights, offset, penalty_factor, lower_limits, upper_limits)
        return self._coefficients(self._models(s, exact, gamma, again))

    @public
    def predict(
        self,
        newx: object = None,
        s: ArrayLike | Mapping[str, float] | None = None,
        type: str = "link",
        exact: bool = False,
        newoffset: ArrayLike | None = None,
        *,
        gamma: float = 1.0,
        newdata: object = None,
        x: object = None,
        y: object = None,
        weights: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        penalty_factor: object = None,
        lower_limits: object = None,
        upper_limits: object = None,
    ) -> "Labelled | dict[str, Any]":
        """Predictions at the penalties `s`, or along the whole path.

        Parameters
        ----------
        newx, newdata
            The new rows, whose columns are matched by name. A fit to a formula uses its own by default.
        s
            The penalties; by default the whole path. Beyond the path's ends the model is solved again.
        type
            "link", "response", "class", "coefficients" or "nonzero".
        exact
            Whether to refit at `s` rather than interpolate between two steps.
        newoffset
            The offset of the new rows, if the fit has one outside its formula.
        gamma
            For a relaxed fit, the blend from the unpenalized refit (0) to the penalized fit (1).
        x, y, weights, offset, penalty_factor, lower_limits, upper_limits
            The fit's own arguments, which R needs again for `exact`. The fit holds them, so they may be
            left out.

        Returns
        -------
        A Series for one penalty, or a DataFrame with a column for each. "nonzero" gives R's column numbers.
        """
        kind, family = match_option(type, "type", PREDICTION_TYPES), self._estimator.family
        again = inputs.Resupplied(x, y, weights, offset, penalty_factor, lower_limits, upper_limits)
        models = self._models(s, exact, gamma, again)
        if kind == "coefficients":
            return self._coefficients(models)
        if kind == "nonzero":
            return results.nonzero(models, self.model_data.names, family)
        if kind == "class" and not family.classes:
            raise InputError(
                f"type='class' is for binomial and multinomial models, and this one is {family.name}."
            )
        is_own = newx is None and newdata is None and isinstance(self.model_data.design, FormulaDesign)
        if (newx is None) == (newdata is None) and not is_own:
            raise ArgumentError("predict() needs the rows to predict for, as either 'newx' or 'newdata'.")
        rows = newdata if newx is None else newx
        if newoffset is not None and is_partitioned(rows):
            raise ArgumentError("'newoffset' cannot follow Dask rows. Fit with an offset() in the formula.")
        rule = results.rule_of(models, family, newoffset)
        if kind == "class":
            rule = replace(rule, layout=partial(results.classes, models=models.labels, family=family))
        return self._predicted(rows, rule, as_means=kind == "response")

    def _rule(
        self, s: ArrayLike | Mapping[str, float] | None = None, exact: bool = False, *, gamma: float = 1.0
    ) -> PredictionRule:
        return results.rule_of(self._models(s, exact, gamma), self._estimator.family)

    def _coefficients(self, models: results.Models) -> Labelled:
        values = results.widened(models.path, models.intercepts, models.slopes, len(self.model_data.names))
        family, names = self._estimator.family, (INTERCEPT, *self.model_data.names)
        return results.by_model(values[family.is_cox :], names[family.is_cox :], models.labels, family)

    def _models(
        self, s: object, exact: bool = False, gamma: float = 1.0, again: inputs.Resupplied | None = None
    ) -> results.Models:
        share = number(gamma, "gamma", 0.0, 1.0)
        if share != 1 and not self._paths.relaxed:
            raise InputError("'gamma' blends a relaxed fit. Fit with relax=True.")
        if again and again.is_given and not exact:
            raise ArgumentError(
                "The original arguments are for a refit. Pass exact=True, or 'newx' for new rows."
            )
        paths, estimator, data = self._paths, self._estimator, self.model_data
        if s is None:
            path = paths.blended(share)
            intercepts, slopes = path.intercepts, path.slopes
            if (lacking := paths.lacks_refit(path.lambdas, share)).any():
                intercepts[lacking] = slopes[lacking] = np.nan
            return results.Models(path, intercepts, slopes, results.step_labels(len(path.lambdas)))
        wanted, labels = results.named_penalties(s)
        if exact and not np.isin(wanted, paths.path.lambdas).all():
            estimator, data = again.applied(estimator, data) if again else (estimator, data)
            estimator = estimator.with_lambdas(np.union1d(wanted, paths.path.lambdas)[::-1].copy())
            refit = fit_path(estimator, data, self.call)
            paths = (refit.relaxed or refit)._paths if paths.relaxed is None else refit._paths
        path = Solutions(paths, estimator, data, share).covering(wanted)
        return results.Models(path, *path.at(wanted), labels)

    def tuning(self) -> Tuning:
        """How `cross_validate`, `bootstrap` and `compare` refit this model."""
        return self._tuning(1.0)

    def _tuning(self, gamma: float, chosen: float | None = None) -> Tuning:
        if self._estimator.family.is_cox:
            raise InputError("A Cox model has no loss for each row. Use cv_glmnet() and coef().")
        return path_tuning(self._paths, self._estimator, self.model_data, gamma, chosen)

    @public
    def tidy(self, return_zeros: bool = False) -> pd.DataFrame:
        """broom's table: a row for each term and step at which its coefficient is not zero.

        Parameters
        ----------
        return_zeros
            Whether to keep the coefficients that are zero.

        Returns
        -------
        A DataFrame with `term`, `step`, `estimate`, `lambda` and `dev.ratio`.
        """
        return results.tidy(self._paths.path, self.model_data.names, self._estimator.family, return_zeros)

    def glance(self) -> pd.DataFrame:
        """broom's one-row summary."""
        return one_row({"nulldev": self.nulldev, "npasses": self.npasses, "nobs": self.nobs})

    @public
    def augment(  # type: ignore[override]  # The new rows come first, as in `predict`.
        self,
        newdata: object = None,
        s: float | None = None,
        type_predict: str = "link",
        newoffset: ArrayLike | None = None,
        gamma: float = 1.0,
        *,
        data: object = None,
    ) -> pd.DataFrame:
        """The fit's rows or `data`, or else `newdata`, with the prediction at one `s` as `.fitted`.

        Parameters
        ----------
        newdata, data
            As in the function `augment`.
        s
            One penalty.
        type_predict
            "link" or "response".
        newoffset
            The offset of the new rows, if the fit has one outside its formula.
        gamma
            For a relaxed fit, the blend from the unpenalized refit (0) to the penalized fit (1).

        Returns
        -------
        A DataFrame of the rows, with `.fitted`.
        """
        models = self._models(s, gamma=gamma)
        if len(models.labels) > 1:
            raise InputError("augment() needs one penalty 's'. Name one, or let cv_glmnet() choose.")
        kind = match_option(type_predict, "type_predict", ("link", "response"))
        return results.augmented(
            self.model_data, self._estimator.family, models, data, newdata, newoffset, kind
        )

    @public
    def plot(
        self,
        xvar: str = "lambda",
        label: bool = True,
        sign_lambda: int = -1,
        *,
        type_coef: str = "coef",
        gamma: float = 1.0,
        main: str | None = None,
        xlab: str | None = None,
        ylab: str | None = None,
        ax: "Target" = None,
    ) -> "Figure":
        """Plots the path of each coefficient.

        Parameters
        ----------
        xvar
            The horizontal axis: "lambda", "norm", "dev", "fraction" or "df".
        label
            Whether to name the largest curves.
        sign_lambda
            -1 plots against -log λ, and 1 against log λ.
        type_coef
            For a multinomial fit, "coef" draws a panel for each class, and "2norm" the norm over the
            classes.
        gamma
            For a relaxed fit, the blend from the unpenalized refit (0) to the penalized fit (1).
        main, xlab, ylab
            Text in place of the plot's own title or axis label.
        ax
            The matplotlib axes to draw on, one for each panel. By default a new figure is made.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.models.elastic_net.plots import plot_path

        path = self._models(None, gamma=gamma).path
        texts = (main, xlab, ylab)
        return plot_path(
            path, self._estimator, self.model_data, xvar, label, sign_lambda, type_coef, texts, ax
        )
