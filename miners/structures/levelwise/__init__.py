"""Apriori's search, one length at a time: a driver, and the counters that it can run on.

driver      the passes; `candidates` joins and prunes
minimums    a minimum count for each item
counter     what the driver asks of a counter
counting    the inverted-index counter, with its kernels in `pair_sweep`, `intersections` and `projection`
scanning    the hash-tree counter, with its kernels in `hash_tree` and `trimming`
"""
