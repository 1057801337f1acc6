"""Scratch space that each thread makes once and keeps from task to task."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class PerThread(Generic[Value]):
    """Unlike `threading.local`, it can list every thread's value afterwards, to add them up."""

    def __init__(self, make: Callable[[], Value]) -> None:
        self._make = make
        self._by_thread: dict[int, Value] = {}

    def mine(self) -> Value:
        if (thread := threading.get_ident()) not in self._by_thread:
            self._by_thread[thread] = self._make()
        return self._by_thread[thread]

    def all(self) -> list[Value]:
        return list(self._by_thread.values())
