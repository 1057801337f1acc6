"""The status and message of a run that gave no answer."""

import signal
import traceback
from pathlib import Path

from miners.core.display import printable
from miners.errors import MinersError
from miners.experiments.harness.jobs import Row, RunLimits, Status
from miners.runtime.memory import format_bytes

_LONGEST_MESSAGE = 500


def timed_out(limits: RunLimits) -> Row:
    return {"status": Status.TIMED_OUT, "message": f"passed the time cap of {limits.time_cap:g} s"}


def out_of_memory(limits: RunLimits) -> Row:
    cap = format_bytes(limits.memory_cap or 0)
    return {"status": Status.OUT_OF_MEMORY, "message": f"passed the memory cap of {cap}"}


def raised(error: BaseException) -> Row:
    """An error that is not one of our own refusals comes with its kind and its place, as no traceback is kept."""
    status = Status.OUT_OF_MEMORY if isinstance(error, MemoryError) else Status.FAILED
    message = _one_line(str(error))
    if not isinstance(error, MinersError):
        place = traceback.extract_tb(error.__traceback__)[-1]
        message = f"{type(error).__name__}: {message} ({printable(Path(place.filename).name)}, line {place.lineno})"
    return {"status": status, "message": message}


def exit_message(code: int, output: bytes) -> str:
    """How a process ended, and the last line that it printed."""
    cause = f"crashed ({signal.strsignal(-code)})" if code < 0 else f"exited with status {code}"
    return ": ".join([cause, *map(_one_line, output.decode(errors="replace").strip().splitlines()[-1:])])


def _one_line(text: str) -> str:
    return printable(" ".join(text.split())[:_LONGEST_MESSAGE])
