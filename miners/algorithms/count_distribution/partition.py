"""A partition as a worker holds it, and the census of all of them that the client starts from."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from miners.algorithms.count_distribution.tasks import Future, total
from miners.core.query import as_transactions
from miners.core.transactions import Transactions
from miners.errors import InputError
from miners.labels import Labels
from miners.runtime.arrays import Int32s

if TYPE_CHECKING:
    from distributed import Client

Loader = Callable[[], Any]  # returns a Partition, or any data that a miner takes

_BYTES_PER_LABEL = 70


@dataclass(frozen=True)
class Partition:
    data: Transactions
    file: str | None = None
    read_as: dict[str, object] = field(default_factory=dict)  # what must be alike in all the files, by option
    keys: Any = None  # in the long layout, an Arrow text for each basket: its other items may be in another one

    def __sizeof__(self) -> int:
        """Dask moves partitions to disk by this figure."""
        keys_size: int = 0 if self.keys is None else self.keys.nbytes
        return self.data.offsets.nbytes + self.data.items.nbytes + keys_size + _BYTES_PER_LABEL * self.data.n_items

    def codes_in(self, labels: Labels, as_text: bool) -> Int32s:
        """The position in `labels` of each of this partition's items, or -1."""
        position = {label: code for code, label in enumerate(labels)}
        own = map(str, self.data.labels) if as_text else self.data.labels
        return np.array([position.get(label, -1) for label in own], np.int32)


def load_partition(loader: Loader) -> Partition:
    loaded = loader()
    return loaded if isinstance(loaded, Partition) else Partition(as_transactions(loaded))


class _ReadingChoice(NamedTuple):
    value: object
    file: str | None


@dataclass(frozen=True)
class Census:
    n_rows: int
    counts: Counter[Hashable]
    longest_row: int
    has_keys: bool
    from_files: bool
    read_as: dict[str, _ReadingChoice]
    as_text: bool = False  # whether each partition's labels stand here as their texts

    def __add__(self, other: "Census") -> "Census":
        for option in self.read_as.keys() & other.read_as.keys():
            ours, theirs = self.read_as[option], other.read_as[option]
            if ours.value != theirs.value:
                raise InputError(
                    f"{ours.file} was read with the {option} {ours.value!r}, but {theirs.file} with {theirs.value!r}; "
                    f"if the files are alike, give --{option}"
                )
        return Census(
            self.n_rows + other.n_rows,
            self.counts + other.counts,
            max(self.longest_row, other.longest_row),
            self.has_keys or other.has_keys,
            self.from_files and other.from_files,
            other.read_as | self.read_as,
        )


def take_census(client: "Client", partitions: list[Future]) -> Census:
    census: Census = total(client, client.map(_census_of, partitions, pure=False))
    kinds = set(map(type, census.counts))
    if not (census.from_files and str in kinds and len(kinds) > 1):
        return census
    # A file whose items happen to be all numbers has integer labels. Beside files of words, they are words too.
    counts: Counter[Hashable] = Counter()
    for label, count in census.counts.items():
        counts[str(label)] += count
    return replace(census, counts=counts, as_text=True)


def _census_of(partition: Partition) -> Census:
    data = partition.data
    return Census(
        len(data),
        Counter(dict(zip(data.labels, data.item_counts.tolist(), strict=True))),
        int(np.diff(data.offsets).max(initial=0)),
        partition.keys is not None,
        partition.file is not None,
        {option: _ReadingChoice(value, partition.file) for option, value in partition.read_as.items()},
    )
