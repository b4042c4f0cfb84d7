from rlike.inference.modelsummary import modelsummary

__all__ = ["modelsummary"]
