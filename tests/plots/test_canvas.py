import io
from pathlib import Path

import matplotlib
import nbclient
import nbformat
import pytest
from matplotlib import pyplot

from rlike.errors import ArgumentError, InputError, LimitError
from rlike.plots import canvas
from rlike.plots.legends import legend


def test_a_loop_leaves_only_the_latest_figure_open_and_spares_the_users():
    theirs = pyplot.figure()
    style = dict(matplotlib.rcParams)
    figures = [canvas.panel(None)[0] for _ in range(25)]
    assert pyplot.get_fignums() == [theirs.number, figures[-1].number]
    assert pyplot.gcf() is figures[-1]
    assert dict(matplotlib.rcParams) == style
    figures[0].savefig(io.BytesIO())


def test_given_axes_are_used_and_checked():
    figure, grid = pyplot.subplots(2, 2)
    assert canvas.panels(grid, 3) == (figure, list(grid.flat[:3]))
    assert canvas.panel(figure) == (figure, grid[0, 0])
    with pytest.raises(InputError, match="4 panels, but 'ax' holds 1"):
        canvas.panels(grid[0, 0], 4)
    with pytest.raises(ArgumentError, match="matplotlib Axes"):
        canvas.panel("left")
    with pytest.raises(LimitError):
        canvas.panels(None, 1000)


def test_adding_needs_a_plot():
    with pytest.raises(InputError, match="abline"):
        canvas.current_panel(None, "abline")


def test_text_stays_text():
    figure, axes = canvas.panel(None)
    canvas.titles(axes, r"$\frac$", "a$b and c$d^^")
    legend(axes, axes.plot([0, 1]), ["_hidden"])
    figure.savefig(io.BytesIO())
    assert [text.get_text() for text in axes.get_legend().texts] == ["_hidden"]


def test_each_figure_appears_once_in_a_notebook(monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    pictures = {
        "from rlike.plots.canvas import panel\nplot = lambda ax=None: panel(ax, (1, 1))[0]\nplot()": 1,
        "kept = plot()": 1,
        "kept": 1,
        "plot(); plot()": 2,
        "import matplotlib.pyplot as plt\nplot(plt.subplots()[1])": 1,
        "plot(); plt.show()": 1,
        "for _ in range(22): plot()": 22,
    }
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code) for code in pictures])
    nbclient.execute(notebook, cwd=Path(__file__).parents[2])
    for cell, count in zip(notebook.cells, pictures.values(), strict=True):
        assert ["image/png" in output.get("data", {}) for output in cell.outputs] == [True] * count
