"""Draws the pictures of means.md. From the root: python -m docs.draw_means"""

from pathlib import Path

from matplotlib import pyplot

import rlike as rl


def pair():
    return pyplot.subplots(1, 2, figsize=(11, 4), layout="constrained")


def save(figure, name):
    figure.savefig(Path(__file__).parent / "pictures" / f"{name}.png", dpi=80)


cells = rl.lm("breaks ~ wool * tension", data=rl.data("warpbreaks"))
feeds = rl.emmeans(rl.lm("weight ~ feed", data=rl.data("chickwts")), "feed")
figure, (left, right) = pair()
rl.emmip(cells, "wool ~ tension", CIs=True, ax=left)
rl.plot(rl.contrast(feeds, "trt.vs.ctrl"), ax=right)
save(figure, "means")

risk = rl.glm("default ~ balance + student + income", family="binomial", data=rl.data("Default"))
birds = rl.lm("bill_depth_mm ~ bill_length_mm * species + body_mass_g", data=rl.data("penguins"))
figure, (left, right) = pair()
rl.plot(rl.ggpredict(risk, ["balance", "student"]), ax=left)
rl.plot_bands(birds, "bill_length_mm", interval="confidence", ax=right)
save(figure, "effects")
