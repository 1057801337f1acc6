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
    if check := getattr(_worker, "check", None):
        check()


def run_tasks(
    work: Callable[[Task], Result], tasks: Sequence[Task], threads: int | None = None, title: str = "working"
) -> list[Result]:
    """Return `[work(task) for task in tasks]`, computed on up to `threads` threads, with progress.

    The calling thread is one of them, so that a short job does not wait for a core to wake. Ctrl-C waits for its
    running kernel, so each kernel call should last a small part of a second.
    """
    results: dict[int, Result] = {}
    errors: list[BaseException] = []
    stop, tickets = threading.Event(), itertools.count()

    def take_tasks(progress: Progress | None) -> None:
        outer_check = getattr(_worker, "check", None)  # a task may run tasks of its own

        def check() -> None:
            if outer_check:
                outer_check()
            if stop.is_set():
                raise futures.CancelledError
            if progress:
                progress.show(len(results))

        _worker.check = check
        try:
            while (index := next(tickets)) < len(tasks):
                check()
                results[index] = work(tasks[index])
        except BaseException as error:
            errors.append(error)  # before the others are stopped, so that the cause comes first
            stop.set()
        finally:
            _worker.check = outer_check

    with Progress(title, len(tasks)) as progress:
        try:
            others = [_pool().submit(take_tasks, None) for _ in range(min(thread_count(threads), len(tasks)) - 1)]
            take_tasks(progress)
            while others and not errors and futures.wait(others, _POLL_SECONDS).not_done:
                progress.show(len(results))
        finally:
            stop.set()
    if errors:
        try:
            raise errors[0]
        finally:
            errors.clear()  # a cycle through the traceback would keep the failed job's arrays alive
    return [results[index] for index in range(len(tasks))]


@functools.cache
def _pool() -> futures.ThreadPoolExecutor:
    return futures.ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="miners")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child inherits the pool but not its threads
