"""Measurements on disk: one JSON object a line, in a journal while a run lasts and in one file once it has ended."""

import contextlib
import fcntl
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from miners.datasets.files import atomic_write
from miners.errors import InputError

Row = dict[str, Any]

FORMAT = 1
FINISHED = "measurements.jsonl"
UNFINISHED = "measurements.unfinished.jsonl"

_NUMBERS = [
    "seconds", "seconds_min", "seconds_max", "peak_bytes", "size", "passes", "candidates", "itemsets", "tree_nodes",
    "tree_bytes", "tree_seconds", "compile_seconds",
]  # fmt: skip
COLUMNS = [
    "experiment", "curve", "swept", "x", "algorithm", "data", "rows", "items", "min_count", "threads", "status",
    "check", *_NUMBERS, "message", "difference", "digest", "part", "task", "start", "options", "runs",
    "candidates_per_pass", "itemsets_per_pass", "seed", "time_cap", "memory_cap", "machine", "host", "versions",
    "code", "command", "date",
]  # fmt: skip


class Journal:
    """The points of a run that has not ended. The next run in the same folder takes them up."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._earlier = read_rows(folder / FINISHED)  # now, so that an unreadable file costs no measuring
        self._file = (folder / UNFINISHED).open("a", encoding="utf-8")
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._file.close()
            raise InputError(f"another run is measuring into {folder}") from None
        self._file.truncate((folder / UNFINISHED).read_bytes().rfind(b"\n") + 1)  # a line that a kill cut short
        self.rows = read_rows(folder / UNFINISHED)

    def add(self, row: Row) -> None:
        self._file.write(_line(row))
        self._file.flush()
        os.fsync(self._file.fileno())

    def finish(self, rows: list[Row]) -> None:
        """Replace the saved measurements of these rows' experiments, and keep those of all others."""
        experiments, jobs = {row["experiment"] for row in rows}, {row["key"] for row in rows}
        _write(self._folder / FINISHED, [row for row in self._earlier if row["experiment"] not in experiments] + rows)
        # Other jobs belong to another interrupted run, which can still be resumed.
        if waiting := [row for row in self.rows if row["key"] not in jobs]:
            _write(self._folder / UNFINISHED, waiting)
        else:
            (self._folder / UNFINISHED).unlink()

    def close(self) -> None:
        self._file.close()


def load(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """The measurements saved in a folder, one row a point: those of ended runs or, failing any, the journal's."""
    place = Path(folder).expanduser()
    rows = read_rows(place / FINISHED) or _of_latest_commands(read_rows(place / UNFINISHED))
    if not rows:
        raise InputError(f"there are no measurements in {folder}: it has no {FINISHED}")
    return to_frame({(row["experiment"], row["curve"], row["x"]): row for row in rows}.values())


def read_rows(path: Path) -> list[Row]:
    return list(_parse(path)) if path.exists() else []


def to_frame(rows: Iterable[Row]) -> pd.DataFrame:
    """Every frame has all of `COLUMNS`, followed by the jobs' own named numbers."""
    rows = list(rows)
    extras = pd.DataFrame([row.get("extras", {}) for row in rows])
    frame = pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(_NUMBERS, float))
    frame = frame.assign(**{name: [row.get(name, "") for row in rows] for name in ("message", "difference")})
    return frame.join(extras.rename(columns={name: f"{name}_extra" for name in COLUMNS}))


def _of_latest_commands(rows: list[Row]) -> list[Row]:
    """A journal may hold several interrupted runs of one experiment, which must not be mixed in one figure."""
    latest = {row["experiment"]: row["command"] for row in rows}
    return [row for row in rows if row["command"] == latest[row["experiment"]]]


def _write(path: Path, rows: list[Row]) -> None:
    with atomic_write(path) as draft:
        draft.write_text("".join(map(_line, rows)), encoding="utf-8")


def _line(row: Row) -> str:
    return json.dumps({"format": FORMAT} | row, default=lambda number: number.item()) + "\n"


def _parse(path: Path) -> Iterator[Row]:
    for number, line in enumerate(path.read_bytes().splitlines(keepends=True), 1):
        row = None
        with contextlib.suppress(ValueError):
            row = json.loads(line)
        if not line.strip() or (row is None and path.name == UNFINISHED and not line.endswith(b"\n")):
            continue
        if not isinstance(row, dict) or not isinstance(row.get("format"), int) or "experiment" not in row:
            raise InputError(f"{path}, line {number}: not a measurement; remove that line to use the others")
        if row["format"] > FORMAT:
            raise InputError(f"{path} has format {row['format']}, which needs a later release of miners")
        yield row
