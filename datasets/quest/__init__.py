"""Synthetic baskets by the QUEST method of Agrawal and Srikant, "Fast Algorithms for Mining Association Rules"."""
