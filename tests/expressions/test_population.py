from dataclasses import dataclass
from functools import reduce

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose

from rlike.errors import InputError
from rlike.expressions.evaluator import evaluate, learns_labels
from rlike.expressions.population import InMemory, extent, moments
from rlike.formulas.grammar import parse
from rlike.formulas.nodes import Name
from tests.expressions.helpers import Variables, plain, value

rng = np.random.default_rng(0)
DATA = {"x": rng.normal(size=90), "z": rng.random(90), "g": np.tile(list("abc"), 30)}
DATA["gap"] = np.where(DATA["z"] < 0.1, np.nan, DATA["x"])
OTHERS = {"k": [0.1, 0.5], "root": np.cbrt, "twice": lambda x: 2 * x, "centre": lambda x: x - x.mean()}


@dataclass
class Parts:
    parts: list

    def reduce(self, compute, merge):
        return reduce(merge, map(compute, self.parts))

    def order_statistics(self, *request):
        return InMemory(np.concatenate(self.parts)).order_statistics(*request)


def learned_in_parts(text):
    """Learns on five rows that stand in for all, and then evaluates all."""
    memory, whole = {}, Variables(DATA | OTHERS)

    def populations(node, column):
        if isinstance(node, Name) and node.text not in DATA:
            return None
        if node == Name("g"):
            return Parts([])
        values = plain(evaluate(node, whole, memory, learning=False)).reshape(90, -1)[:, column]
        return Parts(np.split(values, [0, 1, 40, 40]))

    stand_in = Variables({name: column[:5] for name, column in DATA.items()} | OTHERS)
    evaluate(parse(text), stand_in, memory, populations=populations)
    return evaluate(parse(text), whole, memory, learning=False)


@pytest.mark.parametrize(
    "text",
    [
        "(x - mean(x)) / sd(x) + var(z) + median(z) + IQR(x) + length(x) + sum(z, 1) + mean(k)",
        "x / max(x, z, 1) + diff(range(z)) + quantile(x, k)[2] + sum(x > 0)",
        "c(mean(gap), median(gap), min(gap), sum(gap), sd(gap, T), median(gap, T), max(gap, na.rm = T))",
        "scale(cbind(x, gap), center = c(1, 2))",
        "poly(scale(x), z, degree = 3)",
        "ns(gap, 5, Boundary.knots = c(-1, 1))",
        "bs(z - mean(z), knots = quantile(z, k) - mean(z))",
        "as.numeric(cut(x, 4)) + findInterval(x, sort(k))",
        "as.numeric(cut(x, unique(quantile(x)), include.lowest = TRUE))",
        "as.numeric(interaction(relevel(g, 'b'), factor(g))) + (g %in% c('a')) + k[1 + (x > 0)]",
        "twice(root(x))",
    ],
)
def test_learning_in_parts_is_learning_from_all(text):
    assert_allclose(plain(learned_in_parts(text)), plain(value(text, **DATA, **OTHERS)), atol=1e-13)


@pytest.mark.parametrize(
    "text",
    [
        *("rank(x)", "x[1]", "mad(x)", "mean(x, 0.1)", "quantile(x, type = 1)", "x %in% z", "ave(x, g)"),
        *("reorder(g, x)", "centre(x)", "cut(x, z)", "ns(x, knots = z)", "factor(g, unique(g))", "max(g)"),
        "mean(cbind(x, z))",
    ],
)
def test_what_a_stand_in_would_get_wrong_is_refused(text):
    with pytest.raises(InputError, match="needs all rows in memory"):
        learned_in_parts(text)


def test_calls_that_learn_labels():
    calls = ("factor(x)", "base::interaction(a, b)", "cut(day, 'month')", "cut(x, 3)", "as.numeric(x)")
    assert [learns_labels(parse(text)) for text in calls] == [True, True, True, False, False]


@given(st.lists(st.lists(st.floats(-100, 100) | st.just(np.nan), max_size=4), min_size=1, max_size=4))
def test_merged_summaries(lists):
    parts = Parts([np.array([*part], float) for part in [*lists, [1, 2]]])
    values = np.concatenate(parts.parts)
    found, ends = moments(parts), extent(parts)
    assert_allclose([found.mean, found.variance], [np.nanmean(values), np.nanvar(values, ddof=1)], atol=1e-10)
    assert (ends.low, ends.high, ends.missing) == (
        np.nanmin(values),
        np.nanmax(values),
        np.isnan(values).sum(),
    )
