# Times one R contender, in a process of its own. The twin of timer.py.
setwd(commandArgs(trailingOnly = TRUE))
job <- jsonlite::fromJSON("job.json", simplifyDataFrame = FALSE)

read_value <- function(entry, file) {
  if (entry$kind == "frame") return(list2DF(lapply(entry$columns, read_value, file)))
  if (entry$kind == "scalar") return(entry$value)
  values <- readBin(file, "double", prod(entry$shape))
  if (entry$kind != "array") {
    text <- entry$levels[replace(values + 1, values < 0, NA)]
    return(if (entry$kind == "factor") factor(text, entry$levels) else text)
  }
  if (entry$dtype == "bool") values <- as.logical(values)
  if (length(entry$shape) > 1) dim(values) <- entry$shape
  values
}

# A function that gives the environment after a setup. Codes with the same setup share it.
prepare <- function(stem) {
  file <- file(paste0(stem, ".bin"), "rb")
  on.exit(close(file))
  data <- lapply(jsonlite::fromJSON(paste0(stem, ".json")), read_value, file)
  made <- list()
  function(setup) {
    key <- paste("after", setup)
    if (is.null(made[[key]])) {
      scope <- list2env(data, parent = globalenv())
      eval(str2expression(setup), scope)
      made[[key]] <<- scope
    }
    made[[key]]
  }
}

measure <- function(code, warm, scope) {
  body <- list(str2lang(paste0("{", code$run, "}")))
  as.function(body, warm)()
  run <- as.function(body, scope)
  gc()
  times <- numeric()
  repeats <- 1
  spent <- 0
  while (length(times) < job$most_runs && spent < job$budget * (if (length(times) == 1) 2 else 1)) {
    result <- NULL
    start <- Sys.time() # counts microseconds, where proc.time() counts milliseconds
    for (turn in seq_len(repeats)) result <- run()
    end <- Sys.time()
    seconds <- as.numeric(end) - as.numeric(start)
    spent <- spent + seconds
    times <- c(times, max(seconds, 1e-6) / repeats)
    # Reading that clock takes longer than the quickest calls, so those are timed in runs.
    if (seconds < 5e-5) repeats <- 4 * repeats
  }
  answer <- eval(str2expression(code$answer), list(result = result), scope)
  list(answer = as.double(as.matrix(answer)), seconds = min(times))
}

warm <- prepare("warm")
full <- prepare("data")
status <- 0
for (number in seq_along(job$codes)) {
  code <- job$codes[[number]]
  tryCatch({
    found <- measure(code, warm(code$setup), full(code$setup))
    writeBin(found$answer, paste0("answer", number, ".bin"))
    jsonlite::write_json(found["seconds"], paste0("timing", number, ".json"), auto_unbox = TRUE, digits = NA)
  }, error = function(error) {
    message(code$run, "\n", conditionMessage(error))
    status <<- if (inherits(error, "packageNotFoundError")) job$missing_status else 1
  })
}
quit(status = status)
