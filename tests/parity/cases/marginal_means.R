# Marginal means, their contrasts, and adjusted predictions.
# An "R:" comment marks where R is wrong and rlike must do better.
# library: MASS lme4 lmerTest multcomp emmeans ggeffects

## emmeans: one factor and its pairwise differences tol=1e-6
fit <- aov(weight ~ group, data = PlantGrowth)
emm <- emmeans(fit, "group")
print(emm)
print(pairs(emm))
summary(emm)$emmean
summary(emm)$lower.CL
summary(pairs(emm))$p.value
as.character(summary(pairs(emm))$contrast)
print(emmeans(fit, pairwise ~ group))

## emmeans: intervals, tests and adjustments tol=1e-4 near
emm <- emmeans(lm(weight ~ feed, data = chickwts), ~ feed)
print(confint(pairs(emm)))
print(confint(emm, level = 0.9, adjust = "bonferroni"))
print(summary(emm, infer = c(TRUE, TRUE), null = 250))
print(summary(pairs(emm, adjust = "sidak"), infer = TRUE))
print(pairs(emm, adjust = "holm", reverse = TRUE))
print(pairs(emm, adjust = "none"))
summary(pairs(emm), adjust = "bonferroni")$p.value

## emmeans: one factor within the levels of another tol=1e-6
fit <- lm(breaks ~ wool * tension, data = warpbreaks)
emm <- emmeans(fit, ~ tension | wool)
print(emm)
print(pairs(emm))
print(emmeans(fit, "wool", by = "tension"))
print(pairs(emmeans(fit, ~ wool * tension), by = "tension"))
print(emmeans(fit, pairwise ~ wool | tension)$contrasts)
print(contrast(emmeans(fit, ~ tension * wool), interaction = c("consec", "pairwise")))
print(joint_tests(fit))
print(joint_tests(fit, by = "wool"))

## emmeans: families of contrasts
emm <- emmeans(lm(yield ~ Block + Variety + factor(nitro), data = Oats), "nitro")
print(contrast(emm, "poly"))
print(contrast(emm, "consec", adjust = "holm"))
print(contrast(emm, "trt.vs.ctrl", ref = 2, adjust = "bonferroni"))
print(contrast(emm, method = "pairwise", adjust = "none"))
own <- contrast(emm, list(any = c(-3, 1, 1, 1) / 3, top = c(0, 0, -1, 1)))
print(own)
print(confint(own))
summary(own)$t.ratio

## emmeans: default adjustments that R only approximates tol=1e-1 near
# The exact multivariate t probabilities are within the tolerance.
emm <- emmeans(lm(weight ~ group, data = PlantGrowth), "group")
print(contrast(emm, "trt.vs.ctrl"))
print(contrast(emm, "consec"))

## emmeans: unbalanced cells, missing values and weights
fit <- lm(body_mass_g ~ species + sex + island, data = penguins)
print(emmeans(fit, "species"))
summary(emmeans(fit, "species", weights = "proportional"))$emmean
summary(emmeans(fit, "species", weights = "cells"))$emmean
summary(emmeans(fit, "sex", weights = "outer"))$SE
heavy <- lm(conc ~ source + factor(percent), data = pigs, weights = percent, subset = conc < 55)
summary(emmeans(heavy, "source"))$emmean
summary(emmeans(heavy, "source", weights = "proportional"))$emmean

## emmeans: covariates and the reference grid
fit <- lm(strength ~ machine + diameter, data = fiber)
print(ref_grid(fit))
print(emmeans(fit, "machine"))
print(emmeans(fit, ~ machine | diameter, at = list(diameter = c(20, 30))))
curved <- lm(mpg ~ factor(cyl) + poly(disp, 2) + am, data = mtcars)
grid <- ref_grid(curved, at = list(disp = c(150, 250)))
summary(grid)$prediction
print(emmeans(grid, "cyl"))
# A covariate with two values is averaged over them, not set to its mean.
print(emmeans(curved, "cyl"))

## emmeans: a logged response tol=1e-6
fit <- lm(log(conc) ~ source + factor(percent), data = pigs)
print(emmeans(fit, "source"))
emm <- emmeans(fit, "source", type = "response")
print(emm)
print(pairs(emm))
summary(emm)$response
summary(pairs(emm))$ratio
print(summary(emmeans(fit, "percent"), type = "response"))

