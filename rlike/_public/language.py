from rlike.design.missing import na_exclude, na_fail, na_omit, na_pass
from rlike.expressions.correlation import cor
from rlike.expressions.public_columns import bs, ns, poly, scale
from rlike.expressions.public_factors import (
    as_factor,
    contr_helmert,
    contr_poly,
    contr_SAS,
    contr_sum,
    contr_treatment,
    contrasts,
    cut,
    droplevels,
    factor,
    levels,
    ordered,
    relevel,
)

__all__ = [
    "as_factor",
    "bs",
    "contr_SAS",
    "contr_helmert",
    "contr_poly",
    "contr_sum",
    "contr_treatment",
    "contrasts",
    "cor",
    "cut",
    "droplevels",
    "factor",
    "levels",
    "na_exclude",
    "na_fail",
    "na_omit",
    "na_pass",
    "ns",
    "ordered",
    "poly",
    "relevel",
    "scale",
]
