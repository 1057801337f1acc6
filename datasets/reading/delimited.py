"""CSV and its kin, in any layout. Arrow is loaded only where a file needs it, which FIMI's do not."""

import bisect
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from miners.core.display import counted
from miners.core.transactions import Transactions
from miners.datasets.reading.choosing import Candidate, Sign
from miners.datasets.reading.evidence.rows import row_candidates
from miners.datasets.reading.evidence.sample import Sample
from miners.datasets.reading.evidence.separators import COMMENT_MARKS
from miners.datasets.reading.fimi import read_numbers
from miners.datasets.reading.first_lines import FEWEST_LINES, FIRST_LOOK_BYTES, FirstLines
from miners.datasets.reading.options import WORD_FOR_SEPARATOR, Reading, ReadOptions
from miners.datasets.reading.splitting import Dialect
from miners.datasets.reading.text import TextBlocks
from miners.inputs.notes import Notes

if TYPE_CHECKING:
    from miners.datasets.reading.cells import Cells

_CLOSE_LOOK_BYTES = 1 << 17
_OPTIONS_ON_CELLS = {"transaction", "item", "columns", "ignore", "footer"}


class DelimitedFile:
    """A `Source` of rows between separators. It keeps what it has split, as several readings may be tried."""

    def __init__(self, text: TextBlocks, first: FirstLines, given: ReadOptions) -> None:
        self._text, self._first = text, first
        self._takes_any_item = given.layout is not None and self._first.format != "spmf"
        self._samples: dict[tuple[Dialect, bool], Sample] = {}
        self._cells: dict[Dialect, Cells] = {}
        if len(self._first.dialects) > 1:
            text.keep_if_needed()

    def candidates(self, options: ReadOptions, is_close_look: bool) -> Iterator[Candidate]:
        dialects = self._dialects(options)
        for dialect in dialects:
            word = WORD_FOR_SEPARATOR.get(chr(dialect.separator), chr(dialect.separator))
            split = Candidate({"separator": word})
            if len(dialects) > 1:
                sign = Sign(0, f"each {word} may part two cells")
                split &= Candidate({}, f"split at each {word}", (sign,), is_guess=word == "space")
            sample = self._sample(dialect, options, is_close_look) or self._sample(dialect, options, True)
            format = options.format or self._first.format
            for candidate in row_candidates(sample, options, format, self._first.has_numbers(dialect)):
                yield candidate & split

    def read(self, options: ReadOptions) -> Reading:
        dialect, notes = self._dialects(options)[0], Notes()
        separator, has_numbers = chr(dialect.separator), self._first.has_numbers(dialect)
        sample = self._sample(dialect, options, is_close_look=False)
        if self._first.n_comments:
            notes.add(f"skipped {counted(self._first.n_comments, 'comment')}", is_surprise=False)
        if separator == " " and not has_numbers and max(map(len, sample.rows), default=0) > 1:
            notes.add("split at spaces", is_surprise=False)
        if has_numbers and self._is_all_items(options) and (rows := read_numbers(self._text)):
            return Reading(Transactions.unchecked(*rows), "baskets", notes, separator=separator)

        from miners.datasets.reading.cells import read_cells
        from miners.datasets.reading.rows import SplitFile, read_rows

        if dialect not in self._cells:
            self._cells = {dialect: read_cells(self._text, dialect)}
        cells = self._cells[dialect]
        reading = read_rows(SplitFile(cells, sample, has_numbers, self._takes_any_item), options, notes)
        return replace(reading, separator=separator if len(cells.codes) > len(cells) else None)

    def _dialects(self, options: ReadOptions) -> list[Dialect]:
        return [dialect for dialect in self._first.dialects if options.separator in (None, chr(dialect.separator))]

    def _is_all_items(self, options: ReadOptions) -> bool:
        """Whether every cell is an item, and the text can be read again should one prove to be no number."""
        takes_all_rows = not options.header and (options.skip or 0) < self._text.first_line
        takes_all_cells = options.layout == "baskets" and _OPTIONS_ON_CELLS.isdisjoint(options.keywords())
        return takes_all_rows and takes_all_cells and self._text.can_be_read_again

    def _sample(self, dialect: Dialect, options: ReadOptions, is_close_look: bool) -> Sample:
        if (dialect, is_close_look) not in self._samples:
            lines = self._text.first_lines(_CLOSE_LOOK_BYTES if is_close_look else FIRST_LOOK_BYTES, FEWEST_LINES)
            sample = Sample.of_text(lines, dialect, self._text.first_line)
            marks = COMMENT_MARKS if self._first.has_numbers(dialect) else ()
            is_data = [any(row) and not row[0].startswith(marks) for row in sample.rows]
            self._samples[dialect, is_close_look] = sample if all(is_data) else sample.where(is_data)
        sample = self._samples[dialect, is_close_look]
        return sample.below(bisect.bisect_right(sample.lines, options.skip or 0))
