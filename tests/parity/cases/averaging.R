# Choosing among models, and averaging them.
# library: MuMIn

## dredge: factors, weights, limits and conditions
print(dredge(lm(Sepal.Length ~ Petal.Length * Species + Sepal.Width, iris, na.action = "na.fail")))
print(dredge(lm(Fertility ~ ., swiss, weights = Catholic, na.action = "na.fail"), m.lim = c(4, 5)))
fit <- lm(mpg ~ wt + log(hp) + I(qsec^2) + drat, mtcars, na.action = "na.fail")
print(dredge(fit, m.lim = c(NA, 1), rank = AIC, extra = c("R^2", "BIC")))
r_only(apart <- dredge(fit, fixed = ~ drat, subset = !(wt && `log(hp)`)))
python("apart = dredge(fit, fixed='~ drat', subset='!(wt && log(hp))')")
print(apart)
print(dredge(lm(mpg ~ 0 + wt + hp, mtcars, na.action = "na.fail")))
print(dredge(lm(Volume ~ poly(Girth, 2) + Height, trees, na.action = "na.fail")))
print(dredge(lm(breaks ~ 0 + wool + tension, warpbreaks, na.action = "na.fail")))
dredge(lm(mpg ~ wt * hp * am, mtcars, na.action = "na.fail"))$AICc

## dredge: refitted models tol=1e-6
print(dredge(glm(low ~ lwt * smoke + factor(race), binomial, birthwt, na.action = "na.fail")))
print(dredge(glm(carb ~ wt + offset(log(cyl)), poisson, mtcars, na.action = "na.fail")))
fails(dredge(glm(carb ~ wt, quasipoisson, mtcars)), c("likelihood"))

## model.avg: of a table
models <- dredge(lm(mpg ~ wt * hp + cyl + factor(gear), mtcars, na.action = "na.fail"))
r_only(average <- model.avg(models, subset = delta < 8))
python("average = model_avg(models, subset='delta < 8')")
print(average)
# R rounds the p-values to seven places, so they are left out.
summary(average)$coefmat.full[, 1:4]
summary(average)$coefmat.subset[, 1:4]
confint(average)
predict(model.avg(models, subset = 1:4, fit = TRUE), mtcars[1:3, ], full = FALSE)
many <- dredge(lm(mpg ~ ., mtcars, na.action = "na.fail"), m.lim = c(2, 4))
r_only(average <- model.avg(many, subset = cumsum(weight) < 0.7))
python("average = model_avg(many, subset='cumsum(weight) < 0.7')")
print(average)

## model.sel and model.avg: of fits tol=1e-6
one <- glm(low ~ lwt + smoke, binomial, birthwt)
two <- glm(low ~ lwt + factor(race), binomial, birthwt)
three <- glm(low ~ smoke * lwt + ht, binomial, birthwt)
print(model.sel(one, two, three))
print(model.sel(list(one, two), rank = BIC))
average <- model.avg(one, two, three)
print(summary(average))
vcov(average, full = TRUE)
vcov(average)[1:3, 1:3]
predict(average, birthwt[1:3, ], type = "response")
predict(average, birthwt[1:3, ], type = "link", backtransform = TRUE)
unname(predict(average, birthwt[1:3, ], se.fit = TRUE)$se.fit)
fails(model.avg(one, glm(low ~ lwt, binomial("probit"), birthwt)), c("link"))
fails(model.sel(one, glm(low ~ lwt, binomial, birthwt[1:100, ])), c("rows"))
