"""The process-wide settings."""

import contextlib
import os
import re
from dataclasses import dataclass
from typing import Self

from miners.errors import InputError

DEFAULT_TIME_BUDGET = 3600.0

_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?", re.IGNORECASE)


@dataclass
class Settings:
    memory_budget: int | None = None
    time_budget: float | None = None
    progress: bool | None = None  # None shows it on a terminal only


current = Settings()


def parse_size(size: int | float | str) -> int:
    """Bytes in a number, or in a text such as "500MB" or "2 GiB"."""
    match = _SIZE.fullmatch(f"{size:.0f}" if isinstance(size, float) else str(size).strip())
    if match:
        power = "kmgt".index(match[2].lower()) + 1 if match[2] else 0
        if n_bytes := int(float(match[1]) * (1024 if match[3] else 1000) ** power):
            return n_bytes
    raise InputError(f"a memory size must be positive, such as 500MB or 2GB, not {size!r}")


def chosen_memory_budget() -> int | None:
    """The budget that the user set, by `configure` or else by MINERS_MEMORY_BUDGET."""
    from_environment = os.environ.get("MINERS_MEMORY_BUDGET")
    return current.memory_budget or (parse_size(from_environment) if from_environment else None)


def parse_seconds(seconds: float | str) -> float:
    with contextlib.suppress(TypeError, ValueError):
        if float(seconds) > 0:
            return float(seconds)
    raise InputError(f"time_budget must be a positive number of seconds, or inf, not {seconds!r}")


def time_budget() -> float:
    """The seconds that a search may be forecast to take: by `configure`, or MINERS_TIME_BUDGET, or an hour."""
    return current.time_budget or parse_seconds(os.environ.get("MINERS_TIME_BUDGET") or DEFAULT_TIME_BUDGET)


class configure:
    """Change settings for the rest of the process or, in a `with` statement, for its block.

    `memory_budget` is the most that one result may take, in bytes or as in "2GB". A search that is forecast to take
    more than `time_budget` seconds is refused. `progress` turns progress bars on or off; by default they show on a
    terminal.
    """

    def __init__(
        self,
        *,
        memory_budget: int | float | str | None = None,
        time_budget: float | str | None = None,
        progress: bool | None = None,
    ) -> None:
        self._before = vars(current).copy()
        size = current.memory_budget if memory_budget is None else parse_size(memory_budget)
        seconds = current.time_budget if time_budget is None else parse_seconds(time_budget)
        current.memory_budget, current.time_budget = size, seconds
        if progress is not None:
            current.progress = progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        vars(current).update(self._before)
