"""saveRDS and readRDS. The format of a saved fit is in docs/saving.md."""
