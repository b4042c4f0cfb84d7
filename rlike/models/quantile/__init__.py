"""rq: quantile regression."""
