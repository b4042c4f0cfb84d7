"""A glmnet fit as `cross_validate`, `bootstrap` and `compare` see it."""

from dataclasses import replace

import numpy as np

from rlike.arrays import Floats
from rlike.design.layout import INTERCEPT
from rlike.design.model_data import AnyData
from rlike.design.predictors import Predictors
from rlike.expressions.values import Matrix
from rlike.models.elastic_net.estimator import GlmnetEstimator, Paths, unwatched
from rlike.models.elastic_net.results import Models, linear_predictor, widened
from rlike.models.elastic_net.solutions import Solutions
from rlike.models.elastic_net.solver.problem import Path
from rlike.resampling.classes import class_tuning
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

    def flat(path: Path, values: Floats) -> Floats:
        return widened(path, *path.at(values), len(data.names))[..., 0]

    def path_of(sample: Sample, values: Floats) -> Path:
        # Warm starts from the top of the path make a small penalty both fast and accurate.
        above = lambdas[lambdas > values.max()][::10]
        again = estimator.with_lambdas(np.union1d(values, above)[::-1].copy())
        return again.fit(again.source(sample, data), sample, data.n, unwatched).blended(gamma)

    def refit(sample: Sample, values: Floats) -> Floats:
        path = path_of(sample, values)
        return np.where(values < path.lambdas[-1], np.nan, flat(path, values))

    def coefficients(values: Floats) -> Floats:
        return flat(solutions.covering(values), values)

    def loss(test: AnyData, eta: Floats) -> Floats:
        return family.losses("deviance", test.responses, eta[..., None])

    def test_loss(test: AnyData, eta: Floats) -> Floats:
        rows = family.recoded(test)
        return loss(rows, eta) if rows.weights is None else loss(rows, eta) * rows.weights[:, None]

    def misclassified(test: AnyData, eta: Floats) -> Floats:
        is_coded = isinstance(test.response, Matrix) and test.response.values.shape[1] == 1
        rows = test if is_coded else family.recoded(test)
        wrong = family.losses("class", rows.responses, eta[..., None])
        wrong[np.isnan(eta)] = np.nan
        return wrong if is_coded or rows.weights is None else wrong * rows.weights[:, None]

    def probabilities(train: AnyData, rows: Predictors, values: Floats) -> Floats:
        path = solutions.covering(values) if train is data else path_of(Sample(train), values)
        found = family.mean(linear_predictor(rows, Models(path, *path.at(values))))
        if train is not data:
            found[:, values < path.lambdas[-1]] = np.nan
        return found.reshape(rows.n, len(values) * len(family.classes))

    def by_class(value: Floats) -> dict[str, float]:
        path = solutions.covering(value)
        values = widened(path, *path.at(value), len(data.names))[:, 0].T.ravel()
        names = [f"{level}:{name}" for level in family.classes for name in (INTERCEPT, *data.names)]
        return dict(zip(names, values.tolist(), strict=True))

    if family.is_multinomial:
        tuning = replace(class_tuning(data, family.classes, probabilities), named_coefficients=by_class)
    else:
        tuning = Tuning(data, refit, coefficients=coefficients)
    tuning = replace(
        tuning, parameter="lambda", grid=lambdas, log_scale=True, chosen=chosen, simpler_when_larger=True
    )
    if family.name in ("gaussian", "multinomial"):
        return tuning
    if family.classes:
        tuning = replace(tuning, misclassified=misclassified)
    return replace(
        tuning, loss=loss, test_loss=test_loss, measure=family.title("deviance"), inverse_link=family.mean
    )
