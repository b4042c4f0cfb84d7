"""The everyday plots, drawn and saved as in plots.py. Those that summarize the rows get more of them."""

from tests.benchmarks.catalogue import at_both_sizes, setups
from tests.benchmarks.topics.plots import SAVING, SMALL, added, drawing
from tests.benchmarks.workload import regression_frame

SETUP = """
y, a = d.y, d.x1; f, g = cut(d.x2, 6), cut(d.x3, 3); counts = table(g, f); band = d.iloc[:, 1:].cumsum()
"""
R_SETUP = """
y <- d$y; a <- d$x1; f <- cut(d$x2, 6); g <- cut(d$x3, 3); counts <- table(g, f)
band <- sapply(d[-1], cumsum); file <- tempfile()
"""
SUMMARIES = [
    *map(drawing, ("hist(y)", "boxplot('y ~ f')", "plot('g ~ f')", "interaction_plot(f, g, y)", "acf(y)")),
    drawing("plot(density(y))"),
    drawing("barplot(counts)", sized=False),
]
ADDITIONS = [
    added("hist(y)", "rug(y)"),
    added("plot(a, y)", "title('Title')"),
    added("plot(a, y)", "legend('top', 'data', pch=1)"),
    added("plot(a, y)", "text(0, 0, 'origin')"),
    added("plot(seq(1, length(y)), y)", "matlines(seq(1, length(y)), band)"),
]

SETUPS = setups(
    SAVING + SETUP, R_SETUP, run="saved({})", r_run="png(file, 700, 700, res = 100); {}; dev.off()"
)
WORKLOADS = [
    *at_both_sizes(regression_frame, SMALL, (5_000_000, 3), *SETUPS, SUMMARIES),
    *at_both_sizes(regression_frame, SMALL, (100_000, 3), *SETUPS, ADDITIONS),
]
