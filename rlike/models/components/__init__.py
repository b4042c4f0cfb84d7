"""Principal components, and regression on derived directions: prcomp, pcr and plsr."""
