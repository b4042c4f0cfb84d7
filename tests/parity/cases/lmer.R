# Linear mixed models. An "R:" comment marks where R is wrong and rlike must do better.
# library: lme4 lmerTest broom.mixed MuMIn emmeans

## lmer: a random intercept tol=1e-4 near
fit <- lmer(Reaction ~ Days + (1 | Subject), data = sleepstudy)
print(fit)
print(summary(fit))
print(VarCorr(fit))
fixef(fit)
ranef(fit)$Subject
coef(fit)$Subject
c(sigma(fit), logLik(fit), AIC(fit), BIC(fit))
print(logLik(fit))

## lmer: correlated intercepts and slopes tol=1e-4 near
fit <- lmer(Reaction ~ Days + (Days | Subject), data = sleepstudy, control = lmerControl(optimizer = "bobyqa"))
print(summary(fit))
print(VarCorr(fit))
VarCorr(fit)$Subject
print(ranef(fit))
coef(fit)$Subject
vcov(fit)
head(fitted(fit))
head(residuals(fit))
isSingular(fit)

## lmer: uncorrelated slopes and tests of random terms tol=5e-4 near
level <- lmer(Reaction ~ Days + (1 | Subject), data = sleepstudy)
apart <- lmer(Reaction ~ Days + (Days || Subject), data = sleepstudy)
full <- lmer(Reaction ~ Days + (1 + Days | Subject), data = sleepstudy)
print(apart)
ranef(apart)$Subject
print(anova(level, apart, full))
print(anova(full, level, refit = FALSE))
print(ranova(apart))
print(ranova(full))

## lmer: nested groups tol=1e-4 near
fit <- lmer(strength ~ 1 + (1 | batch/cask), data = Pastes)
print(summary(fit))
print(ranova(fit))
ranef(fit)$batch
predict(fit, data.frame(batch = c("C", "A"), cask = c("b", "c")))
logLik(lmer(strength ~ 1 + (1 | batch) + (1 | batch:cask), data = Pastes))

## lmer: crossed groups with some cells empty tol=1e-4 near
d <- Penicillin[-c(3, 10, 11, 40, 77, 78, 120), ]
fit <- lmer(diameter ~ 1 + (1 | sample) + (1 | plate), data = d)
print(summary(fit))
ranef(fit)$sample
coef(fit)$plate
head(predict(fit, re.form = ~ (1 | sample)))

## lmer: F and Wald tests in an unbalanced split plot tol=2e-4 near
d <- cake[-c(2, 9, 10, 47, 95, 96, 151, 201, 260), ]
fit <- lmer(log(angle) ~ recipe * temperature + (1 | recipe:replicate), data = d)
print(anova(fit))
print(anova(fit, type = 2))
print(anova(fit, type = 1))
print(anova(fit, ddf = "lme4"))
print(drop1(fit))
print(Anova(fit))
print(Anova(fit, type = 3))

## lmer: Kenward-Roger degrees of freedom tol=1e-4 near
d <- Orthodont[-c(4, 7, 8, 30, 51, 66, 67, 92, 108), ]
fit <- lmer(distance ~ age * Sex + (1 | Subject), data = d)
print(summary(fit, ddf = "Kenward-Roger"))
print(summary(fit, ddf = "lme4"))
print(anova(fit, ddf = "Kenward-Roger"))
print(Anova(fit, test.statistic = "F"))
coef(summary(fit))[, "df"]

## lmer: maximum likelihood and likelihood ratio tests tol=5e-4 near
full <- lmer(log(weight) ~ Time * Diet + (Time | Chick), data = ChickWeight, REML = FALSE)
main <- update(full, . ~ . - Time:Diet)
print(main)
print(summary(main))
print(anova(main, full))
AIC(main, full)
plain <- lm(log(weight) ~ Time + Diet, data = ChickWeight)
print(anova(main, plain))

## lmer: weights, an offset and a subset tol=1e-4 near
d <- sleepstudy
d$w <- rep(c(1, 2, 4), 60)
fit <- lmer(Reaction ~ Days + (1 | Subject), data = d, weights = w, subset = Days >= 2)
print(summary(fit))
head(residuals(fit, type = "pearson"))
head(residuals(fit, scaled = TRUE))
moved <- lmer(Reaction ~ Days + offset(10 * sqrt(Days)) + (1 | Subject), data = d)
fixef(moved)
predict(moved, d[c(5, 60, 180), ])

