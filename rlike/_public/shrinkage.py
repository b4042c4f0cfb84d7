from rlike.models.elastic_net.entry import glmnet
from rlike.selection.cv_glmnet.entry import cv_glmnet

__all__ = ["cv_glmnet", "glmnet"]
