"""Delimited text as rows of coded cells, before anything is known of its layout."""

import threading
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from miners.datasets.reading.dictionary import Dictionary
from miners.datasets.reading.splitting import Dialect, Split, SplitKernel, split_lines
from miners.datasets.reading.streams import WAYS_OUT
from miners.datasets.reading.text import TextBlocks
from miners.errors import InputError
from miners.inputs.codes import MISSING, keep_codes, recode
from miners.labels import to_arrow
from miners.runtime.arrays import Bools, Int32s, Int64s, Ints
from miners.runtime.arrow import numpy_view, wrap
from miners.runtime.memory import Budget
from miners.runtime.progress import Progress
from miners.runtime.threads import run_tasks

# What prints back as it was written, so not 007. One gap makes pandas write a column of them as 101.0, and
# NumPy an array as 101.
_WHOLE_NUMBER = r"^(0|-?[1-9]\d{0,17})(\.0*)?$"
_LONGEST_QUOTED_CELL = 1 << 20
_COPIES = 2  # the cells, and the transactions made from them
_PROBED_TEXTS = 8


@dataclass(frozen=True)
class Cells:
    """Rows of any length. Row `r` is `codes[offsets[r]:offsets[r + 1]]`; an empty cell's code is MISSING.

    >>> import io
    >>> cells = read_cells(TextBlocks(io.BytesIO(b"tea,,jam\\n\\n jam\\n"), None), Dialect(ord(","), False))
    >>> cells.offsets.tolist(), cells.codes.tolist(), cells.lines.tolist(), cells.texts.to_pylist()
    ([0, 3, 4], [0, -1, 1, 1], [1, 3], ['tea', 'jam'])
    """

    offsets: Int64s
    codes: Int32s
    lines: Int64s  # the line of the file on which each row starts
    texts: Any  # an Arrow array of the distinct texts

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def widths(self) -> Int64s:
        return np.diff(self.offsets)

    def rows(self, start: int, stop: int | None = None) -> Self:
        start, stop, _ = slice(start, stop).indices(len(self))
        if (start, stop) == (0, len(self)):
            return self
        offsets = self.offsets[start : max(start, stop) + 1]
        codes = self.codes[offsets[0] : offsets[-1]]
        return replace(self, offsets=offsets - offsets[0], codes=codes, lines=self.lines[start:stop])

    def where(self, kept: Bools) -> Self:
        offsets = np.append(0, np.cumsum(self.widths[kept]))
        return replace(self, offsets=offsets, codes=self.codes[np.repeat(kept, self.widths)], lines=self.lines[kept])

    def without(self, cells: Ints | Bools) -> Self:
        """With these cells emptied."""
        codes = self.codes.copy()
        codes[cells] = MISSING
        return replace(self, codes=codes)

    def with_texts(self, texts: Any) -> Self:
        """With a new text for each code."""
        new_codes, distinct = distinct_texts(texts)
        return replace(self, codes=recode(self.codes, new_codes), texts=distinct)

    def column(self, position: int) -> Int32s:
        """The codes at one position of every row, MISSING where the row is shorter."""
        at = self.offsets[:-1] + position
        return np.where(at < self.offsets[1:], self.codes.take(at, mode="clip"), np.int32(MISSING))

    def row_codes(self, row: int) -> Int32s:
        return self.codes[self.offsets[row] : self.offsets[row + 1]]

    def row_texts(self, row: int) -> list[str]:
        return [self.texts[code].as_py() if code != MISSING else "" for code in self.row_codes(row).tolist()]

    def texts_of(self, codes: Ints) -> Any:
        return self.texts.take(wrap(codes))

    def first_use(self, of_text: Bools) -> tuple[int, str] | None:
        """The line and text of the first cell whose text is marked."""
        if not of_text.any() or not (marked := np.append(of_text, False)[self.codes]).any():
            return None
        cell = int(marked.argmax())
        return int(self.lines[np.searchsorted(self.offsets, cell, "right") - 1]), self.texts[self.codes[cell]].as_py()


def matching(texts: Any, pattern: str) -> Bools:
    return numpy_view(pc.match_substring_regex(texts, pattern).cast(pa.uint8()), np.bool_)


def as_values(texts: Any) -> tuple[Int32s | None, NDArray[Any]]:
    """Integers if every text is a whole number, and otherwise the texts. If that merges some, also their new codes."""
    may_be_numbers = all(text[-1] in "0123456789." for text in texts[:_PROBED_TEXTS].to_pylist())
    if not (may_be_numbers and matching(texts, _WHOLE_NUMBER).all()):
        return None, np.array(texts.to_pylist(), object)
    try:
        return None, numpy_view(texts.cast(pa.int64()), np.int64)
    except pa.ArrowInvalid:
        merged = pc.replace_substring_regex(texts, r"\.0*$", "").cast(pa.int64()).dictionary_encode()
        return numpy_view(merged.indices, np.int32), numpy_view(merged.dictionary, np.int64)


