"""R's operator precedence, shared by the parser and the deparser. A higher rank binds tighter."""

_BINARY = {
    "~": 3,
    **dict.fromkeys(("|", "||"), 4),
    **dict.fromkeys(("&", "&&"), 5),
    **dict.fromkeys(("<", ">", "<=", ">=", "==", "!="), 7),
    **dict.fromkeys(("+", "-"), 8),
    **dict.fromkeys(("*", "/"), 9),
    **dict.fromkeys(("%%", "|>"), 10),
    ":": 11,
    "^": 13,
    "$": 14,
    **dict.fromkeys(("::", ":::"), 15),
}
UNARY = {"~": 3, "!": 6, "+": 12, "-": 12}
COMPARISON = _BINARY["=="]
SUM = _BINARY["+"]
POSTFIX = _BINARY["$"]
ATOM = 16


def binary_rank(symbol: str) -> int | None:
    """None if `symbol` is no binary operator. Every `%op%` has one rank."""
    is_special = len(symbol) > 1 and symbol[0] == "%" == symbol[-1] and symbol.count("%") == 2
    return _BINARY.get("%%" if is_special else symbol)
