"""Groups, side formulas and plain variables beside a model's terms, against brute force in pandas."""

import operator
import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from rlike import lm
from rlike.design.after_fit import with_groups
from rlike.design.extras import Constant, Groups, GroupsArgument, Inputs, Side, Variable
from rlike.design.frame import formula_data
from rlike.design.groups import grouping_of
from rlike.design.relearning import relearned
from rlike.design.specification import specify
from rlike.design.tables import frame_table_of, with_intercept
from rlike.errors import InputError
from rlike.expressions.values import Numeric
from rlike.fits.updating import updated
from rlike.formulas.grammar import parse
from rlike.formulas.nodes import Name
from rlike.formulas.specials import BARS, bar_parts, take_specials
from rlike.formulas.terms import Formula, as_formula, update_expression

CLUSTER = GroupsArgument("cluster")
KINDS = {
    "pandas": lambda d: d,
    "categorical": lambda d: d.astype({"a": "category"}),
    "polars": lambda d: pl.DataFrame({name: [None if pd.isna(v) else v for v in d[name]] for name in d}),
    "lazy": lambda d: KINDS["polars"](d).lazy(),
    "dask": lambda d: dd.from_pandas(d, npartitions=4, sort=False),
}


@pytest.fixture
def d():
    rng, n = np.random.default_rng(1), 60
    d = pd.DataFrame(rng.normal(size=(n, 3)), columns=["y", "x", "z"], index=rng.permutation(n) + 100)
    d["a"], d["f"] = rng.choice(list("pqr"), n), rng.choice(list("uv"), n)
    d["b"], d["id"] = rng.choice([2.0, 10.0, 33.0], n), np.arange(n) // 5 * 1000
    for row, column in enumerate(["y", "z", "a", "b"]):
        d.loc[d.index[7 * row], column] = None
    # A group and a level that only a dropped row has.
    d.loc[d.index[0], ["a", "f"]] = "gone"
    return d


def mixed(specification):
    fixed, bars = take_specials(specification.formula, BARS)
    random = [(Side(bar.arguments[0]), Groups(bar.arguments[1])) for bar in bars]
    return formula_data(specification, fixed, [extra for pair in random for extra in pair]), random


def clustered(formula, d, cluster, **arguments):
    return formula_data(specify(formula, d, groups={"cluster": cluster}, **arguments), extras=[CLUSTER])


def labels(grouping):
    names = [*grouping.levels.labels(), None]
    return [names[code] for code in grouping.codes]


def gathered(data, compute):
    return data.reduce(lambda part: list(compute(part.predictors)), operator.add)


def cluster_labels(data, which=0):
    return gathered(data, lambda rows: labels(CLUSTER.on(rows)[which]))


@pytest.mark.parametrize("kind", KINDS)
def test_random_terms_follow_subset_and_missing_values(d, kind):
    data, [(slopes, groups), (_, ids)] = mixed(
        specify("y ~ x + (z + f | a/b) + (1 || factor(id))", KINDS[kind](d), subset="x > -1")
    )
    used = d[d.x > -1].dropna()
    assert (data.n, data.names) == (len(used), ("x",))
    assert slopes.layout(data.predictors).coefficient_names == ("(Intercept)", "z", "fv")
    expected = np.column_stack([np.ones(len(used)), used.z, used.f == "v"])
    assert_allclose(gathered(data, lambda rows: with_intercept(slopes.on(rows))), expected)
    outer, inner = groups.levels(data.predictors)
    assert (outer.name, outer.labels(), inner.name) == ("a", list("pqr"), "a:b")
    assert inner.labels() == [f"{a}:{b:g}" for a, b in sorted(set(zip(used.a, used.b, strict=True)))]
    assert gathered(data, lambda rows: groups.on(rows)[1].codes) == list(used.groupby(["a", "b"]).ngroup())
    assert gathered(data, lambda rows: ids.on(rows)[0].codes) == list(used.groupby("id").ngroup())
    assert ids.levels(data.predictors)[0].name == "factor(id)"


