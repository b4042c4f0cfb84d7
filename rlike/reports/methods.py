"""Methods that R users type as parts, as in `fit.coef["wt"]`, and methods that only some models have."""

from collections.abc import Callable
from types import MethodType
from typing import Any, NoReturn, TypeVar, cast

from rlike.errors import ArgumentError

F = TypeVar("F", bound=Callable[..., Any])

# In R these are parts of some fits, or abbreviate one, as `$coef` does.
TYPED_AS_PARTS = ("coef", "fitted", "resid", "deviance", "sigma", "nobs", "vcov", "logLik", "AIC", "anova")


def needs(hook: str) -> Callable[[F], F]:
    """Gives a method only to the classes that define `hook`."""

    def gated(function: F) -> F:
        return cast(F, Method(function, hook))

    return gated


class Method:
    """A function as a method of a report. A part of the same name, such as step's `anova`, comes first."""

    def __init__(self, function: Callable[..., Any], hook: str = "") -> None:
        self.function, self.hook = function, hook

    def __get__(self, report: Any, owner: type) -> Any:
        name = self.function.__name__
        if self.hook and not hasattr(owner, self.hook):
            raise AttributeError(name)
        if report is None:
            return self.function
        parts = report._added_parts
        return parts[name] if name in parts else BoundMethod(MethodType(self.function, report))


class BoundMethod:
    """Says what to write when it is used as a value. It passes for the method in help() and inspect."""

    def __init__(self, method: MethodType) -> None:
        self.__wrapped__, self.__name__, self.__doc__ = method, method.__name__, method.__doc__

    def __call__(self, *args: Any, **options: Any) -> Any:
        return self.__wrapped__(*args, **options)

    def __get__(self, report: object, owner: type) -> "BoundMethod":
        return self

    def __repr__(self) -> str:
        return f"<method {self._advice}>"

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(name if name.startswith("_") else f"This is the method {self._advice}.")

    def _refuse(self, *others: object, **options: object) -> NoReturn:
        raise ArgumentError(f"This is the method {self._advice}.")

    @property
    def _advice(self) -> str:
        return f"{self.__name__}: for its value write {self.__name__}(fit) or fit.{self.__name__}()"

    __getitem__ = __iter__ = __float__ = __round__ = __neg__ = __abs__ = __array__ = _refuse
    __add__ = __sub__ = __mul__ = __truediv__ = __pow__ = __matmul__ = __lt__ = __gt__ = _refuse
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rpow__ = __rmatmul__ = __le__ = __ge__ = _refuse
