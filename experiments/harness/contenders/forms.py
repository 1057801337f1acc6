"""Putting a data set in the form that an algorithm starts from."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from miners import datasets
from miners.core.transactions import Transactions
from miners.experiments.harness.jobs import Dataset, Form
from miners.runtime.memory import Budget

_latest: dict[tuple[str, Form], Any] = {}


def prepare(data: Dataset, form: Form) -> Any:
    """Only the latest form is kept: the points of a curve share it, and more would count against the memory cap."""
    if (data.digest, form) not in _latest:
        _latest.clear()
        _latest[data.digest, form] = _convert(data.transactions, form)
    return _latest[data.digest, form]


def _convert(data: Transactions, form: Form) -> Any:
    match form:
        case Form.ENCODED:
            return data
        case Form.BASKETS:
            return data.to_baskets()
        case Form.ONEHOT:
            Budget().require(len(data) * data.n_items, "the one-hot frame", "use fewer rows")
            return data.to_onehot()
        case Form.SPARSE:
            from scipy.sparse import csr_matrix

            cells = np.ones(len(data.items), bool)
            return csr_matrix((cells, data.items.copy(), data.offsets), shape=(len(data), data.n_items))
        case Form.FILE:  # items are written as their codes; the worker's temporary folder goes when it does
            path = Path(tempfile.gettempdir(), "input.dat")
            datasets.write(Transactions.from_codes(data.offsets, data.items, list(range(data.n_items))), path)
            return path
