## a Gaussian penalty beyond the path is solved tol=1e-6
x <- as.matrix(mtcars[, c("wt", "hp", "disp", "qsec", "drat")])
y <- mtcars$mpg
fit <- glmnet(x, y)
same(coef(fit, s = 0), coef(lm(mpg ~ wt + hp + disp + qsec + drat, data = mtcars)))
fit <- glmnet(x, y, lambda = c(2, 1), alpha = 0.5, weights = mtcars$carb)
r_only(at <- function(s, ...) glmnet(x, y, lambda = s, control = list(thresh = 1e-22), ...))
same(coef(fit, s = 5), coef(at(5, alpha = 0.5, weights = mtcars$carb)))
same(predict(fit, x, s = 0.05), predict(at(0.05, alpha = 0.5, weights = mtcars$carb), x))
same(coef(glmnet(x, y, alpha = 0), s = 0.01), coef(at(0.01, alpha = 0)))
same(coef(glmnet(x, y, alpha = 0), s = 1e5), coef(at(1e5, alpha = 0)))
same(coef(glmnet(x, y, dfmax = 1), s = 0.05), coef(at(0.05)))
same(coef(cv.glmnet(x, y, lambda = c(3, 2, 1), foldid = rep(1:4, 8)), s = 0.05), coef(at(0.05)))

## other families are solved beyond the path too tol=1e-6
x <- as.matrix(mtcars[, c("wt", "drat", "disp")])
r_only(at <- function(y, family, s, x = as.matrix(mtcars[, c("wt", "drat", "disp")])) glmnet(x, y, family = family, lambda = s, control = list(thresh = 1e-22, maxit = 1e7)))
fit <- glmnet(x, mtcars$vs, family = "binomial", lambda = c(0.1, 0.05))
same(coef(fit, s = 0.005), coef(at(mtcars$vs, "binomial", 0.005)))
same(predict(fit, x, s = 0.2, type = "response"), predict(at(mtcars$vs, "binomial", 0.2), x, type = "response"))
same(coef(glmnet(x, mtcars$carb, family = "poisson"), s = 0), coef(glm(carb ~ wt + drat + disp, family = poisson, data = mtcars)))
sepals <- as.matrix(iris[, 1:2])
fit <- glmnet(sepals, iris$Species, family = "multinomial", lambda = c(0.2, 0.1))
same(predict(fit, sepals, s = 0.02, type = "response"), predict(at(iris$Species, "multinomial", 0.02, sepals), sepals, type = "response")[, , 1])
fails(coef(glmnet(as.matrix(iris[1:100, 3:4]), rep(0:1, each = 50), family = "binomial"), s = 0), c("separated"))

## a prediction that is not estimable has no error or limits tol=1e-6
d <- warpbreaks[1:45, ]
new <- data.frame(wool = c("A", "B"), tension = "H")
fit <- lm(breaks ~ wool * tension, data = d)
same(predict(fit, new, interval = "prediction"), predict(fit, new, interval = "prediction", rankdeficient = "NA"))
same(predict(fit, new, se.fit = TRUE)$se.fit, predict(fit, new, se.fit = TRUE)$se.fit * c(1, NA))
same(predict(fit, new, type = "terms"), predict(fit, new, type = "terms") * c(1, NA))
predict(fit, new, rankdeficient = "warnif")
fit <- glm(breaks ~ wool * tension, family = poisson, data = d)
same(predict(fit, new, type = "response"), predict(fit, new, type = "response") * c(1, NA))
same(predict(fit, new, type = "response", se.fit = TRUE)$se.fit, predict(fit, new, type = "response", se.fit = TRUE)$se.fit * c(1, NA))

## type III tests use sum-to-zero contrasts tol=1e-6
d <- warpbreaks[4:50, ]
r_only(sums <- list(wool = "contr.sum", tension = "contr.sum"))
fit <- lm(breaks ~ wool * tension, data = d)
r_only(summed <- update(fit, contrasts = sums))
same(Anova(fit, type = 3), Anova(summed, type = 3))
same(Anova(fit, type = 3, white.adjust = "hc3"), Anova(summed, type = 3, white.adjust = "hc3"))
same(Anova(fit, type = 3, vcov. = vcovHC(fit, type = "HC1")), Anova(summed, type = 3, vcov. = vcovHC(summed, type = "HC1")))
same(Anova(aov(breaks ~ wool * tension, data = d), type = 3), Anova(summed, type = 3))
same(Anova(update(fit, . ~ . - 1), type = 3), Anova(update(summed, . ~ . - 1), type = 3))
fit <- glm(breaks ~ wool * tension, family = poisson, data = d)
r_only(summed <- update(fit, contrasts = sums))
same(Anova(fit, type = 3), Anova(summed, type = 3))
same(Anova(fit, type = 3, test.statistic = "Wald"), Anova(summed, type = 3, test.statistic = "Wald"))
same(Anova(lm(mpg ~ I(am == 1) * wt + factor(cyl), data = mtcars, weights = hp), type = 3), Anova(lm(mpg ~ I(am == 1) * wt + factor(cyl), data = mtcars, weights = hp, contrasts = list("I(am == 1)" = "contr.sum")), type = 3))
print(Anova(lm(breaks ~ wool + tension, data = d), type = 3))
print(Anova(lm(mpg ~ wt * ordered(cyl), data = mtcars), type = 3))
fails(Anova(lm(mpg ~ wt:hp + wt:factor(cyl), data = mtcars), type = 3), c("lower-order"))

