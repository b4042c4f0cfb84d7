"""A formula, and the terms that it expands to."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, reduce

import numpy as np
import pandas as pd

from rlike.arguments import readable
from rlike.arrays import table
from rlike.errors import ArgumentError, FormulaError, LimitError, listing, warn
from rlike.formulas.algebra import DOT, MODEL_OPERATORS, Expansion, Term, contrasted, excerpt, is_bar
from rlike.formulas.deparse import deparse, deparse_lines, rank
from rlike.formulas.grammar import parse
from rlike.formulas.nodes import Apply, Name, Node, Number, String, Sum
from rlike.formulas.operators import binary_rank
from rlike.formulas.specials import bar_parts, joined_by_bars
from rlike.formulas.trees import bracketed, check_tree_size, children, sum_of, variable_names

MAX_LABELS_LENGTH = 50_000_000

_ONE = Number(1.0)


@dataclass(frozen=True, repr=False)
class Formula:
    """A model formula. It prints as in R."""

    response: Node | None
    right: Node

    def node(self) -> Apply:
        match self.right:
            case Apply("|", (others, Apply("~", (endogenous, instruments)))):
                first = Formula(self.response, Apply("|", (others, endogenous)))
                return Apply("~", (first.node(), instruments))
        return Apply("~", (self.right,) if self.response is None else (self.response, self.right))

    def __repr__(self) -> str:
        return "\n".join(deparse_lines(self.node()))

    @cached_property
    def _hash(self) -> int:
        return hash((self.response, self.right))

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[type["Formula"], tuple[Node | None, Node]]:
        # The hash of a text differs between processes.
        return Formula, (self.response, self.right)


@dataclass(frozen=True, repr=False)
class Terms:
    """What R's terms() finds in a formula. Positions count from 0, in `variables`."""

    formula: Formula
    """With its dot expanded."""
    variables: tuple[Node, ...]
    """The response first, if there is one. Offsets, removed variables and extras are included."""
    variable_labels: tuple[str, ...]
    has_response: bool
    intercept: bool
    offsets: tuple[int, ...]
    members: tuple[Term, ...]
    """The positions of each term's variables."""
    term_labels: tuple[str, ...]
    order: tuple[int, ...]
    contrasted: tuple[tuple[bool, ...], ...]
    """For each member, whether a factor there gets contrasts rather than a column for every level."""
    extras: frozenset[int] = frozenset()
    """The variables that only a fitter's extras use (see design/extras.py)."""
    groups: frozenset[int] = frozenset()
    """Those of `extras` that only name groups."""
    fitted_to: object = field(default=None, compare=False)
    """The terms of a fit hold its ModelData, and so the knots, centres and levels that they learned."""

    def of_fit(self, model_data: object) -> "Terms":
        """As a fit hands them out. The design keeps the bare ones, since a cycle would keep its rows."""
        return replace(self, fitted_to=model_data)

    @property
    def used(self) -> set[int]:
        """The response, the offsets and the variables of the terms."""
        return {*range(self.has_response), *self.offsets}.union(*self.members)

    @property
    def response_name(self) -> str:
        """As reports show it: a bare name has no backticks. Empty if there is no response."""
        if not self.has_response:
            return ""
        return self.variables[0].text if isinstance(self.variables[0], Name) else self.variable_labels[0]

    @property
    def response(self) -> int:
        """1 if the formula has a response and 0 if not, as in R."""
        return int(self.has_response)

    @property
    def factors(self) -> pd.DataFrame:
        """Variables by terms: 1 where a factor gets contrasts, 2 where it gets every level, else 0."""
        codes = np.zeros((len(self.variables), len(self.members)), dtype=np.int8)
        for column, (term, flags) in enumerate(zip(self.members, self.contrasted, strict=True)):
            codes[term, column] = [2 - flag for flag in flags]
        return table(codes, self.variable_labels, self.term_labels)

    @cached_property
    def _names(self) -> frozenset[str]:
        """The names that the variables use."""
        return frozenset(name for node in self.variables for name in variable_names(node))

    @cached_property
    def _hash(self) -> int:
        return hash(self.members)

    def __hash__(self) -> int:
        return hash((self.formula, self._hash))

    def __repr__(self) -> str:
        parts = {
            "variables": self.variable_labels,
            "offsets": [self.variable_labels[position] for position in self.offsets],
            "term_labels": self.term_labels,
        }
        lines = [f"{name}: {listing(labels, 20)}" for name, labels in parts.items() if labels]
        return "\n".join([str(self.formula), *lines, f"intercept: {self.intercept}"])


