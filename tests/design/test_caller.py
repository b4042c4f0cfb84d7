"""A name in a formula means what it would mean in Python at the call."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from rlike import data, lm, update
from rlike.errors import FormulaError

CARS = data("mtcars")
power = 1
group = 3
FORMULA = "mpg ~ I(wt^power)"


def slope(exponent):
    return pytest.approx(np.polyfit(CARS.wt**exponent, CARS.mpg, 1)[0])


def in_a_list(power):
    return [lm(FORMULA, d) for d in [CARS]][0]  # noqa: RUF015


def in_nested_lists(_):
    return [[lm(FORMULA, d) for d in [CARS]] for power in [2]][0][0]  # noqa: RUF015


def in_a_generator(power):
    return next(lm(FORMULA, d) for d in [CARS])


def in_a_lambda(power):
    return CARS.pipe(lambda d: lm(FORMULA, d))


def through_pipe(power):
    return CARS.pipe((lm, "data"), FORMULA)


def two_levels_in(power):
    def middle():
        def inner():
            return lm(FORMULA, CARS)

        return inner()

    return middle()


def in_a_method(power):
    class Model:
        power = 5

        def fit(self):
            return lm(FORMULA, CARS)

    return Model().fit()


def in_an_update(power):
    return next(update(lm("mpg ~ 1", d), FORMULA) for d in [CARS])


@pytest.mark.parametrize(
    "fit",
    [
        in_a_list,
        in_nested_lists,
        in_a_generator,
        in_a_lambda,
        through_pipe,
        two_levels_in,
        in_a_method,
        in_an_update,
    ],
)
def test_an_enclosing_variable_hides_a_global(fit):
    assert fit(2).coef().iloc[1] == slope(2)


def returned_closure(power):
    return lambda: lm(FORMULA, CARS)


def returned_generator(power):
    return (lm(FORMULA, d) for d in [CARS]).__next__


def on_a_thread(power):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(lambda: lm(FORMULA, CARS)).result


def from_an_earlier_call(power, earlier=None):
    fit = lambda: lm(FORMULA, CARS)  # noqa: E731
    return earlier() if earlier else lambda: from_an_earlier_call(3, fit)


def not_yet_set(_):
    def fit():
        result = lm(FORMULA, CARS)
        power = 2
        return result, power

    return fit


@pytest.mark.parametrize(
    "make", [returned_closure, returned_generator, on_a_thread, from_an_earlier_call, not_yet_set]
)
def test_a_variable_out_of_reach_is_refused_and_no_global_takes_its_place(make):
    with pytest.raises(FormulaError, match=r"'power'.*env="):
        make(2)()


def test_a_closure_that_outlives_its_function_still_sees_globals_and_what_it_holds():
    def make(exponent):
        return lambda: (exponent, lm("mpg ~ I(wt^(exponent + power))", CARS))[1]

    assert make(2)().coef().iloc[1] == slope(3)


def test_globals_are_refused_once_the_enclosing_function_is_gone():
    names = {"lm": lm, "CARS": CARS, "power": 1}
    exec("def make(power):\n return lambda: lm('mpg ~ I(wt^power)', CARS)\nfit = make(2)\ndel make", names)
    gc.collect()
    with pytest.raises(FormulaError, match="no longer exists"):
        names["fit"]()


def test_a_result_may_be_named_after_a_function_in_its_formula():
    poly = lm("mpg ~ poly(wt, 2)", CARS)
    assert len(poly.coef()) == 3


def test_an_enclosing_function_is_called():
    def bend(x):
        return x**2

    assert next(lm("mpg ~ bend(wt)", d) for d in [CARS]).coef().iloc[1] == slope(2)


def test_the_variables_of_pandas_are_not_the_users():
    from functools import partial

    fits = CARS.assign(one=1).groupby("one")[["mpg", "wt"]].apply(partial(lm, "mpg ~ I(wt^group)"))
    assert fits.iloc[0].coef().iloc[1] == slope(3)
