"""The worker processes of one machine: one for each contender, killed with all that it started if it passes a cap."""

import contextlib
import dataclasses
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import CancelledError
from multiprocessing import Pipe
from pathlib import Path

import cloudpickle
import psutil

from miners.errors import MinersError
from miners.experiments.harness import endings
from miners.experiments.harness.contenders import resolve
from miners.experiments.harness.jobs import Job, Row, RunLimits, Status
from miners.experiments.harness.serving import LOG, UNTIMED_SECONDS
from miners.runtime import memory
from miners.runtime.threads import thread_count

Request = Callable[[Job], Row]

IDLE_BYTES = 1_000_000_000  # the most that the workers which wait for their turn may hold between them
_FORK_BYTES, _SERVER_BYTES = 30_000_000, 100_000_000  # about what each costs before it has any data
_MOST_RETAINED_BYTES = 32_000_000
_POLL_SECONDS, _FIRST_POLL_SECONDS = 0.02, 0.001
_LISTING_SECONDS = 0.25  # listing a worker's descendants is slow enough to disturb a timing
_THREAD_VARIABLES = ["OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"]
_SERVE = (
    "import sys; sys.path[:] = sys.argv[2:]; from miners.experiments.harness import checking, serving, timing; "
    "serving.fork_workers()"
)


class Workers:
    """Keeps each contender's process warm between its runs, as far as memory allows."""

    def __init__(self) -> None:
        self._servers: dict[Hashable, _ForkServer] = {}  # by environment, which libraries read as they are imported
        self._workers: dict[Hashable, _Worker] = {}  # the one used last is last
        self._changing = threading.RLock()  # Ctrl-C closes them from another thread
        self._is_closed = False

    def call(self, request: Request, job: Job) -> Row:
        """Return `request(job)` from the contender's process, with a `status` and, unless that is ok, a `message`."""
        cap = job.limits.memory_cap or memory.budget()
        job = dataclasses.replace(job, limits=dataclasses.replace(job.limits, memory_cap=cap))
        contender = resolve(job.algorithm, job.options)
        variables = dict.fromkeys(_THREAD_VARIABLES, str(thread_count(job.threads))) | dict(job.environment)
        environment = tuple(sorted(variables.items()))
        options = repr(job.options) if contender.is_plug_in else ""  # a plug-in may keep state in its modules
        key = (cloudpickle.dumps(job.algorithm), options, job.start, job.setup, job.folder, environment)
        with self._changing:
            if self._is_closed:
                raise CancelledError
            if key in self._workers and not self._workers[key].is_fit_for(job):
                self._workers.pop(key).kill()
            if environment not in self._servers:
                self._servers[environment] = _ForkServer(variables)
            worker = self._workers.pop(key) if key in self._workers else _Worker(self._servers[environment])
            self._workers[key] = worker
        reply = worker.call(request, job, starts_programs=contender.is_plug_in)
        with self._changing:
            if self._is_closed:
                raise CancelledError
            if not reply.pop("reusable", False):
                self._workers.pop(key).kill()
            self._make_room(job, min(IDLE_BYTES, cap))
        return reply | {"memory_cap": cap}

    def _make_room(self, job: Job, room: int) -> None:
        """End workers, first those of other data. Of those that take turns on this job, the latest is needed last."""
        others = [key for key, worker in self._workers.items() if worker.last_task != _task(job)]
        dispensable = list(dict.fromkeys([*others, *reversed(self._workers)]))
        while dispensable[1:] and self._held_bytes() > room:
            self._workers.pop(dispensable.pop(0)).kill()
            for environment, server in list(self._servers.items()):
                if all(worker.server is not server for worker in self._workers.values()):
                    self._servers.pop(environment).close()

    def _held_bytes(self) -> int:
        return _SERVER_BYTES * len(self._servers) + sum(worker.held_bytes for worker in self._workers.values())

    def close(self) -> None:
        with self._changing:
            self._is_closed = True
            while self._workers:
                self._workers.popitem()[1].kill()
            while self._servers:
                self._servers.popitem()[1].close()


def _task(job: Job) -> tuple[str, int]:
    return job.data.digest, job.min_count


class _ForkServer:
    def __init__(self, variables: Mapping[str, str]) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="miners-workers-"))
        self._connection, far_end = Pipe()
        with far_end, (self.folder / LOG).open("wb") as log:
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-c",
                    _SERVE,
                    str(far_end.fileno()),
                    *(str(Path(each).absolute()) for each in sys.path),
                ],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[far_end.fileno()],
                process_group=0,  # Ctrl-C is for the calling process alone
                env={**os.environ, **variables, "TMPDIR": str(self.folder)},
            )

    def ask(self, message: Path | int, descriptor: int | None = None) -> int:
        """See `serving.fork_workers`."""
        try:
            self._connection.send(message)
            if descriptor is not None:
                with socket.socket(fileno=os.dup(self._connection.fileno())) as line:
                    socket.send_fds(line, [b"-"], [descriptor])
            return int(self._connection.recv())
        except (EOFError, ConnectionError):
            cause = endings.exit_message(self._process.wait(), (self.folder / LOG).read_bytes())
            raise MinersError(f"the process that starts the workers {cause}") from None

    def close(self) -> None:
        self._connection.close()
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)


