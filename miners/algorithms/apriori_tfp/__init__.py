"""Apriori-TFP and its methods for very frequent items (Coenen and Leng, 2002, doi:10.1007/3-540-45681-3_9).

methods      `apriori_tfp`
ordering     the order of the items in the trees
passes       the T-tree grows level by level; `ttree` makes its candidates
second_tree  Method 3: only those subsets of the common items that the rules need
published/   the counting as the paper has it: start here
tuned        our counting, with its table in `ptree` and its kernels in `descent` and `etfp`
"""

from miners.algorithms.apriori_tfp.methods import apriori_tfp

__all__ = ["apriori_tfp"]
