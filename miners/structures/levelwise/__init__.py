"""Apriori's search, one length at a time: a driver, and the counters that it can run on.

driver      the passes; `candidates` joins and prunes, and `forecast` bounds what is to come
minimums    a minimum count for each item
counter     what the driver asks of a counter
counting    the inverted-index counter, with its kernels in `pair_sweep` and `intersections`
scanning    the hash-tree counter, with its kernels in `hash_tree` and `trimming`
"""

from typing import cast

import numpy as np

# Numba compiles a helper once more for a literal argument, so counters that are passed to helpers start from this.
ZERO = cast(int, np.int64(0))
