# One case for each kind of fault that tests/differential has found.
## a response in backticks is shown without them
d <- mtcars
d$`miles (US)` <- d$mpg
print(anova(glm(`miles (US)` ~ wt, data = d)))
print(Anova(lm(`miles (US)` ~ wt, data = d)))
printed(summary(plsr(`miles (US)` ~ wt + qsec, data = d)))
print(anova(glm(log(`miles (US)`) ~ wt, data = d)))
## an aliased term changes the sum of squares by exactly zero
set.seed(868639)
d <- data.frame(row = 1:181)
d$x1 <- 5 + 1 * rnorm(181)
d$twin <- d$x1 + 1 * d$x1
signal <- 0.95 * (d$x1 - 5) / 1 + 0.1 * rnorm(181)
d$y <- 0.1 * (1000 + signal + 5 * rnorm(181))
fit <- lm(y ~ x1 + poly(twin, 2), data = d)
larger <- update(fit, . ~ . + twin)
print(anova(fit, larger, test = "Cp"))
## the call of lars wraps at 60 characters
x <- as.matrix(mtcars[, c("wt", "qsec")])
y <- mtcars$mpg
print(lars(x, y, type = "forward.stagewise", normalize = FALSE, intercept = FALSE))
## all components give least squares whatever the units
d <- data.frame(y = mtcars$mpg, a = 1e-12 * mtcars$wt, b = 1e11 * mtcars$hp, c = mtcars$qsec, e = 1e-7 * mtcars$drat)
r_only(truth <- as.numeric(fitted(lm(y ~ ., data = d))))
same(as.numeric(predict(pcr(y ~ ., data = d), d, ncomp = 4)), truth)
same(as.numeric(predict(plsr(y ~ ., data = d), d, ncomp = 4)), truth)
## an undefined null deviance is NaN
fit <- glm(mpg ~ wt + qsec - 1, data = mtcars, family = Gamma)
print(fit)
print(summary(fit))
## drop1 of an exact Gaussian glm lets no NumPy warning through
d <- data.frame(x = c(0, 1), y = c(0, 2))
as.numeric(drop1(glm(y ~ x, data = d))$Df)

## candidates that recode each other are each scored on their own
fit <- lm(mpg ~ wt - 1, data = mtcars)
# R: takes both from one design, where gear has lost a level: RSS 1518 for 238.
r_only(own <- c(deviance(fit), deviance(update(fit, . ~ . + factor(cyl))), deviance(update(fit, . ~ . + factor(gear)))))
same(as.numeric(add1(fit, ~ . + factor(cyl) + factor(gear))$RSS), own)
same(deviance(step(fit, scope = ~ . + factor(am) + factor(cyl), steps = 1, trace = 0)), own[2])

## undefined entries of a comparison print as NaN
three <- mtcars[2:4, ]
print(anova(lm(mpg ~ wt, data = three), lm(mpg ~ wt + hp, data = three), test = "Cp"))
print(anova(glm(mpg ~ wt - 1, data = mtcars, family = Gamma)))

## unpenalized multinomial slopes sum to zero inside their limits tol=1e-5
x <- as.matrix(Auto[, c("mpg", "horsepower", "acceleration", "year")])
fit <- glmnet(x, Auto$origin, family = "multinomial", penalty.factor = c(1, 1, 0, 0), lower.limits = -5, thresh = 1e-20, maxit = 1e7, nlambda = 8)
fit$a0

## bptest and dwtest keep the offset, which R loses
fit <- lm(mpg ~ wt + offset(hp / 10), data = mtcars)
r_only(moved <- lm(I(mpg - hp / 10) ~ wt, data = mtcars))
same(bptest(fit)$statistic, unname(bptest(moved)$statistic))
same(dwtest(fit)$statistic, unname(dwtest(moved)$statistic))

## vcovHC and Anova in very small units
fit <- lm(I(mpg / 1e20) ~ wt + hp, data = mtcars)
r_only(plain <- lm(mpg ~ wt + hp, data = mtcars))
same(vcovHC(fit) * 1e40, vcovHC(plain))
same(Anova(fit)$Df, Anova(plain)$Df)

## var.test keeps the digits of a small p-value, which R cancels
same(var.test(mtcars$disp, mtcars$mpg)$p.value, 2 * pf(var(mtcars$disp) / var(mtcars$mpg), 31, 31, lower.tail = FALSE))