## emmeans: probabilities, odds ratios and rates tol=1e-4 near
fit <- glm(low ~ factor(race) + smoke + lwt, family = binomial, data = birthwt)
print(emmeans(fit, "race"))
emm <- emmeans(fit, "race", type = "response")
print(emm)
print(pairs(emm))
summary(emm)$prob
confint(pairs(emm, adjust = "none"))$asymp.LCL
print(joint_tests(fit))
print(emmeans(glm(breaks ~ wool + tension, family = poisson, data = warpbreaks), pairwise ~ wool, type = "response"))

## emtrends: slopes by group tol=1e-6
fit <- lm(bill_depth_mm ~ bill_length_mm * species + sex, data = penguins)
slopes <- emtrends(fit, "species", var = "bill_length_mm")
print(slopes)
print(pairs(slopes))
summary(slopes)$bill_length_mm.trend
print(emtrends(lm(mpg ~ wt * hp, data = mtcars), ~ hp, var = "wt", at = list(hp = c(100, 200))))
# R: a forward difference, which misses the slope of a curve in the third digit.
bent <- lm(dist ~ speed + I(speed^2), data = cars)
same(summary(emtrends(bent, ~ speed, var = "speed", at = list(speed = c(10, 20))))$speed.trend, coef(bent)[[2]] + 2 * coef(bent)[[3]] * c(10, 20))

## cld: compact letter displays
fit <- aov(weight ~ feed, data = chickwts)
emm <- emmeans(fit, "feed")
# R needs the multcompView package for these; the references are what it then gives.
same(cld(emm)$emmean, sort(summary(emm)$emmean))
same(cld(emm)$.group, c(" 1  ", " 12 ", "  2 ", "  23", "   3", "   3"))
same(cld(emm, Letters = c("a", "b", "c", "d"))$.group, c(" a  ", " ab ", "  b ", "  bc", "   c", "   c"))

## ggpredict: other numbers at their means, other factors at their first level tol=5e-5
fit <- lm(prestige ~ education * type + women, data = Prestige)
ggpredict(fit, terms = "type")$predicted
both <- ggpredict(fit, terms = c("education [8, 12]", "type"))
c(both$x, both$predicted, both$conf.low, both$conf.high)
as.character(both$group)
ggpredict(fit, "education [8:11]", condition = c(women = 50), ci_level = 0.9)$conf.low
ggpredict(lm(log(mpg) ~ wt + qsec, data = mtcars), "wt [2, 3, 4]")$conf.high
risk <- ggpredict(glm(default ~ balance + student, family = binomial, data = Default), c("balance [1500, 2000]", "student"))
c(risk$predicted, risk$conf.low, risk$conf.high)

## hard: an empty cell and an aliased column tol=1e-6
d <- warpbreaks[1:45, ]
fit <- lm(breaks ~ wool * tension, data = d)
print(emmeans(fit, ~ tension | wool))
print(emmeans(fit, "tension"))
summary(emmeans(fit, "wool"))$emmean
summary(pairs(emmeans(fit, ~ wool | tension)))$estimate
d <- fiber
d$radius <- d$diameter / 2
summary(emmeans(lm(strength ~ machine + diameter + radius, data = d), "machine"))$SE

## hard: the grid comes from the fit, and transformations keep their constants
d <- mtcars
python("d = d.copy()")
fit <- lm(mpg ~ factor(cyl) + log(hp), data = d)
python("d['hp'] *= 2")
# R: reads the data again, so that a later change of hp moves every mean.
same(summary(emmeans(fit, "cyl"))$emmean, summary(emmeans(fit, "cyl", data = mtcars))$emmean)
# R: centres on the mean of the grid, and so ignores at.
same(summary(emmeans(lm(mpg ~ factor(cyl) + I(wt - mean(wt)), data = mtcars), "cyl", at = list(wt = 2)))$emmean, summary(emmeans(lm(mpg ~ factor(cyl) + wt, data = mtcars), "cyl", at = list(wt = 2)))$emmean)
# R: squares the mean of the squares, and predicts miles per gallon far below zero.
squared <- lm(mpg ~ wt + I(disp^2), data = mtcars)
same(ggpredict(squared, "wt [2, 3]")$predicted, unname(predict(squared, data.frame(wt = 2:3, disp = mean(mtcars$disp)))))

