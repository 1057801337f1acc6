"""Long files."""

import pyarrow as pa
import pyarrow.compute as pc

from miners.core.transactions import Transactions
from miners.datasets.reading.options import Reading, ReadOptions
from miners.inputs.grid import Grid
from miners.inputs.long import encode_long


def read_long(grid: Grid, options: ReadOptions) -> Reading:
    made = encode_long(grid, transaction=options.transaction, item=options.item)
    data = Transactions.of_conversion(made)

    def make_keys() -> object:
        return pc.binary_join_element_wise(*(pa.array(part).cast(pa.string()) for part in made.ids), "\0")

    return Reading(data, "long", list(data.notes), columns=made.columns, make_keys=make_keys)
