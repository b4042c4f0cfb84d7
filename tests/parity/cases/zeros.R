# Counts with many zeros.
# library: pscl emmeans

## zeroinfl: articles by doctoral students tol=2e-3 near
fit <- zeroinfl(art ~ fem + kid5 + log(ment + 1) | log(ment + 1), data = bioChemists)
print(fit)
print(summary(fit))
new <- data.frame(fem = c("Men", "Women"), kid5 = c(2, 0), ment = c(1, 12))
predict(fit, new)
predict(fit, new, type = "zero")
wide <- zeroinfl(art ~ fem + kid5 + ment | ment, data = bioChemists, dist = "negbin")
coef(wide)
c(wide$theta, AIC(wide))

## hurdle: zeros and positive counts apart tol=2e-3 near
fit <- hurdle(art ~ fem + mar + ment | kid5 + ment, data = bioChemists, dist = "negbin")
print(summary(fit))
predict(fit, data.frame(fem = "Women", mar = "Single", kid5 = c(0, 2), ment = c(3, 20)))
head(residuals(fit))
rates <- hurdle(art ~ fem + offset(log(phd)) | ment, data = bioChemists, subset = kid5 < 3)
coef(rates)
sqrt(diag(vcov(rates)))

## two-part models: large units and unsuitable responses tol=2e-3
d <- bioChemists
d$pages <- d$ment * 1000
# R: every standard error is NA, from a numerical Hessian.
same(unname(summary(zeroinfl(art ~ pages + fem | pages, data = d))$coefficients$count[, 3]), unname(summary(zeroinfl(art ~ ment + fem | ment, data = d))$coefficients$count[, 3]))
fails(zeroinfl(breaks ~ wool, data = warpbreaks), c("zero"))
d$share <- d$art / 3
fails(hurdle(share ~ fem, data = d), c("share"))

## zeroinfl: other laws and links, weights and offsets tol=2e-3 near
fit <- zeroinfl(art ~ fem + ment | ment, data = bioChemists, dist = "negbin")
print(fit)
print(summary(fit))
coeftest(fit)[c(2, 4, 5), ]
confint(fit)
vcov(fit, model = "zero")
c(fit$SE.logtheta, BIC(fit), fit$df.null)
head(predict(fit, type = "prob"))
head(predict(fit, type = "count"))
sqrt(diag(vcovCL(fit, cluster = ~kid5)))
coef(zeroinfl(art ~ fem | ment, data = bioChemists, dist = "geometric", link = "probit", subset = art != 1))
coef(zeroinfl(art ~ fem | ment, data = bioChemists, link = "cloglog"))
coef(zeroinfl(art ~ fem | kid5, data = bioChemists, link = "cauchit"))
weighted <- zeroinfl(art ~ fem + offset(log(phd)), data = bioChemists, weights = kid5 + 1)
print(summary(weighted))
head(residuals(weighted, type = "response"))
head(weighted$residuals)
coef(zeroinfl(art ~ . | 1, data = bioChemists, offset = ment / 50))
coef(step(zeroinfl(art ~ fem + phd + ment, data = bioChemists), trace = 0))
print(lrtest(zeroinfl(art ~ fem | 1, data = bioChemists, dist = "negbin"), fit))

## hurdle: censored hurdles and each kind of prediction tol=2e-3 near
fit <- hurdle(art ~ fem + ment | ment, data = bioChemists, zero.dist = "poisson", dist = "negbin")
print(fit)
print(summary(fit))
head(predict(fit, type = "zero"))
head(predict(fit, type = "prob", at = c(0, 1, 5)))
sqrt(diag(vcovCL(fit, cluster = ~kid5)))
print(summary(hurdle(art ~ fem | mar, data = bioChemists, dist = "geometric", zero.dist = "geometric", weights = phd)))
coef(hurdle(art ~ fem | ment + offset(phd / 5), data = bioChemists, link = "probit"))
logLik(hurdle(art ~ fem | kid5, data = bioChemists, link = "log"))

## two-part models: marginal means tol=2e-3 near
fit <- zeroinfl(art ~ fem + ment | fem + kid5, data = bioChemists)
print(emmeans(fit, ~fem))
print(emmeans(fit, ~fem, mode = "count", lin.pred = TRUE))
print(emmeans(fit, ~fem, mode = "zero"))
r_only(at_mean <- data.frame(fem = c("Men", "Women"), ment = mean(bioChemists$ment), kid5 = mean(bioChemists$kid5)))
r_only(chance <- function(b) predict(replace(fit, "coefficients", list(list(count = b[1:3], zero = b[4:6]))), at_mean, type = "prob")[, 1])
r_only(slopes <- sapply(1:6, function(j) (chance(coef(fit) + 1e-5 * (1:6 == j)) - chance(coef(fit) - 1e-5 * (1:6 == j))) / 2e-5))
# R: standard errors 3% larger than the delta method gives for its own predictions.
same(summary(emmeans(fit, ~fem, mode = "prob0"))$SE, unname(sqrt(diag(slopes %*% vcov(fit) %*% t(slopes)))))
steps <- hurdle(art ~ fem + mar, data = bioChemists)
print(emmeans(steps, ~fem))
r_only(ratio <- function(b) tapply(predict(replace(steps, "coefficients", list(list(count = b[1:3], zero = b[4:6]))), expand.grid(fem = c("Men", "Women"), mar = c("Single", "Married")), type = "zero"), c(1, 2, 1, 2), mean))
r_only(slopes <- sapply(1:6, function(j) (ratio(coef(steps) + 1e-5 * (1:6 == j)) - ratio(coef(steps) - 1e-5 * (1:6 == j))) / 2e-5))
# R: standard errors four times those of the delta method.
same(summary(emmeans(steps, ~fem, mode = "zero"))$SE, unname(sqrt(diag(slopes %*% vcov(steps) %*% t(slopes)))))
print(emmeans(steps, ~fem, mode = "prob0"))
