"""Random numbers, vectors and tables against R's own output, which record.R stored."""

import gzip
import json
import math
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from rlike import rtext
from rlike.arrays import TEXT
from rlike.reports.anova_table import AnovaTable
from rlike.reports.export import as_text
from rlike.reports.htest import HTest


def floats(texts):
    special = {"NA": math.nan, "NaN": rtext.NAN}
    return np.array([special[text] if text in special else float.fromhex(text) for text in texts])


def matrix_of(case):
    return np.array([floats(column) for column in case.columns]).T


def frame(case):
    columns = [
        floats(case.x),
        pd.array(case.whole, "Int64"),
        pd.array(case.logical, "boolean"),
        pd.array(case.text, TEXT),
    ]
    data = pd.DataFrame(dict(zip(case.names, columns, strict=True)), index=case.index)
    return rtext.frame_table(data, case.digits, row_names=case.row_names).lines()


def coefmat(case):
    parts = rtext.coefficient_table(
        matrix_of(case), case.row_names, case.column_names, case.digits, case.stars, na=case.na
    )
    return as_text(parts).split("\n")


def anova(case):
    columns = dict(zip(case.column_names, map(floats, case.columns), strict=True))
    return AnovaTable.of(columns, case.row_names, case.heading).format(case.digits, case.stars).split("\n")


def htest(case):
    def named(key):
        part = getattr(case, key)
        return dict(zip(part["names"], floats(part["x"]), strict=True))

    test = HTest(
        method=case.method,
        data_name="x and y",
        p_value=floats(case.p)[0],
        statistics=named("statistic"),
        parameters=named("parameter"),
        estimates=named("estimate"),
        null_values=named("null.value"),
        alternative=case.alternative,
        conf_int=tuple(floats(case.conf_int)) or None,
        conf_level=case.conf_level,
    )
    return test.format(case.digits).split("\n")


TEXTS = {
    "format": lambda c: rtext.format_numbers(floats(c.x), c.digits, c.nsmall),
    "as_character": lambda c: [rtext.as_character(x) for x in floats(c.x)],
    "format_c": lambda c: rtext.format_c(floats(c.x)[0], c.digits, c.width, c.format),
    "format_pval": lambda c: rtext.format_pvals(floats(c.x), c.digits, floats(c.eps)[0]),
    "vector": lambda c: rtext.numeric_vector(floats(c.x), c.names, c.digits, gap=c.gap).lines(),
    "text_vector": lambda c: rtext.Vector(c.cells, c.names, quote=c.quote).lines(),
    "matrix": lambda c: rtext.numeric_table(
        matrix_of(c), c.row_names, c.column_names, c.digits, gap=c.gap, na=c.na, titles=c.titles
    ).lines(),
    "text_matrix": lambda c: rtext.Table(
        c.columns, c.row_names, c.column_names, c.right, c.gap, c.quote
    ).lines(),
    "strwrap": lambda c: rtext.strwrap(c.text, c.width, c.indent, c.exdent, "\t"),
    "frame": frame,
    "coefmat": coefmat,
    "anova": anova,
    "htest": htest,
}
ROUNDERS = {"round": rtext.round_to, "signif": rtext.signif, "zapsmall": rtext.zapsmall}


def read_cases(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [SimpleNamespace(**json.loads(line)) for line in lines]


def cases_of(kind):
    cases = [case for case in CASES if case.kind == kind]
    assert cases
    return cases


CASES = read_cases(Path(__file__).with_name("recorded.jsonl.gz"))


@pytest.mark.parametrize("kind", TEXTS)
def test_text_is_rs(kind):
    for case in cases_of(kind):
        assert TEXTS[kind](case) == case.want, case


@pytest.mark.parametrize("kind", ROUNDERS)
def test_rounding_is_rs_to_the_last_bit(kind):
    for case in cases_of(kind):
        np.testing.assert_array_equal(
            ROUNDERS[kind](floats(case.x), case.digits), floats(case.want), str(case)
        )
