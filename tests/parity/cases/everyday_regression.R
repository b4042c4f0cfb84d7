# Calls from course labs and homework, beyond the main verbs.

## lm: effects and the parts of influence
fit <- lm(mpg ~ wt + factor(cyl) + hp, mtcars)
effects(fit)
lm.influence(fit)$hat
lm.influence(fit)$coefficients
influence(fit)$wt.res
print(coeftest(fit, vcov. = vcovHC, type = "HC0"))
d <- airquality
d$w <- rep(c(0, 1, 2.5), 51)
effects(lm(Ozone ~ Temp + I(2 * Temp) + Wind + offset(Day / 10), data = d, weights = w))
lm.influence(lm(Ozone ~ Wind, data = d, na.action = na.exclude))$sigma

## lm: an earlier fit inside an expression
f <- lm(mpg ~ wt, mtcars)
coef(lm(mpg ~ wt, mtcars, weights = 1 / f$fitted.values^2))
coef(lm(abs(f$residuals) ~ f$fitted.values))
coef(lm(mpg ~ wt, mtcars, subset = cooks.distance(f) < 4 / 32))
coef(lm(mpg ~ wt, mtcars, subset = rownames(mtcars) != "Valiant"))
predict(lm(mpg ~ wt, mtcars, weights = 1 / f$fitted.values^2), data.frame(wt = c(2, 3)))
coef(update(lm(mpg ~ wt, mtcars, subset = cooks.distance(f) < 4 / 32), . ~ . + hp))
fails(lm(mpg ~ f$call, mtcars), c("call"))
fails(lm(mpg ~ resid(lm(wt ~ hp, mtcars)), mtcars), c("inner model"))

## aov and lm stand in for each other
fit <- lm(weight ~ group, PlantGrowth)
print(aov(fit))
print(summary.aov(fit))
print(summary.lm(aov(weight ~ group, PlantGrowth)))
print(TukeyHSD(aov(lm(weight ~ group, PlantGrowth))))
python("assert summary(aov(fit))[0]['Df'].tolist() == [2, 27]")
fails(aov(fit, data = PlantGrowth), c("update"))

## factors outside a formula
levels(warpbreaks$tension)
levels(as.factor(mtcars$cyl))
coef(lm(ncases ~ unclass(tobgp), esoph))

## glm: quasi families tol=1e-6
print(summary(glm(count ~ spray, quasi("log", "mu"), InsectSprays)))
print(summary(glm(am ~ wt, quasi("logit", "mu(1-mu)"), mtcars)))
print(glm(mpg ~ wt, quasi, mtcars))
print(anova(glm(mpg ~ wt, quasi("log", "mu^3"), mtcars)))
g <- glm(mpg ~ wt + hp, quasi(link = "log", variance = "mu^2"), mtcars)
print(drop1(g, test = "F"))
confint(g)
influence(g)$pear.res
influence(g)$dev.res

## an argument of the wrong kind is named
fit <- lm(mpg ~ wt, mtcars)
fails(t.test(cars$speed, cars$dist, paired = "FALSE"), c("paired", "True or False"))
fails(pnorm(1, 0, 1, "upper"), c("lower_tail"))
fails(drop1(fit, k = "2"), c("'k'", "number"))
fails(add1(fit, 2), c("scope"))
fails(coeftest(fit, "HC9"), c("vcov"))
fails(linearHypothesis(fit, "wt", "a"), c("rhs"))
