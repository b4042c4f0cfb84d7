"""Works out how the caller's own Series, named in a formula, line up with the model's rows."""

from collections.abc import Iterator

from rlike.design.scope import Environment, TrainingScope
from rlike.design.sources import Index, Source
from rlike.design.specification import Specification
from rlike.errors import InputError
from rlike.expressions.evaluator import evaluate
from rlike.expressions.values import length
from rlike.formulas.nodes import Apply, Name, Node
from rlike.formulas.terms import Terms
from rlike.formulas.trees import children
from rlike.pairing import covers, labels_of


def training_scope(specification: Specification, terms: Terms) -> TrainingScope:
    """A scope that knows the model's rows, and which Series must be cut down to them by label.

    Without data, the rows are those of the shortest variable that has labels.
    """
    source, environment = specification.source, specification.environment
    index = source.index if source else None
    nodes = specification.nodes(terms)
    columns = set(source.names if source else ())
    labelled = [
        {} if type(node) is Name and node.text in columns else dict(_labelled(node, source, environment))
        for node in nodes
    ]
    sizes = {len(labels) for found in labelled for labels in found.values()}
    if not sizes or (index is not None and sizes == {len(index)}):
        return TrainingScope(source, environment, index)

    def size(at: int) -> int | None:
        """How many values an expression has when nothing is cut down; None if its parts do not fit."""
        if len(sizes) == 1 and (index is None or isinstance(nodes[at], Name)):
            return next(iter(sizes))
        try:
            return length(evaluate(nodes[at], TrainingScope(source, environment), {}))
        except InputError:
            return None

    found = [size(at) if labelled[at] else None for at in range(len(nodes))]
    if index is None:
        in_formula = zip(labelled[: len(terms.variables)], found, strict=False)
        rows = [one for names, count in in_formula for one in names.values() if count in (None, len(one))]
        index = min(rows, key=len, default=None)
    by_label = {
        name
        for names, count in zip(labelled, found, strict=True)
        for name, labels in names.items()
        if index is not None and count != len(index) < len(labels) and covers(labels, index)
    }
    return TrainingScope(source, environment, index, by_label=by_label)


def _labelled(node: Node, source: Source | None, environment: Environment) -> Iterator[tuple[str, Index]]:
    """The caller's variables in `node` that have labels, but for those whose entries it picks by number."""
    match node:
        case Apply("$", (Name(owner), Name(column))):
            name, held = f"{owner}${column}", environment.get(owner)
        case Name(name):
            if source and name in source.names:
                return
            held = environment.get(name if name in environment else name.replace(".", "_"))
        case _:
            for part in children(node)[1:] if _picks(node) else children(node):
                yield from _labelled(part, source, environment)
            return
    if (labels := labels_of(held)) is not None:
        yield name, labels


def _picks(node: Node) -> bool:
    """In `X[, 2]` every row is kept, and in `rate[g]` they are not."""
    return isinstance(node, Apply) and node.function == "[" and node.arguments[1:2] != (Name(""),)
