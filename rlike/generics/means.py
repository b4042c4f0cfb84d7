"""The verbs of marginal means and of other sets of comparisons."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from rlike.arguments import public
from rlike.fits.forwarding import method_of
from rlike.means.results import By


@public
def contrast(
    object: object,
    method: object = "eff",
    interaction: object = False,
    by: By = ...,
    offset: ArrayLike | None = None,
    scale: ArrayLike | None = None,
    name: str = "contrast",
    *,
    simple: str | Sequence[str] | None = None,
    ratios: bool = True,
    **options: Any,
) -> Any:
    """Contrasts among marginal means, within each of their groups.

    Under a log or logit link, `type="response"` shows differences as ratios or odds ratios.

    Parameters
    ----------
    object
        The result of `emmeans`, `emtrends` or `ref_grid`.
    method
        "eff" (each mean less their average), "del.eff", "pairwise", "revpairwise", "trt.vs.ctrl",
        "trt.vs.ctrlk", "consec", "mean_chg", "poly", "opoly", "helmert" or "identity". Or a dict of your own
        contrasts, each a list of coefficients or a dict of them by level.
    interaction
        For contrasts of contrasts: a method, a list with one for each variable, or True for `method`.
    by
        The variables of the groups. None compares across them all.
    offset, scale
        Numbers that are added to the contrasts, and that multiply them first.
    name
        The heading of the contrasts' labels.
    simple
        The variables to compare, within all the others. "each" takes every variable in turn.
    ratios
        False keeps differences on the model's scale.
    options
        Those of `summary`, such as `adjust`. `ref` is the control, and `include` or `exclude` choose levels:
        by name, or by number from 1. `reverse` turns the differences round. `max_degree` is for "poly".

    Returns
    -------
    An `EmmGrid`, which prints the tests.

    Examples
    --------
    >>> from rlike import data, emmeans, lm
    >>> means = emmeans(lm("weight ~ group", data("PlantGrowth")), "group")
    >>> contrast(means, {"treated": [-1, 0.5, 0.5]}).predict().round(4).tolist()
    [0.0615]
    """
    return method_of(object, "contrast")(
        method, interaction, by, offset, scale, name, simple=simple, ratios=ratios, **options
    )


@public
def test(object: object, null: ArrayLike | None = None, joint: bool = False, **options: Any) -> Any:  # noqa: PT028
    """Tests of marginal means or contrasts, one by one or jointly.

    Parameters
    ----------
    object
        The result of `emmeans`, `emtrends` or `contrast`.
    null
        The values under the null hypothesis, on the model's scale.
    joint
        Whether to give one F test for each group.
    options
        Those of the result's `summary`, such as `adjust`, `side` and `delta`.

    Returns
    -------
    A DataFrame that prints as in R.

    Examples
    --------
    >>> from rlike import data, emmeans, lm
    >>> test(emmeans(lm("weight ~ group", data("PlantGrowth")), "group"), null=5)["p.value"].round(3).tolist()
    [0.872, 0.097, 0.013]
    """
    return method_of(object, "test")(null, joint, **options)


# pytest would otherwise collect it from any module that has `from rlike import *`.
vars(test)["__test__"] = False


@public
def cld(object: object, *args: Any, **options: Any) -> Any:
    """A compact letter display: two means share a symbol unless they differ significantly.

    Parameters
    ----------
    object, args
        The result of `emmeans` or `emtrends`, or of `glht` with all pairwise differences.
    options
        For marginal means: `alpha`, `adjust`, the symbols in `Letters`, `sort`, and `reversed` to put the
        largest mean first. See the help of the result's `cld`.

    Returns
    -------
    For marginal means, their table with the column ".group".

    Examples
    --------
    >>> from rlike import data, emmeans, lm
    >>> cld(emmeans(lm("weight ~ group", data("PlantGrowth")), "group"), Letters="abc")[".group"].tolist()
    [' a ', ' ab', '  b']
    """
    return method_of(object, "cld")(*args, **options)


@public
def regrid(object: object, transform: str = "response") -> Any:
    """Moves marginal means to the scale of the response, so that their contrasts are differences there.

    Parameters
    ----------
    object
        The result of `ref_grid` or `emmeans`.
    transform
        "response", or "none" to change nothing.

    Returns
    -------
    An `EmmGrid`, with standard errors by the delta method.

    Examples
    --------
    >>> from rlike import data, emmeans, glm
    >>> regrid(emmeans(glm("am ~ vs", "binomial", data("mtcars")), "vs")).pairs().predict().round(3).tolist()
    [-0.167]
    """
    return method_of(object, "regrid")(transform)
