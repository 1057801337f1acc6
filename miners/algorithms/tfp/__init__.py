"""Apriori-TFP and its methods for very frequent items (Coenen and Leng, 2002, doi:10.1007/3-540-45681-3_9)."""

from miners.algorithms.tfp.methods import apriori_tfp

__all__ = ["apriori_tfp"]
