"""R's common functions that rlike leaves to others, and what to use in Python.

The one table here gives the errors, and the manual's page, which `python -m rlike.signposts` prints.
"""

import dis
from types import FrameType

SIGNPOSTS: dict[str, dict[str, str]] = {
    "Groups and loops": {
        "tapply by": 'pandas\' `d.groupby("g").y.agg(f)`, or `aggregate`',
        "ave": 'pandas\' `d.groupby("g").y.transform(f)`',
        "split": 'pandas\' `dict(list(d.groupby("g")))`',
        "apply sweep": "pandas' `d.apply(f, axis=0)`, or NumPy's broadcasting",
        "sapply lapply vapply mapply replicate": "a list comprehension, such as `[f(x) for x in items]`",
        "do.call": "`f(*args, **options)`",
        "colMeans colSums rowMeans rowSums": "pandas' `d.mean(axis=0)` and `d.sum(axis=1)`",
    },
    "Wrangling": {
        "subset filter": "pandas' `d.query(\"x > 0\")` or `d[d.x > 0]`, or a fit's `subset=`",
        "transform within mutate": "pandas' `d.assign(z=d.x * 2)`",
        "attach detach": "`data=d` in a call, and `d.x` elsewhere",
        "group_by summarise summarize": 'pandas\' `d.groupby("g").agg(...)`',
        "arrange order sort rank": 'pandas\' `d.sort_values("x")` and `x.rank()`',
        "merge left_join inner_join full_join": 'pandas\' `a.merge(b, on="key", how="left")`',
        "rbind bind_rows": "pandas' `pd.concat([a, b])`",
        "reshape melt dcast pivot_longer pivot_wider": "pandas' `d.melt(...)` and `d.pivot(...)`",
        "colnames rownames": "pandas' `d.columns` and `d.index`",
        "unique duplicated": "pandas' `x.unique()` and `d.duplicated()`",
        "is.na complete.cases": "pandas' `x.isna()` and `d.notna().all(axis=1)`",
        "as.numeric as.integer as.character": "pandas' `pd.to_numeric(x)` and `x.astype(str)`",
        "as.data.frame tibble": "`data_frame`, or pandas' `pd.DataFrame(x)`",
        "as.Date": "pandas' `pd.to_datetime(x)`",
        "glimpse tail View": "pandas' `d.info()` and `d.tail()`",
        "ifelse which": "NumPy's `np.where(test, a, b)`, and `np.flatnonzero(test)`, which counts from 0",
        "paste paste0 sprintf cat": "an f-string, and `print`",
        "grepl gsub substr": "pandas' `x.str.contains`, `x.str.replace` and `x.str.slice`",
        "write.csv write.table": "pandas' `d.to_csv(path)`",
        "library require install.packages": "`from rlike import *`, which covers every package in rlike",
    },
    "Mathematics": {
        "matrix as.matrix diag outer": 'NumPy\'s `np.reshape(x, shape, order="F")`, `np.diag` and `np.outer`',
        "solve eigen svd chol qr det": "`numpy.linalg`",
        "cumsum cumprod diff": "NumPy's `np.cumsum`, `np.cumprod` and `np.diff`",
        "optim optimize nlm nlminb uniroot": "`scipy.optimize`",
        "integrate": "`scipy.integrate.quad`",
        "approx spline": "NumPy's `np.interp`, or `scipy.interpolate`",
        "ecdf": "`scipy.stats.ecdf`",
        "rweibull rlnorm rcauchy rgeom rhyper rmultinom": "`scipy.stats`, whose draws are not R's",
    },
    "Machine learning": {
        "randomForest ranger": "scikit-learn's `RandomForestRegressor` or `RandomForestClassifier`",
        "rpart tree ctree": "scikit-learn's `DecisionTreeRegressor` or `DecisionTreeClassifier`",
        "gbm xgboost": "scikit-learn's `HistGradientBoostingRegressor`, or the xgboost package",
        "svm": "scikit-learn's `SVC` or `SVR`",
        "naiveBayes": "scikit-learn's `GaussianNB`",
        "nnet": "scikit-learn's `MLPRegressor` or `MLPClassifier`",
        "knn": "scikit-learn's `KNeighborsClassifier`, or `knn_reg` for a numeric response",
        "kmeans": "scikit-learn's `KMeans`",
        "hclust cutree dist": "`scipy.cluster.hierarchy` and `scipy.spatial.distance.pdist`",
        "factanal": "scikit-learn's `FactorAnalysis`",
        "trainControl createDataPartition": "`cross_validate` and `sample`, or `sklearn.model_selection`",
        "confusionMatrix": "`table`, or `sklearn.metrics`",
    },
    "Other models": {
        "ts": "a pandas Series with a `PeriodIndex`",
        "arima auto.arima forecast HoltWinters stl": "`statsmodels.tsa`",
        "Box.test adf.test ccf": "statsmodels' `acorr_ljungbox`, `adfuller` and `ccf`",
        "geeglm": "statsmodels' `GEE`",
        "mice": "statsmodels' `MICE`, or scikit-learn's `IterativeImputer`",
        "brm stan_glm": "the Bambi package, or `bayes_lm` for a linear model",
    },
    "Plots": {
        "par layout": "matplotlib's `figure, axes = pyplot.subplots(1, 2)`, then `ax=axes[0]`",
        "png pdf dev.off ggsave": "`figure.savefig(path)` on the Figure that a plot returns",
        "ggplot qplot": "the plotnine package",
        "curve matplot": '`plot` with `type="l"`, then `lines` or `matlines`',
        "axis mtext segments arrows polygon rect": "matplotlib's methods of `figure.axes[0]`",
        "image contour persp heatmap pie": "matplotlib's `imshow`, `contour`, `plot_surface` and `pie`",
    },
}
_ADVICE = {
    name.replace(".", "_"): advice
    for group in SIGNPOSTS.values()
    for names, advice in group.items()
    for name in names.split()
}


def signpost(name: str) -> str:
    """What to use in place of an R function, under R's spelling or Python's, or "" if nothing is listed."""
    advice = _ADVICE.get(name.replace(".", "_"))
    return f"rlike leaves R's {name}() to others. In Python, use {advice}." if advice else ""


def refuse(name: str, caller: FrameType) -> None:
    """Raises the error for `rlike.name`, if it has a signpost."""
    if message := signpost(name):
        # `from rlike import name` would replace the words of an AttributeError with its own.
        is_import = caller.f_code.co_code[caller.f_lasti] == dis.opmap["IMPORT_FROM"]
        raise (ImportError if is_import else AttributeError)(message)


def page() -> str:
    """The text of docs/elsewhere.md."""
    lines = [
        "# What to use for the rest of R",
        "",
        "rlike covers regression and what surrounds it. Asking it for a name below raises an error with the",
        "same advice: `rlike.tapply`, `from rlike import randomForest`, or a call in a formula. A few,",
        "such as `ifelse`, do work inside [formulas](formulas.md).",
        "`python -m rlike.signposts` prints this page.",
    ]
    for heading, group in SIGNPOSTS.items():
        lines += ["", f"## {heading}", "", "| R | In Python, use |", "| --- | --- |"]
        lines += [f"| `{'`, `'.join(names.split())}` | {advice} |" for names, advice in group.items()]
    return "\n".join(lines)


if __name__ == "__main__":
    print(page())
