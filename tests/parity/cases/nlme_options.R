# The options of lme, gls and aov's strata, and their hard inputs.
# An "R:" comment marks where R is wrong and rlike must do better.
# library: nlme emmeans car

## lme: levels with effects of their own tol=1e-3 near
d <- Oats[-c(3, 17, 18, 40, 66), ]
fit <- lme(yield ~ nitro + I(nitro^2), data = d, random = list(Block = ~ 1, Variety = ~ 1), method = "ML")
print(summary(fit))
print(intervals(fit))
print(ranef(fit))
coef(fit)
coef(fit, level = 1)
vcov(fit)
print(anova(fit))
print(anova(fit, adjustSigma = FALSE, type = "marginal"))
print(anova(fit, Terms = 2:3))
print(anova(fit, L = matrix(c(0, 1, 1, 2, 0, 0), 2, 3)))
head(residuals(fit, level = 0:2, type = "pearson"))
print(drop1(fit, test = "Chisq"))
print(Anova(fit))

## lme: three correlated effects, and uncorrelated ones tol=3e-3 near
d <- BodyWeight
d$t <- (d$Time - 30) / 20
fit <- lme(weight ~ t + I(t^2), data = d, random = ~ t + I(t^2) | Rat)
print(fit)
print(VarCorr(fit))
apart <- lme(weight ~ t * Diet, data = d, random = list(Rat = pdDiag(~ t)), correlation = corCAR1(form = ~ Time))
print(summary(apart))
print(VarCorr(apart))
print(intervals(apart, which = "var-cov"))
print(VarCorr(lme(weight ~ t, data = d, random = list(Diet = ~ 1, Rat = ~ t))))

## lme: degrees of freedom tol=1e-4 near
d <- Orthodont
d$k <- factor(ifelse(d$Sex == "Female", "b", ifelse(d$age > 10, "a", "c")))
summary(lme(distance ~ k, data = d, random = ~ 1 | Subject))$tTable[, 3]
print(anova(lme(distance ~ k, data = d, random = ~ 1 | Subject)))
summary(lme(distance ~ 0 + Sex + age, data = d, random = ~ 1 | Subject))$tTable[, 3]
few <- d[d$age == 8 | (d$age == 14 & d$Sex == "Female"), ]
summary(lme(distance ~ Sex + age, data = few, random = ~ 1 | Subject))$tTable[, 3]
summary(lme(distance ~ Sex, data = few, random = ~ 1 | Subject))$tTable[, 3]
summary(lme(distance ~ age, data = few, random = ~ 1 | Subject))$tTable[, 3]
summary(lme(distance ~ 1, data = few, random = ~ 1 | Subject))$tTable[, 3]

## lme: structures in nested groups tol=5e-4 near
print(lme(yield ~ nitro, data = Oats, random = ~ 1 | Block/Variety, correlation = corAR1()))
print(lme(yield ~ nitro, data = Oats, random = ~ 1 | Block, correlation = corAR1(form = ~ 1 | Block/Variety), weights = ~ I(1 + nitro)))
fit <- lme(follicles ~ sin(2 * pi * Time), data = Ovary, random = ~ 1 | Mare, correlation = corARMA(q = 2))
print(fit)
unname(head(residuals(fit, type = "normalized")))

## gls: unstructured errors tol=2e-3 near
d <- Orthodont[-c(2, 7, 50, 81), ]
d$visit <- (d$age - 6) / 2
fit <- gls(distance ~ age + Sex, data = d, correlation = corSymm(form = ~ visit | Subject), weights = varIdent(form = ~ 1 | age))
print(summary(fit))
r_only(root <- t(chol(corMatrix(fit$modelStruct$corStruct)$M01)))
r_only(first <- setNames(forwardsolve(root, residuals(fit, type = "pearson")[1:3]), c(1, 3, 4)))
# R: mixes up the groups' matrices, unless the rows are in the order of the groups' levels.
same(head(residuals(fit, type = "normalized"), 3), first)
even <- update(fit, correlation = corCompSymm(form = ~ 1 | Subject))
r_only(sorted <- update(even, data = d[order(d$Subject), ]))
same(head(residuals(even, type = "normalized"), 8), residuals(sorted, type = "normalized")[rownames(d)[1:8]])
intervals(even)$corStruct
print(anova(fit, even, test = FALSE))
print(gls(distance ~ age, data = d, correlation = corARMA(form = ~ visit | Subject, p = 2)))

## gls: variance functions by stratum, combined and fixed tol=5e-4 near
d <- Orthodont
both <- gls(distance ~ age, data = d, method = "ML", weights = varComb(varIdent(form = ~ 1 | Sex), varExp(form = ~ age)))
print(summary(both))
print(anova(both, Terms = "age"))
print(anova(both, L = c(1, 2)))
plain <- lm(distance ~ age, data = d)
print(anova(both, plain))
print(gls(distance ~ age, data = d, weights = varPower(form = ~ age | Sex)))
print(gls(distance ~ age, data = d, weights = varIdent(form = ~ 1 | Sex * age)))
print(gls(distance ~ age, data = d, weights = varPower(fixed = 0.5, form = ~ age)))
python("held = gls('distance ~ age', data=d, weights=varIdent(form='~1 | age', fixed={10: 2}))")
r_only(held <- gls(distance ~ age, data = d, weights = varIdent(form = ~ 1 | age, fixed = c(`10` = 2))))
print(held)
print(summary(gls(distance ~ 1, data = d, correlation = corARMA(c(0.3, 0.2), form = ~ 1 | Subject, p = 1, q = 1, fixed = TRUE), weights = ~ age, subset = age > 8)))
print(summary(gls(dist ~ speed, data = cars, weights = varPower())))
print(gls(Volume ~ Girth, data = trees, weights = varExp(), control = glsControl(maxIter = 200)))

