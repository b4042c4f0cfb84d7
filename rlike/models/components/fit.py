"""A pcr or plsr fit, and what can be asked of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import confidence_level, match_option, public, whole_number
from rlike.arrays import Floats, Ints, Labelled, as_index, series, table
from rlike.design.frame import FormulaData
from rlike.design.layout import INTERCEPT
from rlike.design.matrices import MatrixDesign
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.design.sources import Index, needs_all_rows
from rlike.fits.row_wise import row_wise
from rlike.fits.rules import PredictionRule
from rlike.models.components import errors
from rlike.models.components.choice import by_randomization, residual_errors
from rlike.models.components.columns import component_names, component_numbers, model_names
from rlike.models.components.estimator import ComponentsEstimator, Solution, predictions
from rlike.models.components.options import ALGORITHMS, Options
from rlike.models.components.parts import Validation
from rlike.models.components.reports import ComponentsSummary, ErrorTable, Loadings, by_response_and_model
from rlike.models.components.solver import CrossProducts
from rlike.models.components.validation import HeldOut, Splitter
from rlike.reports.base import Section
from rlike.reports.tidy import one_row
from rlike.resampling.tunable import Tunable
from rlike.resampling.tuning import Tuning
from rlike.row_results import as_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target


@dataclass(frozen=True, eq=False)
class ComponentsFit(Tunable):
    """A fit by pcr or plsr, with a model for each number of components up to `ncomp`.

    Its parts are R's. `coefficients` has the slopes of every model. `scores`, `loadings`,
    `loading_weights`, `Yscores` and `Yloadings` describe the components, and `projection` turns predictors
    into scores. `Xmeans` and `Ymeans` are the centres. `Xvar` is the sum of squares of the predictors that
    each component explains, out of `Xtotvar`. `validation` holds any cross-validation, and `method`,
    `center` and `scale` are as fitted.

    With `scale`, the coefficients, loadings and `Xmeans` are those of the scaled predictors, as in R.
    Results for one model of one response are a Series; otherwise there is a column for each.
    """

    model_data: FormulaData
    estimator: ComponentsEstimator
    crossprod: CrossProducts
    solution: Solution
    held_out: HeldOut | None
    options: Options
    _internal = ("estimator", "crossprod", "solution", "held_out", "options", "held_out_predictions")

    @property
    def ncomp(self) -> int:
        return self.solution.ncomp

    @property
    def method(self) -> str:
        return self.estimator.method

    @property
    def center(self) -> bool:
        return self.estimator.center

    @property
    def scale(self) -> "pd.Series[float] | None":
        return None if self.estimator.scale is False else series(self.solution.scale, self.estimator.names)

    @property
    def Xmeans(self) -> "pd.Series[float]":
        return series(self.solution.x_centre, self.estimator.names)

    @property
    def Ymeans(self) -> "pd.Series[float]":
        return series(self.solution.y_centre, self.model_data.response_names)

    @property
    def Xvar(self) -> "pd.Series[float]":
        """The sum of squares of X that each component explains."""
        directions = self.solution.directions
        return series(((directions.loadings * directions.lengths) ** 2).sum(axis=0), self._component_names)

    @property
    def Xtotvar(self) -> float:
        return self.solution.x_squares

    @property
    def coefficients(self) -> Labelled:
        """The slopes for every number of components."""
        return self._by_model(self.solution.scaled_coefficients(self._sizes)[1:], self.estimator.names)

    @property
    def loadings(self) -> Loadings:
        return self._loadings(self.solution.directions.loadings, self.estimator.names)

    @property
    def Yloadings(self) -> Loadings:
        return self._loadings(self.solution.directions.y_loadings, self.model_data.response_names)

    @property
    def loading_weights(self) -> Loadings | None:
        """The weights of the predictors in each component. pcr and SIMPLS have none."""
        weights = self.solution.directions.weights
        return None if weights is None else self._loadings(weights, self.estimator.names)

    @property
    def projection(self) -> pd.DataFrame:
        """The matrix that turns the centred and scaled predictors into scores."""
        return table(self.solution.directions.projection, self.estimator.names, self._component_names)

    @property
    @row_wise
    def scores(self) -> pd.DataFrame:
        values = self.model_data.predictors.map(self.solution.scores, self.ncomp)
        return self.per_row_table(values, self._component_names)

    @property
    @row_wise
    def Yscores(self) -> pd.DataFrame | None:
        """The responses along each of `Yloadings`, less what the earlier scores explain. None for pcr."""
        if self.method == "svdpc":
            return None
        directions, data = self.solution.directions, self.model_data
        loadings, scores = directions.y_loadings, data.predictors.map(self.solution.scores, self.ncomp)
        values = (data.responses - self.solution.y_centre) @ loadings
        values -= scores @ np.triu(loadings.T @ loadings, 1)
        if self.method != "simpls":
            # With one response, the orthogonal scores algorithm leaves them in the response's units.
            in_units = self.method == "oscorespls" and len(loadings) == 1
            squares = loadings[0] if in_units else (loadings**2).sum(axis=0)
            values /= np.where(squares > 0, squares, 1.0)
        return self.per_row_table(values, self._component_names)

    @property
    def validation(self) -> "Validation | None":
        return Validation(self, self.held_out) if self.held_out else None

    @cached_property
    def held_out_predictions(self) -> Floats:
        """The cross-validated predictions by row, response and model. It fits the segments again."""
        assert self.held_out
        if self.model_data.is_partitioned:
            needs_all_rows("Each row's cross-validated prediction")
        return Splitter(self.model_data, self.held_out.segments).predictions(self.estimator, self.ncomp)

    @property
    def _sizes(self) -> Ints:
        return np.arange(1, self.ncomp + 1)

    @property
    def _component_names(self) -> list[str]:
        return component_names(self._sizes)

    def _by_model(self, values: Floats, rows: object, sizes: Ints | None = None) -> Labelled:
        models = model_names(self._sizes if sizes is None else sizes)
        return by_response_and_model(values, rows, self.model_data.response_names, models)

    def _by_row(self, values: Floats, rows: Index, sizes: Ints | None = None) -> Labelled:
        return as_rows(self._by_model(values, rows, sizes), rows)

    def _loadings(self, values: Floats, rows: tuple[str, ...]) -> Loadings:
        return Loadings(values.copy(), index=as_index(rows), columns=as_index(self._component_names))

    def nobs(self) -> int:
        """The number of rows used."""
        return self.crossprod.count

    @public
    def coef(
        self, ncomp: ArrayLike | None = None, comps: ArrayLike | None = None, intercept: bool = False
    ) -> Labelled:
        """The coefficients. As in R, they are of the scaled predictors if the fit has `scale`.

        Parameters
        ----------
        ncomp
            The number of components, or several numbers; by default the largest model.
        comps
            Components whose separate contributions to give, in place of `ncomp`.
        intercept
            Whether to include the intercept. It does not apply to `comps`.

        Returns
        -------
        A Series by predictor, or a DataFrame for several models or responses.
        """
        names, responses = self.estimator.names, self.model_data.response_names
        if comps is not None:
            numbers = component_numbers(comps, "comps", self.ncomp)
            terms = self.solution.terms()[:, :, numbers - 1]
            return by_response_and_model(terms, names, responses, component_names(numbers))
        sizes = self._asked(self.ncomp if ncomp is None else ncomp)
        values = self.solution.scaled_coefficients(sizes)
        return self._by_model(values[not intercept :], (INTERCEPT, *names)[not intercept :], sizes)

    @public
    def predict(
        self,
        newdata: object = None,
        ncomp: ArrayLike | None = None,
        comps: ArrayLike | None = None,
        type: str = "response",
    ) -> Labelled:
        """Predictions or scores for new rows, or for the fit's own.

        Parameters
        ----------
        newdata
            A frame of new rows. By default the fit's own rows are used.
        ncomp
            The number of components, or several numbers; by default every model.
        comps
            The components of one model, in place of `ncomp`.
        type
            "response" or "scores".

        Returns
        -------
        A DataFrame with a column for each model or component, or a Series for one model.
        """
        if match_option(type, "type", ("response", "scores")) == "response":
            return self._predicted(newdata, self._rule(ncomp, comps))
        asked = next(numbers for numbers in (comps, ncomp, self._sizes) if numbers is not None)
        numbers = component_numbers(asked, "ncomp" if comps is None else "comps", self.ncomp)
        compute, layout = (
            partial(_scores, self.solution, numbers),
            partial(table, columns=component_names(numbers)),
        )
        return self._predicted(newdata, PredictionRule(compute, layout, read=_read))

    def _rule(self, ncomp: ArrayLike | None = None, comps: ArrayLike | None = None) -> PredictionRule:
        if comps is None:
            sizes = self._asked(ncomp)
            coefficients = self.solution.coefficients(sizes)
        else:
            sizes = self._sizes[:1]
            coefficients = self.solution.coefficients_of(component_numbers(comps, "comps", self.ncomp))
        return PredictionRule(
            partial(predictions, coefficients=coefficients),
            partial(
                by_response_and_model, responses=self.model_data.response_names, models=model_names(sizes)
            ),
            residuals=lambda data, means: data.responses[:, :, None] - means,
            read=_read,
        )

    @public
    def augment(self, data: object = None, newdata: object = None, ncomp: int | None = None) -> pd.DataFrame:
        """Sets one model's fitted values and residuals beside the rows.

        Parameters
        ----------
        data, newdata
            As in the function `augment`.
        ncomp
            The number of components; by default the largest model.

        Returns
        -------
        A DataFrame of the rows, with `.fitted` and, where the response is known, `.resid`.
        """
        errors.check_one_response(self, "augment()")
        return super().augment(data, newdata, self.ncomp if ncomp is None else self._one_size(ncomp))

    def explvar(self) -> "pd.Series[float]":
        """The percent of the variance of X that each component explains."""
        return 100 * self.Xvar / self.Xtotvar

    @public
    def MSEP(
        self,
        estimate: str | Sequence[str] | None = None,
        newdata: object = None,
        ncomp: ArrayLike | None = None,
        comps: ArrayLike | None = None,
        intercept: bool | None = None,
    ) -> ErrorTable:
        """The mean squared error of prediction. `estimate` is "train", "CV", "adjCV", "test" or "all".

        Parameters
        ----------
        estimate, newdata, ncomp, comps, intercept
            As in the function `MSEP`.

        Returns
        -------
        A table by estimate, response and model, with the numbers in `val`.
        """
        return errors.error_table(self, "MSEP", estimate, newdata, ncomp, comps, intercept)

    @public
    def RMSEP(
        self,
        estimate: str | Sequence[str] | None = None,
        newdata: object = None,
        ncomp: ArrayLike | None = None,
        comps: ArrayLike | None = None,
        intercept: bool | None = None,
    ) -> ErrorTable:
        """The square root of `MSEP`.

        Parameters
        ----------
        estimate, newdata, ncomp, comps, intercept
            As in the function `MSEP`.

        Returns
        -------
        A table by estimate, response and model, with the numbers in `val`.
        """
        return errors.error_table(self, "RMSEP", estimate, newdata, ncomp, comps, intercept)

    @public
    def R2(
        self,
        estimate: str | Sequence[str] | None = None,
        newdata: object = None,
        ncomp: ArrayLike | None = None,
        comps: ArrayLike | None = None,
        intercept: bool | None = None,
    ) -> ErrorTable:
        """One minus `MSEP` over the variance of the response.

        Parameters
        ----------
        estimate, newdata, ncomp, comps, intercept
            As in the function `MSEP`.

        Returns
        -------
        A table by estimate, response and model, with the numbers in `val`.
        """
        return errors.error_table(self, "R2", estimate, newdata, ncomp, comps, intercept)

    @public
    def selectNcomp(
        self,
        method: str = "randomization",
        nperm: int = 999,
        alpha: float = 0.01,
        ncomp: int | None = None,
        plot: bool = False,
        ax: "Target" = None,
    ) -> int:
        """The fewest components, up to `ncomp`, that cross-validate about as well as the best number.

        Parameters
        ----------
        method, nperm, alpha, ncomp, plot, ax
            As in the function `selectNcomp`.

        Returns
        -------
        The number of components, which may be 0.
        """
        rule = match_option(method, "method", ("randomization", "onesigma"))
        most = self.ncomp if ncomp is None else self._one_size(ncomp)
        rmsep, se = (values[: most + 1] for values in residual_errors(self))
        best = int(rmsep.argmin())
        if rule == "onesigma":
            chosen = int(np.argmax(rmsep - se <= rmsep[best]))
        else:
            level = confidence_level(alpha, "alpha")
            chosen = by_randomization(self, best, whole_number(nperm, "nperm"), level)
        if plot:
            from rlike.models.components.curves import plot_choice

            plot_choice(rmsep, se if rule == "onesigma" else None, best, chosen, ax)
        return chosen

    @public
    def summary(self, what: str = "all", digits: int = 4) -> ComponentsSummary:
        """The cross-validated RMSEP and the variance explained.

        Parameters
        ----------
        what
            "all", "validation" or "training".
        digits
            The significant digits to print.

        Returns
        -------
        A report that prints as R's.
        """
        shown = match_option(what, "what", ("all", "validation", "training"))
        responses = self.model_data.response_names
        explained = [np.cumsum(self.explvar()), *100 * self.R2("train", intercept=False).values[:, 0]]
        training = table(np.array(explained), ("X", *responses), model_names(self._sizes))
        return ComponentsSummary(
            self.method,
            self.ncomp,
            self.RMSEP() if self.held_out and shown != "training" else None,
            None if shown == "validation" else training,
            (self.nobs(), len(self.estimator.names), len(responses)),
            str(self.held_out.segments) if self.held_out else "",
            self.model_data.omitted_count,
            whole_number(digits, "digits"),
        )

    @public
    def plot(self, plottype: str = "prediction", *args: Any, **options: Any) -> "Figure":
        """Draws one of the plots of the fit.

        Parameters
        ----------
        plottype
            "prediction", "validation", "coefficients", "scores", "loadings", "biplot" or "correlation".
        *args, **options
            As in `predplot`, `validationplot`, `coefplot`, `scoreplot`, `loadingplot`, `biplot` and
            `corrplot`, in that order.

        Returns
        -------
        The matplotlib Figure.
        """
        from rlike.models.components.score_plots import PLOTS

        return PLOTS[match_option(plottype, "plottype", list(PLOTS))](self, *args, **options)

    @public
    def biplot(self, *args: Any, **options: Any) -> "Figure":
        """Plots scores and loadings together, on two components.

        Parameters
        ----------
        *args, **options
            `comps`, the numbers of the two components; `which`, the scores and loadings of "x" or "y", or
            both kinds of "scores" or of "loadings"; `var_axes`, whether to draw arrows; then `main`,
            `xlabs` (the rows' labels), `cex` and `ax`.

        Returns
        -------
        The matplotlib Figure.
        """
        return self.plot("biplot", *args, **options)

    def tuning(self) -> Tuning:
        data = self.model_data
        errors.check_one_response(self, "Resampling or comparing a fit")
        if self.center and not data.intercept:
            # Centring gives the fit an intercept, whatever the formula says.
            layout = replace(data.predictors.layout, intercept=True)
            data = replace(data, predictors=replace(data.predictors, layout=layout))
        return Tuning(
            data,
            partial(self.estimator.refit, data.is_wide),
            "ncomp",
            np.arange(self.ncomp + 1),
            # With validation, 'ncomp' is only the most to try.
            chosen=None if self.options.ncomp is None or self.held_out else self.ncomp,
            coefficients=lambda values: self.solution.coefficients(self._asked(values))[:, 0],
            is_count=True,
        )

    @public
    def tidy(self, ncomp: ArrayLike | None = None) -> pd.DataFrame:
        """A row for each coefficient of each model, the intercept included.

        Parameters
        ----------
        ncomp
            The number of components, or several numbers; by default every model.

        Returns
        -------
        A DataFrame with `term`, `ncomp` and `estimate`, and `response` if there are several.
        """
        sizes, responses = self._asked(ncomp), self.model_data.response_names
        keys = [responses, sizes.tolist(), (INTERCEPT, *self.estimator.names)]
        frame = pd.MultiIndex.from_product(keys, names=["response", "ncomp", "term"]).to_frame(index=False)
        frame["estimate"] = self.solution.scaled_coefficients(sizes).transpose(1, 2, 0).ravel()
        return frame[["response", "term", "ncomp", "estimate"][len(responses) == 1 :]]

    def glance(self) -> pd.DataFrame:
        """The fit with all its components. `r.squared` and `RMSEP` are averaged over the responses."""
        r_squared = self.R2("train").values[:, 0, -1].mean()
        rmsep = self.RMSEP("CV").values[:, 0, -1].mean() if self.held_out else np.nan
        shares = {"explvar": self.explvar().sum(), "r.squared": r_squared, "RMSEP": rmsep}
        return one_row({"ncomp": self.ncomp, **shares, "nobs": self.nobs()})

    def _asked(self, ncomp: object) -> Ints:
        return self._sizes if ncomp is None else component_numbers(ncomp, "ncomp", self.ncomp, least=0)

    def _one_size(self, ncomp: object) -> int:
        return int(self._asked(whole_number(ncomp, "ncomp", 0))[0])

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        model = "Principal component" if self.method == "svdpc" else "Partial least squares"
        yield f"{model} regression, fitted with the {ALGORITHMS[self.method]} algorithm."
        if self.held_out:
            yield str(self.held_out.segments)
        yield f"Call:\n{''.join(self.call.lines())}"


def _scores(solution: Solution, numbers: Ints, rows: Predictors) -> Floats:
    return rows.map(solution.scores, solution.ncomp)[:, numbers - 1]


def _read(data: AnyData, newdata: object) -> Predictors:
    """As in R, rows of the model matrix can stand in for the variables."""
    given = set(newdata.columns) if isinstance(newdata, pd.DataFrame) else set()
    absent = set(cast(FormulaData, data).design.inputs) - set(data.response_names) - given
    if isinstance(newdata, np.ndarray) or (absent and given >= set(data.names)):
        return MatrixDesign(data.names, True, data.intercept).read(newdata, "newdata")
    return data.design.read(newdata)
