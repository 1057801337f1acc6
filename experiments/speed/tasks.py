"""What speed.toml times besides plain mining. Each task has a setup, which runs outside the clock."""

import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Sized
from pathlib import Path
from string import ascii_lowercase
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

import miners
from miners import datasets
from miners.core.itemsets import Itemsets
from miners.core.transactions import Transactions
from miners.experiments.harness.contenders.forms import write_codes
from miners.rules.result import Rules

Numbers = dict[str, float]

_TABLE_COLUMNS = 10
_PARTITIONS = 4


def _scratch(name: str) -> Path:
    return Path(tempfile.gettempdir(), name)  # the worker's own folder, which goes when it does


def fimi_file(data: Transactions) -> Path:
    return write_codes(data, _scratch("input.dat"))


def read_and_count(path: Path, min_count: int, threads: int) -> dict[int, int]:
    return miners.count_itemsets(datasets.read(path), min_count=min_count, threads=threads)


def read_and_mine(path: Path, min_count: int, threads: int, kind: str = "frequent") -> Itemsets:
    return miners.mine(datasets.read(path), min_count=min_count, kind=kind, threads=threads)


def basket_file(data: Transactions) -> Path:
    lines = (",".join(f"item {label}" for label in basket) + "\n" for basket in data.to_baskets())
    (path := _scratch("baskets.csv")).write_text("".join(lines), encoding="utf-8")
    return path


def first_answer(path: Path, min_count: int) -> None:
    command = [sys.executable, "-m", "miners.experiments.cli", "rules", str(path), "--min-count", str(min_count)]
    with tempfile.TemporaryDirectory() as cache:
        subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True)


def data_file(data: Transactions, form: str) -> Path:
    if form in ("FIMI", "CSV of baskets"):
        return fimi_file(data) if form == "FIMI" else basket_file(data)
    names = pa.array([f"item {label}" for label in data.labels])
    if form == "CSV table":  # as many rows, of random categories
        cells = np.random.default_rng(0).integers(len(ascii_lowercase), size=(_TABLE_COLUMNS, len(data)))
        table = pa.table({f"column{at}": pa.array(list(ascii_lowercase)).take(codes) for at, codes in enumerate(cells)})
    else:
        orders = np.repeat(np.arange(len(data)), np.diff(data.offsets))
        table = pa.table({"order": orders, "item": names.take(data.items)})
    if form.endswith("Parquet"):
        parquet.write_table(table, path := _scratch("input.parquet"))
    else:
        csv.write_csv(table, path := _scratch("input.csv"), csv.WriteOptions(quoting_style="none"))
    return path


def read(path: Path) -> Numbers:
    return {"Rows": len(datasets.read(path)), "File MB": path.stat().st_size / 1e6}


def confident_rules(data: Transactions, min_count: int) -> Rules:
    return miners.mine(data, min_count=min_count).rules(0.9)


def write(rules: Rules, suffix: str) -> Numbers:
    datasets.write(rules, path := _scratch(f"rules{suffix}"))
    return {"Rules": len(rules), "File MB": path.stat().st_size / 1e6}


class Learned(NamedTuple):
    rules: Rules
    own_rows: Transactions
    other_rows: Transactions


def rules_and_rows(data: Transactions, min_count: int) -> Learned:
    first, second = (data.take(np.arange(start, len(data), 2)) for start in (0, 1))
    return Learned(miners.mine(first, min_count=min_count).rules(0.5), first, second)


def files_of_rules_and_rows(data: Transactions, min_count: int) -> Path:
    """Returns their folder."""
    for name, content in rules_and_rows(data, min_count)._asdict().items():
        datasets.write(content, _scratch(f"{name}.parquet"))
    return _scratch("")


def evaluate(learned: Learned) -> Numbers:
    return _sizes(learned, learned.rules.evaluate(learned.other_rows))


def recommend(learned: Learned) -> Numbers:
    return _sizes(learned, learned.rules.recommend(learned.other_rows, k=3))


def drop_unproductive(learned: Learned) -> Numbers:
    return _sizes(learned, learned.rules.where(drop="unproductive"))


def keep_significant(learned: Learned) -> Numbers:
    return _sizes(learned, learned.rules.where(significance=0.05))


def with_statistics(learned: Learned) -> Numbers:
    return _sizes(learned, learned.rules.with_statistics())


def _sizes(learned: Learned, result: Sized) -> Numbers:
    return {"Rules": len(learned.rules), "Results": len(result)}


def rules_for_rarest(data: Transactions, min_count: int, max_len: int) -> Numbers:
    target = data.labels[data.n_reaching(min_count) - 1]
    found = miners.find_rules(data, min_count=min_count, min_confidence=0.8, max_len=max_len, consequent=[target])
    return {"Rules": len(found)}


def all_rules_filtered(data: Transactions, min_count: int, max_len: int) -> Numbers:
    target = data.labels[data.n_reaching(min_count) - 1]
    return {"Rules": len(miners.mine(data, min_count=min_count, max_len=max_len).rules(0.8).where(consequent=[target]))}


def cluster_and_files(data: Transactions) -> tuple[Any, list[Path]]:
    files = [_scratch(f"part{at}.dat") for at in range(_PARTITIONS)]
    for file, rows in zip(files, np.array_split(np.arange(len(data)), _PARTITIONS), strict=True):
        datasets.write(data.take(rows), file)
    return _client(), files


def mine_on_cluster(given: tuple[Any, list[Path]], min_count: int) -> Itemsets:
    client, files = given
    return miners.mine_partitioned(datasets.partitions(files), min_count=min_count, client=client)


@functools.cache
def _client() -> Any:
    from distributed import Client

    loopback = {"protocol": "tcp", "host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    return Client(processes=False, n_workers=2, threads_per_worker=1, dashboard_address=None, **loopback)
