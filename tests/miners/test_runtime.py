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


@pytest.mark.parametrize("file", ["memory.max", "memory/memory.limit_in_bytes"])
def test_the_default_budget_respects_a_container(file, tmp_path, monkeypatch):
    (tmp_path / "memory").mkdir()
    (tmp_path / file).write_text("100000000\n")
    monkeypatch.setattr(memory, "_CGROUP_ROOT", tmp_path)
    assert memory.budget() <= 50_000_000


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


@pytest.fixture
def call_kernel(tmp_path):
    """Run a kernel in a new process. It calls a helper in another file, which returns the given number."""
    (tmp_path / "miners").mkdir()
    (tmp_path / "miners" / "caller.py").write_text(
        "from miners import callee\nfrom miners.runtime.jit import kernel\n"
        "@kernel\ndef outer():\n    return callee.inner()"
    )

    def call(number, **environment):
        source = f"from miners.runtime.jit import helper\n@helper\ndef inner():\n    return {number}"
        (tmp_path / "miners" / "callee.py").write_text(source)
        code = "import sys; sys.path.pop(0); import miners; miners.__path__.append('miners')\n"
        run = run_python(code + "from miners.caller import outer; print(outer())", tmp_path, **environment)
        return int(run.stdout), "compiling" in run.stderr

    return call


def test_the_cache_is_used_until_a_callee_changes(call_kernel):
    assert [call_kernel(1), call_kernel(1), call_kernel(22)] == [(1, True), (1, False), (22, True)]


def test_kernels_run_where_no_cache_can_be_written(call_kernel, tmp_path):
    (tmp_path / "miners" / "__pycache__").touch()  # a file in the way stops even root
    blocked = str(tmp_path / "miners" / "__pycache__")
    assert call_kernel(1, HOME=blocked, XDG_CACHE_HOME=blocked, NUMBA_CACHE_DIR=blocked)[0] == 1


def test_ctrl_c_in_a_kernel_that_returns_a_named_tuple(tmp_path):
    (tmp_path / "interrupted.py").write_text("""
import signal
from typing import NamedTuple
import numba, numpy as np
from miners.runtime.jit import kernel

send = numba.types.ExternalFunction("raise", numba.int32(numba.int32))

class Pair(NamedTuple):
    values: np.ndarray
    status: int

@kernel
def work(number: int) -> tuple[Pair, int]:
    return Pair(np.zeros(3), send(number)), 1

signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    work(int(signal.SIGINT))
except KeyboardInterrupt:
    print("stopped", signal.getsignal(signal.SIGINT) is signal.default_int_handler)
""")
    assert run_python("import interrupted", tmp_path).stdout == "stopped True\n"
