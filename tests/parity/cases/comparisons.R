# Many comparisons: adjusted p-values, pairwise tests and general linear hypotheses.
# library: multcomp sandwich broom

## p.adjust: ties, names and more tests than values
p <- c(a = 0.2, b = 0.003, c = 0.003, d = 0.9, e = 0.031, f = 0, g = 0.045)
p.adjust(p, "hommel")
p.adjust(p, "hommel", n = 12)
p.adjust(p, "BY", n = 12)
p.adjust(p, "hochberg", n = 9)
p.adjust(p, "holm", n = 9)

## pairwise tests: sides, pairs and methods
width <- iris$Sepal.Width
species <- iris$Species
weight <- chickwts$weight
feed <- chickwts$feed
print(pairwise.t.test(width, species, pool.sd = FALSE, alternative = "less", var.equal = TRUE))
print(pairwise.t.test(width, species, "none", alternative = "greater"))
print(pairwise.t.test(width, species, paired = TRUE))
print(pairwise.wilcox.test(width, species, exact = FALSE, correct = FALSE))
print(pairwise.wilcox.test(weight, feed, "hommel"))
pairwise.wilcox.test(ToothGrowth$len * 10, ToothGrowth$dose, paired = TRUE, exact = FALSE)$p.value
tidy(pairwise.t.test(airquality$Ozone, airquality$Month))$p.value
fails(pairwise.t.test(weight, feed, paired = TRUE), c("paired"))

## glht: every kind of comparison of levels
fit <- aov(weight ~ feed, data = chickwts)
coef(glht(fit, mcp(feed = "Sequen")))
coef(glht(fit, mcp(feed = "AVE")))
coef(glht(fit, mcp(feed = "Changepoint")))
coef(glht(fit, mcp(feed = "Williams")))
coef(glht(fit, mcp(feed = "Marcus")))
coef(glht(fit, mcp(feed = "McDermott")))
coef(glht(fit, mcp(feed = "UmbrellaWilliams")))
coef(glht(fit, mcp(feed = "GrandMean")))
coef(glht(lm(ncases ~ agegp, esoph), mcp(agegp = "Dunnett")))
coef(glht(lm(weight ~ 0 + feed, chickwts), mcp(feed = "Dunnett")))
print(summary(glht(fit, mcp(feed = "Tukey")), test = adjusted("Shaffer")))
holm <- summary(glht(fit, mcp(feed = "Tukey")), test = adjusted("holm"))
print(cld(holm, level = 0.1))
print(cld(holm, decreasing = TRUE))
cld(summary(glht(aov(count ~ spray, InsectSprays), mcp(spray = "Tukey")), test = adjusted("none")), 0.1)$mcletters$Letters
fails(cld(glht(fit, mcp(feed = "Dunnett"))), c("Tukey"))

## glht: equations, sides, interactions and other covariances
fit <- lm(breaks ~ wool + tension, warpbreaks)
print(glht(fit, mcp(wool = "Dunnett", tension = "Sequen")))
print(summary(glht(fit, mcp(tension = c("M-L = 0", "H - L/2 - M/2 = 1"))), test = adjusted("BH")))
print(summary(glht(fit, mcp(tension = "Dunnett"), alternative = "greater", rhs = -30), test = adjusted("BY")))
print(summary(glht(fit, matrix(c(0, 1, 1, 0), 1, 4))))
print(summary(glht(fit, vcov. = vcovHC), test = adjusted("none")))
print(summary(glht(fit, "woolB = 0", df = 0)))
unname(tidy(summary(glht(fit, mcp(tension = "Tukey")), test = adjusted("holm")))$adj.p.value)
crossed <- lm(breaks ~ wool * tension, warpbreaks[3:54, ])
coef(glht(crossed, mcp(tension = "Tukey", interaction_average = TRUE)))
warns(glht(crossed, mcp(tension = "Tukey")), c("wool:tension"))
fails(glht(fit, c("woolB >= 0", "tensionM <= 0")), c("relation"))
fails(glht(fit, mcp(tension = "M = 0")), c("sum to zero"))
fails(glht(lm(mpg ~ wt + I(2 * wt), mtcars), "wt = 0"), c("aliased"))

## glht: the joint law tol=5e-3 near
r_only(set.seed(1))
risk <- glm(low ~ lwt + age + factor(race), binomial, birthwt)
below <- glht(risk, c("lwt >= 0", "age - 2*lwt >= 1"))
print(summary(below))
print(confint(below))
fit <- lm(breaks ~ wool + tension, warpbreaks)
print(confint(glht(fit, mcp(tension = "Tukey"))))
r_only(fine <- GenzBretz(maxpts = 3e6, abseps = 1e-6))
same(unname(summary(glht(risk))$test$pvalues), as.numeric(summary(glht(risk), test = adjusted(algorithm = fine))$test$pvalues))
pairs <- glht(lm(yield ~ block, npk), mcp(block = "Tukey"))
same(unname(summary(pairs, test = adjusted("free"))$test$pvalues), as.numeric(summary(pairs, test = adjusted("free", maxpts = 3e5, abseps = 1e-5))$test$pvalues))
same(unname(summary(pairs, test = adjusted("Westfall"))$test$pvalues), as.numeric(summary(pairs, test = adjusted("Westfall", maxpts = 1e5, abseps = 1e-4))$test$pvalues))
