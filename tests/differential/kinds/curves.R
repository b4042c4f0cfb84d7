# Remedies for the smoothers.

# As in rlike, gam is mgcv's unless a term is spelled as only the gam package spells it.
gam <- function(formula, ...) {
  call <- sys.call()
  call[[1]] <- quote(mgcv::gam)
  if (grepl("\\blo\\(|\\bs\\(\\w+, (df|spar|[0-9])", deparse1(formula))) {
    call[[1]] <- quote(gam::gam)
    list2env(list(s = gam::s, lo = gam::lo), parent.frame())
  }
  eval(call, parent.frame())
}

# Takes the traces by brute force, over the rows of positive weight.
with_counted_rows <- function(case = parent.frame()) {
  case$loess <- function(...) {
    call <- as.call(c(stats::loess, as.list(sys.call())[-1]))
    fit <- eval(call, parent.frame())
    used <- which(fit$weights > 0)
    settings <- fit$pars[c("span", "degree", "normalize", "surface")]
    smoothed <- function(y) fitted(do.call(stats::loess, c(list(y ~ fit$x, weights = fit$weights), settings)))
    hat <- sapply(used, function(row) smoothed(as.numeric(seq_len(fit$n) == row))[used])
    fit$enp <- sum(hat^2)
    fit$s <- fit$s * sqrt(fit$one.delta / sum((diag(length(used)) - hat)^2))
    fit
  }
}

with_reached_df <- function(case = parent.frame()) {
  case$smooth.spline <- function(..., df) {
    at <- function(spar) stats::smooth.spline(..., spar = spar)
    near <- stats::smooth.spline(..., df = df)$spar
    at(uniroot(function(spar) at(spar)$df - df, near + c(-0.01, 0.01), extendInt = "yes", tol = 1e-12)$root)
  }
}

# Goes on from R's solution with central differences.
with_polished_nls <- function(case = parent.frame()) {
  case$nls <- function(...) {
    call <- as.call(c(stats::nls, as.list(sys.call())[-1]))
    call$start <- coef(eval(call, parent.frame()))
    call$algorithm <- NULL
    call$control <- nls.control(tol = 1e-9, warnOnly = TRUE, nDcentral = TRUE)
    eval(call, parent.frame())
  }
}

# Gives each s(x, df) the spar at which it has just that df, by Newton's method.
with_reached_nl_df <- function(case = parent.frame()) {
  case$gam <- function(formula, ...) {
    call <- as.call(c(globalenv()$gam, as.list(sys.call())[-1], epsilon = 1e-12, bf.epsilon = 1e-14))
    parts <- attr(terms(formula), "term.labels")
    by_df <- grep("^s\\(\\w+, (df = )?[0-9]+\\)", parts)
    wanted <- as.numeric(gsub("\\D", "", parts[by_df])) - 1
    at <- function(spar) {
      parts[by_df] <- sprintf("%s, spar = %.12f)", sub(",.*", "", parts[by_df]), spar)
      call[[2]] <- reformulate(parts, formula[[2]], env = case)
      eval(call, case)
    }
    spar <- rep(0.9, length(by_df))
    for (step in seq_len(7 * any(by_df))) {
      gaps <- sapply(c(0, 1e-3), function(move) log(at(spar + move)$nl.df[by_df] / wanted), simplify = FALSE)
      spar <- spar - 1e-3 * gaps[[1]] / (gaps[[2]] - gaps[[1]])
    }
    at(spar)
  }
}
