"""`Surv`, and the reading of a formula with a survival response, strata and clusters."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rlike.arguments import public
from rlike.arrays import Floats, Ints
from rlike.calls.recording import Call, record_call
from rlike.design.extras import Groups, GroupsArgument
from rlike.design.frame import FormulaData, formula_data
from rlike.design.groups import Grouping, GroupLevels
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.design.sources import PartitionedSource, needs_all_rows
from rlike.design.specification import Specification
from rlike.errors import FormulaError, InputError, listing
from rlike.expressions.coerce import texts_of
from rlike.expressions.convert import as_value
from rlike.expressions.operands import Operand
from rlike.expressions.survival_times import BETWEEN, COUNTING, INTERVAL, RIGHT, survival_times
from rlike.expressions.values import Factor, Matrix, Numeric
from rlike.formulas.algebra import MODEL_OPERATORS, excerpt
from rlike.formulas.nodes import Apply, Name, Node, Number
from rlike.formulas.specials import take_specials
from rlike.formulas.terms import Formula, expand
from rlike.pairing import labels_of, paired
from rlike.reports.base import Section
from rlike.reports.printed_frame import PrintedFrame
from rlike.reports.regression import deleted_rows_text
from rlike.row_results import index_of
from rlike.rtext import Vector, format_numbers

CODE = ("formula", "subset", "weights", "cluster", "id")
CLUSTER, ID = GroupsArgument("cluster"), GroupsArgument("id")


class SurvivalTimes(PrintedFrame):
    """A DataFrame of times and a `status`, which prints as R's Surv object."""

    _default_digits = 7

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield from self._body(digits, signif_stars)

    def _numbers(
        self, values: Floats, columns: list[str], digits: int, signif_stars: bool
    ) -> Iterable[Section]:
        status = np.nan_to_num(values[:, -1], nan=4).astype(int)
        first, second = (format_numbers(values[:, at], digits) for at in (0, -2))
        if tuple(columns) == INTERVAL:
            forms = ("{0}+", "{0}", "{0}-", "[{0}, {1}]", "NA")
        elif tuple(columns) == COUNTING:
            forms = ("({0},{1}+]", "({0},{1}]", "", "", "({0},{1}?]")
        else:
            forms = ("{0}+", "{0} ", "", "", "{0}?")
        cells = [forms[code].format(*ends) for code, *ends in zip(status, first, second, strict=True)]
        width = max(map(len, cells), default=0)
        yield Vector([cell.ljust(width) for cell in cells])


@public
def Surv(time: object, time2: object = None, event: object = None, type: str | None = None) -> SurvivalTimes:
    """Times to an event, some of them censored. It is usually written inside a formula.

    Parameters
    ----------
    time
        The time of the event or of censoring, or the start of an interval.
    time2
        The end of the interval. With only two vectors, the second is the event.
    event
        The status: 0 and 1, 1 and 2, or False and True, with the larger for an event.
    type
        "right" for two vectors and "counting" for three, by default. "left", "interval" and "interval2"
        are for `survreg`. In "interval2" a missing end is open, and equal ends are an exact time.

    Returns
    -------
    A DataFrame of the times and the `status`, which serves as a response.

    >>> Surv([5, 12, 20], [1, 1, 0])
    [1]  5  12  20+
    """
    call = record_call(Surv, locals())
    given: dict[str, Any] = {"time": time, "time2": time2, "event": event}
    given = {name: value for name, value in given.items() if value is not None}
    labels = next((index for index in map(labels_of, given.values()) if index is not None), None)
    operands = [
        Operand(
            as_value(value if labels is None else paired(value, labels, name, "the times"), name),
            dict(call.arguments).get(name, Name(name)),
        )
        for name, value in given.items()
    ]
    found = survival_times(operands, type)
    index = index_of(given.values(), len(found.values))
    return SurvivalTimes(found.values, index, list(found.names or ()))


class SurvivalRows(NamedTuple):
    """A model's rows, with the extras that give their strata and their clusters."""

    data: FormulaData
    strata: Groups | None
    cluster: Groups | GroupsArgument | None


def joined(nodes: Iterable[Node]) -> Groups | None:
    """The groups that these variables make together."""
    node: Node | None = None
    for one in nodes:
        node = one if node is None else Apply(":", (node, one))
    return None if node is None else Groups(node)


def split_formula(formula: Formula) -> tuple[Formula, Groups | None, Groups | None]:
    """The formula without its strata() and cluster(), and the groups of each."""
    model, calls = take_specials(formula, ("strata", "cluster", "frailty", "tt", "pspline", "ridge"))
    for call in calls:
        if call.function not in ("strata", "cluster"):
            raise FormulaError(f"{excerpt(call)} is not provided. Write a spline as ns(x, df).")
        if any(call.keywords) or not call.arguments:
            raise FormulaError(f"{excerpt(call)} takes only variables, without names.")
    strata, cluster = (
        joined(_as_variable(one) for call in calls if call.function == name for one in call.arguments)
        for name in ("strata", "cluster")
    )
    return model, strata, cluster


def _as_variable(node: Node) -> Node:
    """Within strata(), `a + b` and `a / b` are arithmetic."""
    is_plain = isinstance(node, Name) or (isinstance(node, Apply) and node.function not in MODEL_OPERATORS)
    return node if is_plain else Apply("I", (node,))


