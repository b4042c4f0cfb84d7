# The options and hard inputs of survival curves, Cox models and parametric models.
# library: survival car sandwich glmnet

## Surv: the printouts
print(Surv(c(1, 20.5, 3), c(1, 0, NA)))
print(Surv(c(0, 1), c(5, 12), c(1, 0)))
print(Surv(c(1, NA, 3, 4), c(2, 3, NA, 4), type = "interval2"))
fails(coxph(time ~ age, data = lung), c("Surv"))
# R: fits them.
fails(survfit(Surv(time - 100, status) ~ 1, data = lung), c("negative"))
fails(coxph(Surv(time, celltype) ~ age, data = veteran), c("celltype"))

## survfit: weights, clusters and the scales of limits
fit <- survfit(Surv(time, status) ~ sex + I(age > 70), data = lung, weights = age / 64)
print(fit)
print(summary(fit, times = c(100, 2000)))
summary(fit)$table
summary(fit, rmean = 300)$table
summary(survfit(Surv(time, status) ~ sex, data = lung, cluster = inst), times = c(50, 400))$std.err
summary(survfit(Surv(start, stop, event) ~ 1, data = heart, cluster = id), times = c(50, 400))$std.chaz
summary(survfit(Surv(time, status) ~ 1, data = veteran, weights = trt), times = c(50, 400))$std.err
survfit(Surv(futime, fustat) ~ rx, data = ovarian, conf.type = "plain", conf.int = 0.9)$lower
survfit(Surv(futime, fustat) ~ 1, data = ovarian, conf.type = "logit")$upper
survfit(Surv(futime, fustat) ~ 1, data = ovarian, conf.type = "arcsin")$lower
survfit(Surv(futime, fustat) ~ 1, data = ovarian, stype = 2)$lower
print(survfit(Surv(time, status) ~ celltype + trt, data = veteran, conf.type = "none"))
print(survfit(Surv(time, status) ~ ph.ecog, data = lung))
print(summary(survfit(Surv(time, status) ~ trt, data = veteran, subset = time < 9)))
print(summary(survfit(Surv(time, status) ~ ph.ecog, data = lung), times = c(0, 400, 1200), extend = TRUE))
print(summary(survfit(Surv(start, stop, event) ~ 1, data = heart), times = c(10, 100)))
print(summary(survfit(Surv(time, status) ~ 1, data = veteran), times = 100))
quantile(survfit(Surv(time, status) ~ celltype, data = veteran))$lower
tidy(survfit(Surv(futime, fustat) ~ rx, data = ovarian))[, 1:8]
print(survdiff(Surv(time, status) ~ celltype + strata(trt), data = veteran, rho = 0.5))

## coxph: weights, offsets and strata together tol=1e-6 near
fit <- coxph(Surv(time, status) ~ karno + factor(prior) + offset(age / 100) + strata(celltype), data = veteran, weights = diagtime / 4)
print(fit)
summary(fit)$waldtest
fit$means
fit$concordance
fit$linear.predictors[1:4]
head(predict(fit))
new <- data.frame(karno = c(40, 80), prior = c(0, 10), celltype = c("adeno", "large"), age = 60, time = c(30, 200), status = 1)
predict(fit, new)
predict(fit, new, type = "terms")
# R: another answer for the same rows, if there is an offset.
plain <- coxph(Surv(time, status) ~ karno + offset(age / 100), data = veteran, ties = "breslow")
same(predict(plain, veteran, type = "expected"), predict(plain, type = "expected"))
unname(head(residuals(fit, type = "score")))
unname(head(residuals(fit, type = "dfbetas")))
cox.zph(fit)$table
print(survfit(fit, newdata = new))
summary(survfit(fit, newdata = new), times = c(20, 100))$std.err
head(basehaz(fit)$hazard)

