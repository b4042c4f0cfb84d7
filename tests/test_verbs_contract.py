"""Every verb on every model works or is clearly refused, as the table in docs/models.md says.

`python -m tests.test_verbs_contract` writes that table.
"""

import warnings
from pathlib import Path

import numpy as np

import rlike as r
from rlike.errors import RlikeError
from tests.fitters.registry import declared, every_fitter, new_rows, training_rows

PAGE = Path(__file__).parents[1] / "docs" / "models.md"
HEADER = "| Model |"


VERBS = {
    "summary": lambda fit, one: r.summary(fit),
    "predict": lambda fit, one: one.predict(fit, new_rows()),
    "residuals": lambda fit, one: r.residuals(fit, **one.point),
    "plot": lambda fit, one: r.plot(fit),
    "tidy": lambda fit, one: r.tidy(fit),
    "glance": lambda fit, one: r.glance(fit),
    "augment": lambda fit, one: r.augment(fit, **one.point),
    "coeftest": lambda fit, one: r.coeftest(fit),
    "tables": lambda fit, one: r.modelsummary(fit),
    "Anova": lambda fit, one: r.Anova(fit),
    "AIC": lambda fit, one: r.AIC(fit),
    "drop1": lambda fit, one: r.drop1(fit),
    "emmeans": lambda fit, one: r.emmeans(fit, "x1" if "x1" in one.formula else "x2"),
    "vcovCL": lambda fit, one: r.vcovCL(fit, cluster=np.arange(len(training_rows())) // 4),
    "simulate": lambda fit, one: r.simulate(fit),
    "CV": lambda fit, one: r.cross_validate(fit, nfolds=3),
}


def name_of(fitter):
    name = fitter.function.__name__
    return (
        (fitter.label or name).replace(name, f"`{name}`")
        if name in (fitter.label or name)
        else f"`{name}`, {fitter.label}"
    )


def row_of(fitter):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        fit, cells = fitter.fit(training_rows()), []
        for verb in VERBS.values():
            try:
                cells.append("●" if str(verb(fit, fitter)) else "?")
            except RlikeError:
                cells.append("")
    return f"| {name_of(fitter)} | {' | '.join(cells)} | {'●' * fitter.on_dask} |"


@every_fitter
def test_the_manual_says_which_verbs_it_has(fitter):
    assert row_of(fitter) in PAGE.read_text(encoding="utf-8").splitlines()


if __name__ == "__main__":
    import matplotlib

    matplotlib.use("Agg")
    before, _, rest = PAGE.read_text(encoding="utf-8").partition(HEADER)
    rows = sorted(map(row_of, declared()), key=lambda row: row.split("`")[1].lower())
    table = [f"{HEADER} {' | '.join(VERBS)} | Dask |", "| --- " * (len(VERBS) + 2) + "|", *rows]
    PAGE.write_text(before + "\n".join(table) + "\n\n" + rest.partition("\n\n")[2], encoding="utf-8")
