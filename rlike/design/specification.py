"""A formula call's inputs, kept so that the model can be changed and fitted again."""

from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlike.arguments import match_option
from rlike.calls.recording import Call
from rlike.design.keeping import Checksum, keep, verify_checksums
from rlike.design.scope import Environment, caller_environment
from rlike.design.sources import Source, as_source
from rlike.errors import ArgumentError
from rlike.expressions.foreign import column_names
from rlike.formulas.grammar import parse
from rlike.formulas.nodes import Keyword, Name, Node
from rlike.formulas.terms import Formula, Terms, as_formula, labels_in_terms, update_formula
from rlike.formulas.trees import sum_of, variable_names

FormulaLike: TypeAlias = "str | Formula"
RowArgument: TypeAlias = "str | ArrayLike | None"
NA_ACTIONS = ("na.omit", "na.exclude", "na.fail", "na.pass")


@dataclass(frozen=True)
class Specification:
    """After a fit, `environment` holds only the variables that the fit used.

    `explicit_env` is the `env=` of the call, if it had one: it stands in for the caller's scope in a refit.
    `checksums` guard the variables of `environment` that were too large to copy.
    `formula` is the whole formula, with any special terms and parts. `groups` and `update_rule` are as for
    `specify`.
    """

    formula: Formula
    source: Source | None
    environment: Environment
    subset: object = None
    weights: object = None
    offset: object = None
    na_action: str = "na.omit"
    contrasts: Mapping[str, object] | None = None
    explicit_env: Environment | None = None
    singular_ok: bool = True
    checksums: tuple[Checksum, ...] = ()
    groups: Mapping[str, object] = field(default_factory=dict)
    update_rule: Callable[[Formula, Formula], Formula] = update_formula

    def changed(self, **fields: object) -> "Specification":
        """As `dataclasses.replace`, in a fifth of the time. Every fit makes two."""
        other = object.__new__(Specification)
        vars(other).update(vars(self), **fields)
        return other

    def with_formula(self, formula: Formula) -> "Specification":
        """For a refit. Names that the fit did not use are looked up where the user is calling from now."""
        beyond = caller_environment(self.explicit_env)
        environment = ChainMap(dict(self.environment), beyond)  # type: ignore[arg-type]
        return replace(self, formula=formula, environment=environment, contrasts=self.contrasts_in(formula))

    def nodes(self, terms: Terms) -> list[Node]:
        """Every expression that is evaluated in the data."""
        texts = (self.weights, self.offset, self.subset)
        return [*terms.variables, *(parse(text) for text in texts if isinstance(text, str))]

    def groups_node(self, name: str) -> Node | None:
        """The expression that an argument in `groups` spells, or None if it holds no text."""
        given = self.groups[name]
        if isinstance(given, str):
            is_column = self.source is not None and given in self.source.names
            return Name(given) if is_column else parse(given)
        if isinstance(given, Formula):
            return given.node()
        if isinstance(given, list | tuple) and self.source and 0 < len(given) <= len(self.source.names):
            is_names = all(isinstance(one, str) and one in self.source.names for one in given)
            return sum_of(list(map(Name, given))) if is_names and len(set(given)) == len(given) else None
        return None

    def group_arrays(self) -> dict[Node, tuple[str, Any]]:
        """The arrays in `groups` with their names, under the nodes that stand for them in the model frame."""
        return {
            argument_node(label): (label, column)
            for name, given in self.groups.items()
            if self.groups_node(name) is None
            for label, column in argument_columns(name, given).items()
        }

    def names(self, terms: Terms) -> set[str]:
        others = self.nodes(terms)[len(terms.variables) :]
        return {name for node in others for name in variable_names(node)}.union(terms._names)

    def loaded(self, terms: Terms, for_fit: bool) -> "Specification":
        """With a lazy table's query run for the columns in use and, `for_fit`, with a snapshot of them."""
        verify_checksums(self.checksums)
        if self.source is None:
            return self
        names = self.names(terms)
        return self.changed(source=self.source.snapshot(names) if for_fit else self.source.loaded(names))

    def contrasts_in(self, formula: Formula) -> Mapping[str, object] | None:
        """The contrasts of the factors that are still in a changed formula."""
        if not self.contrasts:
            return None
        labels = {label.strip("`") for label in labels_in_terms(formula.right)}
        return {name: spec for name, spec in self.contrasts.items() if name.strip("`") in labels}


@dataclass(frozen=True, repr=False, eq=False)
class Respecified(Formula):
    """A formula that brings its data and its call with it. `update` gives one to the fitter."""

    specification: Specification
    call: Call


def specify(
    formula: FormulaLike,
    data: object = None,
    subset: RowArgument = None,
    weights: RowArgument = None,
    offset: RowArgument = None,
    na_action: object = "na.omit",
    contrasts: Mapping[str, object] | None = None,
    env: Environment | None = None,
    singular_ok: bool = True,
    *,
    groups: Mapping[str, object] | None = None,
    update_rule: Callable[[Formula, Formula], Formula] = update_formula,
) -> Specification:
    """Checks the arguments that all formula fitters share.

    `groups` holds the fitter's arguments that put rows in groups, as in `{"cluster": cluster}`, even those
    that are None. `update` can change them, and a `GroupsArgument` reads them. `update_rule` is how `update`
    changes the formula: `update_formula`, `update_parts` or `update_expression`.
    """
    if isinstance(formula, Respecified):
        return replace(formula.specification, update_rule=update_rule)
    return Specification(
        as_formula(formula),
        None if data is None else as_source(data),
        caller_environment(env),
        kept_argument(subset),
        kept_argument(weights),
        kept_argument(offset),
        match_na_action(na_action),
        checked_contrasts(contrasts),
        None if env is None else dict(env),
        singular_ok,
        (),
        {name: kept_argument(given) for name, given in groups.items()} if groups else {},
        update_rule,
    )


def argument_columns(name: str, given: Any) -> dict[str, Any]:
    """An array under the argument's name, or each column of a table under a name such as `cluster$firm`."""
    if given is None:
        return {}
    if isinstance(given, np.ndarray) and given.ndim == 2:
        given = list(given.T)
    if isinstance(given, list | tuple) and given and np.ndim(given[0]):
        given = dict(enumerate(given, 1))
    columns = list(given) if isinstance(given, Mapping | pd.DataFrame) else column_names(given)
    return {name: given} if columns is None else {f"{name}${column}": given[column] for column in columns}


def argument_node(name: str) -> Node:
    """What stands for an array among the variables, as `(weights)` does in R. No formula can spell it."""
    return Keyword(f"({name})")


def is_argument(node: Node) -> bool:
    return isinstance(node, Keyword) and node.text.startswith("(")


def checked_contrasts(contrasts: object) -> dict[str, object] | None:
    if contrasts is None:
        return None
    if not isinstance(contrasts, Mapping):
        raise ArgumentError("""'contrasts' must be a dict by factor, such as {"group": "contr.sum"}.""")
    return {str(name): spec for name, spec in contrasts.items()}


def kept_argument(value: object) -> object:
    return None if value is None else keep(value, "", [])


def match_na_action(action: object) -> str:
    """Takes "na.omit", "na_omit" or the function na_omit."""
    if isinstance(action, str) and action in NA_ACTIONS:
        return action
    name = getattr(action, "__name__", action)
    return match_option(name.replace("_", ".") if isinstance(name, str) else name, "na_action", NA_ACTIONS)
