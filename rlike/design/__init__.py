"""From the user's data to blocks of the model matrix."""
