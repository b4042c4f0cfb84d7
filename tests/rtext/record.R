# Records how R prints random numbers, vectors and tables.
#   Rscript tests/rtext/record.R tests/rtext/recorded.jsonl.gz [cases of each kind] [seed]
arguments <- commandArgs(TRUE)
count <- if (length(arguments) > 1) as.integer(arguments[2]) else 100
set.seed(if (length(arguments) > 2) as.integer(arguments[3]) else 1)
options(width = 80, useFancyQuotes = TRUE, warn = -1)
invisible(Sys.setlocale("LC_CTYPE", "C.UTF-8"))

pick <- function(...) list(...)[[sample(...length(), 1)]]
coin <- function(p = 0.5) runif(1) < p
shown <- function(code) I(capture.output(code))
exact <- function(x) I(sprintf("%a", as.double(x)))
by_column <- function(x, convert) lapply(seq_len(ncol(x)), function(j) convert(unname(x[, j])))

numbers <- function(n, special = TRUE) {
  centre <- pick(0, 0, runif(1, -6, 8), runif(1, -20, 20), runif(1, -300, 300), pick(-99, 99))
  x <- rnorm(n) * 10^pmin(pmax(centre + rnorm(n) * pick(0, 0.5, 2, 2, 60), -300), 300)
  kept <- sample(1:8, n, TRUE)
  x <- switch(sample(6, 1), x, x, abs(x),
    as.numeric(sprintf("%.*e", kept - 1L, x)),
    as.numeric(sub("e", "5e", sprintf("%.*e", kept, x))),  # decimal ties
    10^round(log10(abs(x))) * (1 - sample(0:9, n, TRUE) * 10^-kept))  # just under a power of ten
  if (special && coin(0.3)) x[sample(n, 1)] <- pick(NA, NaN, Inf, -Inf, 0, 0)
  x
}
p_values <- function(n) {
  p <- runif(n)^pick(1, 3, 10, 60)
  if (coin(0.3)) p[sample(n, 1)] <- pick(NA, NaN, 0, 1, 0.1, 0.05, 0.01, 0.001, 1e-4, 1e-20)
  p
}
words <- function(n, longest = pick(3, 8, 20, 45)) {
  alphabet <- c(letters, if (coin(0.3)) c("é", "e\u0301", "体", "重", "\\", "\n", "\"", "_", "\t", "\001"))
  replicate(n, paste(sample(alphabet, sample(longest, 1), TRUE), collapse = ""))
}

