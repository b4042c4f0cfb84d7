"""The checks of a fit, as methods that lm and glm share."""

from rlike.inference.regression import Regression


class Diagnostics(Regression):
    """Influence measures, tidy tables and plots."""
