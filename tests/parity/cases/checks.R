# Diagnostics and classical tests beyond their defaults, and where R is wrong.

## influence with weights, an aliased column and excluded rows
fit <- lm(Ozone ~ Wind + I(2 * Wind) + Solar.R, data = airquality, subset = Month < 7, weights = Day, na.action = "na.exclude")
hatvalues(fit)
rstandard(fit, type = "pred")
rstudent(fit)
as.numeric(cooks.distance(fit))
as.numeric(dffits(fit))
as.numeric(covratio(fit))
dfbetas(fit)
print(outlierTest(fit, cutoff = 3))
print(coeftest(fit))
print(coeftest(fit, vcov = vcovHC))
print(alias(fit))
fails(vif(fit), c("aliased", "I(2 * Wind)"))
fails(Anova(fit, type = 3), c("aliased"))

## influence printouts
d <- head(mtcars, 9)
fit <- lm(mpg ~ log(wt) + hp:drat, data = d)
print(influence.measures(fit))
fit <- lm(dist ~ speed, data = cars)
printed(summary(influence.measures(fit)))
fit <- lm(Sales ~ CompPrice + ShelveLoc + I(Price^2) + Population:Income, data = Carseats)
colnames(influence.measures(fit)$infmat)

## leverage one
d <- head(mtcars, 12)
fit <- lm(mpg ~ wt + I(hp == 245), data = d)
hatvalues(fit)
dffits(fit)
dfbeta(fit)
printed(summary(influence.measures(fit)))
print(outlierTest(fit))
warns(vcovHC(fit), c("Duster 360", "leverage one"))

## rows of weight zero count for nothing
d <- mtcars
d$w <- rep(c(0, 1, 2, 3), 8)
fit <- lm(mpg ~ wt + hp, data = d, weights = w)
r_only(kept <- lm(mpg ~ wt + hp, data = d, weights = w, subset = w > 0))
hatvalues(fit)
rstudent(fit)
# sandwich counts them as rows, and recycles the leverages of the others.
same(vcovHC(fit), vcovHC(kept))
same(vcovHC(fit, type = "HC1"), vcovHC(kept, type = "HC1"))
same(vcovHC(fit, type = "const"), vcov(kept))
same(ncvTest(fit)$p, ncvTest(kept)$p)

## weighted fits are tested on their weighted residuals
fit <- lm(mpg ~ wt + hp, data = mtcars, weights = qsec)
# lmtest gives 565 here, from 32 rows, and a hundred times that if the weights are.
same(bptest(fit)$statistic, 32 * summary(lm(I(qsec * resid(fit)^2) ~ wt + hp, data = mtcars))$r.squared)
# MASS weights the predictors but not the response.
same(boxcox(fit, lambda = 1, plotit = FALSE)$y, -16 * log(deviance(fit) / exp(mean(log(mtcars$mpg)))^2))
fails(dwtest(fit), c("weighted"))

## variance tests on other variables
fit <- lm(Ozone ~ Wind + Temp, data = airquality)
print(ncvTest(fit, ~ Wind + factor(Month)))
print(bptest(fit, studentize = FALSE))
print(bptest(mpg ~ wt, ~ hp + qsec, data = mtcars))

## Durbin-Watson tol=1e-7
fit <- lm(mpg ~ wt + hp, data = mtcars)
print(dwtest(fit, alternative = "two.sided"))
print(dwtest(fit, alternative = "less", order.by = mtcars$qsec))
dwtest(fit, order.by = ~ qsec, data = mtcars)$p.value
dwtest(fit, exact = FALSE)$p.value
large <- lm(Sales ~ Price + Age, data = Carseats)
print(dwtest(large))
# lmtest's quadrature is off in the third digit here, so the reference is Imhof's integral.
r_only(rest <- qr.Q(large$qr, complete = TRUE)[, -(1:3)])
r_only(w <- eigen(crossprod(diff(rest)))$values - dwtest(large)$statistic)
r_only(imhof <- Vectorize(function(u) sin(sum(atan(w * u)) / 2) / u / exp(sum(log1p((w * u)^2)) / 4)))
same(dwtest(large, exact = TRUE)$p.value, 0.5 - integrate(imhof, 0, 2, rel.tol = 1e-11)$value / pi)

