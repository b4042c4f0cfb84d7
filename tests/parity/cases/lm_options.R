# lm's less common options and printouts.

## correlations in the summary, and a model with no coefficients
print(summary(lm(mpg ~ wt + hp, data = mtcars), correlation = TRUE))
print(summary(lm(mpg ~ wt, data = mtcars), correlation = TRUE))
empty <- lm(mpg ~ 0, data = mtcars)
print(empty)
print(summary(empty))
print(anova(empty))
print(summary(lm(mpg ~ 0 + offset(30 - 3 * wt), data = mtcars)))

## few rows, zero weights and one missing row
d <- mtcars[1:8, ]
d$w <- c(0, 0, 1, 2, 3, 1, 1, 1)
fit <- lm(mpg ~ wt, data = d, weights = w)
print(summary(fit))
predict(fit, se.fit = TRUE)$se.fit
predict(fit, type = "terms")
few <- airquality[1:6, ]
print(summary(lm(Ozone ~ Wind, data = few)))
two <- mtcars[2:3, ]
print(anova(lm(mpg ~ wt, data = two)))

## residual types, terms and their intervals
fit <- lm(mpg ~ poly(wt, 2) + factor(cyl) + hp, data = mtcars, weights = qsec)
residuals(fit, type = "pearson")
residuals(fit, type = "partial")
parts <- predict(fit, mtcars[1:4, ], type = "terms", se.fit = TRUE, interval = "confidence")
parts$fit
parts$se.fit
parts$upr
predict(fit, mtcars[1:4, ], type = "terms", terms = "hp")
predict(lm(mpg ~ 0 + wt + hp, data = mtcars), type = "terms")
print(logLik(fit, REML = TRUE))
weights(fit)

## the variance of a new row
fit <- lm(mpg ~ wt, data = mtcars, weights = hp)
new <- mtcars[1:3, ]
predict(fit, interval = "prediction")
predict(fit, new, interval = "prediction", weights = c(100, 110, 120))
predict(fit, new, interval = "prediction", weights = ~ hp)
predict(fit, new, interval = "prediction", pred.var = 4)
predict(fit, new, interval = "conf", scale = 2, df = 10)
same(predict(fit, new, interval = "prediction"), predict(fit, new, interval = "prediction", weights = ~ hp))
print(predict(fit, new, se.fit = TRUE, interval = "confidence"))
confint(fit, level = 0.9999)
confint(fit, "wt", level = 2 / 3)

## na.exclude with a subset
fit <- lm(Ozone ~ Wind, data = airquality, subset = Month == 5, na.action = "na.exclude")
fitted(fit)
fit$residuals
predict(fit, interval = "confidence")
print(summary(lm(Temp ~ Wind, data = airquality, subset = Ozone > 30)))

## subsets by name, recycled and repeated
coef(lm(mpg ~ wt, data = mtcars, subset = c("Valiant", "Fiat 128", "Volvo 142E")))
coef(lm(mpg ~ wt, data = mtcars, subset = c(TRUE, FALSE, FALSE, TRUE)))
coef(lm(mpg ~ wt, data = mtcars, subset = c(1, 1, 5, 9, 9, 20)))
coef(lm(mpg ~ poly(wt, 2) + factor(gear), data = mtcars, subset = gear != 3))

## single terms with other criteria
fit <- lm(mpg ~ wt + hp, data = mtcars)
print(drop1(fit, test = "Chisq", scale = 4))
print(drop1(fit, ~ wt, k = 3, test = "Chisq"))
print(drop1(fit, "hp", test = "F"))
print(add1(fit, ~ . + qsec + wt:hp + factor(cyl), test = "Chisq"))
print(add1(fit, c("qsec", "am"), scale = 3, test = "F"))
print(drop1(lm(mpg ~ 1, data = mtcars)))
print(drop1(lm(breaks ~ wool * tension, data = warpbreaks), . ~ ., test = "F"))
print(drop1(lm(breaks ~ 0 + wool + tension, data = warpbreaks), test = "F"))
extractAIC(fit, scale = 4, k = 3)

