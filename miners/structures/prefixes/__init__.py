"""What the FP-tree and the P-tree share: the common prefixes of rows, and counting the items along them.

trie     the prefix tree of weighted rows
initial  a run's first tree, timed and sized
masks    sets of the first 64 items as words
tally    counting the items that occur with one item
"""
