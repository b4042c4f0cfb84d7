# The columns, response and weights of a search, as lm would take them, on the rows that count.
subsets_problem <- function(formula, d) {
  if (is.null(d$w)) d$w <- 1
  frame <- model.frame(formula, d, drop.unused.levels = TRUE)
  weights <- d[rownames(frame), "w"]
  cbind(model.matrix(formula, frame)[, -1, drop = FALSE], model.response(frame), weights)[weights > 0, ]
}
