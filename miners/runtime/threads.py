"""Running serial kernels on several cores, so that Ctrl-C and errors stop them all.

Numba's `parallel=True` aborts under a caller's thread pool and after a fork, hence plain threads.
"""

import functools
import itertools
import os
import threading
from collections.abc import Callable, Sequence
from concurrent import futures
from numbers import Integral
from typing import TypeVar

import numpy as np

from miners.errors import InputError
from miners.runtime.arrays import Ints
from miners.runtime.progress import Progress

Task = TypeVar("Task")
Result = TypeVar("Result")

MAX_THREADS = 1024
_POLL_SECONDS = 0.1
_worker = threading.local()


def thread_count(threads: int | None) -> int:
    """Check a `threads` argument. None means every core that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not isinstance(threads, Integral) or not 1 <= threads <= MAX_THREADS:
        raise InputError(f"threads must be a whole number from 1 to {MAX_THREADS}, not {threads!r}")
    return int(threads)


def spans(length: int, size: int) -> list[tuple[int, int]]:
    """Cut range(length) into (start, stop) pieces of at most `size`."""
    return [(start, min(start + size, length)) for start in range(0, length, size)]


def weighted_spans(cumulative_work: Ints, size: int) -> list[tuple[int, int]]:
    """Cut range(len(cumulative_work) - 1) into pieces of about `size` work each. Row offsets are such an array."""
    length = len(cumulative_work) - 1
    if cumulative_work[-1] <= size:
        return spans(length, max(length, 1))
    cuts = np.searchsorted(cumulative_work, np.arange(size, cumulative_work[-1], size))
    return list(itertools.pairwise(sorted({0, *cuts.tolist(), length})))


def checkpoint() -> None:
    """Call between the kernel calls of a long task: ends the task if its job was interrupted or has failed."""
    stop = getattr(_worker, "stop", None)
    if stop is not None and stop.is_set():
        raise futures.CancelledError


def run_tasks(
    work: Callable[[Task], Result], tasks: Sequence[Task], threads: int | None = None, title: str = "working"
) -> list[Result]:
    """Return `[work(task) for task in tasks]`, computed on up to `threads` threads, with progress.

    Ctrl-C waits for the running kernels, so each kernel call should last a small part of a second.
    """
    workers = min(thread_count(threads), len(tasks))
    results: dict[int, Result] = {}
    with Progress(title, len(tasks)) as progress:
        if workers <= 1:
            for index, task in enumerate(tasks):
                checkpoint()
                results[index] = work(task)
                progress.show(index + 1)
            return list(results.values())

        stop, tickets = threading.Event(), itertools.count()

        def take_tasks() -> None:
            _worker.stop = stop
            while not stop.is_set() and (index := next(tickets)) < len(tasks):
                results[index] = work(tasks[index])

        running = {_pool().submit(take_tasks) for _ in range(workers)}
        try:
            while running:
                ended, running = futures.wait(running, _POLL_SECONDS, futures.FIRST_EXCEPTION)
                for future in ended:
                    future.result()
                progress.show(len(results))
        finally:
            stop.set()
    return [results[index] for index in range(len(tasks))]


@functools.cache
def _pool() -> futures.ThreadPoolExecutor:
    return futures.ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="miners")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child inherits the pool but not its threads