@pytest.mark.parametrize("kind", KINDS)
def test_new_rows_bring_unseen_groups_and_need_only_what_is_asked(d, kind):
    data, [(slopes, groups)] = mixed(specify("y ~ x + (scale(z) | a:b)", KINDS[kind](d)))
    design = data.design if kind == "dask" else pickle.loads(pickle.dumps(data)).design
    new = pd.DataFrame({"x": 0.0, "z": 1.0, "a": ["q", "new", None, "p"], "b": ["10", "2", "2", "7"]})
    rows = design.read(new)
    [found] = groups.on(rows)
    assert labels(found) == ["q:10", None, None, None]
    assert (list(found.is_unseen), labels(found.unseen)) == ([False, True, False, True], ["new:2", "p:7"])
    assert_allclose(slopes.on(rows).dense(), (1 - d.z.mean()) / d.z.std())
    assert labels(groups.on(rows.take(np.array([3, 0])))[0]) == [None, "q:10"]
    bare = design.read(new[["x"]])
    with pytest.raises(InputError, match="no column 'a'"):
        groups.on(bare)


def test_a_variable_that_is_both_a_term_and_a_group(d):
    data, [(_, groups)] = mixed(specify("y ~ a + (1 | a)", d))
    assert data.names == ("aq", "ar")
    assert labels(groups.on(data.predictors)[0]) == list(d.dropna(subset=["y", "a"]).a)
    with pytest.raises(InputError, match="new levels"):
        data.design.read({"a": ["new"]})


def test_take_padding_the_model_frame_and_the_snapshot(d):
    data, [(slopes, groups)] = mixed(specify("y ~ x + (z | id)", d, na_action="na.exclude"))
    used, index = d.dropna(subset=["y", "z"]).copy(), d.index
    d.loc[:, ["z", "id"]] = 0
    pd.testing.assert_frame_equal(
        pd.DataFrame(frame_table_of(data)), used[["y", "x", "z", "id"]].astype(float)
    )
    assert data.design.padded(data.y, data.predictors)[1].equals(index)
    some = data.take(np.array([40, 3, 40])).predictors
    assert_allclose(slopes.on(some).dense()[:, 0], used.z.iloc[[40, 3, 40]])
    fewer = groups.on(some)[0].without_empty_groups()
    assert (list(fewer.codes), labels(fewer)) == ([1, 0, 1], list(map(str, used.id.iloc[[40, 3, 40]])))


def test_a_fold_relearns_a_side(d):
    d = d.dropna()
    data, [(slopes, _)] = mixed(specify("y ~ (scale(z) | id)", d))
    found = slopes.on(relearned(data, np.arange(20)).predictors).dense()[:, 0]
    assert_allclose(found, (d.z - d.z.iloc[:20].mean()) / d.z.iloc[:20].std())


def test_the_whole_formula_is_kept_and_updated(d):
    data, _ = mixed(
        specify("y ~ . - id + (f | id)", d[["y", "x", "id"]].join(d.f), contrasts={"f": "contr.sum"})
    )
    assert str(data.design.specification.formula) == "y ~ (x + id + f) - id + (f | id)"
    assert data.design.read(d[["x", "f"]].iloc[1:]).n == 59
    change = {"formula": ". ~ . - f + (1 | a)", "data": d}
    again, [(slopes, _), _] = mixed(updated(data.design.specification, change, None))
    assert str(again.design.specification.formula) == "y ~ x + (f | id) + (1 | a)"
    assert (again.names, slopes.layout(again.predictors).names) == (("x",), ("f1",))