## coxph: curves, residuals and tests of terms tol=1e-6 near
fit <- coxph(Surv(time, status) ~ karno * trt + celltype, data = veteran)
print(Anova(fit))
print(drop1(fit, test = "Chisq"))
glance(fit)[, c(1:8, 11:18)]
unname(head(residuals(fit, type = "scaledsch")))
head(residuals(fit, type = "partial"))
# R: multiplies by the root of the risk.
same(predict(fit, type = "risk", se.fit = TRUE)$se.fit, predict(fit, se.fit = TRUE)$se.fit * predict(fit, type = "risk"))
head(predict(fit, type = "expected", se.fit = TRUE)$se.fit)
head(basehaz(fit, centered = FALSE)$hazard)
cox.zph(fit, transform = "log", terms = FALSE)$table
unname(head(cox.zph(fit)$y))
unname(cox.zph(fit)$var)
vcovCL(fit, cluster = veteran$diagtime)
print(coxph(Surv(time, status) ~ 1, data = lung))
print(coxph(Surv(time, status) ~ age + cluster(inst), data = lung))
coef(coxph(Surv(time, status) ~ celltype - 1, data = veteran))
coef(summary(coxph(Surv(time, status) ~ karno + age, data = veteran, ties = "exact")))
by_sex <- coxph(Surv(time, status) ~ age + strata(sex), data = lung)
ages <- data.frame(age = c(50, 60))
print(survfit(by_sex))
print(survfit(by_sex, newdata = ages))
print(summary(survfit(by_sex, newdata = ages), times = c(100, 200)))
coef(coxph(Surv(time, status) ~ age + sex + strata(sex), data = lung))

## coxph: start-stop data in strata tol=1e-6 near
fit <- coxph(Surv(start, stop, event) ~ age + transplant + strata(surgery), data = heart, ties = "breslow")
print(summary(fit))
residuals(fit)
unname(residuals(fit, type = "score"))
cox.zph(fit)$table
summary(survfit(fit), times = c(30, 300))$lower

## survreg: scales, censoring, residuals and errors tol=1e-6 near
fit <- survreg(Surv(time, status) ~ age + strata(sex), data = lung)
print(fit)
print(summary(fit))
new <- data.frame(age = c(50, 70), sex = c(2, 1))
unname(predict(fit, new, type = "quantile", p = c(0.2, 0.7), se.fit = TRUE)$se.fit)
print(summary(survreg(Surv(time, status) ~ 1, data = lung, dist = "exponential")))
print(summary(survreg(Surv(time, status) ~ age + cluster(inst), data = lung, dist = "logistic")))
fit <- survreg(Surv(time, status) ~ karno + celltype, data = veteran, weights = trt)
print(Anova(fit))
anova(fit)$Deviance
confint(fit)
vcov(fit)
head(predict(fit, se.fit = TRUE)$se.fit)
residuals(fit)
residuals(fit, type = "deviance")
residuals(fit, type = "working")
unname(residuals(fit, type = "ldcase"))
unname(residuals(fit, type = "ldresp"))
unname(residuals(fit, type = "ldshape"))
unname(residuals(fit, type = "dfbetas"))
residuals(fit, type = "matrix")
summary(survreg(Surv(time, time + 50 + 1 / (status - 1), type = "interval2") ~ sex, data = lung))$table
summary(survreg(Surv(time, status, type = "left") ~ sex, data = lung, dist = "gaussian"))$table
summary(survreg(Surv(time, status) ~ sex, data = lung, dist = "t", parms = 6))$table
logLik(survreg(Surv(time, status) ~ sex + offset(age / 100), data = lung, scale = 0.8))

## glmnet: Cox paths and their cross-validation tol=1e-4
x <- model.matrix(~ karno + age + celltype, veteran)[, -1]
y <- Surv(veteran$time, veteran$status)
folds <- rep(1:4, length.out = 137)
grid <- c(0.3, 0.1, 0.01)
fit <- glmnet(x, y, family = "cox", cox.ties = "efron", weights = veteran$trt, nlambda = 5, thresh = 1e-14)
fit$nulldev
fit$lambda
fit$dev.ratio
glmnet(x[, 3:5], y, family = "cox", cox.ties = "efron", thresh = 1e-14)$lambda
coef(glmnet(x, y, family = "cox", cox.ties = "breslow", offset = veteran$diagtime / 50, alpha = 0, lambda = 0.2, thresh = 1e-24))
cv <- cv.glmnet(x, y, family = "cox", cox.ties = "efron", weights = veteran$trt, foldid = folds, lambda = grid, thresh = 1e-14)
cv$cvm
cv$cvsd
cv.glmnet(x, y, family = "cox", cox.ties = "breslow", foldid = folds, lambda = grid, grouped = FALSE, thresh = 1e-14)$cvm
cv <- cv.glmnet(x, y, family = "cox", cox.ties = "breslow", foldid = folds, lambda = grid, type.measure = "C", thresh = 1e-14)
cv$cvm
cv$lambda.min
x <- model.matrix(~ age + year + surgery + transplant, heart)[, -1]
y <- Surv(heart$start, heart$stop, heart$event)
coef(glmnet(x, y, family = "cox", cox.ties = "efron", lambda = 0.03, thresh = 1e-14))
