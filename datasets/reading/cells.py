"""Delimited text as rows of coded cells, before anything is known of its layout."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from miners.datasets.reading.dictionary import WORD_BYTES, Dictionary, Texts
from miners.datasets.reading.splitting import Dialect, Split, split_block
from miners.datasets.reading.streams import BLOCK_CHARACTERS, WAYS_OUT, Text
from miners.errors import InputError
from miners.inputs.codes import MISSING, keep_codes, recode
from miners.runtime.arrays import Bools, Int32s, Int64s, Ints
from miners.runtime.arrow import numpy_view, wrap
from miners.runtime.memory import Budget
from miners.runtime.progress import Progress
from miners.runtime.threads import spans

SAMPLE_ROWS = 2000
CELLS_PER_STEP = 1 << 18
PLAIN_INTEGER = r"^(0|-?[1-9]\d{0,17})$"  # what prints back as it was written, so not 007

_SAMPLE_CELLS = 200_000
_COPIES = 2  # the cells, and the transactions made from them


@dataclass(frozen=True)
class Cells:
    """Rows of any length. Row `r` is `codes[offsets[r]:offsets[r + 1]]`; an empty cell's code is MISSING."""

    offsets: Int64s
    codes: Int32s
    lines: Int64s  # the line of the file on which each row starts
    texts: Any  # an Arrow array of the distinct texts

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def widths(self) -> Int64s:
        return np.diff(self.offsets)

    def rows(self, start: int, stop: int | None = None) -> Self:
        start, stop, _ = slice(start, stop).indices(len(self))
        offsets = self.offsets[start : stop + 1]
        codes = self.codes[offsets[0] : offsets[-1]]
        return replace(self, offsets=offsets - offsets[0], codes=codes, lines=self.lines[start:stop])

    def where(self, kept: Bools) -> Self:
        offsets = np.append(0, np.cumsum(self.widths[kept]))
        return replace(self, offsets=offsets, codes=self.codes[np.repeat(kept, self.widths)], lines=self.lines[kept])

    def sample(self) -> Self:
        """The first rows: what the layout is told from."""
        return self.rows(0, min(SAMPLE_ROWS, max(50, int(np.searchsorted(self.offsets, _SAMPLE_CELLS)))))

    def column(self, position: int) -> Int32s:
        """The codes at one position of every row, MISSING where the row is shorter."""
        at = self.offsets[:-1] + position
        return np.where(at < self.offsets[1:], self.codes.take(at, mode="clip"), np.int32(MISSING))

    def row_texts(self, row: int) -> list[str]:
        codes = self.codes[self.offsets[row] : self.offsets[row + 1]]
        return [self.texts[code].as_py() if code != MISSING else "" for code in codes.tolist()]

    def texts_of(self, codes: Ints) -> Any:
        return self.texts.take(wrap(codes))

    def count_per_row(self, is_counted: Bools) -> Int64s:
        return np.add.reduceat(is_counted, self.offsets[:-1], dtype=np.int64)

    def first_use(self, of_text: Bools) -> tuple[int, str] | None:
        """The line and text of the first cell whose text is marked."""
        marked = np.append(of_text, False)[self.codes]
        if not marked.any():
            return None
        cell = int(marked.argmax())
        return int(self.lines[np.searchsorted(self.offsets, cell, "right") - 1]), self.texts[self.codes[cell]].as_py()


def matching(texts: Any, pattern: str) -> Bools:
    return numpy_view(pc.match_substring_regex(texts, pattern).cast(pa.uint8()), np.bool_)


def as_values(texts: Any) -> NDArray[Any]:
    """Integers if every text is one, and otherwise the texts."""
    if matching(texts, PLAIN_INTEGER).all():
        return numpy_view(texts.cast(pa.int64()), np.int64)
    return np.array(texts.to_pylist(), object)


def read_cells(text: Text, separator: str, is_arff: bool = False) -> Cells:
    """Split and code the text block by block, so that only the codes are ever held whole."""
    budget, dictionary, n_rows = Budget(), Dictionary(), 0
    # A bytearray grows in place, where joining blocks at the end would hold everything twice.
    written_codes, offsets, lines = bytearray(), bytearray(np.zeros(1, np.int64)), bytearray()
    with Progress("reading rows") as progress:
        for block in _split_blocks(text, Dialect(ord(separator), is_arff)):
            offsets.extend((len(written_codes) // 4 + block.row_widths.cumsum(dtype=np.int64)).data)
            written_codes.extend(dictionary.encode(Texts(block.characters, block.cell_ends)).data)
            lines.extend(block.row_lines.data)
            n_rows += len(block.row_lines)
            needed = _COPIES * (len(written_codes) + len(offsets) + len(lines) + dictionary.n_bytes)
            budget.require(needed, f"the file's first {n_rows:,} rows", WAYS_OUT)
            progress.show(n_rows)
    clean_codes, texts = _clean(dictionary.texts)
    codes = np.frombuffer(written_codes, np.int32)
    for start, stop in spans(len(codes), CELLS_PER_STEP):
        codes[start:stop] = recode(codes[start:stop], clean_codes)
    return Cells(np.frombuffer(offsets, np.int64), codes, np.frombuffer(lines, np.int64), texts)


def _split_blocks(text: Text, dialect: Dialect) -> Iterator[Split]:
    """Each block overwrites the one before."""
    line, open_row, out = text.first_line, b"", _room_for(0)
    for fresh in text.blocks():
        block = np.frombuffer(open_row + fresh, np.uint8)
        if len(block) + WORD_BYTES > len(out.characters):
            out = _room_for(2 * len(block) + WORD_BYTES)
        n_rows, n_cells, stop, line = split_block(block, dialect, line, out)
        yield Split(out.characters, out.cell_ends[: n_cells + 1], out.row_widths[:n_rows], out.row_lines[:n_rows])
        open_row = block[stop:].tobytes()
        if len(open_row) > BLOCK_CHARACTERS:
            break
    if open_row:
        raise InputError(f"line {line} opens a quote that is not closed")


def _room_for(size: int) -> Split:
    """Enough for the worst case. Pages that the kernel does not reach take no memory."""
    return Split(np.empty(size, np.uint8), np.empty(size, np.int64), np.empty(size, np.int32), np.empty(size, np.int64))


def _clean(written: Texts) -> tuple[Ints, Any]:
    """Merge texts that differ only in the spaces around them or the form of their accents, and drop the empty one.

    Returns the new code of each text, and the texts that remain.
    """
    buffers = pa.py_buffer(written.ends), pa.py_buffer(written.characters)
    texts = pa.LargeStringArray.from_buffers(len(written.ends) - 1, *buffers)
    is_ascii = written.characters[: written.ends[-1]].max(initial=0) < 128
    cleaned = pc.utf8_trim_whitespace(texts if is_ascii else pc.utf8_normalize(texts, "NFC"))
    codes = np.arange(len(texts), dtype=np.int32)
    if not cleaned.equals(texts):
        merged = cleaned.dictionary_encode()
        codes, texts = numpy_view(merged.indices, np.int32), merged.dictionary
    is_filled = numpy_view(pc.binary_length(texts), np.int64) > 0
    return keep_codes(codes, is_filled), texts.take(wrap(np.flatnonzero(is_filled)))
