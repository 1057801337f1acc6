"""Writing batches, and what becomes of a draft when the disk or the process gives out."""

import shutil
import subprocess
import sys
import weakref
from types import SimpleNamespace

import numpy as np
import pytest

import miners
from miners import datasets
from miners.datasets import files
from miners.datasets.export import text, writing
from miners.errors import InputError, TooLargeError

FORMATS = [".csv", ".jsonl", ".parquet", ".dat"]


@pytest.fixture(scope="module")
def sets():
    return miners.mine(datasets.generate("T6.I3.D300.N200"), min_count=2)


def batches_of(result, size):
    for start in range(0, len(result), size):
        yield result.select(np.arange(start, min(start + size, len(result))))


@pytest.fixture
def small_disk(monkeypatch):
    """A disk of 200 kB, which every draft fills as it is written. Its value lists the sizes of the writes."""
    sizes, write = [], files.Draft.write
    monkeypatch.setattr(files.Draft, "write", lambda draft, data: sizes.append(write(draft, data)))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=200_000, free=200_000 - sum(sizes)))
    return sizes


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize("threads", [1, 3])
def test_batches_give_the_file_of_the_whole_result(tmp_path, sets, extension, threads):
    whole, streamed = tmp_path / f"whole{extension}", tmp_path / f"streamed{extension}"
    batches = [sets.select([]), *batches_of(sets, 100)]
    assert len({batch.items.dtype for batch in batches[1:]}) > 1
    assert datasets.write(iter(batches), streamed, threads) == datasets.write(sets, whole) == len(sets)
    assert datasets.read_itemsets(streamed, sets.n_rows).digest() == sets.digest()
    if extension != ".parquet":
        assert streamed.read_bytes() == whole.read_bytes()


@pytest.mark.parametrize("extension", FORMATS[:3])
def test_batches_of_rules_with_labels_of_their_own(tmp_path, extension):
    batches = [miners.mine([labels] * 2, 1.0).rules(0.5) for labels in (["a", "b"], ["c", "d", "e"], ["a", "c"])]
    datasets.write(batches, tmp_path / f"out{extension}")
    back = datasets.read_rules(tmp_path / f"out{extension}")
    expected = [batch.sides(row) for batch in batches for row in range(len(batch))]
    assert [back.sides(row) for row in range(len(back))] == expected


@pytest.mark.parametrize("extension", FORMATS)
def test_written_batches_are_let_go(tmp_path, sets, extension):
    alive, most_alive = weakref.WeakSet(), 0

    def watched():
        nonlocal most_alive
        for batch in batches_of(sets, 50):
            alive.add(batch)
            most_alive = max(most_alive, len(alive))
            yield batch

    datasets.write(watched(), tmp_path / f"out{extension}", threads=2)
    assert most_alive <= 6 < len(sets) / 50


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda sets: [], "no batch"),
        (lambda sets: [sets, sets.rules(0.9)], "a batch of rules follows"),
        (lambda sets: [sets, "text"], "not str"),
        (lambda sets: [sets, miners.mine([[1]], 1.0)], "different data"),
        (lambda sets: [sets, miners.mine([["a"]] * 300, 1.0)], "type of their labels"),
        (lambda sets: [sets.rules(0.9), sets.rules(0.9).with_statistics()], "differ in their columns"),
    ],
)
def test_batches_that_do_not_belong_together(tmp_path, sets, make, message):
    with pytest.raises(InputError, match=message):
        datasets.write(make(sets), tmp_path / "out.csv")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("extension", [*FORMATS, ".xlsx"])
def test_a_search_that_fails_leaves_the_old_file(tmp_path, sets, extension):
    def failing():
        yield from batches_of(sets, 200)
        raise KeyboardInterrupt

    (tmp_path / f"out{extension}").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        datasets.write(failing(), tmp_path / f"out{extension}")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("extension", FORMATS)
def test_a_stream_is_refused_before_the_disk_is_full(tmp_path, sets, small_disk, extension):
    with pytest.raises(TooLargeError, match="its disk has room for"):
        datasets.write([sets.select(np.arange(300))] * 1000, tmp_path / f"out{extension}")
    assert 150_000 < sum(small_disk) < 200_000
    assert not list(tmp_path.iterdir())


def test_a_result_of_known_size_is_refused_after_its_first_lines(tmp_path, monkeypatch, sets, small_disk):
    monkeypatch.setattr(text, "_SLICE_BYTES", 10_000)
    with pytest.raises(TooLargeError, match="its disk has room for"):
        datasets.write(sets.rules(0.1), tmp_path / "out.jsonl")
    assert sum(small_disk) < 20_000


def test_a_search_that_knows_its_size_is_refused_early(tmp_path, monkeypatch, small_disk):
    def write_fimi(spelled, write):
        for _ in range(1000):
            write(memoryview(b"7 (1)\n" * 100))

    monkeypatch.setattr(writing, "_SECONDS_BEFORE_FORECAST", 0)
    with pytest.raises(TooLargeError, match="its disk has room for"):
        search = SimpleNamespace(labels=[7], write_fimi=write_fimi, n_sets_at_least=lambda: 100_000)
        datasets.write(search, tmp_path / "out.dat")
    assert small_disk == [600]


def test_a_small_file_fits_on_a_nearly_full_disk(tmp_path, sets, small_disk):
    datasets.write(sets.select(np.arange(100)), tmp_path / "out.csv")
    assert len(datasets.read_itemsets(tmp_path / "out.csv")) == 100


@pytest.fixture
def waiting_writer(tmp_path):
    """Starts a process that has begun to write out.csv with one of the functions of `files`, and waits."""
    started = []

    def start(function, statement):
        script = f"from miners.datasets.files import *\nwith {function}('out.csv') as draft: {statement}; input('>')"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.append(subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes))
        assert started[-1].stdout.read(1) == b">"
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def test_a_killed_export_leaves_nothing(tmp_path, waiting_writer):
    process = waiting_writer("open_draft", "draft.write(bytes(100_000))")
    process.kill()
    process.wait()
    if sys.platform != "linux":
        with files.hidden_folder(tmp_path):
            pass
    assert not list(tmp_path.iterdir())


def test_the_next_writer_removes_a_dead_draft_and_nothing_else(tmp_path, waiting_writer):
    living, killed = (waiting_writer("atomic_write", f"draft.write_text('{text}')") for text in ("living", "killed"))
    killed.kill()
    killed.wait()
    (tmp_path / ".miners-notes").mkdir()
    (tmp_path / ".miners-notes" / ".lock").write_text("the user's own")
    with files.atomic_write(tmp_path / "other") as draft:
        draft.touch()
    living.communicate(b"\n")
    assert sorted(file.name for file in tmp_path.iterdir()) == [".miners-notes", "other", "out.csv"]
    assert (tmp_path / "out.csv").read_text() == "living"


@pytest.mark.parametrize("has_nameless_files", [True, False])
def test_a_draft_gets_the_usual_permissions_or_the_old_ones(tmp_path, monkeypatch, has_nameless_files):
    if not has_nameless_files:
        monkeypatch.setattr(files, "_open_nameless", lambda folder: None)
    (tmp_path / "usual").touch()
    (tmp_path / "private").touch(mode=0o600)
    for name in ("new", "private"):
        with files.open_draft(tmp_path / name) as draft:
            draft.write(b"text")
        assert (tmp_path / name).read_text() == "text"
    modes = {file.name: file.stat().st_mode & 0o777 for file in tmp_path.iterdir()}
    assert modes == {"usual": modes["usual"], "new": modes["usual"], "private": 0o600}
