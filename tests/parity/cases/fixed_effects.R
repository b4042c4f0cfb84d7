# The options and hard inputs of fixest, estimatr and ivreg that the topic `panels` leaves out.
# library: AER estimatr fixest

## feols: printouts without slopes, without an intercept, and at any scale
d <- Grunfeld
print(feols(invest ~ 1 | firm, d))
print(feols(invest ~ 1, d))
print(feols(invest ~ 0 + value, d))
print(feols(invest ~ sin(value) | year, d))
d$small <- d$invest * 1e-6
d$large <- d$invest * 3e4
print(feols(small ~ value + capital | firm, d))
print(feols(large ~ value + capital | firm, d))
print(feols(invest ~ value + offset(capital) | firm, d, subset = ~ year > 1936, cluster = ~ year))
print(feols(fatal ~ beertax + year | year, Fatalities))
print(feols(fatal ~ beertax + i(year, keep = 1983:1984) | year, Fatalities))

## feols: kinds of errors and small-sample factors tol=1e-7
fit <- feols(invest ~ value + capital | firm + year, Grunfeld)
print(summary(fit, vcov = "hc2"))
print(summary(fit, vcov = "hc3"))
print(summary(fit, vcov = "cluster"))
print(summary(fit, vcov = "twoway"))
print(summary(fit, vcov = vcov(fit, "hetero")))
vcov(fit, cluster ~ year)
coeftable(fit, cluster = ~ firm, ssc = ssc(K.adj = FALSE, G.adj = FALSE))
coeftable(fit, cluster = ~ firm, ssc = ssc(K.fixef = "full", t.df = "conventional"))
coeftable(fit, cluster = ~ firm + year, ssc = ssc(K.fixef = "none", G.df = "conventional"))
coeftable(fit, vcov = "hetero", ssc = ssc(K.adj = FALSE))
coeftable(fit, vcov = "iid", ssc = ssc(K.adj = FALSE))
coeftable(fit, vcov = "iid", ssc = ssc(K.fixef = "none"))
pvalue(fit, se = "cluster")
confint(fit, cluster = Grunfeld$year)
coeftable(fit, keep = "cap")
sqrt(diag(vcovCL(fit, cluster = Grunfeld$firm)))
r2(fit, c("cor2", "r2", "ar2", "pr2", "apr2", "wr2", "war2"))
c(logLik(fit), AIC(fit), BIC(fit), sigma(fit), deviance(fit), df.residual(fit))
fixef(fit)$firm
fixef(fit)$year
predict(feols(invest ~ value, Grunfeld, "hetero"), Grunfeld[1:2, ], interval = "conf")

## feols: three fixed effects, nested in the clusters or not tol=1e-5
d <- Fatalities
d$region <- rep(rep(1:6, 8), each = 7)
d$band <- as.numeric(d$unemp > 7) + as.numeric(d$unemp > 9)
fit <- feols(fatal ~ beertax + income | state + year + band, d, weights = ~ miles)
coeftable(fit, cluster = ~ region)
coeftable(fit, cluster = ~ state + year)
coeftable(fit, cluster = ~ region^year)
apart <- feols(fatal ~ beertax + income | state + region^year, d)
coeftable(apart)
coeftable(apart, cluster = ~ region)
coeftable(apart, cluster = ~ state)
same(se(apart, ssc = ssc(K.exact = TRUE)), sqrt(diag(vcov(lm(fatal ~ beertax + income + state + factor(region):year, d))))[2:3])

## feols: the forms of i() tol=1e-7
d <- Fatalities
d$t <- as.numeric(as.character(d$year))
d$breath <- ifelse(d$unemp > 7, "yes", "no")
d$service <- ifelse(d$spirits > 1.7, "yes", "no")
coef(feols(fatal ~ i(jail) + i(breath) + i(t, ref = 1984), d))
coef(feols(fatal ~ i(service, unemp) + i(jail, breath) | year, d))
coef(feols(fatal ~ 0 + i(jail), d))
coef(feols(fatal ~ i(year, keep = 1983:1984):unemp + i(service, log(pop), TRUE) + i(t, spirits > 2, keep = 1982), d))
coef(feols(fatal ~ i(t, 1985) | state, d))
coef(feols(fatal ~ i(t) | state, d, subset = ~ t > 1983))
coef(feols(fatal ~ i(t, unemp, ref = c(1982, 1986)) | state, d))
coef(feols(fatal ~ i(t, unemp, ref = 1984, bin = list(late = 1986:1988)) | state, d))
coef(feols(fatal ~ i(breath, i.t, ref = "no", ref2 = 1982) | state + t, d))

## feols: several endogenous regressors, weights and first stages tol=1e-6 near
d <- CigarettesSW
fit <- feols(packs ~ cpi | price + income ~ tax + taxs + population, d, cluster = ~ state)
print(fit)
print(summary(fit, stage = 1))
weighted <- feols(log(packs) ~ log(income) | state | log(price) ~ tax + taxs, d, weights = ~ cpi)
coeftable(weighted)
print(summary(weighted, stage = 1, vcov = "hetero"))
head(resid(weighted))
predict(weighted, d[1:3, ])
fails(feols(packs ~ 1 | year | price ~ cpi, d), c("identified", "instrument"))

## feglm: families tol=1e-4 near
d <- Fatalities
coeftable(feglm(fatal ~ beertax | state, d))
# R: one too low.
same(c(logLik(feglm(fatal ~ beertax | state, d))), c(logLik(lm(fatal ~ beertax + state, d))))
print(feglm(fatal ~ beertax | state, d, quasipoisson))
print(feglm(I(fatal > 900) ~ beertax, d, "probit"))
print(fepois(fatal ~ 1 | state, d))
print(feglm(fatal ~ beertax + unemp | state + year, d, "poisson", vcov = "hetero"))
coeftable(feglm(fatal ~ beertax | state, d, Gamma("log"), cluster = ~ state))
fit <- fepois(fatal ~ beertax | state + year, d, weights = ~ unemp)
coeftable(fit)
c(logLik(fit), AIC(fit), deviance(fit))
head(resid(fit, type = "deviance"))
head(resid(fit, type = "pearson"))
head(resid(fit, type = "working"))
head(fixef(fit)$state)

