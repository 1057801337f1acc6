"""What every input is turned into first."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from miners.runtime.arrays import Ints


class Encoded(NamedTuple):
    """Row `r` holds `codes[offsets[r]:offsets[r + 1]]`, which index `labels`. Negative codes are padding."""

    offsets: Ints
    codes: Ints
    labels: Sequence[Hashable]
