"""The miners. Each takes a `Query` apart from its own options, and returns `Itemsets`."""
