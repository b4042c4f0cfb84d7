from rlike.expressions.correlation import cor
from rlike.expressions.public_columns import bs, na_omit, ns, poly, scale
from rlike.expressions.public_factors import (
    contr_helmert,
    contr_poly,
    contr_SAS,
    contr_sum,
    contr_treatment,
    contrasts,
    cut,
    droplevels,
    factor,
    ordered,
    relevel,
)

__all__ = [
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
    "na_omit",
    "ns",
    "ordered",
    "poly",
    "relevel",
    "scale",
]
