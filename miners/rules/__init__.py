"""Association rules: generating, measuring, searching for and judging them.

Every rule comes from one generator, which splits itemsets and looks up the counts of the two sides.

result       `Rules`; `table` holds its sides, `measures` its columns, and `plot` draws it
criteria     what a user can ask for, checked and converted
generate     the generator; `splits` is its kernel
lookup       finding a set's count by one word
subsets      counting the subsets that a family of itemsets lacks
redundancy   trivial and unproductive rules
best         the top k of a stream of rules
search       `find_rules` and `rare_rules`
constrained  mining only the itemsets that they need, in the rows that `projection` picks
statistics   p-values and intervals; `space` gives the number of tests
evidence     `explain_rule`
"""
