"""What marginal means and effect plots need of a fit: its predictions as functions of its estimates."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from rlike.arrays import Floats
from rlike.design.predictors import Predictors
from rlike.design.tables import with_intercept
from rlike.errors import ArgumentError, listing
from rlike.fits.estimates import Estimates

InverseLink: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]


@dataclass(frozen=True)
class LinearFunctions:
    """The predictions for some rows, on the scale of the link: `matrix` @ estimates + `offset`."""

    matrix: Floats
    """A row for each row and outcome, and a column for each of the estimates, the aliased ones included."""
    offset: Floats | None = None
    link: str = "identity"
    """As printouts name it. Differences come back as ratios under "log", and odds ratios under "logit"."""
    inverse_link: InverseLink | None = None
    """Gives the means and their slopes. "identity", "log" and "logit" need none."""
    response_name: str = "response"
    """The heading of the means on the scale of the response, such as "prob", "rate" or "hazard"."""
    name: str | None = None
    """The heading on the scale of the link, where it is not "emmean", as "prob" for a multinomial model."""
    outcomes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For a model with several outcomes: the name and levels of a factor that joins the grid, such as the
    classes or the cuts. `matrix` holds all the rows for its first level, then all for the second, and so on.
    """
    values: Floats | None = None
    """For predictions that are not linear in the estimates, such as the probabilities of classes. `matrix`
    then holds their derivatives, for the delta method, and `offset` is None.
    """
    estimates: Estimates | None = None
    """In place of the fit's own, where the covariance or degrees of freedom differ, as with Kenward-Roger."""
    df_method: str | None = None
    """Printed as "Degrees-of-freedom method: ...", such as "kenward-roger"."""


def matched_columns(rows: Predictors, names: tuple[str, ...], prefix: str = "") -> Floats:
    """The model matrix of `rows`, with each column under the estimate of its name after `prefix`.

    Other estimates, such as a scale, get zeros. An intercept that is not among the estimates is left out.
    """
    x, own = with_intercept(rows), tuple(prefix + name for name in rows.layout.coefficient_names)
    if own == names:
        return x
    places = {name: at for at, name in enumerate(names)}
    first = int(rows.layout.intercept and own[0] not in places)
    if absent := [name for name in own[first:] if name not in places]:
        raise ArgumentError(f"This model has no estimate for {listing(absent)}, so it has no marginal means.")
    matrix = np.zeros((len(x), len(names)))
    matrix[:, [places[name] for name in own[first:]]] = x[:, first:]
    return matrix


def model_matrix_functions(rows: Predictors, names: tuple[str, ...], family: object) -> LinearFunctions:
    """For a linear predictor that is the model matrix times the coefficients, with the link of `family`."""
    matrix, link = matched_columns(rows, names), getattr(family, "link", "identity")
    if link == "identity":
        return LinearFunctions(matrix, rows.offset)
    law, linkinv, mu_eta = (getattr(family, part) for part in ("family", "linkinv", "mu_eta"))
    heading = "prob" if law.endswith("binomial") else "rate" if law.endswith("poisson") else "response"
    return LinearFunctions(matrix, rows.offset, link, _FamilyInverse(linkinv, mu_eta), heading)


@dataclass(frozen=True)
class _FamilyInverse:
    linkinv: Callable[[Floats], Floats]
    mu_eta: Callable[[Floats], Floats]

    def __call__(self, eta: Floats) -> tuple[Floats, Floats]:
        return np.asarray(self.linkinv(eta)), np.asarray(self.mu_eta(eta))
