"""Numbers in, text or HTML out."""
