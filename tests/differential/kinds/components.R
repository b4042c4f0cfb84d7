# Remedies for pcr and plsr.

# Passes every call of pcr and plsr through `change`, which gets the call and a function that runs one.
around_fitters <- function(change, case) for (name in c("pcr", "plsr")) local({
  inner <- mget(name, case, ifnotfound = list(NULL))[[1]]
  qualified <- call("::", quote(pls), as.name(name))
  fitter <- if (is.null(inner)) qualified else inner
  case[[name]] <- function(...) change(sys.call(), function(call) eval(replace(call, 1, list(fitter)), case))
})

# The rows of a fit, as lm takes them.
rows_of <- function(call, case = parent.frame()) {
  call <- call[c(1, 2, which(names(call) %in% c("data", "subset")))]
  eval(replace(call, 1, list(quote(model.frame))), case)
}

# lm drops the levels that its rows do not use. pls keeps them as columns of zeros.
without_unused_levels <- function(case = parent.frame()) around_fitters(function(call, run) {
  used <- rows_of(call, case)
  for (name in names(used)) if (is.character(used[[name]]) || is.factor(used[[name]])) {
    kept <- levels(droplevels(as.factor(used[[name]])))
    case$d[[name]] <- factor(case$d[[name]], kept, ordered = is.ordered(used[[name]]))
  }
  case$new <- case$d[rownames(case$new), ]
  run(call)
}, case)

column_rank <- function(x) {
  x <- x[, apply(x, 2, function(column) diff(range(column)) > 0), drop = FALSE]
  sizes <- svd(scale(x))$d
  sum(sizes > 1e-9 * sizes[1])
}

up_to_the_rank <- function(case = parent.frame()) around_fitters(function(call, run) {
  seed <- .Random.seed
  fit <- run(replace(call, "validation", "none"))
  assign(".Random.seed", seed, globalenv())
  rank <- column_rank(model.matrix(fit))
  run(if (rank < fit$ncomp) replace(call, "ncomp", rank) else call)
}, case)

spread_ratio <- function(fit) {
  spreads <- apply(model.matrix(fit), 2, sd)
  max(spreads) / min(spreads[spreads > 0])
}
