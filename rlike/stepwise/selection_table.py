"""MuMIn's table of models in order of merit, with their Akaike weights."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from rlike.arguments import match_option, public
from rlike.arrays import Floats, Ints, frame_of
from rlike.design.columns import formula_values
from rlike.design.scope import Environment
from rlike.errors import ArgumentError, InputError, listing
from rlike.expressions.values import Logical
from rlike.formulas.deparse import deparse
from rlike.formulas.grammar import parse
from rlike.formulas.nodes import Apply, Sum
from rlike.formulas.terms import Formula
from rlike.pairing import paired
from rlike.reports.base import Section
from rlike.reports.printed_frame import PrintedFrame
from rlike.rtext import Table, format_numbers, round_to, signif
from rlike.rtext.abbreviate import abbreviate
from rlike.stepwise.model_sets import CRITERIA, ModelSet, Rank, check_finite, criterion_name, without_asis

Extra = Rank | Sequence[Rank] | Mapping[str, Rank] | None
# R's max.print.
_MOST_CELLS = 99_999
_WORD = re.compile(r"[^\W\d_][^\W_]*")


def akaike_weights(criteria: Floats) -> Floats:
    """They sum to one in each column, however poor its models."""
    likelihoods = np.exp((criteria.min(axis=0, initial=np.inf) - criteria) / 2)
    return np.asarray(likelihoods / likelihoods.sum(axis=0))


class ModelSelection(PrintedFrame):
    """A row for each model, the best first. Choosing rows with `[]` or `head` renormalizes the weights."""

    _metadata: ClassVar[list[str]] = ["_models", "_rank", "_criteria"]
    _models: ModelSet
    _rank: str
    _criteria: Floats

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        is_rows = isinstance(part, pd.DataFrame) and part.columns.equals(self.columns)
        return self._with_rows(part) if is_rows else part

    def head(self, n: int = 5) -> Self:  # type: ignore[misc]  # pandas marks it final.
        """The best `n` models."""
        return self._with_rows(self.iloc[:n])

    def _with_rows(self, rows: pd.DataFrame) -> Self:
        table = type(self)(rows.copy())
        for name in self._metadata:
            setattr(table, name, getattr(self, name))
        table["weight"] = akaike_weights(self._criteria[table._places])
        return table

    @property
    def _places(self) -> Ints:
        """Where each row's model is in the set."""
        places = pd.Index(self._models.labels).get_indexer(self.index)
        if (places < 0).any():
            raise InputError("The rows of this table were renamed, so they no longer name its models.")
        return places

    def _chosen(self, subset: object, env: Environment | None) -> Ints:
        """The places in the set of the rows that `subset` picks."""
        if subset is None or subset is True:
            return self._places
        if isinstance(subset, str) and subset not in self.index:
            condition = Formula(None, Apply("I", (parse(subset),)))
            (value,) = formula_values(condition, pd.DataFrame(self), None, env, "na.pass").values()
            if not isinstance(value, Logical):
                raise InputError("""'subset' must be a condition on the table, such as "delta < 4".""")
            subset = value.codes == 1
        picks = np.atleast_1d(np.asarray(subset))
        if picks.dtype == bool and len(picks) == len(self):
            rows = np.flatnonzero(paired(subset, self.index, "subset", "the table"))
        elif picks.dtype.kind in "iuf" and np.isin(picks, np.arange(1, len(self) + 1)).all():
            rows = picks.astype(np.intp) - 1
        elif (rows := self.index.get_indexer(pd.Index(picks))).min(initial=0) < 0:
            raise InputError(
                f"""'subset' must be a condition like "delta < 4", a mask, ranks from 1 to {len(self):,}, """
                f"or row names such as {listing(list(self.index), 2)}."
            )
        if not len(rows):
            raise InputError("'subset' leaves no model.")
        return np.asarray(self._places[rows])

    def _sections(self, digits: int, signif_stars: bool) -> Iterator[Section]:
        whole = self._models.global_model
        if whole is not None:
            yield f"Global model call: {whole.call!r}\n---"
        yield "Model selection table "
        shown = pd.DataFrame(self.iloc[: _MOST_CELLS // self.shape[1]])
        terms = {term if f"`{term}`" not in self else f"`{term}`": term for term in self._models.terms}
        short = dict(zip(terms, _abbreviated(list(terms.values())), strict=True))
        decimals = {"df": 2, "logLik": 3, self._rank: 1, "delta": 2, "weight": 3}
        columns, kept = [], []
        for name, column in shown.items():
            if column.dtype.kind in "fi":
                places = decimals.get(str(name))
                values = column.to_numpy(dtype=float)
                cells = format_numbers(
                    signif(values, 4) if places is None else round_to(values, places), na=""
                )
            else:
                cells = ["" if pd.isna(cell) else str(cell) for cell in column]
            if column.notna().any():
                columns.append(cells)
                kept.append(short.get(str(name), str(name)))
        yield Table(columns, list(map(str, shown.index)), kept)
        if len(shown) < len(self):
            yield f" [ omitted {len(self) - len(shown)} rows ]"
        yield f"Models ranked by {self._rank}(x) "
        if whole is not None and (random := _random_terms(whole.formula())):
            yield "Random terms (all models): \n  " + ", ".join(random) + "\n"


def _random_terms(formula: Formula) -> list[str]:
    right = formula.right
    parts = [right.first, *(part for _, part in right.rest)] if isinstance(right, Sum) else [right]
    inner = [part.arguments[0] for part in parts if isinstance(part, Apply) and part.function == "("]
    return [deparse(one) for one in inner if isinstance(one, Apply) and one.function in ("|", "||")]


def _abbreviated(terms: list[str]) -> list[str]:
    """As MuMIn heads its columns: every word is cut to one length, which is short if any term has two."""
    terms = [without_asis(str(term)).replace(" ", "") for term in terms]
    words = [_WORD.findall(term) for term in terms]
    length = 3 if any(len(one) > 1 for one in words) else 6 if all(map(str.isalnum, terms)) else 5
    distinct = list(dict.fromkeys(word for one in words for word in one))
    short = dict(zip(distinct, abbreviate(distinct, length), strict=True))
    return [_WORD.sub(lambda match: short[match[0]], term) for term in terms]


def _extra_columns(models: ModelSet, extra: Extra) -> dict[str, Floats]:
    if extra is None or isinstance(extra, Mapping):
        return {name: models.measure(function, "extra") for name, function in (extra or {}).items()}
    columns = {}
    for one in [extra] if isinstance(extra, str) or callable(extra) else extra:
        name = criterion_name(one) if callable(one) else match_option(one, "extra", ("R^2", *CRITERIA))
        if name in columns and callable(one):
            raise InputError(f"Two functions in 'extra' would be headed '{name}'. Name them in a dict.")
        if name == "R^2":
            if _random_terms(models.fit_at(0).formula()):
                raise InputError(
                    """extra="R^2" is for models without random terms. Pass a function, as in """
                    """extra={"R2m": lambda fit: r_squaredGLMM(fit).iloc[0, 0]}."""
                )
            # Cox and Snell's, which for a linear model is the usual one.
            null = models.fit_at(0).update(". ~ 1").logLik()
            if null.nobs != models.n:
                raise InputError(
                    "R^2 needs the null model on the same rows. Fit to na_omit() of the columns used."
                )
            columns[name] = round_to(-np.expm1(2 / models.n * (null - models.likelihoods)), 13)
        else:
            columns[name] = models.measure(one, "extra")
    return columns


def selection_table(
    models: ModelSet, rank: Rank, extra: Extra = None, notes: Mapping[str, Any] | None = None
) -> ModelSelection:
    """`notes` are columns of text."""
    criteria, name = models.measure(rank), criterion_name(rank)
    check_finite(criteria, name)
    order, columns = np.argsort(criteria, kind="stable"), []
    for term, present in zip(models.terms, models.has_term.T, strict=True):
        if term in models.names:
            columns.append(models.values[order, models.names.index(term)])
        else:
            columns.append(pd.Categorical.from_codes(present[order] - 1, pd.Index(["+"])))
    counts = models.counts if (models.counts % 1).any() else models.counts.astype(int)
    extras = _extra_columns(models, extra)
    if name in CRITERIA:
        extras.pop(name, None)
    rest = [*(notes or {}).items(), *extras.items(), ("df", counts)]
    rest += [("logLik", models.likelihoods), (name, criteria), ("delta", criteria - criteria.min())]
    rest.append(("weight", akaike_weights(criteria)))
    columns += [values[order] for _, values in rest]
    rows = pd.Index(np.array(models.labels, dtype=object)[order])
    own = [label for label, _ in rest]
    # A predictor may well be called "weight".
    terms = [f"`{term}`" if term in own else term for term in models.terms]
    table = ModelSelection(frame_of(columns, rows, [*terms, *own]))
    table._models, table._rank, table._criteria = models, name, criteria
    return table


@public
def model_sel(object: object, *others: object, rank: Rank = "AICc", extra: Extra = None) -> ModelSelection:
    """A table of your own fits, from best to worst, with their Akaike weights.

    Parameters
    ----------
    object, others
        Fits of the same rows and response: one by one, in a list, or in a dict under their names. Or a table
        from `dredge`, to rank again.
    rank, extra
        As in `dredge`.

    Returns
    -------
    A table like that of `dredge`.

    Examples
    --------
    >>> from rlike import data, lm
    >>> small, large = lm("mpg ~ wt", data("mtcars")), lm("mpg ~ wt + hp", data("mtcars"))
    >>> model_sel({"small": small, "large": large}).weight.round(3).to_dict()
    {'large': 0.988, 'small': 0.012}
    """
    if isinstance(object, ModelSelection) and not others:
        table = selection_table(object._models, rank, extra)
        return table._with_rows(table.loc[table.index.isin(object.index)])
    models = ModelSet.given("model_sel", object, others)
    by_order = sorted(range(len(models.terms)), key=list(models.terms.values()).__getitem__)
    terms = dict(list(models.terms.items())[at] for at in by_order)
    fits = [models.fit_at(at) for at in range(len(models.labels))]
    kinds = {"family": list(map(family_text, fits)), "class": [fit.call.function for fit in fits]}
    notes = {name: np.array(texts, dtype=np.object_) for name, texts in kinds.items() if len(set(texts)) > 1}
    return selection_table(
        replace(models, terms=terms, has_term=models.has_term[:, by_order]), rank, extra, notes
    )


def family_text(fit: object) -> str:
    """Such as "binomial(logit)", without any estimated parameter."""
    family = getattr(fit, "family", None)
    return f"{getattr(family, 'family', 'gaussian').partition('(')[0]}({getattr(family, 'link', 'identity')})"


class Fits(list[Any]):
    """A list of fits, which their `names` also index."""

    names: list[str]

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str) and key not in self.names:
            raise InputError(f"There is no model '{key}' among {listing(self.names)}.")
        return super().__getitem__(self.names.index(key) if isinstance(key, str) else key)


@public
def get_models(object: ModelSelection, subset: object = None, *, env: Environment | None = None) -> Fits:
    """The fits behind some rows of a table of models.

    Parameters
    ----------
    object
        A table from `dredge` or `model_sel`.
    subset
        A condition on its columns, such as "delta < 2" or "cumsum(weight) <= 0.95"; a mask; row names; or
        ranks, in which the best model is 1. The default is every row.
    env
        As in `lm`, for a condition.

    Returns
    -------
    A list of fits, which can also be indexed by their row `names`.

    Examples
    --------
    >>> from rlike import data, dredge, lm
    >>> get_models(dredge(lm("mpg ~ wt + hp + drat", data("mtcars"))), 1)[0].formula()
    mpg ~ hp + wt + 1
    """
    if not isinstance(object, ModelSelection):
        raise ArgumentError(
            "get_models() needs the table from dredge() or model_sel(). Choose rows by 'subset'."
        )
    places = object._chosen(subset, env)
    fits = Fits(map(object._models.fit_at, places))
    fits.names = [object._models.labels[at] for at in places]
    return fits