kinds <- list(
  format = function() {
    x <- numbers(sample(6, 1)); digits <- pick(1, 2, 3, 4, 5, 7, 7, 10, 15); nsmall <- pick(0, 0, 2)
    list(x = exact(x), digits = digits, nsmall = nsmall, want = I(format(x, digits = digits, nsmall = nsmall)))
  },
  as_character = function() {
    x <- numbers(4, FALSE)
    list(x = exact(x), want = I(as.character(x)))
  },
  round = function() {
    x <- numbers(6); digits <- pick(sample(-3:8, 1), sample(0:9, 1) - round(log10(abs(numbers(1, FALSE)))))
    if (is.finite(log10(abs(x[1]))) && coin(0.7)) digits <- sample(-1:16, 1) - floor(log10(abs(x[1])))
    list(x = exact(x), digits = digits, want = exact(round(x, digits)))
  },
  signif = function() {
    x <- numbers(6); digits <- sample(0:10, 1)
    list(x = exact(x), digits = digits, want = exact(signif(x, digits)))
  },
  zapsmall = function() {
    x <- numbers(4); digits <- sample(1:8, 1)
    list(x = exact(x), digits = digits, want = exact(zapsmall(x, digits)))
  },
  format_c = function() {
    x <- numbers(1); digits <- pick(1, 4, 4, 6); width <- pick(NULL, NULL, 1, 9, -9); format <- pick("g", "g", "e", "f")
    list(x = exact(x), digits = digits, width = width, format = format,
         want = if (is.null(width)) formatC(x, digits = digits, format = format)
                else formatC(x, width = width, digits = digits, format = format))
  },
  format_pval = function() {
    x <- p_values(sample(5, 1)); digits <- sample(8, 1); eps <- pick(.Machine$double.eps, .Machine$double.eps, 1e-4)
    list(x = exact(x), digits = digits, eps = exact(eps), want = I(format.pval(x, digits, eps)))
  },
  vector = function() {
    x <- numbers(pick(1, 3, 9, 10, 25)); digits <- sample(3:7, 1); gap <- pick(1, 2)
    names <- if (coin(0.7)) I(words(length(x)))
    list(x = exact(x), names = names, digits = digits, gap = gap,
         want = shown(print(setNames(x, names), digits = digits, print.gap = gap)))
  },
  text_vector = function() {
    x <- words(sample(12, 1)); names <- if (coin()) I(words(length(x))); quote <- coin()
    list(cells = I(x), names = names, quote = quote, want = shown(print(setNames(x, names), quote = quote)))
  },
  matrix = function() {
    rows <- pick(1, 2, 3, 9, 10); columns <- sample(if (rows > 3) 2 else 11, 1)
    x <- matrix(replicate(columns, numbers(rows)), rows)
    row_names <- if (coin(0.8)) I(words(rows)); column_names <- if (coin(0.8)) I(words(columns))
    titles <- if (length(row_names) && length(column_names) && coin(0.3)) letters[1:2]
    if (length(titles)) titles <- strrep(titles, sample(0:12, 2))
    dimnames(x) <- setNames(list(row_names, column_names), titles)
    digits <- sample(3:7, 1); gap <- pick(1, 1, 2); na <- pick("NA", "", "-")
    list(columns = by_column(x, exact), row_names = row_names, column_names = column_names, titles = titles,
         digits = digits, gap = gap, na = na, want = shown(print(x, digits = digits, print.gap = gap, na.print = na)))
  },
  text_matrix = function() {
    rows <- sample(3, 1); columns <- sample(9, 1)
    row_names <- if (coin(0.8)) I(words(rows)); column_names <- if (coin(0.8)) I(words(columns))
    x <- matrix(words(rows * columns), rows, dimnames = list(row_names, column_names))
    # No report prints text under "[,1]" to the right, where R alone would put that label left.
    right <- length(column_names) && coin(); quote <- coin(); gap <- pick(1, 1, 2)
    list(columns = by_column(x, I), row_names = row_names, column_names = column_names, right = right, quote = quote,
         gap = gap, want = shown(print(x, right = right, quote = quote, print.gap = gap)))
  },
  frame = function() {
    rows <- sample(4, 1); gaps <- function(x) replace(x, runif(rows) < 0.2, NA)
    x <- data.frame(numbers(rows), gaps(sample(2e5, rows)), gaps(runif(rows) < 0.5), gaps(words(rows)))
    dimnames(x) <- list(make.unique(words(rows)), make.unique(words(4)))
    digits <- sample(3:7, 1); row_names <- coin(0.7)
    list(x = exact(x[[1]]), whole = I(x[[2]]), logical = I(x[[3]]), text = I(x[[4]]), index = I(rownames(x)),
         names = names(x), digits = digits, row_names = row_names,
         want = shown(print(x, digits = digits, row.names = row_names)))
  },
  strwrap = function() {
    n <- sample(25, 1)
    text <- paste0(words(n), sample(c(rep(" ", 9), "  ", ". ", ".  ", "?)  ", "\n", "\n\n"), n, TRUE), collapse = "")
    text <- paste("A", trimws(gsub("\001", "", text))); width <- pick(72, 72, 30); indent <- pick(0, 2); exdent <- pick(0, 4)
    list(text = text, width = width, indent = indent, exdent = exdent,
         want = I(strwrap(text, width, indent, exdent, prefix = "\t")))
  },
  coefmat = function() {
    rows <- sample(5, 1); estimate <- numbers(rows); error <- abs(estimate * rnorm(rows)) * 10^rnorm(rows, -0.5)
    x <- cbind(Estimate = estimate, "Std. Error" = error, "t value" = estimate / error, "Pr(>|t|)" = p_values(rows))
    rownames(x) <- words(rows)
    if (coin(0.2)) x[sample(rows, 1), ] <- NA
    if (coin(0.1)) x <- x[, 1:3, drop = FALSE]
    digits <- pick(2, 3, 4, 4, 5, 7); stars <- coin(0.8); na <- pick("NA", "")
    list(columns = by_column(x, exact), row_names = I(rownames(x)), column_names = colnames(x), digits = digits,
         stars = stars, na = na, want = shown(printCoefmat(x, digits, stars, na.print = na)))
  },
  anova = function() {
    rows <- sample(2:5, 1)
    names <- pick(c("Df", "Sum Sq", "Mean Sq", "F value", "Pr(>F)"), c("Df", "Sum of Sq", "RSS", "AIC"),
                  c("Res.Df", "RSS", "Df", "Sum of Sq", "F", "Pr(>F)"), c("Df", "Sum of Sq", "RSS", "Cp"),
                  c("Df", "Deviance", "Resid. Df", "Resid. Dev", "Pr(>Chi)"), c("LR Chisq", "Df", "Pr(>Chisq)"),
                  c("Df", "Deviance", "AIC", "LRT", "Pr(>Chi)"), c("Res.Df", "Df", "Chisq", "Pr(>Chisq)"))
    x <- sapply(names, function(name) {
      if (grepl("Df", name)) sample(pick(9, 500, 2e6), rows) else if (grepl("Pr", name)) p_values(rows) else numbers(rows)
    })
    x[sample(rows, 1), runif(ncol(x)) < 0.5] <- NA
    rownames(x) <- make.unique(words(rows)); digits <- pick(5, 5, 3, 7); stars <- coin(0.8)
    heading <- pick(NULL, c("Table\n", "Response: y"))
    table <- structure(as.data.frame(x), heading = heading, class = c("anova", "data.frame"))
    list(columns = by_column(x, exact), row_names = rownames(x), column_names = names, digits = digits, stars = stars,
         heading = I(as.character(heading)), want = shown(print(table, digits = digits, signif.stars = stars)))
  },
  htest = function() {
    named <- function(n) if (n) setNames(numbers(n), make.unique(gsub("[^a-z]", "x", words(n, 12))))
    test <- list(statistic = named(1), parameter = named(sample(0:2, 1)), estimate = named(sample(0:2, 1)),
                 null.value = named(sample(0:2, 1)), p.value = runif(1)^pick(1, 10, 60),
                 alternative = pick(NULL, "two.sided", "less", "greater"), data.name = "x and y",
                 conf.int = if (coin()) structure(numbers(2), conf.level = pick(0.9, 0.95, 0.995)),
                 method = paste(gsub("[^a-z]", "x", words(sample(14, 1), 9)), collapse = " "))
    digits <- pick(7, 7, 4)
    parts <- lapply(test[1:4], function(x) list(names = I(as.character(names(x))), x = exact(x)))
    c(parts, list(p = exact(test$p.value), alternative = test$alternative, method = test$method, digits = digits,
                  conf_int = exact(test$conf.int), conf_level = attr(test$conf.int, "conf.level"),
                  want = shown(print(structure(test, class = "htest"), digits = digits))))
  }
)

out <- gzfile(arguments[1], "w")
for (kind in names(kinds)) for (i in seq_len(count)) {
  case <- c(kind = kind, kinds[[kind]]())
  writeLines(jsonlite::toJSON(case, auto_unbox = TRUE, null = "null", na = "null", digits = NA), out, useBytes = TRUE)
}
close(out)
