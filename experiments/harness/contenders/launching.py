"""Starting a program so that the system's account of its peak memory is its own.

Linux starts a child's peak at the size of its parent, and ours is an interpreter. So a shell starts the program and
leaves, and this process adopts the orphan. The program waits at a gate until the clock has started.
"""

import ctypes
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

_IS_LINUX = sys.platform == "linux"
_ADOPT_ORPHANS = 36  # PR_SET_CHILD_SUBREAPER
_AT_GATE = 'read go <&3; exec "$@" 3<&- </dev/null'
_SCRIPT = f"exec 3<&0; ({_AT_GATE}) & echo $!" if _IS_LINUX else f"exec 3<&0; echo $$; {_AT_GATE}"


class HeldProgram:
    def __init__(self, command: Sequence[str], folder: Path) -> None:
        self._printed, self._errors = folder / "printed.txt", folder / "errors.txt"
        gate, self._opener = os.pipe()
        with self._printed.open("wb") as printed, self._errors.open("wb") as errors:
            if _IS_LINUX:
                ctypes.CDLL(None).prctl(_ADOPT_ORPHANS, 1, 0, 0, 0)
            self._shell = subprocess.Popen(
                ["sh", "-c", _SCRIPT, "sh", *command], stdin=gate, stdout=printed, stderr=errors
            )
        os.close(gate)
        if _IS_LINUX:
            self._shell.wait()
        self._id = int(self._printed.read_text()) if _IS_LINUX else self._shell.pid

    def run(self) -> tuple[int, int]:
        """Returns its exit code, and its peak resident bytes."""
        os.close(self._opener)
        _, status, usage = os.wait4(self._id, 0)
        self._shell.returncode = code = os.waitstatus_to_exitcode(status)
        return code, usage.ru_maxrss * (1024 if _IS_LINUX else 1)

    def printed(self) -> bytes:
        return self._printed.read_bytes().partition(b"\n")[2]

    def errors(self) -> bytes:
        return self._errors.read_bytes()