@pytest.mark.parametrize("kind", ["pandas", "polars", "dask"])
def test_parts_between_bars(d, kind):
    specification = specify("y ~ x + i(f, ref = 1) | id + a^b | z ~ I(x^2) + offset(x)", KINDS[kind](d))
    first, absorbed, instrumented = bar_parts(specification.formula.right)
    model, [call] = take_specials(Formula(specification.formula.response, first), ["i"])
    factor, effects = Variable(call.arguments[0]), Groups(absorbed)
    endogenous, instruments = map(Side, instrumented.arguments)
    data = formula_data(specification, model, [factor, effects, endogenous, instruments])
    used = d.dropna()
    assert [one.count for one in effects.levels(data.predictors)] == [12, used.groupby(["a", "b"]).ngroups]
    assert gathered(data, lambda rows: factor.on(rows).codes) == list(used.f == "v")
    assert_allclose(gathered(data, lambda rows: endogenous.on(rows).dense()[:, 0]), used.z)
    assert_allclose(gathered(data, lambda rows: instruments.on(rows).offset), used.x)
    assert data.offset is None
    assert data.design.specification.formula == specification.formula


def test_a_dot_leaves_out_a_special_response(d):
    specification = specify("Surv(y, b) ~ . + strata(a, f) | .", d[["y", "b", "x"]].join(d[["a", "f"]]))
    first, second = bar_parts(specification.formula.right)
    model, _ = take_specials(Formula(None, first), ["strata"])
    data = formula_data(
        specification, model, [*map(Variable, specification.formula.response.arguments), Side(second)]
    )
    assert data.names == Side(second).layout(data.predictors).names == ("x", "aq", "ar", "fv")
    assert_array_equal(Variable(Name("b")).on(data.predictors).values, d.dropna(subset=["y", "a", "b"]).b)


@pytest.mark.parametrize("kind", ["pandas", "dask"])
def test_a_constant_is_the_callers_and_stays_with_the_fit(d, kind):
    size = Constant(parse("x + 1"))
    data = formula_data(specify("y ~ x", KINDS[kind](d), env={"x": 4}), extras=[size])
    assert list(size.on(data.predictors).values) == [5]
    assert data.design.specification.environment == {"x": 4}


@pytest.mark.parametrize("kind", ["pandas", "lazy", None])
def test_variables_without_terms(d, kind):
    env = {"k": 2.0, "w": d.z.to_numpy(), "bend": np.tanh} | ({} if kind else {"x": d.x, "y": d.y})
    text = "y ~ top * bend(k * x) / w + pi"
    specification = specify(text, kind and KINDS[kind](d), env=env, update_rule=update_expression)
    inputs = Inputs(specification.formula.right, ("top",))
    data = formula_data(specification, as_formula("y ~ 0"), [inputs])
    used = d.dropna(subset=["y", "z"])
    found = {name: list(value.values) for name, value in inputs.on(data.predictors).items()}
    assert found == {"k": [2], "x": list(used.x), "w": list(used.z), "pi": [np.pi]}
    assert data.design.function("bend") is np.tanh
    assert list(inputs.on(data.design.read({"x": [1, 2], "w": [3, 4]}))["w"].values) == [3, 4]
    again = updated(data.design.specification, {"formula": "~ . + low"}, None)
    assert str(again.formula) == "y ~ top * bend(k * x)/w + pi + low"


FORMS = {
    "name": lambda d: "a",
    "formula": lambda d: "~ a + id",
    "names": lambda d: ["a", "id"],
    "series": lambda d: d.a,
    "array": lambda d: d.a.to_numpy(),
    "list": lambda d: [None if pd.isna(one) else one for one in d.a],
    "table": lambda d: d[["a", "id"]],
    "arrays": lambda d: [d.a, d.id],
    "polars table": lambda d: KINDS["polars"](d[["a", "id"]]),
    "polars series": lambda d: KINDS["polars"](d)["a"],
    "longer": lambda d: pd.concat([pd.Series({0: "p"}), d.a.sort_index()]),
}


@pytest.mark.parametrize("form", FORMS)
def test_clusters_at_the_fit_and_after_it(d, form):
    used = d[d.x > -1].dropna(subset=["y", "a"])
    assert cluster_labels(clustered("y ~ x", d, FORMS[form](d), subset="x > -1")) == list(used.a)
    fit = lm("y ~ x", d, subset="x > -1 & !is.na(a)")
    assert cluster_labels(with_groups(fit.model_data, FORMS[form](d))) == list(used.a)
    with pytest.raises(InputError, match=f"is missing in row '?{d.index[14]}"):
        with_groups(lm("y ~ x", d).model_data, FORMS[form](d))


