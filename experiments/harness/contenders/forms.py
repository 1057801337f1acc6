"""Putting a data set in the form that an algorithm starts from."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from miners.core.query import as_transactions
from miners.core.transactions import Transactions
from miners.experiments.harness.contenders.importing import call_with
from miners.experiments.harness.jobs import Form, Job

_latest: dict[Any, Any] = {}


def input_for(job: Job, form: Form) -> Any:
    """Only the latest is kept: the points of a curve share it, and more would count against the memory cap."""
    key = job.data.digest, form, job.setup and job.min_count
    if key not in _latest:
        _latest.clear()
        if job.setup and form == Form.PREPARED:
            offered = {"min_count": job.min_count, "threads": job.threads, **job.options}
            _latest[key] = call_with(job.setup, job.data.transactions, **offered)
        else:
            _latest[key] = _convert(job.data.transactions, form)
    return _latest[key]


def encoded(given: Any, job: Job) -> Transactions:
    """Back from the job's start, on the clock."""
    if job.start == Form.SPARSE:
        return Transactions.from_onehot(given, labels=job.data.transactions.labels)
    return as_transactions(given)


def _convert(data: Transactions, form: Form) -> Any:
    match form:
        case Form.BASKETS:
            return data.to_baskets()
        case Form.ONEHOT:
            return data.to_onehot()
        case Form.SPARSE:
            from scipy.sparse import csr_matrix

            cells = np.ones(len(data.items), bool)
            return csr_matrix((cells, data.items.copy(), data.offsets), shape=(len(data), data.n_items))
        case Form.FILE:  # the worker's temporary folder goes when it does
            return write_codes(data, Path(tempfile.gettempdir(), "input.dat"))
    return data


def write_codes(data: Transactions, path: Path) -> Path:
    """A line of item codes for each row. An empty row is an empty line, since supports depend on the rows' number."""
    rows = pa.LargeListArray.from_arrays(data.offsets, pa.array(data.items).cast(pa.large_string()))
    lines = pc.binary_join(rows, pa.scalar(" ", pa.large_string()))
    csv.write_csv(pa.table([lines], ["row"]), path, csv.WriteOptions(include_header=False, quoting_style="none"))
    return path
