# Sandwich covariances, and the tests of a linear or Poisson fit that go with them.
# library: AER

## vcovCL: Petersen's firms and years
fit <- lm(y ~ x, data = PetersenCL)
vcovCL(fit, cluster = ~ firm)
vcovCL(fit, cluster = ~ firm + year)
vcovCL(fit, cluster = PetersenCL$year, type = "HC0", cadjust = FALSE)
print(coeftest(fit, vcov = vcovCL, cluster = ~ firm))
coefci(fit, vcov = vcovCL, cluster = ~ firm)

## vcovCL: types, weights and missing rows tol=1e-7
d <- Fatalities
d$rate <- d$fatal / d$pop * 10000
fit <- lm(rate ~ beertax + jail, data = d, subset = unemp > 4)
sqrt(diag(vcovCL(fit, cluster = ~ state, type = "HC2")))
sqrt(diag(vcovCL(fit, cluster = ~ state, type = "HC3")))
weighted <- lm(rate ~ beertax + jail + unemp, data = d, weights = pop)
vcovCL(weighted, cluster = d$state)
print(waldtest(weighted, . ~ . - unemp, vcov = vcovCL(weighted, cluster = ~ state)))

## vcovCL and dispersiontest: repeated counts tol=1e-4 near
fit <- glm(y ~ lbase + trt + lage, family = poisson, data = epil)
print(coeftest(fit, vcov = vcovCL, cluster = ~ subject))
vcovCL(fit, cluster = ~ subject, type = "HC1")
print(dispersiontest(fit))
print(dispersiontest(fit, trafo = 2))
logit <- glm(case ~ spontaneous + induced, family = binomial, data = infert)
sqrt(diag(vcovCL(logit, cluster = ~ stratum)))
fails(dispersiontest(logit), c("Poisson"))

## NeweyWest and vcovHAC: daily temperatures tol=1e-6
fit <- lm(Temp ~ Wind + Month, data = airquality)
NeweyWest(fit, lag = 4, prewhite = FALSE)
NeweyWest(fit, lag = 4, prewhite = FALSE, adjust = TRUE)
NeweyWest(fit)
vcovHAC(fit)
print(coeftest(fit, vcov = NeweyWest))

## bgtest and resettest
fit <- lm(invest ~ value + capital, data = Grunfeld, subset = firm == "General Electric")
print(bgtest(fit))
print(bgtest(fit, order = 3, type = "F"))
print(resettest(fit))
gaps <- lm(Ozone ~ Wind + Temp, data = airquality)
print(resettest(gaps, power = 2, type = "regressor"))
resettest(gaps, power = 2:4)$statistic

## vcovCL: only the clusters and rows of the fit count
four <- Grunfeld[1:80, ]
fit <- lm(invest ~ value, data = four)
# R: counts the factor's seven unused levels as clusters.
same(vcovCL(fit, cluster = ~ firm), vcovCL(fit, cluster = as.character(four$firm)))
d <- Grunfeld
d$late <- as.numeric(d$year > 1939)
# R: rows of weight zero shrink the standard errors by a quarter.
same(vcovCL(lm(invest ~ value, data = d, weights = late), cluster = ~ firm), vcovCL(lm(invest ~ value, data = d, subset = late > 0), cluster = ~ firm))
fit <- lm(invest ~ value, data = d)
d$firm <- rep(1:11, 20)
# R: reads the clusters from the frame as it is now.
same(vcovCL(fit, cluster = ~ firm), vcovCL(fit, cluster = Grunfeld$firm))
fails(vcovCL(lm(body_mass_g ~ flipper_length_mm, data = penguins), cluster = ~ sex), c("sex"))

## sandwich, estfun and bread tol=1e-7
fit <- lm(Ozone ~ Wind + Temp, data = airquality, weights = Month)
head(estfun(fit))
bread(fit)
sandwich(fit)
sandwich(fit, adjust = TRUE)
sandwich(fit, bread. = bread, meat. = diag(c(1, 2, 3)))
gamma <- glm(Ozone ~ Wind + Temp, family = Gamma(link = "log"), data = airquality)
head(estfun(gamma))
bread(gamma)
sandwich(gamma)
d <- mtcars
d$pounds <- d$wt * 1000
vcovCL(lm(mpg ~ wt + pounds + hp, data = d), cluster = ~ carb, type = "HC2")