## lmer: missing rows and a numeric grouping column tol=1e-4 near
fit <- lmer(Ozone ~ Solar.R + Wind + (1 | Month), data = airquality)
print(summary(fit))
nobs(fit)
head(fitted(fit), 8)
predict(fit, airquality[3:8, ])
padded <- update(fit, na.action = na.exclude)
head(residuals(padded), 12)

## lmer: predictions for known, new and no groups tol=1e-4 near
fit <- lmer(weight ~ poly(Time, 2) + Diet + (1 | Chick), data = ChickWeight)
known <- data.frame(Time = c(3, 15, 22), Diet = c("3", "1", "4"), Chick = c("35", "2", "50"))
predict(fit, known)
predict(fit, data.frame(Time = c(3, 15), Diet = "2"), re.form = NA)
head(predict(fit, re.form = NA))
fresh <- data.frame(Time = 10, Diet = "2", Chick = c("21", "new"))
predict(fit, fresh, allow.new.levels = TRUE)
fails(predict(fit, fresh), c("Chick"))

## lmer: Wald and profile intervals tol=1e-3 near
fit <- lmer(Reaction ~ Days + (Days | Subject), data = sleepstudy)
confint(fit, method = "Wald")
confint(fit)
confint(fit, parm = "Days", level = 0.9)
confint(lmer(strength ~ 1 + (1 | batch/cask), data = Pastes))

## lmer: tidy and glance tol=2e-4 near
fit <- lmer(Reaction ~ Days + (Days | Subject), data = sleepstudy)
names(tidy(fit))
tidy(fit)$effect
tidy(fit)$group
tidy(fit)$term
tidy(fit)$estimate
tidy(fit, effects = "fixed")$df
tidy(fit, effects = "fixed", conf.int = TRUE)$conf.low
tidy(fit, effects = "ran_vals")$std.error
glance(fit)

## lmer: a variance of zero and an aliased column tol=1e-4 near
flat <- lmer(Yield ~ 1 + (1 | Batch), data = Dyestuff2)
print(summary(flat))
isSingular(flat)
d <- sleepstudy
d$hours <- d$Days * 24
fit <- lmer(Reaction ~ Days + hours + (1 | Subject), data = d)
print(summary(fit))
fixef(fit, add.dropped = TRUE)
predict(fit, d[c(2, 50), ])

## lmer: zero weights and the offset argument tol=1e-4 near
d <- sleepstudy
d$w <- rep(c(0, 1, 1, 2), 45)
fit <- lmer(Reaction ~ Days + (1 | Subject), data = d, weights = w)
r_only(kept <- lmer(Reaction ~ Days + (1 | Subject), data = d[d$w > 0, ], weights = w))
# R: the criterion is infinite, so the variances stay at their starting values.
same(c(sigma(fit), logLik(fit)), c(sigma(kept), logLik(kept)))
same(coef(summary(fit))[, 1:3], coef(summary(kept))[, 1:3])
moved <- lmer(Reaction ~ 1 + (1 | Subject), data = d, offset = 10 * Days)
head(fitted(moved))
# R: leaves the offset out for new rows, unlike lm.
same(predict(moved, d[c(3, 25, 110), ]), fitted(moved)[c(3, 25, 110)])

## lmer: random slopes do not depend on the origin or unit of time tol=1e-4 near
d <- sleepstudy
d$date <- d$Days + 20000
d$seconds <- d$Days * 86400
r_only(ref <- lmer(Reaction ~ Days + (Days | Subject), data = d, control = lmerControl(optimizer = "bobyqa")))
dated <- lmer(Reaction ~ date + (date | Subject), data = d)
# R: stops at a false singular fit, 22 lower in log-likelihood, with half the slope's standard error.
same(logLik(dated), logLik(ref))
same(coef(summary(dated))["date", 1:3], coef(summary(ref))["Days", 1:3])
timed <- lmer(Reaction ~ seconds + (seconds | Subject), data = d)
# R: warns about scales and gives t = 1.03 for 6.77.
same(coef(summary(timed))[, "t value"], setNames(coef(summary(ref))[, "t value"], c("(Intercept)", "seconds")))
same(head(fitted(timed)), head(fitted(ref)))

