# Selection, shrinkage and components as course labs and homework use them.

## regsubsets and its parts
f <- regsubsets(Balance ~ ., Credit, nvmax = 11)
print(f)
s <- summary(f)
s$outmat
s$which[3, ]
s$which["3", "Income"]
names(coef(f, 4))
f$xnames
f$nvmax
f$nn
f$method
f$nullrss
f$nbest
coef(f, which.min(s$bic))
coef(f, id = which.max(s$adjr2))
coef(s$obj, 2)
print(summary(f, matrix.logical = TRUE))
print(summary(regsubsets(Fertility ~ ., data = swiss, nbest = 2), all.best = FALSE))
print(summary(regsubsets(x = as.matrix(swiss[, -1]), y = swiss$Fertility)))
print(summary(regsubsets(swiss[, -1], swiss$Fertility, method = "forw")))
print(summary(regsubsets(Ozone ~ ., data = airquality)))
print(summary(regsubsets(Apps ~ ., data = College, nvmax = 17, method = "backward")))
summary(regsubsets(mpg ~ ., data = mtcars, subset = cyl > 4, nvmax = 4))$cp
print(summary(regsubsets(mpg ~ poly(hp, 5, raw = TRUE), data = mtcars)))
print(summary(regsubsets(Sales ~ ., Carseats, nvmax = 3, nbest = 2)))
summary(regsubsets(Employed ~ ., longley, intercept = FALSE))$rss
summary(regsubsets(mpg ~ ., data = mtcars, nbest = 2))$which
tm <- model.matrix(Balance ~ ., data = Credit)
b <- coef(f, id = 3)
head(as.numeric(tm[, names(b)] %*% b))

## step
full <- lm(Fertility ~ ., data = swiss)
a <- step(full, direction = "backward")
print(a$anova)
print(summary(a))
a <- step(full, k = log(nrow(swiss)), trace = 0)
print(a$call)
null <- lm(Fertility ~ 1, data = swiss)
a <- step(null, scope = formula(full), direction = "forward")
a$anova$AIC
a <- step(null, scope = list(lower = null, upper = full), direction = "both")
a <- step(null, list(upper = full), steps = 2)
a <- step(null, ~ Agriculture + Education + Catholic)
a <- step(full, test = "F")
a <- step(full, scale = summary(full)$sigma^2)
a <- stepAIC(full, direction = "both")
print(a$anova)
a <- stepAIC(full, scope = list(upper = ~ .^2, lower = ~ 1), trace = FALSE)
print(a$anova)
a <- stepAIC(full, test = "F")
a <- step(full, trace = 2)
g <- glm(am ~ wt + hp + drat, family = binomial, data = mtcars)
a <- step(g)
print(a)
a <- stepAIC(g, test = "Chisq")
print(a)
a <- step(lm(mpg ~ wt + hp + drat - 1, mtcars, weights = cyl))
extractAIC(full, k = 2)

## boot
set.seed(1)
fn <- function(data, index) coef(lm(mpg ~ horsepower, data = data[index, ]))
b <- boot(Auto, fn, 200)
print(b)
b$t0
dim(b$t)
sd(b$t[, 2])
b$R
print(boot.ci(b, index = 2, type = c("norm", "basic", "perc")))
m <- boot(data = mtcars$mpg, statistic = function(x, i) mean(x[i]), R = 999)
ci <- boot.ci(m, conf = c(0.9, 0.95), type = c("perc", "bca"))
print(ci)
as.numeric(ci$percent)
ci <- boot.ci(m, type = "bca")
ci$bca[4:5]
ci$t0
ci <- boot.ci(m, 0.99, "norm")
ci$normal[2]
print(boot.ci(m))
mean(m$t) - m$t0
head(m$t)
m$t[1:3]
m$t[1:3, 1]
s <- boot(iris, function(d, i) mean(d$Sepal.Length[i]), R = 50, strata = iris$Species)

