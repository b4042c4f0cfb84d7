"""The reference grid of a fit: its predictions at every combination of levels and typical numbers."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from rlike.arguments import check_type, match_option, number, numbers_in, one_number, refuse_argument
from rlike.arrays import Floats
from rlike.design.frame import FormulaData
from rlike.design.predictors import Predictors
from rlike.design.sources import needs_all_rows
from rlike.design.variables import rows_of
from rlike.errors import InputError, LimitError, listing, warn
from rlike.expressions.population import Extent, moments
from rlike.expressions.values import Matrix, Numeric, Value, array_of, length, take
from rlike.fits.estimates import Estimates
from rlike.fits.linear_functions import LinearFunctions
from rlike.formulas.deparse import deparse
from rlike.formulas.grammar import parse
from rlike.formulas.nodes import Name, Node
from rlike.inference.combinations import Combinations
from rlike.inference.estimated import Estimated
from rlike.inference.hypotheses import Covariance, estimates_under
from rlike.inference.wald import require_fit
from rlike.means.cells import Cells, as_names, check_names, level_labels, named_levels
from rlike.means.grids import Grid
from rlike.means.scales import Scale, chained, link_scale, named_scale, response_scale
from rlike.means.variables import (
    Tally,
    Variable,
    codes_among,
    column_of,
    names_read,
    population_of,
    predictor_nodes,
    variables_of,
)
from rlike.supplied import call_supplied

MOST_ROWS, MOST_CELLS = 1_000_000, 50_000_000
# Of a central difference, in standard deviations of the variable.
_STEP = 1e-4
_ADVICE = "Choose fewer with 'at', or name in 'nuisance' the factors that are only averaged over."


@dataclass(frozen=True)
class Model:
    """A fit, asked for predictions at rows that are not its own. `options` go to its `_linear_functions`."""

    fit: Estimated
    estimates: Estimates
    options: Mapping[str, Any] = field(default_factory=dict)
    offset: float | None = None
    is_adjusted: bool = False
    """Whether `estimates` has a covariance that the user chose."""
    evaluates_offset: bool = True
    """Whether an `offset` argument in text is evaluated on the grid. Otherwise it is held at its mean."""

    @staticmethod
    def of(fit: object, verb: str, vcov: Covariance = None, cluster: object = None) -> "Model":
        require_fit(fit, verb)
        estimates = estimates_under(fit, vcov, verb, cluster)
        return Model(cast(Estimated, fit), estimates, is_adjusted=vcov is not None or cluster is not None)

    @property
    def data(self) -> FormulaData:
        return self.fit.formula_data

    @cached_property
    def nodes(self) -> list[Node]:
        offset = self.data.design.specification.offset
        argument = [parse(offset)] if isinstance(offset, str) and self.evaluates_offset else []
        return predictor_nodes(self.data, [*self.fit._grid_variables(), *argument])

    @property
    def option_names(self) -> tuple[str, ...]:
        return tuple(inspect.signature(self.fit._linear_functions).parameters)[1:]

    def terms(self) -> list[frozenset[str]]:
        """The variables of each term. Those of the extras may all act together."""
        terms, data = self.data.design.terms, self.data
        groups = [[terms.variables[at] for at in members] for members in terms.members]
        return [frozenset(names_read(data, nodes)) for nodes in (*groups, self.fit._grid_variables())]

    def check_size(self, levels: Mapping[str, Value], advice: str) -> None:
        sizes = {name: length(one) for name, one in levels.items()}
        count, most = (
            math.prod(sizes.values()),
            min(MOST_ROWS, MOST_CELLS // max(len(self.estimates.names), 1)),
        )
        if count > most:
            largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:4]
            shown = ", ".join(f"{name} ({sizes[name]:,})" for name in largest)
            raise LimitError(
                f"The grid would have {count:,} rows, and the limit for this model is {most:,}. "
                f"The variables with the most values are {shown}. {advice}"
            )

    @cached_property
    def _mean_offset(self) -> float | None:
        """The mean of an `offset` argument that gets no value on the grid."""
        given = self.data.design.specification.offset
        if given is None or (isinstance(given, str) and self.evaluates_offset):
            return None
        return float(moments(self.data.population(_offset_argument)).mean)

    def read(self, cells: Cells) -> Predictors:
        design = self.data.design
        if self._mean_offset is not None:
            design = replace(design, specification=replace(design.specification, offset=None))
        rows = design.read(cells.newdata() or {"(row)": np.zeros(cells.count)}, "the grid")
        if self.offset is not None:
            return replace(rows, offset=np.full(cells.count, self.offset))
        if self._mean_offset is not None:
            own = np.zeros(cells.count) if rows.offset is None else rows.offset
            return replace(rows, offset=own + self._mean_offset)
        return rows

    def predictions(self, rows: Predictors) -> tuple[Combinations, LinearFunctions]:
        found = self.fit._linear_functions(rows, **self.options)
        estimates = found.estimates or self.estimates
        if self.is_adjusted and found.estimates is not None:
            if found.estimates.estimable_names != self.estimates.estimable_names:
                raise InputError("This model's predictions cannot be made under another covariance.")
            estimates = estimates.under(self.estimates.covariance())
        if found.values is not None:
            return Combinations.through(estimates, found.matrix, found.values), found
        offset = None if found.offset is None else np.resize(found.offset, len(found.matrix))
        return Combinations.of(estimates, found.matrix, offset), found

    def grid(self, cells: Cells, transformation: Scale | None = None) -> Grid:
        """The predictions for these cells and each outcome. `transformation` is that of the response."""
        functions, found = self.predictions(self.read(cells))
        if found.outcomes:
            cells = cells.within(Cells.crossing({k: named_levels(one) for k, one in found.outcomes.items()}))
        terms = None if found.values is not None else tuple(one.union(found.outcomes) for one in self.terms())
        scale = chained(link_scale(found), transformation)
        grid = Grid(
            cells, functions, found.name or "prediction", scale, terms=terms, df_method=found.df_method
        )
        return replace(grid, response_names=self.response_names)

    @cached_property
    def response_names(self) -> tuple[str, str]:
        """As the formula has it, and without a transformation that can be undone."""
        response, found = self.fit.formula().response, response_scale(self.data.design)
        nodes = (response, found[1] if found else response)
        first, second = (
            "" if one is None else one.text if isinstance(one, Name) else deparse(one) for one in nodes
        )
        return first, second

    def spread(self, name: str) -> float:
        """A variable's standard deviation, or one for a constant."""
        found = moments(population_of(self.data, name))
        return math.sqrt(found.squares / found.count) or 1.0

    def extent(self, name: str) -> Extent:
        return population_of(self.data, name).reduce(Extent.of, Extent.merge)


