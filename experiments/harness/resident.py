"""This process's resident memory, and its peak."""

import contextlib
import ctypes
import gc
import re
from pathlib import Path

import psutil
import pyarrow as pa


def release_free() -> int:
    """Hand freed memory back to the system, and return the bytes that stay resident."""
    gc.collect()
    gc.freeze()  # the libraries' objects need not be searched again, here or on a peer's clock
    pa.default_memory_pool().release_unused()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
    return int(psutil.Process().memory_info().rss)


def reset_peak() -> bool:
    """Reset the kernel's high-water mark of resident memory, which only Linux allows."""
    with contextlib.suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")
        return True
    return False


def peak() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
