# Negative binomial and robust fits, and the tests and tables that serve every kind of fit.

## glm.nb: days absent from school tol=1e-5 near
fit <- glm.nb(Days ~ Sex + Age + Eth + Lrn, data = quine)
print(fit)
print(summary(fit))
c(fit$theta, fit$SE.theta, fit$twologlik)
confint.default(fit)
head(residuals(fit, type = "pearson"))
small <- update(fit, . ~ . - Sex - Lrn)
print(anova(small, fit))
AIC(small, fit)

## glm.nb: rates with an offset, weights and missing rows tol=1e-5 near
d <- epil
d$age <- ifelse(d$subject == 3, NA, d$age)
fit <- glm.nb(y ~ trt + age + offset(log(base)), data = d, subset = period > 1)
print(summary(fit))
new <- data.frame(trt = c("progabide", "placebo", "placebo"), age = c(25, 40, NA), base = c(12, 60, 30))
predict(fit, new, type = "response")
predict(fit, new[1:2, ], se.fit = TRUE)$se.fit
weighted <- glm.nb(y ~ trt + lbase, data = epil, weights = period)
coef(summary(weighted))[, 1:3]
c(weighted$theta, logLik(weighted))

## glm.nb: tests and tidy tables tol=1e-4 near
counts <- glm(art ~ fem + mar + kid5 + ment, family = poisson, data = bioChemists)
fit <- glm.nb(art ~ fem + mar + kid5 + ment, data = bioChemists)
print(lrtest(counts, fit))
print(waldtest(fit, . ~ . - mar - kid5, test = "Chisq"))
print(coeftest(fit))
print(coeftest(fit, vcov. = vcovHC(fit, type = "HC0")))
print(linearHypothesis(fit, "femWomen = kid5"))
tidy(fit)$term
tidy(fit, exponentiate = TRUE)[, 2:5]

## rlm: Huber's weights on the stack loss data tol=5e-3 near
fit <- rlm(stack.loss ~ ., data = stackloss)
print(fit)
print(summary(fit))
fit$w
fit$s
predict(fit, data.frame(Air.Flow = c(55, 75), Water.Temp = c(19, 26), Acid.Conc. = c(85, 90)))
coeftest(fit)[3:4, ]
print(linearHypothesis(fit, "Acid.Conc. = 0"))
tidy(fit, conf.int = TRUE)[, 2:6]

## rlm: bisquare, a factor with missing rows, and weights tol=4e-3 near
fit <- rlm(prestige ~ log(income) + education + type, data = Prestige, psi = "psi.bisquare")
print(summary(fit))
head(fit$w, 40)
head(fitted(fit))
small <- update(fit, . ~ . - education)
waldtest(small, fit, test = "Chisq")$Chisq[2]
# Both use the normal likelihood at the robust coefficients.
AIC(small, fit)
lrtest(small, fit)$Chisq[2]
coef(summary(rlm(time ~ dist + climb, data = hills, weights = 1 / dist^2, subset = dist < 20)))

## lrtest and waldtest on lm and glm tol=1e-5 near
small <- lm(mpg ~ wt, data = mtcars)
middle <- update(small, . ~ . + hp)
full <- update(middle, . ~ . + factor(gear))
print(lrtest(small, middle, full))
print(waldtest(small, middle, full))
print(waldtest(full, "factor(gear)", vcov = vcovHC))
logit <- glm(low ~ lwt + smoke + factor(race), family = binomial, data = birthwt)
print(lrtest(logit))
print(waldtest(logit, . ~ . - factor(race), test = "Chisq"))
print(linearHypothesis(logit, c("smoke = 1", "lwt = 0")))

