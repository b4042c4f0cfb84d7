"""The call that made a result, in the user's words and R's spelling."""
