import numpy as np
import pytest

from rlike.numerics.lowess import smooth_sorted


def by_definition(x, y, at, span):
    """A weighted line through each window, with no robustness steps."""
    fits = []
    for centre in at:
        distances = np.abs(x - centre)
        radius = np.sort(distances)[int(span * len(x)) - 1]
        shares = distances / radius if radius else np.sign(distances)
        weights = np.where(shares <= 0.001, 1, np.where(shares <= 0.999, (1 - shares**3) ** 3, 0))
        line = np.polyfit(x - centre, y, int(np.ptp(x[weights > 0]) > 0), w=np.sqrt(weights))
        fits.append(line[-1])
    return fits


@pytest.mark.parametrize("count", [60, 12_000])
@pytest.mark.parametrize("span", [0.1, 2 / 3])
@pytest.mark.parametrize("origin", [0, 1e9])
@pytest.mark.parametrize("tied", [False, True])
def test_few_and_condensed_points_give_the_local_lines(count, span, origin, tied):
    rng = np.random.default_rng(1)
    x = np.sort(rng.uniform(-3, 3, count))
    # Rounding leaves both signs of zero.
    x = np.round(x) if tied else x
    y, x = np.sin(x) + rng.normal(size=count), x + origin if origin else x
    places = [0, count - 1, *([count // 2] * tied)]
    assert smooth_sorted(x, y, span, 0)[places] == pytest.approx(by_definition(x, y, x[places], span), 1e-9)
