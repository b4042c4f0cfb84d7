"""Finds separation: a direction along which the likelihood rises for ever (Albert and Anderson 1984).

Such a direction is zero on the rows that overlap, and has the sign of the response on the others. So it is
sought in the null space of the rows that are not fitted almost perfectly, and then checked on every row.
"""

import operator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rlike.arrays import Floats
from rlike.design.model_data import AnyData
from rlike.errors import listing
from rlike.models.generalized.irls import Iterate, Scoring
from rlike.models.generalized.passes import Block, CentredCoefs, Means, Model
from rlike.models.generalized.responses import observed
from rlike.numerics.least_squares import solve
from rlike.numerics.triangle import Triangle, column_norms

# Under separation each step moves some row by its whole working residual; if none does, the regression's
# residuals prove by Stiemke's lemma that the estimate exists. The margin is for the residuals' own change.
_LEAST_DRIFT = 0.05
# Separated rows hold a few times the last change in deviance between them.
_STEPS_LEFT = 10
# How many more steps like the last are tried as directions.
_EXTRAPOLATIONS = (0, 10, 100, 1e4)
_MOST_ROUNDS = 12
_ROUNDING = 1e-8


@dataclass(frozen=True)
class Separation:
    """`terms` predict `rows` of the responses exactly. The coefficients run off along `direction`."""

    is_complete: bool
    terms: tuple[str, ...]
    rows: int
    direction: Floats

    def __str__(self) -> str:
        kind, rows = (
            ("Complete", "every row") if self.is_complete else ("Partial", f"{self.rows:,} of the rows")
        )
        return (
            f"{kind} separation: the response can be predicted exactly in {rows} from {listing(self.terms)}. "
            "Some estimates are infinite, so their printed values and standard errors mean nothing. "
            "Remove the term, merge its levels, or use glmnet()."
        )


@dataclass(frozen=True)
class _Suspects:
    """The rows that are fitted almost perfectly, and contradict none of the `failed` directions."""

    model: Model
    coefs: CentredCoefs
    most_deviance: float
    failed: tuple[CentredCoefs, ...] = ()

    def others(self, block: Block) -> tuple[Floats, Floats]:
        """The response, and a weight of one for each row in use that is not a suspect."""
        family, rows = self.model.family, block.rows
        sides = family.sides(rows.y)
        chosen = (sides != 0) & (Means.of(family, block, self.coefs).deviances() < self.most_deviance)
        for direction in self.failed:
            chosen &= sides * direction.at(block.x) >= -_ROUNDING
        return rows.y, np.sign(rows.weighted(1.0 - chosen))

    def triangle_of_others(self, data: AnyData) -> Triangle:
        return data.reduce(partial(self.model.triangle, regress=self.others), Triangle.merge)


def find_separation(
    scoring: Scoring, last: Iterate, drift: float, term_labels: tuple[str, ...]
) -> Separation | None:
    """The separation in a fit, or None. No rows are read if the last step was small."""
    if drift < _LEAST_DRIFT or last.before is None or np.isnan(scoring.model.family.link_functions.limits[0]):
        return None
    model, data, step = scoring.model, scoring.data, last.coefs.minus(last.before)
    suspects = _Suspects(model, last.coefs, _STEPS_LEFT * max(abs(last.change), scoring.slack(last.deviance)))
    spreads = _spreads(replace(suspects, most_deviance=-np.inf).triangle_of_others(data))
    for _ in range(_MOST_ROUNDS):
        others = suspects.triangle_of_others(data)
        guesses = [*(last.coefs.plus(step, times) for times in _EXTRAPOLATIONS), step]
        directions = _vanishing_on(others, guesses, model.layout.intercept, spreads)
        if not directions:
            return None
        separated, against = data.reduce(partial(_verdict, model, directions), operator.add)
        best = int(np.lexsort((-separated, against))[0])
        if not against[best]:
            count = int(separated[best])
            return _described(scoring, directions[best], spreads, count, last, term_labels) if count else None
        suspects = replace(suspects, failed=(*suspects.failed, directions[best]))
    return None


