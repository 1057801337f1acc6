import subprocess
import sys

# In a process of its own, where no other test has called a kernel.
SCRIPT = """
import importlib, pkgutil
from numba.extending import is_jitted
import miners
from miners.experiments.cli import run

assert run(["compile"]) == 0
names = [module.name for module in pkgutil.walk_packages(miners.__path__, "miners.") if "__main__" not in module.name]
kernels = {each for name in names for each in vars(importlib.import_module(name)).values() if is_jitted(each)}
assert len(kernels) > 50
print(*sorted(f"{each.py_func.__module__}.{each.__name__}" for each in kernels if not each.signatures))
"""


def test_compile_reaches_every_kernel(tmp_path):
    run = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stdout.split() == []
