"""Least angle and ridge paths.

To give lars's answers from the same data, scikit-learn centres and normalizes x within its time. It runs
with its defaults, and again with a Gram matrix, which is faster.
"""

from tests.benchmarks.workload import Python, R, Rlike, Workload, regression, regression_frame

LARS = "suppressMessages(library(lars))"
NORMALIZED = """
from sklearn.linear_model import lars_path

def normalized(x):
    centred = x - x.mean(axis=0)
    centred /= np.sqrt(np.einsum("ij,ij->j", centred, centred))
    return centred
"""


def scikit_learn(gram):
    run = f"lars_path(normalized(x), y - y.mean(), Gram={gram!r}, method='lasso', max_iter=10_000)"
    return Python(run, "result[0][:10] * len(y)", NORMALIZED)


PATH = Rlike("lars(x, y)", "result.lambda_[:10]")
PATH_PEERS = {
    "R": R("lars(x, y)", "result$lambda[1:10]", LARS),
    "scikit-learn": scikit_learn(None),
    "scikit-learn, Gram": scikit_learn("auto"),
}
WIDE_PEERS = {
    "R": R("lars(x, y, use.Gram = FALSE)", "result$lambda[1:10]", LARS),
}
CV = Rlike("(set_seed(1), cv_lars(x, y, plot_it=False))[1]", "result.cv")
CV_PEERS = {"R": R("{set.seed(1); cv.lars(x, y, plot.it = FALSE)}", "result$cv", LARS)}
RIDGE = Rlike("lm_ridge('y ~ .', d, lambda_=np.arange(100)).GCV")
RIDGE_PEERS = {"R": R("lm.ridge(y ~ ., d, lambda = 0:99)$GCV", setup="library(MASS)")}

SMALL = (263, 19)

WORKLOADS = [
    Workload("lars", regression, (5_000, 300), SMALL, PATH, PATH_PEERS, ratio=2),
    Workload("lars, small", regression, SMALL, SMALL, PATH, {"R": PATH_PEERS["R"]}, ratio=1),
    Workload("lars, wide", regression, (200, 5_000), (30, 100), PATH, WIDE_PEERS, ratio=2),
    Workload("cv_lars", regression, (5_000, 100), SMALL, CV, CV_PEERS, ratio=2),
    Workload("lm_ridge, small", regression_frame, SMALL, SMALL, RIDGE, RIDGE_PEERS, ratio=1),
    Workload("lm_ridge, tall", regression_frame, (100_000, 100), SMALL, RIDGE, RIDGE_PEERS, ratio=2),
]