def _offset_argument(data: FormulaData) -> Floats:
    assert data.design.offset_argument is not None
    return array_of(rows_of(data.design.offset_argument, data.predictors.positions))


@dataclass(frozen=True)
class GridOptions:
    """The arguments of `ref_grid`, apart from the model's own and those of `summary`."""

    at: Mapping[str, object] | None = None
    cov_reduce: object = None
    cov_keep: object = "2"
    vcov_: Covariance = None
    vcov: Covariance = None
    cluster: object = None
    offset: float | None = None
    df: float | None = None
    tran: str | None = None
    regrid: str | None = None
    nuisance: object = None
    wt_nuis: str = "equal"
    nesting: object = ...


GRID_OPTIONS = tuple(one.name for one in fields(GridOptions))


@dataclass(frozen=True)
class Reference:
    """How a fit's grid is laid out. It is evaluated once for means, and twice for slopes."""

    model: Model
    options: GridOptions
    variables: Mapping[str, Variable]
    levels: Mapping[str, Value]
    nuisance: tuple[str, ...]

    @staticmethod
    def of(
        fit: object, verb: str, given: Mapping[str, Any], others: Iterable[str] = (), spread: bool = False
    ) -> "Reference":
        """`others` are the verb's further arguments. With `spread`, a number has two values."""
        options = GridOptions(**{name: given[name] for name in GRID_OPTIONS if name in given})
        model = Model.of(fit, verb, options.vcov if options.vcov_ is None else options.vcov_, options.cluster)
        own = {name: value for name, value in given.items() if name not in GRID_OPTIONS}
        for name in own.keys() - set(model.option_names if own else ()):
            refuse_argument(verb, name, [*GRID_OPTIONS, *others, *model.option_names])
        offset = None if options.offset is None else one_number(options.offset, "offset")
        model = replace(model, options=own, offset=offset, evaluates_offset=False)
        check_type(options.at, "at", Mapping[str, object] | None)
        at = options.at or {}
        # As in R, an `offset` argument is held at its mean, but here `at` may set its variables.
        if at.keys() - set(names_read(model.data, model.nodes)):
            model = replace(model, evaluates_offset=True)
        names = names_read(model.data, model.nodes)
        check_names(at, names, "at")
        most, kept = _kept(options, names)
        variables = variables_of(model.data, model.nodes, most, kept, keeps_binned=True)
        levels = {
            name: one.chosen(at[name], "at") if name in at else _levels(model, one, options, spread)
            for name, one in variables.items()
        }
        nuisance = as_names(options.nuisance, "nuisance")
        check_names(nuisance, names, "nuisance")
        for name in nuisance:
            if any(name in term and len(term) > 1 for term in model.terms()):
                raise InputError(f"'{name}' interacts with another variable, so it cannot be in 'nuisance'.")
        model.check_size({name: one for name, one in levels.items() if name not in nuisance}, _ADVICE)
        return Reference(model, options, variables, levels, nuisance)

    def grid(self) -> Grid:
        cells, tally, nesting = self._layout
        return self._finished(self._evaluated(cells), tally, nesting)

    def along(self, name: str) -> "Reference":
        """With values of a numeric variable from its least to its greatest, for a curve."""
        extent = self.model.extent(name)
        levels = {**self.levels, name: self.variables[name].numbers(np.linspace(extent.low, extent.high, 60))}
        self.model.check_size({k: one for k, one in levels.items() if k not in self.nuisance}, _ADVICE)
        return replace(self, levels=levels)

    def slopes(self, var: str) -> Grid:
        """The derivatives of the predictions along a variable, or along a term's function of one."""
        (cells, tally, nesting), design = self._layout, self.model.data.design
        labels = [label.replace(" ", "") for label in design.terms.variable_labels]
        at = labels.index(var.replace(" ", "")) if var.replace(" ", "") in labels else None
        inner = (
            ()
            if at is None or var in self.variables
            else names_read(self.model.data, [design.terms.variables[at]])
        )
        name = inner[0] if len(inner) == 1 and isinstance(design.values[at or 0], Numeric | Matrix) else var
        check_names([name], self.variables.keys() - set(self.nuisance), "var")
        variable = self.variables[name]
        if variable.is_factor or variable.is_binned or not isinstance(variable.mean, Numeric):
            raise InputError(f"'{name}' is a factor in this model, so it has no slope. See emmeans().")
        x = array_of(cells.levels[name])
        steps = np.full(len(x), _STEP * self.model.spread(name))
        if self.model.extent(name).low >= 0:
            # A logarithm or a root bends ever faster towards zero.
            steps = np.where(x > 0, np.minimum(steps, _STEP * x), steps)
        sides = [
            replace(cells, levels={**cells.levels, name: variable.numbers(x + k * steps)}) for k in (-1, 1)
        ]
        if name == var:
            along = [array_of(side.values(name)) for side in sides]
        else:
            along = [array_of(cast(Value, self.model.read(side).values[at or 0])).ravel() for side in sides]
            if len(along[0]) != cells.count:
                raise InputError(
                    f"'{var}' has several columns. For the slope along '{name}' write var='{name}'."
                )
        below, above = map(self._evaluated, sides)
        runs = np.resize(along[1] - along[0], above.cells.count)
        rows = (above.functions.rows - below.functions.rows) / runs[:, None]
        functions = Combinations.through(
            above.functions.estimates, rows, (above.functions.values() - below.functions.values()) / runs
        )
        grid = replace(
            above,
            cells=replace(above.cells, levels={**above.cells.levels, name: cells.levels[name]}),
            functions=functions,
            heading=f"{var}.trend",
            scale=None,
            terms=above.terms and tuple(term - {name} for term in above.terms if name in term),
        )
        return self._finished(grid, tally, nesting)

    @cached_property
    def _counted(self) -> dict[str, Value]:
        """The variables whose levels on the grid are values that rows have."""
        return {
            name: one.levels
            for name, one in self.variables.items()
            if one.levels is not None
            and name not in self.nuisance
            and (one.is_factor or self.levels[name] is one.levels)
        }

    def _tally(self, levels: Mapping[str, Value]) -> Tally:
        family = getattr(self.model.fit, "family", None)
        return Tally.of(self.model.data, levels, str(getattr(family, "family", "")).endswith("binomial"))

    def _counts(self, tally: Tally, cells: Cells, names: Iterable[str]) -> Floats:
        codes = {
            name: codes_among(cells.levels[name], self._counted[name])[cells.codes[name]] for name in names
        }
        return tally.at(codes, cells.count)

    @cached_property
    def _layout(self) -> tuple[Cells, Tally, dict[str, tuple[str, ...]]]:
        """A nested factor has only the cells that it has in the data."""
        cells = Cells.crossing({name: one for name, one in self.levels.items() if name not in self.nuisance})
        tally = self._tally(self._counted)
        nesting = self._nesting(tally)
        present = replace(tally, weights=np.ones(len(tally.weights)))
        for name, parents in nesting.items():
            factors = [one for one in (name, *parents) if self.variables[one].is_factor]
            cells = cells.take(np.flatnonzero(self._counts(present, cells, factors)))
        if not cells.count:
            raise InputError("The levels in 'at' do not occur together: one factor is nested in another.")
        return cells, tally, nesting

    def _nesting(self, tally: Tally) -> dict[str, tuple[str, ...]]:
        """A variable is nested in another if it has no term without it, or each level goes with only one."""
        if self.options.nesting is None:
            return {}
        if self.options.nesting is not ...:
            raise InputError("'nesting' is found from the model and the data. It can only be None, for none.")
        factors = [name for name in self._counted if self.variables[name].is_factor]
        numbers = [name for name in self.levels if not self.variables[name].is_factor]
        names = [
            name
            for name in self.levels
            if name in factors or (name in numbers and length(self.levels[name]) > 1)
        ]
        # How the variables of the extras act together is not known, so it shows no nesting.
        (*terms, extras), estimates = self.model.terms(), self.model.estimates

        def lies_within(inner: str, outer: str) -> bool:
            own = [term for term in terms if inner in term]
            if (
                own
                and inner not in extras
                and all(outer in term for term in own)
                and any(outer in t and inner not in t for t in terms)
            ):
                return True
            if estimates.rank == len(estimates.names) or inner in numbers or outer in numbers:
                return False
            size, outer_size = (length(self._counted[name]) for name in (inner, outer))
            is_finer = (size, factors.index(inner)) > (outer_size, factors.index(outer))
            return is_finer and len(tally.margin([inner, outer]).weights) == size

        found = {one: tuple(f for f in names if f != one and lies_within(one, f)) for one in names}
        nesting = {name: parents for name, parents in found.items() if parents}
        if nesting:
            shown = ", ".join(f"{name} %in% {'*'.join(parents)}" for name, parents in nesting.items())
            warn(f"A nesting structure was detected in the fitted model: {shown}.")
        return nesting

    def _evaluated(self, cells: Cells) -> Grid:
        options, model = self.options, self.model
        found = response_scale(model.data.design)
        transformation = named_scale(options.tran) if options.tran else found and found[0]
        firsts = {name: take(self.levels[name], slice(1)) for name in self.nuisance}
        whole = cells.within(Cells.crossing(firsts))
        grid = model.grid(whole, transformation)
        if self.nuisance:
            grid = self._over_nuisance(grid, whole)
        if options.df is not None:
            estimates = replace(grid.functions.estimates, df=number(options.df, "df", 1e-8))
            grid = replace(
                grid, functions=replace(grid.functions, estimates=estimates), df_method="user-specified"
            )
        if (
            options.regrid is not None
            and match_option(options.regrid, "regrid", ("response", "none")) != "none"
        ):
            if self.nuisance:
                raise InputError("'regrid' needs the whole grid, so it cannot go with 'nuisance'.")
            return grid.on_response_scale()
        return grid

    def _over_nuisance(self, grid: Grid, cells: Cells) -> Grid:
        """A factor that only adds to the linear predictor shifts every cell by the same average."""
        if grid.terms is None:
            raise InputError(
                "These predictions are not linear in the estimates, so 'nuisance' does not apply."
            )
        is_equal = match_option(self.options.wt_nuis, "wt_nuis", ("equal", "proportional")) == "equal"
        rows, constants = grid.functions.rows, grid.functions.constants
        for name in self.nuisance:
            own = Cells.crossing({name: self.levels[name]})
            weights = np.ones(own.count)
            if not is_equal:
                weights = self._tally(own.levels).at(own.codes, own.count)
            shifts = weights / weights.sum() - np.eye(1, own.count)[0]
            found = self.model.grid(cells.take(np.zeros(1, np.intp)).within(own)).functions
            moved = found.combined(np.kron(np.eye(len(found) // own.count), shifts))
            moved = moved.take(np.arange(len(rows)) // cells.count)
            rows, constants = rows + moved.rows, constants + moved.constants
        names = [name for name in grid.cells.names if name not in self.nuisance]
        return replace(
            grid,
            cells=grid.cells.take(np.arange(len(rows)), names),
            functions=replace(grid.functions, rows=rows, constants=constants),
            averaged=(f"{len(self.nuisance)} nuisance factors",),
        )

    def _finished(self, grid: Grid, tally: Tally, nesting: Mapping[str, tuple[str, ...]]) -> Grid:
        undefined = ~np.isfinite(grid.functions.rows).all(axis=1) | ~np.isfinite(grid.functions.constants)
        if undefined.all() and self.options.regrid is None and self.options.at:
            raise InputError(
                f"The model's terms are not defined at the values of {listing(list(self.options.at))}."
            )
        counts, levels = self._counts(tally, grid.cells, self._counted), dict(grid.cells.levels)
        for name in levels.keys() & (self.options.at or {}):
            if self.variables[name].is_factor and isinstance(levels[name], Numeric):
                # R shows the chosen levels of factor(x) as text.
                levels[name] = named_levels(level_labels(levels[name]))
        return replace(grid, cells=replace(grid.cells, levels=levels), counts=counts, nesting=nesting)


def _kept(options: GridOptions, names: Sequence[str]) -> tuple[float, tuple[str, ...]]:
    """Up to how many values a number keeps them all, and the numbers that keep them anyway."""
    keep = options.cov_keep
    words = as_names(str(keep) if isinstance(keep, int) else keep, "cov_keep")
    kept = tuple(word for word in words if word in names or not word.isdigit())
    check_names(kept, names, "cov_keep")
    most = max((int(word) for word in words if word not in kept), default=0)
    return math.inf if options.cov_reduce is False else most, kept


def _levels(model: Model, variable: Variable, options: GridOptions, spread: bool) -> Value:
    reduce = options.cov_reduce
    if isinstance(reduce, Mapping):
        check_names(reduce, names_read(model.data, model.nodes), "cov_reduce")
        reduce = reduce.get(variable.name)
    if not (reduce is None or isinstance(reduce, bool) or callable(reduce)):
        raise InputError(
            "'cov_reduce' must be a function such as np.median, a dict of them by name, or False."
        )
    if variable.levels is not None:
        return variable.levels
    assert variable.mean is not None
    if isinstance(variable.mean, Matrix):
        return variable.mean
    if callable(reduce):
        return variable.numbers(_reduced(model.data, variable.name, reduce))
    return variable.numbers(_around(model, variable)) if spread else variable.mean


def _around(model: Model, variable: Variable) -> Floats:
    """The mean less and plus one, as in R, unless that is out of scale or crosses zero."""
    assert variable.mean is not None
    mean, spread = float(variable.mean.values[0]), model.spread(variable.name)
    reach = float(np.clip(1, spread / 1e4, spread * 1e3))
    if 0 < mean <= reach and model.extent(variable.name).low >= 0:
        reach = mean / 2
    return np.array([mean - reach, mean + reach])


def _reduced(data: FormulaData, name: str, reduce: Callable[..., object]) -> Floats:
    if data.is_partitioned:
        needs_all_rows("A function in 'cov_reduce'")
    numbers = np.array(array_of(column_of(name, data)), dtype=float)
    found = call_supplied(reduce, "cov_reduce", "a column of numbers", numbers[~np.isnan(numbers)])
    return np.unique(numbers_in(found, "cov_reduce"))
