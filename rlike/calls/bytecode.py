"""Rebuilds a running call from its bytecode, where there is no source: the prompt, `python -c`, `exec`.

It knows the instructions of everyday arguments in CPython 3.11 to 3.14, and gives up at any other.
"""

import ast
import bisect
import dis
from functools import lru_cache
from types import CodeType

_IGNORED = frozenset(("PUSH_NULL", "PRECALL", "EXTENDED_ARG", "NOP", "TO_BOOL"))
_VARIABLES = ("LOAD_NAME", "LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST")
_FORMATS = {"FORMAT_VALUE", "FORMAT_SIMPLE"}
_UNARY = {"UNARY_NEGATIVE": ast.USub(), "UNARY_INVERT": ast.Invert(), "UNARY_NOT": ast.Not()}
_BINARY = {
    "+": ast.Add(),
    "-": ast.Sub(),
    "*": ast.Mult(),
    "/": ast.Div(),
    "**": ast.Pow(),
    "%": ast.Mod(),
    "//": ast.FloorDiv(),
    "@": ast.MatMult(),
    "&": ast.BitAnd(),
    "|": ast.BitOr(),
}
_COMPARISONS = {
    "<": ast.Lt(),
    ">": ast.Gt(),
    "<=": ast.LtE(),
    ">=": ast.GtE(),
    "==": ast.Eq(),
    "!=": ast.NotEq(),
}
_LONGEST = 100


@lru_cache(maxsize=4)
def _instructions(code: CodeType) -> list[dis.Instruction]:
    return list(dis.get_instructions(code))


def decompiled(code: CodeType, offset: int) -> ast.Call | None:
    """The call that runs at `offset`, or None."""
    steps = _instructions(code)
    end = bisect.bisect_right(steps, offset, key=lambda step: step.offset)
    # Once 3.11 has specialized a call, its PRECALL may do the calling.
    end += steps[end - 1].opname == "PRECALL"
    try:
        call = _Reader(code, steps[max(end - _LONGEST, 0) : end]).expression()
    except LookupError:
        return None
    return call if isinstance(call, ast.Call) else None


class _Reader:
    """Reads postfix code from its end. What it cannot read is a LookupError."""

    def __init__(self, code: CodeType, steps: list[dis.Instruction]) -> None:
        self.code = code
        self.steps = steps
        self.at_start = False

    def expression(self) -> ast.expr:
        step = self._take()
        expression = self._load(step) or self._operation(step) or self._display(step) or self._call(step)
        if expression is None:
            raise LookupError(step.opname)
        return expression

    def _take(self) -> dis.Instruction:
        # The instruction before a jump's target need not have run.
        while not self.at_start:
            step = self.steps.pop()
            self.at_start = step.is_jump_target
            if step.opname not in _IGNORED:
                return step
        raise LookupError("start")

    def _expressions(self, count: int) -> list[ast.expr]:
        return [self.expression() for _ in range(count)][::-1]

    def _load(self, step: dis.Instruction) -> ast.expr | None:
        if step.opname in ("LOAD_CONST", "LOAD_SMALL_INT"):
            return _literal(step.argval)
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            return ast.Attribute(self.expression(), step.argval)
        if step.opname == "STORE_FAST_LOAD_FAST":
            self.at_start = True
            return ast.Name(step.argval[1])
        if not step.opname.startswith(_VARIABLES):
            return None
        if isinstance(step.argval, str):
            return ast.Name(step.argval)
        # From 3.13, one instruction may load two variables.
        self.steps.append(step._replace(argval=step.argval[0]))
        self.at_start = False
        return ast.Name(step.argval[1])

    def _operation(self, step: dis.Instruction) -> ast.expr | None:
        if step.opname in _UNARY:
            return ast.UnaryOp(_UNARY[step.opname], self.expression())
        if step.opname in _FORMATS and not (step.arg or 0):
            return ast.JoinedStr([ast.FormattedValue(self.expression(), -1)])
        if step.opname not in ("BINARY_OP", "BINARY_SUBSCR", "COMPARE_OP"):
            return None
        left, right = self._expressions(2)
        if step.opname == "COMPARE_OP":
            return ast.Compare(left, [_COMPARISONS[step.argval]], [right])
        if step.opname == "BINARY_SUBSCR" or step.argrepr == "[]":
            return ast.Subscript(left, right)
        return ast.BinOp(left, _BINARY[step.argrepr], right)

    def _display(self, step: dis.Instruction) -> ast.expr | None:
        match step.opname:
            case "BUILD_LIST":
                return ast.List(self._expressions(step.argval))
            case "BUILD_TUPLE":
                return ast.Tuple(self._expressions(step.argval))
            case "BUILD_STRING":
                return ast.JoinedStr(self._expressions(step.argval))
            case "LIST_EXTEND":
                start, more = self._expressions(2)
                return ast.List(_items(start) + _items(more))
            case "BUILD_MAP":
                pairs = self._expressions(2 * step.argval)
                return ast.Dict(list(pairs[::2]), pairs[1::2])
            case "BUILD_CONST_KEY_MAP":
                keys = _items(self.expression())
                return ast.Dict(list(keys), self._expressions(step.argval))
        return None

    def _call(self, step: dis.Instruction) -> ast.expr | None:
        if step.opname not in ("CALL", "CALL_KW"):
            return None
        names = self._keywords(step)
        function, *arguments = self._expressions(step.argval + 1)
        unnamed = len(arguments) - len(names)
        keywords = [ast.keyword(*pair) for pair in zip(names, arguments[unnamed:], strict=True)]
        return ast.Call(function, arguments[:unnamed], keywords)

    def _keywords(self, call: dis.Instruction) -> tuple[str, ...]:
        before = next((step for step in reversed(self.steps) if step.opname not in _IGNORED), call)
        if call.opname != "CALL_KW" and before.opname != "KW_NAMES":
            return ()
        names: tuple[str, ...] = self.code.co_consts[self._take().arg or 0]
        return names


def _literal(value: object) -> ast.expr | None:
    if isinstance(value, tuple):
        items = [item for item in map(_literal, value) if item is not None]
        return ast.Tuple(items) if len(items) == len(value) else None
    return ast.Constant(value) if value is None or isinstance(value, str | int | float) else None


def _items(display: ast.expr) -> list[ast.expr]:
    if not isinstance(display, ast.List | ast.Tuple):
        raise LookupError("unpacking")
    return display.elts
