"""Any formula fitter as a scikit-learn estimator."""

import inspect
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rlike.arrays import Floats
from rlike.design.sources import as_source
from rlike.design.specification import FormulaLike
from rlike.errors import ArgumentError, InputError, suggestion
from rlike.expressions import coerce
from rlike.expressions.convert import as_value
from rlike.expressions.values import Factor
from rlike.fits.forwarding import method_of
from rlike.formulas.nodes import Name
from rlike.formulas.terms import Formula, as_formula
from rlike.formulas.trees import variable_names
from rlike.models.generalized.entry import glm
from rlike.models.linear.entry import lm

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ModuleNotFoundError as error:
    raise ModuleNotFoundError('rlike.sklearn needs scikit-learn: pip install "rlike[sklearn]"') from error

__all__ = ["FormulaClassifier", "FormulaRegressor"]

_UNNAMED_RESPONSE = ".y"
# A copy that was rescaled in float32 is this well correlated. With fewer rows, so may any column be.
_PERFECT_CORRELATION, _FEWEST_ROWS = 1 - 1e-10, 5


class _FormulaEstimator(BaseEstimator):  # type: ignore[misc]  # scikit-learn has no annotations.
    def __init__(self, fitter: Callable[..., Any], formula: FormulaLike, **options: object) -> None:
        self.fitter = fitter
        self.formula = formula
        self._options = options

    def get_params(self, deep: bool = True) -> dict[str, object]:
        """The fitter, the formula and every option, each of which a search can vary."""
        return {"fitter": self.fitter, "formula": self.formula, **self._options}

    def set_params(self, **params: Any) -> Self:
        """Changes parameters, or adds options. `fit` checks their names."""
        self.fitter = params.pop("fitter", self.fitter)
        self.formula = params.pop("formula", self.formula)
        self._options = self._options | params
        return self

    def _fit(self, X: object, y: object, values: Any, weights: ArrayLike | None, **defaults: object) -> None:
        rows = self._frame(X, reset=True)
        check_consistent_length(rows, values, weights)
        formula, response = _with_response(as_formula(self.formula), getattr(y, "name", None))
        # Plain arrays all round are scikit-learn's own convention, in which X never holds y.
        has_names = response != _UNNAMED_RESPONSE or hasattr(self, "feature_names_in_")
        if has_names and response not in rows and "." in variable_names(formula.right):
            _refuse_copies(values, rows.drop(columns=list(variable_names(formula.right)), errors="ignore"))
        known = inspect.signature(self.fitter).parameters
        # Left to itself, a formula would look among scikit-learn's own variables.
        options = {"env": {}, **defaults} | {k: v for k, v in self._options.items() if k in known}
        if weights is not None:
            if "weights" in options:
                raise ArgumentError("Give either the option 'weights' or 'sample_weight', not both.")
            options["weights"] = np.asarray(weights)
        rows[response] = values
        model = self.fitter(formula, data=rows, **options)
        self._point = self._prediction_options(model, set(known))
        self.model_ = model

    def _prediction_options(self, model: object, taken: set[str]) -> dict[str, object]:
        """The options left for `predict`, which gives means rather than their link."""
        known = inspect.signature(method_of(model, "predict")).parameters
        for name in self._options.keys() - taken - known.keys():
            hint = suggestion(name, taken | known.keys())
            raise ArgumentError(f"Neither the fitter nor its predict() has an argument '{name}'.{hint}")
        # pcr and plsr fit up to `ncomp` components, and would predict with each number of them.
        point = {k: v for k, v in self._options.items() if k not in taken or k == "ncomp"}
        return {"type": "response"} | point if "type" in known and known["type"].default == "link" else point

    def _means(self, X: object, width: int = 1) -> Floats:
        check_is_fitted(self)
        means = pd.DataFrame(self.model_.predict(self._frame(X, reset=False), **self._point))
        if means.shape[1] != width:
            raise InputError(
                "The model gives several predictions for a row. Choose one model of its path with an "
                "option such as s=, id=, ncomp= or lambda_=."
            )
        return means.to_numpy(dtype=float, copy=True)

    def _frame(self, X: object, reset: bool) -> pd.DataFrame:
        """A frame of its own, with the columns x0, x1, ... where `X` does not name them."""
        if hasattr(X, "columns"):
            rows = as_source(X, "X").to_pandas().copy(deep=False)
        else:
            rows = pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False)).infer_objects()
        validate_data(self, X, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(rows.shape[1])])
        return rows.set_axis(list(names), axis="columns")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags


def _with_response(formula: Formula, name: object) -> tuple[Formula, str]:
    """The formula, with a name on its left under which y joins the columns."""
    response = formula.response or Name(name if isinstance(name, str) else _UNNAMED_RESPONSE)
    if not isinstance(response, Name):
        raise InputError(
            "scikit-learn scores predictions against y itself, so the left of the formula must be a plain "
            "name or empty. Transform y first, or use TransformedTargetRegressor."
        )
    return Formula(response, formula.right), response.text


