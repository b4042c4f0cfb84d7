"""What the fits of lmer and glmer share."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from rlike.arguments import public
from rlike.arrays import Floats, series, table
from rlike.design.model_data import AnyData
from rlike.errors import InputError, suggestion
from rlike.expressions.population import quantiles_of
from rlike.files.cells import make_names
from rlike.fits.estimates import Estimates
from rlike.fits.likelihood import LogLik
from rlike.inference.estimated import Estimated
from rlike.models.mixed import parts
from rlike.models.mixed.control import control_of
from rlike.models.mixed.effects import GroupTables, RandomEffects, Variances
from rlike.models.mixed.prediction import LinearPredictor
from rlike.models.mixed.printing import call_lines, dropped_columns_text, filled
from rlike.models.mixed.solution import Solution
from rlike.models.mixed.structure import RandomStructure, spectrum
from rlike.models.mixed.summary import criteria_section, title_lines
from rlike.reports.base import Section
from rlike.rtext import numeric_vector

NOT_CONVERGED = "The model failed to converge, so its estimates are not those of the best fit."


@dataclass(frozen=True, eq=False)
class MixedFit(Estimated):
    """A subclass gives `_title`, `_class_name`, `_scaled_residuals`, `_rule`, `predict` and `summary`."""

    _solution: Solution

    _default_digits: ClassVar[int] = 4
    _class_name: ClassVar[str]

    @property
    def _title(self) -> str:
        raise NotImplementedError

    def _scaled_residuals(self) -> Callable[[AnyData], Floats]:
        """A function that gives some rows' Pearson residuals over sigma. It goes to Dask's workers."""
        raise NotImplementedError

    @property
    def _has_scale(self) -> bool:
        """Whether sigma is estimated."""
        return True

    @property
    def _is_reml(self) -> bool:
        return False

    @property
    def _parameter_count(self) -> int:
        return self._estimates().rank + self._structure.parameter_count + self._has_scale

    @property
    def _structure(self) -> RandomStructure:
        return self._solution.structure

    def _family_lines(self) -> Sequence[str]:
        return ()

    def _estimates(self) -> Estimates:
        found = self._solution
        return Estimates(
            self.coefficient_names,
            found.coefficients,
            found.root,
            self.assign,
            math.inf,
            1.0,
            found.null_space,
        )

    def _predictor(self, re_form: object = None, allow_new_levels: bool = False) -> LinearPredictor:
        return LinearPredictor.of(self._solution, self.model_data.predictors, re_form, allow_new_levels)

    @property
    def converged(self) -> bool:
        """Whether the search reached the optimum."""
        return self._solution.converged

    @property
    def df_residual(self) -> int:
        """The number of rows less that of parameters."""
        return self.nobs() - self._parameter_count

    def sigma(self) -> float:
        """The residual standard deviation."""
        return self._solution.sigma

    def logLik(self) -> LogLik:
        """The log-likelihood."""
        return LogLik(-self._solution.criterion / 2, self._parameter_count, self.nobs())

    def ngrps(self) -> "pd.Series[int]":
        """The number of groups of each factor."""
        factors = self._structure.factors
        return series(np.array([factor.count for factor in factors]), [factor.name for factor in factors])

    @public
    def fixef(self, add_dropped: bool = False) -> "pd.Series[float]":
        """The fixed effects.

        Parameters
        ----------
        add_dropped
            Whether to include the aliased ones, as NaN.

        Returns
        -------
        A Series.

        >>> from rlike import data, lmer
        >>> lmer("Reaction ~ Days + (1 | Subject)", data("sleepstudy")).fixef().round(2).tolist()
        [251.41, 10.47]
        """
        return self.coefficients if add_dropped else self.coefficients.dropna()

    @public
    def vcov(self, complete: bool = False) -> pd.DataFrame:
        """The covariance of the fixed effects.

        Parameters
        ----------
        complete
            Whether to include the aliased ones, as NaN.

        Returns
        -------
        A DataFrame.

        >>> from rlike import data, lmer
        >>> lmer("Reaction ~ Days + (1 | Subject)", data("sleepstudy")).vcov().shape
        (2, 2)
        """
        return self._estimates().covariance_table(complete)

    @public
    def ranef(self, condVar: bool = True, whichel: str | Iterable[str] | None = None) -> RandomEffects:
        """The conditional modes of the random effects.

        Parameters
        ----------
        condVar
            Whether to find their conditional variances too.
        whichel
            The grouping factors to include; all by default.

        Returns
        -------
        A table for each factor, with a row for each group. `as_data_frame()` makes one long table of them.

        >>> from rlike import data, lmer
        >>> lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy")).ranef().Subject.shape
        (18, 2)
        """
        factors = self._structure.factors
        names = [factor.name for factor in factors]
        wanted = names if whichel is None else [whichel] if isinstance(whichel, str) else list(whichel)
        for name in set(wanted) - set(names):
            raise InputError(f"The fit has no grouping factor '{name}'.{suggestion(str(name), names)}")
        places = [at for at, name in enumerate(names) if name in wanted]
        effects, variances = (
            self._solution.effects,
            self._solution.conditional_variances() if condVar else None,
        )
        tables = {
            names[at]: table(effects[at], factors[at].levels.labels(), factors[at].names) for at in places
        }
        return RandomEffects(tables, variances and [variances[at] for at in places])

    def coef(self) -> GroupTables:  # type: ignore[override]
        """For each factor, each group's coefficients: the fixed effects plus its own random ones."""
        fixed, effects = self.fixef(), self.ranef(condVar=False)
        others = dict.fromkeys(name for one in effects.values() for name in one.columns if name not in fixed)
        names, tables = [*others, *fixed.index], {}
        for name, own in effects.items():
            values = np.tile(np.append(np.zeros(len(others)), fixed), (len(own), 1))
            np.add.at(values.T, list(map(names.index, own.columns)), own.to_numpy().T)
            tables[name] = table(values, own.index, names)
        return GroupTables(tables)

    def VarCorr(self) -> Variances:
        """The variances, standard deviations and correlations of the random effects."""
        terms, found = self._structure.terms, self._solution
        names = [self._structure.factors[term.factor].name for term in terms]
        names = names if len(set(names)) == len(names) else make_names(names)
        roots = [found.sigma * term.root(found.parameters) for term in terms]
        tables = [
            table(root @ root.T, term.names, term.names) for root, term in zip(roots, terms, strict=True)
        ]
        return Variances(dict(zip(names, tables, strict=True)), found.sigma if self._has_scale else None)

    @public
    def isSingular(self, tol: float = 1e-4) -> bool:
        """Whether a variance is zero, or some effects are perfectly correlated.

        Parameters
        ----------
        tol
            The relative standard deviation that counts as zero, for standardized random slopes.

        Returns
        -------
        True or False.

        >>> from rlike import data, lmer
        >>> lmer("Yield ~ (1 | Batch)", data("Dyestuff2")).isSingular()
        True
        """
        covariances = (term.covariance(self._solution.parameters) for term in self._structure.terms)
        return any(bool(spectrum(covariance)[0][-1] < tol**2) for covariance in covariances)

    @public
    def getME(self, name: str | Iterable[str]) -> Any:
        """A part of the model under lme4's name for it.

        Parameters
        ----------
        name
            One name, such as "theta", "X", "Z", "Lambda", "b" or "flist", or several.

        Returns
        -------
        The part, or a dict of them. Z and Λ are SciPy's sparse arrays.

        >>> from rlike import data, lmer
        >>> lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy")).getME("Z").shape
        (180, 36)
        """
        return self._part(name) if isinstance(name, str) else {one: self._part(one) for one in name}

    def _part(self, name: str) -> Any:
        return parts.part(self, name)

    def _criteria(self) -> dict[str, float]:
        criterion = self._solution.criterion
        if self._is_reml:
            return {"REML": criterion}
        found = {"AIC": self.AIC(), "BIC": self.BIC(), "logLik": -criterion / 2}
        return found | {"-2*log(L)": criterion, "df.resid": self.df_residual}

    def _residual_quartiles(self) -> Floats:
        return quantiles_of(self.model_data.population(self._scaled_residuals()), np.linspace(0, 1, 5))

    def _random_sections(self, digits: int, components: Sequence[str]) -> Iterator[Section]:
        yield from ("Random effects:", self.VarCorr()._table(digits, components))
        groups = "; ".join(f"{factor.name}, {factor.count}" for factor in self._structure.factors)
        yield filled(f"Number of obs: {self.nobs()}, groups: ", groups)

    def _fit_warnings(self) -> Sequence[str]:
        aliased = len(self._estimates().aliased_names)
        return ("fit warnings:", dropped_columns_text(aliased)) if aliased else ()

    def _convergence_notes(self) -> Sequence[str]:
        if not self.converged:
            return (NOT_CONVERGED,)
        return ("boundary (singular) fit: see help('isSingular')",) if self.isSingular() else ()

    def _convergence_code(self) -> str:
        code = "0 (OK)" if self.converged else "1 (not converged)"
        return (
            f"optimizer ({control_of(self.call.options.get('control')).optimizer}) convergence code: {code}"
        )

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from title_lines(self._title, self._class_name)
        yield from (
            *self._family_lines(),
            *call_lines(self.call, False),
            criteria_section(self._criteria(), 4),
        )
        yield from self._random_sections(digits, ("Std.Dev.",))
        if len(fixed := self.fixef()):
            yield from ("Fixed Effects:", numeric_vector(fixed, fixed.index, digits, gap=2))
        else:
            yield "No fixed effect coefficients"
        yield from self._fit_warnings()
        if self._convergence_notes():
            yield f"{self._convergence_code()} ; 0 optimizer warnings; 1 lme4 warnings "
