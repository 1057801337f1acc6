"""What the FP-tree and the P-tree share: the common prefixes of rows, and counting the items along them."""
