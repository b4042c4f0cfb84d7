"""The fitters."""
