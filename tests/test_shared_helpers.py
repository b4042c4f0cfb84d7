"""What several families read or print in one way: lists of names, list headings and REML comparisons."""

import numpy as np
import pandas as pd
import pytest

import rlike as rl
from rlike.errors import InputError

cars, sleep = rl.data("mtcars"), rl.data("sleepstudy")


@pytest.mark.parametrize("container", [np.array, pd.Index, pd.Series, tuple])
def test_names_come_in_any_container(container):
    fit, absorbed = rl.lm("mpg ~ wt + hp + qsec", cars), rl.feols("mpg ~ wt + hp + qsec | cyl", cars)
    names = container(["wt", "hp"])
    assert list(rl.coeftable(fit, keep=names).index) == ["wt", "hp"]
    assert [term.label for term in rl.etable(absorbed, drop=names).terms] == ["qsec"]
    assert len(rl.dredge(fit, fixed=names)) == 2
    assert list(rl.r2(absorbed, container(["r2", "ar2"])).index) == ["r2", "ar2"]


@pytest.mark.parametrize(("name", "heading"), [("a.b", "$a.b"), ("_a", "$`_a`")])
def test_a_list_heading_has_backticks_where_r_needs_them(name, heading):
    fit = rl.feols(f"mpg ~ wt | `{name}`", cars.assign(**{name: cars.cyl}))
    assert str(rl.fixef(fit)).splitlines()[0] == heading


def test_reml_fits_compare_however_an_interaction_is_spelled():
    rows = sleep.assign(odd=sleep.Days % 2)
    small = rl.lmer("Reaction ~ Days * odd + (1 | Subject)", rows)
    large = rl.lmer("Reaction ~ odd * Days + (Days | Subject)", rows)
    ratio = 2 * (rl.logLik(large) - rl.logLik(small))
    assert rl.anova(small, large, refit=False)["Chisq"].iloc[1] == pytest.approx(ratio)
    assert len(rl.model_sel(small, large)) == 2
    other = rl.lmer("Reaction ~ Days + (1 | Subject)", rows)
    for compare in (rl.lrtest, rl.model_sel, lambda *fits: rl.anova(*fits, refit=False)):
        with pytest.raises(InputError, match="same fixed effects"):
            compare(small, other)


def test_a_mixed_model_is_told_how_to_get_an_r_squared_from_dredge():
    fit = rl.lmer("Reaction ~ Days + (1 | Subject)", sleep, REML=False)
    with pytest.raises(InputError, match="r_squaredGLMM"):
        rl.dredge(fit, extra="R^2")
    table = rl.dredge(fit, extra={"R2m": lambda fit: rl.r_squaredGLMM(fit).iloc[0, 0]})
    assert table["R2m"].iloc[0] == pytest.approx(rl.r_squaredGLMM(fit).iloc[0, 0])


def test_marginal_means_of_several_quantiles_name_the_cause():
    with pytest.raises(InputError, match="one 'tau'"):
        rl.emmeans(rl.rq("stack.loss ~ Air.Flow", [0.3, 0.6], rl.data("stackloss")), "Air.Flow")
