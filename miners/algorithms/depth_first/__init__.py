"""The default miner: a depth-first search over bit sets and row lists."""
