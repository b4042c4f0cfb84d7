# lars, cv.lars and lm.ridge beyond their defaults, and the penalties of bridge and bayes_lm.

## lars: parts and points of the lasso path tol=1e-7
x <- as.matrix(diabetes[, 1:10])
y <- diabetes$y
fit <- lars(x, y, trace = TRUE)
fit$beta
fit$df
fit$R2
fit$RSS
fit$Cp
fit$entry
fit$Gamrat
python("first, dropped = fit.actions[0], fit.actions[10]")
same(first, fit$actions[[1]])
same(dropped, fit$actions[[11]])
fit$arc.length
fit$normx
fit$mu
fit$Gram
print(summary(fit, sigma2 = 3000))
coef(fit, s = c(1, 2.5, 13))
coef(fit, s = c(0, 100, 2000), mode = "norm")
coef(fit, s = c(0, 3, 100, 5000), mode = "lambda")
print(predict(fit, s = c(0, 100, 5000), type = "coef", mode = "lambda"))
print(predict(fit, s = 0.5, type = "coef", mode = "frac"))
print(predict(fit, x[1:3, ], s = c(2, 4.5)))
predict(fit, x[1:3, ])$fit
warns(predict(fit, s = 2), c("newx"))
fails(coef(fit, s = 14), c("out of range"))
fails(coef(fit, s = 1.2, mode = "fraction"), c("out of range"))

## lars: the other types, and fractions across a change of sign tol=1e-7
x <- as.matrix(mtcars[, 2:11])
y <- mtcars$mpg
stagewise <- lars(x, y, type = "for", trace = TRUE)
print(stagewise)
print(summary(stagewise))
stagewise$entry
stagewise$meanx
coef(stagewise, s = seq(0, 1, 0.02), mode = "fraction")
angles <- lars(x, y, type = "lar", normalize = FALSE)
print(angles)
coef(angles, s = seq(0, 1, 0.02), mode = "fraction")
steps <- lars(x, y, type = "stepwise")
print(steps)
steps$lambda
steps$arc.length

## lars: options tol=1e-7
x <- as.matrix(mtcars[, 2:11])
y <- mtcars$mpg
bare <- lars(x, y, type = "lasso", normalize = FALSE, intercept = FALSE, use.Gram = FALSE, max.steps = 30)
print(bare)
print(summary(bare))
bare$df
predict(bare, x[1:3, ], s = 4)$fit
print(summary(lars(x, y, max.steps = 3)))
print(lars(x, y, max.steps = 1))
same(coef(lars(mpg ~ ., data = mtcars), s = 4), coef(lars(x, y), s = 4))
# R takes the end of a shortened path for lambda = 0.
fails(coef(lars(x, y, max.steps = 3), s = 0, mode = "lambda"), c("max_steps"))

## lars: more columns than rows tol=1e-6
x <- as.matrix(mtcars[c(1, 3, 5, 7, 9, 15, 19, 29), 2:11])
y <- mtcars$mpg[c(1, 3, 5, 7, 9, 15, 19, 29)]
fit <- lars(x, y)
print(fit)
print(summary(fit))
coef(fit)
coef(lars(x, y, type = "forward.stagewise"))
coef(lars(x, y, type = "stepwise"))

## lars: a copied column counts for no degree of freedom
d <- mtcars[, c("wt", "hp", "qsec", "drat")]
r_only(plain <- lars(as.matrix(d), mtcars$mpg))
d$copy <- d$wt
x <- as.matrix(d)
y <- mtcars$mpg
print(lars(x, y))
# R takes one off for the copy that never entered.
same(lars(x, y)$Cp, plain$Cp)

## cv.lars: steps, an index and options tol=1e-7
x <- as.matrix(diabetes[, 1:10])
y <- diabetes$y
set.seed(3)
cv <- cv.lars(x, y, K = 7, type = "lar", plot.it = FALSE)
cv$index
cv$cv
cv$cv.error
cv$mode
cv.lars(x, y, K = 3, type = "forward.stagewise", index = c(0.9, 0.2, 0.5), plot.it = FALSE)$cv
cv.lars(x, y, type = "stepwise", max.steps = 4, plot.it = FALSE)$cv
cv.lars(x, y, K = 4, normalize = FALSE, intercept = FALSE, plot.it = FALSE)$cv.error
cv <- cv.lars(x[, 1:3], y, K = 2, trace = TRUE, plot.it = FALSE)

## lm.ridge: parts, factors, missing rows and no intercept
fit <- lm.ridge(body_mass_g ~ ., data = penguins, subset = year > 2007, lambda = c(100, 0, 2.5))
print(fit)
coef(fit)
fit$coef
fit$GCV
fit$scales
fit$xm
fit$ym
fit$Inter
printed(select(fit))
tidy(fit)$estimate
glance(fit)$lambdaGCV
bare <- lm.ridge(mpg ~ wt + hp + qsec - 1, data = mtcars, lambda = 2)
print(bare)
bare$coef
printed(select(bare))
coef(lm.ridge(mpg ~ wt + hp + offset(qsec), data = mtcars, lambda = 1))
coef(lm.ridge(mpg ~ ., data = mtcars[c(1, 3, 5, 7, 9, 15, 19, 29), ], lambda = c(0.1, 5)))

## lm.ridge: where R fails or is wrong
# R: an error for one predictor, slopes near 1e14 for a copy, and weights ignored.
same(as.numeric(coef(lm.ridge(mpg ~ wt, data = mtcars))), as.numeric(coef(lm(mpg ~ wt, data = mtcars))))
same(fitted(lm.ridge(mpg ~ wt + I(2 * wt), data = mtcars)), fitted(lm(mpg ~ wt, data = mtcars)))
same(coef(lm.ridge(mpg ~ wt + hp, data = mtcars, weights = carb, lambda = 4)), coef(lm.ridge(mpg ~ wt + hp, data = mtcars[rep(1:32, mtcars$carb), ], lambda = 4)))

## bayes_lm: the mode is the ridge or the lasso tol=1e-6
r_only({x <- as.matrix(mtcars[, -1]); y <- mtcars$mpg; s <- sigma(lm(mpg ~ ., data = mtcars))})
same(as.numeric(coef(bayes_lm(mpg ~ ., data = mtcars, tau = 0.5))), as.numeric(coef(lm.ridge(mpg ~ ., data = mtcars, lambda = 4 * s^2))))
same(coef(bayes_lm(mpg ~ ., data = mtcars, q = 1, tau = 0.5), type = "mode")[2:11], coef(lars(x, y), s = s^2 * sqrt(8 / 32), mode = "lambda"))
