"""R's formula language, from text to terms. Nothing here sees data."""