## robust covariances
fit <- lm(sr ~ ., data = LifeCycleSavings)
vcovHC(fit, type = "HC0")
vcovHC(fit, type = "HC2")
vcovHC(fit, type = "HC4")
vcovHC(fit, type = "HC4m")
vcovHC(fit, type = "HC5")
print(coeftest(fit, vcov = vcovHC, df = Inf))
coefci(fit, level = 0.9, vcov = vcovHC)
tidy(coeftest(fit, vcovHC), conf.int = TRUE)[, 2:7]

## marginal tests
fit <- lm(mpg ~ wt * factor(cyl) + hp, data = mtcars)
print(Anova(fit, white.adjust = TRUE))
summed <- update(fit, contrasts = list("factor(cyl)" = "contr.sum"))
print(Anova(summed, type = "III", white.adjust = "hc1"))
tidy(Anova(fit))[, 2:5]
vif(fit)
print(Anova(lm(mpg ~ factor(cyl) * factor(gear), data = mtcars)))
print(Anova(lm(mpg ~ factor(cyl) + wt - 1, data = mtcars), type = 3))
vif(lm(mpg ~ wt * hp + qsec, data = mtcars), type = "predictor")$GVIF

## aov printouts
fit <- aov(Ozone ~ factor(Month) + Wind + I(2 * Wind), data = airquality, weights = Day)
print(fit)
print(summary(fit, intercept = TRUE))
coef(fit)
coding <- list(wool = "contr.sum")
fit <- aov(breaks ~ wool, data = warpbreaks, contrasts = coding)
print(fit)
glance(fit)
tidy(fit)[, 2:6]
print(summary(aov(weight ~ group - 1, data = PlantGrowth)))

## Tukey's intervals tol=1e-6
fit <- aov(breaks ~ wool * tension, data = warpbreaks)
tidy(TukeyHSD(fit, ordered = TRUE, conf.level = 0.9))[, 3:7]
tidy(TukeyHSD(fit, "wool:tension"))$contrast
fit <- aov(mpg ~ factor(gear) * factor(cyl), data = mtcars)
tidy(TukeyHSD(fit, "factor(gear):factor(cyl)"))[, 3:7]
fit <- aov(weight ~ group, data = PlantGrowth)
print(TukeyHSD(fit))
# R takes a group's size to be its count, so that doubling every weight widens its intervals.
same(TukeyHSD(aov(weight ~ group, data = PlantGrowth, weights = rep(2, 30)))$group, TukeyHSD(fit)$group)
fails(TukeyHSD(aov(mpg ~ wt, data = mtcars)), c("no factors"))

## Tukey's intervals in balanced designs are plain means tol=1e-6
tidy(TukeyHSD(aov(yield ~ block + N * P + K, data = npk)))[, 3:7]
tidy(TukeyHSD(aov(yield ~ N * P * K, data = npk)))[, 3:7]
tidy(TukeyHSD(aov(yield ~ block + N * P * K, data = npk), c("block", "N", "P:K")))[, 3:7]
tidy(TukeyHSD(aov(breaks ~ wool / tension, data = warpbreaks)))[, 3:7]
print(TukeyHSD(aov(breaks ~ wool + tension, data = warpbreaks), "wool"))
warpbreaks$loom <- factor(rep(1:6, each = 9))
tidy(TukeyHSD(aov(breaks ~ wool + loom, data = warpbreaks), "wool"))[, 3:7]
same(TukeyHSD(aov(breaks ~ wool + loom, data = warpbreaks))$loom, TukeyHSD(aov(breaks ~ loom, warpbreaks))$loom)

