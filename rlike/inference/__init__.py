"""Tests, intervals and diagnostics, shared by every model that they apply to."""
