# library: nlme lmerTest broom.mixed

## studentized residuals of a weighted lmer tol=1e-4
d <- sleepstudy
d$w <- rep(c(1, 2, 4), 60)
rstudent(lmer(Reaction ~ Days + (1 | Subject), data = d, weights = w))

## the deviance of lme and gls tol=1e-7
as.numeric(deviance(lme(distance ~ age, data = Orthodont, random = ~ 1 | Subject, method = "ML")))
as.numeric(deviance(gls(distance ~ age, data = Orthodont, correlation = corAR1(form = ~ 1 | Subject), method = "ML")))
fails(deviance(gls(distance ~ age, data = Orthodont)), c("REML"))

## the tidy tables of an lme tol=1e-4
fit <- lme(yield ~ nitro, data = Oats, random = ~ 1 | Block/Variety)
tidy(fit, effects = "ran_vals")$estimate
tidy(fit, effects = "ran_vals")$group
tidy(fit, effects = "ran_coefs")$estimate

## the tidy limits of an lme's variances tol=5e-3
fit <- lme(distance ~ age, data = Orthodont, random = ~ 1 | Subject)
tidy(fit, conf.int = TRUE)$conf.high
