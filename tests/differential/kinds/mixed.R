# Remedies for lmer.

# Attaching lmerTest would hide R's own step.
delayedAssign("lmer", lmerTest::lmer)
delayedAssign("fixef", lme4::fixef)

# lme4's search stops short, so a simplex finishes it. Rows of weight zero are left out.
with_converged_lmer <- function(case = parent.frame()) {
  case$lmer <- function(...) {
    call <- as.call(c(quote(lmerTest::lmer), as.list(sys.call())[-1]))
    size <- 1
    if (!is.null(call$weights)) {
      call$weights <- quote(ifelse(w > 0, w, NA))
      size <- sqrt(mean(case$d$w))
    }
    criterion <- eval(as.call(c(as.list(call), devFunOnly = TRUE)), parent.frame())
    theta <- as.numeric(environment(criterion)$lower == 0)
    for (round in 1:4) theta <- if (length(theta) == 1) optimize(function(x) criterion(x / size), c(0, 1e3), tol = 1e-10)$minimum else
      optim(theta, function(x) criterion(x / size), control = list(reltol = 1e-15, maxit = 5000))$par
    call$start <- theta / size
    call$control <- lme4::lmerControl(optimizer = function(fn, par, lower, control, ...) list(par = par, fval = fn(par), conv = 0))
    eval(call, parent.frame())
  }
  # At fixed variances, rows of weight zero move nothing, so they come back for their fitted values.
  case$fitted <- function(fit) {
    call <- getCall(fit)
    if (!is.null(call$weights)) call$weights <- quote(w)
    stats::fitted(eval(call, case))
  }
}

# lme4 loses digits to predictors far from zero, and lmerTest's numerical derivatives suit only columns of size one.
# Centring changes a type III test only beside an interaction. R also puts an aliased term last.
with_standardized_lmer <- function(case = parent.frame()) {
  standard <- function(fit, centre, unit) {
    rows <- case$d
    call <- getCall(fit)
    if (!is.null(call$subset)) call$subset <- eval(call$subset, rows)
    for (name in Filter(function(name) is.numeric(rows[[name]]) && sd(rows[[name]], TRUE) > 0, all.vars(terms(fit))[-1]))
      rows[[name]] <- (rows[[name]] - centre * mean(rows[[name]], na.rm = TRUE)) / sd(rows[[name]], TRUE)
    if (!is.null(rows$w)) rows$w <- rows$w / mean(rows$w)
    for (name in intersect(c(all.vars(terms(fit))[1], "o"), names(rows))) rows[[name]] <- rows[[name]] / unit
    call$data <- rows
    list2env(list(d = rows), tight <- new.env())
    with_converged_lmer(tight)
    call[[1]] <- quote(lmer)
    call$start <- call$control <- NULL
    eval(call, tight)
  }
  case$fitted <- function(fit) stats::fitted(standard(fit, TRUE, 1))
  case$anova <- function(fit, type = "III") {
    other <- standard(fit, type == "I" || all(attr(terms(fit), "order") == 1), sd(residuals(fit)))
    stats::anova(other, type = type)[attr(terms(fit), "term.labels"), ]
  }
}
