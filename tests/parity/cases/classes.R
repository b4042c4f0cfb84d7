# Ordered and unordered classes, and discriminant analysis.
# library: nnet emmeans

## polr: a table of counts tol=1e-3 near
fit <- polr(Sat ~ Infl + Type + Cont, weights = Freq, data = housing, Hess = TRUE)
print(fit)
print(summary(fit))
new <- data.frame(Infl = c("Low", "High", NA), Type = c("Terrace", "Tower", "Tower"), Cont = "High")
predict(fit, new, type = "probs")
predict(fit, new)
probit <- polr(Sat ~ Infl + Type + Cont, weights = Freq, data = housing, method = "probit")
coef(probit)
probit$zeta

## polr: large units, missing values and a response that is not a factor tol=2e-3
d <- Credit
d$debt <- cut(d$Balance, c(-1, 100, 700, 3000), labels = c("low", "middle", "high"))
d$thousands <- d$Limit / 1000
# R: a numerical Hessian gives the first cut point a standard error of 0.0008. It is 0.906.
same(coef(summary(polr(debt ~ Limit + Income, data = d, Hess = TRUE)))[2:4, ], coef(summary(polr(debt ~ thousands + Income, data = d, Hess = TRUE)))[2:4, ])
months <- polr(factor(Month) ~ Ozone + Wind, data = airquality)
c(nobs(months), deviance(months), AIC(months))
fails(polr(Income ~ Age, data = Credit), c("Income"))

## multinom: three unordered classes tol=2e-3 near
fit <- multinom(Sat ~ Infl + Cont, weights = Freq, data = housing, trace = FALSE)
print(fit)
print(summary(fit))
predict(fit, data.frame(Infl = c("Low", NA, "High"), Cont = "Low"), type = "probs")
shelves <- multinom(ShelveLoc ~ Sales + Advertising, data = Carseats, subset = Age > 30, trace = FALSE)
coef(shelves)
head(fitted(shelves))
predict(shelves, data.frame(Sales = c(2, 7, 14), Advertising = 5))

## multinom: large units, and classes that are separated tol=2e-3
d <- penguins
d$kg <- d$body_mass_g / 1000
fit <- multinom(island ~ bill_length_mm + body_mass_g, data = d, trace = FALSE)
r_only(scaled <- multinom(island ~ bill_length_mm + kg, data = d, trace = FALSE, reltol = 1e-14))
# R: a generalized inverse gives the intercepts standard errors of 0.0005 and 0.001. They are 1.4 and 1.9.
same(summary(fit)$standard.errors[, 1:2], summary(scaled)$standard.errors[, 1:2])
same(deviance(fit), deviance(scaled))
# R: finite coefficients and no message, though setosa is perfectly separated.
warns(multinom(Species ~ Petal.Length, data = iris, trace = FALSE), c("separat"))

## lda and qda: tomorrow's market tol=1e-6 near
# A discriminant's sign is arbitrary. With two groups, the second gets the higher mean score.
train <- Smarket[Smarket$Year < 2005, ]
test <- Smarket[Smarket$Year == 2005, ]
linear <- lda(Direction ~ Lag1 + Lag2, data = train)
print(linear)
head(predict(linear, test)$posterior)
predict(linear, test)$class
quadratic <- qda(Direction ~ Lag1 + Lag2, data = train)
print(quadratic)
head(predict(quadratic, test)$posterior)

## lda and qda: three groups, priors, small units and a small group tol=1e-6
fit <- lda(species ~ bill_length_mm + bill_depth_mm, data = penguins, prior = c(0.2, 0.5, 0.3))
abs(fit$scaling)
fit$svd
predict(fit, penguins[c(3, 4, 300), ])$posterior
d <- iris
d$km <- d$Sepal.Width / 1e5
# R: refuses, as "constant within groups", any column whose spread is under 1e-4.
same(head(predict(lda(Species ~ km + Sepal.Length, data = d))$posterior), head(predict(lda(Species ~ Sepal.Width + Sepal.Length, data = d))$posterior))
fails(qda(Species ~ ., data = iris[c(1:3, 51:150), ]), c("setosa"))

