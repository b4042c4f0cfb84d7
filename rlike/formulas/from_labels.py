"""A formula built from a list of terms."""

from collections.abc import Iterable

from rlike.arguments import public
from rlike.errors import ArgumentError
from rlike.formulas.terms import Formula, as_formula


@public
def reformulate(
    termlabels: str | Iterable[str], response: str | None = None, intercept: bool = True
) -> Formula:
    """The formula that adds up `termlabels`. Each is R code, so an unusual name needs its backticks.

    Parameters
    ----------
    termlabels
        The terms of the right side: a string, or several.
    response
        The left side, or None for a one-sided formula.
    intercept
        Whether the model has an intercept.

    Returns
    -------
    A formula, which any fitter takes.

    >>> reformulate(["wt", "log(hp)"], response="mpg", intercept=False)
    mpg ~ wt + log(hp) - 1
    """
    is_several = isinstance(termlabels, Iterable) and not isinstance(termlabels, str)
    labels = list(termlabels) if is_several else [termlabels]
    texts = [label for label in labels if isinstance(label, str)]
    if len(texts) < len(labels) or not isinstance(response, str | None):
        raise ArgumentError("'termlabels' and 'response' must be strings, such as ['a', 'b'] and 'y'.")
    return as_formula(f"{response or ''} ~ {' + '.join(texts) or 1}{'' if intercept else ' - 1'}")