@pytest.mark.parametrize("kind", KINDS)
def test_clusters_after_the_fit_on_any_table(d, kind):
    data = lm("y ~ z", KINDS[kind](d), subset="x > -1").model_data
    used = d[d.x > -1].dropna(subset=["y", "z"])
    assert cluster_labels(with_groups(data, "~ f + id"), 1) == list(map(str, used.id))
    with pytest.raises(InputError, match="needs a group for every row"):
        with_groups(lm("y ~ z", KINDS[kind](d)).model_data, "~a")
    own = clustered("y ~ z", KINDS[kind](d), "a")
    assert cluster_labels(with_groups(own, "f")) == list(d.dropna(subset=["y", "z", "a"]).f)


def test_clusters_in_a_column_that_came_after_the_fit(d):
    data = lm("y ~ x", d).model_data
    d["late"] = d.f
    assert cluster_labels(with_groups(data, "~late", data_name="d")) == list(d.f.iloc[1:])
    assert cluster_labels(with_groups(data, d.f.to_numpy()[1:])) == list(d.f.iloc[1:])


def test_bad_clusters(d):
    for call in (lambda v: clustered("y ~ x", d, v), lambda v: with_groups(lm("y ~ x", d).model_data, v)):
        with pytest.raises(InputError, match="another order"):
            call(d.f.sort_index())
        with pytest.raises(InputError, match="'cluster' has length 3"):
            call([1, 2, 3])
        with pytest.raises(InputError, match="'firm' is neither"):
            call("~firm")
    with pytest.raises(InputError, match="'cluster' must be a string"):
        clustered("y ~ x", KINDS["dask"](d), d.f)
    with pytest.raises(InputError, match="'cluster' was an array"):
        CLUSTER.on(clustered("y ~ x", d, d.f).design.read(d))


def test_update_changes_clusters(d):
    data = clustered("y ~ x", d, None)
    assert CLUSTER.on(data.predictors) == ()
    for change, expected in [
        ({"cluster": d.f}, d.f),
        ({"formula": "~ . + id"}, d.f),
        ({"cluster": "id"}, d.id),
    ]:
        data = formula_data(updated(data.design.specification, change, None), extras=[CLUSTER])
        assert cluster_labels(data) == list(map(str, expected.iloc[1:]))
    assert updated(data.design.specification, {"cluster": None}, None).groups == {"cluster": None}


@pytest.mark.parametrize("kind", ["pandas", "dask"])
def test_many_integer_groups_are_never_labelled(kind, monkeypatch):
    monkeypatch.setattr("rlike.expressions.coerce.number_texts", None)
    ids = np.random.default_rng(1).permutation(40_000) // 2
    data, [(_, groups)] = mixed(
        specify("y ~ (1 | factor(id))", KINDS[kind](pd.DataFrame({"y": 1.0, "id": ids})))
    )
    assert_array_equal(gathered(data, lambda rows: groups.on(rows)[0].codes), ids)
    assert list(groups.on(data.design.read({"id": [7.0, -1.0]}))[0].codes) == [7, -1]


PAIRS = st.lists(
    st.tuples(st.integers(-128, 127), st.sampled_from([-(2**63), 0, 1, 2**63 - 2, 2**63 - 1])), min_size=1
)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(PAIRS, PAIRS)
def test_groups_are_ranks_of_combinations(old, new):
    def values(pairs):
        first, second = zip(*pairs, strict=True)
        return [Numeric(np.array(first, np.int8)), Numeric(np.array(second, np.int64))]

    ranks = {pair: rank for rank, pair in enumerate(sorted(set(old)))}
    found = grouping_of(("a", "b"), values(old))
    assert list(found.codes) == [ranks[pair] for pair in old]
    assert list(found.levels.match(values(new + old)).codes) == [ranks.get(pair, -1) for pair in new + old]
