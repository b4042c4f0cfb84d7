"""The way back from a model's own scale to the response: its link, and a transformation in its formula."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import special

from rlike.arguments import match_option
from rlike.arrays import Floats
from rlike.design.formula_design import FormulaDesign
from rlike.design.variables import rows_of
from rlike.expressions.values import array_of, length
from rlike.fits.linear_functions import InverseLink, LinearFunctions
from rlike.formulas.nodes import Apply, Name, Node, Number, Sum
from rlike.rtext import format_number

# Links whose means are positive only where the linear predictor is.
_POSITIVE_LINKS = ("inverse", "sqrt", "1/mu^2")


def _exponential(rate: float, shift: float, eta: Floats) -> tuple[Floats, Floats]:
    grown = np.exp(rate * eta)
    return grown - shift, rate * grown


def _root(power: float, eta: Floats) -> tuple[Floats, Floats]:
    """Undoes a power of a positive response."""
    size = np.maximum(eta, 0)
    return size ** (1 / power), size ** (1 / power - 1) / power


def _affine(slope: float, shift: float, eta: Floats) -> tuple[Floats, Floats]:
    return slope * eta + shift, np.full_like(eta, slope)


def _logistic(eta: Floats) -> tuple[Floats, Floats]:
    return special.expit(eta), special.expit(eta) * special.expit(-eta)


def _logarithm(eta: Floats) -> tuple[Floats, Floats]:
    return np.log(np.maximum(eta, 0)), 1 / eta


def _squared_sine(eta: Floats) -> tuple[Floats, Floats]:
    angle = np.clip(eta, 0, np.pi / 2)
    return np.sin(angle) ** 2, np.sin(2 * angle)


_INVERSES: dict[str, InverseLink] = {
    "log": partial(_exponential, 1.0, 0.0),
    "log2": partial(_exponential, math.log(2), 0.0),
    "log10": partial(_exponential, math.log(10), 0.0),
    "log1p": partial(_exponential, 1.0, 1.0),
    "sqrt": partial(_root, 0.5),
    "inverse": partial(_root, -1.0),
    "exp": _logarithm,
    "logit": _logistic,
    "asin(sqrt(mu))": _squared_sine,
}


@dataclass(frozen=True)
class Scale:
    """`steps` lead in turn to the response, whose column is called `heading`."""

    name: str
    steps: tuple[InverseLink, ...]
    heading: str = "response"
    floor: float = -math.inf
    """An interval around an estimate above this stops at it."""

    def __call__(self, eta: Floats) -> tuple[Floats, Floats]:
        """The responses and their slopes."""
        values, slopes = np.array(eta, dtype=float), np.ones(len(eta))
        with np.errstate(all="ignore"):
            for step in self.steps:
                values, own = step(values)
                slopes = slopes * own
        return values, slopes

    def ends(self, centres: Floats, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        """An interval, taken to the response."""
        first, second = (
            self(np.where(centres > self.floor, np.maximum(lower, self.floor), lower)),
            self(upper),
        )
        return np.minimum(first[0], second[0]), np.maximum(first[0], second[0])

    def of_differences(self) -> "Scale | None":
        """The scale on which differences lie, if they can be taken back to ratios."""
        if self.name == "logit":
            return Scale("log odds ratio", (_INVERSES["log"],), "odds.ratio")
        return Scale(self.name, (_INVERSES[self.name],), "ratio") if self.name in _LOGS else None


_LOGS = ("log", "log2", "log10")


def named_scale(name: str) -> Scale:
    """For the argument `tran`."""
    name = match_option(name, "tran", tuple(_INVERSES))
    return Scale(name, (_INVERSES[name],))


def link_scale(functions: LinearFunctions) -> Scale | None:
    if functions.link == "identity":
        return None
    inverse = functions.inverse_link or _INVERSES[functions.link]
    floor = 0.0 if functions.link in _POSITIVE_LINKS else -math.inf
    return Scale(functions.link, (inverse,), functions.response_name, floor)


def chained(link: Scale | None, transformation: Scale | None) -> Scale | None:
    if link is None or transformation is None:
        return link or transformation
    return Scale(f"{transformation.name}[{link.name}]", link.steps + transformation.steps, floor=link.floor)


def response_scale(design: FormulaDesign) -> tuple[Scale, Node] | None:
    """A transformation of the response that can be undone, as in `log(y + 1)`, and what it transforms."""
    return _undone(design.terms.variables[0], design) if design.terms.has_response else None


def _undone(node: Node, design: FormulaDesign) -> tuple[Scale, Node] | None:
    shown: Callable[[float], str] = partial(format_number, digits=3)
    match _bare(node):
        case Apply("*", (Number(times), inner) | (inner, Number(times))) if times:
            if found := _undone(inner, design):
                steps: tuple[InverseLink, ...] = (partial(_affine, 1 / times, 0.0), *found[0].steps)
                return Scale(f"{shown(times)}*{found[0].name}", steps), found[1]
        case Apply("/", (Number(1), inner)) if not _has_negatives(inner, design):
            return named_scale("inverse"), inner
        case Apply("^", (inner, exponent)) if (power := _constant(exponent)) not in (0, 1):
            if power is None or _has_negatives(inner, design):
                return None
            return Scale(f"mu^{shown(power)}", (partial(_root, power),)), inner
        case Apply("asin", (Apply("sqrt", (inner,)),)):
            return named_scale("asin(sqrt(mu))"), inner
        case Apply("scale", (inner, *_)) as call if call in design.memory:
            centre, spread = (float(part[0]) for part in design.memory[call])  # type: ignore[attr-defined]
            return Scale(
                f"scale({shown(centre)}, {shown(spread)})", (partial(_affine, spread, centre),)
            ), inner
        case Apply("log", (inner, Number(base))) if base in (2, 10):
            return _shifted(f"log{base:g}", inner)
        case Apply(function, (inner,)):
            name = "logit" if function == "qlogis" else function.removeprefix("np.").removeprefix("numpy.")
            return _shifted(name, inner) if name in _INVERSES and name != "inverse" else None
    return None


def _has_negatives(base: Node, design: FormulaDesign) -> bool:
    """Whether the response, or the variable of which it is a power, has any. Its root would lose the sign."""
    values = [design.values[0], design.inputs.get(base.text) if isinstance(base, Name) else None]
    return any(
        (array_of(rows_of(value, design.positions)) < 0).any()
        for value in values
        if value is not None and length(value) == design.row_count
    )


def _shifted(name: str, inner: Node) -> tuple[Scale, Node]:
    scale = named_scale(name)
    match _bare(inner):
        case Sum(rest, ((sign, Number(size)),)):
            pass
        case Sum(Number(size), (("+", rest),)):
            sign = "+"
        case _:
            return scale, inner
    steps: tuple[InverseLink, ...] = (*scale.steps, partial(_affine, 1.0, size if sign == "-" else -size))
    return replace(scale, name=f"{name}(mu {sign} {format_number(size, 3)})", steps=steps), rest


def _bare(node: Node) -> Node:
    while isinstance(node, Apply) and node.function in ("I", "(") and len(node.arguments) == 1:
        node = node.arguments[0]
    return node


def _constant(node: Node) -> float | None:
    match _bare(node):
        case Number(value):
            return value
        case Apply("-", (Number(value),)):
            return -value
        case Apply("/", (Number(above), Number(below))) if below:
            return above / below
    return None
