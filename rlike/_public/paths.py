from rlike.models.paths.bayes import bayes_lm
from rlike.models.paths.bridge import bridge
from rlike.models.paths.conversion import convert_lambda
from rlike.models.paths.lars import lars
from rlike.models.paths.ridge import lm_ridge, select
from rlike.selection.cv_lars import cv_lars, plotCVLars

__all__ = ["bayes_lm", "bridge", "convert_lambda", "cv_lars", "lars", "lm_ridge", "plotCVLars", "select"]
