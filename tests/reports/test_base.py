import contextlib
import copy
import io
import pickle
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from rlike.errors import ArgumentError, InputError
from rlike.reports.anova_table import AnovaTable
from rlike.reports.base import Report
from rlike.reports.htest import HTest
from rlike.rtext import as_nan, format_number


@dataclass(frozen=True, slots=True)
class Mean(Report):
    estimate: float

    def _sections(self, digits, signif_stars):
        yield f"‘é体’ {format_number(self.estimate, digits)}"
        yield ""


@pytest.fixture
def anova():
    columns = {"Df": [1, 8], "F value": [12.5, np.nan], "Pr(>F)": [0.0077, np.nan]}
    return AnovaTable.of(columns, ["x", "Residuals"], ["Response: y"])


def test_a_dataclass_prints_its_sections():
    assert repr(Mean(2 / 3)) == str(Mean(2 / 3)) == "‘é体’ 0.6666667\n"
    assert Mean(2 / 3).format(digits=2) == "‘é体’ 0.67\n"


@pytest.mark.parametrize(
    ("encoding", "expected"), [("ascii", r"'\xe9\u4f53' 1"), ("cp1252", r"'é\u4f53' 1"), ("utf-8", "‘é体’ 1")]
)
def test_prints_on_any_console(encoding, expected):
    console = io.TextIOWrapper(io.BytesIO(), encoding)
    with contextlib.redirect_stdout(console):
        print(Mean(1.0))
    console.seek(0)
    assert console.read().strip() == expected


def test_a_missing_part_suggests_the_full_name():
    with pytest.raises(AttributeError, match="Did you mean 'estimate'"):
        _ = Mean(1.0).est


@pytest.mark.parametrize("digits", [0, 23, 2.5, "3"])
def test_bad_digits_are_refused(digits):
    with pytest.raises(InputError, match="digits"):
        Mean(1.0).format(digits)


def test_an_abbreviated_option_suggests_the_full_name():
    with pytest.raises(ArgumentError, match="signif_stars"):
        Mean(1.0).format(signif=False)


def test_reports_pickle_and_copy(anova):
    anova.iloc[:, 1] = as_nan(anova.iloc[:, 1])
    assert "NaN" in str(anova)
    for report in (Mean(1.0), anova):
        for twin in (pickle.loads(pickle.dumps(report)), copy.deepcopy(report)):
            assert str(twin) == str(report)


def test_an_anova_table_is_a_data_frame(anova):
    assert anova.loc["x", "Pr(>F)"] == 0.0077
    assert anova.Df.tolist() == [1, 8]
    assert type(anova[["Df"]]) is type(anova.T) is type(anova * 2) is pd.DataFrame
    assert "Response: y" in anova._repr_html_()
    assert "Response: y" in anova.to_markdown()


def test_an_edited_anova_table_still_prints(anova):
    anova["note"] = ["large", None]
    assert str(anova).splitlines()[2].split() == ["x", "1", "12.5", "0.0077", "large"]


def test_htest_parts_are_floats_series_or_none():
    test = HTest(method="F", data_name="x", statistics={"F": 2.0}, parameters={"num df": 3, "denom df": 9})
    assert test.statistic == 2.0
    assert test.parameter.to_dict() == {"num df": 3, "denom df": 9}
    assert test.estimate is None
