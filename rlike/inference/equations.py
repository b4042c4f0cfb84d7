"""Linear equations in a model's coefficients, such as "2 * wt - hp = 1", read and written."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rlike.arguments import as_numbers
from rlike.arrays import Floats, is_text
from rlike.errors import FormulaError, InputError, suggestion
from rlike.formulas.grammar import parse
from rlike.formulas.nodes import Apply, Name, Node, Number, Sum
from rlike.inference.wald import coefficient_positions
from rlike.rtext import as_character

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"


def read_hypotheses(
    hypotheses: object, rhs: object, names: Sequence[str], argument: str = "hypothesis_matrix"
) -> tuple[Floats, Floats]:
    """L and r of Lb = r, from equations, from weights labelled by coefficient, or from bare weights."""
    items = [hypotheses] if isinstance(hypotheses, str) else hypotheses
    if isinstance(items, dict):
        items = pd.Series(items)
    texts = np.asarray(items, dtype=object).ravel()
    if len(texts) and all(isinstance(text, str) for text in texts):
        rows = np.array([_read_equation(text, names) for text in texts])
        matrix, moved = rows[:, :-1], 0.0 - rows[:, -1]
    else:
        matrix = _weights(items, names, argument)
        moved = np.zeros(len(matrix))
    targets = np.zeros(1) if rhs is None else as_numbers(rhs, "rhs").ravel()
    if len(targets) not in (1, len(matrix)):
        raise InputError(f"'rhs' has {len(targets)} values for {len(matrix)} hypotheses.")
    if not (np.isfinite(matrix).all() and np.isfinite(targets).all()):
        raise InputError(f"'{argument}' and 'rhs' must hold finite numbers.")
    return matrix, moved + targets


def equation_text(weights: Floats, target: float, names: Sequence[str]) -> str:
    """The equation as text, spaced as car prints it."""
    return f"{side_text(weights, names, plus='  + ')} = {_spaced(as_character(float(target)))}".strip()


def side_text(weights: Floats, names: Sequence[str], plus: str = " + ") -> str:
    pieces = [
        (" - " if weight < 0 else plus)
        + (name if abs(weight) == 1 else f"{_spaced(as_character(abs(weight)))} {name}")
        for weight, name in zip(weights.tolist(), names, strict=True)
        if weight
    ]
    return "".join(pieces).removeprefix(plus).strip()


def _spaced(number: str) -> str:
    return number.replace("-", " - ").replace("+", " + ").strip()


def _weights(given: object, names: Sequence[str], argument: str) -> Floats:
    frame = given.to_frame().T if isinstance(given, pd.Series) else given
    if isinstance(frame, pd.DataFrame) and is_text(frame.columns):
        matrix = np.zeros((len(frame), len(names)))
        matrix[:, coefficient_positions(names, frame.columns, argument)] = as_numbers(frame, argument)
        return matrix
    matrix = np.atleast_2d(as_numbers(given, argument))
    if matrix.ndim != 2 or matrix.shape[1] != len(names):
        raise InputError(
            f"'{argument}' needs a weight for each of {len(names)} coefficients, not {matrix.shape[-1]}."
        )
    if not len(matrix):
        raise InputError(f"'{argument}' holds no hypothesis.")
    return matrix


def _read_equation(text: str, names: Sequence[str]) -> Floats:
    """The weights of left side minus right side, then its constant."""
    # A coefficient's name may hold any character, so names are taken out before the text is parsed.
    known = "|".join(
        r"\s*".join(map(re.escape, name.split()))
        for name in sorted(set(names), key=len, reverse=True)
        if name in text or " " in name
    )
    found = re.compile(
        rf"(?P<name>{known or '(?!)'})(?![\w.:(])|(?P<number>{_NUMBER})|(?P<unknown>[\w.`][\w.:`]*)"
    )
    squeezed = {"".join(name.split()): name for name in names}

    def placeholder(match: re.Match[str]) -> str:
        if match["unknown"]:
            raise InputError(f"The model has no coefficient '{match[0]}'.{suggestion(match[0], names)}")
        if match["number"]:
            return match[0]
        name = match[0] if match[0] in names else squeezed["".join(match[0].split())]
        return f"`{coefficient_positions(names, name)[0]}`"

    # car lets a number multiply a name without a star.
    sides = re.sub(rf"({_NUMBER})\s*(?=`\d+`)", r"\1*", found.sub(placeholder, text)).split("=")
    try:
        if len(sides) > 2:
            raise FormulaError("not one equation")
        left, right = sides if len(sides) == 2 else (sides[0], "0")
        return _linear(parse(left), len(names)) - _linear(parse(right), len(names))
    except FormulaError:
        raise InputError(
            f"'{text}' is not a linear equation in the coefficients, such as 'a - 2 * b = 1'."
        ) from None


def _linear(node: Node, count: int) -> Floats:
    match node:
        case Name(position):
            return np.eye(1, count + 1, int(position)).ravel()
        case Number(value):
            return value * np.eye(1, count + 1, count).ravel()
        case Sum(first, rest):
            signed = (_linear(part, count) * (1 if sign == "+" else -1) for sign, part in rest)
            return sum(signed, _linear(first, count))
        case Apply("(" | "+" | "-" as function, (inner,)):
            return _linear(inner, count) * (-1 if function == "-" else 1)
        case Apply("*" | "/" as function, (left, right)):
            one, two = _linear(left, count), _linear(right, count)
            if function == "*" and not one[:-1].any():
                return np.asarray(one[-1] * two)
            if not two[:-1].any() and two[-1]:
                return np.asarray(one * two[-1] if function == "*" else one / two[-1])
    raise FormulaError("not linear")
