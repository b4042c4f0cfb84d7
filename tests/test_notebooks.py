"""The example notebooks, and how rlike behaves in a real Jupyter kernel."""

import html
import os
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
SET_UP = "from rlike import *\ncars = data('cars')\nfit = lm('dist ~ speed', data=cars)"


def client_of(notebook, folder):
    return NotebookClient(notebook, timeout=300, resources={"metadata": {"path": folder}})


def environment():
    """Without the tests' own backend, so that plots are inline."""
    return {name: value for name, value in os.environ.items() if name != "MPLBACKEND"} | {
        "PYTHONPATH": str(ROOT)
    }


def pictures(outputs):
    return sum("image/png" in output.get("data", ()) for output in outputs)


@pytest.mark.parametrize("path", sorted(ROOT.glob("docs/*.ipynb")), ids=lambda path: path.stem)
def test_an_example_is_stored_without_outputs_and_runs_without_warnings(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in cells)
    client_of(notebook, tmp_path).execute(env=environment())
    for cell in cells:
        assert "Warning" not in "".join(output.get("text", "") for output in cell.outputs), cell.source
        assert pictures(cell.outputs) == bool(re.search(r"rl\.(i?plot|pairs)\(", cell.source)), cell.source


class Kernel:
    def __init__(self, client):
        self.client = client

    def run(self, source):
        return self.client.execute_cell(nbformat.v4.new_code_cell(source), 0).outputs

    def ask(self, request, text):
        return self.client.wait_for_reply(getattr(self.client.kc, request)(text))["content"]


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()])
    client = client_of(notebook, tmp_path_factory.mktemp("kernel"))
    with client.setup_kernel(env=environment()):
        kernel = Kernel(client)
        assert not kernel.run(SET_UP)
        yield kernel


@pytest.mark.parametrize(
    "report",
    [
        "fit",
        "summary(fit)",
        "anova(fit)",
        "logLik(fit)",
        "summary(cars)",
        "summary(cars.dist)",
        "coeftest(fit)",
    ],
)
def test_a_report_on_the_last_line_shows_rs_text(kernel, report):
    printed, shown = kernel.run(f"print({report})\n{report}")
    assert set(shown.data) == {"text/plain", "text/html"}
    assert shown.data["text/plain"].strip() == printed.text.strip()
    assert shown.data["text/html"].startswith("<pre")
    assert html.escape(printed.text.strip()) in shown.data["text/html"]


def test_call_shows_the_users_own_names(kernel):
    (shown,) = kernel.run("w = 1 / cars.speed\nlm('dist ~ speed', cars, weights=w)")
    assert "lm(formula = dist ~ speed, data = cars, weights = w)" in shown.data["text/plain"]


@pytest.mark.parametrize(
    ("source", "count"),
    [
        ("plot(fit)", 1),
        ("plot(fit, which=1);", 1),
        ("figure = plot(fit, which=1)", 1),
        ("plot(cars.speed, cars.dist)\nabline(fit)", 1),
        ("plot(fit, which=1)\nplot(fit, which=2)", 2),
        ("first, second = plot(cars), plot(fit)\ndisplay(second, first)", 2),
        ("report(fit, 'out.html')", 0),
    ],
)
def test_a_plot_shows_once(kernel, source, count):
    assert pictures(kernel.run(source)) == count
    assert not kernel.run("pass")


def test_the_plots_of_a_cell_come_in_their_order(kernel):
    shown = kernel.run("plot(cars)\nplot(fit, which=[1, 2])\nplot(fit)")
    assert [re.search(r"(\d) Axes", output.data["text/plain"])[1] for output in shown] == ["1", "2", "4"]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("cv_glmn", "cv_glmnet"),
        ("lm('y ~ x', na_", "na_action="),
        ("predict(fit, cars, interv", "interval="),
        ("coef(fit, ncom", "ncomp="),
        ("fit.predict(cars, se_", "se_fit="),
        ("fit.df_res", "df_residual"),
        ("fit.summary().adj_", "adj_r_squared"),
    ],
)
def test_completion_offers_rs_names(kernel, typed, offered):
    assert any(match.endswith(offered) for match in kernel.ask("complete", typed)["matches"])


def test_help_shows_the_arguments_and_an_example(kernel):
    for text in (kernel.ask("inspect", "predict")["data"]["text/plain"], kernel.run("help(predict)")[0].text):
        assert "se_fit" in text.partition("Predictions for")[0]
        assert ">>> " in text


def test_only_long_work_shows_progress(kernel):
    work = "resampled = boot(cars, lambda rows, i: (time.sleep({}), 1.0)[1], R=25)"
    assert not kernel.run("import time\n" + work.format(0))
    assert "%|" in "".join(output.text for output in kernel.run(work.format(0.1)))
