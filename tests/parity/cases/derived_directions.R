# prcomp, pcr, plsr and knn.reg: their options, parts and printouts.

## prcomp: fewer components, and other centres and scales
pca <- prcomp(USArrests, rank. = 2)
print(summary(pca))
pca$sdev
abs(pca$x)
print(summary(prcomp(USArrests, tol = 0.05)))
summary(prcomp(USArrests, scale. = TRUE))$importance
prcomp(USArrests, center = FALSE)$sdev
prcomp(USArrests, center = FALSE, scale. = TRUE)$scale
given <- prcomp(USArrests, center = c(5, 100, 60, 20), scale. = c(1, 20, 5, 2))
given$sdev
abs(predict(given, USArrests[1:4, c(4, 2, 3, 1)]))
print(prcomp(USArrests, rank. = 2))

## prcomp: a formula, and wide data
pca <- prcomp(~ Ozone + Wind + Temp, data = airquality, scale. = TRUE)
print(summary(pca))
abs(pca$x)
abs(predict(pca, airquality[1:6, ]))
wide <- prcomp(gasoline[1:12, 2:200], scale. = TRUE)
wide$sdev
abs(wide$rotation[, 1:11])
abs(wide$x)

## pcr: kinds of segments
fit <- pcr(mpg ~ ., data = mtcars, ncomp = 4, validation = "CV", segments = 5, segment.type = "consecutive")
print(fit)
print(RMSEP(fit))
fit <- pcr(mpg ~ ., data = mtcars, scale = TRUE, validation = "CV", segments = 7, segment.type = "int")
printed(summary(fit))
fit$validation$pred
fit$validation$PRESS
fit$validation$PRESS0
fit$validation$adj
set.seed(3)
fit <- pcr(mpg ~ ., data = mtcars, ncomp = 3, validation = "CV", length.seg = 4)
print(MSEP(fit))
fit <- pcr(mpg ~ wt + hp, data = mtcars, validation = "CV", segments = 32)
print(fit)
runif(1)
odd <- c(1, 3, 5, 7, 9, 11, 13, 15)
even <- c(2, 4, 6, 8, 10, 12, 14, 16)
few <- mtcars[1:16, ]
fit <- pcr(mpg ~ wt + hp + qsec, data = few, validation = "CV", segments = list(odd, even))
printed(summary(fit))
warns(pcr(mpg ~ wt + hp, data = mtcars, validation = "CV", length.seg = 5), c("length"))
pcr(mpg ~ ., data = mtcars[1:8, ], validation = "CV", segments = 3)$ncomp
warns(pcr(mpg ~ ., data = mtcars[1:8, ], ncomp = 7, validation = "LOO"), c("ncomp", "6"))

## pcr: every estimate of error
fit <- pcr(mpg ~ wt + hp + qsec + drat, data = mtcars, subset = carb < 6, scale = TRUE, validation = "LOO")
new <- mtcars[20:32, ]
print(fit)
print(RMSEP(fit, estimate = "all", newdata = new))
print(R2(fit, estimate = "all", newdata = new))
MSEP(fit, estimate = "all", newdata = new)$val
print(MSEP(fit, ncomp = 2:3, intercept = FALSE))
print(MSEP(fit, ncomp = 2, intercept = FALSE))
print(RMSEP(fit, estimate = "train", comps = 2:3))
print(RMSEP(fit, newdata = new, comps = c(1, 3), intercept = TRUE))
gaps <- pcr(Ozone ~ Wind + Temp, data = airquality, validation = "LOO")
printed(summary(gaps, what = "training", digits = 6))
printed(summary(gaps, what = "validation"))

## pcr: parts and predictions
fit <- pcr(Ozone ~ ., data = airquality, scale = TRUE)
coef(fit, ncomp = 1:3, intercept = TRUE)
coef(fit, comps = 2:3)
fit$coefficients
predict(fit, airquality[1:7, ])
predict(fit, airquality[1:7, ], comps = c(1, 3))
abs(predict(fit, airquality[1:4, ], type = "scores", ncomp = 1:2))
fitted(fit)
residuals(fit)
abs(scores(fit))
abs(loadings(fit))
abs(Yloadings(fit))
fit$Xmeans
fit$scale
fit$Xvar
fit$Xtotvar
fitted(pcr(Ozone ~ Wind + Temp, data = airquality, na.action = "na.exclude"))
smaller <- update(fit, . ~ . - Day, ncomp = 2)
coef(smaller)