## polr: the other laws, an offset and no terms tol=1e-3 near
skewed <- polr(Sat ~ Infl + Cont, weights = Freq, data = housing, method = "cloglog", Hess = TRUE)
coef(summary(skewed))
mirrored <- polr(Sat ~ Infl + Cont, weights = Freq, data = housing, method = "loglog", Hess = TRUE)
vcov(mirrored)
shifted <- polr(factor(gear) ~ wt + offset(qsec / 10), data = mtcars, Hess = TRUE)
coef(summary(shifted))
head(shifted$lp)
empty <- polr(Sat ~ 1, data = housing, weights = Freq, Hess = TRUE)
print(empty)
print(summary(empty))
months <- polr(factor(Month) ~ Ozone, data = airquality, Hess = TRUE)
print(months)
print(summary(months, correlation = TRUE))
head(fitted(months))
fails(polr(factor(am) ~ wt, data = mtcars), c("3 or more", "glm"))
fails(polr(as.character(Sat) ~ Infl, data = housing), c("unordered", "multinom"))
warns(polr(ShelveLoc ~ Sales, data = Carseats), c("unordered", "Bad < Good < Medium"))
warns(polr(ordered(cyl) ~ disp + wt, data = mtcars), c("separated", "disp"))

## polr: tests, intervals and a search tol=1e-3 near
fit <- polr(Sat ~ Infl * Cont + Type, weights = Freq, data = housing, Hess = TRUE)
small <- update(fit, . ~ . - Infl:Cont)
print(anova(small, fit))
print(Anova(fit))
print(drop1(fit, test = "Chisq"))
confint(small)
confint(small, c("InflHigh", "ContHigh"), level = 0.8)
c(BIC(small), nobs(small), df.residual(small), extractAIC(small))
coef(step(fit, trace = 0))
tidy(small, exponentiate = TRUE)$estimate
tidy(small, conf.int = TRUE)$conf.low
cars <- polr(factor(gear) ~ mpg + qsec, data = mtcars, Hess = TRUE)
vcovCL(cars, cluster = ~carb)

## polr: marginal means tol=1e-3 near
fit <- polr(Sat ~ Infl + Cont, weights = Freq, data = housing, Hess = TRUE)
print(emmeans(fit, ~Cont))
print(emmeans(fit, ~ cut | Cont, mode = "linear.predictor"))
print(emmeans(fit, ~ Sat | Infl, mode = "prob"))
print(emmeans(fit, ~cut, mode = "cum.prob"))
print(emmeans(fit, ~cut, mode = "exc.prob"))
print(emmeans(fit, ~Cont, mode = "mean.class"))

## multinom: tests, marginal means, two classes and counts tol=2e-3 near
fit <- multinom(Sat ~ Infl * Cont, weights = Freq, data = housing, trace = FALSE)
small <- update(fit, . ~ Infl + Cont)
print(anova(small, fit))
print(Anova(fit))
vcov(small)
print(summary(small, Wald.ratios = TRUE))
c(BIC(small), nobs(small), extractAIC(small))
head(residuals(small))
tidy(small, conf.int = TRUE, exponentiate = TRUE)$conf.high
print(emmeans(small, ~ Sat | Cont))
summary(emmeans(small, ~Sat, mode = "latent"))$SE
two <- multinom(am ~ wt, data = mtcars, trace = FALSE)
print(two)
print(summary(two, Wald.ratios = TRUE))
head(predict(two, type = "probs"))
confint(two)
counts <- multinom(cbind(cyl, gear, carb) ~ wt, data = mtcars, trace = FALSE)
print(summary(counts))
fails(multinom(mpg ~ wt, data = mtcars), c("mpg", "cut"))

## lda and qda: leaving one out, other priors, fewer dimensions and a matrix tol=1e-6
lda(Species ~ Sepal.Length + Sepal.Width, data = iris, CV = TRUE)$posterior
qda(Species ~ Sepal.Length + Sepal.Width, data = iris, CV = TRUE)$posterior
lda(Species ~ Sepal.Length + Sepal.Width, data = iris, CV = TRUE, method = "mle")$posterior
fit <- lda(factor(gear) ~ mpg + wt + factor(cyl), data = mtcars, method = "mle")
fit$svd
abs(predict(fit, prior = c(0.1, 0.1, 0.8))$x)
predict(fit, prior = c(0.1, 0.1, 0.8), dimen = 1)$posterior
curved <- qda(factor(am) ~ mpg + wt, data = mtcars, prior = c(0.3, 0.7), method = "mle")
curved$ldet
predict(curved, prior = c(0.9, 0.1))$posterior
print(qda(Species ~ Sepal.Length, data = iris, subset = Petal.Width > 0.1))
x <- as.matrix(iris[, 1:3])
lda(x, iris$Species)$svd
fails(lda(Species ~ Sepal.Length + as.numeric(Species), data = iris), c("constant within groups"))
fails(lda(Species ~ Sepal.Length, data = iris, prior = c(0.5, 0.5)), c("prior"))
warns(lda(Species ~ Sepal.Length + I(2 * Sepal.Length), data = iris), c("collinear"))