## comparisons need the same rows and the same response tol=1e-6
full <- lm(Ozone ~ Wind + Solar.R, data = airquality)
# A model named by its formula is refitted on the larger model's rows.
# R: refits on other rows of the same number, since it recycles a subset that is too short.
same(lrtest(full, . ~ . - Solar.R)$Chisq[2], lrtest(full, lm(Ozone ~ Wind, data = model.frame(full)))$Chisq[2])
fails(lrtest(lm(Ozone ~ Wind, data = airquality), full), character())
fails(waldtest(lm(mpg ~ wt, data = mtcars), lm(mpg ~ qsec + hp, data = mtcars)), c("nest"))
# R: a p-value from the likelihoods of two different responses.
fails(lrtest(lm(mpg ~ wt, data = mtcars), lm(log(mpg) ~ wt + hp, data = mtcars)), c("response"))
# R: counts the five lost rows as degrees of freedom, and gives a p-value.
fails(anova(glm.nb(Ozone ~ Wind, data = airquality), glm.nb(Ozone ~ Wind + Solar.R, data = airquality)), character())

## glm.nb and rlm on hard inputs tol=1e-3
# Counts with less than Poisson variance have no finite theta; the coefficients are Poisson's.
warns(glm.nb(gear ~ wt, data = mtcars), c("theta"))
same(coef(glm.nb(gear ~ wt, data = mtcars)), coef(glm(gear ~ wt, family = poisson, data = mtcars)))
d <- mtcars
d$change <- d$carb - 2
fails(glm.nb(change ~ wt, data = d), c("negative"))
d$pounds <- d$wt * 1000
# R: refuses an aliased column, which lm leaves out.
same(fitted(rlm(mpg ~ wt + pounds + hp, data = d)), fitted(rlm(mpg ~ wt + hp, data = d, acc = 1e-12, maxit = 500)))
# R: gives up after 20 steps, short of the solution.
same(coef(rlm(Employed ~ ., data = longley)), coef(rlm(Employed ~ ., data = longley, acc = 1e-10, maxit = 500)))
# R: waldtest leaves the p-value blank, though linearHypothesis gives it.
same(waldtest(rlm(mpg ~ wt, data = d), rlm(mpg ~ wt + drat, data = d))[2, 4], linearHypothesis(rlm(mpg ~ wt + drat, data = d, acc = 1e-12, maxit = 500), "drat = 0")[2, 4])

## glm.nb: single terms, step and intervals tol=1e-4 near
fit <- glm.nb(Days ~ Sex + Age + Eth + Lrn, data = quine)
print(drop1(fit, test = "Chisq"))
print(add1(fit, ~ . + Sex:Age, test = "Chisq"))
chosen <- step(fit)
coef(chosen)
extractAIC(fit)
BIC(fit)
exp(confint(fit))
warns(anova(fit), c("theta"))
print(Anova(fit))
head(hatvalues(fit))
head(estfun(fit))
bread(fit)
vcovCL(fit, cluster = ~ Age)
glance(fit)$AIC

## glm.nb: other links, small and large theta tol=2e-4 near
print(summary(glm.nb(Days ~ Sex + Eth, data = quine, link = "sqrt")))
coef(glm.nb(Days ~ Sex + Eth, data = quine, link = "identity", init.theta = 50))
ticks <- glm.nb(TICKS ~ cHEIGHT, data = grouseticks)
print(summary(ticks))
tight <- glm.nb(fatal ~ log(pop) + state, data = Fatalities)
c(tight$theta, tight$SE.theta, tight$twologlik)
glm.nb(breaks ~ 1, data = warpbreaks)$theta
glm.nb(breaks ~ 0 + tension, data = warpbreaks)$SE.theta

## negative.binomial: a known theta tol=1e-6
fit <- glm(Days ~ Sex + Age, family = negative.binomial(2), data = quine)
print(summary(fit))
print(logLik(fit))
print(anova(fit))
print(drop1(fit))
print(negative.binomial(2.123456, link = "sqrt"))
vcovHC(fit)
bread(fit)
fails(anova(fit, glm(Days ~ Sex, family = negative.binomial(3), data = quine)), c("compared"))

## rlm: R's own stopping rule gives R's digits
fit <- rlm(stack.loss ~ ., data = stackloss, acc = 1e-4)
print(fit)
print(summary(fit, correlation = TRUE))
fit$conv

