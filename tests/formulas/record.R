# Records what R's terms, update, drop.scope, add.scope, deparse and model.matrix make of random input.
# Usage: Rscript tests/formulas/record.R tests/formulas/recorded.jsonl [count] [seed]
arguments <- c(commandArgs(TRUE), NA, NA)
count <- if (is.na(arguments[2])) 150 else as.integer(arguments[2])
set.seed(if (is.na(arguments[3])) 1 else as.integer(arguments[3]))
invisible(Sys.setlocale("LC_CTYPE", "C.UTF-8"))

pick <- function(...) { choices <- c(...); choices[sample.int(length(choices), 1)] }
one_line <- function(e) paste(trimws(deparse(e, 500, backtick = TRUE)), collapse = " ")
columns <- c("a", "y", "b", "c d")
frame <- as.data.frame(as.list(setNames(1:4, columns)), check.names = FALSE)

VARIABLES <- c("a", "b", "`c d`", "e", "f", "log(a)", "I(b**2L)", "poly(e,2)")

model <- function(depth, dot = TRUE, variables = VARIABLES) {
  if (depth == 0 || runif(1) < 0.15) return(pick(variables, if (dot) "."))
  part <- function() { text <- model(depth - 1, dot, variables); if (runif(1) < 0.5) paste0("(", text, ")") else text }
  switch(pick(rep("binary", 12), "power", "power", "intercept", "unary"),
    binary = paste(part(), pick("+", "+", "+", "+", "-", "*", "*", ":", ":", "/", "%in%"), part()),
    power = paste0("((", part(), "+", part(), ")^", pick(2, 2, 3, 4), ")"),
    intercept = paste0("(", pick("", "0 +", "1 +", "-1 +"), part(), pick("+ 0", "- 1", "+ 1", "- 0"), ")"),
    unary = paste0("(", pick("-", "+"), part(), ")"))
}
formula_text <- function(depth, dot = TRUE)
  paste(pick("y", "y", "log(y)", "cbind(y, b)", if (!dot) ""), "~", model(depth, dot),
        pick("", "", "", "", "+ offset(w)"))

terms_case <- function() {
  text <- formula_text(pick(2, 3, 4))
  # R warns of a fault of its own when a name that is not in the data follows a dot.
  t <- tryCatch(terms(as.formula(text), data = frame), warning = function(warning) NULL)
  if (is.null(t)) return(terms_case())
  list(kind = "terms", text = text, formula = I(deparse(formula(t))),
       variables = I(vapply(as.list(attr(t, "variables"))[-1], one_line, "")),
       labels = I(attr(t, "term.labels")), intercept = attr(t, "intercept"),
       offsets = I(as.integer(attr(t, "offset"))), factors = paste(attr(t, "factors"), collapse = ""))
}

update_case <- function() {
  old <- formula_text(2, dot = FALSE)
  # R keeps an offset that is removed, and rlike does not.
  right <- model(2, dot = !grepl("offset", old))
  new <- paste(pick(".", ".", "", "sqrt(.)", "z", ".^2"), "~", pick(". +", ". -", ". *", ""), right)
  list(kind = "update", old = old, new = new, formula = one_line(update(as.formula(old), as.formula(new))))
}

scope_case <- function() {
  upper <- terms(as.formula(paste("~ g +", model(3, dot = FALSE))))
  within <- function(t) {
    labels <- attr(t, "term.labels")
    terms(reformulate(sample(c("1", labels[runif(length(labels)) < 0.6]))))
  }
  now <- within(upper)
  lower <- within(now)
  list(kind = "scope", lower = one_line(formula(lower)), now = one_line(formula(now)),
       upper = one_line(formula(upper)), free = I(drop.scope(now)), drop = I(drop.scope(now, lower)),
       add = I(add.scope(now, upper)))
}

expression_text <- function(depth) {
  if (depth == 0 || runif(1) < 0.1)
    return(pick("x", "Sepal.Length", "größe", "`a b`", "TRUE", "NA", "2L", "0x1F", "'it\\'s'", '"a\\tb\\""',
                "a_rather_long_name", "'日本語'", sprintf("%.*g", pick(1:17), 10^runif(1, -8, 18))))
  part <- function() expression_text(depth - 1)
  some <- function() paste(replicate(pick(1:4), paste(pick("", "", "k =", "`k 2` ="), part())), collapse = ",")
  switch(pick(rep("binary", 6), "call", "call", "unary", "bracket", "index"),
    binary = paste(part(), pick("+", "+", "-", "*", "/", "^", "**", ":", "%%", "%/%", "%in%", "%*%", "<", "==",
                                "&", "&&", "|", "||", "~"), part()),
    call = paste0(pick("f", "log", "splines::ns", "`g h`"), "(", some(), ")"),
    unary = paste(pick("-", "-", "+", "!", "!", "~"), part()),
    bracket = paste0("(", part(), ")"),
    index = paste0(pick("d", "f(x)", "d$x"), pick("$y", paste0("[", some(), ", ]"), paste0("[[", part(), "]]"))))
}

# The tree in prefix form, which shows how the operators were grouped.
prefix <- function(e) {
  if (!is.call(e)) return("_")
  paste0(gsub("`", "", one_line(e[[1]])), "{", paste(vapply(as.list(e)[-1], prefix, ""), collapse = ""), "}")
}

deparse_case <- function() {
  text <- expression_text(pick(2, 3, 4))
  e <- tryCatch(str2lang(text), error = function(error) NULL)
  cutoff <- pick(20, 60, 60)
  if (is.null(e)) return(list(kind = "invalid", text = text))
  list(kind = "deparse", text = text, tree = prefix(e), cutoff = cutoff,
       lines = I(deparse(e, cutoff, backtick = TRUE)))
}

i <- 1:40
rows <- data.frame(y = cos(i), x = sin(i) + 2, n = (i * 7) %% 5, gaps = ifelse(i %% 9 == 0, NA, sqrt(i)),
                   g = c("b", "A", "c")[i %% 3 + 1], `h 1` = factor(i %/% 2 %% 2, 2:0), l = i %% 7 < 3,
                   o = ordered(i %/% 14), check.names = FALSE)
COLUMNS <- c(rep(c("x", "n", "gaps", "g", "`h 1`", "l", "o"), 3), "log(x)", "poly(x, 2L)", "poly(x, 1)",
             "factor(n)", "(x > 2)", "splines::ns(x, 2)", "scale(gaps)", "cut(x, 3)", "cbind(x, n)",
             "cbind(x + 1, k = n)", "C(o, contr.sum)", "is.na(gaps)", "interaction(g, l)", "offset(x)")

matrix_case <- function() {
  text <- paste("y ~", model(pick(1, 2, 3), FALSE, COLUMNS), pick("", "", "- 1"))
  x <- model.matrix(as.formula(text), rows)
  if (ncol(x) > 30 || grepl("-.*offset", text)) return(matrix_case())
  list(kind = "matrix", text = text, columns = I(as.character(colnames(x))),
       sums = I(signif(unname(colSums(x * sqrt(as.numeric(rownames(x))))), 10)))
}

makers <- c(terms_case, update_case, scope_case, deparse_case, matrix_case)
cases <- lapply(rep(makers, each = count), function(make) make())
writeLines(vapply(cases, jsonlite::toJSON, "", auto_unbox = TRUE, digits = NA), arguments[1], useBytes = TRUE)
