"""glmnet: from its arguments to a fitted path. The solvers are in rlike.numerics.elastic_net."""
