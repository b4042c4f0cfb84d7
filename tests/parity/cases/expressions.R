# R expressions inside terms, what they learn for predict, and the same functions outside a formula.

## arithmetic and logic with missing values
d <- airquality[1:12, ]
coef(lm(Temp ~ I(Ozone %% 7) + I(-Wind %/% 3) + I(Solar.R^0) + I(Wind^-0.5), data = airquality))
model.matrix(~ is.na(Ozone > 20 & Solar.R > 150) + is.na(Ozone > 20 | Solar.R > 150) + is.na(xor(Ozone > 20, Wind > 9)), data = d)
model.matrix(~ I(Ozone %in% c(NA, 12)) + pmax(Ozone, Solar.R, 0, na.rm = TRUE) + ifelse(is.na(Ozone), 0, Ozone), data = d)
model.matrix(~ rowMeans(cbind(Ozone, Solar.R, Wind), na.rm = TRUE) + complete.cases(Ozone, Solar.R), data = d)

## mathematical functions
d <- mtcars[1:6, ]
model.matrix(~ log(hp, base = 3) + round(wt, 1) + signif(disp, 2) + trunc(-wt) + ceiling(wt) + sign(wt - 3), data = d)
model.matrix(~ gamma(wt) + lgamma(hp) + factorial(carb) + choose(cyl, carb) + atan2(wt, drat) + cospi(wt), data = d)
model.matrix(~ qlogis(1 / wt) + plogis(wt, 3, 2) + qnorm(1 / wt, lower.tail = FALSE) + pnorm(wt, log.p = TRUE), data = d)
warns(lm(mpg ~ log(wt - 2), data = mtcars), c("NaN"))

## summaries keep their fitted values
fit <- lm(mpg ~ I((wt - median(wt)) / IQR(wt)) + I(hp / max(hp)) + I(qsec > quantile(qsec, 0.3)) + I(drat - drat[1]), data = mtcars)
coef(fit)
# R: summarizes the new rows.
same(predict(fit, mtcars[c(5, 20), ]), fitted(fit)[c(5, 20)])
fit <- lm(mpg ~ I(wt - ave(wt, cyl)) + as.numeric(factor(gear)) + I(hp / sd(hp) - mean(hp, trim = 0.1) / mad(hp)), data = mtcars)
coef(fit)
same(predict(fit, mtcars[c(27, 5), ]), fitted(fit)[c(27, 5)])
fails(predict(fit, data.frame(wt = 3, cyl = 4, gear = 6, hp = 100)), c("gear", "6"))

## quantiles of every type
d <- mtcars[1:2, ]
v <- mtcars$wt
model.matrix(~ I(wt - quantile(v, 0.3, type = 1)) + I(wt - quantile(v, 0.25, type = 2)) + I(wt - quantile(v, 0.3, type = 3)), data = d)
model.matrix(~ I(wt - quantile(v, 0.3, type = 4)) + I(wt - quantile(v, 0.3, type = 5)) + I(wt - quantile(v, 0.3, type = 6)), data = d)
model.matrix(~ I(wt - quantile(v, 0.3)) + I(wt - quantile(v, 0.3, type = 8)) + I(wt - quantile(v, 0.3, type = 9)), data = d)

## functions of row order serve a fit but not new rows
fit <- lm(mpg ~ rank(hp) + cumsum(wt) + seq_along(wt) + c(0, diff(qsec)) + rev(drat), data = mtcars)
coef(fit)
predict(fit, mtcars)
# R: ranks the new rows among themselves.
fails(predict(fit, mtcars[1:5, ]), c("rank(hp)", "new rows"))
coef(lm(dist[-1] ~ dist[-50], data = cars))
# R: ranks a missing value as the largest.
same(coef(lm(Temp ~ rank(Ozone), data = airquality)), setNames(coef(lm(Temp ~ rank(Ozone, na.last = "keep"), data = airquality)), c("(Intercept)", "rank(Ozone)")))

