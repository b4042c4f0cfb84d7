"""Draws the pictures of checking.md and roc.md. From the root: python -m docs.draw_checks"""

from pathlib import Path

from matplotlib import pyplot

import rlike as rl

PICTURES = Path(__file__).parent / "pictures"

fit = rl.lm("prestige ~ education + income + type", rl.data("Prestige"))
figure, grid = pyplot.subplots(2, 2, figsize=(9, 7), layout="constrained")
rl.set_seed(1)
rl.qqPlot(fit, ax=grid[0, 0])
rl.influencePlot(fit, ax=grid[0, 1])
rl.crPlots(fit, "income", ax=grid[1, 0])
rl.residualPlots(fit, "~ 1", ax=grid[1, 1])
figure.savefig(PICTURES / "checks.png", dpi=80)

birthwt = rl.data("birthwt")
curve = rl.roc(birthwt.low, rl.fitted(rl.glm("low ~ lwt + smoke + ht + factor(race)", "binomial", birthwt)))
rl.plot(curve, print_auc=True, print_thres=True)
figure = rl.plot(rl.roc("low ~ lwt", birthwt), add=True, col="red", print_auc=True)
figure.savefig(PICTURES / "roc.png", dpi=80)
