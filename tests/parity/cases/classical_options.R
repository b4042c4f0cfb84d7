# The options and the hard inputs of tables, summaries and classical tests.
# library: car broom

## tables: titles, missing values and more axes
a <- mtcars$cyl
b <- mtcars$am
print(table(a))
print(table(a, mtcars$am))
print(table(mtcars$am, mtcars$vs, mtcars$cyl > 4))
print(table(a, b, dnn = c("cylinders", "manual")))
print(table(penguins$species, penguins$sex, useNA = "always"))
print(table(penguins$sex, exclude = "male"))
print(table(a, exclude = c(4, NA)))
print(table(warpbreaks[, 2:3]))
print(table(iris$Species[1:60]))
print(table(mtcars$hp))
print(table(mtcars$carb, mtcars$hp))
print(xtabs(~ am + vs + I(cyl > 4) + I(gear > 3), data = mtcars))
print(xtabs(cbind(mpg, hp) ~ am, data = mtcars))
print(xtabs(Ozone ~ Month, data = airquality, na.rm = TRUE))
print(xtabs(Ozone ~ Month + I(Day > 20), data = airquality))
print(xtabs(~ I(Ozone > 50), data = airquality, addNA = TRUE))
print(xtabs(~ Month, data = airquality, subset = Ozone > 50))
print(xtabs(~ Species, data = iris, subset = Petal.Length > 3, drop.unused.levels = TRUE))
print(xtabs(breaks ~ ., data = warpbreaks))
fails(table(a, usena = "ifany"), c("useNA"))
fails(xtabs(Species ~ Petal.Width, data = iris), c("Species"))

## tables: shares and margins
counts <- xtabs(~ cyl + gear, data = mtcars)
print(round(100 * prop.table(counts, 2), 1))
print(addmargins(prop.table(counts, "cyl"), 2))
print(addmargins(counts, 1, mean))
print(addmargins(table(chickwts$feed)))
print(prop.table(table(chickwts$feed)))
layers <- xtabs(~ cyl + am + vs, data = mtcars)
print(addmargins(layers))
print(prop.table(layers, c(1, 3)))
print(summary(table(mtcars$cyl, mtcars$am, mtcars$vs)))
print(summary(table(penguins$species, penguins$island)))
print(summary(table(mtcars$cyl)))
fails(prop.table(counts, 0), c("margin"))

## aggregate: forms and functions
aggregate(mpg ~ cyl + am, mtcars, length)
aggregate(cbind(log(mpg), hp) ~ am, data = mtcars, FUN = "mean")
aggregate(mpg ~ 1, data = mtcars, FUN = var)
aggregate(mpg ~ ., data = mtcars[, c("mpg", "vs", "am")], FUN = sum)
aggregate(. ~ Month, data = airquality, FUN = median)
aggregate(cbind(Ozone, Temp) ~ Month, data = airquality, FUN = median, na.action = na.pass)
aggregate(cbind(Ozone, Temp) ~ Month, data = airquality, FUN = median, na.action = na.pass, na.rm = TRUE)
aggregate(I(mpg > 20) ~ I(hp > 100), data = mtcars, FUN = mean)[, 2]
aggregate(mtcars$mpg, list(mtcars$cyl, mtcars$vs), median)
aggregate(mtcars[, 1:3], by = list(gears = mtcars$gear), FUN = max)
aggregate(mpg ~ am, data = mtcars, FUN = quantile, probs = 0.9)
same(aggregate(mpg ~ am, data = mtcars, FUN = quantile), do.call(data.frame, c(aggregate(mpg ~ am, mtcars, quantile), check.names = FALSE)))
same(aggregate(mpg ~ am, mtcars, range), do.call(data.frame, aggregate(mpg ~ am, mtcars, range)))
fails(median(mtcars), c("frame"))
fails(aggregate(Species ~ Petal.Width, data = iris, FUN = median), c("Species"))
fails(aggregate(mpg ~ am, data = mtcars), c("FUN"))

