"""Ctrl-C during a kernel that returns arrays or named tuples.

Numba runs Python code to build such a result, and crashes if a signal's handler raises inside that code.
"""

import functools
import signal
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

from numba.core.compiler_lock import global_compiler_lock

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def with_signals_held(compiled: Callable[..., Any]) -> Callable[..., Any]:
    """Let the signals' handlers run once the call has returned. A compilation can still be interrupted."""

    @functools.wraps(compiled, updated=())
    def call(*arguments: Any) -> Any:
        if threading.current_thread() is not threading.main_thread():  # the only one that runs handlers
            return compiled(*arguments)
        handlers: dict[int, Any] = {each: handler for each in _SIGNALS if callable(handler := signal.getsignal(each))}
        held: list[int] = []

        def hold(number: int, frame: FrameType | None) -> None:
            if global_compiler_lock.is_locked():
                handlers[number](number, frame)
            else:
                held.append(number)

        try:
            for number in handlers:
                signal.signal(number, hold)
            return compiled(*arguments)
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
            for number in held:
                handlers[number](number, None)

    return call
