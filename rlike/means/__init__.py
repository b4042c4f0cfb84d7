"""What a fit says: marginal means, their contrasts, and effect plots. It knows no model by name."""
