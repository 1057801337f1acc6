import threading
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miners
from miners import datasets
from miners.algorithms.eclat import batches, in_order, runner
from miners.experiments.cli import run
from miners.structures import fimi_text
from tests import naive

kinds = st.sampled_from(["frequent", "closed", "maximal"])


def fimi_of(found):
    pieces = []
    n_lines = found.write_fimi(list(map(str, found.labels)), lambda text: pieces.append(bytes(text)))
    lines = b"".join(pieces).decode().splitlines()
    assert len(lines) == n_lines
    return lines


def parsed(lines, label=int):
    sets = {frozenset(map(label, line.split()[:-1])): int(line.split()[-1].strip("()")) for line in lines}
    assert len(sets) == len(lines)
    return sets


@pytest.mark.contract
@pytest.mark.uncompiled
@given(naive.baskets(), st.integers(1, 4), st.integers(1, 3), st.none() | st.integers(1, 5), kinds, st.integers(1, 40))
def test_batches_and_text_hold_what_mine_finds(rows, min_count, min_len, max_len, kind, size):
    options = {"min_count": min_count, "max_len": max_len, "kind": kind}
    expected = {items: n for items, n in miners.mine(rows, **options).to_dict().items() if len(items) >= min_len}
    found = miners.mine_batches(rows, min_len=min_len, batch_size=size, **options)
    assert all(0 < len(batch) <= size for batch in found)
    assert sum(map(len, found)) == len(expected)
    assert {items: n for batch in found for items, n in batch.to_dict().items()} == expected
    assert parsed(fimi_of(found)) == expected


@pytest.mark.parametrize("kind", ["frequent", "closed", "maximal"])
@pytest.mark.parametrize("chances", [[0.6] * 18, [0.3] * 5 + [0.02] * 400])
def test_the_order_is_the_same_for_any_number_of_threads(kind, chances, monkeypatch):
    monkeypatch.setattr(runner, "_WORK_PER_CALL", 5_000)
    monkeypatch.setattr(in_order, "_BYTES_PER_ROUND", 3_000)
    monkeypatch.setattr(in_order, "_MOST_BYTES_AHEAD", 20_000)
    monkeypatch.setattr(batches, "_SETS_PER_TEXT", 700)
    monkeypatch.setattr(batches, "_BYTES_PER_TEXT", 3_000)
    data = miners.Transactions.from_baskets(naive.random_baskets(3, 1500, chances))
    results = []
    for threads in (1, 2, 7):
        found = miners.mine_batches(data, min_count=4, kind=kind, batch_size=333, threads=threads)
        results.append(([(batch.items.tolist(), batch.counts.tolist()) for batch in found], fimi_of(found)))
    assert results[0] == results[1] == results[2]
    assert len(results[0][0]) > 3
    assert parsed(results[0][1]) == miners.mine(data, min_count=4, kind=kind).to_dict()


def test_rules_can_be_made_from_a_batch():
    rows = naive.random_baskets(0, 60, [0.6] * 6)
    for batch in miners.mine_batches(rows, min_count=5, batch_size=10):
        assert naive.as_dict(batch.rules(0.5)) == naive.rules(rows, batch.to_dict(), 0.5)


def test_the_start_of_an_endless_result_can_be_taken():
    first = next(iter(miners.mine_batches([range(200)], min_count=1, batch_size=1023)))
    assert first.to_dict() == naive.frequent_sets([range(10)], 1)


def test_memory_does_not_follow_the_result():
    found, n_bytes = miners.mine_batches([range(24)], min_count=1, threads=2), []
    fimi_of(miners.mine_batches([range(18)], min_count=1))  # compiles
    tracemalloc.start()
    n_sets = found.write_fimi(list(map(str, found.labels)), lambda text: n_bytes.append(len(text)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (n_sets, sum(n_bytes)) == (2**24 - 1, 2**23 * (10 * 2 + 14 * 3) + 4 * (2**24 - 1))
    assert peak < 100_000_000


def test_a_failed_write_stops_every_thread():
    def write(_):
        calls.append(threading.get_ident())
        raise OSError("full")

    calls, found = [], miners.mine_batches([range(60)], min_count=1, threads=4)
    with pytest.raises(OSError, match="full"):
        found.write_fimi(list(map(str, found.labels)), write)
    assert len(calls) == 1


@pytest.mark.uncompiled
def test_long_labels_are_written_whole(monkeypatch):
    monkeypatch.setattr(batches, "_BYTES_PER_TEXT", 100)
    rows = [
        ["thé" * 40, "x" * 7, "y" * 8, "z" * 9],
        ["thé" * 40, "y" * 8],
        ["thé" * 40, "z" * 9],
        ["thé" * 40, "x" * 7],
        *[["a", "b"]] * 9,
        ["a", "b", "thé" * 40],  # a line goes on after the long label
    ]
    for kind in ("frequent", "closed"):
        lines = fimi_of(miners.mine_batches(rows, min_count=1, kind=kind))
        assert parsed(lines, str) == miners.mine(rows, min_count=1, kind=kind).to_dict()


@pytest.mark.uncompiled
@given(st.integers(1, 2**31 - 1) | st.sampled_from([10**power - less for power in range(1, 10) for less in (0, 1)]))
def test_counts_are_spelled_as_python_spells_them(count):
    text = np.empty(200, np.uint8)
    _, end = fimi_text.write_level(np.zeros((1, 1), np.int8), np.array([count]), fimi_text.spell(["a"], 1000), text, 0)
    assert bytes(text[:end]) == f"a ({count})\n".encode()


@pytest.fixture
def baskets_file(tmp_path):
    rows = naive.random_baskets(5, 300, [0.75] * 17)
    datasets.write(miners.Transactions.from_baskets(rows), path := tmp_path / "baskets.dat")
    return path


@pytest.mark.parametrize("kind", ["frequent", "closed"])
@pytest.mark.parametrize(("extension", "budget"), [("dat", "1GB"), ("csv", "1GB"), ("parquet", "1MB")])
def test_the_command_writes_and_shows_the_same_sets(baskets_file, kind, extension, budget, capsys):
    common = ["itemsets", str(baskets_file), "--min-count", "9", "--min-len", "3", "--kind", kind]
    assert not run(common)
    shown, out = capsys.readouterr().out.splitlines()[:-1], baskets_file.with_name(f"sets.{extension}")
    with miners.configure(memory_budget=budget):
        assert not run([*common, "-o", str(out)])
    printed = capsys.readouterr()
    assert printed.out.splitlines()[:-1] == shown
    assert ("order of the search" in printed.err) == (budget == "1MB")
    sets = miners.mine(datasets.read(baskets_file), min_count=9, kind=kind)
    assert datasets.read_itemsets(out, n_rows=300).digest() == sets.select(sets.lengths() >= 3).digest()