## pcr: without centring, with given scales, and without an intercept
fit <- pcr(mpg ~ wt + hp + qsec, data = mtcars, center = FALSE, scale = TRUE, validation = "LOO")
printed(summary(fit))
coef(fit, ncomp = 2, intercept = TRUE)
print(R2(fit, estimate = "all"))
print(MSEP(fit, newdata = mtcars[1:9, ]))
fit <- plsr(mpg ~ wt + hp + qsec, data = mtcars, scale = c(1, 50, 2), validation = "LOO")
printed(summary(fit))
predict(fit, mtcars[1:3, ], ncomp = 1)
coef(plsr(Sepal.Length ~ 0 + Species + Petal.Width, data = iris, ncomp = 2), intercept = TRUE)

## plsr: parts under each method
fit <- plsr(mpg ~ ., data = mtcars, ncomp = 4, scale = TRUE)
print(loadings(fit))
print(loading.weights(fit))
print(Yloadings(fit))
print(loadings(plsr(mpg ~ wt + hp, data = mtcars, ncomp = 1)))
scores(fit)
Yscores(fit)
fit$projection
fit <- plsr(mpg ~ ., data = mtcars, ncomp = 4, method = "simpls", scale = TRUE)
print(fit)
scores(fit)
loadings(fit)
Yscores(fit)
explvar(fit)
fit <- plsr(mpg ~ ., data = mtcars, ncomp = 4, method = "oscorespls")
print(fit)
scores(fit)
Yscores(fit)
fit <- plsr(mpg ~ ., data = mtcars, ncomp = 4, method = "widekernelpls", scale = TRUE)
print(fit)
abs(scores(fit))
coef(fit)

## plsr: several responses
set.seed(5)
fit <- plsr(cbind(mpg, disp) ~ wt + hp + qsec + drat, data = mtcars, scale = TRUE, validation = "CV", segments = 4)
print(fit)
printed(summary(fit))
print(R2(fit))
print(MSEP(fit, newdata = mtcars[1:9, ]))
coef(fit, ncomp = 2, intercept = TRUE)
predict(fit, mtcars[1:5, ], ncomp = 3)
abs(scores(fit))
abs(Yscores(fit))
coef(plsr(cbind(mpg, disp, qsec) ~ wt + hp + am + drat, data = mtcars, method = "simpls", scale = TRUE), ncomp = 3)
printed(summary(pcr(cbind(mpg, disp) ~ wt + hp + qsec, data = mtcars, validation = "LOO")))

## pcr and plsr: wide data, scaled in each segment
set.seed(8)
fit <- pcr(octane ~ ., data = gasoline, ncomp = 12, scale = TRUE, validation = "CV")
printed(summary(fit))
coef(fit, ncomp = 5)
fit$validation$pred
fit <- plsr(octane ~ ., data = gasoline, scale = TRUE, validation = "CV", segments = 4)
fit$ncomp
MSEP(fit)$val
coef(fit, ncomp = 30)

## plsr: a balanced design, which the first component fits
fit <- plsr(breaks ~ wool + tension, data = warpbreaks)
predict(fit, warpbreaks[c(1, 10, 40), ])

## selectNcomp: both rules, and the random stream after them
d <- na.omit(Hitters)
set.seed(2)
a <- pcr(Salary ~ ., data = d, scale = TRUE, validation = "CV", segments = 5)
b <- plsr(octane ~ ., data = gasoline, ncomp = 10, validation = "LOO")
g <- pcr(Apps ~ ., data = College[1:200, ], scale = TRUE, validation = "CV")
c(selectNcomp(a), selectNcomp(b), selectNcomp(g), selectNcomp(g, ncomp = 8))
c(selectNcomp(a, nperm = 9, alpha = 0.3), selectNcomp(a, nperm = 9, alpha = 0.3), selectNcomp(a, nperm = 5, alpha = 0.4))
c(selectNcomp(b, nperm = 9, alpha = 0.25), selectNcomp(g, nperm = 4, alpha = 0.3), selectNcomp(g, nperm = 9, alpha = 0.12))
c(selectNcomp(a, nperm = 3, alpha = 0.2), selectNcomp(a, nperm = 3, alpha = 0.45), selectNcomp(g, nperm = 19, alpha = 0.045))
c(selectNcomp(a, "onesigma"), selectNcomp(b, "onesigma"), selectNcomp(g, "onesigma"), selectNcomp(g, "onesigma", ncomp = 8))
runif(1)
selectNcomp(plsr(mpg ~ wt + hp + qsec, data = mtcars, validation = "LOO"), "onesigma")

## knn.reg: one column, many columns and the printout
set.seed(4)
x <- matrix(rnorm(3000), 100, 30)
y <- x[, 1] + rnorm(100)
print(knn.reg(x[1:80, ], x[81:100, ], y[1:80], k = 7))
knn.reg(x, y = y, k = 4, algorithm = "brute")$residuals
knn.reg(x[1:80, 1:3], x[81:100, 1:3], y[1:80], k = 80)$pred
print(knn.reg(x[, 1], y = y))
knn.reg(x[1:80, 1:3], x[81, 1:3], y[1:80])$pred
