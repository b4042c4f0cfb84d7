"""A glmnet fit as `cross_validate`, `bootstrap` and `compare` see it."""

from dataclasses import replace

import numpy as np

from rlike.arrays import Floats
from rlike.design.model_data import AnyData
from rlike.errors import InputError
from rlike.models.elastic_net.estimator import GlmnetEstimator, Paths, unwatched
from rlike.models.elastic_net.results import widened
from rlike.models.elastic_net.solutions import Solutions
from rlike.models.elastic_net.solver.problem import Path
from rlike.resampling.folds import Sample
from rlike.resampling.tuning import Tuning


def path_tuning(
    paths: Paths, estimator: GlmnetEstimator, data: AnyData, gamma: float, chosen: float | None
) -> Tuning:
    solutions = Solutions(paths, estimator, data, gamma)
    estimator, family, lambdas = (
        replace(estimator, relax=gamma != 1),
        estimator.family,
        paths.path.lambdas.copy(),
    )
    if family.is_multinomial:
        raise InputError("A multinomial model has coefficients for each class. Use cv_glmnet() and coef().")

    def flat(path: Path, values: Floats) -> Floats:
        return widened(path, *path.at(values), len(data.names))[..., 0]

    def refit(sample: Sample, values: Floats) -> Floats:
        # Warm starts from the top of the path make a small penalty both fast and accurate.
        above = lambdas[lambdas > values.max()][::10]
        again = estimator.with_lambdas(np.union1d(values, above)[::-1].copy())
        path = again.fit(again.source(sample, data), sample, data.n, unwatched).blended(gamma)
        return np.where(values < path.lambdas[-1], np.nan, flat(path, values))

    def coefficients(values: Floats) -> Floats:
        return flat(solutions.covering(values), values)

    def loss(test: AnyData, eta: Floats) -> Floats:
        return family.losses("deviance", test.responses, eta[..., None])

    def test_loss(test: AnyData, eta: Floats) -> Floats:
        rows = family.recoded(test)
        return loss(rows, eta) if rows.weights is None else loss(rows, eta) * rows.weights[:, None]

    tuning = Tuning(
        data,
        refit,
        "lambda",
        lambdas,
        log_scale=True,
        chosen=chosen,
        coefficients=coefficients,
        simpler_when_larger=True,
    )
    if family.name == "gaussian":
        return tuning
    return replace(
        tuning, loss=loss, test_loss=test_loss, measure=family.title("deviance"), inverse_link=family.mean
    )
