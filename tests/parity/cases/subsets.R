# regsubsets, its reports and criteria, beyond the everyday calls of selection.R.

## summary options
best <- regsubsets(mpg ~ cyl + disp + hp + drat + wt + qsec, mtcars, nbest = 2, nvmax = 3)
print(summary(best, all.best = FALSE, matrix.logical = TRUE))
summary(best, df = 20)$cp
summary(best, df = 20)$bic
summary(best, df = 20)$adjr2
summary(best, all.best = FALSE)$which
summary(best)$outmat
coef(best, 4)
vcov(best, 5)

## more than nine of a size, and a long call
print(summary(regsubsets(Fertility ~ Agriculture + Examination + Education + Catholic + Infant.Mortality, data = swiss, nbest = 10, nvmax = 3, really.big = TRUE)))

## unnamed columns are letters, or numbers when there are many
set.seed(1)
x <- matrix(rnorm(60 * 27), 60, 27)
y <- rnorm(60)
print(summary(regsubsets(x[, 1:5], y)))
print(regsubsets(x[, 1:26], y, nvmax = 2))
print(regsubsets(x, y, nvmax = 2))
coef(regsubsets(x[, 1:5], y), 2)
summary(regsubsets(x, y, nvmax = 27, nbest = 2))$rss

## several stepwise models of each size
d <- na.omit(Hitters)
print(summary(regsubsets(Salary ~ ., data = d, nbest = 3, nvmax = 5, method = "forward")))
summary(regsubsets(Salary ~ ., data = d, nbest = 3, nvmax = 19, method = "backward"))$rss
summary(regsubsets(as.matrix(mtcars[, -1]), mtcars$mpg, method = "backward", nested = FALSE))$which
summary(regsubsets(as.matrix(mtcars[, -1]), mtcars$mpg, method = "forward", nested = FALSE))$which
print(regsubsets(mpg ~ ., data = mtcars, method = "seq"))

## forced columns come first, and barred ones last
best <- regsubsets(mpg ~ ., data = mtcars, force.in = c("qsec", "disp"), nvmax = 5)
summary(best)$which
summary(best)$cp
summary(best)$bic
coef(best, 2)
vcov(best, 2)
summary(regsubsets(mpg ~ ., data = mtcars, force.in = "gear", method = "backward"))$rss
summary(regsubsets(mpg ~ ., data = mtcars, force.out = "hp", force.in = "am", method = "forward"))$which
print(summary(regsubsets(mpg ~ ., data = mtcars, force.in = "cyl", force.out = "carb", nvmax = 3)))
# R: divides the RSS of all ten columns by the degrees of freedom of nine.
same(summary(regsubsets(mpg ~ ., data = mtcars, force.out = "hp"))$cp, summary(regsubsets(mpg ~ . - hp, data = mtcars))$cp)
fails(regsubsets(mpg ~ ., data = mtcars, force.in = "weight"), c("force_in", "weight"))

## no intercept
s <- summary(regsubsets(mpg ~ ., data = mtcars, intercept = FALSE, nvmax = 4))
s$which
s$rsq
s$adjr2
s$cp
s$bic
vcov(regsubsets(as.matrix(mtcars[, -1]), mtcars$mpg, intercept = FALSE), 3)

## weights
x <- as.matrix(swiss[, -1])
w <- swiss$Examination
best <- regsubsets(x, swiss$Fertility, weights = w)
summary(best)$cp
summary(best)$bic
summary(best)$adjr2
coef(best, 3)
vcov(best, 3)

## forward search with more columns than rows
set.seed(2)
x <- matrix(rnorm(20 * 50), 20, 50)
y <- x[, 3] + x[, 9] + x[, 15] + rnorm(20) / 4
summary(regsubsets(x, y, method = "forward", nvmax = 3))$rss[1:3]
fails(regsubsets(x, y, method = "backward"), c("rows", "forward"))

## collinear real data past twenty-four columns
summary(regsubsets(y ~ (age + bmi + map + tc + ldl + hdl + ltg)^2, data = diabetes, nvmax = 28))$rss

## tidy
r_only(library(broom))
best <- regsubsets(mpg ~ ., data = mtcars, nvmax = 3)
names(tidy(best))
tidy(best)$mallows_cp
tidy(best)$wt

## criteria of the best subsets are those of their lm fits
w <- mtcars$carb
d <- mtcars[, 1:7]
best <- regsubsets(mpg ~ ., data = d, weights = w, nvmax = 2)
fit <- lm(mpg ~ cyl + wt, data = d, weights = w)
same(criteria(best)$aic[2], AIC(fit))
same(criteria(best)$bic, summary(best)$bic)
same(criteria(best)$cp, summary(best)$cp)
same(criteria(best)$loocv[2], mean(w * (residuals(fit) / (1 - hatvalues(fit)))^2))
same(criteria(best)$gcv[2], deviance(fit) / 32 / (1 - 3 / 32)^2)
same(criteria(fit)$bic, BIC(fit))
same(criteria(fit)$adjr2, summary(fit)$adj.r.squared)
same(criteria(fit, full = lm(mpg ~ ., data = d, weights = w))$cp, summary(best)$cp[2])

## criteria in the textbook's convention
best <- regsubsets(Balance ~ ., data = Credit, nvmax = 11)
r_only({s2 <- sigma(lm(Balance ~ ., data = Credit))^2; rss <- summary(best)$rss; d <- 1:11})
same(criteria(best, "isl")$cp, (rss + 2 * d * s2) / 400)
same(criteria(best, "isl")$aic, (rss + 2 * d * s2) / (400 * s2))
same(criteria(best, "isl")$bic, (rss + log(400) * d * s2) / (400 * s2))

## cross-validation of forward search, with weights and a forced column
d <- swiss
d$w <- rep(c(1, 2, 3), length.out = 47)
folds <- rep(1:5, length.out = 47)
r_only({
  X <- as.matrix(swiss[, -1]); y <- swiss$Fertility
  errors <- sapply(1:4, function(id) sapply(1:5, function(k) {
    out <- folds == k
    b <- coef(leaps::regsubsets(X[!out, ], y[!out], weights = d$w[!out], force.in = 1, method = "forward"), id)
    weighted.mean((y - b[1] - X[, names(b)[-1]] %*% b[-1])[out]^2, d$w[out])
  }))
  share <- tapply(d$w, folds, sum) / sum(d$w)
  cvm <- colSums(c(share) * errors)
})
same(as.numeric(cv.regsubsets(Fertility ~ . - w, data = d, foldid = folds, weights = d$w, force.in = "Agriculture", method = "forward")$cvm)[-1], cvm)

## stagewise follows its definition step by step
r_only({
  x <- as.matrix(prostate[, 1:8]); s <- apply(x, 2, sd) * sqrt(96 / 97); z <- scale(x, scale = s)
  walk <- function(steps, eps) {
    b <- numeric(8); r <- prostate$lpsa - mean(prostate$lpsa)
    for (i in 1:steps) {
      slope <- crossprod(z, r) / 97; j <- which.max(abs(slope))
      by <- if (is.null(eps)) slope[j] else eps * sign(slope[j])
      b[j] <- b[j] + by; r <- r - by * z[, j]
    }
    b / s
  }
})
d <- prostate[, 1:9]
same(coef(stagewise(lpsa ~ ., data = d), s = 12)[-1], walk(12, NULL))
same(coef(stagewise(lpsa ~ ., data = d, eps = 0.01), s = 150)[-1], walk(150, 0.01))
same(coef(stagewise(lpsa ~ ., data = d)), coef(lm(lpsa ~ ., data = d)))
