import contextlib
import datetime
import pickle
import random
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_equal

from rlike.errors import LimitError, RlikeError, RlikeWarning
from rlike.expressions.evaluator import FUNCTIONS, evaluate
from rlike.formulas.grammar import parse
from tests.expressions.helpers import Variables, plain, predicted, value

SMALL = {
    "x": np.array([3.0, 1, 2]),
    "gap": np.array([1, nan, 0]),
    "big": np.array([2**31 - 1], np.int32),
    "word": np.array(["b", "A", "c"]),
    "group": pd.Categorical(["4", "6", None], ["6", "4"]),
    "grade": pd.Categorical(["lo", "hi", "mid"], ["lo", "mid", "hi"], ordered=True),
    "m": pd.DataFrame({"a": [1, 2, 3], "b": [4, 5, 6]}),
    "stamp": pd.to_datetime(["2024-01-01 00:30", "2023-12-31 23:30", None]).tz_localize("Europe/Paris"),
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("big * big", [(2.0**31 - 1) ** 2]),
        ("c(-7 %% 3, -7 %/% 2, 1 %/% 0.1, Inf %/% 2, NA^0)", [2, -4, 9, np.inf, 1]),
        ("c(NA & FALSE, NA & TRUE, NA | TRUE, NA | FALSE, !NA, xor(T, F))", [0, nan, 1, nan, nan, 1]),
        ("gap %in% c(NA, 0)", [0, 1, 1]),
        ("match(word, c('c', 'b', 'b'))", [2, nan, 1]),
        ("word < 'B'", [1, 1, 0]),
        ("group == 4", [1, 0, nan]),
        ("grade >= 'mid'", [0, 1, 1]),
        ("stamp >= '2024-01-01'", [1, 0, nan]),
        ("as.character(as.Date(stamp))", ["2024-01-01", "2023-12-31", None]),
        ("x[-1]", [1, 2]),
        ("x[gap > 0]", [3, nan]),
        ("word[c(3, NA)]", ["c", None]),
        ("m[2, 'b'] + m$a[3] + m[['a']][1]", [9]),
        ("m %*% c(1, 10)", [[41], [52], [63]]),
        ("c(3:1, seq(0, 1, length = 3), rep(1:2, c(2, 1)))", [3, 2, 1, 0, 0.5, 1, 1, 1, 2]),
        ("log(b = 2, 8)", [3]),
        ("base::log(base::pi)", [np.log(np.pi)]),
        ("np.hypot(x, 4)[1]", [5]),
        ("ifelse(gap > 0, 'yes', group)", ["yes", None, None]),
        ("as.numeric(group)", [2, 1, nan]),
        ("as.numeric(as.character(group))", [4, 6, nan]),
        ("factor(1e5, levels = 100000L)", ["100000"]),
        ("paste(group, letters[x])", ["4 c", "6 a", "NA b"]),
    ],
)
def test_values(text, expected):
    assert_equal(plain(value(text, **SMALL)), expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x + c(1, 2)", "'x' has 3 values"),
        ("group * 2", "'group' is a factor"),
        ("word > 1", "'word' is text"),
        ("word %in% 1:3", "'word' is text"),
        ("grade > 'top'", "'top' is not one of the levels"),
        ("stamp > 'soon'", "Cannot read 'soon'"),
        ("x > 1 && x < 3", "use '&'"),
        ("x[0]", "count from 1"),
        ("x[4]", "only 3"),
        ("x[c(-1, 2)]", "mixes"),
        ("m[[NaN]]", "picks no column"),
        ("grade == m", "several columns"),
        ("x[group]", "as.integer"),
        ("m[, 'B']", "Did you mean 'b'"),
        ("log(x, bass = 2)", "Did you mean 'base'"),
        ("sum(x, narm = TRUE)", "no argument 'narm'"),
        ("sqrt(x, 2)", "at most 1"),
        ("sqr(x)", "Did you mean 'sqrt'"),
        ("np.add(x, x, x)", "takes 2 arguments"),
        ("quantile(gap)", "na.rm"),
        ("relevel(group, 4)", "position"),
        ("cut(x, c(1, 1, 2))", "not unique"),
        ("poly(1 / (x - 1), 1)", "infinite"),
        ("ns(x * 0, 2)", "two different values"),
        ("interaction(c('a.b', 'a'), c('c', 'b.c'))", "same label"),
        *((f"{name}(x)", "Could not find") for name in ("eval", "open", "np.load", "np.matmul", "os::log")),
    ],
)
def test_mistakes_name_their_cause(text, words):
    with pytest.raises(RlikeError, match=words):
        value(text, **SMALL)


@pytest.mark.parametrize(
    "text",
    [
        "1:1e12",
        "seq(0, 1, by = 1e-12)",
        "rep(1, 1e10)",
        "rep(x, each = 1e10)",
        "rep(x, length.out = 1e10)",
        "matrix(0, 1e6, 1e6)",
        "matrix(1:1e5) %*% matrix(1:1e5, 1)",
        "poly(x, 1e6)",
        "poly(x, x, x, x, degree = 90, raw = TRUE)",
        "ns(x, 1e9)",
        "bs(x, degree = 1e9)",
        "cut(x, 1e9)",
        "contr.sum(1e9)",
        "factor(1:200000 / 7)",
        "interaction(1:1000, 1:1000)",
        "grepl('(a+)+$', word)",
    ],
)
def test_huge_results_are_refused(text):
    with pytest.raises(LimitError):
        value(text, **SMALL)


