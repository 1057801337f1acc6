"""The side of the worker processes: the server that forks them, and the loop in which each answers requests.

Importing the libraries takes a second and 150 MB. So a server does it once, and each contender gets a fork of it, which
starts at once and shares those pages. The server runs no contender's code.
"""

import contextlib
import functools
import os
import pickle
import shutil
import signal
import socket
import sys
import tempfile
import threading
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

import psutil

import miners
from miners.errors import MinersError
from miners.experiments.harness import endings, resident
from miners.experiments.harness.jobs import Job, Status

LOG = "output.log"  # in a worker's folder: all that it prints
UNTIMED_SECONDS = 300  # allowed, beyond the time cap, for a step outside the clock such as compiling

_sending = threading.Lock()


@functools.cache
def _connection() -> Connection:
    """To the calling process. A worker finds its own in place of the server's."""
    return Connection(int(sys.argv[1]))


def allow(seconds: float) -> None:
    """From now, be killed after this many seconds."""
    with _sending:
        _connection().send(float(seconds))


def fork_workers() -> NoReturn:
    """Answer a folder with the id of a new worker in it, and an id with that worker's exit code.

    When the calling process ends, even if it is killed outright, so do the workers and all that they started.
    """
    miners.Itemsets.from_sets([["a"]], [1], n_rows=1).digest()  # Numba sets itself up at its first kernel
    resident.release_free()
    workers: set[int] = set()
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            if isinstance(message := _connection().recv(), int):
                workers.remove(message)
                _connection().send(os.waitstatus_to_exitcode(os.waitpid(message, 0)[1]))
                continue
            with socket.socket(fileno=os.dup(_connection().fileno())) as line:
                _, (descriptor,), *_ = socket.recv_fds(line, 1, 1)
            if not (worker := os.fork()):
                _become_worker(descriptor, message)
            os.setpgid(worker, worker)
            os.close(descriptor)
            workers.add(worker)
            _connection().send(worker)
    for worker in workers:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(worker, signal.SIGKILL)
    shutil.rmtree(os.environ["TMPDIR"], ignore_errors=True)
    os._exit(0)


def _become_worker(descriptor: int, folder: Path) -> NoReturn:
    try:
        os.dup2(descriptor, _connection().fileno(), inheritable=False)
        os.close(descriptor)
        log = os.open(folder / LOG, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        os.dup2(log, 1)
        os.dup2(log, 2)
        os.environ["TMPDIR"] = tempfile.tempdir = str(folder)
        sys.dont_write_bytecode = True  # which would hide an edit made within the same second
        _serve()
    finally:
        os._exit(1)  # never back into the server's loop


def _serve() -> None:
    kept: dict[str, Any] = {}  # the last job's fields: its data is sent only when it changes
    while True:
        message = _connection().recv_bytes()
        try:
            request, fields = pickle.loads(message)
            del message
            job = Job(**(kept := kept | fields))
            if job.folder and job.folder.is_dir():  # another machine may lack it, and not need it
                os.chdir(job.folder)
            room = (job.limits.memory_cap or 0) - psutil.Process().memory_info().rss
            miners.configure(memory_budget=max(room, 1), progress=False)
            reply = {"status": Status.OK, "reusable": True} | request(job)
        except (Exception, SystemExit) as error:
            is_orderly_refusal = isinstance(error, MinersError) and not isinstance(error, MemoryError)
            reply = endings.raised(error) | {"reusable": is_orderly_refusal}
        _connection().send(reply)
