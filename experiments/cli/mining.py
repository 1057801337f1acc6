"""What `itemsets` and `rules` have in common: the miner's options, and the checks and remarks around a run."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import miners
from miners import datasets
from miners.algorithms import ALGORITHMS, Algorithm
from miners.core.display import counted
from miners.errors import InputError
from miners.experiments.cli import overwriting
from miners.experiments.cli.declaring import OptionGroup, under_heading
from miners.experiments.cli.options import FileOptions, MaxLen, Threads
from miners.experiments.cli.terminal import note, option_name, with_option_names

if TYPE_CHECKING:
    from miners import Itemsets, Transactions

_threshold, _method = under_heading("Thresholds"), under_heading("Method")


@dataclasses.dataclass
class Mining(OptionGroup):
    """The choice of a miner, and its keywords."""

    min_support: Annotated[float | None, _threshold("The least share of the rows, such as 0.01.")] = None
    min_count: Annotated[int | None, _threshold("The least number of rows, instead.")] = None
    max_support: Annotated[float | None, _threshold("Look for rare items: those below this support.")] = None
    max_len: MaxLen = None
    threads: Threads = None
    algorithm: Annotated[str | None, _method("One of ours in `miners algorithms`.", show_default="mine")] = None
    kind: Annotated[str | None, _method("mine: frequent, closed or maximal sets.")] = None
    common: Annotated[int | None, _method("tfp-1 to tfp-3: the number of common items.")] = None
    step: Annotated[float | None, _method("inverse-adaptive, inverse-hill-climbing: the first step.")] = None
    beta: Annotated[float | None, _method("msapriori: an item's minimum as a share of its support.")] = None
    common_support: Annotated[float | None, _method("rsaa: the support from which an item is common.")] = None
    min_relative_support: Annotated[float | None, _method("rsaa: the least relative support.")] = None
    min_similarity: Annotated[float | None, _method("min-hashing: the least Jaccard similarity.")] = None
    scheduler: Annotated[str | None, _method("Mine a folder of files on Dask: an address, or local.")] = None

    def has_threshold(self) -> bool:
        return bool({"min_support", "min_count", "max_support", "min_similarity"} & self.keywords().keys())

    def keywords(self) -> dict[str, Any]:
        return {name: value for name, value in super().keywords().items() if name not in ("algorithm", "scheduler")}

    def chosen(self) -> Algorithm:
        """The algorithm that was named, or else the one that the thresholds call for."""
        if self.scheduler and self.algorithm:
            raise InputError("--scheduler has a method of its own, for frequent or sporadic sets: drop --algorithm")
        implied = (
            "inverse" if self.max_support is not None else "mine" if self.min_similarity is None else "min-hashing"
        )
        if (name := self.algorithm or implied) not in ALGORITHMS:
            raise InputError(f"--algorithm must be one of {', '.join(ALGORITHMS)}, not {name!r}")
        return ALGORITHMS[name]


def check_keywords(function: Callable[..., Any], keywords: Iterable[str], what: str) -> None:
    """Refuse an option that would otherwise be ignored."""
    if unused := set(keywords) - inspect.signature(function).parameters.keys():
        raise InputError(f"{option_name(min(unused))} does not apply to {what}")


def read_data(source: str, seed: int, reading: FileOptions, out: Path | None = None) -> "Transactions":
    """The data of a file or a name, with a line on how it was read. It is refused if it was piped in from `out`."""
    from miners.datasets.loading import is_file

    if not is_file(source):
        data = datasets.resolve(source, seed, **reading.keywords())
        note(f"Loaded {source}: {counted(len(data), 'row')}, {counted(data.n_items, 'item')}.")
        return data
    from miners.datasets.reading import read_described

    described = read_described(source, **reading.keywords())
    note(described.summary)
    if out and (source == "-" or Path(source).is_fifo()):
        overwriting.check_not_piped_from(out, described.data, reading.keywords())
    return described.data


@dataclasses.dataclass
class MiningJob:
    """One command's data and miner."""

    source: str
    seed: int
    reading: FileOptions
    mining: Mining
    _out: Path | None = None

    @functools.cached_property
    def data(self) -> "Transactions":
        """Read on first use."""
        if self.mining.scheduler:
            raise InputError("--scheduler needs a threshold, and cannot count, explain or look for rare consequents")
        return read_data(self.source, self.seed, self.reading, self._out)

    def check_output(
        self,
        out: Path | None,
        kind: str | None,
        others: Iterable[Path | None] = (),
        inputs: Iterable[str | Path | None] = (),
    ) -> None:
        """Refuse, before the work, an `out` that cannot hold this `kind` of result, and outputs that would destroy
        the data, the further `inputs` or each other."""
        if out and kind:
            from miners.datasets.export.writing import check_target

            check_target(out, kind)
        overwriting.check_outputs([out, *others], [self.source, *inputs])
        self._out = out

    def mine(self, keywords: dict[str, Any]) -> Any:
        """Run the chosen miner."""
        algorithm = self.mining.chosen()
        if self.mining.scheduler:
            return self._mine_on_cluster(self.mining.scheduler, keywords)
        self.announce(keywords)
        return algorithm.run(self.data, **keywords)

    def announce(self, keywords: dict[str, Any]) -> None:
        """Check the keywords for the chosen miner, read the data, and say which settings were not the user's own."""
        algorithm = self.mining.chosen()
        check_keywords(algorithm.function, keywords.keys() & vars(self.mining), f"the algorithm {algorithm.name}")
        if contrary := [name for name, value in algorithm.fixed.items() if keywords.get(name, value) != value]:
            raise InputError(f"{option_name(contrary[0])} contradicts --algorithm {algorithm.name}")
        _ = self.data  # its line comes first
        assumed = [f"{option_name(name)} {value}" for name, value in algorithm.defaults.items() if name not in keywords]
        if algorithm.name != "mine":
            note(with_option_names(f"Using {' '.join([algorithm.name, *assumed])}: {algorithm.family.value}."))

    def suggest_supports(self) -> None:
        from miners.experiments.cli.suggestions import suggest_supports

        if not self.mining.scheduler:
            suggest_supports(self.data, self.mining.max_len, self.mining.threads)

    def offer_thresholds(self, *outputs: Path | None) -> None:
        """Stand in for a run that has no threshold. That is a failure if a file was asked for."""
        print(f"Choose a threshold for these {counted(len(self.data), 'row')}.")
        self.suggest_supports()
        if any(outputs):
            raise InputError("nothing was written: give min_support or min_count")

    def _mine_on_cluster(self, scheduler: str, keywords: dict[str, Any]) -> "Itemsets":
        from miners.experiments.cluster import connect

        check_keywords(miners.mine_partitioned, keywords, "--scheduler")
        parts = datasets.partitions(self.source, **self.reading.keywords())
        with connect(scheduler) as client:
            sets = miners.mine_partitioned(parts, client, **keywords)
        note(f"Read {counted(len(parts), 'file')}: {counted(sets.n_rows, 'row')}.")
        return sets


def print_remainder(total: int, shown: int, noun: str, out: Path | None) -> None:
    if total > shown > 0:
        print(f"... and {total - shown:,} more." + ("" if out else " --show N prints more, and -o FILE writes all."))
    if out:
        note(f"Wrote {counted(total, noun)} to {out}.")
