"""Work on several threads whose results must come in one order, with only a few of them in memory."""

import itertools
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from numpy.typing import NDArray

from miners.runtime.threads import checkpoint, run_tasks

Piece = TypeVar("Piece")
Output = TypeVar("Output")

_BYTES_PER_ROUND, _MOST_BYTES_AHEAD = 8_000_000, 32_000_000
_BYTES_PER_SECOND_OF_A_CALLER = 1e9  # about the most that can be written out
_POLL_SECONDS = 0.05


def chained(streams: Sequence[Iterator[NDArray[Any]]], threads: int) -> Iterator[NDArray[Any]]:
    """Like `itertools.chain`, while other threads draw on the later streams. At most `threads` are open at a time.

    The threads work in rounds, and none runs while the caller has an array. So the caller may stop at any point.
    While arrays come faster than a caller can use them, there are no rounds: each is drawn when it is wanted.

    >>> import numpy as np
    >>> [array.item() for array in chained([map(np.array, [1, 2]), map(np.array, [3])], threads=2)]
    [1, 2, 3]
    """
    drawn: list[deque[NDArray[Any]]] = [deque() for _ in streams]
    unfinished, busy, lock = list(range(len(streams))), set[int](), threading.Lock()
    n_bytes, keeps_up = [0] * len(streams), False

    def next_stream() -> int | None:
        """The earliest that no thread is drawing on, unless enough is ready or too much is waiting."""
        free = next((stream for stream in unfinished if stream not in busy), None)
        if free is None or sum(n_bytes[: unfinished[0] + 1]) >= _BYTES_PER_ROUND:
            return None
        return free if free == unfinished[0] or sum(n_bytes) < _MOST_BYTES_AHEAD else None

    def draw_one(stream: int) -> None:
        nonlocal keeps_up
        started = time.thread_time()
        array = next(streams[stream], None)
        with lock:
            busy.discard(stream)
            if array is None:
                unfinished.remove(stream)
            else:
                drawn[stream].append(array)
                n_bytes[stream] += array.nbytes
                keeps_up = array.nbytes > _BYTES_PER_SECOND_OF_A_CALLER * (time.thread_time() - started)

    def draw(_: int) -> None:
        while True:
            with lock:
                if (stream := next_stream()) is None:
                    return
                busy.add(stream)
            draw_one(stream)

    for stream, arrays in enumerate(drawn):
        while arrays or stream in unfinished:
            if arrays:
                n_bytes[stream] -= arrays[0].nbytes
                yield arrays.popleft()
            elif keeps_up:
                draw_one(stream)
            else:
                run_tasks(draw, range(threads), threads, "mining")


def pipe(
    pieces: Iterator[Piece], render: Callable[[Piece], Iterator[Output]], emit: Callable[[Output], object], threads: int
) -> None:
    """Call `emit` on all that `render` yields for each piece, in order and one call at a time.

    Meanwhile other threads fetch later pieces and render their first outputs.

    >>> pipe(iter(["ab", "c"]), iter, print, threads=2)
    a
    b
    c
    """
    numbered, fetching, turn, n_done = enumerate(pieces), threading.Lock(), threading.Condition(), 0

    def work(_: int) -> None:
        nonlocal n_done
        while True:
            while not fetching.acquire(timeout=_POLL_SECONDS):
                checkpoint()
            try:
                checkpoint()
                number, piece = next(numbered)
            except StopIteration:
                return
            finally:
                fetching.release()
            outputs = render(piece)
            first = list(itertools.islice(outputs, 1))
            with turn:
                while n_done != number:
                    turn.wait(_POLL_SECONDS)
                    checkpoint()
            for output in itertools.chain(first, outputs):
                checkpoint()
                emit(output)
            with turn:
                n_done += 1
                turn.notify_all()

    run_tasks(work, range(threads), threads, "writing itemsets")