## gls: intervals, where R's Hessian has two digits tol=2e-2 near
print(intervals(gls(distance ~ age, data = Orthodont, correlation = corSymm(form = ~ 1 | Subject), weights = varIdent(form = ~ 1 | age))))
print(intervals(gls(distance ~ age, data = Orthodont, method = "ML", weights = varComb(varIdent(form = ~ 1 | Sex), varExp(form = ~ age)))))
print(intervals(gls(follicles ~ Time, data = Ovary, correlation = corARMA(form = ~ 1 | Mare, p = 1, q = 1))))

## gls: independent errors tol=1e-7 near
fit <- gls(mpg ~ wt + factor(cyl), data = mtcars)
print(summary(fit))
print(intervals(fit))
print(intervals(update(fit, method = "ML")))
c(AIC(fit), BIC(fit))
print(anova(fit, type = "marginal"))

## lme and gls: marginal means tol=1e-3 near
print(emmeans(lme(yield ~ Variety + nitro, data = Oats, random = ~ 1 | Block/Variety), pairwise ~ Variety))
print(emmeans(lme(distance ~ factor(age) * Sex, data = Orthodont, random = ~ 1 | Subject, method = "ML"), ~ Sex | age))
fit <- gls(distance ~ Sex + age, data = Orthodont, correlation = corAR1(form = ~ 1 | Subject), weights = varIdent(form = ~ 1 | Sex))
print(emmeans(fit, pairwise ~ Sex))
print(emmeans(fit, ~ Sex, mode = "df.error"))
print(emmeans(gls(breaks ~ tension, data = warpbreaks), ~ tension))

## lme and gls: shuffled rows and other units tol=1e-5 near
d <- BodyWeight
fit <- gls(weight ~ Time, data = d, correlation = corCAR1(form = ~ Time | Rat), weights = varExp(form = ~ Time))
set.seed(3)
mixed <- d[sample(176), ]
mixed$second <- mixed$Time * 86400 + 1.7e9
python("again = gls('weight ~ Time', data=mixed, correlation=corCAR1(form='~second | Rat'), weights=varExp(form='~second'))")
# R: fails, since the variance function overflows.
same(logLik(again), logLik(fit))
same(coef(again), coef(fit))
fails(gls(weight ~ Time, data = d, correlation = corAR1(form = ~ I(Time / 7) | Rat)), c("corCAR1"))
fails(lme(weight ~ Time, data = d, random = ~ 1 | Rat, correlation = corAR1(form = ~ 1 | Diet)), c("Rat"))
fails(drop1(lme(weight ~ Time, data = d, random = ~ 1 | Rat)), c("ML"))

## aov: crossed strata, slopes and no intercept tol=1e-8 near
print(aov(yield ~ N + Error(block/(N * P)), data = npk))
print(summary(aov(yield ~ 0 + N + Error(block/N), data = npk)))
print(aov(yield ~ Variety * factor(nitro) + Error(Block/Variety), data = Oats))
d <- Oats[-c(2, 9, 31, 32), ]
d$dose <- factor(d$nitro)
print(summary(aov(yield ~ Variety * dose + Error(Block/(Variety + dose)), data = d)))
print(summary(aov(diameter ~ 1 + Error(plate + sample), data = Penicillin[-c(1, 50), ])))
print(summary(aov(distance ~ Sex * age + Error(Subject/age), data = Orthodont)))
print(summary(aov(Ozone ~ Wind + Error(factor(Month)), data = airquality)))
fit <- aov(yield ~ N * P + Error(block), data = npk)
coef(fit)$Within
summary(emmeans(fit, ~ N))$SE
summary(emmeans(fit, ~ N))$df
summary(pairs(emmeans(aov(yield ~ Variety * factor(nitro) + Error(Block/Variety), data = Oats), ~ Variety | nitro)))$p.value
# R: drops every effect whose sum of squares is under 0.00001, whatever its unit.
python("tiny = aov('yield ~ I(nitro / 1e5) + Error(Block)', data=Oats)")
same(tidy(tiny)$statistic, tidy(aov(yield ~ nitro + Error(Block), data = Oats))$statistic)

## lme: shares of variance tol=1e-4 near
fit <- lme(Reaction ~ Days, data = sleepstudy, random = ~ Days | Subject)
python("shares = r_squaredGLMM(fit).to_numpy().ravel()")
r_only(theirs <- c(MuMIn::r.squaredGLMM(fit)))
same(shares, theirs)