## a new row is weighted as the fitted rows were
new <- data.frame(speed = c(5, 20))
fit <- lm(dist ~ speed, data = cars, weights = 1 / speed^2)
same(predict(fit, new, interval = "prediction"), predict(fit, new, interval = "prediction", weights = 1 / new$speed^2))
fit <- lm(dist ~ speed, data = cars, weights = speed / sum(speed))
same(predict(fit, new, interval = "prediction"), predict(fit, new, interval = "prediction", weights = new$speed / sum(cars$speed)))
fails(predict(lm(mpg ~ wt, data = mtcars, weights = hp), data.frame(wt = 3), interval = "prediction"), c("weights=", "hp"))
fails(predict(lm(dist ~ speed, data = cars, weights = 1:50), cars, interval = "prediction"), c("weights="))

## criteria compare only on the same observations
fit <- lm(Ozone ~ Wind, data = airquality)
fails(AIC(fit, lm(Ozone ~ Solar.R, data = airquality)), c("116", "111"))
fails(BIC(fit, lm(log(Ozone) ~ Wind, data = airquality)), c("log(Ozone)"))
fails(AIC(lm(mpg ~ wt, data = mtcars[1:20, ]), lm(mpg ~ wt, data = mtcars[11:30, ])), c("rows"))
AIC(fit, lm(Ozone ~ Wind, data = airquality, weights = Wind), glm(Ozone ~ Wind, family = poisson, data = airquality))$AIC
BIC(glm(am ~ wt, family = binomial, data = mtcars), glm(factor(am) ~ hp, family = binomial, data = mtcars))$BIC
AIC(glm(cbind(carb, 8 - carb) ~ wt, family = binomial, data = mtcars), glm(carb / 8 ~ hp, family = binomial, data = mtcars, weights = rep(8, 32)))$AIC

## responses and measures that are refused
fails(glm(Species ~ Sepal.Width, family = binomial, data = iris), c("Species", "3 levels"))
fails(glm(Species ~ Sepal.Width, family = quasibinomial, data = iris), c("3 levels"))
coef(glm(I(Species != "setosa") ~ Sepal.Width, family = binomial, data = iris))
coef(glm(Species ~ Sepal.Width, family = binomial, data = iris, subset = Species != "setosa"))
x <- as.matrix(mtcars[, c("wt", "hp")])
fails(cv.glmnet(x, mtcars$am, type.measure = "class"), c("class", "gaussian"))
fails(cv.glmnet(x, mtcars$am, family = "binomial", type.measure = "auc"), c("auc", "nfolds"))
fails(pcr(I(0 * mpg + 3) ~ wt + hp, data = mtcars), c("constant"))
fails(plsr(cbind(mpg, flat = 0 * mpg) ~ wt + hp, data = mtcars), c("flat", "constant"))

## the estimate decides the decimals of bootstrap limits
set.seed(1)
b <- boot(mtcars$mpg, function(x, i) mean(x[i]) / 7 - 3.72, R = 999)
print(boot.ci(b, type = c("norm", "perc")))
b <- boot(mtcars$mpg, function(x, i) mean(x[i]) * 100 - 2005, R = 999)
print(boot.ci(b, type = "basic"))
b <- boot(mtcars$mpg, function(x, i) mean(x[i]) * 49, R = 999)
print(boot.ci(b, type = "perc"))

## compare: the test deviance of a binomial glmnet, however its classes are written tol=1e-6
x <- as.matrix(mtcars[, c("wt", "hp")])
y <- factor(mtcars$am, labels = c("automatic", "manual"))
fit <- glmnet(x, y, family = "binomial", lambda = 0.05, control = list(thresh = 1e-16))
python("error = compare({'a': fit}, x, y).a['Test Error']")
same(error, c(unname(assess.glmnet(fit, x, y)$deviance)))
fit <- glmnet(x, mtcars$am + 1, family = "binomial", lambda = 0.05, control = list(thresh = 1e-16))
python("error = compare({'a': fit}, x, mtcars.am + 1).a['Test Error']")
same(error, c(unname(assess.glmnet(fit, x, mtcars$am + 1)$deviance)))