## hard: names and lengths that do not fit the model
fit <- lm(breaks ~ wool + tension, data = warpbreaks)
fails(emmeans(fit, "loom"), c("loom"))
fails(emmeans(fit, "wool", at = list(tension = c("L", "XL"))), c("XL"))
# R: ignores the misspelt name.
fails(emmeans(fit, "wool", at = list(tensoin = "L")), c("tensoin"))
fails(pairs(emmeans(fit, "tension"), adjust = "tuckey"), c("tuckey"))
fails(contrast(emmeans(fit, "tension"), list(short = c(1, -1))), c("3"))
fails(ggpredict(fit, "loom"), c("loom"))

## contrasts: the other families
e <- emmeans(lm(breaks ~ wool + tension, data = warpbreaks), ~ tension)
print(contrast(e))
print(contrast(e, "del.eff"))
print(contrast(e, "mean_chg", reverse = TRUE, adjust = "none"))
print(contrast(e, "trt.vs.ctrlk", adjust = "holm"))
print(contrast(e, "trt.vs.ctrl", ref = c(1, 2)))
print(contrast(e, "trt.vs.ctrl", ref = "M", reverse = TRUE, adjust = "sidak"))
print(contrast(e, "helmert"))
print(contrast(e, "identity"))
print(contrast(e, "opoly"))
print(pairs(e, exclude = 1))
print(contrast(e, list(c(1, -1, 0), c(0, 1, -1))))
print(contrast(e, list(a = c(1, -1, 0)), offset = 1, name = "gap"))
print(contrast(emmeans(lm(weight ~ feed, data = chickwts), "feed"), "poly"))
coef(pairs(e))$c.2
vcov(pairs(e))
predict(e)

## contrasts: sides, margins and joint tests tol=1e-6
e <- emmeans(lm(breaks ~ wool + tension, data = warpbreaks), ~ tension)
print(confint(contrast(e)))
print(confint(e, adjust = "tukey"))
print(summary(pairs(e), adjust = "scheffe", infer = TRUE))
print(test(e, adjust = "scheffe"))
print(test(pairs(e), side = ">"))
print(confint(pairs(e), side = "<"))
print(test(pairs(e), delta = 8, adjust = "none"))
print(test(pairs(e), delta = 8, side = "noninferiority", adjust = "none"))
print(test(e, null = 30, side = "<"))
print(test(pairs(e), joint = TRUE))
print(test(e, joint = TRUE, null = 25))
print(summary(e, level = 0.8, adjust = "BH", infer = TRUE, null = c(30, 25, 20)))

## contrasts: groups, simple effects and contrasts of contrasts tol=1e-6
fit <- lm(breaks ~ wool * tension, data = warpbreaks)
e <- emmeans(fit, ~ wool * tension)
print(e)
print(pairs(e))
print(summary(e, by = "wool"))
print(pairs(e, simple = "each"))
print(summary(pairs(e, by = "tension"), by = NULL, adjust = "holm"))
print(pairs(pairs(e, by = "tension"), by = NULL))
print(contrast(e, interaction = "pairwise"))
print(emmeans(fit, ~ 1))
print(emmeans(fit, ~ 1 | wool))
print(emmeans(fit, pairwise ~ tension, adjust = "holm", infer = TRUE, level = 0.9))
print(confint(emmeans(fit, pairwise ~ tension | wool)))
three <- lm(yield ~ Variety * factor(nitro) + Block, data = Oats)
print(emmeans(three, ~ Variety | nitro, at = list(nitro = c(0.2, 0))))
print(emmeans(three, ~ nitro | Variety, at = list(nitro = c(0, 0.6))))
print(contrast(emmeans(three, ~ nitro * Variety), interaction = c("poly", "consec")))
print(emmeans(lm(conc ~ source + factor(percent), data = pigs), ~ source | percent))

## tidy: means, contrasts and joint tests tol=1e-6
fit <- lm(breaks ~ wool * tension, data = warpbreaks)
names(tidy(emmeans(fit, ~ tension | wool), conf.int = TRUE))
names(tidy(pairs(emmeans(fit, ~ tension | wool)), conf.int = TRUE))
tidy(pairs(emmeans(fit, ~ tension | wool)))$adj.p.value
tidy(pairs(emmeans(fit, ~ wool | tension)))$term
names(tidy(confint(emmeans(fit, "tension"))))
tidy(joint_tests(fit))$statistic

