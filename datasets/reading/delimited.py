"""CSV and its kin, in any layout. Arrow is loaded only where a file needs it, which FIMI's do not."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from miners.core.display import counted
from miners.core.transactions import Transactions
from miners.datasets.reading.choosing import Candidate, Sign
from miners.datasets.reading.evidence.baskets import basket_candidates, id_pattern
from miners.datasets.reading.evidence.columns import column_candidates
from miners.datasets.reading.evidence.header import beginnings, column_names, records
from miners.datasets.reading.evidence.sample import Sample
from miners.datasets.reading.evidence.separators import COMMENT_MARKS, is_numbered, possible_dialects
from miners.datasets.reading.options import NO_LISTS, WORD_FOR_SEPARATOR, Reading, ReadOptions
from miners.datasets.reading.splitting import Dialect
from miners.datasets.reading.text import Text
from miners.errors import InputError
from miners.inputs.encoded import Conversion
from miners.inputs.names import TRANSACTION, is_named
from miners.inputs.notes import Notes

if TYPE_CHECKING:
    from miners.datasets.reading.cells import Cells

_FIRST_LOOK, _CLOSE_LOOK = 1 << 13, 1 << 17  # in bytes
_FEWEST_LINES, _LINES_FOR_SEPARATOR = 30, 100
_EXCELS_HINT = re.compile(r'"?sep=([ -~\t])"?')
_COMMENT = re.compile(r"#(?: [^\t;,|]*| .*[^\t;,|] .*|)[\t;,| ]*")  # "#1 seller" is an item
_JSON_OBJECT = re.compile(r'\[?\s*\{\s*"[^"]*"\s*:')
_IBM_LINE = re.compile(r"( [ \d]{9}\d|[ \d]{9}\d)( [ \d]{9}\d){2}\s*")
_SPMF_MARKS = ("@CONVERTED_FROM", "@ITEM=")


class DelimitedFile:
    """A `Source` of rows between separators."""

    def __init__(self, text: Text, format: str | None, given: ReadOptions) -> None:
        self._text, self._given, self._notes = text, given, Notes()
        self._separator = self._skip_preamble()
        lines = self._lines()
        if lines and lines[0].startswith("```"):
            raise InputError("the file starts with a Markdown code fence; remove the fences")
        if lines and given.separator is None and _JSON_OBJECT.match(lines[0]):
            raise InputError("this looks like JSON; if it has one object a line, give --format jsonl")
        if format is None and lines:
            format = (
                "spmf" if lines[0].startswith(_SPMF_MARKS) else "ibm" if all(map(_IBM_LINE.fullmatch, lines)) else None
            )
        self._format, self._is_numbered = format, is_numbered(lines, format)
        self._dialects = possible_dialects(lines, format, self._separator)
        self._samples: dict[tuple[Dialect, bool], Sample] = {}
        self._cells: dict[Dialect, Cells] = {}
        if len(self._dialects) > 1:
            text.keep_if_needed()

    def _lines(self) -> list[str]:
        lines = self._text.first_lines(_FIRST_LOOK, _FEWEST_LINES).decode().split("\n")
        return list(itertools.islice(filter(str.strip, lines), _LINES_FOR_SEPARATOR))

    def _skip_preamble(self) -> str | None:
        """Skip Excel's hint and the comments at the top. Returns the separator, if it is given or hinted at."""
        lines = self._text.first_lines(_FIRST_LOOK).decode().split("\n")
        hint = _EXCELS_HINT.fullmatch(lines[0])
        n_comments = sum(1 for _ in itertools.takewhile(_COMMENT.fullmatch, lines[bool(hint) :]))
        if self._given.skip is not None or not any(lines[bool(hint) + n_comments :]):
            n_comments = 0
        if n_comments:
            self._notes.add(f"skipped {counted(n_comments, 'comment')}", is_surprise=False)
        self._text.skip(bool(hint) + n_comments)
        return self._given.separator or (hint[1] if hint else None)

    def _sample(self, dialect: Dialect, options: ReadOptions, is_close_look: bool) -> Sample:
        if (dialect, is_close_look) not in self._samples:
            lines = self._text.first_lines(_CLOSE_LOOK if is_close_look else _FIRST_LOOK, _FEWEST_LINES)
            sample = Sample.of_text(lines, dialect, self._text.first_line)
            is_data = [
                any(row) and not (self._has_numbers(dialect) and row[0].startswith(COMMENT_MARKS))
                for row in sample.rows
            ]
            self._samples[dialect, is_close_look] = sample if all(is_data) else sample.where(is_data)
        sample = self._samples[dialect, is_close_look]
        return sample.below(sum(line <= (options.skip or 0) for line in sample.lines[:20]))

    def _has_numbers(self, dialect: Dialect) -> bool:
        return self._is_numbered and dialect.separator == ord(" ")

    def _dialects_for(self, options: ReadOptions) -> list[Dialect]:
        return [dialect for dialect in self._dialects if options.separator in (None, chr(dialect.separator))]

    def candidates(self, options: ReadOptions, is_close_look: bool) -> Iterator[Candidate]:
        dialects = self._dialects_for(options)
        for dialect in dialects:
            word = WORD_FOR_SEPARATOR.get(chr(dialect.separator), chr(dialect.separator))
            split = Candidate({"separator": word})
            if len(dialects) > 1:
                split &= Candidate(
                    {}, f"split at each {word}", (Sign(0, f"each {word} may part two cells"),), word == "space"
                )
            sample = self._sample(dialect, options, is_close_look)
            sample = sample if len(sample) else self._sample(dialect, options, is_close_look=True)
            yield from (candidate & split for candidate in self._candidates_of(sample, dialect, options))

    def _candidates_of(self, sample: Sample, dialect: Dialect, options: ReadOptions) -> list[Candidate]:
        layouts, has_numbers = options.possible_layouts(), self._has_numbers(dialect)
        if not len(sample) or (self._format == "ibm" and options.layout in (None, "long")):
            layout = {"layout": "long" if self._format == "ibm" else layouts[0]}
            return [Candidate(layout, signs=(Sign(8, "there is one way"),))]
        found: list[Candidate] = []
        if "baskets" in layouts and options.item is None and options.list_separator in (None, NO_LISTS):
            found += basket_candidates(sample, options, has_numbers)
            if options.transaction is not None and options.layout is None:
                found = [
                    each & Candidate(signs=(Sign(-2, "a transaction column means a long table"),)) for each in found
                ]
        if has_numbers and options.layout is None:
            if all(len(row) > 3 and row[2] == str(len(row) - 3) for row in sample.rows) and len(sample) > 1:
                sign = Sign(3, "the third number of each line counts the rest, as IBM's generator writes it")
                found.append(Candidate({"layout": "long", "format": "ibm"}, "as IBM's generator writes", (sign,)))
            is_fimi = self._format is not None or (sample.width > 3 and not sample.repeats_within_rows)
            if found and is_fimi:
                return found
        errors: list[InputError] = []
        if not found or _may_have_columns(sample):
            for beginning, body, columns in beginnings(sample, options):
                try:
                    has_header = beginning.options["header"]
                    found += (each & beginning for each in column_candidates(body, columns, has_header, options))
                except InputError as error:
                    errors.append(error)
        if not found:
            raise errors[0] if errors else InputError(f"it has too few columns for --layout {' or '.join(layouts)}")
        return found

    def read(self, options: ReadOptions) -> Reading:
        dialect = self._dialects_for(options)[0]
        notes = Notes()
        notes.extend(self._notes)
        if dialect.separator == ord(" ") and not self._is_numbered and self._format != "fimi":
            notes.add("split at spaces", is_surprise=False)
        reading = self._read_numbers(dialect, options, notes) or self._read_cells(dialect, options, notes)
        is_split = len(reading.data.items) > len(reading.data) or any(
            len(cells.codes) > len(cells) for cells in self._cells.values()
        )
        return replace(reading, separator=chr(dialect.separator) if is_split else None)

    def _read_numbers(self, dialect: Dialect, options: ReadOptions, notes: Notes) -> Reading | None:
        from miners.datasets.reading.fimi import read_numbers

        is_plain = options.layout == "baskets" and not options.header and (options.skip or 0) < self._text.first_line
        is_plain &= not {"transaction", "item", "columns", "ignore", "footer"} & options.keywords().keys()
        if (
            is_plain
            and self._has_numbers(dialect)
            and self._text.can_be_read_again
            and (rows := read_numbers(self._text))
        ):
            return Reading(Transactions.unchecked(*rows), "baskets", notes)
        return None

    def _read_cells(self, dialect: Dialect, options: ReadOptions, notes: Notes) -> Reading:
        from miners.datasets.reading import baskets, body, footer, layouts, numbered
        from miners.datasets.reading.cells import read_cells

        if dialect not in self._cells:
            self._cells = {dialect: read_cells(self._text, dialect)}
        whole = self._cells[dialect]
        cells, comments = numbered.part_comments(whole) if self._has_numbers(dialect) else (whole, None)
        cells = cells.rows(int(cells.lines.searchsorted(options.skip or 0, "right")))
        if not len(cells):
            return Reading(Transactions.from_baskets([]), str(options.layout), notes)
        if "ibm" in (self._format, options.format) and options.layout == "long":
            return numbered.read_ibm(cells)

        sample = self._sample(dialect, options, is_close_look=False).below(bool(options.header))
        header = cells.row_texts(0) if options.header else []
        if options.header:
            cells = body.without_repeated_headers(cells.rows(1 + (options.subheader or 0)), cells.rows(0, 1), notes)
        is_baskets = options.layout == "baskets" and options.item is None
        if options.footer is not None:
            cells = cells.rows(0, max(0, len(cells) - options.footer))
        elif not is_baskets:
            cells = footer.records_above_footer(cells, notes)
        elif comments is None:
            cells = footer.baskets_above_footer(cells, notes, may_ask=self._given.layout is None)
        if not is_baskets:
            if not options.header:
                notes.add("no header", is_surprise=False)
            return layouts.read_grid(body.grid_of(cells, header and column_names(header, sample)), options, notes)

        pattern = id_pattern(sample) if options.transaction is not None else None
        cells, ids = baskets.items_and_ids(cells, header, options, pattern)
        if comments is not None and (self._given.layout is None or self._format == "spmf"):
            numbered.require_numbers(cells)
        cells = baskets.without_padding_and_guards(cells, notes)
        rows = baskets.encode_cells(cells, may_have_unused_texts=cells is not whole)
        return Reading.of(
            Conversion(rows if comments is None else numbered.with_names(rows, comments), ids, notes), "baskets"
        )


def _may_have_columns(sample: Sample) -> bool:
    """Whether the rows between a title and a footer have one width, or a header says that they should."""
    names_key = any(is_named(text, TRANSACTION) for row in sample.rows[:3] for text in row[:20])
    return names_key or sample.is_even or records(sample.below(min(3, len(sample) // 4 + 1)), None).is_even
