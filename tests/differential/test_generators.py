"""The parts of the differential tester that need no R."""

import numpy as np
import pytest

from rlike import data, lars
from tests.differential import proofs
from tests.differential.calls import GENERATORS, draw_case
from tests.differential.kinds.table import UNEXPLAINED, kind_of
from tests.differential.remedies import NUDGES
from tests.differential.running import outcomes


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


@pytest.mark.parametrize(("printed", "is_noise"), [("a 3e-17 2.5", True), ("a 3e-17 2.6", False)])
def test_noise_in_one_number_does_not_excuse_another(printed, is_noise):
    def recording(text):
        return {
            "tol": 1e-8,
            "steps": [{"r": "", "python": f"print({printed!r})", "kind": "run", "text": [text]}],
        }

    case = draw_case("lm", 0)._replace(setup=[], calls=["print(x)"])
    (outcome,) = outcomes(case, recording("a 1e-17 2.5"))
    outcome.opinions = dict.fromkeys(NUDGES, recording("a 2e-17 2.5"))
    assert (kind_of(outcome) != UNEXPLAINED) == is_noise


def test_the_proofs_reject_wrong_answers():
    cars = data("mtcars")
    x, y = cars[["wt", "hp", "qsec"]], cars["mpg"]
    path = lars(x, y).coef().to_numpy()
    verdicts = [
        proofs.is_least_angle_path(x, y, found, "", True, True) for found in (path, path[:-1], 0.9 * path)
    ]
    assert verdicts == [True, False, False]
    subsets = proofs.Subsets(x, y, np.ones(32), True)
    singles = [(np.eye(3, dtype=bool)[[at]], subsets.rss([[at]])) for at in range(3)]
    assert [subsets.confirm(*single, "exhaustive", []) for single in singles] == [True, False, False]