## emmeans: transformed responses tol=1e-6
print(emmeans(lm(sqrt(breaks) ~ wool, data = warpbreaks), pairwise ~ wool, type = "response"))
print(emmeans(lm(log(breaks + 1) ~ wool, data = warpbreaks), pairwise ~ wool, type = "response"))
print(emmeans(lm(log10(breaks) ~ wool, data = warpbreaks), pairwise ~ wool, type = "response"))
print(emmeans(lm(2 * sqrt(breaks) ~ wool, data = warpbreaks), ~ wool, type = "response"))
print(emmeans(lm(scale(breaks) ~ wool, data = warpbreaks), ~ wool, type = "response"))
print(emmeans(lm(asin(sqrt(breaks / 100)) ~ wool, data = warpbreaks), ~ wool, type = "response"))
print(emmeans(lm(log1p(breaks) ~ wool, data = warpbreaks), ~ wool, type = "response"))
logged <- emmeans(lm(log(breaks) ~ tension + wool, data = warpbreaks), ~ tension, type = "response")
print(summary(pairs(logged), infer = TRUE))
print(contrast(logged, list(sum = c(1, 1, 0))))
print(pairs(logged, ratios = FALSE))
print(test(logged, null = log(20)))
print(pairs(regrid(logged)))
print(emmeans(lm(log(breaks) ~ tension + wool, data = warpbreaks), ~ tension, regrid = "response"))
# R: leaves the means on the scale of the reciprocals.
same(summary(emmeans(lm(1 / breaks ~ wool, data = warpbreaks), "wool", type = "response"))$response, 1 / summary(emmeans(lm(1 / breaks ~ wool, data = warpbreaks), "wool"))$emmean)
# R: calls the means of the squares the response.
same(summary(emmeans(lm(I(breaks^2) ~ wool, data = warpbreaks), "wool", type = "response"))$response, sqrt(summary(emmeans(lm(I(breaks^2) ~ wool, data = warpbreaks), "wool"))$emmean))

## emmeans: links, families and offsets tol=1e-4 near
print(summary(emmeans(glm(breaks ~ tension, family = Gamma, data = warpbreaks), ~ tension), type = "response", infer = TRUE))
print(emmeans(glm(breaks ~ wool, family = quasipoisson, data = warpbreaks), ~ wool, type = "response"))
print(emmeans(glm(sqrt(breaks) ~ wool, family = Gamma, data = warpbreaks), ~ wool, type = "response"))
print(emmeans(glm(am ~ vs, family = binomial("probit"), data = mtcars), pairwise ~ vs, type = "response", infer = TRUE))
print(pairs(emmeans(glm(am ~ factor(cyl), family = binomial, data = mtcars), ~ cyl), infer = TRUE))
rates <- glm(carb ~ factor(cyl) + offset(log(wt)), family = poisson, data = mtcars)
print(emmeans(rates, ~ cyl))
print(emmeans(rates, ~ cyl, offset = 0, type = "response"))
trials <- glm(cbind(carb, gear) ~ factor(cyl) + factor(am), family = binomial, data = mtcars)
summary(emmeans(trials, "am", weights = "proportional"))$emmean
print(emmeans(glm.nb(breaks ~ wool + tension, data = warpbreaks), pairwise ~ wool, type = "response"))
summary(emmeans(rlm(breaks ~ wool + tension, data = warpbreaks), ~ tension))$asymp.LCL

## emmeans: the options of the grid tol=1e-6
fit <- lm(mpg ~ wt * am + factor(cyl), data = mtcars)
summary(emmeans(fit, ~ cyl, weights = "proportional"))$emmean
summary(emmeans(fit, ~ cyl, weights = "cells"))$emmean
summary(emmeans(fit, ~ cyl, weights = "flat"))$SE
summary(emmeans(fit, ~ am, weights = c(1, 2, 3)))$emmean
print(emmeans(fit, ~ cyl | wt * am))
print(emmeans(fit, pairwise ~ wt, at = list(wt = c(2, 3.5))))
summary(emmeans(fit, ~ cyl, cov.reduce = median))$emmean
summary(emmeans(fit, ~ cyl, cov.reduce = FALSE))$emmean
print(emmeans(fit, ~ cyl, vcov. = vcovHC(fit)))
print(joint_tests(fit, vcov. = vcovHC(fit)))
print(emmeans(fit, ~ cyl, df = 10))
print(emmeans(lm(mpg ~ wt + factor(am) + factor(cyl), data = mtcars), ~ am, nuisance = "cyl"))
print(emmeans(lm(mpg ~ gear + wt, data = mtcars), ~ gear, cov.keep = "gear"))
print(emmeans(lm(mpg ~ wt + I(hp > 100), data = mtcars), ~ hp))
print(emmeans(lm(mpg ~ 1, data = mtcars), ~ 1))
d <- mtcars
d$heavy <- d$wt > 3
print(emmeans(lm(mpg ~ heavy + hp, data = d), pairwise ~ heavy))

