## parts of an lm
fit <- lm(Ozone ~ Wind + factor(Month) + I(2 * Wind), airquality, weights = Temp, offset = Day / 10)
fit$assign
unname(fit$effects)
same(fit$offset, setNames(fit$offset, rownames(fit$model)))
same(fit$na.action, as.vector(fit$na.action))
same(fit$terms$term.labels, labels(terms(fit)))
colnames(fit$model)
vcov(summary(fit))
vcov(summary(fit), complete = FALSE)
summary(fit)$aliased
summary(fit, correlation = TRUE)$correlation
same(summary(fit)$weights, setNames(summary(fit)$weights, rownames(fit$model)))
same(summary(fit)$na.action, as.vector(summary(fit)$na.action))
predict(fit, se.fit = TRUE)$residual.scale

## levels and contrasts of a fit
mtcars$g <- ifelse(mtcars$am == 1, "manual", "auto")
mtcars$cyl <- factor(mtcars$cyl, ordered = TRUE)
mtcars$v <- mtcars$vs == 1
mtcars$gear <- factor(mtcars$gear)
fit <- lm(mpg ~ g + cyl + v + gear + wt, mtcars, subset = gear != "5", contrasts = list(gear = "contr.sum"))
names(fit$xlevels)
fit$xlevels$g
fit$xlevels$cyl
fit$xlevels$gear
names(fit$contrasts)
fit$contrasts$g
fit$contrasts$cyl
fit$contrasts$v
fit$contrasts$gear
fit <- glm(g == "auto" ~ cyl + wt, binomial, mtcars)
names(fit$xlevels)
summary(fit)$contrasts$cyl
names(glm(factor(am) ~ wt + gear, binomial, mtcars)$xlevels)

## parts of a glm tol=1e-6
fit <- glm(Ozone ~ Wind + factor(Month) + I(2 * Wind), quasipoisson, airquality, offset = Day / 100, na.action = "na.exclude")
fit$converged
fit$boundary
fit$control$epsilon
fit$control$maxit
unname(fit$effects)
names(fit$effects)
s <- summary(fit)
s$deviance.resid
s$cov.scaled
s$cov.unscaled
s$dispersion
s$aliased
s$df
s$family$family
s$family$link
vcov(s)
summary(fit, dispersion = 2)$cov.scaled
same(s$na.action, as.vector(s$na.action))
predict(fit, se.fit = TRUE)$residual.scale
fit <- glm(am ~ wt, binomial("probit"), mtcars, weights = carb - 1)
summary(fit)$deviance.resid
unname(fit$effects)

## functions of a family
f <- Gamma(link = "log")
python("values = np.array([function([0.5, 2]) for function in (f.linkfun, f.linkinv, f.mu_eta, f.variance)])")
same(values, rbind(f$linkfun(c(0.5, 2)), f$linkinv(c(0.5, 2)), f$mu.eta(c(0.5, 2)), f$variance(c(0.5, 2))))
python("values = f.dev_resids([1, 3], [0.5, 2], [1, 2])")
same(values, f$dev.resids(c(1, 3), c(0.5, 2), c(1, 2)))
f$dispersion
poisson()$dispersion

## parts of a fit to several responses
fit <- lm(cbind(mpg, hp) ~ wt + factor(cyl), mtcars, weights = gear)
fit$assign
fit$effects

## parts of tests
test <- t.test(mpg ~ am, data = mtcars, mu = 1, alternative = "less")
test$parameter
test$null.value
test$stderr
test$alternative
test$data.name
fit <- lm(mpg ~ wt + hp, mtcars)
test <- outlierTest(fit, cutoff = 0.9)
test$rstudent
test$bonf.p
test$signif
test$cutoff
ncvTest(fit)$ChiSquare
ncvTest(fit)$test

## an aov leaves out its aliased coefficients
warpbreaks$copy <- warpbreaks$wool
fit <- aov(breaks ~ wool + copy + tension, warpbreaks)
vcov(fit)
vcov(fit, complete = TRUE)
confint(fit)
print(coeftest(fit))
python("copied = summary(aov('breaks ~ wool', warpbreaks)).copy()")
r_only(copied <- summary(aov(breaks ~ wool, warpbreaks)))
print(copied)

## residuals of new rows with a missing logical response
fit <- lm(I(mpg > 20) ~ wt, mtcars)
new <- data.frame(wt = c(1, 2, 3), mpg = c(10, NA, 30))
same(as.numeric(augment(fit, newdata = new)$.resid), as.numeric((new$mpg > 20) - predict(fit, new)))

## a known scale for predictions
fit <- lm(mpg ~ wt, mtcars)
predict(fit, head(mtcars, 3), scale = 2, df = 5, interval = "prediction")
fails(predict(fit, scale = -1, se.fit = TRUE), c("scale"))
fails(predict(fit, scale = 1, df = 0, interval = "confidence"), c("df"))
