"""From all the cells of delimited text to transactions, by options that leave nothing open."""

from typing import NamedTuple

from miners.core.transactions import Transactions
from miners.datasets.reading import baskets, footer, numbered
from miners.datasets.reading.body import grid_of, without_repeated_headers
from miners.datasets.reading.cells import Cells
from miners.datasets.reading.evidence.basket_cells import id_pattern
from miners.datasets.reading.evidence.header import column_names
from miners.datasets.reading.evidence.sample import Sample
from miners.datasets.reading.layouts import read_grid
from miners.datasets.reading.options import Reading, ReadOptions
from miners.inputs.encoded import Conversion
from miners.inputs.notes import Notes


class SplitFile(NamedTuple):
    cells: Cells
    sample: Sample  # from the first row that is not skipped
    is_numbered: bool
    takes_any_item: bool  # whether the user has said that the rows are baskets, whatever they hold


def read_rows(file: SplitFile, options: ReadOptions, notes: Notes) -> Reading:
    cells, comments = numbered.part_comments(file.cells) if file.is_numbered else (file.cells, file.cells.rows(0, 0))
    cells = cells.rows(int(cells.lines.searchsorted(options.skip or 0, "right")))
    if not len(cells):
        return Reading(Transactions.from_baskets([]), str(options.layout), notes)
    if options.format == "ibm" and options.layout == "long":
        return numbered.read_ibm(cells)

    header, sample = cells.row_texts(0) if options.header else [], file.sample.below(bool(options.header))
    if header:
        cells = without_repeated_headers(cells.rows(1 + (options.subheader or 0)), cells.rows(0, 1), notes)
    if options.footer is not None:
        cells = cells.rows(0, max(0, len(cells) - options.footer))

    if options.layout != "baskets" or options.item is not None:
        if options.footer is None:
            cells = footer.records_above_footer(cells, notes)
        if not header:
            notes.add("no header", is_surprise=False)
        return read_grid(grid_of(cells, header and column_names(header, sample)), options, notes)

    if options.footer is None and not file.is_numbered:
        cells = footer.baskets_above_footer(cells, notes, may_ask=not file.takes_any_item)
    pattern = None if options.transaction is None else id_pattern(sample)
    cells, ids = baskets.items_and_ids(cells, header, options, pattern)
    if file.is_numbered and not file.takes_any_item:
        numbered.require_numbers(cells)
    cells = baskets.without_padding_and_guards(cells, notes)
    rows = baskets.encode_cells(cells, may_have_unused_texts=cells is not file.cells)
    return Reading.of(Conversion(numbered.with_names(rows, comments), ids, notes), "baskets")