## joint_tests: numbers and three factors tol=1e-6
print(joint_tests(lm(mpg ~ wt * factor(cyl) + log(hp), data = mtcars)))
print(joint_tests(lm(mpg ~ wt * am + factor(cyl), data = mtcars)))
print(joint_tests(lm(mpg ~ factor(am) * factor(vs) * wt, data = mtcars)))
print(joint_tests(emmeans(lm(body_mass_g ~ species * sex + island, data = penguins), ~ species * sex)))
joint_tests(lm(body_mass_g ~ species * sex, data = penguins))$p.value

## joint_tests: what an empty cell confounds tol=1e-3 near
# R works out the last row from rounded statistics.
print(joint_tests(lm(breaks ~ wool * tension, data = warpbreaks[1:45, ])))

## emmeans: families with cells that cannot be estimated tol=1e-6
e <- emmeans(lm(breaks ~ wool * tension, data = warpbreaks[1:45, ]), ~ tension | wool)
print(pairs(e))
print(summary(pairs(e), infer = TRUE, adjust = "bonferroni"))
print(pairs(e, by = NULL))

## emmeans: nested factors tol=1e-6
d <- Oats[Oats$Block != "I" | Oats$Variety != "Victory", ]
fit <- lm(yield ~ Variety / Block, data = d)
print(emmeans(fit, ~ Variety))
print(emmeans(fit, ~ 1))
print(joint_tests(fit))

## emtrends: scales and functions of the variable tol=2e-3 near
print(emtrends(lm(log(mpg) ~ wt * factor(cyl), data = mtcars), pairwise ~ cyl, var = "wt"))
print(emtrends(lm(mpg ~ log(wt) * factor(cyl), data = mtcars), ~ cyl, var = "log(wt)"))
print(emtrends(lm(mpg ~ wt * am + factor(cyl), data = mtcars), var = "wt"))
print(test(emtrends(lm(mpg ~ wt * factor(cyl), data = mtcars), ~ cyl, var = "wt")))

## emmip: the numbers behind the plot tol=1e-6
print(emmip(lm(breaks ~ wool * tension, data = warpbreaks), wool ~ tension, plotit = FALSE, CIs = TRUE))

## ggpredict: printouts, groups and typical values tol=1e-5
fit <- lm(mpg ~ wt * factor(cyl) + hp + factor(am), data = mtcars)
print(ggpredict(fit, c("wt [2, 3]", "cyl", "am")))
print(ggpredict(fit, c("cyl", "hp")))
print(ggpredict(lm(breaks ~ wool + tension, data = warpbreaks), "tension"))
print(ggpredict(glm(am ~ wt, family = binomial, data = mtcars), "wt [2:4 by=0.5]"))
print(ggpredict(glm(carb ~ wt + qsec, family = poisson, data = mtcars), "wt [2, 3]"))
ggpredict(fit, "hp [quart]")$predicted
ggpredict(fit, "wt [2, 3]", typical = "median")$predicted
ggpredict(fit, "wt [2, 3]", vcov = "HC3")$conf.low
ggpredict(lm(breaks ~ wool + tension, data = warpbreaks), "wool", interval = "prediction")$conf.high
ggpredict(lm(dist ~ speed, data = cars), "speed")$predicted

## emmeans: mixed models tol=1e-3 near
fit <- lmer(yield ~ Variety + factor(nitro) + (1 | Block / Variety), data = Oats)
print(emmeans(fit, pairwise ~ Variety))
print(joint_tests(fit))
d <- Oats[-c(2, 7, 8, 23, 41, 42, 60), ]
gaps <- lmer(yield ~ Variety + factor(nitro) + (1 | Block / Variety), data = d)
summary(emmeans(gaps, "nitro"))$SE
summary(emmeans(gaps, "nitro"))$df
print(emmeans(gaps, "nitro", lmer.df = "satterthwaite"))
print(emmeans(gaps, "Variety", lmer.df = "asymptotic"))

print(joint_tests(gaps))
joint_tests(gaps, lmer.df = "satterthwaite")$df2
ggpredict(gaps, "Variety")$conf.low
