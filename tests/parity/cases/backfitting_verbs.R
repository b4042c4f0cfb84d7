# Verbs that a backfitted model shares with glm.
# library: gam lmtest

## tests of the linear parts, and simulated responses tol=1e-3 near
fit <- gam(mpg ~ s(wt, 3) + hp + factor(cyl), data = mtcars)
print(coeftest(fit))
model.matrix(fit)
simulate(fit, 2, seed = 1)
simulate(gam(carb ~ s(hp, 2), family = poisson, data = mtcars), seed = 1)
