import os

import pytest

from miners.datasets import files, write_behind
from miners.datasets.files import open_draft

pytestmark = pytest.mark.skipif(not hasattr(os, "posix_fadvise"), reason="this system takes no advice")


@pytest.mark.parametrize("fails", [False, True])
def test_a_large_file_is_whole_whatever_comes_of_the_advice(fails, tmp_path, monkeypatch):
    def advise(descriptor, start, length, advice, real=os.posix_fadvise):
        ranges.append((start, length))
        real(-1 if fails else descriptor, start, length, advice)

    monkeypatch.setattr(write_behind, "_MOST_LEFT_CACHED", 20_000)
    monkeypatch.setattr(files, "_BYTES_BETWEEN_CHECKS", 25_000)  # so that more is reserved than is written
    monkeypatch.setattr(write_behind, "_STEP_BYTES", 5_000)
    monkeypatch.setattr(os, "posix_fadvise", advise)
    ranges, blocks = [], [bytes([number]) * 10_000 for number in range(50)]
    with open_draft(tmp_path / "large") as draft:
        for block in blocks:
            draft.write(block)
    assert (tmp_path / "large").read_bytes() == b"".join(blocks)
    assert ranges
    assert all(start >= 20_000 and length > 0 for start, length in ranges)


@pytest.mark.parametrize(("seconds_per_write", "is_advised"), [(0.001, False), (0.1, True)])
def test_advice_waits_until_the_writes_are_slow(seconds_per_write, is_advised, tmp_path, monkeypatch):
    starts = []
    monkeypatch.setattr(os, "posix_fadvise", lambda descriptor, start, length, advice: starts.append(start))
    with (tmp_path / "large").open("wb") as file:
        behind = write_behind.WriteBehind(file)
        for size in range(10**7, 10**9, 10**7):
            behind.follow(size, seconds_per_write)
        behind.wait()
    assert bool(starts) == is_advised
