# Tables for papers, beyond the options of tables.R.
# library: stargazer

## stargazer: headings that span models
m1 <- lm(mpg ~ wt, data = mtcars)
m2 <- lm(mpg ~ wt + hp, data = mtcars)
m3 <- lm(hp ~ wt * qsec + drat, data = mtcars)
g <- glm(am ~ wt, family = binomial, data = mtcars)
printed(stargazer(m1, m2, m3, g, type = "text", notes = c("first note", "second"), column.labels = c("A", "B"), column.separate = c(2, 1)))
printed(stargazer(m1, m3, type = "text", dep.var.labels = "A very long label for the variable that goes on", dep.var.caption = "", keep.stat = "n", model.numbers = FALSE, intercept.bottom = FALSE, notes = "mine", notes.align = "l"))
printed(stargazer(m1, m2, type = "text", column.labels = "A very long label for the columns that goes on and on", column.separate = 2, keep.stat = "n", dep.var.labels.include = FALSE, model.names = TRUE))
printed(stargazer(m1, m2, m1, m2, type = "text", column.labels = c("abcdefghijkl", "abcdefghijklmnopqrst", "a", "abcdefghijklmnop"), keep.stat = "n", notes = "A note that is a good deal wider than all of the four columns together, and then some more"))
printed(stargazer(m1, m2, m1, type = "text", column.labels = c("abcdefghijklmnopqrst", "a", "abcdefghijklmno"), keep.stat = "n", notes = "A note that is a good deal wider than all of the three columns together"))

## stargazer: what is reported, and in which order
m1 <- lm(mpg ~ wt + am, data = mtcars)
m2 <- lm(mpg ~ wt + hp + am, data = mtcars)
m3 <- lm(mpg ~ qsec + wt * am, data = mtcars)
printed(stargazer(m1, m2, m3, type = "text", df = FALSE, star.cutoffs = c(0.05, 0.01, 0.001)))
printed(stargazer(m1, m2, type = "text", report = "vc*tp", order = c("am", "hp"), keep.stat = "n", notes = "Mine alone", notes.append = FALSE))
printed(stargazer(m1, m2, type = "text", keep = c("wt", "Constant"), single.row = TRUE, digits = 1))
printed(stargazer(m1, m1, type = "text", digits = 0, keep.stat = "f", covariate.labels = "Weight"))
printed(stargazer(m1, m2, type = "text", report = "vct*", star.char = c("+", "*", "**"), omit.stat = c("rsq", "ser", "f"), notes.append = FALSE, notes = "See the text."))
small <- lm(I(mpg / 1000) ~ disp + I(wt * 1000), data = mtcars)
printed(stargazer(small, type = "text", keep.stat = "n"))

## stargazer: frames
printed(stargazer(airquality, type = "text", median = TRUE, iqr = TRUE, omit.summary.stat = "n", omit = "Day"))
printed(stargazer(cars, type = "text", flip = TRUE, digits = 1, notes = "Ezekiel (1930)"))
printed(stargazer(mtcars[1:4, 1:6], type = "text", summary = FALSE))
printed(stargazer(mtcars[1:4, 1:6], type = "text", summary = FALSE, rownames = FALSE, digits = 1))
printed(stargazer(cor(mtcars[, 1:3]), type = "text"))

## stargazer: the rarer families, and no statistics
a <- glm(am ~ wt, family = binomial(link = "cloglog"), data = mtcars)
b <- glm(hp ~ wt, family = gaussian, data = mtcars)
g <- glm(hp ~ wt, family = Gamma, data = mtcars)
h <- glm(hp ~ wt, family = Gamma(link = "log"), data = mtcars)
printed(stargazer(a, b, g, h, type = "text", omit.stat = "all"))
