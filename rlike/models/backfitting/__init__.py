"""Additive models by backfitting, as in R's gam package."""
