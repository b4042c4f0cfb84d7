"""Scatterplot smoothers: local regression and smoothing splines."""
