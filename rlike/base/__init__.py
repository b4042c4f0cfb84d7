"""R's vectors, factors, distributions and random draws, for scripts."""
