# Quantile regression.
# library: quantreg

## rq: Engel's food budgets tol=1e-4 near
# "nid" uses the Hall-Sheather bandwidth. Where the two neighbouring quantile fits touch or cross, the density counts as 0.
fit <- rq(foodexp ~ income, data = engel)
print(fit)
print(summary(fit, se = "nid"))
taus <- c(0.1, 0.25, 0.9)
several <- rq(foodexp ~ income, tau = taus, data = engel)
print(several)
print(summary(several, se = "nid"))
predict(several, data.frame(income = c(500, 2000)))

## rq: weights, factors, missing values and a percentage for tau tol=1e-4
fit <- rq(prestige ~ log(income) + education + type, tau = 0.7, data = Prestige, weights = sqrt(census))
coef(fit)
coef(summary(fit, se = "nid"))[, 1:2]
predict(fit, data.frame(income = c(4000, 12000), education = c(9, 15), type = c("bc", "prof")))
# R: fits every quantile at once, without a message.
fails(rq(foodexp ~ income, tau = 50, data = engel), c("tau"))

## rq: each kind of standard error tol=1e-6
fit <- rq(foodexp ~ income, tau = 0.35, data = engel)
print(summary(fit))
print(summary(fit, se = "iid"))
print(summary(fit, se = "ker"))
print(summary(fit, se = "nid", hs = FALSE))
set.seed(1)
print(summary(fit, se = "boot", R = 50))
summary(fit, se = "nid", covariance = TRUE)$cov
fit$rho
AIC(fit)
predict(fit, data.frame(income = c(500, 900)), interval = "confidence", se = "nid")

## rq: intervals from the rank test tol=1e-6
coef(summary(rq(prestige ~ log(income) + education + women, tau = 0.6, data = Prestige)))
coef(summary(rq(prestige ~ log(income) + type, tau = 0.3, data = Prestige, weights = sqrt(census)), alpha = 0.05))
coef(summary(rq(lpsa ~ lcavol + lweight + age + lbph - 1, tau = 0.8, data = prostate)))

## rq: tests across quantiles and between models tol=1e-6
several <- rq(lpsa ~ lcavol + lweight, tau = c(0.75, 0.25, 0.4), data = prostate)
print(several)
print(summary(several, se = "iid"))
print(anova(several))
print(anova(several, joint = FALSE))
small <- rq(lpsa ~ lcavol, data = prostate)
print(anova(small, rq(lpsa ~ lcavol + lweight + age, data = prostate)))
print(anova(small, rq(lpsa ~ lcavol, tau = 0.7, data = prostate)))
head(resid(several)[, 2], 3)
