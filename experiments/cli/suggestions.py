"""What to say when there is no threshold, or no result: how many itemsets several supports would give."""

import time
from collections.abc import Iterator

import miners
from miners.core.display import counted
from miners.core.transactions import Transactions
from miners.errors import TooLargeError
from miners.experiments.cli.terminal import print_rows
from miners.thresholds import minimum_count

MOST_COUNTED = 1_000_000
_MOST_SECONDS = 2.0  # after which no lower support is tried
_LEAST_GROWTH = 2  # from one row of the table to the next
_SUPPORTS = [0.99, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3]
_SUPPORTS += [float(f"{digit}e-{power}") for power in range(1, 10) for digit in (5, 2, 1) if (digit, power) != (5, 1)]


def suggest_supports(data: Transactions, max_len: int | None, threads: int | None) -> None:
    if not data.n_items:
        print("The data holds no items.")
        return
    best = int(data.item_counts[0])
    print(f"The best support is {best / len(data):.4g}: the commonest item is in {counted(best, 'row')}.")
    print_rows(["--min-support", "--min-count", "frequent itemsets"], list(_rows(data, best, max_len, threads)), 0)


def _rows(data: Transactions, best: int, max_len: int | None, threads: int | None) -> Iterator[list[str]]:
    # Of the supports that come to the same count, the highest stands for all.
    support_by_count = {minimum_count(len(data), support, None): support for support in reversed(_SUPPORTS)}
    counts = sorted((count for count in support_by_count if count <= best), reverse=True)
    shown, deadline = 0, None
    for count in counts:
        threshold = [f"{support_by_count[count]:g}", f"{count:,}"]
        try:
            sizes = miners.count_itemsets(
                data, min_count=count, max_len=max_len, threads=threads, stop_above=MOST_COUNTED
            )
        except TooLargeError:
            yield [*threshold, f"over {MOST_COUNTED:,}"]
            return
        deadline = deadline or time.monotonic() + _MOST_SECONDS  # the first count may have had to compile
        total, is_last = sum(sizes.values()), count == counts[-1] or time.monotonic() > deadline
        if total >= _LEAST_GROWTH * shown or (is_last and total > shown):
            shown = total
            yield [*threshold, f"{total:,}"]
        if is_last:
            return
