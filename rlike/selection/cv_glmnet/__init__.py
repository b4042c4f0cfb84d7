"""Cross-validation of glmnet paths."""
