"""Every function of plain data: vectors, factors, frames, formulas, distributions, draws, tests and files."""

import numpy as np

from tests.benchmarks.catalogue import NO_NUMBERS, Call, at_both_sizes, setups, unsized
from tests.benchmarks.topics.everyday import SMALL, mixed

LARGE = (500_000, 8)


def columns(rng, rows, predictors):
    d = mixed(rng, rows, predictors)["d"]
    return {"d": d, "n": rows, "u": rng.uniform(size=rows), "rows": rng.integers(1, rows + 1, rows // 2)}


SETUP = """
a, b, w, f, site = d.x1, d.x2, d.w, d.f, d.site; words = site.astype(str); few = a[:5000]
whole, numbers = d.drop(columns='gappy'), d.iloc[:, :9]; labels = ['x1', 'x2', 'log(w)']; u = pd.Series(u)
"""
R_SETUP = """
library(splines); a <- d$x1; b <- d$x2; w <- d$w; f <- d$f; site <- d$site; words <- as.character(site)
few <- head(a, 5000); whole <- d[names(d) != 'gappy']; numbers <- d[1:9]; labels <- c('x1', 'x2', 'log(w)')
"""
CODES = "pd.Categorical(result).codes + 1", None, "as.integer(result)"


def drawn(run, r=None):
    return Call(f"set_seed(1) or {run}", r=f"{{set.seed(1); {r or run}}}")


VECTORS = [
    *(f"{name}(a)" for name in ("mean", "sd", "var", "which_min", "which_max")),
    *("cov(numbers)", "cor(a, b)", "scale(numbers)", "c(a, b)", "rep(a, 3)", "seq(0, 1, length_out=n)"),
    *("poly(a, 3)", "ns(a, 4)", "bs(a, 5)"),
    Call("lowess(a, b)", "result.y"),
]
FACTORS = [
    *(Call(run, *CODES) for run in ("factor(words)", "as_factor(words)", "ordered(words)", "cut(a, 5)")),
    *(Call(run, *CODES) for run in ("relevel(site, 'site003')", "droplevels(site)")),
    unsized("levels(f)"),
    unsized("contrasts(f)", "result"),
    *(unsized(f"contr_{name}(5)", "result") for name in ("treatment", "sum", "helmert", "poly", "SAS")),
]
FRAMES = [
    *(unsized(f"{name}(d)", "result") for name in ("dim", "nrow", "ncol")),
    unsized("length(a)", "result"),
    unsized("names(d)"),
    unsized("head(d)", "result.y"),
    unsized("na_pass(d)"),
    unsized("data('mtcars')", "result.mpg", "{data(mtcars, envir = environment()); mtcars}"),
    Call("data_frame(a=a, b=b, f=f)", "result.b"),
    Call("slice_rows(d, rows)", "result.y", "d[rows, ]"),
    *(Call(run, "result.y") for run in ("na_omit(d)", "na_exclude(d)", "na_fail(whole)")),
    Call("model_frame('y ~ log(w) + f + gappy', d)", "result.y"),
    Call("summary(d)", NO_NUMBERS),
    unsized("as_formula('y ~ x1 * f')", r="as.formula('y ~ x1 * f')"),
    unsized("reformulate(labels, 'y')"),
    unsized("terms('y ~ (x1 + x2 + f)^2')"),
]
DISTRIBUTIONS = [
    *("dnorm(a)", "pnorm(a)", "qnorm(u)", "dt(a, 12)", "pt(a, 12)", "qt(u, 12)"),
    *("df(w, 3, 40)", "pf(w, 3, 40)", "qf(u, 3, 40)", "dchisq(w, 3)", "pchisq(w, 3)", "qchisq(u, 3)"),
    *(
        unsized(run, "result")
        for run in ("pnorm(1.96)", "qt(0.975, 58)", "pf(1.67, 4, 58, lower_tail=False)")
    ),
]
DRAWS = [
    unsized("set_seed(1)"),
    *map(drawn, ("runif(n)", "rnorm(n)", "rbinom(n, 1, u)", "rbinom(n, 20, 0.3)", "sample(n)")),
    drawn("sample(a, n, True)", "sample(a, n, TRUE)"),
    drawn("sample_int(n, n / 2)", "sample.int(n, n / 2)"),
]
TESTS = [
    *(Call(run, "result.statistic") for run in ("t_test(a, b)", "var_test(a, b)", "cor_test(a, b)")),
    Call("cor_test(a, b, method='spearman')", "result.estimate"),
    Call("shapiro_test(few)", "result.statistic"),
]
CALLS = VECTORS + FACTORS + FRAMES + DISTRIBUTIONS + DRAWS + TESTS


def rounded(rng, rows, predictors):
    d = mixed(rng, rows, predictors)["d"]
    return {"d": d.assign(**np.round(d.select_dtypes("number"), 6))}


# Each side writes its own files. R's data files are R's to write, so rlike's side asks it for them.
WRITE = """
import os, subprocess, tempfile
folder = tempfile.TemporaryDirectory()
commas, semicolons, tabs, spaces, rds, rdata = (os.path.join(folder.name, name) for name in 'abcdef')
for path, sep, dec in (commas, ',', '.'), (semicolons, ';', ','), (tabs, '\\t', '.'), (spaces, ' ', '.'):
    d.to_csv(path, sep=sep, decimal=dec, index=False, na_rep='NA')
save = 'a <- commandArgs(TRUE); d <- read.csv(a[1], stringsAsFactors = TRUE);'
save += 'saveRDS(d, a[2]); save(d, file = a[3])'
subprocess.run([os.environ.get('RSCRIPT', 'Rscript'), '-e', save, commas, rds, rdata], check=True)
"""
R_WRITE = """
write.csv(d, commas <- tempfile(), quote = FALSE, row.names = FALSE)
write.csv2(d, semicolons <- tempfile(), quote = FALSE, row.names = FALSE)
write.table(d, tabs <- tempfile(), quote = FALSE, sep = '\\t', row.names = FALSE)
write.table(d, spaces <- tempfile(), quote = FALSE, row.names = FALSE)
saveRDS(d, rds <- tempfile()); save(d, file = rdata <- tempfile())
"""
FILES = [
    *(
        Call(run, "result.y")
        for run in ("read_csv(commas)", "read_csv2(semicolons)", "read_delim(tabs)", "readRDS(rds)")
    ),
    Call("read_table(spaces, header=True)", "result.y"),
    Call("saveRDS(d, rdata + '.rds')", "d.y", "saveRDS(d, paste0(rdata, '.rds'))", "d$y"),
    Call("load(rdata)", "result['d'].y", "{load(rdata); d}", "result$y"),
]

WORKLOADS = [
    *at_both_sizes(columns, SMALL, LARGE, *setups(SETUP, R_SETUP), CALLS),
    *at_both_sizes(rounded, SMALL, (100_000, 8), *setups(WRITE, R_WRITE), FILES),
]
