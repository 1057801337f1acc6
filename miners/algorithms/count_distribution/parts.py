"""The old names, until datasets/partitioned.py has moved."""

from miners.algorithms.count_distribution.partition import Loader as Loader
from miners.algorithms.count_distribution.partition import Partition

Part = Partition
