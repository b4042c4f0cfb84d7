"""R's number formatting and table layout."""
