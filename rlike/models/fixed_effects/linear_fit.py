"""The fit of feols."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from rlike.arrays import Floats
from rlike.design.model_data import AnyData
from rlike.fits.likelihood import LogLik, gaussian_loglik, log_weights
from rlike.fits.rules import PredictionRule
from rlike.formulas.terms import Formula, all_terms
from rlike.models.fixed_effects import report
from rlike.models.fixed_effects.diagnostics import ColumnRoles, classical_f
from rlike.models.fixed_effects.fit import AbsorbedFit
from rlike.models.fixed_effects.groups import nominal_rank
from rlike.models.fixed_effects.regression import Block, Regression
from rlike.reports.base import Section


@dataclass(frozen=True, eq=False)
class FixedEffectsFit(AbsorbedFit):
    """A fit by `feols`. It prints its table of coefficients.

    Its parts are `coefficients`, `coeftable`, `se`, `collin_var`, `fitted_values`, `residuals`, `weights`,
    `sumFE`, `fixef_vars`, `fixef_sizes`, `nparams`, `nobs_origin`, `df_residual`, `deviance`, `ssr`, `sq_cor`
    and, with instruments, `iv_tests`. Beside the verbs of all models it has `fixef`, `iplot` and `coefplot`.
    """

    @property
    def ssr(self) -> float:
        """The weighted sum of squared residuals."""
        return self._regression.rss

    deviance = ssr

    def sigma(self) -> float:
        """The residual standard error."""
        return math.sqrt(self.ssr / self.df_residual) if self.df_residual > 0 else math.nan

    def _gaussian(self, squares: float) -> float:
        return gaussian_loglik(squares, self.nobs()) + log_weights(self.model_data) / 2

    def logLik(self) -> LogLik:
        """The Gaussian log-likelihood, as for `lm` with dummies."""
        return LogLik(self._gaussian(self.ssr), self.nparams + 1, self.nobs())

    def _null_likelihood(self) -> float:
        return self._gaussian(self._regression.system.spreads[self._response] ** 2)

    def _responses(self) -> Floats:
        return _column(self._regression.system.columns.blocks[0], self._response, self.model_data)

    def _rule(self) -> PredictionRule:
        block = self._regression.system.columns.blocks[0]
        return PredictionRule(self._predictor, residuals=partial(_less_column, block, self._response))

    def _r_squares(self) -> dict[str, float]:
        """As in fixest, those of two stages use the residuals of the second regression."""
        regression, n, df = self._regression, self.nobs(), self.df_residual or math.nan
        system, absorbed = regression.system, nominal_rank(self._groupings)
        with np.errstate(all="ignore"):
            left = regression.solution.rss[0] / system.spreads[self._response] ** 2
            within = regression.solution.rss[0] / np.sum(system.triangle.factor[:, self._response] ** 2)
        found = {
            "r2": 1 - left,
            "ar2": 1 - left * (n - (bool(absorbed) or regression.solution.intercept)) / df,
        }
        if absorbed and regression.solution.rank:
            found |= {"wr2": 1 - within, "war2": 1 - within * (n - absorbed) / df}
        return {name: float(value) for name, value in found.items()}

    def _fit_statistics(self) -> dict[str, float]:
        names = {"r2": "R2", "ar2": "R2 Adj.", "wr2": "R2 Within", "war2": "R2 Within Adj."}
        found = {names[key]: value for key, value in self._r_squares().items()}
        return {
            "Num.Obs.": self.nobs(),
            **found,
            "AIC": self.AIC(),
            "BIC": self.BIC(),
            "RMSE": self._regression.rmse,
        }

    @property
    def iv_tests(self) -> dict[str, report.Test]:
        """The F test of each first stage, and Wu and Hausman's and Sargan's tests, under equal variances."""
        roles, second, names = self._roles, self._regression, self._regression.system.columns.names
        if self._response != -1:
            own = len(second.system.columns.blocks[0].places)
            regressors = tuple(at for at in roles.regressors if at < own)
            tested = ColumnRoles(regressors, roles.instruments).first_stage(second, self._response)
            return {"F-test (1st stage)": self._f_test(*tested)}
        if not (endogenous := roles.estimated_endogenous(second)):
            return {}
        width = max(len(names[column]) for column in endogenous)
        tests = {
            f"F-test (1st stage), {names[column]:<{width}}": self._f_test(*roles.first_stage(second, column))
            for column in endogenous
        }
        tests["Wu-Hausman"] = self._f_test(*roles.control_function(second))
        statistic, spare = roles.sargan(second)
        if spare:
            tests["Sargan"] = report.Test(statistic, float(special.chdtrc(spare, statistic)), (spare,))
        return tests

    def _f_test(self, regression: Regression, first: int) -> report.Test:
        df = self.nobs() - regression.solution.rank - nominal_rank(self._groupings)
        statistic, count = classical_f(regression, first, df)
        return report.Test(statistic, float(special.fdtrc(count, df, statistic)), (count, df))

    def _title(self) -> str:
        parts = self._parts
        if parts.endogenous is None or parts.instruments is None:
            return report.title_lines("OLS estimation", self._response_name)
        endogenous, instruments = (
            ", ".join(all_terms(Formula(None, right), None).term_labels)
            for right in (parts.endogenous, parts.instruments.right)
        )
        return (
            f"TSLS estimation: {'Second' if self._response == -1 else 'First'} stage\n"
            f"|- D.V.   : {self.model_data.response_name}\n|- Endo.  : {endogenous}\n"
            f"|- Instr. : {instruments}\nDep. Var.: {self._response_name}"
        )

    def _footer(self) -> Iterator[Section]:
        found = self._r_squares()
        right = {
            "Adj. R2": found["ar2"] if self._groupings or len(self._regression.solution.kept) else math.nan
        }
        if "wr2" in found:
            right["Within R2"] = found["wr2"]
        yield report.statistic_lines({"RMSE": self._regression.rmse}, right)
        if tests := self.iv_tests:
            yield report.test_lines(tests)


def _less_column(block: Block, at: int, data: AnyData, means: Floats) -> Floats:
    return _column(block, at, data)[:, None] - means


def _column(block: Block, at: int, data: AnyData) -> Floats:
    """The response, or the endogenous regressor that a first stage explains."""
    return data.y if at == -1 else data.predictors.map(lambda x: x[:, block.places[at]])
