"""What cv_glmnet returns: the error curve, the two choices of λ, and the fit at either."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import match_option, public
from rlike.arrays import Floats, Ints, Labelled, series
from rlike.fits.rules import PredictionRule
from rlike.models.elastic_net.fit import Glmnet
from rlike.models.elastic_net.results import by_model, step_labels
from rlike.reports.anova_table import anova_sections
from rlike.reports.base import Section
from rlike.reports.tidy import one_row
from rlike.resampling.error_curves import best_and_simplest, choice_named
from rlike.resampling.folds import fold_numbers
from rlike.resampling.held_out import ErrorCurve
from rlike.resampling.tunable import Tunable
from rlike.resampling.tuning import Tuning
from rlike.row_results import RowVector, as_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target

_RULES = ("min", "1se")


class Choice(NamedTuple):
    gamma: float
    step: int


@dataclass(frozen=True)
class RelaxedChoices:
    """The choices of λ and gamma together, and the error curve of each gamma in `statlist`."""

    statlist: dict[str, pd.DataFrame]
    gamma: Floats
    lambda_min: float
    lambda_1se: float
    gamma_min: float
    gamma_1se: float
    nzero_min: int
    nzero_1se: int
    index: pd.DataFrame


@dataclass(frozen=True, eq=False)
class CvGlmnet(Tunable):
    """A cross-validated elastic-net path.

    At each penalty in `lambda_`, `cvm` is the mean of the loss called `name`, `cvsd` its standard error,
    `cvlo` and `cvup` lie one standard error either side, and `nzero` counts the slopes. `lambda_min` and
    `lambda_1se` are the two choices, at the steps in `index`. `glmnet_fit` is the path on all rows,
    `foldid` each row's fold, and `fit_preval` any held-out predictions kept.

    As in R, these describe the penalized path; the choices of a relaxed fit are under `relaxed`.
    """

    glmnet_fit: Glmnet
    name: str
    _curves: Mapping[float, ErrorCurve]
    _gammas: tuple[float, ...]
    _kept: Floats | None
    _folds: Ints

    _default_digits: ClassVar[int] = 4

    @property
    def lambda_(self) -> Floats:
        return self.glmnet_fit.lambda_

    @property
    def cvm(self) -> Floats:
        """The mean cross-validated error at each λ."""
        return self._curves[1.0].cvm.copy()

    @property
    def cvsd(self) -> Floats:
        """The standard error of `cvm`."""
        return self._curves[1.0].cvsd.copy()

    @property
    def cvup(self) -> Floats:
        return self.cvm + self.cvsd

    @property
    def cvlo(self) -> Floats:
        return self.cvm - self.cvsd

    @property
    def nzero(self) -> "pd.Series[Any]":
        """The number of slopes that are not zero: for a multinomial model, its median over the classes."""
        counts = np.median(np.count_nonzero(self.glmnet_fit._paths.path.slopes, axis=2), axis=1)
        return series(np.ceil(counts).astype(np.int64), step_labels(len(counts)))

    @property
    def lambda_min(self) -> float:
        """The λ with the best error."""
        return float(self.lambda_[self._choose((1.0,))[0].step])

    @property
    def lambda_1se(self) -> float:
        """The largest λ whose error is within one standard error of the best."""
        return float(self.lambda_[self._choose((1.0,))[1].step])

    @property
    def index(self) -> pd.DataFrame:
        """The steps of the two choices, from 1 as they are printed."""
        return pd.DataFrame({"Lambda": [choice.step + 1 for choice in self._choose((1.0,))]}, index=_RULES)

    @property
    def foldid(self) -> RowVector:
        """Each row's fold, from 1."""
        return fold_numbers(self._folds, self.model_data)

    @property
    def fit_preval(self) -> "Labelled | dict[str, Labelled] | None":
        """With `keep=True`, each row's link from the fit without its fold; by gamma if relaxed."""
        if self._kept is None:
            return None
        fit = self.glmnet_fit
        steps, family = step_labels(fit.dim[1]), fit._estimator.family
        rows = fit.model_data.index
        tables = [as_rows(by_model(eta.copy(), rows, steps, family, False), rows) for eta in self._kept]
        return (
            dict(zip(map(_gamma_label, self._curves), tables, strict=True))
            if fit._estimator.relax
            else tables[0]
        )

    @property
    def relaxed(self) -> RelaxedChoices | None:
        if not self.glmnet_fit._estimator.relax:
            return None
        best, simple = self._chosen
        places = [(step + 1, self._gammas.index(gamma) + 1) for gamma, step in self._chosen]
        return RelaxedChoices(
            {_gamma_label(gamma): self._table(gamma) for gamma in self._gammas},
            np.array(self._gammas),
            self.lambda_.item(best.step),
            self.lambda_.item(simple.step),
            best.gamma,
            simple.gamma,
            int(self.nzero.iloc[best.step]),
            int(self.nzero.iloc[simple.step]),
            pd.DataFrame(places, _RULES, ["Lambda", "Gamma"]),
        )

    def _table(self, gamma: float) -> pd.DataFrame:
        cvm, cvsd = self._curves[gamma].cvm, self._curves[gamma].cvsd
        columns = {"lambda": self.lambda_, "cvm": cvm, "cvsd": cvsd, "cvup": cvm + cvsd, "cvlo": cvm - cvsd}
        return pd.DataFrame(columns | {"nzero": self.nzero.to_numpy()})

    def _choose(self, gammas: tuple[float, ...]) -> list[Choice]:
        """The best model and the one-standard-error one. A larger λ is simpler, and then a larger gamma."""
        curves = [self._curves[gamma] for gamma in reversed(gammas)]
        cvm, cvsd = (
            np.array([getattr(curve, part) for curve in curves]).T.ravel() for part in ("cvm", "cvsd")
        )
        places = best_and_simplest(ErrorCurve(cvm, cvsd), maximize=self.name in ("AUC", "C-index"))
        return [Choice(gammas[-1 - place % len(gammas)], place // len(gammas)) for place in places]

    @cached_property
    def _chosen(self) -> list[Choice]:
        return self._choose(self._gammas)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"\nCall:  {' '.join(self.call.lines())} "
        yield f"\nMeasure: {self.name} \n"
        rows = []
        for gamma, step in self._chosen:
            curve = self._curves[gamma]
            blend = [gamma, self._gammas.index(gamma) + 1]
            rows.append(
                [
                    *blend,
                    self.lambda_[step],
                    step + 1,
                    curve.cvm[step],
                    curve.cvsd[step],
                    self.nzero.iloc[step],
                ]
            )
        columns = ("Gamma", "Index", "Lambda", "Index", "Measure", "SE", "Nonzero")
        first = 0 if self.glmnet_fit._estimator.relax else 2
        yield from anova_sections(np.array(rows)[:, first:], _RULES, columns[first:], digits)

    def _at(self, s: object, gamma: object) -> tuple[Any, Any]:
        """The penalty and gamma that `s` and `gamma` name. As in R, a named λ brings its own gamma."""
        by_lambda = None
        if isinstance(s, str):
            s = match_option(s.replace("_", "."), "s", ("lambda.1se", "lambda.min"))
            by_lambda = self._chosen[s == "lambda.1se"]
            s = {s: self.lambda_[by_lambda.step]}
        if gamma is None:
            return s, (by_lambda or self._chosen[1]).gamma
        if isinstance(gamma, str):
            rule = match_option(gamma.replace("_", "."), "gamma", ("gamma.1se", "gamma.min"))
            return s, self._chosen[rule == "gamma.1se"].gamma
        return s, gamma

    @public
    def coef(
        self,
        s: ArrayLike = "lambda.1se",
        exact: bool = False,
        *,
        gamma: float | str | None = None,
        x: object = None,
        y: object = None,
    ) -> Labelled:
        """The coefficients of the path on all rows, at a chosen penalty.

        Parameters
        ----------
        s
            "lambda.1se", "lambda.min", or any penalties.
        exact, x, y
            As in the same method of `glmnet_fit`.
        gamma
            For a relaxed fit, "gamma.1se", "gamma.min" or a blend from 0 to 1. By default it is the one
            chosen with `s`.

        Returns
        -------
        A Series by coefficient, or a DataFrame with a column for each penalty.
        """
        penalty, share = self._at(s, gamma)
        return self.glmnet_fit.coef(penalty, exact, gamma=share, x=x, y=y)

    @public
    def predict(
        self,
        newx: object = None,
        s: ArrayLike = "lambda.1se",
        type: str = "link",
        exact: bool = False,
        newoffset: ArrayLike | None = None,
        *,
        gamma: float | str | None = None,
        newdata: object = None,
        x: object = None,
        y: object = None,
    ) -> "Labelled | dict[str, Any]":
        """Predictions of the path on all rows, at a chosen penalty.

        Parameters
        ----------
        newx, type, exact, newoffset, newdata, x, y
            As in the same method of `glmnet_fit`.
        s
            "lambda.1se", "lambda.min", or any penalties.
        gamma
            For a relaxed fit, "gamma.1se", "gamma.min" or a blend from 0 to 1. By default it is the one
            chosen with `s`.

        Returns
        -------
        A Series labelled by row, or a DataFrame with a column for each penalty.
        """
        penalty, share = self._at(s, gamma)
        return self.glmnet_fit.predict(
            newx, penalty, type, exact, newoffset, gamma=share, newdata=newdata, x=x, y=y
        )

    def _rule(
        self, s: ArrayLike = "lambda.1se", exact: bool = False, *, gamma: float | str | None = None
    ) -> PredictionRule:
        penalty, share = self._at(s, gamma)
        return self.glmnet_fit._rule(penalty, exact, gamma=share)

    def tuning(self) -> Tuning:
        """How `bootstrap` and `compare` refit this model, by default at `lambda_1se`."""
        return self._tuning_at("1se")

    def _tuning_at(self, s: str) -> Tuning:
        gamma, step = self._chosen[choice_named(s, "lambda")]
        return self.glmnet_fit._tuning(gamma, float(self.lambda_[step]))

    def tidy(self) -> pd.DataFrame:
        """broom's table: a row for each λ."""
        names = {"cvm": "estimate", "cvsd": "std.error", "cvlo": "conf.low", "cvup": "conf.high"}
        return self._table(1.0)[["lambda", *names, "nzero"]].rename(columns=names)

    def glance(self) -> pd.DataFrame:
        """broom's one-row summary."""
        row = {"lambda.min": self.lambda_min, "lambda.1se": self.lambda_1se, "nobs": self.glmnet_fit.nobs}
        return one_row(row)

    @public
    def augment(  # type: ignore[override]  # The new rows come first, as in `predict`.
        self,
        newdata: object = None,
        s: float | str = "lambda.1se",
        type_predict: str = "link",
        newoffset: ArrayLike | None = None,
        gamma: float | str | None = None,
        *,
        data: object = None,
    ) -> pd.DataFrame:
        """The fit's own rows, or `newdata`, with the prediction at `s` as `.fitted`.

        Parameters
        ----------
        newdata, type_predict, newoffset, data
            As in the same method of `glmnet_fit`.
        s
            "lambda.1se", "lambda.min", or one penalty.
        gamma
            For a relaxed fit, "gamma.1se", "gamma.min" or a blend from 0 to 1. By default it is the one
            chosen with `s`.

        Returns
        -------
        A DataFrame of the rows, with `.fitted`.
        """
        penalty, share = self._at(s, gamma)
        return self.glmnet_fit.augment(newdata, penalty, type_predict, newoffset, share, data=data)

    @public
    def plot(
        self,
        sign_lambda: int = -1,
        *,
        se_bands: bool = True,
        main: str | None = None,
        xlab: str | None = None,
        ylab: str | None = None,
        ax: "Target" = None,
    ) -> "Figure":
        """The error against log λ, with error bars, both choices, and the number of slopes along the top.

        Parameters
        ----------
        sign_lambda
            -1 plots against -log λ, and 1 against log λ.
        se_bands
            Whether a relaxed fit's curves have bands of one standard error.
        main, xlab, ylab
            Text in place of the plot's own title or axis label.
        ax
            The matplotlib axes to draw on, one for each panel. By default a new figure is made.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.models.elastic_net.plots import plot_errors

        curves = {gamma: self._curves[gamma] for gamma in self._gammas}
        steps, counts = (self._chosen[0].step, self._chosen[1].step), self.nzero.to_numpy()
        return plot_errors(
            self.lambda_, curves, steps, counts, self.name, sign_lambda, se_bands, (main, xlab, ylab), ax
        )


def _gamma_label(gamma: float) -> str:
    return f"g:{round(gamma, 2):g}"
