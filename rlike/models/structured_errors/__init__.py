"""lme and gls: linear models whose errors may be correlated, or unequal in variance."""
