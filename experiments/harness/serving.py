"""The worker process's side: answering requests, and telling the watcher how long each step may take."""

import functools
import pickle
import sys
import threading
from multiprocessing.connection import Connection
from typing import Any

import psutil

import miners
from miners.errors import MinersError
from miners.experiments.harness import endings
from miners.experiments.harness.jobs import Job, Status

_sending = threading.Lock()


@functools.cache
def _connection() -> Connection:
    return Connection(int(sys.argv[1]))


def allow(seconds: float) -> None:
    """From now, be killed after this many seconds."""
    with _sending:
        _connection().send(float(seconds))


def serve() -> None:
    kept: dict[str, Any] = {}  # the last job's fields: its data is sent only when it changes
    while True:
        message = _connection().recv_bytes()
        try:
            request, fields, limits = pickle.loads(message)
            del message
            kept |= fields
            room = limits.memory_cap - psutil.Process().memory_info().rss
            miners.configure(memory_budget=max(room, 1), progress=False)
            reply = {"status": Status.OK, "reusable": True} | request(Job(**kept), limits)
        except Exception as error:
            is_orderly_refusal = isinstance(error, MinersError) and not isinstance(error, MemoryError)
            reply = endings.raised(error) | {"reusable": is_orderly_refusal}
        _connection().send(reply)
