"""A process that runs jobs one at a time, and is killed with all that it started when one passes a cap."""

import contextlib
import dataclasses
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from multiprocessing import Pipe
from typing import Any

import cloudpickle
import psutil

from miners.experiments.harness import endings
from miners.experiments.harness.contenders import resolve
from miners.experiments.harness.jobs import Job, Limits, Status
from miners.runtime import memory
from miners.runtime.threads import thread_count

Request = Callable[[Job, Limits], dict[str, Any]]

UNTIMED_SECONDS = 300  # allowed, beyond the time cap, for a step outside the clock such as compiling
_POLL_SECONDS = 0.02
_FIRST_POLL_SECONDS = 0.001  # or a short program would end unseen
_THREAD_VARIABLES = ["OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"]
_SERVE = "import sys; sys.path[:] = sys.argv[2:]; from miners.experiments.harness.serving import serve; serve()"


class Worker:
    """Keeps one warm process from job to job, and starts another when that one is lost or no longer fit."""

    def __init__(self) -> None:
        self._process: _Process | None = None

    def call(self, request: Request, job: Job, limits: Limits) -> dict[str, Any]:
        """Return `request(job, limits)` from the process, with a `status` and, unless that is ok, a `message`."""
        threads = thread_count(job.threads)
        if self._process and self._process.threads != threads:  # thread pools read their size once
            self.close()
        self._process = process = self._process or _Process(threads)
        limits = dataclasses.replace(limits, memory_cap=limits.memory_cap or memory.budget())
        reply = process.call(request, job, limits)
        if not reply.pop("reusable", False) or process.descendants():
            self.close()
        return reply | {"memory_cap": limits.memory_cap}

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()


class _Process:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._data_digest = ""
        self._folder = tempfile.TemporaryDirectory(prefix="miners-worker-")
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the process
        # The guard leads the process group and kills it when its input ends, so even if we are killed outright.
        self._guard = subprocess.Popen(
            ["sh", "-c", 'read line; rm -rf "$0"; kill -KILL 0', self._folder.name],
            stdin=subprocess.PIPE,
            process_group=0,
        )
        self._connection, far_end = Pipe()
        with far_end:
            self._child = psutil.Popen(
                [sys.executable, "-c", _SERVE, str(far_end.fileno()), *sys.path],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[far_end.fileno()],
                process_group=self._guard.pid,
                env=os.environ | dict.fromkeys(_THREAD_VARIABLES, str(threads)) | {"TMPDIR": self._folder.name},
            )

    def call(self, request: Request, job: Job, limits: Limits) -> dict[str, Any]:
        fields = vars(job).copy()
        if job.data.digest == self._data_digest:  # the process still has it
            del fields["data"]
        self._data_digest = job.data.digest
        self._log.seek(self._log.truncate(0))
        message = cloudpickle.dumps((request, fields, limits))
        try:
            self._connection.send_bytes(message)
            # Listing descendants is slow enough to disturb a timing, so it is kept for plug-ins.
            return self._watch(limits, starts_programs=resolve(job.algorithm, job.options).is_plug_in)
        except (EOFError, ConnectionError, psutil.NoSuchProcess):
            return {"status": Status.FAILED, "message": self._cause_of_death()}

    def _watch(self, limits: Limits, starts_programs: bool) -> dict[str, Any]:
        """Wait for the reply. Meanwhile the process sends, before each step, the seconds that it may take."""
        memory_cap = limits.memory_cap or 0
        deadline, wait, programs_peak = time.monotonic() + UNTIMED_SECONDS, _POLL_SECONDS, 0
        while True:
            if self._connection.poll(wait):
                message = self._connection.recv()
                if isinstance(message, dict):
                    return message | ({"programs_bytes": programs_peak} if programs_peak else {})
                deadline = time.monotonic() + message
                wait = _FIRST_POLL_SECONDS if starts_programs else _POLL_SECONDS
                continue
            wait = min(2 * wait, _POLL_SECONDS)
            forks, programs = self._descendants_memory() if starts_programs else (0, 0)
            programs_peak = max(programs_peak, programs)
            if self._child.memory_info().rss + forks + programs > memory_cap:
                return endings.out_of_memory(limits)
            if time.monotonic() > deadline:
                return endings.timed_out(limits)
            if self._child.poll() is not None and not self._connection.poll():  # a fork of it keeps the pipe open
                raise EOFError

    def descendants(self) -> list[psutil.Process]:
        with contextlib.suppress(psutil.Error):
            return self._child.children(recursive=True)
        return []

    def _descendants_memory(self) -> tuple[int, int]:
        """Bytes held by forks of the process, which share pages with it, and by other programs that it started."""
        forks = programs = 0
        for child in self.descendants():
            with contextlib.suppress(psutil.Error):
                if _SERVE in child.cmdline():
                    forks += child.memory_full_info().uss
                else:
                    programs += child.memory_info().rss
        return forks, programs

    def _cause_of_death(self) -> str:
        try:
            code = self._child.wait(1) or 0
        except psutil.TimeoutExpired:
            return "it closed its connection to the harness"
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 300))
        return endings.exit_message(code, self._log.read())

    def kill(self) -> None:
        for process in [*self.descendants(), self._child]:  # some may have left the group
            with contextlib.suppress(psutil.Error):
                process.kill()
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._guard.pid, signal.SIGKILL)
        self._guard.communicate()
        self._child.wait()
        self._connection.close()
        self._log.close()
        self._folder.cleanup()
