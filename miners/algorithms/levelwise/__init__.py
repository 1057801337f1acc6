"""Apriori's search, one length at a time: a driver, and the counters that it can run on."""

from typing import cast

import numpy as np

# Numba compiles a helper once more for a literal argument, so counters that are passed to helpers start from this.
ZERO = cast(int, np.int64(0))
