"""Dask DataFrames: the in-memory code runs on each partition, and its results merge in a tree."""
