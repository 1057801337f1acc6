"""The command `itemsets`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import miners
from miners import datasets
from miners.core.display import counted, set_text
from miners.errors import InputError, TooLargeError
from miners.experiments.cli.declaring import Option
from miners.experiments.cli.mining import Mining, MiningJob, check_keywords, print_remainder
from miners.experiments.cli.options import Data, FileOptions, Limits, Out, Seed, Show
from miners.experiments.cli.terminal import figure, note, print_rows

if TYPE_CHECKING:
    from miners import Itemsets

_COUNTS_PER_BLOCK = 1 << 20


def itemsets(
    data: Data,
    mining: Mining,
    reading: FileOptions,
    limits: Limits,
    out: Out = None,
    show: Show = 20,
    min_len: Annotated[int, Option(min=1, help="The fewest items in an itemset.")] = 1,
    count_only: Annotated[bool, Option("--count-only", help="Count the sets by length and store none.")] = False,
    seed: Seed = 0,
) -> None:
    """Find the itemsets in a file or data set. -o also takes .dat, for FIMI's form, and any size of result."""
    job = MiningJob(data, seed, reading, mining)
    if mining.chosen().makes_rules:
        raise InputError(f"{mining.algorithm} finds rules: use `miners rules`")
    if count_only and (out or mining.algorithm):
        raise InputError("--count-only goes with neither --out nor --algorithm")
    job.check_output(out, "itemsets")
    if not mining.has_threshold():
        return job.offer_thresholds(out)
    if count_only:
        return _print_counts(job, min_len)

    commonest = _Commonest(show)
    n_sets = _find(job, min_len, out, commonest)
    print(f"Found {counted(n_sets, 'itemset')}." + (" The commonest:" if n_sets > show > 0 else ""))
    if not n_sets:
        job.suggest_supports()
    elif show:
        print_rows(["itemset", "count", "support"], commonest.rows(), 1)
    print_remainder(n_sets, show, "itemset", out)


def _find(job: MiningJob, min_len: int, out: Path | None, commonest: "_Commonest") -> int:
    """Mine, write and return the number of sets. FIMI's form, and any result too large to hold, is streamed."""
    from miners.datasets.export import format_of
    from miners.structures.outline import without_shorter

    mining, algorithm = job.mining, job.mining.chosen()
    can_stream = out is not None and algorithm.function is miners.mine and not mining.scheduler
    if out and can_stream and format_of(out, "itemsets") == "fimi":
        return _stream(job, min_len, out, commonest)
    try:
        sets = without_shorter(job.mine(mining.keywords()), min_len)
    except TooLargeError:
        if not (out and can_stream and "data" in vars(job)):  # the data itself may have been too large
            raise
    else:
        if out:
            datasets.write(sets, out, mining.threads)
        commonest.offer(sets.n_rows, lambda: sets)
        return len(sets)
    note("The itemsets would not fit in memory, so they are written as they are found, in the order of the search.")
    return _stream(job, min_len, out, commonest)


def _stream(job: MiningJob, min_len: int, out: Path, commonest: "_Commonest") -> int:
    algorithm, keywords = job.mining.chosen(), job.mining.keywords()
    check_keywords(miners.mine, keywords, f"the algorithm {algorithm.name}")
    if keywords.get("kind", kind := algorithm.fixed.get("kind")) != kind and kind:
        raise InputError(f"--kind contradicts --algorithm {algorithm.name}")
    batches = miners.mine_batches(job.data, min_len=min_len, **algorithm.options(**keywords))
    batches.observer = commonest.offer
    return datasets.write(batches, out, job.mining.threads)


def _print_counts(job: MiningJob, min_len: int) -> None:
    check_keywords(miners.count_itemsets, job.mining.keywords(), "--count-only")
    all_sizes = miners.count_itemsets(job.data, **job.mining.keywords())
    sizes = {length: size for length, size in all_sizes.items() if length >= min_len}
    print(f"Counted {counted(sum(sizes.values()), 'itemset')}.")
    print_rows(["length", "itemsets"], [[str(length), figure(size)] for length, size in sizes.items()], 0)


class _Commonest:
    """The sets with the highest counts among all that are offered. Ties go by the canonical order."""

    def __init__(self, number: int) -> None:
        self._number = number
        self._best: list[tuple[int, int, list[int], list[str]]] = []  # negated count, length, codes, and the row

    def offer(self, highest_count: int, make: Callable[[], "Itemsets"]) -> None:
        """`make` is called only if a set with this count could be among them."""
        import numpy as np

        if not self._number or highest_count < self._least():
            return
        sets = make()
        for start in range(0, len(sets), _COUNTS_PER_BLOCK):
            counts = sets.counts[start : start + _COUNTS_PER_BLOCK]
            number = min(self._number, len(counts))
            rivals = np.flatnonzero(counts >= max(self._least(), np.partition(counts, -number)[-number]))
            for position in (start + rivals[np.argsort(-counts[rivals], kind="stable")[:number]]).tolist():
                codes, count = sets.lists(position, position + 1)[1].tolist(), int(sets.counts[position])
                row = [set_text(sets.labels[code] for code in codes), figure(count), figure(count / sets.n_rows)]
                self._best.append((-count, len(codes), codes, row))
            self._best = sorted(self._best)[: self._number]

    def rows(self) -> list[list[str]]:
        return [row for *_, row in self._best]

    def _least(self) -> int:
        return -self._best[-1][0] if len(self._best) == self._number else 0
