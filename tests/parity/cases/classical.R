# Tables and classical tests. An "R:" comment marks where R is wrong and rlike must do better.
# library: car

## table: counts, proportions and margins
print(table(penguins$species))
print(table(mtcars$cyl, mtcars$wt > 3))
print(table(species = penguins$species, sex = penguins$sex, useNA = "ifany"))
island <- penguins$island
sex <- penguins$sex
counts <- table(island, sex)
print(addmargins(counts))
print(prop.table(counts, 1))
prop.table(counts)
prop.table(counts, margin = 2)

## xtabs and aggregate
print(xtabs(Freq ~ Infl + Sat, data = housing, subset = Cont == "Low"))
print(xtabs(~ cyl + gear + am, data = mtcars))
cells <- aggregate(len ~ supp + dose, data = ToothGrowth, FUN = mean)
c(cells$dose, cells$len)
as.character(cells$supp)
aggregate(Ozone ~ Month, data = airquality, FUN = median, subset = Day > 10)
# A row that lacks either response is left out of both.
aggregate(cbind(Ozone, Temp) ~ Month, data = airquality, FUN = sd)
aggregate(. ~ Species, data = iris, FUN = function(v) max(v) - min(v))$Petal.Width

## quantile, median, expand.grid and cov2cor
quantile(mtcars$mpg)
quantile(airquality$Ozone, c(0.025, 1 / 3, 0.975), na.rm = TRUE)
as.numeric(c(quantile(trees$Volume, 0.3, type = 1), quantile(trees$Volume, 0.3, type = 2), quantile(trees$Volume, 0.3, type = 6), quantile(trees$Volume, probs = 0.3, type = 8)))
c(median(cars$dist), median(airquality$Ozone), median(airquality$Ozone, na.rm = TRUE))
grid <- expand.grid(dose = c(0.5, 1, 2), supp = c("VC", "OJ"))
levels(grid$supp)
fit <- lm(len ~ supp * dose, data = ToothGrowth)
predict(fit, grid)
cov2cor(vcov(fit))

## chisq.test: independence and goodness of fit
counts <- xtabs(Freq ~ Infl + Sat, data = housing)
print(chisq.test(counts))
chisq.test(counts)$expected
chisq.test(counts)$stdres
smoke <- birthwt$smoke
low <- birthwt$low
print(chisq.test(smoke, low))
chisq.test(table(smoke, low), correct = FALSE)$residuals
peas <- c(315, 108, 101, 32)
print(chisq.test(peas, p = c(9, 3, 3, 1) / 16))
warns(chisq.test(table(mtcars$cyl, mtcars$gear)), c("approximation"))

## fisher.test: the conditional odds ratio and its interval tol=1e-3 near
counts <- table(birthwt$smoke, birthwt$low)
print(fisher.test(counts))
tea <- matrix(c(3, 1, 1, 3), 2, 2)
print(fisher.test(tea, alternative = "greater"))
as.numeric(fisher.test(birthwt$ui, birthwt$low, conf.level = 0.9)$conf.int)
empty <- matrix(c(7, 2, 0, 6), 2, 2)
print(fisher.test(empty))

## larger, paired and stratified tables tol=1e-6
counts <- table(mtcars$cyl, mtcars$gear)
print(fisher.test(counts))
fisher.test(birthwt$smoke, birthwt$low)$p.value
votes <- matrix(c(794, 86, 150, 570), 2, 2)
print(mcnemar.test(votes))
mcnemar.test(birthwt$smoke, birthwt$low, correct = FALSE)$p.value
layers <- xtabs(~ smoke + low + race, data = birthwt)
print(mantelhaen.test(layers))
wide <- xtabs(Freq ~ Infl + Sat + Type, data = housing)
print(mantelhaen.test(wide))

## binom.test and prop.test
print(binom.test(682, 925, p = 0.75))
print(binom.test(0, 12, p = 0.2, alternative = "less", conf.level = 0.9))
print(prop.test(42, 100, p = 0.5))
cured <- c(15, 25)
treated <- c(50, 50)
print(prop.test(cured, treated, correct = FALSE))
smokers <- c(83, 90, 129, 70)
patients <- c(86, 93, 136, 82)
print(prop.test(smokers, patients))
as.numeric(prop.test(table(birthwt$smoke, birthwt$low))$conf.int)

## wilcox.test: exact, tied and paired
control <- PlantGrowth$weight[1:10]
treated <- PlantGrowth$weight[21:30]
print(wilcox.test(control, treated, conf.int = TRUE))
print(wilcox.test(control, mu = 4.6, alternative = "greater"))
print(wilcox.test(Ozone ~ Month, data = airquality[airquality$Month > 7, ]))
wilcox.test(len ~ supp, data = ToothGrowth, exact = FALSE, correct = FALSE)$p.value
before <- c(125, 115, 130, 140, 140, 115, 140, 125, 140, 135)
after <- c(110, 122, 125, 120, 140, 124, 123, 137, 135, 145)
print(wilcox.test(before, after, paired = TRUE))

