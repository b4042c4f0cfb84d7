# Leverages and nested tests, with instruments or fixed effects.
# library: AER fixest

## the anova of two ivreg fits
a <- ivreg(mpg ~ wt + hp + qsec | disp + hp + drat + qsec, data = mtcars)
b <- ivreg(mpg ~ wt | disp + drat, data = mtcars)
print(anova(a, b))
print(anova(b, a, test = "Chisq"))
print(anova(b, a, vcov = sandwich))
fails(anova(a, lm(mpg ~ wt, data = mtcars)), c("ivreg"))
# R has no anova of one such fit.
same(anova(a)[, "F"], Anova(a, test.statistic = "F")[, "F"])

## leverages tol=1e-6
hatvalues(ivreg(mpg ~ wt + hp | disp + hp + drat, data = mtcars))
as.numeric(hatvalues(feols(mpg ~ wt | cyl + am, mtcars, weights = ~gear)))
as.numeric(hatvalues(fepois(carb ~ wt | cyl, mtcars, glm.tol = 1e-12)))
fails(hatvalues(feols(mpg ~ hp | cyl | wt ~ disp, mtcars)), c("instruments"))
