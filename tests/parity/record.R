# Stores each statement of each case with its Python spelling and R's answer. Started by record.py.
arguments <- commandArgs(trailingOnly = TRUE)
SHIMMED <- strsplit(arguments[1], ",")[[1]]
TOPIC <- arguments[2]

PACKAGES <- c("jsonlite", "splines", "MASS", "leaps", "glmnet", "pls", "lars", "boot", "car", "FNN",
              "lmtest", "sandwich", "broom")
attach_all <- function(packages) {
  for (package in packages) suppressPackageStartupMessages(library(package, character.only = TRUE))
}
attach_all(PACKAGES)
options(width = 80, useFancyQuotes = TRUE)
invisible(Sys.setlocale("LC_CTYPE", "C.UTF-8"))
pdf(NULL)
source("spelling.R")

# leaps reads its Call off the stack, so under eval() it stores the wrong one. Restore the console's.
regsubsets <- function(x, ...) {
  call <- sys.call()
  call[[1]] <- quote(leaps::regsubsets)
  fit <- eval(call, parent.frame())
  call[[1]] <- quote(regsubsets.formula)
  fit$call <- if (inherits(x, "formula")) call
  fit
}

load_datasets <- function(folder) {
  catalogue <- fromJSON(file.path(folder, "catalogue.json"))
  sets <- Map(function(name, entry) {
    frame <- read.csv(file.path(folder, paste0(name, ".csv")), row.names = 1)
    for (column in names(entry$factors)) {
      spec <- entry$factors[[column]]
      frame[[column]] <- factor(frame[[column]], levels = spec$levels, ordered = spec$ordered)
    }
    frame
  }, names(catalogue), catalogue)
  list2env(sets, parent = globalenv())
}

# A vector or matrix as its values by row, its shape and its labels.
describe <- function(value) {
  if (inherits(value, "Matrix")) value <- as.matrix(value)
  if (is.factor(value)) value <- setNames(as.character(value), names(value))
  if (is.data.frame(value)) {
    value <- as.data.frame(value)
    if (!all(vapply(value, is.numeric, TRUE))) stop("take the columns of a mixed data frame one by one")
    value <- as.matrix(value)
  }
  if (!is.atomic(value) || is.null(value)) stop("not a vector or matrix: ", class(value)[1])
  if (is.array(value)) value <- drop(value)
  if (length(dim(value)) > 2) stop("more than two dimensions")
  flat <- if (is.matrix(value)) t(value) else value
  labels <- if (is.matrix(value)) dimnames(value) else list(names(value))
  flat <- as.vector(unclass(flat))
  list(is_text = is.character(flat),
       values = I(if (is.character(flat)) flat else ifelse(is.na(flat), "nan", sprintf("%.15g", as.numeric(flat)))),
       shape = I(if (is.matrix(value)) dim(value) else length(value)),
       labels = lapply(unname(labels), function(l) if (is.null(l)) NA else I(l)))
}

record_statement <- function(e, env) {
  head <- if (is.call(e)) as.character(e[[1]])[1] else ""
  step <- list(r = r_text(e))
  run <- function(code) {
    text <- capture.output(value <- suppressMessages(suppressWarnings(eval(code, env))))
    list(text = I(text), value = value)
  }
  switch(head,
    r_only = { run(e[[2]]); NULL },
    python = c(step, python = e[[2]], kind = "run", list(text = I(character()))),
    fails = , warns = c(step, python = py(e[[2]]), kind = head, list(mentions = I(eval(e[[3]])))),
    same = c(step, python = py(e[[2]]), kind = "value", describe(run(e[[3]])$value)),
    "<-" = , print = , set.seed = c(step, python = py_statement(e), kind = "run", run(e)["text"]),
    printed = c(step, python = py(e[[2]]), kind = "shown", run(e[[2]])["text"]),
    c(step, python = py(e), kind = "value", describe(run(e)$value))
  )
}

record_file <- function(path, datasets) {
  lines <- readLines(path)
  attach_all(unlist(strsplit(sub("^# library: ", "", grep("^# library: ", lines, value = TRUE)), " +")))
  case_of_line <- cumsum(startsWith(lines, "## "))
  lapply(seq_len(max(case_of_line)), function(k) {
    body <- lines[case_of_line == k]
    tolerance <- regmatches(body[1], regexec("tol=(\\S+)", body[1]))[[1]][2]
    name <- trimws(sub("tol=\\S+( near)?", "", substring(body[1], 4)))
    env <- new.env(parent = datasets)
    steps <- tryCatch(
      lapply(parse(text = body, keep.source = FALSE), record_statement, env),
      error = function(err) stop(basename(path), ": ", name, ": ", conditionMessage(err), call. = FALSE))
    c(list(name = name, tol = if (is.na(tolerance)) 1e-8 else as.numeric(tolerance),
           steps = Filter(Negate(is.null), steps)),
      if (grepl("tol=\\S+ near", body[1])) list(near = TRUE))
  })
}

datasets <- load_datasets("../../rlike/datasets")
if (!is.na(TOPIC)) {
  cases <- record_file(sprintf("cases/%s.R", TOPIC), datasets)
  json <- vapply(cases, toJSON, "", auto_unbox = TRUE, digits = I(15), na = "null")
  writeLines(json, sprintf("recorded/%s.jsonl", TOPIC))
  cat(TOPIC, ": ", length(cases), " cases\n", sep = "")
}
