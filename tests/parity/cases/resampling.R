# R's draws beyond the common cases, and the options of boot and boot.ci.

## shuffles and samples of every size
set.seed(11)
sample(513)
sum(sample(70000) * (1:70000 / 7))
sample(65536, 40000)[39998:40000]
sample(10000000, 4)
sum(sample(10000001, 30000) / 1:30000)
sample(1e12, 5)
sample(4294967296, 3, replace = TRUE)
sample(1)
runif(1)

## samples with tied, zero and many probabilities
set.seed(12)
sample(6, 30, replace = TRUE, prob = c(1, 2, 1, 2, 0, 1))
sample(9, prob = rep(1, 9))
sample(40, 25, prob = rep(0:3, 10))
sample(300, 40, replace = TRUE, prob = 1:300)
sample(40000, 20, replace = TRUE, prob = runif(40000))
sample(300, 1, prob = 1:300)
runif(1)
fails(sample(3, 4), c("larger", "replace"))
fails(sample(3, 3, prob = c(1, 0, 1)), c("positive"))
fails(sample(3, 1, prob = c(1, 1)), c("prob"))

## the sampler of R before 3.6
r_only(options(warn = -1))
set.seed(13, sample.kind = "Rounding")
old <- c(sample(10), sample(1000, 5, replace = TRUE), sample(300, 9, replace = TRUE, prob = 1:300))
set.seed(13, sample.kind = "Rejection")
r_only(options(warn = 0))
old
sample(10)

## binomial draws by inversion and by rejection
set.seed(14)
rbinom(20, 10, 0.8)
rbinom(20, 60, 0.5)
sum(rbinom(50000, 1000, 0.4) / 1:50000)
sum(rbinom(50000, 1000, 0.96) / 1:50000)
rbinom(30, 1, runif(30))
rbinom(200, c(0, 5, 500, 100000), c(0, 0.3, 1, 0.7, 0.01))
rbinom(5, 3e9, 0.7)
runif(1)

## recycled parameters, some of which leave nothing to chance tol=1e-13
set.seed(15)
rnorm(7, 1:3, c(0, 2))
runif(7, 1, 1:3)
rnorm(c(9, 9, 9))
warns(rnorm(2, sd = -1), c("NA"))
runif(1)

## rows by number and by mask
same(slice_rows(mtcars, c(3, 1))$mpg, mtcars[c(3, 1), ]$mpg)
same(slice_rows(mtcars, mtcars$cyl == 6)$mpg, mtcars$mpg[mtcars$cyl == 6])
same(as.numeric(slice_rows(mtcars$hp, c(2, 2, 32))), mtcars$hp[c(2, 2, 32)])
fails(slice_rows(mtcars, 0:3), c("0"))
fails(slice_rows(mtcars, 33), c("33"))

## every kind of interval
x <- as.numeric(mtcars$mpg)
both <- function(d, i) c(mean(d[i]), var(d[i]) / length(i))
set.seed(1)
b <- boot(x, both, R = 999)
print(b)
ci <- boot.ci(b, conf = c(0.9, 0.975))
print(ci)
ci$normal
ci$basic
ci$student
ci$percent
ci$bca
print(boot.ci(b, index = 2, type = c("norm", "basic", "perc", "bca")))
boot.ci(b, index = 2, type = "bca")$bca
warns(boot.ci(b, index = 1), c("variances"))
fails(boot.ci(b, index = 3), c("index"))

## transformed and derived statistics
x <- as.numeric(mtcars$hp)
both <- function(d, i) c(mean(d[i]), var(d[i]) / length(i))
logarithm <- function(t) log(t)
slope <- function(t) 1 / t
back <- function(t) exp(t)
set.seed(2)
b <- boot(x, both, R = 500)
ci <- boot.ci(b, h = logarithm, hdot = slope, hinv = back)
print(ci)
c(ci$t0, ci$normal, ci$student, ci$percent, ci$bca)
print(boot.ci(b, h = logarithm, type = "perc"))
first <- b$t[, 1]
second <- b$t[, 2]
ci <- boot.ci(b, t0 = 150, t = first, var.t0 = 100, var.t = second)
c(ci$normal, ci$student, ci$bca)

## strata, balance, permutation and weights
x <- as.numeric(mtcars$mpg)
groups <- mtcars$carb
spread <- function(d, i) c(sd(d[i]), sum(d[i] * 1:32))
set.seed(3)
b <- boot(x, spread, R = 200, strata = groups)
print(b)
boot.ci(b, type = "bca", index = 1, conf = 0.8)$bca
print(boot(x, spread, R = 20, sim = "balanced"))
print(boot(x, spread, R = 20, sim = "balanced", strata = groups))
boot(x, spread, R = 5, sim = "permutation")$t
boot(x, spread, R = 5, sim = "permutation", strata = groups)$t
w <- mtcars$wt
print(boot(x, spread, R = 50, weights = w))
print(boot(x, spread, R = 50, weights = w, strata = groups))
boot(x, spread, R = 5, simple = TRUE)$t
runif(1)

## fewer replicates than rows tol=1e-6
x <- as.numeric(Boston$crim[1:150])
spread <- function(d, i) sd(d[i])
set.seed(4)
boot.ci(boot(x, spread, R = 149), type = "bca", conf = 0.8)$bca
boot.ci(boot(x, spread, R = 150), type = "bca", conf = 0.8)$bca
halves <- rep(1:2, 75)
boot.ci(boot(x, spread, R = 100, strata = halves), type = "bca", conf = 0.8)$bca
by_count <- function(d, f) sum(f * d^2) / sum(f * d)
boot.ci(boot(x, by_count, R = 100, stype = "f"), type = "bca", conf = 0.8)$bca
boot.ci(boot(x, by_count, R = 100, stype = "w"), type = "bca", conf = 0.8)$bca
boot.ci(boot(x, by_count, R = 300, stype = "w"), type = "bca", conf = 0.8)$bca

## a parametric bootstrap, and arguments for the statistic
x <- as.numeric(mtcars$qsec)
average <- function(d) mean(d)
again <- function(d, p) rnorm(32, p, 6)
set.seed(5)
b <- boot(x, average, R = 99, sim = "parametric", ran.gen = again, mle = 20)
print(b)
print(boot.ci(b, type = c("norm", "perc")))
moment <- function(d, i, power) mean(d[i]^power)
print(boot(x, moment, R = 30, power = 2))
fails(boot(x, moment, R = 30, power = 2, strat = x), c("strata"))

## missing replicates, few replicates, large and small values
x <- as.numeric(mtcars$qsec)
gappy <- function(d, i) c(NA, ifelse(i[1] > 28, NA, mean(d[i])), 1, mean(d[i]) * 1e8, mean(d[i]) / -1000)
set.seed(6)
b <- boot(x, gappy, R = 99)
print(b)
print(boot.ci(b, index = 2, type = c("norm", "bca"), conf = 0.8))
print(boot.ci(b, index = 4, type = c("norm", "perc")))
print(boot.ci(b, index = 5, type = c("basic", "perc"), conf = 0.999))
fails(boot.ci(b, index = 3, type = "perc"), c("equal"))
