"""Opening a file, compressed or not, and taking its text in blocks of whole lines."""

import bz2
import contextlib
import gzip
import io
import itertools
import lzma
import sys
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from miners.errors import InputError
from miners.runtime.memory import Budget, format_bytes

STANDARD_INPUT = "-"
BLOCK_CHARACTERS = 1 << 20
LONGEST_LINE = 1 << 28  # in characters
WAYS_OUT = "split the file and mine the parts with --scheduler"  # of a file that is too large

_ENCRYPTED = 1  # a flag of a zip archive's member


@contextlib.contextmanager
def _open_only_member(path: Path) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(path) as archive, archive.open(_only_member(archive)) as member:
        yield member


def _only_member(archive: zipfile.ZipFile) -> str:
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if len(names) != 1:
        raise InputError(f"the archive holds {len(names)} files; unpack the one to read")
    if archive.getinfo(names[0]).flag_bits & _ENCRYPTED:
        raise InputError("the archive needs a password; unpack it first")
    return names[0]


_OPENERS: dict[str, Any] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(path, compression="zstd"),
    ".zip": _open_only_member,
}


@contextlib.contextmanager
def opened(path: Path) -> Iterator[tuple[IO[bytes], str]]:
    """The file's unpacked bytes, and the extension that tells their format."""
    try:
        if str(path) == STANDARD_INPUT:
            with open(sys.stdin.fileno(), "rb", closefd=False) as stream:
                yield stream, ""
        elif path.suffix.lower() in _OPENERS:
            with _OPENERS[path.suffix.lower()](path) as stream:
                inner_name = stream.name if path.suffix.lower() == ".zip" else path.stem
                yield stream, Path(inner_name).suffix.lower()
        else:
            with path.open("rb") as stream:
                yield stream, path.suffix.lower()
    except (OSError, EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None


def read_whole(stream: IO[bytes], memory_per_byte: int) -> bytes:
    """For the formats that cannot be taken in blocks. A packed file's size shows only as it is read."""
    content, budget = io.BytesIO(), Budget()
    while content.write(stream.read(BLOCK_CHARACTERS)):
        budget.require(memory_per_byte * content.tell(), f"the file's first {format_bytes(content.tell())}", WAYS_OUT)
    return content.getvalue()


class Text:
    """A file's text as UTF-8 with plain line ends. `head` is its first block, for a look before it is split."""

    def __init__(self, stream: IO[bytes], encoding: str | None, skip: int = 0) -> None:
        self._encoding = encoding or "UTF-8"
        try:
            # Bytes that do not decode are kept as surrogates, so that the error can name their line.
            self._file = io.TextIOWrapper(stream, self._encoding, "surrogateescape")
        except LookupError:
            raise InputError(f"there is no encoding {encoding!r}") from None
        self.first_line = 1
        self.head = self._next_text(self.first_line)
        self.skip(skip)

    def close(self) -> None:
        self._file.close()

    def skip(self, n_lines: int) -> None:
        """Leave out the next lines."""
        while n_lines and self.head:
            *skipped, rest = self.head.split("\n", n_lines)
            n_lines -= len(skipped)
            self.first_line += len(skipped)
            self.head = rest or self._next_text(self.first_line)

    def blocks(self) -> Iterator[bytes]:
        line, text = self.first_line, self.head
        while text:
            yield (block := text.encode())
            line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            text = self._next_text(line)

    def head_lines(self, most: int) -> list[str]:
        """The first lines that are not blank."""
        return list(itertools.islice(filter(str.strip, self.head.split("\n", 10 * most)[:-1]), most))

    def _next_text(self, line: int) -> str:
        advice = f"is not {self._encoding} text; name its encoding, as in --encoding cp1252 or --encoding utf-16"
        try:
            text = self._file.read(BLOCK_CHARACTERS)
            rest_of_line = self._file.readline(LONGEST_LINE)
            text += rest_of_line
            if not text.isascii():
                text.encode()
        except UnicodeEncodeError as error:
            line += text.count("\n", 0, error.start)
            raise InputError(f"line {line} {advice}") from None
        except UnicodeError:
            raise InputError(f"the file {advice}") from None
        if "\0" in text:  # tills and databases leave a few; UTF-16 and binary files are full of them
            if text.count("\0") > len(text) / 8:
                raise InputError(f"the file {advice}")
            text = text.replace("\0", "")
        text = text.replace("\ufeff", "")  # files that were joined keep their byte-order marks
        if len(rest_of_line) == LONGEST_LINE:
            line += text.count("\n")
            raise InputError(f"line {line} is longer than the limit of {LONGEST_LINE:,} characters")
        return text if text.endswith("\n") or not text else text + "\n"
