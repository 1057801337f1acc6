"""What every input is turned into first."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray

from miners.inputs.notes import Notes
from miners.runtime.arrays import Floats, Ints

IdColumns = tuple[NDArray[Any], ...]  # the parts of each row's ID; none if rows have only their numbers


class Encoded(NamedTuple):
    """Row `r` holds `codes[offsets[r]:offsets[r + 1]]`, which index `labels`. Negative codes are padding.

    >>> offsets, codes, labels = Encoded([0, 3, 4], [1, -1, 0, 1], ["jam", "tea"])
    >>> [labels[code] for code in codes[offsets[0] : offsets[1]] if code >= 0]
    ['tea', 'jam']
    """

    offsets: Ints
    codes: Ints
    labels: Sequence[Hashable]


class TableScheme(NamedTuple):
    """How a table's cells became items: enough to treat another table alike."""

    edges: Mapping[str, Floats | None]  # for each column that gave items, the edges between its bins if it was cut
    missing: str


@dataclass
class Conversion:
    """Encoded rows, and what is known of where they came from."""

    encoded: Encoded
    ids: IdColumns = ()
    notes: Notes = field(default_factory=Notes)
    scheme: TableScheme | None = None
    columns: list[Hashable] = field(default_factory=list)  # those in use, of a table or a long table
    cut_by_count: list[Hashable] = field(default_factory=list)  # a table's columns whose bins depend on the rows
