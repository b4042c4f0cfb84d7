"""Model averaging by Akaike weights: Burnham and Anderson (2002), chapter 4."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, cast

import numpy as np
import pandas as pd
from scipy import special

from rlike.arguments import confidence_level, public
from rlike.arrays import Bools, Floats, Ints, series, table
from rlike.calls.recording import Call, record_call
from rlike.calls.spelling import verbatim
from rlike.design.layout import INTERCEPT
from rlike.design.scope import Environment
from rlike.design.tables import with_intercept
from rlike.errors import ArgumentError, InputError, listing
from rlike.fits.rules import padded
from rlike.formulas.deparse import deparse
from rlike.formulas.grammar import parse
from rlike.formulas.nodes import Apply, Node
from rlike.formulas.trees import applied
from rlike.inference.wald import coefficient_tests, estimates_of, interval_table, t_intervals
from rlike.regression.prediction import Prediction
from rlike.reports.base import Report, Section
from rlike.reports.tidy import coefficient_frame
from rlike.row_results import index_of, row_vector
from rlike.rtext import (
    coefficient_table,
    format_strings,
    numeric_table,
    numeric_vector,
    round_to,
    strwrap,
)
from rlike.stepwise.model_sets import (
    ModelSet,
    Rank,
    check_finite,
    criterion_name,
    in_order,
    named_fits,
    sorted_names,
)
from rlike.stepwise.selection_table import ModelSelection, akaike_weights, family_text

# The width at which R wraps the names of the models.
_FILLED = 60


@dataclass(frozen=True, eq=False)
class ModelAverage(Report):
    """An average of models. Its parts are `coefficients`, the table of models `msTable`, the sums of the
    terms' weights `sw`, and `call`.

    A "full" average counts an absent coefficient as zero. A "subset" or conditional one is over the models
    that have it.
    """

    call: Call
    _models: ModelSet
    _places: Ints
    _rank: str
    _criteria: Floats

    @cached_property
    def _weights(self) -> Floats:
        return akaike_weights(self._criteria)

    @cached_property
    def _columns(self) -> Ints:
        """The coefficients, in the order in which the ranked models bring them in."""
        if own := self._models.own_names:
            names = dict.fromkeys(name for at in self._places for name in own[at])
            return np.array([self._models.names.index(name) for name in names], dtype=np.intp)
        is_known = ~np.isnan(self._models.values[self._places])
        used = np.flatnonzero(is_known.any(axis=0))
        return np.asarray(used[np.argsort(is_known.argmax(axis=0)[used], kind="stable")])

    @property
    def _names(self) -> list[str]:
        return [self._models.names[at] for at in self._columns]

    @cached_property
    def _values(self) -> Floats:
        return np.asarray(self._models.values[np.ix_(self._places, self._columns)])

    def _averages(self, full: bool) -> Floats:
        """Rows of the estimates, their unconditional standard errors, and those adjusted for the df."""
        is_absent, models = np.isnan(self._values), self._models
        criteria = self._criteria[:, None]
        shares = akaike_weights(criteria if full else np.where(is_absent, np.inf, criteria))
        values = np.where(is_absent, 0, self._values)
        variances = np.where(is_absent, 0, models.errors[np.ix_(self._places, self._columns)] ** 2)
        estimates = (shares * values).sum(axis=0)
        distinct, places = np.unique(models.error_df[self._places], return_inverse=True)
        widening = (special.stdtrit(distinct, 0.975) / special.ndtri(0.975))[places, None] ** 2
        between = (values - estimates) ** 2
        errors = [np.sqrt((shares * (variances * factor + between)).sum(axis=0)) for factor in (1, widening)]
        return np.array([estimates, *errors])

    @property
    def coefficients(self) -> pd.DataFrame:
        estimates = np.array([self._averages(full)[0] for full in (True, False)])
        return table(estimates, ["full", "subset"], self._names)

    @cached_property
    def _has_term(self) -> dict[str, Bools]:
        """The terms of any of the models, in the order of their codes."""
        models = self._models
        found = dict(zip(models.terms, models.has_term[self._places].T, strict=True))
        return {
            term: found[term] for term in in_order(models.terms) if term != INTERCEPT and found[term].any()
        }

    @property
    def sw(self) -> "pd.Series[float]":
        sums = np.array([self._weights @ present for present in self._has_term.values()])
        return series(sums, list(self._has_term)).sort_values(ascending=False, kind="stable")

    @cached_property
    def _codes(self) -> list[str]:
        """Each model's name: the numbers of its terms, and a letter if another has the same."""
        joint, rows = "+" * (len(self._has_term) > 9), np.array(list(self._has_term.values())).T
        rows = rows.reshape(len(self._places), -1)
        codes = [joint.join(map(str, np.flatnonzero(row) + 1)) or "(Null)" for row in rows]
        counts, seen = Counter(codes), Counter[str]()
        for at, code in enumerate(codes):
            codes[at] += chr(ord("a") + seen[code]) * (counts[code] > 1)
            seen[code] += 1
        return codes

    @property
    def msTable(self) -> pd.DataFrame:
        models, criteria = self._models, self._criteria
        columns = [
            models.counts[self._places],
            models.likelihoods[self._places],
            criteria,
            criteria - criteria[0],
        ]
        names = ["df", "logLik", self._rank, "delta", "weight"]
        return table(np.column_stack([*columns, self._weights]), self._codes, names)

    @cached_property
    def _fits(self) -> list[Any]:
        return list(map(self._models.fit_at, self._places))

    @public
    def coef(self, full: bool = False) -> "pd.Series[float]":
        """The conditional averages of the coefficients, or the `full` ones."""
        return series(self._averages(full)[0], self._names)

    @public
    def confint(
        self, parm: str | Iterable[str] | None = None, level: float = 0.95, full: bool = False
    ) -> pd.DataFrame:
        """Normal intervals from the adjusted standard errors."""
        estimates, _, errors = self._averages(full)
        return interval_table(t_intervals(estimates, errors, level, math.inf), self._names, parm, level)

    @public
    def vcov(self, full: bool = False) -> pd.DataFrame:
        """The unconditional covariance. Unless `full`, an entry is over the models that have the pair."""
        count, places = len(self._columns), {name: at for at, name in enumerate(self._names)}
        gaps = np.nan_to_num(self._values) - self._averages(full)[0]
        total, weight = np.zeros((2, count, count))
        for fit, share, gap in zip(self._fits, self._weights, gaps, strict=True):
            estimates, both = estimates_of(fit, "vcov"), np.full((count, count), full)
            names = sorted_names(estimates.estimable_names, estimates.terms[estimates.estimable], fit.terms)
            own = np.ix_(*[[places[name] for name in names]] * 2)
            both[own] = True
            total[own] += share * estimates.covariance()
            total += share * both * np.outer(gap, gap)
            weight += share * both
        return table(total / np.where(weight > 0, weight, np.nan), self._names, self._names)

    def summary(self) -> "AverageSummary":
        """The component models, and z tests of both averages."""
        return AverageSummary(self, self._tests(True), self._tests(False))

    def _tests(self, full: bool) -> pd.DataFrame:
        estimates, errors, adjusted = self._averages(full)
        z, p = coefficient_tests(estimates, adjusted, math.inf).T[2:]
        names = ["Estimate", "Std. Error", "Adjusted SE", "z value", "Pr(>|z|)"]
        tests = table(np.column_stack([estimates, errors, adjusted, np.abs(z), p]), self._names, names)
        return (
            tests if np.isfinite(self._models.error_df[self._places]).any() else tests.drop(columns=names[2])
        )

    @public
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95, full: bool = False) -> pd.DataFrame:
        """A row for each coefficient, with its adjusted standard error."""
        estimates, _, errors = self._averages(full)
        intervals = self.confint(None, confidence_level(conf_level, "conf_level"), full) if conf_int else None
        return coefficient_frame(self._names, coefficient_tests(estimates, errors, math.inf), intervals)

    @public
    def predict(
        self,
        newdata: object = None,
        se_fit: bool = False,
        *,
        type: str | None = None,
        backtransform: bool = False,
        full: bool = True,
        **options: Any,
    ) -> Any:
        """The weighted average of the models' predictions, to which `type` and `options` are passed on.

        `backtransform` averages on the scale of the link, and then applies the inverse link. Without `full`,
        the linear predictor comes from the conditional averages of the coefficients.
        """
        is_linear = self._models.is_pooled and type in (None, "response") and not (se_fit or options)
        first = self._models.global_model if self._models.is_pooled else self._fits[0]
        family = getattr(first, "family", None)
        if family is not None and type not in (None, "link") and (backtransform or not full):
            raise ArgumentError("""backtransform=True and full=False go with type="link".""")
        if not full and se_fit:
            raise ArgumentError("There are standard errors only for the full average.")
        errors = None
        if is_linear or not full:
            values, rows = self._from_coefficients(newdata, full)
        else:
            options |= ({"se_fit": True} if se_fit else {}) | ({"type": type} if type else {})
            found = [fit.predict(newdata, **options) for fit in self._fits]
            predictions = [one.fit if se_fit else one for one in found]
            if any(np.ndim(one) != 1 for one in predictions):
                raise InputError("Only predictions of one number for each row can be averaged.")
            each = np.array(predictions, dtype=float)
            values, rows = self._weights @ each, index_of(predictions, each.shape[1])
            if se_fit:
                errors = np.sqrt(
                    self._weights @ (np.square([one.se_fit for one in found]) + (each - values) ** 2)
                )
        if backtransform and family is not None:
            errors = None if errors is None else errors * np.abs(family.mu_eta(values))
            values = np.asarray(family.linkinv(values))
        if errors is None:
            return row_vector(values, rows)
        return Prediction(
            row_vector(values, rows), row_vector(errors, rows), None, cast(float, None), _rows=rows
        )

    def _from_coefficients(self, newdata: object, full: bool) -> tuple[Floats, Any]:
        """The linear predictor. Each column is taken from the first model that has it."""
        models, left = self._models, dict(zip(self._names, self._averages(full)[0], strict=True))
        whole, total = models.global_model, np.zeros(1)
        # New rows need only the variables of the terms in use.
        covers = models.is_pooled and len(self._has_term) == len(whole.terms.term_labels)
        for fit, share in [(whole, 1.0)] if covers else zip(self._fits, self._weights, strict=True):
            rows = fit.model_data.predictors if newdata is None else fit.model_data.design.read(newdata)
            names = sorted_names(fit.coefficient_names, fit.assign, fit.terms)
            total = total + with_intercept(rows) @ np.array([left.pop(name, 0.0) for name in names])
            total += 0 if rows.offset is None else share * rows.offset
        if left:
            raise InputError(
                f"full=False needs a column for each estimate, and {listing(list(left))} has none."
            )
        return padded(fit.model_data, rows, total)

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield f"\nCall:\n{self.call!r}\n\nComponent models: "
        cells = format_strings(f"‘{code}’" for code in self._codes)
        per_line = max(_FILLED // (len(cells[0]) + 1), 1)
        yield from (" ".join(cells[at : at + per_line]) for at in range(0, len(cells), per_line))
        yield "\nCoefficients: "
        yield numeric_table(self.coefficients, ["full", "subset"], self._names, digits)

    def _common_call(self) -> str:
        """The models' call, with a count in place of each argument that differs."""
        whole = self._models.global_model
        if whole is not None:
            call, response = whole.call, whole.formula().response
            right = verbatim(f"<{len(self._places)} unique rhs>")
            return deparse(
                call.changed(None, (), **{call.parameters[0]: Apply("~", (response, right))}).node()
            )
        given = [dict(fit.call.arguments) for fit in self._fits]
        arguments = []
        for name in dict.fromkeys(name for one in given for name in one):
            nodes = [*{one.get(name): None for one in given}]
            arguments.append(
                (name, nodes[0] if len(nodes) == 1 else verbatim(f"<{len(nodes)} unique values>"))
            )
        function = "|".join(dict.fromkeys(fit.call.function for fit in self._fits))
        return (
            function
            + "("
            + deparse(replace(self._fits[0].call, arguments=tuple(arguments)).node()).partition("(")[2]
        )


@dataclass(frozen=True, eq=False)
class AverageSummary(Report):
    """The tables `coefmat_full` and `coefmat_subset`, and the average's `msTable` and `sw`."""

    _average: ModelAverage
    coefmat_full: pd.DataFrame
    coefmat_subset: pd.DataFrame
    _default_digits: ClassVar[int] = 4

    @property
    def msTable(self) -> pd.DataFrame:
        return self._average.msTable

    @property
    def sw(self) -> "pd.Series[float]":
        return self._average.sw

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        average, models = self._average, self.msTable
        yield f"\nCall:\n{average.call!r}\n\nComponent model call: "
        yield from strwrap(average._common_call(), exdent=5)
        yield "\nComponent models: "
        yield numeric_table(round_to(models, 2), models.index, models.columns)
        yield "\nTerm codes: "
        yield numeric_vector(np.arange(1, len(average._has_term) + 1), average._has_term)
        yield "\nModel-averaged coefficients:  \n(full average) "
        for tests in (self.coefmat_full, self.coefmat_subset):
            is_last = tests is self.coefmat_subset
            yield from coefficient_table(
                tests, tests.index, tests.columns, digits, signif_stars, signif_legend=is_last
            )
            yield "" if is_last else " \n(conditional average) "


@public
def model_avg(
    object: object,
    *others: object,
    subset: object = None,
    fit: bool = False,
    rank: Rank | None = None,
    env: Environment | None = None,
) -> ModelAverage:
    """Averages the coefficients and the predictions of several models, by their Akaike weights.

    Parameters
    ----------
    object, others
        A table from `dredge` or `model_sel`, or fits as `model_sel` takes them.
    subset, env
        The rows of a table to average, as in `get_models`.
    fit
        Not needed: the models are fitted if a prediction calls for them.
    rank
        As in `dredge`. The default is the table's criterion, or "AICc".

    Returns
    -------
    The average, with `summary`, `coef`, `confint`, `vcov`, `predict` and `tidy`.

    Examples
    --------
    >>> from rlike import data, dredge, lm
    >>> average = model_avg(dredge(lm("mpg ~ wt * hp + cyl", data("mtcars"))), subset="delta < 4")
    >>> average.coefficients.cyl.round(3).to_dict()
    {'full': -0.083, 'subset': -0.365}
    """
    call = record_call(model_avg, locals(), code=("subset",))
    if isinstance(object, ModelSelection):
        if len(others) > (subset is None):
            raise ArgumentError("With a table of models, pass only 'subset' beside it.")
        models, places = object._models, object._chosen(others[0] if others else subset, env)
        name, criteria = (
            (object._rank, object._criteria) if rank is None else (criterion_name(rank), models.measure(rank))
        )
    elif subset is not None:
        raise ArgumentError("'subset' goes with a table from dredge() or model_sel().")
    else:
        models, rank = ModelSet.given("model_avg", object, others), rank or "AICc"
        name, criteria, places = criterion_name(rank), models.measure(rank), np.arange(len(models.labels))
    if len(places) < 2:
        raise InputError("There is only one model, so there is nothing to average. get_models() gives it.")
    check_finite(criteria, name)
    if models.global_model is None:
        _check_averageable([models.fit_at(at) for at in places], models, places)
    places = places[np.argsort(criteria[places], kind="stable")]
    return ModelAverage(_shown_call(call, object, others, fit), models, places, name, criteria[places])


def _check_averageable(fits: list[Any], models: ModelSet, places: Ints) -> None:
    links = {family_text(fit).partition("(")[2][:-1] for fit in fits}
    if len(links) > 1:
        raise InputError(
            f"The models have the links {listing(sorted(links))}, so their coefficients do not average."
        )
    rows = np.column_stack([np.nan_to_num(models.values[places]), models.likelihoods[places]])
    if len({tuple(f"{value:.9g}" for value in row) for row in rows}) < len(rows):
        raise InputError("Two of the models are the same, which would double its weight. Leave one out.")


def _shown_call(call: Call, first: object, others: tuple[object, ...], fit: bool) -> Call:
    """As R shows it: further fits have no keyword, and `fit=True` goes by way of get.models."""
    given = {name: node for name, node in call.arguments if name in call.parameters}
    if isinstance(first, ModelSelection):
        arguments = [(name, node) for name, node in given.items() if name in ("object", "subset")]
        if fit:
            inner = applied("get.models", arguments + [("subset", parse("NA"))] * (len(arguments) < 2))
            arguments = [("object", inner)]
        return Call("model.avg", tuple(arguments))
    nodes: list[Node] = (
        [given["object"]] if not others else list(map(verbatim, named_fits("model_avg", first, others)[0]))
    )
    rest = [("", node) for node in nodes[1:]] + [(name, given[name]) for name in given.keys() & {"rank"}]
    return Call("model.avg", (("object", nodes[0]), *rest))