@pytest.mark.parametrize("text", ["log(-x)", "np.sqrt(-x)", "as.numeric(word)", "scale(x * 0)"])
def test_new_nans_warn(text):
    with pytest.warns(RlikeWarning, match="NaN|NAs"):
        value(text, **SMALL)


def test_a_variable_hides_a_constant_only_if_it_did_in_the_fit():
    assert plain(value("T", T=5)) == [5]
    assert plain(predicted("x * T", {"x": 2}, {"x": 3, "T": 5})) == [3]


def rows(seed, count=30):
    rng = np.random.default_rng(seed)
    return {
        "x": rng.normal(size=count),
        "z": rng.random(count),
        "k": rng.permutation(count) % 4,
        "g": np.array(list("abc"))[rng.permutation(count) % 3],
        "o": pd.Categorical.from_codes(rng.permutation(count) % 3, ["lo", "mid", "hi"], ordered=True),
    }


@pytest.mark.parametrize(
    "text",
    [
        "(x - mean(x)) / sd(x) + min(z) / length(z) + diff(range(x))",
        "x - x[1] - z[which.max(x)] - median(x[g == 'a'])",
        "x - ave(x, g, FUN = max)",
        "c(10, 20, 30, 40)[k + 1]",
        "k %in% k[x > 1.5]",
        "poly(x, z, degree = 3)",
        "ns(scale(x), knots = quantile(scale(x), 1:2 / 3))",
        "bs(x, 6)",
        "scale(cbind(x, z))",
        "cut(x, 4)",
        "findInterval(x, quantile(x))",
        "as.numeric(factor(g)) + as.integer(o) + as.numeric(interaction(g, k))",
        "factor(k, labels = c('p', 'q', 'r', 's'))",
        "as.numeric(relevel(g, 'c')) + as.numeric(reorder(g, x)) + as.numeric(droplevels(o))",
        "o > 'lo'",
        "C(g, sum)",
    ],
)
@pytest.mark.parametrize("seed", [0, 1])
def test_one_new_row_gets_the_value_it_had_in_the_fit(text, seed):
    data, node, memory = rows(seed), parse(text), {}
    whole = plain(evaluate(node, Variables(data), memory))
    memory = pickle.loads(pickle.dumps(memory))
    for row in range(0, 30, 7):
        # As a user would type it: a factor's label is plain text.
        new = Variables({name: [column[row]] for name, column in data.items()})
        (found,) = plain(evaluate(node, new, memory, learning=False))
        assert found == pytest.approx(whole[row])


@pytest.mark.parametrize(
    "text", ["rank(x)", "cumsum(x)", "rev(x)", "sort(x)", "seq_along(x)", "seq(x)", "x[-1]", "c(NA, diff(x))"]
)
def test_functions_of_row_order_refuse_other_rows(text):
    assert_equal(plain(predicted(text, rows(0), rows(0))), plain(value(text, **rows(0))))
    for count in (1, 30):
        with pytest.raises(RlikeError, match="new rows"):
            predicted(text, rows(0), rows(1, count))


@pytest.mark.parametrize("text", ["factor(g)", "as.numeric(as.factor(g))", "relevel(g, 2)", "ave(x, g)"])
def test_an_unseen_level_is_refused(text):
    with pytest.raises(RlikeError, match="'g' has new levels 'zz'"):
        predicted(text, rows(0), {"x": [0], "g": ["zz"]})


def test_new_dates_take_the_fitted_unit_and_zone():
    days, stamps = {"t": [datetime.date(1970, 1, 3)]}, {"t": pd.to_datetime(["1970-01-05"])}
    assert_allclose(plain(predicted("as.numeric(t)", days, stamps)), [4])
    assert_allclose(plain(predicted("as.numeric(t)", stamps, days)), [2 * 86400])
    tokyo, utc = ({"t": stamps["t"].tz_localize(zone)} for zone in ("Asia/Tokyo", "UTC"))
    assert plain(predicted("format(t, '%H')", tokyo, utc)) == ["09"]
    assert plain(predicted("format(t, '%H')", tokyo, stamps)) == ["00"]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_senseless_arguments_raise_only_our_errors_and_change_no_data(name):
    choices = [
        *SMALL,
        "x",
        "0",
        "2",
        "-1",
        "1e300",
        "Inf",
        "NA",
        "NULL",
        "TRUE",
        "''",
        "x[FALSE]",
        "stamp + Inf",
    ]
    draws, before = random.Random(name), pickle.dumps(SMALL["x"])
    for _ in range(25):
        text = f"`{name}`({', '.join(draws.choices(choices, k=draws.randint(0, 3)))})"
        with contextlib.suppress(RlikeError), warnings.catch_warnings(action="ignore", category=RlikeWarning):
            value(text, **SMALL)
    assert pickle.dumps(SMALL["x"]) == before
