"""lm and aov: linear models by least squares."""
