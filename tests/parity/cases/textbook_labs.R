# The analyses of the labs in chapters 3, 5 and 6 of James, Witten, Hastie and Tibshirani,
# An Introduction to Statistical Learning, second edition, on the same data and seeds.

## chapter 3: house values on one predictor
line <- lm(medv ~ lstat, data = Boston)
print(line)
print(summary(line))
coef(line)
confint(line)
asked <- data.frame(lstat = c(5, 10, 15))
predict(line, asked, interval = "confidence")
predict(line, asked, interval = "prediction")
head(residuals(line))
head(rstudent(line))
unname(which.max(hatvalues(line)))

## chapter 3: house values on many predictors
print(summary(lm(medv ~ lstat + age, data = Boston)))
everything <- lm(medv ~ ., data = Boston)
print(summary(everything))
summary(everything)$r.squared
summary(everything)$sigma
vif(everything)
print(summary(lm(medv ~ . - age, data = Boston)))
print(update(everything, ~ . - age))

## chapter 3: interactions and curves
print(summary(lm(medv ~ lstat * age, data = Boston)))
line <- lm(medv ~ lstat, data = Boston)
parabola <- lm(medv ~ lstat + I(lstat^2), data = Boston)
print(summary(parabola))
print(anova(line, parabola))
print(summary(lm(medv ~ poly(lstat, 5), data = Boston)))
coef(lm(medv ~ poly(lstat, 5, raw = TRUE), data = Boston))
print(summary(lm(medv ~ log(rm), data = Boston)))

## chapter 3: shelf position as a factor
print(summary(lm(Sales ~ . + Income:Advertising + Price:Age, data = Carseats)))
contrasts(Carseats$ShelveLoc)

## chapter 5: two validation halves
held_out <- function(fit, rows) mean((Auto$mpg - predict(fit, Auto))[-rows]^2)
set.seed(1)
half <- sample(392, 196)
held_out(lm(mpg ~ horsepower, data = Auto, subset = half), half)
held_out(lm(mpg ~ poly(horsepower, 2), data = Auto, subset = half), half)
held_out(lm(mpg ~ poly(horsepower, 3), data = Auto, subset = half), half)
set.seed(2)
half <- sample(392, 196)
held_out(lm(mpg ~ horsepower, subset = half, data = Auto), half)
held_out(lm(mpg ~ poly(horsepower, 3), data = Auto, subset = half), half)

## chapter 5: leaving one out, and ten folds tol=1e-7
coef(glm(mpg ~ horsepower, data = Auto))
cv.glm(Auto, glm(mpg ~ horsepower, data = Auto))$delta
degree <- 5
cv.glm(Auto, glm(mpg ~ poly(horsepower, degree), data = Auto))$delta
degree <- 10
cv.glm(Auto, glm(mpg ~ poly(horsepower, degree), data = Auto))$delta
set.seed(17)
degree <- 1
cv.glm(Auto, glm(mpg ~ poly(horsepower, degree), data = Auto), K = 10)$delta
degree <- 2
cv.glm(Auto, glm(mpg ~ poly(horsepower, degree), data = Auto), K = 10)$delta
degree <- 10
cv.glm(Auto, glm(mpg ~ poly(horsepower, degree), data = Auto), K = 10)$delta

## chapter 5: the bootstrap of a portfolio's best split
split_of <- function(a, b) (var(b) - cov(a, b)) / (var(a) + var(b) - 2 * cov(a, b))
best_split <- function(returns, rows) split_of(returns$X[rows], returns$Y[rows])
best_split(Portfolio, 1:100)
set.seed(7)
best_split(Portfolio, sample(100, 100, replace = TRUE))
print(boot(Portfolio, best_split, R = 1000))

## chapter 5: the bootstrap of regression coefficients
line_on <- function(cars, rows) coef(lm(mpg ~ horsepower, data = cars, subset = rows))
line_on(Auto, 1:392)
set.seed(1)
line_on(Auto, sample(392, 392, replace = TRUE))
line_on(Auto, sample(392, 392, replace = TRUE))
print(boot(Auto, line_on, 1000))
summary(lm(mpg ~ horsepower, data = Auto))$coefficients
parabola_on <- function(cars, rows) coef(lm(mpg ~ horsepower + I(horsepower^2), data = cars, subset = rows))
set.seed(1)
print(boot(Auto, parabola_on, 1000))

## chapter 6: best subsets of the hitters
players <- na.omit(Hitters)
dim(players)
print(summary(regsubsets(Salary ~ ., players)))
every_size <- regsubsets(Salary ~ ., data = players, nvmax = 19)
scored <- summary(every_size)
scored$rsq
scored$rss
which.max(scored$adjr2)
which.min(scored$cp)
which.min(scored$bic)
coef(every_size, 6)

