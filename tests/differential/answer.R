# Answers the cases in the file CASES with the recorder of tests/parity, and writes them to the file ANSWERS.
source("record.R")
source("../differential/remedies.R")

# Here an error is an answer too.
record_strictly <- record_statement
record_statement <- function(e, env) {
  tryCatch(record_strictly(e, env), error = function(error) {
    if (identical(e[[1]], quote(r_only))) return(NULL)
    code <- if (identical(e[[1]], quote(printed))) e[[2]] else e
    list(r = r_text(e), python = py_statement(code), kind = "error", message = conditionMessage(error))
  })
}

cases <- record_file(Sys.getenv("CASES"), datasets)
writeLines(vapply(cases, toJSON, "", auto_unbox = TRUE, digits = I(15), na = "null"), Sys.getenv("ANSWERS"))