## vcovCL: every option, in two and three ways tol=1e-7
fit <- lm(weight ~ Time + I(Time^2), data = ChickWeight)
vcovCL(fit)
vcovCL(fit, type = "HC3")
vcovCL(fit, cluster = ~ Chick + Time + Diet)
vcovCL(fit, cluster = ~ Chick + Time, multi0 = TRUE)
vcovCL(fit, cluster = ~ Diet + Time, multi0 = TRUE, type = "HC0", cadjust = FALSE)
vcovCL(fit, cluster = ~ Diet + Time, multi0 = TRUE, type = "HC3")
vcovCL(fit, cluster = ~ Chick + Time, type = "HC2")
vcovCL(fit, cluster = ~ Diet + Time, type = "HC3", cadjust = FALSE)
cars <- lm(mpg ~ wt + hp + qsec, data = mtcars)
vcovCL(cars, cluster = ~ am + vs, fix = TRUE)
vcovCL(cars, cluster = mtcars[, c("gear", "carb")])
vcovCL(aov(mpg ~ wt, data = mtcars), cluster = ~ cyl)
vcovCL(lm(mpg ~ 0 + wt + hp, data = mtcars), cluster = ~ carb, type = "HC3")
weighted <- lm(mpg ~ wt + qsec, data = mtcars, weights = hp)
vcovCL(weighted, cluster = ~ carb, type = "HC2")
vcovCL(weighted, cluster = ~ carb, type = "HC3")
vcovCL(glm(Days ~ Sex + Lrn, family = poisson, data = quine), cluster = ~ Age, type = "HC3")

## clusters in every verb tol=1e-7
fit <- lm(invest ~ value + capital, data = Grunfeld)
same(coeftest(fit, cluster = ~ firm)[, 2], sqrt(diag(vcovCL(fit, cluster = ~ firm))))
same(coeftest(fit, vcov = ~ firm, type = "HC3")[, 2], sqrt(diag(vcovCL(fit, cluster = ~ firm, type = "HC3"))))
same(coefci(fit, cluster = ~ firm), coefci(fit, vcov = vcovCL, cluster = ~ firm))
same(tidy(fit, cluster = ~ firm)$std.error, unname(sqrt(diag(vcovCL(fit, cluster = ~ firm)))))
same(linearHypothesis(fit, "value = capital", cluster = ~ firm)$F[2], linearHypothesis(fit, "value = capital", vcov. = vcovCL(fit, cluster = ~ firm))$F[2])
same(waldtest(fit, "value", vcov = ~ firm)$F[2], waldtest(fit, "value", vcov = vcovCL(fit, cluster = ~ firm))$F[2])
print(coeftest(fit, vcov = NeweyWest, lag = 2, prewhite = FALSE))
# R: an F statistic of rounding errors, or an error about a singular system.
fails(waldtest(lm(mpg ~ wt + hp + qsec, data = mtcars), cluster = ~ am), c("clusters"))

## NeweyWest and vcovHAC: order, prewhitening and other models tol=1e-6
fit <- lm(Ozone ~ Wind + Temp, data = airquality)
NeweyWest(fit, prewhite = FALSE)
NeweyWest(fit, prewhite = 2, adjust = TRUE)
NeweyWest(fit, lag = 60)
NeweyWest(fit, lag = 0, prewhite = FALSE)
vcovHAC(fit, prewhite = TRUE)
vcovHAC(fit, weights = c(1, 0.5, 0.2), adjust = FALSE)
NeweyWest(lm(Temp ~ 1, data = airquality))
vcovHAC(lm(Temp ~ 0 + Wind + Day, data = airquality))
cars <- lm(mpg ~ wt + hp, data = mtcars, weights = gear)
NeweyWest(cars, order.by = ~ qsec, data = mtcars)
vcovHAC(cars, order.by = mtcars$disp)
logit <- glm(Direction ~ Lag1 + Lag2, family = binomial, data = Weekly)
NeweyWest(logit)
vcovHAC(logit)
NeweyWest(lm(Volume ~ Lag1, data = Weekly))
NeweyWest(lm(y ~ x, data = PetersenCL))

## bgtest, resettest and dispersiontest: other options tol=1e-7
fit <- lm(mpg ~ wt + hp + factor(am), data = mtcars)
print(bgtest(fit, order = 2, fill = NA))
print(bgtest(fit, order = 2, fill = NA, type = "F"))
bgtest(fit, order.by = mtcars$qsec)$statistic
bgtest(mpg ~ wt, data = mtcars, order = 4)$p.value
resettest(mpg ~ wt + hp, data = mtcars, type = "princomp")$statistic
resettest(mpg ~ log(wt) + hp, data = mtcars, type = "regressor")$statistic
resettest(fit, power = 3)$statistic
counts <- glm(Days ~ Sex + Lrn, family = poisson, data = quine)
print(dispersiontest(counts, trafo = 1, alternative = "two.sided"))
dispersiontest(counts, trafo = function(x) x^2, alternative = "less")$statistic