## quantile: every type at places that rounding blurs
x <- sqrt(1:100)
p <- c(0, 0.005, 0.07, 0.145, 0.29, 0.555, 0.58, 0.999, 1)
quantile(x, p, type = 1)
quantile(x, p, type = 2)
quantile(x, p[-4], type = 3)
# R: the 15th value, although 14.5 rounds to the even 14.
same(quantile(x, 0.145, type = 3), sqrt(14))
quantile(x, p, type = 4)
quantile(x, p, type = 5)
quantile(x, p, type = 6)
quantile(x, p, type = 8)
quantile(x, p, type = 9)
quantile(c(-Inf, 1, 2, Inf, Inf), c(0, 0.1, 0.25, 0.5, 0.6, 0.9, 1))
quantile(x, c(0.00001, 2 / 3, 0.999999999))
c(median(c(1, Inf)), median(mtcars$am > 0), median(1:4))

## chisq.test and mcnemar.test: options
low <- birthwt$low
race <- birthwt$race
print(chisq.test(low, race)$observed)
print(chisq.test(table(race), p = c(5, 1, 3), rescale.p = TRUE))
chisq.test(table(race))$stdres
print(chisq.test(matrix(c(10, 20, 10, 21), 2, 2)))
print(chisq.test(matrix(c(10, 20, 10, 20), 2, 2)))
print(chisq.test(matrix(c(10, 20, 30), 1, 3)))
print(mcnemar.test(matrix(c(3, 4, 4, 5), 2, 2)))
print(mcnemar.test(matrix(c(20, 3, 0, 10, 30, 5, 5, 15, 40), 3, 3)))
fails(chisq.test(addmargins(table(low, race))), c("totals"))
fails(chisq.test(iris$Species), c("table"))

## simulated p-values on R's stream
set.seed(1)
a <- mtcars$cyl
b <- mtcars$am
print(chisq.test(a, b, simulate.p.value = TRUE))
counts <- c(3, 4, 9)
print(chisq.test(counts, p = c(0.3, 0.3, 0.4), simulate.p.value = TRUE))
a <- mtcars$carb
b <- mtcars$gear
print(fisher.test(a, b, simulate.p.value = TRUE, B = 500))
chisq.test(penguins$species, penguins$year, simulate.p.value = TRUE, B = 300)$p.value
chisq.test(mtcars$vs, mtcars$am, simulate.p.value = TRUE, B = 300)$p.value
print(ks.test(mpg ~ I(qsec > 17.5), data = mtcars, exact = FALSE, simulate.p.value = TRUE, B = 300))
ks.test(len ~ supp, data = ToothGrowth, alternative = "less", exact = FALSE, simulate.p.value = TRUE, B = 300)$p.value
ks.test(Portfolio$X[1:30], Portfolio$Y[1:45], alternative = "greater", exact = FALSE, simulate.p.value = TRUE, B = 300)$p.value
ks.test(Portfolio$X[1:30], Portfolio$Y[1:45], alternative = "less", exact = FALSE, simulate.p.value = TRUE, B = 300)$p.value
runif(1)

## fisher.test: exact p-values tol=1e-7
fisher.test(mtcars$carb, mtcars$gear)$p.value
fisher.test(mtcars$carb, mtcars$cyl)$p.value
fisher.test(birthwt$ftv, birthwt$race, workspace = 2e7)$p.value
fisher.test(birthwt$ptl, birthwt$low)$p.value
fisher.test(iris$Species, iris$Sepal.Length > 5.8)$p.value
fisher.test(matrix(c(1, 2, 1, 0, 3, 3, 6, 1, 10, 10, 14, 9, 6, 7, 12, 11), 4, 4))$p.value
fisher.test(matrix(c(5000, 4800, 4700, 5100), 2, 2))$p.value
fisher.test(matrix(c(300, 2, 5, 400), 2, 2))$p.value
fisher.test(matrix(c(12, 5, 7, 16), 2, 2), or = 2, alternative = "less")$p.value
counts <- table(iris$Species[51:150], iris$Sepal.Width[51:150] > 2.8)
print(fisher.test(counts))
fails(fisher.test(matrix(c(1.5, 2, 3, 4), 2, 2)), c("whole"))

## exact odds ratios tol=1e-3 near
counts <- matrix(c(0, 5, 7, 3), 2, 2)
print(fisher.test(counts, alternative = "less"))
print(fisher.test(counts, conf.int = FALSE))
counts <- matrix(c(0, 0, 7, 3), 2, 2)
fisher.test(counts)$p.value
layers <- xtabs(~ smoke + low + race, data = birthwt)
print(mantelhaen.test(layers, exact = TRUE))
print(mantelhaen.test(layers, exact = TRUE, alternative = "greater", conf.level = 0.9))