@readable
def as_formula(formula: object) -> Formula:
    """The formula that a text spells.

    Parameters
    ----------
    formula
        Text such as "y ~ x", a formula, or the result of `terms`.

    Returns
    -------
    A formula, which prints as R would print it.

    >>> as_formula("log(y)~a*b")
    log(y) ~ a * b
    """
    if isinstance(formula, str):
        return _from_text(formula)
    if isinstance(formula, Formula):
        return formula
    if isinstance(formula, Terms):
        return formula.formula
    raise ArgumentError(f"A formula must be a string such as 'y ~ x', not {type(formula).__name__}.")


@lru_cache(maxsize=512)
def _from_text(text: str) -> Formula:
    node = parse(text)
    while isinstance(node, Apply) and node.function == "(":
        node = node.arguments[0]
    match node:
        case Apply("~", (right,)):
            return Formula(None, right)
        case Apply("~", (Apply("~", (response, Apply("|", (others, endogenous)))), instruments)):
            # R reads fixest's `y ~ x | endo ~ inst` as a formula whose response is a formula.
            return Formula(response, Apply("|", (others, Apply("~", (endogenous, instruments)))))
        case Apply("~", (Apply("~"), _)):
            raise FormulaError("A formula has only one '~'.")
        case Apply("~", (response, right)):
            return Formula(response, right)
    raise FormulaError(f"A formula needs a '~', as in 'y ~ x', and '{excerpt(node)}' has none.")


def expand(formula: Formula, columns: tuple[str, ...] | None) -> Terms:
    """The terms of `formula`. `columns` are the names in the data, which a dot stands for.

    >>> expand(as_formula("y ~ .^2"), ("a", "y", "b")).term_labels
    ('a', 'b', 'a:b')
    """
    terms, response_dropped = _expanded(formula, columns)
    if response_dropped:
        warn(f"The response '{terms.variable_labels[0]}' appeared on the right-hand side and was dropped.")
    return terms


@lru_cache(maxsize=128)
def _expanded(formula: Formula, columns: tuple[str, ...] | None) -> tuple[Terms, bool]:
    terms = all_terms(formula, columns)
    if not terms.has_response or (0,) not in terms.members:
        return terms, False
    at = terms.members.index((0,))
    per_term = ("members", "term_labels", "order", "contrasted")
    kept = {name: getattr(terms, name)[:at] + getattr(terms, name)[at + 1 :] for name in per_term}
    return replace(terms, **kept), True


def all_terms(formula: Formula, columns: tuple[str, ...] | None, specials: bool = False) -> Terms:
    """As `expand`, but a response on the right stays a term. `specials` is as for `Expansion`."""
    response = formula.response
    dot = _dot_columns(formula, columns)
    expansion = Expansion(dot, specials)
    if isinstance(response, String):
        raise FormulaError(
            f"The response {excerpt(response)} is a string. An unusual name goes in backticks."
        )
    if response is not None:
        expansion.position(response)
    terms = sorted(expansion.terms(formula.right), key=len)
    offsets = _offsets(expansion, terms, response is not None)
    members = tuple(term for term in terms if offsets.isdisjoint(term))
    labels = tuple(expansion.positions)
    if dot:
        formula = Formula(response, with_dot(formula.right, sum_of([Name(name) for name in dot])))
    return Terms(
        formula=formula,
        variables=tuple(expansion.variables),
        variable_labels=labels,
        has_response=response is not None,
        intercept=expansion.intercept,
        offsets=tuple(sorted(offsets)),
        members=members,
        term_labels=_term_labels(members, labels),
        order=tuple(map(len, members)),
        contrasted=contrasted(members),
    )


