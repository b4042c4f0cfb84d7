import pytest

from rlike import data, polr, simulate
from rlike.errors import InputError


def test_polr_draws_the_classes_that_r_draws():
    drawn = simulate(polr("Sat ~ Infl + Freq", data("housing")), 2, seed=1)[:12]
    assert (drawn.sim_1.cat.codes + 1).tolist() == [1, 2, 2, 3, 1, 3, 3, 2, 3, 1, 1, 1]
    assert (drawn.sim_2.cat.codes + 1).tolist() == [2, 1, 2, 3, 3, 2, 3, 3, 2, 3, 2, 1]


def test_rows_that_stand_for_several_cases_are_refused():
    with pytest.raises(InputError, match="weights"):
        simulate(polr("Sat ~ Infl", data("housing"), weights="Freq"))
