"""Where jobs run: on this machine, or on the workers of a Dask cluster. A machine runs one at a time."""

import contextlib
import dataclasses
import importlib.util
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from typing import TYPE_CHECKING, Protocol

from miners.errors import MinersError
from miners.experiments.harness.fingerprint import environment
from miners.experiments.harness.jobs import Job, Row
from miners.experiments.harness.sources import package_hash
from miners.experiments.harness.workers import Request, Workers

if TYPE_CHECKING:
    from distributed import Client

_ATTEMPTS = 3
_WAIT_FOR_WORKERS_SECONDS = 30

# On a Dask worker. The lock keeps two timed runs apart, however many threads and clients it has.
_resident: list["LocalMachine"] = []
_one_at_a_time = threading.Lock()


class Machine(Protocol):
    environment: Row
    threads: int | None  # what a job gets if it names no number

    def call(self, request: Request, job: Job) -> Row:
        """The request's reply, with the environment in which it ran."""

    def close(self) -> None: ...


class LocalMachine:
    def __init__(self) -> None:
        self.environment = environment()
        self.threads: int | None = None
        self._workers = Workers()

    def call(self, request: Request, job: Job) -> Row:
        return self._workers.call(request, job) | self.environment

    def close(self) -> None:
        self._workers.close()


class DaskMachine:
    def __init__(self, client: "Client", address: str, found: Row, threads: int, memory: int) -> None:
        self.environment = found
        self.threads: int | None = threads
        self._client, self._address, self._memory = client, address, memory
        self._is_closed = False

    def call(self, request: Request, job: Job) -> Row:
        from distributed import KilledWorker

        # Two workers on one machine could pin their runs to the same core.
        cap = job.limits.memory_cap or self._memory or None
        job = dataclasses.replace(job, limits=dataclasses.replace(job.limits, memory_cap=cap, pin_cores=False))
        for _ in range(_ATTEMPTS):
            if self._is_closed:
                raise CancelledError
            self._client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS_SECONDS)
            place = [self._address] if self._address in self._client.nthreads() else None  # lost: any other will do
            try:
                (sent,) = self._client.scatter([job], workers=place, hash=False, timeout=_WAIT_FOR_WORKERS_SECONDS)
                reply: Row = self._client.submit(
                    _call_here, request, sent, workers=place, allow_other_workers=bool(place), pure=False
                ).result()
                return reply
            except (CancelledError, KilledWorker, OSError) as error:
                cause = error
        raise MinersError(f"the cluster lost a job {_ATTEMPTS} times ({cause}); the same command resumes the run")

    def close(self) -> None:
        self._is_closed = True
        if self._client.status == "running":  # on all of them: a lost worker's jobs went to another
            self._client.run(_close_here, on_error="ignore")


def require_supported_system() -> None:
    if sys.platform == "win32" or not importlib.util.find_spec("fcntl"):
        raise MinersError("measuring needs Linux or macOS: on Windows, run it under WSL")


@contextlib.contextmanager
def open_machines(client: "Client | None") -> Iterator[list[Machine]]:
    require_supported_system()
    with contextlib.ExitStack() as stack:
        machines = [LocalMachine()] if client is None else _machines_of(client)
        yield [stack.enter_context(contextlib.closing(machine)) for machine in machines]


def _machines_of(client: "Client") -> list[Machine]:
    client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS_SECONDS)
    workers, own_code = client.scheduler_info(n_workers=-1)["workers"], package_hash()
    for address, code in client.run(package_hash, workers=list(workers)).items():
        if code != own_code:
            raise MinersError(f"the Dask worker at {address} has other code than this client: install the same miners")
    threads = min(worker["nthreads"] for worker in workers.values())  # the same for every curve
    return [
        DaskMachine(client, address, found, threads, workers[address]["memory_limit"])
        for address, found in client.run(environment, workers=list(workers)).items()
    ]


def _call_here(request: Request, job: Job) -> Row:
    with _one_at_a_time:
        if not _resident:
            _resident.append(LocalMachine())
        return _resident[0].call(request, job)


def _close_here() -> None:
    while _resident:
        _resident.pop().close()
