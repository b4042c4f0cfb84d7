"""Lays results out as R's text, Markdown, LaTeX or HTML."""
