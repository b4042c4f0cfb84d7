"""Two-stage least squares and design-based standard errors, as in R's AER and estimatr."""
