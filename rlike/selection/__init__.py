"""Choosing and comparing models: search, cross-validation and resampling."""
