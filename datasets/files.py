"""Writing a file whole or not at all, and without filling the disk."""

import contextlib
import functools
import os
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, Self

from miners.datasets.write_behind import WriteBehind
from miners.errors import InputError, TooLargeError
from miners.runtime.memory import format_bytes

_DRAFT_PREFIX = ".miners-"
_LOCK_NAME = ".lock"
_LOCK_MARK = b"A draft of miners. Once no process holds this lock, the folder can be deleted.\n"
_OPEN_FILES = Path("/proc/self/fd")
_LONGEST_NAME = 255
_MOST_SPARED = 256_000_000  # bytes of the disk that a large file leaves to other programs
_BYTES_BETWEEN_CHECKS = 16_000_000


def check_writable(path: str | os.PathLike[str]) -> Path:
    """Refuse a target that cannot be written, before any work is spent on it. Returns it with links followed."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"cannot write {path!r}: it is not a path")
    target = Path(os.path.realpath(Path(path).expanduser()))
    if len(os.fsencode(target.name)) > _LONGEST_NAME:
        raise InputError(f"cannot write {path}: the name is too long")
    if os.path.lexists(target) and not target.is_file():
        raise InputError(f"cannot write {path}: it is {'a folder' if target.is_dir() else 'not a regular file'}")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {Path(path).parent}")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise InputError(f"cannot write {path}: permission denied")
    return target


@contextlib.contextmanager
def hidden_folder(parent: Path) -> Iterator[Path]:
    """A temporary folder. If the process is killed, the next one that writes beside the folder removes it."""
    _remove_abandoned_folders(parent)
    with (
        tempfile.TemporaryDirectory(prefix=_DRAFT_PREFIX, dir=parent) as folder,
        Path(folder, _LOCK_NAME).open("wb", buffering=0) as lock,
    ):
        with contextlib.suppress(OSError):  # on a file system without locks, the folder stays unmarked
            _lock(lock)
            lock.write(_LOCK_MARK)
        yield Path(folder)


@contextlib.contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path with the same file name, which replaces `path` if the block ends without an error."""
    target = check_writable(path)
    with hidden_folder(target.parent) as folder:
        draft = folder / Path(path).name
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


class Draft:
    """A binary file in the making, which refuses to grow beyond what its disk can hold. Any thread may write."""

    ways_out = "write to another disk"

    def __init__(self, file: BinaryIO, path: str | os.PathLike[str], folder: Path) -> None:
        self.path, self.folder = path, folder
        self._file = file
        self._size = self._checked_size = 0
        self._writing = threading.Lock()
        self._write_behind = WriteBehind(file)

    def expect(self, size: float) -> None:
        """Refuse at once if the whole file, which will have at least `size` bytes, cannot fit."""
        disk = shutil.disk_usage(self.folder)
        room = self._size + disk.free - min(_MOST_SPARED, size / 10)
        if disk.total and size > room:  # some network file systems report no size
            raise TooLargeError(
                f"{self.path} would take at least {format_bytes(size)}, and its disk has room for "
                f"{format_bytes(max(room, 0))}: {self.ways_out}"
            )

    def write(self, data: Any) -> int:
        """Append bytes, or the bytes of a contiguous array."""
        with self._writing:
            size = self._size + memoryview(data).nbytes
            if size > self._checked_size:
                self.expect(size)
                self._checked_size = size + min(size // 10, _BYTES_BETWEEN_CHECKS)
                self._reserve()
            started = time.thread_time()
            n_written, self._size = self._file.write(data), size
            self._write_behind.follow(size, time.thread_time() - started)
            return n_written

    def _reserve(self) -> None:
        """Writing to blocks that were reserved together takes little more than half the time."""
        if self._size > _BYTES_BETWEEN_CHECKS and hasattr(os, "posix_fallocate"):
            with contextlib.suppress(OSError):
                os.posix_fallocate(self._file.fileno(), self._size, self._checked_size - self._size)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._write_behind.wait()
        if not error and self._size > _BYTES_BETWEEN_CHECKS:
            self._file.truncate(self._size)  # what was reserved beyond it

    def tell(self) -> int:
        return self._size

    def flush(self) -> None:
        self._file.flush()

    @property
    def closed(self) -> bool:
        return self._file.closed


@contextlib.contextmanager
def open_draft(path: str | os.PathLike[str]) -> Iterator[Draft]:
    """Yield a draft, which replaces `path` if the block ends without an error.

    On Linux it has no name until then, so that a killed process does not leave gigabytes behind.
    """
    folder = check_writable(path).parent
    if nameless := _open_nameless(folder):
        with nameless, Draft(nameless, path, folder) as draft:
            yield draft
            nameless.flush()
            with atomic_write(path) as named:
                # Only when it is given a descriptor does `link` follow the link in /proc. It ignores this one.
                os.link(_OPEN_FILES / str(nameless.fileno()), named, src_dir_fd=nameless.fileno())
    else:
        with atomic_write(path) as named, named.open("wb") as file, Draft(file, path, folder) as draft:
            yield draft


def _open_nameless(folder: Path) -> BinaryIO | None:
    if sys.platform == "linux" and _OPEN_FILES.is_dir():
        with contextlib.suppress(OSError):  # not every file system has such files
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _lock(file: BinaryIO) -> None:
    """Take a lock that ends with the process, however it ends. If another holds it, raise an OSError."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


@functools.cache  # once a process, or writing many files to one folder would take quadratic time
def _remove_abandoned_folders(folder: Path) -> None:
    for lock_path in folder.glob(f"{_DRAFT_PREFIX}*/{_LOCK_NAME}"):
        with contextlib.suppress(OSError):
            # The mark is written under the lock, so an unmarked folder is either just being made or not ours.
            if lock_path.read_bytes() == _LOCK_MARK:
                with lock_path.open("r+b") as lock:
                    _lock(lock)
                shutil.rmtree(lock_path.parent)