def _spreads(triangle: Triangle) -> Floats:
    norms = column_norms(triangle.factor[:, :-1]) / triangle.weight**0.5
    return np.where(norms > 0, norms, np.abs(triangle.means[:-1]))


def _vanishing_on(
    others: Triangle, guesses: list[CentredCoefs], intercept: bool, spreads: Floats
) -> list[CentredCoefs]:
    """The nearest linear function to each guess that is zero on the `others`, scaled to a size of one."""
    if others.count:
        solution = solve(others, intercept)
        if len(solution.kept) == len(spreads):
            return []
        aliased, multiples = solution.dependencies()
        basis = np.zeros((len(spreads), len(aliased)))
        basis[solution.kept], basis[aliased] = -multiples[intercept:], np.eye(len(aliased))
        slopes = np.array([guess.slopes for guess in guesses]).T
        nearest = basis @ np.linalg.lstsq(basis * spreads[:, None], slopes * spreads[:, None])[0]
        guesses = [CentredCoefs(0.0, column, others.means[:-1] * intercept) for column in nearest.T]
    sizes = [abs(guess.level) + float(np.abs(guess.slopes) @ spreads) for guess in guesses]
    return [
        CentredCoefs(guess.level / size, guess.slopes / size, guess.centre)
        for guess, size in zip(guesses, sizes, strict=True)
        if size
    ]


def _verdict(model: Model, directions: list[CentredCoefs], part: AnyData) -> Floats:
    """For each direction, the counts of rows that it separates and of those that contradict it."""
    counts = np.zeros((2, len(directions)))
    for _, rows, x, _ in model.blocks(part):
        sides = model.family.sides(rows.y)
        for at, direction in enumerate(directions):
            values = direction.at(x) if rows.weights is None else direction.at(x) * (rows.weights > 0)
            separated = np.count_nonzero(sides * values > _ROUNDING)
            counts[:, at] += separated, np.count_nonzero(np.abs(values) > _ROUNDING) - separated
    return counts


def _described(
    scoring: Scoring,
    direction: CentredCoefs,
    spreads: Floats,
    rows: int,
    last: Iterate,
    labels: tuple[str, ...],
) -> Separation:
    layout = scoring.model.layout
    involved = np.abs(direction.slopes) * spreads > _ROUNDING
    slopes = direction.slopes * involved
    is_complete = rows == last.solution.triangle.count
    if is_complete:
        # Then every coefficient can run off, so name the columns that are enough alone, if any are.
        least = scoring.data.reduce(partial(_class_extremes, scoring.model), _lesser)
        alone = (least[0] > -least[3]) | (least[1] > -least[2])
        involved = alone if alone.any() else involved
    terms = tuple(labels[at] for at in np.unique(layout.term_of[involved]))
    intercept = direction.intercept * (abs(direction.intercept) > _ROUNDING)
    coefficients = np.append(intercept, slopes)[not layout.intercept :]
    return Separation(is_complete, terms or layout.coefficient_names[:1], rows, coefficients)


def _lesser(one: Floats, two: Floats) -> Floats:
    return np.minimum(one, two)


def _class_extremes(model: Model, part: AnyData) -> Floats:
    """Each column's least value among failures and among successes, then the same of its negative."""
    least = np.full((4, len(model.layout.names)), np.inf)
    every = observed(model.family, part)
    for span, x, _ in model.predictors(part).blocks():
        rows = every[span]
        for at, (sign, y) in enumerate([(1, 0), (1, 1), (-1, 0), (-1, 1)]):
            chosen = rows.weighted((rows.y == y).astype(float)) > 0
            least[at] = np.minimum(least[at], (sign * x[chosen]).min(axis=0, initial=np.inf))
    return least
