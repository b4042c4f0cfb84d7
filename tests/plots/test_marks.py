import numpy as np
from matplotlib.text import Text

from rlike.plots import marks
from rlike.plots.canvas import panel


def test_a_crowd_is_thinned_to_real_points_and_keeps_its_outlier():
    x, y = np.random.default_rng(1).normal(size=(2, 200_000))
    x[77], y[5] = 9, np.nan
    drawn = np.asarray(marks.scatter(panel(None)[1], x, y).get_offsets())
    assert len(drawn) < 20_000
    assert [9, y[77]] in drawn.tolist()
    assert np.isin(drawn[:, 0], x).all()


def test_largest_skips_nan_and_breaks_ties_by_position():
    scores = np.array([1, np.nan, 5, 3, 5, 3])
    assert marks.largest(scores, 3).tolist() == [2, 4, 3]
    assert marks.largest(scores, 0).tolist() == []
    assert len(marks.largest(scores, 9)) == 5


def test_labels_of_close_points_do_not_overlap():
    figure, axes = panel(None)
    x, y = np.array([0, 1, 1.01, 1]), np.array([0, 1, 1, 0.99])
    marks.scatter(axes, x, y)
    marks.label_rows(axes, x, y, ["a", "first", "second", "third"], np.array([1, 2, 3]))
    figure.draw_without_rendering()
    boxes = [Text.get_window_extent(text) for text in axes.texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1, 1, 1]
