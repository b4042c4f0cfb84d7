"""What a type checker must see. mypy checks this file; in strict mode an unneeded `ignore` is an error."""

from typing import assert_type

import pandas as pd

from rlike import (
    AIC,
    anova,
    coef,
    data,
    fitted,
    glm,
    glmnet,
    lm,
    predict,
    resid,
    sigma,
    summary,
    update,
    vcov,
)
from rlike.base.column_summary import ColumnSummary, FrameSummary
from rlike.models.linear.fit import LinearFit
from rlike.regression.prediction import Prediction
from rlike.reports.anova_table import AnovaTable


def usage() -> None:
    cars = data("mtcars")
    fit = lm("mpg ~ wt", data=cars)
    logistic = glm("am ~ wt", family="binomial", data=cars)
    net = glmnet("mpg ~ .", data=cars)

    assert_type(summary(fit).r_squared, float)
    assert_type(summary(logistic, dispersion=2).coefficients, pd.DataFrame)
    assert_type(summary(cars), FrameSummary)
    assert_type(summary(fitted(fit)), ColumnSummary)
    assert_type(coef(fit), "pd.Series[float]")
    assert_type(coef(summary(fit)), pd.DataFrame)
    coef(net, s=0.1).round(2)
    assert_type(vcov(fit, complete=False), pd.DataFrame)
    assert_type(fitted(fit), "pd.Series[float]")
    assert_type(resid(logistic, type="pearson"), "pd.Series[float]")
    assert_type(predict(fit, cars), "pd.Series[float]")
    assert_type(predict(logistic, cars, type="response"), "pd.Series[float]")
    assert_type(predict(fit, cars, interval="prediction", level=0.9), pd.DataFrame)
    assert_type(predict(logistic, cars, se_fit=True), Prediction)
    assert_type(anova(fit, update(fit, ". ~ . + hp"), test="F"), AnovaTable)
    assert_type(update(fit, subset="cyl > 4"), LinearFit)
    assert_type(AIC(fit), float)
    assert_type(AIC(fit, fit), pd.DataFrame)
    assert_type(sigma(fit), float)
    predict(fit, cars, interval="pred")
    predict(fit, cars, type="terms", terms="wt")
    predict(net, newx=cars, s=0.1)
    resid(fit, "partial")

    print(summary(fit).r_square)  # type: ignore[attr-defined]
    predict(fit, cars, intervl="prediction")  # type: ignore[call-arg]
    coef(fit, s=0.1)  # type: ignore[call-overload]
    anova(fit, dispersion=2)  # type: ignore[call-arg]
