"""glmnet's families: how each codes its response, and how it scores predictions."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import expit, softmax, xlogy

from rlike.arguments import match_option
from rlike.arrays import Floats, Ints
from rlike.design.model_data import AnyData
from rlike.errors import InputError, listing, warn
from rlike.expressions.coerce import as_factor
from rlike.expressions.operands import Operand
from rlike.expressions.survival_times import COUNTING, RIGHT
from rlike.expressions.values import Factor, Matrix
from rlike.formulas.nodes import Name
from rlike.models.survival.response import as_survival

_CANONICAL_LINKS = {
    "gaussian": "identity",
    "binomial": "logit",
    "poisson": "log",
    "multinomial": "logit",
    "cox": "log",
}
# The first measure is the family's default.
_MEASURES = {
    "gaussian": ("mse", "deviance", "mae"),
    "binomial": ("deviance", "class", "auc", "mse", "mae"),
    "poisson": ("deviance", "mse", "mae"),
    "multinomial": ("deviance", "class", "mse", "mae"),
    "cox": ("deviance", "C"),
}
_TITLES = {
    "mse": "Mean-Squared Error",
    "mae": "Mean Absolute Error",
    "class": "Misclassification Error",
    "auc": "AUC",
    "C": "C-index",
}
# As in R, one confident mistake may cost a held-out deviance only so much.
_LEAST_PROBABILITY = 1e-5
_FEW_IN_CLASS = 8


@dataclass(frozen=True, slots=True)
class Family:
    """A glmnet family. Linear predictors are by row, model and class; only the multinomial has classes."""

    name: str
    classes: tuple[str, ...] = ()
    efron: bool = field(default=False, compare=False)
    """For the Cox family, whether ties are Efron's and not Breslow's."""

    @property
    def is_cox(self) -> bool:
        return self.name == "cox"

    @property
    def is_multinomial(self) -> bool:
        return self.name == "multinomial"

    def mean(self, eta: Floats) -> Floats:
        if self.name in ("poisson", "cox"):
            with np.errstate(over="ignore"):
                return np.exp(eta)
        if self.is_multinomial:
            with np.errstate(invalid="ignore"):
                return softmax(eta, axis=-1)
        return expit(eta) if self.name == "binomial" else eta

    def likeliest(self, eta: Floats) -> Ints:
        """The code of the most probable class, or -1 where the predictor is missing."""
        codes = eta.argmax(axis=-1) if self.is_multinomial else (eta[..., 0] > 0).astype(np.intp)
        return np.where(np.isnan(eta).any(axis=-1), -1, codes)

    def measure(self, type_measure: object) -> str:
        """The measure asked for, or the family's default."""
        choices = ("default", "mse", "deviance", "class", "auc", "mae", "C")
        measure, known = match_option(type_measure, "type_measure", choices), _MEASURES[self.name]
        if measure not in (*known, "default"):
            raise InputError(
                f"type_measure='{measure}' is not a measure of the {self.name} family, which has "
                f"{listing(known)}. Choose one of those, or another 'family'."
            )
        return known[0] if measure == "default" else measure

    def title(self, measure: str) -> str:
        if measure != "deviance":
            return _TITLES[measure]
        if self.is_cox:
            return "Partial Likelihood Deviance"
        return "Mean-squared Error" if self.name == "gaussian" else f"{self.name.title()} Deviance"

    def recoded(self, test: AnyData) -> AnyData:
        """New rows as `coded` gives the fit's own, though they may lack a class."""
        if not self.classes or test.response is None or _is_counts(test):
            return coded(self.name, test)[1]
        codes = Operand(test.response, Name(test.response_name)).coded_by(self.classes).codes
        return _with_shares(self.name, test, np.eye(len(self.classes))[codes], test.weights)

    def losses(self, measure: str, y: Floats, eta: Floats) -> Floats:
        """The loss by row and model, for a coded response `y` of rows by classes."""
        observed, means = y[:, None], self.mean(eta)
        if self.name == "binomial":
            observed, means = (np.concatenate([1 - share, share], axis=-1) for share in (observed, means))
        with np.errstate(over="ignore", invalid="ignore"):
            if measure == "class":
                return 1 - np.take_along_axis(observed[:, 0], self.likeliest(eta), axis=1)
            if measure == "mae":
                terms = np.abs(observed - means)
            elif measure == "mse" or self.name == "gaussian":
                terms = (observed - means) ** 2
            elif self.name == "poisson":
                terms = 2 * (xlogy(observed, observed) - observed - observed * eta + means)
            else:
                clipped = np.clip(means, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
                terms = 2 * (xlogy(observed, observed) - observed * np.log(clipped))
        return np.asarray(np.einsum("ijk->ij", terms))


def area_under_curve(y: Floats, weights: Floats, scores: Floats) -> Floats:
    """For each column of `scores`, the chance that a case outscores a control, a tie counting half."""
    cases, controls = weights * y, weights * (1 - y)
    pairs = cases.sum() * controls.sum()
    areas = np.full(scores.shape[1], np.nan)
    for model in range(scores.shape[1] if pairs else 0):
        ranks = np.unique(scores[:, model], return_inverse=True)[1]
        tied = np.bincount(ranks, controls)
        areas[model] = np.bincount(ranks, cases) @ (tied.cumsum() - tied / 2) / pairs
    return areas


def family_name(family: object) -> str:
    """Takes a name, or one of glm's families with its usual link."""
    if isinstance(family, str):
        return match_option(family, "family", tuple(_CANONICAL_LINKS))
    made = family() if callable(family) else family
    name = match_option(getattr(made, "family", family), "family", tuple(_CANONICAL_LINKS))
    if (link := getattr(made, "link", None)) != _CANONICAL_LINKS[name]:
        raise InputError(
            f"glmnet fits the {name} family with the {_CANONICAL_LINKS[name]} link only, not {link!r}."
        )
    return name


def coded(name: str, data: AnyData) -> tuple[Family, AnyData]:
    """The data with a numeric response: as it is, or as proportions of the classes with counts as weights."""
    if name in ("binomial", "multinomial"):
        return _coded_classes(name, data)
    if name == "cox":
        return Family(name), as_survival(data)
    if isinstance(data.response, Matrix) and data.response.names in (RIGHT, COUNTING):
        raise InputError(f"The response '{data.response_name}' holds survival times. Use family=\"cox\".")
    if isinstance(data.response, Factor):
        raise InputError(
            f"The response '{data.response_name}' is categorical, and the {name} family needs numbers. "
            'Use family="binomial" for two classes, or family="multinomial".'
        )
    y = data.y
    if name == "poisson" and y.min() < 0:
        raise InputError(
            f"The response '{data.response_name}' has negative values, and Poisson counts cannot."
        )
    return Family(name), data


def _coded_classes(name: str, data: AnyData) -> tuple[Family, AnyData]:
    response, weights = data.response, data.weights
    if response is None or _is_counts(data):
        counts = data.responses
        classes = tuple(label or str(at + 1) for at, label in enumerate(data.response_names))
        totals = counts.sum(axis=1)
        if counts.min() < 0:
            raise InputError(f"The response '{data.response_name}' has negative counts.")
        _check_class_count(name, classes, data.response_name)
        shares = counts / np.where(totals > 0, totals, 1.0)[:, None]
        weights = totals if weights is None else weights * totals
    else:
        factor = as_factor(response)
        sizes = np.bincount(factor.codes)
        present = sizes.nonzero()[0]
        classes = tuple(factor.levels[code] for code in present)
        _check_class_count(name, classes, data.response_name)
        _check_rarest(classes[sizes[present].argmin()], sizes[present].min(), data.response_name)
        shares = (factor.codes[:, None] == present).astype(float)
    return Family(name, classes), _with_shares(name, data, shares, weights)


def _is_counts(data: AnyData) -> bool:
    return isinstance(data.response, Matrix) and data.response.values.shape[1] > 1


def _with_shares(name: str, data: AnyData, shares: Floats, weights: Floats | None) -> AnyData:
    response = Matrix(shares[:, 1:].copy() if name == "binomial" else shares)
    return replace(data, response=response, weights=weights)


def _check_class_count(name: str, classes: tuple[str, ...], response: str) -> None:
    if len(classes) < 2:
        raise InputError(f"The response '{response}' is constant: it has only one class, {listing(classes)}.")
    if name == "binomial" and len(classes) > 2:
        raise InputError(
            f"The response '{response}' has {len(classes):,} classes ({listing(classes)}), and the binomial "
            'family takes two. Use family="multinomial", or give proportions as two columns.'
        )


def _check_rarest(label: str, size: int, response: str) -> None:
    if size < 2:
        raise InputError(
            f"The class '{label}' of '{response}' has one observation, and each needs at least two."
        )
    if size < _FEW_IN_CLASS:
        warn(f"The class '{label}' of '{response}' has only {size} observations, so the fit is unstable.")
