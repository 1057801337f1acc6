"""The compile cache, and running compiled code as Python."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from miners.runtime import intrinsics
from miners.runtime.hashing import mix
from miners.runtime.intrinsics import can_extract_bits, extract_bits, in_range, lowest_bit, popcount, unsigned
from miners.runtime.jit import kernel
from miners.runtime.sorting import lower_bound, near_lower_bound, sort_range


@pytest.fixture
def call_kernel(tmp_path):
    """Run a kernel in a new process. It calls a helper in another file, which returns the given number.

    Returns the kernel's result, and whether it was compiled.
    """
    (tmp_path / "miners").mkdir()
    (tmp_path / "miners" / "caller.py").write_text(
        "from miners import callee\nfrom miners.runtime.jit import kernel\n"
        "@kernel\ndef outer() -> int:\n    return callee.inner()"
    )

    def call(number, first="", **environment):
        source = f"from miners.runtime.jit import helper\n@helper\ndef inner():\n    return {number}"
        (tmp_path / "miners" / "callee.py").write_text(source)
        code = f"{first}\nimport sys; sys.path.pop(0); import miners; miners.__path__.append('miners')\n"
        command = [sys.executable, "-B", "-c", code + "from miners.caller import outer; print(outer())"]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | environment
        run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        call.remarks = run.stderr
        return int(run.stdout), "compiling" in run.stderr

    return call


def test_the_cache_is_used_until_a_callee_changes(call_kernel):
    assert [call_kernel(1), call_kernel(1), call_kernel(22)] == [(1, True), (1, False), (22, True)]


def test_a_damaged_file_in_the_cache_is_compiled_again(call_kernel, tmp_path):
    call_kernel(7)
    (file,) = (tmp_path / "cache").rglob("*.kernel")
    sound = file.read_bytes()
    middle = len(sound) // 2
    for damaged in (b"", sound[:middle], sound[:middle] + b"\xcc" * 64 + sound[middle + 64 :]):
        file.write_bytes(damaged)
        assert call_kernel(7) == (7, True)
    assert call_kernel(7) == (7, False)


def test_a_full_disk_costs_only_the_cache(call_kernel, tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))"  # longer writes then fail
    assert call_kernel(7, first=full) == (7, True)
    assert [path for path in (tmp_path / "cache").rglob("*") if path.is_file()] == []
    assert call_kernel(7) == (7, True)


def test_kernels_run_where_no_cache_can_be_written(call_kernel, tmp_path):
    (tmp_path / "miners" / "__pycache__").touch()  # a file in the way stops even root
    blocked = str(tmp_path / "miners" / "__pycache__")
    assert call_kernel(1, HOME=blocked, XDG_CACHE_HOME=blocked, NUMBA_CACHE_DIR=blocked)[0] == 1


def test_a_cache_that_cannot_be_written_is_still_read(call_kernel, tmp_path):
    beside_the_source = {"NUMBA_CACHE_DIR": "", "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "user")}
    read_only = "import tempfile; tempfile.TemporaryFile = tempfile.TemporaryDirectory = lambda **_: open('/', 'w')"
    assert call_kernel(7, **beside_the_source) == (7, True)
    assert call_kernel(7, first=read_only, **beside_the_source) == (7, False)


def test_the_user_s_cache_serves_where_the_package_s_cannot(call_kernel, tmp_path):
    (tmp_path / "miners" / "__pycache__").touch()
    user = {"NUMBA_CACHE_DIR": "", "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "user")}
    assert [call_kernel(7, **user), call_kernel(7, **user)] == [(7, True), (7, False)]


@pytest.mark.parametrize("private", ["_reduce", "_rebuild"])
def test_a_numba_that_renames_its_private_names_costs_only_the_cache(call_kernel, private):
    renamed = f"from numba.core.compiler import CompileResult; del CompileResult.{private}"
    assert [call_kernel(7, first=renamed)[0] for _ in range(2)] == [7, 7]
    assert "cannot cache" in call_kernel.remarks


@pytest.mark.filterwarnings("error")
def test_python_can_call_a_helper():
    assert mix(np.uint64(1)) == 0x5692161D100B05E5


@kernel
def use_instructions(word: np.uint64, mask: np.uint64, number: int, out: np.ndarray) -> None:
    out[0], out[1], out[2] = popcount(word), lowest_bit(mask), mix(word)
    out[3], out[4] = unsigned(number), in_range(number, -3, 5)
    out[5] = intrinsics.product_exceeds(abs(number), 2**62, 2**62 + 1, 3)
    out[6] = extract_bits(word, mask) if can_extract_bits() else 0
    out[7] = can_extract_bits()
    intrinsics.store_word(out.view(np.uint8), 65, word)
    out[10] = intrinsics.load_word(out.view(np.uint8), 66)


@pytest.mark.contract
@given(st.integers(0, 2**64 - 1), st.integers(1, 2**64 - 1), st.integers(-6, 6))
def test_instructions_agree_with_their_plain_forms(word, mask, number):
    compiled, plain = np.zeros((2, 11), np.uint64)
    use_instructions(np.uint64(word), np.uint64(mask), number, compiled)
    use_instructions.py_func(np.uint64(word), np.uint64(mask), number, plain)
    if not compiled[7]:  # this processor has no quick pext
        plain[6:8] = 0
    assert compiled.tolist() == plain.tolist()


@pytest.mark.uncompiled
@given(st.lists(st.integers(0, 30), max_size=40), st.integers(-1, 31))
def test_sorting_and_searching(values, wanted):
    array = np.array(values, np.int32)
    sort_range(array, 0, len(array))
    assert array.tolist() == sorted(values)
    assert lower_bound(array, 0, len(array), wanted) == np.searchsorted(array, wanted)
    assert near_lower_bound(array, 0, len(array), wanted) == np.searchsorted(array, wanted)


def test_a_kernel_may_not_return_an_array():
    with pytest.raises(TypeError, match="numbers alone"):

        @kernel
        def zeros(size: int) -> tuple[np.ndarray, int]:
            return np.zeros(size), size


def test_compile_says_when_nothing_can_be_saved(call_kernel):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))"
    at_exit = "import atexit; from miners.runtime.compile_cache import require_saved; atexit.register(require_saved)"
    call_kernel(7, first=f"{full}; import sys; sys.path.insert(0, sys.path.pop(0) + 'absent'); {at_exit}")
    assert "cannot be saved" in call_kernel.remarks and "NUMBA_CACHE_DIR" in call_kernel.remarks