## wilcox.test: an interval from the normal approximation tol=1e-3 near
print(wilcox.test(mpg ~ am, data = mtcars, conf.int = TRUE))
as.numeric(wilcox.test(bwt ~ smoke, data = birthwt, conf.int = TRUE, conf.level = 0.9)$conf.int)

## several groups: ranks, unequal variances and spread
print(kruskal.test(Ozone ~ Month, data = airquality))
kruskal.test(InsectSprays$count, InsectSprays$spray)$statistic
print(friedman.test(distance ~ age | Subject, data = Orthodont))
print(oneway.test(weight ~ feed, data = chickwts))
oneway.test(weight ~ feed, data = chickwts, var.equal = TRUE)$p.value
print(bartlett.test(count ~ spray, data = InsectSprays))
print(leveneTest(body_mass_g ~ species * sex, data = penguins))
print(leveneTest(weight ~ group, data = PlantGrowth, center = mean))

## ks.test: one sample and two tol=1e-5
errors <- rstandard(lm(mpg ~ wt + qsec, data = mtcars))
print(ks.test(errors, "pnorm"))
ks.test(faithful$waiting, "pnorm", mean = 71, sd = 30)$statistic
ks.test(Portfolio$X, "pnorm", alternative = "greater")$p.value
ks.test(Portfolio$Y, "pnorm")$p.value
juice <- ToothGrowth$len[31:60]
acid <- ToothGrowth$len[1:30]
print(ks.test(juice, acid))
ks.test(Smarket$Today[1:600], Smarket$Today[601:1250])$statistic

## power.t.test tol=2e-4 near
print(power.t.test(n = 20, delta = 1))
print(power.t.test(delta = 0.5, sd = 1.2, power = 0.9))
print(power.t.test(n = 15, power = 0.8, type = "paired", alternative = "one.sided"))
power.t.test(n = 8, delta = 0.3, sig.level = 0.1, type = "one.sample", strict = TRUE)$power

## manova
fit <- manova(cbind(bill_length_mm, bill_depth_mm) ~ species * sex, data = penguins)
print(summary(fit))
print(summary(fit, test = "Wilks"))
summary(fit, test = "Hotelling-Lawley")$stats[1:3, 1:5]
summary(fit, test = "Roy")$stats[1:3, 1:5]
print(summary.aov(fit))
coef(fit)

## hard: a level without rows, and ties hidden by rounding
d <- iris[51:150, ]
# R: NaN, from the empty row of the table.
same(chisq.test(table(d$Species, d$Sepal.Width > 2.8))$p.value, chisq.test(table(droplevels(d$Species), d$Sepal.Width > 2.8))$p.value)
kruskal.test(Sepal.Width ~ Species, data = d)$p.value
bartlett.test(Sepal.Width ~ Species, data = d)$p.value
x <- iris$Sepal.Length[51:70]
y <- iris$Petal.Length[101:120]
# R: 0.156, since differences that are equal in decimals differ in their last bit and get different ranks.
same(wilcox.test(x, y, paired = TRUE)$p.value, wilcox.test(round(10 * x), round(10 * y), paired = TRUE)$p.value)

## hard: tables that are too large for R tol=1e-6
# R: stops for want of workspace.
same(fisher.test(table(penguins$species, penguins$year))$p.value, fisher.test(table(penguins$species, penguins$year), workspace = 2e7)$p.value)
d <- housing
d$people <- d$Freq * 1000
d$happy <- d$Sat == "High"
python("d = d.astype({'people': 'int32'})")
# R: with integer counts their products overflow, and the test stops.
mantelhaen.test(xtabs(people ~ Cont + happy + Infl, data = d))$statistic

## hard: groups that a test cannot use
fails(wilcox.test(weight ~ group, data = PlantGrowth), c("group"))
fails(leveneTest(mpg ~ cyl, data = mtcars), c("cyl"))
fails(bartlett.test(mpg ~ carb, data = mtcars), c("carb"))
fails(oneway.test(mpg ~ carb, data = mtcars), c("carb"))
fails(friedman.test(distance ~ age | Subject, data = Orthodont[-3, ]), c("block"))
fails(mcnemar.test(table(mtcars$cyl, mtcars$am)), c("square"))
fails(table(mtcars$cyl, cars$speed), c("length"))

## hard: values that a function cannot use
fails(quantile(airquality$Ozone), c("na_rm"))
fails(quantile(cars$dist, 95), c("probs"))
fails(chisq.test(c(10, 20, 30), p = c(0.5, 0.3, 0.1)), c("sum"))
fails(chisq.test(matrix(c(5, -1, 3, 8), 2, 2)), c("negative"))
fails(power.t.test(n = 20, delta = 1, power = 0.8), c("power"))
