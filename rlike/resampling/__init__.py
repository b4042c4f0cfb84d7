"""Folds, cross-validation, the bootstrap, and comparison on test data."""
