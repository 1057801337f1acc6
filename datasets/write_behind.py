"""Sending a large file to its disk while it is written, so that it does not fill the system's file cache.

Left alone, a file takes a fresh page of memory for each that is written, and pushes out what other programs have
cached. On a virtual machine, fresh pages made a gigabyte take up to 2 s in place of 0.3 s.
"""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO

_BYTES_LEFT_CACHED = 8_000_000  # so a small file is left alone
_STEP_BYTES = 4_000_000
_MOST_STEPS = 8  # in one request, as closing the file waits for it
_STEPS_REPEATED = 12


class WriteBehind:
    """Another thread gives the advice, so the writer never waits for a slow disk. Advice that fails does no harm."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._advised_size = _BYTES_LEFT_CACHED
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="miners-write-behind")
        self._request: Future[None] | None = None

    def follow(self, size: int) -> None:
        """Tell it how many bytes the file has by now."""
        is_due = size >= self._advised_size + _STEP_BYTES and (self._request is None or self._request.done())
        if is_due and hasattr(os, "posix_fadvise"):
            # The first advice on a page starts to write it. Once that is done, a second one frees it.
            start = max(self._advised_size - _STEPS_REPEATED * _STEP_BYTES, _BYTES_LEFT_CACHED)
            self._advised_size = min(size, self._advised_size + _MOST_STEPS * _STEP_BYTES)
            self._request = self._thread.submit(
                os.posix_fadvise, self._file.fileno(), start, self._advised_size - start, os.POSIX_FADV_DONTNEED
            )

    def wait(self) -> None:
        """Call it before the file is closed."""
        self._thread.shutdown()