## Tukey's intervals in nearly balanced designs are R's tol=1e-6
tidy(TukeyHSD(aov(breaks ~ wool + tension, data = warpbreaks[-3, ])))[, 3:7]
tidy(TukeyHSD(aov(breaks ~ wool * tension, data = warpbreaks[-c(3, 40), ])))[, 3:7]

## Tukey's intervals in unbalanced designs are adjusted tol=1e-6
# R's own differences are biased here. The reference is the least-squares difference in `smaller`, with the
# error variance of `fit`.
r_only(reference <- function(fit, smaller, term) {
  class(smaller) <- "lm"
  levels <- smaller$xlevels[[term]]
  pairs <- combn(length(levels), 2)
  rows <- rbind(0, diag(length(coef(smaller)))[match(paste0(term, levels[-1]), names(coef(smaller))), ])
  L <- rows[pairs[2, ], , drop = FALSE] - rows[pairs[1, ], , drop = FALSE]
  diff <- drop(L %*% coef(smaller))
  se <- sigma(fit) * sqrt(diag(L %*% summary(smaller)$cov.unscaled %*% t(L)) / 2)
  margin <- qtukey(0.95, length(levels), df.residual(fit)) * se
  cbind(diff, lwr = diff - margin, upr = diff + margin,
        `p adj` = ptukey(abs(diff) / se, length(levels), df.residual(fit), lower.tail = FALSE))
})
mtcars$cyl <- factor(mtcars$cyl)
mtcars$gear <- factor(mtcars$gear)
fit <- aov(mpg ~ gear + cyl, data = mtcars)
same(TukeyHSD(fit)$gear, reference(fit, fit, "gear"))
same(TukeyHSD(fit)$cyl, reference(fit, fit, "cyl"))
same(TukeyHSD(aov(mpg ~ 0 + cyl + gear, data = mtcars))$gear, reference(fit, fit, "gear"))
both <- aov(mpg ~ gear * cyl, data = mtcars)
same(TukeyHSD(both)$cyl, reference(both, lm(mpg ~ gear + cyl, mtcars), "cyl"))
fit <- lm(mpg ~ cyl + wt + poly(hp, 2), data = mtcars, weights = carb - 1, offset = qsec)
same(TukeyHSD(fit)$cyl, reference(fit, fit, "cyl"))
# Cars with 5 gears have a site to themselves, so they cannot be compared with the others.
mtcars$site <- factor(ifelse(mtcars$gear == "5", "c", ifelse(mtcars$am == 1, "b", "a")))
fit <- aov(mpg ~ gear + site, data = mtcars)
same(TukeyHSD(fit)$gear$diff, c(coef(fit)[["gear4"]], NA, NA))

## t and F tests by formula
print(t.test(mpg ~ am, data = mtcars, subset = mtcars$cyl < 8, mu = -2, alternative = "greater"))
print(t.test(Ozone ~ 1, data = airquality, mu = 40))
print(var.test(len ~ supp, data = ToothGrowth, ratio = 2, alternative = "less"))
a <- lm(mpg ~ wt, data = mtcars)
b <- lm(mpg ~ hp + qsec, data = mtcars)
print(var.test(a, b))
ozone <- airquality$Ozone
sun <- airquality$Solar.R
print(t.test(ozone, sun, paired = TRUE))
tidy(t.test(len ~ supp, data = ToothGrowth))[, 1:8]
tidy(var.test(len ~ supp, data = ToothGrowth))[, 1:7]
fails(t.test(weight ~ group, data = PlantGrowth), c("exactly 2 levels"))
fails(t.test(c(2, 2, 2)), c("constant"))
fails(t.test(c(1, NA), c(1, 2)), c("not enough", "'x'"))

