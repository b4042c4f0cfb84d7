import pytest

import rlike as rl

FIT = rl.aov("breaks ~ wool", rl.data("warpbreaks"))


@pytest.mark.parametrize("make", [rl.anova, rl.summary, rl.coeftest])
def test_a_copy_prints_alike_and_takes_a_column_of_notes(make):
    table = make(FIT)
    copied = table.copy()
    assert str(copied) == str(table)
    copied["note"] = "checked"
    assert str(copied).count("checked") == len(table)
    assert "checked" not in str(table)
    assert rl.tidy(copied)["p.value"].equals(rl.tidy(table)["p.value"])