## lm_robust: each kind of errors, with weights and fixed effects tol=1e-7
d <- Grunfeld
d$group <- rep(1:7, length.out = 220)
vcov(lm_robust(invest ~ value + capital, d, se_type = "HC0"))
vcov(lm_robust(invest ~ value + capital, d, se_type = "HC3", weights = capital))
print(summary(lm_robust(invest ~ value + capital, d, se_type = "classical", alpha = 0.1)))
print(summary(lm_robust(invest ~ 0 + value + capital, d, weights = capital)))
print(summary(lm_robust(invest ~ value + capital, d, clusters = firm, weights = capital)))
print(summary(lm_robust(invest ~ value + capital, d, clusters = firm, se_type = "CR0")))
print(summary(lm_robust(invest ~ value, d, fixed_effects = ~ firm + year)))
print(summary(lm_robust(invest ~ value, d, fixed_effects = ~ firm, weights = capital, se_type = "HC3")))
print(summary(lm_robust(invest ~ value + capital, d, fixed_effects = ~ firm + year, clusters = firm)))
print(summary(lm_robust(invest ~ value + capital, d, fixed_effects = ~ firm, clusters = group)))
print(summary(lm_robust(invest ~ value + capital, d, fixed_effects = ~ firm, clusters = firm, se_type = "stata")))
fit <- lm_robust(invest ~ value, d)
glance(fit)[, 1:6]
predict(fit, d[1:2, ], interval = "prediction")$fit
predict(fit, d[1:2, ], se.fit = TRUE)$se.fit
predict(lm_robust(invest ~ value, d, fixed_effects = ~ firm), d[c(1, 100), ])

## iv_robust: errors and diagnostics tol=1e-7
d <- CigarettesSW
print(summary(iv_robust(packs ~ price + log(income) | log(income) + tax + taxs, d, diagnostics = TRUE)))
print(summary(iv_robust(packs ~ price | tax + taxs, d, diagnostics = TRUE, se_type = "classical")))
print(summary(iv_robust(packs ~ price | tax + population, d, diagnostics = TRUE, se_type = "HC1")))
print(summary(iv_robust(packs ~ price + log(income) | tax + taxs + log(population), d, clusters = state, weights = cpi)))
print(summary(iv_robust(packs ~ price | tax, d, diagnostics = TRUE, clusters = state, se_type = "stata")))
print(summary(iv_robust(packs ~ price | tax + taxs, d, fixed_effects = ~ year)))
print(iv_robust(packs ~ price | tax + taxs, d, se_type = "HC3", weights = cpi))
fails(iv_robust(packs ~ price + income | tax, d), c("instrument"))

## ivreg: a dot, weights, no intercept and several endogenous regressors tol=1e-7
d <- CigarettesSW
fit <- ivreg(packs ~ price + log(income) | . - price + tax + taxs, data = d)
coef(fit)
confint(fit)
vcovHC(fit)
glance(fit)
coef(summary(fit, df = Inf))
summary(fit, df = Inf)$waldtest
coef(ivreg(packs ~ price, ~ tax, data = d))
coef(update(fit, . ~ . - log(income) | . - log(income)))
print(summary(ivreg(packs ~ price + log(income) | tax + taxs + log(population), data = d), diagnostics = TRUE))
print(summary(ivreg(packs ~ price | tax + population, data = d, weights = cpi), diagnostics = TRUE))
print(summary(ivreg(packs ~ price | tax + population, data = d, weights = cpi), vcov = sandwich, diagnostics = TRUE))
coef(summary(ivreg(packs ~ 0 + price | tax, data = d)))
coef(summary(ivreg(packs ~ price | 0 + tax + taxs, data = d)))
print(summary(ivreg(packs ~ 0 + price | 0 + tax + population, data = d)))
print(summary(ivreg(packs ~ price, data = d)))

## etable: families, kinds of errors and options
a <- feols(invest ~ value | firm, Grunfeld)
b <- feols(log(invest) ~ value + capital, Grunfeld, "hetero")
p <- fepois(fatal ~ beertax | state, Fatalities, cluster = ~ state)
l <- feglm(I(fatal > 900) ~ beertax, Fatalities, "logit")
print(etable(b))
print(etable(b, b, vcov = ~ firm + year))
print(etable(p, l))
print(etable(list(a, b)))
print(etable(a, vcov = list("iid", "hetero", ~ year), signif.code = c("+" = 0.01, "o" = 0.05, "x" = 0.1)))
print(etable(a, a, a, a, a))
print(etable(a, b, se.below = TRUE, extralines = list(Controls = c("No", "Yes"))))
print(etable(a, b, coefstat = "tstat", digits = "r2", depvar = FALSE, drop = "Constant", order = "cap"))
e <- feols(invest ~ value + i(year, capital, keep = 1940) + value:capital | firm, Grunfeld)
print(etable(a, e, digits = 3, coefstat = "confint", fitstat = ~ n + ar2 + rmse + ll + aic + war2))
iv <- feols(packs ~ income | state | price ~ tax + taxs, CigarettesSW)
print(etable(iv, fitstat = ~ . + ivf + wh + sargan))
print(etable(a, b, headers = c("Within", "Pooled")))
print(etable(feols(pop ~ beertax + unemp, Fatalities), digits.stats = 3))
