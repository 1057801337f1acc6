"""`miners compile`: fill the cache of kernels by running each feature once on small generated data.

Numba compiles a kernel for the types that it is called with, so only real calls give the right variants.
"""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import miners
from miners import datasets
from miners.algorithms import ALGORITHMS
from miners.core.transactions import Transactions
from miners.runtime import compile_cache

# Dense and sparse data take different paths through most miners. Each is given with a minimum count.
_QUEST_JOBS = [("T12.I6.D3000.N30", 150), ("T8.I4.D20000.N2000", 20)]
_INDEXED_IN_PARTS = "T10.I4.D50000.N2000"
_MANY_ITEMS = 40_000  # past 16-bit item codes


def compile_everything(announce: Callable[[str], None]) -> None:
    with tempfile.TemporaryDirectory() as name, miners.configure(progress=False):
        announce("the generator and the readers")
        jobs = [(datasets.generate(quest), min_count) for quest, min_count in _QUEST_JOBS]
        for data, _ in jobs:
            _read_objects(data)
            _read_files(data, Path(name))
        compile_cache.require_saved()
        for algorithm in ALGORITHMS.values():
            announce(algorithm.name)
            for data, min_count in jobs:
                algorithm.run(data, min_count=min_count).to_frame()
        announce("counting, rules and exports")
        miners.fpgrowth([range(100)] + [[item] for item in range(100)], min_count=1, max_len=3)  # wide trees
        miners.count_itemsets(datasets.generate(_INDEXED_IN_PARTS), min_count=100, threads=2)
        pairs = Transactions.from_baskets([[item, item + 1] for item in range(_MANY_ITEMS)])
        for data, min_count in [*jobs, (pairs, 1)]:
            _use_itemsets(data, min_count, Path(name))
            _use_rules(data, min_count, Path(name))
    compile_cache.require_saved()


def _read_objects(data: Transactions) -> None:
    baskets = data.head(500).to_baskets()
    long = pd.Series(baskets).explode().dropna().rename("item").rename_axis("basket").reset_index()
    onehot = pd.crosstab(long["basket"], long["item"]) > 0
    cells = np.array(onehot, order="C")
    texts = [list(map(str, basket)) for basket in baskets]
    read_only = np.broadcast_to(cells, cells.shape)  # a type of its own to Numba
    for source in (baskets, texts, onehot, cells, read_only, sparse.csr_array(cells)):
        miners.mine(source, min_support=0.5)
    Transactions.from_long(long.sort_values("item"), transaction="basket", item="item")
    Transactions.from_table(onehot.astype(str))


def _read_files(data: Transactions, folder: Path) -> None:
    named = Transactions.from_baskets([[f"item{item}" for item in basket] for basket in data.to_baskets() if basket])
    datasets.write(named, folder / "baskets.csv")
    datasets.read(folder / "baskets.csv")
    for name, text in {
        "baskets.dat": "1 2\n2\n",
        "large.csv": "tea,jam\ntea\n" * 100_000,  # more than one block
        "baskets.jsonl": json.dumps({"items": ["a", "b"]}),
        "table.arff": "@relation r\n@attribute a {x,y}\n@data\nx\n{0 y}\n",
    }.items():
        (folder / name).write_text(text)
        datasets.read(folder / name)


def _use_itemsets(data: Transactions, min_count: int, folder: Path) -> None:
    miners.count_itemsets(data, min_count=min_count)
    sets = miners.mine(data, min_count=min_count)
    sets.where(min_len=2, top=10).digest()
    for name in ("sets.dat", "sets.csv"):
        for kind in ("frequent", "closed"):
            datasets.write(miners.mine_batches(data, min_count=min_count, kind=kind, batch_size=1000), folder / name)
        datasets.write(sets, folder / name)
    datasets.read_itemsets(folder / "sets.csv")


def _use_rules(data: Transactions, min_count: int, folder: Path) -> None:
    item = data.labels[0]
    miners.find_rules(data, min_count=min_count, min_confidence=0.5, consequent=item, significance=0.05)
    miners.find_rules(data, min_count=min_count, min_confidence=0.5, top=10)
    rules = miners.find_rules(data, min_count=min_count, min_confidence=0.5)
    rules = rules.where(min_confidence=0.6, antecedent_lacks=item, drop="unproductive").with_statistics()
    (rules & rules.evaluate(data)).digest()
    rules.recommend(data)
    miners.mine([range(10)], min_count=1).rules(1).measure("lift")  # fewer rules are measured without a kernel
    datasets.write(rules, folder / "rules.csv")
    datasets.read_rules(folder / "rules.csv")
