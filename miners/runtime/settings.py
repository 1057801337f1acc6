"""The two process-wide settings."""

import os
import re
from dataclasses import dataclass
from typing import Self

from miners.errors import InputError

_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?", re.IGNORECASE)


@dataclass
class Settings:
    memory_budget: int | None = None
    progress: bool | None = None  # None shows it on a terminal only


current = Settings()


def parse_size(size: int | float | str) -> int:
    """Bytes in a number, or in a text such as "500MB" or "2 GiB"."""
    match = _SIZE.fullmatch(size.strip() if isinstance(size, str) else f"{size:.0f}")
    if not match or not float(match[1]):
        raise InputError(f"a memory size must be positive, such as 500MB or 2GB, not {size!r}")
    power = "kmgt".index(match[2].lower()) + 1 if match[2] else 0
    return int(float(match[1]) * (1024 if match[3] else 1000) ** power)


def chosen_memory_budget() -> int | None:
    """The budget that the user set, by `configure` or else by MINERS_MEMORY_BUDGET."""
    from_environment = os.environ.get("MINERS_MEMORY_BUDGET")
    return current.memory_budget or (parse_size(from_environment) if from_environment else None)


class configure:
    """Change settings for the rest of the process or, in a `with` statement, for its block.

    `memory_budget` is the most that one result may take, in bytes or as in "2GB". `progress` turns progress bars
    on or off; by default they show on a terminal.
    """

    def __init__(self, *, memory_budget: int | float | str | None = None, progress: bool | None = None) -> None:
        self._before = vars(current).copy()
        if memory_budget is not None:
            current.memory_budget = parse_size(memory_budget)
        if progress is not None:
            current.progress = progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        vars(current).update(self._before)
