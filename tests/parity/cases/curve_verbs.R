# Verbs that an additive model shares with lm and glm.
# library: mgcv

## simulated responses tol=1e-5
fit <- gam(mpg ~ s(wt, k = 5) + hp, data = mtcars, weights = gear, method = "REML")
simulate(fit, 2, seed = 1)
simulate(gam(carb ~ s(hp, k = 4) + offset(log(gear)), family = poisson, data = mtcars), 2, seed = 2)
simulate(gam(am ~ s(mpg, k = 4), family = binomial, data = mtcars), 2, seed = 3)
simulate(gam(mpg ~ s(wt, k = 4, fx = TRUE), family = Gamma("log"), data = mtcars), seed = 4)
fails(simulate(gam(carb ~ s(hp, k = 4), family = quasipoisson, data = mtcars)), c("quasipoisson"))

## the model matrix has the bases
fit <- gam(mpg ~ s(wt, k = 4, bs = "cr") + hp, data = mtcars)
model.matrix(fit)
same(model.matrix(fit, data = head(mtcars)), predict(fit, head(mtcars), type = "lpmatrix"))

## a curve against a straight line tol=1e-4 near
curve <- gam(dist ~ s(speed, k = 5), data = cars, method = "REML")
print(anova(lm(dist ~ speed, data = cars), curve))
print(anova(glm(dist ~ speed, data = cars), curve))
# After a gam, R gives a glm as many residual degrees of freedom as rows.
same(anova(curve, glm(dist ~ speed, data = cars))[2, 1], df.residual(glm(dist ~ speed, data = cars)))
counts <- gam(carb ~ s(disp, k = 5), family = poisson, data = mtcars)
print(anova(glm(carb ~ 1, family = poisson, data = mtcars), counts, test = "Chisq"))
fails(anova(lm(carb ~ 1, data = mtcars), counts), c("gaussian", "poisson"))
fails(anova(lm(dist ~ speed, data = cars, subset = speed > 5), curve), c("rows"))

## nearly separated rows whose optimum is finite tol=1e-6
set.seed(951919)
d <- data.frame(row = 1:212)
d$x <- exp(rnorm(212))
signal <- -0.92 * d$x + 0.1 * rnorm(212)
d$y <- ifelse(runif(212) < 1 / (1 + exp(-signal)), 1, 0)
fit <- gam(y ~ s(x, k = 7, fx = TRUE), family = binomial("probit"), data = d, method = "ML")
deviance(fit)

## a thin plate on many values draws its knots, and leaves the stream alone tol=1e-5
set.seed(7)
d <- data.frame(x = round(100 * rnorm(2600), 2), z = round(rnorm(2600), 1))
d$y <- sin(d$x / 40) + d$z^2 + rnorm(2600)
head(fitted(gam(y ~ s(x), data = d, method = "REML")), 20)
head(fitted(gam(y ~ s(z, x, k = 12), data = d, method = "REML")), 20)
runif(1)