## single terms beside aliased and missing columns
d <- mtcars
d$pounds <- d$wt * 2
aliased <- lm(mpg ~ wt + pounds + hp, data = d)
print(drop1(aliased, test = "F"))
print(add1(lm(mpg ~ wt, data = d), ~ . + pounds + hp, test = "F"))
vcov(aliased)
coef(aliased, complete = FALSE)
predict(aliased, d[1:2, ], type = "terms")
fails(lm(mpg ~ wt + pounds, data = d, singular.ok = FALSE), c("pounds"))
fit <- lm(Temp ~ Wind, data = airquality)
warns(add1(fit, ~ . + Ozone), c("116", "153"))
# R: takes the error df from all 153 rows, and F is 71.9 for 54.2.
same(add1(fit, ~ . + Ozone, test = "F"), add1(lm(Temp ~ Wind, data = airquality[!is.na(airquality$Ozone), ]), ~ . + Ozone, test = "F"))

## nested fits with other tests
fit <- lm(mpg ~ wt + hp, data = mtcars)
print(anova(fit, update(fit, . ~ . + qsec), test = "Cp"))
print(anova(fit, update(fit, . ~ . - hp + qsec), lm(mpg ~ 1, data = mtcars), scale = 5))
print(anova(lm(mpg ~ wt, data = mtcars), lm(mpg ~ . + wt:hp + wt:qsec + disp:drat + log(hp) + log(wt), data = mtcars)))
print(anova(fit, update(fit, . ~ . + qsec), test = NULL))
print(anova(lm(mpg ~ wt, data = mtcars[32:1, ]), fit))
fails(anova(fit, update(fit, log(.) ~ .)), c("response"))
BIC(fit, update(fit, . ~ . + qsec))[, 2]

## hypotheses as text and as matrices
fit <- lm(mpg ~ wt * factor(am) + I(hp^2), data = mtcars)
print(linearHypothesis(fit, c("wt + 2*wt:factor(am)1 = 3", "(Intercept) - 0.5 I(hp^2)")))
print(linearHypothesis(fit, c(0, 1, -1/3, 0, 0), 2, test = "Chisq"))
print(linearHypothesis(fit, "-wt = -2", vcov. = vcov(fit), test = "Chisq"))
print(linearHypothesis(fit, "I(hp^2) = 0.0001"))
fails(linearHypothesis(fit, "wgt = 0"), c("wgt", "wt"))
fails(linearHypothesis(fit, c("wt = 0", "2 * wt = 1")), c("independent"))
fails(linearHypothesis(fit, "wt * wt = 0"), c("linear"))

## several responses
fit <- lm(cbind(mpg, qsec, log(disp)) ~ wt + factor(cyl), data = mtcars)
print(fit)
print(summary(fit))
print(anova(fit))
print(anova(fit, test = "Wilks"))
print(anova(fit, test = "Hotelling-Lawley"))
print(anova(fit, test = "Roy"))
print(anova(update(fit, . ~ wt), fit))
confint(fit)
vcov(fit)
sigma(fit)
deviance(fit)
head(residuals(fit))
predict(fit, mtcars[1:3, ])

## update changes any argument
fit <- lm(mpg ~ wt + hp, data = mtcars, weights = qsec)
print(update(fit, subset = cyl > 4))
half <- mtcars[1:16, ]
print(update(fit, sqrt(.) ~ . - hp, data = half))
d <- mtcars
fit <- lm(mpg ~ wt, data = d)
d$power <- d$hp / d$wt
print(update(fit, . ~ . + power))

## the model frame and matrix
fit <- lm(mpg ~ log(wt) + offset(hp / 10), data = mtcars, weights = cyl)
model.frame(fit)
model.matrix(fit)
model.frame(Ozone ~ . - Solar.R, data = airquality[1:12, ])
model.matrix(~ Species, data = iris[51:150, ])[c(1, 100), ]
model.matrix(~ tension, data = warpbreaks, contrasts.arg = list(tension = "contr.sum"))[c(1, 10, 19), ]

## new rows in other spellings
predict(lm(mpg ~ factor(cyl), data = mtcars), data.frame(cyl = c("4", "8")))
predict(lm(mpg ~ wt, data = mtcars, offset = hp / 50), mtcars[1:3, ])
x <- cars$speed
y <- cars$dist
predict(lm(y ~ x), data.frame(x = c(3, 30)))
knot <- 15
predict(lm(dist ~ speed + pmax(speed - knot, 0), data = cars), data.frame(speed = c(3, 30)))
fails(predict(lm(cars$dist ~ cars$speed), data.frame(speed = 3)), c("cars$speed"))
