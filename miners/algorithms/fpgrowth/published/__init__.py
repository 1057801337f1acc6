"""FP-growth as Han, Pei and Yin describe it: `fp_tree` builds a tree, and `growth` mines it.

Conditional trees keep the items in the order of the first tree.
"""
