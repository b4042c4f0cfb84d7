"""Arrays in, arrays out: the triangle, distributions, R's random stream and compiled kernels."""
