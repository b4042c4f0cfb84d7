"""Every function of the selected, shrunk and component fits, and those that R lacks."""

from tests.benchmarks.catalogue import NO_COUNTERPART, NO_NUMBERS, Call, at_both_sizes, fresh, setups, unsized
from tests.benchmarks.workload import regression_frame

SMALL, LARGE = (150, 12), (30_000, 24)
FITS = """
x, y = d.iloc[:, 1:].to_numpy(), d.y.to_numpy()
three = np.digitize(y, [-2, 2]); counts = np.round(np.exp(y / 9))
set_seed(1); pls = plsr('y ~ .', 6, data=d, validation='CV'); pca = prcomp(x); fit = lm('y ~ .', d)
net = glmnet(x, y); cv = cv_glmnet(x, y); path = lars(x, y); best = regsubsets(x, y)
ridge = lm_ridge('y ~ .', d, lambda_=np.arange(50))
set_seed(1); means = boot(y, lambda y, i: y[i - 1].mean(), R=200)
"""
R_FITS = """
suppressMessages(for (name in c('pls', 'glmnet', 'lars', 'leaps', 'MASS', 'boot', 'FNN'))
  library(name, character.only = TRUE))
x <- as.matrix(d[-1]); y <- d$y; three <- findInterval(y, c(-2, 2)); counts <- round(exp(y / 9))
set.seed(1); pls <- plsr(y ~ ., 6, data = d, validation = 'CV'); pca <- prcomp(x); fit <- lm(y ~ ., d)
net <- glmnet(x, y); cv <- cv.glmnet(x, y); path <- lars(x, y); best <- regsubsets(x, y)
ridge <- lm.ridge(y ~ ., d, lambda = 0:49); gaussian_fit <- glm(y ~ ., data = d)
set.seed(1); means <- boot(y, function(y, i) mean(y[i]), R = 200)
"""


def alone(run):
    return Call(run, NO_NUMBERS, NO_COUNTERPART)


def unsigned(run):
    return Call(run, "abs(result)", r_answer="abs(unclass(result))")


def deviances(run):
    return Call(run, "result.dev_ratio[:20]", r_answer="result$dev.ratio[1:20]", tolerance=1e-3)


COMPONENTS = [
    *(Call(f"{name}(pls)", "result.val", r_answer="drop(result$val)") for name in ("MSEP", "RMSEP", "R2")),
    *(unsigned(f"{name}(pls)") for name in ("scores", "loadings", "loading_weights", "Yscores", "Yloadings")),
    *(unsigned(f"{name}(plsr('y ~ .', 6, data=d))") for name in ("scores", "Yscores")),
    "explvar(pls)",
    "selectNcomp(pls, 'onesigma')",
    Call("set_seed(1) or selectNcomp(pls)", r="{set.seed(1); selectNcomp(pls)}"),
    Call("predict(pls, d, ncomp=3)", r_answer="drop(result)"),
    Call("pcr('y ~ .', 6, data=d)", "coef(result)", r_answer="drop(coef(result))"),
    unsigned("predict(pca, x)"),
    Call("summary(pca)", "result.importance", tolerance=1e-4),
    Call(
        "knn_reg(x[:5000], y=y[:5000], k=5)",
        "result.pred",
        "knn.reg(head(x, 5000), y = head(y, 5000), k = 5)",
    ),
]
PATHS = [
    "predict(net, x, s=0.1)",
    "coef(cv)",
    "predict(cv, x)",
    deviances("glmnet(x, y, alpha=0)"),
    deviances("glmnet(x, y > 0, 'binomial')"),
    deviances("glmnet(x, counts, 'poisson')"),
    deviances("glmnet(x, three, 'multinomial')"),
    Call(
        "set_seed(1) or cv_glmnet(x, y > 0, family='binomial')",
        "result.cvm[:20]",
        "{set.seed(1); cv.glmnet(x, y > 0, family = 'binomial')}",
        "result$cvm[1:20]",
        tolerance=1e-3,
    ),
    Call("predict(path, x, s=0.5, mode='fraction')", "result.fit"),
    Call("summary(path)", "result.Cp"),
    Call(
        "set_seed(1) or cv_lars(x, y, plot_it=False)",
        "result.cv",
        "{set.seed(1); cv.lars(x, y, plot.it = FALSE)}",
    ),
    Call("str(select(ridge))", NO_NUMBERS, "capture.output(select(ridge))"),
    Call("summary(best)", "result.bic"),
    "coef(best, id=3)",
]
RESAMPLING = [
    Call("boot_ci(means, type='perc')", "result.percent"),
    Call(
        "set_seed(1) or boot(y, lambda y, i: y[i - 1].mean(), R=200)",
        "result.t",
        "{set.seed(1); boot(y, function(y, i) mean(y[i]), R = 200)}",
    ),
    Call("cross_validate(fit)", NO_NUMBERS, "cv.glm(d, gaussian_fit, K = 10)"),
]
WITHOUT_COUNTERPART = [
    *map(alone, ("criteria(best)", "stagewise('y ~ .', d)", "bridge('y ~ .', d, q=0.5)")),
    *map(alone, ("bayes_lm('y ~ .', d, q=1, tau=1)", "compare({'lm': fit, 'pls': (pls, 3)}, d)")),
    alone("str(modelsummary([fit]))"),
    unsized("convert_lambda(0.1, 'glmnet', 'lars', y=y)", r=NO_COUNTERPART),
]

SETUPS = setups(FITS, R_FITS, fresh("pls", "pca", "fit", "net", "cv", "path", "best", "ridge", "means"))
CALLS = COMPONENTS + PATHS + RESAMPLING + WITHOUT_COUNTERPART
WORKLOADS = list(at_both_sizes(regression_frame, SMALL, LARGE, *SETUPS, CALLS))
