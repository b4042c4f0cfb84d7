"""R's number formatting and table layout."""

from rlike.rtext.coefmat import SIGNIF_LEGEND, coefficient_table, stars
from rlike.rtext.frames import frame_table
from rlike.rtext.layout import Table, Vector, format_columns, numeric_table, numeric_vector
from rlike.rtext.numbers import (
    NAN,
    as_character,
    as_nan,
    format_c,
    format_number,
    format_numbers,
    format_pval,
    format_pvals,
)
from rlike.rtext.rounding import round_to, signif, zapsmall
from rlike.rtext.strings import WIDTH, display_width, encode_string, format_strings, pad, strwrap

__all__ = [
    "NAN",
    "SIGNIF_LEGEND",
    "WIDTH",
    "Table",
    "Vector",
    "as_character",
    "as_nan",
    "coefficient_table",
    "display_width",
    "encode_string",
    "format_c",
    "format_columns",
    "format_number",
    "format_numbers",
    "format_pval",
    "format_pvals",
    "format_strings",
    "frame_table",
    "numeric_table",
    "numeric_vector",
    "pad",
    "round_to",
    "signif",
    "stars",
    "strwrap",
    "zapsmall",
]
