"""What long work shows while it runs."""

import functools
import sys
import time
from typing import Any, Self

from miners.runtime import settings

_QUIET_SECONDS = 1.0


def is_shown() -> bool:
    """Whether progress bars are wanted here."""
    if settings.current.progress is not None:
        return settings.current.progress
    return sys.stderr is not None and sys.stderr.isatty()


@functools.cache
def announce_compiling() -> None:
    """Explain, once, why a first call is slow."""
    if settings.current.progress is not False:
        print("miners: compiling for first use; later runs start at once.", file=sys.stderr, flush=True)


class Progress:
    """A bar that appears only once the work has lasted a second, so that short calls pay nothing for it."""

    def __init__(self, title: str, total: int | None = None) -> None:
        self._title, self._total = title, total
        self._due = time.monotonic() + _QUIET_SECONDS
        self._bar: Any = None

    def show(self, done: int) -> None:
        if self._bar is None and time.monotonic() >= self._due and is_shown():
            from tqdm import tqdm

            self._bar = tqdm(desc=self._title, total=self._total, initial=done, leave=False, unit="", miniters=0)
        if self._bar is not None:
            self._bar.update(done - self._bar.n)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
