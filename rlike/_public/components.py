from rlike.generics.components import (
    MSEP,
    R2,
    RMSEP,
    Yloadings,
    Yscores,
    biplot,
    explvar,
    loading_weights,
    loadings,
    scores,
    screeplot,
    selectNcomp,
)
from rlike.models.components.entry import pcr, plsr
from rlike.models.components.principal import prcomp
from rlike.models.neighbours import knn_reg
from rlike.plots.component_maps import corrplot, loadingplot, scoreplot
from rlike.plots.components import coefplot, predplot, validationplot
from rlike.plots.shrinkage_factors import shrinkageplot

__all__ = [
    "MSEP",
    "R2",
    "RMSEP",
    "Yloadings",
    "Yscores",
    "biplot",
    "coefplot",
    "corrplot",
    "explvar",
    "knn_reg",
    "loading_weights",
    "loadingplot",
    "loadings",
    "pcr",
    "plsr",
    "prcomp",
    "predplot",
    "scoreplot",
    "scores",
    "screeplot",
    "selectNcomp",
    "shrinkageplot",
    "validationplot",
]