## mantelhaen.test: sides and vectors
layers <- xtabs(~ smoke + low + race, data = birthwt)
print(mantelhaen.test(layers, alternative = "less", correct = FALSE))
print(mantelhaen.test(layers, alternative = "greater"))
layers <- table(mtcars$am, mtcars$vs, mtcars$mpg > 20)
print(mantelhaen.test(layers))
mantelhaen.test(mtcars$cyl, mtcars$am, mtcars$vs)$p.value

## proportions: sides, corrections and given values
x <- c(13, 29)
n <- c(60, 70)
print(prop.test(x, n, alternative = "less"))
print(prop.test(x, n, p = c(0.2, 0.3), alternative = "greater"))
print(prop.test(10, 20))
print(prop.test(0, 40, p = 1 / 3, alternative = "greater"))
print(prop.test(39, 40, conf.level = 0.99, correct = FALSE))
manual <- table(mtcars$am)
print(prop.test(manual))
print(binom.test(manual, alternative = "greater"))
print(binom.test(100000, 200500))
binom.test(7, 7, p = 0.9)$p.value
fails(prop.test(30, 20), c("n"))
fails(binom.test(2.5, 20), c("whole"))

## wilcox.test: exact intervals
x <- c(1.1, 2.3, 0.4, 5.2, 3.3, -0.7, 4.45)
y <- c(0.2, 1.5, -1, 2.1, 0.75, 0.05, 9)
print(wilcox.test(x, conf.int = TRUE, mu = 0.5))
print(wilcox.test(x, y, paired = TRUE, conf.int = TRUE, alternative = "less", conf.level = 0.8))
print(wilcox.test(x, y, conf.int = TRUE, alternative = "greater", mu = -1.01))
as.numeric(wilcox.test(x, y, conf.int = TRUE, conf.level = 0.9999)$conf.int)
warns(wilcox.test(x, conf.int = TRUE, conf.level = 0.999), c("achievable"))
wilcox.test(Portfolio$X[1:49], Portfolio$Y[1:45])$p.value
wilcox.test(Portfolio$X, Portfolio$Y, exact = TRUE)$p.value
wilcox.test(Portfolio$X, exact = TRUE)$p.value
wilcox.test(Portfolio$X, Portfolio$Y, digits.rank = 1)$p.value
wilcox.test(c(1, 2, Inf), c(-Inf, 0, 1.5, NA))$p.value
wilcox.test(mpg ~ 1, data = mtcars, mu = 18, exact = FALSE)$p.value

## wilcox.test: intervals of large samples tol=1e-3
x <- Smarket$Today[1:301] + 3
y <- Smarket$Today[302:702]
as.numeric(wilcox.test(x, y, conf.int = TRUE)$conf.int)
wilcox.test(x, y, conf.int = TRUE)$estimate
as.numeric(wilcox.test(x, conf.int = TRUE, correct = FALSE)$conf.int)
as.numeric(wilcox.test(faithful$waiting, conf.int = TRUE, alternative = "greater")$conf.int)
wilcox.test(faithful$waiting, conf.int = TRUE)$estimate
as.numeric(wilcox.test(trees$Volume, conf.int = TRUE, exact = FALSE, alternative = "less")$conf.int)
as.numeric(wilcox.test(c(1.1, -1.1, 4.2, 6.2), conf.int = TRUE, exact = FALSE)$conf.int)

## several groups: other forms
x <- cars$dist[1:20]
y <- cars$dist[21:50]
both <- list(x, y)
print(kruskal.test(both))
print(bartlett.test(both))
print(oneway.test(mpg ~ am + vs, data = mtcars, var.equal = TRUE))
print(oneway.test(mpg ~ cyl, data = mtcars[mtcars$hp > 70, ]))
kruskal.test(Sat ~ Infl, data = housing[1:40, ])$p.value
print(leveneTest(mtcars$mpg, factor(mtcars$cyl), center = mean, trim = 0.1))
print(leveneTest(mpg ~ factor(cyl), data = mtcars, center = "median"))
print(leveneTest(lm(breaks ~ wool * tension, data = warpbreaks)))
tidy(leveneTest(count ~ spray, data = InsectSprays))
fails(leveneTest(breaks ~ wool + tension, data = warpbreaks), c("crossed"))
scores <- as.matrix(airquality[, 1:4])
print(friedman.test(scores))
friedman.test(Orthodont$distance, Orthodont$age, Orthodont$Subject)$statistic

