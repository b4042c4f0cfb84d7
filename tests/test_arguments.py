"""An argument of the wrong type is named, whichever function takes it."""

import numpy as np
import pytest

from rlike import Anova, anova, boot, data, lm, modelsummary, pnorm, read_csv2, regsubsets, set_seed, update
from rlike.errors import RlikeError

CARS = data("mtcars")
FIT = lm("mpg ~ wt + hp", CARS)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: anova(FIT, FIT, test=CARS), "'test' must be .*, not DataFrame.$"),
        (lambda: Anova(FIT, white_adjust=CARS), "'white_adjust' must be .*, not DataFrame.$"),
        (lambda: set_seed(1, np.ones(2)), "'kind' must be .*, not ndarray.$"),
        (lambda: regsubsets("mpg ~ .", CARS, nvmax=CARS), "'nvmax' must be .*, not DataFrame.$"),
        (lambda: modelsummary([FIT], notes=2.5), "'notes' must be a string or a list, not 2.5.$"),
        (lambda: lm("mpg ~ wt", CARS, na_action=CARS), "'na_action' must be .*, not DataFrame.$"),
        (lambda: lm("mpg ~ wt", CARS, singular_ok=None), "'singular_ok' must be True or False"),
        (lambda: lm("mpg ~ wt", CARS, contrasts={1: "contr.sum"}), "'contrasts' names '1'"),
        (lambda: read_csv2(text="a;b\n1;2", header="FALSE"), "'header' must be True or False"),
        (lambda: update(FIT, singular_ok="FALSE"), "'singular_ok' must be True or False"),
        (lambda: update(FIT, na_action=CARS), "'na_action' must be"),
        (lambda: update(FIT, env=3), "'env' must be a dict"),
    ],
)
def test_a_wrong_type_is_named(call, message):
    with pytest.raises(RlikeError, match=message):
        call()


def test_an_error_of_the_users_own_function_is_not_blamed_on_an_argument():
    def statistic(rows, i):
        raise ValueError("my own")

    with pytest.raises(ValueError, match="my own"):
        boot(CARS, statistic, R=10.0)


def test_a_masked_number_is_missing():
    np.testing.assert_array_equal(pnorm(np.ma.masked_equal([0, 99], 99)), [0.5, np.nan])
