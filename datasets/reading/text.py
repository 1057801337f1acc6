"""A file's text, in blocks of whole lines that several threads can work on."""

import codecs
import io
import itertools
import threading
from collections.abc import Callable, Iterator
from typing import IO, TypeVar

import numpy as np

from miners.errors import InputError
from miners.runtime.threads import run_tasks, thread_count

Result = TypeVar("Result")

BLOCK_BYTES = 1 << 20
LONGEST_LINE = 1 << 28
PADDING = b" " * 72  # after each block's last line, as the kernels load up to 64 bytes at once

_BLOCKS_PER_THREAD = 6  # in one round


class TextBlocks:
    """Every block is UTF-8 with plain line ends, and ends in `PADDING`. `head` is the first, for a look at the file."""

    def __init__(self, stream: IO[bytes], encoding: str | None, skip: int = 0) -> None:
        self._stream, self._encoding = stream, encoding or "UTF-8"
        self._decoder: io.TextIOWrapper | None = None
        try:
            if codecs.lookup(self._encoding).name != "utf-8":
                # Bytes that do not decode are kept as surrogates, so that the error can name their line.
                self._decoder = io.TextIOWrapper(stream, self._encoding, "surrogateescape")
        except LookupError:
            raise InputError(f"there is no encoding {encoding!r}") from None
        self.is_large = False  # whether the first block was full, so that more may follow
        self.first_line, self.head = 1, self._next_block()
        self._kept: list[bytes] | None = None
        self._is_at_head = True
        self.skip(skip)

    @property
    def can_be_read_again(self) -> bool:
        return self._kept is not None or self._stream.seekable()

    def keep_if_needed(self) -> None:
        """Hold on to the blocks of a pipe, so that it can be read again."""
        if not self.can_be_read_again and self._is_at_head:
            self._kept = list(iter(self._next_block, b""))

    def skip(self, n_lines: int) -> None:
        """Leave out the next lines."""
        while n_lines and self.head:
            *skipped, rest = self.head.split(b"\n", n_lines)
            n_lines -= len(skipped)
            self.first_line += len(skipped)
            self.head = self._next_block() if rest == PADDING else rest
        self.require_decodable(self.head, self.first_line)

    def first_lines(self, n_bytes: int, at_least: int = 1) -> bytes:
        """The lines of `head` that begin in its first bytes, without padding."""
        size, end = max(len(self.head) - len(PADDING), 0), 0
        for _ in range(at_least):
            end = self.head.find(b"\n", end) + 1 or size
        return self.head[: max(end, self.head.find(b"\n", n_bytes) + 1 or size)]

    def map_blocks(self, work: Callable[[bytes], Result]) -> Iterator[Result]:
        """`map(work, blocks)`, on all threads. Each reads its own next block, so that reading overlaps with work."""
        blocks, lock = enumerate(self._blocks()), threading.Lock()

        def work_on_next(_: int) -> tuple[int, Result] | None:
            with lock:
                numbered = next(blocks, None)
            return numbered and (numbered[0], work(numbered[1]))

        n_tasks = _BLOCKS_PER_THREAD * thread_count(None) if self.is_large else 2
        while True:
            done = dict(filter(None, run_tasks(work_on_next, range(n_tasks), 1 if n_tasks == 2 else None, "reading")))
            yield from (done[number] for number in sorted(done))
            if len(done) < n_tasks:
                return

    def require_decodable(self, block: bytes, first_line: int) -> None:
        try:
            if not block.isascii():
                block.decode()
        except UnicodeDecodeError as error:
            line = first_line + block.count(b"\n", 0, error.start)
            raise self._undecodable(f"line {line}") from None

    def _blocks(self) -> Iterator[bytes]:
        if not self._is_at_head and self._kept is None:
            (self._decoder or self._stream).seek(0)
            n_skipped, self.first_line, self.head = self.first_line - 1, 1, self._next_block()
            self.skip(n_skipped)
        self._is_at_head = False
        rest = iter(self._next_block, b"") if self._kept is None else self._kept
        return itertools.chain([self.head] if self.head else [], rest)

    def _next_block(self) -> bytes:
        start, rest_of_line = self._read(BLOCK_BYTES, is_line=False), self._read(LONGEST_LINE, is_line=True)
        if len(rest_of_line) >= LONGEST_LINE:
            raise InputError(f"a line is longer than the limit of {LONGEST_LINE:,} bytes")
        self.is_large |= len(start) >= BLOCK_BYTES
        if not start:
            return b""
        block = b"".join([start, rest_of_line, b"" if (rest_of_line or start).endswith(b"\n") else b"\n", PADDING])
        if b"\0" in block:  # tills and databases leave a few; UTF-16 and binary files are full of them
            if block.count(b"\0") > (len(block) - len(PADDING)) / 8:
                raise self._undecodable("the file")
            block = block.replace(b"\0", b"")
        if b"\r" in block:
            block = _with_plain_line_ends(block)
        # Files that were joined keep their byte-order marks.
        return block.replace(codecs.BOM_UTF8, b"") if codecs.BOM_UTF8[:1] in block else block

    def _read(self, size: int, is_line: bool) -> bytes:
        if self._decoder is None:
            return self._stream.readline(size) if is_line else self._stream.read(size)
        try:
            text = self._decoder.readline(size) if is_line else self._decoder.read(size)
        except UnicodeError:
            raise self._undecodable("the file") from None
        return text.encode(errors="surrogatepass")

    def _undecodable(self, what: str) -> InputError:
        return InputError(
            f"{what} is not {self._encoding} text; name its encoding, as in --encoding cp1252 or --encoding utf-16"
        )


def _with_plain_line_ends(block: bytes) -> bytes:
    characters = np.frombuffer(block, np.uint8)
    if ((characters[:-1] == ord("\r")) & (characters[1:] != ord("\n"))).any():
        return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return block.replace(b"\r", b"")  # several times as quick as replacing the pair
