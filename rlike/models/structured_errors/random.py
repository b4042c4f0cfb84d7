"""The `random` argument of lme: nested levels of groups, each with its effects."""

from collections.abc import Mapping
from dataclasses import dataclass

from rlike.errors import ArgumentError, FormulaError
from rlike.formulas.deparse import deparse
from rlike.formulas.nodes import Apply, Name, Node
from rlike.formulas.specials import Crossing, crossings
from rlike.formulas.terms import Formula
from rlike.models.mixed.terms import Bar, crossed_groups, split_formula
from rlike.models.structured_errors.settings import Form, PdMat

_STRUCTURES = {
    "pdLogChol": "General positive-definite, Log-Cholesky parametrization",
    "pdSymm": "General positive-definite",
    "pdDiag": "Diagonal",
}


@dataclass(frozen=True)
class Level:
    """`path` holds the groupings from the outermost to this one."""

    kind: str
    left: Node
    path: tuple[Node, ...]

    @property
    def name(self) -> str:
        return deparse(self.path[-1])

    @property
    def nested_name(self) -> str:
        return " %in% ".join(map(deparse, self.path[::-1]))

    @property
    def crossing(self) -> Crossing:
        return tuple(dict.fromkeys(one for node in self.path for one in crossings(node)[0]))

    @property
    def title(self) -> str:
        return _STRUCTURES[self.kind]

    @property
    def bars(self) -> tuple[Bar, ...]:
        """The same effects as lmer spells them."""
        bar = Apply("||" if self.kind == "pdDiag" else "|", (self.left, crossed_groups(self.crossing).node))
        return split_formula(Formula(None, Apply("(", (bar,))))[1]


def levels_of(random: object) -> tuple[Level, ...]:
    """From the outermost in."""
    entries: list[tuple[object, Node | None]] = [(random, None)]
    if isinstance(random, Mapping):
        entries = [(one, Name(str(name))) for name, one in random.items()]
    elif isinstance(random, list | tuple):
        entries = [(one, None) for one in random]
    if random is None or not entries:
        raise ArgumentError(
            'lme() needs random effects, such as random="~1 | group". Without any, use gls().'
        )
    levels: list[Level] = []
    for given, name in entries:
        shape = given if isinstance(given, PdMat) else PdMat("pdLogChol", Form.of(given, "random"))
        groups = shape.form.groups or name
        if groups is None:
            raise FormulaError(f"'random' does not name its groups. Write \"{shape.form} | group\".")
        for node in _nested(groups):
            level = Level(shape.kind, shape.form.left, (*(levels[-1].path if levels else ()), node))
            if levels and level.crossing == levels[-1].crossing:
                raise FormulaError(
                    f"'random' has the groups of '{level.name}' twice. See pdDiag(), or lmer()."
                )
            levels.append(level)
    return tuple(levels)


def _nested(node: Node) -> list[Node]:
    match node:
        case Apply("(", (inner,)):
            return _nested(inner)
        case Apply("/", (outer, inner)):
            return _nested(outer) + _nested(inner)
    if len(crossings(node)) != 1:
        raise FormulaError(
            f"The groups of lme() are one variable, or nested as in a/b, not '{deparse(node)}'. For crossed "
            "groups use lmer()."
        )
    return [node]
