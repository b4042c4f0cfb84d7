import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rlike import contr_sum, contr_treatment
from rlike.errors import InputError, LimitError
from rlike.expressions.contrasts import contrast_for

LEVELS = ("a", "b", "c")


@pytest.mark.parametrize(
    ("spec", "suffixes"),
    [
        ("contr.treatment", ("b", "c")),
        ("contr_SAS", ("a", "b")),
        ("contr_sum", ("1", "2")),
        ("contr.poly", (".L", ".Q")),
        (contr_treatment, ("b", "c")),
        ([1, 0, -1], ("1", "2")),
        (lambda levels: pd.DataFrame({"trend": [1, 0, -1]}), ("trend", "")),
    ],
)
def test_suffixes_and_full_rank(spec, suffixes):
    contrast = contrast_for(spec, LEVELS, "g")
    assert contrast.suffixes == suffixes
    assert np.linalg.matrix_rank(np.column_stack([np.ones(3), contrast.matrix])) == 3


def test_polynomial_contrasts_stay_exact_at_high_degree():
    matrix = contrast_for("contr.poly", tuple(map(str, range(60))), "g").matrix
    assert_allclose(matrix.T @ matrix, np.eye(59), atol=1e-13)
    # The top degree is proportional to the alternating binomial coefficients.
    assert_allclose(matrix[30, -1] / matrix[31, -1], -31 / 29)


def test_labelled_rows_are_matched_to_levels_and_numbered_rows_are_not():
    shuffled = contr_sum(list(LEVELS)).iloc[::-1]
    assert_array_equal(contrast_for(shuffled, LEVELS, "g").matrix, contr_sum(3))
    assert_array_equal(contrast_for(contr_sum(3), ("3", "1", "2"), "g").matrix, contr_sum(3))


@pytest.mark.parametrize(
    "spec", ["sum", np.eye(2), [1, 1, 1], [1, np.nan, 0], ["x", "y", "z"], lambda: 0, {}]
)
def test_a_bad_coding_names_the_factor(spec):
    with pytest.raises(InputError, match="dose"):
        contrast_for(spec, LEVELS, "dose")


def test_level_counts_are_checked():
    with pytest.raises(InputError, match="only the level 'a'"):
        contrast_for("contr.sum", ("a",), "g")
    with pytest.raises(LimitError, match="'g'"):
        contrast_for("contr.sum", tuple(map(str, range(20_000))), "g")
