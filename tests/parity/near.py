"""Compares printouts whose last digits depend on where R's optimizer stopped."""

import re
from decimal import Decimal

NUMBER = re.compile(r"(?<![\w.])-?(?:\d+\.?\d*|\.\d+)(?:e[-+]\d+)?")
ABOUT_THE_SOLVER = re.compile(r"iterations|convergence tolerance|^optimizer \(", re.IGNORECASE)


def is_near(expected, found, tolerance):
    """Whether the lines have the same words and close numbers. Equal numbers need an equal layout."""
    texts = [
        "\n".join(line.rstrip() for line in lines if not ABOUT_THE_SOLVER.search(line))
        for lines in (expected, found)
    ]
    numbers = [NUMBER.findall(text) for text in texts]
    if numbers[0] == numbers[1]:
        return texts[0] == texts[1]
    words = ["".join(NUMBER.sub("#", text).split()) for text in texts]
    return words[0] == words[1] and all(_is_close(*pair, tolerance) for pair in zip(*numbers, strict=True))


def _is_close(expected, found, tolerance):
    """Allows the tolerance plus one printed digit, but no such digit in a count."""
    is_count = all(text.lstrip("-").isdigit() for text in (expected, found)) and abs(int(expected)) < 1000
    digit = 0 if is_count else 10.0 ** max(Decimal(text).as_tuple().exponent for text in (expected, found))
    return abs(float(expected) - float(found)) <= tolerance * abs(float(expected)) + 1.01 * digit
