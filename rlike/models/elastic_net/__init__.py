"""glmnet and cv_glmnet: elastic-net paths and their cross-validation."""
