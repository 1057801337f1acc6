"""The default miner: Eclat's depth-first search, with LCM's ways to count and to find closed sets.

A node of the search is a set of items. Its *extensions* are the items that can be added to give a frequent set. Its
*projected database* has, for each extension, the rows that hold it and the set: as a bit set where intersecting is
cheaper (Eclat), and as a tid-list where reading those rows is (LCM's occurrence deliver). The search *branches* on
the extensions with smaller codes than the node's last item. An extension that is in all the rows is *perfect*: it
changes no count, so it is noted and not branched on.

api           `mine`, `count_itemsets` and `mine_batches`
search        the search loops
state         the arrays that they work on
root          the projected database of the empty set
intersecting  a child's projected database from bit sets
tid_lists     a child's projected database from a tid-list
subset_table  all the subsets of a node's first extensions at once
costs         which of these three is cheapest
cursor        one thread's place in the search, and random probes of what is left
runner        tasks and threads; `in_order` keeps their results in order
condensed     closed and maximal sets; `whole_rows` has those that need no search
batches       results that are handed over while the search runs
"""
