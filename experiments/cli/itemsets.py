"""The command `itemsets`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

import miners
from miners import datasets
from miners.core.display import counted, set_text
from miners.errors import InputError
from miners.experiments.cli.mining import Mining, Run, check_keywords, print_remainder
from miners.experiments.cli.options import Data, Limits, Out, Reading, Seed, Show, with_options
from miners.experiments.cli.terminal import figure, print_rows

if TYPE_CHECKING:
    from miners import Itemsets


@with_options(mining=Mining, reading=Reading, limits=Limits)
def itemsets(
    data: Data,
    mining: Mining,
    reading: Reading,
    limits: Limits,
    out: Out = None,
    show: Show = 20,
    min_len: Annotated[int, Option(min=1, help="The fewest items in an itemset.")] = 1,
    count_only: Annotated[bool, Option("--count-only", help="Count the sets by length and store none.")] = False,
    seed: Seed = 0,
) -> None:
    """Find the itemsets in a file or data set. -o also takes .dat, for FIMI's form."""
    run = Run(data, seed, reading, mining)
    if mining.chosen().makes_rules:
        raise InputError(f"{mining.algorithm} finds rules: use `miners rules`")
    if count_only and (out or mining.algorithm):
        raise InputError("--count-only goes with neither --out nor --algorithm")
    run.check_output(out, "itemsets")
    if not mining.has_threshold():
        return run.offer_thresholds(out)
    if count_only:
        return _print_counts(run, min_len)

    sets = run.mine(mining.keywords())
    if min_len > 1:
        sets = sets.select(sets.lengths() >= min_len)
    if out:
        datasets.write(sets, out, mining.threads)
    print(f"Found {counted(len(sets), 'itemset')}." + (" The commonest:" if len(sets) > show > 0 else ""))
    if not len(sets):
        run.suggest_supports()
    elif show:
        _print_commonest(sets, show)
    print_remainder(len(sets), show, "itemset", out)


def _print_counts(run: Run, min_len: int) -> None:
    check_keywords(miners.count_itemsets, run.mining.keywords(), "--count-only")
    all_sizes = miners.count_itemsets(run.data, **run.mining.keywords())
    sizes = {length: size for length, size in all_sizes.items() if length >= min_len}
    print(f"Counted {counted(sum(sizes.values()), 'itemset')}.")
    print_rows(["length", "itemsets"], [[str(length), figure(size)] for length, size in sizes.items()], 0)


def _print_commonest(sets: "Itemsets", number: int) -> None:
    import numpy as np

    number = min(number, len(sets))
    candidates = np.flatnonzero(sets.counts >= np.partition(sets.counts, -number)[-number])
    rows = []
    for position in candidates[np.argsort(-sets.counts[candidates], kind="stable")[:number]].tolist():
        codes, count = sets.lists(position, position + 1)[1], int(sets.counts[position])
        rows.append([set_text(sets.labels[code] for code in codes), figure(count), figure(count / sets.n_rows)])
    print_rows(["itemset", "count", "support"], rows, 1)
