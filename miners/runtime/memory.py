"""The memory budget: work is sized before it is allocated, and refused if it would not fit."""

import contextlib
import math
from pathlib import Path

from miners.errors import TooLargeError
from miners.runtime import settings

ITEMSET_WAYS_OUT = "raise min_support or min_count, set max_len, mine closed or maximal sets, or only count them"

_ALWAYS_FITS = 16_000_000  # below this, asking the system would cost more than the work
_CGROUP_ROOT = Path("/sys/fs/cgroup")
_CGROUP_FILES = [("", "memory.max"), ("memory", "memory.limit_in_bytes")]  # versions 2 and 1


def budget() -> int:
    """Bytes that one result may take: what the user set, or half of what the machine or container has free."""
    if chosen := settings.chosen_memory_budget():
        return chosen
    import psutil

    left_in_container = [limit - psutil.Process().memory_info().rss for limit in _container_limits()]
    return max(_ALWAYS_FITS, min([psutil.virtual_memory().available, *left_in_container]) // 2)


def _container_limits() -> list[int]:
    """The memory limits of this process's control group and of the groups above it."""
    groups = {Path()}
    with contextlib.suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            own = Path(line.split(":", 2)[2].lstrip("/"))
            groups |= {own, *own.parents}
    limits = []
    for group in groups:
        for controller, name in _CGROUP_FILES:
            with contextlib.suppress(OSError, ValueError):  # no such group, or "max"
                limits.append(int((_CGROUP_ROOT / controller / group / name).read_text()))
    return limits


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
