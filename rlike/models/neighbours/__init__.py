"""knn_reg: regression by nearest neighbours."""