## ks.test: sides and ties tol=1e-6
x <- Portfolio$X[1:40]
y <- Portfolio$Y[1:25]
print(ks.test(x, y, alternative = "less"))
print(ks.test(x, "pnorm", 0.2, 1.1, alternative = "greater"))
print(ks.test(x, "pt", df = 4, alternative = "less", exact = FALSE))
print(ks.test(mpg ~ am, data = mtcars, alternative = "greater"))
ks.test(Portfolio$X, Portfolio$Y, alternative = "greater")$p.value
ks.test(cars$speed[1:31], cars$speed[20:40] - 3, alternative = "less")$p.value
ks.test(cars$speed[20:40] - 3, cars$speed[1:31], alternative = "less")$p.value
ks.test(Portfolio$X, Portfolio$Y + 0.5)$p.value
ks.test(Portfolio$X, Portfolio$Y, exact = TRUE)$p.value
ks.test(X ~ 1, data = Portfolio, y = "pnorm", sd = 2)$statistic
warns(ks.test(mtcars$mpg, "pnorm", 20, 6), c("ties"))
ks.test(abs(x), "pexp", rate = 1.2)$p.value
ks.test(abs(x), "pgamma", 2, 2)$p.value
ks.test(x, "punif", -3, 3)$p.value
fails(ks.test(x, "pnrm"), c("pnorm"))
fails(ks.test(x, "dnorm"), c("distribution"))

## power.t.test: each unknown tol=1e-5 near
print(power.t.test(n = c(10, 20), delta = -1))
print(power.t.test(n = 10, delta = -1, type = "one", alternative = "one"))
power.t.test(n = 20, delta = 1, sd = NULL, power = 0.8, tol = 1e-10)$sd
power.t.test(n = 20, delta = 1, sig.level = NULL, power = 0.8, tol = 1e-10)$sig.level
power.t.test(delta = 0.002, power = 0.99, strict = TRUE, tol = 1e-10)$n
power.t.test(delta = 7, power = 0.8, tol = 1e-10)$n
power.t.test(n = 5000, delta = 3)$power
tidy(power.t.test(n = 10, delta = 1))
fails(power.t.test(delta = 0, power = 0.8), c("power"))

## tidy: the columns of each test
names(tidy(chisq.test(birthwt$low, birthwt$race)))
names(tidy(prop.test(c(13, 29), c(60, 70))))
names(tidy(prop.test(c(13, 29, 20), c(60, 70, 50))))
names(tidy(binom.test(3, 9)))
names(tidy(fisher.test(birthwt$low, birthwt$smoke)))
names(tidy(wilcox.test(Portfolio$X, conf.int = TRUE)))
names(tidy(ks.test(Portfolio$X, Portfolio$Y)))
names(tidy(kruskal.test(mpg ~ cyl, data = mtcars)))

## manova: printing, parts and unnamed responses
fit <- manova(cbind(mpg, hp) ~ wt + factor(cyl), mtcars)
print(fit)
print(summary(fit, intercept = TRUE, test = "Hotelling"))
summary(fit)$SS$Residuals
as.numeric(summary(fit)$Eigenvalues[2, ])
names(tidy(fit, test = "Wilks"))
tidy(fit)$statistic
print(anova(fit))
same(coef(update(fit, . ~ . - wt)), coef(manova(cbind(mpg, hp) ~ factor(cyl), mtcars)))
predict(fit, mtcars[1:3, ])
fit <- manova(cbind(log(Ozone), Temp * 100) ~ Wind + factor(Month) + I(2 * Wind), data = airquality)
print(fit)
print(summary(fit, "Roy"))
print(summary.aov(fit))
print(manova(cbind(log(mpg), -hp) ~ 1, mtcars))
print(summary(manova(cbind(mpg, hp, qsec) ~ factor(gear), data = mtcars, weights = wt, subset = cyl > 4)))
print(summary.aov(lm(cbind(mpg, hp) ~ wt, data = mtcars)))
fails(manova(mpg ~ wt, data = mtcars), c("responses"))
