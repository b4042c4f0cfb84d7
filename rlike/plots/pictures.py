"""A plot as the bytes of a picture."""

import io
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def png_of(draw: "Callable[[], Figure]", dpi: int) -> bytes:
    """The figure that `draw` makes, which is shown nowhere else and whatever the user's style."""
    from matplotlib import pyplot

    picture = io.BytesIO()
    with pyplot.ioff(), pyplot.style.context("default"):
        figure = draw()
        try:
            figure.savefig(picture, format="png", dpi=dpi, metadata={"Software": None})
        finally:
            pyplot.close(figure)
    return picture.getvalue()