## rank correlations
set.seed(4)
x <- rnorm(40)
y <- x + 3 * rnorm(40)
print(cor.test(x, y, method = "kendall"))
print(cor.test(x, y, method = "kendall", exact = FALSE, continuity = TRUE, alternative = "less"))
print(cor.test(x, y, method = "spearman"))
cor.test(x, y, method = "spearman", alternative = "less")$p.value
cor.test(x[1:9], y[1:9], method = "spearman")$p.value
print(cor.test(~ mpg + wt, data = mtcars, method = "kendall"))
print(cor.test(~ Ozone + Wind, data = airquality, method = "spearman", exact = FALSE))
print(cor.test(x, y, alternative = "greater", conf.level = 0.8))
warns(cor.test(mtcars$mpg, mtcars$wt, method = "spearman"), c("ties"))
fails(cor.test(c(1, 2, 3), c(4, 4, 4)), c("constant"))

## normality and powers
shapiro.test(airquality$Ozone)$p.value
shapiro.test(c(1, 2, 4))$p.value
shapiro.test(trees$Volume[1:8])$p.value
fails(shapiro.test(c(1, 2)), c("between 3 and 5000"))
fails(shapiro.test(1:5001), c("between 3 and 5000"))
fails(shapiro.test(c(1, 1, 1)), c("identical"))
boxcox(Volume ~ log(Height) + log(Girth), data = trees, lambda = seq(-0.25, 0.25, 0.05), plotit = FALSE)$y
fails(boxcox(lm(extra ~ group, data = sleep), plotit = FALSE), c("positive", "extra"))

## what plots are made of
lowess(cars$speed, cars$dist)$y
lowess(Boston$lstat, Boston$medv, f = 0.2, iter = 1)$y
qqnorm(airquality$Ozone, plot.it = FALSE)$x
qqnorm(c(3, 1, 2, 2), plot.it = FALSE)$x
fit <- lm(mpg ~ log(hp) + factor(cyl), data = mtcars)
termplot(fit, se = TRUE, plot = FALSE)$hp$se
termplot(fit, se = TRUE, plot = FALSE)$cyl$y

## augmented rows
fit <- lm(log(mpg) ~ wt + factor(cyl), data = mtcars, weights = hp)
colnames(augment(fit, se_fit = TRUE, interval = "confidence"))
augment(fit, se_fit = TRUE, interval = "confidence")[, 6:14]
new <- head(mtcars, 3)
augment(fit, newdata = new, se_fit = TRUE)[, 13:15]
glance(lm(mpg ~ 1, data = mtcars))
tidy(anova(fit, update(fit, . ~ . - wt)))$term
tidy(fit, conf.int = TRUE, conf.level = 0.8, exponentiate = TRUE)[, 2:7]

## distributions away from the centre
c(pnorm(-40, log.p = TRUE), pt(-50, 300, log.p = TRUE), pchisq(5000, 7, lower.tail = FALSE, log.p = TRUE))
c(qnorm(-900, log.p = TRUE), qt(1e-20, 300), qchisq(1e-60, 7, lower.tail = FALSE), qf(0.01, 3, Inf))
c(dt(2, 7), df(2, 3, 7), dchisq(2, 7), dt(2, 7, ncp = 1), df(2, 3, 7, ncp = 1), dchisq(2, 7, ncp = 1))
c(pt(2, 7, ncp = 1), pf(2, 3, 7, ncp = 1), pchisq(2, 7, ncp = 1), qt(0.9, 7, ncp = 1), qchisq(0.9, 7, ncp = 1))

## influence in a logistic regression tol=1e-6
fit <- glm(cbind(ncases, ncontrols) ~ agegp + alcgp, family = binomial, data = esoph)
rstandard(fit, type = "pearson")
rstudent(fit)
dfbetas(fit)
covratio(fit)
vif(fit)
vcovHC(fit)
print(outlierTest(fit))
print(coeftest(fit))
print(Anova(fit))
print(Anova(fit, type = 3, test.statistic = "Wald"))

## influence with an estimated dispersion tol=1e-6
fit <- glm(breaks ~ wool * tension, family = quasipoisson, data = warpbreaks)
rstudent(fit)
cooks.distance(fit)
dffits(fit)
print(Anova(fit))
print(Anova(fit, test.statistic = "F"))
augment(fit, se_fit = TRUE, type.predict = "response")[, 4:10]
