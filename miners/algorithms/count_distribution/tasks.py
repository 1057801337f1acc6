"""The two ways in which values travel between the client and the workers."""

import functools
import operator
from typing import TYPE_CHECKING, Any

from miners.errors import MinersError
from miners.runtime.threads import spans

if TYPE_CHECKING:
    from distributed import Client

Future = Any  # Dask's handle on a value that a worker holds

_FAN_IN = 8


def broadcast(client: "Client", value: object) -> Future:
    """Send a value once for many tasks. `Client.scatter` would lose it with the worker that holds it."""
    return client.submit(functools.partial(_same, value), pure=False)


def total(client: "Client", terms: list[Future]) -> Any:
    """Add the values in a tree on the workers, so that the client receives one, however many partitions there are."""
    from distributed import KilledWorker

    while len(terms) > 1:
        terms = [client.submit(_add, *terms[start:stop], pure=False) for start, stop in spans(len(terms), _FAN_IN)]
    try:
        return terms[0].result()
    except KilledWorker:
        raise MinersError(
            "workers died again and again on one partition, most likely for lack of memory: "
            "use smaller files, or give each worker more"
        ) from None


def _same(value: object) -> object:
    return value


def _add(*terms: Any) -> Any:
    return functools.reduce(operator.add, terms)