## indexing frames and matrices
coef(lm(iris[, 1] ~ iris[, "Petal.Width"] + iris[["Species"]]))
m <- as.matrix(mtcars[, c("wt", "hp", "qsec")])
coef(lm(mpg ~ m[, -1] + m[, "wt"], data = mtcars))
coef(lm(mpg ~ wt, data = mtcars, subset = 1:(nrow(mtcars) / 3)))
coef(lm(mpg ~ wt, data = mtcars, subset = seq(1, 32, by = 3)))
coef(lm(mpg ~ wt, data = mtcars, subset = -which.max(wt)))
coef(lm(mpg ~ cbind(wt, hp^2, time = qsec), data = mtcars))

## a fit as an argument
first <- lm(dist ~ speed, data = cars)
second <- lm(abs(resid(first)) ~ fitted(first), data = cars)
coef(second)
coef(lm(dist ~ speed, data = cars, weights = 1 / fitted(second)^2))

## comparisons of text and factors
coef(lm(ncases ~ I(agegp >= "55-64") + I(tobgp %in% c("20-29", "30+")), data = esoph))
predict(lm(ncases ~ I(tobgp > "10-19"), data = esoph), data.frame(tobgp = c("30+", "0-9g/day")))
coef(lm(Sepal.Length ~ Sepal.Width, data = iris, subset = grepl("^v", Species) & substr(Species, 2, 2) != "e"))
coef(lm(breaks ~ paste(wool, tension), data = warpbreaks))
# R: compares alternate rows with 4 and with 6.
fails(lm(mpg ~ wt, data = mtcars, subset = cyl == c(4, 6)), c("cyl", "%in%"))
fails(lm(Sepal.Length ~ I(Species + 1), data = iris), c("Species"))
fails(lm(Sepal.Length ~ I(Species > "setosa"), data = iris), c("Species", "order"))

## dates
d <- cars
r_only(d$day <- as.Date("2023-12-20") + 3 * 0:49)
python("d = d.assign(day=pd.date_range('2023-12-20', periods=50, freq='3D').date)")
coef(lm(dist ~ as.numeric(day - min(day)) + I(day >= "2024-02-01") + quarters(day), data = d))
coef(lm(dist ~ format(day, "%m") + weekdays(day), data = d))
coef(lm(dist ~ cut(day, "month"), data = d, subset = day > as.Date("2024-01-10")))
coef(lm(dist ~ difftime(day, as.Date("2024-01-01"), units = "weeks"), data = d))

## polynomials on new rows
new <- data.frame(wt = c(0.5, 3, 7), hp = c(40, 120, 500), qsec = c(15, 18, 25))
predict(lm(mpg ~ poly(wt, 5) + poly(hp, 3, raw = TRUE), data = mtcars), new)
fit <- lm(mpg ~ poly(wt, hp, qsec, degree = 2), data = mtcars)
coef(fit)
predict(fit, new)
same(predict(fit, new[2:2, ]), predict(fit, new)[2])
fails(lm(mpg ~ poly(cyl, 3), data = mtcars), c("degree", "cyl"))
fails(lm(Temp ~ poly(Ozone, 2), data = airquality), c("Ozone", "missing"))

## splines on new rows and beyond the boundary
new <- data.frame(Ozone = c(-20, 1, 50, NA, 168, 250))
predict(lm(Temp ~ ns(Ozone, 4), data = airquality), new)
predict(lm(Temp ~ 0 + ns(Ozone, knots = c(60, 20), intercept = TRUE, Boundary.knots = c(10, 100)), data = airquality), new)
fit <- lm(Temp ~ bs(Ozone, df = 6, degree = 2), data = airquality)
coef(fit)
warns(predict(fit, new), c("boundary"))
predict(lm(Temp ~ bs(Ozone, knots = c(30, 30, 80), warn.outside = FALSE), data = airquality), new)
fitted(lm(mpg ~ bs(hp, knots = c(100, 400)), data = mtcars))

## spline knots that tie with the boundary
d <- mtcars
d$capped <- ifelse(d$hp > 150, 150, d$hp)
warns(ns(d$capped, 5), c("shoving"))
ns(d$capped, 5)[1:8, ]
bs(d$capped, 7)[1:8, ]

