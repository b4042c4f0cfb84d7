"""glm_nb: negative binomial regression with an estimated theta."""
