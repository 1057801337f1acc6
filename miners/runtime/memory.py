"""The memory budget: work is sized before it is allocated, and refused if it would not fit."""

import contextlib
import math
from pathlib import Path

from miners.errors import TooLargeError
from miners.runtime import settings

ITEMSET_WAYS_OUT = "raise min_support or min_count, set max_len, mine closed or maximal sets, or only count them"

_ALWAYS_FITS = 16_000_000  # below this, asking the system would cost more than the work
_CGROUP_ROOT = Path("/sys/fs/cgroup")
# For versions 2 and 1: the folder, the files with the limit and the usage, and how memory.stat prefixes its totals.
_CGROUP_FILES = [
    ("", "memory.max", "memory.current", ""),
    ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
]


def budget() -> int:
    """Bytes that one result may take: what the user set, or half of what the machine or container has free."""
    if chosen := settings.chosen_memory_budget():
        return chosen
    import psutil

    return max(_ALWAYS_FITS, min([psutil.virtual_memory().available, *_left_in_containers()]) // 2)


def _left_in_containers() -> list[int]:
    """What all their processes leave free in this process's control group, and in each limited group above it."""
    groups = {Path()}
    with contextlib.suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            own = Path(line.split(":", 2)[2].lstrip("/"))
            groups |= {own, *own.parents}
    left = []
    for group in groups:
        for controller, limit_file, usage_file, prefix in _CGROUP_FILES:
            with contextlib.suppress(OSError, ValueError):  # no such group, or the limit "max"
                folder = _CGROUP_ROOT / controller / group
                left.append(int((folder / limit_file).read_text()))
                left[-1] -= int((folder / usage_file).read_text())
                stat = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                # Cached files count as used, but give way.
                left[-1] += sum(int(stat.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive"))
    return left


class Budget:
    """The budget of one job. It is read once, so that the job's own allocations do not shrink it."""

    def __init__(self) -> None:
        self._bytes = settings.chosen_memory_budget()

    def allows(self, needed: float) -> bool:
        if self._bytes is None:
            if needed <= _ALWAYS_FITS:
                return True
            self._bytes = budget()
        return needed <= self._bytes

    def require(self, needed: float, what: str, ways_out: str = ITEMSET_WAYS_OUT) -> None:
        """Refuse work of `needed` bytes that does not fit. `what` reads like "at least 1,000 itemsets"."""
        if not self.allows(needed):
            raise TooLargeError(
                f"{what} would take {format_bytes(needed)}, more than the memory budget of "
                f"{format_bytes(self._bytes or 0)}: {ways_out}; or raise memory_budget"
            )


def format_bytes(size: float) -> str:
    units = ["bytes", "kB", "MB", "GB", "TB", "PB", "EB"]
    power = min(int(math.log10(max(size, 1)) // 3), len(units) - 1)
    return f"{size / 1000**power:.3g} {units[power]}"
