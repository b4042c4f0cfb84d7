"""Ordered and unordered classes: polr and multinom."""
