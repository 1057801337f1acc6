"""FP-growth (Han, Pei and Yin, 2000): a depth-first search through conditional FP-trees.

driver      `fpgrowth`, its tasks and threads
linked      the initial tree
wide        conditional trees of over 64 items
packed      smaller conditional trees
search      the kernel that grows patterns
published/  the algorithm as the paper has it: start here
"""

from miners.algorithms.fpgrowth.driver import fpgrowth

__all__ = ["fpgrowth"]
