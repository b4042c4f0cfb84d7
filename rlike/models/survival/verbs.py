"""What Cox models and parametric models share in their predictions and tests."""

from typing import Any

import numpy as np

from rlike.arguments import match_option
from rlike.arrays import Floats, Ints, Labels
from rlike.design.predictors import Predictors
from rlike.errors import InputError
from rlike.fits.augmenting import beside_rows, rows_to_augment
from rlike.fits.estimates import Scores
from rlike.fits.rules import padded
from rlike.inference.comparison import ratio_p_values
from rlike.inference.estimated import Estimated
from rlike.inference.hypotheses import Covariance
from rlike.inference.marginal_tests import MarginalTests
from rlike.numerics.cluster_sums import cluster_sums
from rlike.regression.prediction import Prediction
from rlike.reports.anova_table import AnovaTable
from rlike.row_results import RowTable, row_table, row_vector


def cluster_root(scores: Scores, codes: Ints | None) -> Floats:
    """A root of the sandwich covariance, with no correction for the number of clusters, as in R."""
    sums = scores.values if codes is None else cluster_sums(scores.values, codes, int(codes.max()) + 1)
    if len(sums) < 2:
        raise InputError("A robust variance needs at least two clusters.")
    return np.asarray(scores.inverse_information @ np.asarray(np.linalg.qr(sums, mode="r")).T)


def by_term(fit: Estimated, x: Floats, slopes: Floats, root: Floats) -> tuple[Floats, Floats, Labels]:
    """Each term's part in x @ slopes, its standard error, and the terms. `x` has the estimable slopes."""
    estimates, labels = fit._estimates(), fit.terms.term_labels
    terms = estimates.terms[estimates.estimable]
    values, errors = np.empty((2, len(x), len(labels)))
    for at in range(len(labels)):
        own = terms[terms > 0] == at + 1
        values[:, at] = x[:, own] @ slopes[own]
        errors[:, at] = np.linalg.norm(x[:, own] @ root[own], axis=1)
    return values, errors, labels


def predicted(
    fit: Estimated,
    rows: Predictors,
    values: Floats,
    errors: Floats,
    columns: "Labels | None" = None,
    *,
    se_fit: bool,
) -> Any:
    """What `predict` returns: a vector, or a table with these `columns`."""

    def laid_out(numbers: Floats) -> Any:
        whole = padded(fit.model_data, rows, numbers)
        return row_vector(*whole) if columns is None else row_table(*whole, columns)

    if not se_fit:
        return laid_out(values)
    index = padded(fit.model_data, rows, values)[1]
    return Prediction(laid_out(values), laid_out(errors), None, None, _rows=index)


def augmented_with(
    fit: Any, data: object, newdata: object, type_predict: str, type_residuals: str
) -> RowTable:
    newdata, rows = rows_to_augment(fit.model_data, fit._rule(), newdata)
    found = fit.predict(newdata, type_predict, se_fit=True)
    columns = {".fitted": np.asarray(found.fit), ".se.fit": np.asarray(found.se_fit)}
    if newdata is None:
        columns[".resid"] = np.asarray(fit.resid(type_residuals))
        # Under na.exclude these have been padded.
        is_used = ~np.isnan(padded(fit.model_data, rows, np.zeros(rows.n))[0])
        columns = {name: values[is_used] for name, values in columns.items()}
    if any(values.ndim > 1 for values in columns.values()):
        raise InputError("augment() needs types of prediction and residual with one value for each row.")
    return beside_rows(fit.model_data, data, newdata, rows, columns)


def ratio_tests(
    fit: Any, type: int | str, statistic: str | None, vcov: Covariance, singular_ok: bool | None
) -> AnovaTable:
    """car's table: likelihood ratio tests, or Wald tests where the covariance is not the model's own."""
    needs_wald = fit._is_robust or vcov is not None
    kind = match_option(
        statistic or ("Wald" if needs_wald else "LR"), "test_statistic", ("LR", "Wald", "Chisq")
    )
    marginal = MarginalTests.of(fit, type, vcov, singular_ok, with_intercept=kind != "LR")
    if kind != "LR":
        return marginal.table("Analysis of Deviance Table", marginal.wald_columns())
    if needs_wald:
        raise InputError('Likelihood ratio tests cannot use a robust variance. Use test_statistic="Wald".')
    coded: Any = marginal.fit
    estimates = marginal.estimates
    columns = np.flatnonzero(estimates.terms[estimates.estimable] >= 0)
    gains = np.array(
        [
            np.subtract(
                *(coded._with_columns(np.setdiff1d(columns, out)) for out in (test.ignored, test.both))
            )
            for test in marginal.tests
        ]
    ).reshape(-1, 2)
    chisq, df = np.maximum(2 * gains[:, 0], 0), gains[:, 1]
    chances = ratio_p_values(chisq, df)
    found = marginal.table("Analysis of Deviance Table", {"LR Chisq": chisq, "Df": df, "Pr(>Chisq)": chances})
    found.heading = (found.heading[0].rstrip(), *marginal.notes)
    return found
