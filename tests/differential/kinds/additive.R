# Remedies for mgcv's gam.

# Attaching mgcv would mask names that other topics use.
delayedAssign("gam", mgcv::gam)
delayedAssign("negbin", mgcv::negbin)

# Fits with each plain numeric term standardized, which changes no fitted value, and at `sp` if it is given.
with_standardized_gam <- function(sp = NULL, case = parent.frame()) {
  standardized <- function(e) {
    if (is.call(e) && identical(e[[1]], quote(`+`))) return(call("+", standardized(e[[2]]), standardized(e[[3]])))
    x <- if (is.name(e)) case$d[[as.character(e)]]
    if (!is.numeric(x) || !sd(x, TRUE)) e else bquote(I((.(e) - .(mean(x, na.rm = TRUE))) / .(sd(x, TRUE))))
  }
  case$gam <- function(...) {
    call <- as.call(c(mgcv::gam, as.list(sys.call())[-1], list(sp = sp)))
    call[[2]][[3]] <- standardized(call[[2]][[3]])
    eval(call, parent.frame())
  }
}
