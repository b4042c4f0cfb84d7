# Answers the cases in the file CASES with the recorder of tests/parity, and writes them to the file ANSWERS.
source("record.R")
source("../differential/remedies.R")

# leaps' sequential replacement can cycle for ever, deaf to interrupts, so a child process tries it first.
refuse_endless <- function(e, env) {
  if (!any(grepl("seqrep", deparse(e)))) return()
  trial <- parallel::mcparallel({eval(e, env); TRUE}, mc.set.seed = FALSE, silent = TRUE)
  if (!is.null(parallel::mccollect(trial, wait = FALSE, timeout = 3))) return()
  tools::pskill(trial$pid, tools::SIGKILL)
  suppressWarnings(parallel::mccollect(trial))
  stop("leaps never returns")
}

# Here an error is an answer too.
record_strictly <- record_statement
record_statement <- function(e, env) {
  tryCatch({refuse_endless(e, env); record_strictly(e, env)}, error = function(error) {
    if (identical(e[[1]], quote(r_only))) return(NULL)
    code <- if (identical(e[[1]], quote(printed))) e[[2]] else e
    list(r = r_text(e), python = py_statement(code), kind = "error", message = conditionMessage(error))
  })
}

cases <- record_file(Sys.getenv("CASES"), datasets)
writeLines(vapply(cases, toJSON, "", auto_unbox = TRUE, digits = I(15), na = "null"), Sys.getenv("ANSWERS"))
