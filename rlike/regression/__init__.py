"""What fits by weighted least squares share: influence, residual plots and sums of squares."""
