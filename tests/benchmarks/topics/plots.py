"""Every plot, drawn and saved as a PNG of the same size on both sides."""

from tests.benchmarks.catalogue import NO_COUNTERPART, NO_NUMBERS, Call, at_both_sizes, setups
from tests.benchmarks.workload import regression_frame

SMALL, LARGE = (150, 4), (30_000, 4)
SAVING = """
import io, tempfile, matplotlib
matplotlib.use('agg')
from matplotlib import pyplot

def saved(_):
    figure = pyplot.gcf()
    figure.set_size_inches(7, 7)
    figure.savefig(io.BytesIO(), dpi=100)
    pyplot.close('all')
"""
SETUP = """
x, y, a = d.iloc[:, 1:], d.y, d.x1; fit = lm('y ~ .', d); line = lm('y ~ x1', d); pca = prcomp(x)
pls = plsr('y ~ .', 3, data=d, validation='CV'); net = glmnet(x, y); cv = cv_glmnet(x, y)
path = lars(x, y); curve = cv_lars(x, y, plot_it=False); best = regsubsets(x, y); smooth = lowess(a, y)
ridge = lm_ridge('y ~ .', d, lambda_=10); page = tempfile.NamedTemporaryFile(suffix='.html')
"""
R_SETUP = """
suppressMessages(for (name in c('pls', 'glmnet', 'lars', 'leaps', 'car'))
  library(name, character.only = TRUE))
x <- as.matrix(d[-1]); y <- d$y; a <- d$x1; fit <- lm(y ~ ., d); line <- lm(y ~ x1, d); pca <- prcomp(x)
pls <- plsr(y ~ ., 3, data = d, validation = 'CV'); net <- glmnet(x, y); cv <- cv.glmnet(x, y)
path <- lars(x, y); curve <- cv.lars(x, y, plot.it = FALSE); best <- regsubsets(x, y); smooth <- lowess(a, y)
file <- tempfile()
"""


def drawing(run, r=None, sized=True):
    return Call(run, NO_NUMBERS, r, sized=sized)


def added(first, second):
    return drawing(f"({first}, {second})", f"{first}; {second}")


OF_ROWS = [
    *("plot(a, y)", "pairs(d)", "avPlot(fit, 'x1')", "avPlots(fit)", "biplot(pca)"),
    *("predplot(pls)", "scoreplot(pls)"),
]
OF_MODELS = [
    *("screeplot(pca)", "validationplot(pls)", "coefplot(pls)", "loadingplot(pls)", "corrplot(pls)"),
    *("plot(net)", "plot(cv)", "plot(path)", "plotCVLars(curve)", "plot(best)"),
]
CALLS = [
    *map(drawing, OF_ROWS),
    drawing("plot(fit)", "par(mfrow = c(2, 2)); plot(fit)"),
    drawing("termplot(fit, partial_resid=True)", "par(mfrow = c(2, 2)); termplot(fit, partial.resid = TRUE)"),
    added("plot(a, y)", "abline(line)"),
    added("plot(a, y)", "lines(smooth)"),
    added("plot(a, y)", "points(y, a)"),
    added("qqnorm(y)", "qqline(y)"),
    *(drawing(run, sized=False) for run in OF_MODELS),
    *(
        drawing(run, NO_COUNTERPART)
        for run in ("plot_bands(line)", "shrinkageplot(ridge)", "report(fit, page.name)")
    ),
]

SETUPS = setups(
    SAVING + SETUP, R_SETUP, run="saved({})", r_run="png(file, 700, 700, res = 100); {}; dev.off()"
)
WORKLOADS = list(at_both_sizes(regression_frame, SMALL, LARGE, *SETUPS, CALLS))
