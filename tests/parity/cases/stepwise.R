# step and stepAIC: their options, aliased terms, and terms whose coding changes on the way.

## aliased terms leave first, the last one first
d <- mtcars
d$cyl <- factor(d$cyl)
d$twice <- 2 * d$wt
chosen <- step(lm(mpg ~ wt + twice + cyl * hp + drat, data = d))
print(chosen$anova)
print(chosen)
print(anova(chosen))
chosen <- stepAIC(lm(mpg ~ wt + twice + hp + drat, data = d), ~ . + qsec)
print(chosen$anova)

## a known variance, tests and a limit on the steps
d <- mtcars
d$twice <- 2 * d$wt
small <- lm(mpg ~ wt + drat, data = d)
chosen <- step(small, list(lower = ~ wt, upper = ~ wt + twice + hp + qsec + drat), scale = 7, test = "F")
print(chosen$anova)
chosen <- step(lm(mpg ~ 1, data = d), ~ wt + hp, test = "Chisq", steps = 1)
print(chosen$anova)
chosen <- stepAIC(lm(mpg ~ drat, data = d), ~ wt + hp + drat, test = "F")
print(chosen$anova)
chosen <- stepAIC(lm(mpg ~ drat, data = d), ~ wt + hp + drat, test = "Chisq", scale = 7, steps = 1)
print(chosen$anova)

## directions and scopes
full <- lm(mpg ~ ., data = mtcars)
null <- lm(mpg ~ 1, data = mtcars)
chosen <- step(full, direction = "both", k = log(32))
chosen <- step(null, scope = list(lower = null, upper = full), direction = "forward")
print(chosen)
chosen <- step(null, scope = formula(full), trace = 0)
print(chosen$anova)
chosen <- step(full, scope = list(lower = ~ cyl + disp), trace = 0)
coef(chosen)
chosen <- step(lm(mpg ~ wt, data = mtcars), direction = "forward")
print(chosen$anova)
chosen <- step(lm(qsec ~ drat, data = mtcars), direction = "both")
print(chosen)
fails(step(full, ~ wt + drat), c("upper", "cyl"))
fails(step(null, list(lower = ~ wt, upper = ~ wt + hp)), c("lower", "wt"))

## without an intercept, another factor takes the place of one that leaves
chosen <- step(lm(Sales ~ Urban + US + ShelveLoc + Price + Population - 1, data = Carseats))
print(chosen)
# R: its first table scores US and Urban with a level too few, as if ShelveLoc were already in.
chosen <- step(lm(Sales ~ Price - 1, data = Carseats), ~ Price * ShelveLoc + Urban + US - 1, trace = 0)
print(chosen)
chosen <- step(lm(Sales ~ Urban:Age + Urban:US + Price:ShelveLoc, data = Carseats))
print(chosen)

## a candidate that recodes a term of the model is scored by its own fit
start <- lm(Sales ~ Price:ShelveLoc, data = Carseats)
# R scores Age without one of the three slopes, since Price is a candidate too, and adds nothing.
same(coef(step(start, ~ . + Price + Age, trace = 0)), coef(lm(Sales ~ Age + Price:ShelveLoc, data = Carseats)))

## weights, an offset, a subset, contrasts and bases stay with the fit
chosen <- step(lm(Sales ~ poly(Price, 3) + Urban * log(Income) + ShelveLoc + offset(Age / -20), data = Carseats, weights = Education, subset = Population > 100, contrasts = list(Urban = "contr.sum", ShelveLoc = "contr.helmert")), ~ .^2)
coef(chosen)
head(predict(chosen, Carseats))

## missing values are fine while the rows stay the same
chosen <- step(lm(Ozone ~ Wind + Temp + Day + Month, data = airquality))
nobs(chosen)
fails(step(lm(Temp ~ Wind + Solar.R + Ozone + Month, data = airquality), k = 30, trace = 0), c("Solar.R", "rows"))

## generalized linear models tol=1e-6
start <- glm(am ~ drat + qsec, family = binomial, data = mtcars)
chosen <- step(start, ~ drat + hp + qsec + carb, test = "Chisq", k = 1, steps = 1)
print(chosen$anova)
chosen <- stepAIC(glm(breaks ~ 1, family = poisson, data = warpbreaks), ~ wool * tension, test = "Chisq")
print(chosen$anova)
print(chosen)
chosen <- step(glm(mpg ~ wt + hp + drat + qsec + gear, data = mtcars), direction = "both")
print(chosen$anova)
fails(step(glm(breaks ~ wool, family = quasipoisson, data = warpbreaks)), c("AIC"))
