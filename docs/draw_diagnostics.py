"""Draws the pictures of diagnostics.md and plots.md. From the root: python -m docs.draw_diagnostics"""

from pathlib import Path

from matplotlib import pyplot

import rlike as rl


def save(figure, name):
    figure.savefig(Path(__file__).parent / "pictures" / f"{name}.png", dpi=80)


def row(count):
    return pyplot.subplots(1, count, figsize=(3.8 * count, 3.4), layout="constrained")


cars, mtcars, iris = rl.data("cars"), rl.data("mtcars"), rl.data("iris")
fit = rl.lm("mpg ~ wt + hp", data=mtcars)
save(rl.plot(fit, which=range(1, 7)), "residuals")
save(
    rl.termplot(rl.lm("mpg ~ wt + log(hp) + factor(cyl)", data=mtcars), partial_resid=True, se=True), "terms"
)
save(rl.avPlots(fit), "added-variables")
save(rl.pairs(iris.iloc[:, :4], col=iris.Species), "pairs")

figure, (left, right) = row(2)
rl.boxcox("dist ~ speed", data=cars, ax=left)
rl.plot(rl.TukeyHSD(rl.aov("breaks ~ wool + tension", data=rl.data("warpbreaks")), "tension"), ax=right)
save(figure, "intervals")

figure, (left, middle, right) = row(3)
rl.plot("dist ~ speed", data=cars, ax=left)
rl.abline(rl.lm("dist ~ speed", data=cars), col="red", ax=left)
rl.lines(rl.lowess(cars), lty=2, ax=left)
rl.plot_bands(rl.lm("dist ~ poly(speed, 2)", data=cars), ax=middle)
rl.qqnorm(fit.residuals, ax=right)
rl.qqline(fit.residuals, ax=right)
save(figure, "lines")

figure, (left, middle, right) = row(3)
rl.hist(cars.dist, freq=False, ylim=(0, 0.02), col="lightsteelblue2", ax=left)
rl.lines(rl.density(cars.dist), col="red")
rl.rug(cars.dist)
rl.boxplot("mpg ~ am * cyl", data=mtcars, col=["gold", "green3"], ax=middle)
rl.legend("topright", ["automatic", "manual"], fill=["gold", "green3"])
counts = rl.table(mtcars.am, mtcars.cyl)
rl.text(rl.barplot(counts, beside=True, ylim=(0, 14), ax=right).mids, counts, counts, pos=3)
save(rl.title("Cars", xlab="Cylinders"), "everyday")
