"""The miners. Each turns its arguments into a `Query`, and returns `Itemsets`.

depth_first/  `mine` and `count_itemsets`
levelwise/    the search that `apriori`, `apriori_inverse`, `msapriori` and `rsaa` share
partitioned/  that search on Dask
fpgrowth/     FP-growth
tfp/          Apriori-TFP; `prefixes/` is what these two trees share
minhash       `similar_pairs`

Shared by several:

index         the inverted index; `merged_rows` shrinks its bit sets
outline       from a depth-first search's records to `Itemsets`
estimate      refusing a hopeless search early
renumbering   another order of the items
per_thread    scratch space
"""
