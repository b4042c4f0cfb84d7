# glmnet and cv.glmnet. Gaussian paths are compared at R's default threshold, other families at convergence.

## options that end or reshape the path tol=1e-7
x <- as.matrix(mtcars[, -1])
y <- mtcars$mpg
print(glmnet(x, y, dfmax = 3))
warns(glmnet(x, y, control = list(pmax = 3)), c("pmax"))
glmnet(x, y, control = list(pmax = 3))$jerr
warns(glmnet(x, y, maxit = 30), c("converge", "maxit"))
glmnet(x, y, maxit = 30)$lambda
glmnet(x, y, maxit = 30)$jerr
glmnet(x, y, lower.limits = 0)$dev.ratio
glmnet(x, y, control = list(fdev = 0.01, devmax = 0.8))$lambda
glmnet(x, y, lambda.min.ratio = 0, nlambda = 4)$lambda
glmnet(x, y, lambda = c(3, 2, 1, 0.5, 0.4, 0.3, 0.2), dfmax = 2)$df
print(glmnet(x, y, lambda = c(1, 0, 3)))
print(glmnet(x, y * 1e-06, nlambda = 5))
print(glmnet(x, y, alpha = 0, nlambda = 6))

## options together tol=1e-7
x <- as.matrix(swiss[, -1])
y <- swiss$Fertility
w <- rep(c(0, 1, 2.5), length.out = 47)
fit <- glmnet(x, y, weights = w, offset = swiss$Education / 2, alpha = 0.3, nlambda = 15, penalty.factor = c(0, 1, Inf, 2, 0.5), upper.limits = 0.5)
coef(fit)
c(fit$nulldev, fit$npasses, fit$nobs)
deviance(fit)
as.numeric(predict(fit, x[1:3, ], s = 1, newoffset = c(1, 2, 3)))
coef(glmnet(x, y, intercept = FALSE, standardize = FALSE, alpha = 0.5, nlambda = 8))
same(coef(glmnet(x, y, exclude = c("Education", "Catholic"), penalty.factor = 1:5, nlambda = 8)), coef(glmnet(x, y, exclude = 3:4, penalty.factor = 1:5, nlambda = 8)))

## coefficients between and beyond the steps tol=1e-7
x <- as.matrix(mtcars[, -1])
y <- mtcars$mpg
fit <- glmnet(x, y, nlambda = 10)
coef(fit, s = c(9, 0.5, 0.77))
coef(fit, s = c(a = 2, b = 1))
coef(fit, s = c(0, 0.77), exact = TRUE, x = x, y = y)
same(coef(fit, s = 0.77, exact = TRUE), coef(fit, s = 0.77, exact = TRUE, x = x, y = y))
predict(fit, x[1:3, ])
same(predict(fit, s = 1, type = "nonzero"), unlist(predict(fit, s = 1, type = "nonzero"), use.names = FALSE))
tidy(fit)$estimate
tidy(fit)$term
tidy(fit, return_zeros = TRUE)$step
as.numeric(as.matrix(glance(fit)))

## sparse input tol=1e-7
r_only({
  x <- model.matrix(Sales ~ ., Carseats)[, -1]
  s <- Matrix::Matrix(unname(x), sparse = TRUE)
})
python("from scipy import sparse; s = sparse.csr_matrix(model_matrix('Sales ~ .', Carseats).to_numpy()[:, 1:])")
y <- Carseats$Sales
w <- Carseats$Age
fit <- glmnet(s, y, weights = w, nlambda = 12)
print(fit)
coef(fit)
set.seed(2)
print(cv.glmnet(s, y, type.measure = "mae"))
coef(glmnet(s, y > 8, family = "binomial", thresh = 1e-20), s = 0.02)

## the relaxed lasso tol=1e-7
x <- as.matrix(mtcars[, -1])
y <- mtcars$mpg
fit <- glmnet(x, y, nlambda = 8, relax = TRUE)
print(fit)
print(fit$relaxed)
coef(fit, gamma = 0)
predict(fit, x[1:3, ], s = 0.7, gamma = 0.4)
few <- x[1:9, ]
short <- y[1:9]
fit <- glmnet(few, short, nlambda = 12, relax = TRUE)
print(fit)
coef(fit, gamma = 0.5)
set.seed(1)
cv <- cv.glmnet(x, y, relax = TRUE)
print(cv)
c(cv$lambda.min, cv$relaxed$lambda.min, cv$relaxed$lambda.1se, cv$relaxed$gamma.min, cv$relaxed$gamma.1se)
coef(cv)
coef(cv, s = "lambda.min")
coef(cv, s = 1, gamma = 0.5)

## cross-validation's options tol=1e-7
x <- as.matrix(swiss[, -1])
y <- swiss$Fertility
folds <- rep(1:4, length.out = 47)
w <- swiss$Examination
cv <- cv.glmnet(x, y, weights = w, foldid = folds, keep = TRUE, nlambda = 12)
print(cv)
cv$fit.preval
cv$nzero
cv$index
as.numeric(cv$cvup)
tidy(cv)$std.error
as.numeric(cv.glmnet(x, y, weights = w, foldid = folds, grouped = FALSE)$cvsd)
as.numeric(cv.glmnet(x, y, offset = w, foldid = folds, alignment = "fraction")$cvm)
print(cv.glmnet(x, y, foldid = folds, type.measure = "deviance", alpha = 0))
fails(cv.glmnet(x, y, foldid = folds, type.measure = "auc"), c("mse"))
set.seed(3)
print(cv.glmnet(x, y, nfolds = 47))

