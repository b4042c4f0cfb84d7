"""Regressions with absorbed fixed effects, as in R's fixest."""
