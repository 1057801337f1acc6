"""Apriori-TFP and its methods for very frequent items (Coenen and Leng, 2002, doi:10.1007/3-540-45681-3_9).

methods   `apriori_tfp`
ordering  the order of the items in the trees
ptree     the P-tree table
ttree     the T-tree and its candidates
passes    the passes over the table; `descent` has their kernels
etfp      Methods 1 and 2: all subsets of the common items
parts     Method 3: only those that the rules need
"""

from miners.algorithms.apriori_tfp.methods import apriori_tfp

__all__ = ["apriori_tfp"]
