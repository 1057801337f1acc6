"""Opening a file, compressed or not."""

import bz2
import contextlib
import gzip
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from miners.errors import InputError
from miners.runtime.memory import Budget, format_bytes

STANDARD_INPUT = "-"
WAYS_OUT = "split the file and mine the parts with --scheduler"  # of a file that is too large

_BYTES_PER_READ = 1 << 20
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


def _open_zstd(path: Path) -> IO[bytes]:
    import pyarrow as pa

    return io.BufferedReader(pa.input_stream(path, compression="zstd"))


_OPENERS: dict[str, Any] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstd,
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
    while content.write(stream.read(_BYTES_PER_READ)):
        budget.require(memory_per_byte * content.tell(), f"the file's first {format_bytes(content.tell())}", WAYS_OUT)
    return content.getvalue()
