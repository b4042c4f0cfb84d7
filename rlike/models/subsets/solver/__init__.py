"""Searches for the subsets of columns with the least residual sum of squares. Start at `search`."""
