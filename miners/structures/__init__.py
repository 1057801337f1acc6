"""What several algorithms share.

inverted_index  for each item, the rows that hold it; `merged_rows` shrinks its bit sets
distinct_rows   rows without repeats
levelwise/      Apriori's search, one length at a time, and its ways to count
prefixes/       the prefix tree behind the FP-tree and the P-tree
outline         from a depth-first search's records to `Itemsets`
estimate        refusing a hopeless search early
bounds          certain lower bounds on a result's size
metering        counting the work of the algorithms as published
renumbering     another order of the items
"""
