"""The errors of a model: their correlation structure and their variance functions together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import accumulate, combinations, pairwise

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.design.extras import Extra, Variable
from rlike.design.predictors import Predictors
from rlike.errors import ArgumentError, InputError, LimitError, warn
from rlike.expressions.values import array_of
from rlike.formulas.deparse import deparse
from rlike.formulas.nodes import Apply
from rlike.formulas.terms import Formula
from rlike.models.mixed.terms import crossed_groups
from rlike.models.structured_errors import correlations
from rlike.models.structured_errors.correlations import Correlation, Series
from rlike.models.structured_errors.random import Level
from rlike.models.structured_errors.settings import CorStruct, Form, VarFunc, varFixed
from rlike.models.structured_errors.variances import VarianceFunction, numbers_of

MOST_PARAMETERS = 100


@dataclass(frozen=True)
class ErrorSettings:
    """The arguments `correlation` and `weights`, with the groups that lme's `levels` imply."""

    correlation: CorStruct | None
    weights: VarFunc | None
    levels: tuple[Level, ...]

    @staticmethod
    def of(correlation: object, weights: object, levels: tuple[Level, ...] = ()) -> "ErrorSettings":
        if isinstance(weights, Formula) or (isinstance(weights, str) and "~" in weights):
            weights = varFixed(weights)
        if not isinstance(weights, VarFunc | None):
            raise ArgumentError(
                "'weights' must be a variance function, such as varIdent(form=\"~1 | g\"). The weights w of "
                'lm() are varFixed("~ 1/w") here.'
            )
        if not isinstance(correlation, CorStruct | None):
            raise ArgumentError("'correlation' must be a structure such as corAR1(form=\"~1 | g\").")
        if correlation and levels:
            correlation = replace(correlation, form=_within(correlation.form, levels[-1]))
        return ErrorSettings(correlation, weights, levels)

    @property
    def variances(self) -> tuple[VarFunc, ...]:
        return () if self.weights is None else self.weights.parts or (self.weights,)

    def extras(self) -> Iterator[Extra]:
        for one in (*([self.correlation] if self.correlation else ()), *self.variances):
            if one.form.covariate and not one.form.is_fitted and one.kind not in ("varIdent", "corCompSymm"):
                yield Variable(one.form.left)
            if one.form.crossing:
                yield crossed_groups(one.form.crossing)


def _within(form: Form, level: Level) -> Form:
    """Errors correlate only within the innermost random groups."""
    own, random = set(form.crossing), set(level.crossing)
    if own >= random:
        return form
    if not own <= random:
        raise InputError(
            f"The groups of 'correlation', in {form}, must be those of 'random' or nested within them, as in "
            f"{'/'.join(map(deparse, dict.fromkeys(level.crossing + form.crossing)))}."
        )
    found = Form(form.left, reduce(lambda outer, inner: Apply("/", (outer, inner)), level.path))
    if own:
        warn(f"Errors correlate only within the innermost random groups, so {form} is taken as {found}.")
    return found


@dataclass(frozen=True)
class Errors:
    """`order` sorts the rows by group and time. `theta` runs through the correlation and then the variances.

    `given` is the correlation's `value` as parameters. If it is fixed, it is no part of `theta`.
    """

    settings: ErrorSettings
    order: Ints
    correlation: Correlation | None
    given: Floats | None
    variances: tuple[VarianceFunction, ...]

    @staticmethod
    def of(settings: ErrorSettings, rows: Predictors) -> "Errors":
        setting, correlation, given = settings.correlation, None, None
        crossing = (
            setting.form.crossing if setting else settings.levels[-1].crossing if settings.levels else ()
        )
        codes = crossed_groups(crossing).on(rows)[0].codes if crossing else np.zeros(rows.n, np.intp)
        order = np.argsort(codes, kind="stable") if setting or settings.weights else np.arange(rows.n)
        variances = tuple(VarianceFunction.of(one, rows, order) for one in settings.variances)
        if setting:
            correlation, by_time = _correlation(setting, rows, order, codes[order])
            if by_time is not None:
                order = order[by_time]
                variances = tuple(
                    replace(one, strata=one.strata[by_time], covariate=one.covariate[by_time])
                    for one in variances
                )
            if setting.value and (setting.fixed or any(setting.value)):
                given = correlations.checked_theta(correlation, setting.kind, setting.value)
            elif setting.fixed:
                given = np.zeros(len(correlation.names))
        found = Errors(settings, order, correlation, given, variances)
        _check_count(found.count)
        return found

    @property
    def is_plain(self) -> bool:
        return self.correlation is None and not self.variances

    @cached_property
    def spans(self) -> list[slice]:
        """The correlation's part of `theta`, and then each variance function's."""
        setting = self.settings.correlation
        first = len(self.correlation.names) if self.correlation and setting and not setting.fixed else 0
        counts = [first, *(int(one.is_free.sum()) for one in self.variances)]
        return [slice(*ends) for ends in pairwise(accumulate(counts, initial=0))]

    @property
    def count(self) -> int:
        return int(self.spans[-1].stop)

    @property
    def needs_fitted(self) -> bool:
        return any(one.setting.form.is_fitted for one in self.variances)

    def with_fitted(self, fitted: Floats) -> "Errors":
        """`fitted` is in sorted order."""
        found = (one.with_covariate(fitted) if one.setting.form.is_fitted else one for one in self.variances)
        return replace(self, variances=tuple(found))

    def correlation_theta(self, theta: Floats) -> Floats:
        return theta[self.spans[0]] if self.spans[0].stop or self.given is None else self.given

    def by_variance(self, theta: Floats) -> Sequence[tuple[VarianceFunction, Floats]]:
        return [(one, theta[span]) for one, span in zip(self.variances, self.spans[1:], strict=True)]

    def starts(self) -> list[Floats]:
        rest = np.zeros(self.count - self.spans[0].stop)
        if not (self.correlation and self.spans[0].stop):
            return [rest]
        own = [*self.correlation.starts(), *([] if self.given is None else [self.given])]
        return [np.append(one, rest) for one in own]

    def spreads(self, theta: Floats) -> tuple[Floats, float]:
        """The relative standard deviations over their geometric mean, and the logarithm of that mean.

        So the search does not depend on the origin or unit of a covariate.
        """
        logs = sum((one.log_spreads(own) for one, own in self.by_variance(theta)), np.zeros(len(self.order)))
        centre = float(logs.mean())
        return np.exp(logs - centre), centre

    def whiten(self, values: Floats, theta: Floats) -> tuple[Floats, float]:
        """As `Correlation.whiten`, after dividing by `spreads`."""
        if self.variances:
            values = values * (1 / self.spreads(theta)[0])
        if self.correlation is None:
            return values, 0.0
        return self.correlation.whiten(values, self.correlation_theta(theta))

    def unsorted(self, values: Floats) -> Floats:
        found = np.empty_like(values)
        found[self.order] = values
        return found


