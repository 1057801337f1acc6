"""Min-hashing (Cohen and others, 2001). `pairs` has the steps, and `kernels` their loops."""

from miners.algorithms.min_hashing.pairs import similar_pairs

__all__ = ["similar_pairs"]