def survival_rows(
    specification: Specification, model: Formula, strata: Groups | None, term: Groups | None, *others: Groups
) -> SurvivalRows:
    """`term` is the formula's cluster(), and `others` are further groups to read."""
    if isinstance(specification.source, PartitionedSource):
        needs_all_rows("A survival model")
    given = [one for one in (CLUSTER, ID) if specification.groups.get(one.name) is not None]
    if term and CLUSTER in given:
        raise InputError("Give the clusters once: as cluster= or as cluster() in the formula.")
    clusters: list[Groups | GroupsArgument] = [*filter(None, [term]), *given]
    data = formula_data(specification, model, [*filter(None, [strata]), *clusters, *others])
    if clusters and len(clusters[0].on(data.predictors)) != 1:
        raise InputError("'cluster' must be one grouping. For two ways, use vcovCL(fit, cluster=...).")
    return SurvivalRows(data, strata, clusters[0] if clusters else None)


def times_of(data: AnyData, function: str, intervals: bool = False) -> Floats:
    """The checked response: right-censored or start-stop or, with `intervals`, anything but start-stop."""
    names = data.response.names if isinstance(data.response, Matrix) else None
    if names not in (RIGHT, COUNTING, INTERVAL):
        found = "no response" if data.response is None else f"the response '{data.response_name}'"
        raise InputError(f"{function} needs a response such as Surv(time, status), and has {found}.")
    if names == (COUNTING if intervals else INTERVAL):
        kind, other = ("start-stop", "coxph") if intervals else ("left- or interval-censored", "survreg")
        raise InputError(f"{function} does not take {kind} times. {other}() does.")
    y = data.responses
    if y[:, -1].min() < 0 or y[:, -1].max() > (BETWEEN if names == INTERVAL else 1):
        raise InputError(f"The status in '{data.response_name}' is not coded by Surv(). Make it with that.")
    if names == RIGHT and not intervals and y[:, 0].min() < 0:
        raise InputError(
            f"'{data.response_name}' has negative times, in the rows "
            f"{listing(data.index[y[:, 0] < 0][:7].tolist())}. Correct them, or count from an earlier origin."
        )
    return y


def require_events(data: AnyData) -> None:
    status = data.responses[:, -1]
    if not (status if data.weights is None else status * data.weights).any():
        raise InputError(f"'{data.response_name}' has no events: every time is censored.")


def grouping(extra: Groups | GroupsArgument | None, rows: Predictors) -> Grouping | None:
    return None if extra is None else extra.on(rows)[0]


def codes_of(extra: Groups | GroupsArgument | None, rows: Predictors) -> Ints | None:
    """Each row's group. A new row may lack one, as -1, but may not bring a new one."""
    if (found := grouping(extra, rows)) is None:
        return None
    if found.unseen is not None:
        raise InputError(f"The fit has not seen the strata {listing(group_labels(found.unseen.levels))}.")
    return found.codes


def group_labels(levels: GroupLevels, short: bool = False) -> list[str]:
    """R's "sex=1, rx=2". In strata(), which is `short`, factors alone go without their names."""
    if short and all(isinstance(value, Factor) for value in levels.values):
        return levels.labels(", ")
    parts = [
        [f"{name}={text}" for text in texts_of(value)]
        for name, value in zip(levels.names, levels.values, strict=True)
    ]
    widths = [max(map(len, part)) for part in parts[1:]]
    padded = [[text.ljust(width) for text in part] for part, width in zip(parts[1:], widths, strict=True)]
    return list(map(", ".join, zip(parts[0], *padded, strict=True)))


def has_fractions(weights: Floats | None) -> bool:
    """Such weights are taken for sampling weights, which call for a robust variance."""
    return weights is not None and bool((weights != np.floor(weights)).any())


def shown_call(call: Call, cluster: object) -> Call:
    """The call as R prints it, with a cluster() of the formula moved to the argument."""
    formula = dict(call.arguments).get("formula")
    if not isinstance(cluster, Groups) or not (isinstance(formula, Apply) and formula.function == "~"):
        return call
    rest = take_specials(Formula(formula.arguments[0], formula.arguments[-1]), ("cluster",))[0]
    return replace(
        call,
        arguments=tuple((dict(call.arguments) | {"formula": rest.node(), "cluster": cluster.node}).items()),
    )


def omitted_lines(count: int, form: str) -> list[str]:
    return [form.format(deleted_rows_text(count))] if count else []


def grouped_rows(
    specification: Specification, strata_are_groups: bool
) -> tuple[SurvivalRows, Grouping | None]:
    """For a formula whose terms only name groups: its rows, and those groups."""
    model, strata, cluster = split_formula(specification.formula)
    terms = expand(model, specification.source.names if specification.source else None)
    if terms.offsets or max(terms.order, default=1) > 1:
        raise FormulaError("The right side names groups, joined by '+'. It takes no interaction or offset.")
    nodes = [terms.variables[members[0]] for members in terms.members]
    groups = joined([*nodes, strata.node] if strata and strata_are_groups else nodes)
    bare = Formula(model.response, Number(1.0))
    rows = survival_rows(specification, bare, strata, cluster, *filter(None, [groups]))
    return rows, grouping(groups, rows.data.predictors)


def as_survival(data: AnyData) -> AnyData:
    """glmnet's rows, checked. Its response may also be any table with the columns `time` and `status`."""
    response = data.response
    if isinstance(response, Matrix) and sorted(response.names or ()) == sorted(RIGHT):
        columns = dict(zip(response.names or (), data.responses.T, strict=True))
        given = [Operand(Numeric(columns[name]), Name(name)) for name in RIGHT]
        data = replace(data, response=survival_times(given, None))
    times_of(data, "glmnet's cox family")
    require_events(data)
    return data
