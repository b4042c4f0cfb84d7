# mgcv's additive models. R's search stops sooner than rlike's, so the last digits differ.
# R's p-value of a smooth has an absolute error of up to 2e-5, so small ones are left out here.
# library: mgcv broom emmeans

## thin plate splines of other orders, sizes and criteria tol=2e-3 near
fit <- gam(accel ~ s(times, k = 40), data = mcycle, method = "ML")
print(summary(fit))
fit$sp
c(AIC(fit), BIC(fit), df.residual(fit))
predict(gam(accel ~ s(times, m = 3), data = mcycle, method = "REML"), data.frame(times = c(0, 20, 65)))
print(gam(accel ~ s(times, m = 1), data = mcycle, method = "REML"))
print(gam(accel ~ s(times, k = 8, fx = TRUE), data = mcycle, method = "REML"))
print(gam(accel ~ s(times, sp = 0.01), data = mcycle))
print(gam(Ozone ~ s(Wind, Temp, Solar.R, k = 30), data = airquality, method = "REML"))

## cubic splines have R's own coefficients and covariances tol=2e-3 near
fit <- gam(Ozone ~ s(Wind, bs = "cr", k = 5) + s(Temp, bs = "ps", k = 7) + Day, data = airquality, method = "REML")
coef(fit)
fit$edf
fit$sp
vcov(fit)
vcov(fit, freq = TRUE)
vcov(fit, unconditional = TRUE)
new <- data.frame(Wind = c(0, 9, 25), Temp = c(50, 80, 100), Day = c(1, 2, 3))
predict(fit, new, type = "lpmatrix")
predict(fit, new, se.fit = TRUE, unconditional = TRUE)$se.fit
predict(fit, new, exclude = "s(Temp)")
predict(fit, new, type = "terms", terms = "s(Wind)")
head(fit$hat)

## knots, given smoothing parameters, gamma and a known scale tol=1e-3 near
fitted(gam(mpg ~ s(wt, bs = "cr", k = 4), data = mtcars, knots = list(wt = c(2, 3, 4, 5))))
print(gam(Temp ~ s(Month, bs = "cc", k = 5), data = airquality, knots = list(Month = c(4.5, 9.5))))
print(gam(Ozone ~ s(Wind) + s(Temp), data = airquality, sp = c(0.5, -1)))
print(gam(Ozone ~ s(Wind, bs = "ts") + s(Temp), data = airquality, method = "REML", gamma = 1.5))
print(gam(Ozone ~ s(Wind), data = airquality, scale = 500))
print(gam(Ozone ~ s(Wind) + s(Temp), data = airquality, method = "REML", select = TRUE))
print(summary(gam(mpg ~ hp + factor(cyl), data = mtcars)))

## links that are not canonical, and estimated scales tol=2e-3 near
fit <- gam(Ozone ~ s(Wind, bs = "cr") + s(Temp, bs = "cr") + Day, family = Gamma("log"), data = airquality, method = "REML")
summary(fit)$s.table[, 1:3]
summary(fit)$p.table[, 1:3]
c(summary(fit)$r.sq, summary(fit)$dev.expl, fit$sig2)
c(AIC(fit), fit$aic, fit$null.deviance)
head(residuals(fit, type = "scaled.pearson"))
head(residuals(fit, type = "working"))
print(gam(Ozone ~ s(Wind) + s(Temp), family = Gamma("log"), data = airquality))
AIC(gam(Ozone ~ s(Wind) + s(Temp), family = inverse.gaussian("log"), data = airquality, method = "REML"))
summary(gam(Ozone ~ s(Solar.R) + s(Day), family = quasipoisson, data = airquality, method = "REML"))$s.table[2, c(1, 2, 4)]
anova(gam(I(wage > 150) ~ s(age, bs = "cr") + education, family = binomial("cloglog"), data = Wage))$pTerms.table[, 1:2]

## counts of successes, and the negative binomial tol=2e-3 near
d <- airquality
d$rest <- 100 - d$Temp
shares <- gam(cbind(Temp, rest) ~ s(Wind, k = 5), family = binomial, data = d, method = "REML")
print(summary(shares))
AIC(shares)
fit <- gam(Ozone ~ s(Wind) + s(Temp), family = nb(), data = d)
print(fit)
summary(fit)$s.table[, 1:3]
AIC(fit)
print(anova(gam(Ozone ~ s(Wind), family = nb(), data = d), fit))
print(gam(Ozone ~ s(Wind) + s(Temp), family = negbin(3), data = d))

## random slopes, cycles and kinds of by tol=2e-3 near
fit <- gam(Reaction ~ Days + s(Subject, bs = "re") + s(Days, Subject, bs = "re"), data = sleepstudy, method = "REML")
summary(fit)$s.table[, 1:3]
fit$sp
summary(gam(follicles ~ s(Time, bs = "cc", k = 8), family = poisson, data = Ovary, method = "REML"))$s.table[, 1:3]
print(gam(Ozone ~ s(Wind, by = Temp), data = airquality, method = "REML"))
print(gam(uptake ~ Type + s(conc, by = Type, k = 5, id = 1), data = CO2, method = "REML"))
d <- CO2
d$chilled <- ordered(d$Treatment)
summary(gam(uptake ~ chilled + s(conc, k = 5) + s(conc, by = chilled, k = 5), data = d, method = "REML"))$s.table[1, 1:3]

## surfaces, and terms within them tol=2e-3 near
print(gam(Ozone ~ te(Wind, Temp, bs = "tp"), data = airquality, method = "REML"))
print(gam(Ozone ~ te(Wind, Temp, bs = c("ps", "cr"), k = c(5, 4)), data = airquality, method = "ML"))
print(gam(Ozone ~ s(Wind) + s(Wind, Temp), data = airquality, method = "REML"))
head(fitted(gam(Ozone ~ s(Wind) + s(Temp) + te(Wind, Temp), data = airquality, method = "REML")))
head(fitted(gam(medv ~ te(lstat, rm, dis, d = c(2, 1), k = c(10, 3)), data = Boston, method = "REML")))

## nested fits, broom, marginal means and the check of k tol=2e-3 near
small <- gam(Ozone ~ s(Wind), data = airquality, method = "REML")
fit <- update(small, . ~ . + s(Temp) + factor(Month))
print(anova(small, fit))
tidy(fit)$statistic
tidy(fit, parametric = TRUE)$std.error
glance(fit)$adj.r.squared
head(augment(fit)$.cooksd)
print(emmeans(gam(wage ~ s(age) + education, data = Wage, method = "REML"), ~ education))
set.seed(1)
k.check(small)

## mistakes in a term
fails(gam(mpg ~ s(wt, bs = "xx"), data = mtcars), c("s(wt)", "bs"))
fails(gam(mpg ~ s(wt, kk = 3), data = mtcars), c("kk"))
fails(gam(mpg ~ te(wt, cyl), data = mtcars), c("te(wt,cyl)", "3 distinct"))
fails(gam(mpg ~ s(wt, hp, bs = "cr"), data = mtcars), c("te()"))
fails(gam(mpg ~ s(wt):am, data = mtcars), c("s(wt)"))
fails(gam(mpg ~ s(wt), data = mtcars, sp = c(1, 2)), c("sp"))
fails(gam(mpg ~ s(wt, bs = "cr"), data = mtcars, knots = list(wt = c(2, 3, 4))), c("knots"))
fails(gam(mpg ~ s(wt, id = 1) + s(hp, id = 1), data = mtcars), c("id"))
