"""lars, lm_ridge, bridge and bayes_lm."""