class _Worker:
    def __init__(self, server: _ForkServer) -> None:
        self.server, self.last_task, self.held_bytes = server, ("", 0), _FORK_BYTES
        self._retained_bytes = 0
        self._exit_code: int | None = None
        self._ending = threading.Lock()
        self._folder = Path(tempfile.mkdtemp(dir=server.folder))
        self._log = (self._folder / LOG).open("w+b")
        self._connection, far_end = Pipe()
        with far_end:
            self._process = psutil.Process(server.ask(self._folder, far_end.fileno()))

    def is_fit_for(self, job: Job) -> bool:
        """A new job could live in memory that an allocator kept from an earlier one, and its peak look too small."""
        return self.last_task == _task(job) or self._retained_bytes < _MOST_RETAINED_BYTES

    def call(self, request: Request, job: Job, starts_programs: bool) -> Row:
        fields = vars(job).copy()
        if job.data.digest == self.last_task[0]:  # the process still has it
            del fields["data"]
        self.last_task = _task(job)
        self._log.truncate(0)
        message = cloudpickle.dumps((request, fields))
        try:
            self._connection.send_bytes(message)
            reply = self._watch(job.limits, starts_programs)
            self.held_bytes = _FORK_BYTES + _private_bytes(self._process) - _private_bytes(self._process.parent())
        except (EOFError, OSError, psutil.NoSuchProcess):
            return {"status": Status.FAILED, "message": self._cause_of_death()}
        if "message" in reply:  # the folder's path differs in each run, and would be published with the rows
            reply["message"] = reply["message"].replace(f"{self._folder}/", "")
        self._retained_bytes += reply.pop("retained_bytes", 0)
        return reply | {"reusable": False} if starts_programs and self._descendants() else reply

    def _watch(self, limits: RunLimits, starts_programs: bool) -> Row:
        """Wait for the reply. Meanwhile the process sends, before each step, the seconds that it may take."""
        deadline, wait, programs_peak = time.monotonic() + UNTIMED_SECONDS, _POLL_SECONDS, 0
        started = next_listing = time.monotonic()
        descendants: list[psutil.Process] = []
        while True:
            if self._connection.poll(wait):
                message = self._connection.recv()
                if isinstance(message, dict):
                    return message | ({"sampled_bytes": programs_peak} if programs_peak else {})
                started = next_listing = time.monotonic()
                deadline, wait = started + message, _FIRST_POLL_SECONDS if starts_programs else _POLL_SECONDS
                continue
            wait, now = min(2 * wait, _POLL_SECONDS), time.monotonic()
            if starts_programs and now >= next_listing:
                descendants, next_listing = self._descendants(), now + min(now - started, _LISTING_SECONDS)
            forks, programs = _memory_of(descendants)
            programs_peak = max(programs_peak, programs)
            if self._process.memory_info().rss + forks + programs > (limits.memory_cap or 0):
                return endings.out_of_memory(limits)
            if now > deadline:
                return endings.timed_out(limits)
            if self._process.status() == psutil.STATUS_ZOMBIE and not self._connection.poll():
                raise EOFError  # a fork of it keeps the pipe open

    def _descendants(self) -> list[psutil.Process]:
        with contextlib.suppress(psutil.Error):
            return self._process.children(recursive=True)
        return []

    def _cause_of_death(self) -> str:
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 300))
        output = self._log.read()
        return endings.exit_message(self.kill(), output)

    def kill(self) -> int:
        """Returns the exit code, which is the process's own if it had ended."""
        with self._ending:
            if self._exit_code is None:
                self._exit_code = -signal.SIGKILL
                for process in [*self._descendants(), self._process]:  # some may have left the group
                    with contextlib.suppress(psutil.Error):
                        process.kill()
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, signal.SIGKILL)
                with contextlib.suppress(MinersError):
                    self._exit_code = self.server.ask(self._process.pid)
                self._connection.close()
                self._log.close()
                shutil.rmtree(self._folder, ignore_errors=True)
            return self._exit_code


def _private_bytes(process: psutil.Process | None) -> int:
    """Resident memory without the libraries' files, where the system tells them apart."""
    usage = process.memory_info() if process else None
    return getattr(usage, "rss", 0) - getattr(usage, "shared", 0)


def _memory_of(descendants: list[psutil.Process]) -> tuple[int, int]:
    """Bytes held by forks of a worker, which share pages with it, and by other programs that it started."""
    forks = programs = 0
    for child in descendants:
        with contextlib.suppress(psutil.Error):
            if _SERVE in child.cmdline():
                forks += child.memory_full_info().uss
            else:
                programs += child.memory_info().rss
    return forks, programs
