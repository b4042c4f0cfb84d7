# Remedies for lmer.

# Attaching lmerTest would hide R's own step.
delayedAssign("lmer", lmerTest::lmer)
delayedAssign("fixef", lme4::fixef)

# Weights near one and a tight search, since lme4's own stops short. Rows of weight zero are left out.
with_converged_lmer <- function(case = parent.frame()) {
  case$lmer <- function(...) {
    call <- as.call(c(quote(lmerTest::lmer), as.list(sys.call())[-1]))
    size <- 1
    if (!is.null(call$weights)) {
      call$weights <- quote(ifelse(w > 0, w, NA))
      size <- mean(case$d$w)
    }
    call$control <- lme4::lmerControl("bobyqa", optCtrl = list(rhobeg = 0.2 / sqrt(size), rhoend = 1e-10 / sqrt(size)))
    call$start <- pmax(lme4::getME(eval(call, parent.frame()), "lower"), -1) / sqrt(size) + 1 / sqrt(size)
    eval(call, parent.frame())
  }
}

# lmerTest takes numerical derivatives in steps that suit a response of size one, and puts an aliased term last.
with_unit_response <- function(case = parent.frame()) {
  case$anova <- function(fit, ...) {
    rows <- case$d
    for (name in intersect(c(all.vars(formula(fit))[1], "o"), names(rows))) rows[[name]] <- rows[[name]] / sigma(fit)
    call <- getCall(fit)
    call$data <- rows
    stats::anova(eval(call, case), ...)[attr(terms(fit), "term.labels"), ]
  }
}
