# Records R's summaries of random data frames and of their columns.
#   Rscript tests/reports/record_columns.R tests/reports/columns.jsonl.gz [cases] [seed]
arguments <- commandArgs(TRUE)
count <- if (length(arguments) > 1) as.integer(arguments[2]) else 40
set.seed(if (length(arguments) > 2) as.integer(arguments[3]) else 1)
options(width = 80)
invisible(Sys.setlocale("LC_CTYPE", "C.UTF-8"))

pick <- function(...) list(...)[[sample(...length(), 1)]]
words <- function(n) {
  make.unique(replicate(n, paste(sample(c(letters, "é", "体"), sample(pick(3, 9, 25), 1), TRUE), collapse = "")))
}
kinds <- list(
  number = function(n) rnorm(n, pick(0, 0, 30)) * 10^(runif(1, -12, 12) * pick(0.3, 1) + rnorm(n) * pick(0, 0, 3)),
  decimal = function(n) round(rnorm(n, pick(0, 4)) * 10^sample(0:5, 1), sample(0:3, 1)),
  whole = function(n) sample(pick(5, 1000, 3e6), n, TRUE),
  logical = function(n) runif(n) < pick(0.5, 1),
  factor = function(n) { levels <- words(sample(10, 1)); factor(sample(levels, n, TRUE), levels) },
  text = function(n) words(n),
  date = function(n) as.Date("1960-01-01") + sample(20000, n, TRUE),
  time = function(n) as.POSIXct("2020-01-01", tz = "UTC") + sample(1e7, n, TRUE)
)

out <- gzfile(arguments[1], "w")
for (i in seq_len(count)) {
  rows <- pick(2, 5, 12, 30)
  chosen <- sample(names(kinds), sample(7, 1), TRUE, c(3, 3, 1, 1, 2, 1, 1, 1))
  frame <- lapply(chosen, function(kind) {
    x <- kinds[[kind]](rows)
    # R prints tiny numbers as zeros if some are missing, and rlike does not.
    if (kind == "number" && abs(x[1]) < 1e-4) x else replace(x, c(FALSE, runif(rows - 1) < pick(0, 0.4)), NA)
  })
  frame <- data.frame(setNames(frame, words(length(chosen))), check.names = FALSE)
  columns <- lapply(seq_along(frame), function(j) {
    x <- frame[[j]]
    list(name = names(frame)[j], kind = chosen[j], levels = I(as.character(levels(x))),
         values = I(if (is.double(x)) sprintf("%a", as.double(x)) else x), want = capture.output(summary(x)))
  })
  case <- list(columns = columns, want = capture.output(summary(frame)))
  writeLines(jsonlite::toJSON(case, auto_unbox = TRUE, na = "null"), out, useBytes = TRUE)
}
close(out)
