# Reads cases from the standard input, one JSON string a line, and answers each with the recorder of tests/parity.
source("record.R")
for (file in Sys.glob("../differential/kinds/*.R")) source(file)

# leaps' sequential replacement can cycle for ever, deaf to interrupts, so a child process tries it first.
refuse_endless <- function(e, env) {
  if (!any(grepl("seqrep", deparse(e)))) return()
  trial <- parallel::mcparallel({eval(e, env); TRUE}, mc.set.seed = FALSE, silent = TRUE)
  if (!is.null(parallel::mccollect(trial, wait = FALSE, timeout = 3))) return()
  tools::pskill(trial$pid, tools::SIGKILL)
  suppressWarnings(parallel::mccollect(trial))
  stop("leaps never returns")
}

# A question for a second opinion runs in R alone, so it needs no Python spelling.
spell <- py
py <- function(e) tryCatch(spell(e), error = function(error) "no_python_spelling")

# Here an error is an answer too.
record_strictly <- record_statement
record_statement <- function(e, env) {
  tryCatch({refuse_endless(e, env); record_strictly(e, env)}, error = function(error) {
    if (identical(e[[1]], quote(r_only))) return(NULL)
    code <- if (identical(e[[1]], quote(printed))) e[[2]] else e
    list(r = r_text(e), python = py_statement(code), kind = "error", message = conditionMessage(error))
  })
}

# Replaces a function inside a package by `change` of it, until the case ends.
undo <- list()
override <- function(name, home, change) {
  original <- home[[name]]
  put <- function(value) {
    unlockBinding(name, home)
    home[[name]] <- value
    lockBinding(name, home)
  }
  put(change(original))
  undo <<- c(function() put(original), undo)
}

questions <- file("stdin", "r", encoding = "UTF-8")
path <- tempfile()
while (length(question <- readLines(questions, 1))) {
  writeLines(fromJSON(question), path)
  steps <- record_file(path, datasets)[[1]]$steps
  for (restore in undo) restore()
  undo <- list()
  cat("\nANSWER ", toJSON(steps, auto_unbox = TRUE, digits = I(15), na = "null"), "\n", sep = "")
  flush(stdout())
}