def _check_count(count: int) -> None:
    if count > MOST_PARAMETERS:
        raise LimitError(
            f"'correlation' and 'weights' have {count:,} parameters, and the limit is {MOST_PARAMETERS}."
        )


def _correlation(
    setting: CorStruct, rows: Predictors, order: Ints, codes: Ints
) -> tuple[Correlation, Ints | None]:
    """The structure, and the order that sorts the grouped rows by time if they are not so already."""
    kind, p, q = setting.kind, setting.p, setting.q
    series, by_time = _series(setting, rows, order, codes)
    if not series.place.any():
        raise InputError(
            f"Each group of {kind}(form={setting.form}) has one row, so no errors can correlate."
        )
    found: Correlation
    if kind == "corCompSymm":
        found = correlations.CompoundSymmetry(series, "Compound symmetry", ("Rho",))
    elif kind == "corCAR1":
        found = correlations.ContinuousAutoregressive(series, "Continuous AR(1)", ("Phi",))
    elif kind == "corSymm":
        size = int(series.time.max()) + 1
        _check_count(size * (size - 1) // 2)
        pairs = combinations(range(1, size + 1), 2)
        found = correlations.Unstructured(series, "General", tuple(f"cor({i},{j})" for i, j in pairs))
    elif kind == "corAR1" or (p, q) == (1, 0):
        title, name = ("AR(1)", "Phi") if series.is_regular and by_time is None else ("ARMA(1,0)", "Phi1")
        found = correlations.Autoregressive(series, title, (name,))
    else:
        from rlike.models.structured_errors.arma import Arma

        names = (*(f"Phi{lag + 1}" for lag in range(p)), *(f"Theta{lag + 1}" for lag in range(q)))
        found = Arma(series, f"ARMA({p},{q})", names, p)
    return found, by_time


def _series(setting: CorStruct, rows: Predictors, order: Ints, codes: Ints) -> tuple[Series, Ints | None]:
    kind, node, sizes = setting.kind, setting.form.covariate, np.bincount(codes)
    place = np.arange(len(codes)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    if node is None or kind == "corCompSymm":
        return Series(place.astype(float), place), None
    if kind == "corSymm":
        time = np.unique(array_of(Variable(node).on(rows)), return_inverse=True)[1].ravel().astype(float)
    else:
        time = numbers_of(node, rows, kind)
    series, by_time = Series(time[order], place), None
    if (series.steps < 0).any():
        by_time = np.lexsort((series.time, codes))
        series = Series(series.time[by_time], place)
    if (series.steps[place > 0] == 0).any():
        hint = "within a group" if setting.form.groups else f'. Name the groups, as in "{setting.form} | g"'
        raise InputError(f"The time '{deparse(node)}' of {kind}() repeats{' ' * (hint[0] != '.')}{hint}.")
    if kind in ("corAR1", "corARMA") and (series.steps != np.rint(series.steps)).any():
        raise InputError(
            f"The time '{deparse(node)}' of {kind}() must go in whole steps. Otherwise use corCAR1()."
        )
    return series, by_time