## lars tol=1e-7
x <- as.matrix(swiss[, -1])
y <- swiss$Fertility
f <- lars(x, y, type = "lar")
print(f)
f$beta
f$lambda
f$Cp
f$R2
f$RSS
f$df
f$entry
f$mu
f$normx
f$meanx
f$arc.length
f$type
summary(f)$Cp
coef(f, s = 3)
coef(f, s = 0.5, mode = "fraction")
coef(f)[which.min(f$Cp), ]
predict(f, x[1:3, ], s = 2.5)$fit
predict(f, s = c(1, 2), type = "coef", mode = "lambda")$coefficients
predict(f, x[1:3, ], s = 20, mode = "norm")$fraction
print(lars(x, y, "stepwise"))
print(lars(x, y, type = "for"))
print(lars(x, y, normalize = FALSE, intercept = FALSE))
print(lars(x, y, max.steps = 3, use.Gram = FALSE))
t <- lars(x, y, trace = TRUE)
set.seed(3)
cv <- cv.lars(x, y, K = 5, plot.it = FALSE)
cv$index[which.min(cv$cv)]
cv$cv.error
cv <- cv.lars(x, y, type = "lar", mode = "step", plot.it = FALSE)
cv$cv
cv <- cv.lars(x, y, index = seq(0, 1, 0.1))
cv$cv

## ridge
r1 <- lm.ridge(Employed ~ ., longley, lambda = seq(0, 0.1, 0.01))
print(r1)
printed(select(r1))
r1$GCV
r1$coef
r1$coef[, which.min(r1$GCV)]
r1$lambda[which.min(r1$GCV)]
coef(r1)
coef(r1)[which.min(r1$GCV), ]
r1$scales
r1$xm
r1$ym
c(r1$kHKB, r1$kLW)
r2 <- lm.ridge(mpg ~ wt + factor(cyl), data = mtcars, lambda = 2)
print(r2)
coef(r2)
r2$coef
r2$GCV
r2$Inter
print(lm.ridge(mpg ~ wt + hp - 1, mtcars, lambda = c(1, 10)))
print(lm.ridge(Ozone ~ ., airquality, subset = Month > 5))
tidy(r1)$estimate

## prcomp
p <- prcomp(USArrests, scale = TRUE)
p$center
p$scale
p$sdev^2 / sum(p$sdev^2)
summary(p)$importance
summary(p)$importance[2, ]
summary(p)$importance["Cumulative Proportion", "PC2"]
abs(p$rotation[, "PC1"])
abs(p$x["Texas", ])
dim(p$x)
abs(predict(p))
print(summary(prcomp(iris[, 1:4], center = TRUE, scale. = TRUE, rank. = 2)))
print(summary(prcomp(~ ., data = USArrests, scale. = TRUE)))
print(summary(prcomp(~ Ozone + Wind + Temp, airquality, na.action = na.omit)))
print(summary(prcomp(USArrests, tol = 0.1)))
print(summary(prcomp(USArrests, center = FALSE)))
abs(predict(p, newdata = USArrests[1:2, 4:1]))
summary(p)$sdev

## pls
set.seed(2)
train <- sample(1:nrow(College), 400)
f <- pcr(Apps ~ ., data = College, subset = train, scale = TRUE, validation = "CV")
f$ncomp
f$Xvar
f$Xtotvar
f$Xmeans
f$Ymeans
f$scale
f$validation$PRESS
f$validation$adj
f$validation$PRESS0
RMSEP(f, estimate = "CV")$val
which.min(RMSEP(f)$val[1, , ])
MSEP(f)$comps
print(RMSEP(f, newdata = College[-train, ]))
print(RMSEP(f, estimate = "all"))
print(R2(f, estimate = "train"))
print(MSEP(f, ncomp = 1:3, intercept = FALSE))
pr <- predict(f, College[-train, ], ncomp = 5)
mean((pr - College$Apps[-train])^2)
predict(f, College[1:3, ], ncomp = 1:2)
coef(f, ncomp = 1:2)
coef(f, comps = 2)
abs(scores(f)[1:3, 1:2])
abs(f$loadings[, 1])
abs(f$projection[, 1])
abs(predict(f, College[1:3, ], type = "scores", ncomp = 1:2))
g <- plsr(mpg ~ ., 4, data = mtcars, validation = "LOO", method = "oscorespls")
print(g)
printed(summary(g, what = "validation"))
g <- plsr(mpg ~ ., ncomp = 3, data = mtcars, validation = "CV", segments = 4, segment.type = "consecutive")
printed(summary(g))
abs(loading.weights(g)[, 1])
abs(g$Yloadings[1, ])
abs(g$Yscores[1:3, 1])
selectNcomp(g, "randomization")
printed(summary(plsr(mpg ~ ., data = mtcars, method = "simpls")))
printed(summary(plsr(cbind(mpg, qsec) ~ wt + hp + disp, data = mtcars, validation = "LOO")))
x <- model.matrix(mpg ~ ., mtcars)[, -1]
y <- mtcars$mpg
h <- pcr(y ~ x, scale = TRUE, ncomp = 5)
printed(summary(h))
predict(h, x[1:4, ], ncomp = 2)
coef(h)
print(update(g, ncomp = 2))
print(loadings(plsr(mpg ~ wt + hp + disp, data = mtcars)))