## binomial: counts, weights, offsets and every measure tol=1e-5
x <- model.matrix(~ agegp + tobgp + alcgp, esoph)[, -1]
counts <- cbind(esoph$ncontrols, esoph$ncases)
fit <- glmnet(x, counts, family = "binomial", thresh = 1e-20, nlambda = 15)
print(fit)
coef(fit)
fit$nulldev
folds <- rep(1:4, 22)
as.numeric(cv.glmnet(x, counts, family = "binomial", thresh = 1e-20, nlambda = 15, foldid = folds)$cvm)
x <- as.matrix(Auto[, 2:7])
y <- Auto$mpg > 25
w <- rep(1:4, 98)
folds <- rep(1:7, 56)
fit <- glmnet(x, y, family = "binomial", weights = w, offset = w / 10, alpha = 0.5, thresh = 1e-20, nlambda = 15)
coef(fit)
fit$dev.ratio
as.numeric(predict(fit, x[1:4, ], s = 0.02, newoffset = 1:4, type = "response"))
coef(glmnet(x, y, family = "binomial", intercept = FALSE, thresh = 1e-22, nlambda = 8, lambda.min.ratio = 0.01, maxit = 1e7))
print(cv.glmnet(x, y, family = "binomial", thresh = 1e-20, foldid = folds, type.measure = "class"))
as.numeric(cv.glmnet(x, y, family = "binomial", thresh = 1e-20, weights = w, foldid = folds, nlambda = 15, type.measure = "auc")$cvm)
as.numeric(cv.glmnet(x, y, family = "binomial", thresh = 1e-20, weights = w, foldid = folds, nlambda = 15, type.measure = "mse")$cvsd)
as.numeric(cv.glmnet(x, y, family = "binomial", thresh = 1e-20, foldid = folds, nlambda = 15, type.measure = "mae")$cvm)
print(glmnet(x, y, family = "binomial", thresh = 1e-20, nlambda = 10, relax = TRUE))

## poisson: offsets and every measure tol=1e-5
x <- as.matrix(mtcars[, c("mpg", "hp", "wt", "qsec", "am")])
y <- mtcars$carb
exposure <- log(mtcars$gear)
folds <- rep(1:4, 8)
w <- mtcars$cyl
fit <- glmnet(x, y, family = "poisson", offset = exposure, weights = w, thresh = 1e-20)
print(fit)
fit$nulldev
predict(fit, x[1:4, ], s = 0.05, newoffset = exposure[1:4], type = "response")
print(cv.glmnet(x, y, family = "poisson", thresh = 1e-20, offset = exposure, foldid = folds))
as.numeric(cv.glmnet(x, y, family = "poisson", thresh = 1e-20, foldid = folds, nlambda = 15, type.measure = "mse")$cvm)
as.numeric(cv.glmnet(x, y, family = "poisson", thresh = 1e-20, foldid = folds, nlambda = 15, type.measure = "mae")$cvm)

## multinomial: the path and its predictions tol=1e-5
x <- as.matrix(iris[, 1:4])
y <- iris$Species
fit <- glmnet(x, y, family = "multinomial", thresh = 1e-18, nlambda = 20, lambda.min.ratio = 0.005)
print(fit)
fit$a0
fit$dfmat
fit$classnames
fit$nulldev
fit$beta$virginica
coef(fit, s = 0.01)$setosa
coef(fit, s = c(0.1, 0.01))$versicolor
same(predict(fit, x[c(1, 60, 120), ], s = 0.01, type = "response"), predict(fit, x[c(1, 60, 120), ], s = 0.01, type = "response")[, , 1])
predict(fit, x[c(1, 71, 78, 120), ], s = c(0.1, 0.01), type = "class")
tidy(fit, return_zeros = TRUE)$class

## multinomial: ridge, weights and cross-validation tol=1e-5
x <- as.matrix(Auto[, c("mpg", "horsepower", "weight", "acceleration", "year")])
y <- Auto$origin
w <- rep(1:4, 98)
glmnet(x, y, family = "multinomial", alpha = 0, weights = w, thresh = 1e-22, maxit = 1e7, nlambda = 10)$a0
set.seed(4)
cv <- cv.glmnet(x, y, family = "multinomial", thresh = 1e-20, maxit = 1e7, nfolds = 4, nlambda = 30)
print(cv)
as.numeric(cv$cvm)
cv$nzero
folds <- rep(1:4, 98)
print(cv.glmnet(x, y, family = "multinomial", thresh = 1e-20, maxit = 1e7, foldid = folds, nlambda = 12, type.measure = "class"))
as.numeric(cv.glmnet(x, y, family = "multinomial", thresh = 1e-20, maxit = 1e7, foldid = folds, nlambda = 12, weights = w, type.measure = "mse")$cvm)
as.numeric(cv.glmnet(x, y, family = "multinomial", thresh = 1e-20, maxit = 1e7, foldid = folds, nlambda = 12, type.measure = "mae")$cvm)
shift <- cbind(w / 10, 0 * w, -w / 5)
glmnet(x, y, family = "multinomial", offset = shift, thresh = 1e-20, maxit = 1e7, nlambda = 8)$a0

## 600 columns, at convergence tol=1e-5
set.seed(5)
x <- matrix(rnorm(50 * 600), 50, 600)
y <- x[, 1] - 2 * x[, 2] + rnorm(50)
fit <- glmnet(x, y, thresh = 1e-22, maxit = 1e7, nlambda = 25)
print(fit)
fit$a0
glmnet(x, y, alpha = 0, thresh = 1e-22, nlambda = 10)$a0
folds <- rep(1:5, 10)
print(cv.glmnet(x, y, foldid = folds, thresh = 1e-22, maxit = 1e7, nlambda = 25))
print(glmnet(x, y > 0, family = "binomial", thresh = 1e-22, nlambda = 25))