## mixed models that cannot be fitted or compared
d <- sleepstudy
d$visit <- 1:180
d$site <- "north"
fails(lmer(Reaction ~ Days, data = d), c("random"))
fails(lmer(Reaction ~ Days + (1 | visit), data = d), c("visit"))
fails(lmer(Reaction ~ Days + (1 | site), data = d), c("site"))
fails(lmer(Reaction ~ Days + (1 | Subject), data = d, weights = Days - 1), c("weight"))
# Solar.R has missing values, so the two fits use different rows.
fails(anova(lmer(Ozone ~ Wind + (1 | Month), data = airquality), lmer(Ozone ~ Wind + Solar.R + (1 | Month), data = airquality)), character())

## lmer: several terms of one factor, and three levels tol=2e-3 near
d <- Orthodont
d$late <- ifelse(d$age > 11, "yes", "no")
fit <- lmer(distance ~ age + Sex + (1 | Subject) + (0 + age | Subject), data = d, control = lmerControl(optimizer = "bobyqa"))
print(fit)
getME(fit, "theta")
head(getME(fit, "u"))
head(getME(fit, "b"))
ngrps(fit)
head(predict(fit, re.form = ~ (1 | Subject)))
deep <- lmer(yield ~ nitro + (1 | Block/Variety), data = Oats)
print(summary(deep, ddf = "Kenward-Roger"))
tidy(deep, effects = "ran_vals")$std.error
tidy(deep, effects = "ran_coefs")$estimate
tidy(deep, effects = "ran_pars", scales = "vcov")$estimate
print(lmer(score ~ Machine + (Machine | Worker), data = Machines, control = lmerControl(optimizer = "bobyqa")))

## lmer: tables with covariates, missing cells and one term tol=2e-4 near
d <- cake[-c(2, 9, 10, 47, 95, 96, 151, 201, 260), ]
d$x <- sin(1:261)
fit <- lmer(angle ~ recipe * temperature + recipe * x + (1 | recipe:replicate), data = d)
print(anova(fit))
print(anova(fit, type = "II"))
print(anova(fit, type = "I", ddf = "Kenward-Roger"))
print(drop1(fit, ddf = "Kenward-Roger"))
print(drop1(fit, ddf = "lme4", test = "Chisq"))
print(Anova(fit, test.statistic = "F"))
print(linearHypothesis(fit, "x = 0"))
extractAIC(fit)
logLik(fit, REML = FALSE)
glance(refitML(fit))
holed <- lmer(angle ~ recipe * factor(temp) + (1 | recipe:replicate), data = d, subset = !(recipe == "B" & temp == 185))
print(anova(holed))
print(anova(holed, type = 2))
print(anova(lmer(angle ~ temperature + (1 | replicate), data = d)))

## lmer: Kenward-Roger with slopes and crossed groups tol=1e-3 near
fit <- lmer(weight ~ Time * Diet + (Time | Chick), data = ChickWeight, subset = Time < 13, control = lmerControl(optimizer = "bobyqa"))
print(anova(fit, ddf = "Kenward-Roger"))
d <- Penicillin[-c(3, 10, 11, 40, 77, 78, 120), ]
d$kind <- rep(c("a", "b", "c", "a", "a", "c", "b"), 20)[1:137]
crossed <- lmer(diameter ~ kind + (1 | sample) + (1 | plate), data = d)
print(anova(crossed, ddf = "Kenward-Roger"))
print(anova(crossed))

## lmer: tests that do not depend on the reference level tol=2e-4 near
d <- cake[-c(2, 9, 10, 47, 95, 96, 151, 201, 260), ]
d$heat <- factor(d$temp)
nested <- lmer(angle ~ recipe/heat + (1 | recipe:replicate), data = d)
r_only(crossed <- lmer(angle ~ recipe * heat + (1 | recipe:replicate), data = d))
# R: compares the recipes at the first heat alone.
same(anova(nested)["recipe", "F value"], anova(crossed)["recipe", "F value"])
same(anova(nested, type = 2)["recipe", "F value"], anova(crossed, type = 1)["recipe", "F value"])
# R: compares REML criteria of different fixed effects.
fails(anova(nested, lmer(angle ~ recipe + (1 | recipe:replicate), data = d), refit = FALSE), c("REML"))

