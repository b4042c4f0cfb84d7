# Times one R contender, in a process of its own. The twin of timer.py.
setwd(commandArgs(trailingOnly = TRUE))
job <- jsonlite::fromJSON("job.json")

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

prepare <- function(stem) {
  file <- file(paste0(stem, ".bin"), "rb")
  on.exit(close(file))
  data <- list2env(lapply(jsonlite::fromJSON(paste0(stem, ".json")), read_value, file), parent = globalenv())
  eval(str2expression(job$setup), data)
  as.function(list(str2lang(paste0("{", job$run, "}"))), data)
}

measure <- function() {
  prepare("warm")()
  run <- prepare("data")
  gc()
  times <- numeric()
  while (length(times) < job$most_runs && sum(times) < job$budget * (if (length(times) == 1) 2 else 1)) {
    result <- NULL
    start <- Sys.time() # counts microseconds, where proc.time() counts milliseconds
    result <- run()
    end <- Sys.time()
    times <- c(times, as.numeric(end) - as.numeric(start))
  }
  answer <- eval(str2expression(job$answer), list(result = result), environment(run))
  writeBin(as.double(as.matrix(answer)), "answer.bin")
  jsonlite::write_json(list(seconds = min(times)), "timing.json", auto_unbox = TRUE, digits = NA)
}

tryCatch(measure(), packageNotFoundError = function(error) {
  message(conditionMessage(error))
  quit(status = job$missing_status)
})
