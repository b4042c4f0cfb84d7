"""regsubsets: the best subsets of a model matrix's columns."""
