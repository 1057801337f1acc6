"""Apriori's search, one length at a time: a driver, and the counters that it can run on."""