## knn
set.seed(1)
x <- scale(Boston[, c("lstat", "rm", "crim")])
k <- knn.reg(train = x[1:400, ], test = x[401:506, ], y = Boston$medv[1:400], k = 5)
print(k)
k$pred
k$k
k$n
k <- knn.reg(x, y = Boston$medv, k = 3, algorithm = "brute")
k$residuals
k$R2Pred
knn.reg(x, c(0, 0, 0), Boston$medv, 4)$pred

## matrix terms
x <- model.matrix(mpg ~ ., mtcars)[, -1]
y <- mtcars$mpg
h <- plsr(y ~ x, ncomp = 3)
coef(h)
h$Xmeans
abs(h$projection)
u <- unname(x)
coef(pcr(y ~ u, ncomp = 2))
coef(pcr(mpg ~ poly(hp, 3, raw = TRUE), data = mtcars, scale = TRUE))
coef(pcr(Sepal.Length ~ Species, data = iris))
coef(pcr(mpg ~ hp, data = mtcars))
w <- mtcars$mpg^2
coef(pcr(y ~ x + w, ncomp = 2))
coef(lm.ridge(y ~ x, lambda = 1))
print(summary(regsubsets(y ~ x, data = mtcars, nvmax = 3)))

## awkward but ordinary inputs tol=1e-6
d <- mtcars
d$big <- d$wt * 1e9
d$flag <- d$hp > 120
d$g <- ifelse(d$cyl > 4, "big one", "a")
print(summary(regsubsets(mpg ~ big + flag + g + qsec, data = d)))
coef(lm.ridge(mpg ~ big + flag + g, d, lambda = c(0, 1e6)))
coef(plsr(mpg ~ big + flag + g + qsec, data = d, scale = TRUE), ncomp = 2)
a <- step(lm(mpg ~ big + flag + g + qsec, d))
a <- step(lm(log(mpg) ~ poly(hp, 2) + factor(cyl) * wt + offset(drat / 10), d))
a <- step(lm(mpg ~ 1, d))
print(a)
a <- step(lm(mpg ~ drat, d[1:6, ]), ~ drat + wt + hp)
a <- step(lm(Ozone ~ Wind + Temp + Day, airquality))
a <- step(glm(breaks ~ wool * tension, poisson, warpbreaks), k = 20)
a <- stepAIC(glm(am ~ 1, binomial, d), ~ wt + drat, direction = "forward")
print(a$anova)
f <- regsubsets(mpg ~ wt + hp, data = d)
print(summary(f))
f$nvmax
f$nbest
f$nn
f$intercept
printed(summary(pcr(Ozone ~ ., data = airquality, validation = "LOO")))
printed(summary(plsr(mpg ~ wt, data = d, validation = "LOO")))
printed(summary(pcr(mpg ~ ., data = mtcars[1:8, ])))
head(predict(pcr(Ozone ~ ., data = airquality), airquality, ncomp = 2))
print(summary(prcomp(cars[, 1])))
print(summary(prcomp(scale(USArrests))))
printed(select(lm.ridge(mpg ~ ., mtcars, lambda = 10^seq(3, -2, length.out = 30))))
set.seed(123)
sample.int(5, 8, TRUE)
sample(0:1, 5, TRUE)
sample(1e6, 3)
sample(300, 5, TRUE, 1:300)
sample(2.5)
rbinom(3, 1000, 0.999)
y <- mtcars$mpg
fn <- function(x, i) c(mean(x[i]), var(x[i]) / length(i))
b <- boot(y, fn, 500)
print(boot.ci(b))
print(boot.ci(b, index = 2, type = "perc", conf = 0.8))
as.numeric(boot.ci(b, type = c("norm", "basic"), h = function(x) log(x), hinv = function(x) exp(x), hdot = function(x) 1 / x)$normal)
f2 <- function(d, i, k) sd(d[i]) * k
print(boot(y, f2, R = 20, k = 2))
g <- plsr(mpg ~ ., data = mtcars, scale = TRUE, validation = "CV")
selectNcomp(g, method = "onesigma", plot = TRUE)
print(R2(g, estimate = "all"))
RMSEP(g)$val
R2(g)$val
print(update(g, . ~ . - wt))
