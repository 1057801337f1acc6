"""What a measurement depends on besides its job and its code: the libraries and the machine."""

import contextlib
import hashlib
import platform
import re
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from miners.runtime.threads import thread_count

SHARED_LIBRARIES = ["numba", "numpy", "pandas", "pyarrow"]  # under every contender
_LIBRARIES = ["miners", *SHARED_LIBRARIES, "pyfim", "rusket", "mlxtend", "efficient-apriori"]


def environment() -> dict[str, Any]:
    """Columns for each measurement made here. `machine` names the kind; `host` tells two of a kind apart."""
    return {"machine": _machine(), "host": short_hash([platform.node().encode()]), "versions": _versions()}


def shared_versions(versions: Mapping[str, str]) -> str:
    """A peer's version is part of its own code, so that installing one leaves the others' points valid."""
    return " ".join(versions.get(name, "") for name in ("python", *SHARED_LIBRARIES))


def is_same_environment(first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    versions = [shared_versions(each.get("versions", {})) for each in (first, second)]
    return versions[0] == versions[1] and all(first.get(name) == second.get(name) for name in ("machine", "host"))


def short_hash(pieces: Iterable[bytes]) -> str:
    return hashlib.blake2b(b"\0".join(pieces), digest_size=8).hexdigest()


def _machine() -> str:
    processor = platform.processor()
    with contextlib.suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())[0]
    memory = psutil.virtual_memory().total / 2**30
    system = f"{platform.system()} {platform.machine()}"
    return f"{processor or 'Unknown processor'}, {thread_count(None)} cores, {memory:.0f} GiB, {system}"


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions
