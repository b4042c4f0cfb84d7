"""Times to an event: survival curves, Cox models and parametric models."""
