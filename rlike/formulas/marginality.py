"""The terms that can leave or enter a model without breaking marginality."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from rlike.errors import FormulaError, listing
from rlike.formulas.terms import Terms


def term_sets(terms: Terms) -> dict[frozenset[str], str]:
    """Each term's variables, with its label. `a:b` and `b:a` have the same variables."""
    names = terms.variable_labels
    return {
        frozenset([names[position] for position in term]): label
        for term, label in zip(terms.members, terms.term_labels, strict=True)
    }


def droppable(terms: Terms, lower: Terms | None = None) -> list[str]:
    """The labels of the terms outside `lower` that lie in no other such term, like R's drop.scope.

    >>> from rlike.formulas.terms import as_formula, expand
    >>> droppable(expand(as_formula("y ~ a*b + c"), None))
    ['c', 'a:b']
    """
    candidates = term_sets(terms)
    if lower is not None:
        candidates = _beyond(candidates, term_sets(lower), "The lower scope", "the model")
    inner = {small for small, _ in _nested_pairs(candidates)}
    return [label for term, label in candidates.items() if term not in inner]


def addable(terms: Terms, upper: Terms) -> list[str]:
    """The labels of the new terms in `upper` that hold no other new term, like R's add.scope."""
    candidates = _beyond(term_sets(upper), term_sets(terms), "The model", "the upper scope")
    outer = {large for _, large in _nested_pairs(candidates)}
    return [label for term, label in candidates.items() if term not in outer]


def _beyond(
    whole: dict[frozenset[str], str], part: dict[frozenset[str], str], part_name: str, whole_name: str
) -> dict[frozenset[str], str]:
    if missing := [label for term, label in part.items() if term not in whole]:
        raise FormulaError(f"{part_name} has {listing(missing)}, not included in {whole_name}.")
    return {term: label for term, label in whole.items() if term not in part}


def _nested_pairs(terms: Collection[frozenset[str]]) -> Iterator[tuple[frozenset[str], frozenset[str]]]:
    """Each pair of a term and a larger one that holds it."""
    holders: defaultdict[str, set[frozenset[str]]] = defaultdict(set)
    for term in terms:
        for variable in term:
            holders[variable].add(term)
    for term in terms:
        rarest, *others = sorted((holders[variable] for variable in term), key=len)
        yield from ((term, holder) for holder in rarest.intersection(*others) if holder != term)
