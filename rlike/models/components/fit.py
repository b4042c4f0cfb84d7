"""A pcr or plsr fit, and what can be asked of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import confidence_level, match_option, public, whole_number
from rlike.arrays import Ints, Labelled, table
from rlike.calls.recording import Call
from rlike.design.layout import INTERCEPT
from rlike.design.matrices import MatrixDesign
from rlike.design.predictors import Predictors
from rlike.design.specification import Specification
from rlike.fits.augmenting import augmented
from rlike.fits.own_rows import RowParts, labelled
from rlike.fits.row_wise import predicts_row_wise, row_wise
from rlike.models.components import errors
from rlike.models.components.choice import by_randomization, residual_errors
from rlike.models.components.columns import component_names, component_numbers, model_names
from rlike.models.components.options import ALGORITHMS, Options, estimate
from rlike.models.components.parts import ComponentsParts
from rlike.models.components.recipe import predictions
from rlike.models.components.reports import ComponentsSummary, ErrorTable, by_response_and_model
from rlike.reports.base import Section
from rlike.reports.tidy import one_row
from rlike.resampling.tuning import Tunable, Tuning
from rlike.row_results import row_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rlike.plots.canvas import Target


def fit_components(call: Call, specification: Specification, options: Options) -> "ComponentsFit":
    return ComponentsFit(call, *estimate(specification, options), options)


@dataclass(frozen=True, eq=False)
class ComponentsFit(ComponentsParts, Tunable, RowParts):
    """One `ncomp` of one response gives a Series; otherwise there is a column for each."""

    options: Options

    def refit(self, call: Call, specification: Specification, options: Mapping[str, Any]) -> "ComponentsFit":
        return fit_components(call, specification, self.options.changed(options))

    def nobs(self) -> int:
        return self.cloud.count

    @public
    def coef(
        self, ncomp: ArrayLike | None = None, comps: ArrayLike | None = None, intercept: bool = False
    ) -> Labelled:
        """The coefficients with `ncomp` components (all by default), or what each of `comps` adds to them.

        As in R, they are of the scaled predictors if the fit has `scale`.
        """
        names, responses = self.recipe.names, self.model_data.response_names
        if comps is not None:
            numbers = component_numbers(comps, "comps", self.ncomp)
            terms = self.solution.terms()[:, :, numbers - 1]
            return by_response_and_model(terms, names, responses, component_names(numbers))
        sizes = self._asked(self.ncomp if ncomp is None else ncomp)
        values = self.solution.scaled_coefficients(sizes)
        return self._by_model(values[not intercept :], (INTERCEPT, *names)[not intercept :], sizes)

    @public
    @predicts_row_wise
    def predict(
        self,
        newdata: object = None,
        ncomp: ArrayLike | None = None,
        comps: ArrayLike | None = None,
        type: str = "response",
    ) -> Labelled:
        """Predictions for each `ncomp` (all by default), or by one model of just `comps`; or the "scores"."""
        predictors = self._predictors(newdata)
        if match_option(type, "type", ("response", "scores")) == "scores":
            asked = next(numbers for numbers in (comps, ncomp, self._sizes) if numbers is not None)
            numbers = component_numbers(asked, "ncomp" if comps is None else "comps", self.ncomp)
            values = predictors.map(self.solution.scores, self.ncomp)[:, numbers - 1]
            return row_table(*labelled(self.model_data, predictors, values), component_names(numbers))
        if comps is None:
            sizes = self._asked(ncomp)
            coefficients = self.solution.coefficients(sizes)
        else:
            sizes = self._sizes[:1]
            coefficients = self.solution.coefficients_of(component_numbers(comps, "comps", self.ncomp))
        values = predictions(predictors, coefficients)
        return self._by_row(*labelled(self.model_data, predictors, values), sizes)

    @public
    def fitted(self, ncomp: ArrayLike | None = None) -> Labelled:
        """The fitted values for each `ncomp`; all by default."""
        return self.predict(None, ncomp)

    @public
    @row_wise
    def resid(self, ncomp: ArrayLike | None = None) -> Labelled:
        """The residuals for each `ncomp`; all by default."""
        data, sizes = self.model_data, self._asked(ncomp)
        values = data.responses[:, :, None] - predictions(data.predictors, self.solution.coefficients(sizes))
        return self._by_row(*labelled(data, data.predictors, values), sizes)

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
        """The mean squared error of prediction. `estimate` is "train", "CV", "adjCV", "test" or "all"."""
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
        """The square root of `MSEP`."""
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
        """One minus `MSEP` over the variance of the response."""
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
        """The fewest components, up to `ncomp`, that cross-validate about as well as the best number."""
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
            from rlike.models.components.plots import plot_choice

            plot_choice(rmsep, se if rule == "onesigma" else None, best, chosen, ax)
        return chosen

    @public
    def summary(self, what: str = "all", digits: int = 4) -> ComponentsSummary:
        """The cross-validated RMSEP and the variance explained. `what` can be "validation" or "training"."""
        shown = match_option(what, "what", ("all", "validation", "training"))
        responses = self.model_data.response_names
        explained = [np.cumsum(self.explvar()), *100 * self.R2("train", intercept=False).values[:, 0]]
        training = table(np.array(explained), ("X", *responses), model_names(self._sizes))
        return ComponentsSummary(
            self.method,
            self.ncomp,
            self.RMSEP() if self.held_out and shown != "training" else None,
            None if shown == "validation" else training,
            (self.nobs(), len(self.recipe.names), len(responses)),
            str(self.held_out.segments) if self.held_out else "",
            self.model_data.omitted_count,
            whole_number(digits, "digits"),
        )

    def plot(self, plottype: str = "prediction", *args: Any, **options: Any) -> "Figure":
        """Draws "prediction", "validation", "coefficients", "scores", "loadings", "biplot" or "correlation".

        The other arguments are those of predplot, validationplot, coefplot, scoreplot, loadingplot, biplot
        and corrplot.
        """
        from rlike.models.components.score_plots import PLOTS

        return PLOTS[match_option(plottype, "plottype", list(PLOTS))](self, *args, **options)

    def biplot(self, *args: Any, **options: Any) -> "Figure":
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
            partial(self.recipe.refit, data.is_wide),
            "ncomp",
            np.arange(self.ncomp + 1),
            # With validation, 'ncomp' is only the most to try.
            chosen=None if self.options.ncomp is None or self.held_out else self.ncomp,
            coefficients=lambda values: self.solution.coefficients(self._asked(values))[:, 0],
            is_count=True,
        )

    @public
    def tidy(self, ncomp: ArrayLike | None = None) -> pd.DataFrame:
        """A row for each coefficient of `coef`, the intercept included, and each `ncomp`; all by default."""
        sizes, responses = self._asked(ncomp), self.model_data.response_names
        keys = [responses, sizes.tolist(), (INTERCEPT, *self.recipe.names)]
        frame = pd.MultiIndex.from_product(keys, names=["response", "ncomp", "term"]).to_frame(index=False)
        frame["estimate"] = self.solution.scaled_coefficients(sizes).transpose(1, 2, 0).ravel()
        return frame[["response", "term", "ncomp", "estimate"][len(responses) == 1 :]]

    def glance(self) -> pd.DataFrame:
        """The fit with all its components. `r.squared` and `RMSEP` are averaged over the responses."""
        r_squared = self.R2("train").values[:, 0, -1].mean()
        rmsep = self.RMSEP("CV").values[:, 0, -1].mean() if self.held_out else np.nan
        shares = {"explvar": self.explvar().sum(), "r.squared": r_squared, "RMSEP": rmsep}
        return one_row({"ncomp": self.ncomp, **shares, "nobs": self.nobs()})

    @public
    def augment(self, data: object = None, newdata: object = None, ncomp: int | None = None) -> pd.DataFrame:
        """The fit's rows, or `newdata`, with `.fitted` and `.resid` at one `ncomp`; all by default."""
        size = self.ncomp if ncomp is None else self._one_size(ncomp)
        errors.check_one_response(self, "augment()")
        predict = partial(predictions, coefficients=self.solution.coefficients(np.array([size])))
        return augmented(self.model_data, data, newdata, predict, read=self._predictors)

    def _asked(self, ncomp: object) -> Ints:
        return self._sizes if ncomp is None else component_numbers(ncomp, "ncomp", self.ncomp, least=0)

    def _one_size(self, ncomp: object) -> int:
        return int(self._asked(whole_number(ncomp, "ncomp", 0))[0])

    def _predictors(self, newdata: object) -> Predictors:
        if newdata is None:
            return self.model_data.predictors
        design, names = self.model_data.design, tuple(self.model_data.names)
        given = set(newdata.columns) if isinstance(newdata, pd.DataFrame) else set()
        absent = set(design.inputs) - set(self.model_data.response_names) - given
        # As in R, rows of the model matrix can stand in for the variables.
        if isinstance(newdata, np.ndarray) or (absent and given >= set(names)):
            return MatrixDesign(names, True, self.model_data.intercept).read(newdata, "newdata")
        return design.read(newdata)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        model = "Principal component" if self.method == "svdpc" else "Partial least squares"
        yield f"{model} regression, fitted with the {ALGORITHMS[self.method]} algorithm."
        if self.held_out:
            yield str(self.held_out.segments)
        yield f"Call:\n{''.join(self.call.lines())}"