def _term_labels(members: Sequence[Term], labels: Sequence[str]) -> tuple[str, ...]:
    parts = [[labels[position] for position in term] for term in members]
    if sum(map(len, itertools.chain.from_iterable(parts))) > MAX_LABELS_LENGTH:
        raise LimitError(
            f"The names of the formula's terms pass the limit of {MAX_LABELS_LENGTH:,} characters."
        )
    return tuple(map(":".join, parts))


def _dot_columns(formula: Formula, columns: tuple[str, ...] | None) -> list[str] | None:
    if columns is None or "." not in variable_names(formula.right):
        return None
    used = set(() if formula.response is None else variable_names(formula.response))
    if repeated := [name for name, count in Counter(columns).items() if count > 1]:
        raise FormulaError(f"'.' needs distinct column names, and the data repeats {listing(repeated)}.")
    if unusable := [name for name in ("", ".") if name in columns]:
        raise FormulaError(f"'.' cannot stand for a column named {listing(unusable)}. Rename it.")
    return [name for name in columns if name not in used]


def without_dots(formula: Formula, columns: tuple[str, ...] | None) -> Formula:
    """A formula of any model, with the columns in place of the dot in each of its parts."""
    if not (dot := _dot_columns(formula, columns)):
        return formula
    value = sum_of([Name(name) for name in dot])
    parts = [with_dot(part, value) for part in bar_parts(formula.right)]
    return Formula(formula.response, joined_by_bars(parts))


def labels_in_terms(right: Node) -> set[str]:
    """The variables that get columns in some part of a right side, or in one of its random terms."""
    labels: set[str] = set()
    for part in bar_parts(right):
        for side in children(part) if _is_instrumented(part) else [part]:
            terms = all_terms(Formula(None, side), None, specials=True)
            for at in set().union(*terms.members):
                variable = terms.variables[at]
                is_random = is_bar(variable)
                labels |= labels_in_terms(children(variable)[0]) if is_random else {terms.variable_labels[at]}
    return labels


def _offsets(expansion: Expansion, terms: Sequence[Term], has_response: bool) -> set[int]:
    """The offsets left in the model. R would keep a removed one, and add a subtracted one."""
    offsets = set()
    for position, variable in enumerate(expansion.variables[has_response:], has_response):
        if isinstance(variable, Apply) and variable.function in ("offset", "stats::offset"):
            if position not in expansion.added:
                raise FormulaError(
                    f"'- {excerpt(variable)}' removes an offset that the formula does not have. "
                    "To subtract x, write '+ offset(-x)'."
                )
            offsets.add(position)
    return offsets and offsets & set().union(*terms)


def with_dot(node: Node, value: Node, inside_calls: bool = False) -> Node:
    """`node` with `value` in place of each dot, bracketed as R does it."""

    def replaced(part: Node, bracket: bool) -> Node:
        if part == DOT:
            return bracketed(value) if bracket and isinstance(value, Sum) else value
        if isinstance(part, Sum):
            first = replaced(part.first, part.rest[0][0] == "-")
            rest = tuple([(sign, replaced(operand, True)) for sign, operand in part.rest])
            return Sum(first.first, first.rest + rest) if isinstance(first, Sum) else Sum(first, rest)
        if isinstance(part, Apply) and (inside_calls or part.function in MODEL_OPERATORS):
            is_operator = part.function in MODEL_OPERATORS and part.function != "("
            arguments = tuple([replaced(argument, is_operator) for argument in part.arguments])
            return Apply(part.function, arguments, part.keywords)
        return part

    return replaced(node, False)


