"""Least angle regression, ridge, bridge and their posterior, on a triangle or on wide data itself."""
