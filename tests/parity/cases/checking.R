# Checking a fit: powers, serial correlation, curvature and simulated responses.
# library: car MASS

## powerTransform: weights, several variables and no intercept tol=2e-3 near
print(powerTransform(lm(Volume ~ Height + Girth, data = trees, weights = Height)))
print(summary(powerTransform(cbind(income, education) ~ type, data = Prestige)))
print(summary(powerTransform(trees, family = "yjPower")))
print(summary(powerTransform(lm(count ~ spray, data = InsectSprays), family = "yjPower")))
ozone <- airquality$Ozone
print(powerTransform(ozone))
# R: centres the residuals of a model that has no intercept.
same(powerTransform(dist ~ 0 + speed, data = cars)$lambda, optimize(function(power) deviance(lm(bcPower(dist, power, TRUE) ~ 0 + speed, cars)), c(-1, 2))$minimum)
powerTransform(I(dist - 30) ~ speed, data = cars, family = "yjPower")$lambda
powers <- powerTransform(cbind(mpg, hp) ~ wt, data = mtcars)
vcov(powers)
coef(powerTransform(Volume ~ Height + Girth, data = trees), round = TRUE)
fails(powerTransform(cbind(wt, 2 * wt) ~ 1, mtcars), c("repeat"))
fails(powerTransform(glm(am ~ wt, binomial, mtcars)), c("lm"))

## bcPower and yjPower
bcPower(trees$Volume, 0.3)
bcPower(trees$Volume, 0, jacobian.adjusted = TRUE)
yjPower(c(-3, -0.5, 0, 2), 2)
yjPower(c(-3, -0.5, 0, 2), 0.4, jacobian.adjusted = TRUE)
bcPower(trees, c(0, 1, 0.5))
fails(bcPower(c(1, 0), 2), c("positive"))

## durbinWatsonTest: p-values on R's stream
fit <- lm(Volume ~ Height + Girth, data = trees)
set.seed(1)
print(durbinWatsonTest(fit))
print(durbinWatsonTest(fit, max.lag = 3, reps = 200))
print(durbinWatsonTest(fit, method = "normal", alternative = "negative"))
print(durbinWatsonTest(fit, alternative = "positive"))
runif(1)
durbinWatsonTest(resid(fit), 2)
durbinWatsonTest(lm(mpg ~ wt, mtcars, weights = hp), simulate = FALSE, max.lag = 2)$dw
durbinWatsonTest(glm(breaks ~ wool, poisson, warpbreaks), simulate = FALSE)$r
fails(durbinWatsonTest(fit, max.lag = 31), c("max_lag"))

## studres and stdres of a glm tol=1e-6
fit <- glm(am ~ wt, binomial, mtcars)
stdres(fit)
studres(fit)

## residualPlots: tests for curvature tol=1e-6
fit <- lm(prestige ~ education + log(income) + type + poly(women, 2), Prestige)
printed(residualPlots(fit, plot = FALSE))
printed(residualPlots(lm(mpg ~ wt * hp + factor(am), mtcars), ~ wt + factor(am), plot = FALSE))
# R: with weights or no intercept, its statistics are not those of adding the square.
same(residualPlots(lm(mpg ~ wt + hp, mtcars, weights = cyl), plot = FALSE)["wt", 1], coef(summary(lm(mpg ~ wt + hp + I(wt^2), mtcars, weights = cyl)))[4, 3])
same(residualPlots(lm(mpg ~ 0 + wt + hp, mtcars), plot = FALSE)["wt", 1], coef(summary(lm(mpg ~ 0 + wt + hp + I(wt^2), mtcars)))[3, 3])
printed(residualPlots(glm(low ~ lwt + age + factor(race), binomial, birthwt), plot = FALSE))

## deltaMethod: tests, constants and bare estimates tol=1e-6
fit <- lm(Volume ~ Height + Girth, data = trees)
print(deltaMethod(fit, "Height/Girth", rhs = 0.1))
print(deltaMethod(fit, "(Intercept)/Girth", func = "ratio"))
print(deltaMethod(fit, "Intercept*k", constants = list(k = 2)))
as.numeric(deltaMethod(fit, "log(Girth)^Height - sqrt(Girth) * pnorm(Height) + (-Girth)^2"))
as.numeric(deltaMethod(coef(fit), "exp(Height) / Girth", vcov(fit)))
fails(deltaMethod(fit, "log(Intercept)"), c("finite"))
fails(deltaMethod(fit, "round(Girth)"), c("round"))

## simulate: each family on R's stream tol=1e-5
set.seed(3)
simulate(lm(Ozone ~ Wind, airquality, na.action = "na.exclude"), 2, seed = 1)
simulate(lm(Ozone ~ Wind, airquality, weights = Day), 2, seed = 2)
runif(1)
simulate(glm(breaks ~ wool + tension, poisson, warpbreaks), 2)
simulate(glm(am ~ wt, binomial, mtcars), 3)
simulate(glm(ncases / (ncases + ncontrols) ~ agegp, binomial, esoph, weights = ncases + ncontrols))
unname(as.matrix(simulate(glm(cbind(ncases, ncontrols) ~ agegp, binomial, esoph), 2)))
as.character(simulate(glm(US ~ Sales, binomial, Carseats))$sim_1)
simulate(glm(Volume ~ Girth, Gamma, trees, weights = Height), 2)
simulate(glm(Volume ~ Girth, gaussian("log"), trees))
simulate(glm.nb(breaks ~ tension, warpbreaks), 2)
fails(simulate(glm(breaks ~ wool, quasipoisson, warpbreaks)), c("quasipoisson"))
