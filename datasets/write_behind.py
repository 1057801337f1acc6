"""Sending a large file to its disk while it is written, so that it does not fill the system's file cache.

Left alone, a file takes a fresh page of memory for each that is written, and pushes out what other programs have
cached. On a virtual machine, fresh pages can make a gigabyte take 2 s in place of 0.2 s. But sending it takes a tenth
of a second too, so that begins only once the writes prove slow or the file is very large.
"""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO

_MOST_LEFT_CACHED = 2_000_000_000
_SLOW_BYTES_PER_SECOND, _MOST_SECONDS_LOST = 1.5e9, 0.02
_STEP_BYTES = 4_000_000
_MOST_STEPS = 8  # in one request, as closing the file waits for it
_STEPS_REPEATED = 12


class WriteBehind:
    """Another thread gives the advice, so the writer never waits for a slow disk. Advice that fails does no harm."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._left_cached = self._advised_size = 0
        self._seconds_lost = 0.0  # by the latest run of slow writes
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="miners-write-behind")
        self._request: Future[None] | None = None

    def follow(self, size: int, seconds: float) -> None:
        """Tell it how many bytes the file has after a write, and how long that took."""
        if self._seconds_lost <= _MOST_SECONDS_LOST and size <= _MOST_LEFT_CACHED:
            lost = seconds - (size - self._left_cached) / _SLOW_BYTES_PER_SECOND
            self._seconds_lost = max(self._seconds_lost + lost, 0)
            self._left_cached = self._advised_size = size
        is_due = size >= self._advised_size + _STEP_BYTES and (self._request is None or self._request.done())
        if is_due and hasattr(os, "posix_fadvise"):
            # The first advice on a page starts to write it. Once that is done, a second one frees it.
            start = max(self._advised_size - _STEPS_REPEATED * _STEP_BYTES, self._left_cached)
            self._advised_size = min(size, self._advised_size + _MOST_STEPS * _STEP_BYTES)
            self._request = self._thread.submit(
                os.posix_fadvise, self._file.fileno(), start, self._advised_size - start, os.POSIX_FADV_DONTNEED
            )

    def wait(self) -> None:
        """Call it before the file is closed."""
        self._thread.shutdown()
