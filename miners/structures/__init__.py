"""What several algorithms share.

inverted_index  for each item, the rows that hold it; `merged_rows` shrinks its bit sets
bit_sets        counting, intersecting and packing bit sets of rows
pair_counts     counting pairs in a triangular array
distinct_rows   rows without repeats
levelwise/      Apriori's search, one length at a time, and its ways to count
prefixes/       the prefix tree behind the FP-tree and the P-tree
outline         from a depth-first search's records to `Itemsets`; `fimi_text` spells them as lines
estimate        the forecaster: from random estimates of a job's size or time to a bound that refuses it early
bounds          certain lower bounds on a result's size, which need no forecast
metering        counting the work of the algorithms as published
renumbering     another order of the items
"""
