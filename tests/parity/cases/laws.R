# Distributions, and draws over each branch of their algorithms. The last runif shows where the stream stands.

## counts: tails, quantiles and logs tol=1e-9
k <- c(-2, 0, 1, 2.5, 7, 12, 13, Inf, NA)
p <- c(0, 1e-200, 1e-12, 0.3, 0.5, 0.999, 1, NA)
c(dbinom(c(0, 3, 12, 13), 12, 0.4), dbinom(0:1, 1, c(0, 1)), pbinom(k, 12, 0.4), pbinom(k, 12, 0.4, lower.tail = FALSE))
c(qbinom(p, 900, 0.7), qbinom(p, 900, 0.7, lower.tail = FALSE), qbinom(p, 5, 0), qbinom(-500, 4000, 0.5, log.p = TRUE))
c(ppois(k, 3.3), ppois(k, 3.3, lower.tail = FALSE), qpois(p, 0.02), qpois(p, 750), qpois(p, 750, lower.tail = FALSE))
qpois(ppois(0:20, 6.5, lower.tail = FALSE), 6.5, lower.tail = FALSE)
qbinom(0.4, 10:15, c(0.1, 0.2, 0.3, 0.5, 0.8, 0.99))
pbinom(rep(0:30, 6), 30, 0.3)
dbinom(3e8 + 0:2 * 1e4, 1e9, 0.3)
dpois(5e9 + 0:2 * 1e5, 5e9)
dbinom(0, 10, 1e-20, log = TRUE)
ppois(c(3, 5000), c(2000, 3), log.p = TRUE)
warns(dpois(1.5, 2), c("whole"))
warns(pbinom(1, 2.5, 0.3), c("size"))
warns(dbinom(1, 2, 30), c("prob"))

## a huge shape, far below its mean tol=1e-8
ppois(300100000, 3e8, lower.tail = FALSE)
pgamma(299900000, 3e8)
pchisq(1.99e7 + 6e4, 2e7)
qgamma(1e-20, 3e8) - 3e8
qpois(1e-20, 3e8, lower.tail = FALSE) - 3e8

## continuous: ends of the range tol=1e-9
x <- c(-Inf, -1, 0, 1e-30, 0.4, 1, 50, Inf, NA)
p <- c(0, 1e-250, 1e-9, 0.6, 1, NA)
c(dgamma(x, 0.3, log = TRUE), dgamma(x, 1, scale = 3), dgamma(x, 250, 5, log = TRUE), pgamma(x, 7, log.p = TRUE))
c(dbeta(x, 1, 3), dbeta(x, 0.2, 0.7, log = TRUE), dbeta(0.3, 3e5, 7e5), pbeta(x, 30, 2, log.p = TRUE))
c(pexp(x, 3, log.p = TRUE), plogis(x, 2, 0.01, lower.tail = FALSE, log.p = TRUE), dlogis(x, log = TRUE), dunif(x), punif(x))
log(c(qgamma(p, 3), qbeta(p, 4, 2), qexp(p, 3, lower.tail = FALSE)) + 1e-300)
qlogis(c(-900, -1, -1e-30), log.p = TRUE)
warns(dexp(1, -2), c("rate"))
warns(punif(1, 3, 2), c("max"))
fails(dgamma(1, 2, rate = 2, scale = 3), c("rate", "scale"))

## the non-central beta tol=1e-7
c(dbeta(c(0.2, 0.7), 2, 3, ncp = 4), pbeta(c(0.2, 0.7), 2, 3, ncp = 4), qbeta(0.4, 2, 3, ncp = 4))

## draws: each branch tol=1e-11
set.seed(11)
sum(rexp(3000, c(1, 50)))
c(sum(rpois(3000, 0.7)), sum(rpois(3000, 9.99)), sum(rpois(6000, 10)), sum(rpois(2000, 4e9)) - 8e12, sum(rpois(2000, c(0, 2, 30))))
c(sum(rgamma(2000, 0.02)), sum(rgamma(2000, 0.9)), sum(rgamma(20000, 1)), sum(rgamma(4000, 3.7)), sum(rgamma(4000, 13.1)))
c(sum(rbeta(2000, 3, 3)), sum(rbeta(2000, 9, 1.2)), sum(rbeta(2000, 0.5, 0.5)), sum(rbeta(2000, 4, 0.1)), sum(rbeta(500, 0.001, 0.002)))
sum(rbeta(2000, c(0.3, 1, 6), c(1, 2, 0.8, 40)))
c(rt(4, c(1, Inf)), rt(3, 5, ncp = 2), rchisq(4, c(0, 3), ncp = c(0, 2, 40)), rbeta(3, 2, 3, ncp = 1.5))
c(sum(rnbinom(2000, 0.3, mu = 20)), sum(rnbinom(2000, 12, 0.4)), rnbinom(3, Inf, mu = 4))
runif(1)

## draws: certain outcomes leave the stream alone tol=1e-11
set.seed(12)
c(rexp(2, c(Inf, 1)), rgamma(3, c(0, 2, 2), scale = c(1, 0, 1)), rbeta(6, c(0, 0, 2, Inf, Inf, 2), c(0, 2, 0, Inf, 1, 2)), rnbinom(2, 3, c(1, 0.5)))
runif(1)
warns(rpois(3, c(1, -1, NA)), c("NA"))
fails(rnbinom(3, 2), c("prob", "mu"))

## mvrnorm and jitter
set.seed(13)
sigma <- matrix(c(4, 1.2, -0.5, 1.2, 1, 0.3, -0.5, 0.3, 2), 3, 3)
# An eigenvector's sign is LAPACK's choice. These sums do not depend on it.
x <- mvrnorm(50, c(0, 0, 0), sigma)
sum(x^2)
c(jitter(c(1, 1, 2.5, NA, 7)), jitter(c(0, 0)), jitter(c(30, 30), 2), jitter(1:3, amount = 0), jitter(1:3, amount = 0.4))
fails(mvrnorm(5, c(0, 0), sigma), c("mu", "Sigma"))
