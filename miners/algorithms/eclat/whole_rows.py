"""The rows that no other row contains. At a minimum count of 1 they need no search.

They are the maximal sets, and those of them that occur once are the closed sets with a count of 1. A search would
have to carry every item of every row along to find them.
"""

import time

import numpy as np

from miners.core.query import Query
from miners.runtime.arrays import Int32s, Int64s, Words
from miners.runtime.hashing import SPREAD
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper, kernel
from miners.runtime.sorting import lower_bound
from miners.runtime.threads import run_tasks, weighted_spans
from miners.structures.estimate import Alarm, require_time
from miners.structures.inverted_index import InvertedIndex, build_index

_TESTS_PER_CALL = 4_000_000


def uncontained_rows(query: Query) -> Int64s:
    """For the first of the equal rows that no longer row contains, how many they are. For other rows, 0.

    >>> from miners.core.query import prepare
    >>> uncontained_rows(prepare([["a"], ["a", "b"], ["c"], ["a", "b"], []], None, 1, None, 1)).tolist()
    [0, 2, 1, 0, 0]
    """
    data, alarm, seconds = query.data, Alarm(), list[float]()
    index = build_index(data.offsets, data.items, data.item_counts, 0)
    rows = np.flatnonzero(np.diff(data.offsets))
    signatures, repeats = np.zeros(len(data), np.uint64), np.zeros(len(data), np.int64)
    item_bits = np.uint64(1) << (np.arange(data.n_items, dtype=np.uint64) * SPREAD >> np.uint64(58))
    signatures[rows] = np.bitwise_or.reduceat(item_bits[data.items], data.offsets[rows])
    n_tests = data.item_counts[data.items[data.offsets[rows + 1] - 1]]
    tasks = weighted_spans(np.concatenate([[0], n_tests.cumsum()]), _TESTS_PER_CALL)
    np.random.default_rng(0).shuffle(tasks)  # so that the first ones are a fair sample

    def test(span: tuple[int, int]) -> None:
        started = time.thread_time()
        _count_repeats(data.offsets, data.items, signatures, index, rows[slice(*span)], repeats)
        seconds.append(time.thread_time() - started)
        if alarm.rings():
            require_time([each * len(tasks) / query.threads for each in seconds], "raise min_support or min_count")

    run_tasks(test, tasks, query.threads, "comparing rows")
    return repeats


@helper
def _contains(offsets: Int64s, items: Int32s, other: int, row: int) -> bool:
    place, end = offsets[other], offsets[other + 1]
    for entry in range(offsets[row], offsets[row + 1]):
        place = lower_bound(items, place, end, items[entry])
        if place == end or items[place] != items[entry]:
            return False
    return True


@kernel
def _count_repeats(
    offsets: Int64s, items: Int32s, signatures: Words, index: InvertedIndex, rows: Int64s, repeats: Int64s
) -> None:
    """Compare each row with those that have its rarest item. A signature has a bit for each item, by a hash."""
    for row in rows:
        rarest = items[offsets[row + 1] - 1]
        length = offsets[row + 1] - offsets[row]
        signature = signatures[row]
        for place in range(index.starts[rarest], index.starts[rarest + 1]):
            other = index.rows[unsigned(place)]
            if signatures[unsigned(other)] & signature == signature and _contains(offsets, items, other, row):
                if other < row or offsets[other + 1] - offsets[other] > length:
                    repeats[row] = 0
                    break
                repeats[row] += 1
