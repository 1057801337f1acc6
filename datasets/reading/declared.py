"""Files that declare their columns, so that only their layout is left to tell."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from miners.datasets.reading.body import grid_of
from miners.datasets.reading.cells import Cells
from miners.datasets.reading.choosing import Candidate, Sign
from miners.datasets.reading.evidence.columns import column_candidates
from miners.datasets.reading.evidence.header import columns_of
from miners.datasets.reading.evidence.sample import Sample
from miners.datasets.reading.layouts import read_grid
from miners.datasets.reading.options import Reading, ReadOptions
from miners.errors import InputError
from miners.inputs.grid import Column, Grid
from miners.inputs.notes import Notes, listed

_SAMPLE_ROWS, _SAMPLE_CELLS = 2000, 10_000


def sample_rows(n_columns: int) -> int:
    return max(30, min(_SAMPLE_ROWS, _SAMPLE_CELLS // max(n_columns, 1)))


@dataclass
class DeclaredFile:
    """A `Source` of named columns."""

    grid: Grid
    first_rows: Grid
    is_table_format: bool = False  # as Weka's and Orange's are: only a sure sign of another layout counts
    notes: Notes = field(default_factory=Notes)

    @classmethod
    def of_cells(cls, cells: Cells, names: list[str], is_nominal: list[bool]) -> "DeclaredFile":
        def grid_over(rows: Cells) -> Grid:
            grid = grid_of(rows, names)

            def column_at(position: int) -> Column:
                return replace(grid.column_at(position), is_categorical=is_nominal[position])

            return replace(grid, column_at=column_at)

        return cls(grid_over(cells), grid_over(cells.rows(0, sample_rows(len(names)))), is_table_format=True)

    def candidates(self, options: ReadOptions, is_close_look: bool) -> Iterator[Candidate]:
        if options.possible_layouts() == ["table"]:
            yield Candidate({"layout": "table"})
            return
        used = self.first_rows.select(options.wanted_columns(), options.ignore)
        sample = Sample.of_grid(used)
        columns = columns_of(sample.below(1), sample.rows[0])
        found = list(column_candidates(sample.below(1), columns, True, replace(options, columns=None, ignore=None)))
        if self.is_table_format and "table" in options.possible_layouts():
            found = [candidate for candidate in found if candidate.score > 6 and not candidate.is_guess]
            found.append(Candidate({"layout": "table"}, "as a table", (Sign(4, "its format is one for tables"),)))
        if not found:
            raise InputError(f"no column of {listed(used.names)} lists several items: name one with --item")
        yield from found

    def read(self, options: ReadOptions) -> Reading:
        return read_grid(self.grid, options, self.notes)
