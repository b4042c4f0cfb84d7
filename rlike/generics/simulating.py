"""simulate, which draws new responses from a fit."""

from typing import Any

from rlike.arguments import public
from rlike.fits.forwarding import method_of
from rlike.row_results import RowTable


@public
def simulate(object: object, nsim: int = 1, seed: float | None = None, **options: Any) -> RowTable:
    """New responses for the fit's rows, drawn from the fitted model on R's random stream.

    Parameters
    ----------
    object
        A fit.
    nsim
        The number of sets of responses.
    seed
        A seed for this call alone: afterwards the stream goes on from where it was.
    options
        Arguments of a model's own method.

    Returns
    -------
    A table with the columns `sim_1`, `sim_2` and so on. Successes and failures take two columns each.

    Examples
    --------
    >>> from rlike import data, lm
    >>> simulate(lm("Volume ~ Height + Girth", data("trees")), 2, seed=1).iloc[0].round(3).tolist()
    [2.406, 4.439]
    """
    draws: RowTable = method_of(object, "simulate")(nsim, seed, **options)
    return draws
