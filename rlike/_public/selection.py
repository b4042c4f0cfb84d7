from rlike.models.stagewise import stagewise
from rlike.selection.criteria import criteria
from rlike.selection.subsets.regsubsets import cv_regsubsets, regsubsets

__all__ = ["criteria", "cv_regsubsets", "regsubsets", "stagewise"]
