"""The results that a saved fit holds, against which its refit is checked."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from rlike.arguments import public
from rlike.arrays import Floats
from rlike.errors import InputError, RlikeError
from rlike.files.r_writer import RObject, character
from rlike.files.to_r import r_frame, r_series, r_vector
from rlike.fits.estimates import Estimates
from rlike.fits.fit import Fit
from rlike.numerics.random.stream import STREAM
from rlike.reports.base import Report, Section

_CHECKED_ROWS = 1000
_TOLERANCE, _NOISE = 1e-6, 1e-10
# A search over a flat criterion, as for a smoothing parameter, stops elsewhere under other rounding.
_SHARE_OF_ERROR, _SHARE_OF_FITTED = 1e-4, 1e-5
_NUMBER = re.compile(r"(-?\d+\.?\d*(?:e[-+]\d+)?)")


@dataclass(frozen=True, eq=False)
class SavedFit(Report):
    """What a file holds of a fit that was not fitted again. It has `call`, `coef` and `summary`.

    `reason` says why there is no more. `refit` is the fit that the stored call gives now, if it gives one.
    """

    call: str
    coefficients: Any
    reason: str
    refit: Fit | None
    _printed: str
    _summary: str

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        yield self._printed

    @public
    def coef(self) -> Any:
        """The coefficients as they were when the fit was saved.

        Returns
        -------
        A Series, a DataFrame for a path, or None if the model has no one set of them.
        """
        return self.coefficients

    @public
    def summary(self) -> "SavedFit":
        """The summary as it was printed when the fit was saved.

        Returns
        -------
        A report that prints that text.
        """
        return SavedFit(self.call, self.coefficients, self.reason, self.refit, self._summary, self._summary)

    def predict(self, *arguments: object, **options: object) -> NoReturn:
        """Refuses, and says why."""
        raise InputError(f"This holds only the stored coefficients and report. {self.reason}")


def _unless_refused(result: Callable[[], Any]) -> Any:
    """A path has coefficients and fitted values only at a point on it, and some models have none."""
    try:
        return result()
    except (RlikeError, AttributeError, TypeError):
        return None


def _errors(estimates: Estimates) -> Floats:
    errors = np.zeros(len(estimates.values))
    errors[~np.isnan(estimates.values)] = estimates.errors()
    return errors


def results_of(fit: Any) -> dict[str, Any]:
    """A summary that resamples draws from a stream of its own, so that it prints the same every time."""
    estimates = _unless_refused(lambda: fit._estimates())
    if estimates is None:
        coefficients, errors = _unless_refused(lambda: fit.coef()), None
    else:
        coefficients, errors = pd.Series(estimates.values, list(estimates.names)), _errors(estimates)
    if isinstance(coefficients, Mapping):
        coefficients = pd.concat(coefficients, axis=1)
    fitted = _unless_refused(lambda: np.asarray(fit.fitted())[:_CHECKED_ROWS])
    with STREAM.replaying(None):
        printed, summary = fit.format(), _unless_refused(lambda: fit.summary())
        report = summary.format() if isinstance(summary, Report) else printed
    return {
        "coefficients": coefficients if isinstance(coefficients, pd.Series | pd.DataFrame) else None,
        "errors": errors,
        "fitted": fitted if fitted is not None and fitted.dtype.kind == "f" else None,
        "printed": printed.split("\n"),
        "report": report.split("\n"),
    }


def stored_results(fit: Fit) -> dict[str, RObject]:
    results = results_of(fit)
    coefficients = results.pop("coefficients")
    stored: dict[str, RObject] = {"call": character(repr(fit.call)), "coefficients": None}
    if coefficients is not None:
        is_one = isinstance(coefficients, pd.Series)
        stored["coefficients"] = r_series(coefficients, "coefficients") if is_one else r_frame(coefficients)
    return stored | {name: None if one is None else r_vector(one, name) for name, one in results.items()}


def saved_fit(stored: Mapping[str, Any], reason: str, refit: Fit | None = None) -> SavedFit:
    call, printed, report = ("\n".join(stored[name]) for name in ("call", "printed", "report"))
    return SavedFit(call, stored["coefficients"], reason, refit, printed, report)


def other_numbers(stored: Mapping[str, Any], now: Mapping[str, Any]) -> str | None:
    """The first of the results that differs by more than another machine's rounding would explain."""
    for name, words in (("coefficients", "coefficients"), ("fitted", "fitted values")):
        if stored[name] is None:
            continue
        old, new = np.asarray(stored[name], float), np.asarray(now[name], float)
        largest = np.abs(old[np.isfinite(old)]).max(initial=0)
        slack = (_SHARE_OF_FITTED if name == "fitted" else _NOISE) * largest
        if name == "coefficients" and stored["errors"] is not None:
            slack = slack + _SHARE_OF_ERROR * np.nan_to_num(stored["errors"])
        if old.shape != new.shape or not np.isclose(new, old, _TOLERANCE, slack, equal_nan=True).all():
            return words
    return None


def prints_the_same(stored: Mapping[str, Any], now: Mapping[str, Any]) -> bool:
    """Whether the words are the same, and the numbers but for their last digits."""
    old, new = (
        _NUMBER.split(" ".join(" ".join([*one["printed"], *one["report"]]).split())) for one in (stored, now)
    )
    return old[::2] == new[::2] and np.allclose(
        np.array(old[1::2], float), np.array(new[1::2], float), 0.01, _NOISE
    )
