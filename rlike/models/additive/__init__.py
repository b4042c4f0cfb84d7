"""Generalized additive models, as in mgcv: Wood (2017), Generalized Additive Models, second edition."""
