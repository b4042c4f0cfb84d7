"""The draws of the differential tester."""

import pytest

from tests.differential.calls import GENERATORS, draw_case, option, verb


@pytest.mark.parametrize("topic", GENERATORS)
def test_a_seed_gives_one_well_formed_case(topic):
    cases = [str(draw_case(topic, seed)) for seed in range(40)]
    assert cases == [str(draw_case(topic, seed)) for seed in range(40)]
    assert len({case.partition("\n")[2] for case in cases}) == 40
    for line in "".join(cases).splitlines():
        assert line.count("(") == line.count(")"), line
        assert line.count("`") % 2 == line.count('"') % 2 == 0, line


@pytest.mark.parametrize(
    "trait",
    ["1e-12 *", "1e+12 *", "weights =", "offset(", "subset =", "twin", ", NA,", "ordered(", "1:3)", "1:819"],
)
def test_the_draws_reach_the_hard_inputs(trait):
    assert any(trait in str(draw_case("lm", seed)) for seed in range(1000))


@pytest.mark.parametrize(
    ("call", "name"),
    [
        ("fit <- cv.glmnet(x, y)", "cv.glmnet"),
        ("print(chosen)", "print"),
        ("printed(summary(fit))", "summary"),
        ("as.numeric(fit$cvm)", "cvm"),
        ("coef(fit)$low", "coef"),
        ("cooks.distance(fit)", "cooks.distance"),
    ],
)
def test_a_call_goes_by_its_function_or_part(call, name):
    assert verb(call) == name


def test_options_are_read_from_a_call():
    call = 'f(x, lambda.min.ratio = 0.1, penalty.factor = c(1, 0.5), family = "poisson")'
    found = [option(call, name, 7) for name in ("ratio", "lambda.min.ratio", "penalty.factor", "family")]
    assert found == [7, 0.1, (1, 0.5), "poisson"]
