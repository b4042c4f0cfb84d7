"""Every model with estimates stands in the regression table, and every report goes to Word."""

import docx
import pytest

import rlike
from rlike.inference.estimated import Estimated
from tests.fitters.registry import every_fitter, training_rows


@every_fitter
def test_a_model_stands_beside_a_linear_one(fitter):
    rows = training_rows()
    fit, line = fitter.fit(rows), rlike.lm("y ~ x1", rows)
    if not isinstance(fit, Estimated):
        with pytest.raises(TypeError, match="does not apply"):
            rlike.stargazer(line, fit)
        return
    estimates = fit._estimates()
    values = estimates.values[[name not in fit._table_parts().hidden for name in estimates.names]]
    large = [f"{value:.3f}" for value in values if 0.001 <= abs(value) < 1000]
    for table in (
        rlike.modelsummary([line, fit], statistic="conf.int"),
        rlike.stargazer(line, fit, type="text"),
    ):
        for shown in (str(table), table.to_markdown()):
            assert all(number in shown for number in large)


@every_fitter
def test_a_report_goes_to_word(fitter, tmp_path):
    report = fitter.report(fitter.fit(training_rows()))
    written = "".join(docx.Document(report.to_docx(tmp_path / "fit.docx")).element.body.itertext())
    assert report.format().split()[0] in written
