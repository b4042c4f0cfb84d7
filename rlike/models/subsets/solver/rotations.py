"""Reorders the columns of a triangular factor by Givens rotations, which lose no digits.

A factor here is the corner `matrix[:rows, : width + 1]`: `width` predictors, then the response.
The sum of squares of the response below row k is the RSS of the first k predictors.
"""

import math

import numpy as np

from rlike.arrays import Floats, Ints
from rlike.models.subsets.solver.ranking import Ranking, offer, propose, toggle, within_reach
from rlike.numerics.compiled import step
from rlike.numerics.least_squares import DEFAULT_TOLERANCE

# Columns are scaled so that one with less than this left of it depends on those before it.
DEPENDENT = DEFAULT_TOLERANCE


@step
def rotate(matrix: Floats, row: int, column: int, stop: int) -> None:
    """Rotates `row` and the next, from `column` to `stop`, to clear the next row's entry in `column`."""
    upper, lower = matrix[row, column], matrix[row + 1, column]
    length = math.sqrt(upper * upper + lower * lower)
    if lower != 0 and length > 1e-150:
        cosine, sine = upper / length, lower / length
        # An unsigned index needs no check for wrapping around, so the loop vectorizes.
        for other in range(np.uint64(column), np.uint64(stop)):
            upper, lower = matrix[row, other], matrix[row + 1, other]
            matrix[row, other] = cosine * upper + sine * lower
            matrix[row + 1, other] = cosine * lower - sine * upper
    matrix[row + 1, column] = 0.0


@step
def bring_forward(matrix: Floats, columns: Ints, source: int, target: int, rows: int, stop: int) -> None:
    """Moves a column to an earlier position. Only the columns before `target` need be triangular."""
    for row in range(rows):
        moved = matrix[row, source]
        for position in range(source, target, -1):
            matrix[row, np.uint64(position)] = matrix[row, np.uint64(position - 1)]
        matrix[row, target] = moved
    for position in range(source, target, -1):
        columns[position], columns[position - 1] = columns[position - 1], columns[position]
    for row in range(rows - 2, target - 1, -1):
        rotate(matrix, row, target, stop)


@step
def send_back(matrix: Floats, columns: Ints, source: int, target: int, stop: int) -> None:
    """Moves a column to a later position. The columns up to `target` must be triangular."""
    for row in range(target + 1):
        moved = matrix[row, source]
        for position in range(np.uint64(source), np.uint64(target)):
            matrix[row, position] = matrix[row, position + np.uint64(1)]
        matrix[row, target] = moved
    for row in range(source, target):
        columns[row], columns[row + 1] = columns[row + 1], columns[row]
        rotate(matrix, row, row, stop)


@step
def rss_below(matrix: Floats, first: int, rows: int, response: int) -> float:
    rss = 0.0
    for row in range(first, rows):
        rss += matrix[row, response] * matrix[row, response]
    return rss


@step
def score_additions(matrix: Floats, size: int, rows: int, width: int, scores: Floats) -> None:
    """Puts in `scores[0, j]` the RSS of the first `size` columns with column j; infinite if dependent."""
    span = range(np.uint64(size), np.uint64(width))
    for column in span:
        scores[0, column] = scores[1, column] = 0.0
    for row in range(size, rows):
        response = matrix[row, width]
        for column in span:
            scores[0, column] += matrix[row, column] * response
            scores[1, column] += matrix[row, column] * matrix[row, column]
    before = rss_below(matrix, size, rows, width)
    for position in range(size, width):
        slope = scores[0, position] / scores[1, position]
        rss = before - slope * scores[0, position]
        if scores[1, position] < DEPENDENT * DEPENDENT:
            rss = math.inf
        elif rss < 1e-2 * before:
            # The subtraction has cancelled digits, so sum the residuals themselves.
            rss = 0.0
            for row in range(size, rows):
                residual = matrix[row, width] - slope * matrix[row, position]
                rss += residual * residual
        scores[0, position] = rss


@step
def offer_additions(
    ranking: Ranking, columns: Ints, size: int, count: int, scores: Floats, shift: int
) -> None:
    """Offers the first `size` columns with each later one, whose score is `shift` positions earlier."""
    propose(ranking.candidate, columns, size)
    for position in range(size, count):
        rss = scores[0, position - shift]
        if within_reach(ranking, size + 1, rss):
            toggle(ranking.candidate, columns[position])
            offer(ranking, size + 1, rss)
            toggle(ranking.candidate, columns[position])


@step
def offer_leading(ranking: Ranking, matrix: Floats, columns: Ints, fixed: int, rows: int, width: int) -> int:
    """Offers each leading run of a triangle's columns, and returns how many are independent.

    `columns` starts with `fixed` more, which have been projected out of the triangle.
    """
    independent = 0
    while independent < width and independent < rows and abs(matrix[independent, independent]) > DEPENDENT:
        independent += 1
    rss = rss_below(matrix, independent, rows, width)
    for run in range(independent, 0, -1):
        size = fixed + run
        if size < len(ranking.rss) and within_reach(ranking, size, rss):
            propose(ranking.candidate, columns, size)
            offer(ranking, size, rss)
        rss += matrix[run - 1, width] * matrix[run - 1, width]
    return independent
