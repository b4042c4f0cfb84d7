"""Readers for text tables and for R's own data files."""
