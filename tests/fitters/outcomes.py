from dataclasses import dataclass

import numpy as np

import rlike
from tests.fitters.registry import Fitter

TERMS = "x1 + x2 + log(size) + group"
CLASSES = f"cut(y %% 1, c(0, 0.3, 0.6, 1)) ~ {TERMS}"
ZEROS = f"I(3 * visits * (y %% 1 > 0.3)) ~ {TERMS} | x1"
# tests/models/outcomes checks the same of these models' tables and classes.
OF_CLASSES = dict.fromkeys(
    [
        "test_fitted_values_are_the_predicted_means_of_the_fits_own_rows",
        "test_cross_validation_predicts_as_the_fit_does_where_a_value_is_missing",
        "test_na_exclude_keeps_a_place_for_each_dropped_row",
        "test_results_follow_the_rows_in_every_kind_of_frame",
        "test_fitted_values_and_residuals_of_unlabelled_rows_get_no_labels",
        "test_augment_keeps_new_rows_and_adds_their_predictions",
        "test_augment_defaults_to_the_rows_of_the_fit",
    ],
    "R predicts a class, and its fitted values have a column for each class",
)


def last_column(table):
    """The contracts are about one number for each row, so they get the last class's probability."""
    return table[list(getattr(table, "column_names", None) or table.columns)[-1]]


@dataclass(frozen=True)
class Categories(Fitter):
    def predict(self, fit, newdata):
        return last_column(rlike.predict(fit, newdata, type="probs"))

    def predict_on_grid(self, fit, grid):
        if self.function is rlike.multinom:
            return rlike.predict(fit, grid, type="probs")
        lowest = rlike.predict(fit, grid, type="probs").iloc[:, 0]
        return fit.zeta.iloc[0] - np.log(lowest / (1 - lowest)) - fit.zeta.mean()


@dataclass(frozen=True)
class Discriminant(Fitter):
    def predict(self, fit, newdata):
        return last_column(rlike.predict(fit, newdata).posterior)


FITTERS = [
    Categories(rlike.polr, CLASSES, on_dask=False, exceptions=OF_CLASSES),
    Categories(rlike.multinom, CLASSES, on_dask=False, exceptions=OF_CLASSES),
    Discriminant(rlike.lda, CLASSES, on_dask=False, exceptions=OF_CLASSES),
    Discriminant(rlike.qda, CLASSES, on_dask=False, exceptions=OF_CLASSES),
    Fitter(rlike.zeroinfl, ZEROS, on_dask=False),
    Fitter(rlike.hurdle, ZEROS, {"dist": "geometric"}, on_dask=False),
]
