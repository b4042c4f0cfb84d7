"""nlme's intervals: Wald's, on scales where variances and correlations have no bounds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from rlike.arguments import confidence_level, match_option, public
from rlike.arrays import Floats, series, table
from rlike.errors import InputError
from rlike.fits.forwarding import method_of
from rlike.inference.wald import t_intervals
from rlike.models.mixed.effects import GroupTables, correlations
from rlike.models.mixed.optimizer import is_singular
from rlike.models.mixed.structure import GroupingFactor
from rlike.models.structured_errors.likelihood import Joint
from rlike.models.structured_errors.printing import prefixes
from rlike.reports.base import Report, Section
from rlike.rtext import format_number, numeric_table, numeric_vector

if TYPE_CHECKING:
    from rlike.models.structured_errors.base import StructuredFit

_COLUMNS = ("lower", "est.", "upper")
_HEADINGS = {
    "fixed": "Fixed effects",
    "coef": "Coefficients",
    "reStruct": "Random Effects",
    "corStruct": "Correlation structure",
    "varStruct": "Variance function",
}


@dataclass(frozen=True)
class Intervals(Report):
    """The parts that apply of `fixed` (in gls `coef`), `reStruct`, `corStruct`, `varStruct` and `sigma`."""

    level: float
    _parts: Mapping[str, Any]
    _is_mixed: bool

    @property
    def _added_parts(self) -> Mapping[str, Any]:
        return self._parts

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"Approximate {format_number(100 * self.level)}% confidence intervals"
        for name, part in self._parts.items():
            if name == "sigma":
                yield f"\n {'Within-group' if self._is_mixed else 'Residual'} standard error:"
                yield numeric_vector(part, _COLUMNS, digits)
                continue
            yield f"\n {_HEADINGS[name]}:"
            for level, one in part.items() if name == "reStruct" else [(None, part)]:
                yield from [f"  Level: {level} "] * (level is not None)
                yield numeric_table(one.to_numpy(), one.index, _COLUMNS, digits)


@public
def intervals(object: object, level: float = 0.95, which: str = "all") -> Intervals:
    """Approximate confidence intervals for the parameters of an lme or gls.

    Those of the coefficients are t intervals. The others are normal on the scale of the logarithm of a
    standard deviation, and of Fisher's z for a correlation.

    Parameters
    ----------
    object
        A fit by `lme` or `gls`.
    level
        The confidence level.
    which
        "all"; "fixed" or "coef" for the coefficients; or "var-cov" for the rest.

    Returns
    -------
    A report with the parts `fixed` (for gls `coef`), `reStruct`, `corStruct`, `varStruct` and `sigma`.

    >>> from rlike import data, lme
    >>> intervals(lme("weight ~ Time", data("ChickWeight"), "~Time | Chick")).sigma.round(1).tolist()
    [12.0, 12.8, 13.6]
    """
    found: Intervals = method_of(object, "intervals")(level, which)
    return found


def intervals_of(fit: "StructuredFit", level: float, which: str) -> Intervals:
    level, which = confidence_level(level), match_option(which, "which", ("all", "var-cov", "fixed", "coef"))
    estimates, is_mixed = fit._estimates(), bool(fit._optimum.errors.settings.levels)
    parts: dict[str, Any] = {}
    if which != "var-cov":
        ends = t_intervals(estimates.values, estimates.errors(), level, estimates.each_df())
        values = np.insert(ends, 1, estimates.values, axis=1)
        parts["fixed" if is_mixed else "coef"] = table(values, estimates.names, _COLUMNS)
    if which in ("all", "var-cov"):
        parts |= _variance_intervals(fit, level)
    return Intervals(level, parts, is_mixed)


class _Block(NamedTuple):
    """Some parameters on the scale of their intervals. `scaled` marks those that move with log(sigma)."""

    part: str
    level: str
    names: Sequence[str]
    linked: Floats
    scaled: bool
    unlinked: Callable[[Floats], Floats]


def _blocks(point: Joint) -> Iterator[_Block]:
    errors, theta = point.likelihood.errors, point.theta
    factors: Sequence[GroupingFactor] = point.inner.problem.structure.factors[::-1]
    for level, factor in zip(errors.settings.levels, factors, strict=True):
        covariance = factor.basis @ factor.covariance(point.inner.parameters) @ factor.basis.T
        logs, names = np.log(point.sigma * np.sqrt(covariance.diagonal())), factor.names
        yield _Block("reStruct", level.name, [f"sd({name})" for name in names], logs, True, np.exp)
        if level.kind != "pdDiag":
            rows, columns = np.triu_indices(len(names), 1)
            pairs = [f"cor({names[i]},{names[j]})" for i, j in zip(rows, columns, strict=True)]
            related = np.arctanh(correlations(covariance)[rows, columns])
            yield _Block("reStruct", level.name, pairs, related, False, np.tanh)
    if (found := errors.correlation) and errors.spans[0].stop:
        yield _Block(
            "corStruct", "", found.names, found.linked(theta[errors.spans[0]]), False, found.unlinked
        )
    for prefix, (one, own) in zip(prefixes(errors), errors.by_variance(theta), strict=True):
        if free := [prefix + one.names[at] for at in np.flatnonzero(one.is_free)]:
            yield _Block("varStruct", "", free, own / one.units, False, one.unlinked)
    yield _Block("sigma", "", [""], np.log([point.sigma]) - errors.spreads(theta)[1], True, np.exp)


def parameter_covariance(point: Joint) -> Floats | None:
    """Of the profiled parameters, or None if their estimates are not near to normal."""
    if is_singular(point.inner.parameters, point.likelihood.widths) if point.likelihood.widths else False:
        return None
    return np.asarray(2 * np.linalg.inv(point.hessian)) if point.is_identified else None


def derivatives(point: Joint, covariance: Floats, function: Callable[[Joint], Floats]) -> Floats:
    """A row for each of some independent directions of the parameters: the change over one standard error."""
    sizes = np.sqrt(covariance.diagonal())
    values, vectors = np.linalg.eigh(covariance / np.outer(sizes, sizes))
    rows = []
    for move in (sizes[:, None] * vectors * np.sqrt(np.abs(values))).T:
        share = 1e-4 / max(1.0, np.abs(move[len(point.inner.parameters) :]).max(initial=0))
        up, down = (point.likelihood.at(point.parameters + sign * share * move) or point for sign in (1, -1))
        rows.append((function(up) - function(down)) / (2 * share))
    return np.array(rows).reshape(len(rows), *function(point).shape)


def _variance_intervals(fit: "StructuredFit", level: float) -> dict[str, Any]:
    df, tails = fit._optimum.plain.df, np.array([1 - level, 1 + level]) / 2
    if not len(fit._optimum.parameters):
        ends = np.sqrt(df / special.chdtri(df, tails))
        return {"sigma": series(fit.sigma() * np.insert(ends, 1, 1.0), _COLUMNS)}
    point = fit._point
    covariance = parameter_covariance(point)
    if covariance is None or (covariance.diagonal() <= 0).any():
        raise InputError(
            "The variances and correlations have no such intervals, since one of them lies on its boundary "
            'or is not determined by the data. Use which="fixed", or simplify the model.'
        )
    blocks = list(_blocks(point))
    with np.errstate(invalid="ignore", divide="ignore"):
        slopes = derivatives(
            point, covariance, lambda at: np.concatenate([one.linked for one in _blocks(at)])
        )
    variances, start = (slopes**2).sum(axis=0), 0
    tables: dict[str, dict[str, list[pd.DataFrame]]] = {}
    for block in blocks:
        # Given the other parameters, log(sigma) has this variance.
        own = variances[start : (start := start + len(block.names))] + block.scaled / (2 * df)
        with np.errstate(over="ignore"):
            ends = [
                block.unlinked(block.linked + reach * own**0.5)
                for reach in np.insert(special.ndtri(tails), 1, 0)
            ]
        found = table(np.column_stack(ends), block.names, _COLUMNS)
        tables.setdefault(block.part, {}).setdefault(block.level, []).extend([found] * bool(block.names))
    joined = {
        part: {name: pd.concat(ones) for name, ones in levels.items()} for part, levels in tables.items()
    }
    parts = {
        part: GroupTables(levels) if part == "reStruct" else levels[""] for part, levels in joined.items()
    }
    return parts | {"sigma": joined["sigma"][""].iloc[0].rename(None)}
