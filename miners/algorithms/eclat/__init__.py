"""The default miner: a depth-first search that picks bit sets or row lists afresh at every node.

A node is a set of items. Its *frame* lists the items that extend it to a frequent set and, for each, the rows that
hold both: as a bit set where intersecting is cheaper, and as a list where reading those rows is.

state      the arrays that the search works on
root       the frame of the empty set
costs      which form is cheaper
bit_sets   a child's frame from a bit set
row_lists  a child's frame from a list of rows
search     the search loops
runner     tasks, threads and growing the arrays
condensed  closed and maximal sets
api        `mine` and `count_itemsets`
"""
