"""Where jobs run: on this machine, or on the workers of a Dask cluster. A station runs one at a time."""

import dataclasses
import threading
from concurrent.futures import CancelledError
from typing import TYPE_CHECKING, Any, Protocol

from miners.errors import MinersError
from miners.experiments.harness.fingerprint import environment
from miners.experiments.harness.jobs import Job, Limits
from miners.experiments.harness.worker import Request, Worker

if TYPE_CHECKING:
    from distributed import Client

_ATTEMPTS = 3
_WAIT_FOR_WORKERS_SECONDS = 30

# On a Dask worker. The lock keeps two timed runs apart, however many threads and clients it has.
_resident_worker = Worker()
_one_at_a_time = threading.Lock()


class Station(Protocol):
    environment: dict[str, Any]
    threads: int | None  # what a job gets if it names no number

    def call(self, request: Request, job: Job, limits: Limits) -> dict[str, Any]:
        """The request's reply, with the environment in which it ran."""

    def close(self) -> None: ...


class LocalStation:
    def __init__(self) -> None:
        self.environment = environment()
        self.threads: int | None = None
        self._worker = Worker()
        self._closed = False

    def call(self, request: Request, job: Job, limits: Limits) -> dict[str, Any]:
        if self._closed:  # by Ctrl-C, between two requests of a point
            raise CancelledError
        return self._worker.call(request, job, limits) | self.environment

    def close(self) -> None:
        self._closed = True
        self._worker.close()


class DaskStation:
    def __init__(self, client: "Client", address: str, found: dict[str, Any], threads: int, memory: int) -> None:
        self.environment = found
        self.threads: int | None = threads
        self._client, self._address, self._memory = client, address, memory

    def call(self, request: Request, job: Job, limits: Limits) -> dict[str, Any]:
        from distributed import KilledWorker

        # Two workers on one machine could pin their runs to the same core.
        limits = dataclasses.replace(limits, memory_cap=limits.memory_cap or self._memory or None, pin_cores=False)
        for _ in range(_ATTEMPTS):
            self._client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS_SECONDS)
            place = [self._address] if self._address in self._client.nthreads() else None  # lost: any other will do
            try:
                (sent,) = self._client.scatter([job], workers=place, hash=False, timeout=_WAIT_FOR_WORKERS_SECONDS)
                reply: dict[str, Any] = self._client.submit(
                    _call_here, request, sent, limits, workers=place, allow_other_workers=bool(place), pure=False
                ).result()
                return reply
            except (CancelledError, KilledWorker, OSError) as error:
                cause = error
        raise MinersError(f"the cluster lost a job {_ATTEMPTS} times ({cause}); the same command resumes the run")

    def close(self) -> None:
        if self._client.status == "running" and self._address in self._client.nthreads():
            self._client.run(_close_here, workers=[self._address], on_error="ignore")


def open_stations(client: "Client | None") -> list[Station]:
    if client is None:
        return [LocalStation()]
    client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS_SECONDS)
    workers = client.scheduler_info(n_workers=-1)["workers"]
    environments = client.run(environment, workers=list(workers))
    code = environment()["code"]
    for address, found in environments.items():
        if found["code"] != code:
            raise MinersError(f"the Dask worker at {address} has other code than this client: install the same miners")
    threads = min(worker["nthreads"] for worker in workers.values())  # the same for every curve
    return [
        DaskStation(client, address, found, threads, workers[address]["memory_limit"])
        for address, found in environments.items()
    ]


def _call_here(request: Request, job: Job, limits: Limits) -> dict[str, Any]:
    with _one_at_a_time:
        return _resident_worker.call(request, job, limits) | environment()


def _close_here() -> None:
    _resident_worker.close()
