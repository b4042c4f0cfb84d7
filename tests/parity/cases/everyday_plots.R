# The numbers behind histograms, box plots, densities and autocorrelations.

## hist: breaks and counts
dist <- cars$dist
print(hist(dist, plot = FALSE))
hist(mtcars$wt, breaks = 20, plot = FALSE)$counts
hist(mtcars$mpg, breaks = "FD", plot = FALSE)$breaks
hist(mtcars$hp, breaks = "scott", right = FALSE, plot = FALSE)$counts
hist(airquality$Ozone, breaks = c(0, 10, 50, 200), plot = FALSE)$density
hist(seq(0, 1, 0.1), breaks = 10, plot = FALSE)$counts
hist(mtcars$qsec * -1e-5, plot = FALSE)$breaks
c(hist(c(5, 5), plot = FALSE)$breaks, hist(0, plot = FALSE)$breaks, hist(c(-123, -123), plot = FALSE)$breaks)
fails(hist(cars$dist, breaks = c(0, 50), plot = FALSE), c("breaks"))
fails(hist(iris$Species, plot = FALSE), c("factor"))

## boxplot: hinges, whiskers and outliers
print(boxplot(mpg ~ cyl, data = mtcars, plot = FALSE))
boxplot(mpg ~ gear * am, data = mtcars, plot = FALSE)$stats
boxplot(mpg ~ gear * am, data = mtcars, plot = FALSE)$names
boxplot(Ozone ~ Month, data = airquality, range = 0.5, plot = FALSE)$out
boxplot(cars$speed, cars$dist, range = 0, plot = FALSE)$stats
boxplot(airquality, plot = FALSE)$conf

## density: printout, kernels and weights tol=1e-7
dist <- cars$dist
ozone <- airquality$Ozone
print(density(dist))
print(density(ozone, bw = 4, na.rm = TRUE))
density(mtcars$mpg, kernel = "rect", n = 7)$y[2:6]
density(mtcars$mpg, kernel = "tri", n = 7)$y[2:6]
density(mtcars$mpg, kernel = "bi", n = 7)$y[2:6]
density(mtcars$mpg, kernel = "cos", n = 7)$y[2:6]
density(mtcars$mpg, kernel = "opt", n = 700)$y[300:303]
density(mtcars$mpg, bw = 2, weights = mtcars$wt / sum(mtcars$wt), from = 15, to = 20, n = 5)$y
density(c(1, 2, 4, Inf), bw = 1, n = 5)$y
c(density(c(3, 3, 3))$bw, density(c(1, 1, 1, 1, 1, 9))$bw, density(mtcars$hp, bw = "SJ-dpi")$bw)
fails(density(airquality$Ozone), c("na_rm"))

## density: bandwidths that R searches for roughly tol=1e-2
c(density(iris$Petal.Length, bw = "SJ")$bw, density(mtcars$disp, bw = "ucv")$bw, density(iris$Sepal.Width, bw = "bcv")$bw)

## acf and pacf
wind <- airquality$Wind
heat <- airquality$Temp
print(acf(wind, plot = FALSE))
print(acf(heat, lag.max = 4, type = "cov", demean = FALSE, plot = FALSE))
print(pacf(heat, plot = FALSE))
print(acf(cars, lag.max = 2, plot = FALSE))
print(acf(cars, lag.max = 2, type = "covariance", plot = FALSE))
as.numeric(acf(airquality$Ozone, na.action = na.pass, plot = FALSE)$acf)
as.numeric(acf(Auto$mpg, lag.max = 1000, plot = FALSE)$acf)
fails(acf(c(0.1, 0.1, 0.1), plot = FALSE), c("constant"))
