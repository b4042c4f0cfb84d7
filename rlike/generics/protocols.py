"""Lets a type checker give a generic the arguments P and the result R of the fit's own method."""

from collections.abc import Iterable
from typing import ParamSpec, Protocol, TypedDict, TypeVar

from numpy.typing import ArrayLike

from rlike.design.specification import RowArgument

P = ParamSpec("P")
R = TypeVar("R", covariant=True)


class HasSummary(Protocol[P, R]):
    def summary(self, *args: P.args, **options: P.kwargs) -> R: ...


class HasCoef(Protocol[P, R]):
    def coef(self, *args: P.args, **options: P.kwargs) -> R: ...


class HasVcov(Protocol[P, R]):
    def vcov(self, *args: P.args, **options: P.kwargs) -> R: ...


class HasFitted(Protocol[P, R]):
    def fitted(self, *args: P.args, **options: P.kwargs) -> R: ...


class HasResid(Protocol[P, R]):
    def resid(self, *args: P.args, **options: P.kwargs) -> R: ...


class HasPredict(Protocol[P, R]):
    def predict(self, *args: P.args, **options: P.kwargs) -> R: ...


class HasAnova(Protocol[P, R]):
    def anova(self, *args: P.args, **options: P.kwargs) -> R: ...


class HasLogLik(Protocol[P, R]):
    def logLik(self, *args: P.args, **options: P.kwargs) -> R: ...


class HasLinearHypothesis(Protocol[P, R]):
    def linearHypothesis(self, *args: P.args, **options: P.kwargs) -> R: ...


class HasTidy(Protocol[P, R]):
    def tidy(self, *args: P.args, **options: P.kwargs) -> R: ...


class HasAugment(Protocol[P, R]):
    def augment(self, *args: P.args, **options: P.kwargs) -> R: ...


class RegressionPrediction(TypedDict, total=False):
    """A protocol matches only a method's first overload. These are the further options of lm and glm."""

    level: float
    scale: float
    df: float
    dispersion: float
    terms: str | Iterable[str]
    pred_var: ArrayLike
    weights: RowArgument
    rankdeficient: str
