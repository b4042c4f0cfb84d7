from rlike.generics.page import report
from rlike.inference.modelsummary import modelsummary

__all__ = ["modelsummary", "report"]