def _refuse_copies(response: object, columns: pd.DataFrame) -> None:
    """A Pipeline may have renamed, rescaled or encoded the response, which the dot would then take in."""
    y = as_value(response, "y")
    targets = [coerce.code_numbers(y.codes) if isinstance(y, Factor) else coerce.as_floats(y)]
    if isinstance(y, Factor) and len(y.levels) > 2:
        # One-hot encoding spreads the classes over several columns, and may drop the first.
        targets = [targets[0], *((y.codes == code) * 1.0 for code in range(1, len(y.levels)))]
    copies: dict[int, str] = {}
    for name, column in columns.items():
        x = as_value(column, str(name))
        numbers = coerce.code_numbers(x.codes) if isinstance(x, Factor) else coerce.as_floats(x)
        copies |= {at: str(name) for at, target in enumerate(targets) if _is_rescaled(numbers, target)}
        if isinstance(x, Factor) and isinstance(y, Factor) and len(x.codes) >= _FEWEST_ROWS:
            pairs = np.unique(x.codes.astype(np.int64) * len(y.levels) + y.codes)
            if len(pairs) == len(coerce.used_levels(x)) == len(y.levels):
                copies[0] = str(name)
    if copies and (0 in copies or len(copies) == len(targets) - 1):
        name = copies[min(copies)]
        raise InputError(
            f"The column '{name}' of 'X' is the response under another name or scale, and '.' would make it "
            f"a predictor. Drop the response from 'X'. If it is a true predictor, write '. + {name}'."
        )


def _is_rescaled(x: Floats, y: Floats) -> bool:
    known = np.isfinite(x) & np.isfinite(y)
    if np.count_nonzero(known) < _FEWEST_ROWS:
        return False
    with np.errstate(all="ignore"):
        return bool(abs(np.corrcoef(x[known], y[known])[0, 1]) > _PERFECT_CORRELATION)


class FormulaRegressor(RegressorMixin, _FormulaEstimator):  # type: ignore[misc]
    """A regressor that calls `fitter(formula, data=X, **options)`, and keeps the fit as `model_`.

    `y` stands for the left of the formula, which may be empty. An option that the fitter does not take
    goes to the fit's `predict`, as `s` does for glmnet.

    >>> from rlike import data, lm
    >>> cars = data("cars")
    >>> X, y = cars[["speed"]], cars.dist
    >>> round(FormulaRegressor(lm, "dist ~ poly(speed, 2)").fit(X, y).score(X, y), 4)
    0.6673
    """

    def __init__(
        self, fitter: Callable[..., Any] = lm, formula: FormulaLike = "~ .", **options: object
    ) -> None:
        super().__init__(fitter, formula, **options)

    def fit(self, X: object, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits the model to the rows of `X` and `y`, which are matched by position."""
        self._fit(X, y, column_or_1d(y, dtype=float, warn=True), sample_weight)
        return self

    def predict(self, X: object) -> Floats:
        """The predicted means."""
        return self._means(X)[:, 0]


class FormulaClassifier(ClassifierMixin, _FormulaEstimator):  # type: ignore[misc]
    """A classifier from a fitter with a binomial or multinomial `family`. The rest is as in FormulaRegressor.

    >>> from rlike import data, glm
    >>> cars = data("mtcars")
    >>> X, y = cars[["wt"]], cars.am
    >>> FormulaClassifier(glm, "am ~ wt").fit(X, y).score(X, y)
    0.90625
    """

    def __init__(
        self, fitter: Callable[..., Any] = glm, formula: FormulaLike = "~ .", **options: object
    ) -> None:
        super().__init__(fitter, formula, **options)

    def fit(self, X: object, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits the model to the sorted `classes_`. With two, it is of the probability of the second."""
        labels = column_or_1d(y, warn=True)
        if pd.isna(labels).any():
            raise InputError("'y' has missing values. Drop those rows first.")
        check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise InputError("'y' holds only one class.")
        if len(classes) > 2 and self.fitter is glm:
            raise InputError(
                f"Only binary classification is supported by glm, and 'y' has {len(classes)} classes. "
                "Use glmnet, or OneVsRestClassifier."
            )
        family = "binomial" if len(classes) == 2 else "multinomial"
        self._fit(X, y, pd.Categorical(codes), sample_weight, family=family)
        self.classes_ = classes
        return self

    def predict_proba(self, X: object) -> Floats:
        """A column of probabilities for each of `classes_`."""
        check_is_fitted(self)
        if len(self.classes_) > 2:
            return self._means(X, len(self.classes_))
        second = self._means(X)
        return np.hstack([1 - second, second])

    def predict(self, X: object) -> NDArray[Any]:
        """The likeliest class of each row."""
        chances = self.predict_proba(X)
        if np.isnan(chances).any():
            raise InputError(
                "A row of 'X' has missing values or no estimable prediction, so it has no class."
            )
        return np.asarray(self.classes_[chances.argmax(axis=1)])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.fitter is not glm
        return tags
