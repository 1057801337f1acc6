"""The data that every miner takes, and the result that it returns."""