def update_formula(old: Formula, new: Formula) -> Formula:
    """`new`, with each dot standing for the same side of `old`, simplified as by R's update.

    >>> update_formula(as_formula("y ~ a*b"), as_formula("log(.) ~ . - a:b + c"))
    log(y) ~ a + b + c

    Parts between bars change one by one. A right side without a dot replaces them all.

    >>> update_formula(as_formula("y ~ a | z"), as_formula(". ~ . + b"))
    y ~ a + b | z
    """
    return update_parts(old if "." in variable_names(new.right) else Formula(old.response, _ONE), new)


def update_parts(old: Formula, new: Formula) -> Formula:
    """As `update_formula`, but a part that `new` leaves out always stays, as in fixest and ivreg.

    >>> update_parts(as_formula("y ~ a | f | e ~ z"), as_formula(". ~ b | . + g^h"))
    y ~ b | f + g^h | e ~ z
    """
    response = _new_response(old, new)
    before, after = bar_parts(old.right), bar_parts(new.right)
    parts: list[Node] = []
    # The part `endo ~ inst` comes last, however many stand before it.
    for is_last in (False, True):
        olds, news = ([one for one in both if _is_instrumented(one) == is_last] for both in (before, after))
        for was, change in itertools.zip_longest(olds, news):
            parts.append(_updated_part(was, change) if parts else _simplified(response, was, change))
    updated = Formula(response, joined_by_bars(parts))
    check_tree_size(updated.node())
    return updated


def update_expression(old: Formula, new: Formula) -> Formula:
    """`new`, with each dot standing for the same side of `old`, for a right side that is arithmetic.

    >>> update_expression(as_formula("y ~ a * exp(b * x)"), as_formula(". ~ . + c"))
    y ~ a * exp(b * x) + c
    """
    updated = Formula(_new_response(old, new), with_dot(new.right, old.right, inside_calls=True))
    check_tree_size(updated.node())
    return updated


def _new_response(old: Formula, new: Formula) -> Node | None:
    if old.response is None or new.response is None:
        return new.response or old.response
    return with_dot(new.response, old.response, inside_calls=True)


def _is_instrumented(part: Node) -> bool:
    return isinstance(part, Apply) and part.function == "~" and len(part.arguments) == 2


def _updated_part(old: Node | None, new: Node | None) -> Node:
    if new is None or "." not in variable_names(new):
        return new or old or _ONE
    if _is_instrumented(new):
        return Apply("~", tuple(map(_updated_part, children(old) if old else (None, None), children(new))))
    return _simplified(None, old, new)


def _simplified(response: Node | None, old: Node | None, new: Node | None) -> Node:
    merged = Formula(response, with_dot(new or DOT, old or _ONE, inside_calls=True))
    check_tree_size(merged.node())
    return formula_from_terms(all_terms(merged, None, specials=True)).right


def formula_from_terms(terms: Terms, keep: Iterable[int] | None = None) -> Formula:
    """The formula of the terms at the positions `keep` (all by default), with the response, offsets and
    intercept of `terms`."""
    members = terms.members if keep is None else [terms.members[position] for position in keep]
    variables = list(map(_as_labelled, terms.variables, terms.variable_labels))
    parts = [_term_node([variables[position] for position in term]) for term in members]
    parts += [variables[position] for position in terms.offsets]
    first, *others = parts or [_ONE]
    rest = [("+", part) for part in others]
    if not terms.intercept:
        rest.append(("-", _ONE))
    return Formula(terms.formula.response, Sum(first, tuple(rest)) if rest else first)


def _as_labelled(variable: Node, label: str) -> Node:
    """R rebuilds a formula from its labels, in which `2L` is `2`."""
    return variable if isinstance(variable, Name) or deparse(variable) == label else parse(label)


def _term_node(variables: Sequence[Node]) -> Node:
    # R loses the brackets of `(x > 1)` here, and with them the meaning of the formula.
    least_rank = binary_rank(":" if len(variables) > 1 else "*") or 0
    operands = [bracketed(variable) if rank(variable) < least_rank else variable for variable in variables]
    return reduce(lambda left, right: Apply(":", (left, right)), operands)