## rlm: psi functions, scales and weights tol=1e-6
same(coef(summary(rlm(time ~ dist + climb, data = hills, psi = psi.hampel))), coef(summary(rlm(time ~ dist + climb, data = hills, psi = psi.hampel, acc = 1e-12, maxit = 500))))
coef(summary(rlm(mpg ~ wt + hp, data = mtcars, k = 1, acc = 1e-12, maxit = 500), method = "XtWX"))
coef(summary(rlm(mpg ~ wt + hp, data = mtcars, psi = psi.bisquare, c = 3, acc = 1e-12, maxit = 500)))
same(rlm(mpg ~ wt, data = mtcars, scale.est = "Huber", k2 = 1.5)$s, rlm(mpg ~ wt, data = mtcars, scale.est = "Huber", k2 = 1.5, acc = 1e-12, maxit = 500)$s)
cases <- rlm(mpg ~ wt, data = mtcars, weights = carb, wt.method = "case", acc = 1e-12, maxit = 500)
coef(summary(cases))
cases$s
head(cases$w)
weighted <- rlm(mpg ~ wt + offset(qsec), data = mtcars, weights = hp, acc = 1e-12, maxit = 500)
coef(summary(weighted))
head(residuals(weighted))
head(weighted$wresid)
coef(rlm(mpg ~ 0 + wt + hp, data = mtcars, init = c(1, 0), acc = 1e-12, maxit = 500))
psi.hampel(c(-9, -5, 0, 3), deriv = 1)
psi.bisquare(c(-9, -3, 0, 3), deriv = 1)

## rlm: predictions and sandwiches tol=1e-6
fit <- rlm(mpg ~ wt + hp, data = mtcars, acc = 1e-12, maxit = 500)
predict(fit, mtcars[1:3, ], interval = "confidence")
predict(fit, mtcars[1:3, ], se.fit = TRUE)$se.fit
print(Anova(fit))
c(sigma(fit), deviance(fit), BIC(fit))
head(estfun(fit))
bread(fit)
vcovHC(fit)
vcovCL(fit, cluster = ~ carb)
sandwich(rlm(time ~ dist + climb, data = hills, psi = psi.bisquare, acc = 1e-12, maxit = 500))

## rlm: MM estimates tol=5e-3
# R's search is random, and one run in five ends at a larger scale on these data.
r_only(set.seed(1))
same(coef(summary(rlm(stack.loss ~ ., data = stackloss, method = "MM")))[, 1:2], coef(summary(rlm(stack.loss ~ ., data = stackloss, method = "MM", lqs.control = list(nsamp = "exact"))))[, 1:2])
coef(rlm(time ~ dist + climb, data = hills, method = "MM"))
rlm(prestige ~ income + education, data = Prestige, method = "MM")$s

## waldtest: labels, functions and families tol=1e-6
fit <- lm(mpg ~ wt + hp + qsec, data = mtcars)
print(waldtest(fit))
print(waldtest(fit, c("hp", "qsec"), "wt", test = "Chisq", vcov = sandwich))
counts <- glm(Days ~ Sex + Lrn, family = poisson, data = quine)
print(waldtest(counts))
print(lrtest(counts, "Sex", . ~ . + Eth + Age))
# R: drops the offset too.
same(lrtest(lm(mpg ~ wt + offset(qsec), data = mtcars))$Chisq[2], lrtest(lm(mpg ~ wt + offset(qsec), data = mtcars), . ~ . - wt)$Chisq[2])
fails(lrtest(glm(Days ~ Sex, family = quasipoisson, data = quine)), c("likelihood"))
# R: a p-value below 2e-16, on zero degrees of freedom.
fails(waldtest(fit, fit), c("same"))
# R: tests the added term, though the offsets differ.
fails(waldtest(lm(mpg ~ wt + offset(hp), data = mtcars), fit), c("offset"))
warns(lrtest(lm(mpg ~ wt, data = mtcars), lm(mpg ~ qsec + gear, data = mtcars)), c("nested"))
