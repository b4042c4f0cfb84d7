"""Tables of counts, and tests that need no model."""
