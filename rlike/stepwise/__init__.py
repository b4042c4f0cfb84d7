"""Searches among the terms of any fit that has a likelihood."""
