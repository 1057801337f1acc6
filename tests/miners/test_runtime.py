import math
import os
import subprocess
import sys
import threading
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import miners
from miners import thresholds
from miners.runtime import memory, settings
from miners.runtime.threads import checkpoint, run_tasks


@given(st.integers(1, 10_000), st.integers(1, 10**6))
def test_a_support_is_read_as_the_decimal_or_the_quotient_written(number, n_rows):
    assert thresholds.minimum_count(n_rows, number / 10_000, None) == math.ceil(Fraction(number * n_rows, 10_000))
    assert thresholds.minimum_count(n_rows, min(number, n_rows) / n_rows, None) == min(number, n_rows)


@given(st.fractions(0, 1), st.integers(1, 30))
def test_small_terms_is_the_next_fraction_up(threshold, largest):
    fractions = {Fraction(top, bottom) for bottom in range(1, largest + 1) for top in range(bottom + 1)}
    assert thresholds.small_terms(threshold, largest) == min(f for f in fractions if f >= threshold)


def test_sizes_and_their_sources(monkeypatch):
    assert [settings.parse_size(size) for size in ("2GB", "1.5 kib", 4e6, "7")] == [2 * 10**9, 1536, 4 * 10**6, 7]
    with pytest.raises(miners.InputError, match="such as 500MB"):
        miners.configure(memory_budget="lots")
    monkeypatch.setenv("MINERS_MEMORY_BUDGET", "3MB")
    with miners.configure(memory_budget="1MB"):
        assert memory.budget() == 10**6
    assert memory.budget() == 3 * 10**6


def test_the_time_budget_and_its_sources(monkeypatch):
    assert settings.time_budget() == 3600
    monkeypatch.setenv("MINERS_TIME_BUDGET", "90")
    with miners.configure(time_budget="inf"):
        assert settings.time_budget() == math.inf
    assert settings.time_budget() == 90


@given(st.sampled_from(["memory_budget", "time_budget"]), st.floats() | st.integers() | st.text() | st.just([1]))
def test_any_setting_is_positive_or_refused(name, value):
    try:
        with miners.configure(**{name: value}):
            assert getattr(settings.current, name) > 0
    except miners.InputError as error:
        assert "positive" in str(error)
    assert getattr(settings.current, name) is None


@pytest.mark.parametrize(
    "files",
    [
        {"memory.max": 10**9, "memory.current": 9 * 10**8, "memory.stat": "active_file 0\ninactive_file 100000000"},
        {
            "memory/memory.limit_in_bytes": 10**9,
            "memory/memory.usage_in_bytes": 9 * 10**8,
            "memory/memory.stat": "active_file 5\ntotal_active_file 60000000\ntotal_inactive_file 40000000",
        },
    ],
    ids=["version 2", "version 1"],
)
def test_the_default_budget_is_half_of_what_a_container_s_processes_leave(files, tmp_path, monkeypatch):
    (tmp_path / "memory").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(memory, "_CGROUP_ROOT", tmp_path)
    assert memory.budget() == 10**8


def test_a_failed_task_stops_the_others():
    started, stopped = threading.Event(), threading.Event()

    def work(task):
        if task == "fails":
            started.wait()
            raise ZeroDivisionError
        started.set()
        try:
            while True:
                checkpoint()
        finally:
            stopped.set()

    with pytest.raises(ZeroDivisionError):
        run_tasks(work, ["never ends", "fails"], 2)
    assert stopped.wait(60)


def run_python(code, folder, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True, check=True)


def test_threads_work_after_a_fork(tmp_path):
    code = """
import os
from miners.runtime.threads import run_tasks
run_tasks(abs, [-1, -2], 2)
if not os.fork():
    print(run_tasks(abs, [-3, -4], 2), flush=True)
    os._exit(0)
os.wait()
"""
    assert run_python(code, tmp_path).stdout == "[3, 4]\n"
