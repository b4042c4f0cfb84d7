from rlike.design.files.delimited import read_csv, read_csv2, read_delim, read_table
from rlike.design.files.saved import load, readRDS

__all__ = ["load", "readRDS", "read_csv", "read_csv2", "read_delim", "read_table"]
