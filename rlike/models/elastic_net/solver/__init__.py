"""Elastic-net paths by coordinate descent.

`problem` states the task and its answer, and is light. The rest loads numba, so import it on use:
`covariance` solves the Gaussian problem from a triangle, and `screening` solves the others on X itself.
"""
