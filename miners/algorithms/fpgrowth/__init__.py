"""FP-growth (Han, Pei and Yin, 2000): a depth-first search through conditional FP-trees."""

from miners.algorithms.fpgrowth.driver import fpgrowth

__all__ = ["fpgrowth"]