## factors, their labels and their baselines
coef(lm(mpg ~ factor(am, labels = c("auto", "manual")) + relevel(factor(cyl), 3) + factor(gear, labels = "G"), data = mtcars))
coef(lm(mpg ~ factor(carb, levels = c(1, 2, 3, 4), labels = c("few", "few", "many", "many")), data = mtcars))
coef(lm(body_mass_g ~ addNA(sex), data = penguins))
coef(lm(body_mass_g ~ factor(sex, exclude = NULL) + factor(island, exclude = "Dream"), data = penguins))
coef(lm(count ~ reorder(spray, count, median), data = InsectSprays))
fit <- lm(mpg ~ interaction(am, cyl, sep = "_", lex.order = TRUE) + relevel(factor(gear), ref = "5"), data = mtcars)
coef(fit)
same(predict(fit, mtcars[3:3, ]), fitted(fit)[3])

## cut
d <- mtcars[c(1, 15, 20, 31), ]
coef(lm(mpg ~ cut(wt, quantile(wt), include.lowest = TRUE), data = mtcars))
coef(lm(mpg ~ cut(hp, c(-Inf, 110, 180, Inf), right = FALSE) + cut(disp * 100, 3), data = mtcars))
coef(lm(mpg ~ cut(hp, c(0, 110, Inf)) + cut(wt + 1000, 3) + cut(qsec, 4, labels = FALSE) + findInterval(drat, 3:4), data = mtcars))
fit <- lm(mpg ~ cut(wt, 3, c("light", "middling", "heavy"), ordered_result = TRUE), data = mtcars)
coef(fit)
# R: cuts the range of the new rows.
same(predict(fit, mtcars[1:3, ]), fitted(fit)[1:3])

## contrasts chosen in the formula and by argument
coef(lm(count ~ C(spray, helmert), data = InsectSprays))
coef(lm(count ~ C(spray, base = 3), data = InsectSprays))
coef(lm(ncases ~ C(agegp, poly, 2) + C(tobgp, contr.SAS), data = esoph))
coef(lm(breaks ~ C(tension, c(2, -1, -1)), data = warpbreaks))
coef(lm(count ~ C(spray, cbind(ab = c(1, -1, 0, 0, 0, 0), cd = c(0, 0, 1, -1, 0, 0))), data = InsectSprays))
coef(lm(breaks ~ tension, data = warpbreaks, contrasts = list(tension = contr.treatment(3, base = 2))))
coef(lm(breaks ~ tension, data = warpbreaks, contrasts = list(tension = contr.sum(3))))

## contrast matrices
contr.treatment(c("a", "b", "c"), base = 2)
contr.sum(4)
contr.helmert(4)
contr.SAS(3)
contr.poly(8)
contr.poly(4, scores = c(1, 2, 5, 10))
contr.poly(3, contrasts = FALSE)
contrasts(iris$Species)
contrasts(esoph$agegp)

## factor, cut, scale and bases outside a formula
as.character(cut(mtcars$hp, 4))
as.character(cut(mtcars$wt, c(1, 2.5, 6), labels = c("light", "heavy")))
as.character(factor(mtcars$cyl, levels = c(8, 6, 4), labels = c("c", "b", "a")))
d <- mtcars
d$cyl <- relevel(factor(d$cyl), ref = "8")
d$gear <- ordered(d$gear)
coef(lm(mpg ~ cyl + gear, data = d))
scale(airquality[1:10, 1:4])
scale(trees, center = FALSE)[1:4, ]
scale(trees, center = c(10, 70, 30), scale = c(1, 2, 3))[1:4, ]
poly(cars$speed, 3)[1:5, ]
dim(na.omit(airquality))

## cor
d <- airquality[, 1:4]
cor(d)
cor(d, use = "complete.obs")
cor(d, use = "pairwise")
cor(d, use = "pairwise", method = "spearman")
cor(d, use = "complete", method = "kendall")
cor(d, use = "pairwise", method = "kendall")
cor(Boston[, 1:4], method = "kendall")
cor(mtcars[, 1:2], mtcars[, 3:5], method = "spearman")
cor(mtcars[, 2:4], mtcars$mpg)
fails(cor(iris), c("Species"))
fails(cor(d, use = "all.obs"), c("missing"))