## chapter 6: forward and backward selection
players <- na.omit(Hitters)
growing <- regsubsets(Salary ~ ., data = players, nvmax = 19, method = "forward")
shrinking <- regsubsets(Salary ~ ., data = players, nvmax = 19, method = "backward")
print(summary(growing))
print(summary(shrinking))
coef(growing, 7)
coef(shrinking, 7)

## chapter 6: a size judged on held-out players
players <- na.omit(Hitters)
by_hand <- function(slopes, rows) model.matrix(Salary ~ ., data = rows)[, names(slopes)] %*% slopes
error_of <- function(fit, size, rows) mean((rows$Salary - by_hand(coef(fit, id = size), rows))^2)
set.seed(1)
used <- sample(c(TRUE, FALSE), nrow(players), replace = TRUE)
search <- regsubsets(Salary ~ ., data = players[used, ], nvmax = 19)
error_of(search, 1, players[!used, ])
error_of(search, 7, players[!used, ])
error_of(search, 19, players[!used, ])
coef(search, 7)
set.seed(1)
fold <- sample(rep(1:10, length.out = nrow(players)))
search <- regsubsets(Salary ~ ., data = players[fold != 3, ], nvmax = 19)
error_of(search, 10, players[fold == 3, ])
same(mean((players[fold == 3, ]$Salary - predict(search, players[fold == 3, ], id = 10))^2), error_of(search, 10, players[fold == 3, ]))

## chapter 6: ridge on a grid tol=1e-5
players <- na.omit(Hitters)
x <- model.matrix(Salary ~ ., players)[, -1]
y <- players$Salary
penalties <- 10^seq(10, -2, length.out = 100)
ridge <- glmnet(x, y, alpha = 0, lambda = penalties)
dim(coef(ridge))
ridge$lambda[50]
coef(ridge)[, 50]
coef(ridge)[, 60]
as.numeric(predict(ridge, s = 50, type = "coefficients"))
set.seed(1)
half <- sample(1:nrow(x), nrow(x) / 2)
ridge <- glmnet(x[half, ], y[half], alpha = 0, lambda = penalties, thresh = 1e-12)
mean((predict(ridge, s = 4, newx = x[-half, ]) - y[-half])^2)
mean((predict(ridge, s = 1e10, newx = x[-half, ]) - y[-half])^2)
mean((predict(ridge, s = 0, newx = x[-half, ], exact = TRUE, x = x[half, ], y = y[half]) - y[-half])^2)
print(lm(y ~ x, subset = half))
set.seed(1)
chosen <- cv.glmnet(x[half, ], y[half], alpha = 0)$lambda.min
chosen
mean((predict(ridge, s = chosen, newx = x[-half, ]) - y[-half])^2)
as.numeric(predict(glmnet(x, y, alpha = 0), type = "coefficients", s = chosen))

## chapter 6: the lasso on the same grid tol=1e-5
players <- na.omit(Hitters)
x <- model.matrix(Salary ~ ., players)[, -1]
y <- players$Salary
penalties <- 10^seq(10, -2, length.out = 100)
set.seed(1)
half <- sample(1:nrow(x), nrow(x) / 2)
lasso <- glmnet(x[half, ], y[half], alpha = 1, lambda = penalties)
set.seed(1)
chosen <- cv.glmnet(x[half, ], y[half], alpha = 1)$lambda.min
chosen
mean((predict(lasso, s = chosen, newx = x[-half, ]) - y[-half])^2)
as.numeric(predict(glmnet(x, y, alpha = 1, lambda = penalties), type = "coefficients", s = chosen))

## chapter 6: principal components and partial least squares
players <- na.omit(Hitters)
x <- model.matrix(Salary ~ ., players)[, -1]
y <- players$Salary
set.seed(1)
half <- sample(1:nrow(x), nrow(x) / 2)
set.seed(2)
printed(summary(pcr(Salary ~ ., data = players, scale = TRUE, validation = "CV")))
set.seed(1)
components <- pcr(Salary ~ ., data = players, subset = half, scale = TRUE, validation = "CV")
mean((predict(components, x[-half, ], ncomp = 5) - y[-half])^2)
printed(summary(pcr(y ~ x, scale = TRUE, ncomp = 5)))
set.seed(1)
directions <- plsr(Salary ~ ., data = players, subset = half, scale = TRUE, validation = "CV")
# R's summary of this fit calls the rows outside the subset missing, so only its numbers are compared.
as.numeric(RMSEP(directions, estimate = "CV")$val)
unname(explvar(directions))
mean((predict(directions, x[-half, ], ncomp = 1) - y[-half])^2)
printed(summary(plsr(Salary ~ ., data = players, scale = TRUE, ncomp = 1)))
