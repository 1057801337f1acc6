"""Reaching a Dask cluster."""

import contextlib
import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING

from miners.errors import InputError, MinersError
from miners.runtime.threads import thread_count

if TYPE_CHECKING:
    from distributed import Client

_CONNECT_SECONDS = 10


@contextlib.contextmanager
def connect(scheduler: str) -> Iterator["Client"]:
    """A client of the scheduler at an address. "local" starts a cluster on loopback, with a worker for each core."""
    try:
        from distributed import Client, LocalCluster
    except ImportError:
        raise MinersError("a scheduler needs Dask: in the checkout, run pip install '.[dask]'") from None

    with contextlib.ExitStack() as stack:
        if scheduler == "local":
            cluster = LocalCluster(
                n_workers=thread_count(None),
                threads_per_worker=1,
                host="127.0.0.1",
                silence_logs=logging.CRITICAL,  # a worker's error reaches the client, which reports it once
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            )
            scheduler = stack.enter_context(cluster).scheduler_address
        try:
            client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
        yield stack.enter_context(client)
