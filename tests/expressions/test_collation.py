import string

import numpy as np
import pytest

from rlike.expressions.collation import collated, collation_order

# Each list is sorted as R sorts it with ICU's en_US collation.
SORTED = [
    list(" _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789aAbBzZ"),
    ["Aarau", "bern", "essen", "Évian", "Fulda", "Zurich"],
    ["10", "2", "a", "A", "a b", "a_b", "a-b", "a1", "ab", "aB", "Ab"],
    ["cote", "Cote", "coté", "côte", "côté"],
    ["Lodz", "Łódź", "Lyon", "Oslo", "Øst", "Strasse", "Straße", "Strat", "z", "α", "я", "中"],
]


@pytest.mark.parametrize("texts", SORTED)
def test_english_order(texts):
    assert list(collated(reversed(texts))) == texts


@pytest.mark.parametrize("alphabet", [string.printable[:95], "aAbB _"])
def test_many_identifiers_sort_as_a_few_do(alphabet):
    rng = np.random.default_rng(0)
    texts = sorted({"".join(rng.choice(list(alphabet), rng.integers(12))) for _ in range(2000)})
    assert tuple(texts[place] for place in collation_order(texts)) == collated(texts)