## lmer: backward elimination tol=2e-3 near
d <- cake
d$x <- sin(1:270)
found <- step(lmer(angle ~ recipe * temperature + x + (1 | recipe:replicate) + (1 | replicate) + (1 | replicate:temperature), data = d))
print(found)
fixef(get_model(found))
fit <- lmer(Reaction ~ Days + (Days | Subject), data = sleepstudy)
print(step(fit, ddf = "Kenward-Roger"))
print(ranova(fit, reduce.terms = FALSE))
print(step(lmer(Yield ~ sin(Yield * 100) + (1 | Batch), data = Dyestuff2)))

## lmer: simulation and the parametric bootstrap tol=1e-3 near
fit <- lmer(Reaction ~ Days + (Days | Subject), data = sleepstudy)
head(simulate(fit, 2, seed = 1))
head(simulate(fit, 2, seed = 2, use.u = TRUE))
crossed <- lmer(diameter ~ 1 + (1 | sample) + (1 | plate), data = Penicillin)
head(simulate(crossed, 2, seed = 3))
head(simulate(crossed, 2, seed = 3, re.form = ~ (1 | sample)))
simulate(fit, 2, seed = 4, newdata = data.frame(Days = c(1, 5, 9), Subject = c("a", "b", "a")), allow.new.levels = TRUE)
set.seed(5)
draws <- bootMer(fit, fixef, nsim = 8)
print(draws)
set.seed(6)
confint(crossed, method = "boot", nsim = 60)
set.seed(6)
confint(crossed, method = "boot", nsim = 20, boot.type = "norm", signames = FALSE)
fixef(refit(fit, log(sleepstudy$Reaction)))
sum(r.squaredGLMM(fit)[, "R2m"])
sum(r.squaredGLMM(fit)[, "R2c"])

## lmer: profile intervals at the boundary and with weights tol=2e-3 near
confint(lmer(Yield ~ 1 + (1 | Batch), data = Dyestuff2))
confint(lmer(diameter ~ 1 + (1 | sample) + (1 | plate), data = Penicillin), level = 0.9)
d <- sleepstudy
d$w <- rep(c(1, 2, 4), 60)
confint(lmer(Reaction ~ Days + (Days || Subject), data = d, weights = w), parm = "theta_", signames = FALSE)
confint(lmer(weight ~ Time + (Time | Chick), data = ChickWeight), parm = "theta_")

## lmer: marginal means tol=5e-4 near
d <- Oats[-c(3, 17, 18, 40), ]
fit <- lmer(yield ~ Variety + factor(nitro) + (1 | Block/Variety), data = d)
print(emmeans(fit, pairwise ~ Variety))
print(emmeans(fit, ~ nitro, lmer.df = "satterthwaite"))
print(emmeans(fit, ~ Variety, lmer.df = "asymptotic"))

## lmer: leverages and standard errors of predictions tol=2e-4 near
d <- sleepstudy
d$w <- rep(c(1, 2, 4), 60)
fit <- lmer(Reaction ~ Days + (Days | Subject), data = d, weights = w)
head(hatvalues(fit))
head(cooks.distance(fit))
head(augment(fit)$.hat)
head(augment(fit)$.fixed)
crossed <- lmer(diameter ~ 1 + (1 | sample) + (1 | plate), data = Penicillin[-c(3, 10, 11), ])
head(hatvalues(crossed))
# R: with crossed groups these disagree with its own leverages, and change when the rows are passed as newdata.
same(predict(crossed, se.fit = TRUE)$se.fit, sigma(crossed) * sqrt(hatvalues(crossed)))
same(predict(crossed, Penicillin[4:7, ], se.fit = TRUE)$se.fit, sigma(crossed) * sqrt(hatvalues(crossed))[3:6])
plain <- lmer(Reaction ~ Days + (Days | Subject), data = d)
predict(plain, d[c(1, 15, 99), ], se.fit = TRUE)$se.fit
predict(plain, d[c(1, 15, 99), ], se.fit = TRUE, re.form = NA)$se.fit