def distinct_texts(texts: Any) -> tuple[Int32s, Any]:
    """Merge texts that differ only in the spaces around them or the form of their accents, and drop the empty one.

    Returns the new code of each text, and the texts that remain.
    """
    merged = pc.utf8_trim_whitespace(texts).dictionary_encode()
    codes, texts = numpy_view(merged.indices, np.int32), merged.dictionary
    # Not Arrow's utf8_normalize, which before version 26 takes accents apart when asked to compose them.
    if not unicodedata.is_normalized("NFC", bytes(texts.buffers()[2] or b"").decode(errors="ignore")):
        merged = to_arrow([unicodedata.normalize("NFC", text) for text in texts.to_pylist()]).dictionary_encode()
        codes, texts = recode(codes, numpy_view(merged.indices, np.int32)), merged.dictionary
    is_filled = numpy_view(pc.binary_length(texts).cast(pa.int64()), np.int64) > 0
    if is_filled.all():
        return codes, texts
    return keep_codes(codes, is_filled), texts.take(wrap(np.flatnonzero(is_filled)))


class _CodedBlock(NamedTuple):
    """A block's cells, as codes into its own distinct texts."""

    block: bytes
    codes: Int32s
    texts: Any  # an Arrow array
    row_widths: Int32s
    row_lines: Int32s
    n_lines: int
    open_row: bytes


def read_cells(text: TextBlocks, dialect: Dialect, split_with: SplitKernel | None = None) -> Cells:
    """Split and code the text block by block, so that only the codes are ever held whole."""
    own = threading.local()

    def code_block(block: bytes) -> _CodedBlock:
        if not hasattr(own, "room") or len(own.room.characters) < len(block):
            own.room, own.dictionary = Split.with_room(len(block) + len(block) // 8), Dictionary(text.is_large)
        split, n_lines, open_row = split_lines(block, dialect, own.room, split_with)
        codes, texts = own.dictionary.encode(split)
        return _CodedBlock(block, codes, texts, split.row_widths.copy(), split.row_lines.copy(), n_lines, open_row)

    # A bytearray grows in place, where joining the blocks at the end would hold everything twice.
    codes, offsets, lines = bytearray(), bytearray(np.zeros(1, np.int64)), bytearray()
    budget, line, open_row, text_bytes = Budget(), text.first_line, b"", 0
    texts_by_block: list[Any] = []
    first_cells = [0]
    with Progress("reading rows") as progress:
        for coded in text.map_blocks(code_block):
            if open_row:  # the block was split as if it began with a row, and it does not
                coded = code_block(open_row + coded.block)
            text.require_decodable(coded.block, line)
            offsets.extend((first_cells[-1] + coded.row_widths.cumsum(dtype=np.int64)).data)
            lines.extend((coded.row_lines + np.int64(line)).data)
            codes.extend(coded.codes.data)
            first_cells.append(len(codes) // 4)
            texts_by_block.append(coded.texts.cast(pa.large_string()))
            line, open_row, text_bytes = line + coded.n_lines, coded.open_row, text_bytes + texts_by_block[-1].nbytes
            if len(open_row) > _LONGEST_QUOTED_CELL:
                break
            needed = _COPIES * (len(codes) + len(offsets) + len(lines) + text_bytes)
            budget.require(needed, f"the file's first {len(lines) // 8:,} rows", WAYS_OUT)
            progress.show(len(lines) // 8)
    if open_row:
        raise InputError(f"line {line} opens a quote that is not closed")
    all_codes = np.frombuffer(codes, np.int32)
    texts = _unify_codes(np.split(all_codes, first_cells[1:-1]), texts_by_block or [pa.nulls(0, pa.large_string())])
    return Cells(np.frombuffer(offsets, np.int64), all_codes, np.frombuffer(lines, np.int64), texts)


def _unify_codes(codes_by_block: list[Int32s], texts_by_block: list[Any]) -> Any:
    """Rewrite each block's codes in place, as codes into the distinct texts of all blocks. Returns those."""
    new_codes, texts = distinct_texts(pa.concat_arrays(texts_by_block))
    of_block = np.split(new_codes, np.cumsum([len(each) for each in texts_by_block[:-1]], dtype=np.int64))
    tasks = list(zip(codes_by_block, of_block, strict=True))
    run_tasks(lambda task: recode(*task, out=task[0]), tasks, title="coding cells")
    return texts
