import os

import pytest

from miners.datasets import write_behind
from miners.datasets.files import open_draft

pytestmark = pytest.mark.skipif(not hasattr(os, "posix_fadvise"), reason="this system takes no advice")


@pytest.mark.parametrize("fails", [False, True])
def test_a_large_file_is_whole_whatever_comes_of_the_advice(fails, tmp_path, monkeypatch):
    def advise(descriptor, start, length, advice, real=os.posix_fadvise):
        ranges.append((start, length))
        real(-1 if fails else descriptor, start, length, advice)

    monkeypatch.setattr(write_behind, "_BYTES_LEFT_CACHED", 20_000)
    monkeypatch.setattr(write_behind, "_STEP_BYTES", 5_000)
    monkeypatch.setattr(os, "posix_fadvise", advise)
    ranges, blocks = [], [bytes([number]) * 10_000 for number in range(50)]
    with open_draft(tmp_path / "large") as draft:
        for block in blocks:
            draft.write(block)
    assert (tmp_path / "large").read_bytes() == b"".join(blocks)
    assert ranges
    assert all(start >= 20_000 and length > 0 for start, length in ranges)
