"""Delimited text as rows of coded cells, before anything is known of its layout."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from miners.datasets.reading.splitting import Dialect, Split, split_block
from miners.datasets.reading.streams import BLOCK_CHARACTERS, Text
from miners.errors import InputError
from miners.frames import wrap
from miners.inputs.grid import MISSING, numpy_view
from miners.runtime.arrays import Bools, Int32s, Int64s, Ints
from miners.runtime.memory import Budget
from miners.runtime.progress import Progress

SAMPLE_ROWS = 2000
PLAIN_INTEGER = r"^(0|-?[1-9]\d{0,17})$"  # what prints back as it was written, so not 007

_SAMPLE_CELLS = 200_000
_BYTES_PER_CELL, _BYTES_PER_ROW = 8, 32  # here and in the transactions made from here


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


class _Block(NamedTuple):
    cells: Any  # an Arrow array of texts
    widths: Int32s
    lines: Int64s


def read_cells(text: Text, separator: str, is_arff: bool = False) -> Cells:
    """Split the text block by block. Each block's texts are hashed on a second thread while the next is split."""
    budget, needed, n_rows = Budget(), 0, 0
    widths, lines, hashed = [np.zeros(1, np.int32)], [np.zeros(0, np.int64)], []
    with ThreadPoolExecutor(1) as hasher, Progress("reading rows") as progress:
        for block in _split_blocks(text, Dialect(ord(separator), is_arff)):
            needed += hashed[-1].result().dictionary.nbytes * 3 if hashed else 0
            needed += len(block.cells) * _BYTES_PER_CELL + len(block.lines) * _BYTES_PER_ROW
            n_rows += len(block.lines)
            budget.require(needed, f"the file's first {n_rows:,} rows", "split it and mine the parts with --scheduler")
            hashed.append(hasher.submit(block.cells.dictionary_encode))
            widths.append(block.widths)
            lines.append(block.lines)
            progress.show(n_rows)
    encoded = [future.result() for future in hashed]
    del hashed
    codes, texts = _merge(encoded)
    return Cells(np.cumsum(np.concatenate(widths), dtype=np.int64), codes, np.concatenate(lines), texts)


def _split_blocks(text: Text, dialect: Dialect) -> Iterator[_Block]:
    line, open_row = text.first_line, b""
    for fresh in text.blocks():
        block = np.frombuffer(open_row + fresh, np.uint8)
        size = len(block) + 1  # pages that the kernel does not reach are never touched
        out = Split(*(np.empty(size, dtype) for dtype in (np.uint8, np.int32, np.int32, np.int64)))  # type: ignore[arg-type]
        n_rows, n_cells, stop, line = split_block(block, dialect, line, out)
        cells = pa.StringArray.from_buffers(n_cells, pa.py_buffer(out.cell_ends), pa.py_buffer(out.characters))
        yield _Block(cells, out.row_widths[:n_rows].copy(), out.row_lines[:n_rows].copy())
        open_row = block[stop:].tobytes()
        if len(open_row) > BLOCK_CHARACTERS:
            break
    if open_row:
        raise InputError(f"line {line} opens a quote that is not closed")


def _merge(blocks: list[Any]) -> tuple[Int32s, Any]:
    """Give the blocks one dictionary, in which spaces around a text and the form of its accents make no difference."""
    written = pa.chunked_array([block.dictionary for block in blocks], pa.string()).cast(pa.large_string())
    written = pa.concat_arrays([pa.nulls(0, pa.large_string()), *written.chunks])
    if not pc.all(pc.string_is_ascii(written), min_count=0).as_py():
        written = pc.utf8_normalize(written, "NFC")
    merged = pc.utf8_trim_whitespace(written).dictionary_encode()
    is_filled = numpy_view(pc.binary_length(merged.dictionary), np.int64) > 0
    code_of_merged = np.where(is_filled, np.cumsum(is_filled) - 1, MISSING).astype(np.int32)
    code_of_written = code_of_merged[numpy_view(merged.indices, np.int32)]

    codes, n_cells, n_written = np.empty(sum(map(len, blocks)), np.int32), 0, 0
    while blocks:
        block = blocks.pop(0)  # freed as it is copied
        own_codes = code_of_written[n_written : n_written + len(block.dictionary)]
        own_codes.take(numpy_view(block.indices, np.int32), out=codes[n_cells : n_cells + len(block)], mode="wrap")
        n_cells, n_written = n_cells + len(block), n_written + len(block.dictionary)
    pa.default_memory_pool().release_unused()
    return codes, merged.dictionary.take(wrap(np.flatnonzero(is_filled)))
